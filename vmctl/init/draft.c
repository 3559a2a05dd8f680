/* Writes a .vmctl.yaml from a survey. Its keys and presets come from vmctl's tables. Of the
 * project's own text it has only versions and paths, both checked, and paths in
 * comments. */
#include "init/draft.h"

#include "agent/project-file.h"
#include "agent/toolchains.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"
#include "container/find.h"
#include "init/needs.h"
#include "template/template.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_CACHES 20

typedef struct
{
  const char *project;
  VmctlSurvey *survey;
  GString *text;
} Draft;

/* Ends a line with the file that it is there for. */
static void
append_source (GString *text, const char *file)
{
  g_autofree char *printable = vmctl_text_printable (file);
  /* YAML refuses these two, even in a comment. */
  g_autoptr (GString) safe = g_string_new (printable);

  g_string_replace (safe, "\xef\xbf\xbe", "?", 0);
  g_string_replace (safe, "\xef\xbf\xbf", "?", 0);
  g_string_append_printf (text, "  # %s\n", safe->str);
}

static void
append_section (Draft *draft, const char *comment, const char *key, const GString *lines)
{
  if (lines->len > 0)
    g_string_append_printf (draft->text, "\n# %s\n%s:\n%s", comment, key, lines->str);
}

/* Whether neither YAML nor a pattern could read @path, in quotes, as more than itself. */
static gboolean
is_plain (const char *path)
{
  g_autofree char *printable = vmctl_text_printable (path);

  return g_str_equal (printable, path)
         && g_regex_match_simple ("\\A[\\pL\\d_.@][\\pL\\d_.@+ /-]*\\z", path, 0, 0);
}

/* Of several with no usual one among them, the first is named. */
static gboolean
append_dev_container (Draft *draft)
{
  g_autofree char *usual = vmctl_devcontainer_choose (draft->project, draft->project, "true", NULL);

  VMCTL_FOREACH (const VmctlProjectClue, clue, draft->survey->clues)
    if (vmctl_survey_get_sign (draft->survey, clue)->devcontainer != NULL
        && (usual != NULL || is_plain (clue->file)))
      {
        g_string_append (draft->text,
                         "\n# Commands run in the dev container, which brings the tools.\n");
        if (usual != NULL)
          g_string_append (draft->text, "devcontainer: true");
        else
          g_string_append_printf (draft->text, "devcontainer: \"%s\"", clue->file);
        append_source (draft->text, usual != NULL ? clue->file : "or another of the project's");
        return TRUE;
      }
  return FALSE;
}

static gboolean
append_tools (Draft *draft, VmctlStore *store, GError **error)
{
  g_autoptr (GPtrArray) rows = vmctl_toolchains_load (store, error);

  if (rows == NULL)
    return FALSE;

  g_autoptr (VmctlLayer) base = vmctl_template_open_current (store, "base");
  g_autoptr (GPtrArray) needs = vmctl_needs_add_up (draft->survey, rows);
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (GString) met = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlNeed, need, needs)
    {
      g_autofree char *own =
          base != NULL ? vmctl_need_find_in_template (need, base) : g_strdup (need->row->base);
      g_autofree char *version = vmctl_need_choose (need);
      const VmctlProjectClue *unmet = vmctl_need_find_unmet (need, own);

      if (unmet == NULL)
        {
          g_string_append_printf (met, "# The guest's own %s %s will do.\n", need->row->name, own);
          continue;
        }
      g_string_append_printf (lines, "  %s: \"%s\"", need->row->name, version);
      append_source (lines, unmet->file);
    }
  append_section (draft, "Installed once, and first on PATH in each session.", "tools", lines);
  if (met->len > 0)
    g_string_append_printf (draft->text, "\n%s", met->str);
  return TRUE;
}

/* A list of the words that the signs have in the member at @offset, each once. */
static void
append_list (Draft *draft, const char *comment, const char *key, gsize offset)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH (const VmctlProjectClue, clue, draft->survey->clues)
    {
      g_auto (GStrv) words = vmctl_cell_split (
          G_STRUCT_MEMBER (const char *, vmctl_survey_get_sign (draft->survey, clue), offset));

      for (GStrv word = words; *word != NULL; word++)
        if (g_hash_table_add (seen, g_strdup (*word)))
          {
            g_string_append_printf (lines, **word == '@' ? "  - \"%s\"" : "  - %s", *word);
            append_source (lines, clue->file);
          }
    }
  append_section (draft, comment, key, lines);
}

