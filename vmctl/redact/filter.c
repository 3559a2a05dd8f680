/* The filter on what a guest printed. */
#include "redact/filter.h"

#include "base/error.h"
#include "base/program.h"
#include "evidence/risk.h"
#include "store/table.h"

struct VmctlFilter
{
  JsonObject *rules;
  GList *names;
  GPtrArray *patterns; /* In the order of the names. */
};

void
vmctl_filter_free (VmctlFilter *filter)
{
  g_clear_pointer (&filter->rules, json_object_unref);
  g_list_free (filter->names);
  g_ptr_array_unref (filter->patterns);
  g_free (filter);
}

static GRegex *
compile (JsonObject *rule, GError **error)
{
  const char *origin = vmctl_json_string (rule, "origin");
  const char *level = vmctl_json_string (rule, "level");
  g_autoptr (GError) failure = NULL;

  if (level != NULL && (vmctl_risk_rank (level) == 0 || vmctl_json_string (rule, "why") == NULL))
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: this is not a flag\nGive a 'level' of low, medium or high, and a 'why'.", origin);

  /* Unless it is optimized, each match checks the whole text's encoding again. */
  GRegex *pattern =
      g_regex_new (vmctl_json_string (rule, "pattern"), G_REGEX_OPTIMIZE, 0, &failure);

  return pattern != NULL ? pattern
                         : vmctl_fail_null (error, INVALID_DATA, "%s: %s\nCorrect the pattern.",
                                            origin, failure->message);
}

JsonObject *
vmctl_filter_load_rules (VmctlStore *store, GError **error)
{
  return vmctl_table_load (store, "output.yaml", VMCTL_ARGV ("pattern", "replace", "level", "why"),
                           1, error);
}

VmctlFilter *
vmctl_filter_new (JsonObject *rules, GError **error)
{
  g_autoptr (VmctlFilter) filter = g_new0 (VmctlFilter, 1);

  filter->patterns = g_ptr_array_new_with_free_func ((GDestroyNotify) g_regex_unref);
  filter->rules = json_object_ref (rules);
  filter->names = json_object_get_members (filter->rules);
  for (GList *name = filter->names; name != NULL; name = name->next)
    {
      GRegex *pattern = compile (vmctl_json_object (filter->rules, name->data), error);

      if (pattern == NULL)
        return NULL;
      g_ptr_array_add (filter->patterns, pattern);
    }
  return g_steal_pointer (&filter);
}

VmctlFilter *
vmctl_filter_load (VmctlStore *store, GError **error)
{
  g_autoptr (JsonObject) rules = vmctl_filter_load_rules (store, error);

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
  guint index = 0;

  for (GList *name = filter->names; name != NULL; name = name->next, index++)
    {
      const char *replacement =
          vmctl_json_string (vmctl_json_object (filter->rules, name->data), "replace");

      if (replacement != NULL && (*replacement == '\0') == (kind == VMCTL_FILTER_UNSEEN)
          && !find_matches (filter->patterns->pdata[index], replacement, text, size, spans))
        return FALSE;
    }
  return TRUE;
}

static void
raise_flag (JsonArray *flags, const char *name, JsonObject *rule)
{
  for (guint i = 0; i < json_array_get_length (flags); i++)
    if (g_str_equal (vmctl_json_string (json_array_get_object_element (flags, i), "rule"), name))
      return;

  JsonObject *flag = vmctl_json_new ("rule", name);

  vmctl_json_copy (flag, rule, VMCTL_ARGV ("level", "why"));
  json_array_add_object_element (flags, flag);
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
vmctl_filter_apply (VmctlFilter *filter, const char *bytes, gsize size, JsonArray *flags,
                    GError **error)
{
  g_autofree char *text = make_valid (bytes, size);
  guint index = 0;

  for (GList *name = filter->names; name != NULL; name = name->next)
    {
      JsonObject *rule = vmctl_json_object (filter->rules, name->data);
      const GRegex *pattern = filter->patterns->pdata[index++];
      const char *replacement = vmctl_json_string (rule, "replace");
      g_autoptr (GError) failure = NULL;
      gboolean matches = g_regex_match_full (pattern, text, -1, 0, 0, NULL, &failure);

      if (matches && vmctl_json_string (rule, "level") != NULL)
        raise_flag (flags, name->data, rule);
      if (matches && replacement != NULL)
        {
          g_autofree char *before = text;

          text = g_regex_replace_literal (pattern, before, -1, 0, replacement, 0, &failure);
        }
      if (failure != NULL)
        return vmctl_fail_null (error, FAILED,
                                "%s: the output could not be filtered: %s\nSimplify the pattern, "
                                "or ask for raw output.",
                                vmctl_json_string (rule, "origin"), failure->message);
    }
  return g_steal_pointer (&text);
}
