/* vmctl-segment: the guest's side of the gateway, in a jail with no network and no files. Each
 * frame passes this filter, and only ARP and approved TCP connections reach libslirp, which turns
 * those into streams for the outside. */
#pragma once

#include "net/segment/packet.h"
#include "net/uplink.h"

#include <slirp/libslirp.h>

#define SEGMENT_STREAM_SOCKET "/run/streams"

typedef struct
{
  int card;
  int uplink;
  int streams; /* libslirp connects here for each connection. */
  int capture;
  gint64 captured;
  Slirp *slirp;
  guint32 last_id;
  GHashTable *flows;   /* Connections that are being opened. */
  GHashTable *lookups; /* By id. */
  GPtrArray *dns_clients;
} Segment;

typedef struct
{
  int fd;
  GByteArray *received;
  guint32 waiting_for; /* The id of its lookup, or 0. */
} DnsClient;

/* link.c: the cable to QEMU. */
gboolean link_receive (Segment *segment, GByteArray *buffer);
void link_send (Segment *segment, const guint8 *frame, gsize size);
/* Takes @frame. */
void link_reply (Segment *segment, GByteArray *frame);
void link_start_capture (Segment *segment, int fd);

/* filter.c */
void filter_frame (Segment *segment, const guint8 *frame, gsize size);
void filter_answer (Segment *segment, const VmctlUplinkRecord *answer);
/* Gives up handshakes that the guest never finished. FALSE if none is under way. */
gboolean filter_expire (Segment *segment);

/* resolver.c */
void resolver_init (Segment *segment);
/* @udp is the packet that holds @message, or NULL over TCP. Gives the lookup's id, or 0. */
guint32 resolver_ask (Segment *segment, const guint8 *message, gsize size, const Packet *udp);
/* Takes @fd. */
void resolver_add_client (Segment *segment, int fd);
void resolver_read_client (Segment *segment, DnsClient *client);
/* FALSE if @answer is not for a lookup. */
gboolean resolver_answer (Segment *segment, const VmctlUplinkRecord *answer,
                          const GByteArray *records);
