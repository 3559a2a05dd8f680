/* Connects a command in the guest to this process's streams, terminal and signals. Each stream has
 * a thread, since the descriptors are shared with the user's shell and must stay blocking. */
#include "cli/relay.h"

#include "base/fd.h"
#include "cli/announcer.h"
#include "cli/signals.h"
#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>

#define BLOCK 65536
/* How long output that nobody reads may hold up an exit that was forced. */
#define FORCED_DRAIN_MICROSECONDS G_USEC_PER_SEC

typedef struct Relay Relay;

typedef struct
{
  Relay *relay;
  int from;
  int to;
} Pump;

struct Relay
{
  VmctlProcess *process;
  RelayRole role;
  gboolean on_terminal;
  GCancellable *leave; /* Gives up waiting for the command. */
  GCancellable *over;  /* Stops reading the keyboard. */
  Pump pumps[3];
  Outlet *outlet;

  GMutex mutex;
  GCond changed;
  int open_outputs;
  int interrupts;
  int fatal_signal;
  gboolean detached;
  int write_errno;
};

void
relay_choose_streams (VmctlOptions *options)
{
  struct winsize size = terminal_get_size (STDOUT_FILENO);

  if (!terminal_is_ours ())
    return;
  vmctl_options_set_terminal (options, size.ws_row, size.ws_col);
  if (isatty (STDERR_FILENO))
    vmctl_options_merge_stderr (options);
}

static gpointer
pump_output (gpointer data)
{
  Pump *pump = data;
  Relay *relay = pump->relay;
  char block[BLOCK];
  ssize_t count = 0;
  int failure = 0;

  while (failure == 0 && (count = TEMP_FAILURE_RETRY (read (pump->from, block, sizeof block))) > 0)
    failure = outlet_write (relay->outlet, pump->to, block, (gsize) count) ? 0 : errno;
  /* If the reader has gone, the command now gets its SIGPIPE. */
  close (pump->from);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->mutex);

  if (failure != 0 && failure != EPIPE && failure != EIO)
    relay->write_errno = failure;
  relay->open_outputs--;
  g_cond_signal (&relay->changed);
  return NULL;
}

static void on_signal (int number, gpointer data);

static ssize_t
read_input (Relay *relay, char *block)
{
  ssize_t count = 0;

  do
    {
      vmctl_wait_readable (STDIN_FILENO, VMCTL_NO_DEADLINE, relay->over, NULL);
      count = g_cancellable_is_cancelled (relay->over) ? 0 : read (STDIN_FILENO, block, BLOCK);
    }
  while (count < 0 && (errno == EINTR || errno == EAGAIN));
  return count;
}

static gpointer
pump_input (gpointer data)
{
  Pump *pump = data;
  Relay *relay = pump->relay;
  char block[BLOCK];
  ssize_t count = 0;
  sigset_t stop_on_read;

  /* In the background, reading the terminal then fails instead of stopping the process. */
  sigemptyset (&stop_on_read);
  sigaddset (&stop_on_read, SIGTTIN);
  pthread_sigmask (SIG_BLOCK, &stop_on_read, NULL);

  while ((count = read_input (relay, block)) > 0)
    {
      gssize key =
          relay->role == RELAY_ATTACHED ? terminal_find_detach_key (block, (gsize) count) : -1;

      if (!vmctl_write_all (pump->to, block, (gsize) (key >= 0 ? key : count)))
        break;
      if (key >= 0)
        {
          g_atomic_int_set (&relay->detached, TRUE);
          g_cancellable_cancel (relay->leave);
          break;
        }
    }
  close (pump->to);
  /* Input from a raw terminal ends only when the terminal has been closed. */
  if (count <= 0 && relay->on_terminal && !g_cancellable_is_cancelled (relay->over))
    on_signal (SIGHUP, relay);
  return NULL;
}

static void
follow_size (Relay *relay)
{
  struct winsize size = terminal_get_size (STDOUT_FILENO);

  if (relay->on_terminal)
    vmctl_process_resize (relay->process, size.ws_row, size.ws_col);
}

