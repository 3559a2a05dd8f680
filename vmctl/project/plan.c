/* Answers questions about a share's plan. */
#include "project/plan.h"

#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/layout.h"
#include "project/rules.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_NAMED 8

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

static void
announce_hidden (VmctlStore *store, JsonObject *plan, const char *project)
{
  g_autoptr (VmctlRules) rules = vmctl_rules_new (plan);
  g_autoptr (GDir) dir = g_dir_open (project, 0, NULL);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autofree char *example = NULL;
  const char *name = NULL;
  guint count = 0;

  /* A start must not take longer for a huge folder. */
  for (gint64 end = g_get_monotonic_time () + 50000;
       dir != NULL && g_get_monotonic_time () < end && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = vmctl_path (VMCTL_AREA_PROJECT, name);
      g_autofree char *real = vmctl_path (project, name);
      struct stat status;

      if (vmctl_rules_secrecy (rules, path, FALSE) == VMCTL_SHOWN || lstat (real, &status) < 0
          || !vmctl_rules_hide (rules, path, status.st_mode, AT_FDCWD, real))
        continue;
      if (count++ == 0)
        example = g_shell_quote (name);
      if (count <= MAX_NAMED)
        g_string_append_printf (names, "%s%s", count > 1 ? ", " : "", name);
    }
  if (count > MAX_NAMED)
    g_string_append_printf (names, " and %u more", count - MAX_NAMED);
  if (count > 0)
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
