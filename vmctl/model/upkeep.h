/* The results of looking after the store and the host: verify, check, doctor, df and prune. */
#pragma once
/* clang-format off */

#include "model/image.h"

VMCTL_STRUCT (VmctlSealCheck, vmctl_seal_check,
  (const char *, name, TEXT, REQUIRED)
  (gboolean, ok, BOOL, REQUIRED)
  (const char *, detail, TEXT, REQUIRED))

/* Who signed a seal, or the manifest of a redacted export. */
VMCTL_STRUCT (VmctlSigner, vmctl_signer,
  (const char *, claimed, BYTES, REQUIRED, UNMASKED) /* USER@MACHINE, as the signed text has it. */
  (const char *, fingerprint, TEXT, REQUIRED, UNMASKED) /* Of the key, as "SHA256:...". */
  (gboolean, checked, BOOL, REQUIRED) /* A list of signers was given, and allows the key. */
  (const char *, principal, BYTES, NULLABLE, UNMASKED)) /* Whose key that list says it is. */

/* The key that signs for this user. */
VMCTL_STRUCT (VmctlOwnSigner, vmctl_own_signer,
  (const char *, line, BYTES, REQUIRED) /* For an allowed_signers file. */
  (const char *, path, BYTES, REQUIRED))

VMCTL_STRUCT (VmctlVerification, vmctl_verification,
  (gboolean, ok, BOOL, REQUIRED)
  (char *, digest, TEXT, NULLABLE) /* Of the log's last line; NULL for an empty log. */
  (GPtrArray *, checks, LIST (vmctl_seal_check), REQUIRED)
  (GStrv, uncovered, STRV, REQUIRED) /* What the seal can't vouch for. */
  (VmctlSigner *, signer, STRUCT (vmctl_signer), NULLABLE) /* NULL with no valid signature. */
  (gboolean, redacted, BOOL, REQUIRED) /* A redacted copy was checked, and not the original. */
  (VmctlSigner *, exporter, STRUCT (vmctl_signer), OPTIONAL)) /* Who signed that copy. */

/* What the maker of a redacted export signs. */
VMCTL_STRUCT (VmctlExportManifest, vmctl_export_manifest,
  (const char *, type, TEXT, REQUIRED) /* Tells it from a seal, which the same key signs. */
  (const char *, session, TEXT, REQUIRED)
  (const char *, time, TEXT, REQUIRED) /* These four are of the export. */
  (const char *, user, BYTES, REQUIRED)
  (const char *, machine, BYTES, REQUIRED)
  (const char *, version, TEXT, REQUIRED)
  (GPtrArray *, files, MAP (vmctl_file_digest), REQUIRED)
  /* What verifying the session gave at that time, with the digest of its seal. */
  (VmctlVerification *, original, STRUCT (vmctl_verification), REQUIRED))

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
