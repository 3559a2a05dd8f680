/* Tells which files of the shared folders git tracks. */
#include "project/git/tracked.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/checkouts.h"
#include "project/layout.h"
#include "project/loops.h"
#include "project/rules.h"

#include <stdint.h>

/* Of all paths together, so that no guest can fill the host's memory with indexes. */
#define MAX_BYTES (512 << 20)
#define BYTES_PER_PATH 160
#define REFRESH_MICROSECONDS 200000

/* A checkout's index. */
typedef struct
{
  char *version;        /* Of the file that was last read. */
  guint reading;        /* Counts those. */
  gboolean is_filtered; /* A blob may be an encrypted form of its working file. */
  gboolean is_closed;   /* The guest is kept from the repository. */
} Index;

/* A path that an index has listed. */
typedef struct
{
  VmctlTrackedFile file;
  VmctlIndexStamp first; /* Later ones don't count, since the guest could try many. */
  const Index *index;
  guint reading;      /* The last of that index that listed the path. */
  gboolean is_guests; /* The guest added the path. */
} Known;

struct VmctlTracked
{
  VmctlCheckouts checkouts;
  GStringChunk *names;
  gsize bytes;
  VmctlRules *rules;   /* NULL without --hide. */
  GHashTable *paths;   /* Of Knowns. */
  GHashTable *parents; /* With --hide, the folders above those paths. */
  GHashTable *staged;  /* "ID PATH" for each content that the guest has staged at a known path. */
  GHashTable *indexes; /* By checkout. */
  GHashTable *folders; /* Those that were searched for a checkout since the last refresh. */
  gint64 next_refresh;
  gboolean is_admitting;
};

static void
free_index (gpointer index)
{
  g_free (((Index *) index)->version);
  g_free (index);
}

VmctlTracked *
vmctl_tracked_new (const VmctlShare *share, const char *top)
{
  VmctlTracked tracked = {
    .checkouts = VMCTL_CHECKOUTS (share, top),
    .names = g_string_chunk_new (1 << 16),
    .rules = *share->hide != NULL ? vmctl_rules_new (share) : NULL,
    .paths = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free),
    .parents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .staged = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .indexes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_index),
    .folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };

  return g_memdup2 (&tracked, sizeof tracked);
}

void
vmctl_tracked_free (VmctlTracked *tracked)
{
  g_string_chunk_free (tracked->names);
  g_hash_table_unref (tracked->paths);
  g_clear_pointer (&tracked->rules, vmctl_rules_free);
  g_hash_table_unref (tracked->parents);
  g_hash_table_unref (tracked->staged);
  g_hash_table_unref (tracked->indexes);
  g_hash_table_unref (tracked->folders);
  g_free (tracked);
}

void
vmctl_tracked_limit (VmctlTracked *tracked, gsize bytes)
{
  tracked->checkouts.limit = bytes;
}

gboolean
vmctl_tracked_is_over_limit (const VmctlTracked *tracked)
{
  return tracked->checkouts.is_over_limit;
}

typedef struct
{
  VmctlTracked *tracked;
  const char *folder;
} Beside;

static GBytes *
read_beside (const char *name, gpointer data)
{
  const Beside *beside = data;

  return vmctl_checkouts_read (&beside->tracked->checkouts, beside->folder, name,
                               VMCTL_MAX_INDEX_SIZE);
}

/* NULL if there is no room. */
static Known *
add_path (VmctlTracked *tracked, const GString *path, Known given)
{
  Known *known = tracked->bytes <= MAX_BYTES ? g_memdup2 (&given, sizeof given) : NULL;

  if (known == NULL)
    return NULL;
  tracked->bytes += path->len + BYTES_PER_PATH;
  g_hash_table_insert (tracked->paths, g_string_chunk_insert (tracked->names, path->str), known);
  return known;
}

static void
add_parents (VmctlTracked *tracked, const char *path, guint32 mode)
{
  g_autofree char *above = g_strdup (path);

  if (mode == VMCTL_GIT_SUBMODULE)
    g_hash_table_add (tracked->parents, g_strdup (above));
  while (vmctl_path_go_up (above) && g_hash_table_add (tracked->parents, g_strdup (above)))
    ;
}

static char *
staged_key (const char *path, const VmctlGitFile *file)
{
  return g_strconcat (vmctl_git_id_print (&file->id).text, " ", path, NULL);
}

static void
update (VmctlTracked *tracked, Known *known, const char *path, const VmctlGitFile *file)
{
  g_autofree char *key = !known->is_guests && !vmctl_git_file_equal (&known->file.users, file)
                             ? staged_key (path, file)
                             : NULL;

  if (key != NULL && !g_hash_table_contains (tracked->staged, key))
    known->file.users = *file;
  known->file.now = *file;
}

