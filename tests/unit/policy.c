/* Rules and verdicts. Nothing here sends a packet. */
#include "unit.h"

#include "base/program.h"
#include "net/host-settings.h"
#include "net/policy.h"
#include "net/tally.h"

/* A rule that begins with "!" denies. */
static void
add_rule (VmctlPolicy *policy, const char *text)
{
  g_autoptr (GPtrArray) rules = g_ptr_array_new ();
  VmctlPolicyRule rule = { text + (text[0] == '!'), text[0] == '!' };

  g_ptr_array_add (rules, &rule);
  vmctl_policy_apply (policy, &(VmctlGatewayRequest){ rules });
}

static VmctlPolicy *
policy_of (const char *rules)
{
  VmctlPolicy *policy = vmctl_policy_new ();
  g_auto (GStrv) list = g_strsplit (rules, " ", -1);

  for (GStrv rule = list; *rule != NULL; rule++)
    add_rule (policy, *rule);
  return policy;
}

static void
rules_have_one_spelling (void **state)
{
  static const char *const cases[][2] = {
    { "Example.COM.", "example.com" },
    { "*.B\xc3\xbc"
      "cher.test:22",
      "*.xn--bcher-kva.test:22" },
    { "10.0.0.0/8:5432", "10.0.0.0/8:5432" },
    { "[2001:DB8::1]:22", "[2001:db8::1]:22" },
    { "2001:db8::/32:22", "[2001:db8::/32]:22" },
    { "[2001:db8::]/32", "2001:db8::/32" },
    { "::ffff:10.0.0.1", "10.0.0.1" },
    { "@public:22", "@public:22" },
    { "@npm", "@npm" },
  };
  VmctlRule rule;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int again = 0; again < 2; again++)
      {
        assert_true (vmctl_rule_parse (cases[i][again], &rule, NULL));
        assert_taken_string (vmctl_rule_print (&rule), cases[i][1]);
      }
  for (const char *const *bad =
           VMCTL_ARGV ("", "*", "a..b", "a:0", "a:65536", "a:", "a.*.b", "10.0.0.0/33", "10.0.0",
                       "0x7f.1", "2130706433", "*.10.0.0.1", "@", "@npm:1", "a b", "[a", "@../x");
       *bad != NULL; bad++)
    assert_false (vmctl_rule_parse (*bad, &rule, NULL));
}

static void
connections_are_decided (void **state)
{
  static const struct
  {
    const char *rules;
    const char *host;
    guint16 port;
    gboolean allowed;
  } cases[] = {
    { "", "a.test", 443, FALSE },
    { "a.test", "a.test", 80, TRUE },
    { "a.test", "a.test", 22, FALSE },
    { "a.test:22", "a.test", 443, FALSE },
    { "*.a.test", "x.y.a.test", 443, TRUE },
    { "*.a.test", "a.test", 443, FALSE },
    { "*.a.test", "xa.test", 443, FALSE },
    { "!a.test a.test:22", "a.test", 22, FALSE },
    { "a.test !a.test:80", "a.test", 443, TRUE },
    { "10.0.0.0/9", "10.127.0.1", 80, TRUE },
    { "10.0.0.0/9", "10.128.0.1", 80, FALSE },
    { "0.0.0.0/0", "::1", 80, FALSE },
    { "@public", "a.test", 443, TRUE },
    { "@public", "8.8.8.8", 443, TRUE },
    { "@public", "169.254.169.254", 80, FALSE },
    { "@public", "localhost", 80, FALSE },
    { "@public *.internal", "host.internal", 80, FALSE },
    { "host.internal:1", "host.internal", 1, TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VmctlPolicy) policy = policy_of (cases[i].rules);

      if (vmctl_policy_decide (policy, cases[i].host, cases[i].port).allowed != cases[i].allowed)
        fail_msg ("%s: %s", cases[i].rules, cases[i].host);
    }
}

