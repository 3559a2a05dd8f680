/* The bytes of a file or a link, wherever they lie, and their digests. Functions that fail set
 * errno, which is EBADMSG for stored bytes that are not what was stored. */
#pragma once

#include <glib.h>

/* Digests depend on this size, so it can't change. */
#define VMCTL_BLOCK_SIZE (128 << 10)

typedef struct
{
  guint8 bytes[32];
} VmctlDigest;

/* A block of a content, and where another file holds it. Stored in the journal as it is. */
typedef struct
{
  VmctlDigest digest;
  gint64 number;
  gint64 offset;
} VmctlBlock;

/* A content is @bytes if those are set, or else the @blocks of the file @fd, or else that whole
 * file. A link's content is its target. */
typedef struct
{
  int fd;
  gint64 size;
  GBytes *bytes;
  GArray *blocks;
} VmctlContent;

#define VMCTL_NO_CONTENT ((VmctlContent){ .fd = -1 })

/* Takes @bytes. */
VmctlContent vmctl_content_of_bytes (GBytes *bytes);
void vmctl_content_clear (VmctlContent *content);

typedef gboolean (*VmctlBlockFunc) (gint64 number, const char *data, gsize size, gpointer user);

/* Calls @func for each block that is not all zeros, in order, until it fails. */
gboolean vmctl_content_walk (const VmctlContent *content, VmctlBlockFunc func, gpointer user);

/* Equal contents get equal digests, whether or not their zeros are holes. */
gboolean vmctl_content_digest (const VmctlContent *content, VmctlDigest *digest);

/* Makes the empty file @to share the content's blocks, where the file system can. */
gboolean vmctl_content_clone (const VmctlContent *content, int to);

/* Copies the content into the empty file @to, with holes for its zeros. */
gboolean vmctl_content_copy (const VmctlContent *content, int to);

/* The whole content, with a 0 after it. Fails with EFBIG if it is larger than @limit. */
GBytes *vmctl_content_read (const VmctlContent *content, gint64 limit);

/* SHA-256. */
VmctlDigest vmctl_digest_of (const void *data, gsize size);

/* What vmctl_content_digest() gives for a content of @size bytes that has these VmctlBlocks. */
VmctlDigest vmctl_digest_of_blocks (const GArray *blocks, gint64 size);

/* Also suits a hash table whose keys begin with a digest, with g_int_hash(). */
gboolean vmctl_digest_equal (gconstpointer a, gconstpointer b);

/* Fails with EIO where the file ends too early. */
gboolean vmctl_read_at (int fd, void *data, gsize size, gint64 offset);

/* Leaves out the pages that are all zeros, so the file must have nothing there yet. */
gboolean vmctl_write_sparsely (int fd, const void *data, gsize size, gint64 offset);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlContent, vmctl_content_clear)
