/* Says which changes to git's configuration pass unasked, by the list "git-settings" of
 * share/project.yaml, which explains its words. */
#include "project/loops.h"
#include "project/mixed/git-keys.h"

#include <fnmatch.h>

/* Git's own transports, an SSH address in its short form, or a path. Any other scheme, and
 * "NAME::", would have git run a helper, and SSH would take a leading dash for an option. */
#define HOST "(?:\\w[\\w.-]*+|\\[[0-9a-fA-F:.]++\\])"
#define ADDRESS                                                                                    \
  "(?:(?:https?|git|ssh)://(?:\\w[\\w.-]*+@)?" HOST "(?::[0-9]++)?(?:/|$)|file:///|"               \
  "(?:\\w[\\w.-]*+@)?" HOST ":(?![:-]|//)|(?!-)(?=[^:]*+$|[^:/]*+/).)(?!.*%0[aAdD]).*"
#define REMOTE "\\w[\\w./-]*"
#define FLAG "(?i)true|false|yes|no|on|off|0|1"

typedef struct
{
  const VmctlMixedChange *change;
  const VmctlGitKeys *hosts;
  const VmctlGitKeys *after;
  const VmctlGitKeys *users;
  GHashTable *remotes;  /* The names that the user's file gives to remotes. */
  GHashTable *removed;  /* "KEY\nVALUE" for what leaves with its section. */
  GHashTable *compiled; /* Regular expressions by their text. */
  gboolean has_header;  /* The host sends a header, such as a token, to every server. */
} Judge;

static gboolean
matches (Judge *judge, const char *pattern, const char *text)
{
  GRegex *regex = g_hash_table_lookup (judge->compiled, pattern);

  if (regex == NULL)
    {
      g_autofree char *whole = g_strdup_printf ("\\A(?:%s)\\z", pattern);

      regex = g_regex_new (whole, G_REGEX_RAW, 0, NULL);
      if (regex != NULL)
        g_hash_table_insert (judge->compiled, g_strdup (pattern), regex);
    }
  return regex != NULL && g_regex_match (regex, text, 0, NULL);
}

static gboolean
is_address (Judge *judge, const char *section, const char *value)
{
  /* Git would look a remote up by such a name before it took that for an address. */
  if (g_str_has_prefix (section, "remote.") && !matches (judge, "remote\\." REMOTE, section))
    return FALSE;
  if (!matches (judge, ADDRESS, value))
    return FALSE;
  if (!judge->has_header || !g_str_has_prefix (value, "http"))
    return TRUE;

  const char *host = strstr (value, "://");
  g_autofree char *server =
      host != NULL ? g_strndup (value, (gsize) (host + 4 - value) + strcspn (host + 3, "/")) : NULL;
  const GArray *origin = vmctl_git_keys_find (judge->users, "remote.origin.url");
  const char *known = origin != NULL ? g_array_index (origin, VmctlGitValue, 0).shown : NULL;

  return server == NULL
         || (known != NULL && g_str_has_suffix (server, "/") && g_str_has_prefix (known, server));
}

gboolean
vmctl_git_is_any_checkout (const char *path, const char *value, gpointer data)
{
  return TRUE;
}

static gboolean
is_checkout (const Judge *judge, const char *value)
{
  const VmctlGitOwner *owner = judge->change->owner;

  return owner != NULL && owner->is_checkout (judge->change->path, value, owner->data);
}

static gboolean
fits (Judge *judge, const char *form, const char *section, const VmctlGitValue *given)
{
  const char *value = given->shown;
  g_autofree char *name = NULL;
  g_autofree char *clean = NULL;

  /* The guest would lose a credential of its own, since it sees the host's file cleaned. */
  if (!vmctl_git_clean_setting (given->setting, &name, &clean) || g_strcmp0 (clean, value) != 0
      || !g_str_equal (name, given->setting->name))
    return FALSE;
  if (g_str_equal (form, "<flag>"))
    return value == NULL || matches (judge, FLAG, value);
  if (value == NULL || !matches (judge, "[^\\x00-\\x08\\x0b-\\x1f\\x7f]*+", value)
      || !matches (judge, "[^\\x00-\\x1f\\x7f]*+", section))
    return FALSE;
  if (g_str_equal (form, "<address>"))
    return is_address (judge, section, value);
  if (g_str_equal (form, "<users-remote>"))
    return g_hash_table_contains (judge->remotes, value);
  if (g_str_equal (form, "<checkout>"))
    return is_checkout (judge, value);
  return matches (judge, form, value);
}

static char *
describe (const char *name, const VmctlGitValue *value)
{
  return g_strdup_printf ("%.*s%s\n%s", (int) strcspn (name, "."), name, strrchr (name, '.'),
                          value->shown != NULL ? value->shown : "");
}

