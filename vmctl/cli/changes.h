/* Describes a session's changes, for the diff, the closing summary and undo. */
#pragma once

#include "cli/cli.h"
#include "model/change.h"

/* The diff of the project alone. */
VmctlDiff *changes_read_project (Cli *cli, const char *session, GError **error);

/* Such as "2 added, 1 git ref moved". */
const char *changes_count_project (const VmctlDiff *diff);
const char *changes_count_disk (const VmctlDiff *diff);

/* Prints a line for @change, and one for each of its flags. */
void changes_print (const VmctlChange *change);
/* Prints a line for each VmctlRefMove. */
void changes_print_refs (const GPtrArray *refs);
/* The end of a line about a ref: " (in REPOSITORY)", or "" for NULL. */
const char *changes_describe_repository (const char *repository);

/* Gives notice of the first few flagged changes, the riskiest first. */
void changes_list_flags (const GPtrArray *changes);
