/* Takes the steps of an undo, a redo or an apply. Each leaves its path in a state that the journals
 * know, so a run that was interrupted can simply be run again. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/journal/steps.h"
#include "project/layout.h"

#include <fcntl.h>
#include <stdio.h>

#define STEP(restore, i) (&g_array_index ((restore)->steps, VmctlStep, i))
#define REPLACED_DIR VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_REPLACED

static gboolean
fail (const char *what, const VmctlStep *step, GError **error)
{
  const char *path = step->entry->path;

  vmctl_set_errno_error (error, "can't %s %s", what,
                         strchr (path, '/') != NULL ? strchr (path, '/') + 1 : path);
  vmctl_error_append (error, "Nothing is lost. Put that right, and run the command again.");
  return FALSE;
}

static gboolean
save_replaced (VmctlRestore *restore, GError **error)
{
  for (guint i = 0; i < restore->steps->len; i++)
    {
      VmctlStep *step = STEP (restore, i);
      g_autofree char *path = step->acts && step->unsaved
                                  ? vmctl_path (restore->undo ? "redo" : "undo", step->entry->path)
                                  : NULL;

      if (path != NULL
          && (!vmctl_journal_keep (restore->replaced, restore->history->target, step->entry->path,
                                   &step->now, G_MAXINT64)
              || vmctl_journal_add (restore->replaced, path, &step->now) == NULL))
        return fail ("save", step, error);
    }
  return vmctl_journal_sync (restore->replaced)
         || vmctl_fail_errno (error, "can't write the journal");
}

/* The user may have saved the file since the plan was made. The change time tells nothing here,
 * since removing one hard link changes that of the others. */
static gboolean
is_still_as_planned (VmctlRestore *restore, VmctlStep *step)
{
  VmctlState now;
  gboolean read = vmctl_state_read (restore->history->target, step->entry->path, &now);

  now.ctime = step->now.ctime;
  if (!read || !vmctl_state_untouched (&now, &step->now))
    {
      step->conflict = "changed";
      step->acts = FALSE;
    }
  return step->acts;
}

static gboolean
clear_away (VmctlRestore *restore, VmctlStep *step)
{
  const VmctlState *goal = step->goal.state;
  const char *name = NULL;

  if (step->now.mode == 0 || (goal->mode != 0 && S_ISDIR (goal->mode) == S_ISDIR (step->now.mode))
      || !is_still_as_planned (restore, step))
    return TRUE;

  vmctl_autofd int dir = vmctl_open_parent (restore->history->target, step->entry->path, &name);

  if (dir < 0 || unlinkat (dir, name, S_ISDIR (step->now.mode) ? AT_REMOVEDIR : 0) < 0)
    return FALSE;
  step->now = (VmctlState){ 0 };
  return TRUE;
}

/* Also makes the folders above that the user has removed. */
static int
make_parent (int root, const char *path, const char **name)
{
  int dir = vmctl_open_parent (root, path, name);
  g_autofree char *folder = g_path_get_dirname (path);
  const char *folder_name = NULL;

  if (dir >= 0 || errno != ENOENT || strchr (folder, '/') == NULL)
    return dir;

  vmctl_autofd int above = make_parent (root, folder, &folder_name);

  return above >= 0 && mkdirat (above, folder_name, 0755) == 0
             ? vmctl_open_parent (root, path, name)
             : -1;
}

static gboolean
make_folder (const VmctlStep *step, int dir, const char *name)
{
  if (step->now.mode == 0 && mkdirat (dir, name, step->goal.state->mode & ALLPERMS) < 0)
    return FALSE;

  vmctl_autofd int folder = vmctl_open_beneath (dir, name, O_RDONLY | O_DIRECTORY);

  return folder >= 0 && (fchmod (folder, step->goal.state->mode & ALLPERMS) == 0 || errno == EPERM);
}

/* Makes the file a hard link of one that this run has made, if the two were links of each other. */
static gboolean
link_again (VmctlRestore *restore, GHashTable *made, const VmctlStep *step, int dir,
            const char *temporary, const char *name)
{
  const VmctlState *goal = step->goal.state;
  const VmctlStep *twin = g_hash_table_lookup (made, &goal->inode);
  const VmctlState *other = twin != NULL ? twin->goal.state : NULL;
  const char *twin_name = NULL;
  g_auto (VmctlContent) one = VMCTL_NO_CONTENT;
  g_auto (VmctlContent) two = VMCTL_NO_CONTENT;

  if (other == NULL || MAX (goal->links, other->links) < 2 || goal->mode != other->mode
      || !vmctl_time_equal (goal->mtime, other->mtime)
      || !vmctl_restore_read (restore, step, step->goal, &one)
      || !vmctl_restore_read (restore, twin, twin->goal, &two) || !vmctl_content_equal (&one, &two))
    return FALSE;

  vmctl_autofd int twin_dir =
      vmctl_open_parent (restore->history->target, twin->entry->path, &twin_name);

  return linkat (twin_dir, twin_name, dir, temporary, 0) == 0
         && renameat (dir, temporary, dir, name) == 0;
}

