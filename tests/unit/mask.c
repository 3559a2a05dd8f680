/* Masking, by the built-in rules and by fingerprints. The keys in here are made up. */
#include "redact/mask.h"

#include "model/event.h"
#include "redact/fingerprint.h"
#include "unit.h"

#define TEN "a1B2c3D4e5"
#define FORTY TEN TEN TEN TEN
#define TOKEN                                                                                      \
  "gh"                                                                                             \
  "p_" FORTY
#define BEGIN                                                                                      \
  "-----BEGIN EC PRIVATE"                                                                          \
  " KEY-----"
#define END                                                                                        \
  "-----END EC PRIVATE"                                                                            \
  " KEY-----"
#define PASSWORD                                                                                   \
  "corr\xc3\xa9"                                                                                   \
  "ct horse/7"
#define KEY "[redacted: key]"
#define PRIVATE "[redacted: private key]"
#define SECRET "[redacted: secret]"

static int
load (void **state)
{
  g_autoptr (VmctlStore) store = vmctl_store_new ("/nonexistent");
  g_autoptr (GPtrArray) fingerprints = vmctl_list_new (&vmctl_fingerprint_type);

  vmctl_fingerprints_add (fingerprints, PASSWORD);
  vmctl_fingerprints_add (fingerprints, "zzzzz");
  vmctl_fingerprints_add (fingerprints, "ok");
  vmctl_fingerprints_add (fingerprints, "timeout");
  *state = vmctl_mask_load (store, NULL);
  if (*state != NULL)
    vmctl_mask_set_fingerprints (*state, fingerprints);
  return *state == NULL;
}

static int
unload (void **state)
{
  vmctl_mask_free (*state);
  return 0;
}

static char *
masked (void **state, const char *text)
{
  const char *copy = g_strdup (text);

  vmctl_mask_text (*state, &copy);
  return (char *) copy;
}

static char *
masked_patch (void **state, const char *patch)
{
  g_autoptr (VmctlChange) change = vmctl_change_copy (&(VmctlChange){ .patch = patch });

  vmctl_mask_value (*state, &vmctl_change_type, change);
  return g_strdup (change->patch);
}

static void
test_secrets_go_and_all_else_stays (void **state)
{
  static const char *const cases[][2] = {
    { "a " TOKEN ", " TOKEN, "a " KEY ", " KEY },
    { "x\\n" TOKEN " ?t%3D" TOKEN " old_" TOKEN, "x\\n" KEY " ?t%3D" KEY " old_" KEY },
    { "\033[1mgh\033[31mp_" TEN "\xe2\x80\x8b" FORTY "\033[0m\r\n", "\033[1m" KEY "\033[0m\r\n" },
    { "key\033[1C" TOKEN, "key\033[1C" KEY },
    { "\033]8;;https://h/?" TOKEN "\alink", "\033]8;;https://h/?" KEY "\alink" },
    { BEGIN "\r\n" FORTY "\r\nAb==\r\n" END "\r\n", PRIVATE "\r\n" },
    { "\"" BEGIN "\\n" FORTY "\\n" END "\\n\"", "\"" PRIVATE "\\n\"" },
    { BEGIN "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,01\n\n" FORTY "\n" END, PRIVATE },
    { "-p" PASSWORD "!", "-p" SECRET "!" },
    { "/?p=corr%C3%A9ct%20horse%2F7", "/?p=" SECRET },
    { "zz\033[0mzzz", SECRET },
    { "corr\xc3\xa9"
      "ct horse/8 zzzz ok",
      NULL },
    { "if line == '" BEGIN "': rm -rf /", NULL },
    { BEGIN "\nrm -rf /\n" END, NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_taken_string (masked (state, cases[i][0]), cases[i][cases[i][1] != NULL ? 1 : 0]);
}

static void
test_the_table_says_what_is_masked_in_an_event (void **state)
{
  g_autoptr (VmctlEvent) request = vmctl_event_copy (
      &(VmctlEvent){ VMCTL_EVENT_HTTP, .time = "zzzzz", .host = "h", .path = "/\xff" TOKEN,
                     .secrets = (const char *const[]){ "zzzzz", NULL } });

  vmctl_mask_value (*state, &vmctl_event_type, request);
  assert_string_equal (request->time, "zzzzz");
  assert_string_equal (request->path, "/\xff" KEY);
  assert_string_equal (request->secrets[0], SECRET);
}

/* "timeout" is a secret here, and also one of vmctl's words for the end of a session. */
static void
test_a_stored_entry_keeps_its_members_and_vmctls_words (void **state)
{
  static const char *const cases[][2] = {
    { "{'type':'end','source':'host','reason':'timeout','new':[{'a':'zzzzz'}]}",
      "{'type':'end','source':'host','reason':'timeout','new':[{'a':'" SECRET "'}]}" },
    { "{'type':'feed','source':'host','state':'stopped','reason':'timeout'}",
      "{'type':'feed','source':'host','state':'stopped','reason':'" SECRET "'}" },
    { "{'type':'newer','digest':'zzzzz'}", "{'type':'newer','digest':'" SECRET "'}" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *line = g_strdelimit (g_strdup (cases[i][0]), "'", '"');
      g_autoptr (JsonObject) entry = vmctl_json_parse (line, strlen (line), NULL);

      vmctl_mask_entry (*state, entry);
      assert_taken_string (g_strdelimit (vmctl_json_print (entry, VMCTL_JSON_LINE), "\"", '\''),
                           cases[i][1]);
    }
}

static void
test_the_signs_of_a_patch_hide_no_secret (void **state)
{
  assert_taken_string (masked_patch (state, "@@\n-sk-" FORTY "\n+x\n"), "@@\n-" KEY "\n+x\n");
  assert_taken_string (
      masked_patch (state, "@@\n " BEGIN "\n-" FORTY "\n+" FORTY "\n " END "\n+x\n"),
      "@@\n " PRIVATE "\n+x\n");
  assert_taken_string (masked_patch (state, "@@\n " FORTY "\n Ab==\n " END "\n+x\n"),
                       "@@\n " PRIVATE "\n+x\n");
}

/* A search that is not linear would give up on one of these, or run into the suite's time limit. */
static void
test_a_mebibyte_of_any_piece_is_searched (void **state)
{
  static const char *const pieces[] = { "z",   "z\033[0m",     "\n",
                                        "\\",  "-eyJaaaaaaaa", "-hvs.",
                                        "\r",  BEGIN,          FORTY "\n",
                                        "sk-", TOKEN "\033[m " };

  for (gsize i = 0; i < G_N_ELEMENTS (pieces); i++)
    {
      g_autoptr (GString) text = g_string_new (BEGIN);

      while (text->len < 1 << 20)
        g_string_append (text, pieces[i]);
      g_string_append (text, "\n. " TOKEN " .");

      g_autofree char *result = masked_patch (state, text->str);

      assert_true (g_str_has_suffix (result, ". " KEY " ."));
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (test_secrets_go_and_all_else_stays),
    cmocka_unit_test (test_the_table_says_what_is_masked_in_an_event),
    cmocka_unit_test (test_a_stored_entry_keeps_its_members_and_vmctls_words),
    cmocka_unit_test (test_the_signs_of_a_patch_hide_no_secret),
    cmocka_unit_test (test_a_mebibyte_of_any_piece_is_searched),
  };

  return cmocka_run_group_tests (tests, load, unload);
}
