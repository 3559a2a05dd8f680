/* Runs a piece of code in a session of its own that has nothing to lose. */
#pragma once

#include "model/eval.h"
#include "session/request.h"

/* Gives a list of VmctlLanguage. */
GPtrArray *vmctl_eval_load_languages_typed (VmctlStore *store, GError **error);

VmctlCaptured *vmctl_eval_typed (VmctlStore *store, const VmctlRequest *request,
                                 const char *language, GBytes *code, GCancellable *cancellable,
                                 GError **error);
/* BRIDGE */
/* clang-format off */
#include "history/record.h"
#define vmctl_eval(...) vmctl_captured_to_json (vmctl_eval_typed (__VA_ARGS__))
#define vmctl_eval_load_languages(...) ({ GPtrArray *l_ = vmctl_eval_load_languages_typed (__VA_ARGS__); l_ != NULL ? vmctl_languages_to_public (l_) : NULL; })
/* clang-format on */
/* END BRIDGE */
