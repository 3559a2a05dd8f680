/* Shows what a session changed in its project. */
#pragma once

#include "cli/cli.h"

/* For the closing summary: the counts, the flags, what was withheld, and what to run next. */
void diff_summarize (Cli *cli, JsonObject *session);

/* Lists the flagged changes among @changes on standard error. */
void diff_list_flags (JsonArray *changes);
