/* Vets git's index. The host gets the guest's entries, but nothing by which its git would skip a
 * comparison: no cache, no flag that is not the user's, and no unchecked stat data. The guest
 * keeps the file that it wrote, so its own git is no slower. */
#include "base/files.h"
#include "project/git/config.h"
#include "project/git/ids.h"
#include "project/git/sparse.h"
#include "project/layout.h"
#include "project/view/truth.h"

#include <errno.h>
#include <git2.h>

#define HIDING_FLAGS (VMCTL_GIT_ASSUMED_UNCHANGED | VMCTL_GIT_SKIPPED)
#define MAX_KEPT_BYTES (512 << 20)
/* For each index that the guest writes. */
#define MAX_CHECKED_BYTES (32 << 20)
#define BYTES_PER_CHECK 4096
#define REFRESH_MICROSECONDS 100000

/* The host's index, as it was last read. */
typedef struct
{
  VmctlState state;
  VmctlIndex *index; /* NULL if there is none, or it can't be read. */
  gsize bytes;
  gint64 read_at;
  gboolean was_refreshed_only; /* Since the guest got its substitute. */
} Known;

typedef struct
{
  VmctlGuard *guard;
  const char *folder;
} Beside;

static GBytes *
read_beside (const char *name, gpointer data)
{
  return vmctl_truth_read_in (((Beside *) data)->guard, ((Beside *) data)->folder, name);
}

static void
free_known (gpointer known)
{
  g_clear_pointer (&((Known *) known)->index, vmctl_index_free);
  g_free (known);
}

static gsize
weigh (const VmctlIndex *index)
{
  gsize bytes = 0;

  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, index->entries)
    bytes += sizeof *entry + strlen (entry->path);
  VMCTL_FOREACH (GBytes, file, index->files)
    bytes += g_bytes_get_size (file);
  return bytes;
}

/* Reads the index in @folder again if it has changed. The result lasts until the next call. */
static Known *
read_hosts (VmctlGuard *guard, const char *folder)
{
  VmctlTruth *truth = guard->truth;
  g_autofree char *path = vmctl_path (folder, "index");
  VmctlState now;

  if (truth->indexes == NULL || truth->index_bytes > MAX_KEPT_BYTES)
    {
      g_clear_pointer (&truth->indexes, g_hash_table_unref);
      truth->indexes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_known);
      truth->index_bytes = 0;
    }
  if (!g_hash_table_contains (truth->indexes, folder))
    g_hash_table_insert (truth->indexes, g_strdup (folder), g_new0 (Known, 1));

  Known *known = g_hash_table_lookup (truth->indexes, folder);

  known->read_at = g_get_monotonic_time ();
  if (!vmctl_state_read (guard->root, path, &now) || vmctl_state_untouched (&known->state, &now))
    return known;

  g_autoptr (GBytes) bytes = vmctl_truth_read (guard, path);
  g_autoptr (VmctlIndex) older = known->index;

  known->state = bytes != NULL ? now : (VmctlState){ 0 };
  known->index = vmctl_index_parse (bytes, 0, read_beside, &(Beside){ guard, folder });
  known->was_refreshed_only &=
      older != NULL && known->index != NULL && vmctl_index_equal (older, known->index);
  truth->index_bytes -= known->bytes;
  known->bytes = known->index != NULL ? weigh (known->index) : 0;
  truth->index_bytes += known->bytes;
  return known;
}

/* Replaces *@value if the configuration at @place sets @name. FALSE if it can't be read. */
static gboolean
read_setting (VmctlGuard *guard, const char *place, const char *name, char **value)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (guard, place);
  g_autoptr (GPtrArray) settings = bytes != NULL ? vmctl_git_parse_config (bytes) : NULL;

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];

      if (!g_str_equal (setting->name, name))
        continue;
      g_free (*value);
      *value = g_strdup (setting->value != NULL ? setting->value : "true");
    }
  return settings != NULL;
}

