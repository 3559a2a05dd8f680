/* Starts commands on pipes or on a terminal, and reports how they end. */
#include "guest/guest.h"
#include "guest/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAMS 3

struct Process
{
  Process *next;
  uint32_t id;
  pid_t pid; /* 0 once it has ended. */
  int status;
  int terminal;
};

typedef struct
{
  int ours[STREAMS]; /* -1 where the stream isn't carried. */
  int theirs[STREAMS];
  int terminal;
} Plumbing;

static void
close_all (const int *fds)
{
  for (int i = 0; i < STREAMS; i++)
    if (fds[i] >= 0)
      close (fds[i]);
}

static struct winsize
size_of (VmctlBytes fields)
{
  return (struct winsize){ .ws_row = (unsigned short) vmctl_fields_number (fields, "rows"),
                           .ws_col = (unsigned short) vmctl_fields_number (fields, "columns") };
}

static int
copy_fd (int fd)
{
  return fcntl (fd, F_DUPFD_CLOEXEC, STREAMS);
}

static bool
open_terminal (Plumbing *plumbing, VmctlBytes fields)
{
  struct winsize size = size_of (fields);
  struct termios modes;
  int inner = -1;

  if (openpty (&plumbing->terminal, &inner, NULL, NULL, &size) < 0)
    return false;
  fcntl (plumbing->terminal, F_SETFD, FD_CLOEXEC);
  if (tcgetattr (inner, &modes) == 0)
    {
      modes.c_iflag |= IUTF8;
      tcsetattr (inner, TCSANOW, &modes);
    }
  for (int i = 0; i < (vmctl_fields_number (fields, "stderr") ? STREAMS - 1 : STREAMS); i++)
    plumbing->theirs[i] = copy_fd (inner);
  close (inner);
  plumbing->ours[STDIN_FILENO] = copy_fd (plumbing->terminal);
  plumbing->ours[STDOUT_FILENO] = copy_fd (plumbing->terminal);
  return true;
}

/* Without "stderr", errors go where the output does. */
static bool
plumb (Plumbing *plumbing, VmctlBytes fields)
{
  if (vmctl_fields_number (fields, "terminal") && !open_terminal (plumbing, fields))
    return false;

  for (int i = 0; i < STREAMS; i++)
    {
      int ends[2];

      if (plumbing->theirs[i] >= 0)
        continue;
      if (i == STDERR_FILENO && !vmctl_fields_number (fields, "stderr"))
        {
          plumbing->theirs[i] = copy_fd (plumbing->theirs[STDOUT_FILENO]);
          continue;
        }
      if (pipe2 (ends, O_CLOEXEC) < 0)
        return false;
      plumbing->theirs[i] = ends[i != STDIN_FILENO];
      plumbing->ours[i] = ends[i == STDIN_FILENO];
    }
  return true;
}

static _Noreturn void
run_child (const Plumbing *plumbing, const Entrance *entrance, VmctlBytes fields)
{
  VmctlBytes user = vmctl_buffer_bytes (&entrance->user);
  uid_t owner = user.size > 0 ? (uid_t) vmctl_fields_number (user, "uid") : GUEST_USER_ID;

  setsid ();
  for (int i = 0; i < STREAMS; i++)
    /* The user must own the pipes, or the command couldn't open /dev/stdout and the like. */
    if (dup2 (plumbing->theirs[i], i) < 0 || fchown (i, owner, (gid_t) -1) < 0)
      _exit (126);
  if (plumbing->terminal >= 0)
    ioctl (STDIN_FILENO, TIOCSCTTY, 0);
  if (!inside_join (entrance))
    {
      perror ("vmctl: can't enter the container");
      _exit (126);
    }
  command_exec (fields, user);
}

