/* The end of a program's output, kept in bounded memory for an error message. */
#pragma once

#include <gio/gio.h>

typedef void (*VmctlLineFunc) (const char *line, gpointer data);

typedef struct
{
  VmctlLineFunc on_line; /* Optional: gets each line that is not empty. */
  gpointer data;
  GString *tail;
  gsize line_start;
} VmctlTranscript;

/* Reads once. FALSE at the end of the output, or where a non-blocking @fd has nothing. */
gboolean vmctl_transcript_read (VmctlTranscript *transcript, int fd);
/* The transcript's last lines, safe to print. */
char *vmctl_transcript_quote (VmctlTranscript *transcript);
/* Adds those lines to an error that is already set. */
void vmctl_transcript_explain (VmctlTranscript *transcript, GError **error);
void vmctl_transcript_clear (VmctlTranscript *transcript);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlTranscript, vmctl_transcript_clear)
