/* Agents by name. An agent's record names its generation, and its snapshot for each accelerator.
 * Each of those layers holds a key, the digest of all that it was made from. */
#include "agent/agent.h"

#include "agent/build.h"
#include "agent/copies.h"
#include "agent/seed.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"
#include "store/layer-digests.h"
#include "template/template.h"
#include "vm/domain.h"
#include "vm/host.h"

#define KIND "agent"
#define SPACE_TO_BUILD VMCTL_GIB

/* What is built now, and whether it is still what would be built. */
typedef struct
{
  VmctlBuilt *record;
  VmctlLayer *generation;
  VmctlLayer *snapshot;
  gboolean generation_is_current;
  gboolean snapshot_is_current;
  gboolean is_damaged;
  gboolean is_behind; /* The generation would be rebuilt, but for the user's edits. */
} Status;

static void
status_clear (Status *status)
{
  g_clear_pointer (&status->record, vmctl_built_free);
  g_clear_pointer (&status->generation, vmctl_layer_free);
  g_clear_pointer (&status->snapshot, vmctl_layer_free);
  status->is_damaged = status->is_behind = FALSE;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Status, status_clear)

void
vmctl_image_free (VmctlImage *image)
{
  g_clear_pointer (&image->snapshot, vmctl_layer_free);
  g_clear_pointer (&image->accelerator, vmctl_accelerator_free);
  g_free (image);
}

static const char *
kind_of (const VmctlDefinition *definition)
{
  return definition->project != NULL ? "project" : KIND;
}

static gboolean
is_edited (const VmctlLayer *generation)
{
  return generation != NULL && generation->made->edited;
}

static char *
generation_key (const VmctlDefinition *definition, VmctlLayer *below)
{
  g_autofree char *copies = vmctl_copies_describe_build (&definition->spec);

  return vmctl_digest_strings (below->id, definition->user_data, *copies != '\0' ? copies : NULL,
                               NULL);
}

/* A source that is gone, such as an installer that was deleted, is no reason to build again. */
static gboolean
has_current_copies (const VmctlDefinition *definition, VmctlLayer *generation)
{
  g_autofree char *stamp = vmctl_copies_stamp (&definition->spec);
  const char *built = generation->made->copies;

  return stamp == NULL || built == NULL || g_str_equal (stamp, built);
}

static char *
snapshot_key (VmctlLayer *generation, const char *accelerator, GError **error)
{
  g_autofree char *host = vmctl_host_fingerprint (error);
  g_autofree char *guest = host != NULL ? vmctl_seed_digest (error) : NULL;
  /* The description covers the machine type and every device. */
  g_autofree char *machine =
      vmctl_domain_xml (&(VmctlDomain){ .kvm = g_str_equal (accelerator, "kvm"),
                                        .backing_files = 1,
                                        .kernel_arguments = "",
                                        .display = vmctl_layer_has_display (generation) });

  return guest != NULL ? vmctl_digest_strings (generation->id, host, guest, machine, NULL) : NULL;
}

static gboolean
is_current (Status *status, VmctlLayer *layer, const char *key)
{
  if (layer == NULL || key == NULL || g_strcmp0 (layer->made->key, key) != 0)
    return FALSE;
  status->is_damaged = !vmctl_layer_verify (layer, FALSE, NULL);
  return !status->is_damaged;
}

/* Where @record keeps the id of the snapshot for @accelerator. */
static char **
snapshot_id (VmctlBuilt *record, const char *accelerator)
{
  if (record->snapshots == NULL)
    record->snapshots = vmctl_snapshots_new ();
  return g_str_equal (accelerator, "kvm") ? &record->snapshots->kvm : &record->snapshots->tcg;
}

/* @below is the agent's template, or its base's generation. It and @accelerator are NULL where they
 * aren't known. */
