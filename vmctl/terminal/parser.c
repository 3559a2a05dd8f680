/* Reads a guest's terminal output in any pieces, and passes on what is allowed. */
#include "terminal/parser.h"

#include "terminal/syntax.h"

#define ESC '\033'
#define CAN '\030'
#define SUB '\032'
#define DEL '\177'
#define STRING_END "\033\\"
#define REPLACEMENT "\xef\xbf\xbd"
/* The longest sequence, apart from the strings that may pass. */
#define MAX_SEQUENCE 256u

typedef enum
{
  IN_TEXT,
  IN_CHARACTER,
  IN_ESCAPE,
  IN_CONTROL,
  IN_STRING,
  IN_STRING_END, /* After an ESC in a string. */
} State;

struct VmctlTerminalParser
{
  VmctlTerminalPolicy policy;
  gboolean is_utf8;
  guint32 allowed_characters;
  State state;
  GString *held; /* The unfinished character, or the unfinished sequence without its ESC. */
  gboolean is_too_long;
  GString *shown; /* During a feed; NULL if the policy is raw. */
  VmctlTerminalTail tail;
  VmctlTerminalModes modes;
  guint64 clipboard_uses[VMCTL_CLIPBOARD_READ + 1];
};

VmctlTerminalParser *
vmctl_terminal_parser_new (VmctlTerminalPolicy policy, gboolean is_utf8)
{
  VmctlTerminalParser parser = { policy, is_utf8, vmctl_terminal_allowed_characters (policy),
                                 IN_TEXT, g_string_new (NULL) };

  return g_memdup2 (&parser, sizeof parser);
}

void
vmctl_terminal_parser_free (VmctlTerminalParser *parser)
{
  g_string_free (parser->held, TRUE);
  g_free (parser);
}

static void
show (VmctlTerminalParser *parser, const char *bytes, gsize size)
{
  if (parser->shown != NULL && size > 0)
    g_string_append_len (parser->shown, bytes, (gssize) size);
}

static void
show_held_sequence (VmctlTerminalParser *parser)
{
  show (parser, &(char){ ESC }, 1);
  show (parser, parser->held->str, parser->held->len);
}

static void
begin (VmctlTerminalParser *parser, State state)
{
  parser->state = state;
  parser->is_too_long = FALSE;
  g_string_truncate (parser->held, 0);
}

static void
hold (VmctlTerminalParser *parser, const char *bytes, gsize size)
{
  gboolean may_be_image =
      parser->state == IN_STRING && parser->policy == VMCTL_TERMINAL_INTERACTIVE;
  gsize room = (may_be_image ? VMCTL_TERMINAL_MAX_STRING : MAX_SEQUENCE) - parser->held->len;

  parser->is_too_long |= size > room;
  if (size == 1 && room > 0)
    g_string_append_c (parser->held, *bytes);
  else
    g_string_append_len (parser->held, bytes, (gssize) MIN (size, room));
}

static inline gboolean
is_allowed_control_character (const VmctlTerminalParser *parser, char byte)
{
  return (guchar) byte < ' ' && (parser->allowed_characters >> byte & 1);
}

/* Whether a terminal with one byte for each character would see a sequence begin in @bytes. */
static gboolean
has_introducer_byte (const char *bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (bytes[i] == '\x90' || is_in (bytes[i], 0x98, 0x9f))
      return TRUE;
  return FALSE;
}

/* Bytes that are no UTF-8 may be letters in the terminal's own encoding. */
static void
show_invalid (VmctlTerminalParser *parser, const char *bytes, gsize size)
{
  if (parser->is_utf8)
    show (parser, REPLACEMENT, strlen (REPLACEMENT));
  else
    for (gsize i = 0; i < size; i++)
      show (parser, (guchar) bytes[i] >= 0xa0 ? &bytes[i] : "?", 1);
}

static void
end_character (VmctlTerminalParser *parser)
{
  const GString *held = parser->held;

  parser->state = IN_TEXT;
  if (is_c1_control (held->str))
    return;
  show (parser, held->str, held->len);
  /* A terminal with one byte for each character may have seen a sequence begin. This ends it, and
   * means nothing to a terminal that reads UTF-8. */
  if (!parser->is_utf8 && has_introducer_byte (held->str, held->len))
    show (parser, STRING_END, strlen (STRING_END));
}

static inline gboolean
admit_control (VmctlTerminalParser *parser, const VmctlControl *control)
{
  if (!vmctl_terminal_allows_control (parser->policy, control))
    return FALSE;
  vmctl_terminal_modes_note_control (&parser->modes, control);
  return TRUE;
}

/* One sequence can switch several modes, and an unknown one must not take the others with it. */
static void
show_allowed_modes (VmctlTerminalParser *parser, const VmctlControl *list)
{
  guint number = 0;

  for (gsize start = 0, next = 0; vmctl_control_next_number (list, &next, &number); start = next)
    {
      VmctlControl single = { '?', list->parameters + start, next - 1 - start, 0, list->final };

      if (!admit_control (parser, &single))
        continue;
      show (parser, "\033[?", strlen ("\033[?"));
      show (parser, single.parameters, single.length);
      show (parser, &single.final, 1);
    }
}

