/* vmctl-mcp: a Model Context Protocol server. It drives VMs through the public API alone. Messages
 * are handled in the main thread, and each call of a tool in a thread of its own. */
#pragma once

#include "model/command-line.h"
#include "model/tool.h"

#include <vmctl/vmctl.h>

#define MCP_MAX_MESSAGE (16 << 20)
#define MCP_TOO_LARGE "the message is larger than 16 MiB"
#define MCP_VERSION "2026-07-28"

enum
{
  MCP_PARSE_ERROR = -32700,
  MCP_INVALID_REQUEST = -32600,
  MCP_METHOD_NOT_FOUND = -32601,
  MCP_INVALID_PARAMS = -32602,
  MCP_HEADER_MISMATCH = -32020,
  MCP_UNSUPPORTED_VERSION = -32022,
};

typedef struct Sessions Sessions;

typedef struct
{
  VmctlClient *client;

  /* These limits come from the command line, like those that stay in vmctl_command_line. No call
   * can change any of them. */
  JsonArray *tools;
  GStrv agents;

  Sessions *sessions;
  GPtrArray *calls; /* The calls that are under way. */
  gboolean is_ending;
} Server;

/* One use of a tool. Its @owner is the client that asked, which sees only its own sessions. */
typedef struct
{
  Server *server;
  char *owner;
  GCancellable *cancellable;
  JsonObject *given;             /* The arguments, unchecked. */
  VmctlToolArguments *arguments; /* Set while the tool runs. */
} ToolUse;

/* A JSON-RPC request or notification. The other members point into @message, and may be NULL. */
typedef struct
{
  JsonObject *message;
  JsonNode *id; /* NULL in a notification. */
  const char *method;
  JsonObject *params;
  const char *tool;
  const char *version; /* The protocol's revision, which only a client with no handshake names. */
} Request;

/* The transports. Each returns at once, and serves from the main context. */
void stdio_serve (Server *server);
/* Gives the port that the server listens on, or 0 on failure. */
guint16 http_serve (Server *server, guint16 port, const char *token, GError **error);

/* protocol.c: JSON-RPC, in the current revision and in those with a handshake. */

/* Gets the response to a call of a tool, or NULL if that was cancelled. */
typedef void (*ReplyFunc) (JsonObject *response, gpointer data);

/* A well-formed message; or NULL, with the response in *@refusal. */
Request *protocol_parse (const char *text, gsize size, JsonObject **refusal);
void protocol_release (Request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, protocol_release)
/* Gives the response, if there is one at once. For a call of a tool it instead sets *@pending,
 * which can cancel the call until @reply has been called. */
JsonObject *protocol_answer (Server *server, const char *owner, Request *request, ReplyFunc reply,
                             gpointer data, GCancellable **pending);
/* @request may be NULL. */
JsonObject *protocol_new_error (const Request *request, int code, const char *text);
JsonObject *protocol_refuse_version (const Request *request, const char *version);
/* 0 if @response is no error. */
gint64 protocol_get_error_code (JsonObject *response);
gboolean protocol_has_handshake (const char *version);
/* Cancels the calls of @owner, and ends its sessions; with NULL, everyone's. */
void protocol_dismiss (Server *server, const char *owner);

/* catalog.c: the tools' descriptions, and their schemas. */

/* The tools that @names lists; with NULL, all. */
JsonArray *catalog_new (const Server *server, const char *const *names, GError **error);
JsonObject *catalog_find (JsonArray *tools, const char *name);

/* schema.c: checks @arguments against the schema of @tool. */
gboolean schema_check (JsonObject *tool, JsonObject *arguments, GError **error);

/* tools.c: what the tools do. */

/* Runs the tool @name, which the server offers. Gives a VmctlToolResult, even if the tool fails. */
JsonObject *tools_run (const char *name, ToolUse *use);
JsonObject *tools_new_failure (const char *text);

/* sessions.c: the VMs that the server has started. Safe in any thread. */

Sessions *sessions_new (void);
/* The options of a session of @agent. */
VmctlOptions *sessions_new_options (const char *agent);
/* Each VM needs a place, which is given back when it has ended. */
gboolean sessions_take_place (Server *server, GError **error);
void sessions_give_place (Server *server);
/* Gives the new session's id. */
char *sessions_start (const ToolUse *use, const char *agent, GError **error);
/* Fails unless @id is a session of the owner's. A session that is held is never idle. */
gboolean sessions_hold (const ToolUse *use, const char *id, GError **error);
void sessions_let_go (Server *server, const char *id);
/* These two ask sessions to end, and don't wait. With NULL for @owner, everyone's. */
void sessions_end_owned (Server *server, const char *owner);
void sessions_end_idle (Server *server, gint64 seconds);
/* Waits until every VM has ended. */
void sessions_await (Server *server);
