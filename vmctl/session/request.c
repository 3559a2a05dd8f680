/* Works out a session's effective settings. */
#include "session/request.h"

#include "agent/defaults.h"
#include "agent/project-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "project/folder.h"
#include "settings/commas.h"
#include "template/recipe.h"
#include "vm/domain.h"
#include "vm/host.h"

#define BUILD_KEYS "cloud-init", "packages", "build-allow"

gboolean
vmctl_plan_apply_flags (VmctlSettings *settings, GPtrArray *options, GError **error)
{
  for (guint i = 0; i + 1 < options->len; i += 2)
    {
      g_autofree char *flag = g_strconcat ("--", options->pdata[i], NULL);

      if (!vmctl_settings_set (settings, options->pdata[i], options->pdata[i + 1], flag, error))
        return FALSE;
    }
  return TRUE;
}

const char *
vmctl_plan_find_flag (GPtrArray *options, const char *key)
{
  for (guint i = options->len; i >= 2; i -= 2)
    if (g_str_equal (options->pdata[i - 2], key))
      return options->pdata[i - 1];
  return NULL;
}

/* Files of variables go first, so that single ones override them. */
static gboolean
apply_options (VmctlSettings *settings, GPtrArray *options, GError **error)
{
  for (const char *const *key = VMCTL_ARGV (BUILD_KEYS, "template", "extends", "agent");
       *key != NULL; key++)
    if (vmctl_plan_find_flag (options, *key) != NULL)
      return vmctl_fail (error, INVALID_ARGUMENT,
                         "'%s' is no option of a session\nPut it in an agent's definition.", *key);

  for (guint i = 0; i + 1 < options->len; i += 2)
    if (g_str_equal (options->pdata[i], "env-file")
        && !vmctl_definition_apply_env_file (settings, options->pdata[i + 1], error))
      {
        if (!g_file_test (options->pdata[i + 1], G_FILE_TEST_EXISTS))
          vmctl_commas_explain ("--env-file", options->pdata[i + 1], error);
        g_prefix_error (error, "--env-file: ");
        return FALSE;
      }
  return vmctl_plan_apply_flags (settings, options, error);
}

/* It is about a session, and so can't change what is built. */
static gboolean
apply_profile (VmctlStore *store, VmctlSettings *settings, GPtrArray *options, GError **error)
{
  const char *chosen = vmctl_plan_find_flag (options, "profile");
  g_autofree char *path = vmctl_store_find_file (
      store, "profile", chosen != NULL ? chosen : vmctl_settings_text (settings, "profile"), error);
  g_autoptr (VmctlOverlay) profile =
      path != NULL ? vmctl_overlay_load (path, VMCTL_ARGV (BUILD_KEYS, "agent", "profile"), error)
                   : NULL;

  return profile != NULL && vmctl_overlay_apply (profile, settings, error);
}

static gboolean
apply_prompt (VmctlSettings *settings, char **command, GError **error)
{
  g_auto (GStrv) own = vmctl_settings_list (settings, "prompt-command");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *prompt = vmctl_settings_text (settings, "prompt");
  guint count = g_strv_length (own);

  if (count == 0)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "this agent takes no --prompt\nAdd 'prompt-command' to its definition, or "
                       "give the whole command after '--'.");
  if (*prompt == '\0')
    return vmctl_fail (error, INVALID_ARGUMENT, "--prompt is empty\nSay what the agent should do.");
  if (command != NULL && command[0] != NULL && command[0][0] != '-')
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "--prompt is for the agent's own command, and '%s' replaces that\nGive one or the other.",
        command[0]);

  /* A last option, or "--", belongs with the prompt, so added options go before it. */
  g_autofree char *last = own[count - 1][0] == '-' ? g_steal_pointer (&own[count - 1]) : NULL;
  g_autofree char *joined =
      last != NULL && g_str_has_suffix (last, "=") ? g_strconcat (last, prompt, NULL) : NULL;

  g_strv_builder_addv (builder, (const char **) own);
  if (command != NULL)
    g_strv_builder_addv (builder, (const char **) command);
  if (last != NULL && joined == NULL)
    g_strv_builder_add (builder, last);
  g_strv_builder_add (builder, joined != NULL ? joined : prompt);

  g_auto (GStrv) argv = g_strv_builder_end (builder);

  vmctl_settings_set_command (settings, "command", (const char *const *) argv, "--prompt");
  return TRUE;
}

