/* Reads the headers of the guest's Ethernet frames, and makes the replies that libslirp won't. */
#pragma once

#include "net/address.h"

typedef enum
{
  PACKET_IGNORED, /* Malformed, a fragment, or of no protocol that could lead anywhere. */
  PACKET_ARP,
  PACKET_TCP,
  PACKET_UDP,
  PACKET_ICMP,
  PACKET_OTHER_IP,
  PACKET_IPV6,
} PacketKind;

/* Points into the frame. */
typedef struct
{
  PacketKind kind;
  const guint8 *frame;
  gsize size;
  VmctlAddress source;
  VmctlAddress destination;
  guint16 source_port;
  guint16 port;
  gboolean is_syn;
  const guint8 *transport; /* The TCP or UDP header. */
  const guint8 *payload;   /* UDP's. */
  gsize payload_size;
} Packet;

Packet packet_parse (const guint8 *frame, gsize size);

/* Each gives a whole frame. */
GByteArray *packet_reset (const Packet *syn);
GByteArray *packet_udp_reply (const Packet *request, const guint8 *payload, gsize size);
/* For any IPv4 packet: ICMP's "port unreachable" for UDP, else "prohibited". */
GByteArray *packet_unreachable (const Packet *packet);
