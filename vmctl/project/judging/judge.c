/* Finds what a file's content and surroundings say about a change to it. */
#include "project/judging/judge.h"

#include "base/text.h"
#include "evidence/content.h"
#include "project/judging/installs.h"
#include "project/judging/lockfile.h"
#include "project/judging/surroundings.h"

#define MAX_LOCKFILE_SIZE (32 << 20)
#define MAX_SETTINGS_SIZE (1 << 20)
#define START_SIZE 4096

/* How much a diff searches in full: of a build's output, of what else git ignores, and of the rest.
 * Each has its own share, so that a flood of one kind can't hide a file of another. */
enum
{
  SHARE_OUTPUT,
  SHARE_IGNORED,
  SHARE_OTHER,
  SHARES
};
static const gint64 shares[SHARES] = { 2 << 20, 16 << 20, 128 << 20 };

struct VmctlJudge
{
  VmctlWorker *worker;
  VmctlContentTests *tests;
  VmctlInstalls *installs;
  GHashTable *outputs;
  gint64 searched[SHARES];
};

VmctlJudge *
vmctl_judge_new (VmctlWorker *worker, GError **error)
{
  VmctlJudge judge = { worker, vmctl_content_tests_new (worker->request->traits, error) };

  if (judge.tests == NULL)
    return NULL;
  judge.installs = vmctl_installs_new (worker);
  judge.outputs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return g_memdup2 (&judge, sizeof judge);
}

void
vmctl_judge_free (VmctlJudge *judge)
{
  vmctl_content_tests_free (judge->tests);
  vmctl_installs_free (judge->installs);
  g_hash_table_unref (judge->outputs);
  g_free (judge);
}

void
vmctl_judge_survey (VmctlJudge *judge, const GArray *deltas)
{
  vmctl_installs_add (judge->installs, deltas);
}

static gboolean
has_trait (const VmctlChange *change, const char *trait)
{
  return change->traits != NULL && g_strv_contains ((const char *const *) change->traits, trait);
}

static void
add_trait (VmctlChange *change, const char *trait)
{
  if (!has_trait (change, trait))
    vmctl_strv_add (&change->traits, trait);
}

/* Takes @text. */
static void
set_text (const char **member, char *text)
{
  g_free ((char *) *member);
  *member = text;
}

static void
search (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  vmctl_content_add_traits (judge->tests, before, after, builder);

  g_auto (GStrv) found = g_strv_builder_end (builder);

  for (GStrv trait = found; *trait != NULL; trait++)
    add_trait (change, *trait);
}

/* NULL unless the file is JSON or TOML. */
static GBytes *
list_settings (const char *path, GBytes *bytes)
{
  gboolean is_toml = g_str_has_suffix (path, ".toml") || g_str_has_suffix (path, "Pipfile");
  g_autofree char *text = (is_toml || g_str_has_suffix (path, ".json")) && bytes != NULL
                                  && g_bytes_get_size (bytes) <= MAX_SETTINGS_SIZE
                              ? vmctl_document_text (bytes)
                              : NULL;
  g_autoptr (JsonNode) document = text == NULL ? NULL
                                  : is_toml    ? vmctl_document_read_toml (text)
                                               : vmctl_document_read_json (text);

  return vmctl_document_flatten (document);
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
  add_trait (change, "lockfile");
  if (change->packages == NULL)
    add_trait (change, "unparsed");
  for (guint i = 0; change->packages != NULL && i < change->packages->len; i++)
    if (((VmctlPackage *) change->packages->pdata[i])->change == VMCTL_PACKAGE_ELSEWHERE)
      add_trait (change, "fetched-elsewhere");
}

