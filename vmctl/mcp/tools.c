/* The tools: a function and an entry in the table for each. No argument ever names anything on the
 * host. */
#include "mcp/mcp.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "model/eval.h"
#include "store/scratch.h"

#define MAX_FILE_SIZE (4 << 20)
#define FILE_SECONDS "600"

/* @structured may be NULL. */
static JsonObject *
new_result (VmctlToolContent content, JsonNode *structured, gboolean is_error)
{
  g_autoptr (GPtrArray) list = g_ptr_array_new ();

  g_ptr_array_add (list, &content);
  return vmctl_tool_result_to_json (&(VmctlToolResult){ list, structured, is_error });
}

static JsonObject *
new_text_result (const char *text)
{
  return new_result ((VmctlToolContent){ .text = text }, NULL, FALSE);
}

JsonObject *
tools_new_failure (const char *text)
{
  return new_result ((VmctlToolContent){ .text = text }, NULL, TRUE);
}

/* Takes @node. NULL gives NULL. */
static JsonObject *
new_json_result (JsonNode *node)
{
  g_autoptr (JsonNode) owned = node;
  g_autofree char *text = owned != NULL ? vmctl_json_print_value (owned, VMCTL_JSON_LINE) : NULL;

  return owned != NULL ? new_result ((VmctlToolContent){ .text = text }, owned, FALSE) : NULL;
}

static JsonObject *
new_value_result (const VmctlType *type, gconstpointer value)
{
  g_autoptr (JsonObject) object = vmctl_value_to_json (type, value);

  return new_json_result (json_node_init_object (json_node_alloc (), object));
}

static GBytes *
decode (const char *text, gboolean is_base64, GError **error)
{
  gsize size = 0;

  if (!is_base64)
    return g_bytes_new (text, strlen (text));

  /* GLib's decoder would silently skip any other character. */
  if (text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/=\r\n")] != '\0')
    return vmctl_fail_null (error, INVALID_ARGUMENT, "that is not base64");

  g_autofree char *padded = g_strconcat (text, strchr (text, '=') == NULL ? "==" : "", NULL);
  guchar *bytes = g_base64_decode (padded, &size);

  return g_bytes_new_take (bytes, size);
}

static void
set_content (VmctlToolFile *file, const char *bytes, gsize size)
{
  gboolean is_text = g_utf8_validate_len (bytes, size, NULL);

  file->encoding = is_text ? VMCTL_ENCODING_UTF8 : VMCTL_ENCODING_BASE64;
  file->content = is_text ? g_strndup (size > 0 ? bytes : "", size)
                          : g_base64_encode ((const guchar *) bytes, size);
}

/* The options for running code or a command, with those that the call has as arguments. */
static VmctlOptions *
new_run_options (const ToolUse *use)
{
  VmctlOptions *options = vmctl_options_new ();

  vmctl_options_add (options, "raw", given_flags.mcp.raw ? "true" : "false");
  for (const VmctlOption *option = vmctl_eval_options; option->name != NULL; option++)
    {
      JsonNode *node = json_object_get_member (use->given, option->name);

      if (node == NULL || (option->uses & VMCTL_FOR_MCP_CALL) == 0)
        continue;

      g_autofree char *value = json_node_get_value_type (node) == G_TYPE_STRING
                                   ? json_node_dup_string (node)
                                   : vmctl_json_print_value (node, VMCTL_JSON_LINE);

      vmctl_options_add (options, option->name, value);
    }
  return options;
}

static gboolean
stage_files (const GPtrArray *files, const char *stage, VmctlOptions *options, GError **error)
{
  VMCTL_FOREACH (VmctlToolFile, file, files)
    {
      if (strpbrk (file->name, "/:") != NULL
          || g_strv_contains (VMCTL_ARGV ("", ".", ".."), file->name))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "'%s' is not a file's name\nGive one with no / or :.", file->name);

      g_autofree char *path = vmctl_path (stage, "in", file->name);
      g_autoptr (GBytes) content =
          decode (file->content, file->encoding == VMCTL_ENCODING_BASE64, error);

      if (content == NULL
          || !vmctl_write_file (path, g_bytes_get_data (content, NULL),
                                (gssize) g_bytes_get_size (content), error))
        return FALSE;
      vmctl_options_add (options, "in", path);
    }
  return TRUE;
}

