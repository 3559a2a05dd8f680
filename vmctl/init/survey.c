/* Looks through a project for signs. Paths start at its top, whose own path is "". */
#include "init/survey.h"

#include "agent/toolchains.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/find.h"
#include "store/table.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_READ (256 << 10)
#define MAX_MATCHES 50
#define MAX_WORD 200
#define MAX_NOTES 10
#define MAX_DEPTH 4
#define MAX_FOLDERS 3000
#define MAX_NAMES 200000
#define MAX_TOTAL_READ (64 << 20)

/* What is in these is not the project's own code, and its needs are not the project's. */
static const char *const passed_over[] = {
  "node_modules", "vendor",    "third_party",  "third-party", "deps",       "site-packages",
  "venv",         "env",       "target",       "build",       "dist",       "out",
  "tmp",          "test",      "tests",        "__tests__",   "testdata",   "test-fixtures",
  "fixture",      "fixtures",  "__fixtures__", "example",     "examples",   "sample",
  "samples",      "templates", "doc",          "docs",        "benchmarks", NULL,
};

typedef struct
{
  VmctlSurvey *survey;
  const char *project;
  int top;
  gboolean is_for_tools;
  GHashTable *regexes; /* By their texts. */
  GHashTable *texts;   /* Of the files in the current folder, by path. */
  gssize read_budget;
} Walk;

void
vmctl_survey_free (VmctlSurvey *survey)
{
  g_clear_pointer (&survey->signs, g_ptr_array_unref);
  g_ptr_array_unref (survey->clues);
  g_strfreev (survey->notes);
  g_free (survey);
}

const VmctlProjectSign *
vmctl_survey_get_sign (const VmctlSurvey *survey, const VmctlProjectClue *clue)
{
  VMCTL_FOREACH (const VmctlProjectSign, sign, survey->signs)
    if (g_str_equal (sign->name, clue->sign))
      return sign;
  g_assert_not_reached ();
}

static void
note (Walk *walk, const char *subject, const char *rest)
{
  g_autofree char *text = g_strconcat (subject, rest, NULL);

  if (g_strv_length (walk->survey->notes) < MAX_NOTES
      && !g_strv_contains ((const char *const *) walk->survey->notes, text))
    vmctl_strv_add (&walk->survey->notes, text);
}

/* Even a link within the project is not followed, since it could lead to a hidden file. */
static int
open_inside (const Walk *walk, const char *path, int flags)
{
  struct open_how how = { .flags = (guint) (flags | O_NOFOLLOW | O_CLOEXEC),
                          .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };

  return (int) syscall (SYS_openat2, walk->top, *path != '\0' ? path : ".", &how, sizeof how);
}

/* PowerShell's `node -v >.nvmrc` writes UTF-16. */
static char *
decode (const char *bytes, gsize size)
{
  g_autofree char *converted =
      vmctl_text_has_utf16_mark (bytes, size)
          ? g_convert (bytes, (gssize) (size - size % 2), "UTF-8", "UTF-16", NULL, NULL, NULL)
          : NULL;
  g_autofree char *valid =
      converted != NULL ? g_steal_pointer (&converted) : g_utf8_make_valid (bytes, (gssize) size);

  return vmctl_text_decode (valid, strlen (valid), NULL);
}

/* The beginning of the file that @fd is an O_PATH descriptor of, or "". */
static const char *
read_start (Walk *walk, int fd, const char *path)
{
  char *text = g_hash_table_lookup (walk->texts, path);
  struct stat status;

  if (text != NULL)
    return text;
  if (fstat (fd, &status) < 0 || !S_ISREG (status.st_mode))
    {
      note (walk, path, " was not read, since it is a link or no plain file");
      return "";
    }

  vmctl_autofd int file = vmctl_reopen (fd, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  g_autofree char *bytes = g_malloc ((gsize) MIN (status.st_size, MAX_READ) + 1);
  gssize size = file >= 0 ? read (file, bytes, (gsize) MIN (status.st_size, MAX_READ)) : -1;

  if (size < 0 || (text = decode (bytes, (gsize) size)) == NULL)
    {
      note (walk, path, " could not be read");
      return "";
    }
  walk->read_budget -= size;
  g_hash_table_insert (walk->texts, g_strdup (path), text);
  return text;
}

static GRegex *
compile (Walk *walk, const VmctlProjectSign *sign, const char *pattern, GError **error)
{
  GRegex *regex = g_hash_table_lookup (walk->regexes, pattern);

  if (regex != NULL)
    return regex;
  regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, error);
  if (regex != NULL)
    g_hash_table_insert (walk->regexes, (gpointer) pattern, regex);
  else
    g_prefix_error (error, "%s: ", sign->origin);
  return regex;
}

