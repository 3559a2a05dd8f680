/* Puts the host's certificates into a container's files while it runs, and takes them out before
 * those become an image. A mount over the bundle would make update-ca-certificates fail.
 *
 * A container's trust folder also has "root", a link to its files; "made", which lists the paths
 * that were made there; and "own", which lists its own values of the variables. */
#include "guest/guest.h"
#include "guest/trust/trust.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Has a link to the trust folder of each container that root runs. */
#define REGISTRY VMCTL_TRUST_FOLDER "/containers"

/* What may be made in a container, parents first. */
static const char *const makeable[] = {
  "/etc",
  "/etc/ssl",
  "/etc/ssl/certs",
  VMCTL_CA_BUNDLE,
  "/etc/ca-certificates",
  TRUST_HOOK_FOLDER,
  (TRUST_HOOK),
};

void
container_find (const char *id, char *path, size_t size)
{
  snprintf (path, size, REGISTRY "/%s", id);
}

void
container_unregister (const char *id)
{
  char link[PATH_MAX];

  container_find (id, link, sizeof link);
  unlink (link);
}

bool
container_register (const char *path, const char *id, const char *root, VmctlBytes own)
{
  char link[PATH_MAX];

  if ((mkdir (path, 0755) < 0 && errno != EEXIST) || chmod (path, 0755) < 0)
    return false;
  container_find (id, link, sizeof link);
  files_make_parents (link);
  unlink (link);
  if (symlink (path, link) < 0 && errno != EACCES && errno != ENOENT)
    return false;
  snprintf (link, sizeof link, "%s/own", path);
  if (!stores_replace (AT_FDCWD, link, own))
    return false;
  snprintf (link, sizeof link, "%s/root", path);
  unlink (link);
  return symlink (root, link) == 0;
}

static void
note_made (int folder, const char *path)
{
  int fd = openat (folder, "made", O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);

  if (fd >= 0)
    {
      dprintf (fd, "\n%s\n", path);
      close (fd);
    }
}

static void
make_folders_of (int folder, const char *path)
{
  for (size_t i = 0; i < sizeof makeable / sizeof *makeable; i++)
    if (strncmp (path, makeable[i], strlen (makeable[i])) == 0 && path[strlen (makeable[i])] == '/'
        && mkdir (makeable[i], 0755) == 0)
      note_made (folder, makeable[i]);
}

static bool
was_made (VmctlBytes made, const char *path)
{
  char line[PATH_MAX];
  int size = snprintf (line, sizeof line, "\n%s\n", path);

  return made.size > 0 && memmem (made.data, made.size, line, (size_t) size) != NULL;
}

static void
copy_own (int folder)
{
  vmctl_autobuffer VmctlBuffer list = { 0 };

  stores_read (folder, "own", &list);
  vmctl_buffer_append (&list, "", 1);

  VmctlBytes own = vmctl_buffer_bytes (&list);

  for (size_t at = 0; at < own.size; at += strlen (own.data + at) + 1)
    stores_copy_own (folder, own.data + at);
}

/* Runs in the container's root. @usual is the guest's whole bundle, for an image that has none. */
static bool
put_in (int folder, VmctlBytes usual)
{
  umask (022);
  if (stores_find_bundle () == NULL)
    {
      make_folders_of (folder, VMCTL_CA_BUNDLE);
      if (stores_replace (AT_FDCWD, VMCTL_CA_BUNDLE, usual))
        {
          note_made (folder, VMCTL_CA_BUNDLE);
          /* No rebuilt bundle has this time, by which take_out() knows its own. */
          utimensat (AT_FDCWD, VMCTL_CA_BUNDLE, (struct timespec[2]){ 0 }, 0);
        }
    }
  make_folders_of (folder, TRUST_HOOK);
  if (symlink (CONTAINER_PROGRAM, TRUST_HOOK) == 0 || errno == EEXIST)
    note_made (folder, TRUST_HOOK);
  copy_own (folder);

  const char *bundle = stores_find_bundle ();

  unlinkat (folder, CONTAINER_BUNDLE, 0);
  if (bundle != NULL && stores_update (folder))
    return symlinkat (bundle, folder, CONTAINER_BUNDLE) == 0;
  /* The container's files are read-only, so only the variables can serve. */
  if (!stores_replace (folder, CONTAINER_BUNDLE, usual))
    return false;
  stores_update (folder);
  return faccessat (folder, VMCTL_TRUST_JAVA, F_OK, 0) == 0;
}

/* Runs in the container's root. */
static bool
take_out (int folder, VmctlBytes unused)
{
  vmctl_autobuffer VmctlBuffer made = { 0 };
  bool is_clean = stores_set_extra ((VmctlBytes){ 0 });
  /* That package owns some of the folders, even if they are empty. */
  bool has_package = access ("/etc/ca-certificates.conf", F_OK) == 0;

  stores_read (folder, "made", &made);
  unlinkat (folder, "made", 0);
  for (size_t i = sizeof makeable / sizeof *makeable; i-- > 0;)
    {
      struct stat status;

      if (!was_made (vmctl_buffer_bytes (&made), makeable[i]) || lstat (makeable[i], &status) < 0)
        continue;
      if (S_ISDIR (status.st_mode)   ? !has_package
          : S_ISREG (status.st_mode) ? status.st_mtime == 0
                                     : strcmp (makeable[i], TRUST_HOOK) == 0)
        remove (makeable[i]);
    }
  return is_clean;
}

/* Runs @work in a child whose root is the container's, where an image's links lead as they should.
 * With @is_adding, the container first gets the guest's certificates. */
static bool
work_inside (const char *path, bool (*work) (int folder, VmctlBytes usual), bool is_adding)
{
  pid_t child = fork ();
  int status = -1;

  if (child == 0)
    {
      vmctl_autobuffer VmctlBuffer extra = { 0 };
      vmctl_autobuffer VmctlBuffer usual = { 0 };
      int folder = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
      bool is_ready =
          folder >= 0
          && (!is_adding
              || (stores_read (AT_FDCWD, VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_EXTRA, &extra)
                  && stores_read (AT_FDCWD, VMCTL_CA_BUNDLE, &usual)
                  && stores_replace (folder, VMCTL_TRUST_EXTRA, vmctl_buffer_bytes (&extra))));

      _exit (!(is_ready && fchdir (folder) == 0 && chroot ("root") == 0 && chdir ("/") == 0
               && work (folder, vmctl_buffer_bytes (&usual))));
    }
  return child > 0 && waitpid (child, &status, 0) == child && status == 0;
}

bool
container_trust (const char *path)
{
  return work_inside (path, put_in, true);
}

bool
container_forget (const char *path)
{
  return work_inside (path, take_out, false);
}

/* A container that starts at boot is in the snapshot, and so older than the session's CA. */
void
container_trust_all (void)
{
  DIR *registry = opendir (REGISTRY);
  const struct dirent *entry = NULL;
  char path[PATH_MAX];

  while (registry != NULL && (entry = readdir (registry)) != NULL)
    {
      container_find (entry->d_name, path, sizeof path);
      if (entry->d_type == DT_LNK && access (path, F_OK) == 0)
        container_trust (path);
    }
  if (registry != NULL)
    closedir (registry);
}
