/* What the library says, in plain words. */
#include "app/words.h"

#include <glib/gi18n.h>
#include <string.h>

static const char *const kinds[] = { "renamed", "both", "added", "modified", "deleted" };

static char *
count_files (gsize kind, guint count)
{
  if (kind == 0)
    return g_strdup_printf (ngettext ("moved %u file", "moved %u files", count), count);
  if (kind == 1)
    return g_strdup_printf (
        ngettext ("both moved and changed %u file", "both moved and changed %u files", count),
        count);
  if (kind == 2)
    return g_strdup_printf (ngettext ("added %u file", "added %u files", count), count);
  if (kind == 3)
    return g_strdup_printf (ngettext ("changed %u file", "changed %u files", count), count);
  return g_strdup_printf (ngettext ("deleted %u file", "deleted %u files", count), count);
}

/* A file that was moved and changed is of the kind "both". */
static gboolean
is_kind (JsonObject *change, const char *kind)
{
  return g_str_equal (json_object_has_member (change, "modified")
                          ? "both"
                          : json_object_get_string_member (change, "change"),
                      kind);
}

char *
words_for_changes (JsonArray *changes)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
    {
      guint count = 0;

      for (guint i = 0; i < json_array_get_length (changes); i++)
        count += is_kind (json_array_get_object_element (changes, i), kinds[kind]) ? 1 : 0;
      if (count > 0)
        g_ptr_array_add (parts, count_files (kind, count));
    }
  if (parts->len == 0)
    return g_strdup (_ ("It changed none of your files."));

  g_autofree char *last = g_ptr_array_steal_index (parts, parts->len - 1);
  g_autofree char *others = g_strjoinv (_ (", "), (GStrv) parts->pdata);

  return parts->len == 0 ? g_strdup_printf (_ ("It %s."), last)
                         : g_strdup_printf (_ ("It %s and %s."), others, last);
}

char *
words_for_name (const char *name)
{
  g_autofree char *valid = g_utf8_make_valid (name, -1);
  GString *shown = g_string_new (NULL);

  for (const char *next = valid; *next != '\0'; next = g_utf8_next_char (next))
    {
      gunichar character = g_utf8_get_char (next);
      GUnicodeType type = g_unichar_type (character);
      gboolean acts = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT
                      || type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;

      g_string_append_unichar (shown, acts ? 0xfffd : character);
    }
  return g_string_free (shown, FALSE);
}

char *
words_for_change (JsonObject *change)
{
  g_autofree char *from =
      words_for_name (json_object_get_string_member_with_default (change, "from", ""));

  if (is_kind (change, "both"))
    return g_strdup_printf (_ ("Moved from %s, and changed"), from);
  if (is_kind (change, "renamed"))
    return g_strdup_printf (_ ("Moved from %s"), from);
  return g_strdup (is_kind (change, "added")     ? _ ("New")
                   : is_kind (change, "deleted") ? _ ("Deleted")
                                                 : _ ("Changed"));
}

static const char *
look_up (const char *const (*table)[2], gsize count, const char *text)
{
  for (gsize i = 0; i < count; i++)
    if (g_str_has_prefix (text, table[i][0]))
      return table[i][1] != NULL ? _ (table[i][1]) : NULL;
  return NULL;
}

const char *
words_for_check (const char *check)
{
  static const char *const table[][2] = {
    { "storage", N_ ("There is too little free space on this computer, or it can't be used. Remove "
                     "some large files, and try again.") },
    { "jails", N_ ("This computer doesn't let programs be fenced in, which is what keeps you safe. "
                   "An administrator can turn that on.") },
    { "kvm", N_ ("The agent will be slow on this computer, and less well fenced in, because its "
                 "fast way of running a second computer is off. You can go on all the same.") },
    { "limits", NULL },
    { "", N_ ("A part that vmctl needs is missing or doesn't work. Installing vmctl again usually "
              "mends that.") },
  };

  return look_up (table, G_N_ELEMENTS (table), check);
}

const char *
words_for_step (const char *step)
{
  static const char *const table[][2] = {
    { "Building", N_ ("Downloading the agent's computer (step 1 of 3)") },
    { "Provisioning", N_ ("Installing the agent on it (step 2 of 3)") },
    { "Saving", N_ ("Getting it ready to start quickly (step 3 of 3)") },
    { "Waiting", N_ ("Waiting for another window that is doing the same") },
    { "", N_ ("Checking this computer") },
  };

  return look_up (table, G_N_ELEMENTS (table), step);
}

const char *
words_for_end (const char *reason, gint64 status)
{
  static const char *const table[][2] = {
    { "exit", N_ ("The agent has finished") },
    { "stop", N_ ("You stopped the agent") },
    { "timeout", N_ ("The agent's time ran out") },
    { "disk", N_ ("The agent was stopped for lack of space") },
    { "", N_ ("The agent ended unexpectedly") },
  };

  return g_str_equal (reason, "exit") && status != 0
             ? _ ("The agent ended with a problem")
             : look_up (table, G_N_ELEMENTS (table), reason);
}

gboolean
words_is_site (const char *host)
{
  return g_regex_match_simple (
      "^([a-z0-9][a-z0-9-]*\\.)+(?!(internal|local|localhost|arpa|lan|home)\\z)[a-z][a-z0-9-]+\\z",
      host, 0, 0);
}
