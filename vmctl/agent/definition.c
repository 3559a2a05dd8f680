/* An agent's definition. */
#include "agent/definition.h"

#include "agent/cloud-config.h"
#include "agent/copies.h"
#include "agent/defaults.h"
#include "agent/env-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "base/yaml.h"
#include "keep/pattern.h"
#include "net/endpoint.h"
#include "net/network.h"
#include "net/rule.h"
#include "net/secret.h"
#include "project/planner.h"
#include "settings/commas.h"
#include "template/recipe.h"

#define MAX_LINE 8

static gboolean
check_template (const char *name, GError **error)
{
  return vmctl_check_name ("template", name, error);
}

static gboolean
check_agent (const char *name, GError **error)
{
  return vmctl_check_name ("agent", name, error);
}

static gboolean
check_session_name (const char *name, GError **error)
{
  if (g_str_equal (name, "last"))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'last' always means the newest session\nChoose another name.");
  return vmctl_check_name ("session", name, error);
}

static gboolean
check_ports (const char *text, GError **error)
{
  guint16 host_port = 0;
  guint16 port = 0;

  return vmctl_ports_parse (text, &host_port, &port, error);
}

static gboolean
check_disk (const char *text, GError **error)
{
  gint64 bytes = 0;

  /* What reads as 0 by mistake is left to the check of spelling, which may be deferred. */
  if (vmctl_parse_size_leniently (text, &bytes, NULL) && (bytes == 0 || bytes >= 64 * VMCTL_MIB))
    return TRUE;
  return vmctl_parse_size (text, &bytes, error)
         && vmctl_fail (
             error, INVALID_ARGUMENT,
             "%s is too little for a guest to start\nGive at least 64M, or 0 for no limit.", text);
}

static gboolean
check_secret (const char *text, GError **error)
{
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (text, error);

  return spec != NULL;
}

static gboolean
check_package (const char *name, GError **error)
{
  return g_regex_match_simple ("^[a-z0-9][a-z0-9+.-]+\\z", name, 0, 0)
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "'%s' is not a Debian package's name\nGive each name as an entry of its own.", name);
}

static gboolean
check_either (const char *text, const char *one, const char *other, GError **error)
{
  return g_str_equal (text, one) || g_str_equal (text, other)
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' is neither %s nor %s", text, one, other);
}

static gboolean
check_foreign_keys (const char *text, GError **error)
{
  return check_either (text, "refuse", "allow", error);
}

static gboolean
check_login (const char *text, GError **error)
{
  return check_either (text, "host", "guest", error);
}

