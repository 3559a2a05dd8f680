/* Templates and agents: what is stored about their layers, and how they are listed and shown. */
#pragma once
/* clang-format off */

#include "model/container.h"

VMCTL_ENUM (VmctlLayerKind, vmctl_layer_kinds,
  (VMCTL_LAYER_TEMPLATE, "template")
  (VMCTL_LAYER_GENERATION, "agent") /* An agent's disk, provisioned or edited. */
  (VMCTL_LAYER_SNAPSHOT, "snapshot")) /* A generation that has been booted, with its memory. */

VMCTL_STRUCT (VmctlFileDigest, vmctl_file_digest,
  (const char *, name, TEXT, REQUIRED)
  (const char *, digest, TEXT, REQUIRED))

/* layer.json: how a layer was made. */
VMCTL_STRUCT (VmctlLayerFacts, vmctl_layer_facts,
  (char *, parent, TEXT, OPTIONAL) /* NULL for a template. */
  (gint64, disk_size, INT, OPTIONAL)
  /* A digest of all that a generation or a snapshot was made from. */
  (char *, key, TEXT, OPTIONAL)
  /* NULL until the layer is sealed, as is the time. */
  (GPtrArray *, digests, MAP (vmctl_file_digest), IF_SET)
  (char *, created, TEXT, OPTIONAL)

  /* Only in a template. */
  (char *, template, TEXT, OPTIONAL)
  (char *, recipe, BYTES, OPTIONAL) /* The text. */
  (char *, recipe_digest, TEXT, OPTIONAL)
  (char *, image_digest, TEXT, OPTIONAL) /* Only if the template was imported. */
  (gboolean, display, BOOL, OPTIONAL)
  (gint64, snapshot_memory, INT, OPTIONAL) /* Also in a snapshot with containers. */

  /* Only in a generation. */
  (char *, agent, TEXT, OPTIONAL)
  (gint64, generation, INT, OPTIONAL)
  (char *, cloud_config, BYTES, OPTIONAL)
  (char *, copies, TEXT, OPTIONAL) /* From vmctl_copies_stamp(). */
  (VmctlContainers *, containers, STRUCT (vmctl_containers), OPTIONAL)
  (gboolean, edited, BOOL, OPTIONAL))

/* The id of a generation's snapshot for each accelerator, or NULL. */
VMCTL_STRUCT (VmctlSnapshots, vmctl_snapshots,
  (char *, kvm, TEXT, OPTIONAL)
  (char *, tcg, TEXT, OPTIONAL))

/* The layers that a template, an agent or a project's addition to an agent was built into. */
VMCTL_STRUCT (VmctlBuilt, vmctl_built,
  (char *, layer, TEXT, REQUIRED) /* NULL if nothing is built. A template has only this. */
  (char *, previous, TEXT, OPTIONAL) /* The generation that a rollback returns to. */
  (gint64, generation, INT, OPTIONAL) /* The highest number so far. */
  (VmctlSnapshots *, snapshots, STRUCT (vmctl_snapshots), OPTIONAL)
  (char *, file, BYTES, OPTIONAL)) /* The project's .vmctl.yaml. */

VMCTL_ENUM (VmctlImageState, vmctl_image_states,
  (VMCTL_IMAGE_INVALID, "invalid") /* Its file can't be used, and the description says why. */
  (VMCTL_IMAGE_UNBUILT, "unbuilt")
  (VMCTL_IMAGE_STALE, "stale")
  (VMCTL_IMAGE_READY, "ready")) /* A start would build nothing. */

/* All unset where there is no layer. */
VMCTL_STRUCT (VmctlLayerInfo, vmctl_layer_info,
  (char *, built, TEXT, NULLABLE) /* When. */
  (VmctlMaybe, size, MAYBE_INT, NULLABLE)
  (char *, disk, BYTES, NULLABLE)
  (char *, layer, TEXT, NULLABLE))