/* Notes the entries that are @listed in the @index of @checkout, which lies in @git_folder. */
static void
take_in (VmctlTracked *tracked, const VmctlIndex *listed, const char *checkout, Index *index,
         const char *git_folder)
{
  g_autoptr (GString) path = g_string_append_c (g_string_new (checkout), '/');
  const char *folder = g_string_chunk_insert_const (tracked->names, git_folder);
  gsize prefix_length = path->len;

  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, listed->entries)
    {
      VmctlGitFile file = vmctl_index_file (listed, entry);

      g_string_append (g_string_truncate (path, prefix_length), entry->path);

      Known *known = g_hash_table_lookup (tracked->paths, path->str);

      if (known == NULL)
        known = add_path (tracked, path,
                          (Known){ { .users = file }, vmctl_index_stamp (entry), index });
      if (known == NULL || file.mode == 0)
        continue;
      if (tracked->rules != NULL && !known->is_guests && !index->is_closed)
        add_parents (tracked, path->str, file.mode);
      update (tracked, known, path->str, &file);
      known->file.size = vmctl_index_stamp (entry).size;
      known->file.git_folder = folder;
      known->index = index;
      known->reading = index->reading;
    }
}

/* Notes what the guest has put into the index of @checkout, which has the @listed entries. */
static gboolean
take_in_guests (VmctlTracked *tracked, const VmctlIndex *listed, const char *checkout,
                VmctlTrackedFunc is_off_limits, gpointer data)
{
  g_autoptr (GString) path = g_string_append_c (g_string_new (checkout), '/');
  gsize prefix_length = path->len;

  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, listed->entries)
    {
      VmctlGitFile file = vmctl_index_file (listed, entry);

      g_string_append (g_string_truncate (path, prefix_length), entry->path);

      const Known *known = g_hash_table_lookup (tracked->paths, path->str);

      if (known == NULL
          && (is_off_limits (path->str, data)
              || add_path (tracked, path, (Known){ .is_guests = TRUE }) == NULL))
        return FALSE;
      if (known == NULL || known->is_guests || vmctl_git_id_equal (&known->file.users.id, &file.id))
        continue;
      if (tracked->bytes > MAX_BYTES)
        return FALSE;
      if (g_hash_table_add (tracked->staged, staged_key (path->str, &file)))
        tracked->bytes += path->len + BYTES_PER_PATH;
    }
  return TRUE;
}

/* Whether the file names a filter other than that of LFS, which keeps nothing secret. */
static gboolean
names_filter (VmctlTracked *tracked, const char *folder, const char *name)
{
  g_autoptr (GBytes) bytes =
      vmctl_checkouts_read (&tracked->checkouts, folder, name, VMCTL_MAX_POINTER_SIZE);

  return bytes != NULL
         && g_regex_match_simple ("(\\[filter\\s+\"|\\sfilter=)(?!lfs[\"\\s])",
                                  g_bytes_get_data (bytes, NULL), G_REGEX_RAW | G_REGEX_CASELESS,
                                  0);
}

static gboolean
is_closed (VmctlTracked *tracked, const char *git_folder)
{
  for (const char *const *name = VMCTL_ARGV ("index", "objects/00/0", "objects/pack/pack-0.pack");
       *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (git_folder, *name);

      if (tracked->rules != NULL
          && vmctl_rules_secrecy (tracked->rules, path, FALSE) == VMCTL_HIDDEN)
        return TRUE;
      for (GStrv point = tracked->checkouts.share->mount_points; *point != NULL; point++)
        if (vmctl_path_within (path, VMCTL_AREA_PROJECT)
            && vmctl_path_within (strchr (path, '/') + 1, *point))
          return TRUE;
    }
  return FALSE;
}

static Index *
add_index (VmctlTracked *tracked, const char *checkout, const char *git_folder)
{
  g_autofree char *common = vmctl_checkouts_common_folder (&tracked->checkouts, git_folder);
  Index *index = g_new0 (Index, 1);

  index->is_filtered = names_filter (tracked, common, "config")
                       || names_filter (tracked, checkout, ".gitattributes");
  index->is_closed = is_closed (tracked, git_folder);
  g_hash_table_insert (tracked->indexes, g_strdup (checkout), index);
  return index;
}

