/* The table of a log entry. */
#include "model/event.h"

#include "model/table.h"

const char *const vmctl_event_types[] = {
  "",      "start", "image", "policy",     "secret", "setup",   "keep",      "login",   "exec",
  "feed",  "file",  "dns",   "net",        "http",   "publish", "unpublish", "inbound", "limit",
  "drift", "copy",  "input", "screenshot", "end",    "seal",    "clipboard", NULL
};
const char *const vmctl_event_sources[] = { "host", "guest", NULL };
const char *const vmctl_actions[] = {
  "",        "read",      "changed",   "refused",   "set",      "restored",    "given",
  "saved",   "removed",   "set aside", "ignored",   "failed",   "on the host", "in the guest",
  "granted", "signed in", "refreshed", "caught up", "rejected", NULL
};
const char *const vmctl_limits[] = { "log",  "recording",  "screenshots",   "timeout",   "memory",
                                     "disk", "free-space", "project-quota", "net-quota", NULL };
const char *const vmctl_feed_states[] = { "incomplete", "stopped", NULL };

VMCTL_DEFINE_TYPE (VmctlChainLink, vmctl_chain_link, FIELD (VmctlChainLink, format, INT, OPTIONAL),
                   FIELD (VmctlChainLink, prev, TEXT, NULLABLE, .marks = VMCTL_UNMASKED))

#define OF(type) ON (VMCTL_EVENT_##type)
#define CONNECTION (OF (NET) | OF (INBOUND))
#define TALLY (OF (DNS) | CONNECTION)
#define PORTS (OF (PUBLISH) | OF (UNPUBLISH))
#define FOR(types, ...) FIELD (VmctlEvent, __VA_ARGS__, .when = (types))

/* `vmctl session log` shows an entry's members in this order. A member has two rows where types
 * differ in its place or its presence. */
VMCTL_DEFINE_TYPE (
    VmctlEvent, vmctl_event, FIELD (VmctlEvent, time, TEXT, OPTIONAL, .marks = VMCTL_UNMASKED),
    FIELD (VmctlEvent, type, TAG, REQUIRED, .names = vmctl_event_types),
    FIELD (VmctlEvent, source, ENUM, REQUIRED, .names = vmctl_event_sources),
    FOR (OF (START), start, INLINE, REQUIRED, .type = &vmctl_session_start_type),
    FOR (OF (IMAGE), image, INLINE, REQUIRED, .type = &vmctl_image_digests_type),
    FOR (OF (END), end, INLINE, REQUIRED, .type = &vmctl_session_end_type),
    FOR (OF (SEAL), seal, INLINE, REQUIRED, .type = &vmctl_seal_type),
    FOR (OF (POLICY), rules, LIST, REQUIRED, .type = &vmctl_policy_rule_type),
    FOR (PORTS, host_port, INT, REQUIRED), FOR (TALLY | OF (HTTP), host, BYTES, REQUIRED),
    FOR (OF (LOGIN), host, BYTES, OPTIONAL),
    FOR (CONNECTION | PORTS | OF (HTTP), port, INT, REQUIRED),
    FOR (OF (LOGIN), port, INT, OPTIONAL), FOR (CONNECTION, protocol, TEXT, REQUIRED),
    FOR (TALLY, verdict, ENUM, REQUIRED, .names = vmctl_decisions),
    FOR (TALLY, rule, BYTES, NULLABLE), FOR (OF (SECRET), name, TEXT, REQUIRED),
    FOR (OF (SECRET), hosts, STRV, REQUIRED), FOR (OF (SECRET) | OF (COPY), from, BYTES, NULLABLE),
    FOR (OF (HTTP), method, TEXT, OPTIONAL), FOR (OF (HTTP), path, BYTES, OPTIONAL),
    FOR (OF (SETUP) | OF (KEEP) | OF (FILE) | OF (COPY), path, BYTES, REQUIRED),
    FOR (OF (KEEP) | OF (FILE) | OF (LOGIN) | OF (CLIPBOARD), action, ENUM, REQUIRED,
         .names = vmctl_actions),
    FOR (OF (INPUT), input, TEXT, REQUIRED, .key = "action", .marks = VMCTL_UNMASKED),
    FOR (OF (HTTP), status, MAYBE_INT, OPTIONAL), FOR (OF (HTTP), secrets, STRV, IF_SET),
    FOR (OF (HTTP), flag, BYTES, NULLABLE), FOR (OF (SETUP), append, BOOL, REQUIRED),
    FOR (OF (SETUP), size, INT, REQUIRED),
    FOR (OF (SETUP) | OF (SCREENSHOT), digest, TEXT, REQUIRED, .marks = VMCTL_UNMASKED),
    FOR (OF (KEEP), digest, TEXT, OPTIONAL, .marks = VMCTL_UNMASKED),
    FOR (OF (KEEP), name, BYTES, OPTIONAL), FOR (OF (SCREENSHOT), number, INT, REQUIRED),
    FOR (OF (FEED), state, ENUM, REQUIRED, .names = vmctl_feed_states),
    FOR (TALLY | OF (HTTP), reason, BYTES, NULLABLE),
    FOR (OF (KEEP) | OF (FILE) | OF (LOGIN) | OF (FEED), reason, BYTES, OPTIONAL),
    FOR (OF (HTTP), refused, BOOL, OPTIONAL), FOR (OF (HTTP), beyond_login, BOOL, OPTIONAL),
    FOR (TALLY, fix, BYTES, NULLABLE), FOR (TALLY, since, TEXT, REQUIRED),
    FOR (TALLY | OF (CLIPBOARD), count, INT, REQUIRED), FOR (OF (FEED), count, INT, OPTIONAL),
    FOR (CONNECTION, bytes_sent, INT, REQUIRED), FOR (CONNECTION, bytes_received, INT, REQUIRED),
    FOR (OF (EXEC), argv, STRV, REQUIRED), FOR (OF (EXEC), root, MAYBE_BOOL, OPTIONAL),
    FOR (OF (EXEC), truncated, BOOL, OPTIONAL), FOR (OF (EXEC), program, BYTES, OPTIONAL),
    FOR (OF (EXEC), folder, BYTES, OPTIONAL), FOR (OF (EXEC), uid, MAYBE_INT, OPTIONAL),
    FOR (OF (EXEC), pid, MAYBE_INT, OPTIONAL), FOR (OF (EXEC), ppid, MAYBE_INT, OPTIONAL),
    FOR (OF (LIMIT), limit, ENUM, REQUIRED, .names = vmctl_limits),
    FOR (OF (LIMIT), value, INT, REQUIRED), FOR (OF (DRIFT), part, TEXT, REQUIRED),
    FOR (OF (DRIFT) | OF (INPUT) | OF (UNREADABLE), detail, BYTES, OPTIONAL),
    FIELD (VmctlEvent, link, INLINE, REQUIRED, .type = &vmctl_chain_link_type))

VMCTL_DEFINE_TYPE (VmctlJailReport, vmctl_jail_report,
                   FIELD (VmctlJailReport, event, STRUCT, OPTIONAL, .type = &vmctl_event_type),
                   FIELD (VmctlJailReport, policy, TEXT, OPTIONAL))