/* Takes the result of an eval, and gives each file's content in place of its path on the host. */
static JsonObject *
describe_eval (JsonNode *node, GError **error)
{
  g_autoptr (JsonNode) owned = node;
  g_autoptr (VmctlCaptured) eval = vmctl_captured_from_json (json_node_get_object (owned), error);
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_tool_file_type);

  if (eval == NULL)
    return NULL;
  VMCTL_FOREACH (VmctlOutputFile, output, eval->files)
    {
      g_autoptr (GString) content = vmctl_read_file (output->path, MAX_FILE_SIZE, NULL);
      VmctlToolFile *file = vmctl_tool_file_copy (&(VmctlToolFile){
          output->name, VMCTL_SOME (output->size), .too_large = content == NULL });

      if (content != NULL)
        set_content (file, content->str, content->len);
      g_ptr_array_add (files, file);
    }
  json_object_set_array_member (json_node_get_object (owned), "files",
                                vmctl_list_to_json (&vmctl_tool_file_type, files));
  return new_json_result (g_steal_pointer (&owned));
}

static JsonObject *
run_code (const ToolUse *use, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (store, g_get_tmp_dir (), error);

  if (stage == NULL)
    return NULL;

  const VmctlToolArguments *arguments = use->arguments;
  g_autoptr (GBytes) code =
      decode (arguments->code, g_str_equal (arguments->language, "wasm"), error);
  g_autoptr (VmctlOptions) options = new_run_options (use);
  g_autofree char *out = vmctl_path (stage->path, "out");
  const GPtrArray *limits = given_flags.options;

  vmctl_options_set_agent (options, use->server->agents[0]);
  vmctl_options_add (options, "out-dir", out);
  for (GStrv name = arguments->outputs; *name != NULL; name++)
    vmctl_options_add (options, "out", *name);
  /* Of the sessions' options, those that describe the machine hold for an eval too. */
  for (guint i = 0; i < limits->len; i += 2)
    if (vmctl_option_find (vmctl_session_options, limits->pdata[i])->is_of_disk
        && vmctl_option_find (vmctl_eval_options, limits->pdata[i]) != NULL)
      vmctl_options_add (options, limits->pdata[i], limits->pdata[i + 1]);
  if (code == NULL || !stage_files (arguments->files, stage->path, options, error)
      || !sessions_take_place (use->server, error))
    return NULL;

  JsonNode *result = vmctl_client_eval (use->server->client, arguments->language, code, options,
                                        use->cancellable, error);

  sessions_give_place (use->server);
  return result != NULL ? describe_eval (result, error) : NULL;
}

/* Takes @node, which is a session or NULL. */
static JsonObject *
describe_session (JsonNode *node, GError **error)
{
  g_autoptr (JsonNode) owned = node;
  g_autoptr (VmctlRecord) record =
      owned != NULL ? vmctl_record_from_public (json_node_get_object (owned), error) : NULL;

  if (record == NULL)
    return NULL;

  const VmctlRecorded *settings = &record->start.settings;
  VmctlToolSession shown = { record->start.id, settings->agent, settings->project,
                             record->state,    settings->share, record->start.display,
                             record->denied,   record->failures };

  return new_value_result (&vmctl_tool_session_type, &shown);
}

static JsonObject *
start_session (const ToolUse *use, GError **error)
{
  const char *agent = use->arguments->agent;
  g_autofree char *id = sessions_start (use, agent != NULL ? agent : use->server->agents[0], error);

  if (id == NULL)
    return NULL;
  return describe_session (vmctl_client_show_session (use->server->client, id, error), error);
}

