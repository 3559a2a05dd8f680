/* Applies the rules of output.yaml to what a guest printed. */
#include "redact/filter.h"

#include "base/error.h"
#include "store/table.h"

struct VmctlFilter
{
  GPtrArray *rules;
  GPtrArray *patterns; /* A GRegex for each rule. */
};

void
vmctl_filter_free (VmctlFilter *filter)
{
  g_ptr_array_unref (filter->rules);
  g_ptr_array_unref (filter->patterns);
  g_free (filter);
}

static GRegex *
compile (const VmctlFilterRule *rule, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (rule->level != NULL
      && (vmctl_enum_parse (vmctl_levels, rule->level) < 0 || rule->why == NULL))
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: this is not a flag\nGive a 'level' of low, medium or high, and a 'why'.",
        rule->origin);

  /* Unless a pattern is optimized, each match checks the whole text's encoding again. */
  GRegex *pattern = g_regex_new (rule->pattern, G_REGEX_OPTIMIZE, 0, &failure);

  return pattern != NULL ? pattern
                         : vmctl_fail_null (error, INVALID_DATA, "%s: %s\nCorrect the pattern.",
                                            rule->origin, failure->message);
}

GPtrArray *
vmctl_filter_load_rules (VmctlStore *store, GError **error)
{
  return vmctl_table_load (store, "output.yaml", &vmctl_filter_rule_type, error);
}

VmctlFilter *
vmctl_filter_new (GPtrArray *rules, GError **error)
{
  g_autoptr (VmctlFilter) filter = g_new0 (VmctlFilter, 1);

  filter->rules = g_ptr_array_ref (rules);
  filter->patterns = g_ptr_array_new_with_free_func ((GDestroyNotify) g_regex_unref);
  VMCTL_FOREACH (VmctlFilterRule, rule, rules)
    {
      GRegex *pattern = compile (rule, error);

      if (pattern == NULL)
        return NULL;
      g_ptr_array_add (filter->patterns, pattern);
    }
  return g_steal_pointer (&filter);
}

VmctlFilter *
vmctl_filter_load (VmctlStore *store, GError **error)
{
  g_autoptr (GPtrArray) rules = vmctl_filter_load_rules (store, error);

  return rules != NULL ? vmctl_filter_new (rules, error) : NULL;
}

static gboolean
find_matches (const GRegex *pattern, const char *replacement, const char *text, gsize size,
              GArray *spans)
{
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GError) failure = NULL;
  int start = 0;
  int end = 0;

  for (gboolean found = g_regex_match_full (pattern, text, (gssize) size, 0, 0, &match, &failure);
       found; found = g_match_info_next (match, &failure))
    if (g_match_info_fetch_pos (match, 0, &start, &end) && start < end)
      g_array_append_vals (spans, &(VmctlSpan){ (gsize) start, (gsize) end, replacement }, 1);
  return failure == NULL;
}

gboolean
vmctl_filter_find (VmctlFilter *filter, VmctlFilterKind kind, const char *text, gsize size,
                   GArray *spans)
{
  for (guint i = 0; i < filter->rules->len; i++)
    {
      const VmctlFilterRule *rule = filter->rules->pdata[i];

      if (rule->replace != NULL && (*rule->replace == '\0') == (kind == VMCTL_FILTER_UNSEEN)
          && (kind != VMCTL_FILTER_TOKENS || g_strcmp0 (rule->level, "low") != 0)
          && !find_matches (filter->patterns->pdata[i], rule->replace, text, size, spans))
        return FALSE;
    }
  return TRUE;
}

static void
raise_flag (GPtrArray *flags, const VmctlFilterRule *rule)
{
  VmctlLevel level = (VmctlLevel) vmctl_enum_parse (vmctl_levels, rule->level);

  VMCTL_FOREACH (VmctlFlag, flag, flags)
    if (g_str_equal (flag->rule, rule->name))
      return;
  g_ptr_array_add (flags, vmctl_flag_copy (&(VmctlFlag){ rule->name, level, rule->why }));
}

static char *
make_valid (const char *bytes, gsize size)
{
  g_autoptr (GString) text = g_string_sized_new (size);

  for (gsize i = 0; i < size; i++)
    if (bytes[i] != '\0')
      g_string_append_c (text, bytes[i]);
  return g_utf8_make_valid (text->str, (gssize) text->len);
}

char *
vmctl_filter_apply (VmctlFilter *filter, const char *bytes, gsize size, GPtrArray *flags,
                    GError **error)
{
  g_autofree char *text = make_valid (bytes, size);

  for (guint i = 0; i < filter->rules->len; i++)
    {
      const VmctlFilterRule *rule = filter->rules->pdata[i];
      const GRegex *pattern = filter->patterns->pdata[i];
      g_autoptr (GError) failure = NULL;
      gboolean matches = g_regex_match_full (pattern, text, -1, 0, 0, NULL, &failure);

      if (matches && rule->level != NULL)
        raise_flag (flags, rule);
      if (matches && rule->replace != NULL)
        {
          g_autofree char *before = text;

          text = g_regex_replace_literal (pattern, before, -1, 0, rule->replace, 0, &failure);
        }
      if (failure != NULL)
        return vmctl_fail_null (error, FAILED,
                                "%s: the output could not be filtered: %s\nSimplify the pattern, "
                                "or ask for raw output.",
                                rule->origin, failure->message);
    }
  return g_steal_pointer (&text);
}
