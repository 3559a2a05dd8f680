/* Looks through a project for the signs in share/project-signs.yaml. A guest may have written any
 * of its files, so no link is followed, and only so much is read. */
#pragma once

#include "model/toolchain.h"
#include "store/store.h"

typedef struct
{
  GPtrArray *signs; /* Of VmctlProjectSign. */
  GPtrArray *clues; /* Of VmctlProjectClue, the weightiest first. */
  GStrv notes;      /* What could not be examined. */
} VmctlSurvey;

/* The whole of @project, with a monorepo's packages. */
VmctlSurvey *vmctl_survey_project (VmctlStore *store, const char *project, GError **error);
/* Only what @workdir, which may be NULL, and the top say of tools. Quick enough for a start. */
VmctlSurvey *vmctl_survey_tools (VmctlStore *store, const char *project, const char *workdir,
                                 GError **error);
void vmctl_survey_free (VmctlSurvey *survey);

const VmctlProjectSign *vmctl_survey_get_sign (const VmctlSurvey *survey,
                                               const VmctlProjectClue *clue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSurvey, vmctl_survey_free)
