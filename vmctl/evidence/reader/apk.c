/* Says which changes Alpine's packages account for, by apk's one record on both disks. */
#include "base/program.h"
#include "evidence/reader/judge.h"
#include "evidence/reader/samples.h"

#define SHA1_LINE "Z:Q1"

/* A package's word on one path. */
typedef struct
{
  const char *package;
  const char *digest; /* In base 64, of a file's content or a link's target; or NULL. */
} Claim;

struct Apk
{
  Packages *summary;
  GHashTable *claims[2]; /* By path, on the clean disk and on the session's. */
  GStringChunk *text;
  gboolean has_changed; /* Some package has. */
};

Apk *
apk_new (Packages *packages)
{
  Apk apk = { packages, { new_table (g_free), new_table (g_free) }, g_string_chunk_new (65536) };

  return g_memdup2 (&apk, sizeof apk);
}

void
apk_free (Apk *apk)
{
  g_hash_table_unref (apk->claims[0]);
  g_hash_table_unref (apk->claims[1]);
  g_string_chunk_free (apk->text);
  g_free (apk);
}

/* A line's letter says what it has: a package, its version, a folder, a file in that, or the file's
 * digest. */
static void
read_record (Apk *apk, gboolean is_new, const char *record)
{
  g_autofree char *copy = g_strdup (record);
  const char *package = NULL;
  const char *folder = "";
  Claim *last = NULL;

  for (char *rest = copy, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
    if (g_str_has_prefix (line, "P:") && strlen (line) < READER_MAX_NAME)
      package = g_string_chunk_insert_const (apk->text, line + 2);
    else if (package == NULL || strlen (line) > PATH_MAX)
      continue;
    else if (g_str_has_prefix (line, "V:"))
      packages_set_version (apk->summary, "apk", package, is_new, line + 2);
    else if (g_str_has_prefix (line, "F:") || g_str_has_prefix (line, "R:"))
      {
        folder = *line == 'F' ? line + 2 : folder;
        last = g_memdup2 (&(Claim){ package }, sizeof *last);
        g_hash_table_insert (apk->claims[is_new],
                             g_build_filename ("/", folder, *line == 'R' ? line + 2 : NULL, NULL),
                             last);
      }
    else if (g_str_has_prefix (line, SHA1_LINE) && last != NULL)
      last->digest = g_string_chunk_insert (apk->text, line + strlen (SHA1_LINE));
}

void
apk_note (Apk *apk, const Entry *entry)
{
  if (entry->before.content == NULL || entry->after.content == NULL
      || !g_strv_contains (VMCTL_ARGV (APK_FILES), entry->path))
    return;
  read_record (apk, FALSE, entry->before.content->str);
  read_record (apk, TRUE, entry->after.content->str);
  apk->has_changed = packages_have_changed (apk->summary, "apk");
}

gboolean
apk_lists (Apk *apk, const char *path)
{
  return g_hash_table_contains (apk->claims[1], path);
}

gboolean
apk_has_digest (Apk *apk, const char *path)
{
  const Claim *known = g_hash_table_lookup (apk->claims[1], path);

  return known != NULL && known->digest != NULL
         && packages_find_changed (apk->summary, "apk", known->package) != NULL;
}

static gboolean
has_digest (const Claim *known, Item *item)
{
  const char *target = item->change->target;
  g_autofree char *actual = target != NULL
                                ? g_compute_checksum_for_string (G_CHECKSUM_SHA1, target, -1)
                                : g_strdup (item->digest);
  gsize size = 0;
  g_autofree guchar *bytes = g_base64_decode (known->digest, &size);
  g_autoptr (GString) expected = g_string_new (NULL);

  for (gsize i = 0; i < size; i++)
    g_string_append_printf (expected, "%02x", bytes[i]);
  return add_if (item->traits, "unverified", actual == NULL)
         || g_strcmp0 (actual, expected->str) == 0;
}

static gboolean
accounts_for (Apk *apk, const Claim *known, Item *item)
{
  const VmctlChange *change = item->change;

  if (packages_find_changed (apk->summary, "apk", known->package) == NULL)
    return FALSE;
  if (change->change == VMCTL_CHANGE_DELETED)
    return !apk_lists (apk, change->path);
  if (change->type == VMCTL_FILE_FOLDER)
    return change->change == VMCTL_CHANGE_ADDED;
  return known->digest != NULL && has_digest (known, item);
}

void
apk_explain (Apk *apk, Item *item)
{
  VmctlChange *change = item->change;
  const Claim *known =
      g_hash_table_lookup (apk->claims[change->change != VMCTL_CHANGE_DELETED], change->path);

  if (known == NULL)
    {
      if (apk->has_changed && change->change == VMCTL_CHANGE_MODIFIED
          && path_matches_any (VMCTL_ARGV (WALK_APK "/*", "/usr" WALK_APK "/*", "/etc/apk/world"),
                               change->path))
        item->origin = ORIGIN_PACKAGE;
      return;
    }
  if (is_beyond_packages (change->path))
    return;
  change->package = g_strdup (known->package);
  item->origin = accounts_for (apk, known, item) ? ORIGIN_PACKAGE : ORIGIN_ALTERED;
  if (item->origin == ORIGIN_PACKAGE)
    change->cause = g_strdup ("Alpine's packages");
}
