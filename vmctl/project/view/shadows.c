/* The guest's own versions of paths. */
#include "project/view/shadows.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "project/layout.h"
#include "project/rules.h"

#include <errno.h>
#include <fcntl.h>

#define PREFIX VMCTL_AREA_HELD "/"

struct VmctlShadows
{
  int root;
  VmctlNodes *nodes;
  VmctlRecorder *recorder;
  GTree *by_path; /* In order, so that all below a folder lie together. */
};

static int
compare_paths (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

VmctlShadows *
vmctl_shadows_new (int root, VmctlNodes *nodes, VmctlRecorder *recorder)
{
  VmctlShadows shadows = { root, nodes, recorder,
                           g_tree_new_full (compare_paths, NULL, g_free, g_free) };

  return g_memdup2 (&shadows, sizeof shadows);
}

VmctlShadow *
vmctl_shadows_find (VmctlShadows *shadows, const char *path)
{
  return g_tree_lookup (shadows->by_path, path);
}

char *
vmctl_shadow_place (const char *path)
{
  return g_strconcat (PREFIX, path, NULL);
}

const char *
vmctl_shadow_path (const char *place)
{
  return g_str_has_prefix (place, PREFIX) ? place + strlen (PREFIX) : NULL;
}

char *
vmctl_shadows_locate (VmctlShadows *shadows, const char *path)
{
  return vmctl_shadows_find (shadows, path) != NULL ? vmctl_shadow_place (path) : g_strdup (path);
}

/* @node if its path begins with @prefix, or else NULL. */
static GTreeNode *
if_below (GTreeNode *node, const char *prefix)
{
  return node != NULL && g_str_has_prefix (g_tree_node_key (node), prefix) ? node : NULL;
}

GPtrArray *
vmctl_shadows_list (VmctlShadows *shadows, const char *folder)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *prefix = g_strconcat (folder, "/", NULL);

  for (GTreeNode *each = g_tree_lower_bound (shadows->by_path, prefix);
       if_below (each, prefix) != NULL; each = g_tree_node_next (each))
    g_ptr_array_add (paths, g_strdup (g_tree_node_key (each)));
  return paths;
}

gboolean
vmctl_shadows_any_below (VmctlShadows *shadows, const char *folder)
{
  g_autofree char *prefix = g_strconcat (folder, "/", NULL);

  return if_below (g_tree_lower_bound (shadows->by_path, prefix), prefix) != NULL;
}

static gboolean
read_status (VmctlShadows *shadows, const char *path, struct stat *status)
{
  g_autofree char *place = vmctl_shadows_locate (shadows, path);
  vmctl_autofd int fd = vmctl_open_beneath (shadows->root, place, O_PATH);

  return fd >= 0 && fstat (fd, status) == 0;
}

VmctlNode *
vmctl_shadows_node (VmctlShadows *shadows, const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  struct stat status;
  struct stat above;

  if (!read_status (shadows, path, &status))
    return NULL;

  VmctlState file = vmctl_state_of (&status);

  if (S_ISDIR (file.mode) || file.links == 1 || vmctl_shadows_find (shadows, path) != NULL
      || vmctl_recorder_owns_links (shadows->recorder, &file))
    return vmctl_nodes_find_file (shadows->nodes, NULL, NULL, &status);

  VmctlNode *parent = read_status (shadows, folder, &above)
                          ? vmctl_nodes_find_file (shadows->nodes, NULL, NULL, &above)
                          : NULL;

  return parent != NULL ? vmctl_nodes_find_file (shadows->nodes, parent, name, &status) : NULL;
}

gboolean
vmctl_shadows_is_being_written (VmctlShadows *shadows, const char *path)
{
  const VmctlNode *node = vmctl_shadows_node (shadows, path);

  for (const GSList *each = node != NULL ? node->descriptors : NULL; each != NULL;
       each = each->next)
    if ((fcntl (GPOINTER_TO_INT (each->data), F_GETFL) & O_ACCMODE) != O_RDONLY)
      return TRUE;
  return FALSE;
}

/* Counts the file at @place towards the quota or, with -1 for @sign, no longer. */
static void
count (VmctlShadows *shadows, const char *place, int sign)
{
  VmctlState now;

  if (vmctl_state_read (shadows->root, place, &now))
    shadows->recorder->growth += sign * vmctl_recorder_weigh (&now);
}

static gboolean
make_folder (const VmctlState *state, int dir, const char *name)
{
  return (mkdirat (dir, name, 0700) == 0 || errno == EEXIST)
         && fchmodat (dir, name, state->mode & ALLPERMS, 0) == 0
         && utimensat (dir, name, (struct timespec[]){ state->atime, state->mtime },
                       AT_SYMLINK_NOFOLLOW)
                == 0;
}

