/* Runs the user's commands in the guest, within the session's fences, and logs each. */
#pragma once

#include "ipc/message.h"
#include "model/container.h"
#include "session/supervisor/audit.h"
#include "session/supervisor/console.h"

typedef struct Commands Commands;

/* The command that the session was started with. The session ends when this command does. */
typedef struct
{
  guint32 process;  /* 0 until it has been started. */
  Console *console; /* Only if the session is detached. */
} OwnCommand;

/* @containers is NULL if commands run in the VM itself. */
Commands *commands_new (Ledger *ledger, VmctlChannel *channel, Audit *audit, const VmctlBind *bind,
                        const VmctlContainers *containers);

/* Runs the dev container's own scripts for each start. One that fails gives a warning. */
gboolean commands_run_at_start (Commands *commands, GCancellable *cancellable, GError **error);

/* Runs each layer's `setup` to its end. */
gboolean commands_run_setup (Commands *commands, GCancellable *cancellable, GError **error);

gboolean commands_start_own (Commands *commands, VmctlMessage *message, GError **error);
const OwnCommand *commands_get_own (const Commands *commands);
/* Asks the command to end if it still runs, and gives it a few seconds for that. */
void commands_end_own (Commands *commands);

/* Starts the command that @message orders, on the message's pipes, and gives its id. */
guint32 commands_exec (Commands *commands, VmctlMessage *message, VmctlReplyFunc done,
                       gpointer data);
void commands_resize (Commands *commands, guint32 process, const VmctlOrder *order);
