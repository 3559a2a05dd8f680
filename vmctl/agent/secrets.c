/* The keys that a user has stored. */
#include "agent/secrets.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "net/secret.h"

#include <libsecret/secret.h>

static const SecretSchema schema = { "vmctl.Secret",
                                     SECRET_SCHEMA_NONE,
                                     { { "id", SECRET_SCHEMA_ATTRIBUTE_STRING } } };

static char *
record_path (VmctlStore *store, const char *name)
{
  return vmctl_store_record_path (store, "secret", name);
}

static JsonObject *
load (VmctlStore *store, const char *name, GError **error)
{
  g_autofree char *path = vmctl_secret_check_name (name, error) ? record_path (store, name) : NULL;

  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    return vmctl_fail_null (error, NOT_FOUND,
                            "there is no such secret\n`vmctl secret ls` lists them.");
  return path != NULL ? vmctl_json_load (path, error) : NULL;
}

/* Asked for a bus that isn't there, GLib would start one. */
static gboolean
has_bus (void)
{
  g_autofree char *socket = vmctl_path (g_get_user_runtime_dir (), "bus");

  return g_getenv ("DBUS_SESSION_BUS_ADDRESS") != NULL || g_file_test (socket, G_FILE_TEST_EXISTS);
}

static gboolean
has_keyring (GCancellable *cancellable)
{
  g_autoptr (SecretService) service =
      has_bus () ? secret_service_get_sync (SECRET_SERVICE_OPEN_SESSION, cancellable, NULL) : NULL;

  return service != NULL;
}

/* @cause may be NULL. */
static gboolean
fail_keyring (const GError *cause, const char *name, GError **error)
{
  return vmctl_fail (
      error, FAILED,
      "can't use the keyring for %s: %s\nUnlock it in your desktop session, or keep the key in a "
      "file: vmctl secret set %s --no-keyring",
      name, cause != NULL ? cause->message : "it is locked, out of reach, or has lost the entry",
      name);
}

static void
clear_from_keyring (JsonObject *record, GCancellable *cancellable, GError **error)
{
  const char *id = vmctl_json_string (record, "keyring");

  if (id != NULL && has_bus ())
    secret_password_clear_sync (&schema, cancellable, error, "id", id, NULL);
  else if (id != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "it is out of reach");
}

static JsonObject *
describe (const char *name, JsonObject *record)
{
  JsonObject *shown = vmctl_json_new ("name", name);

  json_object_set_string_member (
      shown, "store", vmctl_json_string (record, "keyring") != NULL ? "keyring" : "file");
  json_object_set_string_member (shown, "changed", vmctl_json_string (record, "changed"));
  return shown;
}

static void
forget_entry (VmctlStore *store, const char *name, JsonObject *record, GCancellable *cancellable)
{
  g_autoptr (GError) failure = NULL;

  clear_from_keyring (record, cancellable, &failure);
  if (failure != NULL)
    vmctl_notice (&store->progress,
                  "the keyring still has its entry 'vmctl: %s', for you to remove: %s", name,
                  failure->message);
}

JsonObject *
vmctl_secrets_set (VmctlStore *store, const char *name, const char *value, gboolean use_keyring,
                   GCancellable *cancellable, GError **error)
{
  if (!vmctl_secret_check_name (name, error))
    return NULL;

  g_autofree char *clean = vmctl_secret_clean_value (value, error);
  g_autofree char *now = vmctl_timestamp_now ();
  g_autofree char *path = record_path (store, name);
  g_autofree char *label = g_strconcat ("vmctl: ", name, NULL);
  g_autofree char *id = vmctl_random_hex (16);
  g_autoptr (GError) unread = NULL;
  g_autoptr (JsonObject) old = load (store, name, &unread);
  g_autoptr (JsonObject) record = vmctl_json_new ("changed", now);
  g_autoptr (GError) failure = NULL;

  if (clean != NULL && vmctl_error_is (unread, NOT_SUPPORTED))
    return vmctl_fail_null (error, NOT_SUPPORTED, "%s", unread->message);
  if (clean == NULL)
    {
      g_prefix_error (error, "can't store %s: ", name);
      return NULL;
    }
  if (!use_keyring || !has_keyring (cancellable))
    vmctl_json_set_bytes (record, "value", clean);
  else if (secret_password_store_sync (&schema, SECRET_COLLECTION_DEFAULT, label, clean,
                                       cancellable, &failure, "id", id, NULL))
    json_object_set_string_member (record, "keyring", id);
  else
    {
      fail_keyring (failure, name, error);
      return NULL;
    }
  if (g_cancellable_set_error_if_cancelled (cancellable, error)
      || !vmctl_json_save (record, path, error))
    return NULL;
  forget_entry (store, name, old, cancellable);
  return describe (name, record);
}

char *
vmctl_secrets_get (VmctlStore *store, const char *name, char **from, GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (JsonObject) record = load (store, name, error);
  g_autoptr (GError) failure = NULL;
  const char *id = vmctl_json_string (record, "keyring");

  if (record == NULL)
    return NULL;
  *from = id != NULL ? g_strdup ("the keyring") : record_path (store, name);
  if (id == NULL && vmctl_json_string (record, "value") == NULL)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s is damaged\nStore the key again: vmctl secret set %s", *from, name);
  if (id == NULL)
    return vmctl_json_dup_bytes (record, "value");

  char *found = has_bus ()
                    ? secret_password_lookup_sync (&schema, cancellable, &failure, "id", id, NULL)
                    : NULL;
  char *value = g_strdup (found);

  secret_password_free (found);
  if (value == NULL)
    fail_keyring (failure, name, error);
  return value;
}

gboolean
vmctl_secrets_has (VmctlStore *store, const char *name)
{
  g_autofree char *path = record_path (store, name);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

JsonArray *
vmctl_secrets_list (VmctlStore *store, GError **error)
{
  g_autofree char *dir = vmctl_path (store->data, "secrets");
  g_auto (GStrv) names = vmctl_list_dir (dir, ".json");
  g_autoptr (JsonArray) list = json_array_new ();

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (JsonObject) record = load (store, *name, error);

      if (record == NULL)
        return NULL;
      json_array_add_object_element (list, describe (*name, record));
    }
  return g_steal_pointer (&list);
}

/* A damaged record can be removed too. */
gboolean
vmctl_secrets_remove (VmctlStore *store, const char *name, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) record = load (store, name, &failure);
  g_autofree char *path = record_path (store, name);

  if (vmctl_error_is (failure, NOT_FOUND) || !vmctl_secret_check_name (name, NULL))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  forget_entry (store, name, record, cancellable);
  return vmctl_remove_file (path, error);
}
