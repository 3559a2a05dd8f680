/* vmctl-pool: keeps one agent's warm VMs. session/warm.h has the protocol. It is their supervisors'
 * owner, so they end with it, however it does. */
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "ipc/message.h"
#include "session/warm.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A replacement waits this long, so that it doesn't slow down the start that it makes up for. */
#define REFILL_DELAY_MS 1000

/* For what no folder of vmctl's shows, such as a new QEMU. */
#define STALE_CHECK_SECONDS 60
#define MAX_FAILURES 3

typedef struct
{
  JsonObject *orders;
  JsonObject *vm;
  VmctlStore store;
  GPtrArray *members; /* Oldest first. Only the last may not be ready yet. */
  GArray *waiting;    /* The sockets of those who asked for "fill". */
  guint refill;
  guint expiry;
  guint failures;
  GError *failure;
  gboolean over;
} Pool;

typedef struct
{
  Pool *pool;
  VmctlLink *link;
  GSource *watch;
  gboolean ready;
} Member;

static gboolean fill (gpointer data);

static void
free_member (gpointer data)
{
  Member *member = data;

  vmctl_clear_source (&member->watch);
  vmctl_link_free (member->link);
  g_free (member);
}

static guint
count_ready (const Pool *pool)
{
  guint count = 0;

  for (guint i = 0; i < pool->members->len; i++)
    count += ((const Member *) pool->members->pdata[i])->ready ? 1 : 0;
  return count;
}

static gboolean
fits (const Pool *pool, JsonObject *wanted)
{
  return g_strcmp0 (vmctl_json_string (wanted, "layer"), vmctl_json_string (pool->vm, "layer")) == 0
         && vmctl_json_int (wanted, "memory") == vmctl_json_int (pool->vm, "memory")
         && vmctl_json_int (wanted, "cpus") == vmctl_json_int (pool->vm, "cpus");
}

static void
send_status (const Pool *pool, int socket, JsonObject *wanted)
{
  g_autoptr (JsonObject) status = json_object_new ();

  json_object_set_int_member (status, "ready", count_ready (pool));
  json_object_set_boolean_member (status, "fits", fits (pool, wanted));
  vmctl_message_send (socket, status, NULL, 0, NULL);
}

static gboolean
end (gpointer pool)
{
  ((Pool *) pool)->over = TRUE;
  return G_SOURCE_CONTINUE;
}

/* The time counts from when the last one became ready. */
static gboolean
on_idle (gpointer data)
{
  Pool *pool = data;

  pool->over |= pool->refill == 0 && count_ready (pool) == pool->members->len;
  return G_SOURCE_CONTINUE;
}

static void
postpone_expiry (Pool *pool)
{
  gint64 seconds = vmctl_json_int (pool->orders, "idle");

  g_clear_handle_id (&pool->expiry, g_source_remove);
  if (seconds > 0)
    pool->expiry = g_timeout_add_seconds ((guint) MIN (seconds, G_MAXINT), on_idle, pool);
}

static void
schedule_fill (Pool *pool, guint milliseconds)
{
  if (pool->refill == 0)
    pool->refill = g_timeout_add (milliseconds, fill, pool);
}

static void
note_failure (Pool *pool, const GError *error)
{
  if (++pool->failures < MAX_FAILURES)
    schedule_fill (pool, REFILL_DELAY_MS);
  else if (!pool->over)
    {
      pool->failure = g_error_copy (error);
      pool->over = TRUE;
    }
}

static gboolean
on_member_message (int socket, GIOCondition condition, gpointer data)
{
  Member *member = data;
  Pool *pool = member->pool;
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlMessage) message = vmctl_message_receive (socket, 0, NULL, &error);

  member->ready = message != NULL;
  if (member->ready)
    {
      pool->failures = 0;
      postpone_expiry (pool);
      schedule_fill (pool, 0);
    }
  else
    {
      g_ptr_array_remove (pool->members, member);
      note_failure (pool, error);
    }
  return G_SOURCE_CONTINUE;
}

static void
add_member (Pool *pool)
{
  g_autoptr (GError) error = NULL;
  VmctlLink *link = vmctl_link_spawn (pool->vm, NULL, &error);

  if (link == NULL)
    {
      note_failure (pool, error);
      return;
    }

  Member *member = g_memdup2 (&(Member){ pool, link }, sizeof (Member));

  member->watch = vmctl_watch_fd (NULL, link->socket, G_IO_IN, on_member_message, member);
  g_ptr_array_add (pool->members, member);
}

/* One at a time, which leaves the other cores to the sessions. */
static gboolean
fill (gpointer data)
{
  Pool *pool = data;

  pool->refill = 0;
  if (count_ready (pool) < pool->members->len)
    return G_SOURCE_REMOVE;
  if (pool->members->len < vmctl_json_int (pool->orders, "count"))
    add_member (pool);
  else
    {
      for (guint i = 0; i < pool->waiting->len; i++)
        send_status (pool, g_array_index (pool->waiting, int, i), NULL);
      g_array_set_size (pool->waiting, 0);
    }
  return G_SOURCE_REMOVE;
}

