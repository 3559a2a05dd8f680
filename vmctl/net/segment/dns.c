/* DNS messages. */
#include "net/segment/dns.h"

#include <arpa/nameser.h>

/* In the header's third and fourth bytes. */
#define IS_RESPONSE 0x80
#define OPCODE 0x78
#define AUTHORITATIVE 0x04
#define RECURSION_DESIRED 0x01
#define RECURSION_AVAILABLE 0x80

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
  return TRUE;
}

GByteArray *
dns_answer (const DnsQuery *query, const VmctlAddress *address)
{
  /* The question's name, type A, class IN, one second to live, and four bytes. */
  static const guint8 record[] = { 0xc0, NS_HFIXEDSZ, 0, ns_t_a, 0, ns_c_in, 0, 0, 0, 1, 0, 4 };
  GByteArray *answer = g_byte_array_append (g_byte_array_new (), query->start, (guint) query->size);

  answer->data[2] = IS_RESPONSE | AUTHORITATIVE | (answer->data[2] & RECURSION_DESIRED);
  answer->data[3] = RECURSION_AVAILABLE | (address != NULL ? ns_r_noerror : ns_r_nxdomain);
  memset (answer->data + 6, 0, NS_HFIXEDSZ - 6);
  if (address != NULL && query->type == ns_t_a)
    {
      answer->data[7] = 1;
      g_byte_array_append (answer, record, sizeof record);
      g_byte_array_append (answer, address->bytes + 12, 4);
    }
  return answer;
}
