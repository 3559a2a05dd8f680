/* Runs a piece of code in a session of its own that has nothing to lose. */
#pragma once

#include "model/eval.h"
#include "session/request.h"

/* Gives a list of VmctlLanguage. */
GPtrArray *vmctl_eval_load_languages (VmctlStore *store, GError **error);

VmctlCaptured *vmctl_eval (VmctlStore *store, const VmctlRequest *request, const char *language,
                           GBytes *code, GCancellable *cancellable, GError **error);
