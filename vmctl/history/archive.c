/* Writes and unpacks exports, with tar in a jail. An export may come from anyone. */
#include "history/archive.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "history/redacted.h"
#include "history/stored.h"
#include "project/layout.h"
#include "sandbox/jail.h"
#include "store/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define LEAST_FREE VMCTL_GIB

/* Begins the name of each file of history/findings.h. They are a cache, which no seal covers. */
#define FINDINGS "findings"

/* The guestfs engine needs a layer's kernel, but no reader needs a snapshot's memory. */
#define LAYER_FILES "layer.json", VMCTL_LAYER_DISK, "kernel"

static VmctlJail *
new_tar_jail (const char *label, GError **error)
{
  g_autofree char *zstd = vmctl_find_program ("zstd", "zstd", error);
  VmctlJail *jail = zstd != NULL ? vmctl_jail_new (label) : NULL;

  if (jail != NULL)
    vmctl_jail_add (jail, "--setenv", "PATH", "/usr/bin:/bin", "--setenv", "ZSTD_NBTHREADS", "0",
                    NULL);
  return jail;
}

static gboolean
pack_full (VmctlEvidence *evidence, int output, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) jail = new_tar_jail ("packing the export", error);
  g_autofree char *session = vmctl_path ("/export/sessions", evidence->record->start.id);
  g_autofree char *left_out = g_strdup_printf (
      "sessions/*/" VMCTL_SESSION_REQUEST "\nsessions/*/" VMCTL_SESSION_CACHE
      "\nsessions/*/" VMCTL_SHARE_SOCKET "\nsessions/*/" VMCTL_SHARE_HELD_LOCK
      "\nsessions/*/lock\nsessions/*/%s\nsessions/*/%s\nsessions/*/%s\nsessions/*/%s/%s\n"
      "sessions/*/" FINDINGS "*\n"
      "sessions/*/" VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_PRIVATE "*\n",
      VMCTL_SESSION_SOCKET, VMCTL_SHARE_COPY, VMCTL_SHARE_HELD, VMCTL_SHARE_JOURNAL,
      VMCTL_JOURNAL_REPLACED);

  if (jail == NULL)
    return FALSE;
  vmctl_step (&evidence->store->progress, "Packing the session and the disks below it");
  vmctl_jail_add (jail, "--ro-bind", evidence->record->dir, session, "--dir", "/export/layers",
                  NULL);
  for (VmctlLayer *layer = evidence->image; layer != NULL; layer = layer->parent)
    for (const char *const *name = VMCTL_ARGV (LAYER_FILES); *name != NULL; name++)
      {
        g_autofree char *file = vmctl_layer_file (layer, *name);
        g_autofree char *inside = vmctl_path ("/export/layers", layer->id, *name);

        vmctl_jail_add (jail, "--ro-bind-try", file, inside, NULL);
      }
  /* A review's copy, and what an undo replaced, are the user's files and no evidence. */
  vmctl_jail_add_file (jail, "/left-out", left_out, -1);
  vmctl_jail_set_stdout (jail, output);
  return vmctl_jail_start (jail,
                           VMCTL_ARGV ("/bin/tar", "-c", "--zstd", "--sparse", "--numeric-owner",
                                       "--exclude-from=/left-out", "-C", "/export", "sessions",
                                       "layers"),
                           error)
         && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error);
}

static gboolean
pack_redacted (VmctlStore *store, VmctlEvidence *evidence, int output, GCancellable *cancellable,
               GError **error)
{
  g_autoptr (VmctlJail) jail = new_tar_jail ("packing the export", error);
  g_autoptr (VmctlScratch) copy = jail != NULL ? vmctl_scratch_new (store, NULL, error) : NULL;
  g_autofree char *session = vmctl_path ("/export/sessions", evidence->record->start.id);

  if (copy == NULL || !vmctl_redacted_write (evidence, store, copy->path, cancellable, error))
    return FALSE;
  vmctl_jail_add (jail, "--ro-bind", copy->path, session, NULL);
  vmctl_jail_set_stdout (jail, output);
  return vmctl_jail_start (jail,
                           VMCTL_ARGV ("/bin/tar", "-c", "--zstd", "--numeric-owner",
                                       "--mode=go=", "-C", "/export", "sessions"),
                           error)
         && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error);
}

gboolean
vmctl_archive_write (VmctlStore *store, VmctlEvidence *evidence, gboolean full, const char *path,
                     GCancellable *cancellable, GError **error)
{
  GStatBuf status;

  if (!vmctl_evidence_check_ended (evidence, "be exported", error)
      || !vmctl_redacted_refuse (evidence, "evidence to export anew", error)
      || (full && !vmctl_session_check_stored (evidence->record, error)))
    return FALSE;
  if (g_stat (path, &status) == 0 && !S_ISREG (status.st_mode))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "%s is not a file\nName the file to write, such as session.tar.zst.", path);

  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (evidence->store, folder, error);

  if (stage == NULL)
    return FALSE;

  g_autofree char *unfinished = vmctl_path (stage->path, "export");
  vmctl_autofd int output = open (unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (output < 0)
    return vmctl_fail_errno (error, "can't write %s", path);

  gboolean written = (full ? pack_full (evidence, output, cancellable, error)
                           : pack_redacted (store, evidence, output, cancellable, error))
                     && ((fsync (output) == 0 && g_rename (unfinished, path) == 0)
                         || vmctl_fail_errno (error, "can't write %s", path));

  vmctl_step_done (&evidence->store->progress);
  return written;
}

