/* Reads a guest's JSON, YAML or TOML into one kind of tree. Each reader gives NULL for what it
 * can't parse. The accessors take NULL and nodes of the wrong type, so callers need no checks. */
#pragma once

#include "base/json-text.h"

/* @bytes as a string, with no byte order mark and no carriage returns. NULL if it holds a 0. */
char *vmctl_document_text (GBytes *bytes);

JsonNode *vmctl_document_read_json (const char *text);
/* With these two, every scalar is a string. */
JsonNode *vmctl_document_read_yaml (const char *text);
JsonNode *vmctl_document_read_toml (const char *text);

/* A line for each value, as "/scripts/test = mocha"; the key of an array's element is "-". However
 * a file is laid out or escaped, its lines are then its settings. NULL if there is too much. */
GBytes *vmctl_document_flatten (JsonNode *document);

JsonNode *vmctl_node_member (JsonNode *node, const char *key);
guint vmctl_node_length (JsonNode *node);
JsonNode *vmctl_node_element (JsonNode *node, guint index);
const char *vmctl_node_text (JsonNode *node);
/* The text of the member @key. */
const char *vmctl_node_get (JsonNode *node, const char *key);

JsonNode *vmctl_node_new_object (void);
JsonNode *vmctl_node_new_array (void);
/* Takes @text, and gives NULL for NULL. */
JsonNode *vmctl_node_new_text (char *text);
/* These take @value, which is one of the three above, and give it as it is kept; NULL on failure.
 */
JsonNode *vmctl_node_set (JsonNode *node, const char *key, JsonNode *value);
JsonNode *vmctl_node_append (JsonNode *node, JsonNode *value);

/* Runs the next statement with @key and @value as each member of @node. */
#define VMCTL_FOREACH_MEMBER(key, value, node)                                                     \
  for (JsonObjectIter *key##_iter = vmctl_node_begin (&(JsonObjectIter){ 0 }, node);               \
       key##_iter != NULL && json_object_iter_next_ordered (key##_iter, &key, &value);)

JsonObjectIter *vmctl_node_begin (JsonObjectIter *iter, JsonNode *node);
