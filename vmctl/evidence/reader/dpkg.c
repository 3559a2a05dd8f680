/* Says which changes Debian's packages account for, by dpkg's records on both disks. */
#include "base/program.h"
#include "evidence/reader/judge.h"
#include "evidence/reader/samples.h"

#define INFO WALK_FIRST "/info/"
#define STATUS WALK_FIRST "/status"
#define MD5_LENGTH 32

typedef struct
{
  const char *name;
  const VmctlPackage *changed; /* NULL if its version is the same on both disks. */
  gint64 listed;               /* When its list of files was written; 0 if not in this session. */
} Package;

/* A package's word on one path. Where several list a path, one that changed comes first. */
typedef struct
{
  Package *package;
  gboolean is_current; /* The session's disk still lists the path. */
  const char *digest;  /* Or NULL. */
} Claim;

/* A text in which each line names a file of one package. */
typedef struct
{
  Package *package;
  gboolean is_current;
  char lines[];
} Listing;

struct Dpkg
{
  Packages *summary;
  Runs *runs;
  GHashTable *packages;
  GPtrArray *listings; /* They wait for the status, which says whose version changed. */
  GHashTable *claims;  /* By path. */
  GStringChunk *text;
  gboolean has_changed; /* Some package has. */
  gboolean has_removed; /* Some package was removed or replaced. */
};

Dpkg *
dpkg_new (Packages *packages)
{
  Dpkg dpkg = { packages,
                runs_new (),
                new_table (g_free),
                g_ptr_array_new_with_free_func (g_free),
                g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free),
                g_string_chunk_new (1 << 20) };

  return g_memdup2 (&dpkg, sizeof dpkg);
}

void
dpkg_free (Dpkg *dpkg)
{
  runs_free (dpkg->runs);
  g_hash_table_unref (dpkg->packages);
  g_ptr_array_unref (dpkg->listings);
  g_hash_table_unref (dpkg->claims);
  g_string_chunk_free (dpkg->text);
  g_free (dpkg);
}

static Package *
get_package (Dpkg *dpkg, const char *start, gsize length)
{
  g_autofree char *name = g_strndup (start, MIN (length, READER_MAX_NAME));
  Package *package = g_hash_table_lookup (dpkg->packages, name);

  if (package != NULL)
    return package;
  package = g_memdup2 (&(Package){ name }, sizeof *package);
  g_hash_table_insert (dpkg->packages, g_steal_pointer (&name), package);
  return package;
}

/* The package that a file in info/ is about: NAME.KIND, or NAME:ARCHITECTURE.KIND. */
static Package *
get_subject (Dpkg *dpkg, const char *path)
{
  const char *name = name_of (path);
  const char *dot = strrchr (name, '.');

  return dot != NULL && name == path + strlen (INFO) && g_str_has_prefix (path, INFO)
             ? get_package (dpkg, name, MIN (strcspn (name, ":"), (gsize) (dot - name)))
             : NULL;
}

static void
add_listing (Dpkg *dpkg, Package *package, gboolean is_current, const char *lines)
{
  gsize size = strlen (lines) + 1;
  Listing *listing = g_malloc (sizeof *listing + size);

  listing->package = package;
  listing->is_current = is_current;
  memcpy (listing->lines, lines, size);
  g_ptr_array_add (dpkg->listings, listing);
}

