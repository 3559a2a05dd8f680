/* Recognises Ubuntu's limit on user namespaces. */
#include "sandbox/apparmor.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"

#define LIMIT_SWITCH "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
#define OWN_LABEL "/proc/self/attr/current"

static gboolean
starts_with (const char *path, const char *start)
{
  g_autoptr (GString) text = vmctl_read_file (path, 4096, NULL);

  return text != NULL && g_str_has_prefix (text->str, start);
}

gboolean
vmctl_apparmor_is_in_the_way (void)
{
  return geteuid () != 0 && starts_with (LIMIT_SWITCH, "1") && !starts_with (OWN_LABEL, "vmctl");
}

gboolean
vmctl_apparmor_explain (GError **error)
{
  if (!vmctl_apparmor_is_in_the_way ())
    return FALSE;

  g_autofree char *path = vmctl_apparmor_profile_path ();
  g_autofree char *quoted = g_shell_quote (path);
  g_autofree char *name = g_path_get_basename (path);

  vmctl_error_append (error,
                      "AppArmor limits user namespaces on this host. Load vmctl's profile:\n"
                      "sudo cp %s /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/%s",
                      quoted, name);
  return TRUE;
}
