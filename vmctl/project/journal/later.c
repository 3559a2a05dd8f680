/* Tells which later session has changed a path since, so that an undo can name it. */
#include "base/files.h"
#include "project/journal/steps.h"
#include "project/layout.h"

typedef struct
{
  const char *name;
  VmctlJournal *journal;
  /* One folder as a path of the later session's view, and as one of this session's. They differ if
   * one project lies inside the other. */
  char *theirs;
  char *ours;
} Later;

static void
free_later (gpointer data)
{
  Later *later = data;

  vmctl_journal_free (later->journal);
  g_free (later->theirs);
  g_free (later->ours);
  g_free (later);
}

GPtrArray *
vmctl_later_open (VmctlWorker *worker)
{
  GPtrArray *all = g_ptr_array_new_with_free_func (free_later);
  const GPtrArray *listed = worker->request->restore.later;
  const char *project = worker->share->project;

  for (guint i = 0; i < listed->len; i++)
    {
      const VmctlLaterSession *session = listed->pdata[i];
      g_autofree char *dir = g_strdup_printf (VMCTL_JAIL_LATER "/%u", i);
      const char *other = session->project;
      gboolean is_inner = vmctl_path_within (other, project);
      Later later = { session->name, vmctl_journal_open (dir, FALSE, NULL) };

      if (later.journal == NULL)
        continue;
      later.theirs = vmctl_path (VMCTL_AREA_PROJECT, is_inner ? "" : project + strlen (other));
      later.ours = vmctl_path (VMCTL_AREA_PROJECT, is_inner ? other + strlen (project) : "");
      g_ptr_array_add (all, g_memdup2 (&later, sizeof later));
    }
  return all;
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

const char *
vmctl_later_find (VmctlRestore *restore, VmctlStep *step)
{
  VMCTL_FOREACH (const Later, later, restore->later)
    {
      g_autofree char *path =
          vmctl_path_within (step->entry->path, later->ours)
              ? g_strconcat (later->theirs, step->entry->path + strlen (later->ours), NULL)
              : NULL;
      const VmctlEntry *entry = path != NULL ? vmctl_journal_find (later->journal, path) : NULL;
      const VmctlState *found = entry != NULL ? &entry->first->stored.before : NULL;

      if (entry != NULL && has_changed_file (entry)
          && !vmctl_step_holds (restore, step, found, &found->digest))
        return later->name;
    }
  return NULL;
}
