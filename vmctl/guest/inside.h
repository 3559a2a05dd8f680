/* The container that a session's commands run in, where its layer has one. The scripts in
 * cloud-init/ have started and furnished it before the snapshot, so nothing here asks Docker. */
#pragma once

#include "ipc/containers.h"
#include "ipc/wire.h"

#include <sched.h>
#include <sys/types.h>

/* The VM's /usr, made to work in any container, and the folder in it that goes on PATH. */
#define INSIDE_SYSTEM "/.vm"
#define INSIDE_PROGRAMS INSIDE_SYSTEM "/commands"

/* Reads the fields that cloud-init/furnish-container has left about the container's user. False if
 * commands run in the VM itself. */
bool inside_describe (VmctlBuffer *user);

/* Moves this process into the namespaces @kinds of the container @name, until inside_leave(). */
bool inside_visit (const char *name, int kinds);
void inside_leave (int kinds);

/* What a new child needs in order to become one of the container's processes. */
typedef struct
{
  VmctlBuffer user; /* Empty for a command that stays in the VM. */
  int process;
  int cgroup;
} Entrance;

/* Before the fork: has new terminals and children be the container's, if the command in @fields
 * belongs there. */
bool inside_open (Entrance *entrance, VmctlBytes fields);
/* In the child: joins the other namespaces, and the cgroup. */
bool inside_join (const Entrance *entrance);
/* In the parent, also after a failure. */
void inside_close (Entrance *entrance);

/* Gives up the capabilities that the container's own processes lack. */
bool inside_limit (VmctlBytes user);

typedef struct
{
  uid_t user;
  gid_t group;
} Owner;

/* Whom the user's files belong to. */
Owner inside_find_owner (void);

/* For a process that works in VMCTL_GUEST_HOME: moves it to the container's, if there is one. */
bool inside_go_home (void);
