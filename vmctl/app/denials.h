/* Tells, after a session, of what the agent could not do on the network. */
#pragma once

#include "app/widgets.h"
#include "model/record.h"

void denials_add_problems (GtkWidget *column, const VmctlRecord *session);
