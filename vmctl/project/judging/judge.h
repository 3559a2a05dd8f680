/* Finds what a file's content and surroundings say about a change to it. */
#pragma once

#include "project/journal/worker.h"

/* Of a larger file, only the start is read. */
#define VMCTL_JUDGE_MAX_SIZE (8 << 20)

typedef struct VmctlJudge VmctlJudge;

VmctlJudge *vmctl_judge_new (VmctlWorker *worker);
void vmctl_judge_free (VmctlJudge *judge);

/* Call this first, for the VmctlDeltas of the shared files and of the held ones. They must outlive
 * @judge. */
void vmctl_judge_survey (VmctlJudge *judge, const GArray *deltas);

/* Adds to @change, whose path, kind and type are set, the traits of its content and all else that
 * content tells. @before and @after are NULL where there is no file, or one that was not read. */
void vmctl_judge_content (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change);

/* The same for a working or held file, which this reads through @worker. */
void vmctl_judge_delta (VmctlJudge *judge, VmctlWorker *worker, const VmctlDelta *delta,
                        VmctlChange *change);

/* Call this last. It tells the job's summary what was not examined. */
void vmctl_judge_conclude (VmctlJudge *judge);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlJudge, vmctl_judge_free)
