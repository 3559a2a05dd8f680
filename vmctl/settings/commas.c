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

/* Quotes for a shell if @origin is a flag, and else for YAML. */
static char *
quote (const char *origin, const char *name)
{
  g_autoptr (GString) inside = g_string_new (name);

  if (name[strspn (name, NEEDS_NO_QUOTES)] == '\0')
    return g_strdup (name);
  g_string_replace (inside, "'", *origin == '-' ? "'\\''" : "''", 0);
  return g_strdup_printf ("'%s'", inside->str);
}

/* Adds @name, or a name for each choice in its first braces, in quotes. */
static void
add_choices (GPtrArray *names, const char *origin, const char *name)
{
  const char *opening = find_mark (name, "{");
  const char *closing = find_mark (opening, "}");

  if (*closing == '\0' || !has_several (name))
    {
      g_ptr_array_add (names, quote (origin, name));
      return;
    }
  for (const char *choice = opening + 1; choice <= closing; choice = find_mark (choice, ",}") + 1)
    {
      g_autofree char *whole =
          g_strdup_printf ("%.*s%.*s%s", (int) (opening - name), name,
                           (int) (find_mark (choice, ",}") - choice), choice, closing + 1);

      g_ptr_array_add (names, quote (origin, whole));
    }
}

static char *
spell_apart (const char *origin, const char *text)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  while (*text != '\0')
    {
      const char *end = find_name_end (text);
      g_autofree char *name = g_strndup (text, (gsize) (end - text));

      if (*g_strstrip (name) != '\0')
        add_choices (names, origin, name);
      text = *end != '\0' ? end + 1 : end;
    }

  g_autofree char *flag = g_strdup_printf (" %s ", origin);
  g_autofree char *all = g_strjoinv (*origin == '-' ? flag : ", ", (char **) names->pdata);

  return g_strdup_printf (*origin == '-' ? "%s %s" : "%s: [%s]", origin,
                          names->len > 0 ? all : "NAME");
}

/* Puts @to in the place of each step of @text that is @from. */
static char *
replace_steps (const char *text, const char *from, const char *to)
{
  GString *result = g_string_new (NULL);

  for (; *text != '\0'; text = step (text))
    if (g_str_has_prefix (text, from))
      g_string_append (result, to);
    else
      g_string_append_len (result, text, step (text) - text);
  return g_string_free (result, FALSE);
}

gboolean
vmctl_commas_check (const char *origin, const char *text, GError **error)
{
  if (!has_several (text))
    return TRUE;

  g_autofree char *apart = spell_apart (origin, text);
  g_autofree char *escaped = replace_steps (text, ",", "\\,");
  g_autofree char *one = quote (origin, escaped);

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
  return replace_steps (text, "\\,", ",");
}