/* The pool lets go of its socket, so a VM is given only once, and ends if its taker does. */
static void
give (Pool *pool, int socket, JsonObject *wanted)
{
  const Member *member =
      count_ready (pool) > 0 && fits (pool, wanted) ? pool->members->pdata[0] : NULL;
  g_autoptr (JsonObject) wake = vmctl_json_new ("op", "wake");

  if (member == NULL)
    return;
  if (vmctl_message_send (member->link->socket, wake, NULL, 0, NULL))
    vmctl_message_send (socket, wake, (int[]){ member->link->socket, member->link->supervisor }, 2,
                        NULL);
  g_ptr_array_remove_index (pool->members, 0);
  postpone_expiry (pool);
  schedule_fill (pool, REFILL_DELAY_MS);
}

static gboolean
check_image (gpointer data)
{
  Pool *pool = data;

  pool->over |= !vmctl_agent_has_snapshot (&pool->store, vmctl_json_string (pool->orders, "agent"),
                                           vmctl_json_bool (pool->vm, "kvm"),
                                           vmctl_json_string (pool->vm, "layer"));
  return G_SOURCE_CONTINUE;
}

/* With a pidfd, so that the asker can wait for the end. */
static void
stop (Pool *pool, int socket)
{
  g_autoptr (JsonObject) answer = json_object_new ();
  vmctl_autofd int self = pidfd_open (getpid (), 0);

  vmctl_message_send (socket, answer, &self, 1, NULL);
  pool->over = TRUE;
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Pool *pool = data;
  vmctl_autofd int socket = fd;
  g_autoptr (VmctlMessage) request = vmctl_message_receive (socket, 0, NULL, NULL);

  if (request == NULL)
    return G_SOURCE_REMOVE;
  if (vmctl_message_is (request, "take"))
    give (pool, socket, vmctl_json_object (request->body, "vm"));
  else if (vmctl_message_is (request, "stop"))
    stop (pool, socket);
  else if (vmctl_message_is (request, "fill"))
    {
      g_array_append_val (pool->waiting, socket);
      socket = -1;
      postpone_expiry (pool);
      schedule_fill (pool, 0);
    }
  else if (check_image (pool) && !pool->over)
    send_status (pool, socket, vmctl_json_object (request->body, "vm"));
  return G_SOURCE_REMOVE;
}

static gboolean
on_connection (int listener, GIOCondition condition, gpointer pool)
{
  int socket = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (socket >= 0)
    g_unix_fd_add (socket, G_IO_IN, on_request, pool);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_folder_changed (int inotify, GIOCondition condition, gpointer pool)
{
  char events[4096];

  while (read (inotify, events, sizeof events) > 0)
    ;
  return check_image (pool);
}

static void
watch_image (Pool *pool)
{
  int inotify = inotify_init1 (IN_CLOEXEC | IN_NONBLOCK);

  for (const char *const *kind = VMCTL_ARGV ("agents", "templates"); *kind != NULL; kind++)
    {
      g_autofree char *records = vmctl_path (pool->store.data, *kind);

      inotify_add_watch (inotify, records, IN_MOVED_TO | IN_DELETE);
    }
  if (inotify >= 0)
    g_unix_fd_add (inotify, G_IO_IN, on_folder_changed, pool);
  g_timeout_add_seconds (STALE_CHECK_SECONDS, check_image, pool);
}

static void
dismiss (Pool *pool)
{
  for (guint i = 0; pool->failure != NULL && i < pool->waiting->len; i++)
    vmctl_message_send_error (g_array_index (pool->waiting, int, i), pool->failure);
  for (guint i = 0; i < pool->members->len; i++)
    shutdown (((Member *) pool->members->pdata[i])->link->socket, SHUT_RDWR);
  for (guint i = 0; i < pool->members->len; i++)
    vmctl_link_await_exit (((Member *) pool->members->pdata[i])->link);
}

int
main (void)
{
  /* Its descriptors are the pool's lock, which is held to the end, and the listening socket. */
  g_autoptr (VmctlMessage) orders =
      vmctl_message_receive (VMCTL_HELPER_FD, VMCTL_NO_DEADLINE, NULL, NULL);

  if (orders == NULL || orders->n_fds != 2)
    return 1;
  close (VMCTL_HELPER_FD);

  JsonObject *vm = vmctl_json_object (orders->body, "vm");
  Pool pool = { orders->body,
                vm,
                { vmctl_json_dup_bytes (orders->body, "config"),
                  vmctl_json_dup_bytes (vm, "data") },
                g_ptr_array_new_with_free_func (free_member),
                g_array_new (FALSE, FALSE, sizeof (int)) };

  g_array_set_clear_func (pool.waiting, (GDestroyNotify) vmctl_close);
  json_object_set_boolean_member (vm, "warm", TRUE);
  json_object_set_boolean_member (vm, "view", TRUE);
  g_unix_signal_add (SIGTERM, end, &pool);
  g_unix_fd_add (orders->fds[1], G_IO_IN, on_connection, &pool);
  watch_image (&pool);
  schedule_fill (&pool, vmctl_json_bool (pool.orders, "at_once") ? 0 : REFILL_DELAY_MS);
  while (!pool.over)
    g_main_context_iteration (NULL, TRUE);

  vmctl_close (&orders->fds[1]);
  dismiss (&pool);
  return pool.failure != NULL;
}
