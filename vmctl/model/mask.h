/* What a filter and a mask are made from, in a form that can be handed to a jail. */
#pragma once
/* clang-format off */

#include "model/record.h"

/* A row of output.yaml, as it was written. */
VMCTL_STRUCT (VmctlFilterRule, vmctl_filter_rule,
  (const char *, name, TEXT, REQUIRED)
  (const char *, origin, BYTES, REQUIRED) /* The row's file and line. */
  (const char *, pattern, TEXT, REQUIRED)
  (const char *, replace, TEXT, OPTIONAL) /* NULL leaves a match in place. */
  (const char *, level, TEXT, OPTIONAL) /* NULL raises no flag. */
  (const char *, why, TEXT, OPTIONAL))

VMCTL_STRUCT (VmctlMaskSpec, vmctl_mask_spec,
  (GPtrArray *, rules, LIST (vmctl_filter_rule), REQUIRED)
  (GPtrArray *, fingerprints, LIST (vmctl_fingerprint), REQUIRED))
