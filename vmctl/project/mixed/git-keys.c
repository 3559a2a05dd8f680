/* Compares and edits git's configuration key by key. New lines are written from parsed names and
 * values, so none of the guest's own text gets into the host's file. */
#include "project/mixed/git-keys.h"

#include "project/loops.h"

/* What becomes of one setting of the file. */
typedef struct
{
  enum
  {
    KEEP,
    DROP,
    COMMENT_OUT,
  } fate;
  GString *instead; /* New settings in its place. */
  GString *after;   /* New keys, if it is the last of its section. */
} Edit;

typedef struct
{
  const VmctlGitKeys *keys;
  GHashTable *edits; /* By setting. */
  GString *end;      /* New sections. */
  char *end_section; /* The last of those. */
} Editor;

static void
clear_value (gpointer value)
{
  g_free (((VmctlGitValue *) value)->shown);
}

static void
add_value (VmctlGitKeys *keys, const char *name, const VmctlGitValue *value)
{
  GArray *values = g_hash_table_lookup (keys->values, name);

  if (values == NULL)
    {
      char *own = g_strdup (name);

      values = g_array_new (FALSE, FALSE, sizeof (VmctlGitValue));
      g_array_set_clear_func (values, clear_value);
      g_hash_table_insert (keys->values, own, values);
      g_ptr_array_add (keys->names, own);
    }
  g_array_append_vals (values, value, 1);
}

/* Git reads a key outside of any section, and a name that a 0 has cut short, but can't write them.
 */
static gboolean
is_writable (const VmctlGitSetting *setting)
{
  const char *dot = strrchr (setting->name, '.');

  return dot != NULL && dot != setting->name && g_ascii_strcasecmp (dot + 1, setting->key) == 0;
}

VmctlGitKeys *
vmctl_git_keys_new (GBytes *bytes, gboolean cleans)
{
  g_autoptr (VmctlGitKeys) keys = g_new (VmctlGitKeys, 1);
  GBytes *own = bytes != NULL ? g_bytes_ref (bytes) : g_bytes_new_static ("", 0);

  *keys = (VmctlGitKeys){ own, vmctl_git_parse_config (own), g_ptr_array_new (),
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify) g_array_unref),
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  if (keys->settings == NULL)
    return NULL;
  VMCTL_FOREACH (VmctlGitSetting, setting, keys->settings)
    {
      g_autofree char *name = cleans ? NULL : g_strdup (setting->name);
      VmctlGitValue value = { setting, cleans ? NULL : g_strdup (setting->value) };

      if (is_writable (setting))
        g_hash_table_insert (keys->sections, vmctl_git_section_of (setting->name), setting);
      if (cleans && !vmctl_git_clean_setting (setting, &name, &value.shown))
        continue;
      value.is_redacted =
          !g_str_equal (name, setting->name) || g_strcmp0 (value.shown, setting->value) != 0;
      add_value (keys, name, &value);
      if (!is_writable (setting))
        return NULL;
    }
  return g_steal_pointer (&keys);
}

void
vmctl_git_keys_free (VmctlGitKeys *keys)
{
  g_bytes_unref (keys->bytes);
  g_clear_pointer (&keys->settings, g_ptr_array_unref);
  g_ptr_array_unref (keys->names);
  g_hash_table_unref (keys->values);
  g_hash_table_unref (keys->sections);
  g_free (keys);
}

const GArray *
vmctl_git_keys_find (const VmctlGitKeys *keys, const char *name)
{
  return g_hash_table_lookup (keys->values, name);
}

static guint
count (const GArray *values)
{
  return values != NULL ? values->len : 0;
}

static const VmctlGitValue *
nth (const GArray *values, guint i)
{
  return &g_array_index (values, VmctlGitValue, i);
}

/* How many values both begin with. */
static guint
count_common (const GArray *a, const GArray *b)
{
  guint i = 0;

  while (i < count (a) && i < count (b) && g_strcmp0 (nth (a, i)->shown, nth (b, i)->shown) == 0)
    i++;
  return i;
}

gboolean
vmctl_git_keys_agree (const VmctlGitKeys *a, const VmctlGitKeys *b, const char *name)
{
  const GArray *ours = vmctl_git_keys_find (a, name);
  const GArray *theirs = vmctl_git_keys_find (b, name);

  return count_common (ours, theirs) == MAX (count (ours), count (theirs));
}

GPtrArray *
vmctl_git_keys_compare (const VmctlGitKeys *a, const VmctlGitKeys *b)
{
  GPtrArray *names = g_ptr_array_new ();

  VMCTL_FOREACH (char, name, a->names)
    if (vmctl_git_keys_find (b, name) == NULL)
      g_ptr_array_add (names, name);
  VMCTL_FOREACH (char, name, b->names)
    if (!vmctl_git_keys_agree (a, b, name))
      g_ptr_array_add (names, name);
  return names;
}

static void
free_edit (gpointer data)
{
  Edit *edit = data;

  g_string_free (edit->instead, TRUE);
  g_string_free (edit->after, TRUE);
  g_free (edit);
}

static Edit *
edit_of (Editor *editor, const VmctlGitSetting *setting)
{
  Edit *edit = g_hash_table_lookup (editor->edits, setting);

  if (edit != NULL)
    return edit;
  edit = g_new (Edit, 1);
  *edit = (Edit){ KEEP, g_string_new (NULL), g_string_new (NULL) };
  g_hash_table_insert (editor->edits, (gpointer) setting, edit);
  return edit;
}

