/* Has the guest's own programs trust the host's certificates. The disk gets only links, which are
 * there before the snapshot, so a start adds little and a diff shows none of it. */
#include "guest/guest.h"
#include "guest/trust/trust.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IN_FOLDER(name) VMCTL_TRUST_FOLDER "/" name

static const char *const variables[] = { VMCTL_GUEST_TRUST_VARIABLES, NULL };

static const struct
{
  const char *path;
  const char *target;
} links[] = {
  { TRUST_HOOK, TRUST_PROGRAM },
  { "/etc/sudoers.d/vmctl-trust", IN_FOLDER ("sudoers") },
  { "/etc/profile.d/vmctl-trust.sh", IN_FOLDER ("profile") },
  /* Docker, containerd and BuildKit look for runc in their PATH, where this folder is first. */
  { "/usr/local/sbin/runc", TRUST_PROGRAM },
  /* Podman looks only where its settings say. */
  { "/etc/containers/containers.conf.d/00-vmctl-trust.conf", IN_FOLDER ("containers.conf") },
  { IN_FOLDER ("crun"), TRUST_PROGRAM },
};

static void
write_text_file (const char *path, const char *text)
{
  stores_replace (AT_FDCWD, path, (VmctlBytes){ text, strlen (text) });
}

/* Leaves a file that is already at @path. */
static void
make_link (const char *path, const char *target)
{
  files_make_parents (path);
  if (symlink (target, path) < 0 && access (path, F_OK) < 0)
    perror (path);
}

/* sudo and `su -` drop the variables that they don't know. */
static void
write_login_settings (void)
{
  FILE *sudoers = fopen (IN_FOLDER ("sudoers"), "we");
  FILE *profile = fopen (IN_FOLDER ("profile"), "we");

  for (const char *const *each = variables; sudoers != NULL && profile != NULL && *each != NULL;
       each++)
    {
      int length = (int) strcspn (*each, "=");

      fprintf (sudoers, "Defaults env_keep += \"%.*s\"\n", length, *each);
      fprintf (profile, "export %.*s=\"${%.*s-%s}\"\n", length, *each, length, *each,
               *each + length + 1);
    }
  if (sudoers != NULL)
    fclose (sudoers);
  if (profile != NULL)
    fclose (profile);
}

/* A JDK prefers its jssecacerts, and so needs no variable, which a script may overwrite. */
static void
link_jdks (void)
{
  glob_t folders = { 0 };
  char path[PATH_MAX];

  glob (TRUST_JDKS, GLOB_BRACE, NULL, &folders);
  for (size_t i = 0; i < folders.gl_pathc; i++)
    {
      snprintf (path, sizeof path, "%s/jssecacerts", folders.gl_pathv[i]);
      make_link (path, IN_FOLDER (VMCTL_TRUST_JAVA));
    }
  globfree (&folders);
}

static bool
update_from (const char *path)
{
  int folder = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return false;

  bool is_done = stores_update (folder);

  close (folder);
  return is_done;
}

void
trust_install (void)
{
  const char *bundle = stores_find_bundle ();

  files_make_parents (IN_FOLDER (""));
  write_text_file (IN_FOLDER (VMCTL_TRUST_EXTRA), "");
  write_text_file (IN_FOLDER ("containers.conf"),
                   "[engine.runtimes]\ncrun = [\"" IN_FOLDER ("crun") "\"]\n");
  write_login_settings ();
  /* An imported system may have its bundle elsewhere. */
  if (bundle != NULL)
    make_link (VMCTL_CA_BUNDLE, bundle);
  /* This also takes out the certificates of the build or session that last had this disk. */
  update_from (VMCTL_TRUST_FOLDER);
  for (size_t i = 0; i < sizeof links / sizeof *links; i++)
    make_link (links[i].path, links[i].target);
  link_jdks ();
}

/* This is part of every start, so it adds to the store from the boot, and reads no disk. */
void
trust_take_extra (void)
{
  vmctl_autobuffer VmctlBuffer extra = { 0 };
  vmctl_autobuffer VmctlBuffer list = { 0 };
  int store = open (IN_FOLDER (VMCTL_TRUST_JAVA), O_RDWR | O_CLOEXEC);

  stores_read (AT_FDCWD, IN_FOLDER (VMCTL_TRUST_EXTRA), &extra);
  certificates_add_pem (&list, vmctl_buffer_bytes (&extra));
  if (store < 0 || !java_store_extend (store, vmctl_buffer_bytes (&list)))
    perror (IN_FOLDER (VMCTL_TRUST_JAVA));
  if (store >= 0)
    close (store);
  container_trust_all ();
}

static void
set_joined (const char *name, const char *first, char separator, const char *second)
{
  char *joined = NULL;

  if (asprintf (&joined, "%s%c%s", first, separator, second) < 0)
    return;
  setenv (name, joined, 1);
  free (joined);
}

void
trust_set_variables (bool is_in_container)
{
  static const char *const in_container[] = { CONTAINER_VARIABLES, NULL };
  const char *path = is_in_container ? CONTAINER_FOLDER : VMCTL_TRUST_FOLDER;
  int folder = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return;
  for (const char *const *each = is_in_container ? in_container : variables; *each != NULL; each++)
    {
      char name[NAME_MAX];
      char copy[NAME_MAX];

      snprintf (name, sizeof name, "%.*s", (int) strcspn (*each, "="), *each);

      const char *own = getenv (name);
      const char *value = trust_value_before (*each, own);

      if (own == NULL)
        setenv (name, value, 1);
      else if (value != NULL)
        set_joined (name, value, ' ', own);
      else if (stores_copy_own (folder, own))
        {
          trust_name_copy (own, copy);
          set_joined (name, path, '/', copy);
        }
    }
  close (folder);
}

static _Noreturn void
finish (bool is_done)
{
  if (!is_done)
    perror ("vmctl-guest: can't update the trusted certificates");
  exit (is_done ? EXIT_SUCCESS : EXIT_FAILURE);
}

void
trust_run_job (char **argv)
{
  const char *slash = strrchr (argv[0], '/');
  const char *name = slash != NULL ? slash + 1 : argv[0];

  if (strcmp (name, "runc") == 0 || strcmp (name, "crun") == 0)
    runtime_main (name, argv);
  if (strcmp (name, TRUST_HOOK_NAME) == 0)
    {
      /* The hook is sent a list of changes, and its sender complains if nobody reads that. */
      while (getchar () != EOF)
        ;
      finish (update_from (access (CONTAINER_FOLDER, F_OK) == 0 ? CONTAINER_FOLDER
                                                                : VMCTL_TRUST_FOLDER));
    }
  if (argv[1] != NULL && strcmp (argv[1], "forget") == 0 && argv[2] != NULL)
    finish (container_forget (argv[2]));
}
