/* Lines to and from descriptors, for a loop that must never wait for one of them. The descriptors
 * may be shared with other processes, and so are left blocking. Both types start as zeros. */
#pragma once

#include <glib.h>

/* @line is NULL for one that was longer than a message may be. */
typedef void (*VmctlAcpLineFunc) (gpointer data, const char *line, gsize size);

typedef struct
{
  GString *line;
  gboolean is_too_long;
} VmctlAcpReader;

/* Reads once from @fd, which is readable, and skips blank lines. FALSE at the end of the input. */
gboolean vmctl_acp_reader_read (VmctlAcpReader *reader, int fd, VmctlAcpLineFunc func,
                                gpointer data);
void vmctl_acp_reader_clear (VmctlAcpReader *reader);

typedef struct
{
  GQueue lines;
  gsize sent;    /* Of the first line. */
  gsize waiting; /* In all. */
} VmctlAcpWriter;

void vmctl_acp_writer_add (VmctlAcpWriter *writer, const char *line);
/* Writes as much as @fd takes now. FALSE if its reader has gone. */
gboolean vmctl_acp_writer_write (VmctlAcpWriter *writer, int fd);
void vmctl_acp_writer_clear (VmctlAcpWriter *writer);
