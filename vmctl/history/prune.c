/* Retention. */
#include "history/prune.h"

#include "agent/agent.h"
#include "agent/project-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "history/record.h"
#include "history/stored.h"
#include "project/changes.h"
#include "store/cache.h"
#include "store/scratch.h"
#include "template/bootstrap.h"
#include <sys/stat.h>

#define FEW_SESSIONS 50
#define PRUNE_PERIOD_SECONDS 600

static const char damaged_hold[] = "is damaged";

void
vmctl_prune_choose (VmctlKept *sessions, guint count, gint64 max_age, gint64 max_size)
{
  gboolean is_newest = max_size > 0;
  gint64 total = 0;

  for (VmctlKept *session = sessions; session < sessions + count; session++)
    {
      session->expired = FALSE;
      if (session->held)
        continue;
      total += session->size;
      session->expired = session->age >= max_age || (total > max_size && !is_newest);
      is_newest = FALSE;
    }
}

/* A record that can't be read stops the collection, since it may need any layer. */
static gboolean
add_roots (const char *dir, GPtrArray *ids, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (dir, ".json");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = g_strconcat (dir, "/", *name, ".json", NULL);
      g_autoptr (GError) failure = NULL;
      g_autoptr (JsonObject) record = vmctl_json_load (path, &failure);

      if (record == NULL && !vmctl_error_is (failure, NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      vmctl_agent_list_layers (record, ids);
    }
  return TRUE;
}

gboolean
vmctl_prune_keeps_all_images (GPtrArray *records)
{
  for (guint i = 0; i < records->len; i++)
    if (vmctl_session_is_damaged (records->pdata[i])
        && vmctl_json_string (records->pdata[i], "layer") == NULL)
      return TRUE;
  return FALSE;
}

static void
add_session_roots (VmctlStore *store, GPtrArray *ids)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_auto (GStrv) all = vmctl_prune_keeps_all_images (records) ? vmctl_list_dir (layers, "") : NULL;

  for (guint i = 0; i < records->len; i++)
    vmctl_agent_list_layers (records->pdata[i], ids);
  for (GStrv id = all; id != NULL && *id != NULL; id++)
    g_ptr_array_add (ids, g_strdup (*id));
}

static gboolean
find_roots (VmctlStore *store, GPtrArray *ids, GError **error)
{
  g_autofree char *templates = vmctl_path (store->data, "templates");
  g_autofree char *agents = vmctl_path (store->data, "agents");
  g_autofree char *projects = vmctl_path (store->data, "projects");

  add_session_roots (store, ids);
  return add_roots (templates, ids, error) && add_roots (agents, ids, error)
         && add_roots (projects, ids, error);
}

gboolean
vmctl_prune_images (VmctlStore *store, gint64 *freed, GError **error)
{
  return vmctl_layer_collect (store, find_roots, vmctl_bootstrap_clear_work, freed, error);
}

const char *
vmctl_prune_find_objection (VmctlStore *store, JsonObject *record)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));

  if (vmctl_json_bool (record, "pinned"))
    return "is pinned";
  return vmctl_changes_are_unapplied (dir) ? "has changes that were never applied" : NULL;
}

const char **
vmctl_prune_find_holds (VmctlStore *store, GPtrArray *records)
{
  const char **reasons = g_new0 (const char *, records->len + 1);
  g_autoptr (GHashTable) changed = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < records->len; i++)
    {
      JsonObject *record = records->pdata[i];
      const char *project = vmctl_json_string (record, "project");
      g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));

      if (vmctl_session_is_running (record))
        reasons[i] = "is running";
      else if (!vmctl_session_check_files (dir, record, NULL) || vmctl_changes_are_incomplete (dir))
        reasons[i] = damaged_hold;
      else
        reasons[i] = vmctl_prune_find_objection (store, record);
      /* One that runs, is damaged or was never applied may yet come to nothing, and so doesn't take
       * the place of the newest. */
      if (project == NULL || vmctl_session_is_running (record) || reasons[i] == damaged_hold
          || g_hash_table_contains (changed, project) || !vmctl_changes_exist (dir)
          || vmctl_changes_are_unapplied (dir))
        continue;
      g_hash_table_add (changed, (gpointer) project);
      if (reasons[i] == NULL)
        reasons[i] = "is the newest to have changed its project";
    }
  return reasons;
}

