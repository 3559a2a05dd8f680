/* The tables of model/control.h. */
#include "model/control.h"

#include "model/table.h"

#define WITH_COMMAND (ON (VMCTL_ORDER_BIND) | ON (VMCTL_ORDER_EXEC))

static const char *const order_ops[] = { "bind",  "exec", "attach",  "signal",     "resize",
                                         "stop",  "name", "capture", "publish",    "unpublish",
                                         "amend", "sync", "check",   "screenshot", NULL };
static const char *const pool_ops[] = { "take", "status", "fill", "stop", NULL };

VMCTL_DEFINE_TYPE (VmctlPrepare, vmctl_prepare, FIELD (VmctlPrepare, data, BYTES, REQUIRED),
                   FIELD (VmctlPrepare, layer, TEXT, REQUIRED),
                   FIELD (VmctlPrepare, capabilities, BYTES, OPTIONAL),
                   FIELD (VmctlPrepare, kvm, BOOL, REQUIRED),
                   FIELD (VmctlPrepare, memory, INT, REQUIRED),
                   FIELD (VmctlPrepare, cpus, INT, REQUIRED),
                   FIELD (VmctlPrepare, view, BOOL, REQUIRED),
                   FIELD (VmctlPrepare, warm, BOOL, REQUIRED),
                   FIELD (VmctlPrepare, scope, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlBind, vmctl_bind,
                   FIELD (VmctlBind, spec, STRUCT, REQUIRED, .type = &vmctl_spec_type),
                   FIELD (VmctlBind, share, STRUCT, REQUIRED, .type = &vmctl_share_type),
                   FIELD (VmctlBind, copies, LIST, REQUIRED, .type = &vmctl_copy_type),
                   FIELD (VmctlBind, network, STRUCT, REQUIRED, .type = &vmctl_network_type),
                   FIELD (VmctlBind, login, STRUCT, REQUIRED, .type = &vmctl_login_use_type),
                   FIELD (VmctlBind, kept, STRUCT, OPTIONAL, .type = &vmctl_kept_rules_type),
                   FIELD (VmctlBind, request, STRUCT, OPTIONAL, .type = &vmctl_stored_request_type),
                   FIELD (VmctlBind, cache_name, BYTES, OPTIONAL),
                   FIELD (VmctlBind, edit, BOOL, REQUIRED),
                   FIELD (VmctlBind, parent, BYTES, OPTIONAL),
                   FIELD (VmctlBind, clean_layer, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlOrder, vmctl_order,
                   FIELD (VmctlOrder, op, TAG, REQUIRED, .names = order_ops),
                   FIELD (VmctlOrder, bind, STRUCT, REQUIRED, .type = &vmctl_bind_type,
                          .when = ON (VMCTL_ORDER_BIND)),
                   FIELD (VmctlOrder, command, STRV, REQUIRED, .when = WITH_COMMAND),
                   FIELD (VmctlOrder, env, STRV, OPTIONAL),
                   FIELD (VmctlOrder, root, BOOL, OPTIONAL),
                   FIELD (VmctlOrder, input, STRUCT, OPTIONAL, .type = &vmctl_event_type),
                   FIELD (VmctlOrder, terminal, BOOL, OPTIONAL),
                   FIELD (VmctlOrder, rows, INT, OPTIONAL),
                   FIELD (VmctlOrder, columns, INT, OPTIONAL),
                   FIELD (VmctlOrder, signal, INT, REQUIRED, .when = ON (VMCTL_ORDER_SIGNAL)),
                   FIELD (VmctlOrder, port, INT, REQUIRED,
                          .when = ON (VMCTL_ORDER_PUBLISH) | ON (VMCTL_ORDER_UNPUBLISH)),
                   FIELD (VmctlOrder, network, STRUCT, REQUIRED, .type = &vmctl_network_type,
                          .when = ON (VMCTL_ORDER_AMEND)))

VMCTL_DEFINE_TYPE (VmctlMark, vmctl_mark, FIELD (VmctlMark, phase, TEXT, REQUIRED),
                   FIELD (VmctlMark, at, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlAnswer, vmctl_answer, FIELD (VmctlAnswer, id, TEXT, OPTIONAL),
                   FIELD (VmctlAnswer, raw_terminal, BOOL, OPTIONAL),
                   FIELD (VmctlAnswer, status, INT, OPTIONAL),
                   FIELD (VmctlAnswer, failure, BYTES, OPTIONAL),
                   FIELD (VmctlAnswer, session_ended, BOOL, OPTIONAL),
                   FIELD (VmctlAnswer, trace, LIST, OPTIONAL, .type = &vmctl_mark_type))

VMCTL_DEFINE_TYPE (VmctlWarmWish, vmctl_warm_wish, FIELD (VmctlWarmWish, memory, INT, REQUIRED),
                   FIELD (VmctlWarmWish, cpus, INT, REQUIRED),
                   FIELD (VmctlWarmWish, count, INT, REQUIRED),
                   FIELD (VmctlWarmWish, idle, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlPoolSetup, vmctl_pool_setup, FIELD (VmctlPoolSetup, agent, TEXT, REQUIRED),
                   FIELD (VmctlPoolSetup, config, BYTES, REQUIRED),
                   FIELD (VmctlPoolSetup, wish, INLINE, REQUIRED, .type = &vmctl_warm_wish_type),
                   FIELD (VmctlPoolSetup, prepare, STRUCT, REQUIRED, .type = &vmctl_prepare_type),
                   FIELD (VmctlPoolSetup, at_once, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlPoolRequest, vmctl_pool_request,
                   FIELD (VmctlPoolRequest, op, ENUM, REQUIRED, .names = pool_ops),
                   FIELD (VmctlPoolRequest, wanted, STRUCT, OPTIONAL, .type = &vmctl_prepare_type))

VMCTL_DEFINE_TYPE (VmctlPoolStatus, vmctl_pool_status,
                   FIELD (VmctlPoolStatus, ready, INT, REQUIRED),
                   FIELD (VmctlPoolStatus, fits, BOOL, REQUIRED))
