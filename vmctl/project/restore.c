/* Has vmctl-journal undo, redo or apply, and puts its answers into words. */
#include "project/restore.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "project/changes.h"
#include "project/job.h"
#include "project/journal/conflicts.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/plan.h"

/* A conflict's detail goes between the two parts. */
static const struct
{
  const char *conflict;
  const char *why;
  const char *advice;
} reasons[] = {
  { VMCTL_CONFLICT_CHANGED, "it was changed outside this session" },
  { VMCTL_CONFLICT_LATER, "it was changed or moved by the later session", "; undo that one first" },
  { VMCTL_CONFLICT_HIDDEN, "it is a hidden file, which is never touched" },
  { VMCTL_CONFLICT_NOT_KEPT,
    "that version was too large to keep, or was replaced before the session ended" },
  { VMCTL_CONFLICT_DAMAGED, "what the journal held of it is damaged" },
  { VMCTL_CONFLICT_NOT_SAVED, "no copy of it could be saved first:",
    "; make room on vmctl's disk, or move the file out of the project, and run this again" },
  { VMCTL_CONFLICT_NOT_WRITTEN,
    "it could not be changed:", "; put that right, and run this again" },
  { VMCTL_CONFLICT_NOT_EMPTY, "it is a folder that holds other files" },
  { VMCTL_CONFLICT_RENAMED, "it was renamed, and its other name has a conflict" },
  { VMCTL_CONFLICT_NO_FOLDER, "something that is no folder is in its way" },
  { VMCTL_CONFLICT_REPOSITORY,
    "the session made this repository, and there is work in it from outside the session" },
  { VMCTL_CONFLICT_LOCKED, "git is at work in this repository, or has left a .lock file" },
  { VMCTL_CONFLICT_MOVED, "it was changed outside this session too" },
  { VMCTL_CONFLICT_COMMITTED, "HEAD is now at a commit that differs in what the session staged",
    "; if you have switched branches, switch back" },
  { VMCTL_CONFLICT_CHECKED_OUT, "it has been checked out, or is being rebased",
    "; leave it first" },
  { VMCTL_CONFLICT_CLASH, "git can't have it beside a name that was added outside this session" },
  { VMCTL_CONFLICT_NO_OBJECTS, "the repository no longer has all the objects that this needs" },
  { VMCTL_CONFLICT_WRECKED,
    "the session left this repository unreadable, and it has changed since" },
  { VMCTL_CONFLICT_UNREADABLE,
    "the repository was changed outside this session, and the git on your PATH can't read it" },
  { VMCTL_CONFLICT_OUTDATED, "git has repacked the refs, and this session's older journal does not "
                             "have what they were; `git reflog` may" },
  { VMCTL_CONFLICT_REFUSED, "it could not be moved:" },
};

static void
explain (JsonObject *line)
{
  const char *conflict = vmctl_json_string (line, "conflict");
  const char *detail = vmctl_json_string (line, "detail");

  for (gsize i = 0; i < G_N_ELEMENTS (reasons); i++)
    if (g_str_equal (conflict, reasons[i].conflict))
      {
        const char *why = reasons[i].why;
        gboolean expects_detail =
            g_str_has_suffix (why, ":") || g_str_equal (conflict, VMCTL_CONFLICT_LATER);
        g_autofree char *text = g_strconcat (why,
                                             detail == NULL   ? ""
                                             : expects_detail ? " "
                                                              : ": ",
                                             detail != NULL ? detail : "", reasons[i].advice, NULL);

        json_object_set_string_member (line, "why", text);
      }
  json_object_remove_member (line, "detail");
}

static void
sort_step (JsonObject *result, JsonObject *line)
{
  gboolean is_conflict = vmctl_json_string (line, "conflict") != NULL;

  if (is_conflict)
    explain (line);
  if (vmctl_json_bool (line, "keeps_edit"))
    json_array_add_object_element (vmctl_json_array (result, "kept"), json_object_ref (line));
  json_object_remove_member (line, "keeps_edit");
  if (is_conflict || json_object_has_member (line, "action"))
    json_array_add_object_element (vmctl_json_array (result, is_conflict ? "conflicts" : "changed"),
                                   json_object_ref (line));
}

