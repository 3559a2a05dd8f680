/* Sums up a session's log. */
#pragma once

#include "model/activity.h"
#include "store/store.h"

/* Stands for the hosts that an activity has no room for. */
#define VMCTL_FURTHER_HOSTS "(further hosts)"

/* @store has the rules for the session's behaviour. */
VmctlActivity *vmctl_activity_read (VmctlStore *store, const char *dir, GError **error);
