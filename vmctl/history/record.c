/* Sessions as they are kept. */
#include "history/record.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "evidence/log.h"
#include "history/stand-in.h"
#include "history/stored.h"
#include "project/changes.h"
#include "project/stored-plan.h"
#include "store/checked.h"
#include "store/layer.h"

#include <fcntl.h>
#include <stdio.h>

/* Takes the record's place when a removal begins, which tells what is left from damage. */
#define REMOVAL_MARK "removing"

char *
vmctl_session_dir (VmctlStore *store, const char *id)
{
  return vmctl_path (store->data, "sessions", id);
}

gboolean
vmctl_session_save (const char *dir, JsonObject *record, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);

  return vmctl_json_save_checked (record, path, error);
}

static gboolean
has_file (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* Only 0.1.0 wrote records with no check. Such a record is held to the log's first entry. */
static gboolean
accept_unchecked (const char *dir, const char *path, JsonObject *record, GError **error)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autoptr (JsonObject) start = vmctl_log_read_first (log, NULL);

  if (json_object_has_member (record, VMCTL_RECORD_PLAN_CHECK)
      || has_file (dir, VMCTL_SHARE_SPARE_PLAN))
    return vmctl_fail (error, INVALID_DATA, "%s has lost its check\n" VMCTL_JSON_DAMAGE_ADVICE,
                       path);
  return g_strcmp0 (vmctl_json_string (start, "type"), "start") != 0
         || vmctl_log_entry_agrees (start, record)
         || vmctl_fail (error, INVALID_DATA,
                        "%s disagrees with the session's log\n" VMCTL_JSON_DAMAGE_ADVICE, path);
}

static JsonObject *
read_record (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) record = vmctl_json_load_checked (path, error);

  return record != NULL
                 && (json_object_has_member (record, VMCTL_JSON_CHECK)
                     || accept_unchecked (dir, path, record, error))
             ? g_steal_pointer (&record)
             : NULL;
}

/* Whether @dir, which has no record, is what a start or a removal has left or is working on. */
static gboolean
is_unfinished (const char *dir, gboolean is_locked)
{
  return has_file (dir, REMOVAL_MARK) || !vmctl_stand_in_is_due (dir, is_locked);
}

static JsonObject *
read_record_or_stand_in (const char *dir, gboolean is_locked, GError **error)
{
  g_autoptr (GError) failure = NULL;
  JsonObject *record = read_record (dir, &failure);

  if (vmctl_error_is (failure, NOT_DIRECTORY)
      || (vmctl_error_is (failure, NOT_FOUND) && is_unfinished (dir, is_locked)))
    return vmctl_fail_null (error, NOT_FOUND, "%s", failure->message);
  /* A start may have written the record meanwhile, or a removal may have ended. */
  if (vmctl_error_is (failure, NOT_FOUND))
    {
      g_clear_error (&failure);
      record = read_record (dir, &failure);
    }
  if (vmctl_error_is (failure, NOT_FOUND))
    {
      if (is_unfinished (dir, is_locked))
        return vmctl_fail_null (error, NOT_FOUND, "%s", failure->message);
      g_clear_error (&failure);
      g_set_error (&failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "%s/" VMCTL_SESSION_RECORD " is missing\n" VMCTL_JSON_DAMAGE_ADVICE, dir);
    }
  return record != NULL ? record : vmctl_stand_in_new (dir, failure);
}

JsonObject *
vmctl_session_load (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  /* The lock first: a session that ends between the two must not look crashed. */
  gboolean alive = vmctl_lock_dir_is_held (dir);
  JsonObject *record = read_record_or_stand_in (dir, alive, error);

  if (record == NULL)
    return NULL;

  const char *reason = vmctl_json_string (record, "reason");
  const char *state = alive && reason == NULL                           ? "running"
                      : vmctl_session_is_damaged (record)               ? "damaged"
                      : reason == NULL || g_str_equal (reason, "crash") ? "crashed"
                                                                        : "ended";

  json_object_set_boolean_member (record, "pinned", has_file (dir, VMCTL_SESSION_PIN));
  json_object_set_string_member (record, "id", id);
  json_object_set_string_member (record, "state", state);
  return record;
}

gboolean
vmctl_session_is_damaged (JsonObject *record)
{
  return vmctl_json_string (record, VMCTL_RECORD_DAMAGED) != NULL;
}

gboolean
vmctl_session_check_record (JsonObject *record, GError **error)
{
  g_autofree char *damage = vmctl_json_dup_bytes (record, VMCTL_RECORD_DAMAGED);

  if (damage != NULL && vmctl_json_bool (record, VMCTL_RECORD_NEWER))
    return vmctl_fail (error, NOT_SUPPORTED, "%s", damage);
  return damage == NULL
         || vmctl_fail (error, INVALID_DATA,
                        "%s\nMeanwhile the session is kept, and `vmctl session undo` and `apply` "
                        "can go on from what is intact.",
                        damage);
}

gboolean
vmctl_session_is_running (JsonObject *record)
{
  return g_strcmp0 (vmctl_json_string (record, "state"), "running") == 0;
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (vmctl_json_string (*(JsonObject *const *) b, "started"),
                    vmctl_json_string (*(JsonObject *const *) a, "started"));
}

