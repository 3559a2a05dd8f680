/* Layers, locks and stored files. */
#include "unit.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/layer.h"
#include "base/lock.h"
#include "session/prune.h"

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

  json_object_set_int_member (layer->facts, "disk_size", 1 << 20);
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
  g_autoptr (JsonObject) record = vmctl_json_new ("layer", child->id);
  g_autofree char *path = vmctl_path (store->data, "sessions", "kept", "session.json");

  vmctl_layer_free (sealed_layer (store, template));
  vmctl_layer_free (template);
  assert_int_equal (layers_after_pruning (store), 2);

  assert_true (vmctl_json_save (record, path, NULL));
  vmctl_layer_free (child);
  assert_int_equal (layers_after_pruning (store), 2);

  /* A record that can't be read might need anything. */
  assert_true (vmctl_write_file (path, "{\"format\": 99}", -1, NULL));
  assert_int_equal (layers_after_pruning (store), 2);

  assert_true (vmctl_remove_file (path, NULL));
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
    STORE_TEST (a_wait_for_a_lock_can_be_cancelled),
    STORE_TEST (removal_follows_no_link),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
