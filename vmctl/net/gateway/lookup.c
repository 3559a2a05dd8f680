/* Decides what a guest's DNS question gets. A question for real records leaves the host, so its
 * name must hold nothing that the guest chose: only a rule's own name, and labels from a list. */
#include "net/gateway/lookup.h"

#include <arpa/nameser.h>

/* Newer than <arpa/nameser.h>. */
#define TYPE_SVCB 64
#define TYPE_HTTPS 65

typedef struct
{
  const char *name;
  guint16 number;
  gboolean is_hint;
} Type;

static const Type types[] = {
  { "NS", ns_t_ns },         { "CNAME", ns_t_cname },
  { "SOA", ns_t_soa },       { "PTR", ns_t_ptr },
  { "MX", ns_t_mx },         { "TXT", ns_t_txt },
  { "SRV", ns_t_srv },       { "NAPTR", ns_t_naptr },
  { "DS", ns_t_ds },         { "SSHFP", ns_t_sshfp, TRUE },
  { "DNSKEY", ns_t_dnskey }, { "TLSA", ns_t_tlsa, TRUE },
  { "AXFR", ns_t_axfr },     { "ANY", ns_t_any },
  { "URI", ns_t_uri, TRUE }, { "CAA", ns_t_caa },
};

/* Each start is a regular expression. */
static const struct
{
  ServiceKind kind;
  const char *start;
} services[] = {
  { SERVICE_WEB, "^_https?\\._tcp\\." },
  { SERVICE_HINT, "^(_grpc_config|_grpclb\\._tcp|_(pgpkey-https?|openpgpkey)\\._tcp)\\." },
  /* Active Directory lists its servers by their role. */
  { SERVICE_NEEDED, "^_(ldap|kerberos)\\._tcp\\.(dc|gc|pdc)\\._msdcs\\." },
  { SERVICE_NEEDED, "^_(mongodb|mysqlx?|postgres(ql)?|rediss?|couchbases?|amqps?|(secure-)?mqtt"
                    "|nats|kafka|etcd-(client|server)(-ssl)?|grpc"
                    "|ldaps?|gc|kerberos(-adm|-master)?|kpasswd"
                    "|sips?|stuns?|turns?|xmpps?-(client|server)|jabber|matrix(-fed)?|ircs?"
                    "|imaps?|pop3s?|smtps?|submissions?|sieve|jmap|autodiscover|ca(l|rd)davs?"
                    "|ssh|git|ftp|hkps?|ntp|minecraft)\\._(tcp|udp|tls|sctp)\\." },
  /* These are TXT records, with no protocol. */
  { SERVICE_NEEDED, "^(_dmarc|_mta-sts|_smtp\\._tls|_kerberos(?!\\._))\\." },
};

gboolean
lookup_is_for_address (guint16 type)
{
  return type == ns_t_a || type == ns_t_aaaa || type == TYPE_SVCB || type == TYPE_HTTPS;
}

static const Type *
find_type (guint16 number)
{
  static const Type unknown = { NULL };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].number == number)
      return &types[i];
  return &unknown;
}

char *
lookup_name_type (guint16 type)
{
  const char *name = find_type (type)->name;

  return name != NULL ? g_strdup (name) : g_strdup_printf ("TYPE%u", type);
}

static void
find_service (const char *name, LookupRuling *ruling)
{
  for (gsize i = 0; i < G_N_ELEMENTS (services) && *name == '_'; i++)
    {
      g_autoptr (GRegex) regex = g_regex_new (services[i].start, 0, 0, NULL);
      g_autoptr (GMatchInfo) match = NULL;
      int end = 0;

      if (g_regex_match (regex, name, 0, &match) && g_match_info_fetch_pos (match, 0, NULL, &end))
        {
          ruling->host = name + end;
          ruling->service = services[i].kind;
          return;
        }
    }
}

static const char *
skip_any_service (const char *name)
{
  while (*name == '_' && strchr (name, '.') != NULL)
    name = strchr (name, '.') + 1;
  return name;
}

