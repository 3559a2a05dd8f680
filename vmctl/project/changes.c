/* Runs vmctl-journal, and turns its lines into results. */
#include "project/changes.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/risk.h"
#include "base/units.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/share.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Of large files. Those beyond it count by their size, so that a session's end stays short.
 * Seals depend on it, so it can't change. */
#define DIGESTED_BYTES VMCTL_GIB

#define DROP_SECONDS 10
#define COPY_SIZE "size.json"

typedef enum
{
  WRITES_JOURNAL = 1 << 0,
  READS_WORK = 1 << 1,
  WRITES_WORK = 1 << 2,
  READS_TARGET = 1 << 3,
  WRITES_TARGET = 1 << 4,
} Access;

static const struct
{
  const char *conflict;
  const char *why;
} reasons[] = {
  { "changed", "it was changed outside this session" },
  { "hidden", "it is a hidden file, which is never touched" },
  { "not-kept", "that version was too large to keep, or was replaced before the session ended" },
  { "not-empty", "it is a folder that holds other files" },
  { "renamed", "it was renamed, and its other name has a conflict" },
  { "no-folder", "something that is no folder is in its way" },
  { "repository", "git's refs and index change all or none, and this repository was changed "
                  "outside this session" },
  { "locked", "git is at work in this repository, or has left a .lock file" },
};

static gint64
journal_file_size (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, name);
  struct stat status;

  return lstat (path, &status) == 0 && S_ISREG (status.st_mode) ? status.st_size : -1;
}

static gboolean
is_empty (const char *dir)
{
  return journal_file_size (dir, VMCTL_JOURNAL_ENTRIES) <= 0;
}

/* A copy may be anyone's, so the folders that its plan names are not to be opened. */
static gboolean
is_original (const char *dir, JsonObject *plan)
{
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);
  g_autofree char *identity = vmctl_folder_identity (fd);

  return g_strcmp0 (identity, vmctl_json_string (plan, "kept_in")) == 0;
}

static JsonArray *
read_lines (int fd, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, error);
  g_autoptr (JsonArray) lines = json_array_new ();

  if (file == NULL)
    return NULL;
  for (gsize at = 0, size = g_mapped_file_get_length (file); at < size;)
    {
      const char *text = g_mapped_file_get_contents (file) + at;
      const char *end = memchr (text, '\n', size - at);
      JsonObject *line = vmctl_json_parse (text, end != NULL ? (gsize) (end - text) : 0, error);
      g_autofree char *failure = vmctl_json_dup_bytes (line, "error");

      if (line != NULL)
        json_array_add_object_element (lines, line);
      if (failure != NULL)
        g_set_error_literal (error, G_IO_ERROR, (int) vmctl_json_int (line, "code"), failure);
      if (line == NULL || failure != NULL)
        return NULL;
      at += (gsize) (end - text) + 1;
    }
  return g_steal_pointer (&lines);
}

/* A folder that is gone, or is another one now, is left out. */
static void
bind_folders (VmctlJail *jail, const char *dir, JsonObject *plan, Access access)
{
  vmctl_jail_add (jail, "--dir", VMCTL_JAIL_WORK, "--dir", VMCTL_JAIL_TARGET, NULL);
  for (const char *const *area = VMCTL_ARGV (VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY);
       *area != NULL; area++)
    {
      JsonObject *folder = vmctl_share_folder (plan, *area);
      vmctl_autofd int work = folder != NULL && (access & (READS_WORK | WRITES_WORK))
                                  ? vmctl_share_open_work (dir, plan, folder)
                                  : -1;
      vmctl_autofd int target = folder != NULL && (access & (READS_TARGET | WRITES_TARGET))
                                    ? vmctl_share_open_folder (folder)
                                    : -1;

      if (work >= 0)
        vmctl_share_bind (jail, work, VMCTL_JAIL_WORK, *area, (access & WRITES_WORK) != 0);
      if (target >= 0)
        vmctl_share_bind (jail, target, VMCTL_JAIL_TARGET, *area, (access & WRITES_TARGET) != 0);
    }
}

static JsonArray *
run_job (const char *dir, JsonObject *plan, JsonObject *request, Access access,
         GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("reading the project's journal");
  vmctl_autofd int output = memfd_create ("vmctl-journal", MFD_CLOEXEC);

  json_object_set_int_member (request, "format", 1);

  g_autofree char *text = vmctl_json_print (request, FALSE);

  if (!vmctl_share_furnish (jail, dir, plan, (access & WRITES_JOURNAL) != 0, error))
    return NULL;
  vmctl_jail_add_file (jail, VMCTL_JAIL_REQUEST, text, -1);
  bind_folders (jail, dir, plan, access);
  vmctl_jail_set_stdout (jail, output);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-journal"), error)
                 && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error)
             ? read_lines (output, error)
             : NULL;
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

  g_autoptr (JsonArray) lines =
      run_job (dir, plan, request, WRITES_WORK | READS_TARGET, cancellable, error);
  g_autofree char *size = vmctl_path (dir, VMCTL_SHARE_COPY, COPY_SIZE);

  return lines != NULL && vmctl_json_save (json_array_get_object_element (lines, 0), size, error);
}

static int
lock_journal (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);

  return vmctl_lock_dir (journal, VMCTL_LOCK_WAIT, cancellable, error);
}

