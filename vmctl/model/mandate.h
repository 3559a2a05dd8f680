/* The computer's policy, /etc/vmctl/policy.yaml. Code calls it the "mandate", since in net/ a
 * policy is one session's rules. */
#pragma once
/* clang-format off */

#include "model/type.h"

#define VMCTL_MANDATE_DIR "/etc/vmctl"
#define VMCTL_MANDATE_PATH VMCTL_MANDATE_DIR "/policy.yaml"
/* What people are told that it is. */
#define VMCTL_MANDATE_NAME "this computer's policy"
/* The reason for a denial that no `session allow` can lift. */
#define VMCTL_MANDATE_FORBIDS VMCTL_MANDATE_NAME " forbids it"

/* Where log lines go beside the session's folder. */
VMCTL_ENUM (VmctlLogger, vmctl_loggers,
  (VMCTL_LOGGER_NONE, "")
  (VMCTL_LOGGER_JOURNAL, "journal")
  (VMCTL_LOGGER_SYSLOG, "syslog"))

VMCTL_STRUCT (VmctlMandateRule, vmctl_mandate_rule,
  (const char *, rule, BYTES, REQUIRED) /* As in VmctlPolicyRule. */
  (const char *, written, BYTES, REQUIRED)
  (const char *, source, BYTES, REQUIRED))

/* The mandate as a gateway enforces it, and as the log has it. */
VMCTL_STRUCT (VmctlMandate, vmctl_mandate,
  (const char *, path, BYTES, REQUIRED, UNMASKED)
  (const char *, digest, TEXT, REQUIRED, UNMASKED) /* Of the file's bytes. */
  (GPtrArray *, deny, LIST (vmctl_mandate_rule), REQUIRED)
  /* NULL if anything may be allowed. An empty list allows nothing. */
  (GPtrArray *, allow_only, LIST (vmctl_mandate_rule), IF_SET)
  (const char *, allow_only_source, BYTES, OPTIONAL)
  (GStrv, required, STRV, REQUIRED) /* For people, like "share: review". */
  (VmctlLogger, log, ENUM (vmctl_loggers), OPTIONAL))

/* One setting under `require`, or in the profile that is required. */
VMCTL_STRUCT (VmctlRequirement, vmctl_requirement,
  (const char *, name, TEXT, REQUIRED)
  (GStrv, values, STRV, REQUIRED) /* As vmctl_settings_set_all() takes them. */
  (const char *, source, BYTES, REQUIRED))

/* A line of the store's removed.jsonl. */
VMCTL_STRUCT (VmctlRemovedSession, vmctl_removed_session,
  (const char *, time, TEXT, REQUIRED, UNMASKED)
  (const char *, type, TEXT, REQUIRED, UNMASKED) /* "removed", to tell it from a log's entries. */
  (const char *, session, BYTES, REQUIRED, UNMASKED)
  (const char *, name, BYTES, NULLABLE, UNMASKED)
  (const char *, user, BYTES, REQUIRED, UNMASKED) /* Who removed it. */
  (const char *, machine, BYTES, REQUIRED, UNMASKED)
  (const char *, why, TEXT, REQUIRED, UNMASKED)
  (const char *, digest, TEXT, NULLABLE, UNMASKED)) /* Of the seal, if the session had one. */

/* Goes to the journal or syslog in place of lines that it did not take. */
VMCTL_STRUCT (VmctlLostLines, vmctl_lost_lines,
  (const char *, time, TEXT, REQUIRED)
  (const char *, type, TEXT, REQUIRED) /* "lost". */
  (const char *, session, TEXT, NULLABLE)
  (const char *, user, TEXT, NULLABLE)
  (const char *, machine, TEXT, NULLABLE)
  (guint64, count, INT, REQUIRED))
