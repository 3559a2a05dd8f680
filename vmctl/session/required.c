/* Lays the settings that the computer's mandate requires over all others. */
#include "session/required.h"

#include "base/error.h"
#include "base/glob.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/risk-files.h"
#include "net/mandate.h"
#include "settings/commas.h"

#define is_one_of(name, ...) g_strv_contains (VMCTL_ARGV (__VA_ARGS__), name)

gboolean
vmctl_option_is_stricter (const VmctlOption *option, gint64 a, gint64 b)
{
  if (g_str_has_prefix (option->name, "retention"))
    return FALSE;
  if (option->kind >= VMCTL_OPTION_SIZE)
    return a != 0 && (b == 0 || a < b);
  return is_one_of (option->name, "share", "read-only-system", "own-keys-only", "fresh",
                    "no-project-file")
             ? a > b
             : a < b;
}

static gboolean
can_be_required (const VmctlOption *option)
{
  return is_one_of (option->name, "profile", "no-record", "no-project-file", "retention",
                    "retention-size")
         || (vmctl_option_is_allowed (option, VMCTL_IN_PROFILE)
             && option->kind != VMCTL_OPTION_COMMAND && !g_str_equal (option->name, "env-file"));
}

static gboolean
set (VmctlSettings *settings, const VmctlRequirement *requirement, GError **error)
{
  return vmctl_settings_set_all (settings, requirement->name,
                                 (const char *const *) requirement->values, requirement->source,
                                 error);
}

static gboolean
check_requirement (VmctlSettings *trial, const VmctlRequirement *requirement, GError **error)
{
  const VmctlOption *option = vmctl_option_find (vmctl_session_options, requirement->name);

  if (!can_be_required (option))
    return vmctl_fail (error, INVALID_DATA, "%s: '%s' can't be required\nRemove it.",
                       requirement->source, option->name);
  /* `session allow` would put back what this took out. */
  for (GStrv rule = requirement->values; g_str_equal (option->name, "allow") && *rule != NULL;
       rule++)
    if (**rule == '-')
      return vmctl_fail (error, INVALID_DATA,
                         "%s: a required 'allow' can only add rules\nTo limit what may be allowed, "
                         "use 'allow-only' or 'deny'.",
                         requirement->source);
  return set (trial, requirement, error);
}

static gboolean
check_settings (const VmctlMandateFile *file, GError **error)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) trial = vmctl_spec_new_settings (&spec);

  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    if (!check_requirement (trial, requirement, error))
      return FALSE;
  return vmctl_settings_check (trial, error);
}

VmctlMandateFile *
vmctl_required_load (GError **error)
{
  g_autoptr (VmctlMandateFile) file = vmctl_mandate_file_load (error);

  if (file == NULL || file->digest == NULL)
    return g_steal_pointer (&file);

  g_autoptr (VmctlMandate) rules = vmctl_mandate_from_file (file, NULL, FALSE, error);

  return rules != NULL
                 && ((check_settings (file, error) && vmctl_risks_check_mandate (file, error))
                     || vmctl_mandate_blame (error))
             ? g_steal_pointer (&file)
             : NULL;
}

/* The value of a variable may be a password, so @value is shown only up to any "=". */
static void
note_overruled (VmctlDefinition *agent, const VmctlRequirement *requirement, const char *name,
                const char *value, const char *source)
{
  g_autofree char *required = vmctl_requirement_describe (requirement);
  g_autofree char *notice =
      g_strdup_printf (VMCTL_MANDATE_NAME " requires '%s' (%s), which overrules '%s: %.*s' from %s",
                       required, requirement->source, name,
                       (int) strcspn (value, g_str_equal (name, "env") ? "=" : ""), value, source);

  vmctl_strv_add (&agent->overruled, notice);
}

static gboolean
is_chosen (const VmctlSetting *setting)
{
  return setting->source != NULL && !is_one_of (setting->source, VMCTL_SOURCE_DEFAULT, "host");
}

static gboolean
apply_value (VmctlDefinition *agent, const VmctlOption *option, const VmctlRequirement *requirement,
             GError **error)
{
  VmctlSpec spec;
  g_autoptr (VmctlSettings) alone = vmctl_spec_new_settings (&spec);

  if (!set (alone, requirement, error))
    return FALSE;

  const VmctlSetting *required =
      vmctl_settings_get (alone, G_STRUCT_MEMBER_P (&spec, option->offset));
  const VmctlSetting *own =
      vmctl_settings_get (agent->settings, G_STRUCT_MEMBER_P (&agent->spec, option->offset));
  gboolean is_text = option->kind == VMCTL_OPTION_TEXT;

  if (is_chosen (own) && !is_text
      && vmctl_option_is_stricter (option, own->number, required->number))
    return TRUE;
  if (is_chosen (own)
      && (is_text ? !g_str_equal (own->text, required->text) : own->number != required->number))
    note_overruled (agent, requirement, option->name, own->text, own->source);
  return set (agent->settings, requirement, error);
}

/* Whether two entries of the list @option can't both be in it. */
static gboolean
is_same_entry (const VmctlOption *option, const char *a, const char *b)
{
  const char *end = option->kind == VMCTL_OPTION_VARIABLES ? "=" : "";

  return strcspn (a, end) == strcspn (b, end) && strncmp (a, b, strcspn (a, end)) == 0;
}

/* Notes the user's entries that the required @value takes out or replaces, and the flags that were
 * to take out @value. */
