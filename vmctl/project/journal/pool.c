/* Where a journal keeps contents, each of them once. */
#include "project/journal/pool.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/layout.h"
#include "project/loops.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

/* As a state's "content", this says that the base pool has the content, under its digest. */
#define IN_BASE G_MININT64

/* The numbers of private contents begin here. */
#define FIRST_PRIVATE (G_GINT64_CONSTANT (1) << 48)

/* A file of its own would take more room than the versions of so small a draft. */
#define TINY_SIZE 512

typedef struct
{
  VmctlDigest digest; /* First, since it is the key. */
  gint64 place;
  gint64 size;
  gboolean is_draft;
  gboolean is_checked;
} Item;

struct VmctlPool
{
  int dir;
  char *path;
  VmctlPool *base;
  int contents;
  gint64 contents_size;
  GHashTable *items;
  GHashTable *blocks; /* NULL until a large content is kept. */
  gint64 last_large;
  gint64 next_private;
  _Atomic gint64 last_whole_large;
  gint64 last_synced_large;
  gboolean dir_synced;
};

typedef struct
{
  char text[32];
} LargeName;

static LargeName
large_name (gint64 number)
{
  LargeName name;

  g_snprintf (name.text, sizeof name.text, "%s%" G_GINT64_FORMAT,
              number < FIRST_PRIVATE ? VMCTL_JOURNAL_LARGE : VMCTL_JOURNAL_PRIVATE,
              number % FIRST_PRIVATE);
  return name;
}

static GHashTable *
new_index (void)
{
  return g_hash_table_new_full (g_int_hash, vmctl_digest_equal, g_free, NULL);
}