/* A folder may be at @place already, having been made to hold other shadows. */
static gboolean
make_file (VmctlShadows *shadows, const char *place, const VmctlState *state,
           const VmctlContent *content)
{
  g_autofree char *temporary = vmctl_random_hex (16);
  g_autofree char *whole = vmctl_path (VMCTL_JAIL_WORK, place);
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_make_parent (shadows->root, place, 0700, &name);
  VmctlState plain = *state;
  VmctlState old;

  if (dir < 0 || !vmctl_state_read (shadows->root, place, &old))
    return FALSE;
  if (old.mode != 0 && !(S_ISDIR (old.mode) && S_ISDIR (state->mode)))
    vmctl_remove_tree (whole, NULL);
  if (S_ISDIR (state->mode))
    return make_folder (state, dir, name);
  plain.mode &= ~(guint32) (S_ISUID | S_ISGID);
  return state->mode == 0 || vmctl_state_write (&plain, content, dir, temporary, name);
}

static VmctlShadow *
add (VmctlShadows *shadows, const char *path, const VmctlState *hosts)
{
  VmctlShadow *shadow = g_memdup2 (&(VmctlShadow){ *hosts }, sizeof *shadow);

  g_tree_insert (shadows->by_path, g_strdup (path), shadow);
  return shadow;
}

/* Makes @node the file at @place, if that is of the same type. */
static gboolean
hand_over (VmctlShadows *shadows, VmctlNode *node, mode_t type, const char *place)
{
  vmctl_autofd int fd = node != NULL ? vmctl_open_beneath (shadows->root, place, O_PATH) : -1;
  struct stat status;

  if (node == NULL || (fd < 0 && errno == ENOENT))
    return TRUE;
  if (fd < 0 || fstat (fd, &status) < 0)
    return FALSE;
  if ((status.st_mode & S_IFMT) != type)
    return TRUE;
  node->is_shadow = vmctl_shadow_path (place) != NULL;
  return vmctl_nodes_replace (shadows->nodes, node, fd);
}

VmctlShadow *
vmctl_shadows_put (VmctlShadows *shadows, const char *path, const VmctlState *hosts,
                   const VmctlState *state, const VmctlContent *content)
{
  g_autofree char *place = vmctl_shadow_place (path);
  struct stat old = { 0 };
  VmctlNode *node = read_status (shadows, path, &old) ? vmctl_shadows_node (shadows, path) : NULL;

  if (vmctl_shadows_find (shadows, path) != NULL)
    count (shadows, place, -1);
  g_tree_remove (shadows->by_path, path);
  return vmctl_shadows_put_as (shadows, path,
                               (old.st_mode & S_IFMT) == (state->mode & S_IFMT) ? node : NULL,
                               hosts, state, content);
}

VmctlShadow *
vmctl_shadows_put_as (VmctlShadows *shadows, const char *path, VmctlNode *node,
                      const VmctlState *hosts, const VmctlState *state, const VmctlContent *content)
{
  g_autofree char *place = vmctl_shadow_place (path);

  if (!make_file (shadows, place, state, content)
      || !hand_over (shadows, node, state->mode & S_IFMT, place))
    return NULL;
  count (shadows, place, 1);
  return add (shadows, path, hosts);
}

VmctlShadow *
vmctl_shadows_link (VmctlShadows *shadows, const char *path, const char *twin)
{
  g_autofree char *place = vmctl_shadow_place (path);
  g_autofree char *twin_place = vmctl_shadow_place (twin);

  if (!make_file (shadows, place, &(VmctlState){ 0 }, NULL)
      || linkat (shadows->root, twin_place, shadows->root, place, 0) < 0)
    return NULL;
  shadows->recorder->growth += VMCTL_BYTES_PER_NAME;
  return add (shadows, path, &vmctl_shadows_find (shadows, twin)->hosts);
}

void
vmctl_shadows_drop (VmctlShadows *shadows, const char *path, gboolean hands_over)
{
  g_autofree char *place = vmctl_shadow_place (path);
  struct stat old = { 0 };
  VmctlNode *node = read_status (shadows, path, &old) ? vmctl_shadows_node (shadows, path) : NULL;

  count (shadows, place, -1);
  if (hands_over)
    hand_over (shadows, node, old.st_mode & S_IFMT, path);
  g_tree_remove (shadows->by_path, path);
  /* A folder stays while it holds other shadows. Those above go if they held only this one. */
  unlinkat (shadows->root, place, S_ISDIR (old.st_mode) ? AT_REMOVEDIR : 0);
  while (vmctl_path_go_up (place) && vmctl_shadow_path (place) != NULL
         && vmctl_shadows_find (shadows, vmctl_shadow_path (place)) == NULL
         && unlinkat (shadows->root, place, AT_REMOVEDIR) == 0)
    ;
}

void
vmctl_shadows_sweep (VmctlShadows *shadows, const char *folder)
{
  g_autofree char *place = vmctl_shadow_place (folder);
  g_autoptr (GPtrArray) names = vmctl_list_beneath (shadows->root, place);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *whole = vmctl_path (VMCTL_JAIL_WORK, place, names->pdata[i]);

      vmctl_remove_tree (whole, NULL);
    }
}
