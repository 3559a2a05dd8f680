/* What a session changed in its project. */
#include "project/changes.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "evidence/log.h"
#include "evidence/risk-files.h"
#include "model/event.h"
#include "project/areas.h"
#include "project/flagging.h"
#include "project/held-notes.h"
#include "project/job.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/stored-share.h"
#include "store/file.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A digest reads this many bytes of large files. Further files count only by their size, so that a
 * session's end stays short. Seals depend on the number, so it can't change. */
#define DIGESTED_BYTES VMCTL_GIB

#define DROP_SECONDS 10
#define COPY_SIZE "size.json"
#define MAX_EXCLUDES_SIZE VMCTL_MIB

static gboolean
is_empty (const char *dir)
{
  return vmctl_manifest_file_size (dir, VMCTL_JOURNAL_ENTRIES) <= 0
         && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_NAMES) <= 0;
}

/* A copied session may come from anyone, so the folders that its share names must stay closed. */
static gboolean
is_original (const char *dir, const VmctlShare *share)
{
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);
  g_autofree char *identity = vmctl_folder_identity (fd);

  return g_strcmp0 (identity, share->kept_in) == 0;
}

gboolean
vmctl_changes_make_copy (const char *dir, const VmctlShare *share, GCancellable *cancellable,
                         GError **error)
{
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    {
      if (!g_strv_contains (vmctl_project_areas, area->name))
        continue;

      vmctl_autofd int source = vmctl_area_open (area);
      g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_COPY, area->name);

      if (source < 0)
        return vmctl_fail (error, FAILED, "%s has changed since it was checked", area->host);
      if (!vmctl_make_dir (path, error))
        return FALSE;
    }

  VmctlJob job = { dir, share, { VMCTL_JOB_COPY }, VMCTL_JOB_WRITES_WORK | VMCTL_JOB_READS_TARGET };
  g_autoptr (VmctlJobSummary) summary = vmctl_job_run (&job, cancellable, error);
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_COPY, COPY_SIZE);

  return summary != NULL
         && vmctl_value_save (&vmctl_copy_size_type, &(VmctlCopySize){ summary->copy_size }, path,
                              error);
}

/* The guest's own versions and a review's copy aren't needed once the journal holds all that
 * changed. What can't be removed, or not by the deadline, is removed with the session. */
static void
drop_copy (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_COPY);
  vmctl_autofd int copy = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  g_autofree char *held = vmctl_path (dir, VMCTL_SHARE_HELD);

  vmctl_remove_tree (held, NULL);
  if (copy < 0)
    return;

  g_autoptr (VmctlJail) jail = vmctl_jail_new ("removing the review's copy");

  vmctl_jail_add (jail, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
  vmctl_jail_bind_fd (jail, copy, VMCTL_JAIL_WORK);
  if (vmctl_jail_start (jail,
                        VMCTL_ARGV ("/bin/rm", "-rf", (VMCTL_JAIL_WORK "/" VMCTL_AREA_PROJECT),
                                    (VMCTL_JAIL_WORK "/" VMCTL_AREA_REPOSITORY),
                                    (VMCTL_JAIL_WORK "/" VMCTL_AREA_MEMORY)),
                        NULL)
      && vmctl_jail_wait (jail, vmctl_deadline (DROP_SECONDS), NULL, NULL))
    vmctl_remove_tree (path, NULL);
}

/* In microseconds. The share is stored once, before the guest starts, and its time is by the same
 * clock as those of the project's files. */
static gint64
find_start (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_FILE);
  struct stat status;

  return stat (path, &status) == 0
             ? status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000
             : 0;
}

/* What the user's git ignores in every repository, or NULL. */
static char *
read_excludes (const char *dir, const VmctlShare *share)
{
  GString *text = share != NULL && share->excludes_file != NULL && !vmctl_manifest_is_sealed (dir)
                          && is_original (dir, share)
                          && g_file_test (share->excludes_file, G_FILE_TEST_IS_REGULAR)
                      ? vmctl_read_file (share->excludes_file, MAX_EXCLUDES_SIZE, NULL)
                      : NULL;

  return text != NULL ? g_string_free (text, FALSE) : NULL;
}

