/* Which of a guest's control characters and sequences may reach a terminal. */
#include "terminal/rules.h"

#include "base/program.h"

#define DIGITS G_CSET_DIGITS
#define LETTERS G_CSET_A_2_Z G_CSET_a_2_z
#define BASE64 LETTERS DIGITS "+/="
#define MAX_DIGITS 5
/* Only images may be longer. */
#define MAX_TEXT 8192

gboolean
vmctl_control_next_number (const VmctlControl *control, gsize *position, guint *number)
{
  const char *text = control->parameters;
  gsize start = *position;
  gsize end = start;
  gboolean has_colon = FALSE;

  if (start > control->length)
    return FALSE;
  for (*number = 0; end < control->length && text[end] != ';'; end++)
    {
      has_colon |= text[end] == ':';
      *number = *number * 10 + (guint) (text[end] - '0');
    }
  if (has_colon || end - start > MAX_DIGITS || (end - start > 1 && text[start] == '0'))
    *number = VMCTL_CONTROL_ODD_NUMBER;
  *position = end + 1;
  return TRUE;
}

/* Not ENQ, which has the terminal send its answerback text, nor CAN, which begins a ZMODEM
 * transfer. */
guint32
vmctl_terminal_allowed_characters (VmctlTerminalPolicy policy)
{
  guint32 bits = 0;

  for (const char *c = policy == VMCTL_TERMINAL_DRAWING ? "\b\t\n\r" : "\a\b\t\n\v\f\r\016\017";
       *c != '\0'; c++)
    bits |= 1u << *c;
  return bits;
}

static gboolean
is_one_of (char c, const char *set)
{
  while (*set != '\0' && *set != c)
    set++;
  return *set != '\0';
}

/* Not "ESC % @" or "ESC SP G", after which a terminal would find controls inside characters. */
gboolean
vmctl_terminal_allows_escape (VmctlTerminalPolicy policy, const char *text)
{
  gboolean is_interactive = policy != VMCTL_TERMINAL_DRAWING;

  if (text[1] == '\0')
    return is_one_of (text[0], is_interactive ? "6789=>DEHMcg" : "78DEM");
  /* Gemini CLI asks about the keyboard with this malformed sequence. */
  if (text[2] != '\0')
    return is_interactive && g_str_equal (text, "[>4;?m");
  if (!is_interactive)
    return text[0] == '(' && text[1] == 'B';
  return (is_one_of (text[0], "()*+") && is_one_of (text[1], "0AB"))
         || (text[0] == '#' && is_one_of (text[1], "34568"));
}

static gboolean
is_drawing_mode (guint number)
{
  return number == 7 || number == 25 || number == 47 || number == 1049;
}

/* Not those that change how output is parsed (2, 38), print (18, 19), choose the selection
 * (1040, 1041, 1044) or open the clipboard at each paste (5522). */
static gboolean
is_interactive_mode (guint number)
{
  static const guint16 modes[] = {
    25,   2026, 1049, 7,    47,   1047, 1048, 12,                     /* The screen and cursor. */
    3,    4,    5,    6,    40,   45,   69,   2027,                   /* Layout. */
    9,    1000, 1002, 1003, 1005, 1006, 1007, 1015, 1016,             /* The mouse. */
    1,    8,    66,   67,   1034, 1035, 1036, 1039, 2004, 7727, 9001, /* Keys and pasting. */
    1004, 1042, 2031, 2048, /* News of the focus, bell, theme and size. */
    80,   1070, 8452,       /* Sixel images. */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (modes); i++)
    if (modes[i] == number)
      return TRUE;
  return FALSE;
}

/* Inserting, a new line at each line feed, and screen's kind of cursor. */
static gboolean
is_standard_mode (guint number)
{
  return number == 4 || number == 20 || number == 34;
}

/* Readiness, the cursor's position, and whether the theme is dark. */
static gboolean
is_harmless_status (guint number)
{
  return number == 5 || number == 6 || number == 996;
}

