/* Spells values for people. The texts still have to go through cli/output.h. */
#pragma once

#include "model/type.h"

/* A stored time as a local one. What is no time stays as it is, and NULL gives NULL. */
char *format_time (const char *timestamp);
/* NULL if @number is not set. */
char *format_number (VmctlMaybe number);
/* HOST:PORT, or only the host if @port is 0. */
char *format_destination (const char *host, guint16 port);
/* The words on one line, each quoted if a shell would need that. */
char *format_words (GStrv words);

/* For the commands that show every member of a result, whatever it is. This gives the @value of
 * the member @key, or "-" for null and for nothing. */
char *format_member (const char *key, JsonNode *value);
/* Prints a line for each member of @object, unless that is NULL. */
void format_print_members (JsonObject *object);
