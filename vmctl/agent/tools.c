/* The key `tools`. cloud-init/install-tools does the work in the guest. */
#include "agent/tools.h"

#include "agent/seed.h"
#include "agent/toolchains.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "net/compose.h"
#include "net/mirrors.h"

#define INSTALLER "mise"
#define SCRIPT VMCTL_SEED_IN_GUEST "/tools/install-tools"
#define VARIABLES VMCTL_SEED_IN_GUEST "/tools/variables"
#define OWN_SCRIPT VMCTL_SEED_IN_GUEST "/tools/cloud-init"
#define STEP_PREFIX "the install of " /* As the script names each of its steps. */
#define CLOUD_CONFIG "#cloud-config\n"
#define DOWNLOADS "GET,HEAD "

typedef struct
{
  char *name;
  char *version;
  const VmctlToolchain *row; /* NULL for a tool that only mise knows. */
  guint rank;                /* The place of its row, and so its turn. */
} Tool;

/* One of the host's variables that names a mirror. */
typedef struct
{
  char *variable;
  char *for_installer; /* The name by which the installer knows it. */
} Mirror;

/* What a list of `tools` comes to. */
typedef struct
{
  GPtrArray *rows;
  GArray *tools;
  GArray *mirrors;
  GStrv rules;
} Install;

static void
clear_install (Install *install)
{
  for (guint i = 0; install->tools != NULL && i < install->tools->len; i++)
    {
      g_free (g_array_index (install->tools, Tool, i).name);
      g_free (g_array_index (install->tools, Tool, i).version);
    }
  for (guint i = 0; install->mirrors != NULL && i < install->mirrors->len; i++)
    {
      g_free (g_array_index (install->mirrors, Mirror, i).variable);
      g_free (g_array_index (install->mirrors, Mirror, i).for_installer);
    }
  g_clear_pointer (&install->tools, g_array_unref);
  g_clear_pointer (&install->mirrors, g_array_unref);
  g_clear_pointer (&install->rows, g_ptr_array_unref);
  g_strfreev (install->rules);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Install, clear_install)

static const Tool *
find_tool (const Install *install, const char *name)
{
  for (guint i = 0; i < install->tools->len; i++)
    if (g_str_equal (g_array_index (install->tools, Tool, i).name, name))
      return &g_array_index (install->tools, Tool, i);
  return NULL;
}

static gboolean
is_web_address (const char *url)
{
  return url != NULL && g_regex_match_simple ("(?i)\\Ahttps?://", url, G_REGEX_RAW, 0);
}

/* @line is one of a row's `downloads`. */
static void
add_place (Install *install, const char *line)
{
  g_auto (GStrv) words = vmctl_cell_split (line);

  if (words[0] == NULL)
    return;
  for (GStrv variable = words + 1; *variable != NULL; variable++)
    if (is_web_address (g_getenv (*variable)))
      {
        Mirror mirror = { g_strdup (*variable), g_strdup (words[1]) };

        g_array_append_val (install->mirrors, mirror);
        return;
      }

  g_autofree char *rule =
      *words[0] == '@'
          ? g_strdup (words[0])
          : g_strconcat (DOWNLOADS, words[0], strchr (words[0], '/') != NULL ? "" : "/**", NULL);

  if (!g_strv_contains ((const char *const *) install->rules, rule))
    vmctl_strv_add (&install->rules, rule);
}