static const VmctlKey keys[] = {
  { "description", VMCTL_KEY_TEXT },
  { "template", VMCTL_KEY_TEXT, check_template },
  { "extends", VMCTL_KEY_TEXT, check_agent },
  { "agent", VMCTL_KEY_TEXT, check_agent },
  { "packages", VMCTL_KEY_LIST, check_package },
  { "command", VMCTL_KEY_COMMAND },
  { "prompt-command", VMCTL_KEY_COMMAND },
  { "prompt", VMCTL_KEY_TEXT, .flag_only = TRUE },
  { "cloud-init", VMCTL_KEY_TEXT },
  { "build-allow", VMCTL_KEY_LIST, vmctl_check_rule },
  { "copy", VMCTL_KEY_LIST, vmctl_check_copy },
  { "setup", VMCTL_KEY_TEXT },
  { "name", VMCTL_KEY_TEXT, check_session_name, .flag_only = TRUE },
  { "project", VMCTL_KEY_TEXT, .flag_only = TRUE },
  { "worktree", VMCTL_KEY_TEXT, check_session_name, .flag_only = TRUE },
  { "no-project-file", VMCTL_KEY_FLAG, .flag_only = TRUE },
  { "detach", VMCTL_KEY_FLAG, .flag_only = TRUE },
  { "no-record", VMCTL_KEY_FLAG, .flag_only = TRUE },
  { "share", VMCTL_KEY_TEXT, vmctl_check_share_mode },
  { "hide", VMCTL_KEY_PATTERNS, vmctl_check_project_pattern },
  { "unhide", VMCTL_KEY_PATTERNS, vmctl_check_project_pattern },
  { "private", VMCTL_KEY_PATTERNS, vmctl_check_project_pattern },
  { "cache", VMCTL_KEY_PATTERNS, vmctl_check_project_pattern },
  { "mount", VMCTL_KEY_LIST },
  { "project-quota", VMCTL_KEY_SIZE },
  { "cpus", VMCTL_KEY_COUNT },
  { "memory", VMCTL_KEY_SIZE, vmctl_check_memory },
  { "timeout", VMCTL_KEY_TIME },
  { "profile", VMCTL_KEY_TEXT },
  { "disk", VMCTL_KEY_SIZE, check_disk },
  { "net-quota", VMCTL_KEY_SIZE },
  { "sudo", VMCTL_KEY_FLAG },
  { "read-only-system", VMCTL_KEY_FLAG },
  { "own-keys-only", VMCTL_KEY_FLAG },
  { "foreign-keys", VMCTL_KEY_TEXT, check_foreign_keys },
  { "raw-terminal", VMCTL_KEY_FLAG },
  { "allow", VMCTL_KEY_LIST, vmctl_check_rule },
  { "deny", VMCTL_KEY_LIST, vmctl_check_rule },
  { "publish", VMCTL_KEY_LIST, check_ports },
  { "pcap", VMCTL_KEY_TEXT, .flag_only = TRUE },
  { "secret", VMCTL_KEY_LIST, check_secret },
  { "sign-in", VMCTL_KEY_TEXT },
  { "sign-in-port", VMCTL_KEY_TEXT, check_ports },
  { "login", VMCTL_KEY_TEXT, check_login },
  { "login-command", VMCTL_KEY_COMMAND },
  { "login-token-url", VMCTL_KEY_TEXT, vmctl_check_endpoint },
  { "login-file", VMCTL_KEY_PATTERNS, vmctl_check_kept_file },
  { "login-allow", VMCTL_KEY_LIST, vmctl_check_endpoint },
  { "keep", VMCTL_KEY_PATTERNS, vmctl_check_kept_file },
  { "keep-project", VMCTL_KEY_PATTERNS, vmctl_check_kept_folder },
  { "fresh", VMCTL_KEY_FLAG },
  { "env-file", VMCTL_KEY_LIST },
  { "env", VMCTL_KEY_VARIABLES },
  { NULL },
};

VmctlSettings *
vmctl_definition_new_settings (void)
{
  VmctlSettings *settings = vmctl_settings_new (keys);

  vmctl_settings_defer_spelling (settings);
  return settings;
}

void
vmctl_definition_free (VmctlDefinition *definition)
{
  g_clear_pointer (&definition->base, vmctl_definition_free);
  g_clear_pointer (&definition->layer, vmctl_definition_free);
  g_free (definition->project);
  g_clear_pointer (&definition->settings, vmctl_settings_free);
  g_free (definition->name);
  g_free (definition->path);
  g_free (definition->user_data);
  g_free (definition);
}

gboolean
vmctl_definition_forbid (VmctlSettings *settings, const char *const *names, const char *place,
                         GError **error)
{
  for (; *names != NULL; names++)
    if (vmctl_settings_text (settings, *names) != NULL)
      return vmctl_fail (error, INVALID_DATA, "%s: this file can't set '%s'\nMove it to %s.",
                         vmctl_settings_source (settings, *names), *names, place);
  return TRUE;
}

char *
vmctl_definition_resolve (const char *definition_path, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (definition_path, NULL);
  g_autofree char *folder = g_path_get_dirname (absolute);

  return g_str_has_prefix (path, "~/") ? vmctl_path (g_get_home_dir (), path + 2)
                                       : g_canonicalize_filename (path, folder);
}

gboolean
vmctl_definition_names_a_file (const char *value)
{
  return value != NULL && strchr (value, '\n') == NULL && strstr (value, ": ") == NULL
         && value[0] != '#' && value[0] != '\0';
}

