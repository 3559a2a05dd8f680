/* Tells which later session has changed a path since, so that an undo can name it. */
#include "base/files.h"
#include "project/journal/steps.h"
#include "project/layout.h"
#include "project/memory.h"

GHashTable *
vmctl_later_open (VmctlWorker *worker)
{
  GHashTable *journals =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) vmctl_journal_free);
  const GPtrArray *sessions = worker->request->restore.later;

  for (guint i = 0; i < sessions->len; i++)
    {
      g_autofree char *dir = g_strdup_printf (VMCTL_JAIL_LATER "/%u", i);
      VmctlJournal *journal = vmctl_journal_open (dir, FALSE, NULL);

      if (journal != NULL)
        g_hash_table_insert (journals, sessions->pdata[i], journal);
    }
  return journals;
}

static gboolean
has_changed_file (const VmctlEntry *entry)
{
  const VmctlState *before = &entry->first->stored.before;
  const VmctlState *after = &entry->stored.after;

  if (S_ISDIR (before->mode | after->mode))
    return FALSE;
  return before->mode != after->mode || before->size != after->size
         || (vmctl_state_has_bytes (after)
             && (after->content == 0 || !vmctl_digest_equal (&before->digest, &after->digest)));
}

/* What the view of @later calls the file at @path, or NULL if it doesn't have that. */
static char *
translate (const VmctlShare *share, const char *path, const VmctlLaterSession *later)
{
  if (!vmctl_path_within (path, VMCTL_AREA_PROJECT))
    return vmctl_is_in_memory (path) && later->has_same_memory ? g_strdup (path) : NULL;

  /* One project may lie inside the other, so only the host's path is the same for both. */
  g_autofree char *host = vmctl_path (share->project, path + strlen (VMCTL_AREA_PROJECT));

  return vmctl_path_within (host, later->project)
             ? vmctl_path (VMCTL_AREA_PROJECT, host + strlen (later->project))
             : NULL;
}

const char *
vmctl_later_find (VmctlRestore *restore, VmctlStep *step)
{
  VMCTL_FOREACH (const VmctlLaterSession, session, restore->worker->request->restore.later)
    {
      VmctlJournal *journal = g_hash_table_lookup (restore->later, session);
      g_autofree char *path = translate (restore->worker->share, step->entry->path, session);

      if (journal == NULL || path == NULL)
        continue;

      const VmctlEntry *entry = vmctl_journal_find (journal, path);
      const VmctlState *found = entry != NULL ? &entry->first->stored.before : NULL;

      if (entry != NULL && has_changed_file (entry)
          && !vmctl_step_holds (restore, step, found, &found->digest))
        return session->name;
    }
  return NULL;
}
