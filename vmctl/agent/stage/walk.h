/* Copies a file or folder of the host's into the stage. */
#pragma once

#include "agent/stage/sentry.h"
#include "agent/stage/stage.h"

typedef struct
{
  VmctlStage *stage;
  VmctlSentry *sentry;
  const VmctlStageJob *job; /* With no function to rewrite, it is an entry of `copy`. */
  gboolean is_exempt;       /* The source is a file that needs no checks. */
  guint linked;             /* How many names have been reached through links so far. */
  GString *stamp;           /* If set, nothing is copied, and this gets a line for each name. */
} VmctlWalk;

/* Copies what @trail leads to, as @name in the folder @dir. Nothing is there if it is left out. */
gboolean vmctl_walk_copy (VmctlWalk *walk, const VmctlTrail *trail, int dir, const char *name,
                          GError **error);

/* Tells the user that @source is left out, because of @why. Gives TRUE. */
gboolean vmctl_walk_leave_out (const VmctlWalk *walk, const char *source, const char *why);