/* Whether the key @name leaves with its section, or comes in one that has only been renamed. */
static gboolean
goes_with_section (const Judge *judge, const char *name, const char *section)
{
  const GArray *values = vmctl_git_keys_find (judge->after, name);

  if (values == NULL)
    return !g_hash_table_contains (judge->after->sections, section);
  for (guint i = 0; i < values->len; i++)
    {
      g_autofree char *setting = describe (name, &g_array_index (values, VmctlGitValue, i));

      if (!g_hash_table_contains (judge->removed, setting))
        return FALSE;
    }
  return !g_hash_table_contains (judge->hosts->sections, section);
}

static gboolean
is_in_scope (const Judge *judge, const char *scope, const char *name, const char *section)
{
  const VmctlGitOwner *owner = judge->change->owner;

  if (g_str_equal (scope, "own"))
    return owner == NULL || owner->is_guests;
  if (g_str_equal (scope, "new"))
    return !g_hash_table_contains (judge->users->sections, section)
           && !(g_str_has_prefix (section, "remote.")
                && g_hash_table_contains (judge->remotes, section + strlen ("remote.")));
  if (g_str_equal (scope, "unset"))
    return vmctl_git_keys_find (judge->users, name) == NULL;
  if (g_str_equal (scope, "back"))
    return vmctl_git_keys_find (judge->after, name) == NULL
           || vmctl_git_keys_agree (judge->users, judge->after, name);
  if (g_str_equal (scope, "moved"))
    return goes_with_section (judge, name, section);
  return g_str_equal (scope, "any");
}

/* @rule is a scope, a pattern of names, and the form of the values. */
static gboolean
allows (Judge *judge, GStrv rule, const char *name)
{
  g_autofree char *section = vmctl_git_section_of (name);
  const GArray *values = vmctl_git_keys_find (judge->after, name);

  if (g_strv_length (rule) < 3 || fnmatch (rule[1], name, 0) != 0
      || !is_in_scope (judge, rule[0], name, section))
    return FALSE;
  for (guint i = 0; values != NULL && i < values->len; i++)
    if (!fits (judge, rule[2], section, &g_array_index (values, VmctlGitValue, i)))
      return FALSE;
  return values != NULL || !g_str_equal (rule[2], "<checkout>") || is_checkout (judge, NULL);
}

static gboolean
has_credential (const GArray *values)
{
  for (guint i = 0; values != NULL && i < values->len; i++)
    if (g_array_index (values, VmctlGitValue, i).is_redacted)
      return TRUE;
  return FALSE;
}

/* A remote that the user's file only refers to may be defined in another file. */
static void
survey (Judge *judge)
{
  VMCTL_FOREACH (const VmctlGitSetting, setting, judge->users->settings)
    {
      const char *name = setting->name;

      if (setting->value != NULL
          && (g_str_has_suffix (name, ".remote") || g_str_has_suffix (name, ".pushremote")
              || g_str_equal (name, "remote.pushdefault")))
        g_hash_table_add (judge->remotes, g_strdup (setting->value));
      else if (g_str_has_prefix (name, "remote."))
        g_hash_table_add (judge->remotes, vmctl_git_section_of (name + strlen ("remote.")));
      judge->has_header |= g_str_equal (name, "http.extraheader");
    }
  VMCTL_FOREACH (const char, name, judge->hosts->names)
    {
      g_autofree char *section = vmctl_git_section_of (name);
      const GArray *values = vmctl_git_keys_find (judge->hosts, name);

      if (!g_hash_table_contains (judge->after->sections, section))
        for (guint i = 0; i < values->len; i++)
          g_hash_table_add (judge->removed,
                            describe (name, &g_array_index (values, VmctlGitValue, i)));
    }
}

void
vmctl_git_keys_keep_harmless (const VmctlMixedChange *change, const VmctlGitKeys *hosts,
                              const VmctlGitKeys *after, GPtrArray *names)
{
  const VmctlGitOwner *owner = change->owner;
  g_autoptr (VmctlGitKeys) users = vmctl_git_keys_new (owner != NULL ? owner->users : NULL, TRUE);
  g_autoptr (GHashTable) remotes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) removed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) compiled =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_regex_unref);
  g_autoptr (GPtrArray) rules = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  Judge judge = { change, hosts, after, users, remotes, removed, compiled };
  guint kept = 0;

  /* Git itself never removes the file, or its first key. And in a file that overrides the
   * repository's own, no key can be told to be new. */
  if (users == NULL || after->names->len == 0 || !g_str_has_suffix (change->path, "/config"))
    {
      g_ptr_array_set_size (names, 0);
      return;
    }
  survey (&judge);
  for (GStrv rule = change->share->rules.git_settings; *rule != NULL; rule++)
    g_ptr_array_add (rules, g_strsplit (*rule, " ", 3));
  VMCTL_FOREACH (char, name, names)
    {
      guint i = has_credential (vmctl_git_keys_find (hosts, name)) ? rules->len : 0;

      while (i < rules->len && !allows (&judge, rules->pdata[i], name))
        i++;
      if (i < rules->len)
        names->pdata[kept++] = name;
    }
  g_ptr_array_set_size (names, (int) kept);
}
