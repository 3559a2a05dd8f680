/* Agents by name. An agent's record names its generation, and its snapshot for each accelerator.
 * Each of those layers holds a key, the digest of all that it was made from. */
#include "agent/agent.h"

#include "agent/build.h"
#include "agent/copies.h"
#include "agent/seed.h"
#include "base/crypto.h"
#include "base/fd.h"
#include "base/units.h"
#include "store/layer-digests.h"
#include "template/template.h"
#include "vm/domain.h"
#include "vm/host.h"

#define SPACE_TO_BUILD VMCTL_GIB

/* What is built for a definition, and whether it is still what would be built. */
typedef struct
{
  VmctlStore *store;
  const VmctlDefinition *definition; /* From vmctl_definition_get_builder(). */
  const char *accelerator;           /* NULL for a base, whose snapshot doesn't matter. */
  gboolean refresh;                  /* This and the next are as in vmctl_agent_ensure(). */
  const char *broken;

  /* read_status() finds the rest. */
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
  return definition->project != NULL ? "project" : "agent";
}

static char *
describe (const VmctlDefinition *definition)
{
  return definition->label != NULL ? g_strdup (definition->label)
                                   : g_strdup_printf ("agent '%s'", definition->name);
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
  g_autofree char *key = vmctl_digest_strings (below->id, definition->user_data, copies, NULL);
  g_autofree char *container =
      definition->container != NULL ? vmctl_container_recipe_key (definition->container) : NULL;

  return container != NULL ? vmctl_digest_strings (key, container, NULL) : g_steal_pointer (&key);
}

/* A source that is gone, such as an installer that was deleted, is no reason to build again. */
static gboolean
has_current_copies (const Status *status)
{
  g_autofree char *stamp = vmctl_copies_stamp (status->store, &status->definition->spec);
  const char *built = status->generation->made->copies;

  return stamp == NULL || built == NULL || g_str_equal (stamp, built);
}

