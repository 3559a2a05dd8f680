/* Finds the files into which the guest wrote a token or a key. */
#include "project/journal/worker.h"

#include "evidence/patch.h"
#include "redact/mask.h"

/* Every diff repeats the search, so it has these bounds. The smallest files come first. */
#define MAX_FILE_SIZE (1 << 20)
#define MAX_TOTAL_SIZE (64 << 20)

static int
smallest_first (gconstpointer a, gconstpointer b)
{
  gint64 one = (*(VmctlDelta *const *) a)->after->size;
  gint64 other = (*(VmctlDelta *const *) b)->after->size;

  return (one > other) - (one < other);
}

static gboolean
is_worth_a_search (VmctlWorker *worker, const VmctlDelta *change)
{
  const VmctlState *after = change->after;

  return S_ISREG (after->mode) && after->size > 0 && after->size <= MAX_FILE_SIZE
         && (after->content == 0 || after->content != change->before->content)
         && change->kind >= VMCTL_GIT_SETUP
         && !vmctl_rules_is_dependency (worker->rules, change->entry->path);
}

static GHashTable *
list_secrets (VmctlWorker *worker, VmctlMask *mask, const VmctlEntry *entry,
              const VmctlState *state)
{
  g_autoptr (GBytes) bytes =
      S_ISREG (state->mode) ? vmctl_worker_read_bytes (worker, entry, state, VMCTL_PATCH_MAX_SIZE)
                            : NULL;
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  return vmctl_mask_list_secrets (mask, data, size);
}

static gboolean
has_new_secret (VmctlWorker *worker, VmctlMask *mask, const VmctlDelta *change)
{
  g_autoptr (GHashTable) now = list_secrets (worker, mask, change->entry, change->after);

  if (g_hash_table_size (now) == 0)
    return FALSE;

  g_autoptr (GHashTable) earlier = list_secrets (
      worker, mask, change->from != NULL ? change->from : change->entry, change->before);

  VMCTL_FOREACH_PAIR (secret, unused, now)
    if (!g_hash_table_contains (earlier, secret))
      return TRUE;
  return FALSE;
}

void
vmctl_tokens_find_new (VmctlWorker *worker, GArray *changes)
{
  g_autoptr (VmctlMask) mask = vmctl_mask_new (worker->request->mask, NULL);
  g_autoptr (GPtrArray) candidates = g_ptr_array_new ();
  gint64 searched = 0;

  VMCTL_FOREACH_ELEMENT (VmctlDelta, change, changes)
    if (mask != NULL && is_worth_a_search (worker, change))
      g_ptr_array_add (candidates, change);
  g_ptr_array_sort (candidates, smallest_first);
  VMCTL_FOREACH (VmctlDelta, change, candidates)
    {
      change->has_new_token = searched < MAX_TOTAL_SIZE && has_new_secret (worker, mask, change);
      searched += change->after->size;
    }
}
