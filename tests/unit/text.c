/* Sizes, times, names, encodings and escaping. */
#include "unit.h"

#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "model/machine.h"

static void
sizes_parse (void **state)
{
  static const struct
  {
    const char *text;
    gint64 bytes;
  } good[] = {
    { "512M", 512 * VMCTL_MIB },
    { "4G", 4 * VMCTL_GIB },
    { "4GiB", 4 * VMCTL_GIB },
    { "1.5 gb", 1536 * VMCTL_MIB },
    { "7", 7 },
    { "2k", 2048 },
  };
  gint64 bytes = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (good); i++)
    {
      assert_true (vmctl_parse_size (good[i].text, &bytes, NULL));
      assert_int_equal (bytes, good[i].bytes);
    }
  for (const char *const *bad =
           VMCTL_ARGV ("", "G", "-1G", "4X", "4GG", "1e3", "1,5G", "4Gi", "99999999999T", "inf");
       *bad != NULL; bad++)
    assert_false (vmctl_parse_size (*bad, &bytes, NULL));
  assert_taken_string (vmctl_format_size (1536 * VMCTL_MIB), "1.5G");
}

static void
times_parse (void **state)
{
  static const struct
  {
    const char *text;
    gint64 seconds;
  } good[] = {
    { "90", 90 },     { "90s", 90 },    { "30m", 1800 }, { "1h30m", 5400 }, { "1h 30m", 5400 },
    { "1.5h", 5400 }, { "7d", 604800 }, { "0.2s", 1 },   { "0", 0 },
  };
  gint64 seconds = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (good); i++)
    {
      assert_true (vmctl_parse_time (good[i].text, &seconds, NULL));
      assert_int_equal (seconds, good[i].seconds);
    }
  for (const char *const *bad =
           VMCTL_ARGV ("", "m", "-5", "1h30", "30m1h", "5ms", "soon", "99999999999999d");
       *bad != NULL; bad++)
    assert_false (vmctl_parse_time (*bad, &seconds, NULL));
}

static void
names_cannot_be_paths_or_options (void **state)
{
  g_autofree char *too_long = g_strnfill (64, 'a');

  assert_true (vmctl_check_name ("agent", "my-agent_2.0", NULL));
  for (const char *const *bad = VMCTL_ARGV ("", "..", "a/b", "-x", ".a", "a b", "a:b", too_long);
       *bad != NULL; bad++)
    assert_false (vmctl_check_name ("agent", *bad, NULL));
}

#define DECODE(bytes, error) vmctl_text_decode (bytes, sizeof (bytes) - 1, error)

static void
files_decode_as_people_save_them (void **state)
{
  GError *error = NULL;

  assert_taken_string (DECODE ("\xef\xbb\xbfk\r\nv\rw\n", NULL), "k\nv\nw\n");
  assert_taken_string (DECODE ("", NULL), "");
  assert_null (DECODE ("one\r\ntwo \xe9\n", &error));
  assert_error_says (&error, "line 2");
  assert_null (DECODE ("\xff\xfek\0", &error));
  assert_error_says (&error, "UTF-16 or Latin-1\nSave the file as UTF-8");
  assert_null (DECODE ("k\0v\0", &error));
  assert_error_says (&error, "line 1 is not UTF-8 text");
}

static void
invisible_characters_are_not_printable (void **state)
{
  static const gunichar unsafe[] = { '\t',   '\n',   0x1b,   0x7f,   0x9b,    0xad,
                                     0x34f,  0x61c,  0x115f, 0x180e, 0x200b,  0x200d,
                                     0x200f, 0x2028, 0x2029, 0x202e, 0x2060,  0x2066,
                                     0x3164, 0xfe0f, 0xfeff, 0xffa0, 0xe0041, 0xe0100 };
  static const gunichar safe[] = { ' ', '~', 0xe9, 0x301, 0x5d0, 0x4e2d, 0xfffd, 0x1f600 };

  for (gsize i = 0; i < G_N_ELEMENTS (unsafe); i++)
    assert_false (vmctl_char_is_printable (unsafe[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (safe); i++)
    assert_true (vmctl_char_is_printable (safe[i]));
  assert_taken_string (vmctl_text_printable ("x\u200by"), "x\\xe2\\x80\\x8by");
}

static void
guest_text_cannot_steer_a_terminal (void **state)
{
  static const char output[] = "old\nred \033[31m\r\n\0last\n";

  assert_taken_string (vmctl_text_printable ("a\033]0;x\a\xc2\x9b\xff\xc3\xa9"),
                       "a\\x1b]0;x\\x07\\xc2\\x9b\\xff\xc3\xa9");
  assert_taken_string (vmctl_text_quote_tail (output, sizeof output - 1, 2),
                       "| red \\x1b[31m\n| last");
}

static void
any_bytes_survive_json (void **state)
{
  static const char alphabet[] = "\\\\xx0af\"\n\x01\x1f\x7f\xc3\xa9\xff\xed\xa0\x80u";
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int round = 0; round < 5000; round++)
    {
      char bytes[12] = "";

      for (int i = g_rand_int_range (random, 0, sizeof bytes); i-- > 0;)
        bytes[i] = alphabet[g_rand_int_range (random, 0, sizeof alphabet - 1)];

      g_autofree char *text = vmctl_value_print (&vmctl_vm_reply_type, &(VmctlVmReply){ bytes });
      g_autoptr (VmctlVmReply) back =
          vmctl_value_parse (&vmctl_vm_reply_type, text, strlen (text), NULL);

      assert_true (g_utf8_validate (text, -1, NULL));
      assert_string_equal (back->text, bytes);
    }
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    cmocka_unit_test (sizes_parse),
    cmocka_unit_test (times_parse),
    cmocka_unit_test (names_cannot_be_paths_or_options),
    cmocka_unit_test (files_decode_as_people_save_them),
    cmocka_unit_test (invisible_characters_are_not_printable),
    cmocka_unit_test (guest_text_cannot_steer_a_terminal),
    cmocka_unit_test (any_bytes_survive_json),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
