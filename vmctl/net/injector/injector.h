/* vmctl-injector: reads each request to the inspected hosts, and is the only jail of a session that
 * holds its keys and its login. The injector has no network, and no file but that login. The
 * gateway hands over the guest's connections. The injector acts as their server, checks each
 * request against the rules, puts the keys in, and sends the request on through the gateway. */
#pragma once

#include "net/endpoint.h"
#include "net/http/connection.h"
#include "net/injector/issued.h"
#include "net/injector/swap.h"
#include "net/injector/talk/tap.h"
#include "net/policy.h"
#include "net/report.h"
#include "net/tokens.h"

#define LOGIN_NAME "the login"

/* The agent's login, as this session may use it. */
typedef struct
{
  VmctlAccount *given;
  VmctlRule token_endpoint;
  GArray *endpoints; /* Of VmctlRule: those that get the login. */
  char *id;          /* Of the login that the guest has stand-ins for, or NULL. */
  gint64 generation; /* Of the newest tokens that the guest knows of, or has found to be dead. */

  GQueue grants; /* The grant at the head is under way. */
  gboolean is_closing;
} Account;

typedef struct
{
  int gateway;
  char *session; /* NULL in a build. */
  char *authority;
  gnutls_certificate_credentials_t trusted; /* The CAs of real servers. */
  VmctlPolicy *rules;
  GHashTable *routes;    /* By HOST:PORT. */
  GHashTable *exchanges; /* A set of those that are under way. */
  guint peers;
  VmctlKeyPolicy key_policy;
  GPtrArray *secrets; /* Those of every route. */
  Issued *issued;
  Talk *talk;
  Account *account; /* NULL unless the agent's login is one that the host can keep. */
} Injector;

/* An inspected host and port. It lasts while anything refers to it, and for good if it is watched.
 */
typedef struct
{
  Injector *injector;
  char *host;
  guint16 port;
  gboolean is_watched; /* It is named for a secret or a login, so credentials are checked. */
  GPtrArray *secrets;
  gboolean has_guest_login;                  /* The guest holds a login for it, unknown to vmctl. */
  gnutls_certificate_credentials_t identity; /* What the guest is shown. */
  GPtrArray *upstreams;                      /* The connections to the real server. */
  gboolean needs_http1;                      /* That server has asked for it. */
  char *dial_failure;                        /* Why the gateway last failed to reach that. */
  gint64 last_request;                       /* In monotonic time. */
} Route;

/* One request of the guest's. */
typedef struct
{
  HttpStream *guest;
  const HttpHead *asked;
  Route *route;
  gboolean tls;
  gboolean is_http2;
  char *path;
  const char *query; /* NULL if it has none. */
  HttpHead *message; /* As it goes to the server. */

  /* By the rules. */
  gboolean is_mandated; /* No rule of the user's would allow it. */
  gboolean needs_body;  /* The verdict waits for the body. */
  gboolean only_reads;  /* It is a POST whose body has shown that. */
  char *rule;           /* The deny that refuses it. */
  char *fix;            /* The rule that would allow it. */

  /* By its credentials. */
  Swap *swap;
  Receipt *receipt;     /* NULL if its response can issue nothing. */
  char *foreign;        /* Where the request had a credential that is not the session's own. */
  char *notice;         /* Why a stand-in in it has stayed one. */
  gint64 generation;    /* Of the login's token in the request, or -1. */
  gboolean overreaches; /* The request is beyond what the login is for. */
} Call;

/* route.c */
Route *route_get (Injector *injector, const char *host, guint16 port);
Route *route_ref (Route *route);
void route_unref (Route *route);
/* Logs @event, in which it fills in the host and port of @route. */
void route_log (const Route *route, VmctlEvent *event);

/* peer.c: serves one connection of the guest's. Takes @fd. */
void peer_accept (Route *route, int fd);

/* call.c */
/* Takes @guest, whose head has come. Answers a refused request, and then gives NULL. */
Call *call_admit (Route *route, HttpStream *guest);
void call_free (Call *call);
/* With a @status of 0, no response came. */
void call_log (const Call *call, guint status, const char *reason);
/* Both log @call, and answer in the server's place. */
void call_refuse (const Call *call, guint status, const char *reason);
void call_fail (const Call *call, const char *reason);
/* Answers with a whole response of vmctl's own. */
void call_answer (const Call *call, HttpHead *head, const char *type, const char *text);

/* rules.c: each gives the reason to refuse @call, or NULL. */
char *rules_check (Call *call);
/* For a call that needs its body, once the guest's stream holds all of that or enough. */
char *rules_check_body (Call *call, GBytes *body);

/* keys.c: puts the headers into the call's message, with keys in place of stand-ins. Gives the
 * reason to refuse @call, or NULL. */
char *keys_apply (Call *call);
/* Whether @call is among the requests that get @secret, which is one of its route's. */
gboolean keys_is_for (const VmctlSecret *secret, const Call *call);
/* Whether a provider's agent makes @call unasked, and works without an answer. */
gboolean keys_is_declined (const Call *call);

/* strays.c: both set the call's notice if they find a stand-in that gets no key. */
void strays_find_in_head (Call *call);
void strays_find_in_body (Call *call, const void *data, gsize size);

/* fields.c */
/* Whether some server would serve another request than the one that was checked, given this. */
gboolean field_reroutes (const char *name);
gboolean field_has_rerouting (SoupMessageHeaders *fields);
/* Copies the @given headers into the call's message, but for those of the guest's connection. */
void fields_pass_request (const Call *call, SoupMessageHeaders *given);
/* Both give what may go on of the @given fields, which may be NULL. */
SoupMessageHeaders *fields_pass_request_trailers (SoupMessageHeaders *given);
SoupMessageHeaders *fields_pass_response (const Call *call, SoupMessageHeaders *given);

/* upstream.c */
/* Sends the head of the call's message. NULL if no connection can be made. */
HttpStream *upstream_open (const Call *call, gboolean needs_new_connection,
                           void (*on_change) (gpointer owner), gpointer owner);

/* exchange.c */
/* Relays a request and its response. Takes @call. */
void exchange_begin (Call *call);
/* Cuts the exchanges that the rules no longer allow. */
void exchanges_review (Injector *injector);
/* Logs what has come of the models' replies that are under way, and reads no more of them. */
void exchanges_close_taps (Injector *injector);

/* account.c */
/* Takes @given. */
Account *account_new (VmctlAccount *given);
/* Whether @call is for the token endpoint. */
gboolean account_is_grant (const Account *account, const Call *call);
/* Whether @call may have the login. */
gboolean account_covers (const Account *account, const Call *call);
/* The login as it is stored now. NULL if there is none, or it is not the one that the guest has. */
VmctlLogin *account_load (const Account *account);
/* Adds the tokens of @login to @secrets: all to be scrubbed, and with @for_use some to be sent. */
void account_add_secrets (const VmctlLogin *login, gboolean for_use, GPtrArray *secrets);

/* grant.c: answers a request for the token endpoint. Takes @call. */
void grant_begin (Call *call);
/* Begins no further grant, and reports to the machine once none is under way. */
void grants_close (Account *account);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Route, route_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Call, call_free)
