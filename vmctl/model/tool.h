/* The arguments and results of the MCP server's tools. mcp/tools.c lists their parameters. */
#pragma once

#include "model/record.h"

typedef enum
{
  VMCTL_ENCODING_NONE, /* In an argument, this means UTF-8. */
  VMCTL_ENCODING_UTF8,
  VMCTL_ENCODING_BASE64,
} VmctlEncoding;

/* A file on its way into a VM, or out of one. */
typedef struct
{
  const char *name;
  VmctlMaybe size;
  VmctlEncoding encoding;
  char *content;
  gboolean too_large; /* The content was left out. */
} VmctlToolFile;
VMCTL_DECLARE_TYPE (VmctlToolFile, vmctl_tool_file)

/* The arguments of any tool. The tool's parameters say which of them it must and may have. */
typedef struct
{
  const char *session, *agent, *language, *code, *command, *input, *path, *only, *action;
  VmctlToolFile file;
  GPtrArray *files; /* Of VmctlToolFile. */
  GStrv outputs;
  gboolean patch;
  JsonNode *words; /* An array of texts. As a STRV, a "\x41" that is to be typed would be "A". */
} VmctlToolArguments;
VMCTL_DECLARE_TYPE (VmctlToolArguments, vmctl_tool_arguments)

/* What a client may know of a session. The paths in the host's store are not part of that. */
typedef struct
{
  const char *session, *agent, *project;
  VmctlSessionState state;
  VmctlShareMode share;
  gboolean display;
  GPtrArray *denied; /* Of VmctlDenial. */
} VmctlToolSession;
VMCTL_DECLARE_TYPE (VmctlToolSession, vmctl_tool_session)

typedef enum
{
  VMCTL_CONTENT_TEXT,
  VMCTL_CONTENT_IMAGE,
} VmctlContentKind;

typedef struct
{
  VmctlContentKind type;
  const char *text;
  const char *media_type; /* Of an image, as are the data, in base64. */
  const char *data;
} VmctlToolContent;
VMCTL_DECLARE_TYPE (VmctlToolContent, vmctl_tool_content)

/* The result of a call, whether or not the tool worked. */
typedef struct
{
  GPtrArray *content; /* Of VmctlToolContent. */
  JsonNode *structured;
  gboolean is_error;
} VmctlToolResult;
VMCTL_DECLARE_TYPE (VmctlToolResult, vmctl_tool_result)
