/* Which credentials a request carries, and which of those a server's response has issued. */
#include "unit.h"

#include "base/program.h"
#include "net/injector/finder.h"
#include "net/injector/issued.h"

#define STAND_IN "vmctl0000000000000000000"
#define TOKEN "abcdefgh12345678"

/* With no @header, @value is a query. */
static gboolean
is_foreign (const char *header, const char *value)
{
  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_credential_type);

  if (header != NULL)
    credentials_find_in_header (found, header, value);
  else
    credentials_find_in_query (found, value);
  for (guint i = 0; i < found->len; i++)
    if (!credential_is_stand_in (((VmctlCredential *) found->pdata[i])->text,
                                 VMCTL_ARGV (STAND_IN)))
      return TRUE;
  return FALSE;
}

static void
test_other_credentials (void **state)
{
  static const char *const cases[][2] = {
    { "Authorization", "Bearer theirs" },
    { "Authorization", "Basic dGhlaXJz" },
    { "Proxy-Authorization", "theirs" },
    { "x-api-key", "theirs" },
    { "X_Goog_Api_Key", "theirs" },
    { "Private-Token", "theirs" },
    { "X-Auth", "theirs" },
    { "Ocp-Apim-Subscription-Key", "theirs" },
    { "Sec-WebSocket-Protocol", "realtime, openai-insecure-api-key.theirs" },
    { "X-Api-Key", "theirs," STAND_IN },
    { "X-Api-Key", STAND_IN " their-key-0123456789abcdef" },
    { NULL, "alt=sse&key=theirs" },
    { NULL, "a=%zz;access_token=theirs" },
    { NULL, "%6bey=theirs" },
    { NULL, "%24key=theirs" },
    { NULL, "private_token[]=theirs" },
    { NULL, "$httpHeaders=X-Goog-Api-Key:theirs" },
    { NULL, "key=" STAND_IN "&key=theirs" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (!is_foreign (cases[i][0], cases[i][1]))
      fail_msg ("%s passes", cases[i][1]);
}

static void
test_what_only_looks_like_one (void **state)
{
  static const char *const cases[][2] = {
    { "Authorization", "Bearer " STAND_IN },
    { "Authorization", "Token token=\"" STAND_IN "\", realm=\"api\"" },
    { "Authorization", "Basic bWVAZXhhbXBsZS5jb206dm1jdGwwMDAwMDAwMDAwMDAwMDAwMDAw" },
    { "Authorization", "Bearer" },
    { "X-Api-Key", "" },
    { "Accept", "token" },
    { "Idempotency-Key", "1" },
    { "Sec-WebSocket-Key", "1" },
    { "Sec-WebSocket-Protocol", "realtime" },
    { NULL, "monkey=1&key=" STAND_IN },
    { NULL, "pageToken=1&issueKey=A-1&key=&q=key%3D1" },
    { NULL, "account=me&offline_token=true&scope=repository:a/keycloak:pull" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (is_foreign (cases[i][0], cases[i][1]))
      fail_msg ("%s is refused", cases[i][1]);
}

typedef struct
{
  const char *path;
  const char *query;
  const char *body;
  const char *header; /* Of the response. */
  const char *value;
} Exchange;

static gboolean
issues_token (const Exchange *exchange)
{
  static const char reply[] = "{\"token\": \"" TOKEN "\"}";
  g_autoptr (Issued) issued = issued_new ();
  g_autoptr (Receipt) receipt = receipt_new (issued, "KEY", exchange->path, exchange->query);

  if (exchange->body != NULL)
    receipt_note_body (receipt, exchange->body, strlen (exchange->body));
  if (exchange->header != NULL)
    receipt_take_header (receipt, exchange->header, exchange->value);
  if (receipt_wants_body (receipt))
    receipt_take_body (receipt, reply, strlen (reply));
  assert_false (issued_has (issued, "OTHER", ISSUED_TOKEN, TOKEN));
  return issued_has (issued, "KEY", ISSUED_TOKEN, TOKEN);
}

static void
test_issued_tokens (void **state)
{
  static const Exchange cases[] = {
    { "/token", "account=me&offline_token=true&scope=repository%3Aa%2Fkeycloak%3Apull" },
    { "/jwt/auth", NULL, NULL, "Cache-Control", "max-age=0, private" },
    { "/app/installations/1/access_tokens", NULL, "{\"repositories\": [\"keys\"]}" },
    { "/anywhere", NULL, NULL, "X-Auth-Token", TOKEN },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (!issues_token (&cases[i]))
      fail_msg ("%s issues nothing", cases[i].path);
}

static void
test_a_guest_cannot_have_its_own_token_issued (void **state)
{
  g_autofree char *padding = g_strnfill (70000, ' ');
  const Exchange cases[] = {
    { "/token", "note=" TOKEN },
    { "/token", NULL, "[\"" TOKEN "\"]" },
    { "/token", NULL, "[\"\\u0061bcdefgh12345678\"]" },
    { "/token", NULL, "grant_type=x&code=their-code" },
    { "/token", NULL, "{\"password\" : \"theirs\"}" },
    { "/token", NULL, "p%61ssword=theirs" },
    { "/token", NULL, padding },
    { "/login", "ticket=theirs" },
    { "/v1/files/1/content" },
    { "/their/repo/token.json" },
    { "/their-package/token", NULL, NULL, "Cache-Control", "max-age=300" },
    { "/contents/token", NULL, NULL, "Cache-Control", "private, max-age=60" },
    { "/bucket/theirs", NULL, NULL, "X-Amz-Meta-Token", TOKEN },
    { "/bucket/token", NULL, NULL, "Last-Modified", "today" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (issues_token (&cases[i]))
      fail_msg ("case %zu issues it", i);
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_other_credentials),
    cmocka_unit_test (test_what_only_looks_like_one),
    cmocka_unit_test (test_issued_tokens),
    cmocka_unit_test (test_a_guest_cannot_have_its_own_token_issued),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
