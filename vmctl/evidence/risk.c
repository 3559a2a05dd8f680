/* Flags changed files by rules that are data. */
#include "evidence/risk.h"

#include "base/error.h"
#include "base/glob.h"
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
  IGNORE_CASE,
  FALLBACK
};

static const char *const keys[] = { "paths",  "except",    "changes",     "traits",   "with",
                                    "unless", "adds",      "adds-only",   "holds",    "level",
                                    "why",    "technique", "ignore-case", "fallback", NULL };
static const char *const levels[] = { "low", "medium", "high", "routine", "off", NULL };

typedef struct
{
  char *name;
  gboolean has_level;
  VmctlLevel level; /* NONE for a rule that is routine, or off. */
  gboolean is_routine;
  char *why;
  char *technique;
  gboolean ignore_case;
  gboolean is_fallback;
  GStrv lists[LISTS]; /* NULL where left out. */
  GStrv literals;     /* For each of the paths, a piece that whatever it matches must hold. */
} Rule;

static void
free_rule (Rule *rule)
{
  for (int i = 0; i < LISTS; i++)
    g_strfreev (rule->lists[i]);
  g_strfreev (rule->literals);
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

  if (!check_choice (key != NULL ? key : "", keys, error))
    return FALSE;
  if (index < LISTS ? rule->lists[index] != NULL
                    : (index == LEVEL && rule->has_level) || (index == WHY && rule->why != NULL)
                          || (index == TECHNIQUE && rule->technique != NULL))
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
  if (index == IGNORE_CASE || index == FALLBACK)
    {
      *(index == FALLBACK ? &rule->is_fallback : &rule->ignore_case) = g_str_equal (text, "true");
      return check_choice (text, VMCTL_ARGV ("true", "false"), error);
    }
  if (index == WHY || index == TECHNIQUE)
    {
      *(index == WHY ? &rule->why : &rule->technique) = g_strstrip (g_strdup (text));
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
check_trait (const Rule *rule, GError **error)
{
  for (int list = ADDS; list <= HOLDS; list++)
    for (GStrv pattern = rule->lists[list]; pattern != NULL && *pattern != NULL; pattern++)
      {
        g_autoptr (GRegex) regex = g_regex_new (*pattern, G_REGEX_RAW, 0, error);

        if (regex == NULL)
          return FALSE;
      }
  return !rule->has_level
         || vmctl_fail (error, INVALID_DATA,
                        "'%s' tests content, so it is a trait, and takes no 'level'\nWrite a rule "
                        "of another name with `traits: [%s]`.",
                        rule->name, rule->name);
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
  rule->literals = g_strdupv (rule->lists[PATHS]);
  for (GStrv literal = rule->literals; literal != NULL && *literal != NULL; literal++)
    {
      g_autofree char *pattern = *literal;

      *literal = vmctl_glob_literal (rule->ignore_case ? "" : pattern);
    }
  return g_steal_pointer (&rule);
}

static int
highest_first (gconstpointer a, gconstpointer b)
{
  return (int) (*(Rule *const *) b)->level - (int) (*(Rule *const *) a)->level;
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
  g_ptr_array_add (risks->traits, vmctl_content_trait_copy (&(VmctlContentTrait){
                                      entry->name, entry->lists[ADDS], entry->lists[ADDS_ONLY],
                                      entry->lists[HOLDS] }));
}

/* Takes @rule. */
static void
put_rule (VmctlRisks *risks, Rule *rule, const char *origin)
{
  const char *how = "added";

  for (guint i = risks->rules->len; i-- > 0;)
    {
      const Rule *old = risks->rules->pdata[i];

      if (!g_str_equal (old->name, rule->name))
        continue;
      how = rule->level == VMCTL_LEVEL_NONE && !rule->is_routine ? "turned off"
            : rule->level < old->level                           ? "lowered"
                                                                 : "replaced";
      g_ptr_array_remove_index (risks->rules, i);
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
  g_ptr_array_sort (risks->rules, highest_first);
  return TRUE;
}

void
vmctl_risks_list_held (VmctlRisks *risks, GPtrArray *rules)
{
  VMCTL_FOREACH (Rule, rule, risks->rules)
    if (rule->level == VMCTL_LEVEL_HIGH && !rule->is_fallback && rule->lists[WITH] == NULL)
      g_ptr_array_add (rules, vmctl_hold_rule_copy (&(VmctlHoldRule){
                                  rule->lists[PATHS], rule->lists[EXCEPT], rule->lists[TRAITS] }));
}

static gboolean
holds_any (GStrv list, const char *const *words)
{
  for (; list != NULL && words != NULL && *words != NULL; words++)
    if (g_strv_contains ((const char *const *) list, *words))
      return TRUE;
  return FALSE;
}

static gboolean
holds_all (const char *const *list, GStrv words)
{
  for (; words != NULL && *words != NULL; words++)
    if (list == NULL || !g_strv_contains (list, *words))
      return FALSE;
  return TRUE;
}

static gboolean
covers (const Rule *rule, const char *path, const char *const *changes, const char *const *traits)
{
  gboolean named = rule->lists[PATHS] == NULL;

  if ((rule->lists[CHANGES] != NULL && !holds_any (rule->lists[CHANGES], changes))
      || (rule->lists[TRAITS] != NULL && !holds_any (rule->lists[TRAITS], traits))
      || !holds_all (traits, rule->lists[WITH]) || holds_any (rule->lists[UNLESS], traits))
    return FALSE;
  /* Searching for the literal first avoids nearly all matching, which counts with a million
   * changes. */
  for (gsize i = 0; !named && rule->lists[PATHS][i] != NULL; i++)
    named = strstr (path, rule->literals[i]) != NULL
            && vmctl_glob_match (rule->lists[PATHS][i], path, rule->ignore_case);
  for (GStrv pattern = rule->lists[EXCEPT]; named && pattern != NULL && *pattern != NULL; pattern++)
    named = !vmctl_glob_match (*pattern, path, rule->ignore_case);
  return named;
}

void
vmctl_risks_flag (VmctlRisks *risks, VmctlChange *change)
{
  const char *const *kinds =
      VMCTL_ARGV (vmctl_change_kinds[change->change], change->from != NULL ? "added" : NULL);
  g_auto (GStrv) found = g_steal_pointer (&change->traits);
  const char *const *traits = (const char *const *) found;

  change->traits = g_new0 (char *, 1);
  VMCTL_FOREACH (Rule, rule, risks->rules)
    if (rule->level != VMCTL_LEVEL_NONE)
      {
        if (rule->is_fallback && change->flags->len > 0)
          continue;
        if (covers (rule, change->path, kinds, traits)
            || (change->from != NULL
                && covers (rule, change->from, VMCTL_ARGV ("renamed", "deleted"), NULL)))
          g_ptr_array_add (change->flags,
                           vmctl_flag_copy (&(VmctlFlag){ rule->name, rule->level, rule->why,
                                                          rule->technique }));
      }
    else if (change->flags->len > 0 || change->routine != NULL)
      break;
    else if (rule->is_routine && covers (rule, change->path, kinds, traits))
      change->routine = g_strdup (rule->name);
  if (change->flags->len > 0 || change->held)
    g_clear_pointer ((char **) &change->fold, g_free);
}
