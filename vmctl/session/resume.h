/* Sessions that go on from another's disk, and those whose disk becomes an agent's. */
#pragma once

#include "agent/agent.h"
#include "session/request.h"

/* What a later resume needs of @request. @project may be NULL. */
JsonObject *vmctl_resume_describe_request (const VmctlRequest *request, const VmctlDefinition *plan,
                                           const char *project);

/* Fills in the agent, the options and the command that the ended session @record was started with.
 */
gboolean vmctl_resume_load_request (VmctlStore *store, JsonObject *record, VmctlRequest *request,
                                    GError **error);

/* The disk of the session @id, booted and saved. *@clean_layer is the agent's snapshot below it. */
VmctlImage *vmctl_resume_make_image (VmctlStore *store, const char *id, char **clean_layer,
                                     GCancellable *cancellable, GError **error);

/* Makes the disk of the ended edit @record its agent's next generation. */
gboolean vmctl_resume_keep_edit (VmctlStore *store, JsonObject *record, GCancellable *cancellable,
                                 GError **error);
