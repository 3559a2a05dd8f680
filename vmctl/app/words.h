/* What the library says, in words for someone who has never opened a terminal. */
#pragma once

#include <json-glib/json-glib.h>

/* A diff's changes in a sentence, such as "It moved 40 files and deleted 1 file." */
char *words_for_changes (JsonArray *changes);

/* One of them, such as "Moved from a.txt". */
char *words_for_change (JsonObject *change);

/* A name that a guest chose, with nothing in it that could hide or reorder the rest. */
char *words_for_name (const char *name);

/* For a check of `vmctl doctor` that doesn't hold; NULL if it needn't worry anyone. */
const char *words_for_check (const char *check);

/* For a step of a build. */
const char *words_for_step (const char *step);

/* For a session's "reason". */
const char *words_for_end (const char *reason, gint64 status);

/* Whether a denied @host is a site that one could be asked about, and not this computer or its
 * network. */
gboolean words_is_site (const char *host);
