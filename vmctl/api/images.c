/* VmctlClient's calls about templates and agents. */
#include "agent/agent.h"
#include "agent/create.h"
#include "agent/project-file.h"
#include "api/objects-private.h"
#include "base/units.h"
#include "history/prune.h"
#include "keep/kept.h"
#include "session/warm.h"
#include "store/cache.h"
#include "template/contents.h"
#include "template/template.h"

/* A file that can't be used is listed with this for a description, so that it hides no others. */
static const char *
on_one_line (GError *failure)
{
  return g_strdelimit (failure->message, "\n", ' ');
}

static VmctlContents *
describe_contents (VmctlStore *store, const VmctlLayerInfo *top, GCancellable *cancellable)
{
  g_autoptr (VmctlLayer) layer = vmctl_layer_open (store, top->layer, NULL);

  return vmctl_contents_describe (store, layer, cancellable);
}

/* Removes the images that nothing needs. Before a build, those are what an interrupted build left;
 * after it, what the build has replaced. */
static void
tidy (VmctlStore *store)
{
  gint64 freed = 0;

  vmctl_prune_images (store, &freed, NULL);
}

JsonNode *
vmctl_client_list_templates (VmctlClient *client, GError **error)
{
  g_auto (GStrv) names = vmctl_store_list (client->store, "template");
  GPtrArray *list = vmctl_list_new (&vmctl_template_info_type);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (GError) failure = NULL;
      VmctlTemplateInfo *info = vmctl_template_describe (client->store, *name, &failure);

      if (info == NULL)
        info = vmctl_template_info_copy (
            &(VmctlTemplateInfo){ *name, on_one_line (failure), VMCTL_IMAGE_INVALID });
      g_ptr_array_add (list, info);
    }
  return vmctl_return_list (&vmctl_template_info_type, list, error);
}

JsonNode *
vmctl_client_show_template (VmctlClient *client, const char *name, GError **error)
{
  g_autoptr (VmctlTemplateInfo) info = vmctl_template_describe (client->store, name, error);

  if (info == NULL)
    return vmctl_return_object (NULL, error);

  g_autoptr (VmctlContents) contents = describe_contents (client->store, &info->top, NULL);

  return vmctl_return_object (
      vmctl_shown_template_to_json (&(VmctlShownTemplate){ *info, *contents }), error);
}

static char *
build_template (VmctlStore *store, const char *name_or_path, gboolean refresh,
                GCancellable *cancellable, GError **error)
{
  if (strchr (name_or_path, '/') != NULL || g_str_has_suffix (name_or_path, ".yaml")
      || g_str_has_suffix (name_or_path, ".yml"))
    return vmctl_template_add (store, name_or_path, refresh, cancellable, error);

  g_autoptr (VmctlLayer) layer =
      vmctl_template_ensure (store, name_or_path, refresh, cancellable, error);

  return layer != NULL ? g_strdup (name_or_path) : NULL;
}

JsonNode *
vmctl_client_build_template (VmctlClient *client, const char *name_or_path, gboolean refresh,
                             GCancellable *cancellable, GError **error)
{
  tidy (client->store);

  g_autofree char *name = build_template (client->store, name_or_path, refresh, cancellable, error);

  tidy (client->store);
  return vmctl_return (name != NULL, error) ? vmctl_client_show_template (client, name, error)
                                            : NULL;
}

JsonNode *
vmctl_client_import_template (VmctlClient *client, const char *name, const char *image,
                              gboolean replace, GCancellable *cancellable, GError **error)
{
  tidy (client->store);

  gboolean imported =
      vmctl_template_import (client->store, name, image, replace, cancellable, error);

  tidy (client->store);
  return vmctl_return (imported, error) ? vmctl_client_show_template (client, name, error) : NULL;
}

static gboolean
check_unused (VmctlStore *store, const char *template, GError **error)
{
  g_auto (GStrv) agents = vmctl_store_list (store, "agent");

  for (GStrv agent = agents; *agent != NULL; agent++)
    {
      g_autoptr (VmctlBuilt) built = vmctl_store_load_built (store, "agent", *agent, NULL);
      g_autoptr (VmctlLayer) layer =
          built != NULL ? vmctl_layer_open (store, built->layer, NULL) : NULL;

      if (layer != NULL && g_strcmp0 (vmctl_layer_root (layer)->made->template, template) == 0)
        return vmctl_fail (
            error, BUSY,
            "agent '%s' is built on template '%s'\nRemove that first: vmctl agent rm %s", *agent,
            template, *agent);
    }
  return TRUE;
}

