/* A frame from the guest. Whatever is replied must read as a frame itself. */
#include "fuzz.h"

#include "net/segment/packet.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  Packet packet = packet_parse (data, size);

  if (packet.transport == NULL)
    return 0;

  g_autoptr (GByteArray) unreachable = packet_unreachable (&packet);
  g_autoptr (GByteArray) reply =
      packet.kind == PACKET_TCP ? packet_reset (&packet)
                                : packet_udp_reply (&packet, packet.payload, packet.payload_size);

  g_assert (packet_parse (unreachable->data, unreachable->len).kind == PACKET_ICMP);
  g_assert (packet_parse (reply->data, reply->len).port == packet.source_port);
  return 0;
}