static gboolean
all_numbers (const VmctlControl *control, gboolean (*is_allowed) (guint number))
{
  guint number = 0;

  for (gsize position = 0; vmctl_control_next_number (control, &position, &number);)
    if (!is_allowed (number))
      return FALSE;
  return TRUE;
}

/* Asking for sizes, and saving or restoring the title. 20 and 21 would report the title. */
static gboolean
is_harmless_window_request (const VmctlControl *control)
{
  gsize position = 0;
  guint number = 0;

  vmctl_control_next_number (control, &position, &number);
  if (number < 14 || number > 23 || number == 17 || number == 20 || number == 21)
    return FALSE;
  while (vmctl_control_next_number (control, &position, &number))
    if (number > 2)
      return FALSE;
  return TRUE;
}

/* The final bytes that are harmless with any parameters. Among those left out are printing ("i"),
 * and the reports of what is on the screen ("*y", "#|"). */
static const char *
harmless_finals (const VmctlControl *control)
{
  static const struct
  {
    char prefix;
    char intermediate;
    const char *finals;
  } table[] = {
    { 0, 0, "HKABCDEFGIJLMPSTXZ@`abcdefgjkmrsu" }, /* Drawing, and the device's attributes. */
    { '?', 0, "JKSWcmu" }, /* Erasing, tabs; questions about graphics and the keyboard. */
    { '>', 0, "cmnpqsu" }, /* The terminal's version; settings of the keyboard and pointer. */
    { '<', 0, "u" },       /* The keyboard. */
    { '=', 0, "u" },       /* The keyboard. */
    { '?', '$', "p" },     /* Whether a mode is set. */
    { 0, '$', "prtvxz{" }, /* The same, and drawing in rectangles. */
    { 0, ' ', "@Aq" },     /* Scrolling sideways, and the cursor's shape. */
    { 0, '!', "p" },       /* A soft reset. */
    { 0, '"', "q" },       /* Protecting characters from erasure. */
    { 0, '\'', "}~" },     /* Inserting and deleting columns. */
    { 0, '#', "PQ{}" },    /* Saving and restoring colours and styles. */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (table); i++)
    if (table[i].prefix == control->prefix && table[i].intermediate == control->intermediate)
      return table[i].finals;
  return "";
}

gboolean
vmctl_terminal_allows_control (VmctlTerminalPolicy policy, const VmctlControl *control)
{
  gboolean is_plain = control->prefix == 0 && control->intermediate == 0;
  gboolean is_private = control->prefix == '?' && control->intermediate == 0;
  gboolean switches = control->final == 'h' || control->final == 'l';

  if (is_plain && control->final == 'm')
    return TRUE;
  if (policy == VMCTL_TERMINAL_DRAWING)
    return is_plain ? is_one_of (control->final, "@ABCDEFGHJKLMPSTXbdfrsu")
                    : is_private && switches && all_numbers (control, is_drawing_mode);
  if (is_private && (switches || control->final == 's' || control->final == 'r'))
    return all_numbers (control, is_interactive_mode);
  if (is_plain && switches)
    return all_numbers (control, is_standard_mode);
  if ((is_plain || is_private) && control->final == 'n')
    return all_numbers (control, is_harmless_status);
  if (is_plain && control->final == 't')
    return is_harmless_window_request (control);
  return is_one_of (control->final, harmless_finals (control));
}

/* The rest of @text, or NULL if it doesn't begin with @prefix. */
static const char *
after (const char *text, const char *prefix)
{
  for (; *prefix != '\0'; text++, prefix++)
    if (*text != *prefix)
      return NULL;
  return text;
}

static gboolean
consists_of (const char *text, const char *set)
{
  return text[strspn (text, set)] == '\0';
}

/* Valid UTF-8 without the controls U+0080 to U+009F, one of which ends a string. */
static gboolean
is_text (const char *text)
{
  gboolean is_ascii = TRUE;
  gsize length = 0;

  for (; text[length] != '\0'; length++)
    {
      if (text[length] == '\xc2' && (guchar) text[length + 1] < 0xa0)
        return FALSE;
      is_ascii &= (guchar) text[length] < 0x80;
    }
  return length <= MAX_TEXT && (is_ascii || g_utf8_validate_len (text, length, NULL));
}

