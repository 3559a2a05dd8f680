/* A session with no VM: mounts the real view, in its jail, and runs a command in the guest's place.
 * The session is kept and sealed as any other is, though its disks are only a line of text. If the
 * command is killed, the session is left as after a crash.
 *
 * A secret's value is only noted for masking, and its stand-in is in no variable.
 *
 * usage: mount-view MOUNT-POINT [KEY=VALUE...] -- COMMAND... */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/units.h"
#include "history/masking.h"
#include "history/record.h"
#include "history/sealing.h"
#include "history/stored.h"
#include "history/undo.h"
#include "project/changes.h"
#include "project/planner.h"
#include "project/share.h"
#include "session/credentials.h"
#include "session/request.h"
#include "session/resume.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#define LAYER "no-vm"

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
write_disk (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_LAYER_DISK);

  return vmctl_make_dir (dir, error)
         && g_file_set_contents_full (path, "no disk\n", -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* One layer serves all sessions. */
static VmctlLayer *
open_image (VmctlStore *store, GError **error)
{
  g_autofree char *dir = vmctl_layer_dir (store, LAYER);
  g_autofree char *path = vmctl_path (dir, "layer.json");
  g_autoptr (JsonObject) facts = vmctl_json_new ("template", LAYER);

  return g_file_test (path, G_FILE_TEST_EXISTS)
                 || (write_disk (dir, error) && vmctl_json_save (facts, path, error))
             ? vmctl_layer_open (store, LAYER, error)
             : NULL;
}

static JsonObject *
make_record (const char *id, const VmctlRequest *request, VmctlSettings *settings, JsonObject *plan)
{
  JsonObject *record = vmctl_json_new ("id", id);
  const char *name = vmctl_settings_text (settings, "name");
  g_autofree char *now = vmctl_timestamp_now ();

  json_object_set_string_member (record, "name", name != NULL ? name : id);
  json_object_set_string_member (record, "project", vmctl_json_string (plan, "project"));
  json_object_set_string_member (record, "share", vmctl_json_string (plan, "mode"));
  vmctl_json_set_strv (record, "command", (const char *const *) request->command);
  json_object_set_boolean_member (record, "sudo", vmctl_settings_number (settings, "sudo") != 0);
  json_object_set_string_member (record, "layer", LAYER);
  json_object_set_string_member (record, "started", now);
  return record;
}

/* In the supervisor's order. */
static VmctlLog *
open_record (VmctlStore *store, const VmctlShare *share, JsonObject *record, JsonObject *request,
             GError **error)
{
  g_autofree char *path = vmctl_path (share->dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlLayer) layer = open_image (store, error);
  g_autoptr (JsonObject) image = layer != NULL ? vmctl_seal_describe_image (layer, error) : NULL;
  VmctlLog *log = image != NULL && write_disk (share->dir, error)
                          && vmctl_session_save_request (share->dir, request, error)
                          && vmctl_share_prepare (share, NULL, error)
                      ? vmctl_log_new (path, error)
                      : NULL;

  if (log == NULL)
    return NULL;
  vmctl_session_tie_files (record, share->plan, request);
  vmctl_log_write (log, "start", record);
  vmctl_json_set_strv (record, "warnings", NULL);
  if (vmctl_session_save (share->dir, record, error))
    vmctl_log_write (log, "image", image);
  else
    g_clear_pointer (&log, vmctl_log_free);
  return log;
}

static gboolean
end_session (const char *dir, VmctlLog *log, JsonObject *record, int status, GError **error)
{
  g_autoptr (JsonObject) end = vmctl_json_new ("reason", "exit");

  json_object_set_int_member (end, "exit_code", WEXITSTATUS (status));
  json_object_set_boolean_member (end, "disk_clean", TRUE);
  return vmctl_changes_seal (dir, NULL, error) && vmctl_session_seal (dir, log, record, end, error);
}

static gboolean
run_session (const VmctlRequest *request, const char *point, int *status, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlDefinition) definition = vmctl_plan_session (store, request, error);
  g_autoptr (JsonArray) credentials =
      definition != NULL ? vmctl_credentials_gather (store, definition, NULL, error) : NULL;
  g_autoptr (JsonObject) plan =
      credentials != NULL ? vmctl_share_plan (store, definition->settings, error) : NULL;
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_autofree char *id = NULL;
  vmctl_autofd int lock = plan != NULL ? vmctl_lock_new_dir (sessions, 0, &id, error) : -1;
  vmctl_autofd int events = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  if (lock < 0)
    return FALSE;

  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autofree char *project = vmctl_json_dup_bytes (plan, "project");
  g_autoptr (JsonObject) record = make_record (id, request, definition->settings, plan);
  g_autoptr (JsonObject) kept = vmctl_resume_describe_request (request, definition, project);
  VmctlShare share = { plan, dir, events };

  vmctl_masking_note_secrets (kept, credentials);
  store->progress.func = print_notice;
  json_object_set_boolean_member (plan, "mappable", TRUE);
  vmctl_session_announce_share (store, plan);

  VmctlLog *log = open_record (store, &share, record, kept, error);
  gboolean done = log != NULL && run (&share, point, request->command, status, error)
                  && (WIFSIGNALED (*status) || end_session (dir, log, record, *status, error));

  g_clear_pointer (&log, vmctl_log_free);
  return done;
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
