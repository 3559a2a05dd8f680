/* Turns the host's paths in the user's files into the guest's, and finds the further files that
 * those need. A path counts as needed only where a setting runs or reads it: a rule that denies a
 * file names it too. */
#include "agent/definition.h"
#include "project/rules.h"
#include "session/mine/mine.h"

#include <sys/stat.h>

#define BEFORE "(?<![\\w.~$-])"
/* What ends a path in a command, a rule or a sentence. */
#define ENDS "\\s\"'`;:,|&<>()*\\\\"
#define REST "(?=/|\\.?(?![^" ENDS "]))((?:/[^" ENDS "]*)?)"
/* An import stands outside code, after a space or at a line's start. */
#define IMPORT                                                                                     \
  "(?ms)(?:^ *```.*?^ *```|`[^`\\n]*`)(*SKIP)(*FAIL)|(?<![^\\s(])@((?:\\\\ |[^\\s#`])+)"
#define RUNS "^(command|args|notify)$"
#define READS "(file|instructions)s?$"
#define LOCATES "^installLocation$"
#define SCRIPTS "\\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|lua)$"
#define DOCUMENTS "\\.(mdx?|mdc|markdown|txt|toml)$"
/* A manager of versions keeps these in the user's home, and the guest has its own. */
#define RUNTIMES "/(bin|shims)/(node|npx|npm|pnpm|yarn|bunx?|deno|python[0-9.]*|uvx?|pipx)$"

/* One way to write a folder of the host's. */
typedef struct
{
  char *spelling;
  char *replacement;
  char *source;
  char *path; /* In the guest. NULL if the folder is shared, and so needs no copy. */
} Root;

struct MinePaths
{
  GPtrArray *roots; /* The longest spelling first. */
  GRegex *regex;
};

typedef struct
{
  Mine *mine;
  const MinePlace *place;
} Moving;

static void
free_root (gpointer data)
{
  Root *root = data;

  g_free (root->spelling);
  g_free (root->replacement);
  g_free (root->source);
  g_free (root->path);
  g_free (root);
}

/* Takes @spelling and @replacement. */
static void
add_root (MinePaths *paths, char *spelling, char *replacement, const char *source, const char *path)
{
  Root root = { spelling, replacement, g_strdup (source), g_strdup (path) };

  g_ptr_array_add (paths->roots, g_memdup2 (&root, sizeof root));
}

/* Adds each way to write the host's folder @source, which the guest has as @path. */
static void
add_folder (MinePaths *paths, const char *source, const char *path, gboolean is_shared)
{
  static const char *const homes[] = { "~", "$HOME", "${HOME}", "\"$HOME\"", "\"${HOME}\"" };
  g_autofree char *shown = vmctl_stage_show_path (source);
  g_autofree char *real = realpath (source, NULL);
  const char *copy = is_shared ? NULL : path;

  if (g_str_equal (source, "/"))
    return;
  add_root (paths, g_strdup (source), g_strdup (path), source, copy);
  if (real != NULL && !g_str_equal (real, source))
    add_root (paths, g_strdup (real), g_strdup (path), source, copy);
  for (gsize i = 0; *shown == '~' && i < G_N_ELEMENTS (homes); i++)
    add_root (paths, g_strconcat (homes[i], shown + 1, NULL),
              is_shared ? g_strdup (path)
                        : g_strconcat (homes[i], path + strlen (VMCTL_GUEST_HOME), NULL),
              source, copy);
}

static int
compare_roots (gconstpointer a, gconstpointer b)
{
  return (int) strlen ((*(Root *const *) b)->spelling)
         - (int) strlen ((*(Root *const *) a)->spelling);
}

