/* Says which files are mixed ones. */
#include "project/mixed/mixed.h"

const VmctlMixedFormat *
vmctl_mixed_format (const VmctlShare *share, const char *path, VmctlHold hold)
{
  return hold == VMCTL_HOLD_GIT_CONFIG ? &vmctl_mixed_git_config : NULL;
}
