/* Works out a share's plan. */
#include "project/planner.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "project/folder.h"
#include "project/hiding.h"
#include "project/layout.h"
#include "project/own-files.h"
#include "project/plan.h"
#include "project/repository.h"
#include "project/rules.h"
#include "settings/commas.h"

#include <glob.h>
#include <sys/stat.h>

static const VmctlKey rule_keys[] = {
  { "secrets", VMCTL_KEY_PATTERNS },      { "keys", VMCTL_KEY_PATTERNS },
  { "credentials", VMCTL_KEY_PATTERNS },  { "credential-folders", VMCTL_KEY_PATTERNS },
  { "key-formats", VMCTL_KEY_LIST },      { "fixtures", VMCTL_KEY_PATTERNS },
  { "dependencies", VMCTL_KEY_PATTERNS }, { "not-secrets", VMCTL_KEY_PATTERNS },
  { "git-writable", VMCTL_KEY_PATTERNS }, { "git-protected", VMCTL_KEY_PATTERNS },
  { "git-hooks", VMCTL_KEY_PATTERNS },    { NULL },
};

gboolean
vmctl_check_share_mode (const char *mode, GError **error)
{
  return g_strv_contains (VMCTL_ARGV ("live", "review", "ro", "none"), mode)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a way to share\nUse live, review, ro or none.", mode);
}

gboolean
vmctl_check_project_pattern (const char *pattern, GError **error)
{
  g_autofree char *framed = g_strconcat ("/", pattern, "/", NULL);

  return (pattern[strspn (pattern, "./")] != '\0' && strstr (framed, "/../") == NULL)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' names nothing inside the project\nGive a path or a pattern below its "
                        "top, like build or 'config/*.json'.",
                        pattern);
}

static void
add_folder (JsonObject *plan, const char *name, const char *host, const char *guest)
{
  JsonObject *folder = vmctl_json_new ("name", name);
  vmctl_autofd int fd = vmctl_open_real_dir (host);
  g_autofree char *identity = vmctl_folder_identity (fd);

  vmctl_json_set_bytes (folder, "host", host);
  vmctl_json_set_bytes (folder, "guest", guest);
  json_object_set_string_member (folder, "identity", identity);
  json_array_add_object_element (vmctl_json_array (plan, "folders"), folder);
}

static gboolean
load_rule_file (VmctlSettings *rules, const char *path, GError **error)
{
  g_autofree char *text = vmctl_read_text (path, error);

  return text != NULL && vmctl_settings_load (rules, text, path, error);
}

static gboolean
check_key_formats (VmctlSettings *rules, const char *origin, GError **error)
{
  g_auto (GStrv) formats = vmctl_settings_list (rules, "key-formats");

  for (GStrv format = formats; *format != NULL; format++)
    {
      g_autoptr (GError) failure = NULL;
      g_autoptr (GRegex) compiled = vmctl_hiding_compile_format (*format, 0, &failure);

      if (compiled == NULL)
        return vmctl_fail (error, INVALID_DATA, "%s: key-formats: %s\nCorrect the pattern.", origin,
                           failure->message);
    }
  return TRUE;
}

static gboolean
add_rules (VmctlStore *store, JsonObject *plan, GError **error)
{
  g_autoptr (VmctlSettings) rules = vmctl_settings_new (rule_keys);
  g_autofree char *built_in = vmctl_data_path ("share/project.yaml");
  g_autofree char *own = vmctl_path (store->config, "project.yaml");

  if (!load_rule_file (rules, built_in, error)
      || (g_file_test (own, G_FILE_TEST_EXISTS)
          && !(load_rule_file (rules, own, error) && check_key_formats (rules, own, error))))
    return FALSE;
  for (const VmctlKey *key = rule_keys; key->name != NULL; key++)
    {
      g_auto (GStrv) list = vmctl_settings_list (rules, key->name);

      vmctl_json_set_strv (plan, key->name, (const char *const *) list);
    }
  return TRUE;
}

/* As a shell completes it, "./x" or the whole path, it means that one path from the top. */
static GStrv
list_patterns (VmctlSettings *settings, const char *key, const char *project)
{
  GStrv patterns = vmctl_settings_list (settings, key);

  for (GStrv pattern = patterns; *pattern != NULL; pattern++)
    {
      g_autofree char *given = *pattern;
      gsize skipped = g_str_has_prefix (given, "./") ? 1 : 0;

      if (project != NULL && vmctl_path_within (given, project))
        skipped = strlen (project);
      *pattern = g_strdup (given + skipped);
    }
  return patterns;
}

