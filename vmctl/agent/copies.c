/* A definition's `copy`. */
#include "agent/copies.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "ipc/wire.h"
#include "project/rules.h"
#include "settings/commas.h"

#include <sys/stat.h>

#define FOR_BUILD ":build"

gboolean
vmctl_copy_is_for_build (const char *entry)
{
  return g_str_has_suffix (entry, FOR_BUILD);
}

static GStrv
split (const char *entry)
{
  g_autofree char *paths = g_strndup (
      entry, strlen (entry) - (vmctl_copy_is_for_build (entry) ? strlen (FOR_BUILD) : 0));

  return g_strsplit (paths, ":", -1);
}

static char *
expand (const char *path, const char *home)
{
  return g_canonicalize_filename (
      g_str_has_prefix (path, "~/") ? path + strspn (path + 1, "/") + 1 : path, home);
}

/* By default, the same place in the guest's home; for a source outside the home, the top of
 * that. */
static char *
find_destination (GStrv paths)
{
  g_autofree char *name = g_path_get_basename (paths[0]);

  if (paths[1] != NULL)
    {
      g_autofree char *whole =
          g_strconcat (paths[1], g_str_has_suffix (paths[1], "/") ? name : "", NULL);

      return expand (whole, VMCTL_GUEST_HOME);
    }
  return expand (g_str_has_prefix (paths[0], "~/") ? paths[0] : name, VMCTL_GUEST_HOME);
}

gboolean
vmctl_check_copy (const char *entry, GError **error)
{
  g_auto (GStrv) paths = split (entry);
  guint count = g_strv_length (paths);

  if (count < 1 || count > 2 || *paths[0] == '\0'
      || (count == 2 && *paths[1] != '/' && !g_str_has_prefix (paths[1], "~/")))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a copy\nWrite SOURCE, or SOURCE:DESTINATION where that begins "
                       "with / or ~/. Add :build to copy it once, before cloud-init.",
                       entry);

  g_autofree char *destination = find_destination (paths);

  return !vmctl_path_within (VMCTL_GUEST_HOME, g_str_equal (destination, "/") ? "" : destination)
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "'%s' would be copied over the guest's whole home\nName a file or a folder in it.",
             entry);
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

static JsonObject *
resolve (const char *entry, const char *project, GError **error)
{
  g_auto (GStrv) paths = split (entry);
  g_autofree char *source = expand (paths[0], g_get_home_dir ());
  g_autofree char *destination = find_destination (paths);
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

  JsonObject *copy = json_object_new ();

  vmctl_json_set_bytes (copy, "from", real);
  vmctl_json_set_bytes (copy, "path", destination);
  return copy;
}

JsonArray *
vmctl_copies_list (VmctlSettings *settings, gboolean for_build, const char *project, GError **error)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "copy");
  g_autoptr (JsonArray) copies = json_array_new ();

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      if (vmctl_copy_is_for_build (*entry) != for_build)
        continue;

      JsonObject *copy = resolve (*entry, project, error);

      if (copy == NULL)
        return NULL;
      json_array_add_object_element (copies, copy);
    }
  return g_steal_pointer (&copies);
}

char *
vmctl_copies_describe_build (VmctlSettings *settings)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "copy");
  GString *text = g_string_new (NULL);

  for (GStrv entry = entries; *entry != NULL; entry++)
    if (vmctl_copy_is_for_build (*entry))
      g_string_append_printf (text, "%s\n", *entry);
  return g_string_free (text, FALSE);
}

static void
add_stamp (GString *stamp, const char *path)
{
  struct stat status = { 0 };

  lstat (path, &status);
  g_string_append_printf (stamp, "%s %o %ld %ld.%ld\n", path, status.st_mode, status.st_size,
                          status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

  g_auto (GStrv) names = S_ISDIR (status.st_mode) ? vmctl_list_dir (path, "") : NULL;

  for (GStrv name = names; name != NULL && *name != NULL; name++)
    {
      g_autofree char *inner = vmctl_path (path, *name);

      add_stamp (stamp, inner);
    }
}

char *
vmctl_copies_stamp (VmctlSettings *settings)
{
  g_autoptr (JsonArray) copies = vmctl_copies_list (settings, TRUE, NULL, NULL);
  g_autoptr (GString) stamp = g_string_new (NULL);

  for (guint i = 0; copies != NULL && i < json_array_get_length (copies); i++)
    {
      g_autofree char *source =
          vmctl_json_dup_bytes (json_array_get_object_element (copies, i), "from");

      add_stamp (stamp, source);
    }
  return copies != NULL ? vmctl_digest (stamp->str, stamp->len) : NULL;
}
