/* What `start --dry-run` prints. */
#include "cli/settings-table.h"

#include "base/text.h"
#include "cli/format.h"
#include "cli/output.h"
#include "model/spec.h"

/* With the longest name of a setting, and the gaps, these add up to less than 100. */
#define VALUE_WIDTH 48
#define SOURCE_WIDTH 28
#define FILE_WIDTH 94

typedef struct
{
  Table *table;
  GPtrArray
      *files; /* Those whose paths are too long for the table, and so are numbered below it. */
} Listing;

/* Takes the first @width characters off *@text, or fewer to end at a space. */
static const char *
take_line (const char **text, glong width)
{
  const char *start = *text;
  const char *end = start;

  for (glong i = 0; i < width && *end != '\0'; i++)
    end = g_utf8_next_char (end);

  const char *space = *end != '\0' ? memrchr (start + 1, ' ', (gsize) (end - start)) : NULL;

  end = space != NULL ? space : end;
  *text = end + (*end == ' ');
  return format_text ("%.*s", (int) (end - start), start);
}

/* A long @source is PATH, or PATH:LINE. */
static const char *
shorten_source (Listing *listing, const char *source)
{
  const char *colon = strrchr (source, ':');
  const char *line = colon != NULL && g_ascii_isdigit (colon[1]) ? colon : "";
  const char *path = format_text ("%.*s", (int) (strlen (source) - strlen (line)), source);
  guint index = listing->files->len;

  if (strlen (source) <= SOURCE_WIDTH)
    return source;
  if (!g_ptr_array_find_with_equal_func (listing->files, path, g_str_equal, &index))
    g_ptr_array_add (listing->files, (gpointer) path);
  return format_text ("[%u] %.16s%.6s", index + 1, format_keep (g_path_get_basename (path)), line);
}

static void
add_setting (Listing *listing, const char *name, JsonObject *object)
{
  g_autoptr (VmctlShownSetting) setting = vmctl_shown_setting_from_json (object, NULL);

  g_return_if_fail (setting != NULL);

  g_autofree char *value =
      setting->text != NULL ? g_strdup (setting->text) : format_member (name, setting->value);
  g_auto (GStrv) lines = g_strsplit (value, "\n", -1);
  const char *source = shorten_source (listing, setting->source);

  for (GStrv line = lines; *line != NULL; line++)
    for (const char *rest = format_keep (vmctl_text_printable (*line)); *rest != '\0';)
      {
        table_add (listing->table, name, take_line (&rest, VALUE_WIDTH), source);
        name = source = TABLE_BLANK;
      }
}

static void
add_settings (JsonObject *settings, const char *name, JsonNode *node, gpointer listing)
{
  /* A whole cloud-config would bury the rest. */
  if (g_str_equal (name, "cloud-init"))
    return;
  if (JSON_NODE_HOLDS_OBJECT (node))
    add_setting (listing, name, json_node_get_object (node));
  else
    for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
      add_setting (listing, name, json_array_get_object_element (json_node_get_array (node), i));
}

void
settings_table_print (JsonObject *settings)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  Listing listing = { table_new ("SETTING", "VALUE", "FROM", NULL), files };

  json_object_foreach_member (settings, add_settings, &listing);
  table_print (listing.table);
  for (guint i = 0; i < files->len; i++)
    {
      const char *label = format_text ("[%u]", i + 1);

      if (i == 0)
        putchar ('\n');
      for (const char *rest = format_keep (vmctl_text_printable (files->pdata[i])); *rest != '\0';
           label = "")
        output_line ("%-4s %s", label, take_line (&rest, FILE_WIDTH));
    }
}
