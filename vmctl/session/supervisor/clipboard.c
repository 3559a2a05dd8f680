/* Logs what the guest's commands ask of the clipboard. */
#include "session/supervisor/clipboard.h"

#include "terminal/parser.h"

/* After this many requests, there is an entry only when their number has doubled. */
#define LOGGED_SINGLY 10

typedef struct
{
  VmctlAction action;
  guint64 seen;
  guint64 logged;
} Count;

struct Clipboard
{
  Ledger *ledger;
  Count sets;
  Count reads;
};

typedef struct
{
  Clipboard *clipboard;
  VmctlTerminalParser *output;
  VmctlTerminalParser *errors;
} Watch;

Clipboard *
clipboard_new (Ledger *ledger)
{
  return g_memdup2 (&(Clipboard){ ledger, { VMCTL_ACTION_SET }, { VMCTL_ACTION_READ } },
                    sizeof (Clipboard));
}

static void
free_watch (gpointer data)
{
  Watch *watch = data;

  vmctl_terminal_parser_free (watch->output);
  vmctl_terminal_parser_free (watch->errors);
  g_free (watch);
}

static void
add_requests (Ledger *ledger, Count *count, guint64 added)
{
  count->seen += added;
  if (added == 0 || (count->logged >= LOGGED_SINGLY && count->seen < 2 * count->logged))
    return;
  ledger_log (ledger, VMCTL_EVENT_CLIPBOARD, .action = count->action, .count = count->seen);
  if (count->logged == 0 && !ledger->record.start.settings.raw_terminal)
    ledger_warn (
        ledger,
        "the guest asked to %s your clipboard; only --raw-terminal passes that on to a terminal",
        vmctl_actions[count->action]);
  count->logged = count->seen;
}

static void
on_output (int stream, VmctlBytes bytes, gpointer data)
{
  Watch *watch = data;
  Clipboard *clipboard = watch->clipboard;
  VmctlTerminalParser *parser = stream == STDERR_FILENO ? watch->errors : watch->output;
  guint64 sets = vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_SET);
  guint64 reads = vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_READ);

  vmctl_terminal_parser_watch (parser, bytes.data, bytes.size);
  add_requests (clipboard->ledger, &clipboard->sets,
                vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_SET) - sets);
  add_requests (clipboard->ledger, &clipboard->reads,
                vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_READ) - reads);
}

void
clipboard_watch (Clipboard *clipboard, VmctlChannel *channel, guint32 process)
{
  Watch watch = { clipboard, vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE),
                  vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE) };

  vmctl_channel_watch (channel, process, on_output, g_memdup2 (&watch, sizeof watch), free_watch);
}