static void
end_control (VmctlTerminalParser *parser)
{
  const GString *held = parser->held;
  VmctlControl control;

  parser->state = IN_TEXT;
  if (parser->is_too_long)
    return;

  gboolean is_well_formed = parse_control (held->str + 1, held->str + held->len, &control) != NULL;

  if (is_well_formed ? admit_control (parser, &control)
                     : vmctl_terminal_allows_escape (parser->policy, held->str))
    show_held_sequence (parser);
  else if (is_well_formed && control.prefix == '?' && control.intermediate == 0
           && (control.final == 'h' || control.final == 'l'))
    show_allowed_modes (parser, &control);
}

static void
end_escape (VmctlTerminalParser *parser)
{
  const char *text = parser->held->str;

  parser->state = IN_TEXT;
  if (text[0] == '[')
    parser->state = IN_CONTROL;
  /* "ESC k" begins a window's name in screen and tmux. */
  else if (strchr ("]PX^_k", text[0]) != NULL)
    parser->state = IN_STRING;
  else if (vmctl_terminal_allows_escape (parser->policy, text))
    {
      vmctl_terminal_modes_note_escape (&parser->modes, text);
      show_held_sequence (parser);
    }
}

/* @terminator is NULL for a string that was broken off. The wrappers that pass a sequence through
 * tmux or screen are such strings, so what they wrap is judged as if it stood alone. */
static void
end_string (VmctlTerminalParser *parser, const char *terminator)
{
  char *text = parser->held->str;

  parser->state = IN_TEXT;
  parser->clipboard_uses[vmctl_terminal_find_clipboard_use (text)]++;
  if (terminator == NULL || parser->is_too_long || parser->policy != VMCTL_TERMINAL_INTERACTIVE
      || !vmctl_terminal_allows_string (text))
    return;
  for (char *c = text; !parser->is_utf8 && *c != '\0'; c++)
    if ((guchar) *c >= 0x80)
      *c = '?';
  show_held_sequence (parser);
  show (parser, terminator, strlen (terminator));
}

static void
take_in_text (VmctlTerminalParser *parser, char byte)
{
  if (byte == ESC)
    begin (parser, IN_ESCAPE);
  else if (is_in (byte, ' ', '~') || is_allowed_control_character (parser, byte))
    show (parser, &byte, 1);
  else if (character_length (byte) > 0)
    {
      begin (parser, IN_CHARACTER);
      hold (parser, &byte, 1);
    }
  else if ((guchar) byte >= 0x80)
    show_invalid (parser, &byte, 1);
}

/* These four give FALSE if they have changed the state, and left @byte for the new one. */
static gboolean
take_in_character (VmctlTerminalParser *parser, char byte)
{
  const GString *held = parser->held;

  if (!continues_character (held->str[0], held->len, byte))
    {
      show_invalid (parser, held->str, held->len);
      parser->state = IN_TEXT;
      return FALSE;
    }
  hold (parser, &byte, 1);
  if (held->len == character_length (held->str[0]))
    end_character (parser);
  return TRUE;
}

static gboolean
take_in_sequence (VmctlTerminalParser *parser, char byte)
{
  if (byte == ESC || byte == CAN || byte == SUB || (guchar) byte >= 0x80)
    {
      parser->state = IN_TEXT;
      return FALSE;
    }
  /* Terminals obey a control character in the middle of a sequence, and then go on with that. */
  if (!is_in (byte, ' ', '~'))
    {
      take_in_text (parser, byte);
      return TRUE;
    }
  hold (parser, &byte, 1);
  if (parser->state == IN_ESCAPE && byte >= '0')
    end_escape (parser);
  else if (parser->state == IN_CONTROL && byte >= '@')
    end_control (parser);
  return TRUE;
}

static gboolean
take_in_string (VmctlTerminalParser *parser, char byte)
{
  /* In a replay a line's end also ends a string, so that a string left open hides no later
   * lines. */
  gboolean ends_line = byte == '\n' && parser->policy == VMCTL_TERMINAL_DRAWING;

  if (byte == ESC)
    parser->state = IN_STRING_END;
  else if (byte == '\a' && parser->held->str[0] == ']')
    end_string (parser, "\a");
  else if (byte == CAN || byte == SUB || ends_line)
    end_string (parser, NULL);
  else if ((guchar) byte >= ' ' && byte != DEL)
    hold (parser, &byte, 1);
  return !ends_line;
}

static gboolean
take_in_string_end (VmctlTerminalParser *parser, char byte)
{
  end_string (parser, byte == '\\' ? STRING_END : NULL);
  if (byte != '\\')
    begin (parser, IN_ESCAPE);
  return byte == '\\';
}

static gboolean
take (VmctlTerminalParser *parser, char byte)
{
  switch (parser->state)
    {
    case IN_CHARACTER:
      return take_in_character (parser, byte);
    case IN_ESCAPE:
    case IN_CONTROL:
      return take_in_sequence (parser, byte);
    case IN_STRING:
      return take_in_string (parser, byte);
    case IN_STRING_END:
      return take_in_string_end (parser, byte);
    default:
      take_in_text (parser, byte);
      return TRUE;
    }
}

