/* The rules that hold a change back from the host. */
#include "project/holding.h"

#include "base/glob.h"
#include "project/rules.h"

typedef struct
{
  GPtrArray *paths;   /* Of VmctlGlobs. With none, the rule covers any path. */
  GPtrArray *folders; /* Those above the paths, where a link would stand for all below it. */
  GPtrArray *except;
  GStrv traits;
} Rule;

struct VmctlHolding
{
  GPtrArray *rules;
};

static void
free_rule (gpointer data)
{
  g_autofree Rule *rule = data;

  g_ptr_array_unref (rule->paths);
  g_ptr_array_unref (rule->folders);
  g_ptr_array_unref (rule->except);
}

/* Adds a glob for each of the @patterns to @globs and, unless @folders is NULL, one for each folder
 * that the pattern names. */
static void
compile (GStrv patterns, GPtrArray *globs, GPtrArray *folders)
{
  for (; *patterns != NULL; patterns++)
    {
      g_autofree char *folded = vmctl_fold_path (*patterns);

      g_ptr_array_add (globs, vmctl_glob_new (folded));
      while (folders != NULL && vmctl_path_go_up (folded) && folded[strspn (folded, "*/")] != '\0')
        g_ptr_array_add (folders, vmctl_glob_new (folded));
    }
}

static void
add_rule (VmctlHolding *holding, const VmctlHoldRule *given)
{
  Rule rule = { g_ptr_array_new_with_free_func (g_free), g_ptr_array_new_with_free_func (g_free),
                g_ptr_array_new_with_free_func (g_free), given->traits };

  compile (given->paths, rule.paths, *given->traits == NULL ? rule.folders : NULL);
  compile (given->except, rule.except, NULL);
  g_ptr_array_add (holding->rules, g_memdup2 (&rule, sizeof rule));
}

VmctlHolding *
vmctl_holding_new (const VmctlShare *share)
{
  static char *none[] = { NULL };
  VmctlHolding *holding = g_new (VmctlHolding, 1);

  holding->rules = g_ptr_array_new_with_free_func (free_rule);
  VMCTL_FOREACH (const VmctlHoldRule, given, share->hold_rules)
    add_rule (holding, given);
  /* What --hold names is held through links as well, with all below it. */
  for (GStrv pattern = share->hold; *pattern != NULL; pattern++)
    {
      g_autofree char *name =
          g_strndup (*pattern, strlen (*pattern) - (g_str_has_suffix (*pattern, "/") ? 1 : 0));
      g_autofree char *below =
          g_strconcat (strchr (name, '/') != NULL ? "" : "**/", name, "/**", NULL);

      add_rule (holding, &(VmctlHoldRule){ (char *[]){ below, NULL }, none, none });
    }
  return holding;
}

void
vmctl_holding_free (VmctlHolding *holding)
{
  g_ptr_array_unref (holding->rules);
  g_free (holding);
}

static gboolean
matches (const GPtrArray *globs, const char *path)
{
  return vmctl_glob_match_any ((const VmctlGlob *const *) globs->pdata, globs->len, path);
}

static gboolean
has_trait (const Rule *rule, GStrv traits)
{
  for (; traits != NULL && *traits != NULL; traits++)
    if (g_strv_contains ((const char *const *) rule->traits, *traits))
      return TRUE;
  return *rule->traits == NULL;
}

VmctlHold
vmctl_holding_decide (VmctlHolding *holding, const char *folded, GStrv link_traits)
{
  const char *path = folded + strcspn (folded, "/");
  VmctlHold hold = VMCTL_HOLD_NONE;

  if (*path++ == '\0')
    return hold;
  VMCTL_FOREACH (const Rule, rule, holding->rules)
    {
      gboolean is_named =
          has_trait (rule, link_traits) && (rule->paths->len == 0 || matches (rule->paths, path));
      gboolean is_above = link_traits != NULL && matches (rule->folders, path);

      if (!(is_named || is_above) || matches (rule->except, path))
        continue;
      if (is_named)
        return VMCTL_HOLD_RULE;
      hold = VMCTL_HOLD_LINKED;
    }
  return hold;
}
