/* Runs the user's commands in the guest. */
#include "session/supervisor/commands.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "machine/grafts.h"
#include "session/supervisor/clipboard.h"

#define SETUP_SECONDS 600
/* How long a command has to end by itself once it has been told to. */
#define GRACE_SECONDS 5
#define CONSOLE_FLUSH_SECONDS 2
/* A script may start a server that never ends, and is then left to run. */
#define AT_START_SECONDS 120
/* The output goes to a file, so that such a server can go on writing. */
#define AT_START_LOG "/dev/shm/vmctl-start.log"
#define AT_START_WRAPPER                                                                           \
  "sh -c \"$1\" >>" AT_START_LOG " 2>&1 || { status=$?; tail -n 1 " AT_START_LOG "; exit "         \
  "$status; }"
#define DEFAULT_ROWS 24
#define DEFAULT_COLUMNS 80

struct Commands
{
  Ledger *ledger;
  VmctlChannel *channel;
  Audit *audit;
  Clipboard *clipboard;
  const VmctlBind *bind;
  const VmctlContainers *containers;
  char *top; /* These three are NULL if nothing is shared. */
  char *workdir;
  char *workdir_in_vm;
  OwnCommand own;
  gboolean own_has_terminal;
  gboolean own_has_ended;
};

Commands *
commands_new (Ledger *ledger, VmctlChannel *channel, Audit *audit, const VmctlBind *bind,
              const VmctlContainers *containers)
{
  const char *project = bind->spec->recorded.project;
  Commands commands = {
    ledger,
    channel,
    audit,
    clipboard_new (ledger),
    bind,
    containers,
    .top = vmctl_grafts_find_folder (containers, project, NULL),
    .workdir = vmctl_grafts_find_folder (containers, project, bind->spec->workdir),
    .workdir_in_vm = vmctl_grafts_find_folder (NULL, project, bind->spec->workdir),
  };

  return g_memdup2 (&commands, sizeof commands);
}

/* Logs the command of @order, and gives it as the guest is to run it. Its variables are in *@env.
 * What runs as root is vmctl's own, so it has no fences, and doesn't depend on the user's PATH. */
static VmctlCommand
admit (Commands *commands, const VmctlOrder *order, GStrv *env)
{
  const VmctlRecorded *settings = &commands->ledger->record.start.settings;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (order->input != NULL)
    ledger_log (commands->ledger, VMCTL_EVENT_INPUT, .input = order->input,
                .detail = order->detail);
  else
    ledger_log (commands->ledger, VMCTL_EVENT_EXEC, .argv = order->command,
                .root = VMCTL_SOME (order->root));

  /* Later variables win. */
  if (!order->root)
    {
      g_strv_builder_addv (builder, (const char **) commands->bind->network->env);
      g_strv_builder_addv (builder, (const char **) commands->bind->spec->env);
    }
  if (order->env != NULL)
    g_strv_builder_addv (builder, (const char **) order->env);
  *env = g_strv_builder_end (builder);
  return (VmctlCommand){
    .argv = order->command,
    .env = (const char *const *) *env,
    .folder = order->in_vm ? commands->workdir_in_vm : commands->workdir,
    .as_root = order->root,
    .in_vm = order->in_vm,
    .terminal = order->terminal,
    .rows = order->rows,
    .columns = order->columns,
    .no_sudo = !order->root && !settings->sudo,
    .read_only_system = !order->root && settings->read_only_system,
  };
}

/* As in the dev container tools, a script that fails keeps the later ones from running, and doesn't
 * keep the user out. */
gboolean
commands_run_at_start (Commands *commands, GCancellable *cancellable, GError **error)
{
  for (GStrv script = commands->containers->at_start; *script != NULL; script++)
    {
      const char *const *argv = VMCTL_ARGV ("sh", "-c", AT_START_WRAPPER, "at-start", *script);
      g_auto (GStrv) env = NULL;
      VmctlCommand command = admit (commands, &(VmctlOrder){ .command = argv }, &env);
      g_auto (VmctlTranscript) output = { 0 };
      g_autoptr (GError) failure = NULL;
      g_autofree char *start = g_strndup (*script, 60);
      g_autofree char *shown = vmctl_text_printable (start);

      command.folder = commands->top;
      if (vmctl_channel_run (commands->channel, &command, &output,
                             vmctl_deadline (AT_START_SECONDS), cancellable, &failure))
        continue;
      if (vmctl_error_is (failure, TIMED_OUT))
        {
          ledger_warn (commands->ledger,
                       "the dev container's `%s` had not ended after %d s, and was left running",
                       shown, AT_START_SECONDS);
          continue;
        }
      if (!vmctl_private_error_is (failure, GUEST_FAILED))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }

      g_autofree char *said = vmctl_transcript_quote (&output);

      ledger_warn (commands->ledger, "the dev container's `%s` failed at the start: %.100s %.200s",
                   shown, failure->message, g_strdelimit (said, "\n", ' '));
      break;
    }
  return TRUE;
}

