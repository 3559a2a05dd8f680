/* Flags changed files by rules that are data. */
#include "evidence/risk.h"

#include "base/error.h"
#include "base/files.h"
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
  UNLESS,
  LISTS,
  LEVEL = LISTS,
  WHY,
  IGNORE_CASE,
  FALLBACK
};

static const char *const keys[] = { "paths", "except", "changes",     "traits",   "unless",
                                    "level", "why",    "ignore-case", "fallback", NULL };
static const char *const levels[] = { "low", "medium", "high", "routine", "off", NULL };

typedef struct
{
  char *name;
  gboolean has_level;
  VmctlLevel level; /* NONE for a rule that is routine, or off. */
  gboolean is_routine;
  char *why;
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
  g_free (rule);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rule, free_rule)

VmctlRisks *
vmctl_risks_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) free_rule);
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
                    : (index == LEVEL && rule->has_level) || (index == WHY && rule->why != NULL))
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
  if (index == WHY)
    {
      rule->why = g_strstrip (g_strdup (text));
      return TRUE;
    }
  rule->has_level = TRUE;
  rule->level = (VmctlLevel) MAX (vmctl_enum_parse (vmctl_levels, text), 0);
  rule->is_routine = g_str_equal (text, "routine");
  return check_choice (text, levels, error);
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
      Rule *rule = read_rule (yaml, &pairs[i], &line, error);

      if (rule == NULL)
        {
          g_prefix_error (error, "%s:%zu: ", origin, line);
          return FALSE;
        }
      for (guint old = risks->len; old-- > 0;)
        if (g_str_equal (((Rule *) risks->pdata[old])->name, rule->name))
          g_ptr_array_remove_index (risks, old);
      g_ptr_array_add (risks, rule);
    }
  g_ptr_array_sort (risks, highest_first);
  return TRUE;
}

static gboolean
add_file (VmctlRisks *risks, const char *path, GError **error)
{
  g_autofree char *text = vmctl_yaml_read (path, error);

  return text != NULL && vmctl_risks_add (risks, text, path, error);
}

VmctlRisks *
vmctl_risks_load (VmctlStore *store, const char *kind, GError **error)
{
  g_autoptr (VmctlRisks) risks = vmctl_risks_new ();
  g_autofree char *name = g_strconcat ("share/risks/", kind, ".yaml", NULL);
  g_autofree char *built_in = vmctl_data_path (name);
  g_autofree char *own =
      store->config != NULL ? vmctl_path (store->config, name + strlen ("share/")) : NULL;

  if (!add_file (risks, built_in, error)
      || (own != NULL && g_file_test (own, G_FILE_TEST_EXISTS) && !add_file (risks, own, error)))
    return NULL;
  return g_steal_pointer (&risks);
}

void
vmctl_risks_list_held (VmctlRisks *risks, GPtrArray *rules)
{
  VMCTL_FOREACH (Rule, rule, risks)
    if (rule->level == VMCTL_LEVEL_HIGH && !rule->is_fallback)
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
covers (const Rule *rule, const char *path, const char *const *changes, const char *const *traits)
{
  gboolean named = rule->lists[PATHS] == NULL;

  if ((rule->lists[CHANGES] != NULL && !holds_any (rule->lists[CHANGES], changes))
      || (rule->lists[TRAITS] != NULL && !holds_any (rule->lists[TRAITS], traits))
      || holds_any (rule->lists[UNLESS], traits))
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
  VMCTL_FOREACH (Rule, rule, risks)
    if (rule->level != VMCTL_LEVEL_NONE)
      {
        if (rule->is_fallback && change->flags->len > 0)
          continue;
        if (covers (rule, change->path, kinds, traits)
            || (change->from != NULL
                && covers (rule, change->from, VMCTL_ARGV ("renamed", "deleted"), NULL)))
          g_ptr_array_add (change->flags,
                           vmctl_flag_copy (&(VmctlFlag){ rule->name, rule->level, rule->why }));
      }
    else if (change->flags->len > 0 || change->routine != NULL)
      break;
    else if (rule->is_routine && covers (rule, change->path, kinds, traits))
      change->routine = g_strdup (rule->name);
}
