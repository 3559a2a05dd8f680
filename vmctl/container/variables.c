/* Variables in a dev container's files. */
#include "container/variables.h"

#include "container/document.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
/* The groups are the name and the default. */
#define LOCAL_ENV "\\$\\{(?:localEnv|env):([^:}]{1,200})(?::([^:}]{0,4000})[^}]{0,4000})?\\}"
#define MAX_NESTING 8
#define MAX_LENGTH 8192

static gboolean
is_secret (const VmctlContainerRecipe *recipe, const char *name)
{
  return g_strv_contains ((const char *const *) recipe->secret_names, name);
}

/* Until the secrets are gathered, a secret's variable may hold the key itself. */
static const char *
find_value (const VmctlContainerRecipe *recipe, const char *name)
{
  return is_secret (recipe, name) && recipe->secrets == NULL ? ""
                                                             : g_environ_getenv (recipe->env, name);
}

static gboolean
append_local (const GMatchInfo *match, GString *result, gpointer recipe)
{
  g_autofree char *name = g_match_info_fetch (match, 1);
  g_autofree char *fallback = g_match_info_fetch (match, 2);
  const char *value = find_value (recipe, name);

  g_string_append (result, value != NULL ? value : fallback != NULL ? fallback : "");
  return FALSE;
}

static const GRegex *
get_local_env (void)
{
  static GRegex *regex;

  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex, g_regex_new (LOCAL_ENV, G_REGEX_RAW, 0, NULL));
  return regex;
}

char *
vmctl_variables_expand (const VmctlContainerRecipe *recipe, const char *text)
{
  g_autofree char *name = g_path_get_basename (recipe->project);
  g_autoptr (GString) whole = g_string_new (text);

  if (whole->len > MAX_LENGTH)
    return g_strdup (text);
  g_string_replace (whole, "${localWorkspaceFolderBasename}", name, 0);
  g_string_replace (whole, "${localWorkspaceFolder}", recipe->project, 0);
  return g_regex_replace_eval (get_local_env (), whole->str, -1, 0, 0, append_local,
                               (gpointer) recipe, NULL);
}

gboolean
vmctl_variables_are_local (const char *text)
{
  return g_regex_match (get_local_env (), text, 0, NULL) && strstr (text, "${container") == NULL
         && strstr (text, "${devcontainerId}") == NULL;
}

static void
note_unset (VmctlContainerRecipe *recipe, const char *prefix, const char *name)
{
  vmctl_container_recipe_note (
      recipe, "${%s%s} is not read from your environment; --env or --secret sets it", prefix, name);
}

void
vmctl_variables_note (VmctlContainerRecipe *recipe, const char *text, gboolean is_built)
{
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (get_local_env (), text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *name = g_match_info_fetch (match, 1);

      if (is_built)
        vmctl_container_recipe_add (recipe, &recipe->variables, name);
      if (find_value (recipe, name) == NULL && g_match_info_get_match_count (match) < 3)
        note_unset (recipe, "localEnv:", name);
    }
}

typedef struct
{
  JsonObject *values;
  VmctlContainerRecipe *recipe;
} Scope;

static const char *
look_up (const Scope *scope, const char *start, gsize length, gboolean has_default)
{
  g_autofree char *name = g_strndup (start, length);
  const char *value = scope->recipe != NULL ? find_value (scope->recipe, name) : NULL;

  if (value == NULL)
    value = vmctl_document_text (scope->values, name);
  if (scope->recipe != NULL)
    vmctl_container_recipe_add (scope->recipe, &scope->recipe->variables, name);
  if (scope->recipe != NULL && value == NULL && !has_default)
    note_unset (scope->recipe, "", name);
  return value;
}

static const char *interpolate (const Scope *scope, const char *text, GString *result, guint depth);

/* @text follows a "${". Gives what follows the matching brace. */
static const char *
interpolate_braces (const Scope *scope, const char *text, GString *result, guint depth)
{
  gsize length = strspn (text, NAME_LETTERS);
  const char *sign = text + length + (text[length] == ':');
  const char *value = look_up (scope, text, length, *sign == '-' || *sign == '+');
  gboolean is_set = value != NULL && (text[length] != ':' || *value != '\0');
  gboolean has_word = *sign != '\0' && strchr ("-+?", *sign) != NULL;
  g_autoptr (GString) word = g_string_new (NULL);
  const char *end = interpolate (scope, sign + has_word, word, depth + 1);

  if (*sign == '+')
    g_string_append (result, is_set ? word->str : "");
  else
    g_string_append (result, is_set ? value : *sign == '-' ? word->str : "");
  return end + (*end == '}');
}

/* Stops at a closing brace, unless @depth is 0. */
static const char *
interpolate (const Scope *scope, const char *text, GString *result, guint depth)
{
  while (*text != '\0' && (*text != '}' || depth == 0))
    {
      gsize length =
          *text == '$' && !g_ascii_isdigit (text[1]) ? strspn (text + 1, NAME_LETTERS) : 0;
      const char *value = length > 0 ? look_up (scope, text + 1, length, FALSE) : NULL;

      if (g_str_has_prefix (text, "${") && depth < MAX_NESTING)
        text = interpolate_braces (scope, text + 2, result, depth);
      else if (length > 0)
        {
          g_string_append (result, value != NULL ? value : "");
          text += 1 + length;
        }
      else
        {
          g_string_append_c (result, *text);
          text += text[0] == '$' && text[1] == '$' ? 2 : 1;
        }
      g_string_truncate (result, MAX_LENGTH);
    }
  return text;
}

char *
vmctl_variables_interpolate (const char *text, JsonObject *values, VmctlContainerRecipe *recipe)
{
  GString *result = g_string_new (NULL);

  interpolate (&(Scope){ values, recipe }, text, result, 0);
  return g_string_free (result, FALSE);
}

GStrv
vmctl_variables_list (const VmctlContainerRecipe *recipe, gboolean with_stand_ins)
{
  GStrv list = g_new0 (char *, 1);

  for (GStrv name = recipe->variables; *name != NULL; name++)
    {
      const char *value =
          with_stand_ins || !is_secret (recipe, *name) ? find_value (recipe, *name) : "";

      if (value != NULL && strchr (*name, '=') == NULL)
        list = g_environ_setenv (list, *name, value, TRUE);
    }
  return list;
}

GStrv
vmctl_variables_list_late (const VmctlContainerRecipe *recipe)
{
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (GStrv entry = recipe->late_env; *entry != NULL; entry++)
    {
      g_autofree char *filled = vmctl_variables_expand (recipe, *entry);

      g_strv_builder_add (list, filled);
    }
  return g_strv_builder_end (list);
}

gboolean
vmctl_variables_include (const VmctlContainerRecipe *recipe, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("\\$\\{(localEnv|env):\\Q%s\\E[:}]", name);

  for (GStrv entry = recipe->late_env; *entry != NULL; entry++)
    if (g_regex_match_simple (pattern, *entry, G_REGEX_RAW, 0))
      return TRUE;
  return g_strv_contains ((const char *const *) recipe->variables, name);
}
