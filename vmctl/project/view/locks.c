/* Keeps host and guest from using one database at once. */
#include "project/view/locks.h"

#include "base/fd.h"
#include "project/loops.h"
#include "project/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>

/* How long vmctl-guest may take to lock a file, or be silent while it has the lock. */
#define MIRROR_SECONDS 5
/* How long its lock waits for the open that was interrupted. */
#define RETRY_SECONDS 1
#define RETRY_PAUSE_MICROSECONDS 1000
/* The guest keeps a file's size for a second, and file times may be coarse. */
#define CACHED_SECONDS 3

typedef enum
{
  UNLOCKED,
  SHARED,
  EXCLUSIVE,
} Level;

/* One file that the guest has open, or waits for. */
typedef struct
{
  guint64 number; /* vmctl_nodes_number() of the file. */
  char *path;
  int fd; /* Holds the host's locks; -1 while UNLOCKED. */
  Level level;
  guint handles[EXCLUSIVE + 1]; /* How many need each level. */
  gboolean is_sqlite;
  int watch;               /* For the host's opens; 0 with none. */
  gboolean was_handled;    /* The guest has opened or closed it since its events were read. */
  gboolean is_just_opened; /* The last of those events is an open. */
  /* Times on the monotonic clock, all 0 unless the guest is kept out. */
  gint64 mirror_due;     /* vmctl-guest was asked for its lock, and has until then. */
  gint64 mirrored_until; /* vmctl-guest has its lock. */
  gint64 retry_due;      /* An open was interrupted, and may be repeated until then. */
} Claim;

typedef struct
{
  Claim *claim;
  Level level;
  gboolean is_companion; /* The descriptor is of a file beside the claimed one. */
} Handle;

struct VmctlLocks
{
  VmctlView *view;
  GHashTable *claims;  /* By number. */
  GHashTable *handles; /* By descriptor. */
  GHashTable *watched; /* The claims, by watch. */
  int inotify;         /* -1 until it is needed. */
};

VmctlLocks *
vmctl_locks_new (VmctlView *view)
{
  VmctlLocks locks = { view, g_hash_table_new (g_int64_hash, g_int64_equal),
                       g_hash_table_new_full (NULL, NULL, NULL, g_free),
                       g_hash_table_new (NULL, NULL), -1 };

  /* The kernel sends it to the holder of a lease. */
  signal (SIGIO, SIG_IGN);
  return g_memdup2 (&locks, sizeof locks);
}

/* Opens the regular file that the guest sees at @path, and gives its *@number. */
static int
open_file (VmctlView *view, const char *path, int flags, guint64 *number)
{
  g_autofree char *place = vmctl_shadows_locate (view->shadows, path);
  vmctl_autofd int fd = vmctl_open_beneath (view->root, place, O_PATH);
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0 || !S_ISREG (status.st_mode))
    return -1;
  *number = vmctl_nodes_number (view->nodes, status.st_dev, status.st_ino, status.st_mode);
  return vmctl_reopen (fd, flags);
}

/* A file system that has no locks is no obstacle. */
static gboolean
set_locks (int fd, Level level)
{
  struct flock whole = { .l_type = (short[]){ F_UNLCK, F_RDLCK, F_WRLCK }[level] };

  return (fcntl (fd, F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES))
         && (flock (fd, (int[]){ LOCK_UN, LOCK_SH, LOCK_EX }[level] | LOCK_NB) == 0
             || errno != EWOULDBLOCK);
}

static void
let_go (Claim *claim)
{
  if (claim->fd >= 0)
    set_locks (claim->fd, UNLOCKED);
  vmctl_close (&claim->fd);
  claim->level = UNLOCKED;
}

/* Raises @claim to @level through @fd, which is open as that level needs. */
static gboolean
take (Claim *claim, int fd, Level level)
{
  if (claim->level >= level)
    return TRUE;
  if (claim->fd >= 0 && vmctl_sqlite_is_locked (claim->fd))
    return FALSE;

  vmctl_autofd int copy = vmctl_dup (fd);

  /* The claim's shared lock would stand in the way of its exclusive one. */
  if (claim->fd >= 0)
    set_locks (claim->fd, UNLOCKED);
  if (copy < 0 || !set_locks (copy, level))
    {
      set_locks (fd, UNLOCKED);
      if (claim->fd >= 0 && !set_locks (claim->fd, claim->level))
        let_go (claim);
      return FALSE;
    }
  vmctl_close (&claim->fd);
  claim->fd = g_steal_fd (&copy);
  claim->level = level;
  claim->was_handled = TRUE;
  return TRUE;
}

