/* The bytes of a session's disk and of its clean one, through qemu-nbd. */
#pragma once

#include "evidence/reader/reader.h"

typedef struct Blocks Blocks;

/* Sets a bit in @written for each cluster that the qcow2 file at @path holds itself. */
void blocks_mark_written (GByteArray *written, const char *path);

Blocks *blocks_open (const char *clean);
void blocks_free (Blocks *blocks);
VmctlBytes blocks_get_written (Blocks *blocks);
/* FALSE beyond the disk's end, or if the image is damaged. */
gboolean blocks_read (Blocks *blocks, gboolean of_session, guint64 offset, char *bytes, gsize size);
