/* A client's connection to a supervisor, for one command or one order. model/control.h has the
 * messages. A new supervisor is sent a VmctlPrepare, what the client has claimed, and the bind. */
#pragma once

#include "base/program.h"
#include "base/progress.h"
#include "model/control.h"
#include "session/request.h"
#include "store/store.h"

#define VMCTL_SUPERVISOR_OWNER_FD VMCTL_HELPER_FD

typedef struct
{
  int socket;
  int supervisor;     /* A pidfd, or -1. */
  GSubprocess *child; /* The supervisor, if this process started it. */
  int streams[3];     /* This end of the command's pipes, or -1. */
  char *session;      /* The session's id. */
  gboolean is_warm;   /* The supervisor outlasts the session by a moment, to free its memory. */
  gboolean has_raw_terminal;
  GPtrArray *trace;
  VmctlProgress progress; /* Gets the trace. */
} VmctlLink;

/* Takes @socket. */
VmctlLink *vmctl_link_new (int socket);
/* Starts a supervisor, and sends it @prepare. */
VmctlLink *vmctl_link_spawn (VmctlPrepare prepare, GCancellable *cancellable, GError **error);
/* Fails unless the session is running. */
VmctlLink *vmctl_link_connect (VmctlStore *store, const VmctlRecord *record, GError **error);
/* Waits a while for the supervisor to be gone. */
void vmctl_link_await_exit (VmctlLink *link);
/* A command that is still running gets a hang-up. A session that @link started ends. */
void vmctl_link_free (VmctlLink *link);

/* Sends @order with new pipes for its command, and with the terminal that @request describes. */
gboolean vmctl_link_send_with_pipes (VmctlLink *link, const VmctlOrder *order,
                                     const VmctlRequest *request, GError **error);
/* Waits until the order has been carried out, or its command has been started. */
gboolean vmctl_link_await_start (VmctlLink *link, GCancellable *cancellable, GError **error);
/* Waits for the command's end. If the session ends too, also until all its processes are gone. */
gboolean vmctl_link_wait (VmctlLink *link, int *status, GCancellable *cancellable, GError **error);

/* These four may be called from any thread. */
gboolean vmctl_link_send (VmctlLink *link, const VmctlOrder *order, GError **error);
void vmctl_link_signal (VmctlLink *link, int number);
void vmctl_link_resize (VmctlLink *link, guint rows, guint columns);
void vmctl_link_stop (VmctlLink *link);

/* Connects to a running session, sends @order with pipes, and awaits the start. */
VmctlLink *vmctl_link_run (VmctlStore *store, const VmctlRecord *record, const VmctlOrder *order,
                           const VmctlRequest *request, GCancellable *cancellable, GError **error);
/* Has a running session carry out an @order that needs no pipes. @fd may be -1. */
VmctlLink *vmctl_link_ask (VmctlStore *store, const VmctlRecord *record, const VmctlOrder *order,
                           int fd, GCancellable *cancellable, GError **error);
/* Has a running session bring its log and its stored record up to date. Gives FALSE if the session
 * has not done so by @deadline, as while it starts or ends. */
gboolean vmctl_link_sync (VmctlStore *store, const VmctlRecord *record, gint64 deadline);
/* Runs a further command in a running session. */
VmctlLink *vmctl_link_exec (VmctlStore *store, const VmctlRecord *record,
                            const VmctlRequest *request, gboolean as_root,
                            GCancellable *cancellable, GError **error);
/* Takes over the terminal of a detached session. */
VmctlLink *vmctl_link_attach (VmctlStore *store, const VmctlRecord *record, guint rows,
                              guint columns, GCancellable *cancellable, GError **error);
/* Ends a session, and waits until it has ended. A session that has ended already is no error. */
gboolean vmctl_link_stop_session (VmctlStore *store, const VmctlRecord *record,
                                  GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlLink, vmctl_link_free)