static char *
snapshot_key (const Status *status, GError **error)
{
  VmctlLayer *generation = status->generation;

  g_assert (generation != NULL && status->accelerator != NULL);

  g_autofree char *host = vmctl_host_fingerprint (error);
  g_autofree char *guest = host != NULL ? vmctl_seed_digest (error) : NULL;
  /* The description covers the machine type and every device. */
  g_autofree char *machine =
      vmctl_domain_xml (&(VmctlDomain){ .kvm = g_str_equal (status->accelerator, "kvm"),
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

/* Where the record keeps the id of the snapshot for the accelerator. */
static char **
snapshot_id (Status *status)
{
  VmctlBuilt *record = status->record;

  if (record->snapshots == NULL)
    record->snapshots = vmctl_snapshots_new ();
  return g_str_equal (status->accelerator, "kvm") ? &record->snapshots->kvm
                                                  : &record->snapshots->tcg;
}

/* @below is the agent's template, or its base's generation; NULL if that is not up to date. */
static gboolean
read_status (Status *status, VmctlLayer *below, GError **error)
{
  VmctlStore *store = status->store;
  const VmctlDefinition *definition = status->definition;

  status_clear (status);
  status->record = vmctl_store_load_built (store, kind_of (definition), definition->name, error);
  if (status->record == NULL
      || !vmctl_layer_open_if_present (store, status->record->layer, &status->generation, error))
    return FALSE;
  /* A snapshot is only a cache: whatever is wrong with it, it is made again. */
  if (status->accelerator != NULL)
    status->snapshot = vmctl_layer_open (store, *snapshot_id (status), NULL);

  g_autofree char *wanted_generation = below != NULL ? generation_key (definition, below) : NULL;

  status->generation_is_current =
      is_current (status, status->generation, wanted_generation) && has_current_copies (status);
  if (!status->generation_is_current && is_edited (status->generation))
    status->generation_is_current = status->is_behind =
        is_current (status, status->generation, status->generation->made->key);

  g_autofree char *wanted_snapshot = status->generation_is_current && status->snapshot != NULL
                                         ? snapshot_key (status, NULL)
                                         : NULL;

  status->snapshot_is_current = is_current (status, status->snapshot, wanted_snapshot);
  return TRUE;
}

/* The record is saved after each boot, so that an interruption costs only the one under way. */
static gboolean
save_record (const Status *status, GError **error)
{
  return vmctl_store_save_built (status->store, kind_of (status->definition),
                                 status->definition->name, status->record, error);
}

/* The file without which a project's layer is of no more use, or NULL. */
static char *
find_origin (const VmctlDefinition *definition)
{
  if (definition->container != NULL && definition->container->file != NULL)
    return definition->container->file;
  return definition->project != NULL && *definition->project != '\0' ? definition->path : NULL;
}

static gboolean
renew_generation (Status *status, VmctlLayer *below, const VmctlAccelerator *accelerator,
                  GCancellable *cancellable, GError **error)
{
  VmctlStore *store = status->store;
  const VmctlDefinition *definition = status->definition;
  g_autoptr (VmctlLayer) layer = vmctl_layer_new (store, below, error);
  VmctlBuilt *old = status->record;
  g_autofree char *subject = describe (definition);

  if (layer == NULL)
    return FALSE;
  layer->made->agent = g_strdup (definition->name);
  layer->made->generation = old->generation + 1;
  layer->made->copies = vmctl_copies_stamp (store, &definition->spec);
  layer->made->cloud_config = g_strdup (definition->user_data);
  layer->made->key = generation_key (definition, below);

  vmctl_step (&store->progress, "Provisioning %s", subject);

  gboolean built =
      vmctl_build_generation (store, definition, layer, accelerator, cancellable, error)
      && vmctl_layer_seal (layer, error);

  vmctl_step_done (&store->progress);
  if (!built)
    return FALSE;

  const VmctlLayer *replaced = status->generation;
  char *edited = replaced != NULL && is_edited (replaced) ? replaced->id : NULL;

  if (edited != NULL)
    vmctl_notice (&store->progress,
                  "agent '%s' no longer has your edits; `vmctl agent rollback %s` brings them back",
                  definition->name, definition->name);
  status->record = vmctl_built_copy (&(VmctlBuilt){
      .layer = layer->id,
      .previous = edited != NULL ? edited : old->previous,
      .generation = layer->made->generation,
      .file = find_origin (definition),
  });
  vmctl_built_free (old);
  vmctl_layer_free (status->generation);
  status->generation = g_steal_pointer (&layer);
  return save_record (status, error);
}

static gboolean
renew_snapshot (Status *status, const VmctlAccelerator *accelerator, GCancellable *cancellable,
                GError **error)
{
  VmctlStore *store = status->store;
  g_autoptr (VmctlLayer) layer = vmctl_layer_new (store, status->generation, error);
  g_autofree char *subject = describe (status->definition);

  if (layer == NULL || (layer->made->key = snapshot_key (status, error)) == NULL)
    return FALSE;
  vmctl_step (&store->progress, "Saving the clean snapshot of %s", subject);

  gboolean built = vmctl_build_snapshot (layer, accelerator, cancellable, error)
                   && vmctl_layer_seal (layer, error);

  vmctl_step_done (&store->progress);
  if (!built)
    return FALSE;
  g_free (*snapshot_id (status));
  *snapshot_id (status) = g_strdup (layer->id);
  vmctl_layer_free (status->snapshot);
  status->snapshot = g_steal_pointer (&layer);
  return save_record (status, error);
}

static const char *
name_change (const Status *status, VmctlLayer *below)
{
  if (!g_str_equal (status->generation->parent->id, below->id))
    return below->parent != NULL ? "base" : "template";
  if (status->definition->container != NULL)
    return "definition";
  return has_current_copies (status) ? "cloud-config" : "copied software";
}

/* Says why an agent that has been built is built again. */
static void
announce (const Status *status, VmctlLayer *below)
{
  const VmctlProgress *progress = &status->store->progress;
  g_autofree char *name = describe (status->definition);

  if (status->is_damaged)
    vmctl_notice (progress, "the %s of %s is damaged; rebuilding it",
                  status->generation_is_current ? "snapshot" : "disk", name);
  else if (!status->generation_is_current)
    vmctl_notice (progress, "the %s of %s has changed; rebuilding it", name_change (status, below),
                  name);
  else if (status->snapshot != NULL && !status->snapshot_is_current)
    vmctl_notice (progress,
                  "QEMU, libvirt, vmctl or this host has changed since %s was saved; "
                  "rebuilding its snapshot",
                  name);
}

static gboolean
rebuild (Status *status, VmctlLayer *below, const VmctlAccelerator *accelerator,
         GCancellable *cancellable, GError **error)
{
  gboolean is_base = status->accelerator == NULL;
  gint64 space = SPACE_TO_BUILD + (is_base ? 0 : vmctl_template_snapshot_memory (below));

  if (status->generation != NULL)
    announce (status, below);
  if (vmctl_store_check_space (status->store, space, "build an agent", error)
      && ((status->generation_is_current && !status->refresh)
          || renew_generation (status, below, accelerator, cancellable, error))
      && (is_base || renew_snapshot (status, accelerator, cancellable, error)))
    return TRUE;

  g_autofree char *subject = describe (status->definition);

  g_prefix_error (error, "can't build %s: ", subject);
  return FALSE;
}

static gboolean
is_usable (const Status *status)
{
  if (status->accelerator == NULL)
    return status->generation_is_current;
  return !status->refresh && status->snapshot_is_current
         && g_strcmp0 (status->snapshot->id, status->broken) != 0;
}

/* Builds whatever is missing or out of date, beginning with the generations of the bases. */
static gboolean
update (Status *status, VmctlLayer *template, const VmctlAccelerator *accelerator,
        GCancellable *cancellable, GError **error)
{
  const VmctlDefinition *definition = status->definition;
  g_auto (Status) base = { status->store, vmctl_definition_get_builder (definition->base) };

  if (base.definition != NULL && !update (&base, template, accelerator, cancellable, error))
    return FALSE;

  VmctlLayer *below = base.definition != NULL ? base.generation : template;

  if (!read_status (status, below, error))
    return FALSE;
  if (is_usable (status))
    return TRUE;

  vmctl_autofd int lock = vmctl_store_lock_build (status->store, kind_of (definition),
                                                  definition->name, cancellable, error);

  /* Whoever held the lock may have done the work. */
  return lock >= 0 && read_status (status, below, error)
         && (is_usable (status) || rebuild (status, below, accelerator, cancellable, error));
}

VmctlImage *
vmctl_agent_ensure (VmctlStore *store, const VmctlDefinition *agent, gboolean refresh,
                    const char *broken, GCancellable *cancellable, GError **error)
{
  const VmctlDefinition *definition = vmctl_definition_get_builder (agent);
  g_autoptr (VmctlImage) image = g_new0 (VmctlImage, 1);
  g_auto (Status) status = { store, definition, .broken = broken,
                             .refresh = refresh || (agent->spec.rebuild && broken == NULL) };

  /* What is cheap to check comes before minutes of building. */
  g_autofree char *host = vmctl_accelerator_get_forced (&status.accelerator, error)
                              ? vmctl_host_fingerprint (error)
                              : NULL;
  g_autoptr (VmctlLayer) template =
      host != NULL
          ? vmctl_template_ensure (store, definition->spec.template, FALSE, cancellable, error)
          : NULL;

  if (template == NULL
      || (image->accelerator = vmctl_accelerator_choose (store, template, cancellable, error))
             == NULL)
    return NULL;
  status.accelerator = vmctl_accelerator_name (image->accelerator->kvm);
  if (!update (&status, template, image->accelerator, cancellable, error))
    return NULL;
  if (status.is_behind && !refresh)
    vmctl_notice (&store->progress,
                  "what agent '%s' is built from has changed, but it has your edits, and stays as "
                  "it is; `vmctl agent build %s --refresh` builds it anew",
                  definition->name, definition->name);
  image->snapshot = g_steal_pointer (&status.snapshot);
  return g_steal_pointer (&image);
}

/* As update(), but builds nothing. */
static gboolean
peek (Status *status, GError **error)
{
  const VmctlDefinition *definition = status->definition;
  g_auto (Status) base = { status->store, vmctl_definition_get_builder (definition->base) };
  g_autoptr (VmctlLayer) below = NULL;

  if (base.definition == NULL)
    below = vmctl_template_open_current (status->store, definition->spec.template);
  else if (peek (&base, NULL) && base.generation_is_current)
    below = g_steal_pointer (&base.generation);
  return read_status (status, below, error);
}

/* After a reboot the accelerator is not known until a start has tried it, and is most likely the
 * one that there is a snapshot for. */
static gboolean
peek_likely (Status *status, GError **error)
{
  const char *known = vmctl_accelerator_peek (status->store);

  status->accelerator = known != NULL ? known : "kvm";
  if (!peek (status, error))
    return FALSE;
  if (known != NULL || status->snapshot != NULL)
    return TRUE;
  status->accelerator = "tcg";
  return peek (status, error);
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
  g_auto (Status) status = { store, vmctl_definition_get_builder (definition) };

  peek_likely (&status, NULL);
  return state_of (&status);
}

gboolean
vmctl_agent_has_snapshot (VmctlStore *store, const char *name, gboolean kvm, const char *id)
{
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, name, NULL);
  g_auto (Status) status = { store, vmctl_definition_get_builder (definition),
                             vmctl_accelerator_name (kvm) };

  return definition != NULL && peek (&status, NULL) && status.snapshot_is_current
         && g_strcmp0 (status.snapshot->id, id) == 0;
}

VmctlAgentInfo *
vmctl_agent_describe (VmctlStore *store, const char *name, GError **error)
{
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (store, name, error);
  g_auto (Status) status = { store, vmctl_definition_get_builder (definition) };

  if (definition == NULL || !peek_likely (&status, error))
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