gboolean
vmctl_client_remove_template (VmctlClient *client, const char *name, GCancellable *cancellable,
                              GError **error)
{
  if (!check_unused (client->store, name, error)
      || !vmctl_store_remove (client->store, "template", name, cancellable, error))
    return vmctl_return (FALSE, error);
  tidy (client->store);
  return TRUE;
}

static VmctlAgentInfo *
describe_agent (VmctlStore *store, const char *name, GError **error)
{
  VmctlAgentInfo *info = vmctl_agent_describe (store, name, error);

  if (info != NULL)
    vmctl_warm_describe (store, info);
  return info;
}

/* The result of a call that has changed the agent @name, if it has @succeeded. */
static JsonNode *
return_agent (VmctlClient *client, gboolean succeeded, const char *name, GError **error)
{
  return vmctl_return_value (vmctl_agent_info,
                             succeeded ? describe_agent (client->store, name, error) : NULL, error);
}

JsonNode *
vmctl_client_list_agents (VmctlClient *client, GError **error)
{
  g_auto (GStrv) names = vmctl_store_list (client->store, "agent");
  GPtrArray *list = vmctl_list_new (&vmctl_agent_info_type);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (GError) failure = NULL;
      VmctlAgentInfo *info = describe_agent (client->store, *name, &failure);

      if (info == NULL)
        info = vmctl_agent_info_copy (
            &(VmctlAgentInfo){ *name, on_one_line (failure), VMCTL_IMAGE_INVALID });
      g_ptr_array_add (list, info);
    }
  return vmctl_return_list (&vmctl_agent_info_type, list, error);
}

JsonNode *
vmctl_client_show_agent (VmctlClient *client, const char *name, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (VmctlAgentInfo) info = describe_agent (client->store, name, error);

  if (info == NULL)
    return vmctl_return_object (NULL, error);

  g_autoptr (VmctlContents) contents = describe_contents (client->store, &info->top, cancellable);

  return vmctl_return_object (vmctl_shown_agent_to_json (&(VmctlShownAgent){ *info, *contents }),
                              error);
}

JsonNode *
vmctl_client_create_agent (VmctlClient *client, const char *name, const char *path,
                           gboolean replace, GError **error)
{
  return return_agent (client, vmctl_definition_create (client->store, name, path, replace, error),
                       name, error);
}

static gboolean
build_agent (VmctlStore *store, const char *name, gboolean refresh, GCancellable *cancellable,
             GError **error)
{
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, name, error);
  g_autoptr (VmctlImage) image =
      definition != NULL ? vmctl_agent_ensure (store, definition, refresh, NULL, cancellable, error)
                         : NULL;

  return image != NULL;
}

JsonNode *
vmctl_client_build_agent (VmctlClient *client, const char *name, gboolean refresh,
                          GCancellable *cancellable, GError **error)
{
  tidy (client->store);

  gboolean built = build_agent (client->store, name, refresh, cancellable, error);

  tidy (client->store);
  return return_agent (client, built, name, error);
}

JsonNode *
vmctl_client_warm_agent (VmctlClient *client, VmctlOptions *options, guint count, const char *idle,
                         GCancellable *cancellable, GError **error)
{
  const char *name = options->request.agent != NULL ? options->request.agent : VMCTL_DEFAULT_AGENT;
  gint64 seconds = VMCTL_WARM_IDLE_SECONDS;
  VmctlRequest request = options->request;

  request.agent = (char *) name;
  if (idle != NULL && !vmctl_parse_time (idle, &seconds, error))
    return NULL;

  gboolean done =
      count == 0 ? vmctl_warm_turn_off (client->store, name, cancellable, error)
                 : vmctl_warm_keep (client->store, &request, count, seconds, cancellable, error);

  return return_agent (client, done, name, error);
}

gboolean
vmctl_client_remove_agent (VmctlClient *client, const char *name, GCancellable *cancellable,
                           GError **error)
{
  if (!vmctl_warm_turn_off (client->store, name, cancellable, error)
      || !vmctl_store_remove (client->store, "agent", name, cancellable, error))
    return vmctl_return (FALSE, error);
  vmctl_project_file_forget_layers (client->store, name);
  vmctl_cache_prune (client->store, name, 0);
  tidy (client->store);

  /* Another agent may take the name, and must not get the login with it. */
  g_autoptr (VmctlLogout) forgotten = vmctl_kept_forget (client->store, name, FALSE, error);

  return vmctl_return (forgotten != NULL, error);
}