/* The configuration that all worktrees of @folder's repository share. */
static char *
find_config (VmctlGuard *guard, const char *folder)
{
  g_autofree char *above = g_path_get_dirname (folder);
  gboolean is_linked = g_str_has_suffix (above, "/worktrees") && vmctl_path_go_up (above)
                       && vmctl_repositories_has (guard, above);

  return vmctl_path (is_linked ? above : folder, "config");
}

static gboolean
is_true (const char *value)
{
  int flag = 0;

  return value != NULL && git_config_parse_bool (&flag, value) == 0 && flag != 0;
}

static gboolean
is_sparse (VmctlGuard *guard, const char *folder)
{
  g_autofree char *common = find_config (guard, folder);
  g_autofree char *own = vmctl_path (folder, "config.worktree");
  g_autofree char *value = NULL;

  read_setting (guard, common, "core.sparsecheckout", &value);
  read_setting (guard, own, "core.sparsecheckout", &value);
  return is_true (value);
}

gboolean
vmctl_truth_starts_sparse (VmctlGuard *guard, const char *place, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *value = NULL;

  return vmctl_repositories_is_config (guard, path) && !vmctl_repositories_is_guests (guard, folder)
         && read_setting (guard, place, "core.sparsecheckout", &value) && is_true (value)
         && !is_sparse (guard, folder);
}

/* NULL unless the checkout is sparse on the host. */
static VmctlSparse *
read_patterns (VmctlGuard *guard, const char *folder)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read_in (guard, folder, "info/sparse-checkout");

  return bytes != NULL && g_bytes_get_size (bytes) > 0 && is_sparse (guard, folder)
             ? vmctl_sparse_new (g_bytes_get_data (bytes, NULL))
             : NULL;
}

/* A file can be made that reads as one index with SHA-1, and as another with SHA-256. Gives 0 for
 * a repository that is being copied, and has no configuration yet. */
static gsize
find_hash_size (VmctlGuard *guard, const char *folder)
{
  g_autofree char *config = find_config (guard, folder);
  g_autofree char *format = NULL;

  if (!read_setting (guard, config, "extensions.objectformat", &format))
    return errno == ENOENT ? 0 : G_MAXSIZE;
  return g_strcmp0 (format, "sha256") == 0 ? 32 : 20;
}

/* Git doesn't trust an entry that is as new as its index. In a newer index, it would. */
static gboolean
is_racy (const VmctlIndexEntry *entry, const Known *hosts)
{
  return vmctl_index_stamp (entry).mtime_seconds >= (guint32) hosts->state.mtime.tv_sec;
}

/* The stat data of an entry that the host's index doesn't vouch for. */
typedef struct
{
  VmctlIndexEntry *entry;
  const guchar *stat;
} Claim;

typedef struct
{
  const Known *hosts;
  VmctlSparse *patterns;
  GArray *claims;
} Mending;

/* FALSE if @entry is a sparse folder that must not be one, since its files can't be listed here. */
static gboolean
mend_entry (Mending *mending, VmctlIndexEntry *entry, const VmctlIndexEntry *old)
{
  guint32 new_flags = entry->flags & HIDING_FLAGS & ~(old != NULL ? old->flags : 0);
  gboolean is_known = old != NULL && old->mode == entry->mode
                      && memcmp (old->id, entry->id, mending->hosts->index->hash_size) == 0
                      && !is_racy (old, mending->hosts);

  if ((new_flags & VMCTL_GIT_SKIPPED) && mending->patterns != NULL
      && vmctl_sparse_leaves_out (mending->patterns, entry->path))
    new_flags &= ~VMCTL_GIT_SKIPPED;
  entry->flags &= ~new_flags;
  if (!is_known)
    g_array_append_vals (mending->claims, &(Claim){ entry, entry->stat }, 1);
  entry->stat = is_known ? old->stat : NULL;
  return !S_ISDIR (entry->mode) || (entry->flags & VMCTL_GIT_SKIPPED);
}

