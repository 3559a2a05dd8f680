/* vmctl-gateway: the outside of the gateway, in a jail with the host's network and none of the
 * user's files. That jail makes every decision, and the only connections. */
#pragma once

#include "net/gateway/dialer.h"
#include "net/policy.h"
#include "net/tally.h"
#include "net/uplink.h"

typedef struct
{
  int uplink;
  GQueue outbox; /* Answers that the uplink has had no room for. */
  GSource *outbox_watch;
  VmctlPolicy *policy;
  guint64 quota;
  guint64 spent;
  VmctlTally *tally;
  Dialer *dialer;
  GPtrArray *names;        /* By their address's place in the pool. */
  GHashTable *name_places; /* The reverse, counted from 1. */
  guint names_given;
  GHashTable *connections; /* By id. */

  int injector;
  GHashTable *diverted; /* HOST:PORT of each watched destination. */
  gsize injected;       /* How many connections the injector has asked for. */
} Outside;

/* main.c */
void outside_answer (Outside *outside, guint32 id, gboolean allowed, const VmctlAddress *address);

/* Counts @bytes against the quota. They are more than 0, and no more than is left. */
void outside_spend (Outside *outside, guint64 bytes);

/* names.c */
void names_look_up (Outside *outside, const VmctlUplinkRecord *request);
/* The name that @address stands for, or else the address as text. */
char *names_host_at (Outside *outside, const VmctlAddress *address);

/* diversion.c */
/* Takes @socket, which leads to the injector. */
void diversion_open (Outside *outside, int socket);
/* @destinations are of VmctlDestination. */
void diversion_add (Outside *outside, const GPtrArray *destinations);
gboolean diversion_applies (const Outside *outside, const char *host, guint16 port);
gboolean diversion_hand_over (const Outside *outside, const char *host, guint16 port, int stream);

/* connection.c */
void connections_init (Outside *outside);
void connections_open (Outside *outside, const VmctlUplinkRecord *request);
/* Takes @stream, the guest's end; -1 gives the connection up. */
void connections_establish (Outside *outside, guint32 id, int stream);
/* Takes the injector's @stream, which is checked as the guest's are, but never diverted. */
void connections_open_injected (Outside *outside, const char *host, guint16 port, int stream);
/* Cuts the connections that the policy no longer allows. */
void connections_review (Outside *outside);
/* Gives the tally the bytes that have passed since the last time. */
void connections_account (Outside *outside);
