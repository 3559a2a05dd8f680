/* The results of looking after the store and the host: verify, check, doctor, df and prune. */
#pragma once

#include "model/type.h"

typedef struct
{
  const char *name;
  gboolean ok;
  const char *detail;
} VmctlSealCheck;
VMCTL_DECLARE_TYPE (VmctlSealCheck, vmctl_seal_check)

typedef struct
{
  gboolean ok;
  char *digest;      /* Of the log's last line; NULL for an empty log. */
  GPtrArray *checks; /* Of VmctlSealCheck. */
  GStrv uncovered;   /* What the seal can't vouch for. */
} VmctlVerification;
VMCTL_DECLARE_TYPE (VmctlVerification, vmctl_verification)

typedef enum
{
  VMCTL_HEALTH_OK,
  VMCTL_HEALTH_NOTE,
  VMCTL_HEALTH_WARNING,
  VMCTL_HEALTH_FAILED,
} VmctlHealth;
extern const char *const vmctl_healths[];

/* One finding of `vmctl doctor` or `vmctl check`. */
typedef struct
{
  const char *check;
  VmctlHealth status;
  const char *detail;
  const char *fix;  /* May be NULL. */
  const char *name; /* Of the image or the session; NULL from the doctor. */
  GStrv reported;   /* What a guest says of itself; NULL in other findings. */
} VmctlDiagnosis;
VMCTL_DECLARE_TYPE (VmctlDiagnosis, vmctl_diagnosis)

typedef struct
{
  const char *kind; /* A word for people, such as "template" or "leftover". */
  const char *name;
  gint64 size;
  const char *stays; /* Why pruning keeps the item, or NULL. */
} VmctlUsageItem;
VMCTL_DECLARE_TYPE (VmctlUsageItem, vmctl_usage_item)

typedef struct
{
  GPtrArray *items; /* Of VmctlUsageItem. */
  gint64 size;
  gint64 free;
  const char *path;
} VmctlUsage;
VMCTL_DECLARE_TYPE (VmctlUsage, vmctl_usage)

typedef struct
{
  GStrv sessions;  /* The ids of the sessions that were removed. */
  GStrv damaged;   /* The ids of the sessions that stay because they are damaged. */
  guint held;      /* How many ended sessions stay beyond the age limit. */
  guint leftovers; /* How many folders of killed processes were removed. */
  gint64 freed;
} VmctlPruned;
VMCTL_DECLARE_TYPE (VmctlPruned, vmctl_pruned)
