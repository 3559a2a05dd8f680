/* A project's .vmctl.yaml: its approval, and the layer that it adds to an agent's disk. */
#include "agent/project-file.h"

#include "agent/cloud-config.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"

/* What it copied or kept could change without a new approval. */
#define FORBIDDEN                                                                                  \
  VMCTL_ARGV ("copy", "keep", "keep-project", "login-command", "login-token-url", "login-file",    \
              "login-allow")

static gboolean
read_file (const char *project, VmctlOverlay **file, GError **error)
{
  g_autofree char *path = vmctl_path (project, VMCTL_PROJECT_FILE);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  *file = vmctl_overlay_load (path, FORBIDDEN, error);
  if (*file != NULL && !vmctl_settings_check ((*file)->settings, error))
    g_clear_pointer (file, vmctl_overlay_free);
  return *file != NULL;
}

/* By their real paths, since a guest could put a link in the place of one. */
static void
add_mounts (const VmctlOverlay *file, JsonObject *object)
{
  g_auto (GStrv) mounts = vmctl_settings_list (file->settings, "mount");

  vmctl_json_set_strv (object, "mounts", NULL);
  for (GStrv entry = mounts; *entry != NULL; entry++)
    {
      g_autofree char *source = vmctl_definition_resolve (file->path, *entry);
      char *colon = g_file_test (source, G_FILE_TEST_IS_DIR) ? NULL : strrchr (source, ':');

      if (colon != NULL)
        *colon = '\0';

      g_autofree char *real = realpath (source, NULL);

      vmctl_json_append_string (object, "mounts", real != NULL ? real : source);
    }
}

static char *
approval_path (VmctlStore *store, const char *project)
{
  g_autofree char *name = vmctl_digest_strings (project, NULL);

  return vmctl_store_record_path (store, "approval", name);
}

static JsonObject *
describe (VmctlStore *store, const char *project, const VmctlOverlay *file)
{
  JsonObject *object = vmctl_json_new ("project", project);

  json_object_set_object_member (object, "files",
                                 file != NULL ? json_object_ref (file->files) : json_object_new ());
  if (file == NULL)
    {
      json_object_set_string_member (object, "state", "none");
      return object;
    }
  add_mounts (file, object);

  g_autofree char *whole = vmctl_json_print (object, VMCTL_JSON_LINE);
  g_autofree char *digest = vmctl_digest_strings (whole, NULL);
  g_autofree char *path = approval_path (store, project);
  g_autoptr (JsonObject) approval = vmctl_json_load (path, NULL);
  const char *approved = vmctl_json_string (approval, "digest");

  json_object_set_string_member (object, "digest", digest);
  json_object_set_string_member (object, "state",
                                 approved == NULL                 ? "unapproved"
                                 : g_str_equal (approved, digest) ? "approved"
                                                                  : "changed");
  return object;
}

JsonObject *
vmctl_project_file_describe (VmctlStore *store, const char *project, GError **error)
{
  g_autoptr (VmctlOverlay) file = NULL;

  return read_file (project, &file, error) ? describe (store, project, file) : NULL;
}

gboolean
vmctl_project_file_load (VmctlStore *store, const char *project, VmctlOverlay **file,
                         GError **error)
{
  g_autoptr (VmctlOverlay) found = NULL;
  gboolean is_read = read_file (project, &found, error);
  g_autoptr (JsonObject) shown = found != NULL ? describe (store, project, found) : NULL;
  const char *state = vmctl_json_string (shown, "state");

  if (!is_read)
    vmctl_error_append (error, "--no-project-file starts without it.");
  if (found != NULL && !g_str_equal (state, "approved"))
    return vmctl_fail (
        error, PERMISSION_DENIED,
        "%s %s\nRead and approve it with `vmctl project approve`, or add --no-project-file.",
        found->path,
        g_str_equal (state, "changed") ? "or a file that it names has changed since you approved it"
                                       : "is not approved");
  *file = g_steal_pointer (&found);
  return is_read;
}

