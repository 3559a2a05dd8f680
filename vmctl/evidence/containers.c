/* Says where on the VM's disk the files of a session's containers are. A guest reported that at the
 * build. So only Docker's own folders count, and a container can't give a new name to /etc. */
#include "evidence/containers.h"

#include "base/files.h"
#include "base/glob.h"
#include "base/program.h"
#include "evidence/reader/protocol.h"

#define DOCKER "/var/lib/docker"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define MAX_NAME 63

static gboolean
is_plain (const char *path, const char *pattern)
{
  g_autofree char *plain = g_canonicalize_filename (path, "/");

  return g_str_equal (path, plain) && vmctl_glob_match (pattern, path, FALSE);
}

static gboolean
has_plain_layers (const VmctlContainer *container)
{
  for (GStrv layer = container->layers; *layer != NULL; layer++)
    if (!is_plain (*layer, DOCKER "/overlay2/*/diff"))
      return FALSE;
  return container->layers[0] != NULL;
}

/* Adds the result to the set @taken, which keeps it. The copies of one service get numbers. */
static const char *
choose_prefix (const VmctlContainer *container, GHashTable *taken)
{
  g_autofree char *name =
      g_strndup (container->service != NULL ? container->service : container->id, MAX_NAME);
  char *prefix = g_strconcat (g_strcanon (name, NAME_CHARACTERS, '-'), ":", NULL);

  for (guint number = 2; g_hash_table_contains (taken, prefix); number++)
    {
      g_free (prefix);
      prefix = g_strdup_printf ("%s-%u:", name, number);
    }
  g_hash_table_add (taken, prefix);
  return prefix;
}

static void
add_part (GPtrArray *parts, const char *prefix, const char *target, const char *const *sources)
{
  g_ptr_array_add (parts,
                   vmctl_disk_part_copy (&(VmctlDiskPart){ prefix, target, (GStrv) sources }));
}

static void
add_container (GPtrArray *parts, const char *prefix, const VmctlContainer *container)
{
  add_part (parts, prefix, "/", (const char *const *) container->layers);
  /* Docker mounts these in every container. */
  for (const char *const *name = VMCTL_ARGV ("hostname", "hosts", "resolv.conf"); *name != NULL;
       name++)
    {
      g_autofree char *source = vmctl_path (DOCKER "/containers", container->id, *name);
      g_autofree char *target = vmctl_path ("/etc", *name);

      if (is_plain (source, DOCKER "/containers/*/*"))
        add_part (parts, prefix, target, VMCTL_ARGV (source));
    }
  VMCTL_FOREACH (VmctlContainerMount, mount, container->mounts)
    {
      g_autofree char *target = g_canonicalize_filename (mount->target, "/");

      if (is_plain (mount->source, DOCKER "/volumes/*/_data") && !g_str_equal (target, "/"))
        add_part (parts, prefix, target, VMCTL_ARGV (mount->source));
    }
}

void
vmctl_containers_locate (const VmctlContainers *containers, const char *only,
                         VmctlReaderSetup *setup)
{
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (containers == NULL)
    return;
  g_hash_table_add (taken, g_strdup (VMCTL_VM_PREFIX));
  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    {
      const char *prefix =
          container == containers->all->pdata[0] ? "" : choose_prefix (container, taken);

      if (has_plain_layers (container) && (only == NULL || g_str_equal (only, prefix)))
        add_container (setup->parts, prefix, container);
    }
}

void
vmctl_containers_name_user (const VmctlContainers *containers, gboolean sudo,
                            VmctlReaderSetup *setup)
{
  if (containers == NULL)
    return;

  g_autofree char *user = g_strndup (containers->user, strcspn (containers->user, ":"));
  gboolean is_root = g_strv_contains (VMCTL_ARGV ("root", "0", ""), user);

  setup->user = g_strdup (!is_root ? user : sudo ? "0" : READER_ORDINARY_USER);
  for (GStrv variable = containers->env; *variable != NULL && (sudo || !is_root); variable++)
    if (g_str_has_prefix (*variable, "HOME=/"))
      {
        g_free ((char *) setup->home);
        setup->home = g_canonicalize_filename (*variable + strlen ("HOME="), NULL);
      }
}
