/* The part of a share that the computer's mandate decides. A pattern counts from the top of each
 * shared folder, and also from the top of the project or the checkout around that folder. Otherwise
 * sharing a folder further down would get around it. */
#include "project/mandated.h"

#include "base/error.h"
#include "base/files.h"
#include "base/glob.h"
#include "base/text.h"
#include "evidence/risk-files.h"
#include "project/layout.h"
#include "project/repository.h"
#include "project/rules.h"
#include "settings/commas.h"

gboolean
vmctl_mandate_fixes_file_lists (const VmctlMandateFile *mandate)
{
  return mandate->ignores_own_risks || vmctl_mandate_file_find_emptying (mandate, "unhide") != NULL;
}

static void
add_once (GStrv *list, const char *pattern)
{
  if (!g_strv_contains ((const char *const *) *list, pattern))
    vmctl_strv_add (list, pattern);
}

/* The paths of the shared folders, from each top that they lie below. */
static GStrv
list_inner_folders (const VmctlShare *share, VmctlStore *store)
{
  g_autoptr (GStrvBuilder) folders = g_strv_builder_new ();

  VMCTL_FOREACH (VmctlArea, area, share->areas)
    {
      g_autofree char *checkout = vmctl_repository_find_top (store, area->host);
      const char *tops[] = { checkout, share->project };

      for (gsize i = 0; i < G_N_ELEMENTS (tops); i++)
        if (tops[i] != NULL && !g_str_equal (area->name, VMCTL_AREA_REPOSITORY)
            && vmctl_path_within (area->host, tops[i]) && !g_str_equal (area->host, tops[i]))
          g_strv_builder_add (folders, area->host + strlen (tops[i]) + 1);
    }
  return g_strv_builder_end (folders);
}

static gboolean
covers_folder (const char *pattern, const char *folder)
{
  g_autofree char *above = g_strdup (folder);
  gboolean covers = vmctl_glob_match (pattern, above, TRUE);

  while (!covers && vmctl_path_go_up (above))
    covers = vmctl_glob_match (pattern, above, TRUE);
  return covers;
}

/* Adds to @list @pattern itself, and what is left of it below each of the @inner folders. Gives one
 * of those that it covers whole, or NULL. */
static const char *
add_pattern (GStrv *list, const char *pattern, GStrv inner)
{
  const char *covered = NULL;

  add_once (list, pattern);
  for (; *inner != NULL; inner++)
    {
      if (covers_folder (pattern, *inner))
        covered = *inner;
      for (const char *rest = strchr (pattern + 1, '/'); rest != NULL && rest[1] != '\0';
           rest = strchr (rest + 1, '/'))
        {
          g_autofree char *head = g_strdup_printf ("%s%.*s", *pattern == '/' ? "" : "/",
                                                   (int) (rest - pattern), pattern);
          /* A "**" that has matched the folder goes on below it. */
          gsize again = g_str_has_suffix (head, "/**") ? strlen ("/**") : 0;
          g_autofree char *below = g_strconcat (head + strlen (head) - again, rest, NULL);

          if (vmctl_glob_match (head, *inner, TRUE))
            add_once (list, below);
        }
    }
  return covered;
}

static gboolean
add_required (VmctlShare *share, const VmctlRequirement *requirement, GStrv inner, GError **error)
{
  gboolean hides = g_str_equal (requirement->name, "hide");

  for (GStrv value = requirement->values; *value != NULL; value++)
    {
      g_autofree char *text = vmctl_commas_unescape (*value);
      /* "./x" means the top, wherever the user starts. */
      const char *pattern = text + (g_str_has_prefix (text, "./") ? 1 : 0);
      const char *covered =
          *pattern != '-'
              ? add_pattern (hides ? &share->never_unhide : &share->never_unhold, pattern, inner)
              : NULL;

      if (covered != NULL && hides)
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "can't share the folder %s, since " VMCTL_MANDATE_NAME
                           " hides '%s' (%s)\nShare another folder.",
                           covered, pattern, requirement->source);
      if (covered != NULL)
        add_once (&share->never_unhold, "*");
    }
  return TRUE;
}

gboolean
vmctl_share_obey_mandate (VmctlShare *share, VmctlStore *store, const VmctlMandateFile *mandate,
                          GError **error)
{
  if (mandate->digest == NULL)
    return TRUE;

  g_auto (GStrv) inner = list_inner_folders (share, store);
  g_autoptr (GPtrArray) rules = vmctl_risks_list_mandated_holds (mandate);

  VMCTL_FOREACH (VmctlRequirement, requirement, mandate->required)
    if ((g_str_equal (requirement->name, "hide") || g_str_equal (requirement->name, "hold"))
        && !add_required (share, requirement, inner, error))
      return FALSE;
  for (GStrv pattern = share->never_unhide; *pattern != NULL; pattern++)
    add_once (&share->hide, *pattern);
  for (GStrv pattern = share->never_unhold; *pattern != NULL; pattern++)
    add_once (&share->hold, *pattern);
  /* The rules themselves do the holding, with their exceptions. */
  VMCTL_FOREACH (VmctlHoldRule, rule, rules)
    {
      if (*rule->paths == NULL)
        add_once (&share->never_unhold, "*");
      for (GStrv path = rule->paths; *path != NULL; path++)
        add_once (&share->never_unhold, *path);
    }
  return TRUE;
}
