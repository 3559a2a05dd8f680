/* Checks what is stored against its digests, and what runs against how it started. */
#pragma once

#include "model/upkeep.h"
#include "store/store.h"

/* Adds a diagnosis to @list, and gives it. The first line of @text is the detail, and the rest the
 * fix. */
VmctlDiagnosis *vmctl_diagnosis_add (GPtrArray *list, const char *check, VmctlHealth status,
                                     const char *text);

/* Gives a list of VmctlDiagnosis about @agent and its sessions; with NULL, about everything. */
GPtrArray *vmctl_check_typed (VmctlStore *store, const char *agent, GCancellable *cancellable,
                              GError **error);
/* BRIDGE */
/* clang-format off */
#define VMCTL_DIAGNOSES(call) ({ GPtrArray *l_ = call; l_ != NULL ? vmctl_list_to_json (&vmctl_diagnosis_type, l_) : NULL; })
#define vmctl_check(...) VMCTL_DIAGNOSES (vmctl_check_typed (__VA_ARGS__))
#define vmctl_doctor(...) VMCTL_DIAGNOSES (vmctl_doctor_typed (__VA_ARGS__))
/* clang-format on */
/* END BRIDGE */
