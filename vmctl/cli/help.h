/* What is made from the tables of commands. @commands is a list of every Command. */
#pragma once

#include "cli/cli.h"

/* Whether the name of @command begins with the word @group. Every command is in the group "". */
gboolean help_is_in_group (const Command *command, const char *group);

/* The name of a session's command without the word "session", which serves as well; else NULL. */
const char *help_get_short_name (const Command *command);

/* Lists the commands in @group. */
void help_print (GPtrArray *commands, const char *group, FILE *stream);

/* For `vmctl --manual`: prints the manual page's section for each command, in troff. */
void help_print_manual (GPtrArray *commands);

/* For `vmctl --complete WORD...`, which the shells' completion scripts call: prints what the last
 * of @words, which may be empty, could become. If it prints nothing, the shell offers files. */
void complete (GPtrArray *commands, char **words);
