/* Reads the computer's policy. */
#include "settings/mandate-file.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"
#include "settings/settings.h"

#include <sys/stat.h>

typedef struct
{
  VmctlMandateFile *file;
  const char *path;
  const char *text;
  VmctlYaml *yaml;
} Reader;

/* @source is the file and the line of @key. */
typedef gboolean (*PairFunc) (const Reader *reader, const char *key, yaml_node_t *value,
                              const char *source, GError **error);

static char *
locate (const Reader *reader, const yaml_node_t *node)
{
  return g_strdup_printf ("%s:%zu", reader->path, node->start_mark.line + 1);
}

/* A key with nothing after it is an empty mapping. */
static gboolean
read_mapping (const Reader *reader, yaml_node_t *node, PairFunc func, GError **error)
{
  if (node == NULL || vmctl_yaml_is_null (node))
    return TRUE;

  g_autofree char *place = locate (reader, node);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  if (node->type != YAML_MAPPING_NODE)
    return vmctl_fail (error, INVALID_DATA,
                       "%s: expected keys and values\nWrite indented lines like 'key: value'.",
                       place);
  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    {
      const char *key = vmctl_yaml_text_at (reader->yaml, pair->key);
      g_autofree char *source = locate (reader, yaml_document_get_node (reader->yaml, pair->key));

      if (key == NULL)
        return vmctl_fail (error, INVALID_DATA, "%s: a key must be a word", source);
      if (!g_hash_table_add (seen, (gpointer) key))
        return vmctl_fail (error, INVALID_DATA,
                           "%s: '%s' is given twice\nJoin the two, or remove one.", source, key);
      if (!func (reader, key, yaml_document_get_node (reader->yaml, pair->value), source, error))
        return FALSE;
    }
  return TRUE;
}