/* The cache that @clue asks for, or NULL. A start would refuse one that is no folder. */
static char *
find_cache (const Draft *draft, const VmctlProjectClue *clue)
{
  const char *name = vmctl_survey_get_sign (draft->survey, clue)->cache;

  if (name == NULL)
    return NULL;

  g_autofree char *folder = g_path_get_dirname (clue->file);
  g_autofree char *path = vmctl_path (g_str_equal (folder, ".") ? "" : folder, name);
  g_autofree char *whole = vmctl_path (draft->project, path);
  struct stat status;

  return is_plain (path) && (lstat (whole, &status) < 0 || S_ISDIR (status.st_mode))
             ? g_steal_pointer (&path)
             : NULL;
}

/* For "packages/web/node_modules", the pattern that also covers its siblings. NULL nearer the top.
 */
static char *
widen (const char *cache)
{
  const char *last = strrchr (cache, '/');
  const char *before = last != NULL ? g_strrstr_len (cache, last - cache, "/") : NULL;

  return before != NULL ? g_strdup_printf ("%.*s/*%s", (int) (before - cache), cache, last) : NULL;
}

static void
append_caches (Draft *draft)
{
  g_autoptr (GPtrArray) caches = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) shared = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) lines = g_string_new (NULL);
  guint count = 0;

  VMCTL_FOREACH (const VmctlProjectClue, clue, draft->survey->clues)
    {
      g_autofree char *cache = find_cache (draft, clue);

      if (cache == NULL || !g_hash_table_add (seen, g_strdup (cache)))
        continue;

      g_autofree char *pattern = widen (cache);

      if (pattern != NULL && !g_hash_table_add (seen, g_strdup (pattern)))
        g_hash_table_add (shared, g_steal_pointer (&pattern));
      else
        g_ptr_array_add (caches, g_steal_pointer (&cache));
    }
  VMCTL_FOREACH (const char, cache, caches)
    {
      g_autofree char *pattern = widen (cache);
      const char *entry =
          pattern != NULL && g_hash_table_contains (shared, pattern) ? pattern : cache;

      if (count++ < MAX_CACHES)
        g_string_append_printf (lines, strpbrk (entry, "*@ ") != NULL ? "  - \"%s\"\n" : "  - %s\n",
                                entry);
    }
  if (count > MAX_CACHES)
    vmctl_strv_add (&draft->survey->notes,
                    "only the first " G_STRINGIFY (MAX_CACHES) " caches are listed");
  append_section (draft, "The guest has its own of these, kept from one session to the next.",
                  "cache", lines);
}

static char *
compose (VmctlStore *store, const char *project, VmctlSurvey *survey, GError **error)
{
  g_autoptr (GString) text = g_string_new (
      "# vmctl's settings for this project. They count once `vmctl project approve` has shown "
      "them.\n");
  Draft draft = { project, survey, text };
  gsize header = text->len;

  if (!append_dev_container (&draft))
    {
      if (!append_tools (&draft, store, error))
        return NULL;
      append_list (&draft, "From Debian.", "packages", offsetof (VmctlProjectSign, packages));
    }
  append_list (&draft, "What a session may download from.", "allow",
               offsetof (VmctlProjectSign, allow));
  append_caches (&draft);
  append_list (&draft, "So that the environment is made in its cache.", "env",
               offsetof (VmctlProjectSign, env));
  if (text->len == header)
    g_string_append (text, "\n# For example:\n# tools: {node: \"22\"}\n# packages: [postgresql]\n"
                           "# allow: [\"@npm\"]\n# cache: [node_modules]\n");
  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* O_EXCL also refuses a link, even one that leads nowhere. */
static gboolean
create_file (VmctlProjectDraft *draft, GError **error)
{
  vmctl_autofd int top = vmctl_open_real_dir (draft->project);
  vmctl_autofd int fd =
      top >= 0 ? openat (top, VMCTL_PROJECT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
               : -1;

  if (fd < 0)
    return errno == EEXIST || vmctl_fail_errno (error, "can't write %s", draft->path);
  draft->written = vmctl_write_all (fd, draft->text, strlen (draft->text));
  if (!draft->written)
    {
      vmctl_set_errno_error (error, "can't write %s", draft->path);
      unlinkat (top, VMCTL_PROJECT_FILE, 0);
    }
  return draft->written;
}

VmctlProjectDraft *
vmctl_draft_write (VmctlStore *store, const char *project, GError **error)
{
  g_autoptr (VmctlSurvey) survey = vmctl_survey_project (store, project, error);
  g_autofree char *text = survey != NULL ? compose (store, project, survey, error) : NULL;

  if (text == NULL)
    return NULL;

  g_autofree char *path = vmctl_path (project, VMCTL_PROJECT_FILE);
  g_autoptr (VmctlProjectDraft) draft = vmctl_project_draft_copy (
      &(VmctlProjectDraft){ (char *) project, path, FALSE, text, survey->clues, survey->notes });

  return create_file (draft, error) ? g_steal_pointer (&draft) : NULL;
}
