/* What vmctl-disk is told, and what it reports. */
#pragma once
/* clang-format off */

#include "model/activity.h"
#include "model/change.h"
#include "model/mask.h"

/* What vmctl-disk needs to judge changes. */
VMCTL_STRUCT (VmctlReaderSetup, vmctl_reader_setup,
  (GPtrArray *, writes, LIST (vmctl_own_write), REQUIRED)
  (GPtrArray *, traits, LIST (vmctl_content_trait), OPTIONAL)
  /* Finds credentials in files. May be NULL. */
  (VmctlMaskSpec *, mask, STRUCT (vmctl_mask_spec), OPTIONAL))

VMCTL_ENUM (VmctlReaderKind, vmctl_reader_kinds,
  (VMCTL_READER_CHANGE, "change")
  (VMCTL_READER_PACKAGE, "package")
  (VMCTL_READER_DONE, "done") /* A report of this kind or of a later one is the last. */
  (VMCTL_READER_FAILED, "failed")
  (VMCTL_READER_UNFIT, "unfit")) /* A failure that the other engine may get past. */

/* One line of vmctl-disk's output. */
VMCTL_STRUCT (VmctlReaderReport, vmctl_reader_report,
  (VmctlReaderKind, kind, TAG (vmctl_reader_kinds), REQUIRED)
  /* With traits, and not yet flagged. */
  (VmctlChange *, change, STRUCT (vmctl_change), REQUIRED, .when = ON (VMCTL_READER_CHANGE))
  (VmctlPackage *, package, STRUCT (vmctl_package), REQUIRED, .when = ON (VMCTL_READER_PACKAGE))
  (VmctlMaybe, unowned_blocks, MAYBE_INT, OPTIONAL)
  (const char *, problem, BYTES, REQUIRED,
   .when = ON (VMCTL_READER_FAILED) | ON (VMCTL_READER_UNFIT)))

/* An entry in the output of `qemu-img map`. */
VMCTL_STRUCT (VmctlExtent, vmctl_extent,
  (guint64, start, INT, REQUIRED)
  (guint64, length, INT, REQUIRED)
  (gboolean, present, BOOL, REQUIRED))
