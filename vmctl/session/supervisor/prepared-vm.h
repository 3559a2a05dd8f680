/* A running VM of the right size, in a session's folder, that belongs to no session yet. */
#pragma once

#include "machine/machine.h"
#include "model/control.h"

typedef struct
{
  VmctlStore store;
  VmctlLayer *snapshot;
  char *id;
  char *dir;
  int lock;                          /* Of the folder. */
  const VmctlContainers *containers; /* NULL unless the snapshot has some. */
  VmctlMachine *machine;
} PreparedVm;

/* Fills in @vm, in part if it fails. A warm VM is then paused, and this returns only when a start
 * has taken it. Fails with the private error NOT_RESTORED if the snapshot is at fault. */
gboolean prepared_vm_start (PreparedVm *vm, const VmctlPrepare *prepare, GPtrArray *trace,
                            GCancellable *cancellable, GError **error);
