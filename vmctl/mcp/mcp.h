/* vmctl-mcp: a Model Context Protocol server. It drives VMs through the public API alone. Messages
 * are handled in the main thread, and each call of a tool in a thread of its own. */
#pragma once

#include "base/json.h"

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

  /* The limits, which only the command line sets. */
  JsonArray *tools;
  GStrv agents;
  GPtrArray *flags; /* Of every session: keys and values in turn. */
  guint max_sessions;
  gboolean is_raw;

  Sessions *sessions;
  GPtrArray *calls; /* Those under way. */
  gboolean is_ending;
} Server;

/* One use of a tool. Its @owner is the client that asked, which sees only its own sessions. */
typedef struct
{
  Server *server;
  char *owner;
  JsonObject *arguments;
  GCancellable *cancellable;
} ToolUse;

/* The transports. Both go on in the main context. */
void stdio_serve (Server *server);
/* Gives the port that it listens on, or 0. */
guint16 http_serve (Server *server, guint16 port, const char *token, GError **error);

/* protocol.c: JSON-RPC, in the current revision and in those with a handshake. */

/* Gets the response to a call of a tool, or NULL if that was cancelled. */
typedef void (*ReplyFunc) (JsonObject *response, gpointer data);

/* A well-formed message; or NULL, with the response in *@refusal. */
JsonObject *protocol_parse (const char *text, gsize size, JsonObject **refusal);
/* The response, if there is one now. Otherwise it may set *@pending, which cancels the call until
 * @reply has been called. */
JsonObject *protocol_answer (Server *server, const char *owner, JsonObject *message,
                             ReplyFunc reply, gpointer data, GCancellable **pending);
/* @request may be NULL. */
JsonObject *protocol_new_error (JsonObject *request, int code, const char *text);
JsonObject *protocol_refuse_version (JsonObject *request, const char *version);
/* The revision that a message itself names, or NULL. */
const char *protocol_get_version (JsonObject *message);
gboolean protocol_has_handshake (const char *version);
/* Cancels the calls of @owner, and ends its sessions; with NULL, everyone's. */
void protocol_dismiss (Server *server, const char *owner);

/* catalog.c: the tools that @names lists; with NULL, all. */
JsonArray *catalog_new (const Server *server, const char *const *names, GError **error);
JsonObject *catalog_find (JsonArray *tools, const char *name);

/* tools.c */

/* The result of a call, whether or not the tool worked. */
JsonObject *tools_run (JsonObject *tool, const ToolUse *use);
JsonObject *tools_new_failure (const char *text);

/* schema.c: as much of JSON Schema as tools.json uses. @name is for the error. */
gboolean schema_check (JsonObject *schema, JsonNode *value, const char *name, GError **error);

/* sessions.c: the VMs that the server has started. Safe in any thread. */

Sessions *sessions_new (void);
/* The options of a session of @agent. */
VmctlOptions *sessions_new_options (const Server *server, const char *agent);
/* Each VM needs a place, which is given back when it has ended. */
gboolean sessions_take_place (Server *server, GError **error);
void sessions_give_place (Server *server);
/* Gives the new session's id. */
char *sessions_start (const ToolUse *use, const char *agent, GError **error);
/* Fails unless @id is a session of the owner's. Until it is let go, it doesn't count as idle. */
gboolean sessions_hold (const ToolUse *use, const char *id, GError **error);
void sessions_let_go (Server *server, const char *id);
/* These two ask sessions to end, and don't wait. With NULL for @owner, everyone's. */
void sessions_end_owned (Server *server, const char *owner);
void sessions_end_idle (Server *server, gint64 seconds);
/* Waits until all have ended. */
void sessions_await (Server *server);
