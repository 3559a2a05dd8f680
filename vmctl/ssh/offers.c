/* Judges an ssh's effective settings. */
#include "ssh/offers.h"

#include "base/error.h"
#include "base/program.h"
#include "ssh/config.h"

#define MOVE_THE_BLOCK                                                                             \
  "Move the block from `vmctl ssh-config` to the top of ~/.ssh/config, and give ssh no option "    \
  "that overrides it."
/* These settings add up, so no order helps. */
#define EXCEPT_SESSIONS                                                                            \
  "Keep that setting from sessions, by writing its `Host *` as `Host * !*" VMCTL_SSH_SUFFIX "`."

/* The values of the setting @name, which ssh prints in lower case. */
static GStrv
list_values (GStrv lines, const char *name)
{
  g_autoptr (GStrvBuilder) values = g_strv_builder_new ();

  for (; *lines != NULL; lines++)
    if (g_str_has_prefix (*lines, name) && (*lines)[strlen (name)] == ' ')
      g_strv_builder_add (values, *lines + strlen (name) + 1);
  return g_strv_builder_end (values);
}

static gboolean
has (GStrv lines, const char *name, const char *value)
{
  g_auto (GStrv) values = list_values (lines, name);

  return g_strcmp0 (values[0], value) == 0;
}

/* A setting that this ssh doesn't print is one that it doesn't have. */
static gboolean
is_on (GStrv lines, const char *name)
{
  return !has (lines, name, NULL) && !has (lines, name, "no") && !has (lines, name, "false");
}

static gboolean
refuse (GError **error, const char *what, const char *setting, const char *advice)
{
  return vmctl_fail (error, PERMISSION_DENIED,
                     "refusing this login, since ssh would give the guest %s (%s)\n%s", what,
                     setting, advice);
}

/* A hostile server would learn the user's public keys, or could ask for a password. */
static gboolean
check_authentication (GStrv lines, GError **error)
{
  static const struct
  {
    const char *method, *setting;
  } ways[] = {
    { "publickey", "PubkeyAuthentication" },
    { "password", "PasswordAuthentication" },
    { "keyboard-interactive", "KbdInteractiveAuthentication" },
    { "hostbased", "HostbasedAuthentication" },
    { "gssapi", "GSSAPIAuthentication" },
  };
  g_auto (GStrv) preferred = list_values (lines, "preferredauthentications");

  for (gsize i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *name = g_ascii_strdown (ways[i].setting, -1);

      if (is_on (lines, name) && (*preferred == NULL || strstr (*preferred, ways[i].method)))
        return refuse (error, "a way to ask for your credentials", ways[i].setting, MOVE_THE_BLOCK);
    }
  return TRUE;
}

static gboolean
check_forwarding (GStrv lines, char **environment, GError **error)
{
  const char *display = g_environ_getenv (environment, "DISPLAY");

  /* ssh prints an agent's path even where an earlier "no" has won, so that can't be told apart. */
  if (is_on (lines, "forwardagent") && !has (lines, "forwardagent", "yes"))
    return refuse (error, "the use of your keys", "ForwardAgent", EXCEPT_SESSIONS);
  /* With IdentityAgent none, ssh forgets the agent's socket, and a plain "yes" forwards nothing. */
  if (is_on (lines, "forwardagent") && !has (lines, "identityagent", "none"))
    return refuse (error, "the use of your keys", "ForwardAgent", MOVE_THE_BLOCK);
  if (is_on (lines, "forwardx11") && display != NULL && *display != '\0'
      && (is_on (lines, "forwardx11trusted") || !has (lines, "xauthlocation", VMCTL_SSH_NO_XAUTH)))
    return refuse (error, "your screen and keyboard", "ForwardX11", MOVE_THE_BLOCK);
  if (is_on (lines, "tunnel"))
    return refuse (error, "a way around its network's rules", "Tunnel", MOVE_THE_BLOCK);
  return !is_on (lines, "remoteforward")
         || refuse (
             error, "a way around its network's rules", "-R, or RemoteForward",
             "Let it reach a port of yours with `vmctl session allow SESSION "
             "host.internal:PORT`.\nIf the forward is meant for other hosts: " EXCEPT_SESSIONS);
}

/* The terminal's and the locale's, which distributions have ssh send to every host. */
static gboolean
is_harmless (const char *name)
{
  return g_str_has_prefix (name, "LC_")
         || g_strv_contains (VMCTL_ARGV ("LANG", "LANGUAGE", "TZ", "TERM", "COLORTERM", "NO_COLOR",
                                         "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "XMODIFIERS",
                                         VMCTL_SSH_PLACEHOLDER),
                             name);
}

static gboolean
check_variables (GStrv lines, char **environment, GError **error)
{
  g_auto (GStrv) patterns = list_values (lines, "sendenv");
  g_auto (GStrv) set = list_values (lines, "setenv");

  for (GStrv variable = set; *variable != NULL; variable++)
    {
      g_autofree char *name = g_strndup (*variable, strcspn (*variable, "="));

      if (!is_harmless (name))
        return refuse (error, name, "SetEnv", MOVE_THE_BLOCK);
    }
  for (char **variable = environment; *variable != NULL; variable++)
    {
      g_autofree char *name = g_strndup (*variable, strcspn (*variable, "="));

      for (GStrv pattern = patterns; *pattern != NULL && !is_harmless (name); pattern++)
        if (g_pattern_match_simple (*pattern, name))
          return refuse (error, name, "SendEnv", EXCEPT_SESSIONS);
    }
  return TRUE;
}

gboolean
vmctl_ssh_check_offers (const char *settings, char **environment, gboolean is_last, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (settings, "\n", -1);

  if (has (lines, "forwardagent", NULL))
    return vmctl_fail (error, FAILED,
                       "can't tell what ssh would give the guest, since `ssh -G` failed\nUse "
                       "OpenSSH 8.5 or later, with its settings in a file.");
  if (is_last && is_on (lines, "controlmaster") && is_on (lines, "controlpath")
      && is_on (lines, "controlpersist"))
    return vmctl_fail (error, PERMISSION_DENIED,
                       "refusing this login, since ssh would keep the connection (ControlPersist), "
                       "and use it when `last` means another session\nName the session. Or: %s",
                       MOVE_THE_BLOCK);
  return check_authentication (lines, error) && check_forwarding (lines, environment, error)
         && check_variables (lines, environment, error);
}