/* A deny of one port, such as 443, doesn't mean the records of a name. */
static const char *
find_deny_of_all_ports (const VmctlPolicy *policy, const char *name)
{
  VmctlVerdict verdict = vmctl_policy_decide (policy, name, 0);

  return verdict.allowed ? NULL : verdict.rule;
}

static LookupRuling
decide_address (const VmctlPolicy *policy, const char *name)
{
  VmctlVerdict verdict = vmctl_policy_decide_lookup (policy, name);
  LookupRuling ruling = { verdict.allowed ? LOOKUP_ADDRESS : LOOKUP_NO_NAME, name,
                          .rule = verdict.rule, .is_quiet = !verdict.allowed && *name == '_' };

  if (verdict.is_mandated)
    ruling.reason = VMCTL_MANDATE_FORBIDS;
  if (verdict.rule == NULL && !ruling.is_quiet && !g_str_has_suffix (name, ".arpa"))
    ruling.fix = g_str_equal (name, VMCTL_HOST_LOOPBACK) ? VMCTL_HOST_LOOPBACK ":PORT" : name;
  return ruling;
}

/* For SRV, TXT and MX of a name that the guest may reach. */
static void
decide_records (const VmctlPolicy *policy, const char *name, LookupRuling *ruling)
{
  const char *rule = vmctl_policy_find_exact (policy, name);

  if (rule == NULL)
    rule = vmctl_policy_find_exact (policy, ruling->host);
  if (rule == NULL)
    {
      ruling->reason = *ruling->host == '_'
                           ? "the name does not begin with a well-known service"
                           : "its records are looked up only if a rule gives the name exactly";
      ruling->fix = ruling->host;
    }
  else if (g_str_equal (ruling->host, VMCTL_HOST_LOOPBACK))
    ruling->reason = "the host's loopback has only an address";
  /* A preset lists all the hosts that its tool needs, so asking would only cost time. */
  else if (*rule == '@' && ruling->service >= SERVICE_HINT)
    ruling->reason = "a preset's hosts are reached without such a hint";
  else
    {
      ruling->outcome = LOOKUP_RECORDS;
      ruling->rule = rule;
    }
}

LookupRuling
lookup_decide (const VmctlPolicy *policy, const char *name, guint16 type)
{
  if (lookup_is_for_address (type))
    return decide_address (policy, name);

  gboolean is_answered = type == ns_t_srv || type == ns_t_txt || type == ns_t_mx;
  LookupRuling ruling = { LOOKUP_NO_NAME, name, .rule = find_deny_of_all_ports (policy, name) };

  find_service (name, &ruling);
  ruling.is_quiet = ruling.service >= SERVICE_HINT || find_type (type)->is_hint;
  /* Some clients ask for the name at the made-up address that they have connected to. */
  ruling.is_quiet |= type == ns_t_ptr && g_str_has_suffix (name, ".18.198.in-addr.arpa");
  if (ruling.rule == NULL)
    ruling.rule = find_deny_of_all_ports (policy, ruling.host);
  if (ruling.rule == NULL && vmctl_policy_find_exact (policy, name) == NULL)
    ruling.rule = find_deny_of_all_ports (policy, skip_any_service (name));
  if (ruling.rule != NULL)
    return ruling;

  LookupRuling of_host = decide_address (policy, ruling.host);

  if (of_host.outcome == LOOKUP_NO_NAME && !vmctl_policy_decide_lookup (policy, name).allowed
      && !vmctl_policy_decide_lookup (policy, skip_any_service (name)).allowed)
    {
      ruling.rule = of_host.rule;
      ruling.reason = of_host.reason;
      ruling.fix = *ruling.host == '_' && of_host.reason == NULL ? ruling.host : of_host.fix;
    }
  else
    {
      ruling.outcome = LOOKUP_NO_RECORDS;
      if (is_answered)
        decide_records (policy, name, &ruling);
      else
        ruling.reason = "only addresses and SRV, TXT and MX records are looked up";
    }
  if (ruling.is_quiet || !is_answered)
    ruling.fix = NULL;
  return ruling;
}
