/* A query from the guest. Its name must be safe to log. */
#include "fuzz.h"

#include "net/segment/dns.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  DnsQuery query;

  if (!dns_parse_query (data, size, &query))
    return 0;
  g_assert (query.name[strspn (query.name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.?")]
            == '\0');
  g_free (vmctl_host_normalize (query.name));
  g_byte_array_unref (dns_answer (&query, &(VmctlAddress){ { 0 } }));
  return 0;
}