static gboolean
load_cloud_config (VmctlDefinition *definition, GError **error)
{
  const char *value = vmctl_settings_text (definition->settings, "cloud-init");
  g_autofree char *origin = vmctl_definition_names_a_file (value)
                                ? vmctl_definition_resolve (definition->path, value)
                                : g_strdup ("cloud-init");
  g_autofree char *text = vmctl_definition_names_a_file (value)
                              ? vmctl_read_text (origin, error)
                              : g_strdup (value != NULL ? value : "");

  definition->user_data = text != NULL ? vmctl_cloud_config_prepare (text, origin, error) : NULL;
  if (definition->user_data == NULL)
    g_prefix_error (error, "%s: ", vmctl_settings_source (definition->settings, "cloud-init"));
  return definition->user_data != NULL;
}

gboolean
vmctl_definition_apply_env_file (VmctlSettings *settings, const char *path, GError **error)
{
  g_autofree char *text = vmctl_read_text (path, error);
  g_auto (GStrv) entries = text != NULL ? vmctl_env_file_parse (text, path, error) : NULL;

  for (GStrv entry = entries; entry != NULL && *entry != NULL; entry++)
    if (!vmctl_settings_set (settings, "env", *entry, path, error))
      return FALSE;
  return entries != NULL;
}

/* Before the definition's own `env`, which overrides them wherever it stands in the file. */
static gboolean
apply_env_files (VmctlDefinition *definition, VmctlSettings *own, GError **error)
{
  g_auto (GStrv) files = vmctl_settings_list (own, "env-file");

  for (GStrv file = files; *file != NULL; file++)
    {
      g_autofree char *path = vmctl_definition_resolve (definition->path, *file);

      if (!vmctl_definition_apply_env_file (definition->settings, path, error))
        {
          if (!g_file_test (path, G_FILE_TEST_EXISTS))
            vmctl_commas_explain ("env-file", *file, error);
          g_prefix_error (error, "%s: ", vmctl_settings_source (own, "env-file"));
          return FALSE;
        }
    }
  return TRUE;
}

/* The agents that extend the one being read, the nearest first. */
typedef struct Heir
{
  const char *name;
  const struct Heir *next;
} Heir;

static VmctlDefinition *load (VmctlStore *store, const Heir *line, GError **error);

static gboolean
check_line (const Heir *line, GError **error)
{
  g_autoptr (GString) names = g_string_new (line->name);
  guint length = 1;

  for (const Heir *heir = line->next; heir != NULL; heir = heir->next, length++)
    {
      g_string_prepend (g_string_prepend (names, " extends "), heir->name);
      if (g_str_equal (heir->name, line->name))
        return vmctl_fail (error, INVALID_DATA,
                           "'extends' goes in a circle: %s\nHave one of them name a 'template' "
                           "instead, or give yours another name.",
                           names->str);
    }
  return length <= MAX_LINE
         || vmctl_fail (error, INVALID_DATA,
                        "more than %d agents extend each other: %s\nMerge some of them.", MAX_LINE,
                        names->str);
}

static char *
drop_entry (const char *text, const char *unused)
{
  return NULL;
}

static char *
drop_if_for_build (const char *entry, const char *unused)
{
  return vmctl_copy_is_for_build (entry) ? NULL : g_strdup (entry);
}

static char *
keep_if_for_build (const char *entry, const char *unused)
{
  return vmctl_copy_is_for_build (entry) ? g_strdup (entry) : NULL;
}

void
vmctl_definition_strip (VmctlDefinition *definition)
{
  const char *const *kept =
      VMCTL_ARGV ("template", "extends", "cloud-init", "build-allow", "copy", "cpus", "memory");

  for (const VmctlKey *key = keys; key->name != NULL; key++)
    if (!g_strv_contains (kept, key->name))
      vmctl_settings_map (definition->settings, key->name, drop_entry, NULL);
  vmctl_settings_map (definition->settings, "copy", keep_if_for_build, NULL);
}

VmctlSettings *
vmctl_definition_hand_down (const VmctlDefinition *base)
{
  VmctlSettings *settings = vmctl_settings_copy (base->settings);

  vmctl_settings_map (settings, "cloud-init", drop_entry, NULL);
  vmctl_settings_map (settings, "description", drop_entry, NULL);
  vmctl_settings_map (settings, "copy", drop_if_for_build, NULL);
  return settings;
}