static gboolean
read_status (Status *status, VmctlStore *store, const VmctlDefinition *definition,
             VmctlLayer *below, const char *accelerator, GError **error)
{
  status_clear (status);
  status->record = vmctl_store_load_built (store, kind_of (definition), definition->name, error);
  if (status->record == NULL
      || !vmctl_layer_open_if_present (store, status->record->layer, &status->generation, error))
    return FALSE;
  /* A snapshot is only a cache: whatever is wrong with it, it is made again. */
  if (accelerator != NULL)
    status->snapshot = vmctl_layer_open (store, *snapshot_id (status->record, accelerator), NULL);

  g_autofree char *wanted_generation = below != NULL ? generation_key (definition, below) : NULL;

  status->generation_is_current = is_current (status, status->generation, wanted_generation)
                                  && has_current_copies (definition, status->generation);
  if (!status->generation_is_current && is_edited (status->generation))
    status->generation_is_current = status->is_behind =
        is_current (status, status->generation, status->generation->made->key);

  g_autofree char *wanted_snapshot = status->generation_is_current && accelerator != NULL
                                         ? snapshot_key (status->generation, accelerator, NULL)
                                         : NULL;

  status->snapshot_is_current = is_current (status, status->snapshot, wanted_snapshot);
  return TRUE;
}

static gboolean
renew_generation (Status *status, VmctlStore *store, const VmctlDefinition *definition,
                  VmctlLayer *below, const VmctlAccelerator *accelerator, GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (VmctlLayer) layer = vmctl_layer_new (store, below, error);
  VmctlBuilt *old = status->record;

  if (layer == NULL)
    return FALSE;
  layer->made->agent = g_strdup (definition->name);
  layer->made->generation = old->generation + 1;
  layer->made->copies = vmctl_copies_stamp (&definition->spec);
  layer->made->cloud_config = g_strdup (definition->user_data);
  layer->made->key = generation_key (definition, below);

  vmctl_step (&store->progress, "Provisioning agent '%s'", definition->name);

  gboolean built =
      vmctl_build_generation (store, definition, layer, accelerator, cancellable, error)
      && vmctl_layer_seal (layer, error);

  vmctl_step_done (&store->progress);
  if (!built)
    return FALSE;
  if (is_edited (status->generation))
    vmctl_notice (&store->progress,
                  "agent '%s' no longer has your edits; `vmctl agent rollback %s` brings them back",
                  definition->name, definition->name);
  status->record = vmctl_built_copy (&(VmctlBuilt){
      .layer = layer->id,
      .previous = is_edited (status->generation) ? status->generation->id : old->previous,
      .generation = layer->made->generation,
      .file = definition->project != NULL ? definition->path : NULL,
  });
  vmctl_built_free (old);
  vmctl_layer_free (status->generation);
  status->generation = g_steal_pointer (&layer);
  return vmctl_store_save_built (store, kind_of (definition), definition->name, status->record,
                                 error);
}

static gboolean
renew_snapshot (Status *status, VmctlStore *store, const char *name,
                const VmctlAccelerator *accelerator, GCancellable *cancellable, GError **error)
{
  g_autofree char *key =
      snapshot_key (status->generation, vmctl_accelerator_name (accelerator->kvm), error);
  g_autoptr (VmctlLayer) layer =
      key != NULL ? vmctl_layer_new (store, status->generation, error) : NULL;

  if (layer == NULL)
    return FALSE;
  layer->made->key = g_steal_pointer (&key);

  vmctl_step (&store->progress, "Saving the clean snapshot of agent '%s'", name);

  gboolean built = vmctl_build_snapshot (layer, accelerator, cancellable, error)
                   && vmctl_layer_seal (layer, error);

  vmctl_step_done (&store->progress);
  if (!built)
    return FALSE;

  char **id = snapshot_id (status->record, vmctl_accelerator_name (accelerator->kvm));

  g_free (*id);
  *id = g_strdup (layer->id);
  vmctl_layer_free (status->snapshot);
  status->snapshot = g_steal_pointer (&layer);
  return TRUE;
}

