/* Tells the accounts that services get from those that let someone in. */
#include "base/program.h"
#include "evidence/reader/judge.h"

enum
{
  PASSWD,
  SHADOW,
  GROUP,
  GSHADOW,
  FILES
};

static const char *const paths[] = { ACCOUNT_FILES, NULL };
static const guint field_counts[FILES] = { 7, 9, 4, 4 };

struct Accounts
{
  /* For each file and side, the lines by their first field. NULL unless only the content changed.
   */
  GHashTable *lines[FILES][2];
};

Accounts *
accounts_new (void)
{
  return g_new0 (Accounts, 1);
}

void
accounts_free (Accounts *accounts)
{
  for (int file = 0; file < FILES; file++)
    for (int side = 0; side < 2; side++)
      g_clear_pointer (&accounts->lines[file][side], g_hash_table_unref);
  g_free (accounts);
}

/* NULL if a name comes twice, since programs differ in which line they take. */
static GHashTable *
read_lines (const GString *content)
{
  g_autoptr (GHashTable) lines = new_table (g_free);
  g_autofree char *copy = g_strdup (content->str);

  for (char *rest = copy, *line = NULL; (line = strsep (&rest, "\n")) != NULL;)
    if (*line != '\0'
        && !g_hash_table_insert (lines, g_strndup (line, strcspn (line, ":")), g_strdup (line)))
      return NULL;
  return strlen (content->str) == content->len ? g_steal_pointer (&lines) : NULL;
}

void
accounts_note (Accounts *accounts, const Entry *entry)
{
  int file = vmctl_enum_parse (paths, entry->path);

  if (file < 0 || entry->before.content == NULL || entry->after.content == NULL
      || entry->after.size > WALK_MAX_TEXT || !has_same_access (entry)
      || accounts->lines[file][0] != NULL)
    return;
  accounts->lines[file][0] = read_lines (entry->before.content);
  if (accounts->lines[file][0] != NULL)
    accounts->lines[file][1] = read_lines (entry->after.content);
}

/* The ids below 100 are those of groups such as "disk" and "sudo". */
static gboolean
is_new_service_id (const char *text)
{
  guint64 id = 0;

  return g_ascii_string_to_unsigned (text, 10, 100, G_MAXUINT16, &id, NULL)
         && is_service_id ((gint64) id);
}

static gboolean
is_locked (const char *password)
{
  return *password != '\0' && password[strspn (password, "!*")] == '\0';
}

static gboolean
is_new_account (Accounts *accounts, const char *name)
{
  GHashTable **passwd = accounts->lines[PASSWD];

  return passwd[1] != NULL && g_hash_table_contains (passwd[1], name)
         && !g_hash_table_contains (passwd[0], name);
}

/* Whether the list @new is the list @old, and then only accounts that are new. */
static gboolean
gains_only_new_accounts (Accounts *accounts, const char *old, const char *new)
{
  if (!g_str_has_prefix (new, old) || (*old != '\0' && strchr (",", new[strlen (old)]) == NULL))
    return FALSE;

  g_auto (GStrv) names = g_strsplit (new + strlen (old), ",", -1);

  for (GStrv name = names; *name != NULL; name++)
    if (**name != '\0' && !is_new_account (accounts, *name))
      return FALSE;
  return TRUE;
}

/* A package may also give its account a shell, as PostgreSQL does, and a place in a group that is
 * not one of the administrators'. @old is the line with the same name, or NULL. */
static gboolean
is_service_line (Accounts *accounts, int file, const char *old, const char *line,
                 gboolean by_package)
{
  g_auto (GStrv) parts = g_strsplit (line, ":", -1);

  if (g_strv_length (parts) != field_counts[file] || (old != NULL && (file < GROUP || !by_package)))
    return FALSE;
  if (file == PASSWD)
    return g_str_equal (parts[1], "x") && is_new_service_id (parts[2])
           && is_new_service_id (parts[3])
           && (by_package
               || g_strv_contains (VMCTL_ARGV ("/usr/sbin/nologin", "/sbin/nologin", "/bin/false",
                                               "/usr/bin/false"),
                                   parts[6]));
  if (file == SHADOW)
    return is_locked (parts[1]);
  if (old == NULL)
    return (file == GROUP ? g_str_equal (parts[1], "x") && is_new_service_id (parts[2])
                          : is_locked (parts[1]) && *parts[2] == '\0')
           && (*parts[3] == '\0'
               || (by_package && gains_only_new_accounts (accounts, "", parts[3])));

  gsize start = strlen (line) - strlen (parts[3]);

  return strncmp (old, line, start) == 0
         && !g_strv_contains (
             VMCTL_ARGV ("root", "sudo", "wheel", "admin", "disk", "docker", "lxd"), parts[0])
         && gains_only_new_accounts (accounts, old + start, parts[3]);
}

gboolean
accounts_are_services (Accounts *accounts, const Item *item)
{
  int file = vmctl_enum_parse (paths, item->change->path);
  GHashTable **lines = file >= 0 ? accounts->lines[file] : NULL;
  guint kept = 0;
  GHashTableIter each;
  gpointer name = NULL;
  gpointer line = NULL;

  if (lines == NULL || lines[1] == NULL)
    return FALSE;
  g_hash_table_iter_init (&each, lines[1]);
  while (g_hash_table_iter_next (&each, &name, &line))
    {
      const char *old = g_hash_table_lookup (lines[0], name);

      kept += old != NULL;
      if (g_strcmp0 (old, line) != 0
          && !is_service_line (accounts, file, old, line, item->origin == ORIGIN_SCRIPT))
        return FALSE;
    }
  return kept == g_hash_table_size (lines[0]);
}
