/* Settings with the options of a session, and the checks of their values. */
#pragma once

#include "model/spec.h"
#include "settings/settings.h"

/* These start with no values, and keep @spec up to date. They defer the check of spelling: call
 * vmctl_settings_check() before a session uses them. */
VmctlSettings *vmctl_spec_new_settings (VmctlSpec *spec);

/* Fails if a file, whose own @settings fill @spec, sets an option that is not for its @place. */
gboolean vmctl_spec_check_place (const VmctlSpec *spec, VmctlSettings *settings,
                                 VmctlOptionPlace place, GError **error);
