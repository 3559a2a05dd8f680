/* Tells of each denied host while a guest has the screen: in the window's title, as a notification
 * where the terminal has those, and with the bell. None of that draws anything. */
#pragma once

#include <vmctl/vmctl.h>

/* Calls @send, from a thread of its own, with what to write to the terminal, until @over. */
void announcer_start (VmctlClient *client, const char *session, GCancellable *over,
                      void (*send) (const char *sequences, gpointer data), gpointer data);

/* Around the announcements, so that the title comes back. */
#define ANNOUNCER_SAVE_TITLE "\033[22;2t"
#define ANNOUNCER_RESTORE_TITLE "\033[23;2t"
