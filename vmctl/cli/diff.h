/* Shows what a session changed in its project. */
#pragma once

#include "cli/cli.h"

/* For the closing summary: the counts, the flags, what was withheld, and what to run next. */
void diff_summarize (Cli *cli, JsonObject *session);

/* Prints a line for each of the git "refs" in @result. */
void diff_print_refs (JsonObject *result);

/* Lists the flagged changes among @changes on standard error. */
void diff_list_flags (JsonArray *changes);
