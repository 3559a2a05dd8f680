/* Guesses at what a wrong command line was meant to be. */
#pragma once

#include "cli/cli.h"

/* What to add to the error for @name, which is none of @commands. Ends in a space, or is empty. */
const char *hints_for_command (GPtrArray *commands, const char *name);
/* What to add to the error in cli->error, from parsing the flags: further lines, or nothing. */
const char *hints_for_flags (const Cli *cli);
