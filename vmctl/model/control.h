/* The messages between the library, a session's supervisor, and a pool of warm VMs. */
#pragma once

#include "model/event.h"
#include "model/share.h"

/* The first message to a supervisor: the VM to start. Nothing in it belongs to one session. */
typedef struct
{
  char *data;        /* The store's folder. */
  const char *layer; /* The snapshot's id. */
  const char *capabilities;
  gboolean kvm;
  gint64 memory;
  gint64 cpus;
  gboolean view;  /* Folders may be shared later. */
  gboolean warm;  /* Send an empty message when ready, pause until one comes, and send another. */
  gboolean scope; /* The supervisor is in a systemd scope of its own. */
} VmctlPrepare;
VMCTL_DECLARE_TYPE (VmctlPrepare, vmctl_prepare)

/* What makes a session of a prepared VM. */
typedef struct
{
  const VmctlSpec *spec;
  VmctlShare *share;
  GPtrArray *copies; /* Of VmctlCopy. */
  VmctlNetwork *network;
  VmctlLoginUse *login;
  VmctlKeptRules *kept;        /* NULL if no files are kept. */
  VmctlStoredRequest *request; /* NULL if the session can't be resumed. */
  char *cache_name;            /* NULL if the session has no cache. */
  gboolean edit;               /* These three go into the record's VmctlSessionStart. */
  char *parent;
  char *clean_layer;
} VmctlBind;
VMCTL_DECLARE_TYPE (VmctlBind, vmctl_bind)

/* The comments name the descriptors that come with an order. */
typedef enum
{
  VMCTL_ORDER_BIND,   /* The command's pipes, unless the session is detached. */
  VMCTL_ORDER_EXEC,   /* The command's pipes. */
  VMCTL_ORDER_ATTACH, /* The keyboard's pipe and the screen's. */
  VMCTL_ORDER_SIGNAL,
  VMCTL_ORDER_RESIZE,
  VMCTL_ORDER_STOP,
  VMCTL_ORDER_HOLD_NAME, /* The lock of the session's name. Only before the bind. */
  VMCTL_ORDER_CAPTURE,   /* The capture file. Only before the bind. */
  VMCTL_ORDER_PUBLISH,   /* The listening socket. Also before the bind. */
  VMCTL_ORDER_UNPUBLISH,
  VMCTL_ORDER_AMEND,
  VMCTL_ORDER_SYNC,       /* Brings the log and the stored record up to date. */
  VMCTL_ORDER_CHECK,      /* Looks for drift. */
  VMCTL_ORDER_SCREENSHOT, /* A file for the PNG. */
} VmctlOrderOp;

/* What a client asks of a supervisor. */
typedef struct
{
  VmctlOrderOp op;
  VmctlBind *bind;
  const char *const *command;
  const char *const *env;
  gboolean root;
  const VmctlEvent *input; /* Is logged in place of the command. */
  gboolean terminal;
  guint rows; /* 0 if unknown, as are the columns. */
  guint columns;
  int signal;
  guint16 port; /* The guest's; an unpublish may give the host's instead. */
  VmctlNetwork *network;
} VmctlOrder;
VMCTL_DECLARE_TYPE (VmctlOrder, vmctl_order)

/* The end of a phase of a start or a stop, on the monotonic clock. */
typedef struct
{
  const char *phase;
  gint64 at;
} VmctlMark;
VMCTL_DECLARE_TYPE (VmctlMark, vmctl_mark)

/* A supervisor's answer. Each order but a signal, a resize, a stop and those before the bind gets
 * one when it has been carried out. Another comes when the client's command or the session ends. */
typedef struct
{
  const char *id;
  gboolean raw_terminal;
  int status;
  const char *failure;
  gboolean session_ended;
  GPtrArray *trace; /* Of VmctlMark. */
} VmctlAnswer;
VMCTL_DECLARE_TYPE (VmctlAnswer, vmctl_answer)

/* warm.json: the warm VMs that the user has asked for. */
typedef struct
{
  gint64 memory;
  gint64 cpus;
  guint count;
  gint64 idle; /* The pool ends when no VM has been taken for so many seconds; never, with 0. */
} VmctlWarmWish;
VMCTL_DECLARE_TYPE (VmctlWarmWish, vmctl_warm_wish)

/* The first message to a pool. The pool's lock and its listening socket come with it. */
typedef struct
{
  const char *agent;
  char *config; /* The store's folder. */
  VmctlWarmWish wish;
  VmctlPrepare *prepare;
  gboolean at_once; /* Don't wait for a start that is under way. */
} VmctlPoolSetup;
VMCTL_DECLARE_TYPE (VmctlPoolSetup, vmctl_pool_setup)

typedef enum
{
  VMCTL_POOL_TAKE, /* Gets a supervisor's socket and pidfd, or a hang-up if no VM fits. */
  VMCTL_POOL_STATUS,
  VMCTL_POOL_FILL, /* Gets the status once all VMs are ready. */
  VMCTL_POOL_STOP, /* Gets the pool's pidfd. */
} VmctlPoolOp;

/* Each connection to a pool makes one request. */
typedef struct
{
  VmctlPoolOp op;
  const VmctlPrepare *wanted;
} VmctlPoolRequest;
VMCTL_DECLARE_TYPE (VmctlPoolRequest, vmctl_pool_request)

typedef struct
{
  guint ready;
  gboolean fits; /* The VMs are of the kind that the request wanted. */
} VmctlPoolStatus;
VMCTL_DECLARE_TYPE (VmctlPoolStatus, vmctl_pool_status)