static JsonObject *
stop_session (const ToolUse *use, GError **error)
{
  return describe_session (vmctl_client_stop_session (use->server->client, use->arguments->session,
                                                      use->cancellable, error),
                           error);
}

static JsonObject *
exec (const ToolUse *use, GError **error)
{
  g_autoptr (VmctlOptions) options = new_run_options (use);
  g_autoptr (GBytes) input =
      use->arguments->input != NULL ? decode (use->arguments->input, FALSE, NULL) : NULL;

  vmctl_options_set_command (options, VMCTL_ARGV ("bash", "-c", use->arguments->command));
  return new_json_result (vmctl_client_capture (use->server->client, use->arguments->session,
                                                options, input, use->cancellable, error));
}

/* Runs @script with the call's path as $1, and gives its output. It runs as the guest's user, so
 * that reading and writing a file can do no more than the tool exec can. */
static char *
run_on_file (const ToolUse *use, const char *script, GBytes *input, GError **error)
{
  g_autoptr (VmctlOptions) options = vmctl_options_new ();
  g_autofree char *limit = g_strdup_printf ("%d", (MAX_FILE_SIZE + 2) / 3 * 4);

  vmctl_options_set_command (options,
                             VMCTL_ARGV ("sh", "-ec", script, "file", use->arguments->path));
  vmctl_options_add (options, "raw", "true");
  vmctl_options_add (options, "max-output", limit);
  vmctl_options_add (options, "timeout", FILE_SECONDS);

  g_autoptr (JsonNode) node = vmctl_client_capture (use->server->client, use->arguments->session,
                                                    options, input, use->cancellable, error);
  g_autoptr (VmctlCaptured) result =
      node != NULL ? vmctl_captured_from_json (json_node_get_object (node), error) : NULL;

  if (result == NULL)
    return NULL;
  if (result->truncated)
    return vmctl_fail_null (error, FAILED,
                            "the file is larger than 4 MiB\nRead a part of it with exec.");
  if (result->exit_code != 0)
    return vmctl_fail_null (error, FAILED, "it failed in the guest: %.400s", result->err);
  return g_steal_pointer (&result->out);
}

static JsonObject *
read_file (const ToolUse *use, GError **error)
{
  g_autofree char *text = run_on_file (use, "exec base64 -w0 <\"$1\"", NULL, error);
  g_autoptr (GBytes) content = text != NULL ? decode (text, TRUE, error) : NULL;
  g_autoptr (VmctlToolFile) file = vmctl_tool_file_new ();

  if (content == NULL)
    return NULL;
  set_content (file, g_bytes_get_data (content, NULL), g_bytes_get_size (content));
  return new_value_result (&vmctl_tool_file_type, file);
}

/* Whether the session holds a change to the file whose real path in the guest is @path. */
static gboolean
is_held (const ToolUse *use, const char *path)
{
  VmctlClient *client = use->server->client;
  const char *id = use->arguments->session;
  g_autoptr (JsonNode) shown = vmctl_client_show_session (client, id, NULL);
  g_autoptr (VmctlRecord) record =
      shown != NULL ? vmctl_record_from_public (json_node_get_object (shown), NULL) : NULL;

  if (record == NULL || record->start.settings.share != VMCTL_SHARE_LIVE)
    return FALSE;

  g_autoptr (JsonNode) node =
      vmctl_client_diff (client, id, "held", NULL, 0, use->cancellable, NULL);
  g_autoptr (VmctlDiff) held =
      node != NULL ? vmctl_diff_from_json (json_node_get_object (node), NULL) : NULL;

  if (held != NULL)
    VMCTL_FOREACH (VmctlChange, change, held->project)
      {
        g_autofree char *whole =
            g_canonicalize_filename (change->path, record->start.settings.project);

        if (change->held && g_str_equal (whole, path))
          return TRUE;
      }
  return FALSE;
}

