/* One connection of the guest's: shows it a certificate, and takes its requests. */
#include "net/authority.h"
#include "net/injector/injector.h"

#define MAX_PEERS 1024
/* Off the web's ports, a client may wait for the server to speak first. This ends its wait. */
#define SILENCE_MS 30000
/* A client with requests under way may open spare connections, and close them unused. */
#define SPARE_TIME (2 * G_TIME_SPAN_SECOND)

typedef struct
{
  Route *route;
  HttpConnection *connection;
  gint64 opened;
  guint silence;
  gboolean is_explained;
} Peer;

/* Logs @reason, with the rule that would end the host's inspection, or the deny that causes it. */
static void
explain (Peer *peer, const char *reason, gboolean is_refusal)
{
  const Route *route = peer->route;
  VmctlVerdict verdict = vmctl_policy_decide (route->injector->rules, route->host, route->port);
  gboolean is_fixed = route->is_watched || verdict.mandate_inspects;
  const char *deny = is_fixed ? NULL : verdict.inspecting_deny;
  g_autofree char *fix =
      is_fixed || deny != NULL ? NULL : vmctl_policy_suggest (route->host, route->port);
  g_autofree char *text =
      g_strconcat (reason,
                   route->is_watched ? "; the host is inspected since it has a secret or a login"
                   : is_fixed        ? "; the host is inspected for " VMCTL_MANDATE_NAME
                                     : "",
                   NULL);

  if (!peer->is_explained)
    route_log (route, &(VmctlEvent){ VMCTL_EVENT_HTTP, .reason = text, .refused = is_refusal,
                                     .rule = deny, .fix = fix });
  peer->is_explained = TRUE;
}

static void
on_request (HttpStream *stream, gpointer data)
{
  Peer *peer = data;
  Call *call = call_admit (peer->route, stream);

  peer->route->last_request = g_get_monotonic_time ();
  if (call != NULL && account_is_grant (peer->route->injector->account, call))
    grant_begin (call);
  else if (call != NULL)
    exchange_begin (call);
}

static void
on_unreadable (const char *problem, gpointer data)
{
  Peer *peer = data;
  g_autofree char *reason = g_strconcat ("only well-formed HTTP passes, and ", problem, NULL);

  explain (peer, reason, TRUE);
}

static void
on_silence (gpointer data)
{
  Peer *peer = data;

  peer->silence = 0;
  if (peer->connection->link->moved == 0)
    http_connection_fail (peer->connection, "it is silent");
}

/* Some clients say with an alert that they refuse a certificate. Others only close. */
static void
explain_unused_tls (Peer *peer)
{
  const HttpLink *link = peer->connection->link;
  g_autofree char *error = http_link_describe_error (link);
  gboolean may_be_spare = peer->route->last_request > peer->opened - SPARE_TIME
                          || g_get_monotonic_time () > peer->opened + SPARE_TIME;
  g_autofree char *reason =
      error != NULL
          ? g_strdup_printf ("a client gave up TLS, and may not trust the session's CA (%s)", error)
          : g_strdup ("a client closed without a request, and may not trust the "
                      "session's CA");

  if (error != NULL || !may_be_spare)
    explain (peer, reason, FALSE);
}

static void
on_close (HttpConnection *connection, gpointer data)
{
  const HttpLink *link = connection->link;
  Peer *peer = data;

  if (link->moved == 0 && !VMCTL_IS_WEB_PORT (peer->route->port) && link->state != HTTP_LINK_FAILED
      && g_get_monotonic_time () > peer->opened + SPARE_TIME
      && peer->route->last_request < peer->opened)
    on_unreadable ("it waits for the server to speak first", peer);
  else if (link->moved == 0 && link->tls != NULL)
    explain_unused_tls (peer);
  g_clear_handle_id (&peer->silence, g_source_remove);
  peer->route->injector->peers--;
  route_unref (peer->route);
  g_free (peer);
}

static gboolean
make_identity (Route *route)
{
  g_autofree char *text = vmctl_authority_issue (route->injector->authority, route->host);
  gnutls_datum_t pem = { (unsigned char *) text, text != NULL ? (unsigned) strlen (text) : 0 };

  return text != NULL && gnutls_certificate_allocate_credentials (&route->identity) >= 0
         && gnutls_certificate_set_x509_key_mem (route->identity, &pem, &pem, GNUTLS_X509_FMT_PEM)
                >= 0;
}

void
peer_accept (Route *route, int fd)
{
  static const HttpEvents events = { on_request, on_unreadable, on_close };
  const char *problem = NULL;

  if (route->injector->peers >= MAX_PEERS)
    problem = "too many connections to inspected hosts are open";
  else if (route->identity == NULL && !make_identity (route))
    problem = "no certificate can be made for that name";
  if (problem != NULL)
    {
      route_log (route, &(VmctlEvent){ VMCTL_EVENT_HTTP, .reason = problem, .refused = TRUE });
      close (fd);
      return;
    }

  Peer *peer =
      g_memdup2 (&(Peer){ route_ref (route), .opened = g_get_monotonic_time () }, sizeof (Peer));

  route->injector->peers++;
  peer->connection =
      http_connection_serve (http_link_new_server (fd, route->identity), &events, peer);
  if (!VMCTL_IS_WEB_PORT (route->port))
    peer->silence = g_timeout_add_once (SILENCE_MS, on_silence, peer);
}
