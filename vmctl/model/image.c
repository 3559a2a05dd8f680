/* The tables of model/image.h. */
#include "model/image.h"

#include "model/table.h"

#define VALID (~ON (VMCTL_IMAGE_INVALID))

const char *const vmctl_layer_kinds[] = { "template", "agent", "snapshot", NULL };
const char *const vmctl_image_states[] = { "invalid", "unbuilt", "stale", "ready", NULL };

VMCTL_DEFINE_TYPE (VmctlFileDigest, vmctl_file_digest,
                   FIELD (VmctlFileDigest, name, TEXT, REQUIRED),
                   FIELD (VmctlFileDigest, digest, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlLayerFacts, vmctl_layer_facts,
                   FIELD (VmctlLayerFacts, parent, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, disk_size, INT, OPTIONAL),
                   FIELD (VmctlLayerFacts, template, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, recipe, BYTES, OPTIONAL),
                   FIELD (VmctlLayerFacts, recipe_digest, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, image_digest, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, display, BOOL, OPTIONAL),
                   FIELD (VmctlLayerFacts, snapshot_memory, INT, OPTIONAL),
                   FIELD (VmctlLayerFacts, agent, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, generation, INT, OPTIONAL),
                   FIELD (VmctlLayerFacts, cloud_config, BYTES, OPTIONAL),
                   FIELD (VmctlLayerFacts, copies, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, edited, BOOL, OPTIONAL),
                   FIELD (VmctlLayerFacts, key, TEXT, OPTIONAL),
                   FIELD (VmctlLayerFacts, digests, MAP, IF_SET, .type = &vmctl_file_digest_type),
                   FIELD (VmctlLayerFacts, created, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlSnapshots, vmctl_snapshots, FIELD (VmctlSnapshots, kvm, TEXT, OPTIONAL),
                   FIELD (VmctlSnapshots, tcg, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlBuilt, vmctl_built, FIELD (VmctlBuilt, layer, TEXT, REQUIRED),
                   FIELD (VmctlBuilt, previous, TEXT, OPTIONAL),
                   FIELD (VmctlBuilt, generation, INT, OPTIONAL),
                   FIELD (VmctlBuilt, snapshots, STRUCT, OPTIONAL, .type = &vmctl_snapshots_type),
                   FIELD (VmctlBuilt, file, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlLayerInfo, vmctl_layer_info, FIELD (VmctlLayerInfo, built, TEXT, NULLABLE),
                   FIELD (VmctlLayerInfo, size, MAYBE_INT, NULLABLE),
                   FIELD (VmctlLayerInfo, disk, BYTES, NULLABLE),
                   FIELD (VmctlLayerInfo, layer, TEXT, NULLABLE))

VMCTL_DEFINE_TYPE (VmctlTemplateInfo, vmctl_template_info,
                   FIELD (VmctlTemplateInfo, name, BYTES, REQUIRED),
                   FIELD (VmctlTemplateInfo, description, BYTES, NULLABLE),
                   FIELD (VmctlTemplateInfo, state, TAG, REQUIRED, .names = vmctl_image_states),
                   FIELD (VmctlTemplateInfo, recipe, BYTES, REQUIRED, .when = VALID),
                   FIELD (VmctlTemplateInfo, suite, BYTES, NULLABLE, .when = VALID),
                   FIELD (VmctlTemplateInfo, image, BYTES, NULLABLE, .when = VALID),
                   FIELD (VmctlTemplateInfo, image_digest, TEXT, NULLABLE, .when = VALID),
                   FIELD (VmctlTemplateInfo, packages, STRV, REQUIRED, .when = VALID),
                   FIELD (VmctlTemplateInfo, display, BOOL, REQUIRED, .when = VALID),
                   FIELD (VmctlTemplateInfo, top, INLINE, REQUIRED, .type = &vmctl_layer_info_type,
                          .when = VALID))

VMCTL_DEFINE_TYPE (VmctlAgentInfo, vmctl_agent_info, FIELD (VmctlAgentInfo, name, BYTES, REQUIRED),
                   FIELD (VmctlAgentInfo, description, BYTES, NULLABLE),
                   FIELD (VmctlAgentInfo, state, TAG, REQUIRED, .names = vmctl_image_states),
                   FIELD (VmctlAgentInfo, definition, BYTES, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, template, BYTES, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, extends, BYTES, NULLABLE, .when = VALID),
                   FIELD (VmctlAgentInfo, command, STRV, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, generation, INT, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, edited, BOOL, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, top, INLINE, REQUIRED, .type = &vmctl_layer_info_type,
                          .when = VALID),
                   FIELD (VmctlAgentInfo, snapshot, STRUCT, NULLABLE,
                          .type = &vmctl_layer_info_type, .when = VALID),
                   FIELD (VmctlAgentInfo, warm, INT, REQUIRED, .when = VALID),
                   FIELD (VmctlAgentInfo, warm_count, INT, REQUIRED, .when = VALID))

VMCTL_DEFINE_TYPE (VmctlLayerOrigin, vmctl_layer_origin,
                   FIELD (VmctlLayerOrigin, kind, ENUM, REQUIRED, .names = vmctl_layer_kinds),
                   FIELD (VmctlLayerOrigin, name, BYTES, NULLABLE),
                   FIELD (VmctlLayerOrigin, edited, BOOL, OPTIONAL),
                   FIELD (VmctlLayerOrigin, recipe, BYTES, OPTIONAL),
                   FIELD (VmctlLayerOrigin, cloud_config, BYTES, OPTIONAL),
                   FIELD (VmctlLayerOrigin, digests, MAP, IF_SET, .type = &vmctl_file_digest_type))

VMCTL_DEFINE_TYPE (VmctlInstalled, vmctl_installed, FIELD (VmctlInstalled, name, BYTES, REQUIRED),
                   FIELD (VmctlInstalled, version, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlContents, vmctl_contents,
                   FIELD (VmctlContents, layers, LIST, REQUIRED, .type = &vmctl_layer_origin_type),
                   FIELD (VmctlContents, installed, LIST, NULLABLE, .type = &vmctl_installed_type))

VMCTL_DEFINE_TYPE (VmctlShownTemplate, vmctl_shown_template,
                   FIELD (VmctlShownTemplate, info, INLINE, REQUIRED,
                          .type = &vmctl_template_info_type),
                   FIELD (VmctlShownTemplate, contents, INLINE, REQUIRED,
                          .type = &vmctl_contents_type))

VMCTL_DEFINE_TYPE (VmctlShownAgent, vmctl_shown_agent,
                   FIELD (VmctlShownAgent, info, INLINE, REQUIRED, .type = &vmctl_agent_info_type),
                   FIELD (VmctlShownAgent, contents, INLINE, REQUIRED,
                          .type = &vmctl_contents_type))
