/* The tables of the results of verify, check, doctor, df and prune. */
#include "model/upkeep.h"

#include "model/table.h"

const char *const vmctl_healths[] = { "ok", "note", "warning", "failed", NULL };

VMCTL_DEFINE_TYPE (VmctlSealCheck, vmctl_seal_check, FIELD (VmctlSealCheck, name, TEXT, REQUIRED),
                   FIELD (VmctlSealCheck, ok, BOOL, REQUIRED),
                   FIELD (VmctlSealCheck, detail, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlVerification, vmctl_verification,
                   FIELD (VmctlVerification, ok, BOOL, REQUIRED),
                   FIELD (VmctlVerification, digest, TEXT, NULLABLE),
                   FIELD (VmctlVerification, checks, LIST, REQUIRED,
                          .type = &vmctl_seal_check_type),
                   FIELD (VmctlVerification, uncovered, STRV, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlDiagnosis, vmctl_diagnosis, FIELD (VmctlDiagnosis, check, TEXT, REQUIRED),
                   FIELD (VmctlDiagnosis, status, ENUM, REQUIRED, .names = vmctl_healths),
                   FIELD (VmctlDiagnosis, detail, BYTES, REQUIRED),
                   FIELD (VmctlDiagnosis, fix, BYTES, NULLABLE),
                   FIELD (VmctlDiagnosis, name, TEXT, OPTIONAL),
                   FIELD (VmctlDiagnosis, reported, STRV, IF_SET))

VMCTL_DEFINE_TYPE (VmctlUsageItem, vmctl_usage_item, FIELD (VmctlUsageItem, kind, TEXT, REQUIRED),
                   FIELD (VmctlUsageItem, name, BYTES, NULLABLE),
                   FIELD (VmctlUsageItem, size, INT, REQUIRED),
                   FIELD (VmctlUsageItem, stays, TEXT, NULLABLE))

VMCTL_DEFINE_TYPE (VmctlUsage, vmctl_usage,
                   FIELD (VmctlUsage, items, LIST, REQUIRED, .type = &vmctl_usage_item_type),
                   FIELD (VmctlUsage, size, INT, REQUIRED), FIELD (VmctlUsage, free, INT, REQUIRED),
                   FIELD (VmctlUsage, path, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlPruned, vmctl_pruned, FIELD (VmctlPruned, sessions, STRV, REQUIRED),
                   FIELD (VmctlPruned, damaged, STRV, REQUIRED),
                   FIELD (VmctlPruned, held, INT, REQUIRED),
                   FIELD (VmctlPruned, leftovers, INT, REQUIRED),
                   FIELD (VmctlPruned, freed, INT, REQUIRED))
