/* Keeps the gateway's view of the files by which the host looks up names, such as resolv.conf.
 *
 * A mount of one file goes stale when the host replaces that file, and a mount of /etc would show
 * too much. So each path in the jail is a link to one of the gateway's own descriptors, which holds
 * a copy. Before a lookup, the gateway asks the machine for new copies of what has changed. */
#pragma once

#include "sandbox/jail.h"

/* The machine's end. */
typedef struct VmctlLookupFiles VmctlLookupFiles;

/* Passes @jail a socket, whose number inside must be @socket_number, and after it the copies.
 * Answers on a thread of its own, so that no lookup waits for the caller's main context. */
VmctlLookupFiles *vmctl_lookup_files_serve (VmctlJail *jail, int socket_number, GError **error);
void vmctl_lookup_files_free (VmctlLookupFiles *files);

/* The gateway's end. */
typedef struct
{
  int socket;
  gboolean is_overdue; /* The machine has not answered the last request in time. */
} VmctlLookupCopies;

/* Brings the copies up to date. While the machine is stopped, they stay as they are. */
void vmctl_lookup_copies_refresh (VmctlLookupCopies *copies);