static VmctlKept
weigh (VmctlStore *store, JsonObject *record, gboolean held)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  const char *last_seen =
      vmctl_json_string (record, vmctl_json_string (record, "ended") != NULL ? "ended" : "started");
  g_autoptr (GDateTime) time =
      last_seen != NULL ? g_date_time_new_from_iso8601 (last_seen, NULL) : NULL;
  gint64 age = time != NULL ? g_get_real_time () / G_USEC_PER_SEC - g_date_time_to_unix (time) : 0;

  /* The versions that an undo saved get the whole of their time too. */
  age = MIN (age, vmctl_changes_age_of_versions (dir));
  return (VmctlKept){ .age = MAX (age, 0),
                      .size = vmctl_dir_usage (dir) + vmctl_changes_usage (dir),
                      .held = held };
}

/* Sets the result's "sessions", "damaged" and "held". */
static gboolean
prune_sessions (VmctlStore *store, gint64 max_age, gint64 max_size, gboolean dry_run,
                JsonObject *result, gint64 *freed, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autofree VmctlKept *kept = g_new (VmctlKept, records->len + 1);
  g_autofree const char **holds = vmctl_prune_find_holds (store, records);
  gint64 held = 0;

  vmctl_json_set_strv (result, "sessions", NULL);
  vmctl_json_set_strv (result, "damaged", NULL);
  for (guint i = 0; i < records->len; i++)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      kept[i] = weigh (store, records->pdata[i], holds[i] != NULL);
    }
  vmctl_prune_choose (kept, records->len, max_age, max_size);

  for (guint i = 0; i < records->len; i++)
    {
      const char *id = vmctl_json_string (records->pdata[i], "id");
      g_autoptr (GError) failure = NULL;

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      held +=
          kept[i].held && kept[i].age >= max_age && !vmctl_session_is_running (records->pdata[i]);
      if (holds[i] == damaged_hold)
        vmctl_json_append_string (result, "damaged", id);
      if (kept[i].expired && (dry_run || vmctl_session_remove (store, id, &failure)))
        {
          vmctl_json_append_string (result, "sessions", id);
          *freed += kept[i].size;
        }
      /* Someone else may be removing it too. */
      if (failure != NULL && !vmctl_error_is (failure, BUSY)
          && !vmctl_error_is (failure, NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
  json_object_set_int_member (result, "held", held);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static gboolean
prune_rest (VmctlStore *store, gint64 max_age, gboolean dry_run, JsonObject *result, gint64 *freed,
            GError **error)
{
  guint leftovers = vmctl_session_clear_unfinished (store, dry_run, freed);

  leftovers += vmctl_scratch_clear (store, dry_run, freed);
  json_object_set_int_member (result, "leftovers", leftovers);
  if (dry_run)
    return TRUE;
  vmctl_project_file_forget_layers (store, NULL);
  *freed += vmctl_cache_prune (store, NULL, max_age);
  return vmctl_prune_images (store, freed, error);
}

JsonObject *
vmctl_prune (VmctlStore *store, gint64 max_age, gint64 max_size, gboolean dry_run,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) result = json_object_new ();
  gint64 freed = 0;

  if (prune_sessions (store, max_age, max_size, dry_run, result, &freed, cancellable, error)
      && prune_rest (store, max_age, dry_run, result, &freed, error))
    {
      json_object_set_int_member (result, "freed", freed);
      return g_steal_pointer (&result);
    }

  guint removed = dry_run ? 0 : json_array_get_length (vmctl_json_array (result, "sessions"));

  if (removed > 0)
    vmctl_error_append (error, "Before that, %u session%s removed.", removed,
                        removed > 1 ? "s were" : " was");
  return NULL;
}

void
vmctl_prune_quietly (VmctlStore *store)
{
  g_autoptr (JsonObject) result =
      vmctl_prune (store, VMCTL_KEEP_SECONDS, VMCTL_KEEP_BYTES, FALSE, NULL, NULL);
  guint removed =
      result != NULL ? json_array_get_length (vmctl_json_array (result, "sessions")) : 0;

  if (removed > 0)
    vmctl_notice (&store->progress, "removed %u old session%s", removed, removed > 1 ? "s" : "");
}

void
vmctl_prune_when_due (VmctlStore *store)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");
  g_autofree char *stamp = vmctl_path (store->cache, "pruned");
  struct stat status;

  if (g_strv_length (ids) > FEW_SESSIONS && stat (stamp, &status) == 0
      && ABS (time (NULL) - status.st_mtime) < PRUNE_PERIOD_SECONDS)
    return;
  vmctl_remove_file (stamp, NULL);
  vmctl_write_file (stamp, "", 0, NULL);
  vmctl_prune_quietly (store);
}
