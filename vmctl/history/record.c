/* Saves and loads sessions' records. */
#include "history/record.h"

#include "base/error.h"
#include "base/files.h"
#include "base/lock.h"
#include "history/stored.h"
#include "project/changes.h"
#include "project/held-notes.h"
#include "project/layout.h"
#include "store/checked.h"
#include "store/layer.h"

char *
vmctl_session_dir (VmctlStore *store, const char *id)
{
  return vmctl_path (store->data, "sessions", id);
}

gboolean
vmctl_session_has_file (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

gboolean
vmctl_session_save (const char *dir, const VmctlRecord *record, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);

  return vmctl_value_save_checked (&vmctl_record_type, record, path, NULL, error);
}

gboolean
vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error)
{
  g_autofree char *path = vmctl_path (store->data, "sessions", id, VMCTL_SESSION_PIN);

  return pinned ? vmctl_write_file (path, "", 0, error) : vmctl_remove_file (path, error);
}

/* What is wrong with a record that could be read, or NULL. */
static const char *
find_flaw (const char *dir, JsonObject *stored, const VmctlRecord *record)
{
  /* A state would let the file set the fields that only loading may, such as the folder. */
  if (record->state != VMCTL_SESSION_AS_STORED || record->start.settings.name == NULL)
    return "is damaged";
  if (record->check != NULL)
    return NULL;
  if (json_object_has_member (stored, VMCTL_SHARE_CHECK_KEY)
      || vmctl_session_has_file (dir, VMCTL_SHARE_SPARE_FILE))
    return "has lost its check";

  /* Only 0.1.0 wrote records with no check. Such a record is compared with the log instead. */
  g_autoptr (VmctlEvent) first = vmctl_log_read_first (dir, NULL);

  return first != NULL && first->type == VMCTL_EVENT_START
                 && !vmctl_value_equal (&vmctl_session_start_type, &first->start, &record->start)
             ? "disagrees with the session's log"
             : NULL;
}

static VmctlRecord *
read_record (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) stored = vmctl_json_load_checked (path, error);
  g_autoptr (VmctlRecord) record = vmctl_value_from_file (&vmctl_record_type, stored, path, error);
  const char *flaw = record != NULL ? find_flaw (dir, stored, record) : NULL;

  if (flaw != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s %s\n" VMCTL_JSON_DAMAGE_ADVICE, path, flaw);
  return g_steal_pointer (&record);
}

static VmctlRecord *
read_record_or_stand_in (const char *dir, gboolean is_locked, GError **error)
{
  g_autoptr (GError) failure = NULL;
  VmctlRecord *record = read_record (dir, &failure);

  /* A start may have written the record meanwhile, or a removal may have ended. */
  if (vmctl_error_is (failure, NOT_FOUND) && vmctl_stand_in_is_due (dir, is_locked))
    {
      g_clear_error (&failure);
      record = read_record (dir, &failure);
      if (vmctl_error_is (failure, NOT_FOUND) && vmctl_stand_in_is_due (dir, is_locked))
        {
          g_clear_error (&failure);
          g_set_error (&failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "%s/" VMCTL_SESSION_RECORD " is missing\n" VMCTL_JSON_DAMAGE_ADVICE, dir);
        }
    }
  if (vmctl_error_is (failure, NOT_FOUND) || vmctl_error_is (failure, NOT_DIRECTORY))
    return vmctl_fail_null (error, NOT_FOUND, "%s", failure->message);
  return record != NULL ? record : vmctl_stand_in_new (dir, failure);
}

VmctlRecord *
vmctl_session_load (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  /* The lock first: a session that ends between the two must not look crashed. */
  gboolean alive = vmctl_lock_dir_is_held (dir);
  VmctlRecord *record = read_record_or_stand_in (dir, alive, error);

  if (record == NULL)
    return NULL;

  VmctlEndReason reason = record->end.reason;

  record->state = alive && reason == VMCTL_END_NONE                       ? VMCTL_SESSION_RUNNING
                  : record->stand_in                                      ? VMCTL_SESSION_DAMAGED
                  : reason == VMCTL_END_NONE || reason == VMCTL_END_CRASH ? VMCTL_SESSION_CRASHED
                                                                          : VMCTL_SESSION_ENDED;
  record->pinned = vmctl_session_has_file (dir, VMCTL_SESSION_PIN);
  record->dir = g_steal_pointer (&dir);
  /* The id goes into paths, so it is the folder's name, whatever the file says. */
  g_free ((char *) record->start.id);
  record->start.id = g_strdup (id);
  return record;
}

gboolean
vmctl_session_check_record (const VmctlRecord *record, GError **error)
{
  if (record->newer)
    return vmctl_fail (error, NOT_SUPPORTED, "%s", record->damaged);
  return !record->stand_in
         || vmctl_fail (error, INVALID_DATA,
                        "%s\nMeanwhile the session is kept, and `vmctl session undo` and `apply` "
                        "can go on from what is intact.",
                        record->damaged);
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 ((*(VmctlRecord *const *) b)->start.started,
                    (*(VmctlRecord *const *) a)->start.started);
}

GPtrArray *
vmctl_session_list (VmctlStore *store)
{
  g_autofree char *dir = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (dir, "");
  GPtrArray *records = vmctl_list_new (&vmctl_record_type);

  for (GStrv id = ids; *id != NULL; id++)
    {
      VmctlRecord *record = vmctl_session_load (store, *id, NULL);

      if (record != NULL)
        g_ptr_array_add (records, record);
    }
  g_ptr_array_sort (records, newest_first);
  return records;
}

VmctlRecord *
vmctl_session_describe (VmctlStore *store, const VmctlRecord *record)
{
  VmctlRecord shown = *record;
  gboolean is_running = record->state == VMCTL_SESSION_RUNNING;
  g_autofree char *snapshot =
      record->start.layer != NULL ? vmctl_layer_dir (store, record->start.layer) : NULL;
  g_autoptr (VmctlSessionFiles) files = vmctl_session_files_new ();
  g_autoptr (GError) damage = NULL;

  if (!vmctl_session_check_files (record, &damage))
    {
      shown.damaged = g_strdelimit (damage->message, "\n", '\0');
      shown.state = is_running ? VMCTL_SESSION_RUNNING : VMCTL_SESSION_DAMAGED;
    }
  shown.size = vmctl_dir_usage (record->dir) + vmctl_changes_usage (record->dir);
  shown.waiting = vmctl_held_waits (record->dir);
  shown.files = files;
  files->disk = vmctl_path (record->dir, VMCTL_LAYER_DISK);
  files->clean_disk = snapshot != NULL ? vmctl_path (snapshot, VMCTL_LAYER_DISK) : NULL;
  files->log = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  if (record->start.display && is_running)
    files->display = vmctl_path (record->dir, VMCTL_SESSION_DISPLAY);
  return vmctl_record_copy (&shown);
}
