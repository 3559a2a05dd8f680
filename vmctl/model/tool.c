/* The tables of model/tool.h. */
#include "model/tool.h"

#include "model/table.h"

static const char *const encodings[] = { "", "utf-8", "base64", NULL };
static const char *const content_kinds[] = { "text", "image", NULL };

VMCTL_DEFINE_TYPE (VmctlToolFile, vmctl_tool_file, FIELD (VmctlToolFile, name, TEXT, OPTIONAL),
                   FIELD (VmctlToolFile, size, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlToolFile, encoding, ENUM, OPTIONAL, .names = encodings),
                   FIELD (VmctlToolFile, content, TEXT, OPTIONAL),
                   FIELD (VmctlToolFile, too_large, BOOL, OPTIONAL))

#define ARGUMENT(member, kind, ...) FIELD (VmctlToolArguments, member, kind, OPTIONAL, __VA_ARGS__)

VMCTL_DEFINE_TYPE (VmctlToolArguments, vmctl_tool_arguments, ARGUMENT (session, TEXT),
                   ARGUMENT (agent, TEXT), ARGUMENT (language, TEXT), ARGUMENT (code, TEXT),
                   ARGUMENT (command, TEXT), ARGUMENT (input, TEXT, .key = "stdin"),
                   ARGUMENT (path, TEXT), ARGUMENT (only, TEXT), ARGUMENT (action, TEXT),
                   ARGUMENT (file, INLINE, .type = &vmctl_tool_file_type),
                   ARGUMENT (files, LIST, .type = &vmctl_tool_file_type), ARGUMENT (outputs, STRV),
                   ARGUMENT (patch, BOOL), ARGUMENT (words, JSON, .key = "arguments"))

VMCTL_DEFINE_TYPE (VmctlToolSession, vmctl_tool_session,
                   FIELD (VmctlToolSession, session, TEXT, REQUIRED),
                   FIELD (VmctlToolSession, agent, BYTES, NULLABLE),
                   FIELD (VmctlToolSession, state, ENUM, NULLABLE, .names = vmctl_session_states),
                   FIELD (VmctlToolSession, project, BYTES, NULLABLE),
                   FIELD (VmctlToolSession, share, ENUM, NULLABLE, .names = vmctl_share_modes),
                   FIELD (VmctlToolSession, display, BOOL, REQUIRED),
                   FIELD (VmctlToolSession, denied, LIST, REQUIRED, .type = &vmctl_denial_type))

VMCTL_DEFINE_TYPE (VmctlToolContent, vmctl_tool_content,
                   FIELD (VmctlToolContent, type, ENUM, REQUIRED, .names = content_kinds),
                   FIELD (VmctlToolContent, text, TEXT, OPTIONAL),
                   FIELD (VmctlToolContent, media_type, TEXT, OPTIONAL, .key = "mimeType"),
                   FIELD (VmctlToolContent, data, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlToolResult, vmctl_tool_result,
                   FIELD (VmctlToolResult, content, LIST, REQUIRED,
                          .type = &vmctl_tool_content_type),
                   FIELD (VmctlToolResult, structured, JSON, OPTIONAL, .key = "structuredContent"),
                   FIELD (VmctlToolResult, is_error, BOOL, OPTIONAL, .key = "isError"))
