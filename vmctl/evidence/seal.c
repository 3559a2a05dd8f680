/* Seals a session's evidence, and checks it later. */
#include "evidence/seal.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "evidence/cast.h"
#include "evidence/screenshots.h"

static char *
digest_in (const char *dir, const char *name, GError **error)
{
  g_autofree char *path = vmctl_path (dir, name);

  return vmctl_digest_file (path, error);
}

JsonObject *
vmctl_seal_describe_image (VmctlLayer *layer, GError **error)
{
  g_autoptr (JsonObject) image = json_object_new ();

  json_object_set_array_member (image, "layers", json_array_new ());
  json_object_set_array_member (image, "digests", json_array_new ());
  for (; layer != NULL; layer = layer->parent)
    {
      const char *known =
          vmctl_json_string (vmctl_json_object (layer->facts, "digests"), VMCTL_LAYER_DISK);
      g_autofree char *digest =
          known != NULL ? g_strdup (known) : digest_in (layer->dir, VMCTL_LAYER_DISK, error);

      if (digest == NULL)
        return NULL;
      json_array_add_string_element (vmctl_json_array (image, "layers"), layer->id);
      json_array_add_string_element (vmctl_json_array (image, "digests"), digest);
    }
  return g_steal_pointer (&image);
}

JsonObject *
vmctl_seal_measure (const char *dir, const char *project_digest)
{
  g_autofree char *disk = digest_in (dir, VMCTL_LAYER_DISK, NULL);
  g_autofree char *recording = digest_in (dir, VMCTL_SESSION_RECORDING, NULL);
  JsonObject *seal = vmctl_json_new ("disk", disk);

  json_object_set_string_member (seal, "project", project_digest);
  json_object_set_string_member (seal, "recording", recording);
  return seal;
}

/* Keeps the first entry of each type, and the last of all as "". */
static void
keep_entry (JsonObject *entry, gpointer entries)
{
  const char *type = vmctl_json_string (entry, "type");

  if (type != NULL && !json_object_has_member (entries, type))
    json_object_set_object_member (entries, type, json_object_ref (entry));
  json_object_set_object_member (entries, "", json_object_ref (entry));
}

void
vmctl_seal_add_check (JsonObject *result, const char *name, gboolean ok, const char *if_so,
                      const char *if_not)
{
  JsonObject *check = vmctl_json_new ("name", name);

  json_object_set_boolean_member (check, "ok", ok);
  json_object_set_string_member (check, "detail", ok ? if_so : if_not);
  json_array_add_object_element (vmctl_json_array (result, "checks"), check);
  if (!ok)
    json_object_set_boolean_member (result, "ok", FALSE);
}

static gboolean
agree (JsonObject *one, JsonObject *other, const char *const *keys)
{
  for (; one != NULL && *keys != NULL; keys++)
    {
      JsonNode *a = json_object_get_member (one, *keys);
      JsonNode *b = json_object_get_member (other, *keys);

      if (a == NULL || b == NULL ? a != b : !json_node_equal (a, b))
        return FALSE;
    }
  return one != NULL;
}

/* By the disks themselves, and not by the digests in their records. */
static gboolean
image_is_intact (VmctlLayer *layer, JsonObject *logged)
{
  g_auto (GStrv) digests = vmctl_json_dup_strv (logged, "digests");
  g_auto (GStrv) ids = vmctl_json_dup_strv (logged, "layers");
  guint i = 0;

  for (; layer != NULL; layer = layer->parent, i++)
    {
      g_autofree char *digest = digest_in (layer->dir, VMCTL_LAYER_DISK, NULL);

      if (digest == NULL || g_strcmp0 (digest, digests[i]) != 0
          || g_strcmp0 (layer->id, ids[i]) != 0)
        return FALSE;
    }
  return i > 0 && digests[i] == NULL;
}

typedef struct
{
  char *dir;
  guint changed;
} Screenshots;

static void
check_screenshot (JsonObject *entry, gpointer data)
{
  Screenshots *screenshots = data;

  if (g_strcmp0 (vmctl_json_string (entry, "type"), "screenshot") != 0)
    return;

  g_autoptr (GString) png = vmctl_screenshot_load (screenshots->dir, entry);

  screenshots->changed += png == NULL;
}

static void
check_screenshots (JsonObject *result, const char *log)
{
  g_autofree char *dir = g_path_get_dirname (log);
  g_auto (VmctlLogChain) chain = { 0 };
  Screenshots screenshots = { dir };
  gboolean is_read = vmctl_log_walk (log, check_screenshot, &screenshots, &chain, NULL);

  vmctl_seal_add_check (result, "screenshots", is_read && screenshots.changed == 0,
                        "the screenshots are those that were logged",
                        "a screenshot has changed, or is missing");
}

