/* A query from the guest, whose name must be safe to log. And an answer from the host's resolver,
 * whose records must come out as a message that reads the same. */
#include "fuzz.h"

#include "net/gateway/records.h"
#include "net/segment/dns.h"

#include <arpa/nameser.h>

static void
pass_on (const DnsQuery *query, const Records *records)
{
  g_autoptr (GByteArray) section = g_bytes_unref_to_array (g_bytes_ref (records->section));
  VmctlUplinkRecord answer = { .dns_records = records->count };
  g_autoptr (GByteArray) datagram = dns_answer (query, &answer, section, TRUE);
  g_autoptr (GByteArray) message = dns_answer (query, &answer, section, FALSE);
  g_autoptr (Records) again = records_parse (message->data, message->len, query->type, NULL);

  g_assert (datagram->len <= MAX (query->edns_size, NS_PACKETSZ));
  g_assert (again->count == records->count && g_bytes_equal (again->section, records->section));
}

static void
read_answer (const uint8_t *data, size_t size, guint8 type)
{
  const guint8 question[] = { 0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 'a', 0, 0, type, 0, ns_c_in };
  g_autoptr (Records) records = records_parse (data, size, type, size % 2 == 0 ? "a" : NULL);
  DnsQuery query;

  if (records->status == RECORDS_FOUND && dns_parse_query (question, sizeof question, &query))
    pass_on (&query, records);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GByteArray) none = g_byte_array_new ();
  DnsQuery query;

  read_answer (data, size, ns_t_srv);
  read_answer (data, size, ns_t_txt);
  read_answer (data, size, ns_t_mx);
  if (!dns_parse_query (data, size, &query))
    return 0;
  g_assert (query.name[strspn (query.name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.?")]
            == '\0');
  g_free (vmctl_host_normalize (query.name));
  g_byte_array_unref (dns_answer (&query, &(VmctlUplinkRecord){ .allowed = TRUE }, none, TRUE));
  return 0;
}