static gboolean
inherit (VmctlDefinition *definition, VmctlStore *store, VmctlSettings *own, const Heir *line,
         GError **error)
{
  const char *template = vmctl_settings_text (own, "template");

  definition->base = load (store, &(Heir){ vmctl_settings_text (own, "extends"), line }, error);
  if (definition->base == NULL)
    {
      if (line->next == NULL)
        g_prefix_error (error, "%s: ", vmctl_settings_source (own, "extends"));
      return FALSE;
    }
  definition->settings = vmctl_definition_hand_down (definition->base);
  return template == NULL
         || g_str_equal (template, vmctl_settings_text (definition->settings, "template"))
         || vmctl_fail (error, INVALID_DATA,
                        "%s: an agent that extends '%s' has its template, '%s'\nRemove 'template' "
                        "or 'extends'.",
                        vmctl_settings_source (own, "template"), definition->base->name,
                        vmctl_settings_text (definition->settings, "template"));
}

static VmctlDefinition *
parse (VmctlStore *store, const Heir *line, const char *path, const char *text, GError **error)
{
  g_autoptr (VmctlDefinition) definition = g_new0 (VmctlDefinition, 1);
  g_autoptr (VmctlSettings) own = vmctl_definition_new_settings ();
  g_autofree char *folder = vmctl_definition_resolve (path, ".");

  definition->name = g_strdup (line->name);
  definition->path = g_strdup (path);
  if (!vmctl_settings_load (own, text, path, error)
      || !vmctl_definition_forbid (own, VMCTL_ARGV ("agent", "packages"), "a project's .vmctl.yaml",
                                   error))
    return NULL;
  if (vmctl_settings_text (own, "extends") == NULL)
    definition->settings = vmctl_definition_new_settings ();
  if (!(definition->settings != NULL ? vmctl_defaults_apply (definition->settings, error)
                                     : inherit (definition, store, own, line, error))
      || !apply_env_files (definition, own, error)
      || !vmctl_settings_load (definition->settings, text, path, error)
      || !load_cloud_config (definition, error))
    return NULL;
  vmctl_settings_map (definition->settings, "copy", vmctl_copy_anchor, folder);
  vmctl_settings_map (definition->settings, "mount", vmctl_copy_anchor, folder);
  return g_steal_pointer (&definition);
}

static VmctlDefinition *
load (VmctlStore *store, const Heir *line, GError **error)
{
  g_autofree char *path =
      check_line (line, error) ? vmctl_store_find_file (store, "agent", line->name, error) : NULL;
  g_autofree char *text = path != NULL ? vmctl_read_text (path, error) : NULL;

  return text != NULL ? parse (store, line, path, text, error) : NULL;
}

VmctlDefinition *
vmctl_definition_load (VmctlStore *store, const char *name, GError **error)
{
  return load (store, &(Heir){ name }, error);
}

const VmctlDefinition *
vmctl_definition_get_builder (const VmctlDefinition *definition)
{
  g_autofree char *copies = vmctl_copies_describe_build (definition->settings);

  if (definition->layer != NULL)
    return definition->layer;
  return definition->base == NULL || definition->project != NULL
                 || vmctl_settings_text (definition->settings, "cloud-init") != NULL
                 || *copies != '\0'
             ? definition
             : vmctl_definition_get_builder (definition->base);
}

gboolean
vmctl_definition_check_network (const VmctlDefinition *definition, VmctlStore *store,
                                GError **error)
{
  g_autoptr (JsonObject) network = vmctl_network_new (TRUE, NULL);

  for (const char *const *key = VMCTL_ARGV ("allow", "deny", "build-allow"); *key != NULL; key++)
    if (!vmctl_network_add_setting (network, store, NULL, definition->settings, *key, error))
      return FALSE;
  return TRUE;
}

VmctlDefinition *
vmctl_definition_parse (VmctlStore *store, const char *name, const char *path, const char *text,
                        GError **error)
{
  g_autoptr (VmctlDefinition) definition = parse (store, &(Heir){ name }, path, text, error);

  if (definition == NULL || !vmctl_settings_check (definition->settings, error))
    return NULL;
  return g_steal_pointer (&definition);
}
