/* vmctl-injector: the only jail of a session that holds its keys and its login. It has no network,
 * and no file but that login. The gateway hands it the guest's connections to the watched hosts. It
 * is their server, and sends each request on through the gateway, with the keys in. */
#pragma once

#include "net/endpoint.h"
#include "net/injector/issued.h"
#include "net/injector/swap.h"
#include "net/login.h"

#include <libsoup/soup.h>

/* What a request may carry beside the session's own credentials. */
typedef enum
{
  POLICY_NO_FOREIGN,  /* Nothing. It may carry none at all. */
  POLICY_ALLOW,       /* Anything, though that is flagged. */
  POLICY_OWN_KEY_ONLY /* Nothing, and it must carry a key. */
} Policy;

#define LOGIN_NAME "the login"

/* The agent's login, as this session may use it. */
typedef struct
{
  char *agent;
  VmctlEndpoint *token_endpoint;
  GPtrArray *endpoints; /* Those that get the login. */
  gboolean signs_in;    /* The session is there to make a new login. */
  char *id;             /* Of the login that the guest has stand-ins for, or NULL. */
  gint64 generation;    /* Of the newest tokens that the guest knows of, or has found to be dead. */

  GQueue grants; /* The first is under way. */
  gboolean is_closing;
  GSourceOnceFunc on_closed;
  gpointer closed_data;
} Account;

typedef struct
{
  int control;
  int gateway;
  SoupServer *server;
  GTlsDatabase *authorities;
  GHashTable *routes; /* By HOST:PORT. */
  guint peers;
  Policy policy;
  GPtrArray *stand_ins; /* Those of every route. Ends with NULL. */
  Issued *issued;
  Account *account; /* NULL unless the agent's login is one that the host can keep. */
} Injector;

/* A watched host and port. It lasts as long as the process. */
typedef struct
{
  Injector *injector;
  char *host;
  guint16 port;
  GPtrArray *secrets;
  gboolean has_guest_login;     /* The guest holds a login for it, which vmctl can't tell. */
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
  char *foreign;        /* Where it carried a credential that is not the session's own. */
  gint64 generation;    /* Of the login's token that it carries; -1 if it has none. */
  gboolean overreaches; /* It would use the login for more than the definition allows. */
} Call;

/* main.c: logs @entry, to which it adds the host and port, and a type unless it has one. */
void injector_log (const Route *route, JsonObject *entry);

/* peer.c */
void peers_init (Injector *injector);
/* Takes @fd. */
void peer_accept (Route *route, int fd);
/* Valid for as long as @request is. */
const Peer *peer_of (SoupServerMessage *request);

/* call.c */
/* For a @request whose headers have come. Gives NULL, and answers it, unless it may go on. */
Call *call_admit (SoupServerMessage *request);
void call_free (Call *call);
/* With a @status of 0, no response came. */
void call_log (const Call *call, guint status, const char *reason);
/* Logs it, and answers in the server's place. */
void call_refuse (const Call *call, guint status, const char *reason);

/* upstream.c */
/* The session that reaches the route's real server; NULL if there is no way to. */
SoupSession *upstream_session (Route *route);
/* The message for the server, with the @given headers, and the keys in those. */
SoupMessage *upstream_message (SoupServerMessage *request, SoupMessageHeaders *given, Swap *swap);
/* Gives the request the status and headers of its reply, without those that frame a body. */
void upstream_copy_head (const Call *call);

/* exchange.c: relays a request and its response. Takes @call. */
void exchange_begin (Call *call);

/* account.c */
Account *account_new (JsonObject *description);
/* Whether @request is for the token endpoint. */
gboolean account_is_grant (const Account *account, SoupServerMessage *request);
/* Whether @request may have the login. */
gboolean account_covers (const Account *account, SoupServerMessage *request);
/* The login as it is stored now. NULL if there is none, or it is not the one that the guest has. */
VmctlOldLogin *account_load (const Account *account);
/* Call when a @call has its response. */
void account_note_status (Account *account, const Call *call, guint status);
/* Adds its tokens to @secrets: all to be scrubbed, and with @for_use some to be sent. */
void account_add_secrets (const VmctlOldLogin *login, gboolean for_use, GPtrArray *secrets);

/* grant.c: answers a request for the token endpoint. Takes @call. */
void grant_begin (Call *call);
/* Begins no further grant, and calls @done once none is under way. */
void grants_close (Account *account, GSourceOnceFunc done, gpointer data);

/* websocket.c */
typedef struct Bridge Bridge;
/* Takes @server, and keeps its messages until the guest has joined.  */
Bridge *bridge_new (SoupWebsocketConnection *server, Swap *swap);
/* Takes @guest, which is NULL if its handshake failed. The bridge then ends by itself. */
void bridge_join (Bridge *bridge, SoupWebsocketConnection *guest);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Call, call_free)
