/* Settings that remember where each value came from. */
#include "settings/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "model/spec.h"
#include "settings/commas.h"
#include "settings/value.h"

/* What one option holds. */
typedef struct
{
  const VmctlOption *option;
  GQueue entries;      /* Of VmctlSetting, in order. */
  GHashTable *by_name; /* For variables: each name's link in @entries. */
  const char **texts;  /* What a list's member points to. */
  GStrv dropped;       /* Each entry that began with "-", without that. */
  gboolean is_current; /* The member agrees with @entries. */
} Slot;

struct VmctlSettings
{
  const VmctlOption *options;
  gpointer values;
  gboolean defers_spelling;
  gsize count;
  Slot slots[];
};

static gboolean
is_list (const VmctlOption *option)
{
  return option->kind > VMCTL_OPTION_COMMAND;
}

static const VmctlSetting *
last_entry (const Slot *slot)
{
  static const VmctlSetting unset;

  return slot->entries.tail != NULL ? slot->entries.tail->data : &unset;
}

/* Brings the struct up to date. Once for each call, not each entry, keeps a long list linear. */
static void
update_values (VmctlSettings *settings)
{
  for (Slot *slot = settings->slots; slot < settings->slots + settings->count; slot++)
    {
      gpointer member = G_STRUCT_MEMBER_P (settings->values, slot->option->offset);
      VmctlOptionKind kind = slot->option->kind;

      if (slot->is_current)
        continue;
      slot->is_current = TRUE;
      if (kind == VMCTL_OPTION_TEXT)
        *(const char **) member = last_entry (slot)->text;
      else if (kind == VMCTL_OPTION_CHOICE || kind == VMCTL_OPTION_FLAG)
        *(int *) member = (int) last_entry (slot)->number;
      else if (kind < VMCTL_OPTION_COMMAND)
        *(gint64 *) member = last_entry (slot)->number;
      else
        {
          const char **text = slot->texts =
              g_renew (const char *, slot->texts, slot->entries.length + 1);

          for (const GList *link = slot->entries.head; link != NULL; link = link->next)
            *text++ = ((const VmctlSetting *) link->data)->text;
          *text = NULL;
          *(const char ***) member = slot->texts;
        }
    }
}

static void
remove_link (Slot *slot, GList *link)
{
  VmctlSetting *entry = link->data;

  g_free (entry->text);
  g_free (entry->source);
  g_free (entry->misspelling);
  g_free (entry);
  g_queue_delete_link (&slot->entries, link);
  slot->is_current = FALSE;
}

static void
drop_all (Slot *slot)
{
  while (slot->entries.head != NULL)
    remove_link (slot, slot->entries.head);
  g_clear_pointer (&slot->by_name, g_hash_table_unref);
}

/* Drops the entries that equal @text or, in a mapping, have that key; for variables, the one with
 * its name. */
static void
drop (Slot *slot, const char *text)
{
  if (slot->by_name != NULL)
    {
      g_autofree char *name = g_strndup (text, strcspn (text, "="));
      GList *link = g_hash_table_lookup (slot->by_name, name);

      if (g_hash_table_remove (slot->by_name, name))
        remove_link (slot, link);
      return;
    }
  for (GList *link = slot->entries.head, *next = NULL; link != NULL; link = next)
    {
      const char *own = ((const VmctlSetting *) link->data)->text;

      next = link->next;
      if (g_str_equal (own, text)
          || (slot->option->is_mapping && g_str_has_prefix (own, text)
              && own[strlen (text)] == '='))
        remove_link (slot, link);
    }
}

