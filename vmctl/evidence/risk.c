/* Flags changed files by rules that are data. */
#include "evidence/risk.h"

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"

enum
{
  PATHS,
  EXCEPT,
  CHANGES,
  TRAITS,
  WITH,
  UNLESS,
  ADDS, /* This list and the next two make the entry a trait, and no rule. */
  ADDS_ONLY,
  HOLDS,
  LISTS,
  LEVEL = LISTS,
  WHY,
  TECHNIQUE,
  CAUSE,
  IGNORE_CASE,
  FALLBACK,
  CATCH_ALL
};

static const char *const keys[] = { "paths", "except",      "changes",  "traits",
                                    "with",  "unless",      "adds",     "adds-only",
                                    "holds", "level",       "why",      "technique",
                                    "cause", "ignore-case", "fallback", "catch-all",
                                    NULL };
static const char *const levels[] = { "low", "medium", "high", "routine", "off", NULL };

typedef struct
{
  char *name;
  gboolean has_level;
  VmctlLevel level; /* NONE for a rule that is routine, or off. */
  gboolean is_routine;
  char *why;
  char *technique;
  char *cause;
  gboolean ignore_case;
  gboolean is_fallback;
  gboolean is_catch_all;
  gboolean is_off; /* It keeps the conditions that it had, so that no catch-all takes its place. */
  GStrv lists[LISTS]; /* NULL where left out. */
  VmctlRiskPaths *paths;
  VmctlRiskPaths *except;
  guint64 masks[LISTS]; /* Of the lists, as mask_of() gives them. */
} Rule;

static void
free_rule (Rule *rule)
{
  for (int i = 0; i < LISTS; i++)
    g_strfreev (rule->lists[i]);
  vmctl_risk_paths_free (rule->paths);
  vmctl_risk_paths_free (rule->except);
  g_free (rule->cause);
  g_free (rule->name);
  g_free (rule->why);
  g_free (rule->technique);
  g_free (rule);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rule, free_rule)

VmctlRisks *
vmctl_risks_new (void)
{
  VmctlRisks risks = { g_ptr_array_new_with_free_func ((GDestroyNotify) free_rule),
                       vmctl_list_new (&vmctl_content_trait_type), g_new0 (char *, 1) };

  return g_memdup2 (&risks, sizeof risks);
}

void
vmctl_risks_free (VmctlRisks *risks)
{
  g_ptr_array_unref (risks->rules);
  g_ptr_array_unref (risks->traits);
  g_strfreev (risks->changes);
  g_free (risks);
}

static gboolean
check_choice (const char *word, const char *const *choices, GError **error)
{
  if (g_strv_contains (choices, word))
    return TRUE;

  g_autofree char *all = g_strjoinv (", ", (GStrv) choices);

  return vmctl_fail (error, INVALID_DATA,
                     "'%s' is not known here\nDid you mean '%s'? The choices are: %s.", word,
                     vmctl_text_nearest (word, choices), all);
}

/* One word counts as a list of one. */
static GStrv
read_list (VmctlYaml *yaml, yaml_node_t *node, GError **error)
{
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();
  gboolean is_list = node->type == YAML_SEQUENCE_NODE;
  gssize count = is_list ? node->data.sequence.items.top - node->data.sequence.items.start : 1;

  for (gssize i = 0; i < count; i++)
    {
      const char *text = is_list ? vmctl_yaml_text_at (yaml, node->data.sequence.items.start[i])
                                 : vmctl_yaml_text (node);

      if (text == NULL || *text == '\0')
        return vmctl_fail_null (error, INVALID_DATA,
                                "expected a list of words\nWrite it like [one, \"*.two\"].");
      g_strv_builder_add (list, text);
    }
  return g_strv_builder_end (list);
}

