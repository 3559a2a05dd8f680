/* Whether a session's commands run in a container, and in which. */
#include "session/container-choice.h"

#include "agent/agent.h"
#include "agent/approvals.h"
#include "agent/container-layer.h"
#include "agent/project-file.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "container/devcontainer.h"
#include "container/find.h"
#include "container/variables.h"
#include "history/record.h"
#include "model/mandate.h"

#define FLAG "--devcontainer"
#define BY_ANSWER "your answer"

static gboolean
has_image (const VmctlRecorded *settings)
{
  return settings->image != NULL && *settings->image != '\0';
}

static const char *
source_of (const VmctlDefinition *agent, gconstpointer member)
{
  const char *source = vmctl_settings_get (agent->settings, member)->source;

  return source != NULL ? source : BY_ANSWER;
}

gboolean
vmctl_container_choice_update (VmctlDefinition *agent, const char **chosen, GError **error)
{
  const VmctlRecorded *settings = &agent->spec.recorded;

  if (has_image (settings) && vmctl_devcontainer_is_wanted (settings->devcontainer))
    {
      if (*chosen == NULL)
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "%s names an image, and %s a dev container\nChoose one of them.",
                           source_of (agent, &settings->image),
                           source_of (agent, &settings->devcontainer));
      vmctl_settings_unset (agent->settings, *chosen);
    }
  *chosen = has_image (settings)                                    ? "image"
            : vmctl_devcontainer_is_wanted (settings->devcontainer) ? "devcontainer"
                                                                    : NULL;
  return TRUE;
}

/* Whether it is still up to the user's answer. A project with `tools` has chosen the VM. */
static gboolean
is_open (const VmctlSpec *spec)
{
  return spec->recorded.image == NULL && spec->recorded.devcontainer == NULL
         && spec->recorded.share != VMCTL_SHARE_NONE && !spec->no_project_file
         && spec->tools[0] == NULL;
}

/* Leaves *@file NULL if there is to be none. A default of the user's serves projects of every kind,
 * so only the flag and the project's own file insist. */
static gboolean
choose_file (VmctlStore *store, const VmctlDefinition *agent, const char *project, char **file,
             GError **error)
{
  const VmctlSpec *spec = &agent->spec;
  g_autoptr (VmctlContainerOffer) offer =
      is_open (spec) ? vmctl_container_offer_load (store, project) : NULL;
  const char *value = offer != NULL ? offer->file : spec->recorded.devcontainer;
  const char *source = source_of (agent, &spec->recorded.devcontainer);
  gboolean is_flag = g_str_equal (source, FLAG);

  if (!vmctl_devcontainer_is_wanted (value) || (spec->no_project_file && !is_flag))
    return TRUE;
  if (spec->recorded.share == VMCTL_SHARE_NONE)
    return !is_flag
           || vmctl_fail (error, INVALID_ARGUMENT,
                          FLAG " needs a project\nLeave out --share none, or use --image REF.");
  if (spec->no_project_file && *source_of (agent, &spec->no_project_file) != '-')
    return vmctl_fail (error, NOT_SUPPORTED,
                       FLAG ": " VMCTL_MANDATE_NAME " leaves a project's files aside (%s)\nRun in "
                            "its image with --image REF.",
                       source_of (agent, &spec->no_project_file));

  g_autofree char *here = g_get_current_dir ();
  g_autofree char *own_file = vmctl_path (project, VMCTL_PROJECT_FILE);
  g_autoptr (GError) failure = NULL;

  *file = vmctl_devcontainer_choose (project, is_flag ? here : project, value, &failure);
  if (*file != NULL || offer != NULL
      || (vmctl_error_is (failure, NOT_FOUND) && !is_flag && !g_str_has_prefix (source, own_file)))
    return TRUE;
  g_propagate_prefixed_error (error, g_steal_pointer (&failure), "%s: ", source);
  return FALSE;
}

static gboolean
check_approval (VmctlStore *store, const VmctlContainerRecipe *recipe, GError **error)
{
  g_autofree char *digest = vmctl_container_recipe_digest (recipe);
  g_auto (GStrv) found = vmctl_devcontainers_find (recipe->project);
  VmctlApprovalState state = vmctl_approval_find (store, recipe->project, recipe->file, digest);
  const char *name = vmctl_container_recipe_shorten (recipe, recipe->file);
  gboolean is_the_one = g_strcmp0 (*found, name) == 0 && found[1] == NULL;
  g_autofree char *shown = vmctl_text_printable (name);

  return state == VMCTL_APPROVAL_GIVEN
         || vmctl_fail (
             error, PERMISSION_DENIED,
             "%s/%s %s\nRead and approve it with `vmctl project approve%s%s`, or add " FLAG
             "=false.",
             recipe->project, shown,
             state == VMCTL_APPROVAL_OUTDATED
                 ? "or a file that it names has changed since you approved it"
                 : "is not approved",
             is_the_one ? "" : " " FLAG " ", is_the_one ? "" : shown);
}

