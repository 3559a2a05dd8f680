/* How long sessions are kept, and the lines that say which were removed. */
#pragma once

#include "base/units.h"
#include "history/forwarder.h"

#define VMCTL_KEEP_SECONDS (30L * 24 * 60 * 60)
#define VMCTL_KEEP_BYTES (20 * VMCTL_GIB)
/* In place of a limit: the one that config.yaml has, or else the default. */
#define VMCTL_KEEP_AS_SET (-1)

/* What the computer's mandate says of removals. It lasts for one command's. */
typedef struct
{
  VmctlStore *store;
  gint64 least_age; /* No session that ended more recently goes, for any reason. May be 0. */
  char *age_source;
  gint64 size; /* Replaces the user's limit of size, unless it is VMCTL_KEEP_AS_SET. */
  VmctlLogger logger;
  VmctlForwarder *forwarder; /* NULL until it is needed. */
} VmctlRetention;

/* Fails if the mandate can't be read, since it may forbid any removal. */
VmctlRetention *vmctl_retention_load (VmctlStore *store, GError **error);
/* Gives a notice if a line did not reach the logger. */
void vmctl_retention_free (VmctlRetention *retention);

/* Turns the limits that were asked for into those that hold. G_MAXINT64 is no limit. */
gboolean vmctl_retention_settle (const VmctlRetention *retention, gint64 *max_age, gint64 *max_size,
                                 GError **error);

/* The seconds since the session of @record was last alive. */
gint64 vmctl_retention_age (const VmctlRecord *record);
/* Fails if the mandate keeps the session of @record. */
gboolean vmctl_retention_check (const VmctlRetention *retention, const VmctlRecord *record,
                                GError **error);

/* As vmctl_session_remove(). @why goes into the line, and says what the user or vmctl did. */
gboolean vmctl_retention_remove (VmctlRetention *retention, const char *id, const char *why,
                                 GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRetention, vmctl_retention_free)
