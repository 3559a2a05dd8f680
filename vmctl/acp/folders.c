/* Translates paths and ids between the editor and an agent. */
#include "acp/folders.h"

#include "project/rules.h"

#include <libgen.h>
#include <sys/stat.h>

#define TAG_LENGTH 16
#define MAX_ID_LENGTH 256
/* For an agent with no project. Every guest has it, whoever its user is. */
#define NO_PROJECT "/tmp"

static char *
resolve (const char *path)
{
  char *real = realpath (path, NULL);

  return real != NULL ? real : g_canonicalize_filename (path, NULL);
}

VmctlAcpFolders *
vmctl_acp_folders_new (const char *opened, const char *fixed)
{
  VmctlAcpFolders *folders = g_new0 (VmctlAcpFolders, 1);

  folders->opened = g_canonicalize_filename (opened, NULL);
  folders->real = resolve (fixed != NULL ? fixed : opened);

  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, folders->real, -1);

  folders->tag = g_strdup_printf ("%.*s-", TAG_LENGTH, digest);
  return folders;
}

/* With --repo the project is above the folder, and with --worktree beside it. */
void
vmctl_acp_folders_set_project (VmctlAcpFolders *folders, const char *project)
{
  folders->project = g_strdup (project);
  folders->guest = g_strdup (project == NULL                              ? NO_PROJECT
                             : vmctl_path_within (folders->real, project) ? folders->real
                                                                          : project);
}

void
vmctl_acp_folders_free (VmctlAcpFolders *folders)
{
  g_free (folders->opened);
  g_free (folders->real);
  g_free (folders->tag);
  g_free (folders->project);
  g_free (folders->guest);
  g_free (folders);
}

/* A file that is yet to be made is judged by the nearest folder that exists. */
static gboolean
leads_into (const char *path, const char *project)
{
  g_autofree char *copy = g_strdup (path);
  char *existing = copy;
  struct stat status;

  while (lstat (existing, &status) < 0 && strlen (existing) > 1)
    existing = dirname (existing);

  g_autofree char *real = realpath (existing, NULL);

  return real != NULL && vmctl_path_within (real, project);
}

char *
vmctl_acp_path_for_editor (const VmctlAcpFolders *folders, const char *path)
{
  g_autofree char *whole = folders->project != NULL && strlen (path) < PATH_MAX
                               ? g_canonicalize_filename (path, folders->guest)
                               : NULL;

  if (whole == NULL || !vmctl_path_within (whole, folders->project)
      || !leads_into (whole, folders->project))
    return NULL;

  g_autofree char *opened = resolve (folders->opened);

  return g_str_equal (opened, folders->guest) && vmctl_path_within (whole, opened)
             ? g_strconcat (folders->opened, whole + strlen (opened), NULL)
             : g_steal_pointer (&whole);
}

/* An editor may fetch a web address by itself, and take commands at any other scheme. */
char *
vmctl_acp_uri_for_editor (const VmctlAcpFolders *folders, const char *uri)
{
  g_autofree char *plain = g_strndup (uri, strcspn (uri, "?#"));
  g_autofree char *path = g_filename_from_uri (plain, NULL, NULL);
  g_autofree char *shown = path != NULL ? vmctl_acp_path_for_editor (folders, path) : NULL;

  return shown != NULL ? g_filename_to_uri (shown, NULL, NULL) : NULL;
}

char *
vmctl_acp_uri_for_agent (const VmctlAcpFolders *folders, const char *uri)
{
  gsize length = strcspn (uri, "?#");
  g_autofree char *plain = g_strndup (uri, length);
  g_autofree char *path = g_filename_from_uri (plain, NULL, NULL);

  if (path == NULL || folders->project == NULL || vmctl_path_within (path, folders->project)
      || !vmctl_path_within (path, folders->opened))
    return g_strdup (uri);

  g_autofree char *moved = g_build_filename (folders->guest, path + strlen (folders->opened), NULL);
  g_autofree char *written = g_filename_to_uri (moved, NULL, NULL);

  return g_strconcat (written, uri + length, NULL);
}

/* Escaped, since an editor may make a file's name of it. */
char *
vmctl_acp_session_for_editor (const VmctlAcpFolders *folders, const char *id)
{
  g_autofree char *escaped =
      strlen (id) <= MAX_ID_LENGTH ? g_uri_escape_string (id, NULL, FALSE) : NULL;

  return escaped != NULL ? g_strconcat (folders->tag, escaped, NULL) : NULL;
}

char *
vmctl_acp_session_for_agent (const VmctlAcpFolders *folders, const char *id)
{
  return id != NULL && g_str_has_prefix (id, folders->tag)
             ? g_uri_unescape_string (id + strlen (folders->tag), NULL)
             : NULL;
}