static Level
needed_level (const Claim *claim)
{
  if (claim->handles[EXCLUSIVE] > 0)
    return EXCLUSIVE;
  return claim->handles[SHARED] > 0 ? SHARED : UNLOCKED;
}

static Claim *
get_claim (VmctlLocks *locks, guint64 number, const char *path)
{
  Claim *claim = g_hash_table_lookup (locks->claims, &number);

  if (claim == NULL)
    {
      claim = g_memdup2 (&(Claim){ number, .fd = -1 }, sizeof *claim);
      g_hash_table_insert (locks->claims, &claim->number, claim);
    }
  g_free (claim->path);
  claim->path = g_strdup (path);
  return claim;
}

static void
unwatch (VmctlLocks *locks, Claim *claim)
{
  if (g_hash_table_remove (locks->watched, GINT_TO_POINTER (claim->watch)))
    inotify_rm_watch (locks->inotify, claim->watch);
  claim->watch = 0;
}

/* Gives up what no handle needs, which may be all of @claim. */
static void
ease (VmctlLocks *locks, Claim *claim)
{
  Level level = needed_level (claim);

  if (level == SHARED && claim->level == EXCLUSIVE && set_locks (claim->fd, SHARED))
    claim->level = SHARED;
  if (level != UNLOCKED)
    return;
  let_go (claim);
  unwatch (locks, claim);
  claim->is_sqlite = FALSE;
  if (claim->mirror_due != 0 || claim->mirrored_until != 0)
    return;
  g_hash_table_remove (locks->claims, &claim->number);
  g_free (claim->path);
  g_free (claim);
}

static void
attach (VmctlLocks *locks, int fd, Handle handle)
{
  handle.claim->handles[handle.level]++;
  g_hash_table_insert (locks->handles, GINT_TO_POINTER (fd), g_memdup2 (&handle, sizeof handle));
}

static void
note_handling (VmctlLocks *locks, const VmctlNode *node)
{
  Claim *claim = g_hash_table_lookup (locks->claims, &node->number);

  if (claim != NULL)
    claim->was_handled = TRUE;
}

void
vmctl_locks_close (VmctlLocks *locks, const VmctlNode *node, int fd)
{
  const Handle *handle = g_hash_table_lookup (locks->handles, GINT_TO_POINTER (fd));

  note_handling (locks, node);
  if (handle == NULL)
    return;
  handle->claim->handles[handle->level]--;
  ease (locks, handle->claim);
  g_hash_table_remove (locks->handles, GINT_TO_POINTER (fd));
}

static gboolean
refuse (VmctlLocks *locks, const char *path)
{
  return vmctl_view_refuse (locks->view, VMCTL_REFUSAL_DATABASE_BUSY, path, EBUSY);
}

/* The view can't see a host's program being told that the database is locked. It reports one that
 * has the file open, or opens it: the kernel grants a lease only to a file's sole user. */
static void
watch_database (VmctlLocks *locks, Claim *claim, const VmctlNode *node)
{
  if (claim->is_sqlite || claim->fd < 0)
    return;
  claim->is_sqlite = TRUE;
  if (claim->level == EXCLUSIVE && g_slist_length (node->descriptors) == 1
      && fcntl (claim->fd, F_SETLEASE, F_WRLCK) < 0 && errno == EAGAIN)
    refuse (locks, claim->path);
  fcntl (claim->fd, F_SETLEASE, F_UNLCK);
  if (locks->inotify < 0)
    locks->inotify = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC);
  claim->watch = MAX (
      inotify_add_watch (locks->inotify, vmctl_fd_path (claim->fd).text, IN_OPEN | IN_CLOSE), 0);
  if (claim->watch != 0)
    g_hash_table_insert (locks->watched, GINT_TO_POINTER (claim->watch), claim);
}

int
vmctl_locks_get_fd (VmctlLocks *locks)
{
  return g_hash_table_size (locks->watched) > 0 ? locks->inotify : -1;
}

/* inotify doesn't say who opened a file. But what the view opens for its own work, it only reads,
 * and has closed by now. */