static void
announce (VmctlStore *store, const VmctlDefinition *definition, const Status *status,
          VmctlLayer *below)
{
  const char *name = definition->name;

  if (status->generation == NULL)
    return;
  if (status->is_damaged)
    vmctl_notice (&store->progress, "the %s of agent '%s' is damaged; rebuilding it",
                  status->generation_is_current ? "snapshot" : "disk", name);
  else if (!status->generation_is_current)
    vmctl_notice (&store->progress, "the %s of agent '%s' has changed; rebuilding it",
                  g_str_equal (status->generation->parent->id, below->id)
                      ? (has_current_copies (definition, status->generation) ? "cloud-config"
                                                                             : "copied software")
                  : below->parent != NULL ? "base"
                                          : "template",
                  name);
  else if (status->snapshot != NULL && !status->snapshot_is_current)
    vmctl_notice (&store->progress,
                  "QEMU, libvirt, vmctl or this host has changed since agent '%s' was saved; "
                  "rebuilding its snapshot",
                  name);
}

/* The record is saved after each boot, so that an interruption costs only the one under way. */
static gboolean
rebuild (Status *status, VmctlStore *store, const VmctlDefinition *definition, VmctlLayer *below,
         const VmctlAccelerator *accelerator, GCancellable *cancellable, GError **error)
{
  if (vmctl_store_check_space (store, SPACE_TO_BUILD + vmctl_template_snapshot_memory (below),
                               "build an agent", error)
      && (status->generation_is_current
          || renew_generation (status, store, definition, below, accelerator, cancellable, error))
      && renew_snapshot (status, store, definition->name, accelerator, cancellable, error)
      && vmctl_store_save_built (store, kind_of (definition), definition->name, status->record,
                                 error))
    return TRUE;
  g_prefix_error (error, "can't build agent '%s': ", definition->name);
  return FALSE;
}

static gboolean
is_usable (const Status *status, gboolean refresh, const char *broken)
{
  return !refresh && status->snapshot_is_current && g_strcmp0 (status->snapshot->id, broken) != 0;
}

/* The layer that @definition is built on: its template, or its base's generation, which is built if
 * need be. The base's snapshot is not. */
static VmctlLayer *
ensure_below (VmctlStore *store, const VmctlDefinition *definition, VmctlLayer *template,
              const VmctlAccelerator *accelerator, GCancellable *cancellable, GError **error)
{
  if (definition->base == NULL)
    return vmctl_layer_open (store, template->id, error);

  const VmctlDefinition *base = vmctl_definition_get_builder (definition->base);
  g_autoptr (VmctlLayer) below =
      ensure_below (store, base, template, accelerator, cancellable, error);
  vmctl_autofd int lock = -1;
  g_auto (Status) status = { 0 };

  if (below == NULL || !read_status (&status, store, base, below, NULL, error))
    return NULL;
  if (!status.generation_is_current
      && ((lock = vmctl_store_lock_build (store, kind_of (base), base->name, cancellable, error))
              < 0
          || !read_status (&status, store, base, below, NULL, error)))
    return NULL;
  if (!status.generation_is_current)
    {
      announce (store, base, &status, below);
      if (!vmctl_store_check_space (store, SPACE_TO_BUILD, "build an agent", error)
          || !renew_generation (&status, store, base, below, accelerator, cancellable, error))
        {
          g_prefix_error (error, "can't build agent '%s': ", base->name);
          return NULL;
        }
    }
  return g_steal_pointer (&status.generation);
}

