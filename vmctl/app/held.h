/* The part of the result page that shows held changes, and asks about them. */
#pragma once

#include "app/app.h"
#include "model/record.h"

/* Gets the VmctlChanges that the person has answered for. */
typedef void (*HeldAnswerFunc) (gpointer data, const GPtrArray *changes, gboolean is_allowed);

/* Adds those of @changes that are held and worth a question. They need their patches, and must last
 * for as long as the buttons can be pressed. */
void held_add (GtkWidget *column, const char *session, const GPtrArray *changes,
               HeldAnswerFunc func, gpointer data);

/* Adds what never reached the folder: what was refused, and what the agent took back. */
void held_add_kept_out (GtkWidget *column, const VmctlRecord *session);
