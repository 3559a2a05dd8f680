/* Prints text, JSON and tables. Nothing printed here can steer the terminal or hide from the
 * reader: what base/text.h calls unsafe is spelled out. */
#pragma once

#include "model/type.h"

#include <stdio.h>

#define PLURAL(count) ((count) == 1 ? "" : "s")
#define OR_DASH(text) ((text) != NULL ? (text) : "-")

/* One line on standard output, or on standard error after "vmctl: ". A line end in an argument is
 * spelled out, so a name from a guest can't pass for a line of vmctl's. */
void output_line (const char *format, ...) G_GNUC_PRINTF (1, 2);
void output_notice (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* As a notice, but it may have further lines, as an error's message has. */
void output_message (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Each line of @text that is not empty, after @prefix, by @print. */
void output_each_line (void (*print) (const char *format, ...), const char *prefix,
                       const char *text);

/* A file or a pipe gets the bytes as they are. A terminal gets only the sequences that draw. */
void output_bytes (GBytes *bytes, FILE *stream);
/* A file or a pipe gets the patch as it is. A terminal gets it as text, with its tabs. */
void output_patch (const char *patch);

void output_json (JsonNode *node);
void output_json_line (JsonObject *object);

/* The first row has the headings. A cell that is NULL or empty is shown as "-". */
typedef struct Table Table;
Table *table_new (const char *heading, ...) G_GNUC_NULL_TERMINATED;
/* Takes one text for each column. */
void table_add (Table *table, ...);
/* Prints @table, and frees it. */
void table_print (Table *table);
