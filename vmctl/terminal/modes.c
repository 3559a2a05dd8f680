/* The modes that a guest's output has switched on, and that the user's shell would suffer from. */
#include "terminal/modes.h"

#define ESC "\033"
#define MAX_KEYBOARD_LEVELS 64

/* In the order in which they are put back. */
static const guint16 private_modes[] = {
  1049, 1047, 47,               /* The other screen. */
  1000, 1002, 1003, 1006, 1015, /* The mouse. */
  1004, 2004, 2026, 2031,       /* Focus, paste, batching, theme. */
  1,    7,    25,               /* Cursor keys, wrapping, cursor. */
};

static gboolean
is_normally_on (guint number)
{
  return number == 7 || number == 25;
}

/* The mode's bit, or 0. Searches from the end of the list, which has the modes that change at every
 * frame. */
static guint
bit_of (guint number)
{
  for (gsize i = G_N_ELEMENTS (private_modes); i-- > 0;)
    if (private_modes[i] == number)
      return 1u << i;
  return 0;
}

static void
note_private_modes (VmctlTerminalModes *modes, const VmctlControl *control)
{
  gboolean on = control->final == 'h';
  guint number = 0;

  for (gsize position = 0; vmctl_control_next_number (control, &position, &number);)
    if (on != is_normally_on (number))
      modes->changed |= bit_of (number);
    else
      modes->changed &= ~bit_of (number);
}

/* xterm's modifyOtherKeys is its key setting number 4. */
static void
note_key_setting (VmctlTerminalModes *modes, const VmctlControl *control)
{
  gsize position = 0;
  guint number = 0;

  if (vmctl_control_next_number (control, &position, &number) && number == 4)
    modes->other_keys = vmctl_control_next_number (control, &position, &number) && number != 0;
}

static gboolean
is_all_zeros (const VmctlControl *control)
{
  for (gsize i = 0; i < control->length; i++)
    if (control->parameters[i] != '0')
      return FALSE;
  return TRUE;
}

void
vmctl_terminal_modes_note_control (VmctlTerminalModes *modes, const VmctlControl *control)
{
  char prefix = control->prefix;
  char final = control->final;

  if (control->intermediate != 0)
    return;
  if (prefix == 0 && final == 'm')
    modes->styled = !is_all_zeros (control);
  else if (prefix == 0 && final == 'r')
    modes->scroll_region = control->length > 0;
  else if (prefix == '?' && (final == 'h' || final == 'l'))
    note_private_modes (modes, control);
  else if (prefix == '>' && final == 'm')
    note_key_setting (modes, control);
  else if (prefix == '>' && final == 'u')
    modes->keyboard_levels = MIN (modes->keyboard_levels + 1, MAX_KEYBOARD_LEVELS);
  else if (prefix == '<' && final == 'u' && modes->keyboard_levels > 0)
    modes->keyboard_levels--;
}

void
vmctl_terminal_modes_note_escape (VmctlTerminalModes *modes, const char *text)
{
  if (text[0] == '=' || text[0] == '>')
    modes->keypad = text[0] == '=';
}

char *
vmctl_terminal_modes_undo (const VmctlTerminalModes *modes)
{
  GString *undo = g_string_new (NULL);

  if (modes->keyboard_levels > 0)
    g_string_append_printf (undo, ESC "[<%uu", modes->keyboard_levels);
  for (gsize i = 0; i < G_N_ELEMENTS (private_modes); i++)
    if (modes->changed & 1u << i)
      g_string_append_printf (undo, ESC "[?%u%c", private_modes[i],
                              is_normally_on (private_modes[i]) ? 'h' : 'l');
  /* Resetting the region moves the cursor, so that is saved around it. */
  g_string_append (undo, modes->scroll_region ? ESC "7" ESC "[r" ESC "8" : "");
  g_string_append (undo, modes->other_keys ? ESC "[>4m" : "");
  g_string_append (undo, modes->keypad ? ESC ">" : "");
  g_string_append (undo, modes->styled ? ESC "[m" : "");
  return g_string_free (undo, FALSE);
}
