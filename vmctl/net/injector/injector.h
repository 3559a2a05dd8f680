/* vmctl-injector: the only jail of a session that holds its keys. It has no network and
 * none of the user's files. The gateway hands it the guest's connections to the hosts that have a
 * secret. It is their server, and sends each request on through the gateway, with the keys in. */
#pragma once

#include "net/injector/swap.h"

#include <json-glib/json-glib.h>
#include <libsoup/soup.h>

typedef struct
{
  int control;
  int gateway;
  SoupServer *server;
  GTlsDatabase *authorities;
  GHashTable *routes; /* By HOST:PORT. */
  guint peers;
  gboolean own_only; /* A request must have one of the session's keys, and no other. */
} Injector;

/* A host and port that has secrets. It lasts as long as the process. */
typedef struct
{
  Injector *injector;
  char *host;
  guint16 port;
  GPtrArray *secrets;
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

/* main.c: logs @entry, to which it adds the type, host and port. */
void injector_log (const Route *route, JsonObject *entry);

/* peer.c */
void peers_init (Injector *injector);
/* Takes @fd. */
void peer_accept (Route *route, int fd);
/* Valid for as long as @request is. */
const Peer *peer_of (SoupServerMessage *request);

/* upstream.c */
/* The session that reaches the route's real server; NULL if there is no way to. */
SoupSession *upstream_session (Route *route);
/* @request as it goes to the server, without its body. */
SoupMessage *upstream_message (SoupServerMessage *request, Swap *swap);
/* Gives @request the status and headers of @reply, without those that frame a body. */
void upstream_copy_head (SoupMessage *reply, SoupServerMessage *request, const Swap *swap);

/* exchange.c: relays a request whose headers have come, and its response. */
void exchange_begin (SoupServerMessage *request);

/* websocket.c */
typedef struct Bridge Bridge;
/* Takes @server, and keeps its messages until the guest has joined.  */
Bridge *bridge_new (SoupWebsocketConnection *server, Swap *swap);
/* Takes @guest, which is NULL if its handshake failed. The bridge then ends by itself. */
void bridge_join (Bridge *bridge, SoupWebsocketConnection *guest);
