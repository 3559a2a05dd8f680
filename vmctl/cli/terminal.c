/* The user's terminal, while a guest has the use of it. */
#include "cli/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ESC "\033"
#define MAX_KEYBOARD_LEVELS 64

static const struct
{
  int number;
  gboolean normally_on;
} private_modes[] = {
  { 1049, FALSE }, { 1047, FALSE }, { 47, FALSE }, /* The other screen. */
  { 1000, FALSE }, { 1002, FALSE }, { 1003, FALSE },
  { 1006, FALSE }, { 1015, FALSE }, /* The mouse. */
  { 1004, FALSE }, { 2004, FALSE }, { 2026, FALSE },
  { 2031, FALSE },                                /* Focus, paste, batching, theme. */
  { 1, FALSE },    { 7, TRUE },     { 25, TRUE }, /* Cursor keys, wrapping, cursor. */
};

static void
note_private_modes (TerminalModes *modes, const char *numbers, gboolean on)
{
  g_auto (GStrv) list = g_strsplit (numbers, ";", -1);

  for (GStrv number = list; *number != NULL; number++)
    for (gsize i = 0; i < G_N_ELEMENTS (private_modes); i++)
      if (g_ascii_strtoll (*number, NULL, 10) == private_modes[i].number)
        modes->changed = on != private_modes[i].normally_on ? modes->changed | 1u << i
                                                            : modes->changed & ~(1u << i);
}

/* @body is what stands between "ESC [" and @final. */
static void
note_control (TerminalModes *modes, const char *body, char final)
{
  if (body[0] == '?' && (final == 'h' || final == 'l'))
    note_private_modes (modes, body + 1, final == 'h');
  else if (final == 'm' && g_str_has_prefix (body, ">4"))
    modes->other_keys = g_str_has_suffix (body, ";1") || g_str_has_suffix (body, ";2");
  else if (final == 'm')
    modes->styled = body[strspn (body, "0")] != '\0';
  else if (final == 'r' && body[0] != '?')
    modes->scroll_region = body[0] != '\0';
  else if (final == 'u' && body[0] == '>')
    modes->keyboard_levels = MIN (modes->keyboard_levels + 1, MAX_KEYBOARD_LEVELS);
  else if (final == 'u' && body[0] == '<' && modes->keyboard_levels > 0)
    modes->keyboard_levels--;
}

static void
scan_byte (TerminalModes *modes, char byte)
{
  guchar code = (guchar) byte;

  modes->unfinished = code >= 0xc0                            ? 1u + (code >= 0xe0) + (code >= 0xf0)
                      : code >= 0x80 && modes->unfinished > 0 ? modes->unfinished - 1
                                                              : 0;
  modes->in_string &= byte != '\a' && byte != ESC[0];
  if (byte == ESC[0])
    modes->length = 1;
  else if (modes->length == 1 && (byte < ' ' || byte > '/'))
    {
      modes->in_string = byte != '\0' && strchr ("]PX^_", byte) != NULL;
      if (byte == '=' || byte == '>')
        modes->keypad = byte == '=';
      modes->length = byte == '[' ? 2 : 0;
    }
  else if (modes->length > 1 && byte >= '@' && byte <= '~')
    {
      modes->sequence[modes->length - 2] = '\0';
      note_control (modes, modes->sequence, byte);
      modes->length = 0;
    }
  else if (modes->length > 1 && modes->length < sizeof modes->sequence)
    modes->sequence[modes->length++ - 2] = byte;
}

void
terminal_modes_scan (TerminalModes *modes, const char *output, gsize size)
{
  for (gsize i = 0; i < size; i++)
    scan_byte (modes, output[i]);
}

gboolean
terminal_modes_at_rest (const TerminalModes *modes)
{
  return modes->length == 0 && !modes->in_string && modes->unfinished == 0;
}

char *
terminal_modes_undo (const TerminalModes *modes)
{
  GString *undo = g_string_new (NULL);

  if (modes->keyboard_levels > 0)
    g_string_append_printf (undo, ESC "[<%uu", modes->keyboard_levels);
  for (gsize i = 0; i < G_N_ELEMENTS (private_modes); i++)
    if (modes->changed & 1u << i)
      g_string_append_printf (undo, ESC "[?%d%c", private_modes[i].number,
                              private_modes[i].normally_on ? 'h' : 'l');
  /* Resetting the region moves the cursor, so that is saved around it. */
  g_string_append (undo, modes->scroll_region ? ESC "7" ESC "[r" ESC "8" : "");
  g_string_append (undo, modes->other_keys ? ESC "[>4m" : "");
  g_string_append (undo, modes->keypad ? ESC ">" : "");
  g_string_append (undo, modes->styled ? ESC "[m" : "");
  return g_string_free (undo, FALSE);
}

gssize
terminal_find_detach_key (const char *input, gsize size)
{
  /* Full-screen programs may have asked for kitty's or xterm's way of reporting keys. */
  static const char *const encodings[] = { "\x1d", ESC "[93;5u", ESC "[27;5;93~" };
  gssize first = -1;

  for (gsize i = 0; i < G_N_ELEMENTS (encodings); i++)
    {
      const char *found = memmem (input, size, encodings[i], strlen (encodings[i]));

      if (found != NULL && (first < 0 || found - input < first))
        first = found - input;
    }
  return first;
}

gboolean
terminal_is_ours (void)
{
  pid_t foreground = tcgetpgrp (STDIN_FILENO);

  /* A terminal that is not the controlling one has no foreground to be out of. */
  return isatty (STDIN_FILENO) && isatty (STDOUT_FILENO)
         && (foreground < 0 || foreground == getpgrp ());
}

void
terminal_get_size (guint *rows, guint *columns)
{
  struct winsize size = { 0 };

  ioctl (STDOUT_FILENO, TIOCGWINSZ, &size);
  *rows = size.ws_row;
  *columns = size.ws_col;
}

gboolean
terminal_make_raw (struct termios *saved)
{
  if (tcgetattr (STDIN_FILENO, saved) < 0)
    return FALSE;

  struct termios raw = *saved;

  cfmakeraw (&raw);
  return tcsetattr (STDIN_FILENO, TCSANOW, &raw) == 0;
}

/* Unread input is dropped: it may be the terminal's answers to the guest, which the shell would
 * run. */
void
terminal_restore (const struct termios *saved)
{
  tcflush (STDIN_FILENO, TCIFLUSH);
  tcsetattr (STDIN_FILENO, TCSANOW, saved);
}
