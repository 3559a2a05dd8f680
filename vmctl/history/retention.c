/* How long sessions are kept. */
#include "history/retention.h"

#include "agent/overlay.h"
#include "base/error.h"
#include "base/files.h"
#include "settings/mandate-file.h"

#include <sys/stat.h>

static gboolean
read_limit (const VmctlRequirement *requirement,
            gboolean (*parse) (const char *, gint64 *, GError **), gint64 *limit, GError **error)
{
  if (requirement == NULL)
    return TRUE;
  if (!parse (*requirement->values, limit, error))
    {
      g_prefix_error (error, "%s: ", requirement->source);
      return vmctl_mandate_blame (error);
    }
  *limit = *limit != 0 ? *limit : G_MAXINT64;
  return TRUE;
}

VmctlRetention *
vmctl_retention_load (VmctlStore *store, GError **error)
{
  g_autoptr (VmctlMandateFile) file = vmctl_mandate_file_load (error);

  if (file == NULL)
    return NULL;

  const VmctlRequirement *age = vmctl_mandate_file_find (file, "retention");
  VmctlRetention retention = { store, .size = VMCTL_KEEP_AS_SET, .logger = file->log };

  if (!read_limit (age, vmctl_parse_time, &retention.least_age, error)
      || !read_limit (vmctl_mandate_file_find (file, "retention-size"), vmctl_parse_size,
                      &retention.size, error))
    return NULL;
  retention.age_source = age != NULL ? g_strdup (age->source) : NULL;
  return g_memdup2 (&retention, sizeof retention);
}

void
vmctl_retention_free (VmctlRetention *retention)
{
  g_autofree char *loss =
      retention->forwarder != NULL ? vmctl_forwarder_flush (retention->forwarder) : NULL;

  if (loss != NULL)
    vmctl_notice (&retention->store->progress, "%s", loss);
  g_clear_pointer (&retention->forwarder, vmctl_forwarder_free);
  g_free (retention->age_source);
  g_free (retention);
}

/* In a setting, 0 is no limit. */
static gint64
get_limit (const VmctlOverlay *config, gsize offset, gint64 fallback)
{
  const VmctlSetting *setting =
      config != NULL
          ? vmctl_settings_get (config->settings, G_STRUCT_MEMBER_P (&config->spec, offset))
          : NULL;

  if (setting == NULL || setting->source == NULL)
    return fallback;
  return setting->number != 0 ? setting->number : G_MAXINT64;
}

gboolean
vmctl_retention_settle (const VmctlRetention *retention, gint64 *max_age, gint64 *max_size,
                        GError **error)
{
  g_autofree char *path = vmctl_path (retention->store->config, "config.yaml");
  g_autoptr (VmctlOverlay) config = NULL;

  if (retention->size != VMCTL_KEEP_AS_SET)
    *max_size = retention->size;
  if (*max_age == VMCTL_KEEP_AS_SET && retention->least_age > 0)
    *max_age = retention->least_age;
  if (*max_age != VMCTL_KEEP_AS_SET && *max_size != VMCTL_KEEP_AS_SET)
    return TRUE;
  /* A fault in the file must not bring back the defaults, which may remove more. */
  if (g_file_test (path, G_FILE_TEST_EXISTS)
      && ((config = vmctl_overlay_load (path, VMCTL_IN_CONFIG, error)) == NULL
          || !vmctl_settings_check (config->settings, error)))
    return FALSE;
  if (*max_age == VMCTL_KEEP_AS_SET)
    *max_age = get_limit (config, offsetof (VmctlSpec, retention), VMCTL_KEEP_SECONDS);
  if (*max_size == VMCTL_KEEP_AS_SET)
    *max_size = get_limit (config, offsetof (VmctlSpec, retention_size), VMCTL_KEEP_BYTES);
  return TRUE;
}

/* A session that has crashed has no time of its end, but was alive until its log was last written.
 */
gint64
vmctl_retention_age (const VmctlRecord *record)
{
  g_autoptr (GDateTime) ended =
      record->ended != NULL ? g_date_time_new_from_iso8601 (record->ended, NULL) : NULL;
  g_autofree char *log = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  struct stat status;

  if (ended != NULL)
    return time (NULL) - g_date_time_to_unix (ended);
  return stat (log, &status) == 0 || stat (record->dir, &status) == 0
             ? time (NULL) - status.st_mtime
             : 0;
}

gboolean
vmctl_retention_check (const VmctlRetention *retention, const VmctlRecord *record, GError **error)
{
  if (retention->least_age == 0 || vmctl_retention_age (record) >= retention->least_age)
    return TRUE;

  g_autofree char *period = vmctl_format_time (retention->least_age);
  gboolean has_end = retention->least_age != G_MAXINT64;

  return vmctl_fail (error, PERMISSION_DENIED,
                     VMCTL_MANDATE_NAME " keeps session %s for %s%s (%s)\nOnly the computer's "
                                        "administrator can change that.",
                     record->start.settings.name, has_end ? period : "ever",
                     has_end ? " after its end" : "", retention->age_source);
}
