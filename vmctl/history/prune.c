/* Retention: removes old sessions, and the images that nothing needs any more. */
#include "history/prune.h"

#include "agent/container-layer.h"
#include "agent/project-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "history/stored.h"
#include "project/changes.h"
#include "project/held-notes.h"
#include "store/cache.h"
#include "store/file.h"
#include "store/layer.h"
#include "store/scratch.h"
#include "template/bootstrap.h"

#include <sys/stat.h>

#define FEW_SESSIONS 50
#define PRUNE_PERIOD_SECONDS 600

static const char damaged_hold[] = "is damaged";
static const char mandated_hold[] = "is kept by " VMCTL_MANDATE_NAME;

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

gboolean
vmctl_prune_keeps_all_images (GPtrArray *records)
{
  VMCTL_FOREACH (VmctlRecord, record, records)
    if (record->stand_in && record->start.layer == NULL)
      return TRUE;
  return FALSE;
}

gboolean
vmctl_prune_list_used_layers (VmctlStore *store, GPtrArray *ids, GError **error)
{
  gboolean is_complete = TRUE;

  for (const char *const *folder = VMCTL_ARGV ("templates", "agents", "projects"); *folder != NULL;
       folder++)
    {
      g_autofree char *dir = vmctl_path (store->data, *folder);
      g_auto (GStrv) names = vmctl_list_dir (dir, ".json");

      for (GStrv name = names; *name != NULL; name++)
        {
          g_autofree char *path = g_strconcat (dir, "/", *name, ".json", NULL);
          GError **first = is_complete ? error : NULL;
          g_autoptr (VmctlBuilt) built = vmctl_value_load (&vmctl_built_type, path, first);

          if (built != NULL)
            vmctl_built_list_layers (built, ids);
          else if (access (path, F_OK) < 0 && errno == ENOENT)
            g_clear_error (first);
          else
            is_complete = FALSE;
        }
    }
  return is_complete;
}

static gboolean
find_roots (VmctlStore *store, GPtrArray *ids, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  g_autofree char *layers = vmctl_layer_dir (store, "");
  g_auto (GStrv) all = vmctl_prune_keeps_all_images (records) ? vmctl_list_dir (layers, "") : NULL;

  for (GStrv id = all; id != NULL && *id != NULL; id++)
    g_ptr_array_add (ids, g_strdup (*id));
  VMCTL_FOREACH (VmctlRecord, record, records)
    if (record->start.layer != NULL)
      g_ptr_array_add (ids, g_strdup (record->start.layer));
  /* An image's file that can't be read stops the collection, since it may name any layer. */
  return vmctl_prune_list_used_layers (store, ids, error);
}

gboolean
vmctl_prune_images (VmctlStore *store, gint64 *freed, GError **error)
{
  return vmctl_layer_collect (store, find_roots, vmctl_bootstrap_clear_work, freed, error);
}

const char *
vmctl_prune_find_objection (const VmctlRecord *record)
{
  if (record->pinned)
    return "is pinned";
  if (vmctl_changes_are_unapplied (record->dir))
    return "has changes that were never applied";
  if (vmctl_held_is_unlisted (record->dir))
    return "may have held changes that were never applied";
  return vmctl_held_waits (record->dir) ? "has held changes that were never applied" : NULL;
}

const char **
vmctl_prune_find_holds (GPtrArray *records, const VmctlRetention *retention)
{
  const char **reasons = g_new0 (const char *, records->len + 1);
  g_autoptr (GHashTable) changed = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < records->len; i++)
    {
      const VmctlRecord *record = records->pdata[i];
      const char *project = record->start.settings.project;
      gboolean is_running = record->state == VMCTL_SESSION_RUNNING;

      if (is_running)
        reasons[i] = "is running";
      else if (!vmctl_session_check_files (record, NULL)
               || vmctl_changes_are_incomplete (record->dir))
        reasons[i] = damaged_hold;
      else
        reasons[i] = vmctl_prune_find_objection (record);
      if (reasons[i] == NULL && retention != NULL
          && !vmctl_retention_check (retention, record, NULL))
        reasons[i] = mandated_hold;
      /* A session that runs, is damaged or was never applied may yet come to nothing, so it doesn't
       * count as its project's newest. */
      if (project == NULL || is_running || reasons[i] == damaged_hold
          || g_hash_table_contains (changed, project) || !vmctl_changes_exist (record->dir)
          || vmctl_changes_are_unapplied (record->dir))
        continue;
      g_hash_table_add (changed, (gpointer) project);
      if (reasons[i] == NULL)
        reasons[i] = "is the newest to have changed its project";
    }
  return reasons;
}