static gboolean
put_in_place (VmctlRestore *restore, GHashTable *made, VmctlStep *step, const char *temporary)
{
  const VmctlState *goal = step->goal.state;
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  const char *name = NULL;

  if (goal->mode == 0 || !is_still_as_planned (restore, step))
    return TRUE;

  vmctl_autofd int dir = make_parent (restore->history->target, step->entry->path, &name);

  if (dir < 0 || S_ISDIR (goal->mode))
    return dir >= 0 && make_folder (step, dir, name);
  if (!link_again (restore, made, step, dir, temporary, name)
      && (!vmctl_restore_read (restore, step, step->goal, &content)
          || !vmctl_state_write (goal, &content, dir, temporary, name)))
    return FALSE;
  g_hash_table_insert (made, (gpointer) &goal->inode, step);
  return TRUE;
}

/* What an interrupted run left half written lies in a folder that the journal knows. */
static void
remove_temporaries (VmctlRestore *restore, const char *temporary)
{
  g_autoptr (GHashTable) folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < restore->history->entries->len; i++)
    {
      const char *path = ((const VmctlEntry *) restore->history->entries->pdata[i])->path;
      const char *name = NULL;
      vmctl_autofd int dir = g_hash_table_add (folders, g_path_get_dirname (path))
                                 ? vmctl_open_parent (restore->history->target, path, &name)
                                 : -1;

      if (dir >= 0)
        unlinkat (dir, temporary, 0);
    }
}

static void
restore_folder_times (VmctlRestore *restore)
{
  for (guint i = 0; i < restore->steps->len; i++)
    {
      const VmctlStep *step = STEP (restore, i);
      const VmctlState *goal = step->goal.state;
      vmctl_autofd int folder = step->chosen && S_ISDIR (goal->mode)
                                    ? vmctl_open_beneath (restore->history->target,
                                                          step->entry->path, O_RDONLY | O_DIRECTORY)
                                    : -1;

      if (folder >= 0)
        futimens (folder, (struct timespec[]){ goal->atime, goal->mtime });
    }
}

static gboolean
take_steps (VmctlRestore *restore, const char *temporary, GError **error)
{
  g_autoptr (GHashTable) made = g_hash_table_new (g_int64_hash, g_int64_equal);

  if (!save_replaced (restore, error))
    return FALSE;
  for (guint i = restore->steps->len; i-- > 0;)
    if (STEP (restore, i)->acts && !clear_away (restore, STEP (restore, i)))
      return fail ("remove", STEP (restore, i), error);
  for (guint i = 0; i < restore->steps->len; i++)
    if (STEP (restore, i)->acts && !put_in_place (restore, made, STEP (restore, i), temporary))
      return fail ("write", STEP (restore, i), error);
  if (restore->undo)
    restore_folder_times (restore);
  return TRUE;
}

static void
print_step (const VmctlStep *step, gboolean existed)
{
  gboolean acts = step->acts && !step->only_times;

  if (!acts && step->conflict == NULL && !step->keeps_edit)
    return;

  g_autoptr (JsonObject) line = vmctl_json_new ("path", step->entry->path);

  if (step->conflict != NULL)
    json_object_set_string_member (line, "conflict", step->conflict);
  else if (acts)
    json_object_set_string_member (line, "action",
                                   step->goal.state->mode == 0 ? "remove"
                                   : existed                   ? "replace"
                                                               : "create");
  json_object_set_boolean_member (line, "keeps_edit", step->keeps_edit && step->conflict == NULL);
  vmctl_history_print (line);
}

static gboolean
run (VmctlRestore *restore, GError **error)
{
  g_autofree char *temporary =
      g_strconcat (".vmctl-", vmctl_json_string (restore->history->plan, "nonce"), NULL);
  gboolean dry_run = vmctl_json_bool (restore->history->request, "dry_run");
  const char *marker = REPLACED_DIR "/unfinished";

  if (!dry_run && g_file_test (marker, G_FILE_TEST_EXISTS))
    remove_temporaries (restore, temporary);
  if (!vmctl_restore_plan (restore, error))
    return FALSE;

  g_autofree gboolean *existed = g_new (gboolean, restore->steps->len + 1);

  for (guint i = 0; i < restore->steps->len; i++)
    existed[i] = STEP (restore, i)->now.mode != 0;
  if (!dry_run
      && (!vmctl_write_file (marker, "", 0, error) || !take_steps (restore, temporary, error)
          || !vmctl_remove_file (marker, error)))
    return FALSE;
  for (guint i = 0; i < restore->steps->len; i++)
    print_step (STEP (restore, i), existed[i]);
  return TRUE;
}

gboolean
vmctl_history_restore (VmctlHistory *history, GError **error)
{
  g_autoptr (VmctlJournal) replaced = mkdir (REPLACED_DIR, 0700) == 0 || errno == EEXIST
                                          ? vmctl_journal_open (REPLACED_DIR, TRUE)
                                          : NULL;
  g_autoptr (GArray) steps = g_array_new (FALSE, TRUE, sizeof (VmctlStep));
  g_autoptr (GHashTable) by_path = g_hash_table_new (g_str_hash, g_str_equal);
  VmctlRestore restore = { history,
                           replaced,
                           vmctl_json_bool (history->request, "undo"),
                           vmctl_json_bool (history->request, "force"),
                           steps,
                           by_path };

  return replaced != NULL ? run (&restore, error)
                          : vmctl_fail_errno (error, "can't write the journal");
}
