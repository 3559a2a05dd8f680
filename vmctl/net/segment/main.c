/* vmctl-segment: sets libslirp up, and runs the loop. */
#include "base/fd.h"
#include "net/segment.h"
#include "net/segment/filter.h"
#include "sandbox/jail.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/un.h>

#define EXPIRY_CHECK_MS 1000

/* libslirp asks to be woken after this long even when it has no timer running. */
#define SLIRP_IDLE_MS 1000u

enum
{
  CARD,
  UPLINK,
  FIRST_DNS_CLIENT
};

static const struct
{
  int slirp;
  short poll;
} poll_flags[] = { { SLIRP_POLL_IN, POLLIN },
                   { SLIRP_POLL_OUT, POLLOUT },
                   { SLIRP_POLL_PRI, POLLPRI },
                   { SLIRP_POLL_ERR, POLLERR },
                   { SLIRP_POLL_HUP, POLLHUP } };

static ssize_t
on_frame_for_guest (const void *frame, size_t size, void *segment)
{
  link_send (segment, frame, size);
  return (ssize_t) size;
}

static int64_t
clock_in_nanoseconds (void *segment)
{
  return g_get_monotonic_time () * 1000;
}

static void
ignore_complaint (const char *message, void *segment)
{
}

static void
ignore_fd (int fd, void *segment)
{
}

static void
ignore_notification (void *segment)
{
}

static Slirp *
start_slirp (Segment *segment)
{
  static const SlirpCb callbacks = {
    .send_packet = on_frame_for_guest,
    .guest_error = ignore_complaint,
    .clock_get_ns = clock_in_nanoseconds,
    .register_poll_fd = ignore_fd,
    .unregister_poll_fd = ignore_fd,
    .notify = ignore_notification,
  };
  /* libslirp forwards only to addresses in its own network, so that network is left at 0/0. */
  SlirpConfig config = { .version = 1,
                         .restricted = 1,
                         .in_enabled = true,
                         .if_mtu = VMCTL_SEGMENT_MTU,
                         .if_mru = VMCTL_SEGMENT_MTU,
                         .disable_host_loopback = true };

  inet_pton (AF_INET, VMCTL_GATEWAY_ADDRESS, &config.vhost);
  config.vnameserver = config.vhost;
  return slirp_new (&config, &callbacks, segment);
}

static int
listen_for_streams (void)
{
  struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SEGMENT_STREAM_SOCKET };
  vmctl_autofd int fd = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

  return bind (fd, (struct sockaddr *) &address, sizeof address) == 0 && listen (fd, SOMAXCONN) == 0
             ? g_steal_fd (&fd)
             : -1;
}

static int
add_poll (int fd, int events, void *data)
{
  GArray *fds = data;
  struct pollfd entry = { .fd = fd };

  for (gsize i = 0; i < G_N_ELEMENTS (poll_flags); i++)
    entry.events = (short) (entry.events | (events & poll_flags[i].slirp ? poll_flags[i].poll : 0));
  g_array_append_val (fds, entry);
  return (int) fds->len - 1;
}

static int
get_revents (int index, void *data)
{
  GArray *fds = data;
  int events = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (poll_flags); i++)
    events |= g_array_index (fds, struct pollfd, index).revents & poll_flags[i].poll
                  ? poll_flags[i].slirp
                  : 0;
  return events;
}

static gboolean
read_uplink (Segment *segment)
{
  g_autoptr (GByteArray) tail = g_byte_array_new ();
  VmctlUplinkRecord record;
  int fd = -1;
  int status = 0;

  while ((status = vmctl_uplink_receive (segment->uplink, &record, tail, &fd)) > 0)
    if (record.type == VMCTL_UPLINK_CAPTURE)
      link_start_capture (segment, fd);
    else if (!resolver_answer (segment, &record, tail))
      filter_answer (segment, &record);
  return status == 0;
}

static gboolean
turn (Segment *segment, GArray *fds, GByteArray *from_card)
{
  int own_timeout = filter_expire (segment) ? EXPIRY_CHECK_MS : -1;
  uint32_t timeout = SLIRP_IDLE_MS;
  guint dns_clients = segment->dns_clients->len;

  g_array_set_size (fds, 0);
  add_poll (segment->card, SLIRP_POLL_IN, fds);
  add_poll (segment->uplink, SLIRP_POLL_IN, fds);
  for (guint i = 0; i < dns_clients; i++)
    {
      const DnsClient *client = segment->dns_clients->pdata[i];

      add_poll (client->waiting_for == 0 ? client->fd : -1, SLIRP_POLL_IN, fds);
    }
  slirp_pollfds_fill (segment->slirp, &timeout, add_poll, fds);

  int ready = poll (&g_array_index (fds, struct pollfd, 0), fds->len,
                    timeout < SLIRP_IDLE_MS ? (int) timeout : own_timeout);

  slirp_pollfds_poll (segment->slirp, ready < 0, get_revents, fds);
  while (dns_clients-- > 0)
    if (get_revents (FIRST_DNS_CLIENT + (int) dns_clients, fds) != 0)
      resolver_read_client (segment, segment->dns_clients->pdata[dns_clients]);
  return (get_revents (UPLINK, fds) == 0 || read_uplink (segment))
         && (get_revents (CARD, fds) == 0 || link_receive (segment, from_card));
}

int
main (void)
{
  Segment segment = { .card = VMCTL_JAIL_FIRST_FD,
                      .uplink = VMCTL_JAIL_FIRST_FD + 1,
                      .streams = listen_for_streams (),
                      .capture = -1 };
  g_autoptr (GArray) fds = g_array_new (FALSE, FALSE, sizeof (struct pollfd));
  g_autoptr (GByteArray) from_card = g_byte_array_new ();

  signal (SIGPIPE, SIG_IGN);
  vmctl_raise_descriptor_limit ();
  segment.slirp = start_slirp (&segment);
  if (segment.streams < 0 || segment.slirp == NULL)
    {
      perror ("can't set up the segment");
      return 1;
    }
  segment.flows = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  resolver_init (&segment);
  while (turn (&segment, fds, from_card))
    ;
  return 0;
}
