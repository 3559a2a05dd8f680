/* A dev container's JSON and YAML files, as JSON. */
#include "container/document.h"

#include "base/error.h"
#include "base/yaml.h"

/* A few lines of aliases can stand for billions of values. */
#define MAX_YAML_BYTES (4 << 20)
#define BYTES_PER_NODE 32

/* Gives the last character of the string or comment at @c, and blanks a comment but for its line
 * ends. */
static char *
pass_over (char *c)
{
  if (*c == '"')
    {
      while (c[1] != '\0' && *++c != '"')
        c += *c == '\\' && c[1] != '\0';
      return c;
    }

  char *end = c[1] == '/' ? strchrnul (c, '\n') : strstr (c + 2, "*/");

  /* The parser then reports the comment that has no end. */
  if (end == NULL)
    return strchr (c, '\0') - 1;
  for (end += c[1] == '*' ? 2 : 0; c < end; c++)
    *c = *c == '\n' ? '\n' : ' ';
  return c - 1;
}

JsonObject *
vmctl_document_parse_json (const char *text, const char *origin, GError **error)
{
  g_autofree char *plain = g_strdup (text);
  char *comma = NULL;

  for (char *c = plain; *c != '\0'; c++)
    {
      if (*c == '"' || (*c == '/' && (c[1] == '/' || c[1] == '*')))
        c = pass_over (c);
      if (comma != NULL && (*c == '}' || *c == ']'))
        *comma = ' ';
      if (!g_ascii_isspace (*c))
        comma = *c == ',' ? c : NULL;
    }

  JsonObject *object = vmctl_json_parse (plain, strlen (plain), NULL);
  int line = 0;
  g_autofree char *fault = object == NULL ? vmctl_json_find_fault (plain, &line) : NULL;

  if (object != NULL)
    return object;
  if (fault != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s:%d: not valid JSON: %s\nCorrect the file.",
                            origin, line, fault);
  return vmctl_fail_null (error, INVALID_DATA,
                          "%s: expected one object, nested at most %d deep\nCorrect the file.",
                          origin, VMCTL_JSON_MAX_DEPTH);
}

static JsonNode *convert (VmctlYaml *yaml, int index, guint depth, gssize *room);

/* Gives @object the members that it lacks of @merged, which is an object or a list of them. */
static void
merge_into (JsonObject *object, JsonObject *merged)
{
  g_autoptr (GPtrArray) sources = vmctl_document_list (merged, "<<");

  for (guint i = 0; i < sources->len; i++)
    {
      JsonObject *source = vmctl_document_as_object (sources->pdata[i]);
      g_auto (GStrv) keys = vmctl_document_keys (source);

      for (GStrv key = keys; *key != NULL; key++)
        if (!json_object_has_member (object, *key))
          json_object_set_member (object, *key, json_object_dup_member (source, *key));
    }
}

static JsonNode *
convert_mapping (VmctlYaml *yaml, const yaml_node_t *node, guint depth, gssize *room)
{
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (JsonObject) merged = json_object_new ();

  for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
       pair < node->data.mapping.pairs.top && *room >= 0; pair++)
    {
      const char *key = vmctl_yaml_text_at (yaml, pair->key);

      *room -= key != NULL ? (gssize) strlen (key) : BYTES_PER_NODE;
      if (key != NULL)
        json_object_set_member (g_str_equal (key, "<<") ? merged : object, key,
                                convert (yaml, pair->value, depth + 1, room));
    }
  merge_into (object, merged);
  return json_node_init_object (json_node_alloc (), object);
}

/* *@room is negative once the document has proved too large. */
static JsonNode *
convert (VmctlYaml *yaml, int index, guint depth, gssize *room)
{
  const yaml_node_t *node = yaml_document_get_node (yaml, index);

  *room -= depth < VMCTL_JSON_MAX_DEPTH ? BYTES_PER_NODE : MAX_YAML_BYTES;
  if (*room < 0 || node == NULL || vmctl_yaml_is_null (node))
    return json_node_new (JSON_NODE_NULL);
  if (node->type == YAML_MAPPING_NODE)
    return convert_mapping (yaml, node, depth, room);
  if (node->type == YAML_SCALAR_NODE)
    {
      *room -= (gssize) node->data.scalar.length;
      return json_node_init_string (json_node_alloc (), vmctl_yaml_text (node));
    }

  g_autoptr (JsonArray) array = json_array_new ();

  for (const yaml_node_item_t *item = node->data.sequence.items.start;
       item < node->data.sequence.items.top && *room >= 0; item++)
    json_array_add_element (array, convert (yaml, *item, depth + 1, room));
  return json_node_init_array (json_node_alloc (), array);
}

JsonObject *
vmctl_document_parse_yaml (const char *text, const char *origin, GError **error)
{
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, origin, error);
  gssize room = MAX_YAML_BYTES;
  g_autoptr (JsonNode) root = yaml != NULL ? convert (yaml, 1, 0, &room) : NULL;

  if (root == NULL)
    return NULL;
  if (room < 0)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s is too large once its aliases are written out\nShorten it.",
                            origin);
  return JSON_NODE_HOLDS_OBJECT (root) ? json_node_dup_object (root) : json_object_new ();
}

const char *
vmctl_document_as_text (JsonNode *node)
{
  return node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_string (node) : NULL;
}

JsonObject *
vmctl_document_as_object (JsonNode *node)
{
  return node != NULL && JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
}

JsonNode *
vmctl_document_get (JsonObject *object, const char *key)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  return node != NULL && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

const char *
vmctl_document_text (JsonObject *object, const char *key)
{
  return vmctl_document_as_text (vmctl_document_get (object, key));
}

JsonObject *
vmctl_document_object (JsonObject *object, const char *key)
{
  return vmctl_document_as_object (vmctl_document_get (object, key));
}

GPtrArray *
vmctl_document_list (JsonObject *object, const char *key)
{
  JsonNode *node = vmctl_document_get (object, key);
  JsonArray *array =
      node != NULL && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
  GPtrArray *nodes = g_ptr_array_new ();

  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    g_ptr_array_add (nodes, json_array_get_element (array, i));
  if (node != NULL && array == NULL)
    g_ptr_array_add (nodes, node);
  return nodes;
}

GStrv
vmctl_document_keys (JsonObject *object)
{
  g_autoptr (GList) members = object != NULL ? json_object_get_members (object) : NULL;
  g_autoptr (GStrvBuilder) keys = g_strv_builder_new ();

  for (const GList *member = members; member != NULL; member = member->next)
    g_strv_builder_add (keys, member->data);
  return g_strv_builder_end (keys);
}

void
vmctl_document_each_text (JsonNode *node, void (*func) (const char *text, gpointer data),
                          gpointer data)
{
  g_autoptr (GList) inner = NULL;

  if (vmctl_document_as_text (node) != NULL)
    func (json_node_get_string (node), data);
  else if (vmctl_document_as_object (node) != NULL)
    inner = json_object_get_values (json_node_get_object (node));
  else if (node != NULL && JSON_NODE_HOLDS_ARRAY (node))
    inner = json_array_get_elements (json_node_get_array (node));
  for (const GList *link = inner; link != NULL; link = link->next)
    vmctl_document_each_text (link->data, func, data);
}
