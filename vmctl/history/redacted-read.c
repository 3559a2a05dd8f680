/* Reads and verifies a redacted copy of a session, which may come from anyone. */
#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "history/redacted.h"
#include "history/signers.h"
#include "history/signing.h"
#include "store/file.h"

#include <sys/stat.h>

/* Masking can make a log a little longer. */
#define MAX_FILE_SIZE (2 * (gsize) VMCTL_LOG_LIMIT)
#define MAX_MANIFEST_SIZE (1 << 20)
/* A parsed value takes far more memory than its text, so the values of a document are counted. */
#define MAX_VALUES (6 << 20)

#define SEAL_SIGNATURE (VMCTL_SESSION_SEAL VMCTL_SIGNATURE_SUFFIX)
#define MANIFEST_SIGNATURE (VMCTL_REDACTED_MANIFEST VMCTL_SIGNATURE_SUFFIX)

/* With @by_line, each line of the file is a document. A missing file is modest. */
static gboolean
is_modest (const char *dir, const char *name, gboolean by_line)
{
  g_autofree char *path = vmctl_path (dir, name);
  g_autoptr (FILE) file = fopen (path, "re");
  gboolean in_string = FALSE;
  gboolean is_escaped = FALSE;
  gsize values = 0;

  for (int c = 0; file != NULL && values <= MAX_VALUES && (c = getc_unlocked (file)) != EOF;)
    {
      in_string ^= c == '"' && !is_escaped;
      is_escaped = c == '\\' && !is_escaped;
      values += !in_string && (c == ',' || c == '[' || c == '{');
      if (by_line && c == '\n')
        {
          values = 0;
          in_string = FALSE;
        }
    }
  return values <= MAX_VALUES;
}

gboolean
vmctl_redacted_check_size (const char *dir, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, *name);
      gboolean is_log = g_str_equal (*name, VMCTL_SESSION_LOG);
      struct stat status = { 0 };

      if (lstat (path, &status) < 0 || (gsize) status.st_size > MAX_FILE_SIZE
          || !is_modest (dir, *name, is_log))
        return vmctl_fail (error, INVALID_DATA, "the %s is too large for a redacted export",
                           is_log ? "log" : "list of changes");
    }
  return TRUE;
}

static gboolean
holds_only_its_own (const char *dir, GError **error)
{
  g_autoptr (GDir) entries = g_dir_open (dir, 0, error);

  for (const char *name = NULL; entries != NULL && (name = g_dir_read_name (entries)) != NULL;)
    if (!g_strv_contains (VMCTL_ARGV (VMCTL_SESSION_RECORD, VMCTL_SESSION_LOG, VMCTL_REDACTED_DIFF,
                                      VMCTL_SESSION_SEAL, SEAL_SIGNATURE, VMCTL_REDACTED_MANIFEST,
                                      MANIFEST_SIGNATURE),
                          name))
      return vmctl_fail (error, INVALID_DATA,
                         "it holds something that vmctl never puts in an export");
  return entries != NULL;
}

static JsonObject *
load_object (const char *dir, const char *name, gsize limit, GError **error)
{
  g_autofree char *path = vmctl_path (dir, name);
  g_autoptr (GString) text = vmctl_read_file (path, limit, NULL);
  JsonObject *object = text != NULL ? vmctl_json_parse (text->str, text->len, NULL) : NULL;

  return object != NULL
             ? object
             : vmctl_fail_null (error, INVALID_DATA, "its %s is missing or damaged", name);
}

static VmctlExportManifest *
load_manifest (const char *dir, GError **error)
{
  g_autoptr (JsonObject) object =
      load_object (dir, VMCTL_REDACTED_MANIFEST, MAX_MANIFEST_SIZE, error);
  JsonNode *format = object != NULL ? json_object_get_member (object, "format") : NULL;

  if (object == NULL)
    return NULL;
  if (format != NULL && json_node_get_value_type (format) == G_TYPE_INT64
      && json_node_get_int (format) > VMCTL_JSON_FORMAT)
    return vmctl_fail_null (error, NOT_SUPPORTED, "a newer vmctl wrote it\nUpgrade vmctl.");

  g_autoptr (VmctlExportManifest) manifest = vmctl_export_manifest_from_json (object, NULL);

  if (manifest == NULL || !g_str_equal (manifest->type, VMCTL_REDACTED_TYPE))
    return vmctl_fail_null (error, INVALID_DATA, "its " VMCTL_REDACTED_MANIFEST " is damaged");
  return g_steal_pointer (&manifest);
}

/* The name of the first file that is not as @manifest has it, or NULL. */
static const char *
find_changed_file (const VmctlRecord *record, const VmctlExportManifest *manifest)
{
  static const char *const names[] = { VMCTL_SESSION_RECORD, VMCTL_SESSION_LOG, VMCTL_REDACTED_DIFF,
                                       VMCTL_SESSION_SEAL, SEAL_SIGNATURE };

  if (!g_str_equal (manifest->session, record->start.id))
    return "the session's id";
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = vmctl_path (record->dir, names[i]);
      g_autofree char *digest = vmctl_digest_file (path, NULL);
      const char *listed = NULL;

      VMCTL_FOREACH (VmctlFileDigest, file, manifest->files)
        if (g_str_equal (file->name, names[i]))
          listed = file->digest;
      if (g_strcmp0 (listed, digest) != 0)
        return names[i];
    }
  return NULL;
}

