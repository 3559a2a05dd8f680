/* Messages between vmctl's processes on the host: a value and some descriptors, over a
 * SOCK_SEQPACKET socket. */
#pragma once

#include "model/type.h"

#define VMCTL_MESSAGE_MAX_FDS 4

typedef struct
{
  const VmctlType *type;
  gpointer value;
  int fds[VMCTL_MESSAGE_MAX_FDS];
  guint n_fds;
} VmctlMessage;

/* Never waits: a peer that has stopped reading is an error. */
gboolean vmctl_send (int socket, const VmctlType *type, gconstpointer value, const int *fds,
                     guint n_fds, GError **error);
/* Waits for room, for a helper that had better stop than leave something unlogged. */
gboolean vmctl_send_patiently (int socket, const VmctlType *type, gconstpointer value);
/* The message's value is of @type; with NULL, the message only says that all went well. Fails with
 * the error that the peer sent, or with CONNECTION_CLOSED once the peer is gone. */
VmctlMessage *vmctl_receive (int socket, const VmctlType *type, gint64 deadline,
                             GCancellable *cancellable, GError **error);
/* The same, for a message without descriptors. */
gpointer vmctl_receive_value (int socket, const VmctlType *type, gint64 deadline,
                              GCancellable *cancellable, GError **error);

/* Sends @failure, for the receiver to get as its own error. */
void vmctl_send_error (int socket, const GError *failure);

/* Takes the descriptor at @index out of the message. -1 if there is none. */
int vmctl_message_steal_fd (VmctlMessage *message, guint index);
void vmctl_message_free (VmctlMessage *message);

/* A socket named @name in @dir, whose path may be of any length. Both give -1 on failure. */
int vmctl_message_listen (const char *dir, const char *name, GError **error);
int vmctl_message_connect (const char *dir, const char *name, GError **error);

/* The same for any @type of socket. */
int vmctl_open_socket (const char *dir, const char *name, int type, gboolean listening,
                       GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMessage, vmctl_message_free)
