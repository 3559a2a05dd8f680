/* Tells the host of every program that is executed. The kernel's audit records have the arguments
 * as they were at that moment, which /proc no longer has for a program that ends quickly.
 * evidence/feed.h has the format. */
#include "guest/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/netlink.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_RECORD 16384
#define MAX_EVENT 32768
/* The records of events on different CPUs interleave. */
#define OPEN_EVENTS 256
#define BACKLOG 8192
#define SOCKET_BYTES (64 << 20)
#define LOCKED 2
#define LAST_WORD "vmctl-feed-ends"
#define I386_EXECVE 11
#define I386_EXECVEAT 358

typedef struct
{
  unsigned long serial;
  VmctlBuffer fields;
  bool has_arguments;
  bool cut;
} Event;

/* The kernel acts on a request at once, and answers only if it fails. */
static void
request (int audit, uint16_t type, const void *body, size_t size)
{
  struct nlmsghdr header = { (uint32_t) NLMSG_LENGTH (size), type, NLM_F_REQUEST };
  struct iovec parts[] = { { &header, sizeof header }, { (void *) body, size } };

  sendmsg (audit, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0);
}

static void
watch_calls (int audit, uint32_t architecture, unsigned one, unsigned other)
{
  struct audit_rule_data rule = { AUDIT_FILTER_EXIT,
                                  AUDIT_ALWAYS,
                                  2,
                                  .fields = { AUDIT_ARCH, AUDIT_SUCCESS },
                                  .values = { architecture, 1 },
                                  .fieldflags = { AUDIT_EQUAL, AUDIT_EQUAL } };

  rule.mask[one / 32] |= 1u << one % 32;
  rule.mask[other / 32] |= 1u << other % 32;
  request (audit, AUDIT_ADD_RULE, &rule, sizeof rule);
}

static void
leave_out (int audit, uint32_t type)
{
  struct audit_rule_data rule = {
    AUDIT_FILTER_EXCLUDE,        AUDIT_NEVER,        1,
    .fields = { AUDIT_MSGTYPE }, .values = { type }, .fieldflags = { AUDIT_EQUAL }
  };

  request (audit, AUDIT_ADD_RULE, &rule, sizeof rule);
}

static int
open_audit (bool is_rehearsal)
{
  int audit = socket (AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_AUDIT);
  struct audit_status reader = { AUDIT_STATUS_PID | AUDIT_STATUS_BACKLOG_LIMIT,
                                 .pid = (uint32_t) getpid (), .backlog_limit = BACKLOG };
  /* Locks the audit rules, so that not even root can change them before the next boot. */
  struct audit_status lock = { AUDIT_STATUS_ENABLED, .enabled = is_rehearsal ? 1 : LOCKED };
  static bool has_rules;

  setsockopt (audit, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ SOCKET_BYTES }, sizeof (int));
  request (audit, AUDIT_SET, &reader, sizeof reader);
  if (!has_rules)
    {
      leave_out (audit, AUDIT_PATH);
      leave_out (audit, AUDIT_PROCTITLE);
      watch_calls (audit, AUDIT_ARCH_X86_64, SYS_execve, SYS_execveat);
      watch_calls (audit, AUDIT_ARCH_I386, I386_EXECVE, I386_EXECVEAT);
      has_rules = true;
    }
  request (audit, AUDIT_SET, &lock, sizeof lock);
  return audit;
}

/* Decodes an audit value in place: plain text is in quotes, and any other in hexadecimal. */
static char *
decode (char *value)
{
  size_t length = strlen (value);

  if (length >= 2 && value[0] == '"')
    {
      value[length - 1] = '\0';
      return value + 1;
    }
  if (strspn (value, "0123456789ABCDEF") != length)
    return value;
  for (size_t i = 0; i < length / 2; i++)
    value[i] = (char) strtol ((char[]){ value[2 * i], value[2 * i + 1], '\0' }, NULL, 16);
  value[length / 2] = '\0';
  return value;
}

/* The keys are "a1", or "a1[0]", "a1[1]" and so on for the pieces of a long one. */
static void
add_argument (Event *event, const char *key, const char *text)
{
  const char *piece = strchr (key, '[');

  event->has_arguments = true;
  event->cut |= vmctl_buffer_bytes (&event->fields).size + strlen (text) > MAX_EVENT;
  if (!event->cut)
    vmctl_fields_add (&event->fields, piece != NULL && piece[1] != '0' ? "more" : "arg", text);
}

