/* What git-steps.c shares with mending.c and transfer.c, which deal with a repository that the
 * guest did not make. */
#pragma once

#include "project/journal/steps.h"

/* The steps of a run that lie in one repository. */
typedef struct
{
  VmctlRestore *restore;
  const VmctlRepository *repository;
  GPtrArray *steps;
  gboolean by_bytes[VMCTL_GIT_UNITS];
} VmctlPart;

/* The step's path, from the repository's own folder. */
#define VMCTL_STEP_INSIDE(step) vmctl_repository_inside ((step)->repository, (step)->entry->path)

/* Whether the step's path is a folder, or is to become one. */
gboolean vmctl_step_is_folder (const VmctlStep *step);

/* Whether the step would change more than times, or has a conflict. */
gboolean vmctl_step_matters (const VmctlStep *step);

/* Keeps the step from acting, with no conflict. */
void vmctl_step_leave_alone (VmctlStep *step);

/* mending.c. Chooses the early steps. */
void vmctl_part_mind_files (VmctlPart *part);

/* transfer.c. @found is as in git/merge.h. */
void vmctl_part_move_values (VmctlPart *part, GHashTable *found);
