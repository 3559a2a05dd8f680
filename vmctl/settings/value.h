/* One value of an option, from the text that a person wrote. */
#pragma once

#include "model/options.h"

/* Checks @text. Sets *@number for a choice, a flag, a size, a time or a count. A failure leaves it
 * alone or makes it -1, unless @text is only misspelt; see settings/settings.h. */
gboolean vmctl_option_parse (const VmctlOption *option, const char *text, gint64 *number,
                             GError **error);

/* Plain words become the arguments themselves, so that more can be added to them. Any other @line
 * is given to a shell. */
GStrv vmctl_option_parse_command (const char *line, GError **error);
