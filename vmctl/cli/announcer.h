/* Tells of each denied host while a guest has the screen. */
#pragma once

#include <vmctl/vmctl.h>

/* Calls @send, from a thread of its own, with each sentence to announce, until @over is
 * cancelled. */
void announcer_start (VmctlClient *client, const char *session, GCancellable *over,
                      void (*send) (const char *text, gpointer data), gpointer data);
