/* The guest's resolver, over UDP and TCP. The outside says what each question gets. */
#include "base/fd.h"
#include "net/segment/dns.h"
#include "net/segment/filter.h"

#include <errno.h>
#include <sys/socket.h>

#define MAX_LOOKUPS 1024
#define MAX_CLIENTS 64
#define LENGTH_SIZE 2

typedef struct
{
  DnsQuery query;
  gsize frame_size; /* 0 over TCP. */
  guint8 frame[];
} Lookup;

static void
free_client (gpointer data)
{
  DnsClient *client = data;

  vmctl_close (&client->fd);
  g_byte_array_unref (client->received);
  g_free (client);
}

void
resolver_init (Segment *segment)
{
  segment->lookups = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  segment->dns_clients = g_ptr_array_new_with_free_func (free_client);
}

guint32
resolver_ask (Segment *segment, const guint8 *message, gsize size, const Packet *udp)
{
  g_autofree Lookup *lookup = g_malloc0 (sizeof *lookup + (udp != NULL ? udp->size : 0));
  VmctlUplinkRecord record = { .type = VMCTL_UPLINK_LOOKUP, .id = ++segment->last_id };

  if (size > DNS_MAX_QUERY || g_hash_table_size (segment->lookups) >= MAX_LOOKUPS
      || !dns_parse_query (message, size, &lookup->query))
    return 0;
  if (udp != NULL)
    {
      lookup->frame_size = udp->size;
      memcpy (lookup->frame, udp->frame, udp->size);
    }
  record.dns_type = lookup->query.type;
  g_strlcpy (record.name, lookup->query.name, sizeof record.name);
  g_hash_table_insert (segment->lookups, GUINT_TO_POINTER (record.id), g_steal_pointer (&lookup));
  vmctl_uplink_send (segment->uplink, &record, -1);
  return record.id;
}

void
resolver_add_client (Segment *segment, int fd)
{
  if (segment->dns_clients->len >= MAX_CLIENTS)
    g_ptr_array_remove_index (segment->dns_clients, 0);
  g_ptr_array_add (segment->dns_clients,
                   g_memdup2 (&(DnsClient){ fd, g_byte_array_new () }, sizeof (DnsClient)));
}

static gsize
whole_size (const GByteArray *received)
{
  return LENGTH_SIZE
         + (received->len >= LENGTH_SIZE ? (gsize) received->data[0] << 8 | received->data[1] : 0);
}

/* Reads no further than the end of one query, which is answered before the next is read. */
void
resolver_read_client (Segment *segment, DnsClient *client)
{
  guint8 block[DNS_MAX_QUERY];
  ssize_t count =
      whole_size (client->received) <= sizeof block
          ? read (client->fd, block, whole_size (client->received) - client->received->len)
          : 0;

  if (count < 0 && errno == EAGAIN)
    return;
  if (count > 0)
    g_byte_array_append (client->received, block, (guint) count);
  if (count > 0 && client->received->len < whole_size (client->received))
    return;
  if (count > 0)
    client->waiting_for = resolver_ask (segment, client->received->data + LENGTH_SIZE,
                                        client->received->len - LENGTH_SIZE, NULL);
  g_byte_array_set_size (client->received, 0);
  if (client->waiting_for == 0)
    g_ptr_array_remove (segment->dns_clients, client);
}

static void
answer_by_tcp (Segment *segment, guint32 id, GByteArray *message)
{
  guint16 length = GUINT16_TO_BE ((guint16) message->len);

  g_byte_array_prepend (message, (const guint8 *) &length, sizeof length);
  for (guint i = segment->dns_clients->len; i-- > 0;)
    {
      DnsClient *client = segment->dns_clients->pdata[i];

      if (client->waiting_for != id)
        continue;
      client->waiting_for = 0;
      if (send (client->fd, message->data, message->len, MSG_NOSIGNAL) != message->len)
        g_ptr_array_remove_index (segment->dns_clients, i);
    }
}

gboolean
resolver_answer (Segment *segment, const VmctlUplinkRecord *answer, const GByteArray *records)
{
  const Lookup *lookup = g_hash_table_lookup (segment->lookups, GUINT_TO_POINTER (answer->id));

  if (lookup == NULL)
    return FALSE;

  g_autoptr (GByteArray) message =
      dns_answer (&lookup->query, answer, records, lookup->frame_size > 0);

  if (lookup->frame_size > 0)
    {
      Packet request = packet_parse (lookup->frame, lookup->frame_size);

      link_reply (segment, packet_udp_reply (&request, message->data, message->len));
    }
  else
    answer_by_tcp (segment, answer->id, message);
  return g_hash_table_remove (segment->lookups, GUINT_TO_POINTER (answer->id));
}
