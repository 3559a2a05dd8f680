/* Settings with the options of a session, and the checks of their values. */
#include "agent/options.h"

#include "agent/copies.h"
#include "agent/merges.h"
#include "agent/toolchains.h"
#include "agent/user-files.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "container/registries.h"
#include "keep/pattern.h"
#include "net/compose.h"
#include "net/endpoint.h"
#include "net/rule.h"
#include "net/secret.h"
#include "template/recipe.h"

static gboolean
check_template (const char *name, GError **error)
{
  return vmctl_check_name ("template", name, error);
}

static gboolean
check_agent (const char *name, GError **error)
{
  return vmctl_check_name ("agent", name, error);
}

static gboolean
check_session_name (const char *name, GError **error)
{
  if (g_str_equal (name, "last"))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'last' always means the newest session\nChoose another name.");
  return vmctl_check_name ("session", name, error);
}

/* Git's rules, from git-check-ref-format(1). They also keep the worktree's folder in its place. */
static gboolean
check_branch (const char *name, GError **error)
{
  if (g_regex_match_simple ("^(-|HEAD$|@$)|(^|/)([./]|$)|\\.\\.|@\\{|\\.lock(/|$)|\\.$|"
                            "[\\x01-\\x20\\x7f~^:?*[\\\\]",
                            name, G_REGEX_RAW, 0))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a valid branch name\nChoose one that git takes, like "
                       "feature/login.",
                       name);
  return TRUE;
}

static gboolean
check_ports (const char *text, GError **error)
{
  guint16 host_port = 0;
  guint16 port = 0;

  return vmctl_ports_parse (text, &host_port, &port, error);
}

static gboolean
check_disk (const char *text, GError **error)
{
  gint64 bytes = 0;

  /* What is no size, or reads as 0 like "0.5", is left to the checks that every size gets. */
  vmctl_parse_size (text, &bytes, NULL);
  if (bytes == 0 || bytes >= 64 * VMCTL_MIB)
    return TRUE;
  return vmctl_parse_size (text, &bytes, error)
         && vmctl_fail (
             error, INVALID_ARGUMENT,
             "%s is too little for a guest to start\nGive at least 64M, or 0 for no limit.", text);
}

static gboolean
check_secret (const char *text, GError **error)
{
  g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (text, error);

  return spec != NULL;
}

static gboolean
check_package (const char *name, GError **error)
{
  return g_regex_match_simple ("^[a-z0-9][a-z0-9+.-]+\\z", name, 0, 0)
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "'%s' is not a Debian package's name\nGive each name as an entry of its own.", name);
}

static gboolean
check_share (const char *mode, GError **error)
{
  return vmctl_enum_parse (vmctl_share_modes, mode) >= 0
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a way to share\nUse live, review, ro or none.", mode);
}

static gboolean
check_pattern (const char *pattern, GError **error)
{
  g_autofree char *framed = g_strconcat ("/", pattern, "/", NULL);

  return (pattern[strspn (pattern, "./")] != '\0' && strstr (framed, "/../") == NULL)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' names nothing inside the project\nGive a path or a pattern below its "
                        "top, like build or 'config/*.json'.",
                        pattern);
}

static const VmctlOption options[] = {
#define OPTION(...) VMCTL_OPTION (VmctlSpec, __VA_ARGS__),
#define RECORDED(presence, marks, name, member, ...) OPTION (name, recorded.member, __VA_ARGS__)
#include "model/options.def"
  { NULL },
};

VmctlSettings *
vmctl_spec_new_settings (VmctlSpec *spec)
{
  VmctlSettings *settings = vmctl_settings_new (options, spec);

  vmctl_settings_defer_spelling (settings);
  return settings;
}

VmctlSettings *
vmctl_spec_parse (VmctlSpec *spec, const char *text, const char *path, VmctlOptionPlace place,
                  GError **error)
{
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (spec);

  if (!vmctl_settings_load (settings, text, path, error))
    return NULL;
  for (const VmctlOption *option = options; option->name != NULL; option++)
    {
      const char *source =
          vmctl_settings_get (settings, G_STRUCT_MEMBER_P (spec, option->offset))->source;

      if (source != NULL && !vmctl_option_is_allowed (option, place))
        return vmctl_fail_null (error, INVALID_DATA, "%s: this file can't set '%s'\nMove it to %s.",
                                source, option->name,
                                vmctl_option_is_allowed (option, VMCTL_IN_DEFINITION)
                                    ? "an agent's definition"
                                : option->only_in == VMCTL_IN_CONFIG ? "your config.yaml"
                                                                     : "a project's .vmctl.yaml");
    }
  return g_steal_pointer (&settings);
}
