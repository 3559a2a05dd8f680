/* Describes a session's changes, for the diff, the closing summary and undo. */
#pragma once

#include "cli/cli.h"
#include "model/change.h"

/* The diff of the project alone. */
VmctlDiff *changes_read_project (Cli *cli, const char *session, GError **error);
/* The whole diff, with the disk only if that is quick. */
VmctlDiff *changes_read_quickly (Cli *cli, const char *session, GError **error);
/* Only the changes that are held, or were. */
VmctlDiff *changes_read_held (Cli *cli, const char *session, VmctlDiffFlags flags, GError **error);

/* Such as "2 added, 1 git ref moved, 1 change held". */
const char *changes_count_project (const VmctlDiff *diff);
const char *changes_count_disk (const VmctlDiff *diff);

/* Such as "added    .envrc (held)". */
const char *changes_describe (const VmctlChange *change);
const char *changes_shorten_id (const char *id);
/* Prints a line for each VmctlRefMove. */
void changes_print_refs (const GPtrArray *refs);
/* The end of a line about a ref: " (in REPOSITORY)", or "" for NULL. */
const char *changes_describe_repository (const char *repository);

/* Such as "high risk: .envrc: direnv runs this. (held)". */
const char *changes_describe_finding (const VmctlFinding *finding);
/* Gives notice of the first few findings that are not low. */
void changes_list_findings (const VmctlSessionVerdict *verdict);

/* Such as "a b c (and 4 more)", for the first few of @paths. */
const char *changes_name_some (GStrv paths);
/* The sentence for the paths at which the guest undid a held change; NULL if there are none. */
const char *changes_describe_taken_back (GStrv paths);
