/* Finds what a file's content says about a change to it. */
#pragma once

#include "project/journal/worker.h"

/* A larger file is not read. */
#define VMCTL_JUDGE_MAX_SIZE (8 << 20)

typedef struct VmctlJudge VmctlJudge;

VmctlJudge *vmctl_judge_new (VmctlWorker *worker, GError **error);
void vmctl_judge_free (VmctlJudge *judge);

/* Adds to @change, whose path, kind and type are set, the traits of its content and all else that
 * content tells. @before and @after are NULL where there is no file, or one that was not read. */
void vmctl_judge_content (VmctlJudge *judge, GBytes *before, GBytes *after, VmctlChange *change);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlJudge, vmctl_judge_free)
