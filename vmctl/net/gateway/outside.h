/* vmctl-gateway: the outside of the gateway, in a jail with the host's network and none of the
 * user's files. That jail makes every decision, and the only connections. */
#pragma once

#include "net/gateway/asker.h"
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
  char **names;            /* By their address's place in the pool. */
  GHashTable *name_places; /* The reverse, counted from 1. It owns the names. */
  guint names_given;
  Asker *asker;
  GHashTable *target_ports; /* By the host that an SRV or MX record has named. */
  GHashTable *connections;  /* By id. */

  int injector;
  GHashTable *diverted; /* HOST:PORT of each watched destination. */
  gsize injected;       /* How many connections the injector has asked for. */
} Outside;

/* main.c */
void outside_answer (Outside *outside, guint32 id, gboolean allowed, const VmctlAddress *address);
/* @records may be NULL. */
void outside_send (Outside *outside, const VmctlUplinkRecord *answer, GBytes *records);

/* Counts @bytes against the quota. They are more than 0, and no more than is left. */
void outside_spend (Outside *outside, guint64 bytes);

/* names.c */
void names_init (Outside *outside);
void names_look_up (Outside *outside, const VmctlUplinkRecord *request);
/* The name that @address stands for, or else the address as text. */
char *names_host_at (Outside *outside, const VmctlAddress *address);

/* diversion.c */
/* Takes @socket, which leads to the injector. */
void diversion_open (Outside *outside, int socket);
gboolean diversion_applies (const Outside *outside, const char *host, guint16 port);

/* connection.c */
void connections_init (Outside *outside);
/* Takes @injected, a stream of the injector's, which is checked as the guest's are but is never
 * diverted. It is -1 for the guest, whose stream comes later. */
void connections_open (Outside *outside, gsize id, const char *host, guint16 port, int injected);
/* Takes @stream, the guest's end, which goes to the injector if diverted. -1 gives it up. */
void connections_establish (Outside *outside, guint32 id, int stream);
/* Cuts the connections that the policy no longer allows. */
void connections_review (Outside *outside);
/* Gives the tally the bytes that have passed since the last time. */
gboolean connections_account (gpointer outside);