VmctlPool *
vmctl_pool_open (int dir, const char *path, gboolean writable, VmctlPool *base)
{
  int contents =
      openat (dir, VMCTL_JOURNAL_CONTENTS,
              (writable ? O_RDWR | O_CREAT : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

  if (contents < 0 && writable)
    return NULL;

  VmctlPool *pool = g_new (VmctlPool, 1);

  *pool = (VmctlPool){ dir,         g_strdup (path), base, contents, lseek (contents, 0, SEEK_END),
                       new_index () };
  return pool;
}

void
vmctl_pool_free (VmctlPool *pool)
{
  vmctl_close (&pool->contents);
  g_hash_table_unref (pool->items);
  g_clear_pointer (&pool->blocks, g_hash_table_unref);
  g_free (pool->path);
  g_free (pool);
}

static Item *
add_item (VmctlPool *pool, const VmctlState *state)
{
  Item *item = g_new (Item, 1);

  *item = (Item){ state->digest, state->content, state->size };
  g_hash_table_add (pool->items, item);
  return item;
}

void
vmctl_pool_note (VmctlPool *pool, const VmctlState *state)
{
  if (state->content != 0 && state->content != IN_BASE)
    add_item (pool, state);
}

static GArray *
read_block_list (VmctlPool *pool, const Item *item)
{
  g_autoptr (GArray) blocks = g_array_new (FALSE, FALSE, sizeof (VmctlBlock));
  gint64 count = 0;

  if (!vmctl_read_at (pool->contents, &count, sizeof count, item->place - 1) || count < 0
      || count > MIN (G_MAXINT, (pool->contents_size - item->place) / (gint64) sizeof (VmctlBlock)))
    return NULL;
  g_array_set_size (blocks, (guint) count);
  if (!vmctl_read_at (pool->contents, blocks->data, blocks->len * sizeof (VmctlBlock),
                      item->place - 1 + (gint64) sizeof count))
    return NULL;
  VMCTL_FOREACH_ELEMENT (const VmctlBlock, block, blocks)
    if ((guint64) block->number > (guint64) (item->size - 1) / VMCTL_BLOCK_SIZE)
      return NULL;
  return g_steal_pointer (&blocks);
}

static gboolean
open_item (VmctlPool *pool, const Item *item, VmctlContent *content)
{
  *content = (VmctlContent){ -1, item->size };
  if (item->place < 0)
    {
      content->fd =
          vmctl_open_beneath (pool->dir, large_name (-item->place).text, O_RDONLY | O_NONBLOCK);
      return content->fd >= 0;
    }
  if (item->size > VMCTL_BLOCK_SIZE)
    {
      content->fd = vmctl_dup (pool->contents);
      content->blocks = read_block_list (pool, item);
      return content->blocks != NULL;
    }

  char *data = g_malloc ((gsize) item->size);

  content->bytes = g_bytes_new_take (data, (gsize) item->size);
  return vmctl_read_at (pool->contents, data, (gsize) item->size, item->place - 1);
}

gboolean
vmctl_pool_adopt (VmctlPool *pool, VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  /* This digest fits no content. It stays if there is no content to read. */
  state->digest = vmctl_digest_of (state, sizeof *state);
  return state->content == 0
         || (state->content != IN_BASE
             && open_item (pool, &(Item){ .place = state->content, .size = state->size }, &content)
             && vmctl_content_digest (&content, &state->digest));
}

/* A large content is read through only the first time. */
static gboolean
read_item (VmctlPool *pool, Item *item, VmctlContent *content)
{
  VmctlDigest digest;

  if (item != NULL && open_item (pool, item, content)
      && ((item->is_checked && item->size > VMCTL_BLOCK_SIZE)
          || (vmctl_content_digest (content, &digest) && vmctl_digest_equal (&digest, item))))
    return item->is_checked = TRUE;
  errno = item != NULL && item->place <= -FIRST_PRIVATE && content->fd < 0 ? ENODATA : EBADMSG;
  vmctl_content_clear (content);
  return FALSE;
}

gboolean
vmctl_pool_read (VmctlPool *pool, const VmctlState *state, VmctlContent *content)
{
  VmctlPool *owner = state->content == IN_BASE && pool->base != NULL ? pool->base : pool;

  *content = VMCTL_NO_CONTENT;
  errno = ENODATA;
  return !vmctl_state_has_bytes (state)
         || (state->content != 0
             && read_item (owner, g_hash_table_lookup (owner->items, &state->digest), content));
}

/* Whether the content with @state's digest is kept already. A damaged copy doesn't count. */
static gboolean
reuse (VmctlPool *pool, VmctlState *state)
{
  for (VmctlPool *owner = pool; owner != NULL; owner = owner->base)
    {
      g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
      Item *item = g_hash_table_lookup (owner->items, &state->digest);

      if (item != NULL && read_item (owner, item, &content))
        {
          item->is_draft = FALSE;
          state->content = owner == pool ? item->place : IN_BASE;
          return TRUE;
        }
    }
  return FALSE;
}

static gboolean
fits (VmctlPool *pool, gint64 bytes, gint64 limit)
{
  gint64 spare = vmctl_free_space (pool->path) - VMCTL_JOURNAL_RESERVE;

  errno = bytes > limit ? EFBIG : ENOSPC;
  return bytes <= MIN (limit, spare);
}

static gint64
size_on_disk (const VmctlContent *content)
{
  struct stat status;

  return content->fd >= 0 && fstat (content->fd, &status) == 0 ? status.st_blocks * 512
                                                               : content->size;
}

/* Gives the offset, or -1. */
static gint64
append (VmctlPool *pool, const void *data, gsize size)
{
  gint64 offset = pool->contents_size;

  pool->contents_size += (gint64) size;
  return vmctl_write_sparsely (pool->contents, data, size, offset) ? offset : -1;
}

/* Takes back what a failed attempt appended. Returns FALSE. */
static gboolean
shrink (VmctlPool *pool, gint64 size)
{
  int failure = errno;

  if (ftruncate (pool->contents, size) == 0)
    pool->contents_size = size;
  errno = failure;
  return FALSE;
}

static gboolean
keep_small (VmctlPool *pool, const VmctlContent *content, VmctlState *state, gint64 limit)
{
  GBytes *bytes = vmctl_content_read (content, VMCTL_BLOCK_SIZE);
  gint64 start = pool->contents_size;

  if (bytes == NULL)
    return FALSE;

  g_auto (VmctlContent) held = vmctl_content_of_bytes (bytes);

  vmctl_content_digest (&held, &state->digest);
  if (reuse (pool, state))
    return TRUE;
  /* With no limit, the write itself finds a full disk, and saves the view a call for each file. */
  if (limit != G_MAXINT64 && !fits (pool, held.size, limit))
    return FALSE;
  if (append (pool, g_bytes_get_data (bytes, NULL), (gsize) held.size) < 0)
    return shrink (pool, start);
  state->content = start + 1;
  add_item (pool, state);
  return TRUE;
}

static void
index_blocks (VmctlPool *pool, const Item *item)
{
  g_autoptr (GArray) blocks =
      item->place > 0 && item->size > VMCTL_BLOCK_SIZE ? read_block_list (pool, item) : NULL;

  for (guint i = 0; blocks != NULL && i < blocks->len; i++)
    g_hash_table_add (pool->blocks,
                      g_memdup2 (&g_array_index (blocks, VmctlBlock, i), sizeof (VmctlBlock)));
}

typedef struct
{
  VmctlPool *pool;
  GArray *list;
} Splitting;

static gboolean
keep_block (gint64 number, const char *data, gsize size, gpointer user)
{
  const Splitting *splitting = user;
  VmctlPool *pool = splitting->pool;
  VmctlBlock block = { vmctl_digest_of (data, size), number };
  const VmctlBlock *twin = g_hash_table_lookup (pool->blocks, &block.digest);
  g_autofree char *stored = twin != NULL ? g_malloc (size) : NULL;

  if (twin != NULL && vmctl_read_at (pool->contents, stored, size, twin->offset)
      && memcmp (stored, data, size) == 0)
    block.offset = twin->offset;
  else if ((block.offset = append (pool, data, size)) >= 0)
    g_hash_table_add (pool->blocks, g_memdup2 (&block, sizeof block));
  g_array_append_val (splitting->list, block);
  return block.offset >= 0;
}

static gboolean
keep_in_blocks (VmctlPool *pool, const VmctlContent *content, VmctlState *state)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (VmctlBlock));
  gint64 start = pool->contents_size;

  if (pool->blocks == NULL)
    {
      pool->blocks = new_index ();
      VMCTL_FOREACH_PAIR (item, unused, pool->items)
        index_blocks (pool, item);
    }
  if (!vmctl_content_walk (content, keep_block, &(Splitting){ pool, list }))
    return shrink (pool, start);
  state->digest = vmctl_digest_of_blocks (list, content->size);
  if (reuse (pool, state))
    return !shrink (pool, start);

  gint64 count = list->len;
  gint64 offset = append (pool, &count, sizeof count);

  if (offset < 0 || append (pool, list->data, list->len * sizeof (VmctlBlock)) < 0)
    return shrink (pool, start);
  state->content = offset + 1;
  add_item (pool, state);
  return TRUE;
}

