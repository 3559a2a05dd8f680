/* Compares a session's evidence with its seal. */
#include "evidence/seal.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/text.h"
#include "evidence/log.h"
#include "evidence/screenshots.h"

/* What the log says. */
typedef struct
{
  const char *dir;
  VmctlEvent *first[VMCTL_N_EVENT_TYPES]; /* Of each type, or NULL. */
  gboolean goes_on;                       /* A line follows the first seal. */
  gboolean has_changed_screenshot;
} Logged;

static void
logged_clear (Logged *logged)
{
  for (gsize i = 0; i < G_N_ELEMENTS (logged->first); i++)
    vmctl_event_free (logged->first[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Logged, logged_clear)

/* Unless @reread, takes the digests that are stored beside the disks, where there are any. */
static VmctlImageDigests *
digest_layers (VmctlLayer *layer, gboolean reread, GError **error)
{
  g_autoptr (VmctlImageDigests) image = vmctl_image_digests_new ();

  for (; layer != NULL; layer = layer->parent)
    {
      const char *known = reread ? NULL : vmctl_layer_get_digest (layer, VMCTL_LAYER_DISK);
      g_autofree char *path = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
      g_autofree char *digest = known != NULL ? g_strdup (known) : vmctl_digest_file (path, error);

      if (digest == NULL)
        return NULL;
      vmctl_strv_add (&image->layers, layer->id);
      vmctl_strv_add (&image->digests, digest);
    }
  return g_steal_pointer (&image);
}

VmctlImageDigests *
vmctl_seal_describe_image (VmctlLayer *layer, GError **error)
{
  return digest_layers (layer, FALSE, error);
}

static void
note_entry (const VmctlEvent *entry, gpointer data)
{
  Logged *logged = data;
  gboolean is_screenshot = entry->type == VMCTL_EVENT_SCREENSHOT;
  g_autoptr (GString) png = is_screenshot ? vmctl_screenshot_load (logged->dir, entry) : NULL;

  logged->has_changed_screenshot |= is_screenshot && png == NULL;
  logged->goes_on = logged->first[VMCTL_EVENT_SEAL] != NULL;
  if (logged->first[entry->type] == NULL)
    logged->first[entry->type] = vmctl_event_copy (entry);
}

void
vmctl_seal_add_check (VmctlVerification *result, const char *name, gboolean ok, const char *if_so,
                      const char *if_not)
{
  g_ptr_array_add (result->checks,
                   vmctl_seal_check_copy (&(VmctlSealCheck){ name, ok, ok ? if_so : if_not }));
  result->ok &= ok;
}

void
vmctl_seal_check_digest (VmctlVerification *result, const char *noted)
{
  if (noted != NULL)
    vmctl_seal_add_check (
        result, "digest", result->digest != NULL && g_ascii_strcasecmp (noted, result->digest) == 0,
        "it is the digest that you gave",
        "it is not the digest that you gave: the log was rewritten, or is another session's");
}

/* Two digests of a file. A NULL one says that there is no such file. */
static gboolean
same (const char *sealed, const char *now)
{
  return g_strcmp0 (sealed, now) == 0;
}

/* A seal of 0.1.0 covers neither the record, the share nor the request. The log's start and end
 * repeat most of the record, though. */
static void
check_old_record (VmctlVerification *result, const VmctlRecord *record, const Logged *logged,
                  const char *if_not)
{
  const VmctlEvent *start = logged->first[VMCTL_EVENT_START];
  const VmctlEvent *end = logged->first[VMCTL_EVENT_END];

  vmctl_seal_add_check (
      result, "record",
      start != NULL && end != NULL && same (result->digest, record->digest)
          && vmctl_value_equal (&vmctl_session_start_type, &start->start, &record->start)
          && vmctl_value_equal (&vmctl_session_end_type, &end->end, &record->end),
      "the session's record agrees with the log", if_not);
  vmctl_strv_add (&result->uncovered,
                  "the record's warnings, ports, denied hosts, hidden and refused paths and time "
                  "of end, which vmctl 0.1.0 did not seal");
  vmctl_strv_add (&result->uncovered,
                  "the list of the shared folders, which vmctl 0.1.0 did not seal");
  vmctl_strv_add (&result->uncovered,
                  "the request that a resume repeats, which vmctl 0.1.0 did not seal");
}

static void
check_record (VmctlVerification *result, const VmctlRecord *record, const Logged *logged,
              const VmctlSeal *now)
{
  const VmctlSeal *seal = &logged->first[VMCTL_EVENT_SEAL]->seal;
  const char *if_not =
      "the session's record and the log disagree: one of them was edited, or is missing";

  if (seal->record == NULL)
    {
      check_old_record (result, record, logged, if_not);
      return;
    }
  vmctl_seal_add_check (result, "record",
                        same (seal->record, now->record) && same (result->digest, record->digest),
                        "the session's record is as it was sealed", if_not);
  vmctl_seal_add_check (
      result, "plan", same (seal->share, now->share) && same (seal->spare_share, now->spare_share),
      seal->share != NULL ? "the list of the shared folders is as it was sealed"
                          : "no folders were shared",
      "the list of the shared folders, or its spare copy, has changed or is missing");
  if (record->exported && now->request == NULL)
    vmctl_strv_add (&result->uncovered,
                    "the request that a resume repeats, which an export leaves out");
  else
    vmctl_seal_add_check (result, "request", same (seal->request, now->request),
                          seal->request != NULL
                              ? "the request that a resume repeats is as it was sealed"
                              : "no request was kept for a resume",
                          "the request that a resume repeats has changed, or is missing");
}

static void
check_sealed (VmctlVerification *result, const VmctlSealed *sealed, const Logged *logged,
              const VmctlSeal *now)
{
  const VmctlSeal *seal = &logged->first[VMCTL_EVENT_SEAL]->seal;
  const VmctlEvent *image = logged->first[VMCTL_EVENT_IMAGE];
  g_autoptr (VmctlImageDigests) layers =
      !sealed->quick && sealed->image != NULL ? digest_layers (sealed->image, TRUE, NULL) : NULL;

  check_record (result, sealed->record, logged, now);
  vmctl_seal_add_check (result, "disk", seal->disk != NULL && same (seal->disk, now->disk),
                        "the session's disk is as it was sealed",
                        "the session's disk has changed, or is missing");
  vmctl_seal_add_check (result, "project", same (seal->project, now->project),
                        seal->project != NULL ? "the kept project changes are as they were sealed"
                                              : "no project changes were kept",
                        "the kept project changes have changed, or are missing");
  vmctl_seal_add_check (result, "recording", same (seal->recording, now->recording),
                        seal->recording != NULL ? "the recording is as it was sealed"
                                                : "nothing was recorded",
                        "the recording has changed, or is missing");
  if (!sealed->quick)
    vmctl_seal_add_check (
        result, "image",
        image != NULL && layers != NULL
            && vmctl_value_equal (&vmctl_image_digests_type, layers, &image->image),
        "the clean disk is the one that the session started from",
        "the clean disk has changed, or is missing");
}

VmctlVerification *
vmctl_seal_verify (const VmctlSealed *sealed, const VmctlSeal *now, GError **error)
{
  g_autofree char *log = vmctl_path (sealed->record->dir, VMCTL_LOG_NAME);
  g_auto (Logged) logged = { sealed->record->dir };
  VmctlLogChain chain = { 0 };

  if (!vmctl_log_walk (log, note_entry, &logged, &chain, error))
    return NULL;

  VmctlVerification *result =
      vmctl_verification_copy (&(VmctlVerification){ TRUE, chain.lines > 0 ? chain.digest : NULL });
  gboolean has_seal = logged.first[VMCTL_EVENT_SEAL] != NULL;
  g_autofree char *whole = g_strdup_printf (
      "each of its %" G_GUINT64_FORMAT " entries follows the one before", chain.lines);
  g_autofree char *broken = g_strdup_printf (
      "line %" G_GUINT64_FORMAT
      " does not follow the one before: the log was edited, cut or reordered there",
      chain.first_broken);

  vmctl_seal_add_check (result, "log", chain.first_broken == 0, whole, broken);
  vmctl_seal_add_check (
      result, "seal", has_seal && !logged.goes_on, "the log ends with its seal",
      has_seal ? "entries follow the seal"
      : sealed->record->digest != NULL
          ? "the log has no seal: its end was cut off"
          : "the log has no seal: vmctl was killed before the session's end, or the end was "
            "cut off");
  if (has_seal)
    check_sealed (result, sealed, &logged, now);
  if (logged.first[VMCTL_EVENT_SCREENSHOT] != NULL)
    vmctl_seal_add_check (result, "screenshots", !logged.has_changed_screenshot,
                          "the screenshots are those that were logged",
                          "a screenshot has changed, or is missing");
  vmctl_seal_check_digest (result, sealed->digest);
  return result;
}
