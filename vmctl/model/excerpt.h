/* As much of a change's patch as a person can be asked to read, in rows that are safe to show. */
#pragma once

#include "model/change.h"

typedef struct
{
  /* Printable. Each begins with a mark of the patch's or of vmctl's, so that no text of the guest's
   * can pass for anything else. The last one says what is left out, if anything is. */
  GPtrArray *rows;
  gboolean is_whole;
} VmctlExcerpt;

/* At most @most rows and a remark, each up to @width columns wide. */
VmctlExcerpt vmctl_excerpt_make (const VmctlChange *change, guint width, guint most);
void vmctl_excerpt_clear (VmctlExcerpt *excerpt);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlExcerpt, vmctl_excerpt_clear)
