/* As much of a change's patch as a person can be asked to read. */
#include "model/excerpt.h"

#include "base/text.h"

#define CONTINUATION "> "
#define LEAST_WIDTH 20
/* A longer run of one line is counted, so that padding can't push the rest out of sight. */
#define MAX_REPEATS 3

typedef struct
{
  VmctlExcerpt excerpt;
  guint width;
  guint most;
} Maker;

static const char *
skip_line (const char *line)
{
  const char *end = strchrnul (line, '\n');

  return *end != '\0' ? end + 1 : end;
}

static void
add_remark (Maker *maker, char *remark)
{
  g_ptr_array_add (maker->excerpt.rows, remark);
}

/* Wraps the line, and gives whether there was room for all of it. */
static gboolean
add_line (Maker *maker, const char *line)
{
  GPtrArray *rows = maker->excerpt.rows;
  gsize length = strcspn (line, "\n");
  /* No character has more than four bytes. */
  gsize room = 4 * (gsize) maker->width * (maker->most - MIN (rows->len, maker->most));
  g_autoptr (GString) raw = g_string_new_len (line, (gssize) MIN (length, room));

  g_string_replace (raw, "\t", "    ", 0);

  g_autofree char *text = vmctl_text_printable (raw->str);
  const char *at = text;

  while (*at != '\0' && rows->len < maker->most)
    {
      GString *row = g_string_new (at == text ? "" : CONTINUATION);

      for (gsize used = row->len; *at != '\0' && used + 2 <= maker->width;
           at = g_utf8_next_char (at))
        {
          used += g_unichar_iswide (g_utf8_get_char (at)) ? 2 : 1;
          g_string_append_unichar (row, g_utf8_get_char (at));
        }
      g_ptr_array_add (rows, g_string_free (row, FALSE));
    }
  return *at == '\0' && length <= room;
}

/* Whether a line of a header only repeats the name and kind of the change. */
static gboolean
says_nothing (const char *line)
{
  static const char *const starts[] = {
    "diff --git ",       "--- ", "+++ ", "index ", "rename ", "new file mode 100644\n",
    "deleted file mode "
  };

  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    if (strncmp (line, starts[i], strlen (starts[i])) == 0)
      return TRUE;
  return FALSE;
}

/* Gives the line after the run that begins at @line. */
static const char *
skip_run (const char *line, guint *count)
{
  const char *next = skip_line (line);
  gsize length = (gsize) (next - line);

  for (*count = 1; *next != '\0' && strncmp (line, next, length) == 0; next += length)
    ++*count;
  return next;
}

static void
leave_out (Maker *maker, const char *rest)
{
  guint lines = 0;

  for (; *rest != '\0'; rest = skip_line (rest))
    lines++;
  add_remark (maker, g_strdup_printf ("[NOT SHOWN: the last %u line%s, in whole or in part]", lines,
                                      lines == 1 ? "" : "s"));
}

static gboolean
add_patch (Maker *maker, const char *line)
{
  gboolean is_in_header = TRUE;

  while (*line != '\0')
    {
      guint count = 0;
      const char *next = skip_run (line, &count);

      is_in_header = *line != '@' && (is_in_header || strncmp (line, "diff --git ", 11) == 0);
      if (is_in_header
          && (g_str_has_prefix (line, "GIT binary ") || g_str_has_prefix (line, "Binary files ")))
        {
          add_remark (maker, g_strdup ("[NOT SHOWN: it is binary, or too large]"));
          return FALSE;
        }
      for (guint i = 0; i < (count > MAX_REPEATS ? 1 : count); i++, line = skip_line (line))
        if (!(is_in_header && says_nothing (line)) && !add_line (maker, line))
          {
            leave_out (maker, line);
            return FALSE;
          }
      if (count > MAX_REPEATS)
        add_remark (maker, g_strdup_printf ("[that line %u more times]", count - 1));
      line = next;
    }
  return TRUE;
}

/* A patch that `git apply` would refuse, as for a file in .git, comes as a comment. */
static char *
uncomment (const char *patch)
{
  GString *plain = g_string_new (NULL);

  for (const char *line = patch; *line != '\0'; line = skip_line (line))
    {
      line += strncmp (line, "# ", 2) == 0 ? 2 : 0;
      g_string_append_len (plain, line, skip_line (line) - line);
    }
  return g_string_free (plain, FALSE);
}

VmctlExcerpt
vmctl_excerpt_make (const VmctlChange *change, guint width, guint most)
{
  Maker maker = { { g_ptr_array_new_null_terminated (1, g_free, TRUE), TRUE },
                  MAX (width, LEAST_WIDTH),
                  most };
  g_autofree char *patch = change->patch != NULL ? uncomment (change->patch) : NULL;

  if (patch != NULL)
    maker.excerpt.is_whole = add_patch (&maker, patch);
  else if (change->type != VMCTL_FILE_FOLDER)
    {
      add_remark (&maker, g_strdup ("[NOT SHOWN: a patch can't express this change]"));
      maker.excerpt.is_whole = FALSE;
    }
  return maker.excerpt;
}

void
vmctl_excerpt_clear (VmctlExcerpt *excerpt)
{
  g_clear_pointer (&excerpt->rows, g_ptr_array_unref);
}
