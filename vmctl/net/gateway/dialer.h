/* Reaches hosts as the host itself would: by its resolver, over IPv4 or IPv6, or through its
 * proxy. */
#pragma once

#include "model/network.h"

typedef struct Dialer Dialer;

/* A dialer lasts as long as the process. @lookup_socket is from vmctl_lookup_files_serve(). */
Dialer *dialer_new (int lookup_socket);
void dialer_set_proxies (Dialer *dialer, const VmctlProxies *proxies);
/* The URL of the proxy for this connection, or NULL. */
const char *dialer_find_proxy (Dialer *dialer, const char *host, guint16 port);
/* The header that logs in to @proxy, or "". NULL if @proxy takes no plain HTTP requests. */
char *dialer_proxy_headers (const char *proxy);

/* To be called before any other use of the host's resolver. */
void dialer_refresh_lookup_files (Dialer *dialer);

/* The rest give their results as the pointer of a GTask. This one's is a list of GInetAddress. With
 * @is_optional, a resolver that is slow gives none. */
void dialer_resolve (Dialer *dialer, const char *host, gboolean is_optional,
                     GCancellable *cancellable, GAsyncReadyCallback done, gpointer data);

/* The result of these two is a GSocketConnection. The addresses are tried in overlapping turns, so
 * that a family that doesn't work costs only a moment. */
void dialer_connect (GList *addresses, guint16 port, GCancellable *cancellable,
                     GAsyncReadyCallback done, gpointer data);
/* Opens a tunnel to @host, or if that is NULL, a connection to @proxy itself. */
void dialer_connect_by_proxy (Dialer *dialer, const char *proxy, const char *host, guint16 port,
                              GCancellable *cancellable, GAsyncReadyCallback done, gpointer data);
