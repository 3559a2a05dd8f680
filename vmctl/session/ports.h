/* The host's ends of a session's network: published ports, and the capture file. The client opens
 * them, so that a failure comes before any VM starts. */
#pragma once

#include <gio/gio.h>

/* A socket that listens on the host's loopback, or -1. Sets *@port to the guest's port in @text. */
int vmctl_ports_listen (const char *text, guint16 *port, GError **error);

/* Opens the file for --pcap, or gives -1. Refuses to replace anything but an earlier capture. */
int vmctl_ports_open_capture (const char *path, GError **error);