static gboolean
mend_entries (Mending *mending, VmctlIndex *index)
{
  const VmctlIndex *hosts = mending->hosts->index;
  const GArray *olds =
      hosts != NULL && hosts->hash_size == index->hash_size ? hosts->entries : NULL;
  guint next = 0;

  /* Both lists are in order. */
  VMCTL_FOREACH_ELEMENT (VmctlIndexEntry, entry, index->entries)
    {
      int order = 1;

      while (olds != NULL && next < olds->len
             && (order = vmctl_index_compare (&g_array_index (olds, VmctlIndexEntry, next), entry))
                    < 0)
        next++;
      if (!mend_entry (mending, entry,
                       order == 0 ? &g_array_index (olds, VmctlIndexEntry, next++) : NULL))
        return FALSE;
    }
  return TRUE;
}

/* Whether the file at @path looks as @entry says, and has its content. The answer would give a
 * secret file away, so one of those never does. */
static gboolean
is_true_of (VmctlGuard *guard, const char *path, const VmctlIndexEntry *entry, gsize hash_size)
{
  VmctlIndexStamp stamp = vmctl_index_stamp (entry);
  VmctlState now;

  if (!vmctl_state_read (guard->root, path, &now) || vmctl_git_mode (now.mode) != entry->mode
      || now.size != stamp.size || (guint32) now.inode != stamp.inode
      || (guint32) now.ctime.tv_sec != stamp.ctime_seconds
      || (guint32) now.mtime.tv_sec != stamp.mtime_seconds
      || vmctl_guard_format (guard, path) != NULL || vmctl_guard_hides_path (guard, path))
    return FALSE;

  g_autoptr (GBytes) bytes = vmctl_state_bytes (guard->root, path, &now, stamp.size);

  return bytes != NULL
         && memcmp (vmctl_git_id_of ("blob", bytes, hash_size).bytes, entry->id, hash_size) == 0;
}

/* Without stat data, commands such as `git merge --abort` fail until the host's git has refreshed
 * the index. So the claims that are true are kept, as far as time allows. */
static void
check_claims (const VmctlSuspect *suspect, const GArray *claims, gsize hash_size)
{
  const char *top = NULL;
  gint64 bytes_left = MAX_CHECKED_BYTES;

  VMCTL_FOREACH_PAIR (each, folder, suspect->guard->truth->checkouts)
    top = g_str_equal (folder, suspect->folder) ? each : top;
  VMCTL_FOREACH_ELEMENT (const Claim, claim, claims)
    {
      VmctlIndexEntry entry = *claim->entry;

      entry.stat = claim->stat;

      gint64 cost = BYTES_PER_CHECK + (gint64) vmctl_index_stamp (&entry).size;
      g_autofree char *path = top != NULL && cost <= bytes_left && vmctl_path_is_plain (entry.path)
                                  ? vmctl_path (top, entry.path)
                                  : NULL;

      bytes_left -= path != NULL ? cost : 0;
      if (path != NULL && is_true_of (suspect->guard, path, &entry, hash_size))
        claim->entry->stat = claim->stat;
    }
}

VmctlRuling
vmctl_truth_vet_index (const VmctlSuspect *suspect)
{
  VmctlGuard *guard = suspect->guard;
  g_autoptr (GBytes) bytes = vmctl_truth_read (guard, suspect->place);

  /* Git says that such a file is broken, which is true. */
  if (!vmctl_index_has_signature (bytes))
    return vmctl_truthful_if (bytes != NULL);

  gsize hash_size = find_hash_size (guard, suspect->folder);
  g_autoptr (VmctlIndex) index =
      hash_size != G_MAXSIZE
          ? vmctl_index_parse (bytes, hash_size, read_beside, &(Beside){ guard, suspect->folder })
          : NULL;
  g_autoptr (VmctlSparse) patterns = read_patterns (guard, suspect->folder);
  const Known *hosts = read_hosts (guard, suspect->folder);
  g_autoptr (GArray) claims = g_array_new (FALSE, FALSE, sizeof (Claim));

  if (index == NULL || !mend_entries (&(Mending){ hosts, patterns, claims }, index))
    return (VmctlRuling){ VMCTL_MISLEADING, NULL, TRUE };
  /* The guest's git removes a shared part that its own index doesn't need any more. */
  if (hosts->index != NULL && vmctl_index_equal (index, hosts->index)
      && (hosts->index->shared == NULL || g_strcmp0 (hosts->index->shared, index->shared) == 0))
    return (VmctlRuling){ VMCTL_NO_NEWS, NULL, TRUE };
  check_claims (suspect, claims, index->hash_size);
  return (VmctlRuling){ VMCTL_MENDED, vmctl_index_write (index), TRUE };
}

