/* The note that tells an agent where it is. */
#pragma once

#include "model/control.h"

/* Markdown, for the session @id that @bind describes. @top is where its commands find the
 * project, which in a dev container is a second path. */
char *vmctl_note_compose (const VmctlBind *bind, const char *id, const char *top);
