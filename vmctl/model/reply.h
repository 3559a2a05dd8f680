/* What vmctl-disk is told, and what it reports. */
#pragma once
/* clang-format off */

#include "model/activity.h"
#include "model/change.h"
#include "model/mask.h"

#include <string.h>

/* In a session with containers, a path on the disk is that of the container where commands ran. Any
 * other has a prefix, as in `docker cp`: "SERVICE:", or this one. */
#define VMCTL_VM_PREFIX "VM:"

/* The @path of a change on the disk, without its prefix. */
static inline const char *
vmctl_disk_path_within (const char *path)
{
  const char *slash = strchr (path, '/');

  return slash != NULL ? slash : path;
}

/* As Part in evidence/reader/parts.h. */
VMCTL_STRUCT (VmctlDiskPart, vmctl_disk_part,
  (const char *, prefix, TEXT, REQUIRED)
  (const char *, target, BYTES, REQUIRED)
  (GStrv, sources, STRV, REQUIRED))

/* What vmctl-disk needs to judge changes. */
VMCTL_STRUCT (VmctlReaderSetup, vmctl_reader_setup,
  (GPtrArray *, writes, LIST (vmctl_own_write), REQUIRED)
  (GPtrArray *, traits, LIST (vmctl_content_trait), OPTIONAL)
  /* Finds credentials in files. May be NULL. */
  (VmctlMaskSpec *, mask, STRUCT (vmctl_mask_spec), OPTIONAL)
  (GPtrArray *, parts, LIST (vmctl_disk_part), OPTIONAL)
  (const char *, user, BYTES, OPTIONAL) /* The name or the id that commands had in the container. */
  (const char *, home, BYTES, OPTIONAL)) /* That user's, if a variable says it. */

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
  (const char *, prefix, TEXT, OPTIONAL) /* What goes before the change's path. */
  (const char *, home, BYTES, OPTIONAL) /* Of the user, if the change is in that user's container. */
  (VmctlMaybe, unowned_blocks, MAYBE_INT, OPTIONAL)
  (const char *, problem, BYTES, REQUIRED,
   .when = ON (VMCTL_READER_FAILED) | ON (VMCTL_READER_UNFIT)))

/* An entry in the output of `qemu-img map`. */
VMCTL_STRUCT (VmctlExtent, vmctl_extent,
  (guint64, start, INT, REQUIRED)
  (guint64, length, INT, REQUIRED)
  (gboolean, present, BOOL, REQUIRED))