static gboolean
extract (int input, const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) jail = new_tar_jail ("unpacking it", error);

  if (jail == NULL)
    return FALSE;
  vmctl_jail_add (jail, "--bind", dir, "/export", NULL);
  vmctl_jail_set_stdin (jail, input);
  if (!vmctl_jail_start (jail, VMCTL_ARGV ("/bin/tar", "-x", "--zstd", "-C", "/export"), error))
    return FALSE;
  /* A small file can unpack to any size. */
  while (!vmctl_wait_readable (vmctl_jail_get_exit_fd (jail),
                               g_get_monotonic_time () + G_USEC_PER_SEC / 4, cancellable, NULL)
         && !g_cancellable_is_cancelled (cancellable))
    if (vmctl_free_space (dir) < LEAST_FREE)
      return vmctl_fail (error, NO_SPACE, "there is not enough space to unpack it in %s", dir);
  return vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error);
}

static gboolean
has_type (const char *path, mode_t type)
{
  GStatBuf status;

  return g_lstat (path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* Whether @dir holds only regular files, and perhaps a @folder of more. Unless @names is NULL, the
 * files must have those names. A link would make the host read or bind one of the user's own files,
 * and a ready-made appliance would let the export's author choose the findings. */
static gboolean
is_plain (const char *dir, const char *const *names, const char *folder)
{
  g_autoptr (GDir) entries = has_type (dir, S_IFDIR) ? g_dir_open (dir, 0, NULL) : NULL;

  for (const char *name = NULL; entries != NULL && (name = g_dir_read_name (entries)) != NULL;)
    {
      g_autofree char *path = vmctl_path (dir, name);

      if (g_strcmp0 (name, folder) == 0
              ? !is_plain (path, NULL, NULL)
              : !has_type (path, S_IFREG) || (names != NULL && !g_strv_contains (names, name)))
        return FALSE;
    }
  return entries != NULL;
}

/* The names of the folders in @data/@kind; NULL unless each passes is_plain(). */
static GStrv
check_folders (const char *data, const char *kind, const char *const *names, const char *folder)
{
  g_autofree char *top = vmctl_path (data, kind);
  g_auto (GStrv) ids = has_type (top, S_IFDIR) ? vmctl_list_dir (top, "") : NULL;

  for (GStrv id = ids; id != NULL && *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (top, *id);

      if (!vmctl_check_name (kind, *id, NULL) || !is_plain (dir, names, folder))
        return NULL;
    }
  return g_steal_pointer (&ids);
}

/* Findings are worked out anew, by the reader's own rules. */
static gboolean
remove_findings (const char *dir, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, *name);

      if (g_str_has_prefix (*name, FINDINGS) && !vmctl_remove_file (path, error))
        return FALSE;
    }
  return TRUE;
}

static VmctlRecord *
load_unpacked (VmctlStore *store, GError **error)
{
  g_auto (GStrv) sessions = check_folders (store->data, "sessions", NULL, VMCTL_SHARE_JOURNAL);
  g_auto (GStrv) layers = check_folders (store->data, "layers", VMCTL_ARGV (LAYER_FILES), NULL);
  g_auto (GStrv) top = vmctl_list_dir (store->data, "");

  if (sessions == NULL || g_strv_length (sessions) != 1
      || g_strv_length (top) != 1u + (layers != NULL))
    return vmctl_fail_null (error, INVALID_DATA,
                            "it holds something that vmctl never puts in an export");

  g_autoptr (VmctlRecord) record = vmctl_session_load (store, sessions[0], error);

  if (record == NULL || !remove_findings (record->dir, error))
    return NULL;
  if (!vmctl_check_name ("session", record->start.settings.name, NULL))
    return vmctl_fail_null (error, INVALID_DATA, "its session's record is damaged");
  record->exported = TRUE;
  return g_steal_pointer (&record);
}

VmctlRecord *
vmctl_archive_unpack (VmctlStore *store, const char *path, VmctlScratch **unpacked,
                      GCancellable *cancellable, GError **error)
{
  vmctl_autofd int input = open (path, O_RDONLY | O_CLOEXEC);

  if (input < 0)
    return vmctl_fail_errno_null (error, "can't read %s", path);
  if ((*unpacked = vmctl_scratch_new (store, NULL, error)) == NULL)
    return NULL;
  g_free (store->data);
  store->data = g_strdup ((*unpacked)->path);

  VmctlRecord *record =
      extract (input, store->data, cancellable, error) ? load_unpacked (store, error) : NULL;

  if (record != NULL)
    return record;
  g_prefix_error (error, "can't read the export %s: ", path);
  vmctl_error_append (error, "`vmctl session export` writes one.");
  return NULL;
}
