/* Connects a command in the guest to this process's streams, terminal and signals. */
#pragma once

#include "cli/cli.h"

typedef enum
{
  RELAY_OWNER,    /* The session ends with this process. */
  RELAY_EXEC,     /* The command ends with this process, and the session goes on. */
  RELAY_ATTACHED, /* The command goes on too, and Ctrl-] leaves it. */
} RelayRole;

/* Asks for a terminal in the guest if this process has one. */
void relay_choose_streams (VmctlOptions *options);

/* Returns when the command has ended, with the status to exit with. Output to a terminal is
 * filtered, unless @raw_terminal or the session's own setting says otherwise. */
int relay_run (Cli *cli, VmctlProcess *process, RelayRole role, gboolean raw_terminal);
