/* Answers the guest's lookups. Each allowed name gets a made-up address, by which a connection
 * later tells its name, and is really resolved only when the guest connects. Other records come
 * from the host's resolver, so no query of the guest's ever leaves the host. */
#include "net/gateway/lookup.h"
#include "net/gateway/outside.h"
#include "net/segment.h"

#include <arpa/nameser.h>

#define MAX_TARGETS 4096

/* One lookup of the guest's. */
typedef struct
{
  Outside *outside;
  guint32 id;
  guint16 type;
  char name[VMCTL_MAX_HOST_NAME + 1];
} Lookup;

static const struct
{
  guint8 code;
  const char *reason;
} results[] = {
  [RECORDS_FOUND] = { ns_r_noerror, NULL },
  [RECORDS_NONE] = { ns_r_noerror, "the name has no such record" },
  [RECORDS_NO_NAME] = { ns_r_nxdomain, "there is no such name" },
  [RECORDS_NO_ANSWER] = { ns_r_servfail, "the host's resolver failed, or did not answer" },
  [RECORDS_MALFORMED] = { ns_r_servfail, "the host's resolver gave a malformed answer" },
  [RECORDS_TOO_LARGE] = { ns_r_servfail, "the answer is too large" },
  [RECORDS_TOO_MANY] = { ns_r_servfail, "too many lookups are under way" },
};

void
names_init (Outside *outside)
{
  outside->names = g_new0 (char *, VMCTL_NAME_POOL_SIZE);
  outside->name_places = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  outside->asker = asker_new (outside->dialer);
  outside->target_ports = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static VmctlAddress
address_for (Outside *outside, const char *name)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (outside->name_places, name));

  /* When the pool is used up, the oldest address goes to the new name. */
  if (place == 0)
    {
      place = outside->names_given++ % VMCTL_NAME_POOL_SIZE + 1;
      if (outside->names[place - 1] != NULL)
        g_hash_table_remove (outside->name_places, outside->names[place - 1]);
      outside->names[place - 1] = g_strdup (name);
      g_hash_table_insert (outside->name_places, outside->names[place - 1],
                           GUINT_TO_POINTER (place));
    }

  guint32 number = GUINT32_TO_BE (VMCTL_NAME_POOL_START + place - 1);

  return vmctl_address_from_bytes ((const guint8 *) &number, sizeof number);
}

static void
report (const Lookup *lookup, const LookupRuling *ruling)
{
  gboolean is_allowed = ruling->outcome == LOOKUP_ADDRESS || ruling->outcome == LOOKUP_RECORDS;
  g_autofree char *type =
      lookup_is_for_address (lookup->type) ? NULL : lookup_name_type (lookup->type);

  vmctl_tally_add (lookup->outside->tally,
                   &(VmctlEvent){ VMCTL_EVENT_DNS, .host = lookup->name, .record = type,
                                  .verdict = is_allowed ? VMCTL_ALLOW : VMCTL_DENY,
                                  .rule = ruling->rule, .reason = ruling->reason,
                                  .fix = ruling->fix, .harmless = ruling->is_quiet, .count = 1 });
}

/* For any outcome but LOOKUP_RECORDS. */
static void
answer_at_once (const Lookup *lookup, LookupRuling ruling)
{
  Outside *outside = lookup->outside;
  VmctlUplinkRecord answer = { VMCTL_UPLINK_ANSWER, lookup->id,
                               .dns_code =
                                   ruling.outcome == LOOKUP_NO_NAME ? ns_r_nxdomain : ns_r_noerror,
                               .allowed = ruling.outcome == LOOKUP_ADDRESS };
  guint16 port =
      (guint16) GPOINTER_TO_UINT (g_hash_table_lookup (outside->target_ports, lookup->name));
  g_autofree char *fix = NULL;

  /* A rule without the record's port would only lead to a second denial. */
  if (port != 0 && ruling.fix != NULL && lookup_is_for_address (lookup->type))
    {
      gboolean is_mandated = vmctl_policy_decide (outside->policy, lookup->name, port).is_mandated;

      ruling.fix = fix = is_mandated ? NULL : vmctl_policy_suggest (lookup->name, port);
      ruling.reason = is_mandated ? VMCTL_MANDATE_FORBIDS : "an SRV or MX record leads to it";
    }
  else if (ruling.fix != NULL && ruling.outcome == LOOKUP_NO_RECORDS)
    ruling.fix = fix = vmctl_policy_suggest_exact (outside->policy, ruling.fix);
  if (answer.allowed)
    answer.address = address_for (outside, lookup->name);
  report (lookup, &ruling);
  outside_send (outside, &answer, NULL);
}