/* Where a new value of the key @name goes, so that it follows all that the file has. */
static GString *
find_room (Editor *editor, const char *name)
{
  g_autofree char *section = vmctl_git_section_of (name);
  const VmctlGitSetting *last = g_hash_table_lookup (editor->keys->sections, section);

  if (last != NULL)
    return edit_of (editor, last)->after;
  if (g_strcmp0 (section, editor->end_section) != 0)
    vmctl_git_append_header (editor->end, section);
  g_free (editor->end_section);
  editor->end_section = g_steal_pointer (&section);
  return editor->end;
}

/* Replaces the values of @name from the first one that differs. */
static void
edit_key (Editor *editor, const char *name, const GArray *wanted)
{
  const GArray *had = vmctl_git_keys_find (editor->keys, name);
  g_autoptr (GHashTable) redacted = g_hash_table_new (g_str_hash, g_str_equal);
  guint common = count_common (had, wanted);
  GString *room = NULL;

  for (guint i = common; i < count (had); i++)
    {
      const VmctlGitValue *value = nth (had, i);
      Edit *edit = edit_of (editor, value->setting);

      /* A subsection with a credential is not the one that the guest means. */
      if (!g_str_equal (value->setting->name, name))
        continue;
      edit->fate = !value->is_redacted ? DROP : common < count (wanted) ? COMMENT_OUT : KEEP;
      if (value->is_redacted)
        g_hash_table_insert (redacted, value->shown, (gpointer) value->setting);
      room = edit->instead;
    }
  for (guint i = common; i < count (wanted); i++)
    {
      const VmctlGitValue *value = nth (wanted, i);
      const VmctlGitSetting *moved =
          value->shown != NULL ? g_hash_table_lookup (redacted, value->shown) : NULL;

      room = room != NULL ? room : find_room (editor, name);
      vmctl_git_append_setting (room, value->setting->key,
                                moved != NULL ? moved->value : value->shown);
      g_string_append_c (room, '\n');
      if (moved != NULL)
        {
          edit_of (editor, moved)->fate = DROP;
          g_hash_table_remove (redacted, value->shown);
        }
    }
}

static void
end_line (GString *text)
{
  if (text->len > 0 && text->str[text->len - 1] != '\n')
    g_string_append_c (text, '\n');
}

static void
append_lines (GString *text, const GString *lines)
{
  if (lines->len > 0)
    end_line (text);
  g_string_append_len (text, lines->str, (gssize) lines->len);
}

static void
append_span (GString *text, const char *data, gsize start, gsize end)
{
  g_string_append_len (text, data + start, (gssize) (end - start));
}

static void
append_edited (GString *text, const char *data, const VmctlGitSetting *setting, const Edit *edit)
{
  if (edit->fate == KEEP)
    append_span (text, data, setting->text.start, setting->text.end);
  else
    end_line (text);
  if (edit->fate == COMMENT_OUT)
    {
      vmctl_git_append_setting (g_string_append_c (text, '#'), setting->key, setting->value);
      g_string_append_c (text, '\n');
    }
  if (edit->fate != KEEP && setting->comment < setting->text.end)
    append_span (g_string_append_c (text, '\t'), data, setting->comment, setting->text.end);
  append_lines (text, edit->instead);
  append_lines (text, edit->after);
}

static GString *
render (const Editor *editor)
{
  gsize size = 0;
  const char *data = g_bytes_get_data (editor->keys->bytes, &size);
  const GPtrArray *settings = editor->keys->settings;
  GString *text = g_string_new (NULL);
  gsize done = 0;

  for (guint i = 0; i < settings->len;)
    {
      VmctlGitSpan header = ((const VmctlGitSetting *) settings->pdata[i])->header;

      append_span (text, data, done, MAX (done, header.end));
      done = MAX (done, header.end);

      gsize body = text->len;

      for (; i < settings->len; i++)
        {
          const VmctlGitSetting *setting = settings->pdata[i];
          const Edit *edit = g_hash_table_lookup (editor->edits, setting);

          if (setting->header.end != header.end)
            break;
          append_span (text, data, done, edit != NULL ? setting->text.start : setting->text.end);
          if (edit != NULL)
            append_edited (text, data, setting, edit);
          done = setting->text.end;
        }
      /* A section goes with its last key, unless it has comments. */
      if (body + strspn (text->str + body, " \t\r\n") == text->len)
        g_string_truncate (text, body - (header.end - header.start));
    }
  append_span (text, size > 0 ? data : "", done, size);
  append_lines (text, editor->end);
  return text;
}

/* Whether each setting in @edited is one that @a or @b has. The host's file might end in a way that
 * gives the lines after it another meaning, such as a backslash. */
static gboolean
adds_nothing (GBytes *edited, const VmctlGitKeys *a, const VmctlGitKeys *b)
{
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) settings = vmctl_git_parse_config (edited);
  GPtrArray *files[] = { a->settings, b->settings, settings };

  for (guint i = 0; settings != NULL && i < G_N_ELEMENTS (files); i++)
    VMCTL_FOREACH (const VmctlGitSetting, setting, files[i])
      if (g_hash_table_add (known, g_strjoin ("\n", setting->name, setting->value, NULL))
          && files[i] == settings)
        return FALSE;
  return settings != NULL;
}

GBytes *
vmctl_git_keys_edit (const VmctlGitKeys *keys, GPtrArray *names, const VmctlGitKeys *wanted)
{
  g_autoptr (GHashTable) edits = g_hash_table_new_full (NULL, NULL, NULL, free_edit);
  g_autoptr (GString) end = g_string_new (NULL);
  Editor editor = { keys, edits, end };

  VMCTL_FOREACH (const char, name, names)
    edit_key (&editor, name, vmctl_git_keys_find (wanted, name));
  g_free (editor.end_section);

  g_autoptr (GBytes) edited = g_string_free_to_bytes (render (&editor));

  return adds_nothing (edited, keys, wanted) ? g_steal_pointer (&edited) : NULL;
}
