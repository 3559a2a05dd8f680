/* Answers the view of a live session, whose messages project/preserver.h describes. */
#include "base/fd.h"
#include "project/git/pins.h"
#include "project/journal/worker.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define VIEW STDIN_FILENO

/* One git command changes several files, one after another. */
#define SETTLE_MICROSECONDS 200000
/* The rest after each round is this many times as long, so a guest can keep the host busy for only
 * a tenth of the time. */
#define REST_FACTOR 9

/* A child process reads the journal as it is now, and frees all of it by ending. */
static gboolean
preserve_in_child (VmctlWorker *worker)
{
  pid_t child = fork ();
  int status = 0;

  if (child == 0)
    {
      if (!vmctl_worker_open (worker, FALSE, NULL))
        _exit (1);
      vmctl_worker_preserve (worker);
      _exit (0);
    }
  return child > 0 && TEMP_FAILURE_RETRY (waitpid (child, &status, 0)) == child && status == 0;
}

/* A pinned file that is gone can be released: each of its objects that an undo needs is either in a
 * newer file, which the refresh pins, or was orphaned before the refresh, and is copied now. */
static void
preserve_and_release (VmctlWorker *worker, VmctlPins *pins)
{
  gboolean is_fresh = vmctl_pins_refresh (pins);

  if (preserve_in_child (worker) && is_fresh)
    vmctl_pins_release_gone (pins);
}

gboolean
vmctl_worker_serve_view (VmctlWorker *worker, GError **error)
{
  VmctlPins *pins = vmctl_pins_new (worker->work);
  gint64 due = VMCTL_NO_DEADLINE;
  gint64 rested = 0;

  for (;;)
    {
      gint64 start = g_get_monotonic_time ();
      char folder[PATH_MAX + 1] = "";

      if (start >= due)
        {
          preserve_and_release (worker, pins);
          rested = start + (g_get_monotonic_time () - start) * (REST_FACTOR + 1);
          due = VMCTL_NO_DEADLINE;
        }
      if (!vmctl_wait_readable (VIEW, due, NULL, NULL))
        continue;
      if (recv (VIEW, folder, PATH_MAX, 0) <= 0)
        break;
      if (*folder == '\0')
        due = MIN (due, MAX (rested, g_get_monotonic_time () + SETTLE_MICROSECONDS));
      else
        {
          int failure = vmctl_pins_add (pins, folder) ? 0 : errno;

          send (VIEW, &failure, sizeof failure, MSG_NOSIGNAL);
        }
    }
  /* The seal would preserve too, but by then the pins are gone. */
  if (due != VMCTL_NO_DEADLINE)
    preserve_in_child (worker);
  return TRUE;
}
