/* What the library says, in words for someone who has never opened a terminal. */
#pragma once

#include "model/change.h"
#include "model/record.h"

/* A diff's changes in a sentence, such as "It moved 40 files and deleted 1 file." */
char *words_for_changes (const GPtrArray *changes);

/* One change, such as "Moved from a.txt". */
char *words_for_change (const VmctlChange *change);

/* A held change, such as "The agent wants to add .envrc." */
char *words_for_held (const VmctlChange *change);

/* A line for each VmctlRefused, with its paths and the way out. */
char *words_for_refusals (const GPtrArray *refusals);

/* A session's task on one line; its agent's name if it has none. */
char *words_for_task (const VmctlRecorded *settings);

/* For a check of `vmctl doctor` that doesn't hold; NULL if it needn't worry anyone. */
const char *words_for_check (const char *check);

/* For a step of a build. */
const char *words_for_step (const char *step);

/* For how a session ended. */
const char *words_for_end (VmctlEndReason reason, gint64 status);

/* Whether a denied @host is a site that one could be asked about, and not this computer or its
 * network. */
gboolean words_is_site (const char *host);
/* Whether @rule, in its standard spelling, names @host for some requests only. */
gboolean words_rule_limits (const char *rule, const char *host);
