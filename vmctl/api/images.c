/* VmctlClient's calls about templates and agents. */
#include "agent/agent.h"
#include "agent/create.h"
#include "agent/project-file.h"
#include "api/objects-private.h"
#include "base/error.h"
#include "base/json.h"
#include "base/units.h"
#include "history/prune.h"
#include "keep/kept.h"
#include "session/warm.h"
#include "store/cache.h"
#include "template/contents.h"
#include "template/template.h"

typedef JsonObject *(*DescribeFunc) (VmctlStore *store, const char *name, GError **error);

/* One bad file must not hide the others. */
static JsonNode *
list (VmctlStore *store, const char *kind, DescribeFunc describe)
{
  g_auto (GStrv) names = vmctl_store_list (store, kind);
  JsonArray *array = json_array_new ();

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (GError) error = NULL;
      JsonObject *object = describe (store, *name, &error);

      if (object == NULL)
        {
          object = vmctl_json_new ("name", *name);
          json_object_set_string_member (object, "state", "invalid");
          vmctl_json_set_bytes (object, "description", g_strdelimit (error->message, "\n", ' '));
        }
      json_array_add_object_element (array, object);
    }
  return vmctl_array_result (array);
}

/* Takes @image, which may be NULL. */
static JsonNode *
add_contents (VmctlStore *store, JsonObject *image, GCancellable *cancellable)
{
  g_autoptr (VmctlLayer) layer = vmctl_layer_open (store, vmctl_json_string (image, "layer"), NULL);

  if (image != NULL)
    vmctl_contents_describe (store, layer, image, cancellable);
  return vmctl_object_result (image);
}

/* Before a build, for what an interrupted one left; after it, for what it has replaced. */
static void
tidy (VmctlStore *store)
{
  gint64 freed = 0;

  vmctl_prune_images (store, &freed, NULL);
}

JsonNode *
vmctl_client_list_templates (VmctlClient *client, GError **error)
{
  return list (client->store, "template", vmctl_template_describe);
}

JsonNode *
vmctl_client_show_template (VmctlClient *client, const char *name, GError **error)
{
  return add_contents (client->store, vmctl_template_describe (client->store, name, error), NULL);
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
  return name != NULL ? vmctl_client_show_template (client, name, error) : NULL;
}

JsonNode *
vmctl_client_import_template (VmctlClient *client, const char *name, const char *image,
                              gboolean replace, GCancellable *cancellable, GError **error)
{
  tidy (client->store);

  gboolean imported =
      vmctl_template_import (client->store, name, image, replace, cancellable, error);

  tidy (client->store);
  return imported ? vmctl_client_show_template (client, name, error) : NULL;
}

static gboolean
check_unused (VmctlStore *store, const char *template, GError **error)
{
  g_auto (GStrv) agents = vmctl_store_list (store, "agent");

  for (GStrv agent = agents; *agent != NULL; agent++)
    {
      g_autoptr (JsonObject) record = vmctl_store_load_record (store, "agent", *agent, NULL);
      g_autoptr (VmctlLayer) layer =
          vmctl_layer_open (store, vmctl_json_string (record, "layer"), NULL);

      if (layer != NULL
          && g_strcmp0 (vmctl_json_string (vmctl_layer_root (layer)->facts, "template"), template)
                 == 0)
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
    return FALSE;
  tidy (client->store);
  return TRUE;
}

static JsonObject *
describe_agent (VmctlStore *store, const char *name, GError **error)
{
  JsonObject *agent = vmctl_agent_describe (store, name, error);

  if (agent != NULL)
    vmctl_warm_describe (store, name, agent);
  return agent;
}

JsonNode *
vmctl_client_list_agents (VmctlClient *client, GError **error)
{
  return list (client->store, "agent", describe_agent);
}

JsonNode *
vmctl_client_show_agent (VmctlClient *client, const char *name, GCancellable *cancellable,
                         GError **error)
{
  return add_contents (client->store, describe_agent (client->store, name, error), cancellable);
}

JsonNode *
vmctl_client_create_agent (VmctlClient *client, const char *name, const char *path,
                           gboolean replace, GError **error)
{
  return vmctl_definition_create (client->store, name, path, replace, error)
             ? vmctl_object_result (describe_agent (client->store, name, error))
             : NULL;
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
  return built ? vmctl_object_result (describe_agent (client->store, name, error)) : NULL;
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
  if (count == 0 ? !vmctl_warm_turn_off (client->store, name, cancellable, error)
                 : !vmctl_warm_keep (client->store, &request, count, seconds, cancellable, error))
    return NULL;
  return vmctl_object_result (describe_agent (client->store, name, error));
}

gboolean
vmctl_client_remove_agent (VmctlClient *client, const char *name, GCancellable *cancellable,
                           GError **error)
{
  if (!vmctl_warm_turn_off (client->store, name, cancellable, error)
      || !vmctl_store_remove (client->store, "agent", name, cancellable, error))
    return FALSE;
  vmctl_project_file_forget_layers (client->store, name);
  vmctl_cache_prune (client->store, name, 0);
  tidy (client->store);

  /* Another agent may take the name, and must not get the login with it. */
  g_autoptr (JsonObject) forgotten = vmctl_kept_forget (client->store, name, FALSE, error);

  return forgotten != NULL;
}
