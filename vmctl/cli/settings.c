/* The flags that are settings of a session. */
#include "cli/cli.h"

typedef struct
{
  const char *key;
  const char *value_name;
  const char *help;
  guint also; /* SettingUse flags. */
  gboolean not_for_start;
} Setting;

static const Setting settings[] = {
  { "project", "DIR", "The folder to share, at the same path (default: the current one)",
    SETTING_FOR_PROJECT },
  { "share", "MODE", "live (default); review, on a copy; ro; or none" },
  { "hide", "GLOB", "Keep these files from the guest, as secret files are" },
  { "unhide", "GLOB", "Show it these, though they would be hidden" },
  { "private", "DIR", "Give it its own folder here, like node_modules" },
  { "cache", "DIR", "As --private, and kept for this agent's next session in this project" },
  { "worktree", "NAME", "Work in a git worktree and on a branch of that name" },
  { "mount", "SRC[:DEST]", "Add a read-only folder" },
  { "project-quota", "SIZE", "How much the project may grow" },
  { "name", "NAME", "A name for the session" },
  { "env", "NAME=VALUE", "Set a variable; --env=-NAME drops one",
    SETTING_FOR_EXEC | SETTING_FOR_LOGIN },
  { "env-file", "FILE", "Set the variables in a file", SETTING_FOR_EXEC },
  { "allow", "RULE", "Let the guest reach HOST[:PORT], *.DOMAIN, ADDRESS/BITS or @PRESET",
    SETTING_FOR_POLICY | SETTING_FOR_EDIT | SETTING_FOR_LOGIN },
  { "deny", "RULE", "Keep it from those, whatever is allowed",
    SETTING_FOR_POLICY | SETTING_FOR_EDIT | SETTING_FOR_LOGIN },
  { "secret", "NAME@HOST",
    "Give the guest a stand-in for $NAME, which becomes the key only on its way to HOST",
    SETTING_FOR_POLICY },
  { "foreign-keys", "refuse|allow",
    "Whether those hosts may be sent another credential (default: refuse)" },
  { "login", "host|guest", "Where a subscription's tokens live (default: host)",
    SETTING_FOR_LOGIN },
  { "prompt", "TEXT", "Have the agent do this task, and end" },
  { "publish", "[HOSTPORT:]PORT", "Open a port of the guest's on the host's loopback" },
  { "pcap", "FILE", "Capture the guest's frames" },
  { "cpus", "N", "The guest's CPUs (default: the host's, up to 4)",
    SETTING_FOR_WARM | SETTING_FOR_EVAL | SETTING_FOR_EDIT | SETTING_FOR_LOGIN },
  { "memory", "SIZE", "The guest's memory, like 512M or 4G (default: 4G, less on a small host)",
    SETTING_FOR_WARM | SETTING_FOR_EVAL | SETTING_FOR_EDIT | SETTING_FOR_LOGIN },
  { "timeout", "TIME", "End the session after this long, like 90s, 30m or 1h30m" },
  { "disk", "SIZE", "End it when it has written this much to its own disk (default: no limit)" },
  { "net-quota", "SIZE", "Cut the network after this many bytes, in and out (default: no limit)" },
  { "profile", "NAME", "standard (default), or strict for high-stakes work", SETTING_FOR_POLICY },
  { "timeout", "TIME", "Stop it after this long (default: 30s)", SETTING_FOR_EVAL, TRUE },
  { "max-output", "SIZE", "Stop it when it has printed this much (default: 1M)", SETTING_FOR_EVAL,
    TRUE },
  { "in", "PATH", "Copy a file or folder into its folder", SETTING_FOR_EVAL, TRUE },
  { "out", "NAME", "Copy this file out of its folder afterwards", SETTING_FOR_EVAL, TRUE },
  { "out-dir", "DIR", "Where those go (default: the current folder)", SETTING_FOR_EVAL, TRUE },
};

VmctlOptions *
cli_parse_settings (Cli *cli, SettingUse use, const GOptionEntry *own)
{
  g_autoptr (GArray) entries = g_array_new (TRUE, TRUE, sizeof (GOptionEntry));
  g_autoptr (VmctlOptions) options = vmctl_options_new ();
  GStrv values[G_N_ELEMENTS (settings)] = { NULL };

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    {
      GOptionEntry entry = {
        settings[i].key,       0, 0, G_OPTION_ARG_FILENAME_ARRAY, &values[i], settings[i].help,
        settings[i].value_name
      };

      if ((use & (settings[i].also | (settings[i].not_for_start ? 0 : SETTING_FOR_START))) != 0)
        g_array_append_val (entries, entry);
    }
  for (; own != NULL && own->long_name != NULL; own++)
    g_array_append_vals (entries, own, 1);

  gboolean parsed = cli_parse (cli, &g_array_index (entries, GOptionEntry, 0));

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    {
      for (GStrv value = values[i]; value != NULL && *value != NULL; value++)
        vmctl_options_add (options, settings[i].key, *value);
      g_strfreev (values[i]);
    }
  return parsed ? g_steal_pointer (&options) : NULL;
}
