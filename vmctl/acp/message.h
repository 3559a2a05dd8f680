/* JSON-RPC messages, each on one line. Whatever is sent is made here, and never passed on as text.
 */
#pragma once

#include "base/json-rpc.h"

#include <json-glib/json-glib.h>

#define VMCTL_ACP_VERSION 1
#define VMCTL_ACP_MAX_LINE (32 << 20)

enum
{
  VMCTL_ACP_CANCELLED = -32800,
  VMCTL_ACP_NEEDS_SIGN_IN = -32000,
};

/* A request has an id and a method, a notification only a method, and a response only an id. */
typedef struct
{
  JsonNode *id;
  char *method;
  JsonObject *body;  /* The parameters or the result, and empty if there are none. */
  gboolean is_error; /* The body is a response's error. */
} VmctlAcpMessage;

/* NULL unless the line is one message within the limits. A batch is none. */
VmctlAcpMessage *vmctl_acp_message_parse (const char *line, gsize size);
/* With a line end. */
char *vmctl_acp_message_print (const VmctlAcpMessage *message);
void vmctl_acp_message_free (VmctlAcpMessage *message);

/* The body of an error. */
JsonObject *vmctl_acp_error_new (int code, const char *text);
/* The result of `session/list` where there are none. */
JsonObject *vmctl_acp_no_sessions_new (void);
/* A block of content that is plain text. */
JsonObject *vmctl_acp_text_new (const char *text);
/* The same as a part of a tool call. */
JsonObject *vmctl_acp_call_text_new (const char *text);
/* The parameters of an update that adds @text to the agent's words. */
JsonObject *vmctl_acp_words_new (const char *session, const char *text);

/* These give NULL, or @fallback, for a member of another type, and for an @object that is NULL. */
const char *vmctl_acp_get_text (JsonObject *object, const char *name);
JsonObject *vmctl_acp_get_object (JsonObject *object, const char *name);
JsonArray *vmctl_acp_get_array (JsonObject *object, const char *name);
gboolean vmctl_acp_is_true (JsonObject *object, const char *name);
gint64 vmctl_acp_to_number (JsonNode *node, gint64 fallback);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlAcpMessage, vmctl_acp_message_free)
