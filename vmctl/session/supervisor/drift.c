/* Notices when a session is no longer as it started: its confinement, or its clock. */
#include "session/supervisor/supervisor.h"

#include "base/fd.h"
#include "base/json.h"

#include <sys/timerfd.h>
#include <unistd.h>

#define CHECK_SECONDS 60

static void
compare (JsonObject *facts, const char *aspect, JsonNode *now, gpointer data)
{
  Supervisor *supervisor = data;
  JsonNode *before = json_object_get_member (supervisor->baseline, aspect);
  g_auto (GStrv) known = vmctl_json_dup_strv (supervisor->record, "drift");
  g_autoptr (JsonObject) entry = vmctl_json_new ("part", aspect);

  if (before == NULL)
    json_object_set_member (supervisor->baseline, aspect, json_node_copy (now));
  if (before == NULL || json_node_equal (before, now)
      || g_strv_contains ((const char *const *) known, aspect))
    return;
  json_object_set_string_member (entry, "detail", "changed since the start");
  vmctl_log_write (supervisor->log, "drift", entry);
  vmctl_json_append_string (supervisor->record, "drift", aspect);
  supervisor_warn (supervisor, "%s changed while the session ran", aspect);
}

void
drift_check (Supervisor *supervisor)
{
  g_autoptr (JsonObject) facts = vmctl_machine_describe (supervisor->machine);

  json_object_foreach_member (facts, compare, supervisor);
}

static gboolean
on_due (gpointer data)
{
  Supervisor *supervisor = data;

  if (supervisor->reason == NULL)
    drift_check (supervisor);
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
  Supervisor *supervisor = data;

  await_jump (timer);
  if (supervisor->machine != NULL)
    vmctl_machine_set_clock (supervisor->machine);
  return G_SOURCE_CONTINUE;
}

void
drift_start (Supervisor *supervisor)
{
  int timer = timerfd_create (CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

  supervisor->baseline = vmctl_machine_describe (supervisor->machine);
  await_jump (timer);
  g_source_unref (vmctl_watch_fd (NULL, timer, G_IO_IN, on_clock_jump, supervisor));
  g_timeout_add_seconds (CHECK_SECONDS, on_due, supervisor);
}