/* The nodes of a list. Any other node counts as a list of one. */
static GPtrArray *
list_items (const Reader *reader, yaml_node_t *node)
{
  GPtrArray *items = g_ptr_array_new ();

  if (node->type == YAML_SEQUENCE_NODE)
    for (yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
      g_ptr_array_add (items, yaml_document_get_node (reader->yaml, *item));
  else if (!vmctl_yaml_is_null (node))
    g_ptr_array_add (items, node);
  return items;
}

static gboolean
read_rules (const Reader *reader, yaml_node_t *node, GPtrArray *rules, GError **error)
{
  g_autoptr (GPtrArray) items = list_items (reader, node);

  VMCTL_FOREACH (yaml_node_t, item, items)
    {
      const char *text = vmctl_yaml_text (item);
      g_autofree char *source = locate (reader, item);

      if (text == NULL)
        return vmctl_fail (error, INVALID_DATA,
                           "%s: expected a list of rules\nWrite it like [example.com, \"@npm\"].",
                           source);
      if (*text == '-')
        return vmctl_fail (error, INVALID_DATA,
                           "%s: '%s' is not a rule\nRemove the '-', or put a space after it.",
                           source, text);
      g_ptr_array_add (rules, vmctl_mandate_rule_copy (&(VmctlMandateRule){ text, text, source }));
    }
  return TRUE;
}

static gboolean
read_requirement (const Reader *reader, const char *key, yaml_node_t *value, const char *source,
                  GError **error)
{
  if (g_str_equal (key, "deny"))
    return read_rules (reader, value, reader->file->deny, error);

  const VmctlOption *option = vmctl_option_find_or_fail (vmctl_session_options, key, error);
  g_auto (GStrv) values =
      option != NULL ? vmctl_option_read_node (option, reader->yaml, value, error) : NULL;

  if (values == NULL)
    {
      g_prefix_error (error, "%s: ", source);
      return FALSE;
    }
  if (vmctl_yaml_is_null (value))
    return vmctl_fail (error, INVALID_DATA, "%s: '%s' has no value\nGive it one, or remove it.",
                       source, key);
  /* To require an empty list is to take away whatever the user has put in it. */
  if (*values == NULL)
    vmctl_strv_add (&values, "-*");
  g_ptr_array_add (reader->file->required,
                   vmctl_requirement_copy (&(VmctlRequirement){ key, values, source }));
  return TRUE;
}

static gboolean
read_profile_key (const Reader *reader, const char *key, yaml_node_t *value, const char *source,
                  GError **error)
{
  gboolean is_empty = vmctl_yaml_is_null (value)
                      || (value->type == YAML_SEQUENCE_NODE
                          && value->data.sequence.items.start == value->data.sequence.items.top);
  GPtrArray *required = reader->file->required;

  if (is_empty || g_str_equal (key, "description"))
    return TRUE;
  if (!read_requirement (reader, key, value, source, error))
    return FALSE;
  if (g_str_equal (key, "allow"))
    reader->file->profile_allow = g_ptr_array_steal_index (required, required->len - 1);
  return TRUE;
}

/* Puts the required profile's settings before the file's own requirements. */
static gboolean
add_profile (VmctlMandateFile *file, GError **error)
{
  const VmctlRequirement *profile = vmctl_mandate_file_find (file, "profile");

  if (profile == NULL)
    return TRUE;

  g_autoptr (VmctlStore) store = vmctl_mandate_store_new ();
  g_autofree char *path = vmctl_store_find_file (store, "profile", *profile->values, error);
  g_autofree char *text = path != NULL ? vmctl_yaml_read (path, error) : NULL;
  g_autoptr (VmctlYaml) yaml = text != NULL ? vmctl_yaml_parse (text, path, error) : NULL;
  GPtrArray *own = file->required;

  file->required = vmctl_list_new (&vmctl_requirement_type);

  gboolean is_read = yaml != NULL
                     && read_mapping (&(Reader){ file, path, text, yaml },
                                      yaml_document_get_root_node (yaml), read_profile_key, error);

  if (!is_read)
    g_prefix_error (error, "%s: ", profile->source);
  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    {
      g_autofree char *place = (char *) requirement->source;

      requirement->source = g_strdup_printf ("%s, by %s", profile->source, place);
    }
  g_ptr_array_extend_and_steal (file->required, own);
  file->profile_path = g_steal_pointer (&path);
  return is_read;
}

/* The text of @node alone, on the lines and in the columns where it stands. */
static char *
cut_out (const Reader *reader, const yaml_node_t *node)
{
  GString *kept = g_string_new (NULL);
  yaml_mark_t at = { 0 };

  for (const char *c = reader->text;
       *c != '\0' && (at.line != node->end_mark.line || at.column != node->end_mark.column);
       c = g_utf8_next_char (c))
    {
      gunichar character = g_utf8_get_char (c);
      /* libyaml counts these as the ends of lines too. */
      gboolean ends_line =
          character == '\n' || character == 0x85 || character == 0x2028 || character == 0x2029;
      gboolean is_before = at.line != node->start_mark.line ? at.line < node->start_mark.line
                                                            : at.column < node->start_mark.column;

      g_string_append_unichar (kept, is_before && !ends_line ? ' ' : character);
      at.line += ends_line != FALSE;
      at.column = ends_line ? 0 : at.column + 1;
    }
  return g_string_free (kept, FALSE);
}

static void
survey_entry (const Reader *reader, yaml_node_t *entry, GStrvBuilder *names, gboolean *has_fallback)
{
  for (yaml_node_pair_t *pair = entry->data.mapping.pairs.start;
       entry->type == YAML_MAPPING_NODE && pair < entry->data.mapping.pairs.top; pair++)
    {
      g_autoptr (GPtrArray) items =
          list_items (reader, yaml_document_get_node (reader->yaml, pair->value));
      const char *key = vmctl_yaml_text_at (reader->yaml, pair->key);

      *has_fallback |= vmctl_enum_parse (VMCTL_ARGV ("fallback", "catch-all"), key) >= 0;
      if (vmctl_enum_parse (VMCTL_ARGV ("traits", "with", "unless"), key) >= 0)
        VMCTL_FOREACH (yaml_node_t, item, items)
          if (vmctl_yaml_text (item) != NULL)
            g_strv_builder_add (names, vmctl_yaml_text (item));
    }
}

static void
read_fixed_risks (const Reader *reader, yaml_node_t *node, VmctlFixedRisks *risks)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
       node->type == YAML_MAPPING_NODE && pair < node->data.mapping.pairs.top; pair++)
    {
      if (vmctl_yaml_text_at (reader->yaml, pair->key) != NULL)
        g_strv_builder_add (names, vmctl_yaml_text_at (reader->yaml, pair->key));
      survey_entry (reader, yaml_document_get_node (reader->yaml, pair->value), names,
                    &risks->has_fallback);
    }
  risks->text = cut_out (reader, node);
  risks->names = g_strv_builder_end (names);
}

