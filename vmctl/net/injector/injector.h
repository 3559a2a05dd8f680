/* vmctl-injector: the only jail of a session that holds its keys and its login. The injector
 * has no network, and no file but that login. The gateway hands over the guest's connections to
 * the watched hosts. The injector acts as their server, puts the keys into each request, and sends
 * the request on through the gateway. */
#pragma once

#include "net/endpoint.h"
#include "net/injector/issued.h"
#include "net/injector/swap.h"
#include "net/report.h"
#include "net/tokens.h"

#include <libsoup/soup.h>

#define LOGIN_NAME "the login"

/* The agent's login, as this session may use it. */
typedef struct
{
  VmctlAccount *given;
  VmctlEndpoint *token_endpoint;
  GPtrArray *endpoints; /* Those that get the login. */
  char *id;             /* Of the login that the guest has stand-ins for, or NULL. */
  gint64 generation;    /* Of the newest tokens that the guest knows of, or has found to be dead. */

  GQueue grants; /* The grant at the head is under way. */
  gboolean is_closing;
} Account;

typedef struct
{
  int gateway;
  SoupServer *server;
  GTlsDatabase *authorities;
  GHashTable *routes; /* By HOST:PORT. */
  guint peers;
  VmctlKeyPolicy policy;
  GPtrArray *stand_ins; /* Those of every route. Ends with NULL. */
  Issued *issued;
  Account *account; /* NULL unless the agent's login is one that the host can keep. */
} Injector;

/* A watched host and port, which lasts as long as the process. */
typedef struct
{
  Injector *injector;
  char *host;
  guint16 port;
  GPtrArray *secrets;
  gboolean has_guest_login;     /* The guest holds a login for it, unknown to vmctl. */
  GTlsCertificate *certificate; /* What the guest is shown. */
  SoupSession *session;
} Route;

/* One connection of the guest's. */
typedef struct
{
  Route *route;
  int fd;
  gboolean tls;
} Peer;

/* One request of the guest's. */
typedef struct
{
  SoupServerMessage *request;
  const Peer *peer;
  Swap *swap;
  SoupMessage *message; /* As it goes to the server, without its body. */
  Receipt *receipt;     /* NULL if its response can issue nothing. */
  char *foreign;        /* Where the request had a credential that is not the session's own. */
  gint64 generation;    /* Of the login's token in the request, or -1. */
  gboolean overreaches; /* The request is beyond what the login is for. */
} Call;

/* main.c: logs @event, in which it fills in the host and port of @route. */
void injector_log (const Route *route, VmctlEvent *event);

/* peer.c */
void peers_init (Injector *injector);
/* Takes @fd. */
void peer_accept (Route *route, int fd);
/* Valid for as long as @request is. */
const Peer *peer_of (SoupServerMessage *request);

/* call.c */
/* For a @request whose headers have come. Answers a refused one, and then gives NULL. */
Call *call_admit (SoupServerMessage *request);
void call_free (Call *call);
/* With a @status of 0, no response came. */
void call_log (const Call *call, guint status, const char *reason);
/* Logs @call, and answers in the server's place. */
void call_refuse (const Call *call, guint status, const char *reason);

/* upstream.c */
/* The session that reaches the route's real server; NULL if none can be made. */
SoupSession *upstream_session (Route *route);
/* The message for the server, with the @given headers, in which keys replace stand-ins. */
SoupMessage *upstream_message (SoupServerMessage *request, SoupMessageHeaders *given, Swap *swap);
/* Gives the request the status and headers of its reply, without those that frame a body. */
void upstream_copy_head (const Call *call);

/* exchange.c: relays a request and its response. Takes @call. */
void exchange_begin (Call *call);

/* account.c */
/* Takes @given. */
Account *account_new (VmctlAccount *given);
/* Whether @request is for the token endpoint. */
gboolean account_is_grant (const Account *account, SoupServerMessage *request);
/* Whether @request may have the login. */
gboolean account_covers (const Account *account, SoupServerMessage *request);
/* The login as it is stored now. NULL if there is none, or it is not the one that the guest has. */
VmctlLogin *account_load (const Account *account);
/* Adds the tokens of @login to @secrets: all to be scrubbed, and with @for_use some to be sent. */
void account_add_secrets (const VmctlLogin *login, gboolean for_use, GPtrArray *secrets);

/* grant.c: answers a request for the token endpoint. Takes @call. */
void grant_begin (Call *call);
/* Begins no further grant, and reports to the machine once none is under way. */
void grants_close (Account *account);

/* websocket.c */
typedef struct Bridge Bridge;
/* Takes @server, and keeps its messages until the guest has joined.  */
Bridge *bridge_new (SoupWebsocketConnection *server, Swap *swap);
/* Takes @guest, which is NULL if its handshake failed. The bridge then ends by itself. */
void bridge_join (Bridge *bridge, SoupWebsocketConnection *guest);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Call, call_free)
