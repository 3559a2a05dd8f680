/* Answers questions about a share's plan. */
#include "project/plan.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/hiding.h"
#include "project/layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define MAX_NAMED 8
/* A start must not take longer for a huge project, so beyond these the notice leaves files out. */
#define NOTICE_MICROSECONDS 50000
#define MAX_SEARCHED 100
#define MAX_INDEX_SIZE (1 << 20)

gboolean
vmctl_share_has_mode (JsonObject *plan, const char *mode)
{
  return g_strcmp0 (vmctl_json_string (plan, "mode"), mode) == 0;
}

JsonObject *
vmctl_share_folder (JsonObject *plan, const char *name)
{
  JsonArray *folders = vmctl_json_array (plan, "folders");

  for (guint i = 0; folders != NULL && i < json_array_get_length (folders); i++)
    {
      JsonNode *node = json_array_get_element (folders, i);

      if (JSON_NODE_HOLDS_OBJECT (node)
          && g_strcmp0 (vmctl_json_string (json_node_get_object (node), "name"), name) == 0)
        return json_node_get_object (node);
    }
  return NULL;
}

char *
vmctl_share_translate (JsonObject *plan, const char *path, const char *from_key, const char *to_key)
{
  JsonArray *folders = vmctl_json_array (plan, "folders");

  for (guint i = 0; i < json_array_get_length (folders); i++)
    {
      g_autofree char *from =
          vmctl_json_dup_bytes (json_array_get_object_element (folders, i), from_key);
      g_autofree char *to =
          vmctl_json_dup_bytes (json_array_get_object_element (folders, i), to_key);

      if (vmctl_path_within (path, from))
        return g_strconcat (to, path + strlen (from), NULL);
    }
  return NULL;
}

/* Not the device, whose number can change. The time of birth tells a reused inode number. */
char *
vmctl_folder_identity (int fd)
{
  struct statx status = { 0 };

  statx (fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
  if (!(status.stx_mask & STATX_BTIME))
    status.stx_btime = (struct statx_timestamp){ 0 };
  return g_strdup_printf ("%llu-%lld.%u", status.stx_ino, status.stx_btime.tv_sec,
                          status.stx_btime.tv_nsec);
}

int
vmctl_share_open_folder (JsonObject *folder)
{
  g_autofree char *host = vmctl_json_dup_bytes (folder, "host");
  vmctl_autofd int fd = host != NULL ? vmctl_open_real_dir (host) : -1;
  g_autofree char *identity = vmctl_folder_identity (fd);

  return fd >= 0 && g_strcmp0 (identity, vmctl_json_string (folder, "identity")) == 0
             ? g_steal_fd (&fd)
             : -1;
}

static char *
relative_to (const char *folder, const char *path)
{
  g_autofree char *common = g_strdup (folder);
  GString *way = g_string_new (NULL);

  while (!vmctl_path_within (path, common) && strchr (common, '/') != NULL)
    {
      *strrchr (common, '/') = '\0';
      g_string_append (way, way->len > 0 ? "/.." : "..");
    }
  return g_string_free (
      g_string_append (way, vmctl_path_within (path, common) ? path + strlen (common) : path),
      FALSE);
}

char *
vmctl_share_show_path (JsonObject *plan, const char *path)
{
  g_autofree char *area = g_strndup (path, strcspn (path, "/"));
  const char *rest = path + strlen (area);

  if (g_str_equal (area, VMCTL_AREA_PROJECT))
    return g_strdup (*rest != '\0' ? rest + 1 : ".");

  g_autofree char *host = vmctl_json_dup_bytes (vmctl_share_folder (plan, area), "host");

  g_autofree char *project = vmctl_json_dup_bytes (plan, "project");
  g_autofree char *whole = g_strconcat (host != NULL ? host : area, rest, NULL);

  return project != NULL && g_str_equal (area, VMCTL_AREA_REPOSITORY) ? relative_to (project, whole)
                                                                      : g_steal_pointer (&whole);
}

/* The names of the hidden files at the project's top. */
static GPtrArray *
list_hidden (JsonObject *plan, DIR *dir)
{
  g_autoptr (VmctlRules) rules = vmctl_rules_new (plan);
  g_autoptr (VmctlTracked) tracked = vmctl_tracked_new (plan, NULL);
  g_autoptr (VmctlHiding) hiding = vmctl_hiding_new (plan, NULL);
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

      /* The index last, since most starts then don't read it. */
      if (reason != VMCTL_SHOWN
          && !((reason & VMCTL_UNLESS_TRACKED) && vmctl_tracked_has (tracked, path)))
        g_ptr_array_add (names, g_strdup (entry->d_name));
    }
  return names;
}

static void
announce_hidden (VmctlStore *store, JsonObject *plan, const char *project)
{
  DIR *dir = opendir (project);

  if (dir == NULL)
    return;

  g_autoptr (GPtrArray) hidden = list_hidden (plan, dir);
  g_autoptr (GString) names = g_string_new (NULL);
  guint count = hidden->len;

  closedir (dir);
  if (count == 0)
    return;

  g_autofree char *example = g_shell_quote (hidden->pdata[0]);

  for (guint i = 0; i < MIN (count, MAX_NAMED); i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", (char *) hidden->pdata[i]);
  if (count > MAX_NAMED)
    g_string_append_printf (names, " and %u more", count - MAX_NAMED);
  vmctl_notice (&store->progress, "hidden from the guest: %s; --unhide %s shows %s", names->str,
                example, count > 1 ? "the first" : "it");
}

void
vmctl_share_announce (VmctlStore *store, JsonObject *plan)
{
  g_autofree char *project = vmctl_json_dup_bytes (plan, "project");
  g_autofree char *repository =
      vmctl_json_dup_bytes (vmctl_share_folder (plan, VMCTL_AREA_REPOSITORY), "host");
  g_autofree char *objection = vmctl_json_dup_bytes (plan, "unshared_repository");

  if (project != NULL)
    announce_hidden (store, plan, project);
  if (repository != NULL)
    vmctl_notice (&store->progress, "also sharing %s, this checkout's repository", repository);
  if (objection != NULL)
    vmctl_notice (&store->progress, "git won't work in the guest: %s", objection);
}
