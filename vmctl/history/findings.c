/* Keeps a session's findings in its folder. */
#include "history/findings.h"

#include "base/files.h"
#include "config.h"
#include "evidence/activity.h"
#include "evidence/risk-files.h"
#include "model/reply.h"

#define MAX_KEPT_PLACES 5

static void
add_paths (GString *files, const GPtrArray *changes, gboolean is_disk)
{
  VMCTL_FOREACH (VmctlChange, change, changes)
    if (is_disk || change->routine == NULL || change->fold != NULL)
      {
        g_string_append (files, is_disk ? vmctl_disk_path_within (change->path) : change->path);
        g_string_append_c (files, '\0');
        if (change->from != NULL)
          g_string_append_c (g_string_append (files, change->from), '\0');
      }
}

VmctlFindings *
vmctl_findings_new (const VmctlDiff *diff, const VmctlActivity *activity, gboolean disk_waits)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  GString *files = g_string_new (NULL);

  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    add_paths (files, commit->changes, FALSE);
  add_paths (files, diff->project, FALSE);
  if (diff->disk != NULL)
    add_paths (files, diff->disk, TRUE);
  /* A search must find a session whose hosts were too many to list. */
  VMCTL_FOREACH (VmctlTraffic, traffic, activity->hosts)
    g_strv_builder_add (builder,
                        g_str_equal (traffic->host, VMCTL_FURTHER_HOSTS) ? "*" : traffic->host);

  g_auto (GStrv) hosts = g_strv_builder_end (builder);
  VmctlKeptVerdict *kept = vmctl_kept_verdict_copy (
      &(VmctlKeptVerdict){ (VmctlSessionVerdict *) &diff->verdict, VMCTL_VERSION, NULL, disk_waits,
                           hosts, (gint64) files->len });

  VMCTL_FOREACH (VmctlFinding, finding, kept->verdict->findings)
    g_ptr_array_set_size (finding->places, (int) MIN (finding->places->len, MAX_KEPT_PLACES));
  return g_memdup2 (&(VmctlFindings){ kept, g_string_free_to_bytes (files) },
                    sizeof (VmctlFindings));
}

void
vmctl_findings_free (VmctlFindings *findings)
{
  vmctl_kept_verdict_free (findings->kept);
  g_clear_pointer (&findings->files, g_bytes_unref);
  g_free (findings);
}

/* Unlike vmctl_write_file(), this doesn't make the folder of a session that was just removed, and
 * doesn't wait for the disk with a file that is new. */
static gboolean
put_file (const char *dir, const char *name, const char *bytes, gsize size)
{
  g_autofree char *path = vmctl_path (dir, name);

  return g_file_set_contents_full (
      path, size > 0 ? bytes : "", (gssize) size,
      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

void
vmctl_findings_keep (VmctlStore *store, const VmctlRecord *record, const VmctlDiff *diff,
                     const VmctlActivity *activity, gboolean disk_waits)
{
  g_autoptr (VmctlFindings) findings = vmctl_findings_new (diff, activity, disk_waits);

  findings->kept->rules = vmctl_risks_digest (store, NULL);

  g_autoptr (VmctlFindings) earlier =
      disk_waits ? vmctl_findings_load (record, findings->kept->rules, TRUE) : NULL;

  if (findings->kept->rules == NULL || earlier != NULL)
    return;

  g_autofree char *text = vmctl_value_print (&vmctl_kept_verdict_type, findings->kept);

  if (put_file (record->dir, VMCTL_SESSION_FINDINGS_FILES, g_bytes_get_data (findings->files, NULL),
                g_bytes_get_size (findings->files)))
    put_file (record->dir, VMCTL_SESSION_FINDINGS, text, strlen (text));
}

void
vmctl_findings_drop (const VmctlRecord *record)
{
  g_autofree char *path = vmctl_path (record->dir, VMCTL_SESSION_FINDINGS);

  vmctl_remove_file (path, NULL);
}

static GBytes *
map_file (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);

  return file != NULL ? g_mapped_file_get_bytes (file) : NULL;
}

static gboolean
is_whole (GBytes *files, gint64 expected)
{
  gsize size = 0;
  const char *bytes = files != NULL ? g_bytes_get_data (files, &size) : NULL;

  return files != NULL && (gint64) size == expected && (size == 0 || bytes[size - 1] == '\0');
}

VmctlFindings *
vmctl_findings_load (const VmctlRecord *record, const char *rules, gboolean with_files)
{
  g_autoptr (GBytes) text = map_file (record->dir, VMCTL_SESSION_FINDINGS);
  g_autoptr (VmctlKeptVerdict) kept =
      text != NULL && g_bytes_get_size (text) > 0 ? vmctl_value_parse (
          &vmctl_kept_verdict_type, g_bytes_get_data (text, NULL), g_bytes_get_size (text), NULL)
                                                  : NULL;

  if (kept == NULL || g_strcmp0 (kept->rules, rules) != 0
      || !g_str_equal (kept->version, VMCTL_VERSION))
    return NULL;

  g_autoptr (GBytes) files =
      with_files ? map_file (record->dir, VMCTL_SESSION_FINDINGS_FILES) : NULL;

  if (with_files && !is_whole (files, kept->files_size))
    return NULL;
  return g_memdup2 (&(VmctlFindings){ g_steal_pointer (&kept), g_steal_pointer (&files) },
                    sizeof (VmctlFindings));
}
