/* A session's traffic: the rules for it, the published ports, and what is logged of both. */
#pragma once

#include "ipc/message.h"
#include "machine/machine.h"
#include "session/supervisor/ledger.h"

typedef struct Traffic Traffic;

Traffic *traffic_new (Ledger *ledger, VmctlMachine *machine);
/* Has the words of the conversation logged, beside its counts. @store outlives @traffic. */
void traffic_keep_words (Traffic *traffic, VmctlStore *store);
/* Applies @network, and opens the ports that were published earlier. @capture may be -1. */
gboolean traffic_start (Traffic *traffic, const VmctlNetwork *network, int capture, GError **error);
/* With a NULL @network, only brings the log up to date. */
gboolean traffic_amend (Traffic *traffic, const VmctlNetwork *network, GError **error);
/* Takes @listener. @port is the guest's. */
void traffic_publish (Traffic *traffic, int listener, guint16 port);
/* @number is the host's port or, failing that, the guest's. */
gboolean traffic_unpublish (Traffic *traffic, guint16 number, GError **error);
/* The ports stay in the record. */
void traffic_close_ports (Traffic *traffic);
/* Brings the log up to date, once any refresh of the login has been seen through. */
void traffic_finish (Traffic *traffic);
