/* Adds up what a project's files ask of each tool, and compares that with what a guest has. */
#pragma once

#include "init/survey.h"
#include "store/layer.h"

typedef struct
{
  const VmctlToolchain *row;
  GPtrArray *clues; /* Those that count, the weightiest first. Never empty. */
  GStrv ranges;     /* What they ask for. */
  char *word;       /* A version that is no number, like "lts", if the weightiest asks for one. */
} VmctlNeed;

/* A list of VmctlNeed, in the order of @rows. It borrows from both. A clue that is left out, for an
 * unknown tool or a version that can't be read or met, adds to the survey's notes. */
GPtrArray *vmctl_needs_add_up (VmctlSurvey *survey, const GPtrArray *rows);

/* The weightiest clue that the tool's @version doesn't satisfy, or NULL. A NULL @version, for a
 * guest that lacks the tool, satisfies none. */
const VmctlProjectClue *vmctl_need_find_unmet (const VmctlNeed *need, const char *version);
/* The version to put under `tools`. */
char *vmctl_need_choose (const VmctlNeed *need);

/* The version of the tool among the Debian packages of @image's template, or NULL. */
char *vmctl_need_find_in_template (const VmctlNeed *need, VmctlLayer *image);