/* The place of @word among @choices, or -1. @word may be NULL. */
static int
choose (const char *word, const char *const *choices, const char *what, const char *source,
        GError **error)
{
  int index = vmctl_enum_parse (choices, word);
  g_autofree char *all = g_strjoinv (", ", (GStrv) choices);

  if (index < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "%s: unknown %s '%s'\nThe choices are: %s.", source, what,
                 word != NULL ? word : "[...]", all);
  return index;
}

static gboolean
read_risks_key (const Reader *reader, const char *key, yaml_node_t *value, const char *source,
                GError **error)
{
  VmctlMandateFile *file = reader->file;
  int kind = choose (key, VMCTL_ARGV (VMCTL_RISK_KINDS, "user-rules"), "key", source, error);

  if (kind < 0)
    return FALSE;
  if (kind < (int) VMCTL_N_RISK_KINDS)
    {
      read_fixed_risks (reader, value, &file->risks[kind]);
      return TRUE;
    }

  int choice =
      choose (vmctl_yaml_text (value), VMCTL_ARGV ("allow", "ignore"), "value", source, error);

  file->ignores_own_risks = choice > 0;
  return choice >= 0;
}

static gboolean
read_top_key (const Reader *reader, const char *key, yaml_node_t *value, const char *source,
              GError **error)
{
  VmctlMandateFile *file = reader->file;

  if (g_str_equal (key, "deny"))
    return read_rules (reader, value, file->deny, error);
  if (g_str_equal (key, "allow-for-builds"))
    return read_rules (reader, value, file->for_builds, error);
  if (g_str_equal (key, "require"))
    return read_mapping (reader, value, read_requirement, error);
  if (g_str_equal (key, "risks"))
    return read_mapping (reader, value, read_risks_key, error);
  if (g_str_equal (key, "allow-only"))
    {
      file->allow_only = vmctl_list_new (&vmctl_mandate_rule_type);
      file->allow_only_source = g_strdup (source);
      if (vmctl_yaml_is_null (value))
        return vmctl_fail (error, INVALID_DATA,
                           "%s: 'allow-only' has no value\nList the rules, or write [] to allow "
                           "nothing.",
                           source);
      return read_rules (reader, value, file->allow_only, error);
    }
  if (g_str_equal (key, "log"))
    {
      file->log = (VmctlLogger) (1
                                 + choose (vmctl_yaml_text (value), vmctl_loggers + 1, "value",
                                           source, error));
      return file->log != VMCTL_LOGGER_NONE;
    }
  return vmctl_fail (error, INVALID_DATA,
                     "%s: unknown key '%s'\nThe keys are deny, allow-only, allow-for-builds, "
                     "require, risks and log. A setting goes under 'require'.",
                     source, key);
}

/* Only a name that is not there is no policy. A link that leads nowhere is one that is missing. */
static gboolean
is_absent (void)
{
  struct stat status;

  return lstat (VMCTL_MANDATE_PATH, &status) < 0 && errno == ENOENT
         && (lstat (VMCTL_MANDATE_DIR, &status) < 0 || stat (VMCTL_MANDATE_DIR, &status) == 0);
}

