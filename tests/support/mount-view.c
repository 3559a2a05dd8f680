/* A session with no VM: mounts the real view, in its jail, and runs a command in the guest's place.
 * The session is kept and sealed as any other is, though its disks are only a line of text. If the
 * command is killed, the session is left as after a crash.
 *
 * With $GUEST_HOME set, that folder gets the files that git and pnpm would have in a guest's home.
 *
 * A secret's value is only noted for masking, and its stand-in is in no variable.
 *
 * The setting resume=ID takes over that session's held changes, and nothing else of it.
 *
 * With $NETWORK_EVENTS set, the session also takes in that file's lines, as if from its gateway.
 *
 * usage: mount-view MOUNT-POINT [KEY=VALUE...] -- COMMAND... */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/units.h"
#include "guest/mirror.h"
#include "history/held.h"
#include "history/masking.h"
#include "history/sealing.h"
#include "history/signing.h"
#include "history/stored.h"
#include "history/undo.h"
#include "ipc/wire.h"
#include "net/compose.h"
#include "project/changes.h"
#include "project/held-notes.h"
#include "project/pnpm.h"
#include "project/reports.h"
#include "project/serve.h"
#include "project/share-settings.h"
#include "session/credentials.h"
#include "session/guest-git.h"
#include "session/loosened.h"
#include "session/request.h"
#include "session/resume.h"
#include "session/supervisor/file-use.h"
#include "session/supervisor/forwarding.h"
#include "session/supervisor/net-use.h"
#include "store/file.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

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

typedef struct
{
  Ledger *ledger;
  const VmctlShare *share;
  int fd;
  const char *point;
} Reports;

static void
take_report (const VmctlViewReport *report, gpointer data)
{
  const Reports *reports = data;

  if (report->kind == VMCTL_VIEW_SAVED)
    mirror_change (reports->point, report->path);
  else if (report->kind == VMCTL_VIEW_LOCKED)
    mirror_lock (reports->point, report->path);
  else
    file_use_note (reports->ledger, reports->share, report);
}

/* A thread, which ends when the view has. */
static gpointer
read_reports (gpointer data)
{
  const Reports *reports = data;
  g_autoptr (GString) unread = g_string_new (NULL);

  while (vmctl_view_read_reports (reports->fd, unread, take_report, data) > 0)
    ;
  return NULL;
}

static gboolean
run_in_view (const VmctlShare *share, const char *dir, int reports, const char *point,
             char **command, int *status, GError **error)
{
  g_autoptr (VmctlJail) view = vmctl_jail_new ("the view");
  vmctl_autofd int fuse = open ("/dev/fuse", O_RDWR | O_CLOEXEC);
  g_autofree char *options = g_strdup_printf ("fd=%d,rootmode=40000,user_id=%d,group_id=%d", fuse,
                                              VMCTL_JAIL_ID, VMCTL_JAIL_ID);
  g_autofree char *project = vmctl_path (point, "project");

  if (mount ("vmctl-view", point, "fuse", MS_NOSUID | MS_NODEV, options) < 0)
    return vmctl_fail_errno (error, "can't mount the view");
  if (!vmctl_share_start_view (share, dir, reports, view, fuse, error))
    return FALSE;
  vmctl_close (&fuse);
  /* The kernel renames nothing in a folder until it knows the owner. */
  stat (point, &(struct stat){ 0 });
  if (!g_spawn_sync (project, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                     NULL, NULL, NULL, NULL, status, error))
    return FALSE;
  /* A close doesn't wait for the view. Requests are served in order, so this one waits for all. */
  statvfs (point, &(struct statvfs){ 0 });
  return !vmctl_wait_readable (vmctl_jail_get_exit_fd (view), 0, NULL, NULL)
         || vmctl_jail_fail (view, error);
}