static void
note_conflicts (VmctlDefinition *agent, const VmctlRequest *request, const VmctlOption *option,
                const VmctlRequirement *requirement, const char *value)
{
  const GList *entries =
      vmctl_settings_get_all (agent->settings, G_STRUCT_MEMBER_P (&agent->spec, option->offset));
  g_autofree char *flag = g_strconcat ("--", option->name, NULL);

  for (; entries != NULL; entries = entries->next)
    {
      const VmctlSetting *own = entries->data;

      if (is_chosen (own)
          && (g_str_equal (value, "-*")
              || is_same_entry (option, own->text, value + (*value == '-')))
          && !g_strv_contains ((const char *const *) requirement->values, own->text))
        note_overruled (agent, requirement, option->name, own->text, own->source);
    }
  for (guint i = 0; *value != '-' && i + 1 < request->options->len; i += 2)
    {
      const char *given = request->options->pdata[i + 1];

      if (g_str_equal (request->options->pdata[i], option->name) && *given == '-'
          && (g_str_equal (given, "-*") || is_same_entry (option, given + 1, value)))
        note_overruled (agent, requirement, option->name, given, flag);
    }
}

/* project/rules.c lets nothing lift a required `hide` or `hold`. This only tells the user so, and
 * drops a pattern that is left with no effect. */
static void
note_lifts (VmctlDefinition *agent, const VmctlRequirement *requirement, const char *value)
{
  gboolean hides = g_str_equal (requirement->name, "hide");
  const char *name = hides ? "unhide" : "unhold";
  GStrv *lifts = hides ? &agent->spec.unhide : &agent->spec.unhold;
  g_autofree char *pattern = vmctl_commas_unescape (value);
  g_autofree char *below = g_strconcat (pattern, "/**", NULL);
  g_auto (GStrv) void_lifts = g_new0 (char *, 1);

  for (const GList *link = vmctl_settings_get_all (agent->settings, lifts); link != NULL;
       link = link->next)
    {
      const VmctlSetting *lift = link->data;
      const char *path = lift->text + (g_str_has_prefix (lift->text, "./") ? 2 : 0);
      gboolean is_void =
          g_str_equal (pattern, path)
          || (strpbrk (path, "*?[") == NULL
              && (vmctl_glob_match (pattern, path, TRUE) || vmctl_glob_match (below, path, TRUE)));
      g_autoptr (GString) removal = g_string_prepend_c (g_string_new (lift->text), '-');

      g_string_replace (removal, ",", "\\,", 0);
      if (is_void || vmctl_glob_match (path, pattern, TRUE))
        note_overruled (agent, requirement, name, lift->text, lift->source);
      if (is_void)
        vmctl_strv_add (&void_lifts, removal->str);
    }
  vmctl_settings_set_all (agent->settings, name, (const char *const *) void_lifts,
                          requirement->source, NULL);
}

static gboolean
apply_list (VmctlDefinition *agent, const VmctlRequest *request, const VmctlOption *option,
            const VmctlRequirement *requirement, GError **error)
{
  /* An eval, an edit and a sign-in are given nothing that they would otherwise be without. */
  gboolean may_add = (!request->is_bare && !request->is_sign_in)
                     || is_one_of (option->name, "hide", "hold", "env");

  /* An eval's copies are its own input, which a session could as well get from `session cp`. */
  if (request->is_bare && g_str_equal (option->name, "copy"))
    return TRUE;
  for (GStrv value = requirement->values; *value != NULL; value++)
    {
      g_autofree char *removal = g_strconcat ("-", *value, NULL);

      if (**value != '-' && !may_add)
        continue;
      note_conflicts (agent, request, option, requirement, *value);
      if (**value != '-' && is_one_of (option->name, "hide", "hold"))
        note_lifts (agent, requirement, *value);
      /* The first keeps an entry from being there twice. For "*" it would empty the list. */
      if (!vmctl_settings_set_all (agent->settings, option->name,
                                   VMCTL_ARGV (removal, *value) + (strchr ("-*", **value) != NULL),
                                   requirement->source, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_exempt (const VmctlRequest *request, const VmctlOption *option)
{
  /* A recording of a sign-in would hold the code that the user pastes. */
  return (request->is_sign_in && g_str_equal (option->name, "no-record"))
         || (request->is_bare && option->kind == VMCTL_OPTION_TEXT && !option->is_of_disk
             && !g_str_equal (option->name, "profile"));
}

gboolean
vmctl_required_apply (const VmctlMandateFile *mandate, const VmctlRequest *request,
                      VmctlDefinition *agent, GError **error)
{
  VMCTL_FOREACH (VmctlRequirement, requirement, mandate->required)
    {
      const VmctlOption *option = vmctl_option_find (vmctl_session_options, requirement->name);

      if (is_exempt (request, option))
        continue;
      /* A single value of the file's own takes the place of its profile's. */
      if (option->kind > VMCTL_OPTION_COMMAND
              ? !apply_list (agent, request, option, requirement, error)
              : requirement == vmctl_mandate_file_find (mandate, option->name)
                    && !apply_value (agent, option, requirement, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_required_check_addition (const char *name, GError **error)
{
  g_autoptr (VmctlMandateFile) file = vmctl_required_load (error);
  const VmctlRequirement *emptying =
      file != NULL ? vmctl_mandate_file_find_emptying (file, name) : NULL;

  if (emptying == NULL)
    return file != NULL;
  return vmctl_fail (error, PERMISSION_DENIED,
                     VMCTL_MANDATE_NAME " forbids a further '%s' (%s)\nOnly the computer's "
                                        "administrator can change that.",
                     name, emptying->source);
}
