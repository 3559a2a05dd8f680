/* Sessions that go on from another's disk, and those whose disk becomes an agent's. */
#pragma once

#include "agent/agent.h"
#include "model/record.h"
#include "session/request.h"

/* What a later resume needs of @request, which resolved to @agent. @project may be NULL. */
VmctlStoredRequest *vmctl_resume_describe_request (const VmctlRequest *request,
                                                   const VmctlDefinition *agent,
                                                   const char *project);

/* Fills in the agent, the options and the command that the ended session @record began with. */
gboolean vmctl_resume_load_request (VmctlStore *store, const VmctlRecord *record,
                                    VmctlRequest *request, GError **error);

/* Boots and saves a copy of session @id's disk. *@clean_layer is the agent's snapshot below it. */
VmctlImage *vmctl_resume_make_image (VmctlStore *store, const char *id, char **clean_layer,
                                     GCancellable *cancellable, GError **error);

/* Makes the disk of the ended edit @record its agent's next generation. */
gboolean vmctl_resume_keep_edit (VmctlStore *store, const VmctlRecord *record,
                                 GCancellable *cancellable, GError **error);