/* Adds a copy of @entry, in place of a single value or of a variable with the same name. */
static void
append (Slot *slot, const VmctlSetting *entry)
{
  VmctlSetting copy = { g_strdup (entry->text), entry->number, g_strdup (entry->source),
                        g_strdup (entry->misspelling) };
  gboolean is_variable = slot->option->kind == VMCTL_OPTION_VARIABLES;

  if (is_variable && slot->by_name == NULL)
    slot->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (is_variable)
    drop (slot, copy.text);
  else if (slot->option->kind < VMCTL_OPTION_COMMAND)
    drop_all (slot);
  g_queue_push_tail (&slot->entries, g_memdup2 (&copy, sizeof copy));
  if (is_variable)
    g_hash_table_insert (slot->by_name, g_strndup (copy.text, strcspn (copy.text, "=")),
                         slot->entries.tail);
  slot->is_current = FALSE;
}

VmctlSettings *
vmctl_settings_new (const VmctlOption *options, gpointer values)
{
  gsize count = 0;

  while (options[count].name != NULL)
    count++;

  VmctlSettings *settings = g_malloc0 (sizeof *settings + count * sizeof (Slot));

  *settings = (VmctlSettings){ options, values, .count = count };
  for (gsize i = 0; i < count; i++)
    settings->slots[i].option = &options[i];
  update_values (settings);
  return settings;
}

VmctlSettings *
vmctl_settings_copy (VmctlSettings *settings, gpointer values)
{
  VmctlSettings *copy = vmctl_settings_new (settings->options, values);

  for (gsize i = 0; i < settings->count; i++)
    {
      for (const GList *link = settings->slots[i].entries.head; link != NULL; link = link->next)
        append (&copy->slots[i], link->data);
      copy->slots[i].dropped = g_strdupv (settings->slots[i].dropped);
    }
  copy->defers_spelling = settings->defers_spelling;
  update_values (copy);
  return copy;
}

void
vmctl_settings_free (VmctlSettings *settings)
{
  for (gsize i = 0; i < settings->count; i++)
    {
      drop_all (&settings->slots[i]);
      g_free (settings->slots[i].texts);
      g_strfreev (settings->slots[i].dropped);
    }
  g_free (settings);
}

const VmctlOption *
vmctl_option_find_or_fail (const VmctlOption *options, const char *name, GError **error)
{
  const VmctlOption *option = vmctl_option_find (options, name);

  if (option != NULL)
    return option;

  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (option = options; option->name != NULL; option++)
    if (option->only_in != VMCTL_IN_REQUEST)
      g_ptr_array_add (names, (gpointer) option->name);
  return vmctl_fail_null (error, INVALID_ARGUMENT,
                          "unknown key '%s'\nThe nearest known key is '%s'.", name,
                          vmctl_text_nearest (name, (const char *const *) names->pdata));
}

const VmctlOption *
vmctl_settings_find (VmctlSettings *settings, const char *name, GError **error)
{
  return vmctl_option_find_or_fail (settings->options, name, error);
}

static Slot *
find_slot (VmctlSettings *settings, const char *name, GError **error)
{
  const VmctlOption *option = vmctl_settings_find (settings, name, error);

  return option != NULL ? &settings->slots[option - settings->options] : NULL;
}

void
vmctl_settings_defer_spelling (VmctlSettings *settings)
{
  settings->defers_spelling = TRUE;
}

gboolean
vmctl_settings_check (VmctlSettings *settings, GError **error)
{
  for (gsize i = 0; i < settings->count; i++)
    for (const GList *link = settings->slots[i].entries.head; link != NULL; link = link->next)
      {
        const VmctlSetting *entry = link->data;

        if (entry->misspelling != NULL)
          return vmctl_fail (error, INVALID_ARGUMENT, "%s: %s", entry->source, entry->misspelling);
      }
  return TRUE;
}

static void
put_command (Slot *slot, const char *const *argv, const char *source)
{
  drop_all (slot);
  for (; *argv != NULL; argv++)
    append (slot, &(VmctlSetting){ (char *) *argv, .source = (char *) source });
}

