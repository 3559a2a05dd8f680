/* Puts a session's processes under a limit of memory and tasks. */
#include "session/scope.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"

#include <unistd.h>

/* For QEMU itself, whose cache of translated code alone may take 1G, and for the helpers. */
#define MEMORY_BESIDE_GUEST (2 * VMCTL_GIB)
#define MAX_TASKS 1024
#define ANSWER_SECONDS 10
#define LINGER_FOLDER "/var/lib/systemd/linger"
#define MANAGER "org.freedesktop.systemd1.Manager"

/* systemd's own socket, which exists even on a host without a session bus. NULL if there is none.
 */
static char *
find_manager (void)
{
  const char *folder = geteuid () == 0 ? "/run" : g_getenv ("XDG_RUNTIME_DIR");
  g_autofree char *path = folder != NULL ? vmctl_path (folder, "systemd/private") : NULL;

  return path != NULL && g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path) : NULL;
}

static GDBusConnection *
connect_to_manager (GCancellable *cancellable, GError **error)
{
  g_autofree char *path = find_manager ();

  if (path == NULL)
    return vmctl_fail_null (error, NOT_SUPPORTED, "no systemd runs for this user");

  g_autofree char *escaped = g_dbus_address_escape_value (path);
  g_autofree char *address = g_strconcat ("unix:path=", escaped, NULL);

  return g_dbus_connection_new_for_address_sync (
      address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT, NULL, cancellable, error);
}

static void
on_job_done (GDBusConnection *connection, const char *sender, const char *path,
             const char *interface, const char *signal, GVariant *parameters, gpointer data)
{
  g_autoptr (GVariant) unit = g_variant_is_of_type (parameters, G_VARIANT_TYPE ("(uoss)"))
                                  ? g_variant_get_child_value (parameters, 2)
                                  : NULL;

  *(gboolean *) data |= unit != NULL
                        && g_str_equal (g_variant_get_string (unit, NULL),
                                        g_object_get_data (G_OBJECT (connection), "unit"));
}

static gboolean
start_unit (GDBusConnection *manager, char *unit, const char *pid, gint64 memory,
            GCancellable *cancellable, GError **error)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  G_GNUC_UNUSED g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  gboolean done = FALSE;
  guint subscription =
      g_dbus_connection_signal_subscribe (manager, NULL, MANAGER, "JobRemoved", NULL, NULL,
                                          G_DBUS_SIGNAL_FLAGS_NONE, on_job_done, &done, NULL);
  GVariant *request =
      g_variant_new_parsed ("(%s, 'fail', [('PIDs', <[%u]>), ('MemoryMax', <%t>), ('TasksMax', "
                            "<%t>), ('CollectMode', <'inactive-or-failed'>)], @a(sa(sv)) [])",
                            unit, (guint32) g_ascii_strtoull (pid, NULL, 10),
                            (guint64) (memory + MEMORY_BESIDE_GUEST), (guint64) MAX_TASKS);

  g_object_set_data (G_OBJECT (manager), "unit", unit);

  g_autoptr (GVariant) job = g_dbus_connection_call_sync (
      manager, NULL, "/org/freedesktop/systemd1", MANAGER, "StartTransientUnit", request, NULL,
      G_DBUS_CALL_FLAGS_NONE, ANSWER_SECONDS * 1000, cancellable, error);
  gboolean started =
      job != NULL
      && vmctl_run_until (context, &done, vmctl_deadline (ANSWER_SECONDS), cancellable, error);

  g_dbus_connection_signal_unsubscribe (manager, subscription);
  g_dbus_connection_close_sync (manager, NULL, NULL);
  while (g_main_context_iteration (context, FALSE))
    ;
  return started;
}

static gboolean
check_limits (const char *unit, const char *pid, GError **error)
{
  g_autofree char *path = vmctl_path ("/proc", pid, "cgroup");
  g_autofree char *text = vmctl_read_text (path, NULL);

  if (text == NULL || !g_str_has_prefix (text, "0::")
      || !g_str_has_suffix (g_strchomp (text), unit))
    return vmctl_fail (error, NOT_SUPPORTED, "systemd can't move a process from here into a scope");
  for (const char *const *name = VMCTL_ARGV ("memory.max", "pids.max"); *name != NULL; name++)
    {
      g_autofree char *file = vmctl_path ("/sys/fs/cgroup", text + strlen ("0::"), *name);

      if (!g_file_test (file, G_FILE_TEST_EXISTS))
        return vmctl_fail (error, NOT_SUPPORTED, "systemd doesn't delegate %s to this user", *name);
    }
  return TRUE;
}

gboolean
vmctl_scope_enter (const char *pid, gint64 memory, GCancellable *cancellable, GError **error)
{
  g_autofree char *unit = g_strdup_printf ("vmctl-%s.scope", pid);
  g_autoptr (GDBusConnection) manager = connect_to_manager (cancellable, error);

  return manager != NULL && start_unit (manager, unit, pid, memory, cancellable, error)
         && check_limits (unit, pid, error);
}

gboolean
vmctl_scope_ends_at_logout (void)
{
  g_autofree char *manager = geteuid () != 0 ? find_manager () : NULL;
  g_autofree char *linger = vmctl_path (LINGER_FOLDER, g_get_user_name ());

  return manager != NULL && !g_file_test (linger, G_FILE_TEST_EXISTS);
}
