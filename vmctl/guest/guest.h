/* vmctl-guest: does inside the VM what the host asks over the control channel. It is a
 * convenience, and no part of the isolation: guest root can replace it. */
#pragma once

#include "ipc/mux.h"

#include <sys/types.h>

/* The ordinary user that commands run as. */
#define GUEST_USER_ID 1000
#define GUEST_CACHE_FOLDERS "/var/lib/vmctl-cache"
#define GUEST_SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

typedef struct Process Process;

typedef struct
{
  VmctlMux *mux;
  Process *processes;
  int64_t saved_memory;
  int udev; /* udev's socket, while udev_hush() is in force. */
} Guest;

typedef struct
{
  Guest *guest;
  uint32_t id;
  VmctlBytes fields;
  bool replies_later;
  char error[512];
} Call;

/* Records why @call failed, with errno's reason. Returns false. */
bool call_fail (Call *call, const char *format, ...) __attribute__ ((format (printf, 2, 3)));

/* The calls. */
bool process_exec (Call *call);
bool process_signal (Call *call);
bool process_resize (Call *call);
bool identity_make_unique (Call *call);
bool identity_set_name (Call *call);
bool identity_set_clock (Call *call);
bool identity_catch_up (Call *call);
bool confine_add_scratch (Call *call);
bool limits_had_memory (Call *call);
bool hardware_add_cpus (Call *call);
bool hardware_add_memory (Call *call);
bool hardware_expect (Call *call);
bool mounts_add_view (Call *call);
bool mounts_remove_view (Call *call);
bool mounts_add_cache (Call *call);
bool mounts_bind_share (Call *call);
bool mounts_forget_share (Call *call);
bool mounts_rehearse (Call *call);
bool mounts_graft (Call *call);
bool inside_choose_user (Call *call);
bool disks_freeze (Call *call);
bool disks_thaw (Call *call);
bool disks_power_off (Call *call);
bool network_set_up (Call *call);
bool network_connect (Call *call);
bool files_write (Call *call);
bool files_write_for_commands (Call *call);
bool files_nudge (Call *call);
bool files_lock (Call *call);
bool exec_feed_start (Call *call);

void files_make_parents (const char *path);
void udev_hush (Guest *guest);
void udev_resume (Guest *guest);

/* All of `vmctl-guest keep`, which runs in the user's home. */
int keep_main (void);

/* Collects ended children, and replies for each once its output has been sent. */
void process_reap (Guest *guest);

/* Before the command in @fields is started: does the part of confining it that is the VM's. */
bool confine_prepare (VmctlBytes fields);
/* In a new child that is still root: takes on the limits that @fields ask for, and that the
 * container's @user has. */
bool confine_self (VmctlBytes fields, VmctlBytes user, const char *home);

/* In a new child with its descriptors in place: becomes the command that @fields describe. @user is
 * from inside_describe() if the child is in the container, and else empty. */
_Noreturn void command_exec (VmctlBytes fields, VmctlBytes user);

/* Gives the kernel's limits the values that a boot with today's memory would have. */
void limits_rescale (void);