/* These give where the unit at @c ends, if it is whole and passes as it is; else NULL. */
static inline const char *
skip_character (const VmctlTerminalParser *parser, const char *c, const char *end)
{
  gsize length = character_length (*c);

  if (length == 0 || length > (gsize) (end - c) || !parser->is_utf8 || is_c1_control (c))
    return NULL;
  for (gsize i = 1; i < length; i++)
    if (!continues_character (*c, i, c[i]))
      return NULL;
  return c + length;
}

static inline const char *
skip_control (VmctlTerminalParser *parser, const char *c, const char *end)
{
  VmctlControl control;
  const char *next = parse_control (c + 2, end, &control);

  return next != NULL && (gsize) (next - c - 1) <= MAX_SEQUENCE && admit_control (parser, &control)
             ? next
             : NULL;
}

static inline const char *
skip_string_content (const char *c, const char *end)
{
  while (c < end && (guchar) *c >= ' ' && *c != DEL)
    c++;
  return c;
}

static const char *
skip_link_or_title (VmctlTerminalParser *parser, const char *c, const char *end)
{
  const char *stop = skip_string_content (c + 1, MIN (end - c, MAX_SEQUENCE) + c);
  gsize terminator = end - stop < 2                      ? 0
                     : *stop == '\a'                     ? 1
                     : stop[0] == ESC && stop[1] == '\\' ? 2
                                                         : 0;
  char text[MAX_SEQUENCE];

  if (terminator == 0 || parser->policy != VMCTL_TERMINAL_INTERACTIVE || !parser->is_utf8)
    return NULL;
  *(char *) mempcpy (text, c + 1, (gsize) (stop - c - 1)) = '\0';
  return vmctl_terminal_allows_string (text) ? stop + terminator : NULL;
}

static inline const char *
skip_sequence (VmctlTerminalParser *parser, const char *c, const char *end)
{
  if (end - c < 3)
    return NULL;
  if (c[1] == '[')
    return skip_control (parser, c, end);
  if (c[1] == ']')
    return skip_link_or_title (parser, c, end);
  /* ncurses ends each style with this. */
  return c[1] == '(' && c[2] == 'B' ? c + 3 : NULL;
}

/* A shortcut for most output, with the result that take() would have. Gives where it stopped. */
static const char *
show_run (VmctlTerminalParser *parser, const char *start, const char *end)
{
  const char *c = start;

  while (c < end)
    {
      while (c < end && is_in (*c, ' ', '~'))
        c++;
      if (c == end)
        break;

      const char *next = *c == ESC ? skip_sequence (parser, c, end)
                         : is_allowed_control_character (parser, *c)
                             ? c + 1
                             : skip_character (parser, c, end);

      if (next == NULL)
        break;
      c = next;
    }
  show (parser, start, (gsize) (c - start));
  return c;
}

/* A shortcut like show_run(), for the inside of a string. */
static const char *
hold_run (VmctlTerminalParser *parser, const char *start, const char *end)
{
  const char *c = skip_string_content (start, end);

  hold (parser, start, (gsize) (c - start));
  return c;
}

void
vmctl_terminal_parser_feed (VmctlTerminalParser *parser, const char *data, gsize size,
                            GString *shown)
{
  gsize start = shown->len;

  if (parser->policy == VMCTL_TERMINAL_RAW)
    g_string_append_len (shown, data, (gssize) size);
  else
    parser->shown = shown;
  for (const char *c = data, *end = data + size; c < end;)
    {
      if (parser->state == IN_TEXT)
        c = show_run (parser, c, end);
      else if (parser->state == IN_STRING)
        c = hold_run (parser, c, end);
      if (c < end && take (parser, *c))
        c++;
    }
  if (parser->shown != NULL)
    vmctl_terminal_break_transfer_phrase (&parser->tail, shown->str + start, shown->len - start);
  parser->shown = NULL;
}

void
vmctl_terminal_parser_watch (VmctlTerminalParser *parser, const char *data, gsize size)
{
  for (const char *c = data, *end = data + size; c < end;)
    {
      /* An ESC ends any control sequence, so those are skipped along with the text. */
      if (parser->state == IN_TEXT || parser->state == IN_CONTROL)
        c = memchr (c, ESC, (gsize) (end - c));
      else if (parser->state == IN_STRING)
        c = hold_run (parser, c, end);
      if (c == NULL)
        return;
      if (c < end && take (parser, *c))
        c++;
    }
}

gboolean
vmctl_terminal_parser_is_at_rest (const VmctlTerminalParser *parser)
{
  return parser->policy != VMCTL_TERMINAL_RAW || parser->state == IN_TEXT;
}

guint64
vmctl_terminal_parser_count (const VmctlTerminalParser *parser, VmctlClipboardUse use)
{
  return parser->clipboard_uses[use];
}

const VmctlTerminalModes *
vmctl_terminal_parser_get_modes (const VmctlTerminalParser *parser)
{
  return &parser->modes;
}
