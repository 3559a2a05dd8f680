/* One running VM with its jails, its gateway and its control channel. Sessions and builds both use
 * it. It must be used and freed in the thread that made it. */
#pragma once

#include "base/log.h"
#include "machine/channel.h"
#include "net/gateway.h"
#include "project/share.h"
#include "vm/vm.h"

typedef struct VmctlMachine VmctlMachine;

/* Both return once the guest answers. A restored machine calls back from @context. */
VmctlMachine *vmctl_machine_boot (const VmctlVmFiles *files, gint64 memory, gint64 cpus,
                                  gboolean with_cloud_init, GCancellable *cancellable,
                                  GError **error);
VmctlMachine *vmctl_machine_restore (const VmctlVmFiles *files, GMainContext *context,
                                     GCancellable *cancellable, GError **error);
/* Ends every process of the machine. */
void vmctl_machine_free (VmctlMachine *machine);

VmctlChannel *vmctl_machine_get_channel (VmctlMachine *machine);

/* Gives a restored guest its own clock, entropy, machine-id and host name. */
gboolean vmctl_machine_make_unique (VmctlMachine *machine, const char *host_name,
                                    GCancellable *cancellable, GError **error);
/* To the host's, without waiting. */
void vmctl_machine_set_clock (VmctlMachine *machine);

/* As vmctl_vm_limit_disk(). */
gboolean vmctl_machine_limit_disk (VmctlMachine *machine, gint64 bytes, GCancellable *cancellable,
                                   GError **error);

/* Puts /tmp and /var/tmp in memory, for commands that can't write the system's folders. */
gboolean vmctl_machine_add_scratch (VmctlMachine *machine, GCancellable *cancellable,
                                    GError **error);

/* Whether the guest says that its kernel has had to end a program. */
gboolean vmctl_machine_ran_out_of_memory (VmctlMachine *machine);

/* What confines the guest, as the host sees it now: a text for each aspect, under its name. One
 * that can't be had is left out. */
JsonObject *vmctl_machine_describe (VmctlMachine *machine);

/* From the @saved_memory and the one CPU that it was saved with. */
gboolean vmctl_machine_grow (VmctlMachine *machine, gint64 saved_memory, gint64 memory, gint64 cpus,
                             GCancellable *cancellable, GError **error);
/* Mounts the folders of @share in the guest. */
gboolean vmctl_machine_share (VmctlMachine *machine, const VmctlShare *share,
                              GCancellable *cancellable, GError **error);

/* The guest does this before anything that is asked of it later. */
void vmctl_machine_write_file (VmctlMachine *machine, const char *path, const char *content,
                               gboolean append);

/* Logs a digest of all that vmctl has written in the guest and will write, so that a diff can tell
 * that from the guest's own doing. */
void vmctl_machine_log_writes (VmctlMachine *machine, VmctlLog *log);

/* As vmctl_gateway_apply(), and sends the guest the network's files. The guest has no way out until
 * this is called. It never runs the context, and never waits for the guest. */
gboolean vmctl_machine_set_network (VmctlMachine *machine, JsonObject *network, int capture,
                                    GError **error);
void vmctl_machine_log_network (VmctlMachine *machine, VmctlGatewayLogFunc log, gpointer data);

/* Calls @lost from the context, with the reason, if a helper that the guest depends on dies. */
void vmctl_machine_watch (VmctlMachine *machine, void (*lost) (const GError *error, gpointer data),
                          gpointer data);

/* The three ways to end. Each leaves a disk that can be read from outside. */
gboolean vmctl_machine_freeze (VmctlMachine *machine, GError **error);
gboolean vmctl_machine_save (VmctlMachine *machine, GCancellable *cancellable, GError **error);
gboolean vmctl_machine_power_off (VmctlMachine *machine, GCancellable *cancellable, GError **error);

/* Where there is no time for those: the disk is left as after a power cut. */
void vmctl_machine_pause (VmctlMachine *machine);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMachine, vmctl_machine_free)