/* NULL if the group is missing or empty. */
static char *
fetch (const GMatchInfo *match, const char *group)
{
  g_autofree char *text = match != NULL ? g_match_info_fetch_named (match, group) : NULL;

  return text != NULL && *g_strstrip (text) != '\0'
             ? g_utf8_make_valid (text, (gssize) MIN (strlen (text), MAX_WORD))
             : NULL;
}

static void
add_clue (Walk *walk, const VmctlProjectSign *sign, const char *path, const GMatchInfo *match)
{
  g_autofree char *tool = fetch (match, "tool");
  g_autofree char *found = fetch (match, "version");
  g_autofree char *version = g_strconcat (sign->version != NULL ? sign->version : "", found, NULL);
  VmctlProjectClue clue = { path, sign->name, tool != NULL ? tool : sign->tool,
                            *version != '\0' ? version : NULL };

  g_ptr_array_add (walk->survey->clues, vmctl_project_clue_copy (&clue));
}

static gboolean
search_text (Walk *walk, const VmctlProjectSign *sign, const char *path, const char *text,
             GError **error)
{
  g_autoptr (GMatchInfo) section = NULL;
  g_autoptr (GMatchInfo) match = NULL;
  GRegex *regex = NULL;

  if (sign->section != NULL)
    {
      if ((regex = compile (walk, sign, sign->section, error)) == NULL)
        return FALSE;
      if (!g_regex_match (regex, text, 0, &section))
        return TRUE;
    }
  if ((regex = compile (walk, sign, sign->pattern, error)) == NULL)
    return FALSE;

  g_autofree char *part = section != NULL ? g_match_info_fetch (section, 0) : NULL;
  int left = g_regex_get_string_number (regex, "tool") >= 0 ? MAX_MATCHES : 1;

  for (g_regex_match (regex, part != NULL ? part : text, 0, &match);
       g_match_info_matches (match) && left-- > 0; g_match_info_next (match, NULL))
    add_clue (walk, sign, path, match);
  return TRUE;
}

static gboolean
has_any (const Walk *walk, const char *folder, const char *cell)
{
  g_auto (GStrv) names = vmctl_cell_split (cell);
  gboolean found = FALSE;

  for (GStrv name = names; *name != NULL && !found; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);
      vmctl_autofd int fd = open_inside (walk, path, O_PATH);

      found = fd >= 0;
    }
  return found;
}

static void
add_dev_containers (Walk *walk, const VmctlProjectSign *sign)
{
  g_auto (GStrv) files = vmctl_devcontainers_find (walk->project);

  for (guint i = 0; files[i] != NULL && i < MAX_MATCHES; i++)
    {
      vmctl_autofd int fd = open_inside (walk, files[i], O_PATH);

      if (fd >= 0)
        add_clue (walk, sign, files[i], NULL);
    }
}