/* An entry of vmctl_client_list_templates(). An invalid one ends at its state. */
VMCTL_STRUCT (VmctlTemplateInfo, vmctl_template_info,
  (const char *, name, BYTES, REQUIRED)
  (const char *, description, BYTES, NULLABLE)
  (VmctlImageState, state, TAG (vmctl_image_states), REQUIRED)
  (const char *, recipe, BYTES, REQUIRED, IF_VALID) /* The path. */
  (const char *, suite, BYTES, NULLABLE, IF_VALID)
  (const char *, image, BYTES, NULLABLE, IF_VALID)
  (const char *, image_digest, TEXT, NULLABLE, IF_VALID)
  (GStrv, packages, STRV, REQUIRED, IF_VALID)
  (gboolean, display, BOOL, REQUIRED, IF_VALID)
  (VmctlLayerInfo, top, INLINE (vmctl_layer_info), REQUIRED, IF_VALID))

/* An entry of vmctl_client_list_agents(). An invalid one ends at its state. */
VMCTL_STRUCT (VmctlAgentInfo, vmctl_agent_info,
  (const char *, name, BYTES, REQUIRED)
  (const char *, description, BYTES, NULLABLE)
  (VmctlImageState, state, TAG (vmctl_image_states), REQUIRED)
  (const char *, definition, BYTES, REQUIRED, IF_VALID) /* The path. */
  (const char *, template, BYTES, REQUIRED, IF_VALID)
  (const char *, extends, BYTES, NULLABLE, IF_VALID)
  (GStrv, command, STRV, REQUIRED, IF_VALID)
  (gint64, generation, INT, REQUIRED, IF_VALID)
  (gboolean, edited, BOOL, REQUIRED, IF_VALID)
  (VmctlLayerInfo, top, INLINE (vmctl_layer_info), REQUIRED, IF_VALID)
  (VmctlLayerInfo *, snapshot, STRUCT (vmctl_layer_info), NULLABLE, IF_VALID)
  (gint64, warm, INT, REQUIRED, IF_VALID) /* How many warm VMs are ready. */
  (gint64, warm_count, INT, REQUIRED, IF_VALID)) /* How many are wanted. */

/* What a layer was made from; see VmctlLayerFacts. */
VMCTL_STRUCT (VmctlLayerOrigin, vmctl_layer_origin,
  (VmctlLayerKind, kind, ENUM (vmctl_layer_kinds), REQUIRED)
  (const char *, name, BYTES, NULLABLE)
  (gboolean, edited, BOOL, OPTIONAL)
  (const char *, recipe, BYTES, OPTIONAL)
  (const char *, cloud_config, BYTES, OPTIONAL)
  (GPtrArray *, digests, MAP (vmctl_file_digest), IF_SET))

VMCTL_STRUCT (VmctlInstalled, vmctl_installed,
  (const char *, name, BYTES, REQUIRED)
  (const char *, version, BYTES, REQUIRED))

VMCTL_STRUCT (VmctlContents, vmctl_contents,
  (GPtrArray *, layers, LIST (vmctl_layer_origin), REQUIRED) /* From the top down. */
  /* Or NULL if the packages can't be read. */
  (GPtrArray *, installed, LIST (vmctl_installed), NULLABLE))

/* The result of vmctl_client_show_template(). */
VMCTL_STRUCT (VmctlShownTemplate, vmctl_shown_template,
  (VmctlTemplateInfo, info, INLINE (vmctl_template_info), REQUIRED)
  (VmctlContents, contents, INLINE (vmctl_contents), REQUIRED))

/* The result of vmctl_client_show_agent(). */
VMCTL_STRUCT (VmctlShownAgent, vmctl_shown_agent,
  (VmctlAgentInfo, info, INLINE (vmctl_agent_info), REQUIRED)
  (VmctlContents, contents, INLINE (vmctl_contents), REQUIRED))
