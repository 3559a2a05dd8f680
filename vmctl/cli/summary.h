/* What vmctl says of a session on standard error, before its command and after it. */
#pragma once

#include "cli/cli.h"

/* Says where @port leads. */
void summary_print_port (FILE *stream, const VmctlPort *port);

/* Sentences on what was denied or failed on the network, with what to do about each. */
GStrv summary_describe_network (const VmctlRecord *session);
/* Prints those, and the session's warnings. */
void summary_list_problems (const VmctlRecord *session);

typedef enum
{
  SUMMARY_NAMES,
  SUMMARY_ASKS, /* If someone is there to be asked. */
} SummaryOfHeld;

/* The closing summary of the session @id, unless --quiet was given. */
void summary_print (Cli *cli, const char *id, SummaryOfHeld of_held);

/* The same for `session stop`, which asks nothing and leaves out how the session ended. */
void summary_print_stopped (Cli *cli, const VmctlRecord *session);

/* The paths of the held changes that wait, the riskiest first. Reports a failure. */
GStrv summary_list_waiting (Cli *cli, const VmctlRecord *session);