static gboolean
seal (const char *dir, const VmctlShare *share, GCancellable *cancellable, GError **error)
{
  g_autofree char *own_path = vmctl_path (dir, VMCTL_SHARE_OWN_FILES);
  g_autoptr (GPtrArray) own_files = vmctl_list_new (&vmctl_own_file_type);
  g_autofree char *excludes = read_excludes (dir, share);
  VmctlJob job = { dir,
                   share,
                   { VMCTL_JOB_SEAL, .started = find_start (dir), .excludes = excludes },
                   VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK,
                   .lists[VMCTL_LINE_OWN_FILE] = own_files };
  vmctl_autofd int lock = vmctl_job_lock (dir, cancellable, error);
  g_autofree char *damage = lock >= 0 ? vmctl_job_describe_damage (&job, NULL) : NULL;

  if (lock < 0 || vmctl_manifest_is_sealed (dir))
    return lock >= 0;
  /* A seal would make what is left of the journal pass for the whole. */
  if (damage != NULL)
    return vmctl_fail (error, INVALID_DATA, "%s", damage);
  if (is_empty (dir))
    {
      drop_copy (dir);
      return vmctl_manifest_write (dir, FALSE, error);
    }

  g_autoptr (VmctlJobSummary) summary = vmctl_job_run (&job, cancellable, error);

  if (summary == NULL || (summary->holds && !vmctl_held_begin (dir, error))
      || !vmctl_manifest_write (dir, summary->changed, error))
    return FALSE;
  /* If this fails, later sessions merely hide the guest's own files like any other credentials. */
  if (own_files->len > 0)
    vmctl_value_save (&vmctl_own_files_type, &(VmctlOwnFiles){ share->project, own_files },
                      own_path, NULL);
  if (summary->whole)
    drop_copy (dir);
  return TRUE;
}

gboolean
vmctl_changes_seal (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_load_project (dir, NULL);
  g_autofree char *socket = vmctl_path (dir, VMCTL_SHARE_SOCKET);

  vmctl_remove_file (socket, NULL);
  return share == NULL || seal (dir, share, cancellable, error);
}

/* The log's seal has the journal's digest, so even an unsealed journal must then stay as it is. */
static gboolean
is_in_logs_seal (const char *dir)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_LOG_NAME);
  g_autoptr (VmctlEvent) last = vmctl_log_read_last (log);

  return last != NULL && last->type == VMCTL_EVENT_SEAL;
}

void
vmctl_changes_seal_late (const char *dir, GCancellable *cancellable)
{
  g_autoptr (VmctlShare) share = vmctl_manifest_is_sealed (dir) || is_in_logs_seal (dir)
                                     ? NULL
                                     : vmctl_share_load_project (dir, NULL);
  vmctl_autofd int work =
      share != NULL && is_original (dir, share) && !vmctl_lock_dir_is_held (dir)
          ? vmctl_share_open_work (dir, share, vmctl_share_find_area (share, VMCTL_AREA_PROJECT))
          : -1;

  /* A folder that is away may be back later. If sealing fails, the journal can still be read. */
  if (work >= 0)
    seal (dir, share, cancellable, NULL);
}

/* Runs @job, unless the journal is empty. Fails if the journal is damaged. */
static VmctlJobSummary *
read_journal (const VmctlJob *job, GCancellable *cancellable, GError **error)
{
  g_autofree char *damage = vmctl_job_describe_damage (job, NULL);
  g_autoptr (VmctlJobSummary) summary = NULL;

  if (damage == NULL)
    summary =
        is_empty (job->dir) ? vmctl_job_summary_new () : vmctl_job_run (job, cancellable, error);
  if (summary != NULL)
    damage = vmctl_job_describe_damage (job, summary);
  return damage == NULL
             ? g_steal_pointer (&summary)
             : vmctl_fail_null (error, INVALID_DATA,
                                "%s\nPut a backup of it back if there is one. `vmctl session undo` "
                                "restores what is intact, and names the rest.",
                                damage);
}