static gboolean
is_sealed (const char *dir)
{
  return journal_file_size (dir, VMCTL_JOURNAL_SEALED) >= 0;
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

gboolean
vmctl_changes_seal (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "seal");

  if (plan == NULL || is_sealed (dir))
    return TRUE;
  if (is_empty (dir))
    {
      drop_copy (dir);
      return TRUE;
    }

  vmctl_autofd int lock = lock_journal (dir, cancellable, error);
  vmctl_autofd int work =
      vmctl_share_open_work (dir, plan, vmctl_share_folder (plan, VMCTL_AREA_PROJECT));

  /* A folder that is away may be back later. */
  if (lock < 0 || is_sealed (dir) || work < 0)
    return lock >= 0;

  g_autoptr (JsonArray) lines =
      run_job (dir, plan, request, WRITES_JOURNAL | READS_WORK, cancellable, error);

  if (lines != NULL && json_array_get_length (lines) > 0
      && vmctl_json_bool (json_array_get_object_element (lines, 0), "whole"))
    drop_copy (dir);
  return lines != NULL;
}

static void
show_path (JsonObject *plan, JsonObject *line, const char *key)
{
  g_autofree char *path = vmctl_json_dup_bytes (line, key);
  g_autofree char *shown = vmctl_share_show_path (plan, path != NULL ? path : "");

  vmctl_json_set_bytes (line, key, shown);
}

JsonArray *
vmctl_changes_list (VmctlStore *store, const char *dir, gboolean patches, GCancellable *cancellable,
                    GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, &failure);
  g_autoptr (JsonObject) request = vmctl_json_new ("job", "diff");

  if (failure != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s", failure->message);
  if (plan == NULL || is_empty (dir))
    return json_array_new ();

  gboolean original = is_original (dir, plan);
  g_autoptr (VmctlRisks) risks = vmctl_risks_load (store, "project", error);

  /* With no room to seal it, it can still be read. */
  if (original && !vmctl_lock_dir_is_held (dir))
    vmctl_changes_seal (dir, cancellable, NULL);
  json_object_set_boolean_member (request, "patches", patches);

  JsonArray *changes =
      risks != NULL ? run_job (
          dir, plan, request,
          original && (!is_sealed (dir) || vmctl_share_has_mode (plan, "review")) ? READS_WORK : 0,
          cancellable, error)
                    : NULL;

  for (guint i = 0; changes != NULL && i < json_array_get_length (changes); i++)
    {
      JsonObject *change = json_array_get_object_element (changes, i);
      g_auto (GStrv) traits = vmctl_json_dup_strv (change, "traits");

      json_object_remove_member (change, "traits");
      show_path (plan, change, "path");
      if (json_object_has_member (change, "from"))
        show_path (plan, change, "from");
      vmctl_risks_flag (risks, change, (const char *const *) traits);
    }
  return changes;
}

char *
vmctl_changes_digest (const char *dir, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  g_autoptr (GString) parts = g_string_new (NULL);
  gint64 budget = DIGESTED_BYTES;

  if (plan != NULL && is_original (dir, plan) && !vmctl_lock_dir_is_held (dir))
    vmctl_changes_seal (dir, NULL, NULL);

  g_auto (GStrv) names = vmctl_list_dir (journal, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (journal, *name);
      gint64 size = journal_file_size (dir, *name);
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
  return !is_empty (dir) && journal_file_size (dir, VMCTL_JOURNAL_SEALED) != 0;
}

gboolean
vmctl_changes_are_unapplied (const char *dir)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan =
      vmctl_changes_exist (dir) ? vmctl_changes_load_plan (dir, &failure) : NULL;

  return (failure != NULL || vmctl_share_has_mode (plan, "review"))
         && journal_file_size (dir, VMCTL_JOURNAL_APPLIED) <= 0;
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

static void
sort_step (JsonObject *result, JsonObject *line)
{
  const char *conflict = vmctl_json_string (line, "conflict");

  for (gsize i = 0; i < G_N_ELEMENTS (reasons); i++)
    if (g_strcmp0 (conflict, reasons[i].conflict) == 0)
      json_object_set_string_member (line, "why", reasons[i].why);
  if (vmctl_json_bool (line, "keeps_edit"))
    json_array_add_object_element (vmctl_json_array (result, "kept"), json_object_ref (line));
  json_object_remove_member (line, "keeps_edit");
  if (conflict != NULL || json_object_has_member (line, "action"))
    json_array_add_object_element (
        vmctl_json_array (result, conflict != NULL ? "conflicts" : "changed"),
        json_object_ref (line));
}

JsonObject *
vmctl_changes_restore (const char *dir, JsonObject *plan, JsonObject *request,
                       GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) result = json_object_new ();

  for (const char *const *key = VMCTL_ARGV ("changed", "conflicts", "kept"); *key != NULL; key++)
    json_object_set_array_member (result, *key, json_array_new ());
  if (journal_file_size (dir, VMCTL_JOURNAL_ENTRIES) < 0)
    return g_steal_pointer (&result);
  /* It is only a convenience here, and a full disk must not stand in the way of an undo. */
  vmctl_changes_seal (dir, cancellable, NULL);
  json_object_set_string_member (request, "job", "restore");

  vmctl_autofd int lock = lock_journal (dir, cancellable, error);
  g_autoptr (JsonArray) lines =
      lock >= 0
          ? run_job (dir, plan, request,
                     WRITES_JOURNAL | READS_WORK
                         | (vmctl_json_bool (request, "dry_run") ? READS_TARGET : WRITES_TARGET),
                     cancellable, error)
          : NULL;

  for (guint i = 0; lines != NULL && i < json_array_get_length (lines); i++)
    {
      show_path (plan, json_array_get_object_element (lines, i), "path");
      sort_step (result, json_array_get_object_element (lines, i));
    }
  return lines != NULL ? g_steal_pointer (&result) : NULL;
}
