/* Tells what a package manager installed from what else was written among its files. */
#include "project/judging/installs.h"

#include "base/program.h"
#include "project/judging/surroundings.h"
#include "project/layout.h"

/* More unlisted files than this in one folder are a copy, or an install that was cut short. */
#define MAX_UNLISTED 50
#define SHOWN_OF_BULK 3

/* Searching all that an install wrote would take longer than the install. */
#define SEARCHED_BYTES (2 << 20)
#define BYTES_PER_FILE 1024
#define MAX_DIGESTED_SIZE (256 << 20)

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-~"

static void
free_root (gpointer data)
{
  g_autofree VmctlInstallRoot *root = data;

  g_free (root->path);
  g_hash_table_unref (root->listed);
  g_array_unref (root->ends);
}

static void
free_file (gpointer data)
{
  g_autofree VmctlInstalled *file = data;

  g_free (file->package);
}

VmctlInstalls *
vmctl_installs_new (VmctlWorker *worker)
{
  VmctlInstalls installs = { worker,
                             g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_root),
                             g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_file),
                             g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                             g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };

  return g_memdup2 (&installs, sizeof installs);
}

void
vmctl_installs_free (VmctlInstalls *installs)
{
  g_hash_table_unref (installs->roots);
  g_hash_table_unref (installs->files);
  g_hash_table_unref (installs->exists);
  g_hash_table_unref (installs->texts);
  g_free (installs);
}

const VmctlInstalled *
vmctl_installs_find (const VmctlInstalls *installs, const char *path)
{
  return g_hash_table_lookup (installs->files, path);
}

VmctlInstallRoot *
vmctl_installs_get_root (VmctlInstalls *installs, const char *path, gsize length,
                         const char *manager)
{
  g_autofree char *top = g_strndup (path, length);
  VmctlInstallRoot *root = g_hash_table_lookup (installs->roots, top);

  if (root != NULL)
    return root;
  root = g_new (VmctlInstallRoot, 1);
  *root =
      (VmctlInstallRoot){ g_steal_pointer (&top), manager,
                          .listed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                          .ends = g_array_new (FALSE, FALSE, sizeof (gint64)) };
  g_hash_table_insert (installs->roots, root->path, root);
  return root;
}

gboolean
vmctl_installs_has (VmctlInstalls *installs, const char *path, gsize length, const char *name)
{
  g_autofree char *whole = g_strdup_printf ("%.*s%s", (int) length, path, name);
  gpointer answer = NULL;

  if (!g_hash_table_lookup_extended (installs->exists, whole, NULL, &answer))
    {
      answer = GINT_TO_POINTER (vmctl_around_has (installs->worker, whole)
                                || vmctl_around_find_written (installs->worker, whole) != NULL);
      g_hash_table_insert (installs->exists, g_steal_pointer (&whole), answer);
    }
  return answer != NULL;
}

const VmctlEntry *
vmctl_installs_find_written (VmctlInstalls *installs, const char *path, gsize length,
                             const char *name)
{
  g_autofree char *whole = g_strdup_printf ("%.*s%s", (int) length, path, name);

  return vmctl_around_find_written (installs->worker, whole);
}

