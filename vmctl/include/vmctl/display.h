/* The screen, keyboard and pointer of a running session. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_screenshot:
 * @session: a running session
 *
 * Pictures the screen. Fails with %G_IO_ERROR_NOT_SUPPORTED if the session has no desktop.
 * Returns: (transfer full): a PNG
 */
VMCTL_PUBLIC GBytes *vmctl_client_screenshot (VmctlClient *client, const char *session,
                                              GCancellable *cancellable, GError **error);

/**
 * vmctl_client_input:
 * @session: a running session
 * @words: (array zero-terminated=1): one of the actions below
 *
 * Uses the keyboard or the pointer, and returns once the desktop has the input. Fails with
 * %G_IO_ERROR_NOT_SUPPORTED if the session has no desktop. Places are in a screenshot's pixels.
 *
 * - `move X Y`
 * - `click X Y [left|middle|right [COUNT]]`
 * - `drag X Y X Y [left|middle|right]`
 * - `scroll X Y up|down|left|right [STEPS]`
 * - `key KEY...`, each as X names it, such as `Return` or `ctrl+s`
 * - `type TEXT`
 */
VMCTL_PUBLIC gboolean vmctl_client_input (VmctlClient *client, const char *session,
                                          const char *const *words, GCancellable *cancellable,
                                          GError **error);

/**
 * vmctl_client_open_display:
 * @session: a running session
 *
 * Connects to the VNC server. Fails with %G_IO_ERROR_NOT_SUPPORTED if the session has no desktop.
 * Returns: a socket, for the caller to close; -1 on failure
 */
VMCTL_PUBLIC int vmctl_client_open_display (VmctlClient *client, const char *session,
                                            GError **error);

G_END_DECLS
