/* `vmctl-guest keep`: puts the host's kept files in place, and sends each back when it changes. */
#include "guest/guest.h"

#include "guest/inside.h"
#include "ipc/kept-wire.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* How long a changed file waits before it is sent: a login hardly at all, and a transcript, which
 * grows with every word, for longer. */
#define URGENT_MS 50
#define SLOW_MS 3000
#define EVENTS (IN_CLOSE_WRITE | IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR)

typedef enum
{
  SCAN_FIRST,
  SCAN_URGENT,
  SCAN_ALL
} Scan;

typedef struct
{
  VmctlBytes watched;
  int inotify;
  void *known; /* A tree of Known. */
  Scan scan;
} Watcher;

/* A file as the host has it. */
typedef struct
{
  char *path;
  struct stat status;
} Known;

static int
compare_known (const void *one, const void *other)
{
  return strcmp (((const Known *) one)->path, ((const Known *) other)->path);
}

static Known *
find_known (Watcher *watcher, const char *path)
{
  Known **found = tfind (&(Known){ (char *) path }, &watcher->known, compare_known);

  if (found != NULL)
    return *found;

  Known *known = calloc (1, sizeof *known);

  if (known == NULL || (known->path = strdup (path)) == NULL
      || tsearch (known, &watcher->known, compare_known) == NULL)
    abort ();
  return known;
}

static bool
is_same (const struct stat *one, const struct stat *other)
{
  return one->st_ino == other->st_ino && one->st_size == other->st_size
         && memcmp (&one->st_ctim, &other->st_ctim, sizeof one->st_ctim) == 0;
}

/* Asks for a lease, which the kernel refuses while a file is open for writing. */
static bool
is_being_written (int fd)
{
  if (fcntl (fd, F_SETLEASE, F_RDLCK) < 0)
    return errno == EAGAIN;
  fcntl (fd, F_SETLEASE, F_UNLCK);
  return false;
}

/* A file that is too large is sent as its path alone, so that the host can tell the user. */
static bool
send_file (const Watcher *watcher, const char *path, const struct stat *status)
{
  if (status->st_size > VMCTL_KEPT_MAX_FILE)
    return vmctl_kept_send (STDOUT_FILENO, VMCTL_FRAME_CLOSE, 0, path, (VmctlBytes){ 0 });

  int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  char *content = fd >= 0 && (watcher->scan != SCAN_URGENT || !is_being_written (fd))
                      ? malloc ((size_t) status->st_size + 1)
                      : NULL;
  bool sent = content != NULL && read (fd, content, (size_t) status->st_size) == status->st_size
              && vmctl_kept_send (STDOUT_FILENO, VMCTL_FRAME_DATA, (uint32_t) status->st_mtime,
                                  path, (VmctlBytes){ content, (size_t) status->st_size });

  free (content);
  if (fd >= 0)
    close (fd);
  return sent;
}

static void
look_at (Watcher *watcher, const char *path)
{
  Known *known = find_known (watcher, path);
  struct stat status = { 0 };

  if (lstat (path, &status) < 0 || !S_ISREG (status.st_mode))
    status = (struct stat){ 0 };
  if (strlen (path) >= VMCTL_KEPT_MAX_PATH || is_same (&status, &known->status))
    return;
  if (watcher->scan == SCAN_FIRST
      || (status.st_ino != 0
              ? send_file (watcher, path, &status)
              : vmctl_kept_send (STDOUT_FILENO, VMCTL_FRAME_END, 0, path, (VmctlBytes){ 0 })))
    known->status = status;
}

