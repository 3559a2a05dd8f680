/* Layers, locks and stored files. */
#include "unit.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "history/prune.h"
#include "history/record.h"
#include "store/checked.h"
#include "store/layer.h"
#include "store/scratch.h"

static int
make_store (void **state)
{
  g_autofree char *home = g_dir_make_tmp ("vmctl-unit.XXXXXX", NULL);

  *state = vmctl_store_new (home);
  return 0;
}

static int
remove_store (void **state)
{
  g_autoptr (VmctlStore) store = *state;
  g_autofree char *home = g_path_get_dirname (store->data);

  return !vmctl_remove_tree (home, NULL);
}

static VmctlLayer *
sealed_layer (VmctlStore *store, VmctlLayer *parent)
{
  VmctlLayer *layer = vmctl_layer_new (store, parent, NULL);

  layer->made->disk_size = 1 << 20;
  assert_true (vmctl_layer_seal (layer, NULL));
  return layer;
}

static guint
layers_after_pruning (VmctlStore *store)
{
  g_autofree char *dir = vmctl_layer_dir (store, "");
  gint64 freed = 0;

  vmctl_prune_images (store, &freed, NULL);

  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  return g_strv_length (names);
}

static void
a_layer_stays_while_it_is_open_or_needed (void **state)
{
  VmctlStore *store = *state;
  VmctlLayer *template = sealed_layer (store, NULL);
  VmctlLayer *child = sealed_layer (store, template);
  VmctlRecord record = { { "kept", { .name = "kept" }, .layer = child->id, .started = "" } };
  g_autofree char *dir = vmctl_session_dir (store, "kept");
  g_autofree char *path = vmctl_path (dir, "session.json");

  vmctl_layer_free (sealed_layer (store, template));
  vmctl_layer_free (template);
  assert_int_equal (layers_after_pruning (store), 2);

  assert_true (vmctl_session_save (dir, &record, NULL));
  vmctl_layer_free (child);
  vmctl_layer_free (sealed_layer (store, NULL));
  assert_int_equal (layers_after_pruning (store), 2);

  /* A record that can't be read might need anything. */
  assert_true (vmctl_write_file (path, "{\"format\": 99}", -1, NULL));
  assert_int_equal (layers_after_pruning (store), 2);

  assert_true (vmctl_write_file (path, "{", -1, NULL));
  assert_int_equal (layers_after_pruning (store), 2);

  assert_true (vmctl_session_remove (store, "kept", NULL));
  assert_int_equal (layers_after_pruning (store), 0);
}

static void
an_unsealed_layer_leaves_nothing (void **state)
{
  VmctlLayer *layer = vmctl_layer_new (*state, NULL, NULL);
  g_autofree char *dir = g_strdup (layer->dir);

  assert_int_equal (layers_after_pruning (*state), 1);
  vmctl_layer_free (layer);
  assert_false (g_file_test (dir, G_FILE_TEST_EXISTS));
}

static void
a_check_is_of_the_value_and_never_changes (void **state)
{
  static const char text[] =
      "{ \"b\": [1, true, null, \"\"], \"a\": { \"k\": \"\\u00e9\\n\\u001f\\\\u001F\\\"\" } }";
  static const char canonical[] =
      "{\"a\":{\"k\":\"\xc3\xa9\\n\\u001f\\\\u001F\\\"\"},\"b\":[1,true,null,\"\"],\"format\":1}";
  g_autofree char *expected = vmctl_digest (canonical, strlen (canonical));
  g_autofree char *path = vmctl_path (((VmctlStore *) *state)->data, "checked.json");
  g_autoptr (JsonObject) object = vmctl_json_parse (text, strlen (text), NULL);
  GError *error = NULL;

  assert_taken_string (vmctl_json_digest (object), expected);
  json_object_set_string_member (object, "check", expected);
  assert_true (vmctl_json_save (object, path, NULL));

  g_autoptr (JsonObject) loaded = vmctl_json_load_checked (path, NULL);

  assert_string_equal (json_object_get_string_member (loaded, "check"), expected);
  json_array_add_null_element (json_object_get_array_member (loaded, "b"));
  assert_true (vmctl_json_save (loaded, path, NULL));
  assert_null (vmctl_json_load_checked (path, &error));
  assert_error_says (&error, "has changed");
}

static void
scratch_needs_no_cache_unless_it_is_in_it (void **state)
{
  VmctlStore *store = *state;

  assert_true (vmctl_write_file (store->cache, "", 0, NULL));
  assert_true (vmctl_make_dir (store->data, NULL));
  assert_null (vmctl_scratch_new (store, NULL, NULL));

  VmctlScratch *scratch = vmctl_scratch_new (store, store->data, NULL);

  assert_true (g_file_test (scratch->path, G_FILE_TEST_IS_DIR));
  vmctl_scratch_free (scratch);
  assert_taken_list (vmctl_list_dir (store->data, ""), "");
}

static void
a_claim_removes_only_the_folder_that_is_named_after_it (void **state)
{
  VmctlStore *store = *state;
  g_autofree char *file = vmctl_path (store->data, "precious");
  VmctlScratch *scratch = vmctl_scratch_new (store, NULL, NULL);
  gint64 freed = 0;

  assert_true (vmctl_write_file (file, "whole", -1, NULL));
  assert_int_equal (rmdir (scratch->path), 0);
  assert_int_equal (symlink (store->data, scratch->path), 0);
  assert_int_equal (vmctl_scratch_clear (store, FALSE, &freed), 0);
  vmctl_close (&scratch->lock);
  assert_int_equal (vmctl_scratch_clear (store, FALSE, &freed), 1);
  assert_taken_string (vmctl_read_text (file, NULL), "whole");
  vmctl_scratch_free (scratch);
}

static void
a_wait_for_a_lock_can_be_cancelled (void **state)
{
  VmctlStore *store = *state;
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  vmctl_autofd int held = vmctl_store_lock_build (store, "agent", "a", NULL, NULL);

  assert_true (held >= 0);
  g_cancellable_cancel (cancellable);
  assert_int_equal (vmctl_store_lock_build (store, "agent", "a", cancellable, &error), -1);
  assert_true (vmctl_error_is (error, CANCELLED));
  vmctl_close (&held);
  held = vmctl_store_lock_build (store, "agent", "a", NULL, NULL);
  assert_true (held >= 0);
}

static void
removal_follows_no_link (void **state)
{
  VmctlStore *store = *state;
  g_autofree char *precious = vmctl_path (store->config, "precious");
  g_autofree char *link = vmctl_path (store->data, "link");

  assert_true (vmctl_write_file (precious, "x", -1, NULL) && vmctl_make_dir (store->data, NULL));
  assert_int_equal (symlink (store->config, link), 0);
  assert_true (vmctl_remove_tree (store->data, NULL));
  assert_true (g_file_test (precious, G_FILE_TEST_EXISTS));
  assert_false (g_file_test (store->data, G_FILE_TEST_EXISTS));
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown (test, make_store, remove_store)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    STORE_TEST (a_layer_stays_while_it_is_open_or_needed),
    STORE_TEST (an_unsealed_layer_leaves_nothing),
    STORE_TEST (a_check_is_of_the_value_and_never_changes),
    STORE_TEST (scratch_needs_no_cache_unless_it_is_in_it),
    STORE_TEST (a_claim_removes_only_the_folder_that_is_named_after_it),
    STORE_TEST (a_wait_for_a_lock_can_be_cancelled),
    STORE_TEST (removal_follows_no_link),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