static gboolean
may_lead_to (const char *rules, const char *text)
{
  g_autoptr (VmctlPolicy) policy = policy_of (rules);
  VmctlAddress address;

  assert_true (vmctl_address_parse (text, &address));
  return vmctl_policy_decide_resolved (policy, "a.test", 443, &address).allowed;
}

static void
a_name_leads_only_to_public_or_named_addresses (void **state)
{
  for (const char *const *address = VMCTL_ARGV (
           "127.0.0.1", "0.0.0.0", "10.1.1.1", "172.31.0.1", "192.168.0.1", "169.254.169.254",
           "100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1",
           "fd00:ec2::254", "ff02::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::");
       *address != NULL; address++)
    assert_false (may_lead_to ("a.test @public", *address));
  for (const char *const *address =
           VMCTL_ARGV ("8.8.8.8", "172.32.0.1", "2606:4700::1", "64:ff9b::808:808");
       *address != NULL; address++)
    assert_true (may_lead_to ("a.test", *address));
  assert_true (may_lead_to ("a.test 10.0.0.0/8", "10.1.1.1"));
  assert_false (may_lead_to ("a.test 10.1.1.1:22", "10.1.1.1"));
  assert_false (may_lead_to ("10.1.1.1", "10.1.1.1"));
  assert_false (may_lead_to ("a.test !8.0.0.0/8", "8.8.8.8"));
}

static const guint16 ports[] = { 80, 443, 22, 8080 };

static char *
random_name (GRand *random)
{
  static const char *const labels[] = { "a.", "b.", "ab." };
  GString *name = g_string_new ("test");

  for (int i = g_rand_int_range (random, 1, 4); i > 0; i--)
    g_string_prepend (name, labels[g_rand_int (random) % 3]);
  return g_string_free (name, FALSE);
}

/* The model matches text with a glob, and shares nothing with the code that it checks. */
static void
random_policies_agree_with_a_model (void **state)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);

  for (int round = 0; round < 20000; round++)
    {
      g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
      g_autofree char *host = random_name (random);
      guint allowed = 0;
      guint denied = 0;

      for (int i = g_rand_int_range (random, 0, 6); i > 0; i--)
        {
          g_autofree char *name = random_name (random);
          g_autofree char *pattern = g_strconcat (g_rand_boolean (random) ? "*." : "", name, NULL);
          g_autofree char *shouted = g_ascii_strup (pattern, -1);
          gboolean deny = g_rand_int (random) % 3 == 0;
          guint choice = g_rand_int (random) % 6;
          g_autofree char *port =
              choice < 3 ? g_strdup_printf (":%u", ports[choice]) : g_strdup ("");
          g_autofree char *text =
              g_strconcat (deny ? "!" : "", g_rand_boolean (random) ? pattern : shouted,
                           g_rand_boolean (random) ? "." : "", port, NULL);
          guint unstated = deny ? 15 : 3;

          add_rule (policy, text);
          if (g_pattern_match_simple (pattern, host))
            *(deny ? &denied : &allowed) |= choice < 3 ? 1u << choice : unstated;
        }
      for (guint i = 0; i < G_N_ELEMENTS (ports); i++)
        assert_int_equal (vmctl_policy_decide (policy, host, ports[i]).allowed,
                          (allowed & ~denied) >> i & 1);
      assert_int_equal (vmctl_policy_decide_lookup (policy, host).allowed,
                        (allowed & ~denied) != 0);
    }
}

typedef struct
{
  gint64 lines;
  gint64 attempts;
  gint64 needles;
} Totals;

static void
add_up (const VmctlEvent *event, gpointer data)
{
  Totals *totals = data;

  totals->lines++;
  totals->attempts += (gint64) event->count;
  totals->needles += g_str_has_prefix (event->host, "needle");
}

