/* The screen, keyboard and pointer of a running session. These fail with G_IO_ERROR_NOT_SUPPORTED
 * if its template has no display. */
#pragma once

#include <vmctl/client.h>

G_BEGIN_DECLS

/* The screen as a PNG. */
VMCTL_PUBLIC GBytes *vmctl_client_screenshot (VmctlClient *client, const char *session,
                                              GCancellable *cancellable, GError **error);

/* Returns once the desktop has it. @words is one of these, in the screenshot's pixels:
 * - move X Y
 * - click X Y [left|middle|right [COUNT]]
 * - drag X Y X Y [left|middle|right]
 * - scroll X Y up|down|left|right [STEPS]
 * - key KEY..., each as X names it, such as Return or ctrl+s
 * - type TEXT */
VMCTL_PUBLIC gboolean vmctl_client_input (VmctlClient *client, const char *session,
                                          const char *const *words, GCancellable *cancellable,
                                          GError **error);

/* A socket with the session's VNC server at its other end, for the caller to close; or -1. */
VMCTL_PUBLIC int vmctl_client_open_display (VmctlClient *client, const char *session,
                                            GError **error);

G_END_DECLS