/* A terminal may repeat these in its answer, so they hold nothing that a shell would act on. */
static gboolean
is_words (const char *text)
{
  return consists_of (text, LETTERS DIGITS " #,-./:;=?_") && is_text (text);
}

/* OSC 9 with a number is one of ConEmu's commands, which run programs, report variables and set
 * the working folder. Of those, only the progress bar passes. */
static gboolean
is_notification_or_progress (const char *text)
{
  char after_number = text[strspn (text, DIGITS " +-")];

  if (after (text, "4;") != NULL || g_str_equal (text, "4"))
    return consists_of (text, DIGITS ";") && is_text (text);
  return after_number != ';' && after_number != '\0' && is_text (text);
}

/* "KEY=VALUE:...;TEXT", as kitty has for notifications and sized text. */
static gboolean
is_keys_and_text (const char *text)
{
  return text[strspn (text, BASE64 ",-.:?_")] == ';' && is_text (text);
}

/* iTerm2's "KEY=VALUE;...". Without "inline=1" the file would be saved as a download. Gives what
 * follows the keys, or NULL. */
static const char *
skip_inline_keys (const char *text)
{
  gboolean is_inline = FALSE;

  while (*text != ':' && *text != '\0')
    {
      gsize key = strspn (text, LETTERS);
      gsize length = strspn (text, BASE64 "%-.");

      if (g_ascii_strncasecmp (text, "inline", strlen ("inline")) == 0)
        {
          if (after (text, "inline=1") != text + length)
            return NULL;
          is_inline = TRUE;
        }
      if (text[key] != '=' || (text[length] != '\0' && !is_one_of (text[length], ":;")))
        return NULL;
      text += length + (text[length] == ';');
    }
  return is_inline ? text : NULL;
}

static gboolean
is_iterm_image (const char *text)
{
  const char *rest = NULL;

  if ((rest = after (text, "File=")) != NULL)
    return (rest = skip_inline_keys (rest)) != NULL && *rest == ':'
           && consists_of (rest + 1, BASE64);
  if ((rest = after (text, "MultipartFile=")) != NULL)
    return (rest = skip_inline_keys (rest)) != NULL && *rest == '\0';
  if ((rest = after (text, "FilePart=")) != NULL)
    return consists_of (rest, BASE64);
  return g_str_equal (text, "FileEnd") || g_str_equal (text, "ReportCellSize");
}

/* OSC 7 is left out, since the terminal would open its next tab in a folder of the guest's choice.
 */
