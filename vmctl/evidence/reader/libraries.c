/* Says which changes pip and npm account for. pip records a digest for each file. npm records none,
 * so its files go by their package's package.json, and by the times in its logs. */
#include "base/program.h"
#include "evidence/reader/judge.h"
#include "evidence/reader/samples.h"

#define SITE "-packages/"
#define MODULES "/node_modules/"
#define GLOBAL "/lib" MODULES
#define SHA256 "sha256="
#define KEPT_LOGS 10 /* npm removes the older ones. */
#define MAX_LOGS 1000

/* A line of a RECORD. */
typedef struct
{
  const char *package;
  gboolean is_new;    /* The record came in this session. */
  gboolean is_gone;   /* A record that named the file went. */
  const char *digest; /* In hexadecimal, or NULL. */
} Line;

/* An npm package that was installed, replaced or removed. */
typedef struct
{
  gint64 written; /* When its package.json was. */
} Module;

typedef struct
{
  gint64 start;
  gint64 end;
} NpmRun;

struct Libraries
{
  Packages *summary;
  GHashTable *lines;   /* By the file's path. */
  GHashTable *modules; /* By the package's folder. */
  GArray *runs;
  GRegex *version;
  GStringChunk *text;
};

Libraries *
libraries_new (Packages *packages)
{
  Libraries libraries = { packages,
                          new_table (g_free),
                          new_table (g_free),
                          g_array_new (FALSE, FALSE, sizeof (NpmRun)),
                          g_regex_new ("\"version\"\\s*:\\s*\"([^\"]*)\"", G_REGEX_RAW, 0, NULL),
                          g_string_chunk_new (65536) };

  return g_memdup2 (&libraries, sizeof libraries);
}

void
libraries_free (Libraries *libraries)
{
  g_hash_table_unref (libraries->lines);
  g_hash_table_unref (libraries->modules);
  g_array_unref (libraries->runs);
  g_regex_unref (libraries->version);
  g_string_chunk_free (libraries->text);
  g_free (libraries);
}

/* The length of the site-packages or dist-packages folder that holds @path, with its slash; or 0.
 * Those in /usr/lib are dpkg's. */
static gsize
measure_site (const char *path)
{
  const char *site = strstr (path, "/site" SITE);

  site = site != NULL ? site : strstr (path, "/dist" SITE);
  return site != NULL && !g_str_has_prefix (path, "/usr/lib/")
             ? (gsize) (site - path) + strlen ("/site" SITE)
             : 0;
}

gboolean
libraries_may_have_digest (const char *path)
{
  return (measure_site (path) > 0 || strstr (path, "/bin/") != NULL)
         && !g_str_has_suffix (path, ".pyc");
}

static const char *
decode_digest (Libraries *libraries, const char *field)
{
  if (!g_str_has_prefix (field, SHA256))
    return NULL;

  g_autofree char *text = g_strconcat (field + strlen (SHA256), "=", NULL);
  gsize size = 0;
  g_autofree guchar *bytes =
      g_base64_decode (g_strdelimit (g_strdelimit (text, "-", '+'), "_", '/'), &size);
  char hex[65] = "";

  for (gsize i = 0; i < MIN (size, 32); i++)
    g_snprintf (hex + 2 * i, 3, "%02x", bytes[i]);
  return g_string_chunk_insert (libraries->text, hex);
}

/* Anyone can write a RECORD, so it speaks only for the folders that pip installs to. */
static gboolean
is_within_reach (const char *site, const char *path)
{
  const char *lib = g_strrstr (site, "/lib/");
  gsize prefix = lib != NULL ? (gsize) (lib - site) : 0;

  return g_str_has_prefix (path, site)
         || (prefix > 0 && strncmp (path, site, prefix) == 0
             && path_matches_any (VMCTL_ARGV ("/bin/*", "/share/*", "/include/*", "/etc/jupyter/*"),
                                  path + prefix));
}

/* A line is PATH,DIGEST,SIZE, and a path with a comma is in quotes. */
static void
read_record (Libraries *libraries, const char *site, Line kind, const GString *content)
{
  g_autofree char *copy = g_strdup (content->str);

  for (char *rest = copy, *name = NULL; (name = strsep (&rest, "\r\n")) != NULL;)
    {
      char *size = strrchr (name, ',');
      char *digest = size != NULL ? memrchr (name, ',', (gsize) (size - name)) : NULL;

      if (digest == NULL || digest - name > PATH_MAX)
        continue;
      *size = *digest = '\0';
      if (*name == '"' && digest - name > 2)
        {
          name++;
          digest[-1] = '\0';
        }

      g_autofree char *path = g_canonicalize_filename (name, site);
      Line *line = g_hash_table_lookup (libraries->lines, path);

      if (!is_within_reach (site, path))
        continue;
      if (line == NULL)
        g_hash_table_insert (libraries->lines, g_steal_pointer (&path),
                             line = g_memdup2 (&kind, sizeof kind));
      line->is_gone |= kind.is_gone;
      if (kind.is_new)
        *line = (Line){ kind.package, TRUE, line->is_gone, decode_digest (libraries, digest + 1) };
    }
}

