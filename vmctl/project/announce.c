/* Tells the user, at a start, what is hidden and what else is shared. */
#include "project/announce.h"

#include "base/files.h"
#include "project/areas.h"
#include "project/hiding.h"
#include "project/layout.h"
#include "project/mixed/nearby.h"
#include "project/repository.h"

#include <dirent.h>
#include <fcntl.h>

#define MAX_NAMED 8
/* A start must not take longer for a huge project, so beyond these the notice leaves files out. */
#define NOTICE_MICROSECONDS 50000
#define MAX_SEARCHED 100
#define MAX_INDEX_SIZE (1 << 20)

/* The names of the hidden files at the project's top. Those that git tracks go to @committed. */
static GPtrArray *
list_hidden (const VmctlShare *share, DIR *dir, GPtrArray *committed)
{
  g_autoptr (VmctlRules) rules = vmctl_rules_new (share);
  g_autoptr (VmctlTracked) tracked = vmctl_tracked_new (share, NULL);
  g_autoptr (VmctlHiding) hiding = vmctl_hiding_new (share, NULL);
  g_autoptr (VmctlHiding) with_git = vmctl_hiding_new (share, tracked);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  const struct dirent *entry = NULL;
  guint searched = 0;

  vmctl_tracked_limit (tracked, MAX_INDEX_SIZE);
  for (gint64 end = g_get_monotonic_time () + NOTICE_MICROSECONDS;
       g_get_monotonic_time () < end && (entry = readdir (dir)) != NULL;)
    {
      g_autofree char *path = vmctl_path (VMCTL_AREA_PROJECT, entry->d_name);
      struct stat status;
      VmctlSecrecy secrecy = vmctl_rules_secrecy (rules, path, entry->d_type == DT_DIR);

      if (secrecy == VMCTL_SHOWN || entry->d_name[strspn (entry->d_name, ".")] == '\0'
          || (secrecy == VMCTL_HIDDEN_IF_KEY && ++searched > MAX_SEARCHED)
          || fstatat (dirfd (dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        continue;

      VmctlState file = { .mode = status.st_mode, .inode = status.st_ino, .size = status.st_size };
      VmctlSecrecy reason =
          vmctl_hiding_decide (hiding, vmctl_rules_secrecy (rules, path, S_ISDIR (file.mode)), path,
                               &file, dirfd (dir), entry->d_name);

      /* Git's index is asked last, so that most starts need not read it. */
      const VmctlTrackedFile *in_git =
          reason != VMCTL_SHOWN ? vmctl_tracked_find (tracked, path) : NULL;
      gboolean is_by_name = reason != VMCTL_SHOWN && !(reason & VMCTL_UNLESS_TRACKED);

      if (in_git != NULL && in_git->now.mode != 0)
        {
          if (is_by_name
              || vmctl_hiding_decide (with_git, reason, path, &file, dirfd (dir), entry->d_name))
            g_ptr_array_add (committed, g_strdup (entry->d_name));
        }
      else if (is_by_name && S_ISDIR (file.mode) && vmctl_tracked_has_folder (tracked, path))
        g_ptr_array_add (committed, g_strdup (entry->d_name));
      else if (is_by_name || (reason != VMCTL_SHOWN && !vmctl_tracked_is_over_limit (tracked)))
        g_ptr_array_add (names, g_strdup (entry->d_name));
    }
  return names;
}

static char *
join_names (char *const *names, guint count)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < MIN (count, MAX_NAMED); i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", names[i]);
  if (count > MAX_NAMED)
    g_string_append_printf (text, " and %u more", count - MAX_NAMED);
  return g_string_free (text, FALSE);
}

static void
announce_hidden (VmctlStore *store, const VmctlShare *share)
{
  DIR *dir = share->project != NULL ? opendir (share->project) : NULL;

  if (dir == NULL)
    return;

  g_autoptr (GPtrArray) committed = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) hidden = list_hidden (share, dir, committed);
  g_autofree char *tracked = join_names ((char *const *) committed->pdata, committed->len);
  guint count = hidden->len;

  closedir (dir);
  if (committed->len > 0)
    vmctl_notice (&store->progress,
                  "the guest gets the committed version of %s, since it can read that from git; "
                  "your unstaged changes stay hidden",
                  tracked);
  if (count == 0)
    return;

  g_autofree char *example = g_shell_quote (hidden->pdata[0]);
  g_autofree char *names = join_names ((char *const *) hidden->pdata, count);

  vmctl_notice (&store->progress, "hidden from the guest: %s; --unhide %s shows %s", names, example,
                count > 1 ? "the first" : "it");
}

static void
announce_bound (VmctlStore *store, GStrv folders)
{
  guint count = folders != NULL ? g_strv_length (folders) : 0;

  if (count == 0)
    return;

  g_autofree char *names = join_names (folders, count);
  g_autofree char *example = g_shell_quote (folders[0]);

  vmctl_notice (&store->progress,
                "the guest has its own %s, empty at first, since such a folder works for one "
                "toolchain only; --cache %s keeps the guest's, and --unprivate %s shares yours",
                names, example, example);
}

static void
announce_mixed (VmctlStore *store, const VmctlShare *share)
{
  g_autoptr (GPtrArray) files = vmctl_nearby_list (share);
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);

  VMCTL_FOREACH (const VmctlNearbyFile, file, files)
    g_ptr_array_add (entries, vmctl_nearby_describe (file));
  if (files->len == 0)
    return;

  g_autofree char *names = join_names ((GStrv) entries->pdata, entries->len);
  g_autofree char *example = g_shell_quote (((VmctlNearbyFile *) files->pdata[0])->path);

  vmctl_notice (&store->progress,
                "the guest gets these without your tokens, unless they are committed: %s; --unhide "
                "%s shows %s whole",
                names, example, files->len > 1 ? "the first" : "it");
}

static void
announce_repository_above (VmctlStore *store, const char *project)
{
  g_autofree char *top = project != NULL ? vmctl_repository_find_top (store, project) : NULL;

  if (top != NULL && !g_str_equal (top, project))
    vmctl_notice (&store->progress,
                  "git won't work in the guest, since this folder is only a part of the repository "
                  "%s; --repo shares all of it",
                  top);
}

void
vmctl_share_announce (VmctlStore *store, const VmctlShare *share)
{
  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);

  announce_hidden (store, share);
  announce_mixed (store, share);
  announce_bound (store, share->bound);
  announce_repository_above (store, share->project);
  if (repository != NULL)
    vmctl_notice (&store->progress, "also sharing %s, this checkout's repository",
                  repository->host);
  if (share->unshared_repository != NULL)
    vmctl_notice (&store->progress, "git won't work in the guest: %s", share->unshared_repository);
}
