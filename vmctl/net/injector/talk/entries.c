/* Makes texts fit for the log, and reports them. */
#include "net/injector/talk/talk.h"

#define MAX_REMEMBERED 4096
/* The shortest value that can be told from ordinary text. */
#define SHORTEST_KEY 8

static gboolean
may_be_in_token (char c)
{
  return g_ascii_isalnum (c) || (c != '\0' && strchr ("-_+/=.~", c) != NULL);
}

char *
entry_clean (const Tap *tap, const char *text, gsize size, gsize limit, gboolean *is_cut)
{
  g_autoptr (GString) bytes = g_string_new_len (text, (gssize) size);

  if (tap->target.swap != NULL)
    swap_scrub_whole (tap->target.swap, bytes);

  g_autofree char *valid = g_utf8_make_valid (bytes->str, (gssize) bytes->len);
  GString *clean = g_string_new (valid);

  VMCTL_FOREACH (VmctlSecret, secret, tap->talk->secrets)
    if (strlen (secret->value) >= SHORTEST_KEY)
      g_string_replace (clean, secret->value, secret->stand_in, 0);
  if (clean->len <= limit)
    return g_string_free (clean, FALSE);

  /* The cut splits no character, and no token, since a mask would not know a part of one. */
  while (limit > 0
         && ((clean->str[limit] & 0xc0) == 0x80
             || (may_be_in_token (clean->str[limit]) && may_be_in_token (clean->str[limit - 1]))))
    limit--;
  if (is_cut != NULL)
    *is_cut = TRUE;
  return g_string_free (g_string_truncate (clean, limit), FALSE);
}

static char *
clean_name (const Tap *tap, const char *name, gsize limit)
{
  return name != NULL && *name != '\0' ? entry_clean (tap, name, strlen (name), limit, NULL) : NULL;
}

void
entry_log (const Tap *tap, VmctlEvent event, const GString *text, gsize limit)
{
  g_autofree char *clean = entry_clean (tap, text->str, text->len, limit, &event.truncated);
  g_autofree char *tool = clean_name (tap, event.tool, MAX_NAME);
  g_autofree char *call = clean_name (tap, event.call, MAX_NAME);
  g_autofree char *path = clean_name (tap, event.path, MAX_COMMAND);

  event.type = VMCTL_EVENT_TALK;
  event.text = *g_strchomp (clean) != '\0' ? clean : NULL;
  event.tool = tool;
  event.call = call;
  event.path = path;
  tap->talk->report (&event, tap->talk->data);
}

void
entry_log_missing (const Tap *tap, const char *what, const char *problem)
{
  g_autofree char *reason =
      g_strdup_printf ("%s %s was not read, since %s", what, tap->target.host, problem);

  tap->talk->report (
      &(VmctlEvent){ VMCTL_EVENT_TALK, .role = VMCTL_ROLE_MISSING, .reason = reason },
      tap->talk->data);
}

gboolean
entry_remember (GHashTable *set, char *key)
{
  if (g_hash_table_size (set) >= MAX_REMEMBERED)
    g_hash_table_remove_all (set);
  return g_hash_table_add (set, key);
}
