/* One running VM with its jails, its gateway and its control channel. Sessions and builds both use
 * it. It must be used and freed in the thread that made it. */
#pragma once

#include "evidence/log.h"
#include "machine/channel.h"
#include "model/share.h"
#include "net/gateway.h"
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
VmctlVm *vmctl_machine_get_vm (VmctlMachine *machine);

/* Some functions below say "Queued": they ask the guest and don't wait, so the host can go on with
 * its own work. This waits for all of those, and fails if one did. */
gboolean vmctl_machine_settle (VmctlMachine *machine, GCancellable *cancellable, GError **error);

/* Gives a restored guest its own clock, entropy and machine-id. Queued. */
void vmctl_machine_make_unique (VmctlMachine *machine);

/* Sets the guest's host name. Queued. */
void vmctl_machine_set_name (VmctlMachine *machine, const char *host_name);

/* Sets the guest's clock to the host's, without waiting. */
void vmctl_machine_set_clock (VmctlMachine *machine);
/* The same, but only forwards and by a little, for a clock that was set late or has drifted. */
void vmctl_machine_catch_up (VmctlMachine *machine);

/* Whether the guest says that its kernel killed a program for want of memory. */
gboolean vmctl_machine_ran_out_of_memory (VmctlMachine *machine);

/* What confines the guest, as the host sees it now: a text for each aspect, under its name. One
 * that can't be had is left out. */
GHashTable *vmctl_machine_describe (VmctlMachine *machine);

/* Grows from the one CPU of a snapshot to @cpus. Queued. */
gboolean vmctl_machine_add_cpus (VmctlMachine *machine, gint64 cpus, GCancellable *cancellable,
                                 GError **error);

/* Plugs in memory, which the guest's kernel puts online while later calls run. */
gboolean vmctl_machine_add_memory (VmctlMachine *machine, gint64 saved_memory, gint64 memory,
                                   GCancellable *cancellable, GError **error);

/* Call after the last device is plugged in. The guest waits for the added memory, and raises its
 * limits to suit. Queued. */
void vmctl_machine_finish_growing (VmctlMachine *machine);

/* Mounts a view with no folders in the guest. Queued. */
gboolean vmctl_machine_add_view (VmctlMachine *machine, GCancellable *cancellable, GError **error);

/* Unmounts the empty view, if there is one. Queued. */
void vmctl_machine_share_nothing (VmctlMachine *machine);

/* Fills the empty view with the folders of @share, as vmctl_share_start() does, and mounts each in
 * its place. Queued. */
gboolean vmctl_machine_share (VmctlMachine *machine, const VmctlShare *share, const char *dir,
                              int reports, GCancellable *cancellable, GError **error);

/* Has the guest write a file, before it carries out any later call. */
void vmctl_machine_write_file (VmctlMachine *machine, const char *path, const char *content,
                               gboolean append);

/* Logs a digest of all that vmctl has written in the guest and will write, so that a diff can tell
 * that from the guest's own doing. */
void vmctl_machine_log_writes (VmctlMachine *machine, VmctlLog *log);
/* @length may be -1 for a string. */
void vmctl_machine_note_write (VmctlMachine *machine, const char *path, const char *content,
                               gssize length, gboolean append);

/* As vmctl_gateway_apply(), and sends the guest the network's files. The guest has no way out until
 * this is called. It never runs the context, and never waits for the guest. */
gboolean vmctl_machine_set_network (VmctlMachine *machine, const VmctlNetwork *network, int capture,
                                    GError **error);
void vmctl_machine_log_network (VmctlMachine *machine, VmctlReportFunc log, gpointer data);

/* Calls @lost from the context, with the reason, if one of the helpers that run now dies. Replaces
 * any earlier @lost. With NULL, nothing is watched. */
void vmctl_machine_watch (VmctlMachine *machine, void (*lost) (const GError *error, gpointer data),
                          gpointer data);

/* The three ways to end. Each leaves a disk that can be read from outside. */
gboolean vmctl_machine_freeze (VmctlMachine *machine);
gboolean vmctl_machine_save (VmctlMachine *machine, GCancellable *cancellable, GError **error);
gboolean vmctl_machine_power_off (VmctlMachine *machine, GCancellable *cancellable, GError **error);

/* Keeps the guest's memory allocated until this process exits. Freeing it is the slow part of
 * ending a VM, and no client should wait for that. */
void vmctl_machine_outlast_memory (VmctlMachine *machine);

/* A paused VM uses no CPU. If it is ended while paused, its disk is left as after a power cut. */
gboolean vmctl_machine_pause (VmctlMachine *machine, GError **error);
gboolean vmctl_machine_resume (VmctlMachine *machine, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMachine, vmctl_machine_free)