static gboolean
apply_command (VmctlSettings *settings, char **command, GError **error)
{
  g_auto (GStrv) own = vmctl_settings_list (settings, "command");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (vmctl_settings_text (settings, "prompt") != NULL)
    return apply_prompt (settings, command, error);
  if (command == NULL || command[0] == NULL)
    return own[0] != NULL
           || vmctl_fail (error, INVALID_ARGUMENT,
                          "there is no command to run\nGive one after '--'.");
  if (command[0][0] == '-')
    g_strv_builder_addv (builder, (const char **) own);
  g_strv_builder_addv (builder, (const char **) command);

  g_auto (GStrv) argv = g_strv_builder_end (builder);

  vmctl_settings_set_command (settings, "command", (const char *const *) argv, "command line");
  return TRUE;
}

static gboolean
check_cpus (VmctlSettings *settings, GError **error)
{
  gint64 most = vmctl_host_max_guest_cpus ();

  return vmctl_settings_number (settings, "cpus") <= most
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "%s: %s CPUs are too many for this host\nAsk for at most %" G_GINT64_FORMAT
                        ".",
                        vmctl_settings_source (settings, "cpus"),
                        vmctl_settings_text (settings, "cpus"), most);
}

/* Rounds it down to whole blocks, and checks it against the snapshot's size and the host's. */
static gboolean
settle_memory (VmctlStore *store, VmctlSettings *settings, GError **error)
{
  g_autofree char *path =
      vmctl_store_find_file (store, "template", vmctl_settings_text (settings, "template"), error);
  g_autoptr (VmctlRecipe) recipe = path != NULL ? vmctl_recipe_load (path, error) : NULL;

  if (recipe == NULL)
    return FALSE;

  g_autofree char *source = g_strdup (vmctl_settings_source (settings, "memory"));
  gint64 blocks = vmctl_settings_number (settings, "memory") / VMCTL_MEMORY_BLOCK;
  gint64 least = vmctl_settings_number (recipe->settings, "snapshot-memory") / VMCTL_MEMORY_BLOCK;
  gint64 most = MIN (vmctl_host_memory (), vmctl_host_max_guest_memory ()) / VMCTL_MEMORY_BLOCK;
  gint64 possible = CLAMP (blocks, least, most);
  gint64 mebibytes = possible * VMCTL_MEMORY_BLOCK / VMCTL_MIB;
  g_autofree char *text = mebibytes % 1024 == 0
                              ? g_strdup_printf ("%" G_GINT64_FORMAT "G", mebibytes / 1024)
                              : g_strdup_printf ("%" G_GINT64_FORMAT "M", mebibytes);

  if (possible != blocks && !g_str_equal (source, VMCTL_SOURCE_DEFAULT))
    return vmctl_fail (error, INVALID_ARGUMENT, "%s: %s is %s\nAsk for at %s %s.", source,
                       vmctl_settings_text (settings, "memory"),
                       blocks < least ? "less than the template's snapshot holds"
                                      : "more memory than this host has",
                       blocks < least ? "least" : "most", text);
  return vmctl_settings_set (settings, "memory", text, source, error);
}

static gboolean
settle_project (VmctlStore *store, VmctlSettings *settings, GError **error)
{
  const char *given = vmctl_settings_text (settings, "project");

  if (g_str_equal (vmctl_settings_text (settings, "share"), "none"))
    return TRUE;

  g_autofree char *project = vmctl_project_resolve (store, given != NULL ? given : ".", error);

  return project != NULL
         && vmctl_settings_set (settings, "project", project,
                                given != NULL ? "--project" : "current folder", error);
}

static gboolean
load_config (VmctlStore *store, VmctlOverlay **config, GError **error)
{
  g_autofree char *path = vmctl_path (store->config, "config.yaml");

  return !g_file_test (path, G_FILE_TEST_EXISTS)
         || (*config = vmctl_overlay_load (path, VMCTL_ARGV (BUILD_KEYS), error)) != NULL;
}

