/* The folders that a guest has ever been able to write. Each has two files in the store: one named
 * after its path, and one after its identity, which follows it through a rename. So a question
 * costs the same however long the list is. */
#include "project/ever-shared.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/layout.h"
#include "project/rules.h"
#include "project/stored-share.h"

#define FOLDER "shared"
#define COMPLETE "complete"

/* Without a time of birth, an identity is only an inode's number, which other folders get too. */
static gboolean
is_telling (const char *identity)
{
  return *identity != '\0' && !g_str_has_suffix (identity, "-0.0");
}

static char *
find_mark (VmctlStore *store, const char *key)
{
  g_autofree char *name = vmctl_digest (key, strlen (key));

  return vmctl_path (store->data, FOLDER, name);
}

static gboolean
has_mark (VmctlStore *store, const char *key)
{
  g_autofree char *path = find_mark (store, key);

  return access (path, F_OK) == 0;
}

static gboolean
put_mark (VmctlStore *store, const char *key, const char *text, GError **error)
{
  g_autofree char *path = find_mark (store, key);

  return access (path, F_OK) == 0 || vmctl_write_file (path, text, -1, error);
}

gboolean
vmctl_ever_shared_add (VmctlStore *store, const VmctlShare *share, GError **error)
{
  for (const char *const *name = VMCTL_ARGV (VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY);
       *name != NULL && share->mode != VMCTL_SHARE_RO; name++)
    {
      const VmctlArea *area = vmctl_share_find_area (share, *name);

      if (area != NULL
          && (!put_mark (store, area->host, area->host, error)
              || (is_telling (area->identity)
                  && !put_mark (store, area->identity, area->host, error))))
        return FALSE;
    }
  return TRUE;
}

void
vmctl_ever_shared_catch_up (VmctlStore *store)
{
  g_autofree char *sessions = vmctl_path (store->data, "sessions");
  g_auto (GStrv) ids = has_mark (store, COMPLETE) ? NULL : vmctl_list_dir (sessions, "");
  gboolean is_complete = ids != NULL && *ids != NULL;

  for (GStrv id = ids; id != NULL && *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      g_autoptr (VmctlShare) share = vmctl_share_load (dir, NULL, NULL);

      is_complete &= share == NULL || vmctl_ever_shared_add (store, share, NULL);
    }
  if (is_complete)
    put_mark (store, COMPLETE, COMPLETE, NULL);
}

char *
vmctl_ever_shared_find (VmctlStore *store, const char *folder)
{
  g_autofree char *step = g_strdup (folder);
  char *outermost = NULL;

  for (; *step != '\0'; vmctl_path_go_up (step))
    {
      vmctl_autofd int fd = vmctl_open_real_dir (step);
      g_autofree char *identity = vmctl_folder_identity (fd);

      if (has_mark (store, step) || (is_telling (identity) && has_mark (store, identity)))
        {
          g_free (outermost);
          outermost = g_strdup (step);
        }
    }
  return outermost;
}