gboolean
vmctl_project_file_approve (VmctlStore *store, const char *project, const char *digest,
                            GError **error)
{
  g_autoptr (JsonObject) shown = vmctl_project_file_describe (store, project, error);
  g_autoptr (JsonObject) approval = vmctl_json_new ("project", project);
  g_autofree char *path = approval_path (store, project);

  if (shown == NULL)
    return FALSE;
  if (vmctl_json_string (shown, "digest") == NULL)
    return vmctl_fail (error, NOT_FOUND,
                       "%s has no " VMCTL_PROJECT_FILE "\nChange into the project's top folder.",
                       project);
  if (g_strcmp0 (digest, vmctl_json_string (shown, "digest")) != 0)
    return vmctl_fail (error, WRONG_ETAG,
                       VMCTL_PROJECT_FILE " has changed since it was shown\nRead it again.");
  json_object_set_string_member (approval, "digest", digest);
  return vmctl_json_save (approval, path, error);
}

static char *
make_user_data (const VmctlOverlay *file, GError **error)
{
  const char *own = vmctl_overlay_get_cloud_config (file);
  g_auto (GStrv) packages = vmctl_settings_list (file->settings, "packages");
  g_autofree char *names = g_strjoinv (", ", packages);
  g_autofree char *text =
      *names != '\0' ? g_strdup_printf ("%s\npackages: [%s]\n", own, names) : g_strdup (own);

  if (*names != '\0' && g_regex_match_simple ("\\A#!|^packages *:", own, G_REGEX_MULTILINE, 0))
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: 'packages' can't be added to this cloud-init\nInstall them all in one place.",
        file->path);

  char *user_data = vmctl_cloud_config_prepare (text, "cloud-init", error);

  if (user_data == NULL)
    g_prefix_error (error, "%s: ", file->path);
  return user_data;
}

char *
vmctl_project_name_for (const char *agent, const char *project)
{
  g_autofree char *folder = g_path_get_basename (project);
  g_autofree char *digest = vmctl_digest_strings (project, NULL);

  return g_strdup_printf ("%s+%.30s-%.12s", agent,
                          g_strcanon (folder, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-'),
                          digest);
}

gboolean
vmctl_project_file_add_layer (VmctlStore *store, const VmctlOverlay *file, VmctlDefinition *plan,
                              GError **error)
{
  gboolean has_packages = vmctl_settings_text (file->settings, "packages") != NULL;

  if (!has_packages && vmctl_settings_text (file->settings, "cloud-init") == NULL)
    return vmctl_definition_forbid (file->settings, VMCTL_ARGV ("build-allow"),
                                    "a file that has 'cloud-init'", error);

  /* The agent as it is defined, so that nothing of the project's goes into the agent's own disk. */
  VmctlDefinition *layer = plan->layer = g_new0 (VmctlDefinition, 1);
  g_auto (GStrv) rules = vmctl_settings_list (file->settings, "build-allow");

  layer->project = g_path_get_dirname (file->path);
  layer->name = vmctl_project_name_for (plan->name, layer->project);
  layer->path = g_strdup (file->path);
  if ((layer->base = vmctl_definition_load (store, plan->name, error)) == NULL
      || (layer->user_data = make_user_data (file, error)) == NULL)
    return FALSE;
  layer->settings = vmctl_definition_hand_down (layer->base);

  /* It reaches only what was shown for approval. */
  vmctl_settings_set (layer->settings, "build-allow", "-*", file->path, NULL);
  if (has_packages)
    vmctl_settings_set (layer->settings, "build-allow", "@apt", file->path, NULL);
  for (GStrv rule = rules; *rule != NULL; rule++)
    vmctl_settings_set (layer->settings, "build-allow", *rule, file->path, NULL);
  return TRUE;
}

void
vmctl_project_file_forget_layers (VmctlStore *store, const char *agent)
{
  g_autofree char *dir = vmctl_path (store->data, "projects");
  g_autofree char *prefix = agent != NULL ? g_strconcat (agent, "+", NULL) : NULL;
  g_auto (GStrv) names = vmctl_list_dir (dir, ".json");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_store_record_path (store, "project", *name);
      g_autoptr (JsonObject) record = vmctl_json_load (path, NULL);
      g_autofree char *file = vmctl_json_dup_bytes (record, "file");

      if (prefix != NULL ? g_str_has_prefix (*name, prefix)
                         : file != NULL && !g_file_test (file, G_FILE_TEST_EXISTS))
        vmctl_remove_file (path, NULL);
    }
}
