/* Works out a session's effective settings. */
#include "session/request.h"

#include "agent/approvals.h"
#include "agent/defaults.h"
#include "agent/env-file.h"
#include "agent/project-file.h"
#include "agent/tools.h"
#include "base/error.h"
#include "base/files.h"
#include "container/find.h"
#include "project/folder.h"
#include "project/repository.h"
#include "project/rules.h"
#include "session/container-choice.h"
#include "session/required.h"
#include "settings/commas.h"
#include "template/recipe.h"
#include "vm/domain.h"
#include "vm/host.h"

const char *
vmctl_request_find_option (const VmctlRequest *request, const char *name)
{
  for (guint i = request->options->len; i >= 2; i -= 2)
    if (g_str_equal (request->options->pdata[i - 2], name))
      return request->options->pdata[i - 1];
  return NULL;
}

/* Files of variables go first, so that single variables override them. */
static gboolean
apply_options (VmctlSettings *settings, const GPtrArray *options, GError **error)
{
  for (guint i = 0; i + 1 < options->len; i += 2)
    {
      const VmctlOption *option = vmctl_option_find (vmctl_session_options, options->pdata[i]);
      const char *value = options->pdata[i + 1];

      if (option != NULL && !vmctl_option_is_allowed (option, VMCTL_IN_REQUEST))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "'%s' is no option of a session\nPut it in an agent's definition.",
                           option->name);
      if (g_str_equal (options->pdata[i], "env-file")
          && !vmctl_env_file_load (settings, value, error))
        {
          if (!g_file_test (value, G_FILE_TEST_EXISTS))
            vmctl_commas_explain ("--env-file", value, error);
          g_prefix_error (error, "--env-file: ");
          return FALSE;
        }
    }
  return vmctl_settings_apply_flags (settings, options, error);
}

static gboolean
apply_profile (VmctlStore *store, const VmctlMandateFile *mandate, VmctlDefinition *agent,
               const VmctlRequest *request, GError **error)
{
  const VmctlRequirement *allow = mandate->profile_allow;

  /* The rest of a required profile comes after the flags. */
  if (mandate->profile_path != NULL)
    {
      agent->profile_path = g_strdup (mandate->profile_path);
      return allow == NULL
             || vmctl_settings_set_all (agent->settings, "allow",
                                        (const char *const *) allow->values, allow->source, error);
    }

  const char *chosen = vmctl_request_find_option (request, "profile");
  g_autofree char *path = vmctl_store_find_file (
      store, "profile", chosen != NULL ? chosen : agent->spec.recorded.profile, error);
  g_autoptr (VmctlOverlay) profile =
      path != NULL ? vmctl_overlay_load (path, VMCTL_IN_PROFILE, error) : NULL;

  agent->profile_path = g_strdup (path);
  return profile != NULL && vmctl_overlay_apply (profile, agent->settings, error);
}

static gboolean
apply_prompt (VmctlSettings *settings, const VmctlSpec *spec, char **command, GError **error)
{
  g_auto (GStrv) own = g_strdupv (spec->prompt_command);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *prompt = spec->recorded.prompt;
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

  return vmctl_settings_set_all (settings, "command", (const char *const *) argv, "--prompt",
                                 error);
}

static gboolean
apply_command (VmctlSettings *settings, const VmctlSpec *spec, char **command, GError **error)
{
  GStrv own = spec->recorded.command;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (spec->recorded.prompt != NULL)
    return apply_prompt (settings, spec, command, error);
  if (command == NULL || command[0] == NULL)
    return own[0] != NULL
           || vmctl_fail (error, INVALID_ARGUMENT,
                          "there is no command to run\nGive one after '--'.");
  if (command[0][0] == '-')
    g_strv_builder_addv (builder, (const char **) own);
  g_strv_builder_addv (builder, (const char **) command);

  g_auto (GStrv) argv = g_strv_builder_end (builder);

  return vmctl_settings_set_all (settings, "command", (const char *const *) argv, "command line",
                                 error);
}

static gboolean
check_cpus (const VmctlDefinition *agent, GError **error)
{
  const VmctlSetting *cpus = vmctl_settings_get (agent->settings, &agent->spec.recorded.cpus);
  gint64 most = vmctl_host_max_guest_cpus ();

  return cpus->number <= most
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "%s: %s CPUs are too many for this host\nAsk for at most %" G_GINT64_FORMAT
                        ".",
                        cpus->source, cpus->text, most);
}