static void
check_record (JsonObject *result, const VmctlSealed *sealed, JsonObject *entries)
{
  JsonObject *seal = vmctl_json_object (entries, "seal");
  gboolean is_covered = json_object_has_member (seal, "record");
  /* The log's start and end are all that a seal of 0.1.0 can hold a record to. */
  gboolean agrees =
      is_covered
          ? vmctl_json_string (seal, "record") != NULL
                && agree (seal, sealed->measured, VMCTL_ARGV ("record"))
          : vmctl_log_entry_agrees (vmctl_json_object (entries, "start"), sealed->record)
                && vmctl_log_entry_agrees (vmctl_json_object (entries, "end"), sealed->record)
                && agree (vmctl_json_object (entries, "start"), sealed->record,
                          VMCTL_ARGV ("agent", "project", "share", "command", "accelerator",
                                      "parent", "clean_layer", "cache"));

  vmctl_seal_add_check (
      result, "record",
      agrees
          && g_strcmp0 (vmctl_json_string (sealed->record, "digest"),
                        vmctl_json_string (result, "digest"))
                 == 0,
      is_covered ? "the session's record is as it was sealed"
                 : "the session's record agrees with the log",
      "the session's record and the log disagree: one of them was edited, or is missing");
  if (!is_covered)
    vmctl_json_append_string (
        result, "uncovered",
        "the record's warnings, ports, denied hosts, hidden and refused paths and time of end, "
        "which vmctl 0.1.0 did not seal");
}

static void
check_settings (JsonObject *result, const VmctlSealed *sealed, JsonObject *seal)
{
  if (json_object_has_member (seal, "plan"))
    vmctl_seal_add_check (
        result, "plan", agree (seal, sealed->measured, VMCTL_ARGV ("plan", "spare_plan")),
        vmctl_json_string (seal, "plan") != NULL
            ? "the plan of the shared folders is as it was sealed"
            : "no folders were shared",
        "the plan of the shared folders, or its spare copy, has changed or is missing");
  else
    vmctl_json_append_string (result, "uncovered",
                              "the plan of the shared folders, which vmctl 0.1.0 did not seal");

  if (!json_object_has_member (seal, "request"))
    vmctl_json_append_string (result, "uncovered",
                              "the request that a resume repeats, which vmctl 0.1.0 did not seal");
  else if (sealed->is_export && vmctl_json_string (sealed->measured, "request") == NULL)
    vmctl_json_append_string (result, "uncovered",
                              "the request that a resume repeats, which an export leaves out");
  else
    vmctl_seal_add_check (result, "request", agree (seal, sealed->measured, VMCTL_ARGV ("request")),
                          vmctl_json_string (seal, "request") != NULL
                              ? "the request that a resume repeats is as it was sealed"
                              : "no request was kept for a resume",
                          "the request that a resume repeats has changed, or is missing");
}

static void
check_sealed (JsonObject *result, const VmctlSealed *sealed, JsonObject *entries)
{
  JsonObject *seal = vmctl_json_object (entries, "seal");

  check_record (result, sealed, entries);
  check_settings (result, sealed, seal);
  vmctl_seal_add_check (result, "disk",
                        vmctl_json_string (seal, "disk") != NULL
                            && agree (seal, sealed->measured, VMCTL_ARGV ("disk")),
                        "the session's disk is as it was sealed",
                        "the session's disk has changed, or is missing");
  vmctl_seal_add_check (result, "project", agree (seal, sealed->measured, VMCTL_ARGV ("project")),
                        vmctl_json_string (seal, "project") != NULL
                            ? "the kept project changes are as they were sealed"
                            : "no project changes were kept",
                        "the kept project changes have changed, or are missing");
  vmctl_seal_add_check (
      result, "recording", agree (seal, sealed->measured, VMCTL_ARGV ("recording")),
      vmctl_json_string (seal, "recording") != NULL ? "the recording is as it was sealed"
                                                    : "nothing was recorded",
      "the recording has changed, or is missing");
  if (!sealed->quick)
    vmctl_seal_add_check (result, "image",
                          image_is_intact (sealed->image, vmctl_json_object (entries, "image")),
                          "the clean disk is the one that the session started from",
                          "the clean disk has changed, or is missing");
}

JsonObject *
vmctl_seal_verify (const VmctlSealed *sealed, GError **error)
{
  g_autoptr (JsonObject) entries = json_object_new ();
  g_auto (VmctlLogChain) chain = { 0 };

  if (!vmctl_log_walk (sealed->log, keep_entry, entries, &chain, error))
    return NULL;

  JsonObject *result = json_object_new ();
  JsonObject *seal = vmctl_json_object (entries, "seal");
  g_autofree char *whole = g_strdup_printf (
      "each of its %" G_GUINT64_FORMAT " entries follows the one before", chain.lines);
  g_autofree char *broken = g_strdup_printf (
      "line %" G_GUINT64_FORMAT
      " does not follow the one before: the log was edited, cut or reordered there",
      chain.first_broken);

  json_object_set_boolean_member (result, "ok", TRUE);
  json_object_set_string_member (result, "digest", chain.digest);
  json_object_set_array_member (result, "checks", json_array_new ());
  vmctl_json_set_strv (result, "uncovered", NULL);
  vmctl_seal_add_check (result, "log", chain.first_broken == 0, whole, broken);
  vmctl_seal_add_check (
      result, "seal", seal != NULL && seal == vmctl_json_object (entries, ""),
      "the log ends with its seal",
      seal != NULL ? "entries follow the seal"
      : vmctl_json_string (sealed->record, "digest") != NULL
          ? "the log has no seal: its end was cut off"
          : "the log has no seal: vmctl was killed before the session's end, or the end was "
            "cut off");
  if (seal != NULL)
    check_sealed (result, sealed, entries);
  if (json_object_has_member (entries, "screenshot"))
    check_screenshots (result, sealed->log);
  if (sealed->digest != NULL)
    vmctl_seal_add_check (
        result, "digest",
        chain.digest != NULL && g_ascii_strcasecmp (sealed->digest, chain.digest) == 0,
        "it is the digest that you gave",
        "it is not the digest that you gave: the log was rewritten, or is another session's");
  return result;
}
