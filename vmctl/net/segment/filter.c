/* Sorts the guest's frames. A SYN is held until the outside has decided, and libslirp is told of a
 * destination only while a connection to it is being opened. */
#include "net/segment/filter.h"

#include "base/fd.h"
#include "net/segment.h"
#include "net/segment/dns.h"

#include <netinet/ip_icmp.h>
#include <sys/socket.h>

#define HANDSHAKE_SECONDS 30
#define MAX_SYN_SIZE 256

typedef struct
{
  gint64 key;
  guint32 id;
  guint8 syn[MAX_SYN_SIZE];
  Packet packet;  /* Points into syn. */
  gint64 expires; /* 0 until the outside has approved. */
} Flow;

static gboolean
is_address (const VmctlAddress *address, const char *text)
{
  VmctlAddress other;

  return vmctl_address_parse (text, &other) && memcmp (address, &other, sizeof other) == 0;
}

static gboolean
is_dns (const Packet *packet)
{
  return packet->port == DNS_PORT && is_address (&packet->destination, VMCTL_RESOLVER_ADDRESS);
}

static struct in_addr
destination_of (const Packet *packet)
{
  struct in_addr address;

  memcpy (&address, packet->destination.bytes + 12, sizeof address);
  return address;
}

/* The guest has one address, so its port and the destination identify a connection. */
static gint64
key_of (const Packet *packet)
{
  return (gint64) ((guint64) destination_of (packet).s_addr << 32 | (guint64) packet->port << 16
                   | packet->source_port);
}

static void
tell_outside (Segment *segment, VmctlUplinkType type, guint32 id, const Packet *packet,
              const char *name, int fd)
{
  VmctlUplinkRecord record = {
    .type = type, .id = id, .address = packet->destination, .port = packet->port
  };

  g_strlcpy (record.name, name, sizeof record.name);
  vmctl_uplink_send (segment->uplink, &record, fd);
}

/* The destination is known to libslirp only for the moment that it handles a frame of the
 * handshake. libslirp connects to the stream socket when the guest completes the handshake. */
static void
pass_handshake (Segment *segment, Flow *flow, const Packet *packet)
{
  struct in_addr address = destination_of (packet);

  slirp_add_unix (segment->slirp, SEGMENT_STREAM_SOCKET, &address, packet->port);
  slirp_input (segment->slirp, packet->frame, (int) packet->size);
  slirp_remove_guestfwd (segment->slirp, destination_of (packet), packet->port);

  vmctl_autofd int stream = accept4 (segment->streams, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

  if (stream < 0)
    return;
  if (is_dns (packet))
    resolver_add_client (segment, g_steal_fd (&stream));
  else
    tell_outside (segment, VMCTL_UPLINK_ESTABLISHED, flow->id, packet, "", stream);
  g_hash_table_remove (segment->flows, &flow->key);
}

static void
approve (Segment *segment, Flow *flow)
{
  flow->expires = vmctl_deadline (HANDSHAKE_SECONDS);
  pass_handshake (segment, flow, &flow->packet);
}

static void
open_flow (Segment *segment, const Packet *syn)
{
  if (g_hash_table_size (segment->flows) >= VMCTL_MAX_CONNECTIONS || syn->size > MAX_SYN_SIZE)
    {
      tell_outside (segment, VMCTL_UPLINK_DROPPED, 0, syn, "tcp", -1);
      link_reply (segment, packet_reset (syn));
      return;
    }

  Flow *flow = g_new0 (Flow, 1);

  flow->key = key_of (syn);
  flow->id = ++segment->last_id;
  memcpy (flow->syn, syn->frame, syn->size);
  flow->packet = packet_parse (flow->syn, syn->size);
  g_hash_table_insert (segment->flows, &flow->key, flow);
  if (is_dns (syn))
    approve (segment, flow);
  else
    tell_outside (segment, VMCTL_UPLINK_CONNECT, flow->id, syn, "", -1);
}

static void
filter_tcp (Segment *segment, const Packet *packet)
{
  gint64 key = key_of (packet);
  Flow *flow = g_hash_table_lookup (segment->flows, &key);

  if (flow != NULL && flow->expires != 0)
    pass_handshake (segment, flow, packet);
  else if (flow == NULL && packet->is_syn)
    open_flow (segment, packet);
  else if (flow == NULL)
    slirp_input (segment->slirp, packet->frame, (int) packet->size);
}

/* The reply makes the sender fail at once, instead of waiting. */
static void
refuse (Segment *segment, const Packet *packet)
{
  static const char *const protocols[] = { [PACKET_TCP] = "tcp",
                                           [PACKET_UDP] = "udp",
                                           [PACKET_ICMP] = "icmp",
                                           [PACKET_OTHER_IP] = "ip",
                                           [PACKET_IPV6] = "ipv6" };
  gboolean is_icmp_error =
      packet->kind == PACKET_ICMP
      && (packet->transport == packet->frame + packet->size || packet->transport[0] != ICMP_ECHO);

  if (is_icmp_error && is_address (&packet->destination, VMCTL_RESOLVER_ADDRESS))
    return;
  tell_outside (segment, VMCTL_UPLINK_DROPPED, 0, packet, protocols[packet->kind], -1);
  if (packet->kind != PACKET_IPV6 && !is_icmp_error)
    link_reply (segment, packet_unreachable (packet));
}

void
filter_frame (Segment *segment, const guint8 *frame, gsize size)
{
  Packet packet = packet_parse (frame, size);

  if (packet.kind == PACKET_ARP)
    slirp_input (segment->slirp, frame, (int) size);
  else if (packet.kind == PACKET_TCP && is_address (&packet.source, VMCTL_GUEST_ADDRESS))
    filter_tcp (segment, &packet);
  else if (packet.kind == PACKET_UDP && is_dns (&packet))
    resolver_ask (segment, packet.payload, packet.payload_size, &packet);
  else if (packet.kind != PACKET_IGNORED)
    refuse (segment, &packet);
}

static gboolean
has_id (gpointer key, gpointer flow, gpointer id)
{
  return ((const Flow *) flow)->id == GPOINTER_TO_UINT (id);
}

void
filter_answer (Segment *segment, const VmctlUplinkRecord *answer)
{
  Flow *flow = g_hash_table_find (segment->flows, has_id, GUINT_TO_POINTER (answer->id));

  if (flow != NULL && answer->allowed)
    approve (segment, flow);
  else if (flow != NULL)
    {
      link_reply (segment, packet_reset (&flow->packet));
      g_hash_table_remove (segment->flows, &flow->key);
    }
}

static gboolean
give_up_if_late (gpointer key, gpointer value, gpointer segment)
{
  const Flow *flow = value;
  gboolean late = flow->expires != 0 && flow->expires < g_get_monotonic_time ();

  if (late)
    tell_outside (segment, VMCTL_UPLINK_ESTABLISHED, flow->id, &flow->packet, "", -1);
  return late;
}

gboolean
filter_expire (Segment *segment)
{
  g_hash_table_foreach_remove (segment->flows, give_up_if_late, segment);
  return g_hash_table_size (segment->flows) > 0;
}