/* In the status, an indented line that begins with a slash names a configuration file. */
static void
read_status (Dpkg *dpkg, gboolean is_new, const char *status)
{
  g_autofree char *copy = g_strconcat (status, "\n", NULL);
  Package *package = NULL;
  const char *version = NULL;
  gboolean present = FALSE;

  for (char *rest = copy, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
    if (g_str_has_prefix (line, "Package: "))
      package =
          get_package (dpkg, line + strlen ("Package: "), strlen (line + strlen ("Package: ")));
    else if (g_str_has_prefix (line, "Version: "))
      version = line + strlen ("Version: ");
    else if (g_str_has_prefix (line, "Status: "))
      present =
          !g_str_has_suffix (line, " not-installed") && !g_str_has_suffix (line, " config-files");
    else if (g_str_has_prefix (line, " /") && package != NULL)
      add_listing (dpkg, package, is_new, line);
    else if (*line == '\0')
      {
        if (package != NULL && version != NULL && present)
          packages_set_version (dpkg->summary, "dpkg", package->name, is_new, version);
        package = NULL;
        version = NULL;
      }
}

/* @line is "/PATH" from a list, "DIGEST  PATH" from md5sums, or " /PATH DIGEST" from the status. */
static void
claim (Dpkg *dpkg, const Listing *listing, char *line, GString *path)
{
  const char *digest = NULL;

  if (*line == ' ')
    {
      char *rest = ++line;

      strsep (&rest, " ");
      digest = strsep (&rest, " ");
    }
  else if (*line != '/')
    {
      digest = strsep (&line, " ");
      if (line == NULL || *line != ' ')
        return;
      *line = '/';
    }
  g_string_assign (path, path_is_outside_usr (line) ? "/usr" : "");
  g_string_append (path, line);

  Claim *known = g_hash_table_lookup (dpkg->claims, path->str);

  if (known == NULL)
    g_hash_table_insert (dpkg->claims, g_string_chunk_insert (dpkg->text, path->str),
                         known = g_new0 (Claim, 1));
  if (known->package == NULL
      || (listing->package->changed != NULL && listing->package != known->package
          && (known->package->changed == NULL || listing->is_current)))
    *known = (Claim){ listing->package };
  if (known->package != listing->package || !listing->is_current)
    return;
  known->is_current = TRUE;
  if (digest != NULL && strlen (digest) == MD5_LENGTH && listing->package->changed != NULL)
    known->digest = g_string_chunk_insert (dpkg->text, digest);
}

static void
read_listings (Dpkg *dpkg)
{
  g_autoptr (GString) path = g_string_new (NULL);

  VMCTL_FOREACH (Listing, listing, dpkg->listings)
    {
      Package *package = listing->package;

      package->changed = packages_find_changed (dpkg->summary, "dpkg", package->name);
      dpkg->has_changed |= package->changed != NULL;
      dpkg->has_removed |= package->changed != NULL && package->changed->old_version != NULL;
      for (char *rest = listing->lines, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
        if (*line != '\0')
          claim (dpkg, listing, line, path);
    }
  g_ptr_array_set_size (dpkg->listings, 0);
}

void
dpkg_note (Dpkg *dpkg, const Entry *entry)
{
  gboolean is_list = g_str_has_suffix (entry->path, ".list");
  Package *package = is_list || g_str_has_suffix (entry->path, ".md5sums")
                         ? get_subject (dpkg, entry->path)
                         : NULL;

  runs_note (dpkg->runs, entry);
  if (package != NULL && (is_list || package->listed == 0))
    package->listed = entry->ctime;
  for (int is_new = 0; is_new < 2; is_new++)
    {
      const GString *content = is_new ? entry->after.content : entry->before.content;

      if (content != NULL && package != NULL)
        add_listing (dpkg, package, is_new, content->str);
      else if (content != NULL && g_str_equal (entry->path, STATUS))
        read_status (dpkg, is_new, content->str);
    }
}

/* The walk takes dpkg's folder first, so its records are all in when another path comes. */
static const Claim *
find_claim (Dpkg *dpkg, const char *path)
{
  if (g_str_has_prefix (path, WALK_FIRST "/") || g_str_has_prefix (WALK_FIRST, path))
    return NULL;
  if (dpkg->listings->len > 0)
    read_listings (dpkg);

  g_autofree char *merged = path_is_outside_usr (path) ? g_strconcat ("/usr", path, NULL) : NULL;

  return g_hash_table_lookup (dpkg->claims, merged != NULL ? merged : path);
}

gboolean
dpkg_lists (Dpkg *dpkg, const char *path)
{
  return find_claim (dpkg, path) != NULL;
}

gboolean
dpkg_has_digest (Dpkg *dpkg, const char *path)
{
  const Claim *known = find_claim (dpkg, path);

  return known != NULL && known->digest != NULL;
}

static void
set_origin (Dpkg *dpkg, Item *item, Origin origin, const char *package)
{
  item->origin = origin;
  if (origin != ORIGIN_SCRIPT)
    item->change->package = g_strdup (package);
  if (origin == ORIGIN_ALTERED)
    return;
  item->change->cause = runs_name_cause (dpkg->runs, package);
  add_if (item->traits, "sideloaded",
          origin == ORIGIN_PACKAGE && !runs_have_fetched (dpkg->runs, package));
}

/* Whether the file was touched after dpkg had put it in place. */
static gboolean
is_late (Dpkg *dpkg, const Package *package, const Item *item)
{
  return item->change->type != VMCTL_FILE_FOLDER && item->change->change != VMCTL_CHANGE_DELETED
         && runs_find (dpkg->runs, package->listed) != NULL
         && runs_find (dpkg->runs, item->ctime) == NULL;
}

static gboolean
accounts_for (Dpkg *dpkg, const Claim *known, Item *item)
{
  const VmctlChange *change = item->change;

  /* A package lists shared folders such as /usr too, but never changes a folder that exists. */
  if (known->package->changed == NULL || is_late (dpkg, known->package, item)
      || (change->change == VMCTL_CHANGE_MODIFIED
          && (change->old_type != VMCTL_FILE_NONE ? change->old_type : change->type)
                 == VMCTL_FILE_FOLDER))
    return FALSE;
  if (change->change == VMCTL_CHANGE_DELETED)
    return !known->is_current || known->package->changed->version == NULL;
  if (known->digest == NULL)
    return TRUE;
  if (change->type != VMCTL_FILE_REGULAR)
    return FALSE;
  return add_if (item->traits, "unverified", item->digest == NULL)
         || g_ascii_strcasecmp (known->digest, item->digest) == 0;
}

/* A package of the run that made the change, or NULL. A deletion has only its folder's time, which
 * any later write there moves, so it counts only if some package had files to give up. */
static const char *
find_run (Dpkg *dpkg, const Item *item)
{
  if (dpkg->has_changed && g_str_equal (item->change->path, STATUS))
    return runs_find_last (dpkg->runs, item->ctime);
  return item->change->change != VMCTL_CHANGE_DELETED || dpkg->has_removed
             ? runs_find (dpkg->runs, item->ctime)
             : NULL;
}

gboolean
is_beyond_packages (const char *path)
{
  return path_matches_any (VMCTL_ARGV ("/home/*", "/root/*", "/tmp/*", "/var/tmp/*"), path);
}

void
dpkg_explain (Dpkg *dpkg, Item *item)
{
  const char *path = item->change->path;
  Claim record = { get_subject (dpkg, path) };

  if (is_beyond_packages (path))
    return;
  if (dpkg->listings->len > 0)
    read_listings (dpkg);
  if (record.package != NULL)
    record.package->changed = packages_find_changed (dpkg->summary, "dpkg", record.package->name);

  const Claim *known = record.package != NULL ? &record : find_claim (dpkg, path);
  const char *run = find_run (dpkg, item);

  if (known != NULL && accounts_for (dpkg, known, item))
    set_origin (dpkg, item, ORIGIN_PACKAGE, known->package->name);
  /* A script doesn't remove the files of a package that stays. */
  else if (run != NULL
           && (known == NULL || item->change->change != VMCTL_CHANGE_DELETED
               || known->package->changed != NULL))
    set_origin (dpkg, item, ORIGIN_SCRIPT, run);
  else if (known != NULL)
    set_origin (dpkg, item, ORIGIN_ALTERED, known->package->name);
  else if (dpkg->has_changed && g_str_equal (path, STATUS) && !runs_are_known (dpkg->runs))
    item->origin = ORIGIN_PACKAGE;
}

/* `systemctl enable` makes links to a package's units, at any time. */
void
dpkg_explain_link (Dpkg *dpkg, Item *item, const Item *target)
{
  if (target->origin == ORIGIN_PACKAGE && target->change->package != NULL
      && item->change->change != VMCTL_CHANGE_MODIFIED
      && (!runs_are_known (dpkg->runs) || g_str_has_prefix (item->change->path, "/etc/systemd/")
          || g_str_has_prefix (item->change->path, "/etc/rc")))
    set_origin (dpkg, item, ORIGIN_PACKAGE, target->change->package);
}