static VmctlKept
weigh (const VmctlRecord *record, gboolean held)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (
      record->ended != NULL ? record->ended : record->start.started, NULL);
  gint64 age = time != NULL ? g_get_real_time () / G_USEC_PER_SEC - g_date_time_to_unix (time) : 0;

  /* The versions that an undo saved are kept for the whole period too. */
  age = MIN (age, vmctl_changes_age_of_versions (record->dir));
  return (VmctlKept){ .age = MAX (age, 0),
                      .size = vmctl_dir_usage (record->dir) + vmctl_changes_usage (record->dir),
                      .held = held };
}

static gboolean
prune_sessions (VmctlRetention *retention, gint64 max_age, gint64 max_size, gboolean dry_run,
                VmctlPruned *result, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (retention->store);
  g_autofree VmctlKept *kept = g_new (VmctlKept, records->len + 1);
  g_autofree const char **holds = vmctl_prune_find_holds (records, retention);
  guint mandated = 0;

  for (guint i = 0; i < records->len; i++)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      kept[i] = weigh (records->pdata[i], holds[i] != NULL);
    }
  vmctl_prune_choose (kept, records->len, max_age, max_size);

  for (guint i = 0; i < records->len; i++)
    {
      const VmctlRecord *record = records->pdata[i];
      const char *why = kept[i].age >= max_age ? "pruned for its age" : "pruned for size";
      g_autoptr (GError) failure = NULL;

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      result->held +=
          kept[i].held && kept[i].age >= max_age && record->state != VMCTL_SESSION_RUNNING;
      mandated += holds[i] == mandated_hold && (kept[i].age >= max_age || max_size == 0);
      if (holds[i] == damaged_hold)
        vmctl_strv_add (&result->damaged, record->start.id);
      if (kept[i].expired
          && (dry_run || vmctl_retention_remove (retention, record->start.id, why, &failure)))
        {
          vmctl_strv_add (&result->sessions, record->start.id);
          result->freed += kept[i].size;
        }
      /* Another process may be removing the session too. */
      if (failure != NULL && !vmctl_error_is (failure, BUSY)
          && !vmctl_error_is (failure, NOT_FOUND))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
  if (mandated > 0)
    vmctl_notice (&retention->store->progress, VMCTL_MANDATE_NAME " keeps %u session%s (%s)",
                  mandated, mandated > 1 ? "s" : "", retention->age_source);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

VmctlPruned *
vmctl_prune (VmctlStore *store, gint64 max_age, gint64 max_size, gboolean dry_run,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlPruned) result = vmctl_pruned_new ();
  g_autoptr (VmctlRetention) retention = vmctl_retention_load (store, error);

  if (retention == NULL || !vmctl_retention_settle (retention, &max_age, &max_size, error))
    return NULL;
  if (prune_sessions (retention, max_age, max_size, dry_run, result, cancellable, error))
    {
      result->leftovers = vmctl_session_clear_unfinished (store, dry_run, &result->freed);
      result->leftovers += vmctl_scratch_clear (store, dry_run, &result->freed);
      if (dry_run)
        return g_steal_pointer (&result);
      vmctl_project_file_forget_layers (store, NULL);
      vmctl_container_layer_forget_unused (store, max_age);
      result->freed += vmctl_cache_prune (store, NULL, max_age);
      if (vmctl_prune_images (store, &result->freed, error))
        return g_steal_pointer (&result);
    }

  guint removed = dry_run ? 0 : g_strv_length (result->sessions);

  if (removed > 0)
    vmctl_error_append (error, "Before that, %u session%s removed.", removed,
                        removed > 1 ? "s were" : " was");
  return NULL;
}

void
vmctl_prune_quietly (VmctlStore *store)
{
  g_autoptr (VmctlPruned) result =
      vmctl_prune (store, VMCTL_KEEP_AS_SET, VMCTL_KEEP_AS_SET, FALSE, NULL, NULL);
  guint removed = result != NULL ? g_strv_length (result->sessions) : 0;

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
