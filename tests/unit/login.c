/* A login's tokens and stand-ins, and the requests that it is for. */
#include "unit.h"

#include "net/endpoint.h"
#include "net/oauth.h"

#define CLAIMS "eyJhbGciOiJub25lIn0.eyJleHAiOjF9."
#define SIGNATURE "c2lnbmF0dXJlLXNpZ25hdHVyZQ"
#define OPAQUE "sk-ant-ort01-Zq3vK8mW1xB7nC4dF6gH9jL2"

static JsonObject *
take (VmctlLogin *login, const char *text, gint64 now)
{
  JsonObject *reply = vmctl_json_parse (text, strlen (text), NULL);

  assert_true (vmctl_login_take_reply (login, reply, now));
  return reply;
}

static void
test_a_reply_keeps_only_stand_ins (void **state)
{
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();
  g_autoptr (JsonObject) reply =
      take (login,
            "{\"access_token\": \"" CLAIMS SIGNATURE "\", \"refresh_token\": \"" OPAQUE "\", "
            "\"token_type\": \"Bearer\", \"teams\": [{\"access_token\": \"deep-one\"}]}",
            0);
  g_autofree char *text = vmctl_json_print (reply, VMCTL_JSON_LINE);
  g_autofree char *mark = vmctl_login_mark (login, "accesstoken");
  g_autofree char *expected = g_strconcat (CLAIMS, mark, NULL);

  assert_string_equal (vmctl_oauth_text (reply, "access_token"), expected);
  assert_true (g_str_has_prefix (vmctl_oauth_text (reply, "refresh_token"), "sk-ant-ort01-1-vm"));
  assert_string_equal (vmctl_oauth_text (reply, "token_type"), "Bearer");
  assert_null (strstr (text, "deep-one"));
  assert_string_equal (vmctl_named_texts_find (login->tokens, "accesstoken"), CLAIMS SIGNATURE);

  /* A server may leave the refresh token as it is, and a JWT with no signature is all secret. */
  g_autoptr (JsonObject) second = take (login, "{\"access_token\": \"" CLAIMS "\"}", 0);

  assert_string_equal (vmctl_named_texts_find (login->tokens, "refreshtoken"), OPAQUE);
  assert_null (strstr (vmctl_oauth_text (second, "access_token"), "eyJ"));
}

static void
test_a_reply_is_repeated_while_its_token_lasts (void **state)
{
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();
  g_autoptr (JsonObject) reply = take (login, "{\"access_token\": \"a\", \"expires_in\": 600}", 50);
  g_autoptr (JsonObject) again = vmctl_login_repeat_reply (login, 250);

  assert_int_equal (json_object_get_int_member (reply, "expires_in"), 600);
  assert_int_equal (json_object_get_int_member (again, "expires_in"), 400);
  assert_null (vmctl_login_repeat_reply (login, 640));
}

static void
test_another_services_token_is_not_taken_for_the_agents (void **state)
{
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();

  assert_true (vmctl_login_take_file (
      login, "~/a", "{\"mcpOAuth\": {\"server\": {\"accessToken\": \"theirs\"}}}", NULL));
  assert_null (strstr (vmctl_named_texts_find (login->files, "~/a"), "theirs"));
  assert_false (vmctl_login_is_complete (login));
  assert_true (vmctl_login_take_file (login, "~/b", "{\"own\": {\"accessToken\": \"\"}}", NULL));
  assert_false (vmctl_login_is_complete (login));
  assert_true (vmctl_login_take_file (login, "~/c", "{\"OPENAI_API_KEY\": \"typed\"}", NULL));
  assert_true (vmctl_login_is_complete (login));
}

/* Each would be a form with an access token, and with a real token in the name of another field. */
static void
test_json_that_does_not_parse_has_no_fields (void **state)
{
  static const char *const flaws[] = {
    "\"\xff\"",
    "\"\\u0000\"",
    "\"\\ud800\"",
    "99999999999999999999",
    "1e999",
    "NaN",
    "1,",
    "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (flaws); i++)
    {
      g_autoptr (VmctlLogin) login = vmctl_login_begin ();
      g_autofree char *text = g_strdup_printf (
          "{\"refresh_token\": \"" OPAQUE
          "\", \"url\": \"?a=b&access_token=c&grant_type=password&d=\", \"x\": %s}",
          flaws[i]);
      gboolean is_form = FALSE;
      g_autoptr (JsonObject) fields = vmctl_oauth_parse (text, strlen (text), &is_form);

      assert_int_equal (json_object_get_size (fields), 0);
      assert_false (vmctl_login_take_reply (login, fields, 0));
      assert_false (vmctl_login_take_file (login, "~/a", text, NULL));
      assert_int_equal (login->files->len, 0);
    }
}

static void
test_a_repeated_key_passes_no_token (void **state)
{
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();
  g_autoptr (JsonObject) reply =
      take (login, "{\"access_token\": \"first-one\", \"access_token\": \"second-one\"}", 0);
  g_autofree char *text = vmctl_oauth_print (reply, FALSE);

  assert_null (strstr (text, "-one"));
  assert_string_equal (vmctl_named_texts_find (login->tokens, "accesstoken"), "second-one");
}

static void
test_a_stored_login_opens_and_takes_new_tokens (void **state)
{
  static const char stored[] = "{\"id\": \"ab\", \"generation\": 2, \"tokens\": {\"accesstoken\": "
                               "\"old\"}, \"reply_time\": 0, \"reply_is_form\": false, \"files\": "
                               "{\"~/a\": \"{}\"}, \"files_generation\": 1, \"format\": 1}";
  g_autoptr (VmctlLogin) login =
      vmctl_value_parse (&vmctl_login_type, stored, strlen (stored), NULL);

  json_object_unref (take (login, "{\"access_token\": \"new\"}", 0));

  g_autofree char *text = vmctl_value_print (&vmctl_login_type, login);

  assert_non_null (strstr (text, "\"generation\":3,\"tokens\":{\"accesstoken\":\"new\"}"));
  assert_string_equal (vmctl_named_texts_find (login->files, "~/a"), "{}");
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
  VmctlRule endpoint;

  assert_true (vmctl_endpoint_parse ("GET,HEAD https://A.test/v1/models/**", &endpoint, NULL));
  assert_true (vmctl_endpoint_matches (&endpoint, "GET", "a.test", 443, "/v1/models"));
  assert_true (vmctl_endpoint_matches (&endpoint, "HEAD", "a.test", 443, "/v1/models/m-1.5:count"));
  assert_false (vmctl_endpoint_matches (&endpoint, "POST", "a.test", 443, "/v1/models"));
  assert_false (vmctl_endpoint_matches (&endpoint, "GET", "b.test", 443, "/v1/models"));
  assert_false (vmctl_endpoint_matches (&endpoint, "GET", "a.test", 80, "/v1/models"));
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++)
    assert_false (vmctl_endpoint_matches (&endpoint, "GET", "a.test", 443, others[i]));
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
    cmocka_unit_test (test_json_that_does_not_parse_has_no_fields),
    cmocka_unit_test (test_a_repeated_key_passes_no_token),
    cmocka_unit_test (test_a_stored_login_opens_and_takes_new_tokens),
    cmocka_unit_test (test_endpoints),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
