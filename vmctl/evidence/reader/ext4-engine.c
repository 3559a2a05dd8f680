/* The quick engine: libext2fs over libnbd. */
#include "evidence/reader/blocks.h"
#include "evidence/reader/ext4.h"

static gboolean
read_clean (guint64 offset, char *bytes, gsize size, gpointer blocks)
{
  return blocks_read (blocks, FALSE, offset, bytes, size);
}

static gboolean
read_session (guint64 offset, char *bytes, gsize size, gpointer blocks)
{
  return blocks_read (blocks, TRUE, offset, bytes, size);
}

typedef struct
{
  const WalkJob *job;
  Tree *trees[2];
} Guard;

static void
require_consistent (const Guard *guard)
{
  for (int i = 0; i < 2; i++)
    if (ext4_tree_get_problem (guard->trees[i]) != NULL)
      reader_fail (VMCTL_READER_UNFIT, "%s", ext4_tree_get_problem (guard->trees[i]));
}

/* Nothing that was read after an inconsistency is passed on. */
static void
send_if_consistent (WalkRecord record, VmctlBytes payload, void *data)
{
  const Guard *guard = data;

  require_consistent (guard);
  guard->job->send (record, payload, guard->job->data);
}

VmctlMaybe
ext4_engine_run (const WalkJob *job, const char *clean)
{
  Blocks *blocks = blocks_open (clean);
  Guard guard = { job };
  const char *problem = NULL;
  VmctlMaybe unowned = { 0 };

  reader_limit_memory ();
  for (int i = 0; i < 2; i++)
    if ((guard.trees[i] = ext4_tree_open (i == 0 ? read_clean : read_session, blocks, &problem))
        == NULL)
      reader_fail (VMCTL_READER_UNFIT, "%s", problem);

  WalkJob guarded = { job->copy,          job->patch, job->whole, blocks_get_written (blocks),
                      send_if_consistent, &guard };

  walk_run (&guarded, guard.trees[0], guard.trees[1]);
  if (job->copy == NULL)
    unowned =
        VMCTL_SOME (ext4_tree_count_unowned (guard.trees[1], guard.trees[0], guarded.written));
  require_consistent (&guard);
  ext4_tree_free (guard.trees[0]);
  ext4_tree_free (guard.trees[1]);
  blocks_free (blocks);
  return unowned;
}
