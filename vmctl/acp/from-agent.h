/* What an editor may be told by an agent that may be hostile. */
#pragma once

#include "acp/folders.h"
#include "acp/message.h"

/* A new copy of the parameters of an update or of a question, or of a result, with only the members
 * that are known to be harmless. NULL if nothing of it may pass. */
JsonObject *vmctl_acp_body_for_editor (const VmctlAcpFolders *folders, JsonObject *body);

/* The same for an error. @agent is the agent's name. */
JsonObject *vmctl_acp_error_for_editor (JsonObject *error, const char *agent);
