/* Finds new folders that came as a whole: a virtual environment, a repository, a toolchain. One
 * line stands for the files of each, and one flag for a toolchain's many programs. */
#include "base/program.h"
#include "evidence/reader/judge.h"

#include <fnmatch.h>

#define MIN_FILES 25
#define MIN_PROGRAMS 9
#define BULK_FILES 200
#define SHALLOW 2

struct Bundle
{
  char *path;
  gsize length;
  guint files;
  guint programs;          /* That no package accounts for. */
  gboolean is_marked;      /* It is a bundle whatever its size. */
  gboolean is_conda;       /* Its own manager rewrites the files of pip and npm. */
  gboolean is_environment; /* A virtual environment of Python's. */
};

struct Bundles
{
  GPtrArray *all;
  Bundle *current;          /* The outermost new folder that the walk is in. */
  GHashTable *environments; /* By their paths. They may lie within another bundle. */
};

/* Unrelated things share these folders, so that each folder in them is judged by itself. */
static const char *const shared[] = {
  "/home/*", "/opt", "/srv", "/usr/local/*", "/usr/local/lib/node_modules", NULL
};
static const char *const shared_in_home[] = { ".cache",  ".config",  ".local",  ".local/*",
                                              ".ssh",    "bin",      ".claude", ".codex",
                                              ".gemini", ".copilot", ".pi",     NULL };

Bundles *
bundles_new (void)
{
  Bundles bundles = { g_ptr_array_new (), NULL, g_hash_table_new (g_str_hash, g_str_equal) };

  return g_memdup2 (&bundles, sizeof bundles);
}

void
bundles_free (Bundles *bundles)
{
  VMCTL_FOREACH (Bundle, bundle, bundles->all)
    {
      g_free (bundle->path);
      g_free (bundle);
    }
  g_ptr_array_unref (bundles->all);
  g_hash_table_unref (bundles->environments);
  g_free (bundles);
}

static gboolean
is_any (const char *const *patterns, const char *path)
{
  for (; *patterns != NULL; patterns++)
    if (fnmatch (*patterns, path, FNM_PATHNAME) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
may_be_bundle (const char *path)
{
  const char *home = g_str_has_prefix (path, "/home/")   ? strchr (path + strlen ("/home/"), '/')
                     : g_str_has_prefix (path, "/root/") ? path + strlen ("/root")
                                                         : NULL;

  return !is_any (shared, path) && (home == NULL || !is_any (shared_in_home, home + 1))
         && !g_str_has_prefix (path, "/etc/") && !g_str_has_prefix (path, "/var/spool/");
}

static Bundle *
add_bundle (Bundles *bundles, const char *path, gsize length)
{
  Bundle *bundle = g_memdup2 (&(Bundle){ g_strndup (path, length), length }, sizeof *bundle);

  g_ptr_array_add (bundles->all, bundle);
  return bundle;
}

void
bundles_note (Bundles *bundles, Item *item, gboolean is_packaged)
{
  const char *path = item->change->path;
  const char *name = name_of (path);
  Bundle *bundle = bundles->current;

  if (bundle != NULL
      && (strncmp (path, bundle->path, bundle->length) != 0 || path[bundle->length] != '/'))
    bundle = NULL;
  if (bundle == NULL && item->change->change == VMCTL_CHANGE_ADDED
      && item->change->type == VMCTL_FILE_FOLDER && !is_packaged && may_be_bundle (path))
    bundle = add_bundle (bundles, path, strlen (path));
  item->bundle = bundles->current = bundle;
  if (bundle == NULL)
    return;
  bundle->files++;
  bundle->is_conda |= g_str_equal (name, "conda-meta");
  bundle->is_marked |= bundle->is_conda || g_str_equal (name, ".git");
  if (g_str_equal (name, "pyvenv.cfg"))
    {
      Bundle *environment = add_bundle (bundles, path, (gsize) (name - path) - 1);

      environment->is_marked = environment->is_environment = TRUE;
      g_hash_table_replace (bundles->environments, environment->path, environment);
    }
}

gboolean
bundles_is_bulk (const Item *item)
{
  guint depth = 0;

  if (item->bundle == NULL || item->bundle->files < BULK_FILES)
    return FALSE;
  for (const char *c = item->change->path + item->bundle->length; *c != '\0'; c++)
    depth += *c == '/';
  return depth > SHALLOW;
}

void
bundles_count (Bundles *bundles, Item *item)
{
  const char *path = item->change->path;

  if (item->bundle == NULL)
    return;
  if (g_hash_table_size (bundles->environments) > 0)
    {
      g_autofree char *folder = g_strdup (path);
      Bundle *found = NULL;

      while ((found = g_hash_table_lookup (bundles->environments, folder)) == NULL
             && strlen (folder) > item->bundle->length)
        *strrchr (folder, '/') = '\0';
      item->bundle = found != NULL ? found : item->bundle;
    }
  /* git's sample hooks are executable, and never run. */
  item->bundle->programs += item->is_program && !g_str_has_suffix (path, ".sample")
                            && (item->origin == ORIGIN_UNKNOWN || item->origin == ORIGIN_STRAY);
}

void
bundles_explain (Item *item)
{
  const Bundle *bundle = item->bundle;
  VmctlChange *change = item->change;

  if (bundle == NULL || (!bundle->is_marked && bundle->files < MIN_FILES))
    return;
  g_strv_builder_add (item->traits, change->path[bundle->length] == '\0' ? "bundle" : "bundled");
  if (!add_if (item->traits, "environment", bundle->is_environment))
    add_if (item->traits, "toolkit", bundle->is_conda || bundle->programs >= MIN_PROGRAMS);
  /* A global package keeps a line of its own. */
  if (change->fold == NULL || !g_str_has_prefix (change->path, "/usr/"))
    {
      g_free ((char *) change->fold);
      change->fold = g_strdup (bundle->path);
    }
}
