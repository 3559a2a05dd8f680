/* Templates by name. */
#include "template/template.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "store/layer-digests.h"
#include "template/bootstrap.h"
#include "template/import.h"
#include "vm/domain.h"

#define KIND "template"

/* A cloud image starts more services than a built template does. */
#define IMPORT_RECIPE "description: An imported image\nimage: %s\nsnapshot-memory: 512M\n"

/* The installed tree, its raw image and the final one all exist at once. */
#define SPACE_TO_BUILD (5 * VMCTL_GIB)

static VmctlRecipe *
load_recipe (VmctlStore *store, const char *name, GError **error)
{
  g_autofree char *path = vmctl_store_find_file (store, KIND, name, error);

  return path != NULL ? vmctl_recipe_load (path, error) : NULL;
}

/* Leaves *@layer NULL if there is none. */
static gboolean
open_built (VmctlStore *store, const char *name, VmctlLayer **layer, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_store_load_record (store, KIND, name, error);

  return record != NULL
         && vmctl_layer_open_if_present (store, vmctl_json_string (record, "layer"), layer, error);
}

static gboolean
is_current (VmctlLayer *layer, const VmctlRecipe *recipe)
{
  return layer != NULL
         && g_strcmp0 (vmctl_json_string (layer->facts, "recipe_digest"), recipe->digest) == 0
         && vmctl_layer_verify (layer, FALSE, NULL);
}

static gboolean
fill (VmctlStore *store, const VmctlRecipe *recipe, VmctlLayer *layer, GCancellable *cancellable,
      GError **error)
{
  if (recipe->image == NULL)
    return vmctl_bootstrap (store, recipe, layer, cancellable, error);

  g_autoptr (VmctlLayer) lender = vmctl_template_open_any (store);

  return vmctl_import (store, recipe->image, layer, lender, cancellable, error);
}

static VmctlLayer *
build (VmctlStore *store, const char *name, const VmctlRecipe *recipe, GCancellable *cancellable,
       GError **error)
{
  if ((recipe->image == NULL && !vmctl_bootstrap_check (cancellable, error))
      || !vmctl_store_check_space (store, SPACE_TO_BUILD, "build a template", error))
    return NULL;

  g_autoptr (VmctlLayer) layer = vmctl_layer_new (store, NULL, error);
  gint64 memory = vmctl_settings_number (recipe->settings, "snapshot-memory");

  if (layer == NULL)
    return NULL;
  json_object_set_string_member (layer->facts, KIND, name);
  vmctl_json_set_bytes (layer->facts, "recipe", recipe->text);
  json_object_set_string_member (layer->facts, "recipe_digest", recipe->digest);
  json_object_set_int_member (layer->facts, "disk_size",
                              vmctl_settings_number (recipe->settings, "disk"));
  json_object_set_boolean_member (layer->facts, "display",
                                  vmctl_settings_number (recipe->settings, "display") != 0);
  json_object_set_int_member (layer->facts, "snapshot_memory",
                              memory - memory % VMCTL_MEMORY_BLOCK);

  gboolean built =
      fill (store, recipe, layer, cancellable, error) && vmctl_layer_seal (layer, error);

  g_autoptr (JsonObject) record = vmctl_json_new ("layer", layer->id);
  g_autofree char *path = vmctl_store_record_path (store, KIND, name);

  if (built && vmctl_json_save (record, path, error))
    return g_steal_pointer (&layer);
  if (recipe->image != NULL)
    g_prefix_error (error, "can't import %s as template '%s': ", recipe->image, name);
  else
    g_prefix_error (error, "can't build template '%s': ", name);
  return NULL;
}

static VmctlLayer *
ensure (VmctlStore *store, const char *name, const VmctlRecipe *recipe, gboolean refresh,
        GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLayer) layer = NULL;

  if (!open_built (store, name, &layer, error))
    return NULL;
  if (!refresh && is_current (layer, recipe))
    return g_steal_pointer (&layer);

  /* Whoever held the lock may have done the work. */
  vmctl_autofd int lock = vmctl_store_lock_build (store, KIND, name, cancellable, error);

  g_clear_pointer (&layer, vmctl_layer_free);
  if (lock < 0 || !open_built (store, name, &layer, error))
    return NULL;
  if (!refresh && is_current (layer, recipe))
    return g_steal_pointer (&layer);
  if (!refresh && layer != NULL)
    vmctl_notice (&store->progress,
                  vmctl_layer_verify (layer, FALSE, NULL)
                      ? "the recipe of template '%s' has changed; rebuilding it"
                      : "template '%s' is damaged; rebuilding it",
                  name);
  return build (store, name, recipe, cancellable, error);
}

