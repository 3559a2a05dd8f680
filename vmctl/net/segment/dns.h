/* DNS messages: reads the guest's question, and writes the answer. No query is ever passed on. */
#pragma once

#include "net/rule.h"

#define DNS_PORT 53
#define DNS_MAX_QUERY 1500

typedef struct
{
  guint8 start[12 + 255 + 4]; /* The header and the question, which an answer repeats. */
  gsize size;
  guint16 type;
  char name[VMCTL_MAX_HOST_NAME + 1]; /* With "?" for any byte that no host name has. */
} DnsQuery;

gboolean dns_parse_query (const guint8 *message, gsize size, DnsQuery *query);

/* A NULL @address answers that there is no such name. Otherwise a query for an address gets
 * @address, and any other query gets the answer that the name has no record of that type. */
GByteArray *dns_answer (const DnsQuery *query, const VmctlAddress *address);
