/* Rules by method and path. Nothing here sends a packet. */
#include "unit.h"

#include "base/glob.h"
#include "base/program.h"
#include "net/policy.h"
#include "net/reading.h"
#include "net/url-path.h"

#define ROUNDS 20000

/* A rule that begins with "!" denies, and one with "~" is implied by a secret. */
static VmctlPolicy *
policy_of (const char *const *texts)
{
  VmctlPolicy *policy = vmctl_policy_new ();

  for (; *texts != NULL; texts++)
    {
      const char *text = *texts + strspn (*texts, "!~");
      VmctlPolicyRule rule = { text, **texts == '!', .written = text, .implied = **texts == '~' };
      g_autoptr (GPtrArray) rules = g_ptr_array_new ();

      g_ptr_array_add (rules, &rule);
      vmctl_policy_apply (policy, &(VmctlGatewayRequest){ rules });
    }
  return policy;
}

static VmctlVerdict
decide (const VmctlPolicy *policy, const char *method, const char *path)
{
  return vmctl_policy_decide_request (policy, &(VmctlHttpRequest){ "a.test", 443, method, path });
}

static void
rules_for_requests_have_one_spelling (void **state)
{
  static const char *const cases[][2] = {
    { "HEAD, GET  A.test", "GET,HEAD a.test/**" },
    { "a.test:8443//a/./%62/../c%2f*", "a.test:8443/a/c%2f*" },
    { "READ *.a.test/", "READ *.a.test/" },
    { "PUT @public:8080/a", "PUT @public:8080/a" },
    { "GET 10.0.0.0/8:80/a", "GET 10.0.0.0/8:80/a" },
    { "10.0.0.5/v1", "10.0.0.5/v1" },
    { "10.0.0.5/32/8", "10.0.0.5/32/8" },
    { "10.0.0.5:80/8", "10.0.0.5:80/8" },
    { "GET [2001:db8::1]:80/8", "GET [2001:db8::1]:80/8" },
    { "GET [2001:db8::1]/a", "GET 2001:db8::1/a" },
    { "via:198.18.0.0/15", "via:198.18.0.0/15" },
    { "via:80", "via:80" },
  };
  VmctlRule rule;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int again = 0; again < 2; again++)
      {
        if (!vmctl_rule_parse (cases[i][again], &rule, NULL))
          fail_msg ("%s", cases[i][again]);
        assert_taken_string (vmctl_rule_print (&rule), cases[i][1]);
      }
}

static void
a_malformed_rule_is_refused_with_the_right_spelling (void **state)
{
  static const char *const cases[][2] = {
    { "get a.test", "'GET a.test'?" },
    { "GTE,HEAD a.test/x", "'GET,HEAD a.test/x'?" },
    { "GET HEAD a.test", "'GET,HEAD a.test'?" },
    { "GET|POST a.test", "'GET,POST a.test'?" },
    { "GET, a.test", "'GET a.test'?" },
    { "a.test/x GET", "'GET a.test/x'?" },
    { "GET a.test /x", "'GET a.test/x'?" },
    { "GET:a.test/x", "'GET a.test/x'?" },
    { "GET https://a.test/x?key=hunter2", "no query. Did you mean 'GET a.test/x'?" },
    { "https://a.test/x/**", "'a.test/x/**'?" },
    { "https://a.test/x", "write 'a.test/x/**'" },
    { "* a.test/x", "'a.test/x'?" },
    { "GET *", "'GET @public'?" },
    { "a.test/", "'a.test'?" },
    { "GET", "needs quotes" },
    { "GET,HEAD", "needs quotes" },
    { "GET /x", "host stands before" },
    { "GET @npm", "preset takes no methods" },
    { "CONNECT a.test", "CONNECT is no method" },
    { "a.test/../x", "Servers differ" },
    { "a.test/{a,b}/**", "a rule of its own" },
    { "a.test/x**", "** stands alone" },
  };
  VmctlRule rule;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      if (vmctl_rule_parse (cases[i][0], &rule, &error)
          || strstr (error->message, cases[i][1]) == NULL
          || strstr (error->message, "hunter2") != NULL)
        fail_msg ("%s: %s", cases[i][0], error != NULL ? error->message : "it is taken");
    }
}

