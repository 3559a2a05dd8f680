/* What vmctl says of a session on standard error, before its command and after it. */
#pragma once

#include "cli/cli.h"

/* Says where @port leads. */
void summary_print_port (FILE *stream, const VmctlPort *port);

/* Lists each denied host with the flag that would allow it, and the session's warnings. */
void summary_list_problems (const VmctlRecord *session);

/* The closing summary of the session @id, unless --quiet was given. */
void summary_print (Cli *cli, const char *id);
