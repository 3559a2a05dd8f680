/* What repositories.c shares with mending.c and transfer.c, which deal with a repository that the
 * guest did not make. */
#pragma once

#include "project/journal/steps.h"

/* A run's part in one repository. */
typedef struct
{
  VmctlRestore *restore;
  const VmctlRepository *repository;
  GPtrArray *steps;
  gboolean by_bytes[VMCTL_GIT_UNITS];
} VmctlPart;

#define VMCTL_PART_STEP(part, i) ((VmctlStep *) (part)->steps->pdata[i])

/* The step's path, from the repository's own folder. */
const char *vmctl_part_inside (const VmctlPart *part, const VmctlStep *step);

/* Whether a folder is there, or is to be. */
gboolean vmctl_step_is_folder (const VmctlStep *step);

/* Whether it would change a byte, or has a conflict. */
gboolean vmctl_step_matters (const VmctlStep *step);

/* It won't act, and that is no conflict. */
void vmctl_step_leave_alone (VmctlStep *step);

/* mending.c. Chooses the early steps. */
void vmctl_part_mind_files (VmctlPart *part);

/* transfer.c. @found is as in git/merge.h. */
void vmctl_part_move_values (VmctlPart *part, GHashTable *found);
