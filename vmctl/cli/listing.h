/* Prints a diff for a person: the commits, the rest of the project, the disk, and the verdict. */
#pragma once

#include "model/change.h"

typedef struct
{
  const char *only; /* As for vmctl_client_diff(). */
  gboolean all;     /* Nothing is folded. */
  gboolean patches;
  gboolean stat; /* Counts of lines stand for the patches, and a level for the flags. */
} Listing;

void listing_print (const VmctlDiff *diff, const Listing *how);

/* Prints what was loosened, which rules were changed, and what was not examined. */
void listing_print_circumstances (const VmctlSessionVerdict *verdict);
