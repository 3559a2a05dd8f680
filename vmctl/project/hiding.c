/* Decides whether a file is hidden. */
#include "project/hiding.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

#define KEY_MARK "PRIVATE KEY"
#define SMALLEST_KEY 40
#define LARGEST_KEY_FILE 65536
#define MAX_REMEMBERED 250000
/* Some file systems count time in steps of two seconds, so a newer file may change unnoticed. */
#define SETTLED_SECONDS 3

/* One version of a file. */
typedef struct
{
  guint64 inode; /* First, since the hash table hashes it. */
  guint64 device;
  gint64 size;
  struct timespec ctime;
} Version;

struct VmctlHiding
{
  const VmctlShare *share;
  VmctlTracked *tracked;
  GPtrArray *formats;
  GStrv uncompiled;     /* The share's key formats that are not among those yet. */
  GHashTable *harmless; /* The Versions that hold no key. */
  GHashTable *blobs;    /* The VmctlGitBlobs of those that were compared with git's. */
  char head[LARGEST_KEY_FILE];
};

static gboolean
is_same_version (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Version)) == 0;
}

VmctlHiding *
vmctl_hiding_new (const VmctlShare *share, VmctlTracked *tracked)
{
  VmctlHiding *hiding = g_new0 (VmctlHiding, 1);

  hiding->share = share;
  hiding->tracked = tracked;
  hiding->formats = g_ptr_array_new_with_free_func ((GDestroyNotify) g_regex_unref);
  hiding->uncompiled = share->rules.key_formats;
  hiding->harmless = g_hash_table_new_full (g_int64_hash, is_same_version, g_free, NULL);
  hiding->blobs = g_hash_table_new_full (g_int64_hash, is_same_version, g_free, g_free);
  return hiding;
}

void
vmctl_hiding_free (VmctlHiding *hiding)
{
  g_ptr_array_unref (hiding->formats);
  g_hash_table_unref (hiding->harmless);
  g_hash_table_unref (hiding->blobs);
  g_free (hiding);
}

GRegex *
vmctl_hiding_compile_format (const char *format, GRegexCompileFlags flags, GError **error)
{
  return g_regex_new (format, flags | G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_EXTENDED, 0, error);
}

/* Gives the number of bytes, or -1 with errno set. */
static ssize_t
read_start (int dir, const char *name, char *bytes, gsize size, struct stat *status)
{
  VmctlFdPath itself = vmctl_fd_path (dir);
  const char *path = name != NULL ? name : itself.text;
  int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC | (name != NULL ? O_NOFOLLOW : 0);
  /* The guest has not read the file, so its time of access should stay. Only its owner may ask for
   * that. */
  vmctl_autofd int fd = openat (dir, path, flags | O_NOATIME);

  if (fd < 0 && errno == EPERM)
    fd = openat (dir, path, flags);
  return fd >= 0 && fstat (fd, status) == 0 ? read (fd, bytes, size) : -1;
}

static gboolean
holds_mark (VmctlHiding *hiding, int dir, const char *name)
{
  struct stat status;
  ssize_t size = read_start (dir, name, hiding->head, sizeof hiding->head, &status);

  return size < 0 || memmem (hiding->head, (size_t) size, KEY_MARK, strlen (KEY_MARK)) != NULL;
}

/* Turns UTF-16, which PowerShell writes, into the ASCII of a key. Gives the new size. */
static gsize
narrow (char *text, gsize size)
{
  gsize kept = 0;

  if (!vmctl_text_has_utf16_mark (text, size))
    return size;
  for (gsize i = 2; i < size; i++)
    if (text[i] != '\0')
      text[kept++] = text[i];
  return kept;
}

static gboolean
head_is_key (VmctlHiding *hiding, gsize size)
{
  if (size == strlen (VMCTL_HIDING_PLACEHOLDER)
      && memcmp (hiding->head, VMCTL_HIDING_PLACEHOLDER, size) == 0)
    return TRUE;
  /* Compiled at the first search, which many sessions never make. */
  for (; *hiding->uncompiled != NULL; hiding->uncompiled++)
    {
      GRegex *format = vmctl_hiding_compile_format (*hiding->uncompiled, G_REGEX_OPTIMIZE, NULL);

      if (format != NULL)
        g_ptr_array_add (hiding->formats, format);
    }
  size = narrow (hiding->head, size);
  VMCTL_FOREACH (GRegex, format, hiding->formats)
    {
      g_autoptr (GError) failure = NULL;

      if (g_regex_match_full (format, hiding->head, (gssize) size, 0, 0, NULL, &failure)
          || failure != NULL)
        return TRUE;
    }
  return FALSE;
}

gboolean
vmctl_hiding_finds_key (VmctlHiding *hiding, const VmctlState *file, int dir, const char *name)
{
  Version version = { file->inode, file->device, file->size, file->ctime };
  struct stat status;

  if (!S_ISREG (file->mode) || file->size < SMALLEST_KEY || file->size > LARGEST_KEY_FILE
      || g_hash_table_contains (hiding->harmless, &version))
    return FALSE;

  ssize_t size = read_start (dir, name, hiding->head, sizeof hiding->head, &status);

  /* A file that is gone, or closed to the user, is closed to the guest as well. */
  if (size < 0)
    return errno != ENOENT && errno != EACCES;
  if (head_is_key (hiding, (gsize) size))
    return TRUE;
  if (g_hash_table_size (hiding->harmless) >= MAX_REMEMBERED)
    g_hash_table_remove_all (hiding->harmless);
  /* Remember the file that was read, since the host may just have put another in its place. */
  version = (Version){ status.st_ino, status.st_dev, status.st_size, status.st_ctim };
  if (status.st_ctim.tv_sec + SETTLED_SECONDS <= time (NULL))
    g_hash_table_add (hiding->harmless, g_memdup2 (&version, sizeof version));
  return FALSE;
}

