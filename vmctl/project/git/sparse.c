/* Tells which paths a sparse checkout leaves out. The patterns of cone mode mean the same when they
 * are read as those of a .gitignore file, so one reading serves both modes. */
#include "project/git/sparse.h"

#include "base/glob.h"
#include "project/loops.h"

typedef struct
{
  VmctlGlob *glob;
  gboolean leaves_out;
  gboolean is_for_folders;
} Pattern;

struct VmctlSparse
{
  GArray *patterns;    /* The last line first, since that one wins. */
  GHashTable *folders; /* For each that was asked about, whether it is left out. */
};

VmctlSparse *
vmctl_sparse_new (const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  VmctlSparse sparse = { g_array_new (FALSE, FALSE, sizeof (Pattern)),
                         g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  for (guint i = g_strv_length (lines); i-- > 0;)
    {
      char *line = g_strchomp (lines[i]);
      Pattern pattern = { NULL, *line == '!', g_str_has_suffix (line, "/") };

      if (*line == '\0' || *line == '#')
        continue;
      line[strlen (line) - (pattern.is_for_folders ? 1 : 0)] = '\0';
      pattern.glob = vmctl_glob_new (line + (pattern.leaves_out ? 1 : 0));
      g_array_append_val (sparse.patterns, pattern);
    }
  return g_memdup2 (&sparse, sizeof sparse);
}

void
vmctl_sparse_free (VmctlSparse *sparse)
{
  VMCTL_FOREACH_ELEMENT (Pattern, pattern, sparse->patterns)
    g_free (pattern->glob);
  g_array_unref (sparse->patterns);
  g_hash_table_unref (sparse->folders);
  g_free (sparse);
}

static gboolean leaves_out_folder_of (VmctlSparse *sparse, const char *path);

/* A path that no pattern matches goes with its folder. */
static gboolean
decide (VmctlSparse *sparse, const char *path, gboolean is_folder)
{
  VMCTL_FOREACH_ELEMENT (const Pattern, pattern, sparse->patterns)
    if ((is_folder || !pattern->is_for_folders)
        && vmctl_glob_match_any ((const VmctlGlob *const *) &pattern->glob, 1, path))
      return pattern->leaves_out;
  return leaves_out_folder_of (sparse, path);
}

static gboolean
leaves_out_folder_of (VmctlSparse *sparse, const char *path)
{
  const char *slash = strrchr (path, '/');
  g_autofree char *folder = slash != NULL ? g_strndup (path, (gsize) (slash - path)) : NULL;
  gpointer answer = GINT_TO_POINTER (TRUE);

  if (folder != NULL && !g_hash_table_lookup_extended (sparse->folders, folder, NULL, &answer))
    {
      answer = GINT_TO_POINTER (decide (sparse, folder, TRUE));
      g_hash_table_insert (sparse->folders, g_steal_pointer (&folder), answer);
    }
  return GPOINTER_TO_INT (answer);
}

gboolean
vmctl_sparse_leaves_out (VmctlSparse *sparse, const char *path)
{
  /* No checkout has a longer path, and each of its folders costs a call. */
  if (strlen (path) >= PATH_MAX)
    return FALSE;
  return g_str_has_suffix (path, "/") ? leaves_out_folder_of (sparse, path)
                                      : decide (sparse, path, FALSE);
}
