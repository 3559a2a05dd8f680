/* vmctl eval. */
#include "cli/cli.h"
#include "cli/output.h"

#include <gio/gunixinputstream.h>
#include <stdio.h>

#define MAX_CODE_SIZE (256 << 20)

static GBytes *
read_code (const char *path, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GInputStream) stream = g_str_equal (path, "-")
                                        ? g_unix_input_stream_new (STDIN_FILENO, FALSE)
                                        : (GInputStream *) g_file_read (file, cancellable, error);
  g_autoptr (GByteArray) code = g_byte_array_new ();
  guint8 block[65536];
  gssize count = -1;

  while (stream != NULL && code->len <= MAX_CODE_SIZE
         && (count = g_input_stream_read (stream, block, sizeof block, cancellable, error)) > 0)
    g_byte_array_append (code, block, (guint) count);
  if (count > 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "the code is larger than 256M\nPass data with --in.");
  return count == 0 ? g_byte_array_free_to_bytes (g_steal_pointer (&code)) : NULL;
}

/* Raw output is written as JSON's names are, with \xNN for some bytes. */
static void
print_output (const char *text, gboolean is_raw, FILE *stream)
{
  g_autoptr (GBytes) bytes =
      is_raw ? vmctl_unescape (text) : g_bytes_new_static (text, strlen (text));

  output_bytes (bytes, stream);
  fflush (stream);
}

static void
print_notices (JsonObject *result)
{
  JsonArray *flags = json_object_get_array_member (result, "flags");
  JsonArray *missing = json_object_get_array_member (result, "missing");

  for (guint i = 0; i < json_array_get_length (flags); i++)
    {
      JsonObject *flag = json_array_get_object_element (flags, i);

      output_notice ("the output is flagged %s (%s): %s",
                     json_object_get_string_member (flag, "level"),
                     json_object_get_string_member (flag, "rule"),
                     json_object_get_string_member (flag, "why"));
    }
  for (guint i = 0; i < json_array_get_length (missing); i++)
    output_notice ("the code left no file %s", json_array_get_string_element (missing, i));
  if (json_object_get_boolean_member (result, "truncated"))
    output_notice ("the code reached its output limit, and was stopped; --max-output raises it");
  if (json_object_get_boolean_member (result, "timed_out"))
    output_notice ("the code reached its time limit, and was stopped; --timeout raises it");
}

int
command_eval (Cli *cli)
{
  g_autofree char *language = NULL;
  g_autofree char *agent = NULL;
  gboolean is_raw = FALSE;
  const GOptionEntry own[] = {
    { "lang", 0, 0, G_OPTION_ARG_STRING, &language, "python, javascript, shell, c or wasm",
      "LANG" },
    { "agent", 0, 0, G_OPTION_ARG_STRING, &agent, "Whose disk to run it on (default: shell)",
      "NAME" },
    { "raw", 0, 0, G_OPTION_ARG_NONE, &is_raw, "Don't filter its output", NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (VmctlOptions) options = cli_parse_settings (cli, SETTING_FOR_EVAL, own);
  g_autoptr (GError) error = NULL;

  if (options == NULL)
    return cli_usage_status (cli);
  if (language == NULL)
    return cli_usage_error (cli, "--lang is missing");
  if (cli->rest != NULL)
    return cli_usage_error (cli, "the code takes no arguments");
  vmctl_options_set_agent (options, agent);
  vmctl_options_add (options, "raw", is_raw ? "true" : "false");

  g_autoptr (GBytes) code = read_code (cli->arguments[0], cli->cancellable, &error);
  g_autoptr (JsonNode) node = code != NULL ? vmctl_client_eval (cli->client, language, code,
                                                                options, cli->cancellable, &error)
                                           : NULL;

  if (node == NULL)
    return cli_fail (cli, error);

  JsonObject *result = json_node_get_object (node);

  if (cli->json)
    output_json (node);
  else
    {
      print_output (json_object_get_string_member (result, "stdout"), is_raw, stdout);
      print_output (json_object_get_string_member (result, "stderr"), is_raw, stderr);
    }
  if (!cli->json && !cli->quiet)
    print_notices (result);
  return (int) json_object_get_int_member (result, "exit_code");
}
