/* What an agent is given of an editor's messages. */
#pragma once

#include "acp/folders.h"
#include "acp/message.h"

/* The parameters of the agent's `initialize`, which offer it no file and no terminal. */
JsonObject *vmctl_acp_greeting_for_agent (void);
/* The result of the editor's `initialize`. No VM runs by then, since no project has been named. */
JsonObject *vmctl_acp_greeting_for_editor (const char *agent);

/* Whether the editor's @method is passed on. */
gboolean vmctl_acp_is_for_agent (const char *method);

/* New parameters for @message, whose session is one of @folders. @abilities is the agent's
 * `agentCapabilities`, or NULL. Fails if the agent can't take the prompt. */
JsonObject *vmctl_acp_body_for_agent (const VmctlAcpFolders *folders, JsonObject *abilities,
                                      const VmctlAcpMessage *message, GError **error);

/* The user's answer to a question of the agent's. */
JsonObject *vmctl_acp_answer_for_agent (const VmctlAcpMessage *response);
