/* The settings that hold where nobody says otherwise. */
#pragma once

#include "agent/definition.h"

/* Includes the only variables that reach a guest unasked: terminal, locale and time zone. */
void vmctl_defaults_apply (VmctlSettings *settings);
/* Only the terminal's variables. */
void vmctl_defaults_apply_terminal (VmctlSettings *settings);
/* A time zone or a locale that cloud-init set on the disk of @agent takes the place of the host's.
 * Variables that come from a file or a flag stay. */
void vmctl_defaults_follow_cloud_init (VmctlDefinition *agent);

/* 4G, or half of a host that has less than 8G. */
gint64 vmctl_default_memory (gint64 host_memory);
gint64 vmctl_default_cpus (void);
/* A value for `memory`. It is parsed again, so it can't be rounded as a size that is shown is. */
char *vmctl_spell_memory (gint64 bytes);