/* Only a new or a removed NAME-VERSION.dist-info accounts for anything: an edited one doesn't. */
static void
note_python (Libraries *libraries, const Entry *entry, gboolean is_same)
{
  gsize length = measure_site (entry->path);
  const char *info = length > 0 ? strstr (entry->path + length, ".dist-info") : NULL;

  if (info == NULL)
    return;

  g_autofree char *site = g_strndup (entry->path, length);
  g_autofree char *name = g_strndup (entry->path + length, (gsize) (info - entry->path) - length);
  char *version = name;
  const Side *side = entry->before.exists ? &entry->before : &entry->after;
  gboolean is_new = !is_same && !entry->before.exists;

  if (strchr (name, '/') != NULL || strsep (&version, "-") == NULL || version == NULL)
    return;
  if (g_str_equal (info, ".dist-info") && S_ISDIR (side->mode) && (is_new || !entry->after.exists))
    packages_set_version (libraries->summary, "pip", name, is_new, version);
  if (g_str_equal (info, ".dist-info/RECORD") && side->content != NULL)
    read_record (
        libraries, site,
        (Line){ g_string_chunk_insert (libraries->text, name), is_new, !entry->after.exists },
        side->content);
}

/* Gives the end of the package's name that begins at @name: NAME, or @SCOPE/NAME. */
static const char *
skip_package (const char *name)
{
  const char *end = strchrnul (name, '/');

  return *name == '@' && *end == '/' ? strchrnul (end + 1, '/') : end;
}

static char *
read_version (Libraries *libraries, const Side *side)
{
  g_autoptr (GMatchInfo) match = NULL;

  return side->content != NULL && g_regex_match (libraries->version, side->content->str, 0, &match)
             ? g_match_info_fetch (match, 1)
             : NULL;
}

static void
note_manifest (Libraries *libraries, const Entry *entry)
{
  const char *modules = g_strrstr (entry->path, MODULES);
  const char *name = modules != NULL ? modules + strlen (MODULES) : NULL;

  if (name == NULL || !g_str_equal (skip_package (name), "/package.json"))
    return;

  g_autofree char *old = read_version (libraries, &entry->before);
  g_autofree char *new = read_version (libraries, &entry->after);
  char *folder = g_path_get_dirname (entry->path);
  const char *global = strstr (entry->path, GLOBAL);

  if (global != NULL && global + strlen (GLOBAL) == name
      && strstr (entry->path, MODULES) == modules)
    {
      packages_set_version (libraries->summary, "npm", folder + (name - entry->path), FALSE, old);
      packages_set_version (libraries->summary, "npm", folder + (name - entry->path), TRUE, new);
    }
  if (g_strcmp0 (old, new) != 0)
    g_hash_table_insert (libraries->modules, folder,
                         g_memdup2 (&(Module){ entry->after.mtime }, sizeof (Module)));
  else
    g_free (folder);
}

/* A log is named for its start, as 2026-01-01T12_00_00_000Z-debug-0.log, and written to the end. */
static void
note_npm_log (Libraries *libraries, const Entry *entry)
{
  if (!entry->after.exists || libraries->runs->len == MAX_LOGS
      || !path_matches_any (VMCTL_ARGV ("*/_logs/*T*Z-debug-*.log"), entry->path))
    return;

  g_autofree char *stamp = g_strdup_printf ("%.19sZ", name_of (entry->path));
  g_autoptr (GDateTime) start = g_date_time_new_from_iso8601 (g_strdelimit (stamp, "_", ':'), NULL);

  if (start != NULL)
    g_array_append_vals (
        libraries->runs,
        &(NpmRun){ g_date_time_to_unix (start) * G_USEC_PER_SEC, entry->after.mtime }, 1);
}

void
libraries_note (Libraries *libraries, const Entry *entry, gboolean is_same)
{
  note_python (libraries, entry, is_same);
  if (g_str_has_suffix (entry->path, "/package.json"))
    note_manifest (libraries, entry);
  else if (g_str_has_suffix (entry->path, ".log"))
    note_npm_log (libraries, entry);
}

