/* What a session has left behind. Here a @session may also be the path of an export. All but the
 * replay fail with G_IO_ERROR_BUSY while it runs. */
#pragma once

#include "vmctl/client.h"
#include "vmctl/evidence-types.h"

G_BEGIN_DECLS

/* Checks the log, the record, the plan, the request, the disks, the project's changes and the
 * recording against the seal, and the seal against @digest unless that is NULL. A check that
 * doesn't hold is part of the result, and so is what the seal leaves "uncovered". */
VMCTL_PUBLIC JsonNode *vmctl_client_verify (VmctlClient *client, const char *session,
                                            const char *digest, GCancellable *cancellable,
                                            GError **error);

/* One self-contained HTML page. Secrets are masked, but it may hold other private data. */
VMCTL_PUBLIC char *vmctl_client_report (VmctlClient *client, const char *session,
                                        GCancellable *cancellable, GError **error);

/* Writes one archive with all that the other calls need. */
VMCTL_PUBLIC gboolean vmctl_client_export (VmctlClient *client, const char *session,
                                           const char *path, GCancellable *cancellable,
                                           GError **error);

/* Gives @func the recorded output, with secrets masked, and without waiting between its pieces. */
VMCTL_PUBLIC gboolean vmctl_client_replay (VmctlClient *client, const char *session,
                                           VmctlReplayFunc func, gpointer user_data,
                                           GCancellable *cancellable, GError **error);

G_END_DECLS
