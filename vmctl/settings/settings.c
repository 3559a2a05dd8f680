/* Typed settings that remember where each value came from. */
#include "settings/settings.h"

#include "base/error.h"
#include "base/json.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "base/yaml.h"
#include "settings/commas.h"

typedef struct
{
  const VmctlKey *key;
  char *text;
  gint64 number;
  char *source;
  char *misspelling; /* The message that was deferred, if any. */
} Entry;

struct VmctlSettings
{
  const VmctlKey *keys;
  GPtrArray *entries; /* In order. A list or a command has one for each element. */
  gboolean defers_spelling;
};

static void
free_entry (gpointer data)
{
  Entry *entry = data;

  g_free (entry->text);
  g_free (entry->source);
  g_free (entry->misspelling);
  g_free (entry);
}

VmctlSettings *
vmctl_settings_new (const VmctlKey *keys)
{
  VmctlSettings *settings = g_new0 (VmctlSettings, 1);

  settings->keys = keys;
  settings->entries = g_ptr_array_new_with_free_func (free_entry);
  return settings;
}

void
vmctl_settings_free (VmctlSettings *settings)
{
  g_ptr_array_unref (settings->entries);
  g_free (settings);
}

static const VmctlKey *
find_key (VmctlSettings *settings, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (const VmctlKey *key = settings->keys; key->name != NULL; key++)
    {
      if (g_str_equal (key->name, name))
        return key;
      if (!key->flag_only)
        g_ptr_array_add (names, (gpointer) key->name);
    }
  return vmctl_fail_null (error, INVALID_ARGUMENT,
                          "unknown key '%s'\nThe nearest known key is '%s'.", name,
                          vmctl_text_nearest (name, (const char *const *) names->pdata));
}

static gboolean
is_list (const VmctlKey *key)
{
  return key->kind == VMCTL_KEY_LIST || key->kind == VMCTL_KEY_PATTERNS
         || key->kind == VMCTL_KEY_VARIABLES;
}

/* Drops the entries that @text would stand in for; all of the key's where it is NULL. */
static void
drop (VmctlSettings *settings, const VmctlKey *key, const char *text)
{
  const char *name_end = key->kind == VMCTL_KEY_VARIABLES ? "=" : "";

  for (guint i = settings->entries->len; i-- > 0;)
    {
      const Entry *entry = settings->entries->pdata[i];
      gsize length = strcspn (entry->text, name_end);

      if (entry->key == key
          && (text == NULL
              || (strcspn (text, name_end) == length && strncmp (entry->text, text, length) == 0)))
        g_ptr_array_remove_index (settings->entries, i);
    }
}

static void
append (VmctlSettings *settings, const VmctlKey *key, const char *text, gint64 number,
        const char *source, const char *misspelling)
{
  Entry entry = { key, g_strdup (text), number, g_strdup (source), g_strdup (misspelling) };

  g_ptr_array_add (settings->entries, g_memdup2 (&entry, sizeof entry));
}

VmctlSettings *
vmctl_settings_copy (VmctlSettings *settings)
{
  VmctlSettings *copy = vmctl_settings_new (settings->keys);

  for (guint i = 0; i < settings->entries->len; i++)
    {
      const Entry *entry = settings->entries->pdata[i];

      append (copy, entry->key, entry->text, entry->number, entry->source, entry->misspelling);
    }
  copy->defers_spelling = settings->defers_spelling;
  return copy;
}

void
vmctl_settings_map (VmctlSettings *settings, const char *key,
                    char *(*func) (const char *text, const char *data), const char *data)
{
  for (guint i = settings->entries->len; i-- > 0;)
    {
      Entry *entry = settings->entries->pdata[i];

      if (!g_str_equal (entry->key->name, key))
        continue;

      g_autofree char *old = entry->text;

      entry->text = func (old, data);
      if (entry->text == NULL)
        g_ptr_array_remove_index (settings->entries, i);
    }
}

