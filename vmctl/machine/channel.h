/* The host's end of the control channel. Nothing that the guest says is trusted: a reply is a
 * number or a text to be escaped, and a broken rule ends the channel. */
#pragma once

#include "base/transcript.h"
#include "ipc/wire.h"

typedef struct VmctlChannel VmctlChannel;

/* @error is set if the call failed, or the channel has ended. */
typedef void (*VmctlReplyFunc) (int status, const GError *error, gpointer data);

typedef struct
{
  const char *const *argv;
  const char *const *env;
  const char *folder; /* NULL for the user's home. */
  /* Where the guest has a container for commands, root's run there too, but for vmctl's own
   * programs. They find the VM's programs first, and the user's ids in $VMCTL_OWNER. */
  gboolean as_root;
  gboolean in_vm; /* Stay outside that container. */
  gboolean terminal;
  guint rows;
  guint columns;
  gboolean no_sudo;
  gboolean read_only_system;
  int *input; /* Only for vmctl_channel_run(): a pipe that it takes, or NULL for no input. */
} VmctlCommand;

/* Takes @fd. Callbacks come from @context. */
VmctlChannel *vmctl_channel_new (int fd, GMainContext *context, GError **error);
/* Calls back for whatever is still unanswered. */
void vmctl_channel_free (VmctlChannel *channel);

/* Sends the call, and runs the context until its reply. @fields may be NULL. */
gboolean vmctl_channel_call (VmctlChannel *channel, const char *op, const VmctlBuffer *fields,
                             gint64 deadline, GCancellable *cancellable, GError **error);

/* Sends the call, and doesn't wait. The guest carries calls out in order. */
void vmctl_channel_queue (VmctlChannel *channel, const char *op, const VmctlBuffer *fields);

/* Runs the context until every queued call has its reply. Fails with the first failure among
 * them. */
gboolean vmctl_channel_settle (VmctlChannel *channel, gint64 deadline, GCancellable *cancellable,
                               GError **error);

/* Starts a command, and gives its id. Takes the three @fds, which are pipes or sockets; with -1 for
 * the last, errors go with the output. @done comes once the output has been delivered. */
guint32 vmctl_channel_exec (VmctlChannel *channel, const VmctlCommand *command, const int *fds,
                            VmctlReplyFunc done, gpointer data);
void vmctl_channel_signal (VmctlChannel *channel, guint32 process, int number);
void vmctl_channel_resize (VmctlChannel *channel, guint32 process, guint rows, guint columns);
/* Closes the command's streams; its callback never comes. */
void vmctl_channel_forget (VmctlChannel *channel, guint32 process);

/* Joins the socket @fd, which it takes, to what the call @op opens in the guest. Only "connect" has
 * a use for @port. FALSE if too many are open. */
gboolean vmctl_channel_open (VmctlChannel *channel, const char *op, guint16 port, int fd);

/* Shows @func all that one command writes from now on. */
void vmctl_channel_tap (VmctlChannel *channel, guint32 process,
                        void (*func) (VmctlBytes bytes, void *data), void *data);

/* Shows @func what a command writes, with the number of its descriptor, until the command is over.
 * Then @data is destroyed. Each command can have one such function, which must not end it. */
typedef void (*VmctlOutputFunc) (int stream, VmctlBytes bytes, gpointer data);
void vmctl_channel_watch (VmctlChannel *channel, guint32 process, VmctlOutputFunc func,
                          gpointer data, GDestroyNotify destroy);

/* Sends the call, and has @done called with its reply unless @done is NULL. Gives its id. */
guint32 vmctl_channel_ask (VmctlChannel *channel, const char *op, const VmctlBuffer *fields,
                           VmctlReplyFunc done, gpointer data);
/* Sends a call that gets no reply. */
void vmctl_channel_tell (VmctlChannel *channel, const char *op, const VmctlBuffer *fields);

/* Runs a command to its end, with its output going to @transcript. Fails unless its status is 0. */
gboolean vmctl_channel_run (VmctlChannel *channel, const VmctlCommand *command,
                            VmctlTranscript *transcript, gint64 deadline, GCancellable *cancellable,
                            GError **error);