/* Rounds the memory down to whole blocks, and checks it against the snapshot's and the host's. */
static gboolean
settle_memory (VmctlStore *store, VmctlDefinition *agent, GError **error)
{
  g_autofree char *path = vmctl_store_find_file (store, "template", agent->spec.template, error);
  g_autoptr (VmctlRecipe) recipe = path != NULL ? vmctl_recipe_load (path, error) : NULL;

  if (recipe == NULL)
    return FALSE;

  const VmctlSetting *memory = vmctl_settings_get (agent->settings, &agent->spec.recorded.memory);
  g_autofree char *source = g_strdup (memory->source);
  gint64 blocks = memory->number / VMCTL_MEMORY_BLOCK;
  gint64 least = recipe->snapshot_memory / VMCTL_MEMORY_BLOCK;
  gint64 most = MIN (vmctl_host_memory (), vmctl_host_max_guest_memory ()) / VMCTL_MEMORY_BLOCK;
  gint64 possible = CLAMP (blocks, least, most);
  g_autofree char *text = vmctl_spell_memory (possible * VMCTL_MEMORY_BLOCK);

  if (possible != blocks && !g_str_equal (source, VMCTL_SOURCE_DEFAULT))
    return vmctl_fail (error, INVALID_ARGUMENT, "%s: %s is %s\nAsk for at %s %s.", source,
                       memory->text,
                       blocks < least ? "less than the template's snapshot holds"
                                      : "more memory than this host has",
                       blocks < least ? "least" : "most", text);
  return vmctl_settings_set (agent->settings, "memory", text, source, error);
}

/* A resume repeats the project as it was, since its guest could have removed a ".git". Only a new
 * flag widens it. */
static gboolean
may_widen (const VmctlRequest *request)
{
  return request->parent == NULL || vmctl_request_find_option (request, "repo") != NULL;
}

/* Makes the top of the checkout the project, and has commands start in the folder that it was. */
static gboolean
widen_to_repository (VmctlStore *store, VmctlDefinition *agent, GError **error)
{
  const char *source = vmctl_settings_get (agent->settings, &agent->spec.repo)->source;
  g_autofree char *folder = g_strdup (agent->spec.recorded.project);
  g_autofree char *top = vmctl_repository_find_top (store, folder);

  /* A definition serves folders of every kind, so only the flag insists. */
  if (top == NULL)
    return !g_str_equal (source, "--repo")
           || vmctl_fail (error, NOT_FOUND,
                          "--repo: %s is in no git repository that can be shared\nLeave out "
                          "--repo.",
                          folder);
  return g_str_equal (top, folder) || !vmctl_path_within (folder, top)
         || (vmctl_settings_set (agent->settings, "project", top, source, error)
             && vmctl_settings_set (agent->settings, "workdir", folder + strlen (top) + 1, source,
                                    error));
}

static gboolean
settle_project (VmctlStore *store, const VmctlRequest *request, VmctlDefinition *agent,
                GError **error)
{
  const char *given = agent->spec.recorded.project;

  if (agent->spec.recorded.share == VMCTL_SHARE_NONE)
    return TRUE;

  g_autofree char *project = vmctl_project_resolve (store, given != NULL ? given : ".", error);

  return project != NULL
         && vmctl_settings_set (agent->settings, "project", project,
                                given != NULL ? "--project" : "current folder", error)
         && (!agent->spec.repo || !may_widen (request)
             || widen_to_repository (store, agent, error));
}

typedef enum
{
  WITHOUT_PROJECT_FILE,
  WITH_APPROVED_FILE,
  WITH_ANY_FILE, /* Only to show the user what they would approve. */
} Reading;

static VmctlDefinition *gather (VmctlStore *store, const VmctlRequest *request, Reading reading,
                                GError **error);

