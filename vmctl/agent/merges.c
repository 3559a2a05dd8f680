/* A definition's `merge`. */
#include "agent/merges.h"

#include "base/error.h"
#include "base/files.h"
#include "guest/config/config.h"

/* Its groups are a name, how many last characters to take, and two values to choose from. */
#define PLACEHOLDER                                                                                \
  "\\{\\{ *(project|note|\\$\\w+)(?:\\[-(\\d{1,4}):\\]| \\? ([^:}]*) : ([^}]*?))? *\\}\\}"

gboolean
vmctl_check_guest_file (const char *path, GError **error)
{
  return *path == '\0'
         || ((*path == '/' || g_str_has_prefix (path, "~/")) && !g_str_has_suffix (path, "/"))
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a file of the guest's\nBegin it with / or ~/.", path);
}

char *
vmctl_guest_path (const char *path)
{
  return g_canonicalize_filename (*path == '~' ? path + strspn (path + 1, "/") + 1 : path,
                                  VMCTL_GUEST_HOME);
}

static VmctlConfig *
parse (const char *entry, char **path, GError **error)
{
  g_autofree char *given = g_strndup (entry, strcspn (entry, "="));
  const char *text = entry + strlen (given);
  VmctlConfigProblem problem;

  if (*given == '\0' || *text++ != '=')
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'merge' takes files with their settings\nWrite a line 'PATH: |' for "
                            "each, with its JSON or TOML indented below.");
  if (!vmctl_check_guest_file (given, error))
    return NULL;

  VmctlConfig *config =
      vmctl_config_parse (text, strlen (text), vmctl_config_is_toml (given), &problem);

  if (config == NULL)
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "can't merge that text into %s: %s\nCorrect it.", given, problem.text);
  *path = vmctl_guest_path (given);
  return config;
}

gboolean
vmctl_check_merge (const char *entry, GError **error)
{
  g_autofree char *path = NULL;
  vmctl_autoconfig VmctlConfig *config = parse (entry, &path, error);

  return config != NULL;
}

static gboolean
append_value (const GMatchInfo *match, GString *text, gpointer data)
{
  const VmctlMergeValues *values = data;
  g_auto (GStrv) groups = g_match_info_fetch_all (match);
  const char *value = *groups[1] == '$'   ? g_environ_getenv (values->env, groups[1] + 1)
                      : *groups[1] == 'p' ? values->project
                                          : values->note;
  gsize length = value != NULL ? strlen (value) : 0;

  if (groups[2] != NULL && groups[3] != NULL)
    g_string_append (text, groups[length > 0 ? 3 : 4]);
  else if (length > 0)
    {
      gsize wanted = groups[2] != NULL ? g_ascii_strtoull (groups[2], NULL, 10) : length;
      /* A path may be any bytes, and neither format has a way to write those. */
      g_autofree char *valid = g_utf8_make_valid (value + length - MIN (wanted, length), -1);

      g_string_append (text, valid);
    }
  return FALSE;
}

static void
fill_text (char **text, const GRegex *placeholder, const VmctlMergeValues *values)
{
  char *filled = *text != NULL ? g_regex_replace_eval (placeholder, *text, -1, 0, 0, append_value,
                                                       (gpointer) values, NULL)
                               : NULL;

  free (*text);
  *text = filled;
}

/* The text has been parsed first, so no value can add a setting. */
static void
fill (VmctlConfig *config, const GRegex *placeholder, const VmctlMergeValues *values)
{
  fill_text (&config->key, placeholder, values);
  fill_text (&config->text, placeholder, values);
  VMCTL_CONFIG_FOREACH (child, config)
    fill (child, placeholder, values);
}

GPtrArray *
vmctl_merges_list (GStrv entries, const VmctlMergeValues *values, GError **error)
{
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_guest_file_type);
  g_autoptr (GRegex) placeholder =
      *entries != NULL ? g_regex_new (PLACEHOLDER, G_REGEX_RAW, 0, NULL) : NULL;
  vmctl_autoconfig VmctlConfig *by_path = vmctl_config_new (VMCTL_CONFIG_TABLE, NULL, NULL);

  for (; *entries != NULL; entries++)
    {
      g_autofree char *path = NULL;
      vmctl_autoconfig VmctlConfig *config = parse (*entries, &path, error);

      if (config == NULL)
        return NULL;
      if (vmctl_config_find (by_path, path) == NULL)
        vmctl_config_add (by_path, vmctl_config_new (VMCTL_CONFIG_TABLE, path, NULL));
      fill (config, placeholder, values);
      vmctl_config_merge (vmctl_config_find (by_path, path), config);
    }
  VMCTL_CONFIG_FOREACH (file, by_path)
    {
      g_autofree char *text = vmctl_config_print (file, vmctl_config_is_toml (file->key));

      g_ptr_array_add (files, vmctl_guest_file_copy (&(VmctlGuestFile){ file->key, text }));
    }
  return g_steal_pointer (&files);
}
