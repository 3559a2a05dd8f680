/* Reads and writes messages. */
#include "acp/message.h"

#include "base/json-text.h"

/* A parsed value takes a hundred times the memory of its text, so the line's length is no limit. */
#define MAX_VALUES 65536
#define MAX_ID_LENGTH 1024
#define ESCAPE_LENGTH 6

/* The code in the \uXXXX at @text, or -1. */
static int
read_escape (const char *text)
{
  int code = 0;

  if (text[0] != '\\' || text[1] != 'u')
    return -1;
  for (int i = 2; i < ESCAPE_LENGTH; i++)
    {
      if (!g_ascii_isxdigit (text[i]))
        return -1;
      code = code * 16 + g_ascii_xdigit_value (text[i]);
    }
  return code;
}

/* A tool's output may hold a 0, or half of a character that was cut. The parser refuses both, so
 * they become U+FFFD. Gives the length of the escape at @text. */
static gsize
mend_escape (char *text)
{
  int code = read_escape (text);

  if (code < 0)
    return text[1] != '\0' ? 2 : 1;
  if ((code & 0xfc00) == 0xd800 && (read_escape (text + ESCAPE_LENGTH) & 0xfc00) == 0xdc00)
    return (gsize) 2 * ESCAPE_LENGTH;
  if (code == 0 || (code & 0xf800) == 0xd800)
    for (int i = 2; i < ESCAPE_LENGTH; i++)
      text[i] = "\\ufffd"[i];
  return ESCAPE_LENGTH;
}

/* Gives whether @text has few enough values to be parsed. */
static gboolean
mend_and_count (char *text)
{
  gboolean in_string = FALSE;
  gsize values = 0;

  while (*text != '\0')
    if (*text == '\\')
      text += mend_escape (text);
    else
      {
        in_string ^= *text == '"';
        values += !in_string && (*text == ',' || *text == '[' || *text == '{');
        text++;
      }
  return values <= MAX_VALUES;
}

static JsonNode *
get_member (JsonObject *object, const char *name, GType type)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, name) : NULL;

  return node != NULL && json_node_get_value_type (node) == type ? node : NULL;
}

const char *
vmctl_acp_get_text (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, G_TYPE_STRING);

  return node != NULL ? json_node_get_string (node) : NULL;
}

JsonObject *
vmctl_acp_get_object (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, JSON_TYPE_OBJECT);

  return node != NULL ? json_node_get_object (node) : NULL;
}

JsonArray *
vmctl_acp_get_array (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, JSON_TYPE_ARRAY);

  return node != NULL ? json_node_get_array (node) : NULL;
}

gboolean
vmctl_acp_is_true (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, G_TYPE_BOOLEAN);

  return node != NULL && json_node_get_boolean (node);
}

gint64
vmctl_acp_to_number (JsonNode *node, gint64 fallback)
{
  return node != NULL && json_node_get_value_type (node) == G_TYPE_INT64 ? json_node_get_int (node)
                                                                         : fallback;
}

VmctlAcpMessage *
vmctl_acp_message_parse (const char *line, gsize size)
{
  g_autofree char *text =
      size <= VMCTL_ACP_MAX_LINE ? g_utf8_make_valid (line, (gssize) size) : NULL;
  g_autoptr (JsonObject) object =
      text != NULL && mend_and_count (text) ? vmctl_json_parse (text, strlen (text), NULL) : NULL;

  if (object == NULL)
    return NULL;

  const char *method = vmctl_acp_get_text (object, "method");
  const char *word = vmctl_acp_get_text (object, "id");
  JsonNode *id = word != NULL && strlen (word) <= MAX_ID_LENGTH
                     ? json_object_get_member (object, "id")
                     : get_member (object, "id", G_TYPE_INT64);
  gboolean is_error = method == NULL && vmctl_acp_get_object (object, "error") != NULL;
  JsonObject *body =
      vmctl_acp_get_object (object, method != NULL ? "params" : (is_error ? "error" : "result"));

  if (id == NULL && method == NULL)
    return NULL;
  return g_memdup2 (&(VmctlAcpMessage){ id != NULL ? json_node_copy (id) : NULL, g_strdup (method),
                                        body != NULL ? json_object_ref (body) : json_object_new (),
                                        is_error },
                    sizeof (VmctlAcpMessage));
}

char *
vmctl_acp_message_print (const VmctlAcpMessage *message)
{
  g_autoptr (JsonObject) object = json_object_new ();
  const char *body = message->is_error ? "error" : "result";

  json_object_set_string_member (object, "jsonrpc", "2.0");
  if (message->id != NULL)
    json_object_set_member (object, "id", json_node_copy (message->id));
  if (message->method != NULL)
    json_object_set_string_member (object, "method", message->method);
  json_object_set_object_member (object, message->method != NULL ? "params" : body,
                                 message->body != NULL ? json_object_ref (message->body)
                                                       : json_object_new ());

  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_LINE);
  GString *line = g_string_sized_new (strlen (text) + 1);

  /* Some readers end a line at these characters too, and a terminal obeys the C1 controls. */
  for (const char *c = text; *c != '\0'; c = g_utf8_next_char (c))
    {
      gunichar character = g_utf8_get_char (c);

      if ((character >= 0x7f && character <= 0x9f) || character == 0x2028 || character == 0x2029)
        g_string_append_printf (line, "\\u%04x", character);
      else
        g_string_append_len (line, c, g_utf8_next_char (c) - c);
    }
  return g_string_free (g_string_append_c (line, '\n'), FALSE);
}

void
vmctl_acp_message_free (VmctlAcpMessage *message)
{
  g_clear_pointer (&message->id, json_node_unref);
  g_clear_pointer (&message->body, json_object_unref);
  g_free (message->method);
  g_free (message);
}

JsonObject *
vmctl_acp_error_new (int code, const char *text)
{
  JsonObject *error = json_object_new ();

  json_object_set_int_member (error, "code", code);
  json_object_set_string_member (error, "message", text);
  return error;
}

JsonObject *
vmctl_acp_no_sessions_new (void)
{
  JsonObject *body = json_object_new ();

  json_object_set_array_member (body, "sessions", json_array_new ());
  return body;
}

JsonObject *
vmctl_acp_text_new (const char *text)
{
  JsonObject *block = json_object_new ();

  json_object_set_string_member (block, "type", "text");
  json_object_set_string_member (block, "text", text);
  return block;
}

JsonObject *
vmctl_acp_call_text_new (const char *text)
{
  JsonObject *part = json_object_new ();

  json_object_set_string_member (part, "type", "content");
  json_object_set_object_member (part, "content", vmctl_acp_text_new (text));
  return part;
}

JsonObject *
vmctl_acp_words_new (const char *session, const char *text)
{
  JsonObject *body = json_object_new ();
  JsonObject *update = json_object_new ();

  json_object_set_string_member (update, "sessionUpdate", "agent_message_chunk");
  json_object_set_object_member (update, "content", vmctl_acp_text_new (text));
  json_object_set_string_member (body, "sessionId", session);
  json_object_set_object_member (body, "update", update);
  return body;
}
