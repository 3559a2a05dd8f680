/* The terminal of a detached session. */
#include "session/supervisor/console.h"

#include "base/fd.h"
#include "ipc/wire.h"

#include <errno.h>
#include <glib-unix.h>

#define KEPT_BYTES (256u << 10)
#define BLOCK 16384

/* Moves bytes one way, and reads no more until the pending ones have been written. */
typedef struct
{
  int from;
  int to; /* With -1, what is read goes nowhere. */
  VmctlBuffer pending;
  VmctlBuffer *history;
  GSource *watch;
  gboolean ended;
} Relay;

struct Console
{
  Relay keys;
  Relay screen;
  VmctlBuffer history;
};

static gboolean on_ready (int fd, GIOCondition condition, gpointer data);

static void
rearm (Relay *relay)
{
  vmctl_clear_source (&relay->watch);
  if (relay->to < 0)
    vmctl_buffer_clear (&relay->pending);
  if (vmctl_buffer_bytes (&relay->pending).size > 0)
    relay->watch = vmctl_watch_fd (NULL, relay->to, G_IO_OUT, on_ready, relay);
  else if (relay->from >= 0)
    relay->watch = vmctl_watch_fd (NULL, relay->from, G_IO_IN, on_ready, relay);
  relay->ended = relay->watch == NULL;
}

static void
remember (VmctlBuffer *history, const char *data, gsize size)
{
  vmctl_buffer_append (history, data, size);

  gsize held = vmctl_buffer_bytes (history).size;

  if (held > KEPT_BYTES)
    vmctl_buffer_consume (history, held - KEPT_BYTES);
}

static gboolean
on_ready (int fd, GIOCondition condition, gpointer data)
{
  Relay *relay = data;
  VmctlBytes pending = vmctl_buffer_bytes (&relay->pending);
  char block[BLOCK];
  ssize_t count =
      pending.size > 0 ? write (fd, pending.data, pending.size) : read (fd, block, sizeof block);

  if (count < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  if (count <= 0)
    vmctl_close (pending.size > 0 ? &relay->to : &relay->from);
  else if (pending.size > 0)
    vmctl_buffer_consume (&relay->pending, (gsize) count);
  else
    {
      vmctl_buffer_append (&relay->pending, block, (gsize) count);
      if (relay->history != NULL)
        remember (relay->history, block, (gsize) count);
    }
  rearm (relay);
  return G_SOURCE_REMOVE;
}

Console *
console_new (int *input, int *output, GError **error)
{
  g_autofree Console *console = g_new0 (Console, 1);

  console->keys.from = console->screen.to = -1;
  console->screen.history = &console->history;
  if (!vmctl_pipe (input, &console->keys.to, error)
      || !vmctl_pipe (&console->screen.from, output, error))
    return NULL;
  g_unix_set_fd_nonblocking (console->keys.to, TRUE, NULL);
  g_unix_set_fd_nonblocking (console->screen.from, TRUE, NULL);
  rearm (&console->screen);
  return g_steal_pointer (&console);
}

void
console_detach (Console *console)
{
  char block[BLOCK];
  ssize_t count = console->keys.from >= 0 ? read (console->keys.from, block, sizeof block) : 0;

  /* What was typed just before the detach key still counts. */
  if (count > 0)
    vmctl_buffer_append (&console->keys.pending, block, (gsize) count);
  vmctl_close (&console->keys.from);
  vmctl_close (&console->screen.to);
  rearm (&console->keys);
  rearm (&console->screen);
}

void
console_attach (Console *console, int keyboard, int screen)
{
  VmctlBytes history = vmctl_buffer_bytes (&console->history);

  console_detach (console);
  g_unix_set_fd_nonblocking (keyboard, TRUE, NULL);
  g_unix_set_fd_nonblocking (screen, TRUE, NULL);
  console->keys.from = keyboard;
  console->screen.to = screen;
  vmctl_buffer_append (&console->screen.pending, history.data, history.size);
  rearm (&console->keys);
  rearm (&console->screen);
}

void
console_flush (Console *console, gint64 deadline)
{
  vmctl_run_until (NULL, &console->screen.ended, deadline, NULL, NULL);
}
