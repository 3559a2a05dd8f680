/* What a session changed in its project. */
#include "project/changes.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/units.h"
#include "evidence/log.h"
#include "evidence/risk.h"
#include "project/job.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/own-files.h"
#include "project/plan.h"
#include "project/share.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Of large files. Those beyond it count by their size, so that a session's end stays short.
 * Seals depend on it, so it can't change. */
#define DIGESTED_BYTES VMCTL_GIB

#define DROP_SECONDS 10
#define COPY_SIZE "size.json"

static gboolean
is_empty (const char *dir)
{
  return vmctl_manifest_file_size (dir, VMCTL_JOURNAL_ENTRIES) <= 0
         && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_NAMES) <= 0;
}

/* A copy may be anyone's, so the folders that its plan names are not to be opened. */
static gboolean
is_original (const char *dir, JsonObject *plan)
{
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);
  g_autofree char *identity = vmctl_folder_identity (fd);

  return g_strcmp0 (identity, vmctl_json_string (plan, "kept_in")) == 0;
}

gboolean
vmctl_changes_make_copy (const char *dir, JsonObject *plan, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "copy");

  for (const char *const *area = VMCTL_ARGV (VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY);
       *area != NULL; area++)
    {
      JsonObject *folder = vmctl_share_folder (plan, *area);
      vmctl_autofd int source = folder != NULL ? vmctl_share_open_folder (folder) : -1;
      g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_COPY, *area);

      if (folder != NULL && source < 0)
        return vmctl_fail (error, FAILED, "%s has changed since it was checked",
                           vmctl_json_string (folder, "host"));
      if (folder != NULL && !vmctl_make_dir (path, error))
        return FALSE;
    }

  VmctlJob job = { dir, plan, request, VMCTL_JOB_WRITES_WORK | VMCTL_JOB_READS_TARGET };
  g_autoptr (JsonObject) output = vmctl_job_run (&job, cancellable, error);
  g_autofree char *size = vmctl_path (dir, VMCTL_SHARE_COPY, COPY_SIZE);

  return output != NULL
         && vmctl_json_save (json_array_get_object_element (vmctl_job_lines (output, "size"), 0),
                             size, error);
}

/* A review's copy is needed no more once the journal holds all that changed. What is left of a huge
 * one at the deadline goes with the session. */
static void
drop_copy (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_COPY);
  vmctl_autofd int copy = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  if (copy < 0)
    return;

  g_autoptr (VmctlJail) jail = vmctl_jail_new ("removing the review's copy");

  vmctl_jail_add (jail, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
  vmctl_jail_bind_fd (jail, copy, VMCTL_JAIL_WORK);
  if (vmctl_jail_start (jail,
                        VMCTL_ARGV ("/bin/rm", "-rf", (VMCTL_JAIL_WORK "/" VMCTL_AREA_PROJECT),
                                    (VMCTL_JAIL_WORK "/" VMCTL_AREA_REPOSITORY)),
                        NULL)
      && vmctl_jail_wait (jail, vmctl_deadline (DROP_SECONDS), NULL, NULL))
    vmctl_remove_tree (path, NULL);
}

static gboolean
seal (const char *dir, JsonObject *plan, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "seal");
  VmctlJob job = { dir, plan, request, VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_READS_WORK };
  vmctl_autofd int lock = vmctl_job_lock (dir, cancellable, error);
  g_autofree char *damage = lock >= 0 ? vmctl_job_describe_damage (&job, NULL) : NULL;

  if (lock < 0 || vmctl_manifest_is_sealed (dir))
    return lock >= 0;
  /* A seal would make what is left of it pass for the whole. */
  if (damage != NULL)
    return vmctl_fail (error, INVALID_DATA, "%s", damage);
  if (is_empty (dir))
    {
      drop_copy (dir);
      return vmctl_manifest_write (dir, FALSE, error);
    }

  g_autoptr (JsonObject) output = vmctl_job_run (&job, cancellable, error);
  JsonArray *lines = output != NULL ? vmctl_job_lines (output, "seal") : NULL;
  JsonObject *result = lines != NULL && json_array_get_length (lines) > 0
                           ? json_array_get_object_element (lines, 0)
                           : NULL;

  if (output == NULL || !vmctl_manifest_write (dir, vmctl_json_bool (result, "changed"), error))
    return FALSE;
  vmctl_own_files_save (dir, plan, vmctl_job_lines (output, "own"));
  if (vmctl_json_bool (result, "whole"))
    drop_copy (dir);
  return TRUE;
}

gboolean
vmctl_changes_seal (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);

  return plan == NULL || seal (dir, plan, cancellable, error);
}

/* The log's seal holds the journal as it was then, sealed or not. */
static gboolean
is_in_logs_seal (const char *dir)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_LOG_NAME);
  g_autoptr (JsonObject) last = vmctl_log_read_last (log);

  return g_strcmp0 (vmctl_json_string (last, "type"), "seal") == 0;
}