static void
a_host_is_inspected_only_where_requests_differ (void **state)
{
  static const struct
  {
    const char *rules[4];
    guint16 port;
    gboolean allowed;
    gboolean is_inspected;
    gboolean may_post;
  } cases[] = {
    { { "GET a.test" }, 443, TRUE, TRUE, FALSE },
    { { "GET a.test" }, 22, FALSE, FALSE, FALSE },
    { { "GET a.test", "*.test" }, 443, TRUE, FALSE, TRUE },
    { { "a.test:22", "!PUT a.test" }, 22, TRUE, TRUE, TRUE },
    { { "!PUT a.test" }, 443, FALSE, FALSE, FALSE },
    { { "GET a.test", "!a.test" }, 443, FALSE, FALSE, FALSE },
    { { "~a.test", "GET *.test" }, 443, TRUE, TRUE, FALSE },
    { { "~a.test", "GET a.test:443" }, 80, FALSE, FALSE, FALSE },
    { { "~a.test", "GET b.test" }, 443, TRUE, FALSE, TRUE },
    { { "~a.test", "GET @public" }, 443, TRUE, FALSE, TRUE },
    { { "~a.test", "!PUT a.test" }, 443, TRUE, TRUE, TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VmctlPolicy) policy = policy_of (cases[i].rules);
      VmctlVerdict verdict = vmctl_policy_decide (policy, "a.test", cases[i].port);
      VmctlHttpRequest post = { "a.test", cases[i].port, "POST", "/" };

      if (verdict.allowed != cases[i].allowed || verdict.is_inspected != cases[i].is_inspected
          || vmctl_policy_decide_request (policy, &post).allowed != cases[i].may_post)
        fail_msg ("case %zu", i);
    }
}

/* What servers do to a path, each in its own order and any number of times. */
static char *
read_once (const char *path, int habit)
{
  static const char *const habits[][2] = {
    { "/+", "/" },           { "\\\\", "/" },         { ";[^/]*", "" },
    { "/\\.(?=/|$)", "" },   { "[?#\\x01].*", "" },   { "(?<=[^./ ])[. ]+(?=/|$)", "" },
    { "\xef\xbc\x8e", "." }, { "\xef\xbc\x8f", "/" }, { "(/(?!\\.\\./)[^/]*|^)/\\.\\.(?=/|$)", "" },
  };
  static GRegex *compiled[G_N_ELEMENTS (habits)];

  if (habit >= (int) G_N_ELEMENTS (habits))
    {
      char *decoded = g_uri_unescape_string (path, NULL);

      return decoded != NULL ? decoded : g_strdup (path);
    }
  if (compiled[habit] == NULL)
    compiled[habit] = g_regex_new (habits[habit][0], G_REGEX_RAW, 0, NULL);
  return g_regex_replace_literal (compiled[habit], path, -1, 0, habits[habit][1], 0, NULL);
}

static char *
read_as_some_server (GRand *rand, const char *path)
{
  char *read = g_strdup (path);

  for (int steps = g_rand_int_range (rand, 0, 9); steps > 0; steps--)
    {
      g_autofree char *before = read;

      read = read_once (before, g_rand_int_range (rand, 0, 13));
    }
  return read;
}

static char *
make_path (GRand *rand)
{
  static const char *const pieces[] = {
    "/a",  "/a",    "/a",  "/b",  "/b",  "/..", "/.",  "/",     "a",     "B",         ".",
    "..",  "%2e",   "%2E", "%2f", "%61", "%62", "%5c", "\\",    ";x",    "%3b",       "%3f",
    "%25", "%252e", "2e",  "%20", "%01", "%23", "%",   "%252f", "/%2e.", "%ef%bc%8e", "%ef%bc%8f",
  };
  GString *path = g_string_new (g_rand_boolean (rand) ? "/a" : "/");

  for (int count = g_rand_int_range (rand, 0, 6); count > 0; count--)
    g_string_append (path, pieces[g_rand_int_range (rand, 0, G_N_ELEMENTS (pieces))]);
  return g_string_free (path, FALSE);
}

/* The server gets what the injector would send it, and the pattern is matched here on plain text.
 */
static void
check_no_server_reads_past (const char *const *rules, const char *pattern, gboolean is_deny)
{
  g_autoptr (VmctlPolicy) policy = policy_of (rules);
  g_autoptr (GRand) rand = g_rand_new_with_seed (19);
  int passed = 0;

  for (int round = 0; round < ROUNDS; round++)
    {
      g_autofree char *path = make_path (rand);
      VmctlVerdict verdict = decide (policy, "GET", path);
      g_autofree char *sent =
          verdict.needs_normal_path ? vmctl_url_path_normalize (path) : g_strdup (path);

      passed += verdict.allowed;
      for (int server = 0; verdict.allowed && server < 8; server++)
        {
          g_autofree char *read = read_as_some_server (rand, sent);
          /* Every server decodes at some point. */
          g_autofree char *plain = read_once (read, G_MAXINT);

          if (vmctl_glob_match (pattern, plain, is_deny) == is_deny)
            fail_msg ("%s passes %s, and may be read as %s", path, pattern, plain);
        }
    }
  assert_in_range (passed, ROUNDS / 200, ROUNDS * 9 / 10);
}

static void
no_server_reads_a_path_past_a_rule (void **state)
{
  for (const char *const *pattern = VMCTL_ARGV ("/a/**", "/a/*", "/**/b", "/a/b/**", "/a*/*/**");
       *pattern != NULL; pattern++)
    {
      g_autofree char *deny = g_strconcat ("!a.test", *pattern, NULL);

      check_no_server_reads_past (VMCTL_ARGV (deny + 1), *pattern, FALSE);
      check_no_server_reads_past (VMCTL_ARGV ("a.test", deny), *pattern, TRUE);
    }
}

