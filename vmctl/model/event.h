/* One entry of a session's log. docs/evidence.md, docs/network.md and docs/conversation.md say what
 * each type means. */
#pragma once
/* clang-format off */

#include "model/conversation.h"
#include "model/network.h"
#include "model/record.h"

VMCTL_ENUM (VmctlEventType, vmctl_event_types,
  (VMCTL_EVENT_UNREADABLE, "") /* Never stored: stands for a line that is no valid entry. */
  (VMCTL_EVENT_START, "start")
  (VMCTL_EVENT_IMAGE, "image")
  (VMCTL_EVENT_POLICY, "policy")
  (VMCTL_EVENT_SECRET, "secret")
  (VMCTL_EVENT_SETUP, "setup")
  (VMCTL_EVENT_KEEP, "keep")
  (VMCTL_EVENT_LOGIN, "login")
  (VMCTL_EVENT_EXEC, "exec")
  (VMCTL_EVENT_FEED, "feed")
  (VMCTL_EVENT_FILE, "file")
  (VMCTL_EVENT_DNS, "dns")
  (VMCTL_EVENT_NET, "net")
  (VMCTL_EVENT_HTTP, "http")
  (VMCTL_EVENT_PUBLISH, "publish")
  (VMCTL_EVENT_UNPUBLISH, "unpublish")
  (VMCTL_EVENT_INBOUND, "inbound")
  (VMCTL_EVENT_LIMIT, "limit")
  (VMCTL_EVENT_DRIFT, "drift")
  (VMCTL_EVENT_COPY, "copy")
  (VMCTL_EVENT_INPUT, "input")
  (VMCTL_EVENT_SCREENSHOT, "screenshot")
  (VMCTL_EVENT_END, "end")
  (VMCTL_EVENT_SEAL, "seal")
  (VMCTL_EVENT_CLIPBOARD, "clipboard")
  (VMCTL_EVENT_TALK, "talk")
  (VMCTL_EVENT_USAGE, "usage")
  (VMCTL_EVENT_SSH, "ssh"))
#define VMCTL_N_EVENT_TYPES (G_N_ELEMENTS (vmctl_event_types) - 1)

VMCTL_ENUM (VmctlEventSource, vmctl_event_sources,
  (VMCTL_FROM_HOST, "host")
  (VMCTL_FROM_GUEST, "guest")) /* The entry is only the guest's claim. */

/* What happened to a file of the project, the clipboard, a kept file or a login. */
VMCTL_ENUM (VmctlAction, vmctl_actions,
  (VMCTL_NO_ACTION, "")
  (VMCTL_ACTION_READ, "read")
  (VMCTL_ACTION_CHANGED, "changed")
  (VMCTL_ACTION_HELD, "held")
  (VMCTL_ACTION_TAKEN_BACK, "taken back")
  (VMCTL_ACTION_APPLIED, "applied")
  (VMCTL_ACTION_REFUSED, "refused")
  (VMCTL_ACTION_SET, "set")
  (VMCTL_ACTION_RESTORED, "restored")
  (VMCTL_ACTION_GIVEN, "given")
  (VMCTL_ACTION_SAVED, "saved")
  (VMCTL_ACTION_REMOVED, "removed")
  (VMCTL_ACTION_SET_ASIDE, "set aside")
  (VMCTL_ACTION_IGNORED, "ignored")
  (VMCTL_ACTION_FAILED, "failed")
  (VMCTL_ACTION_ON_THE_HOST, "on the host")
  (VMCTL_ACTION_IN_THE_GUEST, "in the guest")
  (VMCTL_ACTION_GRANTED, "granted")
  (VMCTL_ACTION_SIGNED_IN, "signed in")
  (VMCTL_ACTION_REFRESHED, "refreshed")
  (VMCTL_ACTION_CAUGHT_UP, "caught up")
  (VMCTL_ACTION_REJECTED, "rejected"))

VMCTL_ENUM (VmctlLimit, vmctl_limits,
  (VMCTL_LIMIT_LOG, "log")
  (VMCTL_LIMIT_RECORDING, "recording")
  (VMCTL_LIMIT_SCREENSHOTS, "screenshots")
  (VMCTL_LIMIT_TIMEOUT, "timeout")
  (VMCTL_LIMIT_MEMORY, "memory")
  (VMCTL_LIMIT_DISK, "disk")
  (VMCTL_LIMIT_FREE_SPACE, "free-space")
  (VMCTL_LIMIT_PROJECT_QUOTA, "project-quota")
  (VMCTL_LIMIT_NET_QUOTA, "net-quota"))

VMCTL_ENUM (VmctlFeedState, vmctl_feed_states,
  (VMCTL_FEED_INCOMPLETE, "incomplete")
  (VMCTL_FEED_STOPPED, "stopped"))

