/* An agent rewrites its settings files as it runs, so their digests soon differ from vmctl's. The
 * log therefore also has a digest for each table of the user's in such a file, as PATH/KEY. A table
 * that is still just that is no finding, and any change to it has all of it judged. */
#include "base/crypto.h"
#include "evidence/reader/judge.h"
#include "guest/config/config.h"

typedef struct
{
  GHashTable *digests; /* By PATH/KEY. */
  const char *path;
} Level;

static bool
is_new (VmctlConfig *member, void *data)
{
  const Level *level = data;
  g_autofree char *path = g_strconcat (level->path, "/", member->key, NULL);
  const char *known = g_hash_table_lookup (level->digests, path);

  if (known == NULL)
    return TRUE;

  g_autofree char *text = vmctl_config_print (member, FALSE);
  g_autofree char *digest = vmctl_digest (text, strlen (text));

  if (member->kind == VMCTL_CONFIG_TABLE)
    vmctl_config_filter (member, is_new, &(Level){ level->digests, path });
  return !g_str_equal (digest, known);
}

GBytes *
own_settings_strip (const GPtrArray *writes, const Entry *entry)
{
  const GString *content = entry->after.content;
  gboolean is_toml = vmctl_config_is_toml (entry->path);

  if (content == NULL || !(is_toml || strstr (entry->path, ".json") != NULL))
    return NULL;

  g_autoptr (GHashTable) digests = g_hash_table_new (g_str_hash, g_str_equal);
  VmctlConfigProblem problem;

  VMCTL_FOREACH (VmctlOwnWrite, write, writes)
    if (g_str_has_prefix (write->path, entry->path) && write->path[strlen (entry->path)] == '/')
      g_hash_table_insert (digests, (char *) write->path, (char *) write->digest);

  vmctl_autoconfig VmctlConfig *config =
      g_hash_table_size (digests) > 0
          ? vmctl_config_parse (content->str, content->len, is_toml, &problem)
          : NULL;

  if (config == NULL)
    return NULL;
  vmctl_config_filter (config, is_new, &(Level){ digests, entry->path });

  char *rest = vmctl_config_print (config, is_toml);

  return g_bytes_new_take (rest, strlen (rest));
}
