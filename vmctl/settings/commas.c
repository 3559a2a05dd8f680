/* Several names that were typed as one. */
#include "settings/commas.h"

#include "base/error.h"

#define NEEDS_NO_QUOTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/:"

/* Steps over one character, one escape, or one pair of brackets. */
static const char *
step (const char *text)
{
  const char *bracket = *text == '[' ? strchr (text, ']') : NULL;

  if (bracket != NULL)
    return bracket + 1;
  return text + (text[0] == '\\' && text[1] != '\0' ? 2 : 1);
}

/* The first of @marks that has a meaning of its own, or else the end of @text. */
static const char *
find_mark (const char *text, const char *marks)
{
  while (strchr (marks, *text) == NULL)
    text = step (text);
  return text;
}

static gboolean
has_several (const char *text)
{
  return *find_mark (text, ",") != '\0';
}

/* The end of the first name: a comma outside braces. */
static const char *
find_name_end (const char *text)
{
  const char *mark = find_mark (text, ",{");

  while (*mark == '{')
    {
      const char *closing = find_mark (mark, "}");

      mark = find_mark (*closing != '\0' ? closing : mark + 1, ",{");
    }
  return mark;
}

/* Adds @name, or a name for each choice in its first braces. */
static void
add_choices (GPtrArray *names, const char *name)
{
  const char *opening = find_mark (name, "{");
  const char *closing = find_mark (opening, "}");

  if (*closing == '\0' || !has_several (name))
    {
      g_ptr_array_add (names, g_strdup (name));
      return;
    }
  for (const char *mark = opening; mark != closing;)
    {
      const char *choice = mark + 1;

      mark = find_mark (choice, ",}");
      g_ptr_array_add (names, g_strdup_printf ("%.*s%.*s%s", (int) (opening - name), name,
                                               (int) (mark - choice), choice, closing + 1));
    }
}

static GPtrArray *
split (const char *text)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  while (*text != '\0')
    {
      const char *end = find_name_end (text);
      g_autofree char *name = g_strndup (text, (gsize) (end - text));

      if (*g_strstrip (name) != '\0')
        add_choices (names, name);
      text = *end != '\0' ? end + 1 : end;
    }
  return names;
}

/* Quotes for a shell, or for YAML. */
static void
append_quoted (GString *line, const char *name, gboolean is_flag)
{
  g_autoptr (GString) inside = g_string_new (name);

  g_string_replace (inside, "'", is_flag ? "'\\''" : "''", 0);
  if (name[strspn (name, NEEDS_NO_QUOTES)] == '\0')
    g_string_append (line, name);
  else
    g_string_append_printf (line, "'%s'", inside->str);
}

static char *
spell_apart (const char *origin, const char *text)
{
  g_autoptr (GPtrArray) names = split (text);
  GString *line = g_string_new (origin);
  gboolean is_flag = *origin == '-';

  g_string_append (line, is_flag ? " " : ": [");
  for (guint i = 0; i < names->len; i++)
    {
      if (i > 0 && is_flag)
        g_string_append_printf (line, " %s ", origin);
      else if (i > 0)
        g_string_append (line, ", ");
      append_quoted (line, names->pdata[i], is_flag);
    }
  g_string_append (line, names->len == 0 ? "NAME" : "");
  g_string_append (line, is_flag ? "" : "]");
  return g_string_free (line, FALSE);
}

static char *
spell_as_one (const char *origin, const char *text)
{
  g_autoptr (GString) name = g_string_new (NULL);
  GString *quoted = g_string_new (NULL);

  for (const char *next = text; *next != '\0'; next = step (next))
    g_string_append_len (g_string_append (name, *next == ',' ? "\\" : ""), next,
                         step (next) - next);
  append_quoted (quoted, name->str, *origin == '-');
  return g_string_free (quoted, FALSE);
}

gboolean
vmctl_commas_check (const char *origin, const char *text, GError **error)
{
  if (!has_several (text))
    return TRUE;

  g_autofree char *apart = spell_apart (origin, text);
  g_autofree char *one = spell_as_one (origin, text);

  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%s' would be one name, since a comma separates nothing\nWrite %s.\nFor a "
                     "name that holds a comma, write %s.",
                     text, apart, one);
}

void
vmctl_commas_explain (const char *origin, const char *text, GError **error)
{
  g_autofree char *apart = has_several (text) ? spell_apart (origin, text) : NULL;

  if (apart != NULL)
    vmctl_error_append (error, "A comma separates nothing. For several, write %s.", apart);
}

char *
vmctl_commas_unescape (const char *text)
{
  GString *plain = g_string_new (NULL);

  for (const char *next = text; *next != '\0'; next = step (next))
    if (g_str_has_prefix (next, "\\,"))
      g_string_append_c (plain, ',');
    else
      g_string_append_len (plain, next, step (next) - next);
  return g_string_free (plain, FALSE);
}
