/* Sends lines of JSON on to the journal or to syslog. syslog(3) and sd_journal_send(3) would wait
 * for ever on a logger that has stalled, and report no loss when there is no logger. */
#include "history/forwarder.h"

#include "base/program.h"
#include "base/units.h"
#include "history/masking.h"
#include "settings/mandate-file.h"

#include <gio/gunixsocketaddress.h>
#include <syslog.h>

#define MAX_WAITING (16 << 20)
/* A flush gives up on a logger that has taken nothing for the first, or after the second. */
#define STALL_TIME (250 * G_TIME_SPAN_MILLISECOND)
#define FLUSH_TIME (2 * G_TIME_SPAN_SECOND)

static const char *const sockets[] = {
  [VMCTL_LOGGER_JOURNAL] = "/run/systemd/journal/socket", [VMCTL_LOGGER_SYSLOG] = "/dev/log"
};

struct VmctlForwarder
{
  VmctlLogger logger;
  GThread *thread;
  GCancellable *stop;

  /* The thread's own. */
  VmctlMask *mask;
  GSocket *socket;
  guint64 told; /* How many of the lost lines the logger has been told of. */

  GMutex lock;
  GCond changed;
  GQueue waiting; /* The first stays until it has been sent, or is lost. */
  gsize waiting_size;
  guint64 lost;
  gint64 stalled_since; /* 0 unless the thread waits for the logger. */
};

static void
set_stalled (VmctlForwarder *self, gint64 since)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->stalled_since = since;
  g_cond_broadcast (&self->changed);
}

/* Some syslog daemons listen for streams. */
static GSocket *
connect_to (const char *path)
{
  g_autoptr (GSocketAddress) address = g_unix_socket_address_new (path);

  for (int is_stream = FALSE; is_stream <= TRUE; is_stream++)
    {
      g_autoptr (GSocket) socket = g_socket_new (
          G_SOCKET_FAMILY_UNIX, is_stream ? G_SOCKET_TYPE_STREAM : G_SOCKET_TYPE_DATAGRAM, 0, NULL);

      if (socket == NULL)
        break;
      g_socket_set_blocking (socket, FALSE);
      if (g_socket_connect (socket, address, NULL, NULL))
        return g_steal_pointer (&socket);
    }
  return NULL;
}

/* On a stream, a zero byte ends each message. */
static gboolean
write_message (VmctlForwarder *self, const char *message)
{
  gsize size = strlen (message) + (g_socket_get_socket_type (self->socket) == G_SOCKET_TYPE_STREAM);

  while (size > 0)
    {
      g_autoptr (GError) error = NULL;
      gssize count = g_socket_send (self->socket, message, size, NULL, &error);

      if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
        {
          set_stalled (self, g_get_monotonic_time ());
          count = g_socket_send_with_blocking (self->socket, message, size, TRUE, self->stop, NULL);
          set_stalled (self, 0);
        }
      if (count <= 0)
        return FALSE;
      message += count;
      size -= (gsize) count;
    }
  return TRUE;
}

/* A member that a journal's field can hold, or NULL. */
static const char *
find_name (JsonObject *entry, const char *key)
{
  JsonNode *node = json_object_get_member (entry, key);
  const char *text =
      node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_string (node) : NULL;

  return text != NULL && strchr (text, '\n') == NULL ? text : NULL;
}

static char *
format_message (VmctlLogger logger, JsonObject *entry)
{
  g_autofree char *line = vmctl_json_print (entry, VMCTL_JSON_LINE);

  if (logger == VMCTL_LOGGER_SYSLOG)
    {
      static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
      g_autoptr (GDateTime) now = g_date_time_new_now_local ();
      g_autofree char *clock = g_date_time_format (now, "%H:%M:%S");

      /* As in RFC 3164, whose months are English in every locale. */
      return g_strdup_printf ("<%d>%.3s %2d %s vmctl[%d]: %s", LOG_USER | LOG_INFO,
                              months + 3L * (g_date_time_get_month (now) - 1),
                              g_date_time_get_day_of_month (now), clock, getpid (), line);
    }

  GString *fields = g_string_new (NULL);

  g_string_printf (fields, "MESSAGE=%s\nPRIORITY=%d\nSYSLOG_IDENTIFIER=vmctl\n", line, LOG_INFO);
  for (const char *const *key = VMCTL_ARGV ("session", "user", "machine", "type"); *key != NULL;
       key++)
    {
      g_autofree char *upper = g_ascii_strup (*key, -1);

      if (find_name (entry, *key) != NULL)
        g_string_append_printf (fields, "VMCTL_%s=%s\n", upper, find_name (entry, *key));
    }
  return g_string_free (fields, FALSE);
}