static void
an_escaped_slash_must_pass_in_both_readings (void **state)
{
  g_autoptr (VmctlPolicy) policy =
      policy_of (VMCTL_ARGV ("a.test/a/**", "a.test/c/*", "a.test/d%2Fe"));

  assert_true (decide (policy, "GET", "/a/b%2fc").allowed);
  assert_true (decide (policy, "GET", "/d%2fe").allowed);
  for (const char *const *path = VMCTL_ARGV ("/a%2fb", "/c/a%2fb", "/d/e"); *path != NULL; path++)
    assert_false (decide (policy, "GET", *path).allowed);
}

static void
a_normal_form_stays_and_its_fix_allows_it (void **state)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (20);

  for (int round = 0; round < ROUNDS / 4; round++)
    {
      g_autofree char *path = make_path (rand);
      g_autofree char *normal = vmctl_url_path_normalize (path);
      g_autofree char *fix =
          vmctl_policy_suggest_request (&(VmctlHttpRequest){ "a.test", 443, "PUT", path });

      assert_int_equal (fix == NULL, normal == NULL);
      if (fix == NULL)
        continue;

      g_autoptr (VmctlPolicy) policy = policy_of (VMCTL_ARGV (fix));
      g_autofree char *other = g_strconcat (normal, "x", NULL);

      assert_taken_string (vmctl_url_path_normalize (normal), normal);
      assert_true (decide (policy, "PUT", path).allowed);
      assert_false (decide (policy, "PUT", other).allowed);
      assert_false (decide (policy, "POST", path).allowed);
    }
}

static gboolean
only_reads (const char *path, const char *text)
{
  g_autoptr (GBytes) body = g_bytes_new (text, strlen (text));

  return vmctl_reading_confirm (path, body, FALSE) != NULL;
}

static gboolean
is_query (const char *document)
{
  g_autoptr (JsonObject) object = json_object_new ();

  json_object_set_string_member (object, "query", document);

  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_LINE);

  return only_reads ("/graphql", text);
}

static void
graphql_reads_only_with_queries_alone (void **state)
{
  for (const char *const *query = VMCTL_ARGV (
           "{a}", "query Q($a: [I!] = [{b: -1.5e+3}]) @c { mutation ...F } fragment F on T { a }",
           "# mutation {\r\n{ a(b: \"} mutation { \\\" \xc3\xa9\") }",
           "{ a(b: \"\"\"}\n\"x\"\"\") }", "query mutation { a },query{b}");
       *query != NULL; query++)
    if (!is_query (*query))
      fail_msg ("%s", *query);
  for (const char *const *other = VMCTL_ARGV (
           "mutation{a}", "subscription{a}", "{a} mutation{b}", "{a},#\nmutation{b}", "queryX{a}",
           "query Q($a: I = {b: 1}) {a} mutation M{b}", "{a(b:\"\\\\\")} mutation{b(c:\"\")}",
           "{a(b:\"\"\"\\\"\"\")} mutation{b(c:\"\"\"\")}", "{a(b:\"\"\"x\"\"\"\")} mutation{b}",
           "{a #\r} mutation{b\n}", "{a} #\xe2\x80\xa8mutation{b}", "{a(} mutation{b)}", "{a",
           "{a(b:'{')} mutation{b(c:'}')}", "\xef\xbb\xbfmutation{a}", "{a(b:\"\n\")}");
       *other != NULL; other++)
    if (is_query (*other))
      fail_msg ("%s", *other);
  for (const char *const *body = VMCTL_ARGV (
           "{\"query\":\"{a}\",\"query\":\"mutation{b}\"}", "{\"query\":\"{a}\",\"Query\":\"x\"}",
           "[{\"query\":\"{a}\"}]", "{\"query\":\"{a}\",\"id\":\"stored\"}",
           "{\"query\":[\"{a}\"]}", "{\"query\":\"{a}\"} {}",
           "{\"query\":\"{a}\\u0000mutation{b}\"}", "query={a}", "{}", "");
       *body != NULL; body++)
    if (only_reads ("/graphql", *body))
      fail_msg ("%s", *body);
  assert_false (only_reads ("/graphql/x", "{\"query\":\"{a}\"}"));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (rules_for_requests_have_one_spelling),
    cmocka_unit_test (a_malformed_rule_is_refused_with_the_right_spelling),
    cmocka_unit_test (a_host_is_inspected_only_where_requests_differ),
    cmocka_unit_test (no_server_reads_a_path_past_a_rule),
    cmocka_unit_test (an_escaped_slash_must_pass_in_both_readings),
    cmocka_unit_test (a_normal_form_stays_and_its_fix_allows_it),
    cmocka_unit_test (graphql_reads_only_with_queries_alone),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