GPtrArray *
vmctl_session_list (VmctlStore *store)
{
  g_autofree char *dir = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (dir, "");
  GPtrArray *records = g_ptr_array_new_with_free_func ((GDestroyNotify) json_object_unref);

  for (GStrv id = ids; *id != NULL; id++)
    {
      JsonObject *record = vmctl_session_load (store, *id, NULL);

      if (record != NULL)
        g_ptr_array_add (records, record);
    }
  g_ptr_array_sort (records, newest_first);
  return records;
}

static void
add_file (JsonObject *files, const char *key, const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);

  vmctl_json_set_bytes (files, key, path);
}

static void
describe_damage (JsonObject *object, const char *dir, JsonObject *record)
{
  g_autoptr (GError) damage = NULL;
  gboolean is_intact = vmctl_session_check_files (dir, record, &damage);
  g_autofree char *line =
      is_intact ? NULL : g_strndup (damage->message, strcspn (damage->message, "\n"));

  vmctl_json_set_bytes (object, VMCTL_RECORD_DAMAGED, line);
  if (!is_intact && !vmctl_session_is_running (record))
    json_object_set_string_member (object, "state", "damaged");
}

JsonObject *
vmctl_session_describe (VmctlStore *store, JsonObject *record)
{
  static const char *const shown[] = {
    "id",      "name",       "agent",      "project", "state",           "exit_code",
    "reason",  "command",    "started",    "ended",   "accelerator",     "cpus",
    "memory",  "share",      "generation", "profile", "scope",           "warm",
    "timeout", "prompt",     "display",    "parent",  "worktree",        "cache",
    "pinned",  "disk_clean", "digest",     "sudo",    "read_only_system"
  };
  JsonObject *object = json_object_new ();
  JsonObject *files = json_object_new ();
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  const char *layer = vmctl_json_string (record, "layer");
  g_autofree char *snapshot = vmctl_layer_dir (store, layer != NULL ? layer : "");

  for (gsize i = 0; i < G_N_ELEMENTS (shown); i++)
    {
      JsonNode *value = json_object_get_member (record, shown[i]);

      json_object_set_member (object, shown[i],
                              value != NULL ? json_node_copy (value)
                                            : json_node_new (JSON_NODE_NULL));
    }
  for (const char *const *key = VMCTL_ARGV ("ports", "denied", "warnings", "hidden", "refused");
       *key != NULL; key++)
    json_object_set_array_member (object, *key,
                                  vmctl_json_array (record, *key) != NULL
                                      ? json_array_ref (vmctl_json_array (record, *key))
                                      : json_array_new ());
  describe_damage (object, dir, record);
  json_object_set_int_member (object, "size", vmctl_dir_usage (dir) + vmctl_changes_usage (dir));
  add_file (files, "disk", dir, VMCTL_LAYER_DISK);
  if (layer != NULL)
    add_file (files, "clean_disk", snapshot, VMCTL_LAYER_DISK);
  add_file (files, "log", dir, VMCTL_SESSION_LOG);
  if (vmctl_json_bool (record, "display") && vmctl_session_is_running (record))
    add_file (files, "display", dir, VMCTL_SESSION_DISPLAY);
  json_object_set_object_member (object, "files", files);
  return object;
}

/* The mark comes first and goes last. A rename makes it, which works on a full disk too. */
static gboolean
remove_locked (const char *dir, GError **error)
{
  g_autofree char *record = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autofree char *mark = vmctl_path (dir, REMOVAL_MARK);

  if (rename (record, mark) < 0)
    {
      vmctl_autofd int made = open (mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

      if (made < 0 && errno != ENOSPC && errno != EDQUOT)
        return vmctl_fail_errno (error, "can't remove %s", dir);
    }

  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, *name);

      if (!g_strv_contains (VMCTL_ARGV (REMOVAL_MARK, VMCTL_LOCK_NAME), *name)
          && !vmctl_remove_tree (path, error))
        return FALSE;
    }
  return vmctl_remove_tree (dir, error);
}

gboolean
vmctl_session_remove (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  vmctl_autofd int lock = vmctl_lock_dir (dir, 0, NULL, error);

  return lock >= 0 && remove_locked (dir, error);
}

/* A record that can't even be looked at is not a missing one. */
static gboolean
is_abandoned (const char *dir)
{
  g_autofree char *record = vmctl_path (dir, VMCTL_SESSION_RECORD);

  return access (record, F_OK) < 0 && errno == ENOENT && is_unfinished (dir, FALSE);
}

guint
vmctl_session_clear_unfinished (VmctlStore *store, gboolean dry_run, gint64 *freed)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");
  guint count = 0;

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      /* Those still under way are locked. Taking a session's lock would make it look running. */
      vmctl_autofd int lock = is_abandoned (dir) ? vmctl_lock_dir (dir, 0, NULL, NULL) : -1;

      if (lock < 0 || !is_abandoned (dir))
        continue;

      gint64 size = vmctl_tree_usage (dir);

      if (dry_run || remove_locked (dir, NULL))
        {
          *freed += size;
          count++;
        }
    }
  return count;
}

gboolean
vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_PIN);

  return pinned ? vmctl_write_file (path, "", 0, error) : vmctl_remove_file (path, error);
}