/* The second try is for a logger that has been restarted. */
static gboolean
deliver (VmctlForwarder *self, JsonObject *entry)
{
  g_autofree char *message = format_message (self->logger, entry);

  if (self->socket != NULL && write_message (self, message))
    return TRUE;
  g_clear_object (&self->socket);
  self->socket = connect_to (sockets[self->logger]);
  return self->socket != NULL && write_message (self, message);
}

static gboolean
tell_of_loss (VmctlForwarder *self, JsonObject *next, guint64 count)
{
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (JsonObject) entry = vmctl_lost_lines_to_json (
      &(VmctlLostLines){ now, "lost", find_name (next, "session"), find_name (next, "user"),
                         find_name (next, "machine"), count });

  return deliver (self, entry);
}

static gboolean
forward (VmctlForwarder *self, const char *line, guint64 lost)
{
  g_autoptr (JsonObject) entry = vmctl_json_parse (line, strlen (line), NULL);

  if (entry == NULL)
    return FALSE;
  vmctl_mask_entry (self->mask, entry);
  if (lost > self->told && tell_of_loss (self, entry, lost - self->told))
    self->told = lost;
  return deliver (self, entry);
}

static gpointer
run (gpointer data)
{
  VmctlForwarder *self = data;

  g_mutex_lock (&self->lock);
  while (!g_cancellable_is_cancelled (self->stop))
    {
      char *line = g_queue_peek_head (&self->waiting);
      guint64 lost = self->lost;

      if (line == NULL)
        {
          g_cond_wait (&self->changed, &self->lock);
          continue;
        }
      g_mutex_unlock (&self->lock);

      gboolean is_sent = forward (self, line, lost);

      g_mutex_lock (&self->lock);
      self->lost += !is_sent;
      self->waiting_size -= strlen (line);
      g_free (g_queue_pop_head (&self->waiting));
      g_cond_broadcast (&self->changed);
    }
  g_mutex_unlock (&self->lock);
  return NULL;
}

VmctlForwarder *
vmctl_forwarder_new (VmctlLogger logger, VmctlStore *store, const VmctlRecord *record,
                     GError **error)
{
  g_autoptr (VmctlStore) computers = vmctl_mandate_store_new ();
  VmctlMask *mask = vmctl_mask_load (computers, error);

  if (mask == NULL)
    return NULL;
  vmctl_masking_choose_session (mask, store, record);

  VmctlForwarder *self = g_new0 (VmctlForwarder, 1);

  *self = (VmctlForwarder){ logger, .stop = g_cancellable_new (), .mask = mask };
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->thread = g_thread_new ("forwarder", run, self);
  return self;
}

void
vmctl_forwarder_free (VmctlForwarder *self)
{
  g_cancellable_cancel (self->stop);
  set_stalled (self, 0); /* For its wake-up. */
  g_thread_join (self->thread);
  g_object_unref (self->stop);
  vmctl_mask_free (self->mask);
  g_clear_object (&self->socket);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_queue_clear_full (&self->waiting, g_free);
  g_free (self);
}

void
vmctl_forwarder_send (VmctlForwarder *self, const char *line)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->waiting_size >= MAX_WAITING)
    {
      self->lost++;
      return;
    }
  self->waiting_size += strlen (line);
  g_queue_push_tail (&self->waiting, g_strdup (line));
  g_cond_broadcast (&self->changed);
}

char *
vmctl_forwarder_flush (VmctlForwarder *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 deadline = g_get_monotonic_time () + FLUSH_TIME;

  while (self->waiting.length > 0
         && g_cond_wait_until (&self->changed, &self->lock,
                               self->stalled_since != 0
                                   ? MIN (deadline, self->stalled_since + STALL_TIME)
                                   : deadline))
    ;

  guint64 missing = self->lost + self->waiting.length;

  if (missing == 0)
    return NULL;
  return g_strdup_printf (
      "%" G_GUINT64_FORMAT " log line%s did not reach %s, where " VMCTL_MANDATE_NAME
      " sends them; check that a logger reads %s",
      missing, missing > 1 ? "s" : "",
      self->logger == VMCTL_LOGGER_JOURNAL ? "the journal" : "syslog", sockets[self->logger]);
}
