/* The host's ends of a session's network: published ports, and the capture file. The client opens
 * them, so that a failure comes before any VM starts. */
#pragma once

#include <gio/gio.h>

/* A socket that listens on the host's loopback, or -1. Gives the guest's port. */
int vmctl_ports_listen (const char *text, guint16 *port, GError **error);

/* A file for frames, or -1. It replaces nothing but an earlier capture. */
int vmctl_ports_open_capture (const char *path, GError **error);
