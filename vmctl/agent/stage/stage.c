/* A private folder in which the user's files are gathered for a guest. */
#include "agent/stage/stage.h"

#include "agent/stage/walk.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/text.h"
#include "ipc/wire.h"
#include "project/journal/state.h"
#include "project/rules.h"
#include "store/scratch.h"

#include <fcntl.h>

/* Laid out as the guest's root. Each entry of `copy` lies beside it, under a number. */
#define TREE "tree"
#define MAX_NOTICES 12

struct VmctlStage
{
  VmctlStore *store;
  const VmctlShare *share;
  char *project;
  VmctlSentry *sentry; /* These are made when first needed. */
  VmctlScratch *scratch;
  char *path; /* The scratch folder's real path. */
  int dir;
  GPtrArray *parts; /* Of the tree. */
  GHashTable *said;
  GPtrArray *notices; /* Those of the sentences in @said that are still to be announced. */
};

VmctlStage *
vmctl_stage_new (VmctlStore *store, const VmctlShare *share, const char *project)
{
  VmctlStage stage = { store,
                       share,
                       g_strdup (project),
                       .dir = -1,
                       .parts = vmctl_list_new (&vmctl_copy_type),
                       .said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       .notices = g_ptr_array_new () };

  return g_memdup2 (&stage, sizeof stage);
}

void
vmctl_stage_free (VmctlStage *stage)
{
  vmctl_close (&stage->dir);
  g_clear_pointer (&stage->scratch, vmctl_scratch_free);
  g_clear_pointer (&stage->sentry, vmctl_sentry_free);
  g_ptr_array_unref (stage->parts);
  g_ptr_array_unref (stage->notices);
  g_hash_table_unref (stage->said);
  g_free (stage->project);
  g_free (stage->path);
  g_free (stage);
}

static gboolean
post_sentry (VmctlStage *stage, GError **error)
{
  if (stage->sentry == NULL)
    stage->sentry = vmctl_sentry_new (stage->store, stage->share, stage->project, error);
  return stage->sentry != NULL;
}

static gboolean
prepare (VmctlStage *stage, GError **error)
{
  if (stage->dir >= 0)
    return TRUE;
  if (!post_sentry (stage, error)
      || (stage->scratch = vmctl_scratch_new (stage->store, NULL, error)) == NULL)
    return FALSE;
  return ((stage->path = realpath (stage->scratch->path, NULL)) != NULL
          && (stage->dir = vmctl_open_real_dir (stage->path)) >= 0
          && mkdirat (stage->dir, TREE, 0700) == 0)
         || vmctl_fail_errno (error, "can't write in %s", stage->scratch->path);
}

