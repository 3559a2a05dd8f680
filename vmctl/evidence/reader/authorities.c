/* Tells when update-ca-certificates only gathered certificates that the clean disk had. */
#include "base/program.h"
#include "evidence/reader/judge.h"
#include "ipc/trust.h"

struct Authorities
{
  GHashTable *files; /* The set of local certificates that are as they were. */
  GHashTable *added; /* The lines that the bundle gained, and that none of those holds; or NULL. */
};

Authorities *
authorities_new (void)
{
  return g_memdup2 (&(Authorities){ new_table (NULL) }, sizeof (Authorities));
}

void
authorities_free (Authorities *authorities)
{
  g_hash_table_unref (authorities->files);
  g_clear_pointer (&authorities->added, g_hash_table_unref);
  g_free (authorities);
}

static GHashTable *
list_lines (const char *text, gsize size)
{
  g_autofree char *copy = g_strndup (text, size);
  GHashTable *lines = new_table (NULL);

  for (char *rest = copy, *line = NULL; (line = strsep (&rest, "\r\n")) != NULL;)
    if (*line != '\0')
      g_hash_table_add (lines, g_strdup (line));
  return lines;
}

static gboolean
is_among (gpointer line, gpointer unused, gpointer lines)
{
  return g_hash_table_contains (lines, line);
}

static void
remove_lines (GHashTable *from, const GString *content)
{
  g_autoptr (GHashTable) lines = list_lines (content->str, content->len);

  g_hash_table_foreach_remove (from, is_among, lines);
}

/* The walk comes to the bundle, in /etc, before the local certificates. */
void
authorities_note (Authorities *authorities, const GPtrArray *writes, const Entry *entry,
                  gboolean is_same)
{
  const GString *old = entry->before.content;
  const GString *new = entry->after.content;
  gboolean is_whole = FALSE;

  if (new == NULL || new->len > WALK_MAX_TEXT || strlen (new->str) != new->len)
    return;
  if (is_same && g_str_has_prefix (entry->path, WALK_LOCAL_AUTHORITIES))
    {
      g_hash_table_add (authorities->files, g_strdup (entry->path));
      if (authorities->added != NULL)
        remove_lines (authorities->added, new);
    }
  if (old == NULL || !g_str_equal (entry->path, VMCTL_CA_BUNDLE) || !has_same_access (entry)
      || authorities->added != NULL)
    return;

  gssize size = traits_strip_setup (writes, entry, &is_whole);
  g_autoptr (GHashTable) lost = list_lines (old->str, old->len);

  remove_lines (lost, new);
  if (g_hash_table_size (lost) > 0)
    return;
  authorities->added = list_lines (new->str, size >= 0 ? (gsize) size : new->len);
  remove_lines (authorities->added, old);
}

gboolean
authorities_are_old (Authorities *authorities, const char *path, const char *target)
{
  if (target != NULL)
    return !g_str_equal (path, VMCTL_CA_BUNDLE)
           && g_hash_table_contains (authorities->files, target);
  return authorities->added != NULL && g_hash_table_size (authorities->added) == 0
         && g_str_equal (path, VMCTL_CA_BUNDLE);
}