void
vmctl_changes_seal_late (const char *dir, GCancellable *cancellable)
{
  g_autoptr (JsonObject) plan = vmctl_manifest_is_sealed (dir) || is_in_logs_seal (dir)
                                    ? NULL
                                    : vmctl_changes_load_plan (dir, NULL);
  vmctl_autofd int work =
      plan != NULL && is_original (dir, plan) && !vmctl_lock_dir_is_held (dir)
          ? vmctl_share_open_work (dir, plan, vmctl_share_folder (plan, VMCTL_AREA_PROJECT))
          : -1;

  /* A folder that is away may be back later. With no room to seal it, it can still be read. */
  if (work >= 0)
    seal (dir, plan, cancellable, NULL);
}

/* Fails if the journal is damaged. An empty one needs no jail. */
static JsonObject *
read_journal (const VmctlJob *job, GCancellable *cancellable, GError **error)
{
  g_autofree char *damage = vmctl_job_describe_damage (job, NULL);
  g_autoptr (JsonObject) output = damage != NULL        ? NULL
                                  : is_empty (job->dir) ? json_object_new ()
                                                        : vmctl_job_run (job, cancellable, error);

  if (output != NULL)
    damage = vmctl_job_describe_damage (job, output);
  return damage == NULL
             ? g_steal_pointer (&output)
             : vmctl_fail_null (error, INVALID_DATA,
                                "%s\nPut a backup of it back if there is one. `vmctl session undo` "
                                "restores what is intact, and names the rest.",
                                damage);
}

static void
flag_changes (VmctlRisks *risks, JsonArray *changes)
{
  for (guint i = 0; i < json_array_get_length (changes); i++)
    {
      JsonObject *change = json_array_get_object_element (changes, i);
      g_auto (GStrv) traits = vmctl_json_dup_strv (change, "traits");

      json_object_remove_member (change, "traits");
      vmctl_risks_flag (risks, change, (const char *const *) traits);
    }
}

gboolean
vmctl_changes_list (VmctlStore *store, const char *dir, VmctlMask *mask, gboolean patches,
                    JsonObject *result, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, &failure);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "diff");
  VmctlJob job = { dir, plan, request,
                   plan != NULL && is_original (dir, plan) ? VMCTL_JOB_READS_WORK : 0 };
  gint64 staged = 0;

  if (failure != NULL)
    return vmctl_fail (error, INVALID_DATA, "%s", failure->message);
  vmctl_changes_seal_late (dir, cancellable);
  json_object_set_boolean_member (request, "patches", patches);
  json_object_set_object_member (request, "mask", json_object_ref (vmctl_mask_describe (mask)));
  json_object_set_boolean_member (request, "running", vmctl_lock_dir_is_held (dir));

  g_autoptr (JsonObject) output =
      plan != NULL ? read_journal (&job, cancellable, error) : json_object_new ();
  g_autoptr (JsonArray) changes = output != NULL ? vmctl_job_show (&job, output, "change") : NULL;
  gboolean has_any = changes != NULL && json_array_get_length (changes) > 0;
  g_autoptr (VmctlRisks) risks = has_any ? vmctl_risks_load (store, "project", error) : NULL;

  if (changes == NULL || (has_any && risks == NULL))
    return FALSE;
  flag_changes (risks, changes);
  for (guint i = 0; i < json_array_get_length (vmctl_job_lines (output, "index")); i++)
    staged += vmctl_json_int (json_array_get_object_element (vmctl_job_lines (output, "index"), i),
                              "entries");
  json_object_set_array_member (result, "project", g_steal_pointer (&changes));
  json_object_set_array_member (result, "refs", vmctl_job_show (&job, output, "ref"));
  json_object_set_int_member (result, "index_entries", staged);
  return TRUE;
}

gboolean
vmctl_changes_verify (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "check");
  g_autoptr (JsonObject) output =
      plan != NULL ? read_journal (&(VmctlJob){ dir, plan, request }, cancellable, error) : NULL;

  return plan == NULL || output != NULL;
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
vmctl_changes_may_stand (const char *dir, JsonObject *plan)
{
  return vmctl_changes_exist (dir) && vmctl_manifest_file_size (dir, VMCTL_JOURNAL_UNDONE) < 0
         && (!vmctl_share_has_mode (plan, "review")
             || vmctl_manifest_file_size (dir, VMCTL_JOURNAL_APPLIED) >= 0);
}

gboolean
vmctl_changes_are_unapplied (const char *dir)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan =
      vmctl_changes_exist (dir) ? vmctl_changes_load_plan (dir, &failure) : NULL;

  return (failure != NULL || vmctl_share_has_mode (plan, "review"))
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
  g_autoptr (JsonObject) copy = vmctl_json_load (size, NULL);

  return vmctl_dir_usage (journal) + vmctl_dir_usage (replaced) + vmctl_json_int (copy, "bytes");
}