static JsonObject *
write_file (const ToolUse *use, GError **error)
{
  static const char script[] = "mkdir -p -- \"$(dirname -- \"$1\")\"; cat >\"$1\"; "
                               "printf %s \"$(realpath -- \"$1\")\"";
  const VmctlToolFile *file = &use->arguments->file;
  g_autoptr (GBytes) content =
      decode (file->content, file->encoding == VMCTL_ENCODING_BASE64, error);
  g_autofree char *output = content != NULL ? run_on_file (use, script, content, error) : NULL;

  if (output == NULL)
    return NULL;

  g_autofree char *remark = g_strdup_printf (
      "Written, and held: the session sees this version, but tools on the user's computer would "
      "run or obey the file, so the project gets it only once the user has run `vmctl session "
      "apply %s`. Tell the user.",
      use->arguments->session);

  return new_text_result (is_held (use, output) ? remark : "Written.");
}

static JsonObject *
diff (const ToolUse *use, GError **error)
{
  return new_json_result (
      vmctl_client_diff (use->server->client, use->arguments->session, use->arguments->only, NULL,
                         use->arguments->patch ? VMCTL_DIFF_PATCHES : 0, use->cancellable, error));
}

static JsonObject *
screenshot (const ToolUse *use, GError **error)
{
  g_autoptr (GBytes) png = vmctl_client_screenshot (use->server->client, use->arguments->session,
                                                    use->cancellable, error);

  if (png == NULL)
    return NULL;

  g_autofree char *data = g_base64_encode (g_bytes_get_data (png, NULL), g_bytes_get_size (png));

  return new_result ((VmctlToolContent){ VMCTL_CONTENT_IMAGE, NULL, "image/png", data }, NULL,
                     FALSE);
}

static JsonObject *
input (const ToolUse *use, GError **error)
{
  JsonArray *given = json_node_get_array (use->arguments->words);
  g_autofree const char **words = g_new0 (const char *, json_array_get_length (given) + 2);

  words[0] = use->arguments->action;
  for (guint i = 0; i < json_array_get_length (given); i++)
    words[i + 1] = json_array_get_string_element (given, i);
  return vmctl_client_input (use->server->client, use->arguments->session, words, use->cancellable,
                             error)
             ? new_text_result ("Done.")
             : NULL;
}

#define PARAMETERS(...) ((const Parameter[]){ __VA_ARGS__, { NULL } })
#define SESSION "session", TYPE_STRING, TRUE, "The id that start_session gave."
#define PATH "path", TYPE_STRING, TRUE, "Absolute, or from the project folder."
#define CONTENT "content", TYPE_STRING, TRUE
#define ENCODING                                                                                   \
  "encoding", TYPE_STRING, FALSE, "How content is written; utf-8 by default.",                     \
      VMCTL_ARGV ("utf-8", "base64")
#define HELD                                                                                       \
  "A change to a file that the user's tools would run, such as an editor's tasks or a hook, is "   \
  "held until the user applies it; diff marks it."
#define READ_ONLY "{\"readOnlyHint\": true, \"openWorldHint\": false}"
#define IDEMPOTENT "{\"idempotentHint\": true, \"openWorldHint\": false}"

static const Parameter any_text = { "", TYPE_STRING };
static const Parameter any_file = { "", TYPE_OBJECT,
                                    .inner = PARAMETERS ({ "name", TYPE_STRING, TRUE,
                                                           "A file name, with no folder." },
                                                         { CONTENT }, { ENCODING }) };

