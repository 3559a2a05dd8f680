/* Every field of a session's stored files is under its seal. The types' tables list the fields, so
 * whatever is added to one is tested. */
#include "unit.h"

#include "base/files.h"
#include "base/program.h"
#include "evidence/cast.h"
#include "history/sealing.h"
#include "model/share.h"
#include "model/table.h"
#include "project/layout.h"
#include "store/checked.h"

#define ID "session"

typedef struct
{
  VmctlStore *store;
  char *dir;
} Session;

/* A record's state, and the fields that exist only with one, are never in its file. */
static gboolean
is_stored (const VmctlField *field)
{
  return field->kind != VMCTL_FIELD_TAG && field->when == 0;
}

static void fill (const VmctlType *type, JsonObject *object);

/* A value that suits @field, and that differs between @variant 0 and 1. */
static JsonNode *
make_node (const VmctlField *field, int variant)
{
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (JsonArray) array = json_array_new ();
  JsonNode *node = json_node_alloc ();

  switch (field->kind)
    {
    case VMCTL_FIELD_INT:
    case VMCTL_FIELD_MAYBE_INT:
    case VMCTL_FIELD_REAL:
      return json_node_init_int (node, 1 + variant);
    case VMCTL_FIELD_BOOL:
    case VMCTL_FIELD_MAYBE_BOOL:
      return json_node_init_boolean (node, !variant);
    case VMCTL_FIELD_ENUM:
      return json_node_init_string (node, field->names[(*field->names[0] == '\0') + variant]);
    case VMCTL_FIELD_STRV:
      json_array_add_string_element (array, variant ? "b" : "a");
      return json_node_init_array (node, array);
    case VMCTL_FIELD_LIST:
      fill (field->type, object);
      for (int i = 0; i <= variant; i++)
        json_array_add_object_element (array, json_object_ref (object));
      return json_node_init_array (node, array);
    case VMCTL_FIELD_MAP:
      json_object_set_member (object, "key", make_node (&field->type->get_fields ()[1], variant));
      return json_node_init_object (node, object);
    case VMCTL_FIELD_STRUCT:
      fill (field->type, object);
      return variant ? json_node_init_null (node) : json_node_init_object (node, object);
    default:
      return json_node_init_string (node, variant ? "b" : "a");
    }
}

static void
fill (const VmctlType *type, JsonObject *object)
{
  VMCTL_FOREACH_FIELD (field, type)
    if (field->kind == VMCTL_FIELD_INLINE)
      fill (field->type, object);
    else if (is_stored (field))
      json_object_set_member (object, vmctl_field_key (field), make_node (field, 0));
}

static gpointer
make (const VmctlType *type)
{
  g_autoptr (JsonObject) object = json_object_new ();
  gpointer value = (fill (type, object), vmctl_value_from_json (type, object, NULL));

  assert_non_null (value);
  return value;
}

/* Changes the field that comes after *@skipped others, at any depth, and gives it. NULL if there
 * are no more. */
static const VmctlField *
change_field (const VmctlType *type, JsonObject *object, int *skipped)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      const char *key = vmctl_field_key (field);
      JsonObject *inner = NULL;

      if (!is_stored (field))
        continue;
      if (field->kind != VMCTL_FIELD_INLINE && (*skipped)-- == 0)
        {
          json_object_set_member (object, key, make_node (field, 1));
          return field;
        }
      if (field->kind == VMCTL_FIELD_INLINE)
        inner = object;
      else if (field->kind == VMCTL_FIELD_STRUCT)
        inner = json_object_get_object_member (object, key);
      else if (field->kind == VMCTL_FIELD_LIST)
        inner = json_array_get_object_element (json_object_get_array_member (object, key), 0);

      const VmctlField *changed = inner != NULL ? change_field (field->type, inner, skipped) : NULL;

      if (changed != NULL)
        return changed;
    }
  return NULL;
}

static void
write_text (const Session *session, const char *name, const char *text)
{
  g_autofree char *path = vmctl_path (session->dir, name);

  assert_true (vmctl_write_file (path, text, -1, NULL));
}

static void
save_made (const Session *session, const char *name, const VmctlType *type)
{
  g_autofree char *path = vmctl_path (session->dir, name);
  gpointer value = make (type);

  assert_true (vmctl_value_save_checked (type, value, path, NULL, NULL));
  vmctl_value_free (type, value);
}