GPtrArray *
vmctl_installs_list_entries (VmctlInstalls *installs, const char *prefix)
{
  g_autofree char *place = g_strconcat (VMCTL_AREA_PROJECT "/", prefix, NULL);
  const GPtrArray *all = installs->worker->entries;
  GPtrArray *found = g_ptr_array_new ();
  guint low = 0;

  for (guint high = all->len; low < high;)
    {
      guint middle = low + (high - low) / 2;

      if (strcmp (((VmctlEntry *) all->pdata[middle])->path, place) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  for (; low < all->len && g_str_has_prefix (((VmctlEntry *) all->pdata[low])->path, place); low++)
    g_ptr_array_add (found, all->pdata[low]);
  return found;
}

gint64
vmctl_installs_time (const VmctlEntry *entry)
{
  return entry != NULL && entry->stored.after.mode != 0
             ? vmctl_time_to_microseconds (entry->stored.after.ctime)
             : 0;
}

void
vmctl_installs_add_record (VmctlInstalls *installs, VmctlInstallRoot *root, const char *path)
{
  const VmctlEntry *record = vmctl_around_find_written (installs->worker, path);
  g_autofree char *text = record != NULL ? vmctl_around_read_left (installs->worker, path) : NULL;

  if (vmctl_installs_time (record) > vmctl_installs_time (root->record))
    root->record = record;
  for (const char *at = text; at != NULL && *(at += strcspn (at, WORD)) != '\0';)
    {
      gsize length = strspn (at, WORD);

      g_hash_table_insert (root->listed, g_strndup (at, length), NULL);
      /* A name may have two parts, as "scope/name". */
      if (at[length] == '/')
        g_hash_table_insert (root->listed,
                             g_strndup (at, length + 1 + strspn (at + length + 1, WORD)), NULL);
      at += length;
    }
}

gsize
vmctl_installs_find_folder (const char *path, const char *name)
{
  gsize length = strlen (name);

  for (const char *at = path; (at = strstr (at, name)) != NULL; at += length)
    if ((at == path || at[-1] == '/') && at[length] == '/')
      return (gsize) (at - path) + length;
  return 0;
}

gboolean
vmctl_installs_has_digest (VmctlInstalls *installs, const VmctlInstalled *file, const char *wanted)
{
  const VmctlEntry *entry = file->delta->entry;
  VmctlWorker *worker = installs->worker;
  g_autoptr (GBytes) bytes = vmctl_worker_read_bytes (
      vmctl_journal_find (worker->journal, entry->path) == entry ? worker : worker->held, entry,
      file->delta->after, MAX_DIGESTED_SIZE);

  if (bytes == NULL)
    return FALSE;

  VmctlDigest digest = vmctl_digest_of (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_autofree char *base64 = g_base64_encode (digest.bytes, sizeof digest);
  char hex[2 * sizeof digest + 1];

  for (gsize i = 0; i < sizeof digest; i++)
    g_snprintf (hex + 2 * i, 3, "%02x", digest.bytes[i]);
  g_strdelimit (g_strdelimit (g_strdelimit (base64, "+", '-'), "/", '_'), "=", '\0');
  return g_str_equal (wanted, base64) || g_str_equal (wanted, hex);
}

VmctlStanding
vmctl_installs_stray (const VmctlInstalled *file)
{
  return file->delta->entry->first->stored.before.mode != 0 ? VMCTL_STANDING_EDITED
                                                            : VMCTL_STANDING_UNLISTED;
}

static gboolean
is_code (const char *path)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL
         && (g_strv_contains (VMCTL_ARGV (".js", ".cjs", ".mjs", ".py", ".pth", ".sh", ".rb",
                                          ".php", ".go", ".gyp"),
                              dot)
             || g_str_has_suffix (path, "/package.json") || g_str_has_suffix (path, "/build.rs"));
}

/* What an install or an interpreter runs unasked comes first, then what is nearest the top. */
static int
rank (const VmctlInstalled *file)
{
  const char *name = strrchr (file->path, '/');
  int depth = 0;

  if (g_str_has_prefix (name, "/activate") || strstr (name, "install") != NULL
      || g_str_equal (name, "/build.rs") || g_str_has_suffix (name, ".pth"))
    return 0;
  for (const char *at = file->path + strlen (file->root->path); *at != '\0'; at++)
    depth += *at == '/';
  return depth;
}

typedef struct
{
  VmctlInstalled *file;
  int rank;
  gint64 size;
} Candidate;

static int
most_telling_first (gconstpointer a, gconstpointer b)
{
  const Candidate *one = a;
  const Candidate *other = b;

  return one->rank != other->rank ? one->rank - other->rank
                                  : (one->size > other->size) - (one->size < other->size);
}

static void
choose_searched (const GPtrArray *files)
{
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  gint64 left = SEARCHED_BYTES;

  VMCTL_FOREACH (VmctlInstalled, file, files)
    if (file->standing == VMCTL_STANDING_EDITED || file->standing == VMCTL_STANDING_UNLISTED)
      file->is_searched = TRUE;
    else if (S_ISREG (file->delta->after->mode)
             && (is_code (file->path) || strstr (file->path, "/bin/activate") != NULL))
      g_array_append_vals (candidates, &(Candidate){ file, rank (file), file->delta->after->size },
                           1);
  g_array_sort (candidates, most_telling_first);
  VMCTL_FOREACH_ELEMENT (Candidate, candidate, candidates)
    if (candidate->size + BYTES_PER_FILE <= left)
      {
        candidate->file->is_searched = TRUE;
        left -= candidate->size + BYTES_PER_FILE;
      }
    else
      candidate->file->is_skipped = TRUE;
}

void
vmctl_installs_add (VmctlInstalls *installs, const GArray *deltas)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();

  VMCTL_FOREACH_ELEMENT (const VmctlDelta, delta, deltas)
    {
      VmctlInstalled file = { delta, strchr (delta->entry->path, '/') };

      if (!g_str_has_prefix (delta->entry->path, VMCTL_AREA_PROJECT "/")
          || g_hash_table_contains (installs->files, ++file.path)
          || !(vmctl_installs_examine_python (installs, &file)
               || vmctl_installs_examine_node (installs, &file)
               || vmctl_installs_examine_vendor (installs, &file)))
        continue;
      /* A folder is only listed if it is empty, and then nothing can run from it. */
      if (S_ISDIR (delta->after->mode != 0 ? delta->after->mode : delta->before->mode))
        file.standing = VMCTL_STANDING_INSTALLED;
      file.root->unlisted += file.standing == VMCTL_STANDING_UNLISTED;
      g_ptr_array_add (files, g_memdup2 (&file, sizeof file));
      g_hash_table_insert (installs->files, (char *) file.path, files->pdata[files->len - 1]);
    }
  VMCTL_FOREACH (VmctlInstalled, file, files)
    if (file->standing == VMCTL_STANDING_UNLISTED && file->root->unlisted > MAX_UNLISTED
        && file->root->shown++ >= SHOWN_OF_BULK)
      file->standing = VMCTL_STANDING_BULK;
  choose_searched (files);
}
