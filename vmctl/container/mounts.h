/* What a dev container asks of the computer that runs it: mounts, devices and the like. */
#pragma once

#include "container/recipe.h"

/* Whether a bind mount of the whole path @source can stay, and else names it. A folder above the
 * project can't be shown, so the project alone is mounted, at the path *@below beneath @target.
 * *@below is otherwise NULL. */
gboolean vmctl_mounts_judge (VmctlContainerRecipe *recipe, const char *source, const char *target,
                             const char **below);
/* Whether the VM has the device in @text, which is SOURCE[:TARGET]. If not, names it. */
gboolean vmctl_mounts_judge_device (VmctlContainerRecipe *recipe, const char *text);

/* Takes out of the recipe's `mounts`, `workspaceMount` and `runArgs` what only the host has. */
gboolean vmctl_mounts_fit (VmctlContainerRecipe *recipe, GError **error);
