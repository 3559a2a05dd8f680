/* Where a link in the project leads. */
#include "project/links.h"

#include "base/program.h"
#include "project/layout.h"

/* The view's path that the link at @path leads to; NULL if it may leave the project. A ".." after a
 * name counts as leaving, since that name could be another link. */
static char *
follow (const char *project, const char *path, const char *target)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GString) place = g_string_new (*target == '/' ? VMCTL_AREA_PROJECT : folder);
  gboolean descended = *target == '/';

  if (*target == '/' && (project == NULL || !vmctl_path_within (target, project)))
    return NULL;

  g_auto (GStrv) names = g_strsplit (*target == '/' ? target + strlen (project) : target, "/", -1);

  for (GStrv name = names; *name != NULL; name++)
    if (g_str_equal (*name, ".."))
      {
        if (descended || strchr (place->str, '/') == NULL)
          return NULL;
        g_string_truncate (place, (gsize) (strrchr (place->str, '/') - place->str));
      }
    else if (**name != '\0' && !g_str_equal (*name, "."))
      {
        g_string_append_printf (place, "/%s", *name);
        descended = TRUE;
      }
  return g_string_free (g_steal_pointer (&place), FALSE);
}

/* Such a link, as a virtual environment has, leads to nothing of the user's. */
static gboolean
is_system_program (const char *target)
{
  g_autofree char *folder = g_path_get_dirname (target);
  const char *slash = strrchr (target, '/');

  return slash != NULL && slash[1] != '.' && slash[1] != '\0'
         && g_strv_contains (
             VMCTL_ARGV ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"), folder);
}

static gboolean
is_named_as_secret (VmctlRules *rules, const char *path)
{
  return (vmctl_rules_secrecy (rules, path, FALSE) & VMCTL_HIDDEN_BY_NAME) != 0;
}

GStrv
vmctl_link_traits (const VmctlShare *share, VmctlRules *rules, const char *path, const char *target,
                   gboolean (*is_repository) (const char *, gpointer), gpointer data)
{
  g_autoptr (GStrvBuilder) traits = g_strv_builder_new ();
  g_autofree char *reached = target != NULL ? follow (share->project, path, target) : NULL;
  /* Tokens stay hidden only if the file that has them has a mixed file's name. */
  gboolean is_mixed = vmctl_rules_is_mixed (rules, path);
  gboolean reaches_mixed = reached != NULL && vmctl_rules_is_mixed (rules, reached);

  g_strv_builder_add (traits, "link");
  if (is_named_as_secret (rules, path) || (is_mixed && reached != NULL && !reaches_mixed))
    g_strv_builder_add (traits, "link-as-secret");
  if (reached == NULL && !(target != NULL && is_system_program (target)))
    g_strv_builder_add (traits, "link-outside");
  if (reached != NULL
      && (is_named_as_secret (rules, reached) || is_repository (reached, data)
          || (reaches_mixed && !is_mixed)))
    g_strv_builder_add (traits, "link-to-guarded");
  return g_strv_builder_end (traits);
}
