/* vmctl eval. */
#include "model/eval.h"
#include "cli/cli.h"

#include <gio/gunixinputstream.h>

#define MAX_CODE_SIZE (256 << 20)

static char *language, *agent;

static const GOptionEntry flags[] = {
  { "lang", 0, 0, G_OPTION_ARG_STRING, &language, "python, javascript, shell, c or wasm", "LANG" },
  { "agent", 0, 0, G_OPTION_ARG_STRING, &agent, "Whose disk to run it on (default: shell)",
    "NAME" },
  { NULL },
};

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

/* In a result, raw output has \xNN for each byte that is not UTF-8. */
static void
print_output (const char *text, FILE *stream)
{
  g_autoptr (GBytes) bytes = vmctl_command_line_has ("raw")
                                 ? vmctl_unescape (text)
                                 : g_bytes_new_static (text, strlen (text));

  output_bytes (bytes, stream);
  fflush (stream);
}

static void
print_result (Cli *cli, const VmctlCaptured *result)
{
  print_output (result->out, stdout);
  print_output (result->err, stderr);
  VMCTL_FOREACH (VmctlFlag, flag, result->flags)
    cli_notice (cli, "the output is flagged %s (%s): %s", vmctl_levels[flag->level], flag->rule,
                flag->why);
  for (GStrv name = result->missing; name != NULL && *name != NULL; name++)
    cli_notice (cli, "the code left no file %s", *name);
  if (result->truncated)
    cli_notice (cli, "the code reached its output limit, and was stopped; --max-output raises it");
  if (result->timed_out)
    cli_notice (cli, "the code reached its time limit, and was stopped; --timeout raises it");
}

static int
eval (Cli *cli)
{
  if (language == NULL)
    return cli_usage_error (cli, "--lang is missing");
  if (cli->guest_command != NULL)
    return cli_usage_error (cli, "the code takes no arguments");
  vmctl_options_set_agent (cli->options, agent);

  g_autoptr (GBytes) code = read_code (cli->arguments[0], cli->cancellable, &cli->error);
  JsonNode *node = code != NULL ? vmctl_client_eval (cli->client, language, code, cli->options,
                                                     cli->cancellable, &cli->error)
                                : NULL;
  g_autoptr (VmctlCaptured) result = vmctl_captured_from_json (cli_read (cli, node), &cli->error);

  if (result == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (node);
  else
    print_result (cli, result);
  return result->exit_code;
}

const Command eval_commands[] = {
  { "eval", "--lang LANG FILE|-", "Run a piece of code in a VM with no files, network or keys",
    eval, 1, 1, flags, VMCTL_FOR_EVAL, TRUE },
  { NULL },
};
