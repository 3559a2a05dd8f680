/* A session's screen. */
#include "session/supervisor/screen.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "evidence/screenshots.h"
#include "history/record.h"
#include "ipc/message.h"

#include <sys/socket.h>

#define SCREENSHOT_SECONDS 20
#define SCREENSHOT_BUDGET (128 * VMCTL_MIB)
#define LINK_SECONDS 120

struct Screen
{
  Ledger *ledger;
  VmctlVm *vm;
  int listener; /* -1 without a display. */
  gboolean records;
  gint64 room;
  GSource *watch;
  guint kept;
  char *last_digest;
};

static gboolean
on_viewer (int listener, GIOCondition condition, gpointer data)
{
  Screen *screen = data;
  vmctl_autofd int socket = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (socket >= 0 && vmctl_vm_hand_over (screen->vm, VMCTL_VM_ADD_VIEWER, &socket, 1, NULL))
    ledger_log (screen->ledger, VMCTL_EVENT_INPUT, .input = "view");
  return G_SOURCE_CONTINUE;
}

static void
keep_if_changed (Screen *screen, GBytes *png)
{
  gsize size = 0;
  const char *bytes = g_bytes_get_data (png, &size);
  g_autofree char *digest = vmctl_digest (bytes, size);
  g_autofree char *path = vmctl_screenshot_path (screen->ledger->dir, screen->kept + 1);

  if (g_strcmp0 (digest, screen->last_digest) == 0)
    return;
  screen->room -= (gint64) size;
  if (screen->room < 0)
    {
      screen->records = FALSE;
      ledger_log_limit (screen->ledger, SCREENSHOTS, SCREENSHOT_BUDGET);
      ledger_warn_of_size (screen->ledger, "the screenshots reached their limit of ",
                           SCREENSHOT_BUDGET, ", and later ones were not kept");
    }
  else if (vmctl_write_file (path, bytes, (gssize) size, NULL))
    {
      ledger_log (screen->ledger, VMCTL_EVENT_SCREENSHOT, .digest = digest,
                  .number = ++screen->kept);
      g_free (screen->last_digest);
      screen->last_digest = g_steal_pointer (&digest);
    }
}

gboolean
screen_take_screenshot (Screen *screen, int output, GError **error)
{
  g_autoptr (GBytes) png = vmctl_vm_take_screenshot (screen->vm, error);

  if (png == NULL)
    return FALSE;
  if (screen->records)
    keep_if_changed (screen, png);
  return output < 0
         || vmctl_write_all (output, g_bytes_get_data (png, NULL), g_bytes_get_size (png))
         || vmctl_fail_errno (error, "can't pass the screenshot on");
}

static gboolean
on_due (gpointer data)
{
  Screen *screen = data;

  if (screen->ledger->reason != VMCTL_END_NONE || !screen->records)
    return G_SOURCE_REMOVE;
  screen_take_screenshot (screen, -1, NULL);
  return G_SOURCE_CONTINUE;
}

Screen *
screen_start (Ledger *ledger, VmctlMachine *machine, gboolean records, GCancellable *cancellable,
              GError **error)
{
  const char *project = ledger->record.start.settings.project;
  VmctlCommand link = { VMCTL_ARGV ("ln", "-s", project, (VMCTL_GUEST_HOME "/Desktop/")) };
  g_auto (VmctlTranscript) output = { 0 };
  g_autofree Screen *screen =
      g_memdup2 (&(Screen){ ledger, vmctl_machine_get_vm (machine), -1, .room = SCREENSHOT_BUDGET },
                 sizeof (Screen));

  if (!ledger->record.start.display)
    return g_steal_pointer (&screen);
  screen->records = records;
  screen->listener =
      vmctl_open_socket (ledger->dir, VMCTL_SESSION_DISPLAY, SOCK_STREAM, TRUE, error);
  if (screen->listener < 0)
    return NULL;
  /* A desktop without a link to the project still works, so a failure is ignored. */
  if (project != NULL)
    vmctl_channel_run (vmctl_machine_get_channel (machine), &link, &output,
                       vmctl_deadline (LINK_SECONDS), cancellable, NULL);
  screen->watch = vmctl_watch_fd (NULL, screen->listener, G_IO_IN, on_viewer, screen);
  g_timeout_add_seconds (SCREENSHOT_SECONDS, on_due, screen);
  return g_steal_pointer (&screen);
}

void
screen_finish (Screen *screen)
{
  g_autofree char *path = vmctl_path (screen->ledger->dir, VMCTL_SESSION_DISPLAY);

  unlink (path);
  vmctl_clear_source (&screen->watch);
  vmctl_close (&screen->listener);
  if (screen->records && screen->ledger->failure == NULL)
    screen_take_screenshot (screen, -1, NULL);
}
