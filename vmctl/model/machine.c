/* The tables of model/machine.h. */
#include "model/machine.h"

#include "model/table.h"

static const char *const vm_ops[] = { "probe",   "boot",    "restore", "attach",     "cache",
                                      "cpus",    "limit",   "pause",   "resume",     "save",
                                      "console", "devices", "viewer",  "screenshot", NULL };

VMCTL_DEFINE_TYPE (VmctlVmRequest, vmctl_vm_request,
                   FIELD (VmctlVmRequest, op, TAG, REQUIRED, .names = vm_ops),
                   FIELD (VmctlVmRequest, xml, TEXT, REQUIRED,
                          .when = ON (VMCTL_VM_BOOT) | ON (VMCTL_VM_ATTACH)),
                   FIELD (VmctlVmRequest, number, INT, REQUIRED,
                          .when = ON (VMCTL_VM_SET_CPUS) | ON (VMCTL_VM_LIMIT_FILES)))

VMCTL_DEFINE_TYPE (VmctlVmReply, vmctl_vm_reply, FIELD (VmctlVmReply, text, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlTrial, vmctl_trial, FIELD (VmctlTrial, key, TEXT, REQUIRED),
                   FIELD (VmctlTrial, works, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlSentError, vmctl_sent_error,
                   FIELD (VmctlSentError, message, BYTES, REQUIRED, .key = "error"),
                   FIELD (VmctlSentError, code, INT, REQUIRED),
                   FIELD (VmctlSentError, is_private, BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlJailInfo, vmctl_jail_info,
                   FIELD (VmctlJailInfo, pid, INT, REQUIRED, .key = "child-pid"))
