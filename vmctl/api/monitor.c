/* VmctlMonitor, which turns a log's entries into signals. */
#include "api/task.h"
#include "base/json-text.h"

struct _VmctlMonitor
{
  GObject parent;
  VmctlClient *client;
  char *session;
};

typedef struct
{
  VmctlMonitor *monitor;
  GCancellable *cancellable;
  JsonObject *entry;
} Emission;

G_DEFINE_FINAL_TYPE (VmctlMonitor, vmctl_monitor, G_TYPE_OBJECT)

static void
vmctl_monitor_finalize (GObject *object)
{
  g_clear_object (&VMCTL_MONITOR (object)->client);
  g_free (VMCTL_MONITOR (object)->session);
  G_OBJECT_CLASS (vmctl_monitor_parent_class)->finalize (object);
}

static void
vmctl_monitor_class_init (VmctlMonitorClass *class)
{
  G_OBJECT_CLASS (class)->finalize = vmctl_monitor_finalize;
  g_signal_new ("event", VMCTL_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                JSON_TYPE_OBJECT);
}

static void
vmctl_monitor_init (VmctlMonitor *monitor)
{
}

VmctlMonitor *
vmctl_monitor_new (VmctlClient *client, const char *session)
{
  VmctlMonitor *monitor = g_object_new (VMCTL_TYPE_MONITOR, NULL);

  monitor->client = g_object_ref (client);
  monitor->session = g_strdup (session);
  return monitor;
}

/* A handler may keep what it is given, and json-glib's reference counts are not atomic. So the
 * handlers get a copy that the reading thread never sees. */
static void
emit (gpointer data)
{
  const Emission *emission = data;
  g_autofree char *text = vmctl_json_print (emission->entry, VMCTL_JSON_LINE);
  g_autoptr (JsonObject) copy = vmctl_json_parse (text, strlen (text), NULL);

  if (!g_cancellable_is_cancelled (emission->cancellable))
    g_signal_emit_by_name (emission->monitor, "event", copy);
}

/* Waits for each emission, so that a guest that floods the log can't fill the memory. */
static void
on_entry (JsonObject *entry, gpointer emission)
{
  ((Emission *) emission)->entry = entry;
  vmctl_task_post_and_wait (emit, emission);
}

gboolean
vmctl_monitor_follow (VmctlMonitor *monitor, GCancellable *cancellable, GError **error)
{
  return vmctl_client_read_log (monitor->client, monitor->session, TRUE, on_entry,
                                &(Emission){ monitor, cancellable }, cancellable, error)
         && !g_cancellable_set_error_if_cancelled (cancellable, error);
}