/* The folder whose .vmctl.yaml counts: with "repo", that is the top of the checkout. */
static char *
find_project (VmctlStore *store, const VmctlRequest *request, const char *given)
{
  g_autofree char *folder = vmctl_project_resolve (store, given != NULL ? given : ".", NULL);
  g_autofree char *top =
      folder != NULL && may_widen (request) ? vmctl_repository_find_top (store, folder) : NULL;
  g_autoptr (VmctlDefinition) agent = top != NULL && !g_str_equal (top, folder)
                                          ? gather (store, request, WITHOUT_PROJECT_FILE, NULL)
                                          : NULL;

  return agent != NULL && agent->spec.repo ? g_steal_pointer (&top) : g_steal_pointer (&folder);
}

/* A folder that can't be a project is refused later, if it is to be shared at all. */
static gboolean
load_project_file (VmctlStore *store, const VmctlMandateFile *mandate, const VmctlRequest *request,
                   Reading reading, VmctlOverlay **file, GError **error)
{
  const VmctlRequirement *without = vmctl_mandate_file_find (mandate, "no-project-file");
  VmctlSpec flags;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&flags);

  if (!vmctl_settings_apply_flags (settings, request->options, error)
      || (without != NULL && !flags.no_project_file
          && !vmctl_settings_set (settings, without->name, *without->values, without->source,
                                  error)))
    return FALSE;

  g_autofree char *project = find_project (store, request, flags.recorded.project);

  if (project == NULL || flags.no_project_file || flags.recorded.share == VMCTL_SHARE_NONE)
    return TRUE;
  if (reading == WITH_APPROVED_FILE)
    return vmctl_project_file_load (store, project, file, error);

  g_autofree char *path = vmctl_path (project, VMCTL_PROJECT_FILE);

  *file = vmctl_overlay_load (path, VMCTL_IN_PROJECT_FILE, NULL);
  return TRUE;
}

static VmctlSetting
choose_agent (const VmctlRequest *request, VmctlOverlay *const *overlays, gsize count)
{
  if (request->agent != NULL)
    return (VmctlSetting){ request->agent, .source = (char *) "command line" };
  while (count-- > 0 && !request->is_bare)
    if (overlays[count] != NULL && overlays[count]->spec.recorded.agent != NULL)
      return *vmctl_settings_get (overlays[count]->settings, &overlays[count]->spec.recorded.agent);
  return (VmctlSetting){ (char *) VMCTL_DEFAULT_AGENT, .source = (char *) VMCTL_SOURCE_DEFAULT };
}

static VmctlDefinition *
gather (VmctlStore *store, const VmctlRequest *request, Reading reading, GError **error)
{
  g_autofree char *path = vmctl_path (store->config, "config.yaml");
  g_autoptr (VmctlOverlay) config = NULL;
  g_autoptr (VmctlOverlay) file = NULL;
  g_autoptr (VmctlMandateFile) mandate = vmctl_required_load (error);

  if (mandate == NULL)
    return NULL;
  if (g_file_test (path, G_FILE_TEST_EXISTS)
      && (config = vmctl_overlay_load (path, VMCTL_IN_CONFIG, error)) == NULL)
    return NULL;
  if (reading != WITHOUT_PROJECT_FILE
      && !load_project_file (store, mandate, request, reading, &file, error))
    return NULL;

  VmctlOverlay *const overlays[] = { config, file };
  VmctlSetting name = choose_agent (request, overlays, G_N_ELEMENTS (overlays));
  g_autoptr (VmctlDefinition) agent = vmctl_definition_load (store, name.text, error);
  const char *container = NULL;

  if (agent == NULL || !vmctl_container_choice_update (agent, &container, error))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (overlays); i++)
    if ((overlays[i] != NULL && !vmctl_overlay_apply (overlays[i], agent->settings, error))
        || !vmctl_container_choice_update (agent, &container, error))
      return NULL;
  if (request->is_bare)
    vmctl_definition_strip (agent);
  if ((!request->is_bare && !apply_profile (store, mandate, agent, request, error))
      || !vmctl_container_choice_update (agent, &container, error)
      || !apply_options (agent->settings, request->options, error)
      || !vmctl_container_choice_update (agent, &container, error)
      || !vmctl_required_apply (mandate, request, agent, error)
      || !vmctl_container_choice_update (agent, &container, error)
      || (file != NULL && !vmctl_project_file_add_layer (store, file, agent, error))
      || !vmctl_settings_set (agent->settings, "agent", name.text, name.source, error)
      || !vmctl_definition_check_network (agent, store, error))
    return NULL;
  vmctl_defaults_follow_cloud_init (agent);
  vmctl_settings_unset (agent->settings, "description");
  return g_steal_pointer (&agent);
}

