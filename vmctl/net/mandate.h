/* Puts a network under the computer's policy, and says beforehand what that takes away. The
 * enforcing is done by net/policy.h, for each connection and request. */
#pragma once

#include "model/network.h"
#include "settings/mandate-file.h"
#include "store/layer.h"

/* How much of an allowance the mandate leaves. */
typedef enum
{
  VMCTL_LEFT_NONE,
  VMCTL_LEFT_PART,
  VMCTL_LEFT_ALL,
} VmctlLeft;

/* @file must have a digest. Presets become their rules, with @template's mirrors if they deny.
 * @template may be NULL. */
VmctlMandate *vmctl_mandate_from_file (const VmctlMandateFile *file, VmctlLayer *template,
                                       gboolean for_build, GError **error);

/* What is left of the allows among @rules that were @written so. Sets *@source to the mandate's
 * line that takes the rest. */
VmctlLeft vmctl_mandate_measure (const VmctlMandate *mandate, const GPtrArray *rules,
                                 const char *written, const char **source);

/* Fails if nothing is left of one of the allows of a `session allow`. @mandate may be NULL. */
gboolean vmctl_mandate_check_amendment (const VmctlMandate *mandate, const GPtrArray *rules,
                                        GError **error);

/* Gives @network the mandate as it is now, and a notice for each rule that this narrows. Fails for
 * an amendment as above. Call this once @network has all its rules. */
gboolean vmctl_network_obey_mandate (VmctlNetwork *network, VmctlLayer *template,
                                     gboolean for_build, GError **error);
