/* The view's rules, and how it finds files again. */
#include "unit.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

typedef struct
{
  char *top;
  int project;
  VmctlNodes *nodes;
  VmctlNode *dir;
  VmctlNode *file;
} Tree;

static VmctlNode *
remember (Tree *tree, VmctlNode *parent, const char *name, const char *path)
{
  struct stat status;

  assert_int_equal (fstatat (tree->project, path, &status, AT_SYMLINK_NOFOLLOW), 0);
  return vmctl_nodes_remember (tree->nodes, parent, name, &status, FALSE);
}

static int
make_tree (void **state)
{
  Tree *tree = *state = g_new0 (Tree, 1);

  tree->top = g_dir_make_tmp ("vmctl-unit.XXXXXX", NULL);

  g_autofree char *project = vmctl_path (tree->top, "project");
  g_autofree char *file = vmctl_path (project, "dir", "file");

  assert_true (vmctl_write_file (file, "x", -1, NULL));
  tree->project = open (project, O_PATH | O_CLOEXEC);
  tree->nodes = vmctl_nodes_new (tree->project);
  tree->dir = remember (tree, vmctl_nodes_root (tree->nodes), "dir", "dir");
  tree->file = remember (tree, tree->dir, "file", "dir/file");
  return 0;
}

static int
remove_tree (void **state)
{
  g_autofree Tree *tree = *state;
  g_autofree char *top = tree->top;

  vmctl_nodes_free (tree->nodes);
  return !vmctl_remove_tree (top, NULL);
}

static int
open_errno (Tree *tree, VmctlNode *node)
{
  vmctl_autofd int fd = vmctl_nodes_open (tree->nodes, node);

  return fd >= 0 ? 0 : errno;
}

static void
no_mode_becomes_set_id (void **state)
{
  assert_int_equal (vmctl_view_safe_mode (06755, 0), 0755);
  assert_int_equal (vmctl_view_safe_mode (06755, S_IFREG | 06755), 0755);
  assert_int_equal (vmctl_view_safe_mode (03775, S_IFDIR | 0755), 01775);
  assert_int_equal (vmctl_view_safe_mode (06775, S_IFDIR | 02755), 02775);
}

static void
a_folder_swapped_for_a_link_is_not_followed (void **state)
{
  Tree *tree = *state;

  assert_int_equal (open_errno (tree, tree->file), 0);
  assert_int_equal (renameat (tree->project, "dir", tree->project, "../outside"), 0);
  assert_int_equal (symlinkat ("../outside", tree->project, "dir"), 0);
  assert_int_equal (open_errno (tree, tree->file), ESTALE);
}

static void
files_follow_a_renamed_folder (void **state)
{
  Tree *tree = *state;

  vmctl_nodes_forget (tree->nodes, tree->dir, 1);
  assert_int_equal (renameat (tree->project, "dir", tree->project, "new"), 0);
  vmctl_nodes_moved (tree->nodes, tree->dir, vmctl_nodes_root (tree->nodes), "new");
  assert_int_equal (open_errno (tree, tree->file), 0);
}

static void
a_file_outlives_the_name_that_the_guest_removes (void **state)
{
  Tree *tree = *state;

  vmctl_nodes_unlinking (tree->nodes, tree->dir, tree->project, "dir/file");
  assert_int_equal (unlinkat (tree->project, "dir/file", 0), 0);
  assert_int_equal (open_errno (tree, tree->file), 0);
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown (test, make_tree, remove_tree)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (no_mode_becomes_set_id),
    TREE_TEST (a_folder_swapped_for_a_link_is_not_followed),
    TREE_TEST (files_follow_a_renamed_folder),
    TREE_TEST (a_file_outlives_the_name_that_the_guest_removes),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
