/* Writes the small files that the host sends, such as settings and certificates, and passes on
 * what it does to shared files. */
#include "guest/config/config.h"
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/mirror.h"
#include "guest/trust/trust.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

void
files_make_parents (const char *path)
{
  char folder[PATH_MAX];

  for (const char *slash = strchr (path + 1, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    {
      snprintf (folder, sizeof folder, "%.*s", (int) (slash - path), path);
      mkdir (folder, 0755);
    }
}

static FILE *
open_with_parents (const char *path, const char *mode)
{
  files_make_parents (path);
  return fopen (path, mode);
}

/* What is made in the user's home must be the user's, since tools keep their own files beside it.
 */
static FILE *
open_as_user (const char *path, const char *mode)
{
  Owner owner = inside_find_owner ();
  int group = setfsgid (owner.group);
  int user = setfsuid (owner.user);
  FILE *file = open_with_parents (path, mode);

  setfsuid ((uid_t) user);
  setfsgid ((gid_t) group);
  return file;
}

static bool
write_file (Call *call, const char *path, const char *content)
{
  const char *mode = vmctl_fields_number (call->fields, "append") ? "ae" : "we";
  bool is_at_home = strncmp (path, VMCTL_GUEST_HOME "/", strlen (VMCTL_GUEST_HOME "/")) == 0;
  FILE *file = is_at_home ? open_as_user (path, mode) : NULL;

  if (file == NULL)
    file = open_with_parents (path, mode);

  bool written = file != NULL && fputs (content, file) >= 0;

  if (file == NULL || fclose (file) != 0 || !written)
    return call_fail (call, "can't write %s", path);
  if (strcmp (path, VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_EXTRA) == 0)
    trust_take_extra ();
  return true;
}

bool
files_write (Call *call)
{
  const char *path = vmctl_fields_get (call->fields, "path");
  const char *content = vmctl_fields_get (call->fields, "content");
  char *merged = NULL;
  VmctlConfigProblem problem;

  errno = EINVAL;
  if (path == NULL || *path == '\0' || content == NULL)
    return call_fail (call, "can't write a file");
  if (!vmctl_fields_number (call->fields, "merge"))
    return write_file (call, path, content);
  if (!vmctl_config_merge_file (path, vmctl_config_is_toml (path), content, &merged, &problem))
    {
      snprintf (call->error, sizeof call->error, "can't use %s: %s", path, problem.text);
      return false;
    }

  bool written = merged == NULL || write_file (call, path, merged);

  free (merged);
  return written;
}

/* Settings go where the commands run. guest/trust/ takes the VM's certificates to each container.
 */
bool
files_write_for_commands (Call *call)
{
  const char *path = vmctl_fields_get (call->fields, "path");
  bool is_inside = path != NULL && strcmp (path, VMCTL_CA_BUNDLE) != 0
                   && strcmp (path, VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_EXTRA) != 0
                   && inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNS);
  bool is_done = files_write (call);

  if (is_inside)
    inside_leave (CLONE_NEWNS);
  return is_done;
}

static bool
mirror_each (Call *call, void (*mirror) (const char *view, const char *path))
{
  const char *view = vmctl_fields_get (call->fields, "view");
  VmctlBytes fields = call->fields;
  const char *path = NULL;

  while (view != NULL && (path = vmctl_fields_next (&fields, "path")) != NULL)
    mirror (view, path);
  return true;
}

bool
files_nudge (Call *call)
{
  return mirror_each (call, mirror_change);
}

bool
files_lock (Call *call)
{
  return mirror_each (call, mirror_lock);
}