static gboolean
run (Ledger *ledger, const VmctlShare *share, const char *point, char **command, int *status,
     GError **error)
{
  vmctl_autofd int ours = -1;
  vmctl_autofd int views = -1;

  if (!vmctl_pipe (&ours, &views, error))
    return FALSE;

  Reports reports = { ledger, share, ours, point };
  GThread *reader = g_thread_new ("reports", read_reports, &reports);
  gboolean done = run_in_view (share, ledger->dir, views, point, command, status, error);

  vmctl_close (&views);
  g_thread_join (reader);
  return done;
}

static gboolean
take_events (Ledger *ledger, VmctlStore *words_store, const char *path, GError **error)
{
  g_autofree char *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, error))
    return FALSE;
  g_ptr_array_unref (ledger->record.denied);
  g_ptr_array_unref (ledger->record.failures);

  NetUse *use = net_use_new (ledger);
  char *rest = text;

  net_use_keep_words (use, words_store);
  for (const char *line = NULL; *error == NULL && *(line = strsep (&rest, "\n")) != '\0';)
    {
      g_autoptr (VmctlEvent) event =
          vmctl_value_parse (&vmctl_event_type, line, strlen (line), error);

      if (event != NULL)
        net_use_note (use, event);
    }
  net_use_flush (use);
  net_use_free (use);
  return *error == NULL;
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
  VmctlLayerFacts facts = { .template = (char *) LAYER };

  return g_file_test (path, G_FILE_TEST_EXISTS)
                 || (write_disk (dir, error)
                     && vmctl_value_save (&vmctl_layer_facts_type, &facts, path, error))
             ? vmctl_layer_open (store, LAYER, error)
             : NULL;
}

static gboolean
furnish_home (VmctlStore *store, const VmctlDefinition *definition, const VmctlShare *share,
              const char *home, GError **error)
{
  g_autoptr (VmctlLayer) image = open_image (store, error);
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();

  vmctl_pnpm_keep_store_at_home (network);
  if (image == NULL || !vmctl_guest_git_prepare (store, definition, share, image, network, error))
    return FALSE;
  VMCTL_FOREACH (VmctlGuestFile, file, network->files)
    {
      g_autofree char *path = vmctl_path (home, file->path + strlen (VMCTL_GUEST_HOME));
      g_autoptr (GString) text = g_string_new (file->content);

      g_string_replace (text, VMCTL_GUEST_HOME, home, 0);
      if (!vmctl_write_file (path, text->str, -1, error))
        return FALSE;
    }
  return TRUE;
}

static VmctlRecord *
make_record (const VmctlSessionStart *who, const char *id, const char *parent,
             VmctlRecorded settings)
{
  g_autofree char *now = vmctl_timestamp_now ();

  if (settings.name == NULL)
    settings.name = id;
  return vmctl_record_copy (
      &(VmctlRecord){ { id, settings, .parent = parent, .layer = LAYER, .started = now,
                        .user = who->user, .machine = who->machine, .version = who->version } });
}

/* In the supervisor's order. */
static VmctlLog *
open_record (VmctlStore *store, const char *dir, VmctlShare *share, VmctlRecord *record,
             VmctlStoredRequest *request, const VmctlMandate *mandate, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlLayer) layer = open_image (store, error);
  g_autoptr (VmctlImageDigests) image =
      layer != NULL ? vmctl_seal_describe_image (layer, error) : NULL;
  VmctlLog *log = image != NULL && write_disk (dir, error)
                          && vmctl_session_save_request (dir, request, error)
                          && vmctl_share_prepare (share, dir, NULL, error)
                      ? vmctl_log_new (path, error)
                      : NULL;

  if (log == NULL)
    return NULL;
  vmctl_session_tie_files (&record->start, share, request);
  if (!forwarding_start (&(Ledger){ dir, *record, log }, store, mandate, error))
    return NULL;
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_START, .start = record->start });
  if (vmctl_session_save (dir, record, error))
    vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_IMAGE, .image = *image });
  else
    g_clear_pointer (&log, vmctl_log_free);
  return log;
}