static gboolean
parse_flag (const char *text, gint64 *number, GError **error)
{
  g_autofree char *word = g_ascii_strdown (text, -1);

  *number = g_strv_contains (VMCTL_ARGV ("true", "yes", "on"), word);
  return *number || g_strv_contains (VMCTL_ARGV ("false", "no", "off"), word)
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

static gboolean
parse_value (const VmctlKey *key, const char *text, gint64 *number, GError **error)
{
  switch (key->kind)
    {
    case VMCTL_KEY_FLAG:
      return parse_flag (text, number, error);
    case VMCTL_KEY_SIZE:
      return vmctl_parse_size_leniently (text, number, error);
    case VMCTL_KEY_TIME:
      return vmctl_parse_time_leniently (text, number, error);
    case VMCTL_KEY_COUNT:
      return vmctl_parse_count (text, number, error);
    case VMCTL_KEY_VARIABLES:
      return check_variable (text, error);
    default:
      return TRUE;
    }
}

static gboolean
check_spelling (const VmctlKey *key, const char *text, const char *source, GError **error)
{
  gint64 number = 0;

  if (key->kind == VMCTL_KEY_SIZE)
    return vmctl_parse_size (text, &number, error);
  if (key->kind == VMCTL_KEY_TIME)
    return vmctl_parse_time (text, &number, error);
  return key->kind != VMCTL_KEY_PATTERNS
         || vmctl_commas_check (g_str_has_prefix (source, "--") ? source : key->name, text, error);
}

void
vmctl_settings_defer_spelling (VmctlSettings *settings)
{
  settings->defers_spelling = TRUE;
}

gboolean
vmctl_settings_check (VmctlSettings *settings, GError **error)
{
  for (guint i = 0; i < settings->entries->len; i++)
    {
      const Entry *entry = settings->entries->pdata[i];

      if (entry->misspelling != NULL)
        return vmctl_fail (error, INVALID_ARGUMENT, "%s: %s", entry->source, entry->misspelling);
    }
  return TRUE;
}

/* Plain words become the arguments themselves, so that more can be added to them. */
static gboolean
set_command_line (VmctlSettings *settings, const VmctlKey *key, const char *line,
                  const char *source, GError **error)
{
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (line, NULL, &words, NULL))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is not a command\nCheck its quotes, or write it as a list.", line);

  gboolean needs_shell =
      strpbrk (line, "|&;<>()$`*?[~\n") != NULL || strchr (words[0], '=') != NULL;

  vmctl_settings_set_command (
      settings, key->name,
      needs_shell ? VMCTL_ARGV ("sh", "-c", line, "sh") : (const char *const *) words, source);
  return TRUE;
}

static gboolean
set_value (VmctlSettings *settings, const VmctlKey *key, const char *given, const char *source,
           GError **error)
{
  g_autofree char *text =
      key->kind == VMCTL_KEY_PATTERNS ? vmctl_commas_unescape (given) : g_strdup (given);
  g_autoptr (GError) misspelling = NULL;
  gint64 number = 0;

  if (key->kind == VMCTL_KEY_COMMAND)
    return set_command_line (settings, key, text, source, error);
  if (is_list (key) && text[0] == '-')
    {
      drop (settings, key, g_str_equal (text, "-*") ? NULL : text + 1);
      return TRUE;
    }
  if (!parse_value (key, text, &number, error) || (key->check != NULL && !key->check (text, error)))
    return FALSE;
  if (settings->defers_spelling)
    check_spelling (key, given, source, &misspelling);
  else if (!check_spelling (key, given, source, error))
    return FALSE;
  if (!is_list (key) || key->kind == VMCTL_KEY_VARIABLES)
    drop (settings, key, is_list (key) ? text : NULL);
  append (settings, key, text, number, source, misspelling != NULL ? misspelling->message : NULL);
  return TRUE;
}

gboolean
vmctl_settings_set (VmctlSettings *settings, const char *name, const char *value,
                    const char *source, GError **error)
{
  const VmctlKey *key = find_key (settings, name, error);

  if (key != NULL && set_value (settings, key, value, source, error))
    return TRUE;
  g_prefix_error (error, "%s: ", source);
  return FALSE;
}

void
vmctl_settings_set_command (VmctlSettings *settings, const char *name, const char *const *argv,
                            const char *source)
{
  const VmctlKey *key = find_key (settings, name, NULL);

  g_assert (key != NULL);
  drop (settings, key, NULL);
  for (; *argv != NULL; argv++)
    append (settings, key, *argv, 0, source, NULL);
}

static gboolean
fail_shape (const VmctlKey *key, GError **error)
{
  if (is_list (key) || key->kind == VMCTL_KEY_COMMAND)
    return vmctl_fail (
        error, INVALID_DATA,
        "'%s' takes a list of plain values\nPut an entry that contains ': ' in quotes.", key->name);
  return vmctl_fail (
      error, INVALID_DATA,
      "'%s' takes one value\nFor several lines of text, write '%s: |' and indent them.", key->name,
      key->name);
}

