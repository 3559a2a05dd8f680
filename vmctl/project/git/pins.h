/* Holds a repository's object files open, so that their contents outlast a `git gc` on the host.
 * Nothing is written in the repository. */
#pragma once

#include <glib.h>

typedef struct VmctlPins VmctlPins;

/* For the repositories below the descriptor @work, which it borrows. */
VmctlPins *vmctl_pins_new (int work);

/* Pins the object files that the repository at @folder has now. Sets errno. */
gboolean vmctl_pins_add (VmctlPins *pins, const char *folder);

/* Pins each repository again, and notes which pinned files are gone. */
gboolean vmctl_pins_refresh (VmctlPins *pins);

/* Lets go of the files that the last refresh found gone. */
void vmctl_pins_release_gone (VmctlPins *pins);

/* A folder that shows git the pinned objects of @folder. It is missing if there are none. */
char *vmctl_pins_path (const char *folder);
