/* Where a user's definitions, images and sessions are kept. */
#include "store/store.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "store/file.h"

#include <stdio.h>

static char *
choose_dir (const char *home, const char *name, const char *xdg_dir)
{
  g_autofree char *path =
      home != NULL && *home != '\0' ? vmctl_path (home, name) : vmctl_path (xdg_dir, "vmctl");

  return g_canonicalize_filename (path, NULL);
}

VmctlStore *
vmctl_store_new (const char *home)
{
  VmctlStore *store = g_new0 (VmctlStore, 1);

  if (home == NULL)
    home = g_getenv ("VMCTL_HOME");
  store->config = choose_dir (home, "config", g_get_user_config_dir ());
  store->data = choose_dir (home, "data", g_get_user_data_dir ());
  store->cache = choose_dir (home, "cache", g_get_user_cache_dir ());
  return store;
}

void
vmctl_store_free (VmctlStore *store)
{
  g_free (store->config);
  g_free (store->data);
  g_free (store->cache);
  g_free (store);
}

static char *
builtin_dir (const char *kind)
{
  if (g_str_equal (kind, "preset") || g_str_equal (kind, "profile"))
    return vmctl_data_path (g_str_equal (kind, "preset") ? "share/presets" : "share/profiles");
  return vmctl_data_path (g_str_equal (kind, "agent") ? "templates/agents" : "templates");
}

char *
vmctl_store_user_file (VmctlStore *store, const char *kind, const char *name)
{
  return g_strdup_printf ("%s/%ss/%s.yaml", store->config, kind, name);
}

char *
vmctl_store_record_path (VmctlStore *store, const char *kind, const char *name)
{
  return g_strdup_printf ("%s/%ss/%s.json", store->data, kind, name);
}

char *
vmctl_store_find_file (VmctlStore *store, const char *kind, const char *name, GError **error)
{
  if (!vmctl_check_name (kind, name, error))
    return NULL;

  g_autofree char *own = vmctl_store_user_file (store, kind, name);
  g_autofree char *dir = builtin_dir (kind);
  g_autofree char *builtin = g_strdup_printf ("%s/%s.yaml", dir, name);

  if (g_file_test (own, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&own);
  if (g_file_test (builtin, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&builtin);

  g_auto (GStrv) names = vmctl_store_list (store, kind);
  g_autofree char *known = g_strjoinv (", ", names);
  const char *meant = vmctl_text_near_miss (name, (const char *const *) names);
  g_autofree char *guess =
      meant != NULL ? g_strdup_printf ("Did you mean '%s'? ", meant) : g_strdup ("");

  return vmctl_fail_null (error, NOT_FOUND, "there is no %s named '%s'\n%sChoose one of: %s.", kind,
                          name, guess, known);
}

VmctlBuilt *
vmctl_store_load_built (VmctlStore *store, const char *kind, const char *name, GError **error)
{
  g_autofree char *path = vmctl_store_record_path (store, kind, name);

  return g_file_test (path, G_FILE_TEST_EXISTS) ? vmctl_value_load (&vmctl_built_type, path, error)
                                                : vmctl_built_new ();
}

gboolean
vmctl_store_save_built (VmctlStore *store, const char *kind, const char *name,
                        const VmctlBuilt *built, GError **error)
{
  g_autofree char *path = vmctl_store_record_path (store, kind, name);

  return vmctl_value_save (&vmctl_built_type, built, path, error);
}

void
vmctl_built_list_layers (const VmctlBuilt *built, GPtrArray *ids)
{
  const VmctlSnapshots *snapshots =
      built->snapshots != NULL ? built->snapshots : &(VmctlSnapshots){ 0 };
  const char *all[] = { built->layer, built->previous, snapshots->kvm, snapshots->tcg };

  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    if (all[i] != NULL)
      g_ptr_array_add (ids, g_strdup (all[i]));
}

GStrv
vmctl_store_list (VmctlStore *store, const char *kind)
{
  g_autofree char *builtin_folder = builtin_dir (kind);
  g_autofree char *own_folder = g_strdup_printf ("%s/%ss", store->config, kind);
  g_autofree char *built_folder = g_strdup_printf ("%s/%ss", store->data, kind);
  g_auto (GStrv) builtin = vmctl_list_dir (builtin_folder, ".yaml");
  g_auto (GStrv) own = vmctl_list_dir (own_folder, ".yaml");
  g_auto (GStrv) built = vmctl_list_dir (built_folder, ".json");
  g_autoptr (GTree) names = g_tree_new ((GCompareFunc) strcmp);
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (GStrv *found = (GStrv[]){ builtin, own, built, NULL }; *found != NULL; found++)
    for (GStrv name = *found; *name != NULL; name++)
      if (vmctl_check_name (kind, *name, NULL))
        g_tree_insert (names, *name, NULL);
  for (GTreeNode *node = g_tree_node_first (names); node != NULL; node = g_tree_node_next (node))
    g_strv_builder_add (list, g_tree_node_key (node));
  return g_strv_builder_end (list);
}

gboolean
vmctl_store_remove (VmctlStore *store, const char *kind, const char *name,
                    GCancellable *cancellable, GError **error)
{
  if (!vmctl_check_name (kind, name, error))
    return FALSE;

  g_autofree char *record = vmctl_store_record_path (store, kind, name);
  g_autofree char *own = vmctl_store_user_file (store, kind, name);
  g_autofree char *known = g_file_test (record, G_FILE_TEST_EXISTS)
                               ? g_strdup (record)
                               : vmctl_store_find_file (store, kind, name, error);
  vmctl_autofd int lock =
      known != NULL ? vmctl_store_lock_build (store, kind, name, cancellable, error) : -1;

  if (lock < 0 || !vmctl_remove_file (record, error))
    return FALSE;

  /* The file may be the only copy of something that the user wrote. */
  g_autofree char *backup = g_strconcat (own, "~", NULL);

  return rename (own, backup) == 0 || errno == ENOENT
         || vmctl_fail_errno (error, "can't remove %s", own);
}

char *
vmctl_store_lock_path (VmctlStore *store, const char *kind, const char *name, GError **error)
{
  g_autofree char *dir = vmctl_path (store->data, "locks");

  return vmctl_make_dir (dir, error) ? g_strdup_printf ("%s/%s-%s", dir, kind, name) : NULL;
}

int
vmctl_store_lock_build (VmctlStore *store, const char *kind, const char *name,
                        GCancellable *cancellable, GError **error)
{
  g_autofree char *path = vmctl_store_lock_path (store, kind, name, error);
  g_autofree char *activity = g_strdup_printf ("preparing %s '%s'", kind, name);

  return path != NULL
             ? vmctl_lock_patiently (path, 0, &store->progress, activity, cancellable, error)
             : -1;
}

gboolean
vmctl_store_check_space (VmctlStore *store, gint64 bytes, const char *purpose, GError **error)
{
  if (!vmctl_make_dir (store->data, error))
    return FALSE;

  gint64 available = vmctl_free_space (store->data);

  if (available >= bytes)
    return TRUE;

  g_autofree char *have = vmctl_format_size (available);
  g_autofree char *need = vmctl_format_size (bytes);

  return vmctl_fail (
      error, NO_SPACE,
      "not enough space to %s: %s has %s free, and needs %s\n"
      "Free some with `vmctl prune --all`, or set VMCTL_HOME to a folder on a larger disk.",
      purpose, store->data, have, need);
}
