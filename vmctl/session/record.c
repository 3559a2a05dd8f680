/* Sessions as they are kept. */
#include "session/record.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/layer.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/text.h"
#include "project/changes.h"

/* A file of its own, since the record is the supervisor's, and is sealed. */
#define PIN_FILE "pinned"
#define LIST_ADVICE "`vmctl session ls` lists them."

char *
vmctl_session_dir (VmctlStore *store, const char *id)
{
  return vmctl_path (store->data, "sessions", id);
}

JsonObject *
vmctl_session_load (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  /* The lock first: a session that ends between the two must not look crashed. */
  gboolean alive = vmctl_lock_dir_is_held (dir);
  JsonObject *record = vmctl_json_load (path, error);

  if (record == NULL)
    return NULL;

  const char *reason = vmctl_json_string (record, "reason");
  const char *state = reason == NULL || g_str_equal (reason, "crash") ? "crashed" : "ended";

  g_autofree char *pin = vmctl_path (dir, PIN_FILE);

  json_object_set_boolean_member (record, "pinned", g_file_test (pin, G_FILE_TEST_EXISTS));
  json_object_set_string_member (record, "id", id);
  json_object_set_string_member (record, "state", alive && reason == NULL ? "running" : state);
  return record;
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
      g_autoptr (GError) error = NULL;
      JsonObject *record = vmctl_session_load (store, *id, &error);

      if (record != NULL)
        g_ptr_array_add (records, record);
      else if (!vmctl_error_is (error, NOT_FOUND))
        vmctl_notice (&store->progress, "passing over session %s: %s", *id,
                      g_strdelimit (error->message, "\n", ' '));
    }
  g_ptr_array_sort (records, newest_first);
  return records;
}

/* Where projects are nested, the one that the user is in is the innermost. */
static JsonObject *
choose_last (GPtrArray *records, const char *folder, GError **error)
{
  JsonObject *best = records->len > 0 ? records->pdata[0] : NULL;
  gsize best_length = 0;

  for (guint i = 0; i < records->len; i++)
    {
      g_autofree char *project = vmctl_json_dup_bytes (records->pdata[i], "project");
      gsize length = project != NULL ? strlen (project) : 0;

      if (length > best_length && g_str_has_prefix (folder, project)
          && (folder[length] == '\0' || folder[length] == '/'))
        {
          best = records->pdata[i];
          best_length = length;
        }
    }
  return best != NULL
             ? best
             : vmctl_fail_null (error, NOT_FOUND,
                                "there are no sessions\nStart one with `vmctl session start`.");
}

JsonObject *
vmctl_session_choose (GPtrArray *records, const char *reference, const char *folder, GError **error)
{
  JsonObject *match = NULL;
  guint matches = 0;

  if (g_str_equal (reference, "last"))
    return choose_last (records, folder, error);
  for (guint i = 0; i < records->len; i++)
    {
      if (g_strcmp0 (vmctl_json_string (records->pdata[i], "name"), reference) == 0)
        return records->pdata[i];
      if (*reference != '\0'
          && g_str_has_prefix (vmctl_json_string (records->pdata[i], "id"), reference))
        {
          match = records->pdata[i];
          matches++;
        }
    }
  if (matches > 1)
    return vmctl_fail_null (
        error, INVALID_ARGUMENT,
        "the ids of %u sessions begin with '%s'\nGive more of the id. " LIST_ADVICE, matches,
        reference);
  return match != NULL ? match
                       : vmctl_fail_null (error, NOT_FOUND,
                                          "there is no session '%s'\n" LIST_ADVICE, reference);
}

JsonObject *
vmctl_session_find (VmctlStore *store, const char *reference, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, reference);

  if (vmctl_check_name ("session", reference, NULL) && g_file_test (dir, G_FILE_TEST_IS_DIR))
    return vmctl_session_load (store, reference, error);

  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autofree char *folder = realpath (".", NULL);
  JsonObject *record =
      vmctl_session_choose (records, reference, folder != NULL ? folder : "", error);

  return record != NULL ? json_object_ref (record) : NULL;
}

static void
add_file (JsonObject *files, const char *key, const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);

  vmctl_json_set_bytes (files, key, path);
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
  g_autofree char *snapshot = vmctl_layer_dir (store, vmctl_json_string (record, "layer"));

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
  json_object_set_int_member (object, "size", vmctl_dir_usage (dir) + vmctl_changes_usage (dir));
  add_file (files, "disk", dir, VMCTL_LAYER_DISK);
  add_file (files, "clean_disk", snapshot, VMCTL_LAYER_DISK);
  add_file (files, "log", dir, VMCTL_SESSION_LOG);
  if (vmctl_json_bool (record, "display") && vmctl_session_is_running (record))
    add_file (files, "display", dir, VMCTL_SESSION_DISPLAY);
  json_object_set_object_member (object, "files", files);
  return object;
}

gboolean
vmctl_session_remove (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  vmctl_autofd int lock = vmctl_lock_dir (dir, 0, NULL, error);

  return lock >= 0 && vmctl_remove_locked_dir (dir, VMCTL_SESSION_RECORD, error);
}

gboolean
vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  g_autofree char *path = vmctl_path (dir, PIN_FILE);

  return pinned ? vmctl_write_file (path, "", 0, error) : vmctl_remove_file (path, error);
}