bool
process_exec (Call *call)
{
  Plumbing plumbing = { { -1, -1, -1 }, { -1, -1, -1 }, -1 };
  Entrance entrance;

  if (!confine_prepare (call->fields))
    return call_fail (call, "can't confine the command");

  bool is_open = inside_open (&entrance, call->fields);
  Process *process = is_open ? malloc (sizeof *process) : NULL;
  pid_t pid = process != NULL && plumb (&plumbing, call->fields) ? fork () : -1;

  if (pid == 0)
    run_child (&plumbing, &entrance, call->fields);
  inside_close (&entrance);
  if (pid < 0)
    {
      call_fail (call, is_open ? "can't start a process" : "the container is not running");
      close_all (plumbing.theirs);
      close_all (plumbing.ours);
      close (plumbing.terminal);
      free (process);
      return false;
    }

  close_all (plumbing.theirs);
  vmctl_mux_add_sink (call->guest->mux, call->id, plumbing.ours[STDIN_FILENO]);
  for (uint32_t i = STDOUT_FILENO; i < STREAMS; i++)
    if (plumbing.ours[i] >= 0)
      vmctl_mux_add_source (call->guest->mux, call->id + i, plumbing.ours[i]);
  *process = (Process){
    .next = call->guest->processes, .id = call->id, .pid = pid, .terminal = plumbing.terminal
  };
  call->guest->processes = process;
  call->replies_later = true;
  return true;
}

static Process *
find_running (Call *call)
{
  int64_t id = vmctl_fields_number (call->fields, "process");

  for (Process *process = call->guest->processes; process != NULL; process = process->next)
    if (process->id == id && process->pid > 0)
      return process;
  errno = ESRCH;
  call_fail (call, "can't reach the process");
  return NULL;
}

bool
process_signal (Call *call)
{
  Process *process = find_running (call);
  int number = (int) vmctl_fields_number (call->fields, "signal");

  /* A child that has only just been forked has no group yet. */
  return process != NULL
         && (kill (-process->pid, number) == 0 || kill (process->pid, number) == 0
             || call_fail (call, "can't send the signal"));
}

bool
process_resize (Call *call)
{
  Process *process = find_running (call);
  struct winsize size = size_of (call->fields);

  if (process == NULL)
    return false;

  struct winsize old = { 0 };

  /* Someone who has just attached needs the screen drawn again, even at the same size. */
  if (ioctl (process->terminal, TIOCGWINSZ, &old) == 0 && old.ws_row == size.ws_row
      && old.ws_col == size.ws_col && tcgetpgrp (process->terminal) > 1)
    kill (-tcgetpgrp (process->terminal), SIGWINCH);
  return ioctl (process->terminal, TIOCSWINSZ, &size) == 0
         || call_fail (call, "can't resize the terminal");
}

static void
note_end (Guest *guest, pid_t pid, int wait_status)
{
  for (Process *process = guest->processes; process != NULL; process = process->next)
    if (process->pid == pid)
      {
        process->pid = 0;
        process->status =
            WIFSIGNALED (wait_status) ? 128 + WTERMSIG (wait_status) : WEXITSTATUS (wait_status);
        /* Don't wait for the pipes to close: the command's leftover children may hold them open. */
        vmctl_mux_abort (guest->mux, process->id);
        vmctl_mux_drain (guest->mux, process->id + STDOUT_FILENO);
        vmctl_mux_drain (guest->mux, process->id + STDERR_FILENO);
      }
}

void
process_reap (Guest *guest)
{
  int wait_status = 0;
  pid_t pid = 0;

  while ((pid = waitpid (-1, &wait_status, WNOHANG)) > 0)
    note_end (guest, pid, wait_status);

  for (Process **link = &guest->processes; *link != NULL;)
    {
      Process *process = *link;
      vmctl_autobuffer VmctlBuffer reply = { 0 };

      if (process->pid > 0 || vmctl_mux_has_stream (guest->mux, process->id + STDOUT_FILENO)
          || vmctl_mux_has_stream (guest->mux, process->id + STDERR_FILENO))
        {
          link = &process->next;
          continue;
        }
      vmctl_fields_add_number (&reply, "status", process->status);
      vmctl_mux_send (guest->mux, VMCTL_FRAME_REPLY, process->id, vmctl_buffer_bytes (&reply));
      if (process->terminal >= 0)
        close (process->terminal);
      *link = process->next;
      free (process);
    }
}