static gboolean
look_for (Walk *walk, const VmctlProjectSign *sign, const char *folder, GError **error)
{
  g_auto (GStrv) names = vmctl_cell_split (sign->files);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);
      vmctl_autofd int fd = open_inside (walk, path, O_PATH);

      if (fd < 0 || has_any (walk, folder, sign->unless))
        continue;
      if (sign->devcontainer != NULL)
        {
          add_dev_containers (walk, sign);
          break;
        }
      if (sign->pattern == NULL)
        add_clue (walk, sign, path, NULL);
      else if (!search_text (walk, sign, path, read_start (walk, fd, path), error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
may_name_tool (const VmctlProjectSign *sign)
{
  return sign->tool != NULL || (sign->pattern != NULL && strstr (sign->pattern, "<tool>") != NULL);
}

static gboolean
visit (Walk *walk, const char *folder, GError **error)
{
  g_hash_table_remove_all (walk->texts);
  VMCTL_FOREACH (const VmctlProjectSign, sign, walk->survey->signs)
    if ((sign->only_top == NULL || *folder == '\0') && (!walk->is_for_tools || may_name_tool (sign))
        && !look_for (walk, sign, folder, error))
      return FALSE;
  return TRUE;
}

static int
compare_paths (gconstpointer one, gconstpointer other)
{
  return strcmp (*(char *const *) one, *(char *const *) other);
}

static void
add_inner (Walk *walk, const char *folder, GPtrArray *inner, int *budget)
{
  vmctl_autofd int fd = open_inside (walk, folder, O_RDONLY | O_DIRECTORY);
  DIR *dir = fd >= 0 ? fdopendir (fd) : NULL;
  const struct dirent *entry = NULL;

  if (dir == NULL)
    return;
  fd = -1;
  while ((*budget)-- > 0 && (entry = readdir (dir)) != NULL)
    if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && *entry->d_name != '.'
        && !g_strv_contains (passed_over, entry->d_name))
      g_ptr_array_add (inner, vmctl_path (folder, entry->d_name));
  closedir (dir);
}

/* Level by level, and by name, so that the result doesn't depend on the file system's order. */
static gboolean
visit_all (Walk *walk, GError **error)
{
  g_autoptr (GPtrArray) level = g_ptr_array_new_with_free_func (g_free);
  int folders = MAX_FOLDERS;
  int names = MAX_NAMES;

  g_ptr_array_add (level, g_strdup (""));
  for (int depth = 0; level->len > 0; depth++)
    {
      g_autoptr (GPtrArray) current = g_steal_pointer (&level);

      level = g_ptr_array_new_with_free_func (g_free);
      g_ptr_array_sort (current, compare_paths);
      VMCTL_FOREACH (const char, folder, current)
        {
          if (folders-- <= 0 || walk->read_budget <= 0 || names <= 0)
            {
              note (walk, folder,
                    " and the folders after it were not examined, in so large a project");
              return TRUE;
            }
          /* These are an environment of any name, and a submodule. */
          if (depth > 0 && has_any (walk, folder, "pyvenv.cfg conda-meta .git"))
            continue;
          if (!visit (walk, folder, error))
            return FALSE;
          if (depth < MAX_DEPTH)
            add_inner (walk, folder, level, &names);
        }
    }
  return TRUE;
}

static VmctlSurvey *
survey (VmctlStore *store, const char *project, gboolean is_for_tools, const char *workdir,
        GError **error)
{
  g_autoptr (VmctlSurvey) result = g_new0 (VmctlSurvey, 1);
  g_autoptr (GHashTable) regexes =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_regex_unref);
  g_autoptr (GHashTable) texts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  result->clues = vmctl_list_new (&vmctl_project_clue_type);
  result->notes = g_new0 (char *, 1);
  result->signs = vmctl_table_load (store, "project-signs.yaml", &vmctl_project_sign_type, error);
  if (result->signs == NULL)
    return NULL;

  vmctl_autofd int top = vmctl_open_real_dir (project);
  Walk walk = { result, project, top, is_for_tools, regexes, texts, MAX_TOTAL_READ };

  if (top < 0)
    return vmctl_fail_errno_null (error, "can't open %s", project);

  gboolean is_done =
      is_for_tools ? (workdir == NULL || visit (&walk, workdir, error)) && visit (&walk, "", error)
                   : visit_all (&walk, error);

  return is_done ? g_steal_pointer (&result) : NULL;
}

VmctlSurvey *
vmctl_survey_project (VmctlStore *store, const char *project, GError **error)
{
  return survey (store, project, FALSE, NULL, error);
}

VmctlSurvey *
vmctl_survey_tools (VmctlStore *store, const char *project, const char *workdir, GError **error)
{
  return survey (store, project, TRUE, workdir, error);
}
