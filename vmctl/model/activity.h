/* The summary of a session's log. */
#pragma once
/* clang-format off */

#include "model/event.h"
#include "model/finding.h"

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
  (gboolean, used_root, BOOL, REQUIRED) /* A command ran as root, or asked to. */
  (GStrv, loosened, STRV, REQUIRED) /* A sentence for each thing allowed after the start. */
  (VmctlConversation *, conversation, STRUCT (vmctl_conversation), OPTIONAL)
  (GStrv, carried_in, STRV, IF_SET) /* The paths of kept files. */
  (GStrv, carried_out, STRV, IF_SET))
