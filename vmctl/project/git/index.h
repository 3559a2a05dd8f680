/* Reads and writes git's index. libgit2 reads neither a split index, nor a sparse one, nor SHA-256.
 */
#pragma once

#include "project/git/blob.h"

#define VMCTL_INDEX_STAT_BYTES 40

/* An entry's flags. */
#define VMCTL_GIT_STAGE 0x3000U
#define VMCTL_GIT_ASSUMED_UNCHANGED 0x8000U
#define VMCTL_GIT_INTENDED 0x20000000U
#define VMCTL_GIT_SKIPPED 0x40000000U

typedef struct
{
  const char *path;   /* That of a sparse folder ends in "/". */
  const guchar *stat; /* How the file looked when git last compared it; NULL if it never did. */
  const guchar *id;
  guint32 mode;
  guint32 flags;
} VmctlIndexEntry;

/* The working file as git last saw it. The index keeps only the low 32 bits of each number. */
typedef struct
{
  guint32 ctime_seconds;
  guint32 ctime_nanoseconds;
  guint32 mtime_seconds;
  guint32 inode;
  guint32 size;
} VmctlIndexStamp;

/* Has none of the index's caches. */
typedef struct
{
  gsize hash_size;
  guint version;
  GArray *entries;  /* In git's order, with those of the shared part. */
  GBytes *resolved; /* The conflicts that `git checkout -m` can bring back, or NULL. */
  char *shared;     /* The name of the file with the shared part of a split index, or NULL. */
  gboolean is_sparse;
  /* These hold what the entries point at. */
  GStringChunk *paths;
  GPtrArray *files;
} VmctlIndex;

/* The bytes of the file @name beside the index, or NULL. */
typedef GBytes *(*VmctlIndexReadFunc) (const char *name, gpointer data);

/* Whether git would try to read @bytes as an index. They may be NULL. */
gboolean vmctl_index_has_signature (GBytes *bytes);

/* NULL if @bytes are NULL, or not as git writes an index. A @hash_size of 0 tries each.
 * @read_beside gives the shared part of a split index. */
VmctlIndex *vmctl_index_parse (GBytes *bytes, gsize hash_size, VmctlIndexReadFunc read_beside,
                               gpointer data);
void vmctl_index_free (VmctlIndex *index);

/* No file after `git add -N`, nor for the other sides of a conflict. */
VmctlGitFile vmctl_index_file (const VmctlIndex *index, const VmctlIndexEntry *entry);
VmctlIndexStamp vmctl_index_stamp (const VmctlIndexEntry *entry);

/* The order of VmctlIndexEntries. */
int vmctl_index_compare (gconstpointer a, gconstpointer b);

/* The entry with the path and the stage of @like, or NULL. */
const VmctlIndexEntry *vmctl_index_find (const VmctlIndex *index, const VmctlIndexEntry *like);

/* Whether the two differ at most in their stat data. */
gboolean vmctl_index_equal (const VmctlIndex *a, const VmctlIndex *b);

/* In index-writing.c. The index as one file, with no cache. */
GBytes *vmctl_index_write (const VmctlIndex *index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlIndex, vmctl_index_free)