static gboolean
read_key (Rule *rule, VmctlYaml *yaml, const char *key, yaml_node_t *node, GError **error)
{
  const char *text = vmctl_yaml_text (node);
  int index = vmctl_enum_parse (keys, key);
  char **texts[] = { &rule->why, &rule->technique, &rule->cause };
  gboolean *switches[] = { &rule->ignore_case, &rule->is_fallback, &rule->is_catch_all };

  if (!check_choice (key != NULL ? key : "", keys, error))
    return FALSE;
  if (index < LISTS ? rule->lists[index] != NULL
                    : (index == LEVEL && rule->has_level)
                          || (index >= WHY && index <= CAUSE && *texts[index - WHY] != NULL))
    return vmctl_fail (error, INVALID_DATA, "'%s' is given twice\nJoin the two, or remove one.",
                       key);
  if (index < LISTS)
    {
      rule->lists[index] = read_list (yaml, node, error);
      for (GStrv word = rule->lists[index]; index == CHANGES && word != NULL && *word != NULL;
           word++)
        if (!check_choice (*word, vmctl_change_kinds, error))
          return FALSE;
      return rule->lists[index] != NULL;
    }
  if (text == NULL)
    return vmctl_fail (error, INVALID_DATA, "'%s' takes one value, and no list", key);
  if (index >= IGNORE_CASE)
    {
      *switches[index - IGNORE_CASE] = g_str_equal (text, "true");
      return check_choice (text, VMCTL_ARGV ("true", "false"), error);
    }
  if (index >= WHY)
    {
      *texts[index - WHY] = g_strstrip (g_strdup (text));
      return TRUE;
    }
  rule->has_level = TRUE;
  rule->level = (VmctlLevel) MAX (vmctl_enum_parse (vmctl_levels, text), 0);
  rule->is_routine = g_str_equal (text, "routine");
  return check_choice (text, levels, error);
}

static gboolean
is_trait (const Rule *rule)
{
  return rule->lists[ADDS] != NULL || rule->lists[ADDS_ONLY] != NULL || rule->lists[HOLDS] != NULL;
}

static gboolean
is_expression (const char *pattern, GError **error)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, error);

  return regex != NULL;
}

/* The expressions of a list are used as one, so one may call a group that another names. Each is
 * compiled alone only to say which is at fault. */
static gboolean
check_expressions (GStrv patterns, GError **error)
{
  g_autofree char *choices = g_strjoinv (")|(?:", patterns);
  g_autofree char *whole = g_strconcat ("(?:", choices, ")", NULL);

  if (is_expression (whole, NULL))
    return TRUE;
  for (; *patterns != NULL; patterns++)
    if (!is_expression (*patterns, error))
      return FALSE;
  return is_expression (whole, error);
}

static gboolean
check_trait (const Rule *rule, GError **error)
{
  for (int list = ADDS; list <= HOLDS; list++)
    if (rule->lists[list] != NULL && !check_expressions (rule->lists[list], error))
      return FALSE;
  return !rule->has_level
         || vmctl_fail (error, INVALID_DATA,
                        "'%s' tests content, so it is a trait, and takes no 'level'\nWrite a rule "
                        "of another name with `traits: [%s]`.",
                        rule->name, rule->name);
}

/* A bit for each word. Lists whose masks share no bit share no word, which is quick to see. */
static guint64
mask_of (const char *const *words)
{
  guint64 mask = 0;

  for (; words != NULL && *words != NULL; words++)
    mask |= G_GUINT64_CONSTANT (1) << g_str_hash (*words) % 61;
  return mask;
}

/* On failure, *@line is the line at fault. */
static Rule *
read_rule (VmctlYaml *yaml, const yaml_node_pair_t *named, gsize *line, GError **error)
{
  g_autoptr (Rule) rule = g_new0 (Rule, 1);
  yaml_node_t *name = yaml_document_get_node (yaml, named->key);
  yaml_node_t *body = yaml_document_get_node (yaml, named->value);

  rule->name = g_strdup (vmctl_yaml_text (name));
  for (yaml_node_pair_t *pair = body->data.mapping.pairs.start;
       body->type == YAML_MAPPING_NODE && pair < body->data.mapping.pairs.top; pair++)
    {
      yaml_node_t *key = yaml_document_get_node (yaml, pair->key);

      *line = key->start_mark.line + 1;
      if (!read_key (rule, yaml, vmctl_yaml_text (key), yaml_document_get_node (yaml, pair->value),
                     error))
        return NULL;
    }
  *line = name->start_mark.line + 1;
  if (is_trait (rule))
    return check_trait (rule, error) ? g_steal_pointer (&rule) : NULL;
  if (!rule->has_level || (rule->why == NULL && rule->level != VMCTL_LEVEL_NONE))
    return vmctl_fail_null (
        error, INVALID_DATA,
        "the rule '%s' needs a 'level' and a 'why'\nAdd them below it, indented.", rule->name);
  rule->paths = vmctl_risk_paths_new (rule->lists[PATHS], rule->ignore_case);
  rule->except = vmctl_risk_paths_new (rule->lists[EXCEPT], rule->ignore_case);
  for (int list = CHANGES; list <= UNLESS; list++)
    rule->masks[list] = mask_of ((const char *const *) rule->lists[list]);
  return g_steal_pointer (&rule);
}