/* catalog.c gives "language" and "agent" their choices. */
const Tool all_tools[] = {
  { "run_code", "Run code",
    "Runs a program in a new Linux VM that has no network and none of the user's files, and that "
    "is thrown away afterwards. Nothing carries over between calls. Gives its exit code and "
    "output.",
    run_code,
    PARAMETERS (
        { "language", TYPE_STRING, TRUE, "For wasm, code is a WASI module in base64." },
        { "code", TYPE_STRING, TRUE, "The whole program." },
        { "files", TYPE_ARRAY, FALSE, "Files to put in its current folder.", NULL, 100, &any_file },
        { "outputs", TYPE_ARRAY, FALSE, "Files to read from that folder afterwards.", NULL, 20,
          &any_text }),
    READ_ONLY, .takes_options = TRUE },
  { "start_session", "Start a session",
    "Starts a Linux VM that keeps its state between calls. The user has fixed which folder it sees "
    "and which hosts it can reach. Gives the session's id.",
    start_session,
    PARAMETERS ({ "agent", TYPE_STRING, FALSE, "Which kind of VM; by default the first." }),
    "{\"destructiveHint\": false}" },
  { "exec", "Run a command",
    "Runs a bash command line in a session, starting in the project folder. Gives its exit code "
    "and output. If it fails, 'network' says what the session was denied or could not reach; only "
    "the user can allow more. Redirect the output of anything that you leave running. " HELD,
    exec,
    PARAMETERS ({ SESSION }, { "command", TYPE_STRING, TRUE },
                { "stdin", TYPE_STRING, FALSE, "Its standard input." }),
    "{}", .takes_options = TRUE },
  { "read_file", "Read a file",
    "Gives a file of a session's exactly as it is, up to 4 MiB: as text, or else in base64.",
    read_file, PARAMETERS ({ SESSION }, { PATH }), READ_ONLY },
  { "write_file", "Write a file",
    "Writes a file in a session, replacing what it held, and makes its folder if need be. " HELD,
    write_file, PARAMETERS ({ SESSION }, { PATH }, { CONTENT }, { ENCODING }), IDEMPOTENT },
  { "diff", "List the changes",
    "Lists what a session changed in the project, with flags on what is risky. Once it is stopped, "
    "also what it changed on its own disk.",
    diff,
    PARAMETERS (
        { SESSION },
        { "only", TYPE_STRING, FALSE, "By default all.", VMCTL_ARGV ("project", "held", "disk") },
        { "patch", TYPE_BOOLEAN, FALSE, "Add the changed lines." }),
    READ_ONLY },
  { "screenshot", "Take a screenshot", "Shows the screen of a session that has a desktop.",
    screenshot, PARAMETERS ({ SESSION }), READ_ONLY },
  { "input", "Use the mouse or keyboard",
    "Acts on a session's desktop, in the screenshot's pixels. The arguments are: move X Y; click X "
    "Y [left|middle|right [COUNT]]; drag X Y X Y; scroll X Y up|down|left|right [STEPS]; key "
    "KEY..., such as Return or ctrl+s; type TEXT.",
    input,
    PARAMETERS ({ SESSION },
                { "action", TYPE_STRING, TRUE, NULL,
                  VMCTL_ARGV ("move", "click", "drag", "scroll", "key", "type") },
                { "arguments", TYPE_ARRAY, TRUE, NULL, NULL, 100, &any_text }),
    "{}" },
  { "stop_session", "Stop a session",
    "Ends a session. Its changes to the project stay, and the user can undo them. Held ones wait "
    "for the user to apply them.",
    stop_session, PARAMETERS ({ SESSION }), IDEMPOTENT },
  { NULL },
};

JsonObject *
tools_run (const Tool *tool, ToolUse *use)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlToolArguments) arguments =
      schema_check (tool->parameters, use->given, &error)
          ? vmctl_tool_arguments_from_json (use->given, &error)
          : NULL;

  if (arguments == NULL
      || (arguments->session != NULL && !sessions_hold (use, arguments->session, &error)))
    return tools_new_failure (error->message);
  use->arguments = arguments;

  JsonObject *result = tool->run (use, &error);

  if (arguments->session != NULL)
    sessions_let_go (use->server, arguments->session);
  return result != NULL ? result : tools_new_failure (error->message);
}
