/* vmctl-mcp: a Model Context Protocol server. It drives VMs through the public API alone. Messages
 * are handled in the main thread, and each call of a tool in a thread of its own. */
#pragma once

#include "base/json-rpc.h"
#include "cli/flags.h"
#include "model/tool.h"

#define MCP_MAX_MESSAGE (16 << 20)
#define MCP_TOO_LARGE "the message is larger than 16 MiB"
#define MCP_VERSION "2026-07-28"

enum
{
  MCP_HEADER_MISMATCH = -32020,
  MCP_UNSUPPORTED_VERSION = -32022,
};

typedef struct Tool Tool;

typedef struct
{
  VmctlClient *client;

  /* These limits come from the command line, like those that stay in given_flags. No call can
   * change any of them. */
  const Tool *tools;
  GStrv agents;
  gint64 idle; /* A session ends when no call has used it for this many seconds, unless 0. */

  GPtrArray *calls; /* The calls that are under way. */
  gboolean is_ending;

  GMutex mutex; /* For the rest, which only sessions.c uses. */
  GCond place_freed;
  GHashTable *sessions; /* By id. Ended ones stay, for their diffs. */
  guint places_taken;
} Server;

/* One use of a tool. Its @owner is the client that asked, which sees only its own sessions. */
typedef struct
{
  Server *server;
  char *owner;
  GCancellable *cancellable;
  JsonObject *given;             /* The arguments, unchecked. */
  VmctlToolArguments *arguments; /* Valid only while the tool runs. */
} ToolUse;

typedef enum
{
  TYPE_STRING,
  TYPE_INTEGER,
  TYPE_BOOLEAN,
  TYPE_ARRAY,
  TYPE_OBJECT,
} ParameterType;

/* A list of these ends with a NULL name, as a list of tools does. */
typedef struct Parameter
{
  const char *name;
  ParameterType type;
  gboolean is_required;
  const char *description;
  const char *const *choices;
  guint most;                    /* An integer is from 1 to this. An array has at most this many. */
  const struct Parameter *inner; /* An array's item, or the list of an object's members. */
} Parameter;

struct Tool
{
  const char *name;
  const char *title;
  const char *description;
  JsonObject *(*run) (const ToolUse *use, GError **error); /* Gives a VmctlToolResult. */
  const Parameter *parameters;
  const char *annotations; /* As JSON. */
  gboolean takes_options;  /* Each option for VMCTL_FOR_MCP_CALL is a parameter too. */
};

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

/* Fills in @request. Gives NULL if that is well-formed, and else the response that refuses it. */
JsonObject *protocol_parse (const char *text, gsize size, Request *request);
void protocol_clear (Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, protocol_clear)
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
/* For building messages. protocol_add_object() gives the empty member that it adds. */
JsonObject *protocol_new_object (const char *key, const char *text);
JsonObject *protocol_add_object (JsonObject *object, const char *key);
JsonArray *protocol_new_list (const char *const *texts);

/* catalog.c: the tools that @names lists; with NULL, all. The list is never freed. */
const Tool *catalog_new (const Server *server, const char *const *names, GError **error);
const Tool *catalog_find (const Tool *tools, const char *name);

/* schema.c: a tool as tools/list gives it, and the check of a call's arguments. */
JsonObject *schema_describe (const Tool *tool);
gboolean schema_check (const Parameter *parameters, JsonObject *arguments, GError **error);

/* tools.c: every tool. The two functions give a VmctlToolResult, even if the tool fails. */
extern const Tool all_tools[];
JsonObject *tools_run (const Tool *tool, ToolUse *use);
JsonObject *tools_new_failure (const char *text);

/* sessions.c: the VMs that the server has started. Safe in any thread. */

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
/* Asks the sessions of @owner to end, or with NULL everyone's, and doesn't wait. With @only_idle,
 * it spares those that are in use, or have been lately. */
void sessions_end (Server *server, const char *owner, gboolean only_idle);
/* Waits until every VM has ended. */
void sessions_await (Server *server);