static gboolean
allows_command (const char *text)
{
  static const struct
  {
    const char *start;
    gboolean (*allows) (const char *rest);
  } commands[] = {
    /* Links and titles. */
    { "8;", is_text },
    { "0;", is_text },
    { "1;", is_text },
    { "2;", is_text },
    /* Colours. */
    { "4;", is_words },
    { "10;", is_words },
    { "11;", is_words },
    { "12;", is_words },
    { "17;", is_words },
    { "19;", is_words },
    { "104;", is_words },
    /* Notifications, and what an agent is doing. */
    { "9;", is_notification_or_progress },
    { "99;", is_keys_and_text },
    { "777;notify;", is_text },
    { "7501;", is_text },
    { "21337;", is_text },
    /* The pointer's shape, where prompts are, sized text and images. */
    { "22;", is_words },
    { "133;", is_words },
    { "66;", is_keys_and_text },
    { "1337;", is_iterm_image },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (after (text, commands[i].start) != NULL)
      return commands[i].allows (after (text, commands[i].start));
  /* These reset colours. */
  return g_strv_contains (
      VMCTL_ARGV ("104", "110", "111", "112", "117", "119", "110;", "111;", "112;"), text);
}

/* kitty's "K=VALUE,...;DATA". With a "t" other than "d", the data names a file or shared memory of
 * the host's, which the terminal would read and perhaps delete. */
static gboolean
is_kitty_image (const char *text)
{
  while (*text != ';' && *text != '\0')
    {
      if (!g_ascii_isalpha (text[0]) || text[1] != '=')
        return FALSE;

      gsize length = g_ascii_isalpha (text[2]) ? 1 : strspn (text + 2, DIGITS "-");
      const char *end = text + 2 + length;

      if (length == 0 || (text[0] == 't' && text[2] != 'd')
          || (*end != '\0' && !is_one_of (*end, ",;")))
        return FALSE;
      text = end + (*end == ',');
    }
  return *text == '\0' || consists_of (text + 1, BASE64);
}

/* XTGETTCAP's names are in hexadecimal. Terminals repeat them, some of them decoded, and kitty
 * tells its configuration to names with a hyphen. */
static gboolean
is_capability_names (const char *text)
{
  const char *c = text;

  for (; g_ascii_isxdigit (c[0]) && g_ascii_isxdigit (c[1]); c += 2 + (c[2] == ';'))
    if (!is_one_of ((char) (g_ascii_xdigit_value (c[0]) * 16 + g_ascii_xdigit_value (c[1])),
                    LETTERS DIGITS "#%*@"))
      return FALSE;
  return *c == '\0' && is_text (text);
}

static gboolean
allows_device_control (const char *text)
{
  const char *sixels = after (text + strspn (text, DIGITS ";"), "q");

  if (sixels != NULL)
    return g_str_is_ascii (sixels);
  if (after (text, "+q") != NULL)
    return is_capability_names (after (text, "+q"));
  /* Batched drawing, and DECRQSS. Some terminals repeat a DECRQSS that they don't know. */
  return g_strv_contains (VMCTL_ARGV ("=1s", "=2s", "$qm", "$q q", "$qr", "$qs", "$q\"p", "$q\"q"),
                          text);
}

gboolean
vmctl_terminal_allows_string (const char *text)
{
  if (text[0] == ']')
    return allows_command (text + 1);
  if (text[0] == 'P')
    return allows_device_control (text + 1);
  return after (text, "_G") != NULL && is_kitty_image (after (text, "_G"));
}

/* This only decides what to report. No rule allows any of these. */
VmctlClipboardUse
vmctl_terminal_find_clipboard_use (const char *text)
{
  const char *command = text + 1 + strspn (text + 1, "0");

  if (text[0] != ']')
    return VMCTL_CLIPBOARD_UNUSED;
  if (after (command, "52;") != NULL)
    return g_str_has_suffix (command, ";?") ? VMCTL_CLIPBOARD_READ : VMCTL_CLIPBOARD_SET;
  if (after (command, "5522;") != NULL && strstr (command, "type=read") != NULL)
    return VMCTL_CLIPBOARD_READ;
  if ((after (command, "5522;") != NULL && strstr (command, "type=write") != NULL)
      || after (command, "1337;Copy") != NULL || after (command, "50;CopyToClipboard") != NULL)
    return VMCTL_CLIPBOARD_SET;
  return VMCTL_CLIPBOARD_UNUSED;
}

void
vmctl_terminal_break_transfer_phrase (VmctlTerminalTail *tail, char *text, gsize size)
{
  const gsize length = sizeof tail->bytes;

  for (char *colon = text; (colon = memchr (colon, ':', (gsize) (text + size - colon))) != NULL;
       colon++)
    {
      gsize in_text = MIN ((gsize) (colon - text), length);
      gsize in_tail = length - in_text;

      if (memcmp (colon - in_text, &VMCTL_TRANSFER_PHRASE[in_tail], in_text) == 0
          && memcmp (tail->bytes + in_text, VMCTL_TRANSFER_PHRASE, in_tail) == 0)
        *colon = '.';
    }

  gsize added = MIN (size, length);

  memmove (tail->bytes, tail->bytes + added, length - added);
  memcpy (tail->bytes + length - added, text + size - added, added);
}
