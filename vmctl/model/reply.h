/* What comes of reading a session's evidence: the summary of its log, and vmctl-disk's reports. */
#pragma once
/* clang-format off */

#include "model/change.h"
#include "model/event.h"
#include "model/mask.h"

/* The sum of a session's connections to one port of one host, with one verdict. */
VMCTL_STRUCT (VmctlTraffic, vmctl_traffic,
  (const char *, host, BYTES, REQUIRED)
  (guint16, port, INT, REQUIRED)
  (VmctlDecision, verdict, ENUM (vmctl_decisions), REQUIRED)
  /* Why the first of them failed or was denied, or NULL. */
  (const char *, reason, BYTES, OPTIONAL)
  (guint64, count, INT, REQUIRED)
  (guint64, bytes_sent, INT, REQUIRED)
  (guint64, bytes_received, INT, REQUIRED))

/* Something that vmctl itself wrote in the guest. A folder has only a path. */
VMCTL_STRUCT (VmctlOwnWrite, vmctl_own_write,
  (const char *, path, BYTES, REQUIRED)
  (const char *, digest, TEXT, OPTIONAL)
  (VmctlMaybe, size, MAYBE_INT, OPTIONAL) /* Unset if the write is the whole file. */
  (gboolean, append, BOOL, REQUIRED))

VMCTL_STRUCT (VmctlActivity, vmctl_activity,
  (GPtrArray *, flags, LIST (vmctl_flag), REQUIRED) /* About the session as a whole. */
  (GPtrArray *, writes, LIST (vmctl_own_write), REQUIRED)
  (GPtrArray *, hosts, LIST (vmctl_traffic), REQUIRED)
  /* The first of each type, without vmctl's bookkeeping. */
  (GPtrArray *, timeline, LIST (vmctl_event), REQUIRED)
  (gint64, omitted, INT, REQUIRED) /* How many more entries the timeline has no room for. */
  (gint64, programs, INT, REQUIRED) /* How many programs the guest reported. */
  (gint64, refused_requests, INT, REQUIRED)
  (GStrv, carried_in, STRV, IF_SET) /* The paths of kept files. */
  (GStrv, carried_out, STRV, IF_SET))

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