VmctlDefinition *
vmctl_request_gather (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  return gather (store, request, WITH_APPROVED_FILE, error);
}

VmctlDefinition *
vmctl_request_resolve_sizes (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) agent = gather (store, request, WITHOUT_PROJECT_FILE, error);

  return agent != NULL && check_cpus (agent, error) && settle_memory (store, agent, error)
             ? g_steal_pointer (&agent)
             : NULL;
}

VmctlDefinition *
vmctl_request_resolve (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) agent = gather (store, request, WITH_APPROVED_FILE, error);

  if (agent == NULL || !check_cpus (agent, error) || !settle_memory (store, agent, error)
      || !vmctl_settings_check (agent->settings, error)
      || !apply_command (agent->settings, &agent->spec, request->command, error)
      || !settle_project (store, request, agent, error)
      || !vmctl_container_choice_settle (store, request, agent, error)
      || !vmctl_tools_refuse_container (agent, error))
    return NULL;
  return g_steal_pointer (&agent);
}

static char *
require_project (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  const char *given = vmctl_request_find_option (request, "project");
  char *project = find_project (store, request, given);

  return project != NULL ? project
                         : vmctl_project_resolve (store, given != NULL ? given : ".", error);
}

VmctlProjectFile *
vmctl_request_describe_project (VmctlStore *store, const VmctlRequest *request, const char *digest,
                                GError **error)
{
  g_autofree char *project = require_project (store, request, error);
  g_autoptr (VmctlProjectFile) shown =
      project != NULL ? vmctl_project_file_describe (store, project, error) : NULL;

  if (shown == NULL)
    return NULL;

  g_auto (GStrv) found = vmctl_devcontainers_find (project);
  gboolean is_asked = vmctl_request_find_option (request, "devcontainer") != NULL;
  /* A file whose settings don't add up can still be approved, and the start then says why. */
  g_autoptr (VmctlDefinition) agent =
      is_asked || *found != NULL || shown->state != VMCTL_APPROVAL_NO_FILE
          ? gather (store, request, WITH_ANY_FILE, is_asked ? error : NULL)
          : NULL;

  return (agent != NULL || !is_asked)
                 && vmctl_container_choice_describe (store, agent, shown, digest, error)
             ? g_steal_pointer (&shown)
             : NULL;
}

gboolean
vmctl_request_choose_devcontainer (VmctlStore *store, const VmctlRequest *request, const char *file,
                                   GError **error)
{
  g_autofree char *project = require_project (store, request, error);

  return project != NULL
         && vmctl_container_offer_save (store, &(VmctlContainerOffer){ project, TRUE, file },
                                        error);
}

void
vmctl_request_announce_overruled (VmctlStore *store, const VmctlDefinition *agent)
{
  for (GStrv notice = agent->overruled; notice != NULL && *notice != NULL; notice++)
    vmctl_notice (&store->progress, "%s", *notice);
}

/* A session that runs stays within reach while the mandate can't be read. */
static gboolean
apply_required_env (VmctlSettings *settings, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (NULL);
  const VmctlRequirement *env = mandate != NULL ? vmctl_mandate_file_find (mandate, "env") : NULL;

  return env == NULL
         || vmctl_settings_set_all (settings, "env", (const char *const *) env->values, env->source,
                                    error);
}

VmctlSpec *
vmctl_request_resolve_exec (const VmctlRequest *request, GError **error)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);

  for (guint i = 0; i < request->options->len; i += 2)
    if (!g_str_has_prefix (request->options->pdata[i], "env")
        && !g_str_equal (request->options->pdata[i], "vm"))
      return vmctl_fail_null (error, INVALID_ARGUMENT, "'%s' is fixed when a session starts",
                              (const char *) request->options->pdata[i]);
  if (request->terminal)
    vmctl_defaults_apply_terminal (settings);
  return apply_options (settings, request->options, error) && apply_required_env (settings, error)
                 && apply_command (settings, &spec, request->command, error)
             ? vmctl_spec_copy (&spec)
             : NULL;
}
