/* Reads the headers of the guest's Ethernet frames, and makes replies. */
#include "net/segment/packet.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#define ICMP_QUOTED_BYTES 8
#define ADDRESSES_SIZE 8
/* Where a reply's TCP, UDP or ICMP header begins. */
#define TRANSPORT_AT (ETHER_HDR_LEN + sizeof (struct iphdr))

/* The one way to read a frame: copies a header out, if all of it is there. */
static gboolean
read_at (const Packet *packet, gsize offset, void *header, gsize size)
{
  if (offset > packet->size || size > packet->size - offset)
    return FALSE;
  memcpy (header, packet->frame + offset, size);
  return TRUE;
}

static PacketKind
parse_transport (Packet *packet, guint8 protocol, gsize offset)
{
  struct tcphdr tcp;
  struct udphdr udp;

  packet->transport = packet->frame + offset;
  if (protocol == IPPROTO_TCP && read_at (packet, offset, &tcp, sizeof tcp))
    {
      packet->source_port = ntohs (tcp.th_sport);
      packet->port = ntohs (tcp.th_dport);
      packet->is_syn = (tcp.th_flags & TH_SYN) != 0;
      return PACKET_TCP;
    }
  if (protocol == IPPROTO_UDP && read_at (packet, offset, &udp, sizeof udp))
    {
      packet->source_port = ntohs (udp.uh_sport);
      packet->port = ntohs (udp.uh_dport);
      packet->payload = packet->transport + sizeof udp;
      packet->payload_size = packet->size - offset - sizeof udp;
      return PACKET_UDP;
    }
  return protocol == IPPROTO_ICMP ? PACKET_ICMP : PACKET_OTHER_IP;
}

static PacketKind
parse_ipv4 (Packet *packet)
{
  struct iphdr ip;

  if (!read_at (packet, ETHER_HDR_LEN, &ip, sizeof ip))
    return PACKET_IGNORED;

  gsize header_size = ip.ihl * 4u;
  gsize total = ntohs (ip.tot_len);

  if (ip.version != 4 || header_size < sizeof ip || total < header_size
      || total > packet->size - ETHER_HDR_LEN || (ntohs (ip.frag_off) & (IP_MF | IP_OFFMASK)) != 0)
    return PACKET_IGNORED;
  packet->size = ETHER_HDR_LEN + total;
  packet->source = vmctl_address_from_bytes ((const guint8 *) &ip.saddr, 4);
  packet->destination = vmctl_address_from_bytes ((const guint8 *) &ip.daddr, 4);
  return parse_transport (packet, ip.protocol, ETHER_HDR_LEN + header_size);
}

Packet
packet_parse (const guint8 *frame, gsize size)
{
  Packet packet = { .frame = frame, .size = size };
  struct ether_header ethernet = { 0 };
  struct ip6_hdr ipv6;

  read_at (&packet, 0, &ethernet, sizeof ethernet);
  if (ntohs (ethernet.ether_type) == ETHERTYPE_ARP)
    packet.kind = PACKET_ARP;
  else if (ntohs (ethernet.ether_type) == ETHERTYPE_IP)
    packet.kind = parse_ipv4 (&packet);
  else if (ntohs (ethernet.ether_type) == ETHERTYPE_IPV6
           && read_at (&packet, ETHER_HDR_LEN, &ipv6, sizeof ipv6))
    {
      packet.kind = PACKET_IPV6;
      packet.destination = vmctl_address_from_bytes (ipv6.ip6_dst.s6_addr, 16);
    }
  return packet;
}

/* Sums @frame from @start on, and puts the checksum @field bytes after that. */
static void
seal (GByteArray *frame, gsize start, gsize field, guint32 sum)
{
  for (gsize i = start; i < frame->len; i++)
    sum += (guint32) frame->data[i] << ((i - start) % 2 == 0 ? 8 : 0);
  while (sum > 0xffff)
    sum = (sum & 0xffff) + (sum >> 16);
  frame->data[start + field] = (guint8) (~sum >> 8);
  frame->data[start + field + 1] = (guint8) ~sum;
}

/* A frame back to the sender of @request, with room for @size bytes after the IP header. */
static GByteArray *
begin_reply (const Packet *request, guint8 protocol, gsize size)
{
  GByteArray *frame = g_byte_array_new ();
  struct iphdr ip = { .version = 4,
                      .ihl = sizeof ip / 4,
                      .tot_len = htons ((guint16) (sizeof ip + size)),
                      .ttl = IPDEFTTL,
                      .protocol = protocol };

  memcpy (&ip.saddr, request->destination.bytes + 12, 4);
  memcpy (&ip.daddr, request->source.bytes + 12, 4);
  g_byte_array_append (frame, request->frame + ETHER_ADDR_LEN, ETHER_ADDR_LEN);
  g_byte_array_append (frame, request->frame, ETHER_ADDR_LEN);
  g_byte_array_append (frame, request->frame + 2 * ETHER_ADDR_LEN, ETHER_TYPE_LEN);
  g_byte_array_append (frame, (const guint8 *) &ip, sizeof ip);
  seal (frame, ETHER_HDR_LEN, offsetof (struct iphdr, check), 0);
  return frame;
}

GByteArray *
packet_reset (const Packet *syn)
{
  GByteArray *frame = begin_reply (syn, IPPROTO_TCP, sizeof (struct tcphdr));
  struct tcphdr asked;

  memcpy (&asked, syn->transport, sizeof asked);

  struct tcphdr reset = { .th_sport = asked.th_dport,
                          .th_dport = asked.th_sport,
                          .th_ack = htonl (ntohl (asked.th_seq) + 1),
                          .th_off = sizeof reset / 4,
                          .th_flags = TH_RST | TH_ACK };

  /* TCP's sum also covers the protocol, the length and the two addresses before the header. */
  g_byte_array_append (frame, (const guint8 *) &reset, sizeof reset);
  seal (frame, TRANSPORT_AT - ADDRESSES_SIZE, ADDRESSES_SIZE + offsetof (struct tcphdr, th_sum),
        IPPROTO_TCP + sizeof reset);
  return frame;
}

/* Over IPv4, UDP may go without a checksum. */
GByteArray *
packet_udp_reply (const Packet *request, const guint8 *payload, gsize size)
{
  struct udphdr udp = { .uh_sport = htons (request->port),
                        .uh_dport = htons (request->source_port),
                        .uh_ulen = htons ((guint16) (sizeof udp + size)) };
  GByteArray *frame = begin_reply (request, IPPROTO_UDP, sizeof udp + size);

  g_byte_array_append (frame, (const guint8 *) &udp, sizeof udp);
  return g_byte_array_append (frame, payload, (guint) size);
}

GByteArray *
packet_unreachable (const Packet *packet)
{
  gsize quoted = MIN (packet->size, (gsize) (packet->transport - packet->frame) + ICMP_QUOTED_BYTES)
                 - ETHER_HDR_LEN;
  struct icmphdr icmp = { .type = ICMP_DEST_UNREACH,
                          .code =
                              packet->kind == PACKET_UDP ? ICMP_PORT_UNREACH : ICMP_PKT_FILTERED };
  GByteArray *frame = begin_reply (packet, IPPROTO_ICMP, sizeof icmp + quoted);

  g_byte_array_append (frame, (const guint8 *) &icmp, sizeof icmp);
  g_byte_array_append (frame, packet->frame + ETHER_HDR_LEN, (guint) quoted);
  seal (frame, TRANSPORT_AT, offsetof (struct icmphdr, checksum), 0);
  return frame;
}
