/* Tells at a start which of a few folders git tracks. */
#include "project/git/folders.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/git/index.h"
#include "project/rules.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_SIZE (256 << 20)
#define BLOCK_SIZE (256 << 10)
#define VERSION_OFFSET 7
/* Beyond this many searches of an index, parsing it is quicker. */
#define MAX_PIECES 8

static int
open_in (const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);

  return open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* The bytes of a plain file, with a 0 after them; or NULL. */
static GBytes *
read_in (const char *name, gpointer folder)
{
  vmctl_autofd int fd = open_in (folder, name);
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0 || !S_ISREG (status.st_mode) || status.st_size > MAX_SIZE)
    return NULL;

  char *bytes = g_malloc ((gsize) status.st_size + 1);
  ssize_t count = read (fd, bytes, (gsize) status.st_size);

  bytes[MAX (count, 0)] = '\0';
  return g_bytes_new_take (bytes, (gsize) MAX (count, 0));
}

static char *
find_git_folder (char *checkout)
{
  g_autoptr (GBytes) pointer = read_in (".git", checkout);
  const char *text = pointer != NULL ? g_bytes_get_data (pointer, NULL) : NULL;
  const char *path =
      text != NULL && g_str_has_prefix (text, "gitdir: ") ? text + strlen ("gitdir: ") : ".git";
  g_autofree char *line = g_strndup (path, strcspn (path, "\r\n"));

  return g_canonicalize_filename (line, checkout);
}

static gboolean
is_split (const char *git_folder)
{
  g_auto (GStrv) names = vmctl_list_dir (git_folder, "");

  for (GStrv name = names; *name != NULL; name++)
    if (g_str_has_prefix (*name, "sharedindex."))
      return TRUE;
  return FALSE;
}

/* What the paths of files in the folders @asked must hold; NULL if that takes too many pieces. */
static GPtrArray *
list_pieces (GHashTable *asked)
{
  g_autoptr (GPtrArray) pieces = g_ptr_array_new_with_free_func (g_free);
  g_autofree const char **paths = (const char **) g_hash_table_get_keys_as_array (asked, NULL);
  gboolean is_few = g_hash_table_size (asked) <= MAX_PIECES;

  for (const char **path = paths; *path != NULL && pieces->len <= MAX_PIECES; path++)
    {
      const char *slash = is_few ? NULL : strrchr (*path, '/');
      g_autofree char *piece = g_strconcat (slash != NULL ? slash + 1 : *path, "/", NULL);

      if (!g_ptr_array_find_with_equal_func (pieces, piece, g_str_equal, NULL))
        g_ptr_array_add (pieces, g_steal_pointer (&piece));
    }
  return pieces->len <= MAX_PIECES ? g_steal_pointer (&pieces) : NULL;
}

/* FALSE only if the index has none of the folders @asked. Before version 4, it spells out each
 * path. The blocks overlap by the length of a path. */
static gboolean
may_list (int index, GHashTable *asked)
{
  g_autoptr (GPtrArray) pieces = list_pieces (asked);
  g_autofree char *block = g_malloc (BLOCK_SIZE + PATH_MAX);
  ssize_t count = 0;

  for (off_t at = 0; at < MAX_SIZE && (count = pread (index, block, BLOCK_SIZE + PATH_MAX, at)) > 0;
       at += BLOCK_SIZE)
    {
      if (pieces == NULL || (at == 0 && count > VERSION_OFFSET && block[VERSION_OFFSET] >= 4))
        return TRUE;
      for (guint i = 0; i < pieces->len; i++)
        if (memmem (block, (gsize) count, pieces->pdata[i], strlen (pieces->pdata[i])) != NULL)
          return TRUE;
    }
  return FALSE;
}

/* @asked maps paths in @checkout to the caller's strings. Adds to the set @tracked those strings
 * whose folders the checkout's index has files in. */
static void
ask_checkout (char *checkout, GHashTable *asked, GHashTable *tracked)
{
  g_autofree char *git_folder = find_git_folder (checkout);
  vmctl_autofd int fd = open_in (git_folder, "index");

  if (fd < 0 || !(may_list (fd, asked) || is_split (git_folder)))
    return;

  g_autoptr (GBytes) index = read_in ("index", git_folder);
  g_autoptr (VmctlIndex) listed = vmctl_index_parse (index, 0, read_in, git_folder);

  for (guint i = 0; listed != NULL && i < listed->entries->len; i++)
    {
      g_autofree char *path = g_strdup (g_array_index (listed->entries, VmctlIndexEntry, i).path);

      while (vmctl_path_go_up (path))
        if (g_hash_table_contains (asked, path))
          g_hash_table_add (tracked, g_hash_table_lookup (asked, path));
    }
}

void
vmctl_git_drop_tracked_folders (const char *project, GPtrArray *folders)
{
  g_autoptr (GHashTable) checkouts =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref);
  g_autoptr (GHashTable) tracked = g_hash_table_new (NULL, NULL);
  GHashTableIter iterator;
  gpointer checkout = NULL;
  gpointer asked = NULL;

  for (guint i = 0; i < folders->len; i++)
    {
      g_autofree char *whole = vmctl_path (project, folders->pdata[i]);
      g_autofree char *above = g_strdup (whole);

      while (vmctl_path_go_up (above) && *above != '\0')
        {
          if ((asked = g_hash_table_lookup (checkouts, above)) == NULL)
            {
              asked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
              g_hash_table_insert (checkouts, g_strdup (above), asked);
            }
          g_hash_table_insert (asked, g_strdup (whole + strlen (above) + 1), folders->pdata[i]);
        }
    }
  for (g_hash_table_iter_init (&iterator, checkouts);
       g_hash_table_iter_next (&iterator, &checkout, &asked);)
    ask_checkout (checkout, asked, tracked);
  for (guint i = folders->len; i-- > 0;)
    if (g_hash_table_contains (tracked, folders->pdata[i]))
      g_ptr_array_remove_index (folders, i);
}
