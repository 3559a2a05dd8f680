/* DNS messages: reads the guest's question, and writes the answer. No query is ever passed on. */
#pragma once

#include "net/uplink.h"

#define DNS_PORT 53
#define DNS_MAX_QUERY 1500

typedef struct
{
  guint8 start[12 + 255 + 4]; /* The header and the question, which an answer repeats. */
  gsize size;
  guint16 type;
  guint16 edns_size; /* How much the client says that it takes over UDP; 0 without EDNS. */
  char name[VMCTL_MAX_HOST_NAME + 1]; /* With "?" for any byte that no host name has. */
} DnsQuery;

gboolean dns_parse_query (const guint8 *message, gsize size, DnsQuery *query);

/* The message for what the outside has answered, and the @records that followed. One that is too
 * large for a datagram only tells the client to ask again over TCP. */
GByteArray *dns_answer (const DnsQuery *query, const VmctlUplinkRecord *answer,
                        const GByteArray *records, gboolean is_datagram);
