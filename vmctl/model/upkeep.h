/* The results of looking after the store and the host: verify, check, doctor, df and prune. */
#pragma once
/* clang-format off */

#include "model/type.h"

VMCTL_STRUCT (VmctlSealCheck, vmctl_seal_check,
  (const char *, name, TEXT, REQUIRED)
  (gboolean, ok, BOOL, REQUIRED)
  (const char *, detail, TEXT, REQUIRED))

VMCTL_STRUCT (VmctlVerification, vmctl_verification,
  (gboolean, ok, BOOL, REQUIRED)
  (char *, digest, TEXT, NULLABLE) /* Of the log's last line; NULL for an empty log. */
  (GPtrArray *, checks, LIST (vmctl_seal_check), REQUIRED)
  (GStrv, uncovered, STRV, REQUIRED)) /* What the seal can't vouch for. */

VMCTL_ENUM (VmctlHealth, vmctl_healths,
  (VMCTL_HEALTH_OK, "ok")
  (VMCTL_HEALTH_NOTE, "note")
  (VMCTL_HEALTH_WARNING, "warning")
  (VMCTL_HEALTH_FAILED, "failed"))

/* One finding of `vmctl doctor` or `vmctl check`. */
VMCTL_STRUCT (VmctlDiagnosis, vmctl_diagnosis,
  (const char *, check, TEXT, REQUIRED)
  (VmctlHealth, status, ENUM (vmctl_healths), REQUIRED)
  (const char *, detail, BYTES, REQUIRED)
  (const char *, fix, BYTES, NULLABLE) /* May be NULL. */
  (const char *, name, TEXT, OPTIONAL) /* Of the image or the session; NULL from the doctor. */
  (GStrv, reported, STRV, IF_SET)) /* What a guest says of itself; NULL in other findings. */

VMCTL_STRUCT (VmctlUsageItem, vmctl_usage_item,
  (const char *, kind, TEXT, REQUIRED) /* A word for people, such as "template" or "leftover". */
  (const char *, name, BYTES, NULLABLE)
  (gint64, size, INT, REQUIRED)
  (const char *, stays, TEXT, NULLABLE)) /* Why pruning keeps the item, or NULL. */

VMCTL_STRUCT (VmctlUsage, vmctl_usage,
  (GPtrArray *, items, LIST (vmctl_usage_item), REQUIRED)
  (gint64, size, INT, REQUIRED)
  (gint64, free, INT, REQUIRED)
  (const char *, path, BYTES, REQUIRED))

VMCTL_STRUCT (VmctlPruned, vmctl_pruned,
  (GStrv, sessions, STRV, REQUIRED) /* The ids of the sessions that were removed. */
  /* The ids of the sessions that stay because they are damaged. */
  (GStrv, damaged, STRV, REQUIRED)
  (guint, held, INT, REQUIRED) /* How many ended sessions stay beyond the age limit. */
  (guint, leftovers, INT, REQUIRED) /* How many folders of killed processes were removed. */
  (gint64, freed, INT, REQUIRED))
