/* What a project's files ask of each tool. */
#include "init/needs.h"

#include "agent/toolchains.h"
#include "base/files.h"
#include "base/text.h"
#include "init/versions.h"

#define MAX_RANGES 16
#define MAX_NOTES 20
#define MAX_UNKNOWN_LENGTH 200
#define MAX_PACKAGES_SIZE (4 << 20)

static void
free_need (gpointer data)
{
  g_autofree VmctlNeed *need = data;

  g_ptr_array_unref (need->clues);
  g_strfreev (need->ranges);
  g_free (need->word);
}

static void
leave_out (VmctlSurvey *survey, const VmctlProjectClue *clue, const char *reason)
{
  g_autofree char *text =
      g_strdup_printf ("%s asks for %s %s, %s", clue->file, clue->tool, clue->version, reason);

  if (g_strv_length (survey->notes) < MAX_NOTES)
    vmctl_strv_add (&survey->notes, text);
}

static gboolean
is_word (const VmctlToolchain *row, const char *version)
{
  g_autofree char *entry = g_strconcat (row->name, "=", version, NULL);
  /* The second choice is a pre-release. */
  g_autofree char *pattern =
      g_strdup_printf ("\\A(?:latest|\\d[\\d.]*-?(?:a|b|rc|alpha|beta|canary)[\\d.]*|%s)\\z",
                       row->words != NULL ? row->words : "latest");

  return vmctl_check_tool (entry, NULL) && g_regex_match_simple (pattern, version, G_REGEX_RAW, 0);
}

/* The range that a clue stands for; NULL if it has no version, or a word with no known number. */
static char *
find_range (const VmctlToolchain *row, const VmctlProjectClue *clue)
{
  g_autofree char *version =
      clue->version != NULL ? vmctl_toolchain_spell_version (row, clue->version) : NULL;

  if (version == NULL || vmctl_range_is_valid (version))
    return g_steal_pointer (&version);
  return row->newest != NULL && !g_ascii_isdigit (*version) && is_word (row, version)
             ? g_strconcat (">=", row->newest, NULL)
             : NULL;
}

/* Whether a version remains with @range. If so, it is added. */
static gboolean
narrow (VmctlNeed *need, const char *range)
{
  guint count = g_strv_length (need->ranges);

  if (count >= MAX_RANGES || g_strv_contains ((const char *const *) need->ranges, range))
    return TRUE;
  vmctl_strv_add (&need->ranges, range);

  g_autofree char *version =
      vmctl_range_choose ((const char *const *) need->ranges, need->row->series);

  /* The first is taken even if it suggests no version, as "*" doesn't. */
  if (version == NULL && count > 0 && !g_str_equal (range, "*"))
    g_clear_pointer (&need->ranges[count], g_free);
  return need->ranges[count] != NULL;
}

static void
add_versioned (VmctlNeed *need, VmctlSurvey *survey, const VmctlProjectClue *clue)
{
  g_autofree char *version = vmctl_toolchain_spell_version (need->row, clue->version);
  g_autofree char *range = find_range (need->row, clue);
  gboolean is_range = vmctl_range_is_valid (version);

  if (!is_range && !is_word (need->row, version))
    leave_out (survey, clue, "which is no version that vmctl can install");
  else if (range != NULL && !narrow (need, range))
    leave_out (survey, clue, "which other files rule out; one version serves the whole project");
  else
    {
      if (!is_range && need->clues->len == 0)
        need->word = g_steal_pointer (&version);
      g_ptr_array_add (need->clues, (gpointer) clue);
    }
}

/* The row of each clue's tool, or NULL. Notes the tools that have none. */
static const VmctlToolchain **
find_rows (VmctlSurvey *survey, const GPtrArray *rows)
{
  const VmctlToolchain **found = g_new0 (const VmctlToolchain *, survey->clues->len + 1);
  g_autoptr (GString) unknown = g_string_new (NULL);

  for (guint i = 0; i < survey->clues->len; i++)
    {
      const VmctlProjectClue *clue = survey->clues->pdata[i];
      const VmctlToolchain *row =
          clue->tool != NULL ? vmctl_toolchain_find (rows, clue->tool) : NULL;

      /* A name with a backend is any package at all, so the user should choose it. */
      if (row != NULL && !g_str_has_suffix (row->name, ":"))
        found[i] = row;
      else if (clue->tool != NULL && unknown->len < MAX_UNKNOWN_LENGTH)
        g_string_append_printf (unknown, "%s%s", unknown->len > 0 ? ", " : "", clue->tool);
      else if (clue->tool != NULL && !g_str_has_suffix (unknown->str, " and more"))
        g_string_append (unknown, " and more");
    }
  if (unknown->len > 0)
    vmctl_strv_add (&survey->notes,
                    g_string_append (unknown, ", which you can add to 'tools' yourself")->str);
  return found;
}

GPtrArray *
vmctl_needs_add_up (VmctlSurvey *survey, const GPtrArray *rows)
{
  GPtrArray *needs = g_ptr_array_new_with_free_func (free_need);
  g_autofree const VmctlToolchain **found = find_rows (survey, rows);

  VMCTL_FOREACH (const VmctlToolchain, row, rows)
    {
      VmctlNeed *need = g_new0 (VmctlNeed, 1);
      const VmctlProjectClue *first = NULL;

      *need = (VmctlNeed){ row, g_ptr_array_new (), g_new0 (char *, 1) };
      for (guint i = 0; i < survey->clues->len; i++)
        {
          const VmctlProjectClue *clue = survey->clues->pdata[i];

          if (found[i] == row && clue->version != NULL)
            add_versioned (need, survey, clue);
          else if (found[i] == row && first == NULL)
            first = clue;
        }
      if (need->clues->len == 0 && first != NULL)
        g_ptr_array_add (need->clues, (gpointer) first);
      if (need->clues->len > 0)
        g_ptr_array_add (needs, need);
      else
        free_need (need);
    }
  return needs;
}

const VmctlProjectClue *
vmctl_need_find_unmet (const VmctlNeed *need, const char *version)
{
  VMCTL_FOREACH (const VmctlProjectClue, clue, need->clues)
    {
      g_autofree char *range = find_range (need->row, clue);

      if (version == NULL || (range != NULL && !vmctl_range_holds (range, version)))
        return clue;
    }
  return NULL;
}

char *
vmctl_need_choose (const VmctlNeed *need)
{
  char *version = need->word != NULL
                      ? g_strdup (need->word)
                      : vmctl_range_choose ((const char *const *) need->ranges, need->row->series);

  return version != NULL ? version : g_strdup (vmctl_toolchain_get_default (need->row));
}

char *
vmctl_need_find_in_template (const VmctlNeed *need, VmctlLayer *image)
{
  g_autofree char *path = vmctl_layer_file (vmctl_layer_root (image), "packages.txt");
  g_autoptr (GString) packages =
      need->row->debian != NULL ? vmctl_read_file (path, MAX_PACKAGES_SIZE, NULL) : NULL;

  if (packages == NULL)
    return NULL;

  /* A line has the name, perhaps an architecture, a tab, perhaps an epoch, and the version. Debian
   * still numbers Java 21 as 1.21. */
  g_autofree char *pattern =
      g_strdup_printf ("^\\Q%s\\E(?::\\w+)?\\t(?:\\d+:)?%s(\\d+(?:\\.\\d+)*)", need->row->debian,
                       g_str_has_prefix (need->row->debian, "default-j") ? "1\\." : "");
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return regex != NULL && g_regex_match (regex, packages->str, 0, &match)
             ? g_match_info_fetch (match, 1)
             : NULL;
}
