/* Lists the packages whose versions differ between the two disks. */
#include "evidence/reader/judge.h"

struct Packages
{
  GTree *all; /* VmctlPackages, by "MANAGER NAME". */
};

static int
by_text (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

Packages *
packages_new (void)
{
  Packages packages = { g_tree_new_full (by_text, NULL, g_free, vmctl_package_type.free) };

  return g_memdup2 (&packages, sizeof packages);
}

void
packages_free (Packages *packages)
{
  g_tree_unref (packages->all);
  g_free (packages);
}

static char *
make_key (const char *manager, const char *name)
{
  return g_strdup_printf ("%s %.*s", manager, READER_MAX_NAME, name);
}

void
packages_set_version (Packages *packages, const char *manager, const char *name, gboolean is_new,
                      const char *version)
{
  g_autofree char *key = make_key (manager, name);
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
  *slot = g_strndup (version, READER_MAX_NAME);
  package->change = package->version == NULL       ? VMCTL_PACKAGE_REMOVED
                    : package->old_version != NULL ? VMCTL_PACKAGE_CHANGED
                                                   : VMCTL_PACKAGE_INSTALLED;
}

static gboolean
has_changed (const VmctlPackage *package)
{
  return package != NULL && g_strcmp0 (package->old_version, package->version) != 0;
}

const VmctlPackage *
packages_find_changed (Packages *packages, const char *manager, const char *name)
{
  g_autofree char *key = make_key (manager, name);
  const VmctlPackage *package = g_tree_lookup (packages->all, key);

  return has_changed (package) ? package : NULL;
}

gboolean
packages_have_changed (Packages *packages, const char *manager)
{
  for (GTreeNode *node = g_tree_node_first (packages->all); node != NULL;
       node = g_tree_node_next (node))
    {
      const VmctlPackage *package = g_tree_node_value (node);

      if (has_changed (package) && g_str_equal (package->manager, manager))
        return TRUE;
    }
  return FALSE;
}

void
packages_send (Packages *packages, const char *prefix, DescribeFunc send)
{
  for (GTreeNode *node = g_tree_node_first (packages->all); node != NULL;
       node = g_tree_node_next (node))
    if (has_changed (g_tree_node_value (node)))
      send (&(VmctlReaderReport){ VMCTL_READER_PACKAGE, .package = g_tree_node_value (node),
                                  .prefix = prefix });
}
