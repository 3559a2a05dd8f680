/* The tools that tools.json describes. No argument ever names anything on the host. */
#include "mcp/mcp.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "store/scratch.h"

#define MAX_FILE_SIZE (4 << 20)
#define FILE_SECONDS "600"

static const char *
argument (const ToolUse *use, const char *name)
{
  return vmctl_json_string (use->arguments, name);
}

/* Takes @item. */
static JsonObject *
new_result (JsonObject *item)
{
  JsonObject *result = json_object_new ();

  json_object_set_array_member (result, "content", json_array_new ());
  json_array_add_object_element (vmctl_json_array (result, "content"), item);
  return result;
}

static JsonObject *
new_text_result (const char *text)
{
  JsonObject *item = vmctl_json_new ("type", "text");

  json_object_set_string_member (item, "text", text);
  return new_result (item);
}

JsonObject *
tools_new_failure (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  JsonObject *result = new_text_result (valid);

  json_object_set_boolean_member (result, "isError", TRUE);
  return result;
}

static JsonObject *
new_object_result (JsonObject *object)
{
  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_LINE);
  JsonObject *result = new_text_result (text);

  json_object_set_object_member (result, "structuredContent", json_object_ref (object));
  return result;
}

/* Takes @node, which may be NULL. */
static JsonObject *
wrap (JsonNode *node)
{
  g_autoptr (JsonNode) owned = node;

  return owned != NULL ? new_object_result (json_node_get_object (owned)) : NULL;
}

static GBytes *
decode (const char *text, gboolean is_base64, GError **error)
{
  gsize size = 0;

  if (!is_base64)
    return g_bytes_new (text, strlen (text));

  /* GLib passes over what it can't read. */
  if (text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/=\r\n")] != '\0')
    return vmctl_fail_null (error, INVALID_ARGUMENT, "that is not base64");

  g_autofree char *padded = g_strconcat (text, strchr (text, '=') == NULL ? "==" : "", NULL);
  guchar *bytes = g_base64_decode (padded, &size);

  return g_bytes_new_take (bytes, size);
}

static GBytes *
decode_content (JsonObject *file, GError **error)
{
  return decode (vmctl_json_string (file, "content"),
                 g_strcmp0 (vmctl_json_string (file, "encoding"), "base64") == 0, error);
}

static void
set_content (JsonObject *file, const char *bytes, gsize size)
{
  gboolean is_text = g_utf8_validate_len (bytes, size, NULL);
  g_autofree char *text =
      is_text ? g_strndup (bytes, size) : g_base64_encode ((const guchar *) bytes, size);

  json_object_set_string_member (file, "encoding", is_text ? "utf-8" : "base64");
  json_object_set_string_member (file, "content", text);
}

static VmctlOptions *
new_run_options (const ToolUse *use)
{
  VmctlOptions *options = vmctl_options_new ();
  gint64 timeout = vmctl_json_int (use->arguments, "timeout");
  g_autofree char *seconds = g_strdup_printf ("%d", (int) timeout);

  vmctl_options_add (options, "raw", use->server->is_raw ? "true" : "false");
  if (timeout > 0)
    vmctl_options_add (options, "timeout", seconds);
  return options;
}

static gboolean
stage_files (JsonArray *files, const char *stage, VmctlOptions *options, GError **error)
{
  for (guint i = 0; files != NULL && i < json_array_get_length (files); i++)
    {
      JsonObject *file = json_array_get_object_element (files, i);
      const char *name = vmctl_json_string (file, "name");

      if (strpbrk (name, "/:") != NULL || g_strv_contains (VMCTL_ARGV ("", ".", ".."), name))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "'%s' is not a file's name\nGive one with no / or :.", name);

      g_autofree char *path = vmctl_path (stage, "in", name);
      g_autoptr (GBytes) content = decode_content (file, error);

      if (content == NULL
          || !vmctl_write_file (path, g_bytes_get_data (content, NULL),
                                (gssize) g_bytes_get_size (content), error))
        return FALSE;
      vmctl_options_add (options, "in", path);
    }
  return TRUE;
}

