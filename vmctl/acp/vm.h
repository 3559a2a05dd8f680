/* The session of one agent, from its start to its end. All calls are for the serving loop's thread.
 */
#pragma once

#include "acp/proxy.h"
#include "session/request.h"
#include "store/store.h"

#include <poll.h>

typedef struct VmctlAcpVm VmctlAcpVm;

#define VMCTL_ACP_VM_FDS 3

/* Fails if no agent could start with @request, as far as that is known without a project. */
gboolean vmctl_acp_check_request (VmctlStore *store, const VmctlRequest *request, GError **error);

/* Starts a session in @folder, and borrows the rest. Writes to the eventfd @wake when
 * vmctl_acp_vm_serve() has work that no descriptor shows. */
VmctlAcpVm *vmctl_acp_vm_new (VmctlStore *store, const VmctlRequest *request, const char *folder,
                              VmctlAcpAgent *agent, int wake);

/* Fills in what to wait for, and gives the time to wait until. Unless it @may_read, the agent has
 * to wait with its output. */
gint64 vmctl_acp_vm_prepare (VmctlAcpVm *vm, struct pollfd *fds, gboolean may_read);
/* Does what the wait has made possible. Gives FALSE once the session is over. */
gboolean vmctl_acp_vm_serve (VmctlAcpVm *vm, const struct pollfd *fds);

void vmctl_acp_vm_send (VmctlAcpVm *vm, const char *line);
char *vmctl_acp_vm_get_news (VmctlAcpVm *vm);
/* Ends the agent's input, and its session a few seconds later at most. The first @reason counts. */
void vmctl_acp_vm_stop (VmctlAcpVm *vm, const char *reason);

/* Frees a @vm that is over, and tells the proxy. Gives the session's id, or NULL if none began. */
char *vmctl_acp_vm_finish (VmctlAcpVm *vm);
