/* Finds the folders that are bound to the host's toolchain. Paths start at the project's top, whose
 * own path is "". */
#include "project/toolchains.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/folders.h"
#include "project/pnpm.h"
#include "project/rules.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

/* A start must not take longer for a huge project, so the search ends when it has spent this much,
 * in units of one listed name. */
#define BUDGET 20000
#define COST_OF_LEAF 4
#define COST_OF_FOLDER 20
#define MAX_FOUND 1000
#define MAX_MARK_SIZE (4 << 20)

#define MODULES "node_modules"

/* One of the toolchain-marks. */
typedef struct
{
  char *folder; /* The name that the folder must have, or NULL. */
  const char *path;
} Mark;

/* A pnpm workspace. */
typedef struct
{
  char *path;
  GStrv patterns;
} Workspace;

typedef struct
{
  const VmctlShare *share;
  int top;
  GQueue waiting;
  GHashTable *seen;
  GHashTable *found;
  GPtrArray *workspaces;
  int budget;
} Search;

static Mark
parse_mark (const char *entry)
{
  const char *colon = strchr (entry, ':');

  return colon != NULL ? (Mark){ g_strndup (entry, (gsize) (colon - entry)), colon + 1 }
                       : (Mark){ NULL, entry };
}

static void
clear_mark (Mark *mark)
{
  g_free (mark->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Mark, clear_mark)

static void
free_workspace (gpointer data)
{
  g_autofree Workspace *workspace = data;

  g_free (workspace->path);
  g_strfreev (workspace->patterns);
}

gboolean
vmctl_toolchains_is_mark (const VmctlShare *share, const char *path)
{
  for (GStrv entry = share->rules.toolchain_marks; entry != NULL && *entry != NULL; entry++)
    {
      g_auto (Mark) mark = parse_mark (*entry);
      g_autofree char *end = vmctl_path ("/", mark.folder != NULL ? mark.folder : "", mark.path);

      if (g_str_has_suffix (path, end))
        return TRUE;
    }
  return FALSE;
}

static gboolean
exists (const Search *search, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);

  return faccessat (search->top, path, F_OK, 0) == 0;
}

/* Whether the file is as an earlier guest left it. */
static gboolean
is_guests (const Search *search, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (search->share->project, folder, name);
  g_autoptr (GString) text =
      search->share->own_files->len > 0 && g_file_test (path, G_FILE_TEST_IS_REGULAR)
          ? vmctl_read_file (path, MAX_MARK_SIZE, NULL)
          : NULL;
  g_autofree char *digest = text != NULL ? vmctl_digest (text->str, text->len) : NULL;

  VMCTL_FOREACH (VmctlOwnFile, own, search->share->own_files)
    if (g_strcmp0 (digest, own->digest) == 0)
      return TRUE;
  return FALSE;
}

typedef enum
{
  UNMARKED,
  GUESTS, /* A guest made the folder in the project, and the next guest should find it there. */
  HOSTS,
} Maker;

static Maker
find_maker (const Search *search, const char *folder)
{
  g_autofree char *name = g_path_get_basename (folder);

  for (GStrv entry = search->share->rules.toolchain_marks; *entry != NULL; entry++)
    {
      g_auto (Mark) mark = parse_mark (*entry);

      if ((mark.folder == NULL || g_str_equal (mark.folder, name))
          && exists (search, folder, mark.path))
        return is_guests (search, folder, mark.path) ? GUESTS : HOSTS;
    }
  return UNMARKED;
}

static void
add (Search *search, const char *folder, const char *name)
{
  if (g_hash_table_size (search->found) < MAX_FOUND)
    g_hash_table_add (search->found, vmctl_path (folder, name));
}

/* @path is absolute, and need not be in the project. Gives it from the top, or NULL. */
static const char *
find_inside (const Search *search, const char *path)
{
  const char *project = search->share->project;

  return vmctl_path_within (path, project) && path[strlen (project)] != '\0'
             ? path + strlen (project) + 1
             : NULL;
}

/* pnpm's modules name its store by path, so neither side can use what the other installs. They are
 * the guest's own even before anybody has installed them. */
