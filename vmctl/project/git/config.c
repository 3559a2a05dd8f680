/* Reads and cleans git's configuration. */
#include "project/git/config.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"

#include <git2.h>
#include <sys/mman.h>

#define MAX_CONFIG_SIZE (4 << 20)
#define DISGUISE "vmctl-"

static void
free_setting (gpointer data)
{
  VmctlGitSetting *setting = data;

  g_free (setting->name);
  g_free (setting->value);
  g_free (setting);
}

static int
add_setting (const git_config_entry *entry, void *settings)
{
  gsize skipped = g_str_has_prefix (entry->name, DISGUISE) ? strlen (DISGUISE) : 0;
  VmctlGitSetting setting = { g_strdup (entry->name + skipped), g_strdup (entry->value) };

  g_ptr_array_add (settings, g_memdup2 (&setting, sizeof setting));
  return 0;
}

/* libgit2 would follow the includes, and give up on one that makes no sense in a jail. So it is
 * given a copy in which they go by another name. */
GPtrArray *
vmctl_git_parse_config (GBytes *bytes)
{
  /* In a jail this fails for lack of certificates, which nothing here needs. */
  git_libgit2_init ();

  g_autoptr (GPtrArray) settings = g_ptr_array_new_with_free_func (free_setting);
  g_autofree char *text = g_strndup (
      g_bytes_get_size (bytes) > 0 ? g_bytes_get_data (bytes, NULL) : "", g_bytes_get_size (bytes));
  g_autoptr (GRegex) include = g_regex_new (
      "^[ \\t]*\\[(?=include)", G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *disguised =
      g_regex_replace_literal (include, text, -1, 0, "[" DISGUISE, 0, NULL);
  vmctl_autofd int copy = memfd_create ("vmctl-config", MFD_CLOEXEC);
  g_autofree char *copy_path = g_strdup_printf ("/proc/self/fd/%d", copy);
  git_config *config = NULL;
  gboolean parsed = disguised != NULL && vmctl_write_all (copy, disguised, strlen (disguised))
                    && git_config_open_ondisk (&config, copy_path) == 0
                    && git_config_foreach (config, add_setting, settings) == 0;

  git_config_free (config);
  return parsed ? g_steal_pointer (&settings) : NULL;
}

GPtrArray *
vmctl_git_read_config (const char *path)
{
  GString *text = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                      ? vmctl_read_file (path, MAX_CONFIG_SIZE, NULL)
                      : NULL;
  g_autoptr (GBytes) bytes = text != NULL ? g_string_free_to_bytes (text) : NULL;

  return bytes != NULL ? vmctl_git_parse_config (bytes) : NULL;
}

static gboolean
is_credential (const char *section, const char *key)
{
  for (const char *const *word = VMCTL_ARGV ("pass", "token", "secret", "apikey", "api-key",
                                             "auth-", "oauth", "extraheader", "cookie", "sslkey");
       *word != NULL; word++)
    if (strstr (key, *word) != NULL)
      return TRUE;
  return g_str_equal (section, "credential");
}

/* An SSH address keeps its user, who is no secret. In any other, the user may be a token. */
static void
append_clean (GString *text, const char *value)
{
  static GRegex *login = NULL;

  if (login == NULL)
    login = g_regex_new ("(?<=ssh://)([^/@:\\s]*):[^/\\s]*(@)|(?<=://)(?<!ssh://)[^/\\s]*@",
                         G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);

  g_autofree char *clean = strchr (value, '@') != NULL
                               ? g_regex_replace (login, value, -1, 0, "\\1\\2", 0, NULL)
                               : g_strdup (value);

  g_string_append_c (text, '"');
  for (const char *c = clean; c != NULL && *c != '\0'; c++)
    if (*c == '\n')
      g_string_append (text, "\\n");
    else
      g_string_append_c (g_string_append (text, *c == '"' || *c == '\\' ? "\\" : ""), *c);
  g_string_append_c (text, '"');
}

char *
vmctl_git_clean_config (GPtrArray *settings)
{
  GString *text = g_string_new (NULL);
  g_autofree char *last_header = NULL;

  for (guint i = 0; i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];
      const char *dot = strrchr (setting->name, '.');

      if (dot == NULL)
        continue;

      g_autofree char *header = g_strndup (setting->name, (gsize) (dot - setting->name));
      g_autofree char *section = g_strndup (header, strcspn (header, "."));

      if (is_credential (section, dot + 1))
        continue;
      if (g_strcmp0 (header, last_header) != 0)
        {
          g_string_append_printf (text, "[%s", section);
          if (header[strlen (section)] == '.')
            append_clean (g_string_append_c (text, ' '), header + strlen (section) + 1);
          g_string_append (text, "]\n");
          g_free (last_header);
          last_header = g_steal_pointer (&header);
        }
      g_string_append_printf (text, "\t%s", dot + 1);
      if (setting->value != NULL)
        append_clean (g_string_append (text, " = "), setting->value);
      g_string_append_c (text, '\n');
    }
  return g_string_free (text, FALSE);
}
