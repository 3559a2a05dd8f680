/* Reads a guest's JSON or YAML into a tree, and writes a tree as lines. */
#include "project/judging/document.h"

#include <yaml.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_FLAT_SIZE (4 << 20)

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_event_t, yaml_event_delete)

static gboolean
holds (JsonNode *node, JsonNodeType type)
{
  return node != NULL && JSON_NODE_TYPE (node) == type;
}

JsonNode *
vmctl_node_member (JsonNode *node, const char *key)
{
  return holds (node, JSON_NODE_OBJECT) ? json_object_get_member (json_node_get_object (node), key)
                                        : NULL;
}

guint
vmctl_node_length (JsonNode *node)
{
  return holds (node, JSON_NODE_ARRAY) ? json_array_get_length (json_node_get_array (node)) : 0;
}

JsonNode *
vmctl_node_element (JsonNode *node, guint index)
{
  return index < vmctl_node_length (node)
             ? json_array_get_element (json_node_get_array (node), index)
             : NULL;
}

const char *
vmctl_node_text (JsonNode *node)
{
  return holds (node, JSON_NODE_VALUE) ? json_node_get_string (node) : NULL;
}

const char *
vmctl_node_get (JsonNode *node, const char *key)
{
  return vmctl_node_text (vmctl_node_member (node, key));
}

JsonNode *
vmctl_node_new_object (void)
{
  g_autoptr (JsonObject) object = json_object_new ();

  return json_node_init_object (json_node_alloc (), object);
}

JsonNode *
vmctl_node_new_array (void)
{
  g_autoptr (JsonArray) array = json_array_new ();

  return json_node_init_array (json_node_alloc (), array);
}

JsonNode *
vmctl_node_new_text (char *text)
{
  g_autofree char *taken = text;

  return taken != NULL ? json_node_init_string (json_node_alloc (), taken) : NULL;
}

JsonNode *
vmctl_node_set (JsonNode *node, const char *key, JsonNode *value)
{
  g_autoptr (JsonNode) taken = value;

  if (!holds (node, JSON_NODE_OBJECT) || key == NULL || value == NULL)
    return NULL;

  JsonNode *old = vmctl_node_member (node, key);

  if (old == NULL)
    {
      json_object_set_member (json_node_get_object (node), key, g_steal_pointer (&taken));
      return value;
    }
  if (JSON_NODE_TYPE (old) != JSON_NODE_TYPE (value))
    return NULL;
  /* In place, since JSON-GLib searches all members for one that it replaces. */
  if (holds (value, JSON_NODE_OBJECT))
    json_node_set_object (old, json_node_get_object (value));
  else if (holds (value, JSON_NODE_ARRAY))
    json_node_set_array (old, json_node_get_array (value));
  else
    json_node_set_string (old, vmctl_node_text (value));
  return old;
}

JsonNode *
vmctl_node_append (JsonNode *node, JsonNode *value)
{
  g_autoptr (JsonNode) taken = value;

  if (!holds (node, JSON_NODE_ARRAY) || value == NULL)
    return NULL;
  json_array_add_element (json_node_get_array (node), g_steal_pointer (&taken));
  return value;
}

JsonObjectIter *
vmctl_node_begin (JsonObjectIter *iter, JsonNode *node)
{
  if (!holds (node, JSON_NODE_OBJECT))
    return NULL;
  json_object_iter_init_ordered (iter, json_node_get_object (node));
  return iter;
}

char *
vmctl_document_text (GBytes *bytes)
{
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  if (bytes == NULL || (size > 0 && memchr (data, '\0', size) != NULL))
    return NULL;

  char *text = g_malloc (size + 1);
  char *end = text;
  gsize mark = strlen (BYTE_ORDER_MARK);

  for (gsize i = size >= mark && memcmp (data, BYTE_ORDER_MARK, mark) == 0 ? mark : 0; i < size;
       i++)
    if (data[i] != '\r')
      *end++ = data[i];
    else if (i + 1 == size || data[i + 1] != '\n')
      *end++ = '\n';
  *end = '\0';
  return text;
}

JsonNode *
vmctl_document_read_json (const char *text)
{
  return text != NULL ? vmctl_json_parse_value (text, strlen (text), NULL) : NULL;
}

/* Reads the value that begins with @event. An alias is refused, since it could multiply the work.
 */