static void
add_record (Event *event, int type, char *words)
{
  for (char *key = strsep (&words, " "); key != NULL; key = strsep (&words, " "))
    {
      char *value = strchr (key, '=');

      if (value == NULL)
        continue;
      *value++ = '\0';
      if (type == AUDIT_EXECVE && strcmp (key, "argc") != 0 && strstr (key, "_len") == NULL)
        add_argument (event, key, decode (value));
      else if (strcmp (key, "exe") == 0 || strcmp (key, "cwd") == 0)
        vmctl_fields_add (&event->fields, key, decode (value));
      else if (strcmp (key, "pid") == 0 || strcmp (key, "ppid") == 0 || strcmp (key, "euid") == 0)
        vmctl_fields_add (&event->fields, key, value);
    }
}

static void
send_fields (int host, VmctlBuffer *fields, const char *key, int64_t number)
{
  vmctl_autobuffer VmctlBuffer frame = { 0 };

  vmctl_fields_add_number (fields, key, number);
  vmctl_frame_append (&frame, &(VmctlFrame){ VMCTL_FRAME_DATA, 0, vmctl_buffer_bytes (fields) });

  VmctlBytes bytes = vmctl_buffer_bytes (&frame);

  if (write (host, bytes.data, bytes.size) != (ssize_t) bytes.size)
    _exit (1);
}

/* @text is "audit(TIME:SERIAL): KEY=VALUE...". */
static void
take_record (Event *events, int type, char *text, int host)
{
  char *rest = strchr (text, ':');

  if (rest == NULL)
    return;

  unsigned long serial = strtoul (rest + 1, &rest, 10);
  Event *event = &events[serial % OPEN_EVENTS];

  if (event->has_arguments && (type == AUDIT_EOE || event->serial != serial))
    send_fields (host, &event->fields, "cut", event->cut || event->serial != serial);
  if (type == AUDIT_EOE || event->serial != serial)
    {
      vmctl_buffer_clear (&event->fields);
      *event = (Event){ serial };
    }
  add_record (event, type, rest);
}

/* When the host has finished, a message of our own goes through the kernel's queue, behind every
 * record so far. Then the kernel is asked how many it has lost. */
static _Noreturn void
relay (int audit, int host)
{
  static Event events[OPEN_EVENTS];
  static union
  {
    struct nlmsghdr header;
    char bytes[MAX_RECORD + 1];
  } message;
  struct pollfd fds[] = { { audit, POLLIN }, { host, POLLIN } };
  char *body = message.bytes + NLMSG_HDRLEN;

  while (poll (fds, 2, -1) > 0 || errno == EINTR)
    {
      if (fds[1].revents != 0)
        {
          fds[1].fd = -1;
          request (audit, AUDIT_USER, LAST_WORD, sizeof LAST_WORD);
        }

      ssize_t size = recv (audit, message.bytes, MAX_RECORD, MSG_DONTWAIT);
      int type = message.header.nlmsg_type;

      if (size < NLMSG_HDRLEN)
        continue;
      message.bytes[size] = '\0';
      if (type == AUDIT_SYSCALL || type == AUDIT_EXECVE || type == AUDIT_CWD || type == AUDIT_EOE)
        take_record (events, type, body, host);
      else if (type == AUDIT_USER && fds[1].fd < 0 && strstr (body, LAST_WORD) != NULL)
        request (audit, AUDIT_GET, "", 0);
      else if (type == AUDIT_GET)
        send_fields (host, &(VmctlBuffer){ 0 }, "lost",
                     ((struct audit_status *) NLMSG_DATA (&message.header))->lost);
      if (type == AUDIT_GET || type == NLMSG_ERROR)
        break;
    }
  _exit (0);
}

/* The rules are in place before any later call, and so before the first command. A rehearsal leaves
 * them open to the feed that follows it. */
bool
exec_feed_start (Call *call)
{
  uint32_t stream = (uint32_t) vmctl_fields_number (call->fields, "stream");
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return call_fail (call, "can't start the feed");

  int audit = open_audit (strcmp (vmctl_fields_get (call->fields, "op"), "feed") != 0);

  /* The relay gets a process of its own, so that it may block. */
  if (audit >= 0 && fork () == 0)
    {
      dup2 (audit, STDIN_FILENO);
      dup2 (ends[1], STDOUT_FILENO);
      closefrom (STDERR_FILENO + 1);
      relay (STDIN_FILENO, STDOUT_FILENO);
    }
  close (audit);
  close (ends[1]);
  vmctl_mux_add_sink (call->guest->mux, stream, ends[0]);
  vmctl_mux_add_source (call->guest->mux, stream + 1, fcntl (ends[0], F_DUPFD_CLOEXEC, 0));
  return true;
}
