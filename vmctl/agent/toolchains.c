/* What vmctl knows of each tool. */
#include "agent/toolchains.h"

#include "base/error.h"
#include "store/table.h"

#define NAME "[A-Za-z0-9][\\w:@/.-]{0,99}"
#define VERSION "(?:lts/(?:\\*|[A-Za-z]+)|[A-Za-z0-9][\\w.+-]{0,63}(?:(?<=\\.)\\*)?)"

gboolean
vmctl_check_tool (const char *entry, GError **error)
{
  int length = (int) strcspn (entry, "=");

  if (!g_regex_match_simple ("\\A" NAME "=", entry, G_REGEX_RAW, 0))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%.*s' is not a tool with a version\nWrite `tools: {node: \"22\", python: "
                       "\"3.12\"}`.",
                       length, entry);
  return g_regex_match_simple ("\\A" VERSION "\\z", entry + length + 1, G_REGEX_RAW, 0)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a version of %.*s\nGive one version or its beginning, like "
                        "\"22\" or \"3.12.4\", or \"latest\".",
                        entry + length + 1, length, entry);
}

GPtrArray *
vmctl_toolchains_load (VmctlStore *store, GError **error)
{
  return vmctl_table_load (store, "tools.yaml", &vmctl_toolchain_type, error);
}

GStrv
vmctl_cell_split (const char *cell)
{
  GStrv words = g_strsplit_set (cell != NULL ? cell : "", " \n", -1);
  GStrv end = words;

  for (GStrv word = words; *word != NULL; word++)
    if (**word != '\0')
      *end++ = *word;
    else
      g_free (*word);
  *end = NULL;
  return words;
}

const VmctlToolchain *
vmctl_toolchain_find (const GPtrArray *rows, const char *name)
{
  VMCTL_FOREACH (const VmctlToolchain, row, rows)
    {
      g_auto (GStrv) aliases = vmctl_cell_split (row->aliases);

      if (g_str_equal (row->name, name) || g_strv_contains ((const char *const *) aliases, name)
          || (g_str_has_suffix (row->name, ":") && g_str_has_prefix (name, row->name)))
        return row;
    }
  return NULL;
}

char *
vmctl_toolchain_spell_version (const VmctlToolchain *row, const char *version)
{
  g_auto (GStrv) synonyms = vmctl_cell_split (row != NULL ? row->synonyms : NULL);
  gsize length = strlen (version);

  for (GStrv pair = synonyms; *pair != NULL; pair++)
    if (g_ascii_strncasecmp (*pair, version, length) == 0 && (*pair)[length] == '=')
      return g_strdup (*pair + length + 1);

  char *plain = g_strdup (version + (*version == 'v' && g_ascii_isdigit (version[1])));

  while (g_str_has_suffix (plain, ".x") || g_str_has_suffix (plain, ".*"))
    plain[strlen (plain) - 2] = '\0';
  return plain;
}

const char *
vmctl_toolchain_get_default (const VmctlToolchain *row)
{
  return row != NULL && row->fallback != NULL ? row->fallback : "latest";
}