static gboolean
run_script (Commands *commands, const VmctlScript *script, GCancellable *cancellable,
            GError **error)
{
  const VmctlRecorded *settings = &commands->ledger->record.start.settings;
  gint64 seconds = settings->timeout > 0 ? MIN (settings->timeout, SETUP_SECONDS) : SETUP_SECONDS;
  g_auto (GStrv) env = NULL;
  VmctlCommand command = admit (
      commands, &(VmctlOrder){ .command = VMCTL_ARGV ("sh", "-e", "-c", script->text) }, &env);
  g_auto (VmctlTranscript) output = { 0 };

  command.folder = commands->top;
  if (vmctl_channel_run (commands->channel, &command, &output, vmctl_deadline (seconds),
                         cancellable, error))
    return TRUE;
  g_prefix_error (error, "%s: 'setup' failed: ", script->source);
  vmctl_transcript_explain (&output, error);
  vmctl_error_append (error, "Correct the script there.");
  return FALSE;
}

gboolean
commands_run_setup (Commands *commands, GCancellable *cancellable, GError **error)
{
  VMCTL_FOREACH (VmctlScript, script, commands->bind->setup)
    if (!run_script (commands, script, cancellable, error))
      return FALSE;
  return TRUE;
}

guint32
commands_exec (Commands *commands, VmctlMessage *message, VmctlReplyFunc done, gpointer data)
{
  VmctlOrder *order = message->value;
  int streams[3];

  for (guint i = 0; i < G_N_ELEMENTS (streams); i++)
    streams[i] = vmctl_message_steal_fd (message, i);
  order->rows = order->rows > 0 ? order->rows : DEFAULT_ROWS;
  order->columns = order->columns > 0 ? order->columns : DEFAULT_COLUMNS;

  g_auto (GStrv) env = NULL;
  VmctlCommand command = admit (commands, order, &env);
  guint32 process = vmctl_channel_exec (commands->channel, &command, streams, done, data);

  if (!order->root)
    clipboard_watch (commands->clipboard, commands->channel, process);
  return process;
}

static void
on_own_done (int status, const GError *error, gpointer data)
{
  Commands *commands = data;

  commands->own_has_ended = TRUE;
  if (error == NULL)
    commands->ledger->status = status;
  ledger_end (commands->ledger, error != NULL ? VMCTL_END_CRASH : VMCTL_END_EXIT, error);
}

gboolean
commands_start_own (Commands *commands, VmctlMessage *message, GError **error)
{
  OwnCommand *own = &commands->own;
  VmctlOrder *order = message->value;

  /* A detached session's order comes without pipes, and is given the console's. */
  if (commands->bind->spec->detach)
    {
      own->console = console_new (&message->fds[STDIN_FILENO], &message->fds[STDOUT_FILENO], error);
      if (own->console == NULL)
        return FALSE;
      message->n_fds = 2;
      order->terminal = TRUE;
    }
  commands->own_has_terminal = order->terminal;
  own->process = commands_exec (commands, message, on_own_done, commands);
  return commands->bind->spec->no_record
         || audit_record (commands->audit, own->process, order, error);
}

const OwnCommand *
commands_get_own (const Commands *commands)
{
  return &commands->own;
}

void
commands_end_own (Commands *commands)
{
  if (!commands->own_has_ended && commands->ledger->failure == NULL)
    {
      commands->ledger->status = 128 + SIGKILL;
      vmctl_channel_signal (commands->channel, commands->own.process, SIGTERM);
      /* An interactive shell ignores SIGTERM, but not the loss of its terminal. */
      if (commands->own_has_terminal)
        vmctl_channel_signal (commands->channel, commands->own.process, SIGHUP);
      vmctl_run_until (NULL, &commands->own_has_ended, vmctl_deadline (GRACE_SECONDS), NULL, NULL);
    }
  if (commands->own.console != NULL && commands->own_has_ended)
    console_flush (commands->own.console, vmctl_deadline (CONSOLE_FLUSH_SECONDS));
}

void
commands_resize (Commands *commands, guint32 process, const VmctlOrder *order)
{
  if (order->rows == 0 || order->columns == 0)
    return;
  vmctl_channel_resize (commands->channel, process, order->rows, order->columns);
  audit_resize (commands->audit, process, order->rows, order->columns);
}
