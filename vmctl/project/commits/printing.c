/* Prints a session's commits, with the traits that flags go by, and the patches. */
#include "base/text.h"
#include "base/units.h"
#include "evidence/patch.h"
#include "project/areas.h"
#include "project/commits/work.h"
#include "project/layout.h"
#include "project/links.h"
#include "redact/mask.h"

/* Many files can name one blob, so what a diff reads has bounds of its own. Files that would be
 * held have as much room again. */
#define MAX_READ_BYTES (256 * VMCTL_MIB)
#define MAX_SEARCHED_SIZE VMCTL_MIB

typedef struct
{
  VmctlCommits *commits;
  VmctlWorker *worker;
  VmctlJudge *judge;
  VmctlMask *mask;
  gint64 read_bytes[2];
  guint unread;
  char *first_unread;
} Printing;

static GBytes *
read_side (Printing *printing, const VmctlCommitFile *file, guint mode, const char *id)
{
  gint64 *spent = &printing->read_bytes[file->hold != VMCTL_HOLD_NONE];
  GBytes *blob = (S_ISREG (mode) || S_ISLNK (mode)) && *spent < MAX_READ_BYTES
                     ? vmctl_blobs_read (printing->commits, id)
                     : NULL;

  *spent += blob != NULL ? (gint64) g_bytes_get_size (blob) : 0;
  return blob;
}

static GHashTable *
list_secrets (VmctlMask *mask, GBytes *content)
{
  gsize size = 0;
  const char *data = content != NULL ? g_bytes_get_data (content, &size) : NULL;

  return vmctl_mask_list_secrets (mask, data, size);
}

static gboolean
has_new_token (const Printing *printing, const VmctlCommitFile *file, GBytes *old, GBytes *new)
{
  if (printing->mask == NULL || new == NULL || g_bytes_get_size (new) > MAX_SEARCHED_SIZE
      || vmctl_rules_is_dependency (printing->worker->rules, file->path))
    return FALSE;

  g_autoptr (GHashTable) now = list_secrets (printing->mask, new);
  g_autoptr (GHashTable) earlier =
      list_secrets (printing->mask, g_hash_table_size (now) > 0 ? old : NULL);

  VMCTL_FOREACH_PAIR (secret, unused, now)
    if (!g_hash_table_contains (earlier, secret))
      return TRUE;
  return FALSE;
}

static gboolean
is_in_repository (const char *path, gpointer data)
{
  return vmctl_git_is_named_so (path);
}

/* All that the change has without its content. */
static VmctlChange *
describe (const VmctlWorker *worker, const VmctlCommitFile *file)
{
  VmctlChange *change = vmctl_change_new ();
  guint mode = file->mode != 0 ? file->mode : file->old_mode;

  change->path = vmctl_share_show_path (worker->share, file->path);
  change->change = file->from != NULL    ? VMCTL_CHANGE_RENAMED
                   : file->old_mode == 0 ? VMCTL_CHANGE_ADDED
                   : file->mode == 0     ? VMCTL_CHANGE_DELETED
                                         : VMCTL_CHANGE_MODIFIED;
  change->type = S_ISREG (mode)   ? VMCTL_FILE_REGULAR
                 : S_ISLNK (mode) ? VMCTL_FILE_LINK
                                  : VMCTL_FILE_FOLDER;
  if (file->from != NULL)
    {
      change->from = vmctl_share_show_path (worker->share, file->from);
      change->modified = file->old_mode != file->mode || g_strcmp0 (file->old_id, file->id) != 0;
    }
  vmctl_strv_add (&change->traits, "in-commit");
  if (change->type == VMCTL_FILE_FOLDER)
    {
      vmctl_strv_add (&change->traits, "folder");
      vmctl_strv_add (&change->traits, "submodule");
    }
  if (S_ISREG (file->mode) && (file->mode & S_IXUSR))
    vmctl_strv_add (&change->traits, "executable");
  if (file->hold != VMCTL_HOLD_NONE)
    vmctl_strv_add (&change->traits, vmctl_holds[file->hold]);
  if (file->is_users)
    vmctl_strv_add (&change->traits, VMCTL_TRAIT_USERS_VERSION);
  return change;
}

static GBytes *
name_submodule (const char *id)
{
  char *line = g_strdup_printf ("Subproject commit %s\n", id);

  return g_bytes_new_take (line, strlen (line));
}

