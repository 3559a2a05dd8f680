/* Vets git's objects. Git takes an object's content on trust when it shows a file or a diff, and
 * never writes one that it seems to have. */
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/ids.h"
#include "project/git/program.h"
#include "project/layout.h"
#include "project/view/truth.h"

#include <fcntl.h>

#define LOOSE "objects/xx/"
/* Git checks a real pack many times faster. */
#define PACK_BYTES_PER_SECOND (256 << 10)

VmctlRuling
vmctl_truth_vet_object (const VmctlSuspect *suspect)
{
  g_autofree char *id = g_strdup_printf ("%.2s%s", suspect->inside + strlen ("objects/"),
                                         suspect->inside + strlen (LOOSE));
  vmctl_autofd int fd =
      vmctl_open_beneath (suspect->guard->root, suspect->place, O_RDONLY | O_NONBLOCK);

  return vmctl_truthful_if (fd >= 0 && vmctl_git_object_has_id (fd, id));
}

static gboolean
lend (const VmctlGit *git, const char *place, const char *name)
{
  g_autofree char *target = vmctl_path (VMCTL_JAIL_WORK, place);
  g_autofree char *link = vmctl_path (git->files, name);

  return symlink (target, link) == 0;
}

/* Has git work out each object's id from the pack, and compare those with the pack's index. */
static gboolean
verify (const char *folder, const char *pack, const char *index, gint64 size)
{
  g_autoptr (VmctlGit) git = vmctl_git_new (VMCTL_JAIL_WORK, folder, NULL);

  if (git == NULL || !lend (git, pack, "new.pack") || !lend (git, index, "new.idx"))
    return FALSE;
  git->max_seconds += (guint) (size / PACK_BYTES_PER_SECOND);
  /* A repository that is being copied may not say yet which hash it has. */
  for (int round = 0; round < 2; round++)
    {
      const char *format =
          git->is_sha256 == round ? "--object-format=sha1" : "--object-format=sha256";
      /* In a repository, git would also read each object that it has already. */
      g_autoptr (GString) output = vmctl_git_run (
          git, "/none", NULL, VMCTL_ARGV ("index-pack", "--verify", format, "new.pack"), NULL);

      if (output != NULL)
        return TRUE;
    }
  return FALSE;
}

/* Git reads a pack only with its index, so the later of the two is vetted for both. */
VmctlRuling
vmctl_truth_vet_pack (const VmctlSuspect *suspect)
{
  VmctlGuard *guard = suspect->guard;
  gboolean is_pack = g_str_has_suffix (suspect->inside, ".pack");
  g_autofree char *other =
      g_strdup_printf ("%.*s.%s", (int) (strrchr (suspect->path, '.') - suspect->path),
                       suspect->path, is_pack ? "idx" : "pack");
  const char *pack_place = is_pack ? suspect->place : other;
  const char *index_place = is_pack ? other : suspect->place;
  VmctlState pack;
  VmctlState index;

  if (!vmctl_state_read (guard->root, pack_place, &pack)
      || !vmctl_state_read (guard->root, index_place, &index))
    return vmctl_truthful_if (FALSE);
  if (pack.mode == 0 || index.mode == 0 || !vmctl_git_is_installed ())
    return vmctl_truthful_if (TRUE);
  if (!S_ISREG (pack.mode) || !S_ISREG (index.mode)
      || !vmctl_state_digest (guard->root, pack_place, &pack)
      || !vmctl_state_digest (guard->root, index_place, &index))
    return vmctl_truthful_if (FALSE);

  /* A repack renames each pair twice. */
  VmctlDigest digests[] = { pack.digest, index.digest };
  g_autoptr (GBytes) pair = g_bytes_new (digests, sizeof digests);

  if (!g_hash_table_contains (guard->truth->packs, pair)
      && !verify (suspect->folder, pack_place, index_place, pack.size))
    return vmctl_truthful_if (FALSE);
  g_hash_table_add (guard->truth->packs, g_steal_pointer (&pair));
  return vmctl_truthful_if (TRUE);
}
