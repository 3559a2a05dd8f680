/* BRIDGE */
#pragma once

#include "project/serve.h"

gboolean vmctl_share_prepare (const VmctlShare *share, GCancellable *cancellable, GError **error);
gboolean vmctl_share_start (const VmctlShare *share, VmctlVacancy *vacancy, GPtrArray *jails,
                            GCancellable *cancellable, GError **error);
gboolean vmctl_share_start_view (const VmctlShare *share, VmctlJail *view, int fuse,
                                 GError **error);
void vmctl_share_describe_mounts (JsonObject *plan, VmctlBuffer *fields);
/* END BRIDGE */
