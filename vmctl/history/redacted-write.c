/* Writes the redacted copy of a session. */
#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "history/masking.h"
#include "history/redacted.h"
#include "history/signing.h"
#include "history/stored.h"
#include "store/checked.h"

typedef struct
{
  VmctlEvidence *evidence;
  const VmctlRecord *record;
  const char *dir; /* Of the copy. */
  VmctlMask *mask;
  gboolean had_secrets; /* The log names one. */
} Copy;

static void
mask_string (VmctlMask *mask, JsonNode *node)
{
  if (node == NULL || json_node_get_value_type (node) != G_TYPE_STRING)
    return;

  g_autofree char *bytes = vmctl_text_unescape_bytes (json_node_get_string (node));

  vmctl_mask_text (mask, (const char **) &bytes);

  g_autofree char *text = vmctl_text_escape_bytes (bytes);

  json_node_set_string (node, text);
}

/* Masks the names that the user gave. The user's own views keep those exact, to be acted on. */
static void
mask_names (const Copy *self, JsonObject *object)
{
  JsonNode *name = json_object_get_member (object, "name");
  JsonNode *cache = json_object_get_member (object, "cache");

  for (const char *const *key = VMCTL_ARGV ("project", "project_folder", "repository", "worktree",
                                            "name", "agent", "profile");
       *key != NULL; key++)
    mask_string (self->mask, json_object_get_member (object, *key));
  if (cache != NULL && JSON_NODE_HOLDS_ARRAY (cache))
    for (guint i = 0; i < json_array_get_length (json_node_get_array (cache)); i++)
      mask_string (self->mask, json_array_get_element (json_node_get_array (cache), i));
  if (name != NULL && json_node_get_value_type (name) == G_TYPE_STRING
      && !vmctl_check_name ("session", json_node_get_string (name), NULL))
    json_node_set_string (name, self->record->start.id);
}

/* The request's check is random, and all of the seal's digests of the log and the record depend on
 * it. Without it, nobody can use those digests to test guesses at a masked password. */
static void
redact_start (const Copy *self, JsonObject *start)
{
  mask_names (self, start);
  json_object_remove_member (start, "request_check");
}

static gboolean
write_record (const Copy *self, GError **error)
{
  g_autofree char *path = vmctl_path (self->record->dir, VMCTL_SESSION_RECORD);
  g_autoptr (VmctlRecord) stored = vmctl_value_load_checked (&vmctl_record_type, path, error);

  if (stored == NULL)
    return FALSE;
  vmctl_mask_value (self->mask, &vmctl_record_type, stored);

  g_autoptr (JsonObject) object = vmctl_record_to_json (stored);

  redact_start (self, object);

  g_autoptr (VmctlRecord) redacted = vmctl_record_from_json (object, error);

  return redacted != NULL && vmctl_session_save (self->dir, redacted, error);
}

/* The line gets a new link, to the digest @before: its old one was the digest of a line with
 * nothing masked. */
static char *
redact_line (Copy *self, const char *line, gsize size, const char *before)
{
  g_autoptr (JsonObject) entry = vmctl_json_parse (line, size, NULL);
  JsonNode *type = entry != NULL ? json_object_get_member (entry, "type") : NULL;

  if (type == NULL || json_node_get_value_type (type) != G_TYPE_STRING)
    return g_strdup ("a damaged line, which only a full export has");

  int known = vmctl_enum_parse (vmctl_event_types, json_node_get_string (type));

  self->had_secrets |= known == VMCTL_EVENT_SECRET;
  vmctl_mask_entry (self->mask, entry);
  if (known == VMCTL_EVENT_START)
    redact_start (self, entry);
  json_object_set_string_member (entry, "prev", before);
  return vmctl_json_print (entry, VMCTL_JSON_LINE);
}

static gboolean
write_log (Copy *self, GError **error)
{
  g_autofree char *from = vmctl_path (self->record->dir, VMCTL_SESSION_LOG);
  g_autofree char *to = vmctl_path (self->dir, VMCTL_SESSION_LOG);
  g_autoptr (FILE) original = fopen (from, "re");
  g_autoptr (FILE) copy = original != NULL ? fopen (to, "we") : NULL;
  g_autofree char *line = NULL;
  g_autofree char *before = NULL;
  size_t capacity = 0;

  if (copy == NULL)
    return vmctl_fail_errno (error, "can't copy %s", from);
  /* A last line that a crash cut off is no entry. */
  for (ssize_t size = 0;
       (size = getline (&line, &capacity, original)) > 0 && line[size - 1] == '\n';)
    {
      g_autofree char *redacted = redact_line (self, line, (gsize) size - 1, before);

      fprintf (copy, "%s\n", redacted);
      g_free (before);
      before = vmctl_digest (redacted, strlen (redacted));
    }
  return (!ferror (original) && fflush (copy) == 0 && !ferror (copy))
         || vmctl_fail_errno (error, "can't copy %s", from);
}

/* Only the request tells a session's own secrets, and a full export has none. */
static gboolean
check_maskable (const Copy *self, GError **error)
{
  if (self->record->start.request_check == NULL)
    return TRUE;
  if (self->record->exported)
    return !self->had_secrets
           || vmctl_fail (error, NOT_SUPPORTED,
                          "the session had secrets, which can't be masked from an export\nExport "
                          "the session itself, on the computer that ran it.");

  g_autoptr (VmctlStoredRequest) request = vmctl_session_load_request (self->record, error);

  if (request == NULL)
    g_prefix_error (error, "can't mask the session's secrets: ");
  return request != NULL;
}

