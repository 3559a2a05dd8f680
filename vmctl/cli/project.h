/* The question that a start asks about the project's .vmctl.yaml. */
#pragma once

#include "cli/cli.h"

/* If the file awaits approval and there is a terminal, shows it and asks. Gives whether the user
 * approved it. */
gboolean project_offer_approval (Cli *cli);