/* Keeps the content in a file of its own: as a reflink or, for a draft, also as a copy. */
static gboolean
keep_whole (VmctlPool *pool, const VmctlContent *content, VmctlState *state, gboolean is_draft)
{
  g_auto (VmctlContent) copy = { -1, content->size };

  do
    copy.fd = openat (pool->dir, large_name (++pool->last_large).text,
                      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  while (copy.fd < 0 && errno == EEXIST);

  gboolean made = copy.fd >= 0
                  && (is_draft ? vmctl_content_copy : vmctl_content_clone) (content, copy.fd)
                  && vmctl_content_digest (&copy, &state->digest);
  int failure = errno;

  if (made && !reuse (pool, state))
    {
      state->content = -pool->last_large;
      add_item (pool, state)->is_draft = is_draft;
      pool->last_whole_large = pool->last_large;
      return TRUE;
    }
  unlinkat (pool->dir, large_name (pool->last_large--).text, 0);
  errno = failure;
  return made;
}

gboolean
vmctl_pool_keep (VmctlPool *pool, const VmctlContent *content, VmctlState *state, gint64 limit)
{
  state->size = content->size;
  state->content = 0;
  if (content->size <= VMCTL_BLOCK_SIZE)
    return keep_small (pool, content, state, limit);
  /* A reflink takes no room, but its digest takes time. */
  errno = EFBIG;
  return size_on_disk (content) <= limit
         && (keep_whole (pool, content, state, FALSE)
             || (fits (pool, size_on_disk (content), limit)
                 && keep_in_blocks (pool, content, state)));
}

gboolean
vmctl_pool_keep_draft (VmctlPool *pool, const VmctlContent *content, VmctlState *state,
                       gint64 limit)
{
  if (content->size <= TINY_SIZE)
    return vmctl_pool_keep (pool, content, state, G_MAXINT64);
  return fits (pool, content->size, limit) && keep_whole (pool, content, state, TRUE);
}

gboolean
vmctl_pool_keep_private (VmctlPool *pool, const VmctlContent *content, VmctlState *state,
                         gboolean is_draft)
{
  g_auto (VmctlContent) copy = { -1, content->size };
  gint64 number = 0;

  do
    {
      number = FIRST_PRIVATE + pool->next_private++;
      copy.fd =
          openat (pool->dir, large_name (number).text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
  while (copy.fd < 0 && errno == EEXIST);
  state->size = content->size;
  state->content = 0;

  /* These are few, so each is synced at once. */
  gboolean made = copy.fd >= 0 && vmctl_content_copy (content, copy.fd)
                  && vmctl_content_digest (&copy, &state->digest) && fdatasync (copy.fd) == 0
                  && fsync (pool->dir) == 0;
  int failure = errno;

  if (made && !reuse (pool, state))
    {
      state->content = -number;
      add_item (pool, state)->is_draft = is_draft;
      return TRUE;
    }
  unlinkat (pool->dir, large_name (number).text, 0);
  errno = failure;
  return made;
}

void
vmctl_pool_drop_draft (VmctlPool *pool, const VmctlState *state)
{
  const Item *item = state->content < 0 ? g_hash_table_lookup (pool->items, &state->digest) : NULL;

  if (item == NULL || !item->is_draft)
    return;
  unlinkat (pool->dir, large_name (-item->place).text, 0);
  g_hash_table_remove (pool->items, &state->digest);
}

gboolean
vmctl_pool_sync (VmctlPool *pool)
{
  for (gint64 last = pool->last_whole_large; pool->last_synced_large < last;
       pool->last_synced_large++)
    {
      vmctl_autofd int fd =
          openat (pool->dir, large_name (pool->last_synced_large + 1).text, O_RDONLY | O_CLOEXEC);

      pool->dir_synced = FALSE;
      if (fd >= 0 && fdatasync (fd) < 0)
        return FALSE;
    }
  pool->dir_synced = pool->dir_synced || fsync (pool->dir) == 0;
  return pool->dir_synced && fdatasync (pool->contents) == 0;
}
