/* Narrows a diff to the paths that the user named. */
#include "cli/narrow.h"

#include "base/glob.h"
#include "model/overview.h"
#include "model/reply.h"

#include <stdlib.h>

typedef struct
{
  const char *given;
  char *whole; /* From the root. */
  gboolean has_matched;
} Wanted;

static gboolean
lies_in (const char *path, const char *folder)
{
  return g_str_has_prefix (path, folder)
         && (g_str_equal (folder, "/") || strchr ("/", path[strlen (folder)]) != NULL);
}

/* As in git, a pattern with no slash matches at any depth. */
static gboolean
matches (const Wanted *wanted, const char *top, const char *path)
{
  g_autofree char *whole = path != NULL ? g_canonicalize_filename (path, top) : NULL;
  gboolean is_pattern = strpbrk (wanted->given, "*?[") != NULL;

  return path != NULL
         && (lies_in (whole, wanted->whole)
             || (is_pattern
                 && (strchr (wanted->given, '/') != NULL
                         ? vmctl_glob_covers (wanted->whole, whole)
                         : vmctl_glob_covers (wanted->given, path))));
}

/* A container's file may be named with its prefix, as "db:/data", or without. */
static gboolean
matches_in_container (const Wanted *wanted, const VmctlChange *change)
{
  const char *within = vmctl_disk_path_within (change->path);
  gsize length = (gsize) (within - change->path);

  return strncmp (wanted->given, change->path, length) == 0 && wanted->given[length] == '/'
             ? vmctl_glob_covers (wanted->given + length, within)
                   || wanted->given[length + 1] == '\0'
             : matches (wanted, "/", within);
}

/* Whoever names a file or a folder inside a fold wants to see it. */
static gboolean
is_wanted (VmctlChange *change, const char *top, GArray *list)
{
  gboolean is = FALSE;

  for (Wanted *wanted = (Wanted *) list->data; wanted->given != NULL; wanted++)
    /* Only a change on the disk has a mode. */
    if (change->mode != NULL && *change->path != '/'
            ? matches_in_container (wanted, change)
            : matches (wanted, top, change->path) || matches (wanted, top, change->from))
      {
        g_autofree char *fold =
            change->fold != NULL ? g_canonicalize_filename (change->fold, top) : NULL;
        g_autofree char *whole = g_canonicalize_filename (change->path, top);

        if (fold != NULL && lies_in (wanted->whole, fold))
          g_clear_pointer ((char **) &change->fold, g_free);
        if (g_str_equal (wanted->whole, whole) || g_str_equal (wanted->given, change->path))
          g_clear_pointer ((char **) &change->routine, g_free);
        is = wanted->has_matched = TRUE;
      }
  return is;
}

static void
narrow_changes (GPtrArray *changes, const char *top, GArray *wanted)
{
  guint kept = 0;

  for (guint i = 0; i < changes->len; i++)
    {
      VmctlChange *change = g_steal_pointer (&changes->pdata[i]);

      if (is_wanted (change, top, wanted))
        changes->pdata[kept++] = change;
      else
        vmctl_change_free (change);
    }
  g_ptr_array_set_size (changes, (int) kept);
}

GStrv
narrow_diff (VmctlDiff *diff, GStrv paths)
{
  const char *top =
      diff->project_folder != NULL && *diff->project_folder == '/' ? diff->project_folder : "/";
  g_autofree char *here = realpath (".", NULL);
  g_autoptr (GArray) wanted = g_array_new (TRUE, TRUE, sizeof (Wanted));
  g_autoptr (GStrvBuilder) unmatched = g_strv_builder_new ();

  for (GStrv path = paths; *path != NULL; path++)
    {
      gboolean starts_here =
          here != NULL && lies_in (here, top) && !g_str_has_prefix (*path, VMCTL_MEMORY_PREFIX);
      Wanted one = { *path, g_canonicalize_filename (*path, starts_here ? here : top) };

      g_array_append_val (wanted, one);
    }
  for (guint i = diff->commits->len; i-- > 0;)
    {
      VmctlCommit *commit = diff->commits->pdata[i];

      narrow_changes (commit->changes, top, wanted);
      if (commit->changes->len == 0)
        g_ptr_array_remove_index (diff->commits, i);
    }
  narrow_changes (diff->project, top, wanted);
  if (diff->disk != NULL)
    narrow_changes (diff->disk, top, wanted);

  /* The rest belongs to no path. */
  g_ptr_array_set_size (diff->refs, 0);
  diff->index_entries.value = 0;
  if (diff->packages != NULL)
    g_ptr_array_set_size (diff->packages, 0);
  if (diff->flags != NULL)
    g_ptr_array_set_size (diff->flags, 0);
  vmctl_diff_find (diff);

  for (Wanted *one = (Wanted *) wanted->data; one->given != NULL; one++)
    {
      if (!one->has_matched)
        g_strv_builder_add (unmatched, one->given);
      g_free (one->whole);
    }
  return g_strv_builder_end (unmatched);
}
