/* Prints results and errors. Nothing printed here can steer the terminal. */
#pragma once

#include <json-glib/json-glib.h>
#include <stdio.h>

void output_error (const char *message);
void output_notice (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* A notice for each of a session's warnings. */
void output_warnings (JsonObject *session);
/* A file or a pipe gets them as they are, and a terminal only what draws. */
void output_bytes (GBytes *bytes, FILE *stream);
void output_json (JsonNode *node);
/* With what could steer a terminal, or reorder a line, spelled out. */
char *output_printable (const char *text);
void output_json_line (JsonObject *object);

/* A member's value for people: sizes with their unit, times as local ones, null as "-". */
char *output_format (JsonObject *object, const char *key);
/* An object's "host" and "port", as one word. */
char *output_destination (JsonObject *object);
/* An array of objects, as one column for each of @keys. */
void output_table (JsonNode *rows, const char *const *keys);
/* An object, as one line for each member. */
void output_fields (JsonNode *object);
/* An object's name and state, as a sentence. */
void output_state (JsonNode *object);
