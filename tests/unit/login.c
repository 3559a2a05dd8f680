/* A login's tokens and stand-ins, and the requests that it is for. */
#include "unit.h"

#include "base/json.h"
#include "net/endpoint.h"
#include "net/login.h"

#define CLAIMS "eyJhbGciOiJub25lIn0.eyJleHAiOjF9."
#define SIGNATURE "c2lnbmF0dXJlLXNpZ25hdHVyZQ"
#define OPAQUE "sk-ant-ort01-Zq3vK8mW1xB7nC4dF6gH9jL2"

static JsonObject *
take (VmctlOldLogin *login, const char *text, gint64 now)
{
  JsonObject *reply = vmctl_json_parse (text, strlen (text), NULL);

  assert_true (vmctl_login_take_reply (login, reply, now));
  return reply;
}

static void
test_a_reply_keeps_only_stand_ins (void **state)
{
  g_autoptr (VmctlOldLogin) login = vmctl_old_login_new ();
  g_autoptr (JsonObject) reply =
      take (login,
            "{\"access_token\": \"" CLAIMS SIGNATURE "\", \"refresh_token\": \"" OPAQUE "\", "
            "\"token_type\": \"Bearer\", \"teams\": [{\"access_token\": \"deep-one\"}]}",
            0);
  g_autofree char *text = vmctl_json_print (reply, VMCTL_JSON_LINE);
  g_autofree char *mark = vmctl_login_mark (login, "accesstoken");
  g_autofree char *expected = g_strconcat (CLAIMS, mark, NULL);

  assert_string_equal (vmctl_json_string (reply, "access_token"), expected);
  assert_true (g_str_has_prefix (vmctl_json_string (reply, "refresh_token"), "sk-ant-ort01-1-vm"));
  assert_string_equal (vmctl_json_string (reply, "token_type"), "Bearer");
  assert_null (strstr (text, "deep-one"));
  assert_string_equal (g_hash_table_lookup (login->tokens, "accesstoken"), CLAIMS SIGNATURE);

  /* A server may leave the refresh token as it is, and a JWT with no signature is all secret. */
  g_autoptr (JsonObject) second = take (login, "{\"access_token\": \"" CLAIMS "\"}", 0);

  assert_string_equal (g_hash_table_lookup (login->tokens, "refreshtoken"), OPAQUE);
  assert_null (strstr (vmctl_json_string (second, "access_token"), "eyJ"));
}

static void
test_a_reply_is_repeated_while_its_token_lasts (void **state)
{
  g_autoptr (VmctlOldLogin) login = vmctl_old_login_new ();
  g_autoptr (JsonObject) reply = take (login, "{\"access_token\": \"a\", \"expires_in\": 600}", 50);
  g_autoptr (JsonObject) again = vmctl_login_repeat_reply (login, 250);

  assert_int_equal (vmctl_json_int (reply, "expires_in"), 600);
  assert_int_equal (vmctl_json_int (again, "expires_in"), 400);
  assert_null (vmctl_login_repeat_reply (login, 640));
}

static void
test_another_services_token_is_not_taken_for_the_agents (void **state)
{
  g_autoptr (VmctlOldLogin) login = vmctl_old_login_new ();

  assert_true (vmctl_login_take_file (
      login, "~/a", "{\"mcpOAuth\": {\"server\": {\"accessToken\": \"theirs\"}}}", NULL));
  assert_null (strstr (g_hash_table_lookup (login->files, "~/a"), "theirs"));
  assert_false (vmctl_login_is_complete (login));
  assert_true (vmctl_login_take_file (login, "~/b", "{\"own\": {\"accessToken\": \"\"}}", NULL));
  assert_false (vmctl_login_is_complete (login));
  assert_true (vmctl_login_take_file (login, "~/c", "{\"OPENAI_API_KEY\": \"typed\"}", NULL));
  assert_true (vmctl_login_is_complete (login));
}

static void
test_endpoints (void **state)
{
  static const char *const others[] = {
    "/v1/keys",          "/v1/models/../keys", "/v1/models//x",
    "/v1/models/%2e%2e", "/v1/models/..;/x",   "/v1/models/a\\b"
  };
  static const char *const wrong[] = { "a.test", "http://a.test/x", "*.a.test/x", "a.test/?x",
                                       "get a.test/x" };
  g_autoptr (VmctlEndpoint) endpoint = vmctl_endpoint_parse ("GET,HEAD A.test/v1/models/**", NULL);

  assert_true (vmctl_endpoint_matches (endpoint, "GET", "a.test", 443, "/v1/models"));
  assert_true (vmctl_endpoint_matches (endpoint, "HEAD", "a.test", 443, "/v1/models/m-1.5:count"));
  assert_false (vmctl_endpoint_matches (endpoint, "POST", "a.test", 443, "/v1/models"));
  assert_false (vmctl_endpoint_matches (endpoint, "GET", "b.test", 443, "/v1/models"));
  assert_false (vmctl_endpoint_matches (endpoint, "GET", "a.test", 80, "/v1/models"));
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_false (vmctl_endpoint_matches (endpoint, "GET", "a.test", 443, others[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    assert_false (vmctl_check_endpoint (wrong[i], NULL));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_a_reply_keeps_only_stand_ins),
    cmocka_unit_test (test_a_reply_is_repeated_while_its_token_lasts),
    cmocka_unit_test (test_another_services_token_is_not_taken_for_the_agents),
    cmocka_unit_test (test_endpoints),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
