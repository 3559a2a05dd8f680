/* One entry of a session's log. docs/evidence.md and docs/network.md say what each type means. */
#pragma once

#include "model/network.h"
#include "model/record.h"

typedef enum
{
  VMCTL_EVENT_UNREADABLE, /* Never stored: stands for a line that is no valid entry. */
  VMCTL_EVENT_START,
  VMCTL_EVENT_IMAGE,
  VMCTL_EVENT_POLICY,
  VMCTL_EVENT_SECRET,
  VMCTL_EVENT_SETUP,
  VMCTL_EVENT_KEEP,
  VMCTL_EVENT_LOGIN,
  VMCTL_EVENT_EXEC,
  VMCTL_EVENT_FEED,
  VMCTL_EVENT_FILE,
  VMCTL_EVENT_DNS,
  VMCTL_EVENT_NET,
  VMCTL_EVENT_HTTP,
  VMCTL_EVENT_PUBLISH,
  VMCTL_EVENT_UNPUBLISH,
  VMCTL_EVENT_INBOUND,
  VMCTL_EVENT_LIMIT,
  VMCTL_EVENT_DRIFT,
  VMCTL_EVENT_COPY,
  VMCTL_EVENT_INPUT,
  VMCTL_EVENT_SCREENSHOT,
  VMCTL_EVENT_END,
  VMCTL_EVENT_SEAL,
  VMCTL_EVENT_CLIPBOARD,
  VMCTL_N_EVENT_TYPES,
} VmctlEventType;
extern const char *const vmctl_event_types[];

typedef enum
{
  VMCTL_FROM_HOST,
  VMCTL_FROM_GUEST, /* The entry is only the guest's claim. */
} VmctlEventSource;
extern const char *const vmctl_event_sources[];

/* What happened to a file of the project, the clipboard, a kept file or a login. */
typedef enum
{
  VMCTL_NO_ACTION,
  VMCTL_ACTION_READ,
  VMCTL_ACTION_CHANGED,
  VMCTL_ACTION_REFUSED,
  VMCTL_ACTION_SET,
  VMCTL_ACTION_RESTORED,
  VMCTL_ACTION_GIVEN,
  VMCTL_ACTION_SAVED,
  VMCTL_ACTION_REMOVED,
  VMCTL_ACTION_SET_ASIDE,
  VMCTL_ACTION_IGNORED,
  VMCTL_ACTION_FAILED,
  VMCTL_ACTION_ON_THE_HOST,
  VMCTL_ACTION_IN_THE_GUEST,
  VMCTL_ACTION_GRANTED,
  VMCTL_ACTION_SIGNED_IN,
  VMCTL_ACTION_REFRESHED,
  VMCTL_ACTION_CAUGHT_UP,
  VMCTL_ACTION_REJECTED,
} VmctlAction;
extern const char *const vmctl_actions[];

typedef enum
{
  VMCTL_LIMIT_LOG,
  VMCTL_LIMIT_RECORDING,
  VMCTL_LIMIT_SCREENSHOTS,
  VMCTL_LIMIT_TIMEOUT,
  VMCTL_LIMIT_MEMORY,
  VMCTL_LIMIT_DISK,
  VMCTL_LIMIT_FREE_SPACE,
  VMCTL_LIMIT_PROJECT_QUOTA,
  VMCTL_LIMIT_NET_QUOTA,
} VmctlLimit;
extern const char *const vmctl_limits[];

typedef enum
{
  VMCTL_FEED_INCOMPLETE,
  VMCTL_FEED_STOPPED,
} VmctlFeedState;
extern const char *const vmctl_feed_states[];

/* What ties a line into the log. It is read even from a line that is no valid entry. */
typedef struct
{
  gint64 format;    /* Only in the first line. */
  const char *prev; /* The digest of the line before. */
} VmctlChainLink;
VMCTL_DECLARE_TYPE (VmctlChainLink, vmctl_chain_link)

/* The table in event.c says which members each type has. The others are not copied or freed, so
 * leave them 0. */
typedef struct
{
  VmctlEventType type;
  VmctlEventSource source; /* The log sets these three. */
  const char *time;
  VmctlChainLink link;

  VmctlSessionStart start;
  VmctlImageDigests image;
  VmctlSessionEnd end;
  VmctlSeal seal;

  /* Of several types. */
  VmctlAction action;
  const char *path, *from, *name, *digest, *reason, *detail;
  guint64 count;

  /* Of the network. */
  const char *host, *protocol, *rule, *since;
  const char *fix; /* The rule that would allow what was denied. */
  guint16 port, host_port;
  VmctlDecision verdict;
  guint64 bytes_sent, bytes_received;
  GPtrArray *rules; /* Of VmctlPolicyRule. */
  const char *const *hosts;

  /* Of a request. A failed handshake has no method, path, status or secrets. */
  const char *method, *flag;
  VmctlMaybe status;
  const char *const *secrets;
  gboolean refused, beyond_login;

  /* Of a program: the host's entries have "root", and the guest's have the members after it. */
  const char *const *argv;
  VmctlMaybe root, uid, pid, ppid;
  const char *program, *folder;
  gboolean truncated;

  gboolean append; /* Of a setup. */
  guint64 size;
  VmctlLimit limit;
  gint64 value; /* Of the limit, in bytes or seconds. */
  VmctlFeedState state;
  const char *part;  /* Of a drift. */
  const char *input; /* An input's "action", such as "click". */
  gint64 number;     /* Of a screenshot. */
} VmctlEvent;
VMCTL_DECLARE_TYPE (VmctlEvent, vmctl_event)

/* What the gateway, the injector and the keeper send. */
typedef struct
{
  const VmctlEvent *event; /* NULL says that the jail is ready, or has finished a request. */
  const char *policy;      /* From the gateway: the policy that it holds. */
} VmctlJailReport;
VMCTL_DECLARE_TYPE (VmctlJailReport, vmctl_jail_report)