gboolean
vmctl_changes_list (VmctlStore *store, const char *dir, VmctlMask *mask, VmctlListing listing,
                    VmctlDiff *diff, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlShare) share = vmctl_share_load_project (dir, &failure);
  g_autoptr (GPtrArray) changes = vmctl_list_new (&vmctl_change_type);
  g_autoptr (GPtrArray) refs = vmctl_list_new (&vmctl_ref_move_type);
  g_autoptr (GPtrArray) commits = vmctl_list_new (&vmctl_commit_type);

  if (failure != NULL)
    return vmctl_fail (error, INVALID_DATA, "%s", failure->message);
  vmctl_changes_seal_late (dir, cancellable);

  g_autoptr (VmctlRisks) risks = share != NULL && !is_empty (dir)
                                     ? vmctl_risks_load (store, "project", error)
                                     : vmctl_risks_new ();

  if (risks == NULL)
    return FALSE;

  g_autofree char *excludes = read_excludes (dir, share);
  VmctlJob job = {
    dir,
    share,
    { VMCTL_JOB_DIFF, .started = find_start (dir), .excludes = excludes, .traits = risks->traits,
      .patches = (listing & VMCTL_LIST_PATCHES) != 0,
      .only_held = (listing & VMCTL_LIST_ONLY_HELD) != 0, .running = vmctl_lock_dir_is_held (dir),
      .mask = vmctl_mask_describe (mask) },
    share != NULL && is_original (dir, share) ? VMCTL_JOB_READS_WORK : 0,
    { [VMCTL_LINE_CHANGE] = changes, [VMCTL_LINE_REF] = refs, [VMCTL_LINE_COMMIT] = commits }
  };
  g_autoptr (VmctlJobSummary) summary =
      share != NULL ? read_journal (&job, cancellable, error) : vmctl_job_summary_new ();

  if (summary == NULL)
    return FALSE;
  vmctl_flagging_flag_changes (risks, changes);
  vmctl_held_mark (dir, changes);
  g_clear_pointer (&diff->commits, g_ptr_array_unref);
  diff->commits = vmctl_flagging_flag_commits (risks, commits);
  for (GStrv sentence = summary->unexamined; *sentence != NULL; sentence++)
    vmctl_strv_add (&diff->verdict.unexamined, *sentence);
  g_clear_pointer (&diff->project, g_ptr_array_unref);
  g_clear_pointer (&diff->refs, g_ptr_array_unref);
  diff->project = g_steal_pointer (&changes);
  diff->refs = g_steal_pointer (&refs);
  diff->index_entries = VMCTL_SOME (summary->index_entries);
  return TRUE;
}

gboolean
vmctl_changes_verify (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_load_project (dir, NULL);
  g_autoptr (VmctlJobSummary) summary =
      share != NULL
          ? read_journal (&(VmctlJob){ dir, share, { VMCTL_JOB_CHECK } }, cancellable, error)
          : NULL;

  return share == NULL || summary != NULL;
}

char *
vmctl_changes_digest (const char *dir, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autoptr (GString) parts = g_string_new (NULL);
  gint64 budget = DIGESTED_BYTES;

  vmctl_changes_seal_late (dir, NULL);

  g_auto (GStrv) names = vmctl_list_dir (journal, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (journal, *name);
      gint64 size = vmctl_manifest_file_size (dir, *name);
      gboolean is_read = g_str_equal (*name, VMCTL_JOURNAL_ENTRIES) || size <= budget;

      if (size <= 0)
        continue;

      g_autofree char *digest = is_read ? vmctl_digest_file (path, error) : g_strdup ("");

      if (digest == NULL)
        return NULL;
      budget -= is_read ? size : 0;
      g_string_append_printf (parts, "%s %" G_GINT64_FORMAT " %s\n", *name, size, digest);
    }
  return vmctl_digest (parts->str, parts->len);
}

gboolean
vmctl_changes_exist (const char *dir)
{
  return vmctl_manifest_is_sealed (dir) ? !vmctl_manifest_says_unchanged (dir) : !is_empty (dir);
}

gboolean
vmctl_changes_may_stand (const char *dir, const VmctlShare *share)
{
  return vmctl_changes_exist (dir) && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_UNDONE) < 0
         && (share == NULL || share->mode != VMCTL_SHARE_REVIEW
             || vmctl_manifest_file_size (dir, VMCTL_JOURNAL_APPLIED) >= 0);
}

gboolean
vmctl_changes_are_unapplied (const char *dir)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlShare) share =
      vmctl_changes_exist (dir) ? vmctl_share_load_project (dir, &failure) : NULL;

  return (failure != NULL || (share != NULL && share->mode == VMCTL_SHARE_REVIEW))
         && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_APPLIED) <= 0;
}

gboolean
vmctl_changes_are_incomplete (const char *dir)
{
  g_autoptr (GPtrArray) damaged = vmctl_manifest_find_damage (dir, NULL);

  return damaged->len > 0;
}

gint64
vmctl_changes_age_of_versions (const char *dir)
{
  g_autofree char *path =
      vmctl_path (dir, VMCTL_SHARE_JOURNAL, VMCTL_JOURNAL_REPLACED, VMCTL_JOURNAL_ENTRIES);
  struct stat status;

  return lstat (path, &status) == 0 && status.st_size > 0 ? time (NULL) - status.st_mtime
                                                          : G_MAXINT64;
}

gint64
vmctl_changes_usage (const char *dir)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autofree char *replaced = vmctl_path (journal, VMCTL_JOURNAL_REPLACED);
  g_autofree char *size = vmctl_path (dir, VMCTL_SHARE_COPY, COPY_SIZE);
  g_autoptr (VmctlCopySize) copy = vmctl_value_load (&vmctl_copy_size_type, size, NULL);

  return vmctl_dir_usage (journal) + vmctl_dir_usage (replaced) + (copy != NULL ? copy->bytes : 0);
}