VmctlLayer *
vmctl_template_ensure (VmctlStore *store, const char *name, gboolean refresh,
                       GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = load_recipe (store, name, error);

  return recipe != NULL ? ensure (store, name, recipe, refresh, cancellable, error) : NULL;
}

/* The user's file is written only once the template is there. */
static gboolean
adopt (VmctlStore *store, const char *name, const VmctlRecipe *recipe, gboolean refresh,
       GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLayer) layer = ensure (store, name, recipe, refresh, cancellable, error);
  g_autofree char *own = vmctl_store_user_file (store, KIND, name);

  return layer != NULL && vmctl_replace_user_file (own, recipe->text, error);
}

char *
vmctl_template_add (VmctlStore *store, const char *path, gboolean refresh,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = vmctl_recipe_load (path, error);
  g_autofree char *name = g_path_get_basename (path);
  char *extension = strrchr (name, '.');

  if (extension != NULL)
    *extension = '\0';
  return recipe != NULL && vmctl_check_name (KIND, name, error)
                 && adopt (store, name, recipe, refresh, cancellable, error)
             ? g_steal_pointer (&name)
             : NULL;
}

gboolean
vmctl_template_import (VmctlStore *store, const char *name, const char *image, gboolean replace,
                       GCancellable *cancellable, GError **error)
{
  if (!vmctl_check_name (KIND, name, error))
    return FALSE;

  g_autofree char *own = vmctl_store_user_file (store, KIND, name);
  g_autofree char *path = g_canonicalize_filename (image, NULL);

  if (!replace && g_file_test (own, G_FILE_TEST_EXISTS))
    return vmctl_fail (error, EXISTS,
                       "you have a template '%s' already\nChoose another name, or add --replace.",
                       name);
  if (!vmctl_import_check (path, error))
    {
      g_prefix_error (error, "can't import %s: ", path);
      return FALSE;
    }
  if (!g_utf8_validate (path, -1, NULL))
    return vmctl_fail (error, INVALID_FILENAME,
                       "the image's path is not UTF-8\nRename it, or import it through a link.");

  /* A JSON string is YAML too. */
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), path);
  g_autofree char *quoted = json_to_string (node, FALSE);
  g_autofree char *text = g_strdup_printf (IMPORT_RECIPE, quoted);
  g_autoptr (VmctlRecipe) recipe = vmctl_recipe_parse (own, text, error);

  return recipe != NULL && adopt (store, name, recipe, TRUE, cancellable, error);
}

VmctlLayer *
vmctl_template_open_current (VmctlStore *store, const char *name)
{
  g_autoptr (VmctlRecipe) recipe = load_recipe (store, name, NULL);
  g_autoptr (VmctlLayer) layer = NULL;

  return recipe != NULL && open_built (store, name, &layer, NULL) && is_current (layer, recipe)
             ? g_steal_pointer (&layer)
             : NULL;
}

VmctlLayer *
vmctl_template_open_any (VmctlStore *store)
{
  g_auto (GStrv) names = vmctl_store_list (store, KIND);
  VmctlLayer *layer = NULL;

  for (GStrv name = names; layer == NULL && *name != NULL; name++)
    layer = vmctl_template_open_current (store, *name);
  return layer;
}

JsonObject *
vmctl_template_describe (VmctlStore *store, const char *name, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = load_recipe (store, name, error);
  g_autoptr (VmctlLayer) layer = NULL;

  if (recipe == NULL || !open_built (store, name, &layer, error))
    return NULL;

  JsonObject *object = vmctl_json_new ("name", name);
  g_auto (GStrv) packages = vmctl_settings_list (recipe->settings, "packages");
  const char *built_state = is_current (layer, recipe) ? "ready" : "stale";

  vmctl_json_set_bytes (object, "description",
                        vmctl_settings_text (recipe->settings, "description"));
  json_object_set_string_member (object, "state", layer != NULL ? built_state : "unbuilt");
  vmctl_json_set_bytes (object, "recipe", recipe->path);
  vmctl_json_set_bytes (object, "suite",
                        recipe->image == NULL ? vmctl_settings_text (recipe->settings, "suite")
                                              : NULL);
  vmctl_json_set_bytes (object, "image", recipe->image);
  vmctl_json_set_bytes (object, "image_digest",
                        layer != NULL ? vmctl_json_string (layer->facts, "image_digest") : NULL);
  vmctl_json_set_strv (object, "packages", (const char *const *) packages);
  json_object_set_boolean_member (object, "display",
                                  vmctl_settings_number (recipe->settings, "display") != 0);
  vmctl_layer_describe (layer, object);
  return object;
}

gint64
vmctl_template_snapshot_memory (VmctlLayer *layer)
{
  return vmctl_json_int (vmctl_layer_root (layer)->facts, "snapshot_memory");
}