static gboolean
load_sequence (VmctlSettings *settings, const VmctlKey *key, VmctlYaml *yaml,
               const yaml_node_t *node, const char *source, GError **error)
{
  if (key->kind == VMCTL_KEY_COMMAND)
    drop (settings, key, NULL);
  else if (!is_list (key))
    return fail_shape (key, error);

  for (yaml_node_item_t *item = node->data.sequence.items.start;
       item < node->data.sequence.items.top; item++)
    {
      const char *text = vmctl_yaml_text (yaml_document_get_node (yaml, *item));

      if (text == NULL)
        return fail_shape (key, error);
      if (key->kind == VMCTL_KEY_COMMAND)
        append (settings, key, text, 0, source, NULL);
      else if (!set_value (settings, key, text, source, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
load_mapping (VmctlSettings *settings, const VmctlKey *key, VmctlYaml *yaml,
              const yaml_node_t *node, const char *source, GError **error)
{
  if (key->kind != VMCTL_KEY_VARIABLES)
    return fail_shape (key, error);

  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    {
      const char *name = vmctl_yaml_text (yaml_document_get_node (yaml, pair->key));
      const char *value = vmctl_yaml_text (yaml_document_get_node (yaml, pair->value));

      if (name == NULL || value == NULL)
        return fail_shape (key, error);

      g_autofree char *text = g_strconcat (name, "=", value, NULL);

      if (!set_value (settings, key, text, source, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
load_pair (VmctlSettings *settings, VmctlYaml *yaml, const yaml_node_pair_t *pair,
           const char *source, GError **error)
{
  const VmctlKey *key =
      find_key (settings, vmctl_yaml_text (yaml_document_get_node (yaml, pair->key)), error);
  const yaml_node_t *node = yaml_document_get_node (yaml, pair->value);

  if (key == NULL)
    return FALSE;
  if (key->flag_only)
    return vmctl_fail (error, INVALID_DATA,
                       "'%s' belongs to one session, not to a file\nRemove it, and use --%s.",
                       key->name, key->name);
  if (node->type == YAML_SEQUENCE_NODE)
    return load_sequence (settings, key, yaml, node, source, error);
  if (node->type == YAML_MAPPING_NODE)
    return load_mapping (settings, key, yaml, node, source, error);
  return vmctl_yaml_is_null (node)
         || set_value (settings, key, vmctl_yaml_text (node), source, error);
}

gboolean
vmctl_settings_load (VmctlSettings *settings, const char *text, const char *origin, GError **error)
{
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, origin, error);

  if (yaml == NULL)
    return FALSE;

  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      gsize line = yaml_document_get_node (yaml, pairs[i].key)->start_mark.line + 1;
      g_autofree char *source = g_str_equal (origin, VMCTL_SOURCE_DEFAULT)
                                    ? g_strdup (origin)
                                    : g_strdup_printf ("%s:%zu", origin, line);

      if (!load_pair (settings, yaml, &pairs[i], source, error))
        {
          g_prefix_error (error, "%s: ", source);
          return FALSE;
        }
    }
  return TRUE;
}

static const Entry *
last_entry (VmctlSettings *settings, const char *key)
{
  static const Entry unset;

  for (guint i = settings->entries->len; i-- > 0;)
    {
      const Entry *entry = settings->entries->pdata[i];

      if (g_str_equal (entry->key->name, key))
        return entry;
    }
  return &unset;
}

const char *
vmctl_settings_text (VmctlSettings *settings, const char *key)
{
  return last_entry (settings, key)->text;
}

gint64
vmctl_settings_number (VmctlSettings *settings, const char *key)
{
  return last_entry (settings, key)->number;
}

const char *
vmctl_settings_source (VmctlSettings *settings, const char *key)
{
  return last_entry (settings, key)->source;
}

GStrv
vmctl_settings_list (VmctlSettings *settings, const char *key)
{
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (guint i = 0; i < settings->entries->len; i++)
    {
      const Entry *entry = settings->entries->pdata[i];

      if (g_str_equal (entry->key->name, key))
        g_strv_builder_add (list, entry->text);
    }
  return g_strv_builder_end (list);
}

static JsonObject *
describe_entry (VmctlSettings *settings, const Entry *entry)
{
  JsonObject *object = vmctl_json_new ("value", entry->text);

  if (entry->key->kind == VMCTL_KEY_COMMAND)
    {
      g_auto (GStrv) argv = vmctl_settings_list (settings, entry->key->name);

      vmctl_json_set_strv (object, "value", (const char *const *) argv);
    }
  else if (entry->key->kind == VMCTL_KEY_FLAG)
    json_object_set_boolean_member (object, "value", entry->number != 0);
  else if (entry->key->kind != VMCTL_KEY_TEXT && !is_list (entry->key))
    {
      json_object_set_int_member (object, "value", entry->number);
      vmctl_json_set_bytes (object, "text", entry->text);
    }
  vmctl_json_set_bytes (object, "source", entry->source);
  return object;
}

JsonObject *
vmctl_settings_describe (VmctlSettings *settings)
{
  JsonObject *all = json_object_new ();

  for (const VmctlKey *key = settings->keys; key->name != NULL; key++)
    {
      const Entry *last = last_entry (settings, key->name);

      if (!is_list (key))
        {
          if (last->key != NULL)
            json_object_set_object_member (all, key->name, describe_entry (settings, last));
          continue;
        }

      JsonArray *list = json_array_new ();

      for (guint i = 0; i < settings->entries->len; i++)
        if (((const Entry *) settings->entries->pdata[i])->key == key)
          json_array_add_object_element (list,
                                         describe_entry (settings, settings->entries->pdata[i]));
      json_object_set_array_member (all, key->name, list);
    }
  return all;
}
