/* The syntax of characters and control sequences, for terminal-parser.c alone. Inline, since every
 * byte of a guest's output passes here. */
#pragma once

#include "terminal/rules.h"

static inline gboolean
is_in (char byte, guchar low, guchar high)
{
  return (guchar) byte >= low && (guchar) byte <= high;
}

/* How many bytes the UTF-8 character that begins with @lead has; 0 if none begins so. */
static inline gsize
character_length (char lead)
{
  return is_in (lead, 0xe0, 0xef)   ? 3
         : is_in (lead, 0xc2, 0xdf) ? 2
         : is_in (lead, 0xf0, 0xf4) ? 4
                                    : 0;
}

/* Whether @byte can stand at @index in a character. The second byte rules out overlong forms, which
 * a lax terminal could decode as controls, and also surrogates and what is beyond Unicode. */
static inline gboolean
continues_character (char lead, gsize index, char byte)
{
  guchar first = index == 1 ? (guchar) lead : 0;

  return is_in (byte,
                first == 0xe0   ? 0xa0
                : first == 0xf0 ? 0x90
                                : 0x80,
                first == 0xed   ? 0x9f
                : first == 0xf4 ? 0x8f
                                : 0xbf);
}

/* U+0080 to U+009F, each of which means the same as a sequence's beginning or end. */
static inline gboolean
is_c1_control (const char *character)
{
  return character[0] == '\xc2' && (guchar) character[1] < 0xa0;
}

/* Reads what follows "ESC [". Gives where it ends, or NULL if it is unfinished or malformed. */
static inline const char *
parse_control (const char *c, const char *end, VmctlControl *control)
{
  *control = (VmctlControl){ 0 };
  if (c < end && is_in (*c, '<', '?'))
    control->prefix = *c++;
  control->parameters = c;
  while (c < end && is_in (*c, '0', ';'))
    c++;
  control->length = (gsize) (c - control->parameters);
  if (c < end && is_in (*c, ' ', '/'))
    control->intermediate = *c++;
  if (c == end || !is_in (*c, '@', '~'))
    return NULL;
  control->final = *c;
  return c + 1;
}
