/* Keyboard and pointer input. */
#include "session/input.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"

#define MAX_COORDINATE 32767
#define MAX_STEPS 100

/* The key codes of media keys and the like, which are given to characters that have no key. */
#define FIRST_SPARE_KEY 150
#define SPARE_KEYS 50
#define CHARACTERS_AT_ONCE 2000

#define USAGE                                                                                      \
  "Give one of: move X Y; click X Y [BUTTON [COUNT]]; drag X Y X Y [BUTTON]; scroll X Y "          \
  "up|down|left|right [STEPS]; key KEY...; type TEXT."

static gboolean
check_number (const char *text, guint64 least, guint64 most, GError **error)
{
  return g_ascii_string_to_unsigned (text, 10, least, most, NULL, NULL)
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not a number from %d to %d\n" USAGE, text,
                        (int) least, (int) most);
}

static gboolean
add_move (GStrvBuilder *argv, const char *const *place, GError **error)
{
  g_strv_builder_add_many (argv, "mousemove", place[0], place[1], NULL);
  return check_number (place[0], 0, MAX_COORDINATE, error)
         && check_number (place[1], 0, MAX_COORDINATE, error);
}

/* Gives X's number for a button. In X, the wheel's four directions are buttons 4 to 7. */
static const char *
find_button (const char *name, gboolean of_wheel, GError **error)
{
  static const char *const numbers[] = { "1", "2", "3", "4", "5", "6", "7" };
  int index = vmctl_enum_parse (of_wheel ? VMCTL_ARGV ("up", "down", "left", "right")
                                         : VMCTL_ARGV ("left", "middle", "right"),
                                name);

  if (index >= 0)
    return numbers[of_wheel ? index + 3 : index];
  if (!of_wheel && g_strv_contains (VMCTL_ARGV ("1", "2", "3"), name))
    return name;
  return vmctl_fail_null (error, INVALID_ARGUMENT, "'%s' is not a %s\nUse %s.", name,
                          of_wheel ? "direction" : "button",
                          of_wheel ? "up, down, left or right" : "left, middle or right");
}

static gboolean
add_clicks (GStrvBuilder *argv, const char *const *words, guint count, gboolean of_wheel,
            GError **error)
{
  const char *times = count > 3 ? words[3] : of_wheel ? "3" : "1";
  const char *button = find_button (count > 2 ? words[2] : "left", of_wheel, error);

  if (button == NULL || !add_move (argv, words, error)
      || !check_number (times, 1, MAX_STEPS, error))
    return FALSE;
  g_strv_builder_add_many (argv, "click", "--repeat", times, "--delay", "50", button, NULL);
  return TRUE;
}

/* A program starts a drag on the first motion, and finds its target on the next. */
static gboolean
add_drag (GStrvBuilder *argv, const char *const *words, guint count, GError **error)
{
  const char *button = find_button (count > 4 ? words[4] : "left", FALSE, error);

  if (button == NULL || !add_move (argv, words, error))
    return FALSE;
  g_strv_builder_add_many (argv, "mousedown", button, "sleep", "0.2", NULL);
  if (!add_move (argv, words + 2, error))
    return FALSE;
  g_strv_builder_add_many (argv, "sleep", "0.2", "mousemove_relative", "1", "0", "sleep", "0.2",
                           "mousemove", words[2], words[3], "mouseup", button, NULL);
  return TRUE;
}