/* A sealed session that has every file, and every field in each. */
static int
make_session (void **state)
{
  g_autofree char *home = g_dir_make_tmp ("vmctl-unit.XXXXXX", NULL);
  VmctlStore *store = vmctl_store_new (home);
  Session session = { store, vmctl_session_dir (store, ID) };
  g_autofree char *path = vmctl_path (session.dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlRecord) record = make (&vmctl_record_type);

  write_text (&session, VMCTL_LAYER_DISK, "disk");
  write_text (&session, VMCTL_SESSION_RECORDING, "recording");
  write_text (&session, VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_ENTRIES, "");
  save_made (&session, VMCTL_SHARE_FILE, &vmctl_share_type);
  save_made (&session, VMCTL_SHARE_SPARE_FILE, &vmctl_share_type);
  save_made (&session, VMCTL_SESSION_REQUEST, &vmctl_stored_request_type);
  g_free ((char *) g_steal_pointer (&record->ended));
  g_free ((char *) g_steal_pointer (&record->digest));
  g_free ((char *) g_steal_pointer (&record->start.settings.signing_key));

  VmctlLog *log = vmctl_log_new (path, NULL);

  assert_true (vmctl_session_seal (store, session.dir, log, record, NULL, NULL));
  vmctl_log_free (log);
  *state = g_memdup2 (&session, sizeof session);
  return 0;
}

static int
remove_session (void **state)
{
  g_autofree Session *session = *state;
  g_autoptr (VmctlStore) store = session->store;
  g_autofree char *home = g_path_get_dirname (store->data);

  g_free (session->dir);
  return !vmctl_remove_tree (home, NULL);
}

/* The names of the checks that failed. Frees @result. */
static char *
list_failures (VmctlVerification *result)
{
  g_autoptr (VmctlVerification) owned = result;
  GString *names = g_string_new (NULL);

  VMCTL_FOREACH (VmctlSealCheck, check, owned->checks)
    if (!check->ok)
      g_string_append_printf (names, "%s%s", names->len > 0 ? " " : "", check->name);
  assert_int_equal (owned->ok, names->len == 0);
  return g_string_free (names, FALSE);
}

static char *
verify (const Session *session)
{
  g_autoptr (VmctlRecord) record = vmctl_session_load (session->store, ID, NULL);

  return list_failures (vmctl_session_verify (&(VmctlSealed){ record, .quick = TRUE }, NULL, NULL));
}

static JsonObject *
load (const Session *session, const char *name)
{
  g_autofree char *path = vmctl_path (session->dir, name);

  return vmctl_json_load_checked (path, NULL);
}

/* As a forger would, gives the file the check that goes with @object. Only the seal can tell. */
static void
forge (const Session *session, const char *name, JsonObject *object)
{
  g_autofree char *path = vmctl_path (session->dir, name);
  g_autofree char *check = vmctl_json_digest (object);

  json_object_set_string_member (object, "check", check);
  assert_true (vmctl_json_save (object, path, NULL));
}

static void
forge_each_field (const Session *session, const char *name, const VmctlType *type,
                  const char *expected)
{
  g_autoptr (JsonObject) intact = load (session, name);
  int count = 0;

  for (;; count++)
    {
      g_autoptr (JsonObject) object = load (session, name);
      const VmctlField *field = change_field (type, object, &(int){ count });

      if (field == NULL)
        break;
      /* Forging replaces the check. */
      if ((field->marks & VMCTL_UNSEALED) || g_str_equal (field->member, "check"))
        continue;
      forge (session, name, object);

      g_autofree char *failures = verify (session);

      if (!g_str_equal (failures, expected))
        fail_msg ("with '%s' changed in %s, the failed checks are '%s'", field->member, name,
                  failures);
      forge (session, name, intact);
      assert_taken_string (verify (session), "");
    }
  assert_true (count > 1);
}

static void
every_field_of_the_record_is_sealed (void **state)
{
  forge_each_field (*state, VMCTL_SESSION_RECORD, &vmctl_record_type, "record");
}

static void
every_field_of_the_request_and_the_share_is_sealed (void **state)
{
  forge_each_field (*state, VMCTL_SESSION_REQUEST, &vmctl_stored_request_type, "request");
  forge_each_field (*state, VMCTL_SHARE_FILE, &vmctl_share_type, "plan");
  forge_each_field (*state, VMCTL_SHARE_SPARE_FILE, &vmctl_share_type, "plan");
}

static void
the_fields_outside_the_seal_have_guards_of_their_own (void **state)
{
  const Session *session = *state;
  g_autofree char *path = vmctl_path (session->dir, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) record = load (session, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) sealed = load (session, VMCTL_SESSION_RECORD);

  vmctl_record_remove_unsealed (sealed);
  assert_int_equal (json_object_get_size (record) - json_object_get_size (sealed), 2);

  json_object_set_string_member (record, "check", "other");
  assert_true (vmctl_json_save (record, path, NULL));
  assert_taken_string (verify (session), "record");

  json_object_set_string_member (record, "digest", "other");
  forge (session, VMCTL_SESSION_RECORD, record);
  assert_taken_string (verify (session), "record");
}

