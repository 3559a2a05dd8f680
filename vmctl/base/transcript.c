/* The end of a program's output, kept in bounded memory for an error message. */
#include "base/transcript.h"

#include "base/error.h"
#include "base/text.h"

#include <unistd.h>

#define KEPT_BYTES 16384
#define QUOTED_LINES 20

gboolean
vmctl_transcript_read (VmctlTranscript *transcript, int fd)
{
  char block[KEPT_BYTES];
  ssize_t count = TEMP_FAILURE_RETRY (read (fd, block, sizeof block));

  if (count <= 0)
    return FALSE;
  if (transcript->tail == NULL)
    transcript->tail = g_string_new (NULL);

  GString *tail = transcript->tail;

  for (ssize_t i = 0; i < count; i++)
    {
      gboolean ends_line = block[i] == '\n' || block[i] == '\r';

      if (ends_line && transcript->on_line != NULL && tail->len > transcript->line_start)
        transcript->on_line (tail->str + transcript->line_start, transcript->data);
      g_string_append_c (tail, block[i]);
      if (ends_line)
        transcript->line_start = tail->len;
    }
  if (tail->len > KEPT_BYTES)
    {
      gsize excess = tail->len - KEPT_BYTES;

      g_string_erase (tail, 0, (gssize) excess);
      transcript->line_start -= MIN (excess, transcript->line_start);
    }
  return TRUE;
}

char *
vmctl_transcript_quote (VmctlTranscript *transcript)
{
  if (transcript->tail == NULL)
    return g_strdup ("");
  return vmctl_text_quote_tail (transcript->tail->str, transcript->tail->len, QUOTED_LINES);
}

void
vmctl_transcript_explain (VmctlTranscript *transcript, GError **error)
{
  g_autofree char *lines = vmctl_transcript_quote (transcript);

  vmctl_error_append (error, "%s", lines);
}

void
vmctl_transcript_clear (VmctlTranscript *transcript)
{
  if (transcript->tail != NULL)
    g_string_free (g_steal_pointer (&transcript->tail), TRUE);
}
