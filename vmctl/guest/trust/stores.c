/* Adds the host's certificates to the stores of the system at "/": the guest, or a container. */
#include "guest/guest.h"
#include "guest/trust/trust.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE (16 << 20)

/* As Debian and Alpine, Fedora, older Fedora, SUSE, and LibreSSL name it. Some are links to others.
 */
static const char *const bundles[] = {
  VMCTL_CA_BUNDLE,
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
  NULL,
};

bool
stores_read (int folder, const char *path, VmctlBuffer *content)
{
  int fd = openat (folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status;
  char block[65536];
  ssize_t size = -1;

  if (fd < 0)
    return false;
  if (fstat (fd, &status) == 0 && S_ISREG (status.st_mode) && status.st_size <= MAX_FILE)
    while ((size = read (fd, block, sizeof block)) > 0)
      vmctl_buffer_append (content, block, (size_t) size);
  close (fd);
  return size == 0;
}

bool
stores_replace (int folder, const char *path, VmctlBytes content)
{
  char draft[PATH_MAX];

  snprintf (draft, sizeof draft, "%s.%d", path, getpid ());

  int fd = openat (folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

  if (fd < 0)
    return false;

  bool is_done = fchmod (fd, 0644) == 0
                 && write (fd, content.data, content.size) == (ssize_t) content.size
                 && renameat (folder, draft, folder, path) == 0;

  close (fd);
  if (!is_done)
    unlinkat (folder, draft, 0);
  return is_done;
}

const char *
stores_find_bundle (void)
{
  const char *const *bundle = bundles;

  while (*bundle != NULL && access (*bundle, F_OK) < 0)
    bundle++;
  return *bundle;
}

static void
append_unmarked (VmctlBuffer *out, VmctlBytes text)
{
  const char *begin = NULL;
  const char *end = NULL;

  while (text.size > 0
         && (begin = memmem (text.data, text.size, VMCTL_TRUST_BEGIN, strlen (VMCTL_TRUST_BEGIN)))
                != NULL
         && (end = memmem (begin, text.size - (size_t) (begin - text.data), VMCTL_TRUST_END,
                           strlen (VMCTL_TRUST_END)))
                != NULL)
    {
      vmctl_buffer_append (out, text.data, (size_t) (begin - text.data));
      end += strlen (VMCTL_TRUST_END);
      text = (VmctlBytes){ end, text.size - (size_t) (end - text.data) };
    }
  vmctl_buffer_append (out, text.data, text.size);
}

/* Writes in place and keeps the times, so that the file is the same as before once @extra is out
 * again. An image's builder then sees no change. */
static bool
set_extra (const char *path, VmctlBytes extra)
{
  vmctl_autobuffer VmctlBuffer before = { 0 };
  vmctl_autobuffer VmctlBuffer after = { 0 };
  struct stat status;

  if (stat (path, &status) < 0 || !stores_read (AT_FDCWD, path, &before))
    return true;

  VmctlBytes old = vmctl_buffer_bytes (&before);

  append_unmarked (&after, old);
  vmctl_buffer_append (&after, extra.data, extra.size);

  VmctlBytes new = vmctl_buffer_bytes (&after);

  if (new.size == old.size && (new.size == 0 || memcmp (new.data, old.data, new.size) == 0))
    return true;

  int fd = open (path, O_WRONLY | O_CLOEXEC);

  if (fd < 0)
    return false;

  bool is_done =
      write (fd, new.data, new.size) == (ssize_t) new.size &&ftruncate (fd, (off_t) new.size) == 0
      && futimens (fd, (struct timespec[]){ status.st_atim, status.st_mtim }) == 0;

  close (fd);
  return is_done;
}

bool
stores_set_extra (VmctlBytes extra)
{
  bool is_done = true;

  for (const char *const *bundle = bundles; *bundle != NULL; bundle++)
    is_done &= set_extra (*bundle, extra);
  return is_done;
}

static bool
is_bundle (const char *path)
{
  struct stat file;
  struct stat known;

  for (const char *const *bundle = bundles; *bundle != NULL; bundle++)
    if (stat (path, &file) == 0 && stat (*bundle, &known) == 0 && file.st_dev == known.st_dev
        && file.st_ino == known.st_ino)
      return true;
  return false;
}

bool
stores_copy_own (int folder, const char *own)
{
  vmctl_autobuffer VmctlBuffer content = { 0 };
  vmctl_autobuffer VmctlBuffer copy = { 0 };
  char name[NAME_MAX];

  if (*own != '/' || is_bundle (own))
    return false;

  /* Anyone can read the copy, so root must not follow a link to what only root can read. The
   * caller is a child that has no further use for root's groups. */
  setgroups (0, NULL);

  int group = setfsgid (GUEST_USER_ID);
  int user = setfsuid (GUEST_USER_ID);
  bool is_read = stores_read (AT_FDCWD, own, &content);

  setfsuid ((uid_t) user);
  setfsgid ((gid_t) group);
  append_unmarked (&copy, vmctl_buffer_bytes (&content));
  trust_name_copy (own, name);
  return is_read && stores_read (folder, VMCTL_TRUST_EXTRA, &copy)
         && stores_replace (folder, name, vmctl_buffer_bytes (&copy));
}

static void
add_file (VmctlBuffer *list, int folder, const char *path,
          void (*add) (VmctlBuffer *list, VmctlBytes content))
{
  vmctl_autobuffer VmctlBuffer content = { 0 };

  if (path != NULL && stores_read (folder, path, &content))
    add (list, vmctl_buffer_bytes (&content));
}

/* The store takes the place of each JDK's own, so it includes what keytool has added to those. */
static bool
write_java_store (int folder)
{
  vmctl_autobuffer VmctlBuffer list = { 0 };
  vmctl_autobuffer VmctlBuffer store = { 0 };
  glob_t own = { 0 };

  add_file (&list, AT_FDCWD, stores_find_bundle (), certificates_add_pem);
  add_file (&list, folder, CONTAINER_BUNDLE, certificates_add_pem);
  add_file (&list, folder, VMCTL_TRUST_EXTRA, certificates_add_pem);
  glob (TRUST_JDKS "/{,jsse}cacerts", GLOB_BRACE, NULL, &own);
  for (size_t i = 0; i < own.gl_pathc; i++)
    {
      char target[sizeof VMCTL_TRUST_FOLDER] = "";

      /* A link to this very store would keep in it what the system no longer trusts. */
      if (readlink (own.gl_pathv[i], target, sizeof target - 1) < 0
          || strcmp (target, VMCTL_TRUST_FOLDER) != 0)
        add_file (&list, AT_FDCWD, own.gl_pathv[i], certificates_add_store);
    }
  globfree (&own);
  java_store_print (vmctl_buffer_bytes (&list), &store);
  return stores_replace (folder, VMCTL_TRUST_JAVA, vmctl_buffer_bytes (&store));
}

bool
stores_update (int folder)
{
  vmctl_autobuffer VmctlBuffer extra = { 0 };
  bool has_bundles = stores_read (folder, VMCTL_TRUST_EXTRA, &extra)
                     && stores_set_extra (vmctl_buffer_bytes (&extra));

  return write_java_store (folder) && has_bundles;
}
