/* The sign-in that a first start leads to. */
#pragma once

#include "cli/cli.h"

/* On a terminal, signs in if a session with cli->options would have no key and no login. Gives 0 if
 * the start may go on, and else the status to exit with. */
int login_offer (Cli *cli);
