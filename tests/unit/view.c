/* The view's rules, its journal, and how it finds files again. */
#include "unit.h"

#include "base/fd.h"
#include "base/files.h"

#include "base/program.h"
#include "project/git/files.h"
#include "project/reports.h"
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
  return vmctl_nodes_remember (tree->nodes, parent, name, &status, FALSE, FALSE);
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
  tree->dir = remember (tree, tree->nodes->root, "dir", "dir");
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
  vmctl_nodes_moved (tree->nodes, tree->dir, tree->nodes->root, "new");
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

/* Most file systems give the new file the same number. */
static void
a_file_that_the_host_makes_anew_is_looked_up_again (void **state)
{
  Tree *tree = *state;

  g_usleep (50000);
  assert_int_equal (unlinkat (tree->project, "dir/file", 0), 0);
  assert_int_equal (mknodat (tree->project, "dir/file", S_IFREG | 0600, 0), 0);
  assert_int_equal (open_errno (tree, tree->file), ESTALE);
  assert_ptr_equal (remember (tree, tree->dir, "file", "dir/file"), tree->file);
  assert_int_equal (open_errno (tree, tree->file), 0);
}

/* A move looks just like a removal and a new file that gets the same number and times. */
static void
an_old_name_never_leads_to_a_new_one (void **state)
{
  Tree *tree = *state;

  assert_int_equal (renameat (tree->project, "dir/file", tree->project, "dir/new"), 0);
  assert_int_equal (open_errno (tree, remember (tree, tree->dir, "new", "dir/new")), 0);
  assert_int_equal (open_errno (tree, tree->file), ESTALE);
}

static void
other_links_can_be_shown_apart (void **state)
{
  Tree *tree = *state;
  struct stat status;

  assert_int_equal (linkat (tree->project, "dir/file", tree->project, "dir/other", 0), 0);
  assert_int_equal (fstatat (tree->project, "dir/other", &status, 0), 0);

  VmctlNode *other = vmctl_nodes_remember (tree->nodes, tree->dir, "other", &status, FALSE, TRUE);

  assert_true (other->shown != tree->file->shown);
  assert_ptr_equal (vmctl_nodes_remember (tree->nodes, tree->dir, "file", &status, FALSE, TRUE),
                    tree->file);
  assert_taken_string (vmctl_nodes_path (other, NULL), "dir/other");
}

static void
a_journal_is_read_as_far_as_it_is_whole (void **state)
{
  Tree *tree = *state;
  g_autoptr (VmctlJournal) written = vmctl_journal_open (tree->top, TRUE, NULL);
  g_autofree char *entries = vmctl_path (tree->top, VMCTL_JOURNAL_ENTRIES);
  VmctlState file;

  assert_true (vmctl_state_read (tree->project, "dir/file", &file));
  assert_true (vmctl_journal_keep (written, tree->project, "dir/file", &file, G_MAXINT64));
  vmctl_journal_add (written, "first", &file, 0);

  gint64 second = vmctl_journal_add (written, "second", &file, 0)->offset;

  for (gint64 size = second + (gint64) sizeof (VmctlStoredEntry) + 5; size >= second; size--)
    {
      assert_int_equal (truncate (entries, size), 0);

      g_autoptr (VmctlJournal) journal = vmctl_journal_open (tree->top, FALSE, NULL);
      g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

      assert_null (vmctl_journal_find (journal, "second"));
      assert_true (vmctl_journal_read (
          journal, &vmctl_journal_find (journal, "first")->stored.before, &content));

      g_autoptr (GBytes) bytes = vmctl_content_read (&content, 10);

      assert_string_equal (g_bytes_get_data (bytes, NULL), "x");
    }
}

