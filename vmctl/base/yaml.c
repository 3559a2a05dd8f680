/* YAML documents, with limits, and with errors that give the line. */
#include "base/yaml.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"

#define MAX_DEPTH 32
#define MAX_FILE_SIZE (1 << 20)

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (yaml_event_t, yaml_event_delete)

static void
start_parser (yaml_parser_t *parser, const char *text, gsize size)
{
  yaml_parser_initialize (parser);
  yaml_parser_set_input_string (parser, (const guchar *) text, size);
}

/* A file's text is also shown, approved and copied, which libyaml has no call for. So libyaml says
 * which of YAML's encodings the file has, and GLib converts it. */
static char *
decode (const GString *bytes, GError **error)
{
  g_auto (yaml_parser_t) parser;
  g_auto (yaml_event_t) start = { 0 };
  gsize size = 0;

  start_parser (&parser, bytes->str, bytes->len);
  yaml_parser_parse (&parser, &start);
  if (parser.encoding == YAML_UTF8_ENCODING)
    return vmctl_text_decode (bytes->str, bytes->len, error);

  g_autofree char *text =
      g_convert (bytes->str, (gssize) bytes->len, "UTF-8", "UTF-16", NULL, &size, NULL);

  if (text == NULL)
    return vmctl_fail_null (error, INVALID_DATA, "it is not valid UTF-16\nSave the file as UTF-8.");
  return vmctl_text_decode (text, size, error);
}

char *
vmctl_yaml_read (const char *path, GError **error)
{
  g_autoptr (GString) bytes = vmctl_read_file (path, MAX_FILE_SIZE, error);
  char *text = bytes != NULL ? decode (bytes, error) : NULL;

  if (bytes != NULL && text == NULL)
    g_prefix_error (error, "%s: ", path);
  return text;
}

/* Backticks and no-break spaces come with text that was copied from a web page or a chat. */
static const char *
guess_remedy (const char *text)
{
  if (g_str_has_prefix (text, "```"))
    return "Remove the lines with ```.";
  if (strstr (text, "\u00a0") != NULL)
    return "It has no-break spaces; type ordinary ones in their place.";
  return "Indent with spaces, and put values with special characters in quotes.";
}

static gboolean
fail_syntax (const yaml_parser_t *parser, const char *text, const char *origin, GError **error)
{
  return vmctl_fail (error, INVALID_DATA, "%s:%zu: not valid YAML: %s\n%s", origin,
                     parser->problem_mark.line + 1, parser->problem, guess_remedy (text));
}

/* This runs before the document is loaded, since libyaml takes quadratic time for deep nesting. */
static gboolean
check_shape (const char *text, const char *origin, GError **error)
{
  g_auto (yaml_parser_t) parser;
  int depth = 0;
  int documents = 0;

  start_parser (&parser, text, strlen (text));
  for (;;)
    {
      g_auto (yaml_event_t) event = { 0 };

      if (!yaml_parser_parse (&parser, &event))
        return fail_syntax (&parser, text, origin, error);
      if (event.type == YAML_STREAM_END_EVENT)
        return TRUE;
      depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
      depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
      documents += event.type == YAML_DOCUMENT_START_EVENT;
      if (depth > MAX_DEPTH)
        return vmctl_fail (error, INVALID_DATA, "%s:%zu: nested more than %d deep\nFlatten it.",
                           origin, event.start_mark.line + 1, MAX_DEPTH);
      if (documents > 1)
        return vmctl_fail (error, INVALID_DATA,
                           "%s:%zu: a second document begins\nRemove the '---' line.", origin,
                           event.start_mark.line + 1);
    }
}

static gboolean
check_keys (VmctlYaml *yaml, const char *origin, GError **error)
{
  yaml_node_t *root = yaml_document_get_root_node (yaml);

  if (root != NULL && root->type != YAML_MAPPING_NODE && !vmctl_yaml_is_null (root))
    return vmctl_fail (error, INVALID_DATA,
                       "%s:%zu: expected keys and values\nWrite lines like 'key: value'.", origin,
                       root->start_mark.line + 1);

  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      yaml_node_t *key = yaml_document_get_node (yaml, pairs[i].key);
      const char *name = vmctl_yaml_text (key);

      if (name == NULL)
        return vmctl_fail (error, INVALID_DATA, "%s:%zu: a key must be a word", origin,
                           key->start_mark.line + 1);
      if (!g_hash_table_add (seen, (gpointer) name))
        return vmctl_fail (error, INVALID_DATA,
                           "%s:%zu: '%s' is given twice\nJoin the two, or remove one.", origin,
                           key->start_mark.line + 1, name);
    }
  return TRUE;
}

VmctlYaml *
vmctl_yaml_parse (const char *text, const char *origin, GError **error)
{
  if (!check_shape (text, origin, error))
    return NULL;

  g_autoptr (VmctlYaml) yaml = g_new0 (VmctlYaml, 1);
  g_auto (yaml_parser_t) parser;

  start_parser (&parser, text, strlen (text));
  if (!yaml_parser_load (&parser, yaml))
    {
      fail_syntax (&parser, text, origin, error);
      return NULL;
    }
  return check_keys (yaml, origin, error) ? g_steal_pointer (&yaml) : NULL;
}

void
vmctl_yaml_free (VmctlYaml *yaml)
{
  yaml_document_delete (yaml);
  g_free (yaml);
}

yaml_node_pair_t *
vmctl_yaml_pairs (VmctlYaml *yaml, gsize *count)
{
  yaml_node_t *root = yaml != NULL ? yaml_document_get_root_node (yaml) : NULL;

  *count = 0;
  if (root == NULL || root->type != YAML_MAPPING_NODE)
    return NULL;
  *count = (gsize) (root->data.mapping.pairs.top - root->data.mapping.pairs.start);
  return root->data.mapping.pairs.start;
}

const char *
vmctl_yaml_text (const yaml_node_t *node)
{
  return node->type == YAML_SCALAR_NODE ? (const char *) node->data.scalar.value : NULL;
}

const char *
vmctl_yaml_text_at (VmctlYaml *yaml, int index)
{
  return vmctl_yaml_text (yaml_document_get_node (yaml, index));
}

gboolean
vmctl_yaml_is_null (const yaml_node_t *node)
{
  return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE
         && g_strv_contains (VMCTL_ARGV ("", "~", "null"), vmctl_yaml_text (node));
}

static int
append_output (void *text, unsigned char *buffer, size_t size)
{
  g_string_append_len (text, (const char *) buffer, (gssize) size);
  return 1;
}

char *
vmctl_yaml_print (VmctlYaml *yaml)
{
  GString *text = g_string_new (NULL);
  yaml_emitter_t emitter;

  yaml_emitter_initialize (&emitter);
  yaml_emitter_set_output (&emitter, append_output, text);
  yaml_emitter_set_unicode (&emitter, 1);
  yaml_emitter_set_width (&emitter, -1);
  yaml_emitter_dump (&emitter, yaml);
  yaml_emitter_close (&emitter);
  yaml_emitter_delete (&emitter);
  return g_string_free (text, FALSE);
}