/* The order in which rules are asked: those that flag, those that don't, and the catch-alls. */
static int
rank (const Rule *rule)
{
  return (rule->is_catch_all && rule->level != VMCTL_LEVEL_NONE ? VMCTL_LEVEL_HIGH + 1 : 0)
         - (int) rule->level;
}

static int
by_rank (gconstpointer a, gconstpointer b)
{
  return rank (*(Rule *const *) a) - rank (*(Rule *const *) b);
}

static void
note_change (VmctlRisks *risks, const char *what, const char *name, const char *how,
             const char *origin)
{
  g_autofree char *sentence = g_strdup_printf ("The %s '%s' is %s in %s.", what, name, how, origin);

  if (risks->notes_changes)
    vmctl_strv_add (&risks->changes, sentence);
}

static void
put_trait (VmctlRisks *risks, const Rule *entry, const char *origin)
{
  guint before = risks->traits->len;

  for (guint old = before; old-- > 0;)
    if (g_str_equal (((VmctlContentTrait *) risks->traits->pdata[old])->name, entry->name))
      g_ptr_array_remove_index (risks->traits, old);
  note_change (risks, "trait", entry->name, risks->traits->len < before ? "replaced" : "added",
               origin);
  g_ptr_array_add (risks->traits,
                   vmctl_content_trait_copy (&(VmctlContentTrait){
                       entry->name, entry->lists[ADDS], entry->lists[ADDS_ONLY],
                       entry->lists[HOLDS], entry->lists[PATHS], entry->lists[UNLESS] }));
}

/* Takes @rule. */
static void
put_rule (VmctlRisks *risks, Rule *rule, const char *origin)
{
  gboolean turns_off = rule->level == VMCTL_LEVEL_NONE && !rule->is_routine;
  const char *how = "added";

  for (guint i = risks->rules->len; i-- > 0;)
    {
      Rule *old = risks->rules->pdata[i];

      if (!g_str_equal (old->name, rule->name))
        continue;
      how = turns_off ? "turned off" : rule->level < old->level ? "lowered" : "replaced";
      g_ptr_array_steal_index (risks->rules, i);
      if (!turns_off || old->is_catch_all)
        {
          free_rule (old);
          continue;
        }
      free_rule (rule);
      rule = old;
      rule->level = VMCTL_LEVEL_NONE;
      rule->is_routine = FALSE;
      rule->is_off = TRUE;
    }
  note_change (risks, "rule", rule->name, how, origin);
  g_ptr_array_add (risks->rules, rule);
}

gboolean
vmctl_risks_add (VmctlRisks *risks, const char *text, const char *origin, GError **error)
{
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, origin, error);
  gsize count = 0;

  if (yaml == NULL)
    return FALSE;

  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      gsize line = 0;
      g_autoptr (Rule) entry = read_rule (yaml, &pairs[i], &line, error);

      if (entry == NULL)
        {
          g_prefix_error (error, "%s:%zu: ", origin, line);
          return FALSE;
        }
      if (is_trait (entry))
        put_trait (risks, entry, origin);
      else
        put_rule (risks, g_steal_pointer (&entry), origin);
    }
  g_ptr_array_sort (risks->rules, by_rank);
  return TRUE;
}

