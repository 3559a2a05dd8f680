/* Merging an agent's settings files, and finding the tokens in its instructions. */
#include "unit.h"

#include "guest/config/config.h"
#include "redact/prose.h"

static VmctlConfig *
parse (const char *text, bool is_toml)
{
  VmctlConfigProblem problem;

  return vmctl_config_parse (text, strlen (text), is_toml, &problem);
}

/* Also checks that the result can be read again, and that a second merge changes nothing. */
static void
check_merge (bool is_toml, const char *theirs, const char *ours, const char *expected_json)
{
  vmctl_autoconfig VmctlConfig *into = parse (theirs, is_toml);
  vmctl_autoconfig VmctlConfig *from = parse (ours, is_toml);
  vmctl_autoconfig VmctlConfig *expected = parse (expected_json, false);

  assert_non_null (into);
  assert_true (vmctl_config_merge (into, from));

  g_autofree char *merged = vmctl_config_print (into, is_toml);
  vmctl_autoconfig VmctlConfig *again = parse (merged, is_toml);
  g_autofree char *result = vmctl_config_print (again, false);
  g_autofree char *wanted = vmctl_config_print (expected, false);

  assert_string_equal (result, wanted);
  assert_false (vmctl_config_merge (again, from));
}

static void
json_keeps_all_but_its_comments (void **state)
{
  check_merge (
      false, "/* a */ {\"u\": \"x//y\\ud83d\\ude00\\u0000\", // b\n \"l\": [1, 1,], \"n\": 1e400}",
      "{\"l\": [2, 1], \"args\": [\"-e\", \"-e\"]}",
      "{\"u\": \"x//y\xf0\x9f\x98\x80\\u0000\", \"l\": [1, 1, 2], \"n\": 1e400, "
      "\"args\": [\"-e\", \"-e\"]}");
  check_merge (false, "", "{\"a\": {}}", "{\"a\": {}}");
  check_merge (false, "{\"a\": null}", "{\"a\": {\"b\": 1}}", "{\"a\": {\"b\": 1}}");
}

static void
toml_is_merged_however_a_table_is_written (void **state)
{
  const char *const ways[] = { "f.apps = true\nf.x = 1", "[f]\r\napps = true # on\r\nx = 1\r\n",
                               "f = { apps = true, x = 1 }", "[ 'f' ]\n\"apps\"=true\nx=1" };

  for (gsize i = 0; i < G_N_ELEMENTS (ways); i++)
    check_merge (true, ways[i], "f.apps = false", "{\"f\": {\"apps\": false, \"x\": 1}}");
  check_merge (true, "s = '''\n[no]\\'''''\n[[h.\"a.b\"]]\nc = \"\"\"x\\\n  y\"\"\"\n[[h.\"a.b\"]]",
               "n = 1",
               "{\"s\": \"[no]\\\\''\", \"n\": 1, \"h\": {\"a.b\": [{\"c\": \"xy\"}, {}]}}");
}

static void
what_is_malformed_is_refused (void **state)
{
  const char *const json[] = {
    "[]", "{\"a\"}", "{\"a\": b}", "{a: 1}", "{} {}", "{\"a\": \"", "{/*"
  };
  const char *const toml[] = {
    "a", "a = 1\na = 2", "a = 1\n[a]", "[a", "a = 1 b = 2", "a = \"\\q\""
  };
  g_autofree char *dots = g_strnfill (100000, '.');
  g_autoptr (GString) deep = g_string_new (dots);

  for (gsize i = 0; i < G_N_ELEMENTS (json); i++)
    assert_null (parse (json[i], false));
  for (gsize i = 0; i < G_N_ELEMENTS (toml); i++)
    assert_null (parse (toml[i], true));
  for (gsize i = 0; i < deep->len; i += 2)
    deep->str[i] = 'a';
  assert_null (parse (g_string_append (deep, "a = 1")->str, true));
}

static void
tokens_are_told_from_words_and_code (void **state)
{
  /* The token is between two bars, which are taken out before the search. */
  const char *const words[] = {
    "export DB_PASSWORD=|swordfish|",
    "MY_KEY=\"|correct-horse|\" ./run",
    "**API key:** `|9f8e7d6c5b4a|`",
    "The token for staging is |a8f3k2m9q1|.",
    "curl -H 'Authorization: Bearer |abc123def|' x",
    "curl -u me:|hunter2| x",
    "tool --api-key |k3y-v4lue| run",
    "[\"--token\", \"|t0ken99|\"]",
    "https://example.com/?key=|Zx81kd02LqPw7Rt5|&a=b",
    "  password: |correct-horse-battery|",
    "Never commit a token: ask first.",
    "The key is important.",
    "# client secret: operator-provided",
    "export TOKEN=$(pass show x) API_KEY=your-key-here",
    "function f(secret: Uint8Array, token: string)",
    "Authorization: Bearer <token>",
    "max_tokens: 100000",
    "SORT_KEY=name JIRA_PROJECT_KEY=ACME CACHE_KEY=\"deps-linux-v2\"",
    "CACHE_KEY=|Zx81kd02LqPw7Rt5|",
    "VAULT_KEY=|swordfish|",
    "STEAM_KEY=|swordfish|",
    "MY_WORKSPACE_KEY=|abc123def|",
    "S3_KEY=|swordfish|",
    "password_file: ~/.secrets/db1",
    "Pass --token and a value; the secret is well-known",
  };
  g_autoptr (VmctlStore) store = vmctl_store_new ("/nonexistent");
  g_autoptr (VmctlFilter) filter = vmctl_filter_load (store, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    {
      g_auto (GStrv) parts = g_strsplit (words[i], "|", -1);
      g_autofree char *text = g_strjoinv ("", parts);
      g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (VmctlSpan));

      assert_true (vmctl_prose_find_tokens (filter, text, strlen (text), VMCTL_PROSE_WORDS, spans));

      VmctlSpan span = spans->len > 0 ? g_array_index (spans, VmctlSpan, 0) : (VmctlSpan){ 0 };
      g_autofree char *found = g_strndup (text + span.start, span.end - span.start);

      assert_string_equal (found, parts[1] != NULL ? parts[1] : "");
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (json_keeps_all_but_its_comments),
    cmocka_unit_test (toml_is_merged_however_a_table_is_written),
    cmocka_unit_test (what_is_malformed_is_refused),
    cmocka_unit_test (tokens_are_told_from_words_and_code),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
