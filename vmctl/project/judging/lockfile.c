/* Reads a change to a lockfile as packages that came, went, or now come from elsewhere. */
#include "project/judging/lockfile.h"

#include "base/program.h"
#include "model/change.h"

/* Names and versions are compared with each source, so they have a bound. */
#define MAX_NAME_LENGTH 1024

/* npm's own is among the share's mirrors, since the template names it. */
static const char *const registries[] = {
  "registry.yarnpkg.com", "npm.jsr.io",   "pypi.org", "files.pythonhosted.org", "pypi.python.org",
  "index.crates.io",      "rubygems.org", "pub.dev",  "pub.dartlang.org",       NULL
};
#define CRATES_INDEX "registry+https://github.com/rust-lang/crates.io-index"

/* Anyone can publish on these, so that one package comes from there says nothing of another. */
static const char *const forges[] = {
  "github.com",    "api.github.com", "codeload.github.com",       "gitlab.com",
  "bitbucket.org", "codeberg.org",   "raw.githubusercontent.com", NULL
};

typedef struct
{
  const VmctlLockFormat *format;
  const char *const *mirrors;
  GHashTable *known;   /* What the earlier file said, as the keys of note(). */
  GHashTable *aliases; /* The names that the later file asks for as "npm:NAME". */
} Comparison;

/* A source, taken apart. */
typedef struct
{
  char *origin;     /* "https://host:port", without a login. NULL if the source is no URL. */
  const char *host; /* With its port. */
  const char *path;
  char *repository;   /* The source without its commit or its file, as far as that can be told. */
  gboolean is_shared; /* It is a repository, or on a forge. */
} Source;

static void
clear_source (Source *source)
{
  g_free (source->origin);
  g_free (source->repository);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Source, clear_source)

static Source
split_source (const char *text)
{
  gsize scheme = strspn (text, G_CSET_a_2_z "+");
  Source source = { .host = "", .path = "" };

  if (!g_str_has_prefix (text + scheme, "://"))
    {
      source.repository = g_strndup (text, strcspn (text, "#"));
      return source;
    }

  const char *host = text + scheme + strlen ("://");

  source.path = host + strcspn (host, "/\\?#");

  const char *login_end = memrchr (host, '@', (gsize) (source.path - host));

  host = login_end != NULL ? login_end + 1 : host;
  source.origin =
      g_strdup_printf ("%.*s://%.*s", (int) scheme, text, (int) (source.path - host), host);
  source.host = source.origin + scheme + strlen ("://");

  gboolean is_forge = g_strv_contains (forges, source.host);
  const char *end = source.path;

  for (int names = g_str_has_prefix (end, "/repos/") ? 3 : 2; names > 0 && *end == '/'; names--)
    end += 1 + strcspn (end + 1, "/?#");
  if (!is_forge || strstr (end, "..") != NULL)
    end += strcspn (end, "?#");
  source.is_shared = is_forge || g_str_has_prefix (text, "git") || g_str_has_prefix (text, "ssh");
  source.repository =
      g_strdup_printf ("%s%.*s", source.origin, (int) (end - source.path), source.path);
  return source;
}

static char *
make_key (const char *kind, const char *name, const char *first, const char *second)
{
  return g_strjoin ("\n", kind, name, first, second, NULL);
}

static void
note (GHashTable *known, const char *kind, const char *name, const char *first, const char *second)
{
  g_hash_table_add (known, make_key (kind, name, first, second));
}

static gboolean
knows (const Comparison *comparison, const char *kind, const char *name, const char *first,
       const char *second)
{
  g_autofree char *key = make_key (kind, name, first, second);

  return g_hash_table_contains (comparison->known, key);
}

/* The "sha512" of "sha512-...", or the "10c0" of Yarn's "10c0/...". "" for a bare digest. */
static char *
name_algorithm (const char *digest)
{
  gsize length = strcspn (digest, "-:/=");

  return g_strndup (digest, length <= strlen ("sha512") && digest[length] != '\0' ? length : 0);
}

static void
learn (GHashTable *known, const VmctlLocked *locked)
{
  note (known, "name", locked->name, NULL, NULL);
  note (known, "real", locked->name, locked->real_name, NULL);
  note (known, locked->digests->len > 0 ? "digested" : "bare", locked->name, locked->version, NULL);
  VMCTL_FOREACH (char, digest, locked->digests)
    {
      g_autofree char *algorithm = name_algorithm (digest);

      note (known, "digest", locked->name, locked->version, digest);
      note (known, "algorithm", locked->name, locked->version, algorithm);
    }
  VMCTL_FOREACH (char, text, locked->sources)
    {
      g_auto (Source) source = split_source (text);

      note (known, "source", locked->name, locked->version, text);
      note (known, "repository", locked->name, source.repository, NULL);
      if (source.origin != NULL && !source.is_shared)
        note (known, "origin", source.origin, NULL, NULL);
    }
}