static gboolean
put (VmctlSettings *settings, Slot *slot, const char *given, const char *source, GError **error)
{
  const VmctlOption *option = slot->option;
  gboolean is_pattern = option->kind == VMCTL_OPTION_PATTERNS;
  g_autofree char *text = is_pattern ? vmctl_commas_unescape (given) : g_strdup (given);
  g_autoptr (GError) flaw = NULL;
  gint64 number = -1;

  if (option->kind == VMCTL_OPTION_COMMAND)
    {
      g_auto (GStrv) argv = vmctl_option_parse_command (text, error);

      if (argv != NULL)
        put_command (slot, (const char *const *) argv, source);
      return argv != NULL;
    }
  if (is_list (option) && (text[0] == '-' || (option->is_script && text[0] == '\0')))
    {
      if (!option->is_script)
        vmctl_strv_add (&slot->dropped, text + 1);
      if (g_str_equal (text, "-*") || text[0] == '\0')
        drop_all (slot);
      else
        drop (slot, text + 1);
      return TRUE;
    }

  /* A resume that is given its stored request's script again must not run it twice. */
  if (option->is_script && g_strcmp0 (last_entry (slot)->text, text) == 0
      && g_str_equal (last_entry (slot)->source, source) && g_str_has_prefix (source, "--"))
    return TRUE;

  gboolean is_readable = vmctl_option_parse (option, text, &number, &flaw) || number >= 0;

  if (is_readable && is_pattern)
    vmctl_commas_check (g_str_has_prefix (source, "--") ? source : option->name, given, &flaw);
  if (flaw != NULL && !(is_readable && settings->defers_spelling))
    {
      g_propagate_error (error, g_steal_pointer (&flaw));
      return FALSE;
    }
  append (slot, &(VmctlSetting){ text, MAX (number, 0), (char *) source,
                                 flaw != NULL ? flaw->message : NULL });
  return TRUE;
}

static gboolean
finish (VmctlSettings *settings, gboolean is_set, const char *source, GError **error)
{
  update_values (settings);
  if (!is_set)
    g_prefix_error (error, "%s: ", source);
  return is_set;
}

gboolean
vmctl_settings_set (VmctlSettings *settings, const char *name, const char *value,
                    const char *source, GError **error)
{
  Slot *slot = find_slot (settings, name, error);

  return finish (settings, slot != NULL && put (settings, slot, value, source, error), source,
                 error);
}

gboolean
vmctl_settings_set_all (VmctlSettings *settings, const char *name, const char *const *values,
                        const char *source, GError **error)
{
  Slot *slot = find_slot (settings, name, error);
  gboolean is_set = slot != NULL;

  if (is_set && slot->option->kind == VMCTL_OPTION_COMMAND)
    put_command (slot, values, source);
  else
    for (; is_set && *values != NULL; values++)
      is_set = put (settings, slot, *values, source, error);
  return finish (settings, is_set, source, error);
}

void
vmctl_settings_apply_fallbacks (VmctlSettings *settings)
{
  for (Slot *slot = settings->slots; slot < settings->slots + settings->count; slot++)
    if (slot->option->fallback != NULL)
      put (settings, slot, slot->option->fallback, VMCTL_SOURCE_DEFAULT, NULL);
  update_values (settings);
}

gboolean
vmctl_settings_apply_flags (VmctlSettings *settings, const GPtrArray *flags, GError **error)
{
  for (guint i = 0; i + 1 < flags->len; i += 2)
    {
      g_autofree char *source = g_strconcat ("--", flags->pdata[i], NULL);
      Slot *slot = find_slot (settings, flags->pdata[i], error);

      if (slot == NULL || !put (settings, slot, flags->pdata[i + 1], source, error))
        return finish (settings, FALSE, source, error);
    }
  update_values (settings);
  return TRUE;
}

void
vmctl_settings_unset (VmctlSettings *settings, const char *name)
{
  Slot *slot = find_slot (settings, name, NULL);

  g_assert (slot != NULL);
  drop_all (slot);
  update_values (settings);
}

