/* Prints text, JSON and tables. Nothing printed here can steer the terminal or hide from the
 * reader: what base/text.h calls unsafe is spelled out. */
#pragma once

#include "model/type.h"

#include <stdio.h>

#define PLURAL(count) ((count) == 1 ? "" : "s")
#define OR_DASH(text) ((text) != NULL ? (text) : "-")

/* The characters in @kept stay as they are. */
GString *output_make_printable (const char *text, const char *kept);

/* Adds a line end, and on standard error begins with "vmctl: ". The characters in @kept stay. */
void output_print (FILE *stream, const char *kept, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* Exactly one line, so that a name from a guest can't pass for a line of vmctl's. */
#define output_line(...) output_print (stdout, "", __VA_ARGS__)
#define output_notice(...) output_print (stderr, "", __VA_ARGS__)
/* A notice that may have further lines, as an error's message has. */
#define output_message(...) output_print (stderr, "\n", __VA_ARGS__)
/* Each line of @text that is not empty, after @prefix. @text may be NULL. */
void output_each_line (FILE *stream, const char *prefix, const char *text);

/* A file or a pipe gets the bytes as they are. A terminal gets only the sequences that draw. */
void output_bytes (GBytes *bytes, FILE *stream);

void output_json (JsonNode *node);
void output_json_line (JsonObject *object);

/* The first row has the headings. A cell that is NULL or empty is shown as "-". */
typedef struct Table Table;
#define TABLE_BLANK " " /* A cell that shows nothing. */
Table *table_new (const char *heading, ...) G_GNUC_NULL_TERMINATED;
/* Takes one text for each column. */
void table_add (Table *table, ...);
/* Prints @table, and frees it. */
void table_print (Table *table);
