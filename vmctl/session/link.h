/* A client's connection to a supervisor, about one command.
 *
 * To a new supervisor the client sends "prepare", any "publish" and "capture", and "bind"; to a
 * running one, "exec" or "attach". It gets "started", may then send "signal", "resize" and "stop",
 * and at last gets "exit". "amend", "publish", "unpublish", "check", "screenshot" and "sync" get
 * "started" when done. A warm one answers "prepare" with "ready", and goes on after "wake", which
 * gets "awake". */
#pragma once

#include "base/program.h"
#include "base/progress.h"
#include "session/request.h"
#include "store/store.h"

#define VMCTL_SUPERVISOR_OWNER_FD VMCTL_HELPER_FD

typedef struct
{
  int socket;
  int supervisor;     /* A pidfd, or -1. */
  GSubprocess *child; /* The same, where this process started it. */
  int streams[3];     /* This end of the command's pipes, or -1. */
  char *session;      /* Its id. */
  gboolean is_warm;   /* Its supervisor outlasts the session by a moment. */
  gboolean has_raw_terminal;
  JsonArray *trace;
  VmctlProgress progress; /* Gets the trace. */
} VmctlLink;

/* Takes @socket. */
VmctlLink *vmctl_link_new (int socket);
/* Starts a supervisor, and sends it the message @prepare. */
VmctlLink *vmctl_link_spawn (JsonObject *prepare, GCancellable *cancellable, GError **error);

/* Fails unless the session is running. */
VmctlLink *vmctl_link_connect (VmctlStore *store, JsonObject *record, GError **error);
/* Waits a while for the supervisor to be gone. */
void vmctl_link_await_exit (VmctlLink *link);
/* A command that is still running gets a hang-up; a session that it started ends. */
void vmctl_link_free (VmctlLink *link);

/* Sends @message, with the terminal that @request asks for and new pipes; with neither if @request
 * is NULL. @extra_fd goes first, unless it is -1. */
gboolean vmctl_link_open (VmctlLink *link, JsonObject *message, const VmctlRequest *request,
                          int extra_fd, GError **error);
gboolean vmctl_link_await_start (VmctlLink *link, GCancellable *cancellable, GError **error);

/* These three may be called from any thread. */
void vmctl_link_signal (VmctlLink *link, int number);
void vmctl_link_resize (VmctlLink *link, guint rows, guint columns);
void vmctl_link_stop (VmctlLink *link);

/* If the session ends with the command, returns once all its processes are gone. */
gboolean vmctl_link_wait (VmctlLink *link, int *status, GCancellable *cancellable, GError **error);

/* Runs a further command in a running session. */
VmctlLink *vmctl_link_exec (VmctlStore *store, JsonObject *record, const VmctlRequest *request,
                            gboolean as_root, GCancellable *cancellable, GError **error);
/* Sends @message, an "exec", with pipes as for @request. */
VmctlLink *vmctl_link_run (VmctlStore *store, JsonObject *record, JsonObject *message,
                           const VmctlRequest *request, GCancellable *cancellable, GError **error);

/* Takes over the terminal of a detached session. */
VmctlLink *vmctl_link_attach (VmctlStore *store, JsonObject *record, guint rows, guint columns,
                              GCancellable *cancellable, GError **error);
/* Has a running session carry out @request. @fd may be -1. */
VmctlLink *vmctl_link_ask (VmctlStore *store, JsonObject *record, JsonObject *request, int fd,
                           GCancellable *cancellable, GError **error);
/* Ends a session, and waits for that. One that has ended is no error. */
gboolean vmctl_link_stop_session (VmctlStore *store, JsonObject *record, GCancellable *cancellable,
                                  GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlLink, vmctl_link_free)

/* BRIDGE */
#include "model/control.h"
#define vmctl_link_connect_typed(s, r, ...) vmctl_link_connect (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_link_exec_typed(s, r, ...) vmctl_link_exec (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_link_attach_typed(s, r, ...) vmctl_link_attach (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_link_stop_session_typed(s, r, ...) vmctl_link_stop_session (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_input_send_typed(s, r, ...) vmctl_input_send (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_copy_in_typed(s, r, ...) vmctl_copy_in (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_session_read_log_typed(s, r, ...) vmctl_session_read_log (s, vmctl_record_to_json (r), __VA_ARGS__)
#define vmctl_input_to_commands vmctl_input_plan
#define vmctl_warm_describe_typed(s, info) ((void) (info))
static inline gboolean
vmctl_link_send (VmctlLink *link, const VmctlOrder *order, GError **error)
{
  return vmctl_link_open (link, vmctl_order_to_json (order), NULL, -1, error);
}
static inline VmctlLink *
vmctl_link_ask_typed (VmctlStore *store, const VmctlRecord *record, const VmctlOrder *order, int fd, GCancellable *cancellable, GError **error)
{
  return vmctl_link_ask (store, vmctl_record_to_json (record), vmctl_order_to_json (order), fd, cancellable, error);
}
/* END BRIDGE */
