/* A dev container's JSON and YAML files, as JSON. Their shapes are other programs', which check
 * them in the guest, so what has another type than the one asked for reads as missing here. */
#pragma once

#include "base/json-text.h"

/* JSON with comments and trailing commas. Errors begin with @origin. */
JsonObject *vmctl_document_parse_json (const char *text, const char *origin, GError **error);
/* Aliases and "<<" are followed, and every scalar but a null is a string. */
JsonObject *vmctl_document_parse_yaml (const char *text, const char *origin, GError **error);

/* NULL unless @node is a string, or an object. All functions here take NULL. */
const char *vmctl_document_as_text (JsonNode *node);
JsonObject *vmctl_document_as_object (JsonNode *node);

/* NULL for a member that is null. */
JsonNode *vmctl_document_get (JsonObject *object, const char *key);
const char *vmctl_document_text (JsonObject *object, const char *key);
JsonObject *vmctl_document_object (JsonObject *object, const char *key);

/* The nodes of a member that is a list, or else the member alone. Borrows them. */
GPtrArray *vmctl_document_list (JsonObject *object, const char *key);
/* The keys of @object, in order. */
GStrv vmctl_document_keys (JsonObject *object);

/* Calls @func with each string in @node, at any depth. */
void vmctl_document_each_text (JsonNode *node, void (*func) (const char *text, gpointer data),
                               gpointer data);