static gboolean
add_devcontainer (VmctlStore *store, VmctlDefinition *agent, const char *file, GError **error)
{
  const VmctlRecorded *settings = &agent->spec.recorded;
  g_autofree char *source = g_strdup (source_of (agent, &settings->devcontainer));
  g_autoptr (VmctlContainerRecipe) recipe =
      vmctl_devcontainer_read (&agent->spec, settings->project, file, error);

  if (recipe == NULL && !g_str_equal (source, FLAG))
    vmctl_error_append (error, FLAG "=false starts without it.");
  return recipe != NULL && check_approval (store, recipe, error)
         && vmctl_settings_set (agent->settings, "devcontainer",
                                vmctl_container_recipe_shorten (recipe, recipe->file), source,
                                error)
         && vmctl_container_layer_add (store, agent, g_steal_pointer (&recipe), error);
}

static gboolean
repeat (VmctlDefinition *agent, const char *name, const char *value, GError **error)
{
  vmctl_settings_unset (agent->settings, name);
  return value == NULL || vmctl_settings_set (agent->settings, name, value, "the session", error);
}

/* A resume has the containers that are on the old session's disk. */
static gboolean
settle_resume (VmctlStore *store, const VmctlRequest *request, VmctlDefinition *agent,
               GError **error)
{
  g_autoptr (VmctlRecord) parent = vmctl_session_load (store, request->parent, error);
  const char *image = vmctl_request_find_option (request, "image");
  const char *file = vmctl_request_find_option (request, "devcontainer");

  if (parent == NULL)
    return FALSE;

  const VmctlRecorded *old = &parent->start.settings;

  if (agent->spec.rebuild || (image != NULL && g_strcmp0 (*image ? image : NULL, old->image) != 0)
      || (file != NULL && vmctl_devcontainer_is_wanted (file) != (old->devcontainer != NULL)))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "a resume runs on its session's disk, and so in the same container or in "
                       "none\nStart a new session for another.");
  return repeat (agent, "image", old->image, error)
         && repeat (agent, "devcontainer", old->devcontainer, error);
}

gboolean
vmctl_container_choice_settle (VmctlStore *store, const VmctlRequest *request,
                               VmctlDefinition *agent, GError **error)
{
  const VmctlRecorded *settings = &agent->spec.recorded;
  gboolean is_plain = request->is_bare || request->is_sign_in;
  g_autofree char *file = NULL;

  if (request->parent != NULL)
    return settle_resume (store, request, agent, error);
  if (!is_plain && !choose_file (store, agent, settings->project, &file, error))
    return FALSE;
  if (file != NULL)
    return repeat (agent, "image", NULL, error) && add_devcontainer (store, agent, file, error);
  if (!is_plain && has_image (settings))
    return repeat (agent, "devcontainer", NULL, error)
           && vmctl_container_layer_add (
               store, agent, vmctl_container_recipe_for_image (&agent->spec, settings->image),
               error);
  vmctl_settings_unset (agent->settings, "image");
  vmctl_settings_unset (agent->settings, "devcontainer");
  return !agent->spec.rebuild || agent->layer != NULL
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "--rebuild: this start has no container, and no layer of the project's\nTo "
                        "build the agent anew, run `vmctl agent build %s --refresh`.",
                        agent->name);
}

static void
tell_of_devcontainer (VmctlStore *store, const VmctlRequest *request, const char *project)
{
  g_auto (GStrv) found = vmctl_devcontainers_find (project);
  g_autoptr (VmctlContainerOffer) offer =
      *found != NULL ? vmctl_container_offer_load (store, project) : NULL;

  if (*found != NULL && offer == NULL && vmctl_request_find_option (request, "devcontainer") == NULL
      && vmctl_container_offer_save (store, &(VmctlContainerOffer){ project }, NULL))
    vmctl_notice (&store->progress,
                  "this project has a dev container, which this session doesn't use; to run in it, "
                  "add " FLAG " after `vmctl project approve`");
}

/* A resume builds nothing, and reads the files only for their variables. */
static VmctlContainerRecipe *
read_for_resume (VmctlStore *store, const VmctlSpec *spec)
{
  const VmctlRecorded *settings = &spec->recorded;
  g_autoptr (VmctlContainerRecipe) recipe =
      settings->devcontainer != NULL && settings->project != NULL
          ? vmctl_devcontainer_read (spec, settings->project, settings->devcontainer, NULL)
          : NULL;

  if (recipe != NULL && check_approval (store, recipe, NULL))
    return g_steal_pointer (&recipe);
  if (settings->devcontainer != NULL)
    vmctl_notice (&store->progress,
                  "the dev container is no longer as you approved it, so its ${localEnv:...} "
                  "variables are left out");
  return NULL;
}