/* xdotool would take a word that names one of its commands for that command. */
static gboolean
add_keys (GStrvBuilder *argv, const char *const *keys, GError **error)
{
  for (; *keys != NULL; keys++)
    {
      if (**keys == '\0'
          || (*keys)[strspn (*keys, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+")] != '\0'
          || g_regex_match_simple ("^(exec|type|key|click|search|sleep|help|version|behave|[sg]et|"
                                   "mouse|window|select)[a-z_]*$",
                                   *keys, 0, 0))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "'%s' is not a key\nGive names such as Return, Tab, F5, period or "
                           "ctrl+s; `type` enters text.",
                           *keys);
      g_strv_builder_add_many (argv, "key", *keys, NULL);
    }
  return TRUE;
}

/* Gives @character a key among @keys, the same one each time if it can. FALSE if all are taken. */
static gboolean
assign_key (gunichar *keys, gunichar character)
{
  for (guint i = 0; i < SPARE_KEYS; i++)
    {
      gunichar *key = &keys[(character + i) % SPARE_KEYS];

      if (*key == 0 || *key == character)
        {
          *key = character;
          return TRUE;
        }
    }
  return FALSE;
}

/* xdotool lends a missing character a key for a few milliseconds only, which a busy program misses.
 * So each such character is given a key beforehand, and keeps it. */
static void
add_text (GPtrArray *commands, const char *text)
{
  while (*text != '\0')
    {
      g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();
      g_autoptr (GString) map = g_string_new (NULL);
      gunichar keys[SPARE_KEYS] = { 0 };
      const char *end = text;

      for (guint count = 0; *end != '\0' && count < CHARACTERS_AT_ONCE
                            && ((guchar) *end < 0x80 || assign_key (keys, g_utf8_get_char (end)));
           count++)
        end = g_utf8_next_char (end);
      for (guint i = 0; i < SPARE_KEYS; i++)
        {
          guint symbol = keys[i] < 0x100 ? keys[i] : 0x1000000 + keys[i];

          if (keys[i] != 0)
            g_string_append_printf (map, "keycode %u = %#x %#x\n", FIRST_SPARE_KEY + i, symbol,
                                    symbol);
        }

      g_autofree char *part = g_strndup (text, (gsize) (end - text));

      /* The pause lets the program read the earlier text before the keys are assigned anew. */
      g_strv_builder_add_many (
          argv, "sh", "-ec",
          "[ -z \"$1\" ] || { sleep $3; echo \"$1\" | xmodmap -; }; exec xdotool type -- \"$2\"",
          "type", map->str, g_strdelimit (part, "\n", '\r'), commands->len > 0 ? "2" : "0", NULL);
      g_ptr_array_add (commands, g_strv_builder_end (argv));
      text = end;
    }
}

static gboolean
add_action (GStrvBuilder *argv, const char *action, const char *const *words, GError **error)
{
  guint count = g_strv_length ((GStrv) words);

  if (g_str_equal (action, "move") && count == 2)
    return add_move (argv, words, error);
  if (g_str_equal (action, "click") && count >= 2 && count <= 4)
    return add_clicks (argv, words, count, FALSE, error);
  if (g_str_equal (action, "scroll") && count >= 3 && count <= 4)
    return add_clicks (argv, words, count, TRUE, error);
  if (g_str_equal (action, "drag") && count >= 4 && count <= 5)
    return add_drag (argv, words, count, error);
  if (g_str_equal (action, "key") && count >= 1)
    return add_keys (argv, words, error);
  return vmctl_fail (error, INVALID_ARGUMENT, "'%s' with %u argument%s is not an input\n" USAGE,
                     action, count, count == 1 ? "" : "s");
}

GPtrArray *
vmctl_input_to_commands (const char *const *words, GError **error)
{
  g_autoptr (GPtrArray) commands = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();

  if (words[0] == NULL)
    return vmctl_fail_null (error, INVALID_ARGUMENT, "the input is missing\n" USAGE);
  if (g_str_equal (words[0], "type") && words[1] != NULL && words[2] == NULL)
    {
      if (!g_utf8_validate (words[1], -1, NULL))
        return vmctl_fail_null (error, INVALID_ARGUMENT,
                                "the text is not UTF-8\nConvert it, as `iconv -t UTF-8` does.");

      g_autoptr (GString) text = g_string_new (words[1]);

      g_string_replace (text, "\r\n", "\n", 0);
      add_text (commands, text->str);
      return g_steal_pointer (&commands);
    }
  g_strv_builder_add (argv, "xdotool");
  if (!add_action (argv, words[0], words + 1, error))
    return NULL;
  g_ptr_array_add (commands, g_strv_builder_end (argv));
  return g_steal_pointer (&commands);
}

/* xdotool only complains of a key that it doesn't know, and goes on. */
static gboolean
await_silence (VmctlLink *link, GCancellable *cancellable, GError **error)
{
  g_auto (VmctlTranscript) output = { 0 };
  int status = 0;

  while (vmctl_wait_readable (link->streams[STDOUT_FILENO], VMCTL_NO_DEADLINE, cancellable, NULL)
         && vmctl_transcript_read (&output, link->streams[STDOUT_FILENO]))
    ;
  if (!vmctl_link_wait (link, &status, cancellable, error))
    return FALSE;
  if (status == 0 && output.tail == NULL)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "the desktop did not take the input");
  vmctl_transcript_explain (&output, error);
  return FALSE;
}

gboolean
vmctl_input_send (VmctlStore *store, const VmctlRecord *record, const char *const *words,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) commands = vmctl_input_to_commands (words, error);

  for (guint i = 0; commands != NULL && i < commands->len; i++)
    {
      g_autofree char *detail = g_strjoinv (" ", (GStrv) words + 1);
      VmctlOrder order = { VMCTL_ORDER_EXEC, .command = commands->pdata[i],
                           .env = VMCTL_ARGV ("LC_ALL=C.UTF-8"), .input = words[0],
                           .detail = i == 0 ? detail : "(continued)" };
      g_autoptr (VmctlLink) link = vmctl_link_run (
          store, record, &order, &(VmctlRequest){ .merge_stderr = TRUE }, cancellable, error);

      if (link == NULL || !await_silence (link, cancellable, error))
        return FALSE;
    }
  return commands != NULL;
}
