/* The tables of model/mask.h. */
#include "model/mask.h"

#include "model/table.h"

VMCTL_DEFINE_TYPE (VmctlFilterRule, vmctl_filter_rule,
                   FIELD (VmctlFilterRule, name, TEXT, REQUIRED),
                   FIELD (VmctlFilterRule, origin, BYTES, REQUIRED),
                   FIELD (VmctlFilterRule, pattern, TEXT, REQUIRED),
                   FIELD (VmctlFilterRule, replace, TEXT, OPTIONAL),
                   FIELD (VmctlFilterRule, level, TEXT, OPTIONAL),
                   FIELD (VmctlFilterRule, why, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlMaskSpec, vmctl_mask_spec,
                   FIELD (VmctlMaskSpec, rules, LIST, REQUIRED, .type = &vmctl_filter_rule_type),
                   FIELD (VmctlMaskSpec, fingerprints, LIST, REQUIRED,
                          .type = &vmctl_fingerprint_type))