void
vmctl_container_choice_start (VmctlStore *store, const VmctlRequest *request,
                              VmctlDefinition *agent, GPtrArray *secrets)
{
  g_autoptr (VmctlContainerRecipe) resumed =
      request->parent != NULL ? read_for_resume (store, &agent->spec) : NULL;
  VmctlContainerRecipe *recipe =
      agent->layer != NULL && request->parent == NULL ? agent->layer->container : resumed;

  if (recipe == NULL)
    {
      if (is_open (&agent->spec) && !request->is_bare && request->parent == NULL)
        tell_of_devcontainer (store, request, agent->spec.recorded.project);
      return;
    }
  g_strfreev (recipe->env);
  recipe->env = g_strdupv (agent->spec.env);
  recipe->secrets = g_ptr_array_ref (secrets);
  vmctl_container_layer_note_use (store, agent);

  g_auto (GStrv) late = vmctl_variables_list_late (recipe);

  for (GStrv entry = late; *entry != NULL; entry++)
    {
      g_autofree char *name = g_strndup (*entry, strcspn (*entry, "="));

      if (g_environ_getenv (recipe->env, name) == NULL)
        vmctl_settings_set (agent->settings, "env", *entry, recipe->file, NULL);
    }
}

static JsonObject *
show (const char *value, const char *source)
{
  g_autofree char *text = vmctl_text_escape_bytes (value);
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);

  return vmctl_shown_setting_to_json (&(VmctlShownSetting){ node, NULL, source });
}

void
vmctl_container_choice_show (VmctlStore *store, const VmctlDefinition *agent, JsonObject *all)
{
  const VmctlDefinition *layer = agent->layer;

  if (layer == NULL || layer->container == NULL)
    return;

  JsonArray *rules = json_array_new ();
  JsonArray *sentences = json_array_new ();

  for (const GList *link = vmctl_settings_get_all (layer->settings, &layer->spec.build_allow);
       link != NULL; link = link->next)
    json_array_add_object_element (
        rules, show (((VmctlSetting *) link->data)->text, ((VmctlSetting *) link->data)->source));
  for (GStrv sentence = layer->container->not_honoured; *sentence != NULL; sentence++)
    json_array_add_object_element (sentences, show (*sentence, layer->container->file));
  json_object_set_array_member (all, "build-allow", rules);
  json_object_set_array_member (all, "not-honoured", sentences);
  json_object_set_object_member (
      all, "container", show (vmctl_image_states[vmctl_agent_state (store, agent)], layer->name));
}

static void
add_recipe (const VmctlDefinition *agent, const VmctlContainerRecipe *recipe,
            VmctlProjectFile *shown)
{
  g_autoptr (GPtrArray) rules = vmctl_container_layer_list_rules (agent, recipe);

  VMCTL_FOREACH (VmctlFileText, file, recipe->files)
    g_ptr_array_add (shown->files, vmctl_file_text_copy (file));
  VMCTL_FOREACH (VmctlSetting, rule, rules)
    vmctl_strv_add (&shown->build_allow, rule->text);
  for (GStrv sentence = recipe->not_honoured; *sentence != NULL; sentence++)
    vmctl_strv_add (&shown->not_honoured, *sentence);
  for (GStrv port = recipe->ports; *port != NULL; port++)
    vmctl_strv_add (&shown->ports, *port);
  shown->devcontainer = g_strdup (vmctl_container_recipe_shorten (recipe, recipe->file));
}

gboolean
vmctl_container_choice_describe (VmctlStore *store, const VmctlDefinition *agent,
                                 VmctlProjectFile *shown, const char *digest, GError **error)
{
  const char *project = shown->project;
  g_autoptr (VmctlContainerOffer) offer = vmctl_container_offer_load (store, project);
  g_autoptr (VmctlContainerRecipe) recipe = NULL;
  g_autofree char *file = NULL;

  g_strfreev (shown->devcontainers);
  shown->devcontainers = vmctl_devcontainers_find (project);
  shown->offers_devcontainer = *shown->devcontainers != NULL && agent != NULL
                               && is_open (&agent->spec) && (offer == NULL || !offer->is_answered);
  if ((agent != NULL && !choose_file (store, agent, project, &file, error))
      || (file != NULL
          && (recipe = vmctl_devcontainer_read (&agent->spec, project, file, error)) == NULL))
    return FALSE;
  if (recipe == NULL)
    return digest == NULL || vmctl_project_file_approve (store, project, digest, error);

  /* Each of the two has an approval of its own, so that a change to one leaves the other's. */
  g_autofree char *of_file = shown->digest;
  g_autofree char *of_recipe = vmctl_container_recipe_digest (recipe);
  VmctlApprovalState state = vmctl_approval_find (store, project, recipe->file, of_recipe);

  add_recipe (agent, recipe, shown);
  shown->digest = vmctl_digest_strings (of_recipe, of_file, NULL);
  if (of_file == NULL || shown->state == VMCTL_APPROVAL_GIVEN)
    shown->state = state;
  if (digest == NULL)
    return TRUE;
  if (!g_str_equal (digest, shown->digest))
    return vmctl_fail (error, WRONG_ETAG,
                       "the project's files have changed since they were shown\nRead them again.");
  return (of_file == NULL || vmctl_approval_give (store, project, NULL, of_file, error))
         && vmctl_approval_give (store, project, recipe->file, of_recipe, error);
}