/* A folder that can't be a project is refused later, if it is to be shared at all. */
static gboolean
load_project_file (VmctlStore *store, GPtrArray *options, VmctlOverlay **file, GError **error)
{
  g_autoptr (VmctlSettings) flags = vmctl_definition_new_settings ();
  const char *given = vmctl_plan_find_flag (options, "project");
  g_autofree char *project = vmctl_project_resolve (store, given != NULL ? given : ".", NULL);

  return vmctl_plan_apply_flags (flags, options, error)
         && (project == NULL || vmctl_settings_number (flags, "no-project-file")
             || g_strcmp0 (vmctl_settings_text (flags, "share"), "none") == 0
             || vmctl_project_file_load (store, project, file, error));
}

static const char *
choose_agent (const VmctlRequest *request, VmctlOverlay *const *overlays, gsize count)
{
  const char *name = VMCTL_DEFAULT_AGENT;

  for (gsize i = 0; i < count && !request->is_bare; i++)
    if (overlays[i] != NULL && vmctl_settings_text (overlays[i]->settings, "agent") != NULL)
      name = vmctl_settings_text (overlays[i]->settings, "agent");
  return request->agent != NULL ? request->agent : name;
}

static VmctlDefinition *
gather (VmctlStore *store, const VmctlRequest *request, gboolean with_project, GError **error)
{
  g_autoptr (VmctlOverlay) config = NULL;
  g_autoptr (VmctlOverlay) file = NULL;

  if (!load_config (store, &config, error)
      || (with_project && !load_project_file (store, request->options, &file, error)))
    return NULL;

  VmctlOverlay *const overlays[] = { config, file };
  g_autoptr (VmctlDefinition) plan = vmctl_definition_load (
      store, choose_agent (request, overlays, G_N_ELEMENTS (overlays)), error);

  if (plan == NULL || (file != NULL && !vmctl_project_file_add_layer (store, file, plan, error)))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (overlays); i++)
    if (overlays[i] != NULL && !vmctl_overlay_apply (overlays[i], plan->settings, error))
      return NULL;
  if (request->is_bare)
    vmctl_definition_strip (plan);
  if ((!request->is_bare && !apply_profile (store, plan->settings, request->options, error))
      || !apply_options (plan->settings, request->options, error)
      || !vmctl_definition_check_network (plan, store, error))
    return NULL;
  return g_steal_pointer (&plan);
}

VmctlDefinition *
vmctl_plan_settings (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  return gather (store, request, TRUE, error);
}

/* Takes @plan, which may be NULL. */
static VmctlDefinition *
settle_sizes (VmctlStore *store, VmctlDefinition *plan, GError **error)
{
  g_autoptr (VmctlDefinition) owned = plan;

  if (owned == NULL || !check_cpus (owned->settings, error)
      || !settle_memory (store, owned->settings, error))
    return NULL;
  return g_steal_pointer (&owned);
}

VmctlDefinition *
vmctl_plan_sizes (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  return settle_sizes (store, gather (store, request, FALSE, error), error);
}

VmctlDefinition *
vmctl_plan_session (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) plan =
      settle_sizes (store, gather (store, request, TRUE, error), error);

  if (plan == NULL || !vmctl_settings_check (plan->settings, error)
      || !apply_command (plan->settings, request->command, error)
      || !settle_project (store, plan->settings, error))
    return NULL;
  return g_steal_pointer (&plan);
}

VmctlSettings *
vmctl_plan_exec (const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlSettings) settings = vmctl_definition_new_settings ();

  for (guint i = 0; i < request->options->len; i += 2)
    if (!g_str_has_prefix (request->options->pdata[i], "env"))
      return vmctl_fail_null (error, INVALID_ARGUMENT, "'%s' is fixed when a session starts",
                              (const char *) request->options->pdata[i]);
  if (request->terminal)
    vmctl_defaults_apply_terminal (settings);
  return apply_options (settings, request->options, error)
                 && apply_command (settings, request->command, error)
             ? g_steal_pointer (&settings)
             : NULL;
}
