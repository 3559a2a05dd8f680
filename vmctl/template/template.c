/* Templates by name. */
#include "template/template.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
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
  g_autoptr (VmctlBuilt) built = vmctl_store_load_built (store, KIND, name, error);

  return built != NULL && vmctl_layer_open_if_present (store, built->layer, layer, error);
}

static gboolean
is_current (VmctlLayer *layer, const VmctlRecipe *recipe)
{
  return layer != NULL && g_strcmp0 (layer->made->recipe_digest, recipe->digest) == 0
         && vmctl_layer_verify (layer, FALSE, NULL);
}

/* NULL unless the template is built from @recipe, and whole. */
static VmctlLayer *
open_current (VmctlStore *store, const char *name, const VmctlRecipe *recipe)
{
  g_autoptr (VmctlLayer) layer = NULL;

  return open_built (store, name, &layer, NULL) && is_current (layer, recipe)
             ? g_steal_pointer (&layer)
             : NULL;
}

static VmctlLayer *
build (VmctlStore *store, const char *name, const VmctlRecipe *recipe, GCancellable *cancellable,
       GError **error)
{
  if ((recipe->image == NULL && !vmctl_bootstrap_check (cancellable, error))
      || !vmctl_store_check_space (store, SPACE_TO_BUILD, "build a template", error))
    return NULL;

  g_autoptr (VmctlLayer) layer = vmctl_layer_new (store, NULL, error);

  if (layer == NULL)
    return NULL;
  layer->made->template = g_strdup (name);
  layer->made->recipe = g_strdup (recipe->text);
  layer->made->recipe_digest = g_strdup (recipe->digest);
  layer->made->disk_size = recipe->disk;
  layer->made->display = recipe->display;
  layer->made->snapshot_memory = recipe->snapshot_memory / VMCTL_MEMORY_BLOCK * VMCTL_MEMORY_BLOCK;

  g_autoptr (VmctlLayer) lender = recipe->image != NULL ? vmctl_template_open_any (store) : NULL;
  gboolean is_filled = recipe->image != NULL
                           ? vmctl_import (store, recipe->image, layer, lender, cancellable, error)
                           : vmctl_bootstrap (store, recipe, layer, cancellable, error);

  if (is_filled && vmctl_layer_seal (layer, error)
      && vmctl_store_save_built (store, KIND, name, &(VmctlBuilt){ layer->id }, error))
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
  g_autoptr (VmctlLayer) layer = refresh ? NULL : open_current (store, name, recipe);

  if (layer != NULL)
    return g_steal_pointer (&layer);

  /* Whoever held the lock may have done the work. */
  vmctl_autofd int lock = vmctl_store_lock_build (store, KIND, name, cancellable, error);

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
  if (vmctl_import_find_format (path, error) == NULL)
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

  return recipe != NULL ? open_current (store, name, recipe) : NULL;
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

VmctlTemplateInfo *
vmctl_template_describe (VmctlStore *store, const char *name, GError **error)
{
  g_autoptr (VmctlRecipe) recipe = load_recipe (store, name, error);
  g_autoptr (VmctlLayer) layer = NULL;

  if (recipe == NULL || !open_built (store, name, &layer, error))
    return NULL;

  g_autoptr (VmctlLayerInfo) top = vmctl_layer_describe (layer);

  return vmctl_template_info_copy (&(VmctlTemplateInfo){
      .name = name,
      .description = recipe->description,
      .state = layer == NULL                ? VMCTL_IMAGE_UNBUILT
               : is_current (layer, recipe) ? VMCTL_IMAGE_READY
                                            : VMCTL_IMAGE_STALE,
      .recipe = recipe->path,
      .suite = recipe->image == NULL ? recipe->suite : NULL,
      .image = recipe->image,
      .image_digest = layer != NULL ? layer->made->image_digest : NULL,
      .packages = recipe->packages,
      .display = recipe->display,
      .top = *top,
  });
}

gint64
vmctl_template_snapshot_memory (VmctlLayer *layer)
{
  while (layer->made->snapshot_memory == 0 && layer->parent != NULL)
    layer = layer->parent;
  return layer->made->snapshot_memory;
}