static void
load_files (JsonArray *files)
{
  for (guint i = 0; i < json_array_get_length (files); i++)
    {
      JsonObject *file = json_array_get_object_element (files, i);
      g_autofree char *path = vmctl_json_dup_bytes (file, "path");
      g_autoptr (GString) content = vmctl_read_file (path, MAX_FILE_SIZE, NULL);

      json_object_remove_member (file, "path");
      if (content != NULL)
        set_content (file, content->str, content->len);
      else
        json_object_set_boolean_member (file, "too_large", TRUE);
    }
}

static JsonObject *
run_code_in (const ToolUse *use, const char *stage, GError **error)
{
  const char *language = argument (use, "language");
  g_autoptr (GBytes) code = decode (argument (use, "code"), g_str_equal (language, "wasm"), error);
  g_autoptr (VmctlOptions) options = new_run_options (use);
  g_autofree char *out = vmctl_path (stage, "out");
  g_auto (GStrv) outputs = vmctl_json_dup_strv (use->arguments, "outputs");
  GPtrArray *flags = use->server->flags;

  vmctl_options_set_agent (options, use->server->agents[0]);
  vmctl_options_add (options, "out-dir", out);
  for (GStrv name = outputs; *name != NULL; name++)
    vmctl_options_add (options, "out", *name);
  for (guint i = 0; i < flags->len; i += 2)
    if (g_strv_contains (VMCTL_ARGV ("cpus", "memory"), flags->pdata[i]))
      vmctl_options_add (options, flags->pdata[i], flags->pdata[i + 1]);
  if (code == NULL
      || !stage_files (vmctl_json_array (use->arguments, "files"), stage, options, error)
      || !sessions_take_place (use->server, error))
    return NULL;

  JsonNode *result =
      vmctl_client_eval (use->server->client, language, code, options, use->cancellable, error);

  sessions_give_place (use->server);
  if (result != NULL)
    load_files (vmctl_json_array (json_node_get_object (result), "files"));
  return wrap (result);
}

static JsonObject *
run_code (const ToolUse *use, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (store, g_get_tmp_dir (), error);

  return stage != NULL ? run_code_in (use, stage->path, error) : NULL;
}

/* Takes @node, a session. Leaves out the store's paths. */
static JsonObject *
describe_session (JsonNode *node)
{
  g_autoptr (JsonNode) owned = node;
  JsonObject *session = owned != NULL ? json_node_get_object (owned) : NULL;
  g_autoptr (JsonObject) shown = vmctl_json_new ("session", vmctl_json_string (session, "id"));

  vmctl_json_copy (shown, session,
                   VMCTL_ARGV ("agent", "state", "project", "share", "display", "denied"));
  return session != NULL ? new_object_result (shown) : NULL;
}

static JsonObject *
start_session (const ToolUse *use, GError **error)
{
  const char *agent = argument (use, "agent");
  g_autofree char *id = sessions_start (use, agent != NULL ? agent : use->server->agents[0], error);

  return id != NULL ? describe_session (vmctl_client_show_session (use->server->client, id, error))
                    : NULL;
}

static JsonObject *
stop_session (const ToolUse *use, GError **error)
{
  return describe_session (vmctl_client_stop_session (
      use->server->client, argument (use, "session"), use->cancellable, error));
}

static JsonObject *
exec (const ToolUse *use, GError **error)
{
  g_autoptr (VmctlOptions) options = new_run_options (use);
  g_autoptr (GBytes) input =
      argument (use, "stdin") != NULL ? decode (argument (use, "stdin"), FALSE, NULL) : NULL;

  vmctl_options_set_command (options, VMCTL_ARGV ("bash", "-c", argument (use, "command")));
  return wrap (vmctl_client_capture (use->server->client, argument (use, "session"), options, input,
                                     use->cancellable, error));
}

/* As the guest's user, so that these can do no more than exec. $1 is the path. */
static JsonNode *
run_on_file (const ToolUse *use, const char *script, GBytes *input, GError **error)
{
  g_autoptr (VmctlOptions) options = vmctl_options_new ();
  g_autofree char *limit = g_strdup_printf ("%d", (MAX_FILE_SIZE + 2) / 3 * 4);

  vmctl_options_set_command (options,
                             VMCTL_ARGV ("sh", "-ec", script, "file", argument (use, "path")));
  vmctl_options_add (options, "raw", "true");
  vmctl_options_add (options, "max-output", limit);
  vmctl_options_add (options, "timeout", FILE_SECONDS);

  g_autoptr (JsonNode) node = vmctl_client_capture (use->server->client, argument (use, "session"),
                                                    options, input, use->cancellable, error);
  JsonObject *result = node != NULL ? json_node_get_object (node) : NULL;

  if (vmctl_json_bool (result, "truncated"))
    return vmctl_fail_null (error, FAILED,
                            "the file is larger than 4 MiB\nRead a part of it with exec.");
  if (vmctl_json_int (result, "exit_code") != 0)
    return vmctl_fail_null (error, FAILED, "it failed in the guest: %.400s",
                            vmctl_json_string (result, "stderr"));
  return g_steal_pointer (&node);
}