static char *
digest_of (int dir, const char *name, gint64 size)
{
  /* One byte more, in case the file has grown. */
  g_autofree char *bytes = g_malloc ((gsize) size + 1);
  struct stat status;
  ssize_t count = read_start (dir, name, bytes, (gsize) size + 1, &status);

  return count == size ? vmctl_digest (bytes, (gsize) size) : g_strdup ("");
}

static gboolean
is_earlier_guests (VmctlHiding *hiding, const VmctlState *file, int dir, const char *name)
{
  g_autofree char *digest = NULL;

  if (!S_ISREG (file->mode) || file->size > VMCTL_HIDING_LARGEST_OWN)
    return FALSE;
  VMCTL_FOREACH (VmctlOwnFile, own, hiding->share->own_files)
    {
      if (own->size == file->size && digest == NULL)
        digest = digest_of (dir, name, file->size);
      if (own->size == file->size && g_str_equal (digest, own->digest))
        return TRUE;
    }
  return FALSE;
}

/* NULL if the file has changed its size since @file was read. */
static GBytes *
read_whole (const VmctlState *file, int dir, const char *name, struct stat *status)
{
  gsize room = (gsize) file->size + 1;
  g_autofree char *bytes = g_malloc (room);
  ssize_t count = S_ISLNK (file->mode) ? readlinkat (dir, name != NULL ? name : "", bytes, room)
                                       : read_start (dir, name, bytes, room, status);

  return count == file->size ? g_bytes_new_take (g_steal_pointer (&bytes), (gsize) count) : NULL;
}

static VmctlGitBlobs
find_blobs (VmctlHiding *hiding, const VmctlState *file, int dir, const char *name, gsize id_size)
{
  Version version = { file->inode, file->device, file->size, file->ctime };
  const VmctlGitBlobs *known = g_hash_table_lookup (hiding->blobs, &version);
  struct stat status = { 0 };

  if (known != NULL)
    return *known;

  g_autoptr (GBytes) content = read_whole (file, dir, name, &status);
  VmctlGitBlobs blobs = vmctl_git_blobs_of (file->mode, content, id_size);

  if (g_hash_table_size (hiding->blobs) >= MAX_REMEMBERED)
    g_hash_table_remove_all (hiding->blobs);
  version = (Version){ status.st_ino, status.st_dev, status.st_size, status.st_ctim };
  if (content != NULL && S_ISREG (status.st_mode)
      && status.st_ctim.tv_sec + SETTLED_SECONDS <= time (NULL))
    g_hash_table_insert (hiding->blobs, g_memdup2 (&version, sizeof version),
                         g_memdup2 (&blobs, sizeof blobs));
  return blobs;
}

/* Whether git has the file just as it is, and not by the guest's doing: a guest could stage one
 * guess after another. A folder only leads to what git has in it. */
static gboolean
is_in_git (VmctlHiding *hiding, const char *path, const VmctlState *file, int dir, const char *name)
{
  if (hiding->tracked == NULL || S_ISDIR (file->mode))
    return hiding->tracked != NULL && vmctl_tracked_has_folder (hiding->tracked, path);

  const VmctlTrackedFile *tracked =
      vmctl_tracked_has (hiding->tracked, path) ? vmctl_tracked_find (hiding->tracked, path) : NULL;

  if (tracked == NULL || (tracked->users.mode & S_IFMT) != (file->mode & S_IFMT)
      || !(S_ISREG (file->mode) || S_ISLNK (file->mode)) || file->size > VMCTL_GIT_MAX_BLOB)
    return FALSE;

  VmctlGitBlobs blobs = find_blobs (hiding, file, dir, name, tracked->users.id.size);

  return vmctl_git_blobs_have (&blobs, &tracked->users.id);
}

/* The index's record of a file spares the search of most. */
static gboolean
is_unchanged (VmctlHiding *hiding, const char *path, const VmctlState *file)
{
  return hiding->tracked != NULL
         && vmctl_tracked_is_unchanged (hiding->tracked, path, file->ctime, file->size);
}

static VmctlSecrecy
find_reason (VmctlHiding *hiding, VmctlSecrecy secrecy, const char *path, const VmctlState *file,
             int dir, const char *name)
{
  if (secrecy & VMCTL_HIDDEN)
    return VMCTL_HIDDEN;
  if ((secrecy & VMCTL_HIDDEN_IF_MARKED) && S_ISREG (file->mode) && holds_mark (hiding, dir, name))
    return VMCTL_HIDDEN_IF_MARKED;
  if (!(secrecy & VMCTL_UNLESS_TRACKED))
    return VMCTL_SHOWN;
  if (!(secrecy & VMCTL_HIDDEN_CREDENTIAL)
      && (is_unchanged (hiding, path, file) || !vmctl_hiding_finds_key (hiding, file, dir, name)))
    return VMCTL_SHOWN;
  return is_earlier_guests (hiding, file, dir, name) ? VMCTL_SHOWN : secrecy & VMCTL_UNLESS_TRACKED;
}

VmctlSecrecy
vmctl_hiding_decide (VmctlHiding *hiding, VmctlSecrecy secrecy, const char *path,
                     const VmctlState *file, int dir, const char *name)
{
  VmctlSecrecy reason = find_reason (hiding, secrecy, path, file, dir, name);

  return reason == VMCTL_SHOWN || is_in_git (hiding, path, file, dir, name) ? VMCTL_SHOWN : reason;
}
