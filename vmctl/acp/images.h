/* An editor may load an image in Markdown by itself, and so carry a guest's data to any address.
 * This breaks such images with a space, and leaves code that only looks like one, as vec![1]. */
#pragma once

#include "acp/message.h"

/* What an editor has been sent. It is all zeros at first, and @stream is the caller's to free. */
typedef struct
{
  char *stream;   /* Names the text that the last message was a piece of, or NULL. */
  guint state;    /* At the end of that text. */
  guint left_off; /* All states in which earlier texts ended, since any of them may be continued. */
} VmctlAcpImages;

/* Changes the body of @message, which is the next for the editor. */
void vmctl_acp_images_break (VmctlAcpImages *images, const VmctlAcpMessage *message);
