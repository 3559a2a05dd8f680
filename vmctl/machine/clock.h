/* Keeps the guest's clock just ahead of the host's. The host gives shared files their times, and a
 * guest that was behind would take a file that it has just written to be from the future. */
#pragma once

#include "machine/channel.h"

/* Starts as zeros, and must outlast the channel. */
typedef struct
{
  VmctlChannel *channel;
  gint64 sent; /* When the call under way was sent; 0 with none. */
  gint64 lead;
  guint attempts;
} VmctlClock;

/* Advances the guest's clock if it lags a little. Doesn't wait. */
void vmctl_clock_catch_up (VmctlClock *clock, VmctlChannel *channel);