static void
read_checkout (VmctlTracked *tracked, const char *checkout)
{
  g_autofree char *folder = vmctl_checkouts_git_folder (&tracked->checkouts, checkout);
  struct stat status;
  vmctl_autofd int fd = vmctl_checkouts_open (&tracked->checkouts, folder, "index", &status);

  if (fd < 0)
    return;

  g_autofree char *version =
      g_strdup_printf ("%ju %jd %jd.%ld", (uintmax_t) status.st_ino, (intmax_t) status.st_size,
                       (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  Index *index = g_hash_table_lookup (tracked->indexes, checkout);

  if (index == NULL)
    index = add_index (tracked, checkout, folder);
  if (g_strcmp0 (version, index->version) == 0)
    return;
  tracked->checkouts.has_failed = FALSE;

  g_autoptr (GBytes) bytes =
      vmctl_checkouts_read (&tracked->checkouts, folder, "index", VMCTL_MAX_INDEX_SIZE);
  g_autoptr (VmctlIndex) listed =
      vmctl_index_parse (bytes, 0, read_beside, &(Beside){ tracked, folder });

  index->reading++;
  if (listed != NULL)
    take_in (tracked, listed, checkout, index, folder);
  g_free (index->version);
  index->version = tracked->checkouts.has_failed ? NULL : g_steal_pointer (&version);
}

/* Reads the indexes of the checkouts above @path, but for those that were looked at just now. */
static void
read_above (VmctlTracked *tracked, const char *path)
{
  /* The index that is being admitted may be in place already, and must not pass for the host's. */
  if (tracked->is_admitting)
    return;
  if (g_get_monotonic_time () >= tracked->next_refresh)
    g_hash_table_remove_all (tracked->folders);

  g_autofree char *folder = g_strdup (path);
  gboolean is_first = g_hash_table_size (tracked->folders) == 0;

  for (char *end = NULL; (end = strrchr (folder, '/')) != NULL;)
    {
      *end = '\0';
      if (g_hash_table_contains (tracked->folders, folder))
        break;
      g_hash_table_add (tracked->folders, g_strdup (folder));
      read_checkout (tracked, folder);
    }
  if (is_first)
    tracked->next_refresh = g_get_monotonic_time () + REFRESH_MICROSECONDS;
}

/* NULL unless vmctl_tracked_has() says so. */
static const Known *
find_users (VmctlTracked *tracked, const char *path)
{
  const Known *known = g_hash_table_lookup (tracked->paths, path);

  if (known == NULL)
    {
      read_above (tracked, path);
      known = g_hash_table_lookup (tracked->paths, path);
    }
  return known != NULL && !known->is_guests ? known : NULL;
}

gboolean
vmctl_tracked_has (VmctlTracked *tracked, const char *path)
{
  return find_users (tracked, path) != NULL;
}

gboolean
vmctl_tracked_is_unchanged (VmctlTracked *tracked, const char *path, struct timespec ctime,
                            gint64 size)
{
  const Known *known = find_users (tracked, path);

  return known != NULL && !known->index->is_filtered && !known->index->is_closed
         && known->first.size == size && known->first.ctime_seconds == (guint32) ctime.tv_sec
         && known->first.ctime_nanoseconds == ctime.tv_nsec;
}

gboolean
vmctl_tracked_has_folder (VmctlTracked *tracked, const char *path)
{
  read_above (tracked, path);
  return g_hash_table_contains (tracked->parents, path);
}

const VmctlTrackedFile *
vmctl_tracked_find (VmctlTracked *tracked, const char *path)
{
  /* Most hidden files are not tracked, and there may be very many. */
  if (g_hash_table_contains (tracked->paths, path))
    tracked->next_refresh = 0;
  read_above (tracked, path);

  Known *known = g_hash_table_lookup (tracked->paths, path);

  if (known == NULL || known->index == NULL || known->index->is_closed)
    return NULL;
  if (known->reading != known->index->reading)
    known->file.now = (VmctlGitFile){ 0 };
  return known->file.git_folder != NULL ? &known->file : NULL;
}

void
vmctl_tracked_catch_up (VmctlTracked *tracked, const char *path)
{
  g_autofree char *checkout = vmctl_checkouts_find_top_of_index (&tracked->checkouts, path);

  if (checkout != NULL)
    read_checkout (tracked, checkout);
}

gboolean
vmctl_tracked_admit (VmctlTracked *tracked, const char *file, const char *path,
                     VmctlTrackedFunc is_off_limits, gpointer data)
{
  /* A guest can use up the view's descriptors, and what was not read can't pass. */
  tracked->checkouts.has_failed = FALSE;

  g_autofree char *checkout = vmctl_checkouts_find_top_of_index (&tracked->checkouts, path);

  if (checkout == NULL)
    return !tracked->checkouts.has_failed;
  if (file == NULL)
    return FALSE;

  g_autofree char *git_folder = g_path_get_dirname (path);
  g_autofree char *folder = g_path_get_dirname (file);
  g_autofree char *name = g_path_get_basename (file);
  g_autoptr (GBytes) index =
      vmctl_checkouts_read (&tracked->checkouts, folder, name, VMCTL_MAX_INDEX_SIZE);
  g_autoptr (VmctlIndex) listed =
      vmctl_index_parse (index, 0, read_beside, &(Beside){ tracked, git_folder });

  tracked->is_admitting = TRUE;

  /* Git may find entries in a malformed index, and would then write them into a proper one. */
  gboolean admitted =
      !tracked->checkouts.has_failed
      && (listed != NULL ? take_in_guests (tracked, listed, checkout, is_off_limits, data)
                         : !vmctl_index_has_signature (index));

  tracked->is_admitting = FALSE;
  return admitted;
}
