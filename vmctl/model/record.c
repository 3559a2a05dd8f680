/* The forms of a session's record that are shown and sealed. */
#include "model/record.h"

#include "model/table.h"

static void
remove_marked (const VmctlType *type, VmctlMarks mark, JsonObject *object)
{
  VMCTL_FOREACH_FIELD (field, type)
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
  VMCTL_FOREACH_FIELD (field, type)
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

gint64
vmctl_record_seconds (const VmctlRecord *record)
{
  if (record->start.started == NULL || record->ended == NULL)
    return 0;

  g_autoptr (GDateTime) started = g_date_time_new_from_iso8601 (record->start.started, NULL);
  g_autoptr (GDateTime) ended = g_date_time_new_from_iso8601 (record->ended, NULL);

  return started != NULL && ended != NULL
             ? MAX (1, g_date_time_difference (ended, started) / G_USEC_PER_SEC)
             : 0;
}