/* The view makes up the last name, but the folders above it must be real. */
static gboolean
check_mount_point (const char *project, const char *relative, const char *flag, GError **error)
{
  g_autofree char *path = vmctl_path (project, relative);
  g_autofree char *folder = g_path_get_dirname (path);
  vmctl_autofd int parent = vmctl_open_real_dir (folder);
  struct stat status;

  if (parent < 0)
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "%s: %s is not a real folder\nMake it first, or name the folder that it links to.", flag,
        folder);
  return lstat (path, &status) < 0 || S_ISDIR (status.st_mode)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "%s: %s is not a folder\nTo keep a file from the guest, use --hide.", flag,
                        path);
}

static gboolean
is_covered (GPtrArray *folders, const char *path)
{
  for (guint i = 0; i < folders->len; i++)
    if (vmctl_path_within (path, folders->pdata[i]))
      return TRUE;
  return FALSE;
}

static gboolean
has_wildcard (const char *pattern)
{
  return strpbrk (pattern, "*?[") != NULL;
}

/* Wildcards match what exists, and a plain last name need not. */
static gboolean
expand_private (const char *project, const char *given, const char *flag, GPtrArray *private,
                GError **error)
{
  g_autofree char *pattern = g_canonicalize_filename (given, "/");
  g_autofree char *last = g_path_get_basename (pattern);
  g_autofree char *searched =
      has_wildcard (last) ? g_strdup (pattern) : g_path_get_dirname (pattern);
  vmctl_autofd int top = vmctl_open_real_dir (project);
  g_autofree char *prefix = g_strdup_printf ("/proc/self/fd/%d/", top);
  g_autofree char *whole = vmctl_path (prefix, searched, "/");
  gboolean fine = TRUE;
  glob_t found = { 0 };

  glob (whole, has_wildcard (pattern) ? 0 : GLOB_NOCHECK, NULL, &found);
  for (size_t i = 0; fine && i < found.gl_pathc; i++)
    {
      g_autofree char *joined = vmctl_path ("/", found.gl_pathv[i] + strlen (prefix) - 1,
                                            has_wildcard (last) ? "" : last);
      g_autofree char *path = g_canonicalize_filename (joined, "/");

      if (is_covered (private, path + 1))
        continue;
      if (check_mount_point (project, path + 1, flag, has_wildcard (pattern) ? NULL : error))
        g_ptr_array_add (private, g_strdup (path + 1));
      else
        fine = has_wildcard (pattern);
    }
  globfree (&found);
  return fine;
}

/* Lists under @key those that it adds to @points. */
static gboolean
add_own_folders (JsonObject *plan, VmctlSettings *settings, const char *key, const char *project,
                 GPtrArray *points, GError **error)
{
  g_auto (GStrv) patterns = list_patterns (settings, key, project);
  g_autofree char *flag = g_strconcat ("--", key, NULL);
  guint earlier = points->len;

  for (GStrv pattern = patterns; project != NULL && *pattern != NULL; pattern++)
    if (!expand_private (project, *pattern, flag, points, error))
      return FALSE;
  vmctl_json_set_strv (plan, key, (const char *const *) points->pdata + earlier);
  return TRUE;
}

/* A source that is really several is not found, but a destination would be made as it is. */
static gboolean
check_destination (const char *mount, const char *destination, GError **error)
{
  if (vmctl_commas_check ("--mount", destination, NULL))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               "--mount: the destination '%s' holds a comma\nIf that is meant, write the comma "
               "as '\\,'.",
               destination);
  vmctl_commas_explain ("--mount", mount, error);
  return FALSE;
}

