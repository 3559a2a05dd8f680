/* What the library says, in plain words. */
#include "app/words.h"

#include "base/text.h"

#include <glib/gi18n.h>

/* In the order of the sentence. */
typedef enum
{
  MOVED,
  MOVED_AND_CHANGED,
  ADDED,
  CHANGED,
  DELETED,
  N_KINDS,
} Kind;

static Kind
kind_of (const VmctlChange *change)
{
  if (change->change == VMCTL_CHANGE_RENAMED)
    return change->modified ? MOVED_AND_CHANGED : MOVED;
  return change->change == VMCTL_CHANGE_ADDED     ? ADDED
         : change->change == VMCTL_CHANGE_DELETED ? DELETED
                                                  : CHANGED;
}

static char *
count_files (Kind kind, guint count)
{
  if (kind == MOVED)
    return g_strdup_printf (ngettext ("moved %u file", "moved %u files", count), count);
  if (kind == MOVED_AND_CHANGED)
    return g_strdup_printf (
        ngettext ("both moved and changed %u file", "both moved and changed %u files", count),
        count);
  if (kind == ADDED)
    return g_strdup_printf (ngettext ("added %u file", "added %u files", count), count);
  if (kind == CHANGED)
    return g_strdup_printf (ngettext ("changed %u file", "changed %u files", count), count);
  return g_strdup_printf (ngettext ("deleted %u file", "deleted %u files", count), count);
}

static char *
count_changes (const GPtrArray *changes)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  guint counts[N_KINDS] = { 0 };

  VMCTL_FOREACH (VmctlChange, change, changes)
    counts[kind_of (change)] += !change->memory;
  for (Kind kind = 0; kind < N_KINDS; kind++)
    if (counts[kind] > 0)
      g_ptr_array_add (parts, count_files (kind, counts[kind]));
  if (parts->len == 0)
    return g_strdup (_ ("It changed none of your files."));

  g_autofree char *last = g_ptr_array_steal_index (parts, parts->len - 1);
  g_autofree char *others = g_strjoinv (_ (", "), (GStrv) parts->pdata);

  return parts->len == 0 ? g_strdup_printf (_ ("It %s."), last)
                         : g_strdup_printf (_ ("It %s and %s."), others, last);
}

char *
words_for_changes (const GPtrArray *changes)
{
  g_autofree char *files = count_changes (changes);

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->memory)
      return g_strconcat (files, " ", _ ("It changed its notes for later tasks."), NULL);
  return g_steal_pointer (&files);
}

char *
words_for_change (const VmctlChange *change)
{
  Kind kind = kind_of (change);
  g_autofree char *from = vmctl_text_printable (change->from != NULL ? change->from : "");

  if (kind == MOVED_AND_CHANGED)
    return g_strdup_printf (_ ("Moved from %s, and changed"), from);
  if (kind == MOVED)
    return g_strdup_printf (_ ("Moved from %s"), from);
  return g_strdup (kind == ADDED ? _ ("New") : kind == DELETED ? _ ("Deleted") : _ ("Changed"));
}

char *
words_for_held (const VmctlChange *change)
{
  Kind kind = kind_of (change);
  g_autofree char *name = vmctl_text_printable (change->path);
  g_autofree char *from = vmctl_text_printable (change->from != NULL ? change->from : "");

  if (kind == MOVED || kind == MOVED_AND_CHANGED)
    return g_strdup_printf (_ ("The agent wants to move %s to %s."), from, name);
  if (kind == DELETED)
    return g_strdup_printf (_ ("The agent wants to delete %s."), name);
  if (change->type == VMCTL_FILE_LINK)
    return g_strdup_printf (_ ("The agent wants to make %s a link to another place."), name);
  return kind == ADDED ? g_strdup_printf (_ ("The agent wants to add %s."), name)
                       : g_strdup_printf (_ ("The agent wants to change %s."), name);
}

char *
words_for_refusals (const GPtrArray *refusals)
{
  GString *lines = g_string_new (NULL);

  VMCTL_FOREACH (VmctlRefused, refused, refusals)
    {
      VmctlRefusalWords words = vmctl_refusal_words (refused->reason);
      g_autofree char *line =
          vmctl_refused_describe (refused, (VmctlRefusalWords){ _ (words.why), _ (words.way_out) });
      g_autofree char *printable = vmctl_text_printable (line);

      g_string_append_printf (lines, "%s%s", lines->len > 0 ? "\n" : "", printable);
    }
  return g_string_free (lines, FALSE);
}

char *
words_for_task (const VmctlRecorded *settings)
{
  const char *text = settings->prompt != NULL ? settings->prompt : settings->agent;
  g_autofree char *line = g_strdelimit (g_strdup (text != NULL ? text : ""), "\t\n", ' ');

  return vmctl_text_printable (line);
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
words_for_end (VmctlEndReason reason, gint64 status)
{
  if (reason == VMCTL_END_EXIT)
    return status == 0 ? _ ("The agent has finished") : _ ("The agent ended with a problem");
  if (reason == VMCTL_END_DISK_LIMIT || reason == VMCTL_END_DISK_FULL)
    return _ ("The agent was stopped for lack of space");
  return reason == VMCTL_END_STOP      ? _ ("You stopped the agent")
         : reason == VMCTL_END_TIMEOUT ? _ ("The agent's time ran out")
                                       : _ ("The agent ended unexpectedly");
}

gboolean
words_is_site (const char *host)
{
  return g_regex_match_simple (
      "^([a-z0-9][a-z0-9-]*\\.)+(?!(internal|local|localhost|arpa|lan|home)\\z)[a-z][a-z0-9-]+\\z",
      host, 0, 0);
}

gboolean
words_rule_limits (const char *rule, const char *host)
{
  const char *space = strchr (rule, ' ');
  const char *start = space != NULL ? space + 1 : rule;
  g_autofree char *hosts = g_strndup (start, strcspn (start, ":/"));

  return strpbrk (rule, " /") != NULL && g_pattern_match_simple (hosts, host);
}