/* The first Ctrl-C is the command's to handle. A second one, like any other signal, ends it. */
static void
on_signal (int number, gpointer data)
{
  Relay *relay = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->mutex);

  if (number == SIGWINCH)
    {
      follow_size (relay);
      return;
    }
  if (relay->role != RELAY_ATTACHED && number == SIGINT && relay->interrupts++ == 0)
    {
      vmctl_process_signal (relay->process, SIGINT);
      g_cond_signal (&relay->changed);
      return;
    }

  if (relay->fatal_signal == 0)
    relay->fatal_signal = number;
  if (relay->role == RELAY_EXEC)
    vmctl_process_signal (relay->process, number == SIGINT ? SIGKILL : number);
  if (relay->role == RELAY_OWNER)
    vmctl_process_stop_session (relay->process);
  else
    g_cancellable_cancel (relay->leave);
  g_cond_signal (&relay->changed);
}

static void
start_pumps (Relay *relay)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->mutex);

  for (int i = 0; i <= STDERR_FILENO; i++)
    {
      int pipe = vmctl_process_take_stream (relay->process, i);

      if (pipe < 0)
        continue;
      relay->pumps[i] = i == STDIN_FILENO ? (Pump){ relay, i, pipe } : (Pump){ relay, pipe, i };
      relay->open_outputs += i != STDIN_FILENO;
      g_thread_unref (
          g_thread_new ("relay", i == STDIN_FILENO ? pump_input : pump_output, &relay->pumps[i]));
    }
}

/* Waits for the command's output to be passed on, and gives whether all of it was. After a signal,
 * or if @forced, it waits only briefly. */
static gboolean
drain (Relay *relay, gboolean forced)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->mutex);

  while (relay->open_outputs > 0 && !forced && relay->fatal_signal == 0 && relay->interrupts == 0)
    g_cond_wait (&relay->changed, &relay->mutex);

  gint64 deadline = g_get_monotonic_time () + FORCED_DRAIN_MICROSECONDS;

  while (relay->open_outputs > 0 && g_cond_wait_until (&relay->changed, &relay->mutex, deadline))
    ;
  return relay->open_outputs == 0;
}

int
relay_run (Cli *cli, VmctlProcess *process, RelayRole role, gboolean raw_terminal)
{
  /* Never freed, since a pump that is stuck in a write outlives this call. */
  Relay *relay = g_new0 (Relay, 1);
  gboolean is_raw = raw_terminal || vmctl_process_has_raw_terminal (process);
  struct termios saved;
  int status = 0;

  relay->process = g_object_ref (process);
  relay->role = role;
  relay->leave = g_cancellable_new ();
  relay->over = g_cancellable_new ();
  relay->on_terminal = terminal_is_ours () && terminal_make_raw (&saved);
  signal (SIGPIPE, SIG_IGN);
  signals_divert (on_signal, relay);
  if (signals_received () != 0)
    on_signal (signals_received (), relay);
  /* The window may have changed during a long build. */
  if (role == RELAY_OWNER)
    follow_size (relay);
  relay->outlet = outlet_new (is_raw ? VMCTL_TERMINAL_RAW : VMCTL_TERMINAL_INTERACTIVE, cli->quiet);
  start_pumps (relay);
  if (relay->on_terminal && role != RELAY_EXEC && !cli->quiet)
    announcer_start (cli->client, vmctl_process_get_session (process), relay->over, relay->outlet);

  gboolean ended = vmctl_process_wait (process, &status, relay->leave, &cli->error);

  g_cancellable_cancel (relay->over);
  if (g_cancellable_is_cancelled (relay->leave))
    vmctl_process_hang_up (process);

  outlet_close (relay->outlet, drain (relay, !ended || status == VMCTL_EXIT_TIMEOUT));
  if (relay->on_terminal)
    terminal_restore (&saved);
  signals_divert (NULL, NULL);
  /* A session's summary says so too, but a further command has no summary. */
  if (role == RELAY_EXEC && outlet_has_refused_copy (relay->outlet))
    cli_notice (cli, OUTLET_COPY_NOTICE);

  if (relay->fatal_signal != 0 || g_atomic_int_get (&relay->detached))
    {
      g_clear_error (&cli->error);
      return relay->fatal_signal != 0 ? 128 + relay->fatal_signal : 0;
    }
  if (ended && relay->write_errno != 0)
    g_set_error (&cli->error, G_IO_ERROR, G_IO_ERROR_FAILED, "can't write the command's output: %s",
                 g_strerror (relay->write_errno));
  return cli->error != NULL ? cli_finish (cli) : status;
}
