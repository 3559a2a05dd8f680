/* BRIDGE */
/* clang-format off */
#pragma once
#include "base/json.h"
#include "model/share.h"
#include "store/checked.h"
#define VMCTL_RECORD_NEWER "newer"
#define J2R(j) vmctl_record_from_json (j, NULL)
#define vmctl_session_save(dir, r, e) vmctl_json_save_checked (r, vmctl_path (dir, VMCTL_SESSION_RECORD), e)
#define vmctl_session_load(...) vmctl_record_to_json (vmctl_session_load_typed (__VA_ARGS__))
#define vmctl_session_find(...) vmctl_record_to_json (vmctl_session_find_typed (__VA_ARGS__))
#define vmctl_session_find_any(...) vmctl_record_to_json (vmctl_session_find_any_typed (__VA_ARGS__))
#define vmctl_session_find_to_change(...) vmctl_record_to_json (vmctl_session_find_to_change_typed (__VA_ARGS__))
#define vmctl_session_is_running(r) (g_strcmp0 (vmctl_json_string (r, "state"), "running") == 0)
#define vmctl_session_check_record(r, e) vmctl_session_check_record_typed (J2R (r), e)
#define vmctl_session_check_files(d, r, e) ((void) (d), vmctl_session_check_files_typed (J2R (r), e))
#define vmctl_session_describe(s, r) vmctl_record_to_public (vmctl_session_describe_typed (s, J2R (r)))
#define vmctl_session_load_request(d, r, e) ((void) (d), vmctl_stored_request_to_json (vmctl_session_load_request_typed (J2R (r), e)))
#define vmctl_session_save_request(d, q, e) (json_object_set_string_member (q, "salt", g_uuid_string_random ()), vmctl_json_save_checked (q, vmctl_path (d, VMCTL_SESSION_REQUEST), e))
#define vmctl_session_tie_files(r, plan, q) do { VmctlSessionStart s_ = { 0 }; vmctl_session_tie_files_typed (&s_, vmctl_share_from_json (plan, NULL), vmctl_stored_request_from_json (q, NULL)); vmctl_json_set_bytes (r, "repository", s_.repository); vmctl_json_set_bytes (r, "plan_check", s_.share_check); vmctl_json_set_bytes (r, "request_check", s_.request_check); } while (0)
#define vmctl_session_seal(d, l, r, end, e) (vmctl_json_update (r, end), vmctl_session_seal_typed (d, l, J2R (r), e))
#define vmctl_session_announce_share(s, plan) vmctl_session_announce_share_typed (s, vmctl_share_from_json (plan, NULL))
#define vmctl_session_restore(s, r, u, ...) vmctl_restore_result_to_json (vmctl_session_restore_typed (s, J2R (r), &(VmctlRestoreRequest){ (VmctlVerb) vmctl_enum_parse (vmctl_verbs, (u)->verb), (u)->force, (u)->dry_run, (GStrv) (u)->paths }, __VA_ARGS__))
#define vmctl_session_versions(s, r, ...) vmctl_version_list_to_json (vmctl_session_versions_typed (s, J2R (r), __VA_ARGS__))
#define vmctl_masking_load(s, r, e) vmctl_masking_load_typed (s, J2R (r), e)
#define vmctl_masking_choose_session(m, s, r) vmctl_masking_choose_session_typed (m, s, J2R (r))
#define vmctl_masking_apply_to_record(m, r) for (const char *const *k_ = (const char *const[]){ "command", "prompt", "denied", "warnings", "hidden", "refused", NULL }; *k_ != NULL; k_++) vmctl_mask_member (m, r, *k_)
#define vmctl_masking_note_secrets(q, c) do { JsonObject *q_ = (q); VmctlStoredRequest *t_ = vmctl_stored_request_from_json (q_, NULL); vmctl_masking_note_secrets_typed (t_, vmctl_list_from_json (&vmctl_secret_type, c, NULL)); if (t_ != NULL) vmctl_json_update (q_, vmctl_stored_request_to_json (t_)); } while (0)
#define vmctl_prune(...) vmctl_pruned_to_json (vmctl_prune_typed (__VA_ARGS__))
#define vmctl_prune_find_objection(s, r) vmctl_prune_find_objection_typed (J2R (r))
#define vmctl_evidence_diff(...) vmctl_diff_to_json (vmctl_evidence_diff_typed (__VA_ARGS__))
#define vmctl_evidence_verify(...) vmctl_verification_to_json (vmctl_evidence_verify_typed (__VA_ARGS__))
#define vmctl_capture_exec(s, r, ...) vmctl_captured_to_json (vmctl_capture_exec_typed (s, J2R (r), __VA_ARGS__))
typedef struct { const char *verb; const char *const *paths; gboolean force, dry_run; } VmctlUndo;
static inline GPtrArray *
vmctl_session_list (VmctlStore *store)
{
  GPtrArray *list = vmctl_session_list_typed (store);
  for (guint i = 0; i < list->len; i++)
    list->pdata[i] = vmctl_record_to_json (list->pdata[i]);
  g_ptr_array_set_free_func (list, (GDestroyNotify) json_object_unref);
  return list;
}
/* clang-format on */
/* END BRIDGE */
