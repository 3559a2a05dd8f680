/* Writes the client's block. ssh/offers.c checks at each login that its settings took effect. */
#include "ssh/config.h"

#include "base/error.h"
#include "base/text.h"
#include "ssh/offers.h"

/* The first line end is for a file that lacks its last one. The closing "Host *" keeps any settings
 * that follow the block from becoming a part of it. */
#define BLOCK                                                                                      \
  "\n"                                                                                             \
  "# From `vmctl ssh-config`. Keep it above your other settings: ssh takes the first value.\n"     \
  "Host *" VMCTL_SSH_SUFFIX "\n"                                                                   \
  "  ProxyCommand %s ssh-proxy -- '%%n'\n"                                                         \
  "  User agent\n"                                                                                 \
  "  CanonicalizeHostname no\n"                                                                    \
  "  # Only you can reach a session's socket, so neither side needs a key.\n"                      \
  "  KnownHostsCommand /bin/echo %%H %%t %%K\n"                                                    \
  "  UserKnownHostsFile /dev/null\n"                                                               \
  "  StrictHostKeyChecking no\n"                                                                   \
  "  UpdateHostKeys no\n"                                                                          \
  "  VerifyHostKeyDNS no\n"                                                                        \
  "  # The guest may be hostile, and is offered nothing of yours.\n"                               \
  "  PreferredAuthentications none\n"                                                              \
  "  PubkeyAuthentication no\n"                                                                    \
  "  PasswordAuthentication no\n"                                                                  \
  "  KbdInteractiveAuthentication no\n"                                                            \
  "  HostbasedAuthentication no\n"                                                                 \
  "  ForwardAgent no\n"                                                                            \
  "  IdentityAgent none\n"                                                                         \
  "  ForwardX11 no\n"                                                                              \
  "  ForwardX11Trusted no\n"                                                                       \
  "  XAuthLocation " VMCTL_SSH_NO_XAUTH "\n"                                                       \
  "  SendEnv -*\n"                                                                                 \
  "  SetEnv " VMCTL_SSH_PLACEHOLDER "=1\n"                                                         \
  "  Tunnel no\n"                                                                                  \
  "  ControlMaster no\n"                                                                           \
  "  ControlPath none\n"                                                                           \
  "Host *\n"

static void
add_variable (GStrv *words, const char *name, const char *value)
{
  g_autofree char *word = g_strconcat (name, "=", value, NULL);

  vmctl_strv_add (words, word);
}

char *
vmctl_ssh_config_make (VmctlStore *store, const char *program, GError **error)
{
  g_autofree char *data = g_path_get_dirname (store->data);
  g_autofree char *config = g_path_get_dirname (store->config);
  g_autofree char *cache = g_path_get_dirname (store->cache);
  g_auto (GStrv) words = NULL;

  if (!g_path_is_absolute (program))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is not a whole path\nGive one, since ssh may have another PATH.",
                            program);
  vmctl_strv_add (&words, "/usr/bin/env");
  if (g_str_has_suffix (store->data, "/data"))
    add_variable (&words, "VMCTL_HOME", data);
  else
    {
      add_variable (&words, "XDG_CONFIG_HOME", config);
      add_variable (&words, "XDG_DATA_HOME", data);
      add_variable (&words, "XDG_CACHE_HOME", cache);
    }
  vmctl_strv_add (&words, program);

  g_autoptr (GString) command = g_string_new (NULL);

  for (GStrv word = words; *word != NULL; word++)
    {
      g_autofree char *quoted = g_regex_match_simple ("^[\\w/.=+-]+$", *word, G_REGEX_RAW, 0)
                                    ? g_strdup (*word)
                                    : g_shell_quote (*word);

      /* env would take a program with "=" for one more variable. */
      if (strpbrk (*word, word[1] != NULL ? "\r\n" : "\r\n=") != NULL)
        return vmctl_fail_null (error, INVALID_FILENAME,
                                "ssh can't be given this path: %s\nMove it to a folder with no "
                                "line end or '=' in its name.",
                                *word);
      g_string_append_printf (command, "%s%s", word != words ? " " : "", quoted);
    }
  g_string_replace (command, "%", "%%", 0);
  return g_strdup_printf (BLOCK, command->str);
}