static void
remember_targets (Outside *outside, const GArray *targets)
{
  if (g_hash_table_size (outside->target_ports) > MAX_TARGETS)
    g_hash_table_remove_all (outside->target_ports);
  /* From the last, so that a host with several records keeps the first one's port. */
  for (guint i = targets->len; i-- > 0;)
    {
      const RecordsTarget *target = &g_array_index (targets, RecordsTarget, i);

      g_hash_table_insert (outside->target_ports, g_strdup (target->host),
                           GUINT_TO_POINTER (target->port));
    }
}

static void
on_records (const Records *records, gpointer data)
{
  g_autofree Lookup *lookup = data;
  /* The rules may have changed meanwhile. */
  LookupRuling ruling = lookup_decide (lookup->outside->policy, lookup->name, lookup->type);

  if (ruling.outcome != LOOKUP_RECORDS)
    {
      answer_at_once (lookup, ruling);
      return;
    }
  ruling.reason = records->is_partial ? "records that lead to another host's web port are left out"
                                      : results[records->status].reason;
  ruling.is_quiet =
      ruling.reason != NULL && (ruling.is_quiet || records->status < RECORDS_NO_ANSWER);
  remember_targets (lookup->outside, records->targets);
  report (lookup, &ruling);
  outside_send (lookup->outside,
                &(VmctlUplinkRecord){ VMCTL_UPLINK_ANSWER, lookup->id,
                                      .dns_records = records->count,
                                      .dns_code = results[records->status].code },
                records->section);
}

static gboolean
is_behind_proxy (const Outside *outside, const char *host)
{
  return dialer_find_proxy (outside->dialer, host, VMCTL_HTTPS_PORT) != NULL
         || dialer_find_proxy (outside->dialer, host, VMCTL_HTTP_PORT) != NULL;
}

void
names_look_up (Outside *outside, const VmctlUplinkRecord *request)
{
  g_autofree char *name =
      g_hostname_is_ip_address (request->name) ? NULL : vmctl_host_normalize (request->name);
  Lookup lookup = { outside, request->id, request->dns_type };
  LookupRuling ruling = name != NULL ? lookup_decide (outside->policy, name, lookup.type)
                                     : (LookupRuling){ LOOKUP_NO_NAME };

  g_strlcpy (lookup.name, name != NULL ? name : request->name, sizeof lookup.name);
  /* Where a proxy is the way out, the resolver is often silent, and each client would wait. */
  if (ruling.outcome == LOOKUP_RECORDS && ruling.service >= SERVICE_HINT
      && is_behind_proxy (outside, ruling.host))
    ruling = (LookupRuling){ LOOKUP_NO_RECORDS,
                             .reason = "the proxy finds this host without such a hint",
                             .is_quiet = TRUE };
  if (ruling.outcome != LOOKUP_RECORDS)
    answer_at_once (&lookup, ruling);
  /* apt would ask a record's host for the mirror's name, which the check of names refuses. */
  else
    asker_ask (outside->asker, lookup.name, lookup.type,
               ruling.service == SERVICE_WEB ? ruling.host : NULL, on_records,
               g_memdup2 (&lookup, sizeof lookup));
}

char *
names_host_at (Outside *outside, const VmctlAddress *address)
{
  guint32 number = 0;

  memcpy (&number, address->bytes + 12, sizeof number);

  guint32 index = GUINT32_FROM_BE (number) - VMCTL_NAME_POOL_START;

  return vmctl_address_is_ipv4 (address) && index < VMCTL_NAME_POOL_SIZE
                 && outside->names[index] != NULL
             ? g_strdup (outside->names[index])
             : vmctl_address_print (address);
}
