/* Copies an agent's values by lists of what is allowed. Editors act on extensions: `_meta` can make
 * one run a command to sign in, or open a terminal. So whatever is not listed here stays behind. */
#include "acp/from-agent.h"

#include "base/program.h"

/* Members that are only shown, or that hold further members. */
/* clang-format off */
static const char *const plain_members[] = {
  /* Updates and their content. */
  "update", "sessionUpdate", "messageId", "content", "type", "text", "data", "blob", "mimeType",
  "resource", "name", "title", "description", "size", "updatedAt",
  /* Tool calls, questions and plans. */
  "toolCall", "toolCallId", "kind", "status", "locations", "line", "oldText", "newText", "options",
  "optionId", "entries", "priority",
  /* What the user can choose. */
  "availableCommands", "input", "hint", "modes", "availableModes", "currentModeId", "id", "models",
  "availableModels", "currentModelId", "modelId", "configOptions", "category", "currentValue",
  "value", "group",
  /* Results. */
  "stopReason", "sessions", "nextCursor", "used", "cost", "amount", "currency", "usage",
  "totalTokens", "inputTokens", "outputTokens", "thoughtTokens", "cachedReadTokens",
  "cachedWriteTokens", NULL
};

/* The protocol gives these no meaning, and editors show them as they are. */
static const char *const opaque_members[] = { "rawInput", "rawOutput", NULL };

static const char *const updates[] = {
  "user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call",
  "tool_call_update", "plan", "available_commands_update", "current_mode_update",
  "config_option_update", "session_info_update", "usage_update", NULL
};

/* Not "terminal", which names one of the editor's. */
static const char *const types[] = { "text", "image", "audio", "resource_link", "resource",
                                     "content", "diff", "select", "boolean", NULL };

/* clang-format on */

/* Members that name something of the editor's. */
static const struct
{
  const char *name;
  char *(*translate) (const VmctlAcpFolders *folders, const char *text);
} names[] = {
  { "sessionId", vmctl_acp_session_for_editor },
  { "path", vmctl_acp_path_for_editor },
  { "uri", vmctl_acp_uri_for_editor },
};

static JsonNode *
copy_value (const VmctlAcpFolders *folders, JsonNode *node)
{
  if (JSON_NODE_HOLDS_OBJECT (node))
    {
      g_autoptr (JsonObject) object =
          vmctl_acp_body_for_editor (folders, json_node_get_object (node));

      return object != NULL ? json_node_init_object (json_node_alloc (), object) : NULL;
    }
  if (!JSON_NODE_HOLDS_ARRAY (node))
    return json_node_copy (node);

  JsonArray *array = json_node_get_array (node);
  g_autoptr (JsonArray) copy = json_array_new ();

  /* Some readers take an array for a struct's members in order, which would skip the lists. */
  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      JsonNode *element = json_array_get_element (array, i);
      JsonNode *kept = JSON_NODE_HOLDS_OBJECT (element) ? copy_value (folders, element) : NULL;

      if (kept != NULL)
        json_array_add_element (copy, kept);
    }
  return json_node_init_array (json_node_alloc (), copy);
}

static gboolean
is_listed (JsonObject *object, const char *name, const char *const *allowed)
{
  const char *text = vmctl_acp_get_text (object, name);

  return text != NULL ? g_strv_contains (allowed, text) : !json_object_has_member (object, name);
}

/* Plain words in place of a block that would have the editor open @place. */
static JsonObject *
mention (const char *type, const char *place)
{
  g_autofree char *text =
      g_strconcat (g_str_has_prefix (place, "http") ? "" : "In the VM: ", place, NULL);

  return g_str_equal (type, "diff") ? vmctl_acp_call_text_new (text) : vmctl_acp_text_new (text);
}

JsonObject *
vmctl_acp_body_for_editor (const VmctlAcpFolders *folders, JsonObject *body)
{
  const char *type = vmctl_acp_get_text (body, "type");
  g_autoptr (JsonObject) copy = json_object_new ();
  g_autoptr (GList) members = json_object_get_members (body);

  if (!is_listed (body, "type", types) || !is_listed (body, "sessionUpdate", updates))
    return NULL;
  /* An editor may fetch an image's address by itself, which would be a way out of the VM. */
  for (gsize i = 0; i < G_N_ELEMENTS (names) && g_strcmp0 (type, "image") != 0; i++)
    {
      const char *text = vmctl_acp_get_text (body, names[i].name);
      g_autofree char *translated = text != NULL ? names[i].translate (folders, text) : NULL;

      if (translated != NULL)
        json_object_set_string_member (copy, names[i].name, translated);
      else if (text != NULL)
        return type != NULL ? mention (type, text) : NULL;
    }
  if (json_object_has_member (body, "cwd"))
    json_object_set_string_member (copy, "cwd", folders->opened);
  for (const GList *member = members; member != NULL; member = member->next)
    {
      JsonNode *node = json_object_get_member (body, member->data);
      JsonNode *kept = g_strv_contains (opaque_members, member->data)  ? json_node_copy (node)
                       : g_strv_contains (plain_members, member->data) ? copy_value (folders, node)
                                                                       : NULL;

      if (kept != NULL)
        json_object_set_member (copy, member->data, kept);
    }

  const char *embedded = vmctl_acp_get_text (vmctl_acp_get_object (body, "resource"), "uri");

  if (type != NULL && embedded != NULL && !json_object_has_member (copy, "resource"))
    return mention (type, embedded);
  return g_steal_pointer (&copy);
}

/* An error's data may list ways to sign in, each with a command for the editor to run. */
JsonObject *
vmctl_acp_error_for_editor (JsonObject *error, const char *agent)
{
  gint64 code = vmctl_acp_to_number (json_object_get_member (error, "code"), VMCTL_RPC_FAILED);
  const char *said = vmctl_acp_get_text (error, "message");
  g_autoptr (GString) text = g_string_new (said != NULL ? said : "The agent failed");

  for (const char *const *name = VMCTL_ARGV ("details", "message"); *name != NULL; name++)
    {
      const char *more = vmctl_acp_get_text (vmctl_acp_get_object (error, "data"), *name);

      if (more != NULL)
        g_string_append_printf (text, ": %s", more);
    }
  /* With that code, an editor would offer its ways to sign in, and there are none. */
  if (code == VMCTL_ACP_NEEDS_SIGN_IN)
    g_string_append_printf (text,
                            "\nIn a terminal, run `vmctl agent login %s`, or store a key with "
                            "`vmctl secret set`. Then start the agent again.",
                            agent);
  return vmctl_acp_error_new (
      code == VMCTL_ACP_NEEDS_SIGN_IN || code != (int) code ? VMCTL_RPC_FAILED : (int) code,
      text->str);
}