/* A submodule is shown as a file that names its commit. */
static char *
make_patch (const VmctlCommitFile *file, const VmctlChange *change, GBytes *old, GBytes *new)
{
  g_autoptr (GBytes) old_line =
      file->old_mode == VMCTL_GIT_SUBMODULE ? name_submodule (file->old_id) : NULL;
  g_autoptr (GBytes) new_line =
      file->mode == VMCTL_GIT_SUBMODULE ? name_submodule (file->id) : NULL;
  g_autoptr (GString) patch = g_string_new (NULL);

  vmctl_patch_append (patch,
                      &(VmctlPatchSide){ change->from != NULL ? change->from : change->path,
                                         old_line != NULL ? S_IFREG : file->old_mode,
                                         old_line != NULL ? old_line : old },
                      &(VmctlPatchSide){ change->path, new_line != NULL ? S_IFREG : file->mode,
                                         new_line != NULL ? new_line : new });
  return patch->len > 0 ? g_string_free (g_steal_pointer (&patch), FALSE) : NULL;
}

static VmctlChange *
examine (Printing *printing, const VmctlCommitFile *file)
{
  VmctlWorker *worker = printing->worker;
  VmctlChange *change = describe (worker, file);
  g_autoptr (GBytes) old = read_side (printing, file, file->old_mode, file->old_id);
  g_autoptr (GBytes) new = read_side (printing, file, file->mode, file->id);

  if (new == NULL && file->mode != 0 && change->type != VMCTL_FILE_FOLDER
      && printing->unread++ == 0)
    printing->first_unread = g_strdup (change->path);
  if (S_ISLNK (file->mode))
    {
      change->target = new != NULL ? g_strdup (g_bytes_get_data (new, NULL)) : NULL;

      g_auto (GStrv) traits = vmctl_link_traits (worker->share, worker->rules, file->path,
                                                 change->target, is_in_repository, NULL);

      for (GStrv trait = traits; *trait != NULL; trait++)
        vmctl_strv_add (&change->traits, *trait);
      if (change->target != NULL)
        vmctl_commits_cut ((char *) change->target, PATH_MAX);
    }
  else if (has_new_token (printing, file, old, new))
    vmctl_strv_add (&change->traits, "new-token");
  vmctl_judge_content (printing->judge, S_ISREG (file->old_mode) ? old : NULL,
                       S_ISREG (file->mode) ? new : NULL, change);
  change->patch = worker->request->patches ? make_patch (file, change, old, new) : NULL;
  return change;
}

/* What was not compared must not pass for harmless. */
static VmctlChange *
describe_unknown (const VmctlWorker *worker, const char *repository)
{
  VmctlChange *change = vmctl_change_new ();

  change->path = vmctl_share_show_path (worker->share, repository);
  change->change = VMCTL_CHANGE_MODIFIED;
  change->type = VMCTL_FILE_FOLDER;
  vmctl_strv_add (&change->traits, "folder");
  vmctl_strv_add (&change->traits, "carried-unknown");
  return change;
}

static void
print_commit (Printing *printing, const VmctlStoredCommit *stored)
{
  g_autoptr (GPtrArray) changes = vmctl_list_new (&vmctl_change_type);
  g_autofree char *repository = vmctl_worker_show_repository (printing->worker, stored->repository);

  VMCTL_FOREACH (const VmctlCommitFile, file, stored->files)
    g_ptr_array_add (changes, file->mode != 0 || file->old_mode != 0
                                  ? examine (printing, file)
                                  : describe_unknown (printing->worker, file->path));
  vmctl_worker_print (VMCTL_LINE_COMMIT,
                      &(VmctlCommit){ stored->id, stored->subject, stored->refs, changes,
                                      stored->author, stored->time, stored->fetched, repository });
}

static void
print_list (VmctlCommits *commits, VmctlJudge *judge, const GPtrArray *list, const char *kind)
{
  VmctlWorker *worker = commits->worker;
  g_autoptr (VmctlMask) mask = list->len > 0 ? vmctl_mask_new (worker->request->mask, NULL) : NULL;
  Printing printing = { commits, worker, judge, mask };

  VMCTL_FOREACH (const VmctlStoredCommit, commit, list)
    print_commit (&printing, commit);
  if (printing.unread > 0)
    vmctl_commits_note (
        commits, "%s files whose content was too large to read, or missing: %u (%s%s).", kind,
        printing.unread, printing.first_unread, printing.unread > 1 ? ", and more" : "");
  g_free (printing.first_unread);
}

void
vmctl_commits_print (VmctlCommits *commits, VmctlJudge *judge)
{
  print_list (commits, judge, commits->work->commits, "Committed");
}

void
vmctl_commits_print_rest (VmctlCommits *commits, VmctlJudge *judge)
{
  print_list (commits, judge, commits->work->fetched, "Fetched");
  for (GStrv sentence = commits->work->unexamined; *sentence != NULL; sentence++)
    vmctl_strv_add (&commits->worker->summary.unexamined, *sentence);
}
