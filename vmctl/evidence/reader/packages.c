/* Summarises what dpkg, pip and npm installed or removed, from their own records on the disk. */
#include "evidence/reader/reader.h"

#include <fnmatch.h>

#define INFO WALK_FIRST "/info/"
#define MAX_WORD 200

struct Packages
{
  GTree *all;        /* VmctlPackages, by "MANAGER NAME". */
  GHashTable *lists; /* For each Debian package, lines that name its files. */
  GHashTable *owned; /* The set of paths that belong to a Debian package that changed. */
};

static int
by_text (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

Packages *
packages_new (void)
{
  Packages packages = { g_tree_new_full (by_text, NULL, g_free, vmctl_package_type.free),
                        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_string),
                        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  return g_memdup2 (&packages, sizeof packages);
}

void
packages_free (Packages *packages)
{
  g_tree_unref (packages->all);
  g_hash_table_unref (packages->lists);
  g_hash_table_unref (packages->owned);
  g_free (packages);
}

static void
set_version (Packages *packages, const char *manager, const char *name, gboolean is_new,
             const char *version)
{
  g_autofree char *key = g_strdup_printf ("%s %." G_STRINGIFY (MAX_WORD) "s", manager, name);
  VmctlPackage *package = g_tree_lookup (packages->all, key);

  if (package == NULL && g_tree_nnodes (packages->all) == READER_MAX_PACKAGES)
    return;
  if (package == NULL)
    {
      package = vmctl_package_copy (&(VmctlPackage){ manager, key + strlen (manager) + 1 });
      g_tree_insert (packages->all, g_steal_pointer (&key), package);
    }

  const char **slot = is_new ? &package->version : &package->old_version;

  g_free ((char *) *slot);
  *slot = g_strndup (version, MAX_WORD);
}

static void
add_lines (Packages *packages, const char *name, const char *lines)
{
  if (!g_hash_table_contains (packages->lists, name))
    g_hash_table_insert (packages->lists, g_strdup (name), g_string_new (NULL));
  g_string_append_c (g_string_append (g_hash_table_lookup (packages->lists, name), lines), '\n');
}

/* In dpkg's status, an indented line that begins with a slash names a configuration file. */
static void
read_status (Packages *packages, gboolean is_new, const char *status)
{
  g_autofree char *copy = g_strconcat (status, "\n", NULL);
  const char *name = NULL;
  const char *version = NULL;
  gboolean present = FALSE;

  for (char *rest = copy, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
    if (g_str_has_prefix (line, "Package: "))
      name = line + strlen ("Package: ");
    else if (g_str_has_prefix (line, "Version: "))
      version = line + strlen ("Version: ");
    else if (g_str_has_prefix (line, "Status: "))
      present =
          !g_str_has_suffix (line, " not-installed") && !g_str_has_suffix (line, " config-files");
    else if (g_str_has_prefix (line, " /") && name != NULL)
      add_lines (packages, name, g_strdelimit (line, " ", '\n'));
    else if (*line == '\0')
      {
        if (name != NULL && version != NULL && present)
          set_version (packages, "dpkg", name, is_new, version);
        name = version = NULL;
      }
}

/* A line is a path or, in an .md5sums file, a digest and a relative path. */
static gboolean
own_files (gpointer key, gpointer value, gpointer data)
{
  Packages *packages = data;
  const VmctlPackage *package = value;
  GString *lines = g_hash_table_lookup (packages->lists, package->name);

  if (lines == NULL || g_strcmp0 (package->old_version, package->version) == 0)
    return FALSE;
  for (char *rest = lines->str, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
    {
      const char *gap = strstr (line, "  ");
      const char *path = *line == '/' ? line + 1 : gap != NULL ? gap + 2 : NULL;

      if (path == NULL)
        continue;
      g_hash_table_add (packages->owned, g_strconcat ("/", path, NULL));
      if (g_str_has_prefix (path, "bin/") || g_str_has_prefix (path, "sbin/")
          || g_str_has_prefix (path, "lib"))
        g_hash_table_add (packages->owned, g_strconcat ("/usr/", path, NULL));
    }
  return FALSE;
}

static void
note_side (Packages *packages, const char *path, gboolean is_new, const Side *side)
{
  const char *name = strrchr (path, '/') + 1;

  if (S_ISDIR (side->mode) && g_str_has_suffix (name, ".dist-info")
      && strchr (name, '-') < strrchr (name, '.') && strstr (path, "-packages/") != NULL
      && strstr (path, "/usr/lib/") != path)
    {
      g_autofree char *words = g_strndup (name, strlen (name) - strlen (".dist-info"));
      char *version = words;

      strsep (&version, "-");
      set_version (packages, "pip", words, is_new, version);
    }
  if (side->content == NULL)
    return;
  if (g_str_equal (path, WALK_FIRST "/status"))
    read_status (packages, is_new, side->content->str);
  else if (g_str_has_prefix (path, INFO)
           && (g_str_has_suffix (name, ".list") || g_str_has_suffix (name, ".md5sums")))
    {
      g_autofree char *package =
          g_strndup (name, MIN (strcspn (name, ":"), (gsize) (strrchr (name, '.') - name)));

      add_lines (packages, package, side->content->str);
    }
  else if (fnmatch (NPM_GLOBAL "*/package.json", path, FNM_PATHNAME) == 0
           || fnmatch (NPM_GLOBAL "@*/*/package.json", path, FNM_PATHNAME) == 0)
    {
      g_autofree char *folder = g_path_get_dirname (path + strlen (NPM_GLOBAL));
      g_autoptr (GRegex) pattern =
          g_regex_new ("\"version\"\\s*:\\s*\"([^\"]*)\"", G_REGEX_RAW, 0, NULL);
      g_autoptr (GMatchInfo) match = NULL;
      g_autofree char *version = g_regex_match (pattern, side->content->str, 0, &match)
                                     ? g_match_info_fetch (match, 1)
                                     : NULL;

      set_version (packages, "npm", folder, is_new, version);
    }
}

void
packages_note (Packages *packages, const Entry *entry)
{
  note_side (packages, entry->path, FALSE, &entry->before);
  note_side (packages, entry->path, TRUE, &entry->after);
  /* The walk goes by name, so the lists in info/ have all come before the status. */
  if (g_str_equal (entry->path, WALK_FIRST "/status"))
    g_tree_foreach (packages->all, own_files, packages);
}

/* A package's scripts enable its services, and offer its programs, with new links to its files. */
gboolean
packages_explain (Packages *packages, const Entry *entry)
{
  const Side *link = entry->after.exists ? &entry->after : &entry->before;

  /* A package lists shared folders such as /usr too, but never changes a folder that exists. */
  if (S_ISDIR (entry->before.mode) && entry->after.exists)
    return FALSE;
  if (g_hash_table_contains (packages->owned, entry->path))
    return TRUE;
  if (!S_ISLNK (link->mode) || (entry->before.exists && entry->after.exists))
    return FALSE;

  g_autofree char *folder = g_path_get_dirname (entry->path);
  g_autofree char *target = g_canonicalize_filename (link->target, folder);

  return g_hash_table_contains (packages->owned, target);
}

void
packages_send (Packages *packages, DescribeFunc send)
{
  for (GTreeNode *node = g_tree_node_first (packages->all); node != NULL;
       node = g_tree_node_next (node))
    {
      VmctlPackage *package = g_tree_node_value (node);

      package->change = package->version == NULL       ? VMCTL_PACKAGE_REMOVED
                        : package->old_version != NULL ? VMCTL_PACKAGE_CHANGED
                                                       : VMCTL_PACKAGE_INSTALLED;
      if (g_strcmp0 (package->old_version, package->version) != 0)
        send (&(VmctlReaderReport){ VMCTL_READER_PACKAGE, .package = package });
    }
}
