/* Finds a Debian mirror, and how to reach it, in the host's own apt settings. */
#pragma once

#include <gio/gio.h>

/* The first of the host's Debian mirrors that serves @suite, or NULL. @scratch is a folder that
 * holds an apt.conf, and takes downloads. */
char *vmctl_mirror_find (const char *suite, const char *scratch, GCancellable *cancellable);

/* The host's proxy, certificate and validity settings, as apt.conf lines. */
char *vmctl_mirror_apt_conf (GCancellable *cancellable);

/* Whether @release, the text of an InRelease file, is Debian's own. */
gboolean vmctl_mirror_is_debian (const char *release);
/* Keeps the lines of `apt-config dump` that say how to reach a mirror. */
char *vmctl_mirror_filter_apt_conf (const char *dump);
