/* Copies an editor's values by lists of what is allowed. Its MCP servers come with their tokens,
 * and its `_meta` may hold a gateway's key, so neither is listed. */
#include "acp/from-editor.h"

#include "base/error.h"
#include "base/json-text.h"
#include "base/program.h"
#include "config.h"

#define FOR_AGENT                                                                                  \
  "{\"clientCapabilities\": {\"fs\": {\"readTextFile\": false, \"writeTextFile\": false},"         \
  "                          \"terminal\": false}}"
#define FOR_EDITOR                                                                                 \
  "{\"authMethods\": [],"                                                                          \
  " \"agentCapabilities\": {\"loadSession\": true,"                                                \
  "                         \"promptCapabilities\": {\"image\": true, \"embeddedContext\": true}," \
  "                         \"sessionCapabilities\": {\"list\": {}, \"close\": {}}}}"

static const char *const methods[] = { "session/new",
                                       "session/load",
                                       "session/resume",
                                       "session/list",
                                       "session/prompt",
                                       "session/cancel",
                                       "session/close",
                                       "session/set_mode",
                                       "session/set_model",
                                       "session/set_config_option",
                                       NULL };

static JsonObject *
new_greeting (const char *text, const char *member, const char *title)
{
  JsonObject *greeting = vmctl_json_parse (text, strlen (text), NULL);
  JsonObject *info = json_object_new ();

  json_object_set_string_member (info, "name", "vmctl");
  json_object_set_string_member (info, "title", title);
  json_object_set_string_member (info, "version", VMCTL_VERSION);
  json_object_set_object_member (greeting, member, info);
  json_object_set_int_member (greeting, "protocolVersion", VMCTL_ACP_VERSION);
  return greeting;
}

JsonObject *
vmctl_acp_greeting_for_agent (void)
{
  return new_greeting (FOR_AGENT, "clientInfo", "vmctl");
}

JsonObject *
vmctl_acp_greeting_for_editor (const char *agent)
{
  g_autofree char *title = g_strdup_printf ("%s in a VM", agent != NULL ? agent : "An agent");

  return new_greeting (FOR_EDITOR, "agentInfo", title);
}

gboolean
vmctl_acp_is_for_agent (const char *method)
{
  return g_strv_contains (methods, method);
}

/* Copies the members @names of @object, where those are no objects or arrays. */
static JsonObject *
pick (JsonObject *object, const char *const *names)
{
  JsonObject *copy = json_object_new ();

  for (; object != NULL && *names != NULL; names++)
    {
      JsonNode *node = json_object_get_member (object, *names);

      if (node != NULL && JSON_NODE_HOLDS_VALUE (node))
        json_object_set_member (copy, *names, json_node_copy (node));
    }
  return copy;
}

static JsonObject *
copy_content (const VmctlAcpFolders *folders, JsonObject *content)
{
  JsonObject *copy = pick (content, VMCTL_ARGV ("type", "text", "data", "blob", "mimeType", "name",
                                                "title", "description", "size"));
  const char *uri = vmctl_acp_get_text (content, "uri");
  g_autofree char *moved = uri != NULL ? vmctl_acp_uri_for_agent (folders, uri) : NULL;
  JsonObject *resource = vmctl_acp_get_object (content, "resource");

  if (moved != NULL)
    json_object_set_string_member (copy, "uri", moved);
  if (resource != NULL)
    json_object_set_object_member (copy, "resource", copy_content (folders, resource));
  return copy;
}

/* The editor was promised images and embedded files before the agent could be asked. */
static JsonObject *
copy_block (const VmctlAcpFolders *folders, JsonObject *abilities, JsonObject *block,
            GError **error)
{
  g_autoptr (JsonObject) copy = copy_content (folders, block);
  JsonObject *takes = vmctl_acp_get_object (abilities, "promptCapabilities");
  JsonObject *resource = vmctl_acp_get_object (copy, "resource");
  const char *uri = vmctl_acp_get_text (resource, "uri");
  const char *text = vmctl_acp_get_text (resource, "text");

  if (g_strcmp0 (vmctl_acp_get_text (copy, "type"), "image") == 0
      && !vmctl_acp_is_true (takes, "image"))
    return vmctl_fail_null (error, NOT_SUPPORTED,
                            "this agent takes no images\nSave the image in the project, and name "
                            "its file.");
  if (uri == NULL || vmctl_acp_is_true (takes, "embeddedContext"))
    return g_steal_pointer (&copy);

  g_autofree char *whole = g_strconcat (uri, "\n", text, NULL);

  return vmctl_acp_text_new (whole);
}

JsonObject *
vmctl_acp_body_for_agent (const VmctlAcpFolders *folders, JsonObject *abilities,
                          const VmctlAcpMessage *message, GError **error)
{
  g_autoptr (JsonObject) body =
      pick (message->body, VMCTL_ARGV ("modeId", "modelId", "configId", "type", "value", "cursor"));
  g_autofree char *session =
      vmctl_acp_session_for_agent (folders, vmctl_acp_get_text (message->body, "sessionId"));
  JsonArray *prompt = vmctl_acp_get_array (message->body, "prompt");
  gboolean lists = g_str_equal (message->method, "session/list");

  if (session != NULL)
    json_object_set_string_member (body, "sessionId", session);
  if (lists || json_object_has_member (message->body, "cwd"))
    json_object_set_string_member (body, "cwd", folders->guest);
  if (!lists && json_object_has_member (body, "cwd"))
    json_object_set_array_member (body, "mcpServers", json_array_new ());
  if (prompt == NULL)
    return g_steal_pointer (&body);

  JsonArray *blocks = json_array_new ();

  json_object_set_array_member (body, "prompt", blocks);
  for (guint i = 0; i < json_array_get_length (prompt); i++)
    {
      JsonNode *node = json_array_get_element (prompt, i);
      JsonObject *block =
          JSON_NODE_HOLDS_OBJECT (node)
              ? copy_block (folders, abilities, json_node_get_object (node), error)
              : vmctl_fail_null (error, INVALID_ARGUMENT, "a part of the prompt is no object");

      if (block == NULL)
        return NULL;
      json_array_add_object_element (blocks, block);
    }
  return g_steal_pointer (&body);
}

/* An editor's error may hold the host's paths, so it counts as no answer. */
JsonObject *
vmctl_acp_answer_for_agent (const VmctlAcpMessage *response)
{
  JsonObject *answer = json_object_new ();
  JsonObject *outcome =
      pick (response->is_error ? NULL : vmctl_acp_get_object (response->body, "outcome"),
            VMCTL_ARGV ("outcome", "optionId"));

  if (!json_object_has_member (outcome, "outcome"))
    json_object_set_string_member (outcome, "outcome", "cancelled");
  json_object_set_object_member (answer, "outcome", outcome);
  return answer;
}
