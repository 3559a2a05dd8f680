/* Copies a file or folder of the host's into the stage. */
#include "agent/stage/walk.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "project/journal/content.h"
#include "project/rules.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

/* Links to folders can multiply a tree without end, though none goes in a circle. */
#define MAX_LINKED 100000
#define MAX_DEPTH 100
#define MAX_REWRITTEN (16 << 20)

typedef struct Item Item;

struct Item
{
  const Item *parent;
  VmctlStagedFile file;
  VmctlTrail trail;
  guint depth;
  guint plain_depth; /* How many folders up the last link is, or else the job's source. */
  int dir;           /* With the name, its place in the stage. */
  const char *name;
};

static gboolean visit (VmctlWalk *walk, const Item *item, GError **error);

gboolean
vmctl_walk_leave_out (const VmctlWalk *walk, const char *source, const char *why)
{
  g_autofree char *shown = vmctl_stage_show_path (source);

  vmctl_stage_say (walk->stage, "%s is left out: %s", shown, why);
  return TRUE;
}

static gboolean
refuse (const VmctlWalk *walk, const Item *item, const char *why)
{
  g_autofree char *real = vmctl_stage_show_path (item->trail.real);
  g_autofree char *advised =
      walk->job->rewrite == NULL && !item->trail.is_planted && !g_str_equal (real, "~")
          ? g_strdup_printf ("%s; to bring it all the same, name %s in 'copy'", why,
                             item->trail.is_linked ? real : "it")
          : g_strdup (why);

  return vmctl_walk_leave_out (walk, item->file.source, advised);
}

static gboolean
fail_to_stage (const Item *item, GError **error)
{
  return vmctl_fail_errno (error, "can't copy %s through vmctl's cache", item->file.source);
}

/* Sets *@why if the file is to be left out. */
static gboolean
rewrite (const VmctlWalk *walk, const Item *item, int fd, char **why, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GString) content = vmctl_read_file (vmctl_fd_path (fd).text, MAX_REWRITTEN, error);

  if (content == NULL)
    return FALSE;
  if (walk->job->rewrite (&item->file, content, walk->job->data, &failure))
    return (ftruncate (fd, 0) == 0 && lseek (fd, 0, SEEK_SET) == 0
            && vmctl_write_all (fd, content->str, content->len))
           || fail_to_stage (item, error);
  if (vmctl_error_is (failure, NOT_SUPPORTED))
    *why = g_strdup (failure->message);
  else
    g_propagate_error (error, g_steal_pointer (&failure));
  return *why != NULL;
}

/* Instructions and settings only lose the keys in them. Any other file with a key stays behind. */
static gboolean
check_copy (const VmctlWalk *walk, const Item *item, int fd, char **why, GError **error)
{
  const VmctlStagedFile *file = &item->file;
  gboolean rewrites = walk->job->rewrite != NULL;

  if (!walk->is_exempt && !(rewrites && (file->is_named || g_str_has_suffix (file->real, ".md"))))
    *why = g_strdup (vmctl_sentry_judge_content (walk->sentry, &item->trail, file->source, fd));
  if (*why != NULL || !rewrites)
    return TRUE;
  if (!rewrite (walk, item, fd, why, error))
    return FALSE;
  if (*why == NULL)
    *why = g_strdup (vmctl_sentry_judge_content (walk->sentry, &item->trail, file->source, fd));
  return TRUE;
}