/* What ties a line into the log. It is read even from a line that is no valid entry. */
VMCTL_STRUCT (VmctlChainLink, vmctl_chain_link,
  (gint64, format, INT, OPTIONAL) /* Only in the first line. */
  (const char *, prev, TEXT, NULLABLE, UNMASKED)) /* The digest of the line before. */

/* A row's .when says which types have the member. In the others it is not copied or freed, so leave
 * it 0. `vmctl session log` shows the members in this order. The log sets the time, the source,
 * the origin and the link. */
VMCTL_STRUCT (VmctlEvent, vmctl_event,
  (VmctlEventType, type, TAG (vmctl_event_types), REQUIRED)
  (const char *, time, TEXT, OPTIONAL, UNMASKED)
  (VmctlEventSource, source, ENUM (vmctl_event_sources), REQUIRED)
  (VmctlSessionStart, start, INLINE (vmctl_session_start), REQUIRED, .when = IN (START))
  (VmctlImageDigests, image, INLINE (vmctl_image_digests), REQUIRED, .when = IN (IMAGE))
  (VmctlSessionEnd, end, INLINE (vmctl_session_end), REQUIRED, .when = IN (END))
  (VmctlSeal, seal, INLINE (vmctl_seal), REQUIRED, .when = IN (SEAL))
  (GPtrArray *, rules, LIST (vmctl_policy_rule), REQUIRED, .when = IN (POLICY))
  (VmctlMandate *, mandate, STRUCT (vmctl_mandate), OPTIONAL, .when = IN (POLICY),
   .key = "computer_policy")
  (guint16, host_port, INT, REQUIRED, .when = IN_PORTS)
  (const char *, host, BYTES, REQUIRED, .when = IN_TALLIES | IN (HTTP) | IN (USAGE),
   .optional_when = IN (LOGIN))
  (guint16, port, INT, REQUIRED, .when = IN_CONNECTIONS | IN_PORTS | IN (HTTP),
   .optional_when = IN (LOGIN))
  (VmctlRole, role, ENUM (vmctl_roles), REQUIRED, .when = IN (TALK))
  (const char *, tool, TEXT, OPTIONAL, .when = IN (TALK))
  (const char *, call, TEXT, OPTIONAL, .when = IN (TALK)) /* The id that a call and its result share. */
  (const char *, model, TEXT, OPTIONAL, .when = IN (USAGE))
  (VmctlTokens, tokens, INLINE (vmctl_tokens), REQUIRED, .when = IN (USAGE))
  /* The reply is to one of the agent's own errands, whose words are not logged. */
  (gboolean, side, BOOL, OPTIONAL, .when = IN (USAGE))
  (const char *, record, TEXT, OPTIONAL, .when = IN (DNS)) /* As "SRV"; NULL for an address. */
  (const char *, protocol, TEXT, REQUIRED, .when = IN_CONNECTIONS)
  (VmctlDecision, verdict, ENUM (vmctl_decisions), REQUIRED, .when = IN_TALLIES)
  (const char *, rule, BYTES, NULLABLE, .when = IN_TALLIES, .optional_when = IN (HTTP))
  (const char *, name, BYTES, REQUIRED, .when = IN (SECRET), .optional_when = IN (KEEP))
  (const char *const *, hosts, STRV, REQUIRED, .when = IN (SECRET))
  (const char *, from, BYTES, NULLABLE, .when = IN (SECRET) | IN (COPY))
  /* A failed handshake has no method, path, status or secrets. */
  (const char *, method, TEXT, OPTIONAL, .when = IN (HTTP))
  (const char *, path, BYTES, REQUIRED, .when = IN (SETUP) | IN (KEEP) | IN (FILE) | IN (COPY),
   .optional_when = IN (HTTP) | IN (TALK))
  (const char *, text, TEXT, OPTIONAL, .when = IN (TALK))
  (VmctlAction, action, ENUM (vmctl_actions), REQUIRED,
   .when = IN (KEEP) | IN (FILE) | IN (LOGIN) | IN (CLIPBOARD))
  (const char *, input, TEXT, REQUIRED, .when = IN (INPUT), .key = "action", UNMASKED)
  (VmctlMaybe, status, MAYBE_INT, OPTIONAL, .when = IN (HTTP))
  (const char *const *, secrets, STRV, IF_SET, .when = IN (HTTP))
  (const char *, flag, BYTES, NULLABLE, .when = IN (HTTP))
  (gboolean, append, BOOL, REQUIRED, .when = IN (SETUP))
  (guint64, size, INT, REQUIRED, .when = IN (SETUP))
  (const char *, digest, TEXT, REQUIRED, .when = IN (SETUP) | IN (SCREENSHOT),
   .optional_when = IN (KEEP), UNMASKED)
  (gint64, number, INT, REQUIRED, .when = IN (SCREENSHOT))
  (VmctlFeedState, state, ENUM (vmctl_feed_states), REQUIRED, .when = IN (FEED))
  (const char *, reason, BYTES, NULLABLE, .when = IN_TALLIES | IN (HTTP),
   .optional_when = IN (KEEP) | IN (FILE) | IN (LOGIN) | IN (FEED) | IN (TALK))
  /* Programs do without what the lookup did not get, so no summary lists it. */
  (gboolean, harmless, BOOL, OPTIONAL, .when = IN (DNS))
  (gboolean, refused, BOOL, OPTIONAL, .when = IN (HTTP))
  (gboolean, beyond_login, BOOL, OPTIONAL, .when = IN (HTTP))
  /* Why a key did not go into a request that had its stand-in. */
  (const char *, notice, BYTES, OPTIONAL, .when = IN (HTTP))
  /* The rule that would allow it. After a failed handshake, the rule that avoids inspection. */
  (const char *, fix, BYTES, NULLABLE, .when = IN_TALLIES, .optional_when = IN (HTTP))
  (const char *, since, TEXT, REQUIRED, .when = IN_TALLIES, .optional_when = IN (HTTP))
  (guint64, count, INT, REQUIRED, .when = IN_TALLIES | IN (CLIPBOARD),
   .optional_when = IN (FEED) | IN (HTTP) | IN (USAGE))
  (guint64, bytes_sent, INT, REQUIRED, .when = IN_CONNECTIONS)
  (guint64, bytes_received, INT, REQUIRED, .when = IN_CONNECTIONS)
  /* The host's entries about a program have "root", and the guest's have the members after it. */
  (const char *const *, argv, STRV, REQUIRED, .when = IN (EXEC))
  (VmctlMaybe, root, MAYBE_BOOL, OPTIONAL, .when = IN (EXEC))
  (gboolean, truncated, BOOL, OPTIONAL, .when = IN (EXEC) | IN (TALK))
  (const char *, program, BYTES, OPTIONAL, .when = IN (EXEC))
  (const char *, folder, BYTES, OPTIONAL, .when = IN (EXEC))
  (VmctlMaybe, uid, MAYBE_INT, OPTIONAL, .when = IN (EXEC))
  (VmctlMaybe, pid, MAYBE_INT, OPTIONAL, .when = IN (EXEC))
  (VmctlMaybe, ppid, MAYBE_INT, OPTIONAL, .when = IN (EXEC))
  (VmctlLimit, limit, ENUM (vmctl_limits), REQUIRED, .when = IN (LIMIT))
  (gint64, value, INT, REQUIRED, .when = IN (LIMIT)) /* In bytes or seconds. */
  (const char *, part, TEXT, REQUIRED, .when = IN (DRIFT))
  (const char *, detail, BYTES, OPTIONAL,
   .when = IN (DRIFT) | IN (INPUT) | IN (SSH) | IN (UNREADABLE))
  /* The digest of all the lines before the seal, for checking them with no vmctl. */
  (const char *, log, TEXT, OPTIONAL, .when = IN (SEAL), UNMASKED)
  /* The fingerprint of the key that signs, so that the line's digest stands for that too. */
  (const char *, key, TEXT, OPTIONAL, .when = IN (SEAL), UNMASKED)
  /* The line's origin, which no line of 0.1.0 has. A start has the last two in its own members. */
  (const char *, session, TEXT, OPTIONAL, UNMASKED)
  (const char *, user, BYTES, OPTIONAL, .when = ~IN (START), UNMASKED)
  (const char *, machine, BYTES, OPTIONAL, .when = ~IN (START), UNMASKED)
  (VmctlChainLink, link, INLINE (vmctl_chain_link), REQUIRED))

/* Wherever room for "http" entries is limited, each class has its own, so that thousands of
 * downloads can't crowd out one refusal. */
typedef enum
{
  VMCTL_REQUEST_READ, /* It was passed on, and nothing about it stands out. */
  VMCTL_REQUEST_WRITE,
  VMCTL_REQUEST_FAILED,
  VMCTL_REQUEST_REFUSED,
  VMCTL_REQUEST_FLAGGED,
  VMCTL_N_REQUEST_CLASSES,
} VmctlRequestClass;

VmctlRequestClass vmctl_event_classify_request (const VmctlEvent *event);
/* Whether a request may send or change something, or was refused as the start of that. */
gboolean vmctl_event_may_write (const VmctlEvent *event);
/* Whether a request was refused for more than a credential or a login, which are flagged apart. */
gboolean vmctl_event_is_denied_request (const VmctlEvent *event);

/* What the gateway, the injector and the keeper send. */
VMCTL_STRUCT (VmctlJailReport, vmctl_jail_report,
  /* NULL says that the jail is ready, or has finished a request. */
  (const VmctlEvent *, event, STRUCT (vmctl_event), OPTIONAL)
  (const char *, policy, TEXT, OPTIONAL)) /* From the gateway: the policy that it holds. */
