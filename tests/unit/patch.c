/* Patches, judged by `git apply`. */
#include "unit.h"

#include "base/files.h"
#include "base/program.h"
#include "evidence/patch.h"

#define FILE_SIDE(path, mode, text)                                                                \
  (&(VmctlPatchSide){ path, mode, g_bytes_new_static (text, sizeof (text) - 1) })

static void
check_side (const char *top, const VmctlPatchSide *side)
{
  g_autofree char *path = vmctl_path (top, side->path);
  g_autofree char *target = g_file_read_link (path, NULL);
  g_autoptr (GString) content =
      target != NULL ? g_string_new (target) : vmctl_read_file (path, G_MAXINT, NULL);
  struct stat status;

  assert_int_equal (lstat (path, &status), 0);
  assert_int_equal (status.st_mode & (S_IFMT | S_IXUSR), side->mode & (S_IFMT | S_IXUSR));
  assert_int_equal (content->len, g_bytes_get_size (side->content));
  assert_memory_equal (content->str, g_bytes_get_data (side->content, NULL), content->len);
}

/* Frees both contents, and gives the patch's length. */
static gsize
round_trip (const VmctlPatchSide *before, const VmctlPatchSide *after)
{
  g_autofree char *top = g_dir_make_tmp ("vmctl-unit.XXXXXX", NULL);
  g_autofree char *file = vmctl_path (top, "patch");
  g_autofree char *old = before != NULL ? vmctl_path (top, before->path) : NULL;
  g_autoptr (GBytes) old_content = before != NULL ? before->content : NULL;
  G_GNUC_UNUSED g_autoptr (GBytes) new_content = after != NULL ? after->content : NULL;
  g_autoptr (GString) patch = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  if (before != NULL)
    assert_true (vmctl_write_file (old, g_bytes_get_data (old_content, NULL),
                                   (gssize) g_bytes_get_size (old_content), NULL));
  vmctl_patch_append (patch, before, after);
  assert_true (vmctl_write_file (file, patch->str, (gssize) patch->len, NULL));
  if (!vmctl_run (VMCTL_ARGV ("git", "-C", top, "apply", "patch"), NULL, NULL, NULL, &error))
    fail_msg ("%s\n%.500s", error->message, patch->str);
  if (after != NULL)
    check_side (top, after);
  if (before != NULL && (after == NULL || !g_str_equal (before->path, after->path)))
    assert_false (g_file_test (old, G_FILE_TEST_EXISTS));
  assert_true (vmctl_remove_tree (top, NULL));
  return patch->len;
}

static void
every_kind_of_change_applies (void **state)
{
  const mode_t plain = S_IFREG | 0644;

  round_trip (FILE_SIDE ("a", plain, "1\n2\n3"), FILE_SIDE ("a", plain, "1\r\n2\n3\n4"));
  round_trip (NULL, FILE_SIDE ("d/a b\n\"\xff", plain, "new\n"));
  round_trip (NULL, FILE_SIDE ("empty one", plain, ""));
  round_trip (FILE_SIDE ("a", plain, "old"), NULL);
  round_trip (FILE_SIDE ("a", plain, ""), NULL);
  round_trip (FILE_SIDE ("a", plain, "x\n"), FILE_SIDE ("a", plain, ""));
  round_trip (FILE_SIDE ("a", plain, "x\n"), FILE_SIDE ("a", plain | 0111, "x\n"));
  round_trip (FILE_SIDE ("a", plain, "x\n"), FILE_SIDE ("b c", plain, "x\n"));
  round_trip (FILE_SIDE ("a", plain, "x\n"), FILE_SIDE ("b", plain | 0111, "x\ny\n"));
  round_trip (FILE_SIDE ("a", plain, "x\n"), FILE_SIDE ("a", S_IFLNK | 0777, "target"));
  round_trip (FILE_SIDE ("a", plain, "\0\1"), FILE_SIDE ("a", plain, "\0\2\xff"));
  round_trip (FILE_SIDE ("a", plain, "\0\1"), NULL);
  round_trip (NULL, FILE_SIDE ("a", plain | 0111, "\0\1"));
  round_trip (FILE_SIDE ("a", plain, ""), FILE_SIDE ("b", plain, "\0\1"));
  round_trip (FILE_SIDE ("a", plain, "\0\1"), FILE_SIDE ("a", plain, ""));
}

static VmctlPatchSide
numbered_lines (guint count, guint odd_one, char separator)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (text, "%u%c", i == odd_one ? 0 : i, separator);
  return (VmctlPatchSide){ "a", S_IFREG, g_string_free_to_bytes (text) };
}

static gsize
change_one_of (guint count, char separator)
{
  VmctlPatchSide before = numbered_lines (count, 0, separator);
  VmctlPatchSide after = numbered_lines (count, 500, separator);

  return round_trip (&before, &after);
}

static void
long_files_apply (void **state)
{
  assert_in_range (change_one_of (1000, '\n'), 1, 200);
  change_one_of (100000, '\n');
  change_one_of (100000, '\0');
}

static void
unknown_content_is_said_to_differ (void **state)
{
  g_autoptr (GString) patch = g_string_new (NULL);

  vmctl_patch_append (patch, &(VmctlPatchSide){ "/d", S_IFDIR }, NULL);
  vmctl_patch_append (patch, NULL, &(VmctlPatchSide){ "/big", S_IFREG });
  assert_string_equal (
      patch->str,
      "diff --git a/big b/big\nnew file mode 100644\nBinary files /dev/null and b/big differ\n");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (every_kind_of_change_applies),
    cmocka_unit_test (long_files_apply),
    cmocka_unit_test (unknown_content_is_said_to_differ),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
