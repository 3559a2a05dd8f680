/* The error codes of JSON-RPC itself, on which MCP and ACP both rest. */
#pragma once

enum
{
  VMCTL_RPC_PARSE_ERROR = -32700,
  VMCTL_RPC_INVALID_REQUEST = -32600,
  VMCTL_RPC_NO_SUCH_METHOD = -32601,
  VMCTL_RPC_INVALID_PARAMS = -32602,
  VMCTL_RPC_FAILED = -32603,
};
