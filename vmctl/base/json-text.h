/* JSON as text. Jansson reads and writes it, because its parser can be given hostile input. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_JSON_MAX_DEPTH 32

typedef enum
{
  VMCTL_JSON_LINE,
  VMCTL_JSON_PRETTY,
  VMCTL_JSON_CANONICAL, /* One line with sorted keys, so that equal values give equal texts. */
} VmctlJsonStyle;

/* Bytes of a string that are not UTF-8 are written as U+FFFD. */
char *vmctl_json_print_value (JsonNode *node, VmctlJsonStyle style);
char *vmctl_json_print (JsonObject *object, VmctlJsonStyle style);

/* An object or an array. */
JsonNode *vmctl_json_parse_value (const char *text, gsize size, GError **error);
JsonObject *vmctl_json_parse (const char *text, gsize size, GError **error);
/* What is wrong with the syntax of @text, and in which line; NULL if nothing is. */
char *vmctl_json_find_fault (const char *text, int *line);
