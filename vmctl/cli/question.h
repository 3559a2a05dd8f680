/* Shows the held changes of a session that has ended, and asks whether to apply them. */
#pragma once

#include "cli/cli.h"

/* Whether a person is there to be asked. */
gboolean question_is_possible (const Cli *cli);

/* Only shows the held @changes, which have their patches, for a question of the caller's. */
void question_show (const GPtrArray *changes);

/* Applies what gets a yes, and declines what was shown in full and gets a no. The rest waits.
 * Failures are reported, and are not the command's. */
void question_ask (Cli *cli, const VmctlRecord *session);
