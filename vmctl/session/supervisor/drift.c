/* Notices when a session is no longer as it started. */
#include "session/supervisor/drift.h"

#include "base/fd.h"

#include <sys/timerfd.h>

#define CHECK_SECONDS 60

struct Drift
{
  Ledger *ledger;
  VmctlMachine *machine;
  GHashTable *baseline;
};

void
drift_check (Drift *drift)
{
  g_autoptr (GHashTable) now = vmctl_machine_describe (drift->machine);
  g_autoptr (GList) aspects = g_list_sort (g_hash_table_get_keys (now), (GCompareFunc) strcmp);
  GStrv *changed = &drift->ledger->record.drift;

  for (const GList *item = aspects; item != NULL; item = item->next)
    {
      const char *aspect = item->data;
      const char *before = g_hash_table_lookup (drift->baseline, aspect);
      const char *text = g_hash_table_lookup (now, aspect);

      if (before == NULL)
        g_hash_table_insert (drift->baseline, g_strdup (aspect), g_strdup (text));
      if (before == NULL || g_str_equal (before, text)
          || (*changed != NULL && g_strv_contains ((const char *const *) *changed, aspect)))
        continue;
      ledger_log (drift->ledger, VMCTL_EVENT_DRIFT, .part = aspect,
                  .detail = "changed since the start");
      ledger_append (changed, aspect);
      ledger_warn (drift->ledger, "%s changed while the session ran", aspect);
    }
}

static gboolean
on_due (gpointer data)
{
  Drift *drift = data;

  if (drift->ledger->reason != VMCTL_END_NONE)
    return G_SOURCE_CONTINUE;
  drift_check (drift);
  vmctl_machine_catch_up (drift->machine);
  return G_SOURCE_CONTINUE;
}

static void
await_jump (int timer)
{
  timerfd_settime (timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
                   &(struct itimerspec){ .it_value.tv_sec = G_MAXUINT32 }, NULL);
}

/* The host has woken from suspend, or its clock was set. */
static gboolean
on_clock_jump (int timer, GIOCondition condition, gpointer data)
{
  Drift *drift = data;

  await_jump (timer);
  if (drift->ledger->reason == VMCTL_END_NONE)
    vmctl_machine_set_clock (drift->machine);
  return G_SOURCE_CONTINUE;
}

Drift *
drift_start (Ledger *ledger, VmctlMachine *machine)
{
  int timer = timerfd_create (CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
  Drift *drift =
      g_memdup2 (&(Drift){ ledger, machine, vmctl_machine_describe (machine) }, sizeof (Drift));

  vmctl_machine_catch_up (machine);
  await_jump (timer);
  g_source_unref (vmctl_watch_fd (NULL, timer, G_IO_IN, on_clock_jump, drift));
  g_timeout_add_seconds (CHECK_SECONDS, on_due, drift);
  return drift;
}