static void
look_for_pnpm (Search *search, const char *folder)
{
  g_autofree char *whole = vmctl_path (search->share->project, folder);
  g_autofree char *modules = vmctl_path (folder, MODULES);

  if (!exists (search, folder, "pnpm-lock.yaml") && !exists (search, folder, "pnpm-workspace.yaml")
      && !(*folder == '\0' && vmctl_pnpm_is_expected (whole)))
    return;
  if (find_maker (search, modules) == GUESTS)
    return;

  g_auto (GStrv) locked = vmctl_pnpm_list_locked (whole);
  Workspace workspace = { g_strdup (folder), vmctl_pnpm_list_patterns (whole) };

  add (search, folder, MODULES);
  g_ptr_array_add (search->workspaces, g_memdup2 (&workspace, sizeof workspace));
  search->budget -= COST_OF_FOLDER * COST_OF_FOLDER;
  for (GStrv member = locked; *member != NULL; member++)
    {
      g_autofree char *path = g_canonicalize_filename (*member, whole);
      const char *inside = find_inside (search, path);

      if (inside != NULL)
        add (search, inside, MODULES);
    }
}

/* A member may be newer than the lock file. */
static void
look_for_member (Search *search, const char *folder)
{
  VMCTL_FOREACH (const Workspace, workspace, search->workspaces)
    if ((*workspace->path == '\0' || vmctl_path_within (folder, workspace->path))
        && exists (search, folder, "package.json")
        && vmctl_pnpm_is_member (workspace->patterns, folder + strlen (workspace->path)))
      add (search, folder, MODULES);
}

/* Folders with such names are looked at first, so that a search that ends early has found them. */
static gboolean
is_likely (const char *name)
{
  return *name == '.' || strstr (name, "env") != NULL || g_str_equal (name, MODULES);
}

static void
queue_inner (Search *search, const char *folder)
{
  vmctl_autofd int fd = openat (search->top, *folder != '\0' ? folder : ".",
                                O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *dir = fd >= 0 ? fdopendir (fd) : NULL;
  const struct dirent *entry = NULL;

  if (dir == NULL)
    return;
  fd = -1;
  while (search->budget-- > 0 && (entry = readdir (dir)) != NULL)
    if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
        && !g_strv_contains (VMCTL_ARGV (".", "..", ".git"), entry->d_name))
      g_queue_push_nth (&search->waiting, vmctl_path (folder, entry->d_name),
                        is_likely (entry->d_name) ? 0 : -1);
  closedir (dir);
}

static void
visit (Search *search, const char *folder)
{
  g_autofree char *name = g_path_get_basename (folder);
  struct stat status;

  search->budget -= COST_OF_LEAF;
  if (!g_hash_table_add (search->seen, g_strdup (folder))
      || fstatat (search->top, folder, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0
      || !S_ISDIR (status.st_mode))
    return;
  look_for_member (search, folder);
  /* Most file systems count the inner folders as links, and every toolchain's folder has some. */
  if (status.st_nlink == 2 && !is_likely (name))
    return;
  search->budget -= COST_OF_FOLDER;

  Maker maker = *folder != '\0' ? find_maker (search, folder) : UNMARKED;

  if (maker == HOSTS)
    add (search, folder, "");
  if (maker != UNMARKED
      || g_strv_contains ((const char *const *) search->share->rules.dependencies, name))
    return;
  look_for_pnpm (search, folder);
  queue_inner (search, folder);
}

static int
compare_paths (gconstpointer one, gconstpointer other)
{
  return strcmp (*(char *const *) one, *(char *const *) other);
}

GPtrArray *
vmctl_toolchains_find (const VmctlShare *share, const char *workdir)
{
  vmctl_autofd int top = vmctl_open_real_dir (share->project);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) found = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) workspaces = g_ptr_array_new_with_free_func (free_workspace);
  Search search = { share, top, G_QUEUE_INIT, seen, found, workspaces, BUDGET };
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);

  g_queue_push_tail (&search.waiting, g_strdup (""));
  if (workdir != NULL)
    g_queue_push_tail (&search.waiting, g_strdup (workdir));
  /* The user's active environment is found at any depth. */
  for (const char *const *name = VMCTL_ARGV ("VIRTUAL_ENV", "CONDA_PREFIX"); *name != NULL; name++)
    {
      g_autofree char *path = g_getenv (*name) != NULL ? realpath (g_getenv (*name), NULL) : NULL;
      const char *inside = path != NULL ? find_inside (&search, path) : NULL;

      if (inside != NULL)
        g_queue_push_tail (&search.waiting, g_strdup (inside));
    }
  while (search.budget > 0 && search.waiting.length > 0)
    {
      g_autofree char *folder = g_queue_pop_head (&search.waiting);

      visit (&search, folder);
    }
  g_queue_clear_full (&search.waiting, g_free);

  GHashTableIter iterator;
  gpointer folder = NULL;

  for (g_hash_table_iter_init (&iterator, found);
       g_hash_table_iter_next (&iterator, &folder, NULL);)
    g_ptr_array_add (folders, g_strdup (folder));
  g_ptr_array_sort (folders, compare_paths);
  vmctl_git_drop_tracked_folders (share->project, folders);
  return folders;
}