static JsonNode *
read_yaml_value (yaml_parser_t *parser, const yaml_event_t *event, guint depth)
{
  gboolean is_mapping = event->type == YAML_MAPPING_START_EVENT;

  if (event->type == YAML_SCALAR_EVENT)
    return vmctl_node_new_text (g_strdup ((const char *) event->data.scalar.value));
  if (depth > VMCTL_JSON_MAX_DEPTH || !(is_mapping || event->type == YAML_SEQUENCE_START_EVENT))
    return NULL;

  g_autoptr (JsonNode) whole = is_mapping ? vmctl_node_new_object () : vmctl_node_new_array ();
  g_autoptr (JsonNode) key = NULL;

  for (;;)
    {
      g_auto (yaml_event_t) next = { 0 };

      if (!yaml_parser_parse (parser, &next))
        return NULL;
      if (next.type == YAML_MAPPING_END_EVENT || next.type == YAML_SEQUENCE_END_EVENT)
        return g_steal_pointer (&whole);

      JsonNode *value = read_yaml_value (parser, &next, depth + 1);

      if (value == NULL)
        return NULL;
      if (!is_mapping)
        vmctl_node_append (whole, value);
      else if (key == NULL)
        key = value;
      else if (vmctl_node_set (whole, vmctl_node_text (key), value) != NULL)
        g_clear_pointer (&key, json_node_unref);
      else
        return NULL;
    }
}

static void
merge_part (JsonNode *all, const char *name, JsonNode *part)
{
  JsonNode *earlier = vmctl_node_member (all, name);
  const char *key = NULL;
  JsonNode *value = NULL;

  if (earlier == NULL || !JSON_NODE_HOLDS_OBJECT (earlier))
    vmctl_node_set (all, name, json_node_ref (part));
  else
    VMCTL_FOREACH_MEMBER (key, value, part)
      vmctl_node_set (earlier, key, json_node_ref (value));
}

/* The documents of one file are merged. */
JsonNode *
vmctl_document_read_yaml (const char *text)
{
  g_auto (yaml_parser_t) parser;
  g_autoptr (JsonNode) all = vmctl_node_new_object ();

  yaml_parser_initialize (&parser);
  yaml_parser_set_input_string (&parser, (const guchar *) text, strlen (text));
  for (;;)
    {
      g_auto (yaml_event_t) event = { 0 };

      if (!yaml_parser_parse (&parser, &event))
        return NULL;
      if (event.type == YAML_STREAM_END_EVENT)
        return g_steal_pointer (&all);
      if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT
          || event.type == YAML_DOCUMENT_END_EVENT)
        continue;

      g_autoptr (JsonNode) document = read_yaml_value (&parser, &event, 0);

      const char *key = NULL;
      JsonNode *part = NULL;

      if (document == NULL || !JSON_NODE_HOLDS_OBJECT (document))
        return NULL;
      VMCTL_FOREACH_MEMBER (key, part, document)
        merge_part (all, key, part);
    }
}

/* Keeps a key or a value from passing for more than one. */
static void
append_without (GString *to, const char *text, const char *banned)
{
  for (; *text != '\0'; text++)
    g_string_append_c (to, strchr (banned, *text) == NULL ? *text : *text == '\n' ? ';' : '_');
}

static gboolean flatten (JsonNode *value, GString *place, GString *lines);

static gboolean
flatten_member (const char *key, JsonNode *value, GString *place, GString *lines)
{
  gsize length = place->len;

  append_without (g_string_append_c (place, '/'), key, "\n= ");

  gboolean fits = flatten (value, place, lines);

  g_string_truncate (place, length);
  return fits;
}

static gboolean
flatten (JsonNode *value, GString *place, GString *lines)
{
  const char *key = NULL;
  JsonNode *member = NULL;

  VMCTL_FOREACH_MEMBER (key, member, value)
    if (!flatten_member (key, member, place, lines))
      return FALSE;
  for (guint i = 0; i < vmctl_node_length (value); i++)
    if (!flatten_member ("-", vmctl_node_element (value, i), place, lines))
      return FALSE;
  if (JSON_NODE_HOLDS_OBJECT (value) || JSON_NODE_HOLDS_ARRAY (value))
    return TRUE;

  g_autofree char *other =
      vmctl_node_text (value) == NULL ? vmctl_json_print_value (value, VMCTL_JSON_LINE) : NULL;

  g_string_append (g_string_append (lines, place->str), " = ");
  append_without (lines, other != NULL ? other : vmctl_node_text (value), "\n");
  return g_string_append_c (lines, '\n')->len <= MAX_FLAT_SIZE;
}

GBytes *
vmctl_document_flatten (JsonNode *document)
{
  g_autoptr (GString) place = g_string_new (NULL);
  g_autoptr (GString) lines = g_string_new (NULL);

  return document != NULL && flatten (document, place, lines)
             ? g_string_free_to_bytes (g_steal_pointer (&lines))
             : NULL;
}
