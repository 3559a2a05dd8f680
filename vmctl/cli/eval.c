/* vmctl eval. */
#include "model/eval.h"
#include "base/error.h"
#include "base/fd.h"
#include "cli/cli.h"

#include <fcntl.h>

#define MAX_CODE_SIZE (256 << 20)

static char *language, *agent;

static const GOptionEntry flags[] = {
  { "lang", 0, 0, G_OPTION_ARG_STRING, &language, "python, javascript, shell, c or wasm", "LANG" },
  { "agent", 0, 0, G_OPTION_ARG_STRING, &agent, "Whose disk to run it on (default: shell)",
    "NAME" },
  { NULL },
};

static GBytes *
read_code (Cli *cli, const char *path, GError **error)
{
  vmctl_autofd int fd =
      g_str_equal (path, "-") ? vmctl_dup (STDIN_FILENO) : open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0)
    return vmctl_fail_errno_null (error, "can't read %s", path);

  g_autoptr (GString) code = cli_read_input (cli, fd, MAX_CODE_SIZE, FALSE, error);

  if (code != NULL && code->len > MAX_CODE_SIZE)
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "the code is larger than 256M\nPass data with --in.");
  return code != NULL ? g_string_free_to_bytes (g_steal_pointer (&code)) : NULL;
}

/* In a result, raw output has \xNN for each byte that is not UTF-8. */
static void
print_output (const char *text, FILE *stream)
{
  g_autoptr (GBytes) bytes =
      flags_has_option ("raw") ? vmctl_unescape (text) : g_bytes_new_static (text, strlen (text));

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
  for (GStrv line = result->network; *line != NULL; line++)
    cli_notice (cli, "%s", *line);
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

  g_autoptr (GBytes) code = read_code (cli, cli->arguments[0], &cli->error);
  JsonNode *node =
      code != NULL ? cli_call (cli, vmctl_client_eval, language, code, cli->options) : NULL;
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
