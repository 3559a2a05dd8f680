/* Writes a terminal recording, in the asciicast v2 format. */
#include "evidence/cast.h"

#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>

#define REPLACEMENT "\xef\xbf\xbd"

struct VmctlCast
{
  int fd;
  gint64 began;
  gboolean on_terminal;
  gsize room;
  GString *unfinished; /* The start of a character whose rest has not come yet. */
};

VmctlCast *
vmctl_cast_new (const char *path, guint rows, guint columns, gboolean on_terminal, gsize limit,
                GError **error)
{
  vmctl_autofd int fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  if (fd < 0
      || dprintf (fd,
                  "{\"version\": 2, \"width\": %u, \"height\": %u, \"timestamp\": %" G_GINT64_FORMAT
                  "}\n",
                  columns, rows, g_get_real_time () / G_USEC_PER_SEC)
             < 0)
    return vmctl_fail_errno_null (error, "can't write %s", path);
  return g_memdup2 (&(VmctlCast){ g_steal_fd (&fd), g_get_monotonic_time (), on_terminal, limit,
                                  g_string_new (NULL) },
                    sizeof (VmctlCast));
}

void
vmctl_cast_free (VmctlCast *cast)
{
  vmctl_close (&cast->fd);
  g_string_free (cast->unfinished, TRUE);
  g_free (cast);
}

gboolean
vmctl_cast_is_full (VmctlCast *cast)
{
  return cast->room == 0;
}

/* @text is escaped already. */
static void
write_event (VmctlCast *cast, char kind, const char *text)
{
  gint64 time = g_get_monotonic_time () - cast->began;
  g_autofree char *start = g_strdup_printf ("[%" G_GINT64_FORMAT ".%06d, ", time / G_USEC_PER_SEC,
                                            (int) (time % G_USEC_PER_SEC));
  g_autofree char *line =
      g_strconcat (start, (char[]){ '"', kind, '\0' }, "\", \"", text, "\"]\n", NULL);
  gsize size = strlen (line);

  if (cast->room == 0)
    return;
  vmctl_write_all (cast->fd, line, size);
  cast->room -= MIN (size, cast->room);
  if (cast->room == 0)
    dprintf (cast->fd, "%s\"o\", \"\\r\\n[vmctl: the recording is full, and ends here]\\r\\n\"]\n",
             start);
}

void
vmctl_cast_resize (VmctlCast *cast, guint rows, guint columns)
{
  g_autofree char *size = g_strdup_printf ("%ux%u", columns, rows);

  write_event (cast, 'r', size);
}

static void
append_ascii (GString *text, char c, gboolean on_terminal)
{
  if (c == '\n')
    g_string_append (text, on_terminal ? "\\n" : "\\r\\n");
  else if (c == '"' || c == '\\')
    g_string_append_c (g_string_append_c (text, '\\'), c);
  else if (!g_ascii_iscntrl (c))
    g_string_append_c (text, c);
  else if (c != '\0')
    {
      const char escape[] = {
        '\\', 'u', '0', '0', (char) ('0' + (c >> 4)), "0123456789abcdef"[c & 15]
      };

      g_string_append_len (text, escape, sizeof escape);
    }
}

void
vmctl_cast_output (VmctlCast *cast, const char *bytes, gsize size)
{
  if (cast->room == 0)
    return;

  g_autoptr (GString) text = g_string_sized_new (size * 2);
  const char *c = g_string_append_len (cast->unfinished, bytes, (gssize) size)->str;
  const char *end = c + cast->unfinished->len;

  while (c < end)
    {
      if ((guchar) *c < 0x80)
        {
          append_ascii (text, *c++, cast->on_terminal);
          continue;
        }

      gssize length = (guchar) g_utf8_skip[(guchar) *c];
      gunichar character = g_utf8_get_char_validated (c, end - c);

      if (character == (gunichar) -2 && end - c < length)
        break;
      if (g_unichar_validate (character))
        g_string_append_len (text, c, length);
      else
        g_string_append (text, REPLACEMENT);
      c += g_unichar_validate (character) ? length : 1;
    }
  g_string_erase (cast->unfinished, 0, c - cast->unfinished->str);
  if (text->len > 0)
    write_event (cast, 'o', text->str);
}
