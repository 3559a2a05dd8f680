/* The messages between the library, a session's supervisor, and a pool of warm VMs. */
#pragma once
/* clang-format off */

#include "model/event.h"
#include "model/share.h"

/* The first message to a supervisor: the VM to start. Nothing in it belongs to one session. */
VMCTL_STRUCT (VmctlPrepare, vmctl_prepare,
  (char *, data, BYTES, REQUIRED) /* The store's folder. */
  (const char *, layer, TEXT, REQUIRED) /* The snapshot's id. */
  (const char *, capabilities, BYTES, OPTIONAL)
  (gboolean, kvm, BOOL, REQUIRED)
  (gint64, memory, INT, REQUIRED)
  (gint64, cpus, INT, REQUIRED)
  (gboolean, view, BOOL, REQUIRED) /* Folders may be shared later. */
  /* Send an empty message when ready, pause until one comes, and send another. */
  (gboolean, warm, BOOL, REQUIRED)
  (gboolean, scope, BOOL, REQUIRED)) /* The supervisor is in a systemd scope of its own. */

/* What makes a session of a prepared VM. */
VMCTL_STRUCT (VmctlBind, vmctl_bind,
  (const VmctlSpec *, spec, STRUCT (vmctl_spec), REQUIRED)
  (VmctlShare *, share, STRUCT (vmctl_share), REQUIRED)
  (GPtrArray *, copies, LIST (vmctl_copy), REQUIRED)
  (GPtrArray *, setup, LIST (vmctl_script), REQUIRED)
  (VmctlNetwork *, network, STRUCT (vmctl_network), REQUIRED)
  (VmctlLoginUse *, login, STRUCT (vmctl_login_use), REQUIRED)
  (VmctlKeptRules *, kept, STRUCT (vmctl_kept_rules), OPTIONAL) /* NULL if no files are kept. */
  /* NULL if the session can't be resumed. */
  (VmctlStoredRequest *, request, STRUCT (vmctl_stored_request), OPTIONAL)
  (char *, cache_name, BYTES, OPTIONAL) /* NULL if the session has no cache. */
  (char *, ssh_agent, BYTES, OPTIONAL) /* Its socket, if the user has named a signing key. */
  (GStrv, loosened, STRV, OPTIONAL) /* These four go into the record's VmctlSessionStart. */
  (gboolean, edit, BOOL, REQUIRED)
  (char *, parent, BYTES, OPTIONAL)
  (char *, clean_layer, TEXT, OPTIONAL))

/* The comments name the descriptors that come with an order. */
VMCTL_ENUM (VmctlOrderOp, vmctl_order_ops,
  (VMCTL_ORDER_BIND, "bind") /* The command's pipes, unless the session is detached. */
  (VMCTL_ORDER_EXEC, "exec") /* The command's pipes. */
  (VMCTL_ORDER_ATTACH, "attach") /* The keyboard's pipe and the screen's. */
  (VMCTL_ORDER_SIGNAL, "signal")
  (VMCTL_ORDER_RESIZE, "resize")
  (VMCTL_ORDER_STOP, "stop")
  (VMCTL_ORDER_HOLD_NAME, "name") /* The lock of the session's name. Only before the bind. */
  (VMCTL_ORDER_CAPTURE, "capture") /* The capture file. Only before the bind. */
  (VMCTL_ORDER_PUBLISH, "publish") /* The listening socket. Also before the bind. */
  (VMCTL_ORDER_UNPUBLISH, "unpublish")
  (VMCTL_ORDER_AMEND, "amend")
  (VMCTL_ORDER_SYNC, "sync") /* Brings the log and the stored record up to date. */
  (VMCTL_ORDER_CHECK, "check") /* Looks for drift. */
  (VMCTL_ORDER_SCREENSHOT, "screenshot")) /* A file for the PNG. */