/* Whether a version that was there before has lost its digest, or has another. A manager that moves
 * to a better algorithm changes them all, which is no such case. */
static gboolean
has_other_digest (const Comparison *comparison, const VmctlLocked *locked)
{
  gboolean differs =
      locked->digests->len == 0 && !knows (comparison, "bare", locked->name, locked->version, NULL);

  if (!knows (comparison, "digested", locked->name, locked->version, NULL))
    return FALSE;
  VMCTL_FOREACH (char, digest, locked->digests)
    {
      g_autofree char *algorithm = name_algorithm (digest);

      if (knows (comparison, "digest", locked->name, locked->version, digest))
        return FALSE;
      differs |= knows (comparison, "algorithm", locked->name, locked->version, algorithm)
                 || g_strv_contains (VMCTL_ARGV ("", "sha1", "md5"), algorithm);
    }
  return differs;
}

/* As Python compares the names of packages. */
static char *
normalize (const char *text)
{
  return g_strdelimit (g_ascii_strdown (text, -1), "-.", '_');
}

/* Whether the file at a registry's @path is that of another package or version. */
static gboolean
is_anothers_file (const Comparison *comparison, const VmctlLocked *locked, const Source *source)
{
  g_autofree char *escaped = g_strndup (source->path, strcspn (source->path, "#"));
  g_autofree char *path = g_uri_unescape_string (escaped, NULL);
  gboolean is_public = g_strv_contains (registries, source->host);

  if (path == NULL || strstr (path, "/..") != NULL || strchr (path, '\\') != NULL)
    return TRUE;
  path[strcspn (path, "?")] = '\0';

  g_autofree char *file = g_path_get_basename (path);

  if (g_str_equal (comparison->format->manager, "npm") && !g_str_equal (source->host, "npm.jsr.io")
      && (is_public || strstr (path, "/-/") != NULL))
    {
      g_autofree char *last = g_path_get_basename (locked->real_name);
      g_autofree char *wanted = g_strconcat (last, "-", locked->version, ".tgz", NULL);
      g_autofree char *folder = g_strconcat ("/", locked->real_name, "/-/", NULL);
      const char *found = strstr (path, folder);

      return !g_str_equal (file, wanted) || found == NULL || (is_public && found != path);
    }
  if (!g_str_equal (comparison->format->manager, "pip")
      || !(g_str_has_suffix (file, ".whl") || g_str_has_suffix (file, ".tar.gz")))
    return FALSE;

  g_autofree char *both = g_strconcat (locked->name, "-", locked->version, "-", NULL);
  g_autofree char *wanted = normalize (both);
  g_autofree char *given = normalize (file);

  return !g_str_has_prefix (given, wanted);
}

/* Whether @text names a folder at or below the lockfile's, as a workspace's members are. */
static gboolean
is_own_folder (const char *text)
{
  for (const char *const *kind = VMCTL_ARGV ("workspace:", "link:", "portal:", "file:", "root:");
       *kind != NULL; kind++)
    if (g_str_has_prefix (text, *kind))
      text += strlen (*kind);
  for (const char *const *end = VMCTL_ARGV (".tgz", ".gz", ".tar", ".whl", ".zip"); *end != NULL;
       end++)
    if (g_str_has_suffix (text, *end))
      return FALSE;
  return *text != '/' && *text != '~' && strstr (text, "..") == NULL
         && text[strcspn (text, ":#")] != ':';
}

static gboolean
is_usual (const Comparison *comparison, const VmctlLocked *locked, const char *text)
{
  g_auto (Source) source = split_source (text);
  gboolean has_tls = source.origin != NULL && strstr (source.origin, "https://") != NULL;

  if (knows (comparison, "source", locked->name, locked->version, text)
      || g_str_equal (text, CRATES_INDEX))
    return TRUE;
  if (source.origin == NULL || source.is_shared)
    return knows (comparison, "repository", locked->name, source.repository, NULL)
           || (source.origin == NULL && is_own_folder (text)
               && !knows (comparison, "name", locked->name, NULL, NULL))
           || (comparison->format->uses_forges && has_tls && g_strv_contains (forges, source.host)
               && !knows (comparison, "name", locked->name, NULL, NULL));
  return ((has_tls && g_strv_contains (registries, source.host))
          || g_strv_contains (comparison->mirrors, source.host)
          || knows (comparison, "origin", source.origin, NULL, NULL))
         && !is_anothers_file (comparison, locked, &source);
}

/* Where @locked comes from, if that is not the usual place; otherwise NULL. */
static char *
find_elsewhere (const Comparison *comparison, const VmctlLocked *locked)
{
  VMCTL_FOREACH (char, source, locked->sources)
    if (!is_usual (comparison, locked, source))
      return g_strdup (source);
  if (!knows (comparison, "real", locked->name, locked->real_name, NULL)
      && !g_str_equal (locked->name, locked->real_name)
      && (knows (comparison, "name", locked->name, NULL, NULL)
          || !g_hash_table_contains (comparison->aliases, locked->real_name)))
    return g_strconcat ("the package ", locked->real_name, NULL);
  if (*locked->version != '\0' && has_other_digest (comparison, locked))
    return g_strdup (locked->digests->len > 0 ? "a file with another checksum"
                                              : "a file with no checksum");
  return NULL;
}

