/* The tables of a session's record, request and seal. */
#include "model/record.h"

#include "model/table.h"

#define LOADED (~ON (VMCTL_SESSION_AS_STORED))

const char *const vmctl_end_reasons[] = { "",          "exit",    "stop",  "timeout", "disk-limit",
                                          "disk-full", "failure", "crash", NULL };
const char *const vmctl_session_states[] = { "", "running", "ended", "crashed", "damaged", NULL };

VMCTL_DEFINE_TYPE (VmctlSessionStart, vmctl_session_start,
                   FIELD (VmctlSessionStart, id, TEXT, REQUIRED),
                   FIELD (VmctlSessionStart, settings, INLINE, REQUIRED,
                          .type = &vmctl_recorded_type),
                   FIELD (VmctlSessionStart, warm, BOOL, REQUIRED),
                   FIELD (VmctlSessionStart, edit, BOOL, REQUIRED),
                   FIELD (VmctlSessionStart, parent, BYTES, NULLABLE),
                   FIELD (VmctlSessionStart, clean_layer, TEXT, OPTIONAL),
                   FIELD (VmctlSessionStart, layer, TEXT, NULLABLE),
                   FIELD (VmctlSessionStart, generation, INT, REQUIRED),
                   FIELD (VmctlSessionStart, accelerator, TEXT, NULLABLE),
                   FIELD (VmctlSessionStart, display, BOOL, REQUIRED),
                   FIELD (VmctlSessionStart, scope, BOOL, REQUIRED),
                   FIELD (VmctlSessionStart, started, TEXT, REQUIRED),
                   FIELD (VmctlSessionStart, repository, BYTES, NULLABLE),
                   FIELD (VmctlSessionStart, share_check, TEXT, NULLABLE, .key = "plan_check"),
                   FIELD (VmctlSessionStart, request_check, TEXT, NULLABLE))

VMCTL_DEFINE_TYPE (VmctlSessionEnd, vmctl_session_end,
                   FIELD (VmctlSessionEnd, reason, ENUM, OPTIONAL, .names = vmctl_end_reasons),
                   FIELD (VmctlSessionEnd, exit_code, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlSessionEnd, disk_clean, MAYBE_BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlPort, vmctl_port, FIELD (VmctlPort, host, INT, REQUIRED),
                   FIELD (VmctlPort, guest, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlDenial, vmctl_denial, FIELD (VmctlDenial, host, TEXT, NULLABLE),
                   FIELD (VmctlDenial, rule, TEXT, NULLABLE),
                   FIELD (VmctlDenial, reason, TEXT, NULLABLE),
                   FIELD (VmctlDenial, fix, TEXT, NULLABLE),
                   FIELD (VmctlDenial, port, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlSessionFiles, vmctl_session_files,
                   FIELD (VmctlSessionFiles, disk, BYTES, REQUIRED),
                   FIELD (VmctlSessionFiles, clean_disk, BYTES, OPTIONAL),
                   FIELD (VmctlSessionFiles, log, BYTES, REQUIRED),
                   FIELD (VmctlSessionFiles, display, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (
    VmctlRecord, vmctl_record,
    FIELD (VmctlRecord, start, INLINE, REQUIRED, .type = &vmctl_session_start_type),
    FIELD (VmctlRecord, ports, LIST, REQUIRED, .type = &vmctl_port_type),
    FIELD (VmctlRecord, denied, LIST, REQUIRED, .type = &vmctl_denial_type),
    FIELD (VmctlRecord, warnings, STRV, REQUIRED), FIELD (VmctlRecord, hidden, STRV, OPTIONAL),
    FIELD (VmctlRecord, refused, STRV, OPTIONAL), FIELD (VmctlRecord, drift, STRV, OPTIONAL),
    FIELD (VmctlRecord, end, INLINE, REQUIRED, .type = &vmctl_session_end_type),
    FIELD (VmctlRecord, ended, TEXT, OPTIONAL), FIELD (VmctlRecord, digest, TEXT, OPTIONAL),
    FIELD (VmctlRecord, check, TEXT, OPTIONAL),
    FIELD (VmctlRecord, state, TAG, OPTIONAL, .names = vmctl_session_states),
    FIELD (VmctlRecord, pinned, BOOL, REQUIRED, .when = LOADED),
    FIELD (VmctlRecord, stand_in, BOOL, OPTIONAL, .when = LOADED),
    FIELD (VmctlRecord, damaged, BYTES, NULLABLE, .when = LOADED),
    FIELD (VmctlRecord, newer, BOOL, OPTIONAL, .when = LOADED),
    FIELD (VmctlRecord, exported, BOOL, OPTIONAL, .when = LOADED),
    FIELD (VmctlRecord, size, INT, REQUIRED, .when = LOADED),
    FIELD (VmctlRecord, files, STRUCT, OPTIONAL, .type = &vmctl_session_files_type, .when = LOADED))

JsonObject *
vmctl_record_to_public (const VmctlRecord *record)
{
  return vmctl_record_to_json (record);
}

VmctlRecord *
vmctl_record_from_public (JsonObject *object, GError **error)
{
  return vmctl_record_from_json (object, error);
}

VMCTL_DEFINE_TYPE (VmctlFingerprint, vmctl_fingerprint,
                   FIELD (VmctlFingerprint, salt, TEXT, REQUIRED),
                   FIELD (VmctlFingerprint, length, INT, REQUIRED),
                   FIELD (VmctlFingerprint, hint, INT, REQUIRED),
                   FIELD (VmctlFingerprint, digest, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlStoredRequest, vmctl_stored_request,
                   FIELD (VmctlStoredRequest, agent, BYTES, REQUIRED),
                   FIELD (VmctlStoredRequest, command, STRV, REQUIRED),
                   FIELD (VmctlStoredRequest, options, STRV, REQUIRED),
                   FIELD (VmctlStoredRequest, fingerprints, LIST, ADDED,
                          .type = &vmctl_fingerprint_type),
                   FIELD (VmctlStoredRequest, salt, TEXT, OPTIONAL),
                   FIELD (VmctlStoredRequest, check, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlImageDigests, vmctl_image_digests,
                   FIELD (VmctlImageDigests, layers, STRV, REQUIRED),
                   FIELD (VmctlImageDigests, digests, STRV, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlSeal, vmctl_seal, FIELD (VmctlSeal, disk, TEXT, NULLABLE),
                   FIELD (VmctlSeal, project, TEXT, NULLABLE),
                   FIELD (VmctlSeal, recording, TEXT, NULLABLE),
                   FIELD (VmctlSeal, record, TEXT, NULLABLE),
                   FIELD (VmctlSeal, share, TEXT, NULLABLE, .key = "plan"),
                   FIELD (VmctlSeal, spare_share, TEXT, NULLABLE, .key = "spare_plan"),
                   FIELD (VmctlSeal, request, TEXT, NULLABLE))
