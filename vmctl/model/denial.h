/* What a guest could not do on the network, and the words in which people are told of it. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* A record's "denied" has the first three kinds, and its "failures" the rest. */
VMCTL_ENUM (VmctlDenialKind, vmctl_denial_kinds,
  (VMCTL_DENIED_HOST, "") /* A lookup or a connection. */
  (VMCTL_DENIED_REQUEST, "request")
  (VMCTL_DENIED_PROTOCOL, "not-http") /* Only HTTP passes to a host that is inspected. */
  (VMCTL_FAILED_TO_REACH, "unreachable")
  (VMCTL_FAILED_TO_ANSWER, "no-answer") /* The guest got a 502 from vmctl. */
  (VMCTL_FAILED_TO_TRUST, "ca-refused")
  (VMCTL_FAILED_TO_SWAP, "key-left-out"))

/* Attempts that were denied, or that failed, in the same way. Any of the texts may be NULL. */
VMCTL_STRUCT (VmctlDenial, vmctl_denial,
  (const char *, host, BYTES, NULLABLE)
  (const char *, rule, BYTES, NULLABLE)
  (const char *, reason, BYTES, NULLABLE)
  (const char *, fix, BYTES, NULLABLE)
  (guint16, port, INT, REQUIRED)
  (VmctlDenialKind, kind, ENUM (vmctl_denial_kinds), OPTIONAL)
  (const char *, method, BYTES, OPTIONAL)
  (const char *, path, BYTES, OPTIONAL) /* Ends in two stars if it stands for several. */
  (guint64, count, INT, OPTIONAL)) /* 0 in a record of 0.1.0. */

/* Whether a request with @method may send or change something. */
gboolean vmctl_method_may_write (const char *method);
/* The last two labels of a name, or three under a suffix such as "co.uk". An address is its own. */
const char *vmctl_denial_domain (const char *host);

/* A few sentences on a record's two lists, with what to do; similar entries share a sentence. A
 * rule that would help stands between @before and @after, or is left out if @before is NULL. The
 * sentences hold the guest's texts as they are. */
GStrv vmctl_denials_describe (const GPtrArray *denied, const GPtrArray *failures,
                              const char *before, const char *after);