static void
a_flood_is_counted_in_bounded_space (void **state)
{
  Totals totals = { 0 };
  VmctlTally *tally = vmctl_tally_new (add_up, &totals, FALSE);

  for (int i = 0; i < 200000; i++)
    {
      g_autofree char *host =
          g_strdup_printf ("x.d%d.t%d", i % 2 == 0 ? 0 : i, i % 2 == 0 ? 0 : i % 1000);

      vmctl_tally_add (tally, &(VmctlEvent){ VMCTL_EVENT_DNS, .host = host, .count = 1 });
      if (i % 1000 == 0)
        vmctl_tally_tick (tally);
    }
  vmctl_tally_add (tally, &(VmctlEvent){ VMCTL_EVENT_DNS, .host = "needle.test",
                                         .verdict = VMCTL_ALLOW, .count = 1 });
  vmctl_tally_tick (tally);
  vmctl_tally_add (tally, &(VmctlEvent){ VMCTL_EVENT_DNS, .host = "needle2.test", .count = 1 });
  vmctl_tally_flush (tally);
  vmctl_tally_free (tally);
  assert_int_equal (totals.attempts, 200002);
  assert_int_equal (totals.needles, 2);
  assert_in_range (totals.lines, 1000, 6000);
}

static void
a_flood_in_one_domain_leaves_room_for_others (void **state)
{
  Totals totals = { 0 };
  VmctlTally *tally = vmctl_tally_new (add_up, &totals, FALSE);

  for (int i = 0; i < 10000; i++)
    {
      g_autofree char *host = g_strdup_printf ("n%d.flood.test", i);

      vmctl_tally_add (tally, &(VmctlEvent){ VMCTL_EVENT_DNS, .host = host, .count = 1 });
    }
  vmctl_tally_add (tally,
                   &(VmctlEvent){ VMCTL_EVENT_DNS, .host = "needle.other.test", .count = 1 });
  vmctl_tally_flush (tally);
  vmctl_tally_free (tally);
  assert_int_equal (totals.needles, 1);
  assert_in_range (totals.lines, 100, 300);
}

static void
only_certificates_are_taken_from_a_bundle (void **state)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) out = g_string_new (NULL);

  vmctl_collect_certificates (
      "-----BEGIN CERTIFICATE-----\ncut\n-----BEGIN KEY-----\nsecret\n-----END KEY-----\n"
      "-----BEGIN CERTIFICATE-----\r\nAA\r\nBB\r\n-----END CERTIFICATE-----\n"
      "-----BEGIN CERTIFICATE-----\nAABB\n-----END CERTIFICATE-----\n",
      seen, out);
  assert_string_equal (out->str, "-----BEGIN CERTIFICATE-----\nAABB\n-----END CERTIFICATE-----\n");
}

static void
proxies_are_read_as_other_tools_read_them (void **state)
{
  g_autoptr (VmctlProxies) proxies = vmctl_host_proxies (
      (char **) VMCTL_ARGV ("HTTP_PROXY=p.test:1", "all_proxy=socks://p.test:2", "no_proxy=a, .b"),
      NULL);
  g_autoptr (VmctlProxies) none =
      vmctl_host_proxies ((char **) VMCTL_ARGV ("http_proxy=p.test:1", "no_proxy=*"), NULL);
  GError *error = NULL;

  assert_string_equal (proxies->http, "http://p.test:1");
  assert_string_equal (proxies->https, "socks5://p.test:2");
  assert_taken_list (g_strdupv (proxies->exceptions), "a|.b");
  assert_null (none->http);
  assert_null (vmctl_host_proxies ((char **) VMCTL_ARGV ("https_proxy=ftp://p.test"), &error));
  assert_error_says (&error, "$https_proxy");
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (rules_have_one_spelling),
    cmocka_unit_test (connections_are_decided),
    cmocka_unit_test (a_name_leads_only_to_public_or_named_addresses),
    cmocka_unit_test (random_policies_agree_with_a_model),
    cmocka_unit_test (a_flood_is_counted_in_bounded_space),
    cmocka_unit_test (a_flood_in_one_domain_leaves_room_for_others),
    cmocka_unit_test (proxies_are_read_as_other_tools_read_them),
    cmocka_unit_test (only_certificates_are_taken_from_a_bundle),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