static void
set_origin (Item *item, Origin origin, const char *package, gsize length)
{
  item->origin = origin;
  item->change->package = g_strndup (package, MIN (length, READER_MAX_NAME));
  if (origin == ORIGIN_LIBRARY)
    item->change->fold = g_strdup (item->change->package);
}

static void
explain_python (Libraries *libraries, Item *item)
{
  const VmctlChange *change = item->change;
  const Line *line = g_hash_table_lookup (libraries->lines, change->path);

  if (line == NULL)
    {
      /* Python compiles modules at any time, and bytecode.c looks at the result. */
      if (measure_site (change->path) > 0 && change->type != VMCTL_FILE_FOLDER
          && !path_matches_any (VMCTL_ARGV ("*/__pycache__/*.pyc"), change->path))
        item->origin = change->change == VMCTL_CHANGE_ADDED ? ORIGIN_STRAY : ORIGIN_ALTERED;
      return;
    }

  gboolean is_due = change->change == VMCTL_CHANGE_DELETED
                        ? line->is_gone
                        : line->is_new && (line->is_gone || change->change == VMCTL_CHANGE_ADDED)
                              && change->type == VMCTL_FILE_REGULAR;

  if (is_due && change->change != VMCTL_CHANGE_DELETED && line->digest != NULL
      && libraries_may_have_digest (change->path)
      && !add_if (item->traits, "unverified", item->digest == NULL))
    is_due = g_strcmp0 (line->digest, item->digest) == 0;
  if (is_due || !g_str_has_suffix (change->path, ".pyc"))
    set_origin (item, is_due ? ORIGIN_LIBRARY : ORIGIN_ALTERED, line->package,
                strlen (line->package));
}

static gboolean
npm_ran_at (Libraries *libraries, gint64 time)
{
  gboolean is_forgotten = libraries->runs->len >= KEPT_LOGS;

  for (guint i = 0; i < libraries->runs->len; i++)
    {
      const NpmRun *run = &g_array_index (libraries->runs, NpmRun, i);

      if (time >= run->start && time <= run->end)
        return TRUE;
      is_forgotten &= time < run->start;
    }
  return is_forgotten;
}

/* The innermost package that came or went accounts for the file. */
static void
explain_node (Libraries *libraries, Item *item, const char *name)
{
  const VmctlChange *change = item->change;
  gsize length = (gsize) (skip_package (name) - name);
  gboolean is_global = strstr (change->path, GLOBAL) != NULL;
  const Module *module = NULL;

  for (const char *each = name; each != NULL;)
    {
      const char *end = skip_package (each);
      g_autofree char *folder = g_strndup (change->path, (gsize) (end - change->path));
      const Module *found = g_hash_table_lookup (libraries->modules, folder);

      module = found != NULL ? found : module;
      each = strstr (end, MODULES);
      each = each != NULL ? each + strlen (MODULES) : NULL;
    }
  if (module == NULL)
    {
      /* Tools keep their own state in folders such as node_modules/.bin. */
      if (change->type != VMCTL_FILE_FOLDER && (is_global || *name != '.')
          && strstr (name, "node_modules/.") == NULL)
        set_origin (item, change->change == VMCTL_CHANGE_ADDED ? ORIGIN_STRAY : ORIGIN_ALTERED,
                    name, length);
    }
  else if (!is_global || change->change == VMCTL_CHANGE_DELETED
           || change->type == VMCTL_FILE_FOLDER)
    set_origin (item, ORIGIN_LIBRARY, name, length);
  else if (!npm_ran_at (libraries, module->written))
    /* A version that was edited by hand must not excuse an edit of the code. */
    set_origin (item,
                change->change == VMCTL_CHANGE_MODIFIED        ? ORIGIN_ALTERED
                : g_str_equal (name + length, "/package.json") ? ORIGIN_STRAY
                                                               : ORIGIN_LIBRARY,
                name, length);
  else
    set_origin (item,
                item->mtime > module->written && !npm_ran_at (libraries, item->mtime)
                    ? ORIGIN_ALTERED
                    : ORIGIN_LIBRARY,
                name, length);
}

void
libraries_explain (Libraries *libraries, Item *item)
{
  const char *path = item->change->path;
  const char *modules = strstr (path, MODULES);

  explain_python (libraries, item);
  /* Below /usr, npm writes only to its two global folders. */
  if (item->origin == ORIGIN_UNKNOWN && modules != NULL
      && (!g_str_has_prefix (path, "/usr/") || g_str_has_prefix (path, "/usr/local/")
          || g_str_has_prefix (path, "/usr" GLOBAL)))
    explain_node (libraries, item, modules + strlen (MODULES));
}
