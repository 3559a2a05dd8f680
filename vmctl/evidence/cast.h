/* Terminal recordings, in the asciicast v2 format. Only output is kept, since what is typed may be
 * a password. */
#pragma once

#include "vmctl/types.h"

#define VMCTL_SESSION_RECORDING "terminal.cast"

typedef struct VmctlCast VmctlCast;

/* Without @on_terminal, line ends get the carriage return that a terminal would have added. The
 * file stops growing at about @limit bytes, with a last line that says so. */
VmctlCast *vmctl_cast_new (const char *path, guint rows, guint columns, gboolean on_terminal,
                           gsize limit, GError **error);
void vmctl_cast_free (VmctlCast *cast);

void vmctl_cast_output (VmctlCast *cast, const char *bytes, gsize size);
void vmctl_cast_resize (VmctlCast *cast, guint rows, guint columns);
gboolean vmctl_cast_is_full (VmctlCast *cast);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCast, vmctl_cast_free)
