/* Secrets as they are written, swapped and scrubbed, and the logins in a user's settings. */
#include "unit.h"

#include "net/host-mirrors.h"
#include "net/injector/swap.h"
#include "net/secret.h"

#define KEY "sk-real-0123456789abcdef"
#define STAND_IN "vmctl0000000000000000000"

static Swap *
new_swap (const char *method, VmctlSecretUse use)
{
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);

  g_ptr_array_add (secrets, vmctl_secret_copy (&(VmctlSecret){ "KEY", KEY, STAND_IN, use }));
  return swap_new (secrets, method);
}

static void
test_specs (void **state)
{
  static const char *const wrong[][2] = {
    { "KEY", "needs the hosts" },
    { "sk-pasted-key@a.test", "name is that of a variable" },
    { "KEY@*.a.test", "more than one host" },
    { "KEY@@public", "more than one host" },
    { "KEY@a.test:80", "plain HTTP" },
    { "KEY@a.test,", "" },
    { "@a.test", "name" },
  };
  g_autoptr (VmctlSecretSpec) spec =
      vmctl_secret_spec_parse ("KEY?@a.test:8443, host.internal:80", NULL);
  g_autoptr (GError) error = NULL;

  assert_true (spec->optional);
  assert_string_equal (spec->name, "KEY");
  assert_taken_list (g_strdupv (spec->hosts), "a.test:8443|host.internal:80");
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    {
      assert_null (vmctl_secret_spec_parse (wrong[i][0], &error));
      assert_null (strstr (error->message, "pasted"));
      assert_error_says (&error, wrong[i][1]);
    }
}

static void
test_values (void **state)
{
  g_autofree char *one = vmctl_secret_make_stand_in (KEY);
  g_autofree char *other = vmctl_secret_make_stand_in (KEY);
  g_autofree char *long_key = g_strnfill (2000, 'k');
  g_autofree char *long_one = vmctl_secret_make_stand_in (long_key);

  assert_taken_string (vmctl_secret_clean_value (" key\r\n", NULL), "key");
  assert_null (vmctl_secret_clean_value ("key\r\nHost: elsewhere", NULL));
  assert_null (vmctl_secret_clean_value ("\n", NULL));
  assert_int_equal (strlen (one), strlen (KEY));
  assert_int_equal (strlen (long_one), strlen (long_key));
  assert_string_not_equal (one, other);
}

static void
test_headers (void **state)
{
  g_autoptr (Swap) swap = new_swap ("POST", VMCTL_SECRET_FOR_ALL);
  g_autofree char *login =
      g_base64_encode ((const guchar *) "me:" STAND_IN, strlen ("me:" STAND_IN));
  g_autofree char *real = g_base64_encode ((const guchar *) "me:" KEY, strlen ("me:" KEY));
  g_autofree char *header = g_strconcat ("basic ", login, NULL);
  g_autofree char *expected = g_strconcat ("Basic ", real, NULL);

  assert_taken_string (swap_header (swap, "Authorization", "Bearer " STAND_IN), "Bearer " KEY);
  assert_taken_string (swap_header (swap, "Authorization", header), expected);
  assert_taken_string (swap_scrub_text (swap, real), login);
  assert_taken_string (swap_header (swap, "Accept", "token"), "token");
  assert_taken_list (g_strdupv ((GStrv) swap_get_used (swap)), "KEY");
}

static void
test_a_token_goes_only_where_it_is_for (void **state)
{
  g_autoptr (Swap) bearer = new_swap ("POST", VMCTL_SECRET_FOR_CREDENTIALS);
  g_autoptr (Swap) refresh = new_swap ("POST", VMCTL_SECRET_FOR_NONE);

  assert_taken_string (swap_header (bearer, "Authorization", STAND_IN), KEY);
  assert_taken_string (swap_header (bearer, "X-Note", STAND_IN), STAND_IN);
  assert_taken_string (swap_header (refresh, "Authorization", STAND_IN), STAND_IN);
  assert_taken_string (swap_scrub_text (refresh, KEY), STAND_IN);
}