static gboolean
end_session (VmctlStore *store, const char *dir, VmctlLog *log, VmctlRecord *record,
             const char *agent, int status, GError **error)
{
  record->end =
      (VmctlSessionEnd){ VMCTL_END_EXIT, VMCTL_SOME (WEXITSTATUS (status)), VMCTL_SOME (TRUE) };
  return vmctl_changes_seal (dir, NULL, error) && vmctl_held_list (store, dir, NULL, error)
         && vmctl_session_seal (store, dir, log, record, agent, error);
}

static gboolean
run_session (const VmctlSessionStart *who, const VmctlRequest *request, const char *point,
             int *status, GError **error)
{
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlDefinition) definition = vmctl_request_resolve (store, request, error);
  g_autoptr (GPtrArray) secrets =
      definition != NULL ? vmctl_credentials_gather (store, definition, NULL, error) : NULL;
  g_autoptr (VmctlShare) share =
      secrets != NULL ? vmctl_share_from_spec (store, &definition->spec, error) : NULL;
  g_autoptr (VmctlNetwork) network =
      share != NULL ? vmctl_network_from_settings (store, NULL, definition->settings,
                                                   &definition->spec, FALSE, error)
                    : NULL;
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_autofree char *id = NULL;
  g_autofree char *agent = NULL;
  vmctl_autofd int lock =
      network != NULL && vmctl_signing_settle (store, definition, share, &agent, NULL, error)
          ? vmctl_lock_new_dir (sessions, 0, &id, error)
          : -1;

  if (lock < 0)
    return FALSE;

  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autoptr (VmctlRecord) record =
      make_record (who, id, request->parent, definition->spec.recorded);
  g_autoptr (VmctlStoredRequest) kept =
      vmctl_resume_describe_request (request, definition, share->project);

  g_strfreev (record->start.loosened);
  record->start.loosened = vmctl_loosened_at_start (store, request, definition, network);
  vmctl_masking_note_secrets (kept, secrets);
  store->progress.func = print_notice;
  share->mappable = TRUE;
  vmctl_session_announce_share (store, share, request->parent);
  if (g_getenv ("GUEST_HOME") != NULL
      && !furnish_home (store, definition, share, g_getenv ("GUEST_HOME"), error))
    return FALSE;

  VmctlLog *log = open_record (store, dir, share, record, kept, network->gateway.mandate, error);
  Ledger ledger = { dir, *record, log };
  g_autoptr (VmctlInheritance) inheritance =
      log != NULL ? vmctl_inheritance_new (store, request->parent, dir, share, NULL, error) : NULL;

  if (inheritance != NULL)
    vmctl_inheritance_confirm (inheritance);

  const char *events = g_getenv ("NETWORK_EVENTS");
  gboolean done =
      inheritance != NULL && run (&ledger, share, point, request->command, status, error)
      && (events == NULL
          || take_events (&ledger, definition->spec.no_record ? NULL : store, events, error));

  forwarding_account (&ledger);
  *record = ledger.record;
  done = done
         && (WIFSIGNALED (*status) || end_session (store, dir, log, record, agent, *status, error));
  forwarding_finish (&ledger);
  g_clear_pointer (&log, vmctl_log_free);
  return done;
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  int status = 0;
  const char *parent = NULL;
  int i = 2;

  for (; i < argc && strchr (argv[i], '=') != NULL; i++)
    {
      char *key = strsep (&argv[i], "=");

      if (g_str_equal (key, "resume"))
        {
          parent = argv[i];
          continue;
        }
      g_ptr_array_add (options, key);
      g_ptr_array_add (options, argv[i]);
    }
  /* Before the namespace, in which the user has another id. */
  g_autoptr (VmctlSessionStart) who = vmctl_session_start_new ();

  vmctl_log_identify (who);
  if (i + 1 < argc && enter_namespace (&error)
      && run_session (
          who, &(VmctlRequest){ .options = options, .command = argv + i + 1, .parent = parent },
          argv[1], &status, &error))
    return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  g_printerr ("%s\n", error != NULL ? error->message : "a command is missing");
  return VMCTL_EXIT_FAILURE;
}
