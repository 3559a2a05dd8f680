/* Writes HTML in which nothing that a guest chose can be anything but text. */
#include "evidence/html.h"

#include "base/text.h"

#define MAX_TEXT 4096
#define MAX_PATCH_LINES 600

static void
append_text (GString *page, const char *text)
{
  g_autofree char *start = g_strndup (text != NULL ? text : "", MAX_TEXT);
  g_autofree char *printable = vmctl_text_printable (start);

  for (const char *c = printable; *c != '\0'; c++)
    if (strchr ("<>&\"'", *c) != NULL)
      g_string_append_printf (page, "&#%d;", *c);
    else
      g_string_append_c (page, *c);
  if (text != NULL && text[strlen (start)] != '\0')
    g_string_append (page, "<i> (cut short)</i>");
}

void
vmctl_html (GString *page, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  for (const char *c = format; *c != '\0'; c++)
    if (*c != '%')
      g_string_append_c (page, *c);
    else if (*++c == 's')
      append_text (page, va_arg (args, const char *));
    else if (*c == 'u')
      g_string_append_printf (page, "%u", va_arg (args, guint));
    else
      {
        g_assert (c[0] == 'l' && c[1] == 'd');
        c++;
        g_string_append_printf (page, "%ld", va_arg (args, long));
      }
  va_end (args);
}

void
vmctl_html_patch (GString *page, const char *patch, gsize *room)
{
  gsize start = page->len;
  guint lines = 0;
  gboolean in_hunks = FALSE;

  g_string_append (page, "<pre class=patch>");
  for (const char *end = NULL; *patch != '\0'; patch = *end != '\0' ? end + 1 : end)
    {
      end = strchrnul (patch, '\n');

      g_autoptr (GString) line = g_string_new_len (patch, MIN (end - patch, MAX_TEXT + 1));

      if (++lines > MAX_PATCH_LINES || page->len - start > *room)
        {
          vmctl_html (
              page,
              "<span class=hunk>The rest is left out; vmctl session diff --patch has it.</span>");
          break;
        }
      if (g_str_has_prefix (line->str, "GIT binary patch"))
        {
          vmctl_html (page, "<span class=hunk>Binary content</span>");
          break;
        }
      /* In a note that stands for a patch, this line is there for `git apply` to stumble on. */
      if (g_str_equal (line->str, "@@ -1 +1 @@ redacted"))
        continue;
      in_hunks = *patch == '@' || (in_hunks && *patch != 'd');
      /* These header lines would only repeat the path in the change's title. */
      if (!in_hunks && (strchr ("-+i", *patch) != NULL || g_str_has_prefix (patch, "diff ")))
        continue;
      g_string_replace (line, "\t", "    ", 0);
      vmctl_html (page, "<span class=%s>%s</span>",
                  !in_hunks || *patch == '@' ? "hunk"
                  : *patch == '+'            ? "plus"
                  : *patch == '-'            ? "minus"
                                             : "same",
                  line->str);
    }
  g_string_append (page, "</pre>\n");
  *room -= MIN (*room, page->len - start);
}