static void
list_aliases (const char *text, GHashTable *aliases)
{
  while ((text = strstr (text, "npm:")) != NULL && *(text += strlen ("npm:")) != '\0')
    {
      gsize length = 1 + strcspn (text + 1, "@\"\n");

      g_hash_table_add (aliases, g_strndup (text, length));
      text += length;
    }
}

static int
by_name_and_version (gconstpointer a, gconstpointer b)
{
  const VmctlLocked *one = *(VmctlLocked *const *) a;
  const VmctlLocked *other = *(VmctlLocked *const *) b;
  int order = strcmp (one->name, other->name);

  return order != 0 ? order : strverscmp (one->version, other->version);
}

/* The versions in @these that @those lacks, each once and in order. */
static GQueue
subtract (GPtrArray *these, const GPtrArray *those)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GQueue rest = G_QUEUE_INIT;

  VMCTL_FOREACH (VmctlLocked, locked, those)
    if (!locked->is_aside)
      note (seen, "", locked->name, locked->version, NULL);
  g_ptr_array_sort (these, by_name_and_version);
  VMCTL_FOREACH (VmctlLocked, locked, these)
    if (!locked->is_aside
        && g_hash_table_add (seen, make_key ("", locked->name, locked->version, NULL)))
      g_queue_push_tail (&rest, locked);
  return rest;
}

static const char *
version_of (const VmctlLocked *locked)
{
  return locked != NULL && *locked->version != '\0' ? locked->version : NULL;
}

/* Adds what came, went or changed its version, but for the versions in @told. */
static void
add_differences (const char *manager, GPtrArray *before, GPtrArray *after, GHashTable *told,
                 GPtrArray *packages)
{
  GQueue gone = subtract (before, after);
  GQueue come = subtract (after, before);

  while (gone.length > 0 || come.length > 0)
    {
      int order = gone.length == 0   ? 1
                  : come.length == 0 ? -1
                                     : strcmp (((VmctlLocked *) gone.head->data)->name,
                                               ((VmctlLocked *) come.head->data)->name);
      const VmctlLocked *old = order <= 0 ? g_queue_pop_head (&gone) : NULL;
      const VmctlLocked *new = order >= 0 ? g_queue_pop_head (&come) : NULL;
      const VmctlLocked *either = order >= 0 ? new : old;
      g_autofree char *key = make_key ("", either->name, either->version, NULL);
      VmctlPackage package = { manager, either->name, version_of (new), version_of (old),
                               order < 0   ? VMCTL_PACKAGE_REMOVED
                               : order > 0 ? VMCTL_PACKAGE_ADDED
                                           : VMCTL_PACKAGE_CHANGED };

      if (!g_hash_table_contains (told, key))
        g_ptr_array_add (packages, vmctl_package_copy (&package));
    }
}

static GPtrArray *
read_bounded (const VmctlLockFormat *format, const char *text)
{
  g_autoptr (GPtrArray) all = vmctl_lock_format_read (format, text);

  for (guint i = 0; all != NULL && i < all->len; i++)
    {
      const VmctlLocked *locked = all->pdata[i];

      if (strlen (locked->name) + strlen (locked->real_name) + strlen (locked->version)
          > MAX_NAME_LENGTH)
        return NULL;
    }
  return g_steal_pointer (&all);
}

GPtrArray *
vmctl_lockfile_compare (const VmctlLockFormat *format, const char *before, const char *after,
                        const char *const *mirrors)
{
  g_autoptr (GPtrArray) now = read_bounded (format, after);

  if (now == NULL)
    return NULL;

  g_autoptr (GPtrArray) earlier = read_bounded (format, before);
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) aliases = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Comparison comparison = { format, mirrors, known, aliases };
  GPtrArray *packages = vmctl_list_new (&vmctl_package_type);

  if (earlier == NULL)
    earlier = g_ptr_array_new ();
  list_aliases (after, aliases);
  VMCTL_FOREACH (VmctlLocked, locked, earlier)
    learn (known, locked);
  VMCTL_FOREACH (VmctlLocked, locked, now)
    {
      g_autofree char *source = find_elsewhere (&comparison, locked);
      VmctlPackage package = { format->manager, locked->name, version_of (locked),
                               .change = VMCTL_PACKAGE_ELSEWHERE, .source = source };

      if (source != NULL
          && g_hash_table_add (told, make_key ("", locked->name, locked->version, NULL)))
        g_ptr_array_add (packages, vmctl_package_copy (&package));
    }
  add_differences (format->manager, earlier, now, told, packages);
  return packages;
}