VmctlImage *
vmctl_agent_ensure (VmctlStore *store, const VmctlDefinition *agent, gboolean refresh,
                    const char *broken, GCancellable *cancellable, GError **error)
{
  const VmctlDefinition *definition = vmctl_definition_get_builder (agent);
  g_autoptr (VmctlImage) image = g_new0 (VmctlImage, 1);
  g_auto (Status) status = { 0 };
  vmctl_autofd int lock = -1;
  const char *accelerator = NULL;

  /* What is cheap to check comes before minutes of building. */
  g_autofree char *host =
      vmctl_accelerator_get_forced (&accelerator, error) ? vmctl_host_fingerprint (error) : NULL;
  g_autoptr (VmctlLayer) template =
      host != NULL
          ? vmctl_template_ensure (store, definition->spec.template, FALSE, cancellable, error)
          : NULL;

  if (template == NULL
      || (image->accelerator = vmctl_accelerator_choose (store, template, cancellable, error))
             == NULL)
    return NULL;
  accelerator = vmctl_accelerator_name (image->accelerator->kvm);

  g_autoptr (VmctlLayer) below =
      ensure_below (store, definition, template, image->accelerator, cancellable, error);

  if (below == NULL || !read_status (&status, store, definition, below, accelerator, error))
    return NULL;

  /* Whoever held the lock may have done the work. */
  if (!is_usable (&status, refresh, broken)
      && ((lock = vmctl_store_lock_build (store, kind_of (definition), definition->name,
                                          cancellable, error))
              < 0
          || !read_status (&status, store, definition, below, accelerator, error)))
    return NULL;
  if (!is_usable (&status, refresh, broken))
    {
      announce (store, definition, &status, below);
      status.generation_is_current &= !refresh;
      if (!rebuild (&status, store, definition, below, image->accelerator, cancellable, error))
        return NULL;
    }
  if (status.is_behind && !refresh)
    vmctl_notice (&store->progress,
                  "what agent '%s' is built from has changed, but it has your edits, and stays as "
                  "it is; `vmctl agent build %s --refresh` builds it anew",
                  definition->name, definition->name);
  image->snapshot = g_steal_pointer (&status.snapshot);
  return g_steal_pointer (&image);
}

static gboolean
peek_status (Status *status, VmctlStore *store, const VmctlDefinition *agent,
             const char *accelerator, GError **error)
{
  const VmctlDefinition *definition = vmctl_definition_get_builder (agent);
  g_autoptr (VmctlLayer) below = NULL;
  g_auto (Status) base = { 0 };

  if (definition->base == NULL)
    below = vmctl_template_open_current (store, definition->spec.template);
  else if (peek_status (&base, store, definition->base, NULL, NULL) && base.generation_is_current)
    below = g_steal_pointer (&base.generation);
  return read_status (status, store, definition, below, accelerator, error);
}

/* After a reboot the accelerator is not known until a start has tried it, and is most likely the
 * one that there is a snapshot for. */
static gboolean
peek_likely_status (Status *status, VmctlStore *store, const VmctlDefinition *definition,
                    GError **error)
{
  const char *known = vmctl_accelerator_peek (store);

  return peek_status (status, store, definition, known != NULL ? known : "kvm", error)
         && (known != NULL || status->snapshot != NULL
             || peek_status (status, store, definition, "tcg", error));
}

static VmctlImageState
state_of (const Status *status)
{
  if (status->generation == NULL)
    return VMCTL_IMAGE_UNBUILT;
  return status->snapshot_is_current ? VMCTL_IMAGE_READY : VMCTL_IMAGE_STALE;
}

VmctlImageState
vmctl_agent_state (VmctlStore *store, const VmctlDefinition *definition)
{
  g_auto (Status) status = { 0 };

  peek_likely_status (&status, store, definition, NULL);
  return state_of (&status);
}

gboolean
vmctl_agent_has_snapshot (VmctlStore *store, const char *name, gboolean kvm, const char *id)
{
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, name, NULL);
  g_auto (Status) status = { 0 };

  return definition != NULL
         && peek_status (&status, store, definition, vmctl_accelerator_name (kvm), NULL)
         && status.snapshot_is_current && g_strcmp0 (status.snapshot->id, id) == 0;
}

VmctlAgentInfo *
vmctl_agent_describe (VmctlStore *store, const char *name, GError **error)
{
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, name, error);
  g_auto (Status) status = { 0 };

  if (definition == NULL || !peek_likely_status (&status, store, definition, error))
    return NULL;

  g_autoptr (VmctlLayerInfo) top = vmctl_layer_describe (status.generation);
  g_autoptr (VmctlLayerInfo) snapshot =
      status.snapshot != NULL ? vmctl_layer_describe (status.snapshot) : NULL;

  return vmctl_agent_info_copy (&(VmctlAgentInfo){
      .name = name,
      .description = definition->spec.description,
      .state = state_of (&status),
      .definition = definition->path,
      .template = definition->spec.template,
      .extends = definition->spec.extends,
      .command = definition->spec.recorded.command,
      .generation = status.generation != NULL ? status.generation->made->generation : 0,
      .edited = is_edited (status.generation),
      .top = *top,
      .snapshot = snapshot,
  });
}
