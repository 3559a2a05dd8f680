/* The tables of model/spec.h. Those of the settings come from the rows of model/options.def. */
#include "model/spec.h"

#include "model/options.h"
#include "model/table.h"

const char *const vmctl_share_modes[] = { "", "live", "review", "ro", "none", NULL };
const char *const vmctl_foreign_keys_choices[] = { "refuse", "allow", NULL };
const char *const vmctl_approval_states[] = {
  "", "none", "unapproved", "changed", "approved", NULL
};

#define ROW(...) CELLS (__VA_ARGS__),
#define CELLS(Type, member, presence, field_marks, kind, Member, field, choices)                   \
  FIELD (Type, member, field, presence, .names = (choices), .marks = (field_marks))

static const VmctlField vmctl_recorded_fields[] = {
#define RECORDED(presence, marks, name, member, kind, ...)                                         \
  ROW (VmctlRecorded, member, presence, marks, VMCTL_KIND_##kind)
#include "model/options.def"
};
VMCTL_DEFINE_TYPE_FROM_FIELDS (VmctlRecorded, vmctl_recorded)

static const VmctlField vmctl_spec_fields[] = {
  FIELD (VmctlSpec, recorded, INLINE, REQUIRED, .type = &vmctl_recorded_type),
#define OPTION(name, member, kind, ...) ROW (VmctlSpec, member, OPTIONAL, 0, VMCTL_KIND_##kind)
#include "model/options.def"
};
VMCTL_DEFINE_TYPE_FROM_FIELDS (VmctlSpec, vmctl_spec)

VMCTL_DEFINE_TYPE (VmctlCopy, vmctl_copy, FIELD (VmctlCopy, from, BYTES, REQUIRED),
                   FIELD (VmctlCopy, path, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlShownSetting, vmctl_shown_setting,
                   FIELD (VmctlShownSetting, value, JSON, REQUIRED),
                   FIELD (VmctlShownSetting, text, BYTES, OPTIONAL),
                   FIELD (VmctlShownSetting, source, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlFileText, vmctl_file_text, FIELD (VmctlFileText, path, BYTES, REQUIRED),
                   FIELD (VmctlFileText, text, TEXT, REQUIRED))

/* Stored approvals hold a digest of this as JSON, so a change to the table voids them all. */
VMCTL_DEFINE_TYPE (VmctlProjectFile, vmctl_project_file,
                   FIELD (VmctlProjectFile, project, BYTES, REQUIRED),
                   FIELD (VmctlProjectFile, files, MAP, REQUIRED, .type = &vmctl_file_text_type),
                   FIELD (VmctlProjectFile, mounts, STRV, IF_SET),
                   FIELD (VmctlProjectFile, digest, TEXT, OPTIONAL),
                   FIELD (VmctlProjectFile, state, ENUM, OPTIONAL, .names = vmctl_approval_states))

VMCTL_DEFINE_TYPE (VmctlApproval, vmctl_approval, FIELD (VmctlApproval, project, BYTES, REQUIRED),
                   FIELD (VmctlApproval, digest, TEXT, REQUIRED))
