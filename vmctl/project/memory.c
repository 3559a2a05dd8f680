/* Finds an agent's memory for a project. */
#include "project/memory.h"

#include "base/crypto.h"
#include "base/files.h"
#include "ipc/wire.h"
#include "project/areas.h"
#include "project/layout.h"
#include "project/rules.h"

#include <fts.h>
#include <sys/stat.h>

#define MEMORIES "memory"
#define BYTES_PER_NAME 4096

char *
vmctl_memory_dir (VmctlStore *store, const char *agent)
{
  return vmctl_path (store->data, MEMORIES, agent);
}

/* All worktrees of a repository have the memory of its main checkout. */
char *
vmctl_memory_locate (VmctlStore *store, const char *agent, const char *project,
                     const char *repository)
{
  g_autofree char *owner = g_strdup (repository != NULL ? repository : project);

  if (repository != NULL && g_str_has_suffix (owner, "/.git"))
    vmctl_path_go_up (owner);

  g_autofree char *digest = vmctl_digest_strings (owner, NULL);

  return vmctl_path (store->data, MEMORIES, agent, digest);
}

void
vmctl_memory_add_area (VmctlStore *store, const VmctlSpec *spec, VmctlShare *share)
{
  if (*spec->keep_memory == NULL || spec->fresh || share->project == NULL)
    return;

  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);
  const char *entry = spec->keep_memory[g_strv_length (spec->keep_memory) - 1];
  g_autofree char *guest = g_canonicalize_filename (entry + strlen ("~/"), VMCTL_GUEST_HOME);
  g_autofree char *host = vmctl_memory_locate (store, spec->recorded.agent, share->project,
                                               repository != NULL ? repository->host : NULL);

  g_ptr_array_add (share->areas,
                   vmctl_area_copy (&(VmctlArea){ VMCTL_AREA_MEMORY, host, guest, "" }));
}

gboolean
vmctl_memory_ensure (const VmctlShare *share, GError **error)
{
  const VmctlArea *area = vmctl_share_find_area (share, VMCTL_AREA_MEMORY);

  return area == NULL || vmctl_make_dir (area->host, error);
}

void
vmctl_memory_relocate (VmctlShare *share, const char *dir)
{
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (g_str_equal (area->name, VMCTL_AREA_MEMORY))
      {
        g_autofree char *stored = g_canonicalize_filename (area->host, "/");
        g_autofree char *above = g_path_get_dirname (stored);
        g_autofree char *agent = g_path_get_basename (above);
        g_autofree char *now =
            vmctl_path (dir, "../..", MEMORIES, agent, strrchr (stored, '/') + 1);

        g_free ((char *) area->host);
        area->host = g_canonicalize_filename (now, NULL);
      }
}

gint64
vmctl_memory_weigh (const char *folder)
{
  FTS *walk = fts_open ((char *[]){ (char *) folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  const FTSENT *entry = NULL;
  gint64 bytes = 0;

  while (walk != NULL && (entry = fts_read (walk)) != NULL)
    {
      if (entry->fts_level > 0 && entry->fts_info != FTS_DP)
        bytes += BYTES_PER_NAME;
      if (entry->fts_info == FTS_F)
        bytes += MAX (entry->fts_statp->st_size, entry->fts_statp->st_blocks * 512);
    }
  g_clear_pointer (&walk, fts_close);
  return bytes;
}

gboolean
vmctl_is_in_memory (const char *path)
{
  return vmctl_path_within (path, VMCTL_AREA_MEMORY);
}
