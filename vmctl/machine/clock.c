/* Keeps the guest's clock just ahead of the host's. A time is old when the guest gets it, by tens
 * of milliseconds or more if the guest is busy. So the host adds a lead, and tries again until a
 * reply has come back within that lead. */
#include "machine/clock.h"

#define FIRST_LEAD_MICROSECONDS 10000
#define MAX_LEAD_MICROSECONDS 160000
#define ATTEMPTS_PER_LEAD 2
#define MAX_ATTEMPTS 16

static void attempt (VmctlClock *clock);

static void
on_reply (int status, const GError *error, gpointer data)
{
  VmctlClock *clock = data;
  gboolean was_late = g_get_monotonic_time () - clock->sent > clock->lead;

  clock->sent = 0;
  if (error != NULL || !was_late || ++clock->attempts == MAX_ATTEMPTS)
    return;
  if (clock->attempts % ATTEMPTS_PER_LEAD == 0)
    clock->lead = MIN (2 * clock->lead, MAX_LEAD_MICROSECONDS);
  attempt (clock);
}

static void
attempt (VmctlClock *clock)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  clock->sent = g_get_monotonic_time ();
  vmctl_fields_add_number (&fields, "time", g_get_real_time () + clock->lead);
  vmctl_channel_ask (clock->channel, "catch-up", &fields, on_reply, clock);
}

void
vmctl_clock_catch_up (VmctlClock *clock, VmctlChannel *channel)
{
  *clock = (VmctlClock){ channel, clock->sent, FIRST_LEAD_MICROSECONDS };
  if (clock->sent == 0)
    attempt (clock);
}