/* What a client asks of a supervisor. */
VMCTL_STRUCT (VmctlOrder, vmctl_order,
  (VmctlOrderOp, op, TAG (vmctl_order_ops), REQUIRED)
  (VmctlBind *, bind, STRUCT (vmctl_bind), REQUIRED, .when = ON (VMCTL_ORDER_BIND))
  (const char *const *, command, STRV, REQUIRED,
   .when = ON (VMCTL_ORDER_BIND) | ON (VMCTL_ORDER_EXEC))
  (const char *const *, env, STRV, OPTIONAL)
  (gboolean, root, BOOL, OPTIONAL)
  (gboolean, in_vm, BOOL, OPTIONAL) /* Outside the session's container. */
  (const char *, input, TEXT, OPTIONAL) /* If set, an "input" entry is logged, not the command. */
  (const char *, detail, BYTES, OPTIONAL) /* Of that entry. */
  (gboolean, terminal, BOOL, OPTIONAL)
  (gboolean, ssh, BOOL, OPTIONAL) /* The command is an sshd, so an "ssh" entry has the detail. */
  (guint, rows, INT, OPTIONAL) /* 0 if unknown, as are the columns. */
  (guint, columns, INT, OPTIONAL)
  (int, signal, INT, REQUIRED, .when = ON (VMCTL_ORDER_SIGNAL))
  /* The guest's; an unpublish may give the host's instead. */
  (guint16, port, INT, REQUIRED, .when = ON (VMCTL_ORDER_PUBLISH) | ON (VMCTL_ORDER_UNPUBLISH))
  (VmctlNetwork *, network, STRUCT (vmctl_network), REQUIRED, .when = ON (VMCTL_ORDER_AMEND)))

/* The end of a phase of a start or a stop, on the monotonic clock. */
VMCTL_STRUCT (VmctlMark, vmctl_mark,
  (const char *, phase, TEXT, REQUIRED)
  (gint64, at, INT, REQUIRED))

/* A supervisor's answer. Each order but a signal, a resize, a stop and those before the bind gets
 * one when it has been carried out. Another comes when the client's command or the session ends. */
VMCTL_STRUCT (VmctlAnswer, vmctl_answer,
  (const char *, id, TEXT, OPTIONAL)
  (gboolean, raw_terminal, BOOL, OPTIONAL)
  (int, status, INT, OPTIONAL)
  (const char *, failure, BYTES, OPTIONAL)
  (gboolean, session_ended, BOOL, OPTIONAL)
  (GPtrArray *, trace, LIST (vmctl_mark), OPTIONAL))

/* warm.json: the warm VMs that the user has asked for. */
VMCTL_STRUCT (VmctlWarmWish, vmctl_warm_wish,
  (gint64, memory, INT, REQUIRED)
  (gint64, cpus, INT, REQUIRED)
  (guint, count, INT, REQUIRED)
  /* The pool ends when no VM has been taken for so many seconds; never, with 0. */
  (gint64, idle, INT, REQUIRED))

/* The first message to a pool. The pool's lock and its listening socket come with it. */
VMCTL_STRUCT (VmctlPoolSetup, vmctl_pool_setup,
  (const char *, agent, TEXT, REQUIRED)
  (char *, config, BYTES, REQUIRED) /* The store's folder. */
  (VmctlWarmWish, wish, INLINE (vmctl_warm_wish), REQUIRED)
  (VmctlPrepare *, prepare, STRUCT (vmctl_prepare), REQUIRED)
  (gboolean, at_once, BOOL, REQUIRED)) /* Don't wait for a start that is under way. */

VMCTL_ENUM (VmctlPoolOp, vmctl_pool_ops,
  (VMCTL_POOL_TAKE, "take") /* Gets a supervisor's socket and pidfd, or a hang-up if no VM fits. */
  (VMCTL_POOL_STATUS, "status")
  (VMCTL_POOL_FILL, "fill") /* Gets the status once all VMs are ready. */
  (VMCTL_POOL_STOP, "stop")) /* Gets the pool's pidfd. */

/* Each connection to a pool makes one request. */
VMCTL_STRUCT (VmctlPoolRequest, vmctl_pool_request,
  (VmctlPoolOp, op, ENUM (vmctl_pool_ops), REQUIRED)
  (const VmctlPrepare *, wanted, STRUCT (vmctl_prepare), OPTIONAL))

VMCTL_STRUCT (VmctlPoolStatus, vmctl_pool_status,
  (guint, ready, INT, REQUIRED)
  (gboolean, fits, BOOL, REQUIRED)) /* The VMs are of the kind that the request wanted. */
