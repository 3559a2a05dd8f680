/* Runs a blocking call for a main loop. make-async.py writes each call's _async and _finish. */
#pragma once

#include "api/objects-private.h"

typedef void (*VmctlTaskFunc) (gpointer self, gpointer data, GCancellable *cancellable,
                               GError **error);

/* Takes @task, and runs @func in a thread with the task's source object and data. The task then
 * returns TRUE or the error of @func, even if it was cancelled too late to have an effect. */
void vmctl_task_start (GTask *task, VmctlTaskFunc func);

/* Both call @func once, where the caller of the library expects callbacks: in the task's main
 * context if this thread runs a task, and otherwise right here. Calls keep their order. Only the
 * second waits until @func has returned. */
void vmctl_task_post (GSourceOnceFunc func, gpointer data);
void vmctl_task_post_and_wait (GSourceOnceFunc func, gpointer data);

/* NULL for NULL. A reference would not do, since static bytes may point into the caller's stack. */
GBytes *vmctl_bytes_copy (GBytes *bytes);
