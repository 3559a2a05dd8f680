/* Prints the closing summary of a session that has ended, and asks about its held changes, as
 * `vmctl start` does. With mount-view, that needs no VM.
 *
 * usage: show-summary SESSION [--quiet|--json] */
#include "cli/signals.h"
#include "cli/summary.h"

int
main (int argc, char **argv)
{
  g_autoptr (VmctlClient) client = vmctl_client_new (NULL);
  Cli cli = { &(Command){ "session start", .runs_command = TRUE },
              .json = g_strv_contains ((const char *const *) argv, "--json"),
              .quiet = g_strv_contains ((const char *const *) argv, "--quiet"), .client = client,
              .cancellable = signals_watch () };

  summary_print (&cli, argv[1], SUMMARY_ASKS);
  g_clear_pointer (&cli.result, json_node_unref);
  return cli_finish (&cli);
}
