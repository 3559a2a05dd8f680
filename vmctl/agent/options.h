/* Settings with the options of a session, and the checks of their values. */
#pragma once

#include "model/spec.h"
#include "settings/settings.h"

/* These start with no values, and keep @spec up to date. They defer the check of spelling: call
 * vmctl_settings_check() before a session uses them. */
VmctlSettings *vmctl_spec_new_settings (VmctlSpec *spec);

/* Such settings with only what one file's @text sets. Fails if an option is not for its @place. */
VmctlSettings *vmctl_spec_parse (VmctlSpec *spec, const char *text, const char *path,
                                 VmctlOptionPlace place, GError **error);