/* What shows a diff relies on these, which its type can't express. */
static void
make_consistent (VmctlDiff *diff)
{
  if (diff->disk_summary == NULL)
    g_clear_pointer (&diff->disk, g_ptr_array_unref);
  if (diff->disk == NULL)
    g_clear_pointer (&diff->disk_summary, vmctl_disk_summary_free);
  else if (diff->packages == NULL)
    diff->packages = vmctl_list_new (&vmctl_package_type);
  if (diff->flags == NULL)
    diff->flags = vmctl_list_new (&vmctl_flag_type);
}

static VmctlDiff *
load_diff (const VmctlRecord *record, GError **error)
{
  g_autoptr (VmctlExportManifest) manifest =
      holds_only_its_own (record->dir, error) && vmctl_redacted_check_size (record->dir, error)
          ? load_manifest (record->dir, error)
          : NULL;
  g_autoptr (JsonObject) object =
      manifest != NULL ? load_object (record->dir, VMCTL_REDACTED_DIFF, MAX_FILE_SIZE, error)
                       : NULL;
  VmctlDiff *diff = vmctl_diff_from_json (object, error);

  if (manifest == NULL || diff == NULL)
    return NULL;
  make_consistent (diff);
  if (find_changed_file (record, manifest) != NULL)
    vmctl_strv_add (
        &diff->verdict.unexamined,
        "This export was changed after it was made, so nothing in it can be relied on.");
  if (!manifest->original->ok)
    vmctl_strv_add (&diff->verdict.unexamined,
                    "The session's evidence failed its checks when this export was made.");
  return diff;
}

gboolean
vmctl_redacted_load (const VmctlRecord *record, VmctlDiff **diff, GError **error)
{
  if (!record->exported
      || (!vmctl_session_has_file (record->dir, VMCTL_REDACTED_MANIFEST)
          && !vmctl_session_has_file (record->dir, VMCTL_REDACTED_DIFF)))
    return TRUE;
  if ((*diff = load_diff (record, error)) == NULL)
    g_prefix_error (error, "can't read the export: ");
  return *diff != NULL;
}

static void
check_original (VmctlVerification *result, const VmctlExportManifest *manifest)
{
  g_autofree char *passed = g_strdup_printf (
      "the session passed all its checks when it was exported, at %.40s", manifest->time);
  g_autoptr (GString) failed = g_string_new ("the session failed its checks when it was exported");
  g_autofree char *text = g_utf8_make_valid (passed, -1);
  gboolean ok = manifest->original->ok;

  VMCTL_FOREACH (VmctlSealCheck, check, manifest->original->checks)
    if (!check->ok)
      {
        g_string_append_printf (failed, "; %s", check->detail);
        ok = FALSE;
      }
  vmctl_seal_add_check (result, "original", ok, text, failed->str);
}

/* The original's digest covers nothing of a copy but the seal, and anyone can sign a manifest. So
 * it vouches for the copy only through the key that the seal names. */
static void
check_exporters_key (VmctlVerification *result, const VmctlSealed *sealed)
{
  g_autofree char *key = vmctl_session_find_seal_key (sealed->record->dir, result->digest);

  if (result->exporter == NULL)
    return;
  if (g_strcmp0 (key, result->exporter->fingerprint) == 0)
    vmctl_seal_add_check (result, "key", TRUE, "the exporter's key is the one that the seal names",
                          NULL);
  else
    vmctl_seal_add_check (
        result, "key", sealed->digest == NULL || sealed->signers != NULL,
        "the exporter's key is not the session's: this copy is only as good as its exporter's word",
        "the exporter's key is not the session's, so the digest can't show that this copy was not "
        "rewritten: check who exported it with --signers, or get a full export");
}

VmctlVerification *
vmctl_redacted_verify (const VmctlSealed *sealed, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlExportManifest) manifest = load_manifest (sealed->record->dir, error);

  if (manifest == NULL)
    return NULL;

  const VmctlVerification *original = manifest->original;
  g_autoptr (VmctlVerification) result = vmctl_verification_copy (&(VmctlVerification){
      TRUE, original->digest, .uncovered = original->uncovered, .redacted = TRUE });
  g_autofree char *path = vmctl_path (sealed->record->dir, VMCTL_REDACTED_MANIFEST);
  const char *changed = find_changed_file (sealed->record, manifest);
  g_autofree char *flaw =
      g_strconcat ("this redacted copy differs from its manifest in ", changed, NULL);

  vmctl_seal_add_check (result, "manifest", changed == NULL,
                        "this is a redacted copy, and its files are those that its manifest names",
                        flaw);
  if (!vmctl_signers_check (
          &(VmctlSigned){ "exporter", "the manifest", path, manifest->user, manifest->machine },
          sealed->signers, result, &result->exporter, cancellable, error))
    return NULL;
  check_original (result, manifest);
  if (!vmctl_session_check_signer (sealed, result, cancellable, error))
    return NULL;
  check_exporters_key (result, sealed);
  vmctl_seal_check_digest (result, sealed->digest);
  vmctl_strv_add (&result->uncovered,
                  "the original's log, journal and disks: that the copy is true to them and to the "
                  "seal is the exporter's word, and its flags are by the exporter's rules");
  return g_steal_pointer (&result);
}

gboolean
vmctl_redacted_refuse (const VmctlEvidence *evidence, const char *part, GError **error)
{
  return evidence->redacted == NULL
         || vmctl_fail (error, NOT_SUPPORTED,
                        "this export is a redacted copy, and has no %s\nThat needs an export made "
                        "with `vmctl session export --full`.",
                        part);
}
