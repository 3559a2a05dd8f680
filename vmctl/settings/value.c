/* One value of an option, from the text that a person wrote. */
#include "settings/value.h"

#include "base/error.h"
#include "base/program.h"
#include "base/units.h"
#include "model/type.h"

static gboolean
parse_choice (const char *const *names, const char *text, gint64 *number, GError **error)
{
  g_autofree char *choices = g_strjoinv (" nor ", (char **) names + (*names[0] == '\0'));

  *number = vmctl_enum_parse (names, text);
  return *number >= 0 || vmctl_fail (error, INVALID_ARGUMENT, "'%s' is neither %s", text, choices);
}

static gboolean
parse_flag (const char *text, gint64 *number, GError **error)
{
  g_autofree char *word = g_ascii_strdown (text, -1);
  int index = vmctl_enum_parse (VMCTL_ARGV ("false", "true", "no", "yes", "off", "on"), word);

  *number = index < 0 ? -1 : index % 2;
  return *number >= 0
         || vmctl_fail (error, INVALID_ARGUMENT, "'%s' is neither true nor false", text);
}

static gboolean
check_variable (const char *text, GError **error)
{
  gsize length = strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

  if (length > 0 && !g_ascii_isdigit (text[0]) && text[length] == '=')
    return TRUE;
  /* Only the name is shown: the value may be a password. */
  return vmctl_fail (error, INVALID_ARGUMENT,
                     "'%.*s' does not set a variable\nWrite NAME=VALUE, with only letters, digits "
                     "and '_' in the name.",
                     (int) strcspn (text, "="), text);
}

gboolean
vmctl_option_parse (const VmctlOption *option, const char *text, gint64 *number, GError **error)
{
  /* The option's own check comes first, since its message is the more helpful. */
  if (option->check != NULL && !option->check (text, error))
    return FALSE;
  switch (option->kind)
    {
    case VMCTL_OPTION_CHOICE:
      return parse_choice (option->choices, text, number, error);
    case VMCTL_OPTION_FLAG:
      return parse_flag (text, number, error);
    case VMCTL_OPTION_SIZE:
      return vmctl_parse_size (text, number, error);
    case VMCTL_OPTION_TIME:
      return vmctl_parse_time (text, number, error);
    case VMCTL_OPTION_COUNT:
      return vmctl_parse_count (text, number, error);
    default:
      return option->kind != VMCTL_OPTION_VARIABLES || option->check != NULL
             || check_variable (text, error);
    }
}

GStrv
vmctl_option_parse_command (const char *line, GError **error)
{
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (line, NULL, &words, NULL))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is not a command\nCheck its quotes, or write it as a list.",
                            line);
  return strpbrk (line, "|&;<>()$`*?[~\n") != NULL || strchr (words[0], '=') != NULL
             ? g_strdupv ((char **) VMCTL_ARGV ("sh", "-c", line, "sh"))
             : g_steal_pointer (&words);
}
