/* Runs a piece of code in a session of its own that has nothing to lose. */
#pragma once

#include "base/json.h"
#include "session/request.h"

/* By name, each with "file" and "command". */
JsonObject *vmctl_eval_load_languages (VmctlStore *store, GError **error);

JsonObject *vmctl_eval (VmctlStore *store, const VmctlRequest *request, const char *language,
                        GBytes *code, GCancellable *cancellable, GError **error);