void
vmctl_risks_list_held (VmctlRisks *risks, GPtrArray *rules)
{
  VMCTL_FOREACH (Rule, rule, risks->rules)
    if (rule->level == VMCTL_LEVEL_HIGH && !rule->is_fallback && !rule->is_catch_all
        && rule->lists[WITH] == NULL)
      g_ptr_array_add (rules, vmctl_hold_rule_copy (&(VmctlHoldRule){
                                  rule->lists[PATHS], rule->lists[EXCEPT], rule->lists[TRAITS] }));
}

/* What the rules ask of a change. */
typedef struct
{
  VmctlRiskPath path;
  const char *const *kinds;
  const char *const *traits;
  guint64 mask; /* Of both lists. */
} Facts;

static Facts
gather (VmctlRiskPath path, const char *const *kinds, const char *const *traits)
{
  return (Facts){ path, kinds, traits, mask_of (kinds) | mask_of (traits) };
}

static gboolean
has_any (const Rule *rule, int list, const Facts *facts)
{
  const char *const *words = list == CHANGES ? facts->kinds : facts->traits;

  for (; (rule->masks[list] & facts->mask) != 0 && *words != NULL; words++)
    if (g_strv_contains ((const char *const *) rule->lists[list], *words))
      return TRUE;
  return FALSE;
}

static gboolean
has_all (const Rule *rule, const Facts *facts)
{
  for (GStrv word = rule->lists[WITH]; word != NULL && *word != NULL; word++)
    if ((rule->masks[WITH] & ~facts->mask) != 0 || !g_strv_contains (facts->traits, *word))
      return FALSE;
  return TRUE;
}

static gboolean
covers (const Rule *rule, const Facts *facts)
{
  return has_all (rule, facts) && (rule->lists[TRAITS] == NULL || has_any (rule, TRAITS, facts))
         && (rule->lists[CHANGES] == NULL || has_any (rule, CHANGES, facts))
         && !has_any (rule, UNLESS, facts)
         && (rule->lists[PATHS] == NULL || vmctl_risk_paths_match (rule->paths, &facts->path))
         && !vmctl_risk_paths_match (rule->except, &facts->path);
}

static void
add_flag (VmctlChange *change, const Rule *rule)
{
  if (change->flags->len == 0 && change->cause == NULL)
    change->cause = g_strdup (rule->cause);
  g_ptr_array_add (change->flags, vmctl_flag_copy (&(VmctlFlag){ rule->name, rule->level, rule->why,
                                                                 rule->technique }));
}

void
vmctl_risks_flag (VmctlRisks *risks, VmctlChange *change)
{
  vmctl_risks_flag_as (risks, change, vmctl_risk_path (change->path));
}

void
vmctl_risks_flag_as (VmctlRisks *risks, VmctlChange *change, VmctlRiskPath path)
{
  const char *const *none = (const char *const[]){ NULL };
  const char *const *kinds =
      VMCTL_ARGV (vmctl_change_kinds[change->change], change->from != NULL ? "added" : NULL);
  const char *const *old_kinds = VMCTL_ARGV ("renamed", "deleted");
  g_auto (GStrv) found = g_steal_pointer (&change->traits);
  Facts now = gather (path, kinds, found != NULL ? (const char *const *) found : none);
  Facts old = gather (vmctl_risk_path (change->from != NULL ? change->from : ""), old_kinds, none);
  gboolean is_let_off = FALSE;

  change->traits = g_new0 (char *, 1);
  VMCTL_FOREACH (Rule, rule, risks->rules)
    if (rank (rule) >= 0 && (change->flags->len > 0 || change->routine != NULL))
      break;
    else if (rule->level == VMCTL_LEVEL_NONE)
      {
        if (rule->is_routine && covers (rule, &now))
          change->routine = g_strdup (rule->name);
        is_let_off |= rule->is_off && covers (rule, &now);
      }
    else if (!(rule->is_fallback && change->flags->len > 0) && !(rule->is_catch_all && is_let_off)
             && (covers (rule, &now) || (change->from != NULL && covers (rule, &old))))
      add_flag (change, rule);
  if (change->flags->len > 0 || change->held)
    g_clear_pointer ((char **) &change->fold, g_free);
}
