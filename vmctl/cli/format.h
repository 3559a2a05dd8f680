/* Spells values for people. The texts still have to go through cli/output.h. A const text is never
 * freed, since the command ends soon after it has printed its result. */
#pragma once

#include "base/units.h"
#include "model/type.h"

/* Takes @text, which may be NULL, and makes it last. */
const char *format_keep (char *text);
#define format_text(...) format_keep (g_strdup_printf (__VA_ARGS__))
#define format_size(bytes) format_keep (vmctl_format_size (bytes))

/* A stored time as a local one. What is no time stays as it is, and NULL gives NULL. */
const char *format_time (const char *timestamp);
/* NULL if @number is not set. */
const char *format_number (VmctlMaybe number);
/* HOST:PORT, or only the host if @port is 0. */
const char *format_destination (const char *host, guint16 port);
/* The words on one line, each quoted if a shell would need that. */
const char *format_words (GStrv words);

/* For the commands that show every member of a result, whatever it is. This gives the @value of
 * the member @key, or "-" for null and for nothing. */
char *format_member (const char *key, JsonNode *value);
/* Prints a line for each member of @object, unless that is NULL. */
void format_print_members (JsonObject *object);