static gboolean
read_file (VmctlMandateFile *file, GError **error)
{
  struct stat status;

  if (stat (VMCTL_MANDATE_PATH, &status) < 0)
    return errno == ENOENT ? vmctl_fail (error, INVALID_DATA,
                                         VMCTL_MANDATE_PATH " is behind a link that leads nowhere")
                           : vmctl_fail_errno (error, "can't read " VMCTL_MANDATE_PATH);
  if (!S_ISREG (status.st_mode))
    return vmctl_fail (error, INVALID_DATA, VMCTL_MANDATE_PATH " is not a plain file");

  g_autofree char *text = vmctl_yaml_read (VMCTL_MANDATE_PATH, error);
  g_autoptr (VmctlYaml) yaml =
      text != NULL ? vmctl_yaml_parse (text, VMCTL_MANDATE_PATH, error) : NULL;

  return yaml != NULL && (file->digest = vmctl_digest_file (VMCTL_MANDATE_PATH, error)) != NULL
         && read_mapping (&(Reader){ file, VMCTL_MANDATE_PATH, text, yaml },
                          yaml_document_get_root_node (yaml), read_top_key, error)
         && add_profile (file, error);
}

VmctlMandateFile *
vmctl_mandate_file_load (GError **error)
{
  g_autoptr (VmctlMandateFile) file = g_new0 (VmctlMandateFile, 1);

  file->deny = vmctl_list_new (&vmctl_mandate_rule_type);
  file->for_builds = vmctl_list_new (&vmctl_mandate_rule_type);
  file->required = vmctl_list_new (&vmctl_requirement_type);
  return is_absent () || read_file (file, error) || vmctl_mandate_blame (error)
             ? g_steal_pointer (&file)
             : NULL;
}

void
vmctl_mandate_file_free (VmctlMandateFile *file)
{
  g_free (file->digest);
  g_ptr_array_unref (file->deny);
  g_clear_pointer (&file->allow_only, g_ptr_array_unref);
  g_ptr_array_unref (file->for_builds);
  g_free (file->allow_only_source);
  g_ptr_array_unref (file->required);
  vmctl_requirement_free (file->profile_allow);
  g_free (file->profile_path);
  for (gsize i = 0; i < VMCTL_N_RISK_KINDS; i++)
    {
      g_free (file->risks[i].text);
      g_strfreev (file->risks[i].names);
    }
  g_free (file);
}

const VmctlRequirement *
vmctl_mandate_file_find (const VmctlMandateFile *file, const char *name)
{
  const VmctlRequirement *found = NULL;

  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    if (g_str_equal (requirement->name, name))
      found = requirement;
  return found;
}

const VmctlRequirement *
vmctl_mandate_file_find_emptying (const VmctlMandateFile *file, const char *name)
{
  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    if (g_str_equal (requirement->name, name)
        && g_strv_contains ((const char *const *) requirement->values, "-*"))
      return requirement;
  return NULL;
}

char *
vmctl_requirement_describe (const VmctlRequirement *requirement)
{
  GString *text = g_string_append_c (g_string_new (requirement->name), ':');
  const char *end = g_str_equal (requirement->name, "env") ? "=" : "";

  for (GStrv value = requirement->values; *value != NULL; value++)
    g_string_append_printf (text, "%s %.*s", value > requirement->values ? "," : "",
                            (int) strcspn (*value, end), *value);
  return g_string_free (text, FALSE);
}

VmctlStore *
vmctl_mandate_store_new (void)
{
  VmctlStore *store = vmctl_store_new (VMCTL_MANDATE_DIR);

  g_free (store->config);
  store->config = g_strdup (VMCTL_MANDATE_DIR);
  return store;
}

gboolean
vmctl_mandate_blame (GError **error)
{
  /* Callers take other codes to mean other things, such as a project's file with no approval. */
  if (error != NULL && *error != NULL)
    {
      (*error)->domain = G_IO_ERROR;
      (*error)->code = G_IO_ERROR_INVALID_DATA;
    }
  vmctl_error_append (error,
                      "That is " VMCTL_MANDATE_NAME ", which only its administrator can correct.");
  return FALSE;
}
