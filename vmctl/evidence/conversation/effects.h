/* Finds the tool call that a program, a file's use or a connection followed. */
#pragma once

#include "model/event.h"

typedef struct Effects Effects;

Effects *effects_new (void);
void effects_free (Effects *effects);

/* Each takes the log's entries in their order. A call's @turn outlives @effects. */
void effects_open_call (Effects *effects, const VmctlEvent *event, VmctlTurn *turn);
/* Gives the turn of the call that @result answers, or NULL. */
VmctlTurn *effects_close_call (Effects *effects, const VmctlEvent *result);
/* For a sign that the agent has sent its next request: ends the calls of earlier replies. */
void effects_close_earlier (Effects *effects, const VmctlEvent *event);
/* For a reply's last entry. */
void effects_end_reply (Effects *effects, const VmctlEvent *usage);
/* Adds any other @event to a call's turn, if it followed one. */
void effects_note (Effects *effects, const VmctlEvent *event);

/* Whether @text is the input of a call that is under way, as a subagent's first turn is. */
gboolean effects_has_input (const Effects *effects, const char *text);
