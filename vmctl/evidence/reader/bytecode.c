/* Checks a compiled Python module against its source. Python runs a cached module whose header
 * fits the source, whatever the rest holds. PEP 552 describes the header. */
#include "base/program.h"
#include "evidence/reader/judge.h"

#define HEADER 16
#define FLAGS_AT 4
#define SIZE_AT 12
#define UNCHECKED 1    /* The header has a hash of the source, which Python is not to compare. */
#define SHORT_NAME 'Z' /* In marshal's format: then a byte with the length, and the name. */
#define REFERENCED 0x80

/* Names with which a module runs programs or other code, or reaches files and the network. */
static const char *const powers[] = { "system",   "popen",  "subprocess", "exec",       "eval",
                                      "execv",    "spawn",  "socket",     "urlopen",    "urllib",
                                      "requests", "ctypes", "b64decode",  "marshal",    "environ",
                                      "open",     "print",  "write_text", "__import__", NULL };

static guint32
read_word (const GString *bytes, gsize at)
{
  guint32 word = 0;

  memcpy (&word, bytes->str + at, sizeof word);
  return GUINT32_FROM_LE (word);
}

static gboolean
has_name_of_its_own (const GString *compiled, const GString *source)
{
  gboolean is_checked[G_N_ELEMENTS (powers)] = { 0 };

  for (gsize at = HEADER; at + 2 < compiled->len; at++)
    {
      if (((guchar) compiled->str[at] & ~REFERENCED) != SHORT_NAME)
        continue;

      gsize length = (guchar) compiled->str[at + 1];

      for (gsize i = 0; powers[i] != NULL && at + 2 + length <= compiled->len; i++)
        if (!is_checked[i] && strncmp (compiled->str + at + 2, powers[i], length) == 0
            && strlen (powers[i]) == length)
          {
            if (memmem (source->str, source->len, powers[i], length) == NULL)
              return TRUE;
            is_checked[i] = TRUE;
          }
    }
  return FALSE;
}

gboolean
bytecode_is_foreign (const Entry *entry)
{
  const GString *old = entry->before.head;
  const GString *new = entry->after.head;

  if (!g_str_has_suffix (entry->path, ".pyc") || new == NULL || has_same_content (entry))
    return FALSE;
  if (!entry->has_source || new->len < HEADER || memcmp (new->str + 2, "\r\n", 2) != 0)
    return TRUE;

  guint32 flags = read_word (new, FLAGS_AT);

  /* Python has no reason to compile again a module whose source is as it was. */
  if (flags == UNCHECKED
      || (old != NULL && old->len >= HEADER && memcmp (old->str, new->str, HEADER) == 0))
    return TRUE;
  if (entry->source == NULL)
    return FALSE;
  /* Python would not have put an outdated module in another's place. */
  if (old != NULL && flags == 0 && read_word (new, SIZE_AT) != entry->source->len)
    return TRUE;
  return has_name_of_its_own (new, entry->source);
}