/* Watches every folder above @path, since any of them may not exist yet. */
static void
watch_parents (const Watcher *watcher, const char *path)
{
  char folder[VMCTL_KEPT_MAX_PATH];

  inotify_add_watch (watcher->inotify, ".", EVENTS);
  for (const char *slash = strchr (path, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    {
      snprintf (folder, sizeof folder, "%.*s", (int) (slash - path), path);
      inotify_add_watch (watcher->inotify, folder, EVENTS);
    }
}

static void
look_below (Watcher *watcher, const char *root, const char *name)
{
  FTS *walk =
      fts_open ((char *[]){ (char *) root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
  const FTSENT *entry = NULL;

  while (walk != NULL && (entry = fts_read (walk)) != NULL)
    if (entry->fts_info == FTS_D)
      inotify_add_watch (watcher->inotify, entry->fts_path, EVENTS);
    else if (entry->fts_info == FTS_F && fnmatch (name, entry->fts_name, 0) == 0)
      look_at (watcher, entry->fts_path);
  if (walk != NULL)
    fts_close (walk);
}

static void
scan (Watcher *watcher, Scan kind)
{
  const char *path = NULL;

  watcher->scan = kind;
  for (VmctlBytes rest = watcher->watched; (path = vmctl_fields_next (&rest, "urgent")) != NULL;)
    {
      watch_parents (watcher, path);
      look_at (watcher, path);
    }
  for (VmctlBytes rest = watcher->watched;
       kind != SCAN_URGENT && (path = vmctl_fields_next (&rest, "root")) != NULL;)
    {
      watch_parents (watcher, path);
      look_below (watcher, path, vmctl_fields_next (&rest, "name"));
    }
}

static void
restore (const VmctlFrame *frame)
{
  VmctlBytes content = { 0 };
  const char *path = vmctl_kept_split (frame, &content);

  if (path == NULL)
    return;
  files_make_parents (path);

  int fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  if (fd < 0 || write (fd, content.data, content.size) != (ssize_t) content.size)
    exit (1);
  /* An agent finds its latest conversation by the files' times. */
  futimens (fd, (struct timespec[]){ { frame->id }, { frame->id } });
  close (fd);
}

static int64_t
now_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The time until @time, as a timeout for poll(). A @time of 0 means never. */
static int
ms_until (int64_t time)
{
  int64_t left = time - now_ms ();

  return time == 0 ? -1 : (int) (left > 0 ? left : 0);
}

/* Sends each change, until the host ends its half of the stream. */
static void
follow (Watcher *watcher)
{
  struct pollfd fds[] = { { .fd = STDIN_FILENO, .events = POLLIN },
                          { .fd = watcher->inotify, .events = POLLIN } };
  char events[65536];
  int64_t due = 0;

  while (poll (fds, 2, ms_until (due)) >= 0 && fds[0].revents == 0)
    {
      bool is_due = due != 0 && due <= now_ms ();

      if (is_due)
        due = 0;
      if (fds[1].revents != 0)
        {
          poll (fds, 1, URGENT_MS);
          while (read (watcher->inotify, events, sizeof events) > (ssize_t) sizeof events / 2)
            ;
          if (due == 0)
            due = now_ms () + SLOW_MS;
        }
      scan (watcher, is_due ? SCAN_ALL : SCAN_URGENT);
    }
}

int
keep_main (void)
{
  vmctl_autobuffer VmctlBuffer buffer = { 0 };
  VmctlFrame frame = { 0 };
  Owner owner = inside_find_owner ();

  signal (SIGIO, SIG_IGN);
  /* The real user stays root, so that the agent's `kill -1` doesn't end this process. */
  if (setegid (owner.group) < 0 || seteuid (owner.user) < 0)
    return 1;
  while (vmctl_kept_receive (STDIN_FILENO, &buffer, &frame) && frame.type == VMCTL_FRAME_DATA)
    restore (&frame);

  Watcher watcher = { frame.payload, inotify_init1 (IN_CLOEXEC | IN_NONBLOCK) };

  if (frame.type != VMCTL_FRAME_CALL)
    return 1;
  scan (&watcher, SCAN_FIRST);
  vmctl_kept_send (STDOUT_FILENO, VMCTL_FRAME_REPLY, 0, NULL, (VmctlBytes){ 0 });
  follow (&watcher);
  scan (&watcher, SCAN_ALL);
  return 0;
}
