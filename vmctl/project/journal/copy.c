/* Makes the private copy that the guest of a review works on. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "project/journal/worker.h"
#include "project/layout.h"

#include <fcntl.h>

#define LARGEST_SHOWN 5
#define BYTES_PER_NAME 256

typedef struct
{
  VmctlWorker *worker;
  gboolean clones; /* The file system shares blocks, so that the copy takes next to no room. */
  gboolean probed;
  GArray *sizes; /* Of what lies directly in the project. */
} Copy;

typedef struct
{
  const char *name; /* Interned. */
  gint64 bytes;
} Size;

static gboolean
is_mount_point (const Copy *copy, const char *path)
{
  return g_str_has_prefix (path, VMCTL_AREA_PROJECT "/")
         && g_strv_contains ((const char *const *) copy->worker->share->mount_points,
                             strchr (path, '/') + 1);
}

static void
probe (Copy *copy, const char *path, const VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  vmctl_autofd int scratch =
      openat (copy->worker->work, VMCTL_AREA_PROJECT, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

  copy->probed = TRUE;
  copy->clones = vmctl_content_open (copy->worker->target, path, state, &content)
                 && vmctl_content_clone (&content, scratch);
}

static gint64
measure (Copy *copy, const char *path)
{
  VmctlState state;

  if (!vmctl_state_read (copy->worker->target, path, &state) || state.mode == 0
      || is_mount_point (copy, path)
      || vmctl_rules_secrecy (copy->worker->rules, path, S_ISDIR (state.mode)) == VMCTL_HIDDEN)
    return 0;

  g_autoptr (GPtrArray) names =
      S_ISDIR (state.mode) ? vmctl_list_beneath (copy->worker->target, path) : NULL;

  if (!copy->probed && S_ISREG (state.mode) && state.size > 0)
    probe (copy, path, &state);

  gint64 bytes = BYTES_PER_NAME + (copy->clones && S_ISREG (state.mode) ? 0 : state.allocated);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *inner = vmctl_path (path, names->pdata[i]);
      gint64 inner_bytes = measure (copy, inner);

      if (g_str_equal (path, VMCTL_AREA_PROJECT))
        g_array_append_vals (copy->sizes, &(Size){ g_intern_string (names->pdata[i]), inner_bytes },
                             1);
      bytes += inner_bytes;
    }
  return bytes;
}

static int
largest_first (gconstpointer a, gconstpointer b)
{
  return (((const Size *) a)->bytes < ((const Size *) b)->bytes)
         - (((const Size *) a)->bytes > ((const Size *) b)->bytes);
}

static gboolean
check_room (Copy *copy, GError **error)
{
  gint64 needed = measure (copy, VMCTL_AREA_PROJECT) + measure (copy, VMCTL_AREA_REPOSITORY)
                  + measure (copy, VMCTL_AREA_MEMORY);
  gint64 spare = vmctl_free_space (VMCTL_JAIL_WORK "/" VMCTL_AREA_PROJECT) - VMCTL_JOURNAL_RESERVE;
  g_autofree char *needed_text = vmctl_format_size (needed);
  g_autofree char *spare_text = vmctl_format_size (MAX (spare, 0));

  copy->worker->summary.copy_size = needed;
  if (needed <= spare)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
               "a copy to review needs %s, and vmctl's disk has %s to spare\nThe largest parts:",
               needed_text, spare_text);
  g_array_sort (copy->sizes, largest_first);
  for (guint i = 0; i < MIN (copy->sizes->len, LARGEST_SHOWN); i++)
    {
      const Size *size = &g_array_index (copy->sizes, Size, i);
      g_autofree char *text = vmctl_format_size (size->bytes);

      vmctl_error_append (error, "%8s  %s", text, size->name);
    }
  vmctl_error_append (error,
                      "Leave some out with --private DIR or --hide GLOB, free space with `vmctl "
                      "prune`, or use\n--share live, which copies nothing and can be undone.");
  return FALSE;
}

/* No secret is copied. Something that the view hides just the same takes its place, so that a
 * review behaves as a live session does. */
static gboolean
write_placeholder (int dir, const char *name, gboolean is_folder)
{
  if (is_folder)
    return mkdirat (dir, name, 0700) == 0;

  vmctl_autofd int fd = openat (dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  return fd >= 0
         && vmctl_write_all (fd, VMCTL_HIDING_PLACEHOLDER, strlen (VMCTL_HIDING_PLACEHOLDER));
}

static gboolean
copy_one (Copy *copy, const char *path, const VmctlState *state, gboolean *enter)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  const char *name = NULL;
  vmctl_autofd int to = vmctl_open_parent (copy->worker->work, path, &name);

  if (state->mode == 0 || S_ISCHR (state->mode) || S_ISBLK (state->mode)
      || is_mount_point (copy, path))
    return TRUE;
  if (vmctl_worker_hides (copy->worker, path, state))
    return write_placeholder (to, name, S_ISDIR (state->mode));
  *enter = S_ISDIR (state->mode);
  if (*enter)
    return mkdirat (to, name, 0700) == 0 || errno == EEXIST;
  return vmctl_content_open (copy->worker->target, path, state, &content)
         && vmctl_state_write (state, &content, to, copy->worker->temporary, name);
}

static gboolean
fail (const char *path, GError **error)
{
  vmctl_set_errno_error (error, "can't copy %s for review",
                         strchr (path, '/') != NULL ? strchr (path, '/') + 1 : "the project");
  vmctl_error_append (error, "Leave it out with --hide, or use --share live.");
  return FALSE;
}

static gboolean
copy_tree (Copy *copy, const char *path, GError **error)
{
  gboolean enter = FALSE;
  VmctlState state;

  /* The user may be at work in the project meanwhile. */
  if (!vmctl_state_read (copy->worker->target, path, &state)
      || !copy_one (copy, path, &state, &enter))
    return errno == ENOENT || fail (path, error);
  if (!enter)
    return TRUE;

  g_autoptr (GPtrArray) names = vmctl_list_beneath (copy->worker->target, path);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *inner = vmctl_path (path, names->pdata[i]);

      if (!copy_tree (copy, inner, error))
        return FALSE;
    }

  vmctl_autofd int folder =
      names != NULL ? vmctl_open_beneath (copy->worker->work, path, O_RDONLY | O_DIRECTORY) : -1;

  return (folder >= 0 && fchmod (folder, state.mode & ALLPERMS) == 0
          && futimens (folder, (struct timespec[]){ state.atime, state.mtime }) == 0)
         || errno == ENOENT || fail (path, error);
}

gboolean
vmctl_worker_copy (VmctlWorker *worker, GError **error)
{
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (Size));
  Copy copy = { worker, .sizes = sizes };

  return check_room (&copy, error) && copy_tree (&copy, VMCTL_AREA_PROJECT, error)
         && copy_tree (&copy, VMCTL_AREA_REPOSITORY, error)
         && copy_tree (&copy, VMCTL_AREA_MEMORY, error);
}