/* Adds the traits of a content that was read in full. */
static void
judge_text (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change)
{
  g_autoptr (GBytes) settings = list_settings (change->path, after);
  g_autoptr (GBytes) earlier = settings != NULL ? list_settings (change->path, before) : NULL;

  search (judge, before, after, change);
  if (settings != NULL)
    search (judge, earlier, settings, change);
  /* No expression can say that a file lacks something, so these two are found here. */
  if (settings != NULL && !has_trait (change, "unusual-setting"))
    add_trait (change, "plain-settings");
  if (before != NULL && change->change == VMCTL_CHANGE_MODIFIED
      && !has_trait (change, "reaches-out"))
    add_trait (change, "plain-edit");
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

  add_trait (change, "dependency");
  add_trait (change, traits[file->standing]);
  if (file->is_interpreter)
    add_trait (change, "interpreter");
  set_text (&change->package, g_strdup (file->package));
  /* A file of the project's that was moved in here is gone from its place, which must show. */
  if (change->from == NULL || vmctl_installs_find (judge->installs, change->from) != NULL)
    set_text (&change->fold, g_strconcat (top, "/", NULL));
  set_text (&change->cause,
            has_trait (change, "installed") && file->standing != VMCTL_STANDING_BULK
                ? g_strdup_printf ("installing %s packages", file->root->manager)
                : g_strdup_printf ("changing %s/ without its package manager", top));
}

/* Adds what the change's place says. Gives whether it is a file that has a content. */
static gboolean
judge_place (VmctlJudge *judge, const VmctlInstalled *installed, VmctlChange *change)
{
  gboolean is_file = change->type == VMCTL_FILE_REGULAR && change->change != VMCTL_CHANGE_DELETED;

  if (installed != NULL)
    judge_installed (judge, installed, change);
  else if (vmctl_around_is_output (judge->worker, judge->outputs, change))
    add_trait (change, "output");
  else if (change->change != VMCTL_CHANGE_DELETED && change->change != VMCTL_CHANGE_MODIFIED
           && vmctl_around_shadows_module (judge->worker, change->path))
    add_trait (change, "shadows-module");
  return is_file;
}

/* @after is the whole file, or else only its start, or NULL. */
static void
judge_file (VmctlJudge *judge, GBytes *before, GBytes *after, gboolean is_whole,
            VmctlChange *change)
{
  const VmctlLockFormat *format = has_trait (change, "dependency") || has_trait (change, "output")
                                      ? NULL
                                      : vmctl_lock_format_find (change->path);

  if (format != NULL)
    judge_lockfile (judge, format, before, is_whole ? after : NULL, change);
  else if (is_whole)
    judge_text (judge, before, after, change);
  else
    {
      add_trait (change, "unread");
      if (after != NULL)
        search (judge, NULL, after, change);
    }
  if ((has_trait (change, "program") || has_trait (change, "bytecode"))
      && vmctl_around_has_source (judge->worker, change->path))
    add_trait (change, "has-source");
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
    add_trait (change, "edited-dependency");
  if (judge_place (judge, installed, change) && (installed == NULL || installed->is_searched))
    judge_file (judge, before, after, after != NULL, change);
}

static gboolean
keep_start (gint64 number, const char *data, gsize size, gpointer start)
{
  if (number == 0)
    *(GBytes **) start = g_bytes_new (data, MIN (size, START_SIZE));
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
  const VmctlInstalled *installed = vmctl_installs_find (judge->installs, change->path);

  if (has_trait (change, "gits-routine") || !judge_place (judge, installed, change)
      || (installed != NULL && !installed->is_searched))
    return;
  if (S_ISREG (delta->before->mode) && (delta->after->mode & ~delta->before->mode & S_IXUSR))
    add_trait (change, "made-executable");

  int share = has_trait (change, "output") ? SHARE_OUTPUT
              : change->ignored            ? SHARE_IGNORED
                                           : SHARE_OTHER;
  gint64 limit =
      vmctl_lock_format_find (change->path) != NULL ? MAX_LOCKFILE_SIZE : VMCTL_JUDGE_MAX_SIZE;
  g_autoptr (GBytes) after = vmctl_worker_read_bytes (
      worker, delta->entry, delta->after, MIN (limit, shares[share] - judge->searched[share]));
  g_autoptr (GBytes) start =
      after == NULL && share != SHARE_OUTPUT ? read_start (worker, delta) : NULL;
  g_autoptr (GBytes) before =
      after != NULL && S_ISREG (delta->before->mode) ? vmctl_worker_read_bytes (
          worker, delta->from != NULL ? delta->from : delta->entry, delta->before, limit)
                                                     : NULL;

  judge->searched[share] += after != NULL ? delta->after->size : 0;
  judge_file (judge, before, after != NULL ? after : start, after != NULL, change);
}
