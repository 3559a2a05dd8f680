/* Logs what the guest's commands ask of the clipboard. It is the clients that keep those requests
 * from a terminal; they are counted here since a session can end before its output is shown. */
#include "base/json.h"
#include "session/supervisor/supervisor.h"
#include "terminal/parser.h"

/* After this many requests, there is an entry only when their number has doubled. */
#define LOGGED_SINGLY 10

typedef struct
{
  Supervisor *supervisor;
  VmctlTerminalParser *output;
  VmctlTerminalParser *errors;
} Watch;

static void
free_watch (gpointer data)
{
  Watch *watch = data;

  vmctl_terminal_parser_free (watch->output);
  vmctl_terminal_parser_free (watch->errors);
  g_free (watch);
}

static void
add_requests (Supervisor *supervisor, ClipboardCount *count, const char *action, guint64 added)
{
  count->seen += added;
  if (added == 0 || (count->logged >= LOGGED_SINGLY && count->seen < 2 * count->logged))
    return;

  g_autoptr (JsonObject) entry = vmctl_json_new ("action", action);

  json_object_set_int_member (entry, "count", (gint64) count->seen);
  vmctl_log_write (supervisor->log, "clipboard", entry);
  if (count->logged == 0 && !vmctl_json_bool (supervisor->record, "raw_terminal"))
    {
      supervisor_warn (supervisor,
                       "the guest asked to %s your clipboard; only --raw-terminal passes that on "
                       "to a terminal",
                       action);
      /* For the summary of a client that detaches. */
      supervisor_save_record (supervisor, supervisor->record, NULL);
    }
  count->logged = count->seen;
}

static void
on_output (int stream, VmctlBytes bytes, gpointer data)
{
  Watch *watch = data;
  Supervisor *supervisor = watch->supervisor;
  VmctlTerminalParser *parser = stream == STDERR_FILENO ? watch->errors : watch->output;
  guint64 sets = vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_SET);
  guint64 reads = vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_READ);

  vmctl_terminal_parser_watch (parser, bytes.data, bytes.size);
  add_requests (supervisor, &supervisor->clipboard_sets, "set",
                vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_SET) - sets);
  add_requests (supervisor, &supervisor->clipboard_reads, "read",
                vmctl_terminal_parser_count (parser, VMCTL_CLIPBOARD_READ) - reads);
}

void
clipboard_watch (Supervisor *supervisor, guint32 process)
{
  Watch watch = { supervisor, vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE),
                  vmctl_terminal_parser_new (VMCTL_TERMINAL_RAW, TRUE) };

  vmctl_channel_watch (supervisor->channel, process, on_output, g_memdup2 (&watch, sizeof watch),
                       free_watch);
}
