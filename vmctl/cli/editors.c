/* vmctl ssh-config, ssh-proxy and acp. */
#include "base/fd.h"
#include "cli/relay.h"
#include "cli/summary.h"

#include <fcntl.h>
#include <signal.h>

static int
ssh_config (Cli *cli)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", &cli->error);
  g_autofree char *block =
      self != NULL ? vmctl_client_get_ssh_config (cli->client, self, &cli->error) : NULL;
  g_autoptr (JsonObject) result = json_object_new ();

  if (block == NULL)
    return cli_finish (cli);
  json_object_set_string_member (result, "config", block);
  if (cli_answer (cli, json_node_init_object (json_node_alloc (), result)) == NULL)
    return 0;
  fputs (block, stdout);
  fflush (stdout);
  if (isatty (STDOUT_FILENO) && !cli->quiet)
    output_message ("save this with `vmctl ssh-config >~/.ssh/vmctl.conf`\nMake `Include "
                    "vmctl.conf` the first line of ~/.ssh/config. Then `ssh SESSION.vmctl` works.");
  return 0;
}

/* An ssh with ControlPersist sends its proxy's errors to /dev/null. */
static void
borrow_error_stream (void)
{
  g_autofree char *own = g_file_read_link ("/proc/self/fd/2", NULL);
  g_autofree char *path = g_strdup_printf ("/proc/%d/fd/2", getppid ());
  vmctl_autofd int fd = g_strcmp0 (own, "/dev/null") == 0
                            ? open (path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)
                            : -1;

  if (fd >= 0)
    dup2 (fd, STDERR_FILENO);
}

static int
ssh_proxy (Cli *cli)
{
  if (isatty (STDIN_FILENO) || isatty (STDOUT_FILENO))
    return cli_usage_error (cli, "this command is for ssh to run; see `vmctl ssh-config`");

  g_autoptr (VmctlProcess) process = cli_call (cli, vmctl_client_open_ssh, cli->arguments[0]);

  if (process != NULL)
    return relay_run (cli, process, RELAY_EXEC, FALSE);
  borrow_error_stream ();
  return cli_finish (cli);
}

static int
acp (Cli *cli)
{
  vmctl_options_set_agent (cli->options, cli->arguments[0]);
  vmctl_options_set_command (cli->options, (const char *const *) cli->guest_command);
  if (isatty (STDIN_FILENO))
    cli_notice (cli, "this command is for an editor to run, as its agent; Ctrl-D ends it");
  signal (SIGPIPE, SIG_IGN);

  g_autoptr (JsonNode) result =
      cli_call (cli, vmctl_client_serve_acp, cli->options, STDIN_FILENO, STDOUT_FILENO);

  /* Editors end their agents by a signal too, and the summary is still due then. */
  cli->cancellable = NULL;
  for (guint i = 0; result != NULL && i < json_array_get_length (json_node_get_array (result)); i++)
    summary_print (cli, json_array_get_string_element (json_node_get_array (result), i),
                   SUMMARY_NAMES);
  return cli_finish (cli);
}

const Command editor_commands[] = {
  { "ssh-config", "", "Print the settings that make `ssh SESSION.vmctl` work", ssh_config, 0, 0 },
  { "ssh-proxy", "HOST", "Connect ssh to a session; those settings have ssh run it", ssh_proxy, 1,
    1 },
  { "acp", "[AGENT] [-- COMMAND...]", "Be an editor's agent, by the Agent Client Protocol", acp, 0,
    1, NULL, VMCTL_FOR_START, TRUE },
  { NULL },
};
