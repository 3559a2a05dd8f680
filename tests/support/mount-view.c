/* A session with no VM: mounts the real view, in its jail, and runs a command in the guest's place.
 * The session is kept as any other is. If the command is killed, it is left as after a crash.
 *
 * usage: mount-view MOUNT-POINT [KEY=VALUE...] -- COMMAND... */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/units.h"
#include "project/changes.h"
#include "project/planner.h"
#include "project/share.h"
#include "session/plan.h"
#include "session/record.h"
#include "session/undo.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

static gboolean
write_line (const char *path, const char *line)
{
  vmctl_autofd int fd = open (path, O_WRONLY | O_CLOEXEC);

  return vmctl_write_all (fd, line, strlen (line));
}

static gboolean
enter_namespace (GError **error)
{
  g_autofree char *users = g_strdup_printf ("%d %d 1", VMCTL_JAIL_ID, getuid ());
  g_autofree char *groups = g_strdup_printf ("%d %d 1", VMCTL_JAIL_ID, getgid ());

  return (unshare (CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_line ("/proc/self/setgroups", "deny")
          && write_line ("/proc/self/uid_map", users) && write_line ("/proc/self/gid_map", groups))
         || vmctl_fail_errno (error, "can't make a namespace");
}

static gboolean
run (const VmctlShare *share, const char *point, char **command, int *status, GError **error)
{
  g_autoptr (VmctlJail) view = vmctl_jail_new ("the view");
  vmctl_autofd int fuse = open ("/dev/fuse", O_RDWR | O_CLOEXEC);
  g_autofree char *options = g_strdup_printf ("fd=%d,rootmode=40000,user_id=%d,group_id=%d", fuse,
                                              VMCTL_JAIL_ID, VMCTL_JAIL_ID);
  g_autofree char *project = vmctl_path (point, "project");

  if (!vmctl_share_prepare (share, NULL, error))
    return FALSE;
  if (mount ("vmctl-view", point, "fuse", MS_NOSUID | MS_NODEV, options) < 0)
    return vmctl_fail_errno (error, "can't mount the view");
  if (!vmctl_share_start_view (share, view, fuse, error))
    return FALSE;
  vmctl_close (&fuse);
  if (!g_spawn_sync (project, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                     NULL, NULL, NULL, NULL, status, error))
    return FALSE;
  return !vmctl_wait_readable (vmctl_jail_get_exit_fd (view), 0, NULL, NULL)
         || vmctl_jail_fail (view, error);
}

static void
print_notice (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  g_printerr ("%s\n", text);
}

static gboolean
run_session (const VmctlRequest *request, const char *point, int *status, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlDefinition) definition = vmctl_plan_session (store, request, error);
  g_autoptr (JsonObject) plan =
      definition != NULL ? vmctl_share_plan (store, definition->settings, error) : NULL;
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_autofree char *id = NULL;
  vmctl_autofd int lock = plan != NULL ? vmctl_lock_new_dir (sessions, 0, &id, error) : -1;
  vmctl_autofd int events = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  if (lock < 0)
    return FALSE;

  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (JsonObject) record = vmctl_json_new ("name", id);

  store->progress.func = print_notice;
  json_object_set_boolean_member (plan, "mappable", TRUE);
  vmctl_session_announce_share (store, plan);
  json_object_set_string_member (record, "project", vmctl_json_string (plan, "project"));
  json_object_set_string_member (record, "started", now);
  json_object_set_string_member (record, "layer", "none");
  if (!vmctl_json_save (record, path, error)
      || !run (&(VmctlShare){ plan, dir, events }, point, request->command, status, error))
    return FALSE;
  json_object_set_string_member (record, "reason", "exit");
  return WIFSIGNALED (*status)
         || (vmctl_changes_seal (dir, NULL, error) && vmctl_json_save (record, path, error));
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  int status = 0;
  int i = 2;

  for (; i < argc && strchr (argv[i], '=') != NULL; i++)
    {
      g_ptr_array_add (options, strsep (&argv[i], "="));
      g_ptr_array_add (options, argv[i]);
    }
  if (i + 1 < argc && enter_namespace (&error)
      && run_session (&(VmctlRequest){ .options = options, .command = argv + i + 1 }, argv[1],
                      &status, &error))
    return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  g_printerr ("%s\n", error != NULL ? error->message : "a command is missing");
  return VMCTL_EXIT_FAILURE;
}