static void
no_spelling_gets_past_a_rule (void **state)
{
  VmctlShare share = { .hide = (GStrv) VMCTL_ARGV ("caf\u00e9"),
                       .unhide = (GStrv) VMCTL_ARGV ("tests"),
                       .rules.secrets = (GStrv) VMCTL_ARGV ("id_rsa") };
  g_autoptr (VmctlShare) whole = vmctl_share_copy (&share);
  g_autoptr (VmctlRules) rules = vmctl_rules_new (whole);

  /* With a long s, a zero-width joiner, and an accent of its own. */
  for (const char *const *path =
           VMCTL_ARGV ("p/ID_RSA", "p/id_r\u017fa", "p/id\u200d_rsa", "p/\xff/id_r\u017fa",
                       "p/CAFE\u0301/x", "p/tests/caf\u00e9");
       *path != NULL; path++)
    assert_int_equal (vmctl_rules_secrecy (rules, *path, FALSE), VMCTL_HIDDEN);
  assert_int_equal (vmctl_rules_secrecy (rules, "p/id_rsa", TRUE), VMCTL_SHOWN);
  assert_int_equal (vmctl_rules_secrecy (rules, "p/tests/id_rsa", FALSE), VMCTL_SHOWN);
}

static void
note_report (const VmctlViewReport *report, gpointer seen)
{
  g_string_append_printf (seen, "%u %s;", report->kind, report->path);
}

static void
reports_survive_odd_names_and_a_bad_line (void **state)
{
  g_autofree char *odd = vmctl_value_print (&vmctl_view_report_type,
                                            &(VmctlViewReport){ VMCTL_VIEW_READ, "a\n\xff\\x" });
  g_autofree char *more =
      vmctl_value_print (&vmctl_view_report_type, &(VmctlViewReport){ VMCTL_VIEW_CHANGED, "" });
  g_autofree char *lines = g_strconcat (odd, "\n{\n", more, "\n", NULL);
  g_autoptr (GString) unread = g_string_new (NULL);
  g_autoptr (GString) seen = g_string_new (NULL);
  vmctl_autofd int read_end = -1;
  vmctl_autofd int write_end = -1;

  assert_true (vmctl_pipe (&read_end, &write_end, NULL));
  for (const char *byte = lines; *byte != '\0'; byte++)
    {
      assert_true (vmctl_write_all (write_end, byte, 1));
      assert_int_equal (vmctl_view_read_reports (read_end, unread, note_report, seen), 1);
    }
  assert_string_equal (seen->str, "1 a\n\xff\\x;2 ;");
}

static void
objects_are_told_from_refs (void **state)
{
  assert_int_equal (vmctl_git_kind ("objects/pack/pack-1.idx"), VMCTL_GIT_OBJECT);
  assert_int_equal (vmctl_git_kind ("refs/heads/objects/pack-1"), VMCTL_GIT_REFS);
  assert_int_equal (vmctl_git_kind ("objects/info/packs"), VMCTL_GIT_CACHE);
  assert_int_equal (vmctl_git_kind ("refs/heads/logs/x"), VMCTL_GIT_REFS);
  assert_int_equal (vmctl_git_kind ("refs/heads/x.lock"), VMCTL_GIT_LOCK);
  assert_int_equal (vmctl_git_kind ("worktrees/x/index"), VMCTL_GIT_INDEX);
  assert_int_equal (vmctl_git_kind ("logs/HEAD"), VMCTL_GIT_LOG);
  assert_int_equal (vmctl_git_kind ("objects/run.sh"), VMCTL_GIT_FOREIGN);
  assert_int_equal (vmctl_git_kind ("modules/x/index.lock"), VMCTL_GIT_FOREIGN);
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown (test, make_tree, remove_tree)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (no_mode_becomes_set_id),
    TREE_TEST (a_folder_swapped_for_a_link_is_not_followed),
    TREE_TEST (files_follow_a_renamed_folder),
    TREE_TEST (a_file_that_the_host_makes_anew_is_looked_up_again),
    TREE_TEST (an_old_name_never_leads_to_a_new_one),
    TREE_TEST (other_links_can_be_shown_apart),
    TREE_TEST (a_journal_is_read_as_far_as_it_is_whole),
    cmocka_unit_test (no_spelling_gets_past_a_rule),
    cmocka_unit_test (reports_survive_odd_names_and_a_bad_line),
    cmocka_unit_test (objects_are_told_from_refs),
    TREE_TEST (a_file_outlives_the_name_that_the_guest_removes),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