MinePaths *
mine_paths_new (const MineSession *session, const GPtrArray *files)
{
  MinePaths *paths = g_new0 (MinePaths, 1);
  g_autofree char *home = g_canonicalize_filename (g_get_home_dir (), NULL);
  g_autoptr (GString) pattern = g_string_new (BEFORE "(");
  const char *variable = NULL;

  paths->roots = g_ptr_array_new_with_free_func (free_root);
  VMCTL_FOREACH (VmctlArea, area, session->share->areas)
    if (*area->identity != '\0')
      add_folder (paths, area->host, area->guest, TRUE);
  /* A variable may stand for two folders, like ~/.claude and ~. Its first entry decides. */
  VMCTL_FOREACH (VmctlUserFile, file, files)
    if (file->variable != NULL && g_strcmp0 (variable, file->variable) != 0)
      {
        variable = file->variable;
        add_folder (paths, file->moved_source, file->moved_path, FALSE);
        add_root (paths, g_strconcat ("$", variable, NULL), g_strdup (file->moved_path),
                  file->moved_source, file->moved_path);
        add_root (paths, g_strconcat ("${", variable, "}", NULL), g_strdup (file->moved_path),
                  file->moved_source, file->moved_path);
      }
  add_folder (paths, home, VMCTL_GUEST_HOME, FALSE);
  g_ptr_array_sort (paths->roots, compare_roots);
  VMCTL_FOREACH (Root, root, paths->roots)
    {
      for (const char *at = root->spelling; *at != '\0'; at++)
        g_string_append_printf (pattern, "\\x%02x", (guchar) *at);
      g_string_append_c (pattern, '|');
    }
  g_string_append (pattern, "(*FAIL))" REST);
  paths->regex = g_regex_new (pattern->str, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  return paths;
}

void
mine_paths_free (MinePaths *paths)
{
  g_ptr_array_unref (paths->roots);
  g_regex_unref (paths->regex);
  g_free (paths);
}

/* The root that @text begins with, or NULL. */
static const Root *
find_root (const MinePaths *paths, const char *text)
{
  VMCTL_FOREACH (Root, root, paths->roots)
    if (vmctl_path_within (text, root->spelling))
      return root;
  return NULL;
}

static gboolean
is_copied (const VmctlSpec *spec, const char *source)
{
  for (GStrv entry = spec->copy; *entry != NULL; entry++)
    {
      g_autofree char *given = g_strndup (*entry, strcspn (*entry, ":"));
      g_autofree char *copied = vmctl_definition_resolve ("/", given);

      if (vmctl_path_within (source, copied))
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_among_entries (const Mine *mine, const MinePlace *place, const char *source)
{
  VMCTL_FOREACH (VmctlUserFile, file, mine->files)
    if (vmctl_path_within (source, file->source)
        || (vmctl_path_within (file->source, source) && mine_matches (LOCATES, place->key)))
      return TRUE;
  return FALSE;
}

/* Looks at a path that a setting of the user's own names. */
static void
consider (Mine *mine, const MinePlace *place, const char *source, const char *path)
{
  gboolean runs = mine_matches (RUNS, place->key);
  struct stat status;

  if (!place->file->is_named || !(runs || mine_matches (READS "|" LOCATES, place->key))
      || stat (source, &status) < 0 || is_among_entries (mine, place, source)
      || is_copied (mine->session->spec, source))
    return;

  g_autofree char *shown = vmctl_stage_show_path (source);

  if (S_ISREG (status.st_mode)
      && (runs ? (status.st_mode & S_IXUSR) || mine_matches (SCRIPTS, source)
               : mine_matches (DOCUMENTS, source)))
    mine_want (mine, place, source, path, FALSE);
  else if (place->server != NULL)
    vmctl_stage_say (mine->stage,
                     "the MCP server '%.60s' names %s, which the guest lacks; add it to 'copy'",
                     place->server, shown);
  else if (mine_matches (LOCATES, place->key))
    vmctl_stage_say (mine->stage, "your plugins from %s need that folder; add it to 'copy'", shown);
}

static gboolean
move_path (const GMatchInfo *match, GString *out, gpointer data)
{
  const Moving *moving = data;
  g_autofree char *spelling = g_match_info_fetch (match, 1);
  g_autofree char *rest = g_match_info_fetch (match, 2);
  const Root *root = find_root (moving->mine->paths, spelling);
  const MinePlace *place = moving->place;

  if (root->path != NULL && mine_matches (RUNS, place->key) && mine_matches (RUNTIMES, rest))
    {
      g_string_append (out, strrchr (rest, '/') + 1);
      return FALSE;
    }
  /* In Claude Code's rules, a path from the root begins with two slashes. */
  if (*spelling == '~' && *root->replacement == '/' && place->key != NULL
      && mine_matches ("^(Read|Edit|Write)\\($", out->str))
    g_string_append_c (out, '/');
  g_string_append (g_string_append (out, root->replacement), rest);
  if (root->path != NULL && place->key != NULL)
    {
      /* A whole value may be one path with spaces in it. */
      const char *text = g_match_info_get_string (match);
      const char *all = g_str_has_prefix (text, spelling) ? text + strlen (spelling) : rest;
      g_autofree char *whole = g_strconcat (root->source, all, NULL);
      g_autofree char *inner = g_strconcat (".", access (whole, F_OK) == 0 ? all : rest, NULL);
      g_autofree char *source = g_canonicalize_filename (inner, root->source);
      g_autofree char *path = g_canonicalize_filename (inner, root->path);

      if (vmctl_path_within (path, VMCTL_GUEST_HOME))
        consider (moving->mine, place, source, path);
    }
  return FALSE;
}

/* @name as the file @beside would mean it. */
static char *
find_beside (const char *beside, const char *name)
{
  g_autofree char *folder = g_path_get_dirname (beside);

  return g_canonicalize_filename (name, folder);
}

void
mine_move_paths (Mine *mine, const MinePlace *place, GString *text)
{
  if (mine_matches (READS, place->key) && strchr ("/~$", *text->str) == NULL)
    {
      g_autofree char *source = find_beside (place->file->source, text->str);
      g_autofree char *path = find_beside (place->file->path, text->str);

      if (vmctl_path_within (path, VMCTL_GUEST_HOME))
        consider (mine, place, source, path);
    }

  g_autofree char *moved = g_regex_replace_eval (mine->paths->regex, text->str, -1, 0, 0, move_path,
                                                 &(Moving){ mine, place }, NULL);

  if (moved != NULL)
    g_string_assign (text, moved);
}

/* Gives whether @name is a file at all. */
static gboolean
import (Mine *mine, const MinePlace *place, const char *name)
{
  const Root *root = find_root (mine->paths, name);
  const char *rest = root != NULL ? name + strlen (root->spelling) : NULL;
  g_autofree char *inner = rest != NULL ? g_strconcat (".", rest, NULL) : NULL;

  if (root != NULL && root->path == NULL)
    return TRUE;

  g_autofree char *path = root != NULL ? g_canonicalize_filename (inner, root->path)
                                       : find_beside (place->file->path, name);
  g_autofree char *source = root != NULL ? g_canonicalize_filename (inner, root->source)
                                         : find_beside (place->file->source, name);
  /* Where the instructions are a link, the import may lie beside what that leads to. */
  g_autofree char *other = root == NULL ? find_beside (place->file->real, name) : g_strdup ("");
  const char *found = g_file_test (source, G_FILE_TEST_IS_REGULAR)  ? source
                      : g_file_test (other, G_FILE_TEST_IS_REGULAR) ? other
                                                                    : NULL;

  /* Outside its home, any other file could replace one of the guest's system. */
  if (found != NULL
      && (vmctl_path_within (path, VMCTL_GUEST_HOME) || mine_matches (DOCUMENTS, path)))
    mine_want (mine, place, found, path, TRUE);
  return found != NULL;
}

void
mine_find_imports (Mine *mine, const MinePlace *place, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (IMPORT, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *written = g_match_info_fetch (match, 1);
      g_autoptr (GString) name = g_string_new (written);

      g_string_replace (name, "\\ ", " ", 0);
      /* The path may end a sentence. */
      while (name->len > 0 && !import (mine, place, name->str)
             && strchr (".,;:!?)", name->str[name->len - 1]) != NULL)
        g_string_truncate (name, name->len - 1);
    }
}