/* Sets *@from to what is to be sent, or to NULL for nothing. */
static gboolean
stage_copy (VmctlStage *stage, const VmctlCopy *copy, const char *name, char **from, GError **error)
{
  g_auto (VmctlTrail) trail = { g_strdup ("/") };

  if (!vmctl_sentry_follow (stage->sentry, &trail, copy->source, error))
    {
      g_prefix_error (error, "refusing to copy %s: ", copy->source);
      vmctl_error_append (error, "If you mean %s, name that.", copy->from);
      return FALSE;
    }

  VmctlWalk walk = { stage, stage->sentry, &(VmctlStageJob){ copy->source, copy->path },
                     !trail.is_linked && !g_file_test (trail.real, G_FILE_TEST_IS_DIR) };
  g_autofree char *shared = vmctl_sentry_find_shared (stage->sentry, trail.real);

  /* No guest can put a link in this file's place, so a large installer needs no second copy. */
  if (walk.is_exempt && shared == NULL)
    *from = g_steal_pointer (&trail.real);
  else if (!vmctl_walk_copy (&walk, &trail, stage->dir, name, error))
    return FALSE;
  else if (faccessat (stage->dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
    *from = vmctl_path (stage->path, name);
  return TRUE;
}

gboolean
vmctl_stage_copies (VmctlStage *stage, GPtrArray *copies, GError **error)
{
  for (guint i = 0; i < copies->len;)
    {
      VmctlCopy *copy = copies->pdata[i];
      g_autofree char *name = g_strdup_printf ("%u", i);
      char *from = NULL;

      if (!prepare (stage, error) || !stage_copy (stage, copy, name, &from, error))
        return FALSE;
      g_free ((char *) copy->from);
      copy->from = from;
      if (from != NULL)
        i++;
      else
        g_ptr_array_remove_index (copies, i);
    }
  return TRUE;
}

char *
vmctl_stage_stamp (VmctlStage *stage, GPtrArray *copies)
{
  g_autoptr (GString) stamp = g_string_new (NULL);

  VMCTL_FOREACH (VmctlCopy, copy, copies)
    {
      g_auto (VmctlTrail) trail = { g_strdup (copy->from) };
      gboolean is_file = !g_file_test (copy->from, G_FILE_TEST_IS_DIR);

      if (!is_file && !post_sentry (stage, NULL))
        return NULL;

      VmctlWalk walk = { stage, stage->sentry, &(VmctlStageJob){ copy->source, copy->path },
                         is_file, .stamp = stamp };

      if (!vmctl_walk_copy (&walk, &trail, -1, "", NULL))
        return NULL;
    }
  return vmctl_digest (stamp->str, stamp->len);
}

/* Each copy costs a process in the guest, so all below one name in its home make one part. */
static void
add_part (VmctlStage *stage, const VmctlStageJob *job)
{
  gsize home = strlen (VMCTL_GUEST_HOME "/");
  gsize length = g_str_has_prefix (job->path, VMCTL_GUEST_HOME "/")
                     ? home + strcspn (job->path + home, "/")
                     : strlen (job->path);
  g_autofree char *path = g_strndup (job->path, length);
  g_autofree char *from = vmctl_path (stage->path, TREE, path);
  g_autofree char *source = g_strdup (job->source);

  if (g_str_has_suffix (source, job->path + length))
    source[strlen (source) - strlen (job->path + length)] = '\0';
  VMCTL_FOREACH (VmctlCopy, part, stage->parts)
    if (g_str_equal (part->path, path))
      return;
  g_ptr_array_add (stage->parts, vmctl_copy_copy (&(VmctlCopy){ from, path, source }));
}

gboolean
vmctl_stage_add (VmctlStage *stage, const VmctlStageJob *job, GError **error)
{
  if (!prepare (stage, error))
    return FALSE;

  VmctlWalk walk = { stage, stage->sentry, job };
  g_auto (VmctlTrail) trail = { g_strdup ("/") };
  g_autoptr (GError) failure = NULL;

  if (!vmctl_sentry_follow (stage->sentry, &trail, job->source, &failure))
    return vmctl_walk_leave_out (&walk, job->source, failure->message);

  /* A name in a file is as good as a link, if a guest could have written that file. */
  g_autofree char *shared =
      job->referrer != NULL ? vmctl_sentry_find_shared (stage->sentry, job->referrer) : NULL;

  if (shared != NULL && !vmctl_path_within (trail.real, shared))
    {
      g_autofree char *referrer = vmctl_stage_show_path (job->referrer);
      g_autofree char *why = g_strdup_printf (
          "only %s names it, which a guest could have written; add it to 'copy'", referrer);

      return vmctl_walk_leave_out (&walk, job->source, why);
    }
  trail.is_linked |= job->referrer != NULL;

  g_autofree char *inside = vmctl_path (TREE, job->path);
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_make_parent (stage->dir, inside, 0755, &name);

  if (dir < 0)
    return vmctl_walk_leave_out (&walk, job->source, g_strerror (errno));
  if (!vmctl_walk_copy (&walk, &trail, dir, name, error))
    return FALSE;
  if (vmctl_stage_has (stage, job->path))
    add_part (stage, job);
  return TRUE;
}

gboolean
vmctl_stage_has (VmctlStage *stage, const char *path)
{
  g_autofree char *inside = vmctl_path (TREE, path);

  return stage->dir >= 0 && faccessat (stage->dir, inside, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

GPtrArray *
vmctl_stage_list_tree (VmctlStage *stage)
{
  return g_ptr_array_ref (stage->parts);
}

void
vmctl_stage_say (VmctlStage *stage, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);

  char *sentence = vmctl_text_printable (text);

  if (g_hash_table_contains (stage->said, sentence))
    g_free (sentence);
  else if (g_hash_table_add (stage->said, sentence))
    g_ptr_array_add (stage->notices, sentence);
}

gboolean
vmctl_stage_announce (VmctlStage *stage, gboolean in_full)
{
  guint count = in_full ? stage->notices->len : MIN (stage->notices->len, MAX_NOTICES);

  for (guint i = 0; i < count; i++)
    vmctl_notice (&stage->store->progress, "%s", (const char *) stage->notices->pdata[i]);
  if (count < stage->notices->len)
    vmctl_notice (&stage->store->progress, "and %u more like those, which --dry-run lists",
                  stage->notices->len - count);
  g_ptr_array_set_size (stage->notices, 0);
  return TRUE;
}

char *
vmctl_stage_show_path (const char *path)
{
  g_autofree char *home = g_canonicalize_filename (g_get_home_dir (), NULL);

  return vmctl_path_within (path, home) ? g_strconcat ("~", path + strlen (home), NULL)
                                        : g_strdup (path);
}
