/* What a start offers to do first, on a terminal. */
#pragma once

#include "cli/cli.h"

/* A script often has a terminal too, and must not stop at a question that it can do without. */
gboolean offers_are_welcome (const Cli *cli);

/* Signs in if a session with cli->options would have no key and no login. Gives 0 if the start may
 * go on, and else the status to exit with. */
int login_offer (Cli *cli);

/* Asks whether to run in the project's dev container, if it has one and nothing says so yet. */
void project_offer_devcontainer (Cli *cli);

/* Asks whether to bring the user's own settings, if they have some and have not said yet. */
void my_settings_offer (Cli *cli);

/* Shows the project's .vmctl.yaml and asks, if it awaits approval. Gives whether it got that. */
gboolean project_offer_approval (Cli *cli);