void
vmctl_locks_take_opens (VmctlLocks *locks, gboolean by_host)
{
  struct inotify_event events[64]; /* Those of a file have no name. */
  ssize_t size = 0;

  if (vmctl_locks_get_fd (locks) < 0)
    return;
  while ((size = read (locks->inotify, events, sizeof events)) > 0)
    for (gsize i = 0; i < (gsize) size / sizeof *events; i++)
      {
        Claim *claim = g_hash_table_lookup (locks->watched, GINT_TO_POINTER (events[i].wd));

        if (claim == NULL || claim->was_handled)
          continue;
        claim->is_just_opened = (events[i].mask & IN_OPEN) != 0;
        if (events[i].mask & (by_host ? IN_OPEN : IN_CLOSE_WRITE))
          refuse (locks, claim->path);
      }
  VMCTL_FOREACH_PAIR (watch, value, locks->watched)
    {
      Claim *claim = value;

      if (claim->is_just_opened)
        refuse (locks, claim->path);
      claim->was_handled = claim->is_just_opened = FALSE;
    }
}

static gboolean
interrupt (void)
{
  g_usleep (RETRY_PAUSE_MICROSECONDS);
  errno = EINTR;
  return FALSE;
}

/* SQLite would write by the size that the guest's kernel remembers. If the host has changed that
 * since, this has the guest look again. */
static gboolean
check_size_is_known (VmctlView *view, const VmctlNode *node, const char *path, int fd)
{
  struct stat status;

  if (fstat (fd, &status) < 0)
    return FALSE;

  VmctlState now = vmctl_state_of (&status);

  if (now.size == node->shown_size || node->is_shadow
      || now.ctime.tv_sec + CACHED_SECONDS < time (NULL)
      || vmctl_recorder_left (view->recorder, path, &now) != NULL)
    return TRUE;
  vmctl_view_send (VMCTL_VIEW_SAVED, path);
  return interrupt ();
}

/* Whether the guest's kernel has the host's lock by now, so that the open may succeed. */
static gboolean
await_mirror (VmctlLocks *locks, Claim *claim)
{
  gint64 now = g_get_monotonic_time ();

  refuse (locks, claim->path);
  if (now < claim->mirrored_until)
    return TRUE;
  if (claim->mirror_due == 0 || now > claim->retry_due)
    {
      claim->mirror_due = vmctl_deadline (MIRROR_SECONDS);
      vmctl_view_send (VMCTL_VIEW_LOCKED, claim->path);
    }
  claim->retry_due = vmctl_deadline (RETRY_SECONDS);
  if (now < claim->mirror_due)
    return interrupt ();
  claim->mirror_due = claim->mirrored_until = 0;
  errno = EBUSY;
  return FALSE;
}

gboolean
vmctl_locks_answer (VmctlLocks *locks, const VmctlNode *node)
{
  Claim *claim = g_hash_table_lookup (locks->claims, &node->number);

  if (claim == NULL)
    return TRUE;

  Level level = needed_level (claim);
  gboolean is_needed = level == UNLOCKED && g_get_monotonic_time () < claim->retry_due;

  for (const GSList *each = node->descriptors; each != NULL && claim->level < level;
       each = each->next)
    {
      const Handle *handle = g_hash_table_lookup (locks->handles, each->data);

      if (handle != NULL && handle->level == level)
        {
          is_needed = !take (claim, GPOINTER_TO_INT (each->data), level);
          break;
        }
    }
  claim->mirror_due = 0;
  claim->mirrored_until = is_needed ? vmctl_deadline (MIRROR_SECONDS) : 0;
  if (!is_needed)
    ease (locks, claim);
  errno = EBUSY;
  return !is_needed;
}

static gboolean
open_own (VmctlLocks *locks, const VmctlNode *node, const char *path, int fd, Level level)
{
  Claim *claim = get_claim (locks, node->number, path);
  /* Handles that wait have stale pages, and get in only with vmctl-guest's help. */
  gboolean waits =
      claim->level < needed_level (claim) || g_get_monotonic_time () < claim->mirrored_until;
  gboolean is_in = !waits && take (claim, fd, level);
  gboolean is_sqlite = is_in && (level == SHARED || vmctl_sqlite_is_database (fd));
  gboolean may_open = is_in ? !is_sqlite || check_size_is_known (locks->view, node, path, fd)
                            : await_mirror (locks, claim);
  int failure = errno;

  if (may_open)
    {
      claim->retry_due = 0;
      attach (locks, fd, (Handle){ claim, level });
    }
  if (may_open && is_sqlite)
    watch_database (locks, claim, node);
  ease (locks, claim);
  errno = failure;
  return may_open;
}

/* @fd is open on the file with @number. */
static gboolean
is_used_by_host (VmctlLocks *locks, guint64 number, int fd)
{
  const Claim *claim = g_hash_table_lookup (locks->claims, &number);

  return vmctl_sqlite_is_locked (claim != NULL && claim->fd >= 0 ? claim->fd : fd);
}

