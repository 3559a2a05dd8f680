/* A definition's `user-files`. */
#include "agent/user-files.h"

#include "agent/merges.h"
#include "base/error.h"
#include "base/files.h"

#include <fnmatch.h>
#include <sys/stat.h>

/* A variable, the folder that it stands for by default, the path below that, the word "only" or
 * "without", and what follows that word. */
#define ENTRY                                                                                      \
  "^(?|\\$\\{(\\w+):-(~[^}\\s]*)\\}|()(~))((?:/(?:\\{[^\\s/{}]+\\}|[^\\s/{}]+))+)/?"               \
  "(?:\\s+(only|without)\\s+(\\S.*?))?\\s*$"

enum
{
  VARIABLE = 1,
  ROOT,
  PATH,
  WORD,
  NAMES
};

/* One entry, while its files are looked for. */
typedef struct
{
  GPtrArray *files;
  GStrv parts;
  const char *root; /* On the host. */
  gboolean is_moved;
} Search;

static GMatchInfo *
parse (const char *entry)
{
  static GRegex *regex;
  g_autoptr (GMatchInfo) match = NULL;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (ENTRY, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
  return g_regex_match (regex, entry, 0, &match) && strstr (entry, "..") == NULL
             ? g_steal_pointer (&match)
             : NULL;
}

gboolean
vmctl_check_user_file (const char *entry, GError **error)
{
  g_autoptr (GMatchInfo) match = parse (entry);

  return match != NULL
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a file in the user's home\nWrite ~/PATH or "
                        "${VARIABLE:-~/FOLDER}/PATH, perhaps followed by 'only' or 'without' and "
                        "some names.",
                        entry);
}

static void
free_file (gpointer data)
{
  VmctlUserFile *file = data;

  g_free (file->source);
  g_free (file->path);
  g_free (file->moved_source);
  g_free (file->moved_path);
  g_free (file->variable);
  g_strfreev (file->names);
  g_free (file);
}

static char *
find_on_host (const char *path)
{
  g_autofree char *whole =
      *path == '~' ? vmctl_path (g_get_home_dir (), path + 1) : g_strdup (path);

  return g_canonicalize_filename (whole, NULL);
}

static void
add_file (const Search *search, const char *below)
{
  GStrv parts = search->parts;
  g_autofree char *source = vmctl_path (search->root, below);
  g_autofree char *path = vmctl_path (parts[ROOT], below);
  struct stat status;

  if (lstat (source, &status) < 0)
    return;

  VmctlUserFile file = { g_steal_pointer (&source), vmctl_guest_path (path) };

  if (search->is_moved)
    {
      file.moved_source = g_strdup (search->root);
      file.moved_path = vmctl_guest_path (parts[ROOT]);
      file.variable = g_strdup (parts[VARIABLE]);
    }
  file.has_only_names = g_strcmp0 (parts[WORD], "only") == 0;
  file.names = parts[WORD] != NULL ? g_regex_split_simple ("\\s+", parts[NAMES], G_REGEX_RAW, 0)
                                   : g_new0 (char *, 1);
  g_ptr_array_add (search->files, g_memdup2 (&file, sizeof file));
}

/* Goes on from the path @below the root, with the further @steps of the entry's path. */
static void
expand (const Search *search, const char *below, GStrv steps)
{
  if (*steps == NULL)
    {
      add_file (search, below);
      return;
    }

  g_autofree char *folder = vmctl_path (search->root, below);
  g_auto (GStrv) patterns = g_strsplit_set (*steps, "{,}", -1);

  for (GStrv pattern = patterns; *pattern != NULL; pattern++)
    {
      gboolean is_wild = strchr (*pattern, '*') != NULL;
      g_auto (GStrv) names = is_wild ? vmctl_list_dir (folder, "") : g_strsplit (*pattern, "/", 1);

      for (GStrv name = names; *name != NULL; name++)
        {
          g_autofree char *inner = vmctl_path (below, *name);

          if (!is_wild || fnmatch (*pattern, *name, FNM_PERIOD) == 0)
            expand (search, inner, steps + 1);
        }
    }
}

GPtrArray *
vmctl_user_files_find (GStrv entries)
{
  GPtrArray *files = g_ptr_array_new_with_free_func (free_file);

  for (; *entries != NULL; entries++)
    {
      g_autoptr (GMatchInfo) match = parse (*entries);
      g_auto (GStrv) parts = g_match_info_fetch_all (match);
      const char *value = *parts[VARIABLE] != '\0' ? g_getenv (parts[VARIABLE]) : NULL;
      gboolean is_moved = value != NULL && *value != '\0';
      g_autofree char *root = find_on_host (is_moved ? value : parts[ROOT]);
      g_auto (GStrv) steps = g_strsplit (parts[PATH] + 1, "/", -1);

      expand (&(Search){ files, parts, root, is_moved }, "", steps);
    }
  return files;
}