/* The host's own index may name this file, and git doesn't check its content. */
VmctlRuling
vmctl_truth_vet_shared_index (const VmctlSuspect *suspect)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (suspect->guard, suspect->place);
  const char *id = strchr (suspect->inside, '.') + 1;

  /* With index.skipHash, git names the file by zeros, and never reads it. */
  return vmctl_truthful_if (bytes != NULL
                            && (id[strspn (id, "0")] == '\0' || vmctl_git_file_has_id (bytes, id)));
}

void
vmctl_truth_add_checkout (VmctlGuard *guard, const char *folder, const char *top)
{
  if (!g_str_equal (folder, top))
    g_hash_table_insert (guard->truth->checkouts, g_strdup (top), g_strdup (folder));
}

/* Cuts @path down to the nearest checkout above it, and gives that one's repository; or NULL. */
static const char *
go_up_to_checkout (VmctlGuard *guard, char *path)
{
  const char *folder = NULL;

  while (folder == NULL && vmctl_path_go_up (path))
    folder = g_hash_table_lookup (guard->truth->checkouts, path);
  return folder;
}

gboolean
vmctl_truth_is_overlooked (VmctlGuard *guard, const char *path)
{
  g_autofree char *top = g_strdup (path);
  const char *folder = go_up_to_checkout (guard, top);

  if (folder == NULL || vmctl_path_within (path, folder))
    return FALSE;

  const Known *known =
      guard->truth->indexes != NULL ? g_hash_table_lookup (guard->truth->indexes, folder) : NULL;

  if (known == NULL || g_get_monotonic_time () >= known->read_at + REFRESH_MICROSECONDS)
    known = read_hosts (guard, folder);

  const VmctlIndexEntry *entry =
      known->index != NULL
          ? vmctl_index_find (known->index, &(VmctlIndexEntry){ path + strlen (top) + 1 })
          : NULL;

  /* In a sparse checkout, git does look at a skipped file that is there. */
  return entry != NULL
         && ((entry->flags & VMCTL_GIT_ASSUMED_UNCHANGED)
             || ((entry->flags & VMCTL_GIT_SKIPPED) && !is_sparse (guard, folder)));
}

gboolean
vmctl_truth_is_unpopulated (VmctlGuard *guard, const char *path)
{
  g_autofree char *top = g_hash_table_size (guard->truth->checkouts) > 1 ? g_strdup (path) : NULL;
  const char *folder = top != NULL ? go_up_to_checkout (guard, top) : NULL;

  if (folder == NULL || strstr (folder, "/modules/") == NULL)
    return FALSE;

  g_autofree char *dot_git = g_strconcat (top, "/.git", NULL);
  g_autofree char *outer = g_strdup (top);
  VmctlState now;

  if (!vmctl_state_read (guard->root, dot_git, &now) || now.mode != 0
      || (folder = go_up_to_checkout (guard, outer)) == NULL)
    return FALSE;

  const Known *known = read_hosts (guard, folder);

  return known->index != NULL
         && vmctl_index_find (known->index, &(VmctlIndexEntry){ top + strlen (outer) + 1 }) != NULL;
}

void
vmctl_truth_note_substitute (VmctlGuard *guard, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  if (g_str_has_suffix (path, "/index"))
    read_hosts (guard, folder)->was_refreshed_only = TRUE;
}

gboolean
vmctl_truth_is_refreshed (VmctlGuard *guard, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  const Known *known = g_str_has_suffix (path, "/index") && vmctl_truth_covers (guard, path)
                           ? read_hosts (guard, folder)
                           : NULL;

  return known != NULL && known->was_refreshed_only;
}