/* @database is open on the file with @number. */
static gboolean
open_companion (VmctlLocks *locks, const char *path, guint64 number, int database, int fd)
{
  Claim *claim = get_claim (locks, number, path);
  vmctl_autofd int writable = claim->level < EXCLUSIVE ? vmctl_reopen (database, O_RDWR) : -1;
  /* Beside a database that can't be written, a shared lock must do. */
  Level level = writable >= 0 || claim->level == EXCLUSIVE ? EXCLUSIVE : SHARED;
  gboolean is_in = claim->level >= needed_level (claim)
                   && take (claim, writable >= 0 ? writable : database, level);

  if (is_in)
    attach (locks, fd, (Handle){ claim, level, TRUE });
  ease (locks, claim);
  return is_in || refuse (locks, path);
}

gboolean
vmctl_locks_open (VmctlLocks *locks, const VmctlNode *node, int fd, int flags)
{
  gboolean reads_only = (flags & O_ACCMODE) == O_RDONLY;
  g_autofree char *database_name = vmctl_sqlite_name_database (node->name);

  note_handling (locks, node);
  /* Nearly every open ends here, with no system call. */
  if ((flags & O_ACCMODE) == O_WRONLY
      || (reads_only && !vmctl_sqlite_has_size (node->shown_size) && database_name == NULL))
    return TRUE;

  g_autofree char *path = vmctl_nodes_path (node, NULL);
  g_autofree char *database_path = vmctl_sqlite_name_database (path);
  guint64 number = 0;
  vmctl_autofd int database = database_path != NULL && !vmctl_sqlite_is_database (fd)
                                  ? open_file (locks->view, database_path, O_RDONLY, &number)
                                  : -1;

  if (database < 0)
    return (reads_only && !vmctl_sqlite_is_database (fd))
           || open_own (locks, node, path, fd, reads_only ? SHARED : EXCLUSIVE);
  if (!reads_only)
    return open_companion (locks, database_path, number, database, fd)
           && ((flags & O_TRUNC) || check_size_is_known (locks->view, node, path, fd));

  const Claim *claim = g_hash_table_lookup (locks->claims, &number);

  /* A reader that has the database open too is SQLite. One that hasn't is only copying files. */
  return claim == NULL || claim->level != SHARED || !is_used_by_host (locks, number, database)
         || refuse (locks, database_path);
}

gboolean
vmctl_locks_allow_write (VmctlLocks *locks, int fd)
{
  const Handle *handle = g_hash_table_lookup (locks->handles, GINT_TO_POINTER (fd));

  return handle == NULL || handle->claim->level >= handle->level
         || refuse (locks, handle->claim->path);
}

void
vmctl_locks_note_write (VmctlLocks *locks, const VmctlNode *node, int fd, const char *head,
                        gsize size)
{
  const Handle *handle = g_hash_table_lookup (locks->handles, GINT_TO_POINTER (fd));

  if (handle == NULL || handle->is_companion)
    return;

  Claim *claim = handle->claim;

  /* A copy has replaced the file, because it had other hard links or is held. */
  if (claim->number != node->number && !g_hash_table_contains (locks->claims, &node->number))
    {
      let_go (claim);
      unwatch (locks, claim);
      g_hash_table_remove (locks->claims, &claim->number);
      claim->number = node->number;
      claim->is_sqlite = FALSE;
      g_hash_table_insert (locks->claims, &claim->number, claim);
      take (claim, fd, EXCLUSIVE);
    }
  if (vmctl_sqlite_begins (head, size))
    watch_database (locks, claim, node);
}

gboolean
vmctl_locks_allow_path (VmctlLocks *locks, const char *path)
{
  VmctlView *view = locks->view;
  g_autofree char *database_path = vmctl_sqlite_name_database (path);
  guint64 number = 0;
  vmctl_autofd int database =
      database_path != NULL ? open_file (view, database_path, O_RDONLY, &number) : -1;
  struct stat status;

  if (database >= 0 && is_used_by_host (locks, number, database))
    return refuse (locks, database_path);

  vmctl_autofd int own = fstatat (view->root, path, &status, AT_SYMLINK_NOFOLLOW) == 0
                                 && S_ISREG (status.st_mode)
                                 && vmctl_sqlite_has_size (status.st_size)
                             ? open_file (view, path, O_RDONLY, &number)
                             : -1;

  return own < 0 || !is_used_by_host (locks, number, own) || !vmctl_sqlite_is_database (own)
         || refuse (locks, path);
}