static void
add_places (Install *install, const VmctlToolchain *row)
{
  g_auto (GStrv) lines = g_strsplit (row != NULL ? row->downloads : "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    add_place (install, *line);
}

static void
add_tool (Install *install, const char *written, const char *version)
{
  const VmctlToolchain *row = vmctl_toolchain_find (install->rows, written);
  const char *name = row != NULL && !g_str_has_suffix (row->name, ":") ? row->name : written;
  Tool tool = { g_strdup (name), vmctl_toolchain_spell_version (row, version), row, G_MAXUINT };
  g_autofree char *kind =
      g_strdup_printf ("%s@%.*s", name, (int) strcspn (tool.version, ".-"), tool.version);
  const VmctlToolchain *variant =
      strchr (name, ':') == NULL ? vmctl_toolchain_find (install->rows, kind) : NULL;

  g_ptr_array_find (install->rows, row, &tool.rank);
  if (variant != NULL)
    tool.row = variant;
  g_array_append_val (install->tools, tool);
}

static int
compare_tools (gconstpointer one, gconstpointer other)
{
  const Tool *a = one;
  const Tool *b = other;

  return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : strcmp (a->name, b->name);
}

static gboolean
refuse_unknown (const Install *install, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  VMCTL_FOREACH (const VmctlToolchain, row, install->rows)
    if (strpbrk (row->name, "@:") == NULL)
      g_ptr_array_add (names, (gpointer) row->name);
  return vmctl_fail (error, INVALID_DATA,
                     "'tools' has '%s', and vmctl doesn't know where that comes from\nThe nearest "
                     "known tool is '%s'. For another of mise's, name its hosts in 'build-allow'; "
                     "most need only \"@github-read\".",
                     name, vmctl_text_nearest (name, (const char *const *) names->pdata));
}

static gboolean
work_out (Install *install, VmctlStore *store, const VmctlSpec *spec, GError **error)
{
  *install =
      (Install){ vmctl_toolchains_load (store, error), g_array_new (FALSE, FALSE, sizeof (Tool)),
                 g_array_new (FALSE, FALSE, sizeof (Mirror)), g_new0 (char *, 1) };
  if (install->rows == NULL)
    return FALSE;
  for (GStrv entry = spec->tools; *entry != NULL; entry++)
    {
      g_auto (GStrv) parts = g_strsplit (*entry, "=", 2);
      const VmctlToolchain *row = vmctl_toolchain_find (install->rows, parts[0]);

      if (row == NULL && spec->build_allow[0] == NULL)
        return refuse_unknown (install, parts[0], error);
      if (row != NULL && find_tool (install, row->name) != NULL)
        return vmctl_fail (error, INVALID_DATA, "'tools' has %s under two names\nRemove '%s'.",
                           row->name, parts[0]);
      add_tool (install, parts[0], parts[1]);
    }
  for (guint i = 0; i < install->tools->len; i++)
    {
      const VmctlToolchain *row = g_array_index (install->tools, Tool, i).row;

      if (row != NULL && row->needs != NULL && find_tool (install, row->needs) == NULL)
        add_tool (install, row->needs,
                  vmctl_toolchain_get_default (vmctl_toolchain_find (install->rows, row->needs)));
    }
  g_array_sort (install->tools, compare_tools);
  add_places (install, vmctl_toolchain_find (install->rows, INSTALLER));
  for (guint i = 0; i < install->tools->len; i++)
    add_places (install, g_array_index (install->tools, Tool, i).row);
  return TRUE;
}

gboolean
vmctl_tools_show (VmctlStore *store, const VmctlSpec *spec, VmctlProjectFile *shown, GError **error)
{
  g_auto (Install) install = { 0 };

  if (spec->tools[0] == NULL)
    return TRUE;
  if (!work_out (&install, store, spec, error))
    return FALSE;
  for (GStrv rule = install.rules; *rule != NULL; rule++)
    vmctl_strv_add (&shown->downloads, *rule + (**rule != '@' ? strlen (DOWNLOADS) : 0));
  for (guint i = 0; i < install.mirrors->len; i++)
    {
      const char *variable = g_array_index (install.mirrors, Mirror, i).variable;
      g_autoptr (GUri) uri = g_uri_parse (g_getenv (variable), G_URI_FLAGS_PARSE_RELAXED, NULL);
      g_autofree char *place = g_strdup_printf (
          "%s (your $%s)", uri != NULL ? g_uri_get_host (uri) : "a mirror", variable);

      vmctl_strv_add (&shown->downloads, place);
    }
  return TRUE;
}

/* The step that installs the tools, and puts them on the PATH of the steps after it. */
static char *
make_first_step (const Install *install)
{
  const Tool *installer = find_tool (install, INSTALLER);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_add_many (builder, "sh", SCRIPT,
                           installer != NULL ? installer->version
                                             : vmctl_toolchain_get_default (
                                                 vmctl_toolchain_find (install->rows, INSTALLER)),
                           NULL);
  for (guint i = 0; i < install->tools->len; i++)
    {
      const Tool *tool = &g_array_index (install->tools, Tool, i);
      gboolean is_renamed = tool->row != NULL && tool->row->install != NULL;

      g_strv_builder_add_many (builder, tool->name, is_renamed ? tool->row->install : tool->name,
                               tool->version, NULL);
    }

  g_auto (GStrv) words = g_strv_builder_end (builder);
  g_autofree char *command = vmctl_text_join_words ((const char *const *) words);

  return g_strconcat (command,
                      " || exit 1; . " VARIABLES "; vmctl_building=1; . "
                      "/etc/profile.d/vmctl-tools.sh",
                      NULL);
}

static int
add_text (VmctlYaml *yaml, const char *text)
{
  return yaml_document_add_scalar (yaml, NULL, (guchar *) text, -1,
                                   YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

/* A cloud-init that is a script becomes a step. */
static void
add_script (VmctlYaml *yaml, int steps, const char *script)
{
  g_autofree char *quoted = g_shell_quote (script);
  g_autofree char *step = g_strdup_printf (
      "printf %%s %s >" OWN_SCRIPT " && chmod +x " OWN_SCRIPT " && " OWN_SCRIPT " || exit", quoted);

  yaml_document_append_sequence_item (yaml, steps, add_text (yaml, step));
}

/* Puts @first_step before the steps of runcmd in @user_data, which cloud-init runs after it has
 * installed the packages. The user's steps have their numbers by now, and keep them. */
static char *
surround_steps (const char *user_data, const char *first_step, GError **error)
{
  gboolean is_script = g_str_has_prefix (user_data, "#!");
  const char *config = is_script ? CLOUD_CONFIG "{}\n" : user_data;
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (config, "cloud-init", error);

  if (yaml == NULL)
    return NULL;

  int steps = yaml_document_add_sequence (yaml, NULL, YAML_BLOCK_SEQUENCE_STYLE);
  gsize count = 0;
  gboolean has_runcmd = FALSE;

  yaml_document_append_sequence_item (yaml, steps, add_text (yaml, first_step));
  if (is_script)
    add_script (yaml, steps, user_data);
  for (yaml_node_pair_t *pair = vmctl_yaml_pairs (yaml, &count); count-- > 0; pair++)
    if (g_strcmp0 (vmctl_yaml_text_at (yaml, pair->key), "runcmd") == 0)
      {
        const yaml_node_t *own = yaml_document_get_node (yaml, pair->value);

        for (const yaml_node_item_t *step = own->data.sequence.items.start;
             step < own->data.sequence.items.top; step++)
          yaml_document_append_sequence_item (yaml, steps, *step);
        pair->value = steps;
        has_runcmd = TRUE;
      }
  if (has_runcmd || is_script)
    yaml_document_append_sequence_item (yaml, steps, add_text (yaml, "sh " SCRIPT " --hand-over"));
  if (!has_runcmd)
    yaml_document_append_mapping_pair (yaml, 1, add_text (yaml, "runcmd"), steps);

  g_autofree char *body = vmctl_yaml_print (yaml);

  return g_strdup_printf ("%.*s" CLOUD_CONFIG "%s", (int) (strstr (config, CLOUD_CONFIG) - config),
                          config, body);
}

gboolean
vmctl_tools_add_to_layer (VmctlStore *store, const VmctlSpec *spec, VmctlDefinition *layer,
                          GError **error)
{
  g_auto (Install) install = { 0 };

  if (spec->tools[0] == NULL)
    return TRUE;
  if (!work_out (&install, store, spec, error))
    return FALSE;

  g_autofree char *first_step = make_first_step (&install);
  g_autofree char *own = g_steal_pointer (&layer->user_data);

  layer->user_data = surround_steps (own, first_step, error);
  return layer->user_data != NULL
         && vmctl_settings_set_all (layer->settings, "tools", (const char *const *) spec->tools,
                                    layer->path, error)
         && vmctl_settings_set_all (layer->settings, "build-allow",
                                    (const char *const *) install.rules, layer->path, error);
}

static void
append_variable (GString *script, const char *entry)
{
  g_autofree char *quoted = g_shell_quote (entry);

  g_string_append_printf (script, "export %s\n", quoted);
}

gboolean
vmctl_tools_add_to_build (VmctlStore *store, const VmctlDefinition *definition,
                          VmctlNetwork *network, GError **error)
{
  g_auto (Install) install = { 0 };

  if (definition->spec.tools[0] == NULL)
    return TRUE;

  g_autofree char *path = vmctl_data_path ("cloud-init/install-tools");
  g_autofree char *script = vmctl_read_text (path, error);
  /* cloud-init gives its steps none of the variables that a session's commands have. */
  g_autoptr (GString) variables =
      g_string_new (". /etc/profile.d/vmctl-trust.sh\nexport HOME=\"${HOME:-/root}\"\n");

  if (script == NULL || !work_out (&install, store, &definition->spec, error))
    return FALSE;
  for (GStrv entry = network->env; *entry != NULL; entry++)
    append_variable (variables, *entry);
  for (guint i = 0; i < install.mirrors->len; i++)
    {
      const Mirror *mirror = &g_array_index (install.mirrors, Mirror, i);
      VmctlPolicyRule origin = { .written = mirror->variable, .source = definition->path };
      g_autofree char *url =
          vmctl_network_add_download_mirror (network, &origin, g_getenv (mirror->variable));

      if (url == NULL)
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "$%s is not the address of a mirror\nCorrect it, or unset it.",
                           mirror->variable);

      g_autofree char *entry = g_strconcat (mirror->for_installer, "=", url, NULL);

      append_variable (variables, entry);
    }
  vmctl_network_add_file (network, SCRIPT, script, FALSE);
  vmctl_network_add_file (network, VARIABLES, variables->str, FALSE);
  return TRUE;
}

gboolean
vmctl_tools_have_failed (GError *const *error)
{
  return error != NULL && g_str_has_prefix ((*error)->message, STEP_PREFIX);
}

gboolean
vmctl_tools_refuse_container (const VmctlDefinition *agent, GError **error)
{
  const VmctlSpec *spec = &agent->spec;

  gboolean is_image = spec->recorded.image != NULL;

  return spec->tools[0] == NULL || (!is_image && spec->recorded.devcontainer == NULL)
         || vmctl_fail (error, INVALID_DATA,
                        "%s: 'tools' are installed in the VM, and this session runs in a "
                        "container\nRemove 'tools', and install them in the image or with a dev "
                        "container's \"features\"; or %s.",
                        vmctl_settings_get (agent->settings, &spec->tools)->source,
                        is_image ? "leave out the image" : "add --devcontainer=false");
}
