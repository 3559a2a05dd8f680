/* A definition's `user-files`. */
#include "agent/user-files.h"

#include "agent/merges.h"
#include "base/error.h"
#include "base/files.h"

#include <fnmatch.h>
#include <sys/stat.h>

/* A variable, the folder that it stands for by default, the folders below, the last names, the word
 * "only" or "without", and what follows that word. */
#define ENTRY                                                                                      \
  "^(?|\\$\\{(\\w+):-(~[^}\\s]*)\\}|()(~))((?:/[^\\s/{}*]+)*)/(?|\\{([^\\s/{}]+)\\}|([^\\s/{}]+))" \
  "/?(?:\\s+(only|without)\\s+(\\S.*?))?\\s*$"

enum
{
  VARIABLE = 1,
  ROOT,
  FOLDER,
  LAST_NAMES,
  WORD,
  NAMES
};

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
add_file (GPtrArray *files, GStrv parts, const char *moved, const char *folder, const char *name)
{
  g_autofree char *source = vmctl_path (folder, name);
  g_autofree char *path = vmctl_path (parts[ROOT], parts[FOLDER], name);
  struct stat status;

  if (lstat (source, &status) < 0)
    return;

  VmctlUserFile file = { g_steal_pointer (&source), vmctl_guest_path (path) };

  if (moved != NULL)
    {
      file.moved_source = find_on_host (moved);
      file.moved_path = vmctl_guest_path (parts[ROOT]);
      file.variable = g_strdup (parts[VARIABLE]);
    }
  file.has_only_names = g_strcmp0 (parts[WORD], "only") == 0;
  file.names = parts[WORD] != NULL ? g_regex_split_simple ("\\s+", parts[NAMES], G_REGEX_RAW, 0)
                                   : g_new0 (char *, 1);
  g_ptr_array_add (files, g_memdup2 (&file, sizeof file));
}

static void
add_entry (GPtrArray *files, GStrv parts)
{
  const char *value = *parts[VARIABLE] != '\0' ? g_getenv (parts[VARIABLE]) : NULL;
  const char *moved = value != NULL && *value != '\0' ? value : NULL;
  g_autofree char *root = find_on_host (moved != NULL ? moved : parts[ROOT]);
  g_autofree char *folder = vmctl_path (root, parts[FOLDER]);
  g_auto (GStrv) patterns = g_strsplit (parts[LAST_NAMES], ",", -1);

  for (GStrv pattern = patterns; *pattern != NULL; pattern++)
    {
      g_auto (GStrv) names = strchr (*pattern, '*') != NULL ? vmctl_list_dir (folder, "") : NULL;

      if (names == NULL && **pattern != '\0')
        add_file (files, parts, moved, folder, *pattern);
      for (GStrv name = names; name != NULL && *name != NULL; name++)
        if (fnmatch (*pattern, *name, FNM_PERIOD) == 0)
          add_file (files, parts, moved, folder, *name);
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

      add_entry (files, parts);
    }
  return files;
}