static JsonObject *
read_file (const ToolUse *use, GError **error)
{
  g_autoptr (JsonNode) read = run_on_file (use, "exec base64 -w0 <\"$1\"", NULL, error);
  g_autoptr (GBytes) content =
      read != NULL ? decode (vmctl_json_string (json_node_get_object (read), "stdout"), TRUE, error)
                   : NULL;
  g_autoptr (JsonObject) file = json_object_new ();

  if (content == NULL)
    return NULL;
  set_content (file, g_bytes_get_data (content, NULL), g_bytes_get_size (content));
  return new_object_result (file);
}

static JsonObject *
write_file (const ToolUse *use, GError **error)
{
  g_autoptr (GBytes) content = decode_content (use->arguments, error);
  g_autoptr (JsonNode) written =
      content != NULL ? run_on_file (use, "mkdir -p -- \"$(dirname -- \"$1\")\"; exec cat >\"$1\"",
                                     content, error)
                      : NULL;

  return written != NULL ? new_text_result ("Written.") : NULL;
}

static JsonObject *
diff (const ToolUse *use, GError **error)
{
  return wrap (vmctl_client_diff (
      use->server->client, argument (use, "session"), argument (use, "only"), NULL,
      vmctl_json_bool (use->arguments, "patch") ? VMCTL_DIFF_PATCHES : 0, use->cancellable, error));
}

static JsonObject *
screenshot (const ToolUse *use, GError **error)
{
  g_autoptr (GBytes) png = vmctl_client_screenshot (use->server->client, argument (use, "session"),
                                                    use->cancellable, error);

  if (png == NULL)
    return NULL;

  g_autofree char *data = g_base64_encode (g_bytes_get_data (png, NULL), g_bytes_get_size (png));
  JsonObject *item = vmctl_json_new ("type", "image");

  json_object_set_string_member (item, "mimeType", "image/png");
  json_object_set_string_member (item, "data", data);
  return new_result (item);
}

static JsonObject *
input (const ToolUse *use, GError **error)
{
  JsonArray *arguments = vmctl_json_array (use->arguments, "arguments");
  g_autofree const char **words = g_new0 (const char *, json_array_get_length (arguments) + 2);

  words[0] = argument (use, "action");
  for (guint i = 0; i < json_array_get_length (arguments); i++)
    words[i + 1] = json_array_get_string_element (arguments, i);
  return vmctl_client_input (use->server->client, argument (use, "session"), words,
                             use->cancellable, error)
             ? new_text_result ("Done.")
             : NULL;
}

static const struct
{
  const char *name;
  JsonObject *(*run) (const ToolUse *use, GError **error);
} handlers[] = {
  { "run_code", run_code },
  { "start_session", start_session },
  { "exec", exec },
  { "read_file", read_file },
  { "write_file", write_file },
  { "diff", diff },
  { "screenshot", screenshot },
  { "input", input },
  { "stop_session", stop_session },
};

JsonObject *
tools_run (JsonObject *tool, const ToolUse *use)
{
  g_autoptr (JsonNode) arguments = json_node_init_object (json_node_alloc (), use->arguments);
  const char *session = argument (use, "session");
  g_autoptr (GError) error = NULL;
  JsonObject *result = NULL;

  if (!schema_check (vmctl_json_object (tool, "inputSchema"), arguments, "arguments", &error)
      || (session != NULL && !sessions_hold (use, session, &error)))
    return tools_new_failure (error->message);
  for (gsize i = 0; i < G_N_ELEMENTS (handlers); i++)
    if (g_str_equal (handlers[i].name, vmctl_json_string (tool, "name")))
      result = handlers[i].run (use, &error);
  if (session != NULL)
    sessions_let_go (use->server, session);
  return result != NULL ? result : tools_new_failure (error->message);
}