/* Neither change would show in a VmctlRecord. */
static void
the_seal_covers_the_file_and_not_just_the_fields (void **state)
{
  g_autoptr (JsonObject) with_member = load (*state, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) with_tag = load (*state, VMCTL_SESSION_RECORD);

  json_object_set_int_member (with_member, "unknown", 1);
  forge (*state, VMCTL_SESSION_RECORD, with_member);
  assert_taken_string (verify (*state), "record");

  json_object_set_null_member (with_tag, "state");
  forge (*state, VMCTL_SESSION_RECORD, with_tag);
  assert_taken_string (verify (*state), "record");
}

static void
a_record_cannot_set_what_only_loading_may (void **state)
{
  const Session *session = *state;
  g_autoptr (JsonObject) object = load (session, VMCTL_SESSION_RECORD);

  json_object_set_string_member (object, "state", "ended");
  json_object_set_string_member (object, "dir", "/elsewhere");
  json_object_set_boolean_member (object, "exported", TRUE);
  json_object_set_boolean_member (object, "pinned", FALSE);
  json_object_set_int_member (object, "size", 0);
  forge (session, VMCTL_SESSION_RECORD, object);

  g_autoptr (VmctlRecord) record = vmctl_session_load (session->store, ID, NULL);

  assert_true (record->stand_in && !record->exported);
  assert_string_equal (record->dir, session->dir);
}

/* Verifies @record, as if the digests of its files were now @now. */
static char *
verify_with (const VmctlRecord *record, const VmctlSeal *now)
{
  return list_failures (vmctl_seal_verify (&(VmctlSealed){ record, .quick = TRUE }, now, NULL));
}

static void
every_digest_in_the_seal_is_taken_and_compared (void **state)
{
  const Session *session = *state;
  g_autofree char *log = vmctl_path (session->dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlEvent) last = vmctl_log_read_last (log);
  g_autoptr (VmctlRecord) record = vmctl_session_load (session->store, ID, NULL);

  assert_taken_string (verify_with (record, &last->seal), "");
  VMCTL_FOREACH_FIELD (field, &vmctl_seal_type)
    {
      VmctlSeal now = last->seal;

      if (MEMBER (char *, &now, field) == NULL)
        fail_msg ("the seal has no '%s'", field->member);
      MEMBER (const char *, &now, field) = "other";

      g_autofree char *failures = verify_with (record, &now);

      if (*failures == '\0')
        fail_msg ("the seal's '%s' is not compared", field->member);
    }
}

static void
change_each_logged_field (const VmctlRecord *record, const VmctlSeal *seal, const VmctlType *type)
{
  for (int count = 0;; count++)
    {
      g_autoptr (JsonObject) object = vmctl_record_to_json (record);
      const VmctlField *field = change_field (type, object, &(int){ count });

      if (field == NULL)
        return;

      g_autoptr (VmctlRecord) changed = vmctl_record_from_json (object, NULL);
      g_autofree char *failures = verify_with (changed, seal);

      if (!g_str_equal (failures, "record"))
        fail_msg ("with '%s' changed, the failed checks are '%s'", field->member, failures);
    }
}

static void
a_seal_of_the_first_release_holds_a_record_to_the_start_and_the_end (void **state)
{
  const Session *session = *state;
  g_autofree char *path = vmctl_path (session->dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlRecord) record = vmctl_session_load (session->store, ID, NULL);
  VmctlSeal seal = { .disk = (char *) "disk" };

  assert_true (vmctl_remove_file (path, NULL));

  VmctlLog *log = vmctl_log_new (path, NULL);

  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_START, .start = record->start });
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_END, .end = record->end });
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_SEAL, .seal = seal });
  g_free ((char *) record->digest);
  record->digest = g_strdup (log->digest);
  vmctl_log_free (log);

  assert_taken_string (verify_with (record, &seal), "");
  change_each_logged_field (record, &seal, &vmctl_session_start_type);
  change_each_logged_field (record, &seal, &vmctl_session_end_type);
}

#define SEAL_TEST(test) cmocka_unit_test_setup_teardown (test, make_session, remove_session)

int
main (void)
{
  const struct CMUnitTest tests[] = {
    SEAL_TEST (every_field_of_the_record_is_sealed),
    SEAL_TEST (every_field_of_the_request_and_the_share_is_sealed),
    SEAL_TEST (the_fields_outside_the_seal_have_guards_of_their_own),
    SEAL_TEST (the_seal_covers_the_file_and_not_just_the_fields),
    SEAL_TEST (a_record_cannot_set_what_only_loading_may),
    SEAL_TEST (every_digest_in_the_seal_is_taken_and_compared),
    SEAL_TEST (a_seal_of_the_first_release_holds_a_record_to_the_start_and_the_end),
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
