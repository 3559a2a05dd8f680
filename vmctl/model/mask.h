/* What a filter and a mask are made from, in a form that can be handed to a jail. */
#pragma once

#include "model/record.h"

/* A row of output.yaml, as it was written. */
typedef struct
{
  const char *name;
  const char *origin; /* The row's file and line. */
  const char *pattern;
  const char *replace; /* NULL leaves a match in place. */
  const char *level;   /* NULL raises no flag. */
  const char *why;
} VmctlFilterRule;
VMCTL_DECLARE_TYPE (VmctlFilterRule, vmctl_filter_rule)

typedef struct
{
  GPtrArray *rules;        /* Of VmctlFilterRule. */
  GPtrArray *fingerprints; /* Of VmctlFingerprint. */
} VmctlMaskSpec;
VMCTL_DECLARE_TYPE (VmctlMaskSpec, vmctl_mask_spec)