static void
append_scrubbed (GString *out, Swap *swap, const char *data, gsize size, SwapHold hold)
{
  g_autoptr (GBytes) block = swap_scrub (swap, data, size, hold);

  g_string_append_len (out, g_bytes_get_data (block, NULL), (gssize) g_bytes_get_size (block));
}

static void
test_a_body_is_scrubbed_wherever_it_is_cut (void **state)
{
  static const char *const pieces[] = { KEY,    "sk-", "sk-real-0123456789abcde", "s", " ",
                                        "\n\n", "word" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (int round = 0; round < 2000; round++)
    {
      g_autoptr (Swap) swap = new_swap ("GET", VMCTL_SECRET_FOR_ALL);
      g_autoptr (GString) body = g_string_new (NULL);
      g_autoptr (GString) out = g_string_new (NULL);

      for (int i = 0; i < 12; i++)
        g_string_append (body, pieces[g_rand_int_range (rand, 0, G_N_ELEMENTS (pieces))]);
      for (gsize at = 0, size = 0; at < body->len; at += size)
        {
          size = (gsize) g_rand_int_range (rand, 1, 40);
          size = MIN (size, body->len - at);
          append_scrubbed (out, swap, body->str + at, size,
                           g_rand_boolean (rand) ? SWAP_HOLD_WORD : SWAP_HOLD_KEY);
        }
      append_scrubbed (out, swap, "", 0, SWAP_HOLD_NOTHING);
      g_string_replace (body, KEY, STAND_IN, 0);
      assert_string_equal (out->str, body->str);
    }
}

static void
test_a_whole_event_is_not_held (void **state)
{
  g_autoptr (Swap) swap = new_swap ("GET", VMCTL_SECRET_FOR_ALL);
  g_autoptr (GString) out = g_string_new (NULL);

  append_scrubbed (out, swap, "data: sk-\n\n", 11, SWAP_HOLD_WORD);
  assert_string_equal (out->str, "data: sk-\n\n");
}

static void
test_logins (void **state)
{
  const char *netrc = "# machine m.test\nmachine n.test login no password no\nmachine "
                      "m.test/debian\n login me\n password pw\ndefault login any password any\n";
  const char *npmrc = "//m.test/:_authToken=top\n//m.test/npm/:_authToken = "
                      "\"${T}\"\n//b.test/:username=me\n//b.test/:_password=cHc=\n";
  g_auto (GStrv) env = g_strsplit ("T=deep", " ", -1);
  gboolean is_token = FALSE;

  assert_taken_string (vmctl_mirror_login_in_url ("https://me:p%40ss@m.test/"), "me:p@ss");
  assert_taken_string (vmctl_mirror_login_in_netrc (netrc, "https://m.test/debian"), "me:pw");
  assert_null (vmctl_mirror_login_in_netrc (netrc, "https://m.test/other"));
  assert_taken_string (vmctl_mirror_login_in_sources (
                           "# deb https://a:a@m.test/d x\ndeb https://me:pw@m.test/d trixie main\n",
                           "https://m.test/d"),
                       "me:pw");
  assert_taken_string (vmctl_mirror_login_in_npmrc (npmrc, "https://m.test/npm/", env, &is_token),
                       "deep");
  assert_true (is_token);
  assert_taken_string (vmctl_mirror_login_in_npmrc (npmrc, "https://b.test", env, &is_token),
                       "me:pw");
  assert_false (is_token);
  assert_null (vmctl_mirror_login_in_npmrc (npmrc, "https://m.test.evil.test/", env, &is_token));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_specs),
    cmocka_unit_test (test_values),
    cmocka_unit_test (test_headers),
    cmocka_unit_test (test_a_token_goes_only_where_it_is_for),
    cmocka_unit_test (test_a_body_is_scrubbed_wherever_it_is_cut),
    cmocka_unit_test (test_a_whole_event_is_not_held),
    cmocka_unit_test (test_logins),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
