/* The bytes of a file or a link, wherever they lie, and their digests. */
#include "project/journal/content.h"

#include "base/fd.h"
#include "project/loops.h"

#include <errno.h>
#include <gnutls/crypto.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define PAGE 4096

VmctlContent
vmctl_content_of_bytes (GBytes *bytes)
{
  return (VmctlContent){ .fd = -1, .size = (gint64) g_bytes_get_size (bytes), .bytes = bytes };
}

void
vmctl_content_clear (VmctlContent *content)
{
  vmctl_close (&content->fd);
  g_clear_pointer (&content->bytes, g_bytes_unref);
  g_clear_pointer (&content->blocks, g_array_unref);
}

gboolean
vmctl_read_at (int fd, void *data, gsize size, gint64 offset)
{
  for (gsize done = 0; done < size;)
    {
      ssize_t count = pread (fd, (char *) data + done, size - done, offset + (gint64) done);

      if (count == 0)
        errno = EIO;
      if (count <= 0)
        return FALSE;
      done += (gsize) count;
    }
  return TRUE;
}

static gboolean
is_zero (const char *data, gsize size)
{
  return size == 0 || (*data == 0 && memcmp (data, data + 1, size - 1) == 0);
}

gboolean
vmctl_write_sparsely (int fd, const void *data, gsize size, gint64 offset)
{
  const char *bytes = data;

  /* The last page is always written, so that the file reaches as far as the data. */
  for (gsize start = 0; start < size;)
    {
      gsize end = start;

      while (end < size && (size - end <= PAGE || !is_zero (bytes + end, PAGE)))
        end = MIN (end + PAGE, size);

      ssize_t count =
          end > start ? pwrite (fd, bytes + start, end - start, offset + (gint64) start) : PAGE;

      if (count <= 0)
        return FALSE;
      start += (gsize) count;
    }
  return TRUE;
}

static gsize
size_of_block (const VmctlContent *content, gint64 number)
{
  return (gsize) MIN (content->size - number * VMCTL_BLOCK_SIZE, VMCTL_BLOCK_SIZE);
}

/* Where data next begins. Without an answer from the file system, all is data. */
static gint64
skip_hole (const VmctlContent *content, gint64 at)
{
  off_t found = content->size > VMCTL_BLOCK_SIZE ? lseek (content->fd, at, SEEK_DATA) : at;
  struct stat status;

  if (found >= 0)
    return found;
  /* A file that was cut short must fail to be read, and not pass for a hole. */
  return errno == ENXIO && fstat (content->fd, &status) == 0 && status.st_size >= content->size
             ? content->size
             : at;
}

static gboolean
walk_blocks (const VmctlContent *content, char *data, VmctlBlockFunc func, gpointer user)
{
  VMCTL_FOREACH_ELEMENT (const VmctlBlock, block, content->blocks)
    {
      gsize size = size_of_block (content, block->number);
      gboolean read = vmctl_read_at (content->fd, data, size, block->offset);
      VmctlDigest digest = vmctl_digest_of (data, read ? size : 0);

      errno = EBADMSG;
      if (!vmctl_digest_equal (&digest, &block->digest) || !func (block->number, data, size, user))
        return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_content_walk (const VmctlContent *content, VmctlBlockFunc func, gpointer user)
{
  g_autofree char *buffer =
      content->bytes == NULL ? g_malloc ((gsize) CLAMP (content->size, 1, VMCTL_BLOCK_SIZE)) : NULL;

  if (content->bytes == NULL && content->blocks != NULL)
    return walk_blocks (content, buffer, func, user);
  for (gint64 at = 0; at < content->size; at += VMCTL_BLOCK_SIZE)
    {
      if (buffer != NULL && (at = skip_hole (content, at)) >= content->size)
        break;
      at -= at % VMCTL_BLOCK_SIZE;

      gsize size = size_of_block (content, at / VMCTL_BLOCK_SIZE);
      const char *data =
          buffer != NULL ? buffer : (const char *) g_bytes_get_data (content->bytes, NULL) + at;

      if ((buffer != NULL && !vmctl_read_at (content->fd, buffer, size, at))
          || (!is_zero (data, size) && !func (at / VMCTL_BLOCK_SIZE, data, size, user)))
        return FALSE;
    }
  return TRUE;
}

VmctlDigest
vmctl_digest_of (const void *data, gsize size)
{
  VmctlDigest digest;
  int status = gnutls_hash_fast (GNUTLS_DIG_SHA256, data, size, digest.bytes);

  g_assert (status == 0);
  return digest;
}

VmctlDigest
vmctl_digest_of_blocks (const GArray *blocks, gint64 size)
{
  gnutls_hash_hd_t hash = NULL;
  VmctlDigest digest;
  int status = gnutls_hash_init (&hash, GNUTLS_DIG_SHA256);

  g_assert (status == 0);
  for (guint i = 0; i < blocks->len; i++)
    gnutls_hash (hash, &g_array_index (blocks, VmctlBlock, i), offsetof (VmctlBlock, offset));
  gnutls_hash (hash, &size, sizeof size);
  gnutls_hash_deinit (hash, digest.bytes);
  return digest;
}

gboolean
vmctl_digest_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (VmctlDigest)) == 0;
}

static gboolean
list_block (gint64 number, const char *data, gsize size, gpointer blocks)
{
  g_array_append_vals (blocks, &(VmctlBlock){ vmctl_digest_of (data, size), number }, 1);
  return TRUE;
}

gboolean
vmctl_content_digest (const VmctlContent *content, VmctlDigest *digest)
{
  g_autoptr (GArray) blocks = g_array_new (FALSE, FALSE, sizeof (VmctlBlock));

  if (!vmctl_content_walk (content, list_block, blocks))
    return FALSE;
  *digest = vmctl_digest_of_blocks (blocks, content->size);
  return TRUE;
}

gboolean
vmctl_content_clone (const VmctlContent *content, int to)
{
  struct stat status;

  return content->blocks == NULL && content->fd >= 0 && fstat (content->fd, &status) == 0
         && status.st_size == content->size && ioctl (to, FICLONE, content->fd) == 0;
}

static gboolean
write_block (gint64 number, const char *data, gsize size, gpointer fd)
{
  return vmctl_write_sparsely (*(int *) fd, data, size, number * VMCTL_BLOCK_SIZE);
}

gboolean
vmctl_content_copy (const VmctlContent *content, int to)
{
  return content->size == 0 || vmctl_content_clone (content, to)
         || (vmctl_content_walk (content, write_block, &to) && ftruncate (to, content->size) == 0);
}

static gboolean
place_block (gint64 number, const char *data, gsize size, gpointer whole)
{
  memcpy ((char *) whole + number * VMCTL_BLOCK_SIZE, data, size);
  return TRUE;
}

GBytes *
vmctl_content_read (const VmctlContent *content, gint64 limit)
{
  errno = EFBIG;
  if (content->size > limit)
    return NULL;

  g_autofree char *data = g_malloc0 ((gsize) content->size + 1);

  return vmctl_content_walk (content, place_block, data)
             ? g_bytes_new_take (g_steal_pointer (&data), (gsize) content->size)
             : NULL;
}
