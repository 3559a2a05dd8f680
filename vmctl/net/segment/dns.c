/* DNS messages. */
#include "net/segment/dns.h"

#include <arpa/nameser.h>

/* In the header's third and fourth bytes. */
#define IS_RESPONSE 0x80
#define OPCODE 0x78
#define AUTHORITATIVE 0x04
#define TRUNCATED 0x02
#define RECURSION_DESIRED 0x01
#define RECURSION_AVAILABLE 0x80

/* It needs no fragments on any link, such as that to a container in the guest. */
#define MAX_DATAGRAM 1232

/* EDNS's record: no name, its type, the size that its sender takes, and no flags or options. */
static const guint8 edns[] = { 0, 0, ns_t_opt, MAX_DATAGRAM >> 8, MAX_DATAGRAM & 0xff, 0, 0, 0,
                               0, 0, 0 };

/* Gives the offset after the name, or 0. A question has nothing earlier to point to, so compression
 * is refused along with every other label that is too long. */
static gsize
read_name (const guint8 *message, gsize size, char *name)
{
  gsize at = NS_HFIXEDSZ;
  gsize used = 0;

  while (at < size && message[at] != 0)
    {
      gsize length = message[at++];

      if (length > NS_MAXLABEL || length > size - at
          || used + (used > 0) + length > VMCTL_MAX_HOST_NAME)
        return 0;
      if (used > 0)
        name[used++] = '.';
      for (; length > 0; length--, at++)
        name[used++] =
            (char) (g_ascii_isalnum (message[at]) || message[at] == '-' || message[at] == '_'
                        ? message[at]
                        : '?');
    }
  name[used] = '\0';
  return at < size ? at + 1 : 0;
}

gboolean
dns_parse_query (const guint8 *message, gsize size, DnsQuery *query)
{
  if (size < NS_HFIXEDSZ || (message[2] & (IS_RESPONSE | OPCODE)) != 0 || message[4] != 0
      || message[5] != 1)
    return FALSE;

  gsize end = read_name (message, size, query->name);

  if (end == 0 || size - end < NS_QFIXEDSZ)
    return FALSE;
  query->type = (guint16) (message[end] << 8 | message[end + 1]);
  query->size = end + NS_QFIXEDSZ;
  memcpy (query->start, message, query->size);

  const guint8 *rest = message + query->size;
  gboolean has_edns =
      message[11] > 0 && size - query->size >= sizeof edns && memcmp (rest, edns, 3) == 0;

  query->edns_size = has_edns ? (guint16) MAX (rest[3] << 8 | rest[4], NS_PACKETSZ) : 0;
  return TRUE;
}

GByteArray *
dns_answer (const DnsQuery *query, const VmctlUplinkRecord *answer, const GByteArray *records,
            gboolean is_datagram)
{
  /* The question's name, type A, class IN, one second to live, and four bytes. */
  static const guint8 address[] = { 0xc0, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 1, 0, 4 };
  GByteArray *message =
      g_byte_array_append (g_byte_array_new (), query->start, (guint) query->size);
  gsize room = !is_datagram           ? NS_MAXMSG - sizeof edns
               : query->edns_size > 0 ? MIN (query->edns_size, MAX_DATAGRAM) - sizeof edns
                                      : NS_PACKETSZ;

  message->data[2] = IS_RESPONSE | AUTHORITATIVE | (message->data[2] & RECURSION_DESIRED);
  message->data[3] = RECURSION_AVAILABLE | answer->dns_code;
  memset (message->data + 6, 0, NS_HFIXEDSZ - 6);
  if (answer->allowed && query->type == ns_t_a)
    {
      message->data[7] = 1;
      g_byte_array_append (message, address, sizeof address);
      g_byte_array_append (message, answer->address.bytes + 12, 4);
    }
  else if (message->len + records->len > room)
    message->data[2] |= TRUNCATED;
  else
    {
      message->data[6] = (guint8) (answer->dns_records >> 8);
      message->data[7] = (guint8) answer->dns_records;
      g_byte_array_append (message, records->data, records->len);
    }
  if (query->edns_size > 0)
    {
      message->data[11] = 1;
      g_byte_array_append (message, edns, sizeof edns);
    }
  return message;
}
