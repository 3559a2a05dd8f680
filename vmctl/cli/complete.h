/* `vmctl --complete WORD...`, which the shells' completion scripts call. */
#pragma once

#include "cli/cli.h"

/* Prints what the last of @words, which may be empty, could become, one a line. Nothing means that
 * the shell should offer files. */
void complete (VmctlClient *client, const Command *commands, gsize count, char **words);
