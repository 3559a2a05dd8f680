/* A definition's `copy`. */
#include "agent/copies.h"

#include "agent/stage/stage.h"
#include "base/error.h"
#include "base/files.h"
#include "ipc/wire.h"
#include "project/rules.h"
#include "settings/commas.h"

#define FOR_BUILD ":build"

gboolean
vmctl_copy_is_for_build (const char *entry)
{
  return g_str_has_suffix (entry, FOR_BUILD);
}

static char *
expand (const char *path, const char *home)
{
  return g_canonicalize_filename (
      g_str_has_prefix (path, "~/") ? path + strspn (path + 1, "/") + 1 : path, home);
}

/* Without a destination, a source in the host's home goes to the same place in the guest's home,
 * and any other source to the top of the guest's home. The source is not a real path yet. */
static VmctlCopy *
parse (const char *entry, GError **error)
{
  g_autofree char *both = g_strndup (
      entry, strlen (entry) - (vmctl_copy_is_for_build (entry) ? strlen (FOR_BUILD) : 0));
  g_auto (GStrv) paths = g_strsplit (both, ":", -1);
  guint count = g_strv_length (paths);

  if (count < 1 || count > 2 || *paths[0] == '\0'
      || (count == 2 && *paths[1] != '/' && !g_str_has_prefix (paths[1], "~/")))
    return vmctl_fail_null (
        error, INVALID_ARGUMENT,
        "'%s' is not a copy\nWrite SOURCE, or SOURCE:DESTINATION where that begins "
        "with / or ~/. Add :build to copy it once, before cloud-init.",
        entry);

  g_autofree char *name = g_path_get_basename (paths[0]);
  g_autofree char *target =
      count == 2 ? g_strconcat (paths[1], g_str_has_suffix (paths[1], "/") ? name : "", NULL)
                 : g_strdup (g_str_has_prefix (paths[0], "~/") ? paths[0] : name);
  VmctlCopy *copy = vmctl_copy_new ();

  *copy = (VmctlCopy){ expand (paths[0], g_get_home_dir ()), expand (target, VMCTL_GUEST_HOME) };
  return copy;
}

gboolean
vmctl_check_copy (const char *entry, GError **error)
{
  g_autoptr (VmctlCopy) copy = parse (entry, error);

  if (copy != NULL
      && vmctl_path_within (VMCTL_GUEST_HOME, g_str_equal (copy->path, "/") ? "" : copy->path))
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "'%s' would be copied over the guest's whole home\nName a file or a folder in it.", entry);
  return copy != NULL;
}

char *
vmctl_copy_anchor (const char *entry, const char *folder)
{
  g_autofree char *source = g_strndup (entry, strcspn (entry, ":"));
  gboolean is_anchored = *source == '/' || *source == '-' || g_str_has_prefix (source, "~/");
  g_autofree char *whole =
      is_anchored ? g_strdup (source) : g_canonicalize_filename (source, folder);

  return g_strconcat (whole, entry + strlen (source), NULL);
}

static VmctlCopy *
resolve (const char *entry, const char *project, GError **error)
{
  g_autoptr (VmctlCopy) copy = parse (entry, error);

  if (copy == NULL)
    return NULL;

  const char *source = copy->from;
  g_autofree char *real = realpath (source, NULL);

  if (real == NULL)
    {
      vmctl_set_errno_error (error, "can't copy %s", source);
      vmctl_error_append (error, "Put it there, or take it out of the agent's 'copy'.");
      vmctl_commas_explain ("copy", entry, error);
      return NULL;
    }
  if (project != NULL && vmctl_path_within (source, project) && !vmctl_path_within (real, project))
    return vmctl_fail_null (error, PERMISSION_DENIED,
                            "refusing to copy %s: it is a link out of the project, which a guest "
                            "may have made\nIf you mean %s, name that.",
                            source, real);
  return vmctl_copy_copy (&(VmctlCopy){ real, copy->path, source });
}

GPtrArray *
vmctl_copies_list (const VmctlSpec *spec, gboolean for_build, const char *project, GError **error)
{
  g_autoptr (GPtrArray) copies = vmctl_list_new (&vmctl_copy_type);

  for (GStrv entry = spec->copy; *entry != NULL; entry++)
    {
      if (vmctl_copy_is_for_build (*entry) != for_build)
        continue;

      VmctlCopy *copy = resolve (*entry, project, error);

      if (copy == NULL)
        return NULL;
      g_ptr_array_add (copies, copy);
    }
  return g_steal_pointer (&copies);
}

char *
vmctl_copies_describe_build (const VmctlSpec *spec)
{
  GString *text = g_string_new (NULL);

  for (GStrv entry = spec->copy; *entry != NULL; entry++)
    if (vmctl_copy_is_for_build (*entry))
      g_string_append_printf (text, "%s\n", *entry);
  return g_string_free (text, text->len == 0);
}

char *
vmctl_copies_stamp (VmctlStore *store, const VmctlSpec *spec)
{
  g_autoptr (GPtrArray) copies = vmctl_copies_list (spec, TRUE, NULL, NULL);
  g_autoptr (VmctlStage) stage = vmctl_stage_new (store, NULL, NULL);

  return copies != NULL ? vmctl_stage_stamp (stage, copies) : NULL;
}
