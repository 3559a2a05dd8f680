/* Finds what a file's content and surroundings say about a change to it. */
#include "project/judging/judge.h"

#include "base/text.h"
#include "project/judging/installs.h"
#include "project/judging/lockfile.h"
#include "project/judging/search.h"
#include "project/judging/surroundings.h"

#define MAX_LOCKFILE_SIZE (32 << 20)

struct VmctlJudge
{
  VmctlWorker *worker;
  VmctlSearch *search;
  VmctlInstalls *installs;
  GHashTable *outputs;
  GHashTable *hooked; /* Listed when first needed. */
  guint unsearched_installed;
  guint unsearched;
  char *first_unsearched;
};

VmctlJudge *
vmctl_judge_new (VmctlWorker *worker)
{
  VmctlJudge judge = { worker, vmctl_search_new (worker->request->traits),
                       vmctl_installs_new (worker),
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  return g_memdup2 (&judge, sizeof judge);
}

void
vmctl_judge_free (VmctlJudge *judge)
{
  vmctl_search_free (judge->search);
  vmctl_installs_free (judge->installs);
  g_hash_table_unref (judge->outputs);
  g_clear_pointer (&judge->hooked, g_hash_table_unref);
  g_free (judge->first_unsearched);
  g_free (judge);
}

void
vmctl_judge_survey (VmctlJudge *judge, const GArray *deltas)
{
  vmctl_installs_add (judge->installs, deltas);
}

/* Takes @text. */
static void
set_text (const char **member, char *text)
{
  g_free ((char *) *member);
  *member = text;
}

static void
judge_lockfile (VmctlJudge *judge, const VmctlLockFormat *format, GBytes *before, GBytes *after,
                VmctlChange *change)
{
  g_autofree char *old = vmctl_document_text (before);
  g_autofree char *new = vmctl_document_text (after);
  g_auto (GStrv) mirrors = vmctl_around_list_mirrors (judge->worker, change->path);

  g_clear_pointer (&change->packages, g_ptr_array_unref);
  change->packages = vmctl_lockfile_compare (format, old, new, (const char *const *) mirrors);
  vmctl_change_add_trait (change, "lockfile");
  if (change->packages == NULL)
    vmctl_change_add_trait (change, "unparsed");
  for (guint i = 0; change->packages != NULL && i < change->packages->len; i++)
    if (((VmctlPackage *) change->packages->pdata[i])->change == VMCTL_PACKAGE_ELSEWHERE)
      vmctl_change_add_trait (change, "fetched-elsewhere");
}

static void
judge_installed (VmctlJudge *judge, const VmctlInstalled *file, VmctlChange *change)
{
  static const char *const traits[] = { [VMCTL_STANDING_INSTALLED] = "installed",
                                        [VMCTL_STANDING_GENERATED] = "installed",
                                        [VMCTL_STANDING_EDITED] = "edited-dependency",
                                        [VMCTL_STANDING_UNLISTED] = "unlisted-dependency",
                                        [VMCTL_STANDING_BULK] = "installed" };
  const char *top = file->root->path;

  vmctl_change_add_trait (change, "dependency");
  vmctl_change_add_trait (change, traits[file->standing]);
  if (file->is_interpreter)
    vmctl_change_add_trait (change, "interpreter");
  set_text (&change->package, g_strdup (file->package));
  /* A file of the project's that was moved in here is gone from its place, which must show. */
  if (change->from == NULL || vmctl_installs_find (judge->installs, change->from) != NULL)
    set_text (&change->fold, g_strconcat (top, "/", NULL));
  set_text (&change->cause,
            vmctl_change_has_trait (change, "installed") && file->standing != VMCTL_STANDING_BULK
                ? g_strdup_printf ("installing %s packages", file->root->manager)
                : g_strdup_printf ("changing %s/ without its package manager", top));
}

/* Adds what the change's place says. Gives whether its content is to be judged too. */
static gboolean
judge_place (VmctlJudge *judge, const VmctlInstalled *installed, VmctlChange *change)
{
  gboolean is_file = change->type == VMCTL_FILE_REGULAR && change->change != VMCTL_CHANGE_DELETED;

  if (change->memory)
    return is_file;
  if (installed != NULL)
    {
      judge_installed (judge, installed, change);
      judge->unsearched_installed += is_file && installed->is_skipped;
      return is_file && installed->is_searched;
    }
  if (vmctl_around_is_output (judge->worker, judge->outputs, change))
    vmctl_change_add_trait (change, "output");
  else if (change->change != VMCTL_CHANGE_DELETED && change->change != VMCTL_CHANGE_MODIFIED
           && vmctl_around_shadows_module (judge->worker, change->path))
    vmctl_change_add_trait (change, "shadows-module");
  if (judge->hooked == NULL)
    judge->hooked = vmctl_around_list_hooked (judge->worker);
  if (g_hash_table_contains (judge->hooked, change->path))
    vmctl_change_add_trait (change, "hooked");
  return is_file;
}

static const VmctlLockFormat *
find_lock_format (const VmctlChange *change)
{
  return change->memory || vmctl_change_has_trait (change, "dependency")
                 || vmctl_change_has_trait (change, "output")
             ? NULL
             : vmctl_lock_format_find (change->path);
}

/* @after is the whole file of @size bytes, or only its start, or NULL. */
static void
judge_file (VmctlJudge *judge, GBytes *before, GBytes *after, gint64 size, VmctlChange *change)
{
  const VmctlLockFormat *format = find_lock_format (change);
  gboolean is_whole = after != NULL && (gint64) g_bytes_get_size (after) == size;
  gboolean has_room = vmctl_search_has_room (judge->search, change, size);

  if (format != NULL)
    judge_lockfile (judge, format, before, is_whole ? after : NULL, change);
  else if (is_whole && has_room)
    vmctl_search_file (judge->search, before, after, change);
  else
    {
      if (has_room || size > VMCTL_JUDGE_MAX_SIZE)
        vmctl_change_add_trait (change, "unread");
      if (after != NULL)
        vmctl_search_start (judge->search, after, change);
      if (judge->unsearched++ == 0)
        judge->first_unsearched = g_strdup (change->path);
    }
  if ((vmctl_change_has_trait (change, "program") || vmctl_change_has_trait (change, "bytecode"))
      && vmctl_around_has_source (judge->worker, change->path))
    vmctl_change_add_trait (change, "has-source");
}

/* Whether the working file @file is @bytes. */
static gboolean
is_same_content (VmctlJudge *judge, const VmctlInstalled *file, GBytes *bytes)
{
  g_autoptr (GBytes) left = vmctl_worker_read_bytes (judge->worker, file->delta->entry,
                                                     file->delta->after, VMCTL_JUDGE_MAX_SIZE);

  return left == NULL || bytes == NULL ? left == bytes : g_bytes_equal (left, bytes);
}

void
vmctl_judge_content (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change)
{
  const VmctlInstalled *working = vmctl_installs_find (judge->installs, change->path);
  /* Only the working file can be compared with its manager's records. */
  const VmctlInstalled *installed =
      working != NULL
              && (change->type != VMCTL_FILE_REGULAR || is_same_content (judge, working, after))
          ? working
          : NULL;

  if (installed == NULL && change->change == VMCTL_CHANGE_MODIFIED
      && (working != NULL || vmctl_installs_find_folder (change->path, "node_modules") > 0))
    vmctl_change_add_trait (change, "edited-dependency");
  if (judge_place (judge, installed, change))
    judge_file (judge, before, after, after != NULL ? (gint64) g_bytes_get_size (after) : 0,
                change);
}

static gboolean
keep_start (gint64 number, const char *data, gsize size, gpointer start)
{
  if (number == 0)
    *(GBytes **) start = g_bytes_new (data, size);
  return FALSE;
}

static GBytes *
read_start (VmctlWorker *worker, const VmctlDelta *delta)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  GBytes *start = NULL;

  if (vmctl_worker_read (worker, delta->entry, delta->after, &content))
    vmctl_content_walk (&content, keep_start, &start);
  return start;
}