void
vmctl_settings_map (VmctlSettings *settings, const char *name,
                    char *(*func) (const char *text, const char *data), const char *data)
{
  Slot *slot = find_slot (settings, name, NULL);

  g_assert (slot != NULL && slot->by_name == NULL);
  for (GList *link = slot->entries.head, *next = NULL; link != NULL; link = next)
    {
      VmctlSetting *entry = link->data;
      g_autofree char *old = entry->text;

      next = link->next;
      entry->text = func (old, data);
      if (entry->text == NULL)
        remove_link (slot, link);
    }
  slot->is_current = FALSE;
  update_values (settings);
}

static const Slot *
find_member (VmctlSettings *settings, gconstpointer member)
{
  for (const Slot *slot = settings->slots; slot < settings->slots + settings->count; slot++)
    if (G_STRUCT_MEMBER_P (settings->values, slot->option->offset) == member)
      return slot;
  g_assert_not_reached ();
}

const VmctlSetting *
vmctl_settings_get (VmctlSettings *settings, gconstpointer member)
{
  return last_entry (find_member (settings, member));
}

const GList *
vmctl_settings_get_all (VmctlSettings *settings, gconstpointer member)
{
  return find_member (settings, member)->entries.head;
}

gboolean
vmctl_settings_has_dropped (VmctlSettings *settings, gconstpointer member, const char *text)
{
  const char *const *dropped = (const char *const *) find_member (settings, member)->dropped;

  return dropped != NULL && (g_strv_contains (dropped, "*") || g_strv_contains (dropped, text));
}

static JsonNode *
show_text (const char *bytes)
{
  g_autofree char *text = vmctl_text_escape_bytes (bytes);

  return json_node_init_string (json_node_alloc (), text);
}

static JsonNode *
show_command (const Slot *slot)
{
  g_autoptr (JsonArray) argv = json_array_new ();

  for (const char **text = slot->texts; *text != NULL; text++)
    json_array_add_element (argv, show_text (*text));
  return json_node_init_array (json_node_alloc (), argv);
}

static JsonObject *
describe_entry (const Slot *slot, const VmctlSetting *entry)
{
  VmctlOptionKind kind = slot->option->kind;
  gboolean is_number = kind > VMCTL_OPTION_FLAG && kind < VMCTL_OPTION_COMMAND;
  g_autoptr (JsonNode) value = is_number ? json_node_init_int (json_node_alloc (), entry->number)
                               : kind == VMCTL_OPTION_FLAG
                                   ? json_node_init_boolean (json_node_alloc (), entry->number != 0)
                               : kind == VMCTL_OPTION_COMMAND ? show_command (slot)
                                                              : show_text (entry->text);

  return vmctl_shown_setting_to_json (
      &(VmctlShownSetting){ value, is_number ? entry->text : NULL, entry->source });
}

static JsonArray *
describe_entries (const Slot *slot, const GList *end)
{
  JsonArray *list = json_array_new ();

  for (const GList *link = slot->entries.head; link != end; link = link->next)
    json_array_add_object_element (list, describe_entry (slot, link->data));
  return list;
}

JsonObject *
vmctl_settings_describe (VmctlSettings *settings)
{
  JsonObject *all = json_object_new ();

  for (const Slot *slot = settings->slots; slot < settings->slots + settings->count; slot++)
    {
      const VmctlOption *option = slot->option;

      if (option->is_script && slot->entries.length > 1)
        {
          g_autofree char *name = g_strconcat ("earlier-", option->name, NULL);

          json_object_set_array_member (all, name, describe_entries (slot, slot->entries.tail));
        }
      if (is_list (option) && !option->is_script)
        json_object_set_array_member (all, option->name, describe_entries (slot, NULL));
      else if (slot->entries.length > 0)
        json_object_set_object_member (all, option->name, describe_entry (slot, last_entry (slot)));
    }
  return all;
}
