/* The arguments and results of the MCP server's tools. mcp/tools.c lists their parameters. */
#pragma once
/* clang-format off */

#include "model/record.h"

VMCTL_ENUM (VmctlEncoding, vmctl_encodings,
  (VMCTL_ENCODING_NONE, "") /* In an argument, this means UTF-8. */
  (VMCTL_ENCODING_UTF8, "utf-8")
  (VMCTL_ENCODING_BASE64, "base64"))

/* A file on its way into a VM, or out of one. */
VMCTL_STRUCT (VmctlToolFile, vmctl_tool_file,
  (const char *, name, TEXT, OPTIONAL)
  (VmctlMaybe, size, MAYBE_INT, OPTIONAL)
  (VmctlEncoding, encoding, ENUM (vmctl_encodings), OPTIONAL)
  (char *, content, TEXT, OPTIONAL)
  (gboolean, too_large, BOOL, OPTIONAL)) /* The content was left out. */

/* The arguments of any tool. The tool's parameters say which of them it must and may have. */
VMCTL_STRUCT (VmctlToolArguments, vmctl_tool_arguments,
  (const char *, session, TEXT, OPTIONAL)
  (const char *, agent, TEXT, OPTIONAL)
  (const char *, language, TEXT, OPTIONAL)
  (const char *, code, TEXT, OPTIONAL)
  (const char *, command, TEXT, OPTIONAL)
  (const char *, input, TEXT, OPTIONAL, .key = "stdin")
  (const char *, path, TEXT, OPTIONAL)
  (const char *, only, TEXT, OPTIONAL)
  (const char *, action, TEXT, OPTIONAL)
  (VmctlToolFile, file, INLINE (vmctl_tool_file), OPTIONAL)
  (GPtrArray *, files, LIST (vmctl_tool_file), OPTIONAL)
  (GStrv, outputs, STRV, OPTIONAL)
  (gboolean, patch, BOOL, OPTIONAL)
  /* An array of texts. As a STRV, a "\x41" that is to be typed would be "A". */
  (JsonNode *, words, JSON, OPTIONAL, .key = "arguments"))

/* What a client may know of a session. The paths in the host's store are not part of that. */
VMCTL_STRUCT (VmctlToolSession, vmctl_tool_session,
  (const char *, session, TEXT, REQUIRED)
  (const char *, agent, BYTES, NULLABLE)
  (const char *, project, BYTES, NULLABLE)
  (VmctlSessionState, state, ENUM (vmctl_session_states), NULLABLE)
  (VmctlShareMode, share, ENUM (vmctl_share_modes), NULLABLE)
  (gboolean, display, BOOL, REQUIRED)
  (GPtrArray *, denied, LIST (vmctl_denial), REQUIRED)
  (GPtrArray *, failures, LIST (vmctl_denial), REQUIRED))

VMCTL_ENUM (VmctlContentKind, vmctl_content_kinds,
  (VMCTL_CONTENT_TEXT, "text")
  (VMCTL_CONTENT_IMAGE, "image"))

VMCTL_STRUCT (VmctlToolContent, vmctl_tool_content,
  (VmctlContentKind, type, ENUM (vmctl_content_kinds), REQUIRED)
  (const char *, text, TEXT, OPTIONAL)
  /* Of an image, as are the data, in base64. */
  (const char *, media_type, TEXT, OPTIONAL, .key = "mimeType")
  (const char *, data, TEXT, OPTIONAL))

/* The result of a call, whether or not the tool worked. */
VMCTL_STRUCT (VmctlToolResult, vmctl_tool_result,
  (GPtrArray *, content, LIST (vmctl_tool_content), REQUIRED)
  (JsonNode *, structured, JSON, OPTIONAL, .key = "structuredContent")
  (gboolean, is_error, BOOL, OPTIONAL, .key = "isError"))
