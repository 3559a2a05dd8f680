/* The tables of a session's record, request and seal. */
#include "model/record.h"

#include "model/table.h"

/* Short forms: for a field that is never stored; that is vmctl's own; that is also not shown. */
#define LOADED .when = ~ON (VMCTL_SESSION_AS_STORED)
#define OWN .marks = VMCTL_UNMASKED
#define INNER .marks = VMCTL_UNMASKED | VMCTL_UNSHOWN

const char *const vmctl_end_reasons[] = { "",          "exit",    "stop",  "timeout", "disk-limit",
                                          "disk-full", "failure", "crash", NULL };
const char *const vmctl_session_states[] = { "", "running", "ended", "crashed", "damaged", NULL };

VMCTL_DEFINE_TYPE (
    VmctlSessionStart, vmctl_session_start, FIELD (VmctlSessionStart, id, TEXT, REQUIRED, OWN),
    FIELD (VmctlSessionStart, settings, INLINE, REQUIRED, .type = &vmctl_recorded_type),
    FIELD (VmctlSessionStart, warm, BOOL, REQUIRED),
    FIELD (VmctlSessionStart, edit, BOOL, REQUIRED, INNER),
    FIELD (VmctlSessionStart, parent, BYTES, NULLABLE, OWN),
    FIELD (VmctlSessionStart, clean_layer, TEXT, OPTIONAL, INNER),
    FIELD (VmctlSessionStart, layer, TEXT, NULLABLE, INNER),
    FIELD (VmctlSessionStart, generation, INT, REQUIRED),
    FIELD (VmctlSessionStart, accelerator, TEXT, NULLABLE, OWN),
    FIELD (VmctlSessionStart, display, BOOL, REQUIRED),
    FIELD (VmctlSessionStart, scope, BOOL, REQUIRED),
    FIELD (VmctlSessionStart, started, TEXT, REQUIRED, OWN),
    FIELD (VmctlSessionStart, repository, BYTES, NULLABLE, INNER),
    FIELD (VmctlSessionStart, share_check, TEXT, NULLABLE, INNER, .key = VMCTL_SHARE_CHECK_KEY),
    FIELD (VmctlSessionStart, request_check, TEXT, NULLABLE, INNER))

