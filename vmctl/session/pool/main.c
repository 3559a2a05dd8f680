/* vmctl-pool: keeps one agent's warm VMs; see session/warm.h. The pool is the owner of their
 * supervisors, so they end when the pool does, even if it is killed. */
#include "base/fd.h"
#include "base/files.h"
#include "ipc/message.h"
#include "session/warm.h"

#include <glib-unix.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A replacement waits this long, so that it doesn't slow down the start that it makes up for. */
#define REFILL_DELAY_MS 1000

/* The snapshot can also go stale with no change in vmctl's folders, as with a new QEMU. */
#define STALE_CHECK_SECONDS 60
#define MAX_FAILURES 3

typedef struct
{
  const VmctlPoolSetup *setup;
  VmctlStore store;
  GPtrArray *members; /* Oldest first. */
  gpointer starting;  /* The last member, while it is not ready yet. */
  GArray *waiting;    /* The sockets of the clients that wait for all VMs to be ready. */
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
  return pool->members->len - (pool->starting != NULL ? 1 : 0);
}

static gboolean
fits (const Pool *pool, const VmctlPrepare *wanted)
{
  const VmctlPrepare *vm = pool->setup->prepare;

  return wanted != NULL && g_str_equal (wanted->layer, vm->layer) && wanted->memory == vm->memory
         && wanted->cpus == vm->cpus;
}

static void
send_status (const Pool *pool, int socket, const VmctlPrepare *wanted)
{
  VmctlPoolStatus status = { count_ready (pool), fits (pool, wanted) };

  vmctl_send (socket, &vmctl_pool_status_type, &status, NULL, 0, NULL);
}

static gboolean
end (gpointer pool)
{
  ((Pool *) pool)->over = TRUE;
  return G_SOURCE_CONTINUE;
}

/* A pool that is being filled is not idle: the time counts from when its last VM became ready. */
static gboolean
on_idle (gpointer data)
{
  Pool *pool = data;

  pool->over |= pool->refill == 0 && pool->starting == NULL;
  return G_SOURCE_CONTINUE;
}

static void
postpone_expiry (Pool *pool)
{
  gint64 seconds = pool->setup->wish.idle;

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
  g_autoptr (VmctlMessage) message = vmctl_receive (socket, NULL, 0, NULL, &error);

  if (member == pool->starting)
    pool->starting = NULL;
  if (message != NULL)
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
  VmctlLink *link = vmctl_link_spawn (*pool->setup->prepare, NULL, &error);

  if (link == NULL)
    {
      note_failure (pool, error);
      return;
    }

  Member *member = g_memdup2 (&(Member){ pool, link }, sizeof (Member));

  member->watch = vmctl_watch_fd (NULL, link->socket, G_IO_IN, on_member_message, member);
  g_ptr_array_add (pool->members, member);
  pool->starting = member;
}

/* Starts one VM at a time, which leaves the other cores to the sessions. */
static gboolean
fill (gpointer data)
{
  Pool *pool = data;

  pool->refill = 0;
  if (pool->starting != NULL)
    return G_SOURCE_REMOVE;
  if (pool->members->len < pool->setup->wish.count)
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
give (Pool *pool, int socket, const VmctlPrepare *wanted)
{
  const Member *member =
      count_ready (pool) > 0 && fits (pool, wanted) ? pool->members->pdata[0] : NULL;

  if (member == NULL)
    return;
  if (vmctl_send (member->link->socket, NULL, NULL, NULL, 0, NULL))
    vmctl_send (socket, NULL, NULL, (int[]){ member->link->socket, member->link->supervisor }, 2,
                NULL);
  g_ptr_array_remove_index (pool->members, 0);
  postpone_expiry (pool);
  schedule_fill (pool, REFILL_DELAY_MS);
}

static gboolean
check_image (gpointer data)
{
  Pool *pool = data;

  pool->over |= !vmctl_agent_has_snapshot (&pool->store, pool->setup->agent,
                                           pool->setup->prepare->kvm, pool->setup->prepare->layer);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_request (int fd, GIOCondition condition, gpointer data)
{
  Pool *pool = data;
  vmctl_autofd int socket = fd;
  g_autoptr (VmctlPoolRequest) request =
      vmctl_receive_value (socket, &vmctl_pool_request_type, 0, NULL, NULL);

  if (request == NULL)
    return G_SOURCE_REMOVE;
  if (request->op == VMCTL_POOL_TAKE)
    give (pool, socket, request->wanted);
  else if (request->op == VMCTL_POOL_STOP)
    {
      /* The answer is a pidfd, so that the client can wait for the pool's end. */
      vmctl_autofd int self = pidfd_open (getpid (), 0);

      vmctl_send (socket, NULL, NULL, &self, 1, NULL);
      pool->over = TRUE;
    }
  else if (request->op == VMCTL_POOL_FILL)
    {
      g_array_append_val (pool->waiting, socket);
      socket = -1;
      postpone_expiry (pool);
      schedule_fill (pool, 0);
    }
  else if (check_image (pool) && !pool->over)
    send_status (pool, socket, request->wanted);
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
    vmctl_send_error (g_array_index (pool->waiting, int, i), pool->failure);
  VMCTL_FOREACH (Member, member, pool->members)
    shutdown (member->link->socket, SHUT_RDWR);
  VMCTL_FOREACH (Member, member, pool->members)
    vmctl_link_await_exit (member->link);
}

int
main (void)
{
  /* The message is kept to the end, since one of its descriptors is the pool's lock. */
  g_autoptr (VmctlMessage) message =
      vmctl_receive (VMCTL_HELPER_FD, &vmctl_pool_setup_type, VMCTL_NO_DEADLINE, NULL, NULL);

  if (message == NULL || message->n_fds != 2)
    return 1;
  close (VMCTL_HELPER_FD);

  const VmctlPoolSetup *setup = message->value;
  Pool pool = { setup,
                { setup->config, setup->prepare->data },
                g_ptr_array_new_with_free_func (free_member),
                .waiting = g_array_new (FALSE, FALSE, sizeof (int)) };

  g_array_set_clear_func (pool.waiting, (GDestroyNotify) vmctl_close);
  g_unix_signal_add (SIGTERM, end, &pool);
  g_unix_fd_add (message->fds[1], G_IO_IN, on_connection, &pool);
  watch_image (&pool);
  schedule_fill (&pool, setup->at_once ? 0 : REFILL_DELAY_MS);
  while (!pool.over)
    g_main_context_iteration (NULL, TRUE);

  vmctl_close (&message->fds[1]);
  dismiss (&pool);
  return pool.failure != NULL;
}