static gboolean
add_mount (VmctlStore *store, JsonObject *plan, const char *project, const char *text,
           GPtrArray *mount_points, GError **error)
{
  const char *colon = g_file_test (text, G_FILE_TEST_IS_DIR) ? NULL : strrchr (text, ':');
  g_autofree char *given =
      colon != NULL ? g_strndup (text, (gsize) (colon - text)) : g_strdup (text);
  g_autofree char *source =
      g_str_has_prefix (given, "~/") ? vmctl_path (g_get_home_dir (), given + 1) : g_strdup (given);
  g_autoptr (GError) failure = NULL;
  g_autofree char *host = vmctl_project_resolve (store, source, &failure);

  if (host == NULL)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          "--mount: %.*s\nName a folder that the guest may read, as SOURCE or SOURCE:/DESTINATION.",
          (int) strcspn (failure->message, "\n"), failure->message);
      if (!g_file_test (source, G_FILE_TEST_EXISTS))
        vmctl_commas_explain ("--mount", text, error);
      return FALSE;
    }
  if (colon != NULL && colon[1] != '/')
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--mount: '%s' is no absolute path in the guest\nWrite SOURCE:/DESTINATION. "
                       "A mount is always read-only.",
                       colon + 1);
  if (colon != NULL && !check_destination (text, colon + 1, error))
    return FALSE;

  g_autofree char *destination = colon != NULL ? vmctl_commas_unescape (colon + 1) : NULL;
  g_autofree char *guest =
      colon != NULL ? g_canonicalize_filename (destination, "/") : g_strdup (host);
  g_autofree char *name =
      g_strdup_printf ("mount-%u", json_array_get_length (vmctl_json_array (plan, "folders")));

  if (g_str_equal (guest, "/") || g_strcmp0 (guest, project) == 0
      || vmctl_path_within (VMCTL_GUEST_VIEW, guest)
      || (project != NULL && vmctl_path_within (project, guest)))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--mount: %s would cover the project or the guest's system\nGive it another "
                       "place, as SOURCE:/DESTINATION.",
                       guest);
  if (project != NULL && vmctl_path_within (guest, project))
    {
      if (!check_mount_point (project, guest + strlen (project) + 1, "--mount", error))
        return FALSE;
      g_ptr_array_add (mount_points, g_strdup (guest + strlen (project) + 1));
    }
  add_folder (plan, name, host, guest);
  return TRUE;
}

static void
add_project (VmctlStore *store, JsonObject *plan, const char *project)
{
  g_autofree char *objection = NULL;
  g_autofree char *repository = vmctl_repository_find_outside (store, project, &objection);
  g_autofree char *hooks = vmctl_run_for_output (
      VMCTL_ARGV ("git", "-C", "/", "config", "--includes", "--get", "core.hooksPath"), NULL);

  add_folder (plan, VMCTL_AREA_PROJECT, project, project);
  vmctl_own_files_recall (store, plan);
  if (repository != NULL)
    add_folder (plan, VMCTL_AREA_REPOSITORY, repository, repository);
  vmctl_json_set_bytes (plan, "unshared_repository", objection);
  vmctl_json_set_bytes (plan, "hooks_path",
                        hooks != NULL && *g_strchomp (hooks) != '\0' ? hooks : NULL);
}

JsonObject *
vmctl_share_plan (VmctlStore *store, VmctlSettings *settings, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_json_new ("mode", vmctl_settings_text (settings, "share"));
  const char *project =
      vmctl_share_has_mode (plan, "none") ? NULL : vmctl_settings_text (settings, "project");
  g_autoptr (GPtrArray) points = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  g_auto (GStrv) mounts = vmctl_settings_list (settings, "mount");
  g_autofree char *nonce = vmctl_random_hex (8);

  json_object_set_array_member (plan, "folders", json_array_new ());
  json_object_set_string_member (plan, "nonce", nonce);
  vmctl_json_set_bytes (plan, "project", project);
  json_object_set_int_member (plan, "quota", vmctl_settings_number (settings, "project-quota"));
  vmctl_json_set_bytes (plan, "home", g_get_home_dir ());
  for (const char *const *key = VMCTL_ARGV ("hide", "unhide"); *key != NULL; key++)
    {
      g_auto (GStrv) patterns = list_patterns (settings, *key, project);

      vmctl_json_set_strv (plan, *key, (const char *const *) patterns);
    }
  if (project != NULL)
    add_project (store, plan, project);
  if (!add_own_folders (plan, settings, "cache", project, points, error)
      || !add_own_folders (plan, settings, "private", project, points, error))
    return NULL;
  for (GStrv text = mounts; *text != NULL; text++)
    if (!add_mount (store, plan, project, *text, points, error))
      return NULL;
  vmctl_json_set_strv (plan, "mount_points", (const char *const *) points->pdata);
  if (!add_rules (store, plan, error))
    return NULL;

  /* That file holds every task's branch, so an undo of a change to it could rewind another's. */
  if (vmctl_settings_text (settings, "worktree") != NULL)
    {
      vmctl_json_append_string (plan, "git-protected", "/packed-refs");
      vmctl_json_append_string (plan, "git-protected", "/packed-refs.new");
    }
  return g_steal_pointer (&plan);
}
