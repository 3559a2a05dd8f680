/* Serves the session's socket, which only its user can reach. model/control.h has the messages. */
#pragma once

#include "session/supervisor/commands.h"

typedef struct Clients Clients;

/* Carries out an order that concerns neither a command nor the session's end. */
typedef gboolean (*CarryOutFunc) (VmctlMessage *message, gpointer data, GError **error);

/* Clients can connect from now on, but have to wait. */
Clients *clients_listen (Ledger *ledger, GPtrArray *trace, CarryOutFunc carry_out, gpointer data,
                         GError **error);
/* Tells @owner, the socket of the client that started the session, that its command runs, and
 * begins to serve all clients. */
void clients_serve (Clients *clients, int owner, Commands *commands, VmctlChannel *channel);
void clients_stop_listening (Clients *clients);
/* Tells all clients that remain how the session ended. */
void clients_dismiss (Clients *clients);
