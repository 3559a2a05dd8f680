/* The keys that a user has stored. */
#include "agent/secrets.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "net/secret.h"
#include "store/file.h"

#include <libsecret/secret.h>

static const SecretSchema schema = { "vmctl.Secret",
                                     SECRET_SCHEMA_NONE,
                                     { { "id", SECRET_SCHEMA_ATTRIBUTE_STRING } } };

static char *
record_path (VmctlStore *store, const char *name)
{
  return vmctl_store_record_path (store, "secret", name);
}

static VmctlStoredSecret *
load (VmctlStore *store, const char *name, GError **error)
{
  g_autofree char *path = vmctl_secret_check_name (name, error) ? record_path (store, name) : NULL;

  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    return vmctl_fail_null (error, NOT_FOUND,
                            "there is no such secret\n`vmctl secret ls` lists them.");
  return path != NULL ? vmctl_value_load (&vmctl_stored_secret_type, path, error) : NULL;
}

/* This is checked first, since GLib would start a session bus if it found none. */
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

/* Gives NULL. @cause may be NULL. */
static gpointer
fail_keyring (const GError *cause, const char *name, GError **error)
{
  return vmctl_fail_null (
      error, FAILED,
      "can't use the keyring for %s: %s\nUnlock it in your desktop session, or keep the key in a "
      "file: vmctl secret set %s --no-keyring",
      name, cause != NULL ? cause->message : "it is locked, out of reach, or has lost the entry",
      name);
}

static VmctlSecretEntry *
describe (const char *name, const VmctlStoredSecret *record)
{
  VmctlSecretPlace place = record->keyring != NULL ? VMCTL_SECRET_IN_KEYRING : VMCTL_SECRET_IN_FILE;

  return vmctl_secret_entry_copy (&(VmctlSecretEntry){ name, place, record->changed });
}

/* @record may be NULL. */
static void
clear_from_keyring (VmctlStore *store, const char *name, const VmctlStoredSecret *record,
                    GCancellable *cancellable)
{
  g_autoptr (GError) failure = NULL;

  if (record == NULL || record->keyring == NULL)
    return;
  if (has_bus ())
    secret_password_clear_sync (&schema, cancellable, &failure, "id", record->keyring, NULL);
  if (failure != NULL || !has_bus ())
    vmctl_notice (&store->progress,
                  "the keyring still has its entry 'vmctl: %s', for you to remove: %s", name,
                  failure != NULL ? failure->message : "it is out of reach");
}

VmctlSecretEntry *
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
  g_autoptr (VmctlStoredSecret) old = load (store, name, &unread);
  VmctlStoredSecret record = { .changed = now };
  g_autoptr (GError) failure = NULL;

  if (clean != NULL && vmctl_error_is (unread, NOT_SUPPORTED))
    return vmctl_fail_null (error, NOT_SUPPORTED, "%s", unread->message);
  if (clean == NULL)
    {
      g_prefix_error (error, "can't store %s: ", name);
      return NULL;
    }
  if (!use_keyring || !has_keyring (cancellable))
    record.value = clean;
  else if (secret_password_store_sync (&schema, SECRET_COLLECTION_DEFAULT, label, clean,
                                       cancellable, &failure, "id", id, NULL))
    record.keyring = id;
  else
    return fail_keyring (failure, name, error);
  if (g_cancellable_set_error_if_cancelled (cancellable, error)
      || !vmctl_value_save (&vmctl_stored_secret_type, &record, path, error))
    return NULL;
  clear_from_keyring (store, name, old, cancellable);
  return describe (name, &record);
}

char *
vmctl_secrets_get (VmctlStore *store, const char *name, char **from, GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (VmctlStoredSecret) record = load (store, name, error);
  g_autoptr (GError) failure = NULL;
  const char *id = record != NULL ? record->keyring : NULL;

  if (record == NULL)
    return NULL;
  *from = id != NULL ? g_strdup ("the keyring") : record_path (store, name);
  if (id == NULL && record->value == NULL)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s is damaged\nStore the key again: vmctl secret set %s", *from, name);
  if (id == NULL)
    return g_strdup (record->value);

  char *value = has_bus ()
                    ? secret_password_lookup_sync (&schema, cancellable, &failure, "id", id, NULL)
                    : NULL;

  return value != NULL ? value : fail_keyring (failure, name, error);
}

GPtrArray *
vmctl_secrets_list (VmctlStore *store, GError **error)
{
  g_autofree char *dir = vmctl_path (store->data, "secrets");
  g_auto (GStrv) names = vmctl_list_dir (dir, ".json");
  g_autoptr (GPtrArray) list = vmctl_list_new (&vmctl_secret_entry_type);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (VmctlStoredSecret) record = load (store, *name, error);

      if (record == NULL)
        return NULL;
      g_ptr_array_add (list, describe (*name, record));
    }
  return g_steal_pointer (&list);
}

/* A damaged record can be removed too. */
gboolean
vmctl_secrets_remove (VmctlStore *store, const char *name, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlStoredSecret) record = load (store, name, &failure);
  g_autofree char *path = record_path (store, name);

  if (vmctl_error_is (failure, NOT_FOUND) || !vmctl_secret_check_name (name, NULL))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  clear_from_keyring (store, name, record, cancellable);
  return vmctl_remove_file (path, error);
}