void
vmctl_changes_add_damage (JsonObject *result, const char *damage)
{
  JsonObject *conflict = vmctl_json_new ("path", ".");

  json_object_set_string_member (conflict, "conflict", VMCTL_CONFLICT_DAMAGED);
  vmctl_json_set_bytes (conflict, "why", damage);
  json_array_add_object_element (vmctl_json_array (result, "conflicts"), conflict);
}

static JsonObject *
make_result (const VmctlJob *job, JsonObject *output)
{
  JsonObject *result = json_object_new ();
  g_autoptr (JsonArray) steps = vmctl_job_show (job, output, "step");
  g_autofree char *damage = vmctl_job_describe_damage (job, output);

  for (const char *const *key = VMCTL_ARGV ("changed", "conflicts", "kept"); *key != NULL; key++)
    json_object_set_array_member (result, *key, json_array_new ());
  json_object_set_array_member (result, "refs", vmctl_job_show (job, output, "ref"));
  json_object_set_array_member (result, "branches", vmctl_job_show (job, output, "branch"));
  json_object_set_array_member (result, "dropped", vmctl_job_show (job, output, "dropped"));
  if (damage != NULL)
    vmctl_changes_add_damage (result, damage);
  for (guint i = 0; i < json_array_get_length (steps); i++)
    sort_step (result, json_array_get_object_element (steps, i));
  return result;
}

JsonObject *
vmctl_changes_restore (const char *dir, JsonObject *plan, JsonObject *request,
                       GCancellable *cancellable, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autoptr (GPtrArray) later = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  JsonArray *sessions = vmctl_json_array (request, "later");

  for (guint i = 0; i < json_array_get_length (sessions); i++)
    g_ptr_array_add (later,
                     vmctl_json_dup_bytes (json_array_get_object_element (sessions, i), "dir"));

  VmctlJob job = { dir, plan, request,
                   VMCTL_JOB_READS_WORK
                       | (vmctl_json_bool (request, "dry_run")
                              ? VMCTL_JOB_READS_TARGET
                              : VMCTL_JOB_WRITES_JOURNAL | VMCTL_JOB_WRITES_TARGET),
                   (const char *const *) later->pdata };

  if (!g_file_test (journal, G_FILE_TEST_IS_DIR))
    return vmctl_fail_null (error, INVALID_DATA,
                            "the session's journal is missing, so its changes are not known\nIf "
                            "there is a backup of %s, put it back.",
                            journal);
  /* It is only a convenience here, and a full disk must not stand in the way of an undo. */
  vmctl_changes_seal_late (dir, cancellable);
  json_object_set_string_member (request, "job", "restore");
  json_object_set_boolean_member (request, "review", vmctl_share_has_mode (plan, "review"));

  vmctl_autofd int lock = vmctl_job_lock (dir, cancellable, error);
  g_autoptr (JsonObject) output = lock >= 0 ? vmctl_job_run (&job, cancellable, error) : NULL;

  return output != NULL ? make_result (&job, output) : NULL;
}

JsonArray *
vmctl_changes_versions (const char *dir, JsonObject *plan, const char *folder,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "versions");
  VmctlJob job = { dir, plan, request, .output = folder };
  vmctl_autofd int lock = vmctl_job_lock (dir, cancellable, error);
  g_autoptr (JsonObject) output = lock >= 0 ? vmctl_job_run (&job, cancellable, error) : NULL;
  g_autofree char *damage = output != NULL ? vmctl_job_describe_damage (&job, output) : NULL;

  if (damage != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s\n%s", damage,
                            folder != NULL
                                ? "The versions that are intact have been written."
                                : "With --output, the versions that are intact are still written.");
  return output != NULL ? vmctl_job_show (&job, output, "version") : NULL;
}