VMCTL_DEFINE_TYPE (VmctlSessionEnd, vmctl_session_end,
                   FIELD (VmctlSessionEnd, reason, ENUM, OPTIONAL, .names = vmctl_end_reasons),
                   FIELD (VmctlSessionEnd, exit_code, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlSessionEnd, disk_clean, MAYBE_BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlPort, vmctl_port, FIELD (VmctlPort, host, INT, REQUIRED),
                   FIELD (VmctlPort, guest, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlDenial, vmctl_denial, FIELD (VmctlDenial, host, BYTES, NULLABLE),
                   FIELD (VmctlDenial, rule, BYTES, NULLABLE),
                   FIELD (VmctlDenial, reason, BYTES, NULLABLE),
                   FIELD (VmctlDenial, fix, BYTES, NULLABLE),
                   FIELD (VmctlDenial, port, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlSessionFiles, vmctl_session_files,
                   FIELD (VmctlSessionFiles, disk, BYTES, REQUIRED),
                   FIELD (VmctlSessionFiles, clean_disk, BYTES, OPTIONAL),
                   FIELD (VmctlSessionFiles, log, BYTES, REQUIRED),
                   FIELD (VmctlSessionFiles, display, BYTES, OPTIONAL))

/* The digest and the check depend on the seal, so the seal can't hold them. The digest is compared
 * with the log instead, and the check with the rest of the file. */
VMCTL_DEFINE_TYPE (
    VmctlRecord, vmctl_record,
    FIELD (VmctlRecord, start, INLINE, REQUIRED, .type = &vmctl_session_start_type),
    FIELD (VmctlRecord, ports, LIST, REQUIRED, .type = &vmctl_port_type),
    FIELD (VmctlRecord, denied, LIST, REQUIRED, .type = &vmctl_denial_type),
    FIELD (VmctlRecord, warnings, STRV, REQUIRED), FIELD (VmctlRecord, hidden, STRV, OPTIONAL),
    FIELD (VmctlRecord, refused, STRV, OPTIONAL), FIELD (VmctlRecord, drift, STRV, OPTIONAL, INNER),
    FIELD (VmctlRecord, end, INLINE, REQUIRED, .type = &vmctl_session_end_type),
    FIELD (VmctlRecord, ended, TEXT, OPTIONAL, OWN),
    FIELD (VmctlRecord, digest, TEXT, OPTIONAL, OWN | VMCTL_UNSEALED),
    FIELD (VmctlRecord, check, TEXT, OPTIONAL, INNER | VMCTL_UNSEALED),
    FIELD (VmctlRecord, state, TAG, OPTIONAL, .names = vmctl_session_states),
    FIELD (VmctlRecord, dir, BYTES, OPTIONAL, LOADED, INNER),
    FIELD (VmctlRecord, pinned, BOOL, REQUIRED, LOADED),
    FIELD (VmctlRecord, stand_in, BOOL, OPTIONAL, LOADED, INNER),
    FIELD (VmctlRecord, damaged, BYTES, NULLABLE, LOADED, OWN),
    FIELD (VmctlRecord, newer, BOOL, OPTIONAL, LOADED, INNER),
    FIELD (VmctlRecord, exported, BOOL, OPTIONAL, LOADED, INNER),
    FIELD (VmctlRecord, size, INT, REQUIRED, LOADED),
    FIELD (VmctlRecord, files, STRUCT, OPTIONAL, LOADED, OWN, .type = &vmctl_session_files_type))

static void
remove_marked (const VmctlType *type, VmctlMarks mark, JsonObject *object)
{
  for (const VmctlField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (field->kind == VMCTL_FIELD_INLINE)
      remove_marked (field->type, mark, object);
    else if (field->marks & mark)
      json_object_remove_member (object, vmctl_field_key (field));
}

void
vmctl_record_remove_unsealed (JsonObject *object)
{
  remove_marked (&vmctl_record_type, VMCTL_UNSEALED, object);
}

/* Gives a member to each field that was left out, and null to each that is the same in @unknown. */
static void
fill_in (const VmctlType *type, JsonObject *unknown, JsonObject *object)
{
  for (const VmctlField *field = type->fields; field < type->fields + type->n_fields; field++)
    {
      const char *key = vmctl_field_key (field);
      JsonNode *node = json_object_get_member (object, key);
      JsonNode *unset = unknown != NULL ? json_object_get_member (unknown, key) : NULL;

      if (field->kind == VMCTL_FIELD_INLINE)
        fill_in (field->type, unknown, object);
      else if (node == NULL && vmctl_field_is_list (field))
        json_object_set_array_member (object, key, json_array_new ());
      else if (node == NULL || (unset != NULL && json_node_equal (node, unset)))
        json_object_set_null_member (object, key);
    }
}

JsonObject *
vmctl_record_to_public (const VmctlRecord *record)
{
  JsonObject *object = vmctl_record_to_json (record);
  g_autoptr (JsonObject) unknown =
      record->stand_in ? vmctl_session_start_to_json (&(VmctlSessionStart){ 0 }) : NULL;

  fill_in (&vmctl_record_type, unknown, object);
  remove_marked (&vmctl_record_type, VMCTL_UNSHOWN, object);
  return object;
}

static void
copy_if_known (JsonObject *from, const char *key, JsonNode *node, gpointer to)
{
  if (!JSON_NODE_HOLDS_NULL (node))
    json_object_set_member (to, key, json_node_copy (node));
}

VmctlRecord *
vmctl_record_from_public (JsonObject *object, GError **error)
{
  g_autoptr (JsonObject) whole = vmctl_record_to_json (&(VmctlRecord){ 0 });

  if (object == NULL)
    return NULL;
  json_object_foreach_member (object, copy_if_known, whole);
  return vmctl_record_from_json (whole, error);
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