/* The guest's user may change each copy, though a store of dotfiles may be read-only. */
static gboolean
give_status (const VmctlWalk *walk, int fd, const struct stat *status)
{
  mode_t mode = walk->job->rewrite != NULL ? status->st_mode & 0755 : status->st_mode & ACCESSPERMS;

  return fchmod (fd, mode | (S_ISDIR (status->st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR)) == 0
         && futimens (fd, (struct timespec[]){ status->st_atim, status->st_mtim }) == 0;
}

static gboolean
visit_file (const VmctlWalk *walk, const Item *item, int from, const struct stat *status,
            GError **error)
{
  if (walk->job->rewrite != NULL && status->st_size > MAX_REWRITTEN)
    return refuse (walk, item, "it is too large to search for tokens");

  vmctl_autofd int to = openat (item->dir, item->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  g_autofree char *why = NULL;

  if (to < 0 && errno == EEXIST)
    return TRUE;
  if (to < 0 || !vmctl_content_copy (&(VmctlContent){ from, status->st_size }, to))
    return fail_to_stage (item, error);
  if (!check_copy (walk, item, to, &why, error))
    return FALSE;
  return (why != NULL ? unlinkat (item->dir, item->name, 0) == 0 && refuse (walk, item, why)
                      : give_status (walk, to, status))
         || fail_to_stage (item, error);
}

static gboolean
is_wanted (const VmctlStageJob *job, const Item *folder, const char *name)
{
  if (job->rewrite != NULL
      && g_strv_contains (VMCTL_ARGV (".git", "__pycache__", ".venv", ".DS_Store"), name))
    return FALSE;
  if (folder->depth > 0 || job->names == NULL)
    return TRUE;
  for (GStrv pattern = job->names; *pattern != NULL; pattern++)
    if (fnmatch (*pattern, name, 0) == 0)
      return job->has_only_names;
  return !job->has_only_names;
}

static int
make_folder (const Item *item)
{
  mkdirat (item->dir, item->name, 0700);
  return openat (item->dir, item->name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static gboolean
visit_folder (VmctlWalk *walk, const Item *item, int from, const struct stat *status,
              GError **error)
{
  for (const Item *above = item->parent; above != NULL; above = above->parent)
    if (vmctl_path_within (above->trail.real, item->trail.real) || item->depth > MAX_DEPTH)
      return vmctl_walk_leave_out (walk, item->file.source, "it leads to a folder that holds it");

  gboolean copies = walk->stamp == NULL;
  vmctl_autofd int to = copies ? make_folder (item) : -1;
  g_auto (GStrv) names = vmctl_list_dir (vmctl_fd_path (from).text, "");

  if (copies && to < 0)
    return fail_to_stage (item, error);
  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *source = vmctl_path (item->file.source, *name);
      g_autofree char *real = vmctl_path (item->trail.real, *name);
      g_autofree char *path = vmctl_path (item->file.path, *name);
      Item inner = { item,
                     { source, real, path },
                     { real, item->trail.is_linked, item->trail.is_planted },
                     item->depth + 1,
                     item->plain_depth + 1,
                     to,
                     *name };

      if (is_wanted (walk->job, item, *name) && !visit (walk, &inner, error))
        return FALSE;
    }
  return !copies || give_status (walk, to, status) || fail_to_stage (item, error);
}

/* Whether the link @item, with @target, leads to the same file in the copy. Programs count on such
 * links being links, as with those in node_modules/.bin. */
static gboolean
stays_inside (const Item *item, const char *target)
{
  guint ups = 0;

  for (; g_str_has_prefix (target, "../"); target += 3)
    ups++;
  return *target != '/' && ups < item->plain_depth
         && !g_regex_match_simple ("(^|/)\\.\\.(/|$)", target, G_REGEX_RAW, 0);
}

/* Such a link, like a virtual environment's to Python, means the guest's own file. But the guest
 * lacks the packages that the user has installed with npm, some of which bring a skill. */
static gboolean
is_into_system (const char *target)
{
  return g_regex_match_simple ("^/(usr/(local/)?)?(s?bin|lib(64)?)/(?!node_modules/)|^/dev/null$",
                               target, G_REGEX_RAW, 0);
}

static gboolean
visit_link (VmctlWalk *walk, const Item *item, int link, GError **error)
{
  char target[PATH_MAX] = "";
  g_autoptr (GError) failure = NULL;
  g_auto (VmctlTrail) trail = item->trail;

  trail.real = g_path_get_dirname (item->trail.real);
  if (readlinkat (link, "", target, sizeof target - 1) < 0)
    return vmctl_walk_leave_out (walk, item->file.source, g_strerror (errno));

  gboolean is_found = vmctl_sentry_follow (walk->sentry, &trail, item->name, &failure);
  gboolean is_broken = !is_found && !vmctl_error_is (failure, PERMISSION_DENIED);

  if (is_into_system (target) || (stays_inside (item, target) && !is_broken))
    return walk->stamp != NULL || symlinkat (target, item->dir, item->name) == 0 || errno == EEXIST
           || fail_to_stage (item, error);
  if (!is_found)
    return vmctl_walk_leave_out (walk, item->file.source, failure->message);

  Item reached = *item;

  reached.trail = trail;
  reached.file.real = trail.real;
  reached.plain_depth = 0;
  return visit (walk, &reached, error);
}

static gboolean
visit (VmctlWalk *walk, const Item *item, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (item->trail.real);
  g_autofree char *name = g_path_get_basename (item->trail.real);
  vmctl_autofd int dir = vmctl_open_real_dir (folder);
  vmctl_autofd int place = dir >= 0 ? openat (dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
  struct stat status;

  if (place < 0 || fstat (place, &status) < 0)
    return vmctl_walk_leave_out (walk, item->file.source, g_strerror (errno));
  if (item->trail.is_linked && ++walk->linked > MAX_LINKED)
    return vmctl_fail (error, INVALID_DATA,
                       "can't copy %s: it has more than %d files, with those behind its "
                       "links\nTake the largest folders out of it.",
                       walk->job->source, MAX_LINKED);
  if (walk->stamp != NULL)
    g_string_append_printf (walk->stamp, "%s %o %ld %ld.%ld\n", item->trail.real, status.st_mode,
                            status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  if (S_ISLNK (status.st_mode) && item->plain_depth > 0)
    return visit_link (walk, item, place, error);
  if (walk->stamp != NULL && !S_ISDIR (status.st_mode))
    return TRUE;

  const char *why = walk->is_exempt ? NULL
                                    : vmctl_sentry_judge_place (walk->sentry, &item->trail,
                                                                S_ISDIR (status.st_mode));

  if (why != NULL)
    return refuse (walk, item, why);
  /* A link is met here if it has just been put in the place of what another link led to. */
  if (!S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode))
    return vmctl_walk_leave_out (walk, item->file.source, "it is neither a file nor a folder");

  vmctl_autofd int from = vmctl_reopen (place, O_RDONLY);

  if (from < 0)
    return vmctl_walk_leave_out (walk, item->file.source, g_strerror (errno));
  return S_ISDIR (status.st_mode) ? visit_folder (walk, item, from, &status, error)
                                  : visit_file (walk, item, from, &status, error);
}

gboolean
vmctl_walk_copy (VmctlWalk *walk, const VmctlTrail *trail, int dir, const char *name,
                 GError **error)
{
  Item item = { .file = { walk->job->source, trail->real, walk->job->path, TRUE },
                .trail = *trail,
                .dir = dir,
                .name = name };

  return visit (walk, &item, error);
}