void
vmctl_judge_delta (VmctlJudge *judge, VmctlWorker *worker, const VmctlDelta *delta,
                   VmctlChange *change)
{
  gint64 size = delta->after->size;

  if (vmctl_change_has_trait (change, "gits-routine")
      || !judge_place (judge, vmctl_installs_find (judge->installs, change->path), change))
    return;
  if (S_ISREG (delta->before->mode) && (delta->after->mode & ~delta->before->mode & S_IXUSR))
    vmctl_change_add_trait (change, "made-executable");

  gint64 limit = find_lock_format (change) != NULL                     ? MAX_LOCKFILE_SIZE
                 : vmctl_search_has_room (judge->search, change, size) ? VMCTL_JUDGE_MAX_SIZE
                                                                       : 0;
  const VmctlEntry *source = delta->from != NULL ? delta->from : delta->entry;
  g_autoptr (GBytes) after = vmctl_worker_read_bytes (worker, delta->entry, delta->after, limit);
  g_autoptr (GBytes) before = after != NULL && S_ISREG (delta->before->mode)
                                  ? vmctl_worker_read_bytes (worker, source, delta->before, limit)
                                  : NULL;

  /* No rule asks whether a build's output is a program. */
  if (after == NULL && !vmctl_change_has_trait (change, "output"))
    after = read_start (worker, delta);
  judge_file (judge, before, after, size, change);
}

void
vmctl_judge_conclude (VmctlJudge *judge)
{
  GStrv *unexamined = &judge->worker->summary.unexamined;
  g_autofree char *installed =
      g_strdup_printf ("The code in %u installed file%s was too much to search.",
                       judge->unsearched_installed, judge->unsearched_installed > 1 ? "s" : "");
  g_autofree char *name =
      judge->unsearched > 0 ? g_utf8_make_valid (judge->first_unsearched, -1) : g_strdup ("");
  g_autofree char *others =
      g_strdup_printf ("The content of %u changed file%s %s, was too much to search for hostile "
                       "code, or was not kept.",
                       judge->unsearched, judge->unsearched > 1 ? "s, such as" : ",", name);

  if (judge->unsearched_installed > 0)
    vmctl_strv_add (unexamined, installed);
  if (judge->unsearched > 0)
    vmctl_strv_add (unexamined, others);
}