static gboolean
write_diff (const Copy *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlDiff) diff = vmctl_evidence_examine_all (self->evidence, cancellable, error);

  if (diff == NULL
      || !vmctl_redact_diff (self->evidence, self->mask, VMCTL_FOR_EXPORT, diff, error))
    return FALSE;

  g_autoptr (JsonObject) object = vmctl_diff_to_json (diff);

  mask_names (self, object);

  g_autofree char *path = vmctl_path (self->dir, VMCTL_REDACTED_DIFF);
  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_LINE);

  return vmctl_write_file (path, text, -1, error);
}

static gboolean
copy_if_present (const Copy *self, const char *name, GError **error)
{
  g_autofree char *from = vmctl_path (self->record->dir, name);
  g_autofree char *to = vmctl_path (self->dir, name);
  g_autoptr (GString) content = vmctl_read_file (from, VMCTL_SEAL_MAX_SIZE, NULL);

  return content == NULL || vmctl_write_file (to, content->str, (gssize) content->len, error);
}

static char *
print_manifest (const Copy *self, VmctlVerification *original, GError **error)
{
  g_autoptr (VmctlSessionStart) who = vmctl_session_start_new ();
  g_autoptr (GPtrArray) files = vmctl_list_new (&vmctl_file_digest_type);
  g_auto (GStrv) names = vmctl_list_dir (self->dir, "");
  g_autofree char *now = vmctl_timestamp_now ();

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (self->dir, *name);
      g_autofree char *digest = vmctl_digest_file (path, error);

      if (digest == NULL)
        return NULL;
      g_ptr_array_add (files, vmctl_file_digest_copy (&(VmctlFileDigest){ *name, digest }));
    }
  vmctl_log_identify (who);
  VMCTL_FOREACH (VmctlSealCheck, check, original->checks)
    vmctl_mask_text (self->mask, &check->detail);

  g_autoptr (JsonObject) object = vmctl_export_manifest_to_json (
      &(VmctlExportManifest){ VMCTL_REDACTED_TYPE, self->record->start.id, now, who->user,
                              who->machine, who->version, files, original });

  json_object_set_int_member (object, "format", VMCTL_JSON_FORMAT);
  return vmctl_json_print (object, VMCTL_JSON_PRETTY);
}

static gboolean
is_sealed_with_own_key (VmctlStore *store, const VmctlVerification *original)
{
  g_autofree char *path = vmctl_own_key_path (store);
  g_autofree char *own =
      g_file_test (path, G_FILE_TEST_EXISTS) ? vmctl_signing_find_fingerprint (store, NULL) : NULL;

  return original->signer != NULL && g_strcmp0 (own, original->signer->fingerprint) == 0;
}

/* The key that signed the seal comes first, since the session's digest vouches for no other. The
 * path in an export's record is a stranger's word. */
static char *
sign_manifest (const Copy *self, VmctlStore *store, const VmctlVerification *original,
               const char *manifest, GCancellable *cancellable, GError **error)
{
  if (is_sealed_with_own_key (store, original))
    return vmctl_own_key_sign (store, manifest, error);

  const char *key = self->record->exported ? NULL : self->record->start.settings.signing_key;
  g_autoptr (GError) failure = NULL;
  char *signature = key != NULL ? vmctl_sign (store, key, g_getenv ("SSH_AUTH_SOCK"), manifest,
                                              cancellable, &failure)
                                : NULL;

  if (failure != NULL)
    vmctl_notice (&store->progress, "the export is not signed with the session's key: %s",
                  g_strdelimit (failure->message, "\n", '\0'));
  return signature != NULL ? signature
                           : vmctl_sign_as_user (store, manifest, NULL, cancellable, error);
}

gboolean
vmctl_redacted_write (VmctlEvidence *evidence, VmctlStore *signing, const char *dir,
                      GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlVerification) original =
      vmctl_session_check_record (evidence->record, error)
          ? vmctl_evidence_verify (evidence, NULL, cancellable, error)
          : NULL;
  g_autoptr (VmctlMask) mask =
      original != NULL ? vmctl_masking_load (evidence->store, evidence->record, error) : NULL;
  Copy self = { evidence, evidence->record, dir, mask };

  if (mask == NULL || !write_record (&self, error) || !write_log (&self, error)
      || !check_maskable (&self, error) || !write_diff (&self, cancellable, error)
      || !copy_if_present (&self, VMCTL_SESSION_SEAL, error)
      || !copy_if_present (&self, VMCTL_SESSION_SEAL VMCTL_SIGNATURE_SUFFIX, error))
    return FALSE;
  if (!vmctl_redacted_check_size (dir, error))
    {
      vmctl_error_append (error, "Export it with --full.");
      return FALSE;
    }
  if (!original->ok)
    vmctl_notice (&signing->progress,
                  "the session fails `vmctl session verify`, and so will its export");

  g_autofree char *manifest = print_manifest (&self, original, error);
  g_autofree char *signature =
      manifest != NULL ? sign_manifest (&self, signing, original, manifest, cancellable, error)
                       : NULL;

  return signature != NULL
         && vmctl_signing_save (dir, VMCTL_REDACTED_MANIFEST, manifest, signature, error);
}
