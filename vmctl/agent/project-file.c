/* A project's .vmctl.yaml: its approval, and the layer that it adds to an agent's disk. */
#include "agent/project-file.h"

#include "agent/approvals.h"
#include "agent/npm.h"
#include "agent/tools.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "container/find.h"

/* The mounts count by their real paths, since a guest could put a link in the place of one. */
static GStrv
list_mounts (const VmctlOverlay *file)
{
  g_autoptr (GStrvBuilder) mounts = g_strv_builder_new ();

  for (GStrv entry = file->spec.mount; *entry != NULL; entry++)
    {
      g_autofree char *source = vmctl_definition_resolve (file->path, *entry);
      char *colon = g_file_test (source, G_FILE_TEST_IS_DIR) ? NULL : strrchr (source, ':');

      if (colon != NULL)
        *colon = '\0';

      g_autofree char *real = realpath (source, NULL);

      g_strv_builder_add (mounts, real != NULL ? real : source);
    }
  return g_strv_builder_end (mounts);
}

/* Reads the project's file, if it has one, into *@file, and tells whether that is approved. */
static VmctlProjectFile *
examine (VmctlStore *store, const char *project, VmctlOverlay **file, GError **error)
{
  g_autofree char *own = vmctl_path (project, VMCTL_PROJECT_FILE);

  if (!g_file_test (own, G_FILE_TEST_EXISTS))
    return vmctl_project_file_copy (
        &(VmctlProjectFile){ project, .state = VMCTL_APPROVAL_NO_FILE });
  *file = vmctl_overlay_load (own, VMCTL_IN_PROJECT_FILE, error);
  if (*file == NULL || !vmctl_settings_check ((*file)->settings, error))
    return NULL;

  g_auto (GStrv) mounts = list_mounts (*file);
  VmctlProjectFile *shown =
      vmctl_project_file_copy (&(VmctlProjectFile){ project, (*file)->files, mounts });
  g_autofree char *whole = vmctl_value_print (&vmctl_project_file_type, shown);

  shown->digest = vmctl_digest_strings (whole, NULL);
  shown->state = vmctl_approval_find (store, project, NULL, shown->digest);
  return shown;
}

VmctlProjectFile *
vmctl_project_file_describe (VmctlStore *store, const char *project, GError **error)
{
  g_autoptr (VmctlOverlay) file = NULL;
  g_autoptr (VmctlProjectFile) shown = examine (store, project, &file, error);

  return shown != NULL && (file == NULL || vmctl_tools_show (store, &file->spec, shown, error))
             ? g_steal_pointer (&shown)
             : NULL;
}

gboolean
vmctl_project_file_load (VmctlStore *store, const char *project, VmctlOverlay **file,
                         GError **error)
{
  g_autoptr (VmctlOverlay) found = NULL;
  g_autoptr (VmctlProjectFile) shown = examine (store, project, &found, error);

  if (shown == NULL)
    {
      vmctl_error_append (error, "--no-project-file starts without it.");
      return FALSE;
    }
  if (found != NULL && shown->state != VMCTL_APPROVAL_GIVEN)
    return vmctl_fail (
        error, PERMISSION_DENIED,
        "%s %s\nRead and approve it with `vmctl project approve`, or add --no-project-file.",
        found->path,
        shown->state == VMCTL_APPROVAL_OUTDATED
            ? "or a file that it names has changed since you approved it"
            : "is not approved");
  *file = g_steal_pointer (&found);
  return TRUE;
}

gboolean
vmctl_project_file_approve (VmctlStore *store, const char *project, const char *digest,
                            GError **error)
{
  g_autoptr (VmctlProjectFile) shown = vmctl_project_file_describe (store, project, error);

  if (shown == NULL)
    return FALSE;
  if (shown->state == VMCTL_APPROVAL_NO_FILE)
    return vmctl_fail (error, NOT_FOUND,
                       "%s has no " VMCTL_PROJECT_FILE
                       " and no dev container\nChange into the project's top folder.",
                       project);
  if (g_strcmp0 (digest, shown->digest) != 0)
    return vmctl_fail (error, WRONG_ETAG,
                       VMCTL_PROJECT_FILE " has changed since it was shown\nRead it again.");
  return vmctl_approval_give (store, project, NULL, digest, error);
}

static char *
make_user_data (const VmctlOverlay *file, GError **error)
{
  const char *own = vmctl_overlay_get_cloud_config (file);
  g_autofree char *names = g_strjoinv (", ", file->spec.packages);
  g_autofree char *text =
      *names != '\0' ? g_strdup_printf ("%s\npackages: [%s]\n", own, names) : g_strdup (own);

  if (*names != '\0' && g_regex_match_simple ("\\A#!|^packages *:", own, G_REGEX_MULTILINE, 0))
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: 'packages' can't be added to this cloud-init\nInstall them all in one place.",
        file->path);

  char *user_data = vmctl_npm_prepare_cloud_config (file->spec.npm, text, "cloud-init", error);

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

static gboolean
may_have_container (const VmctlOverlay *file, const VmctlDefinition *agent)
{
  g_autofree char *project = g_path_get_dirname (file->path);
  g_auto (GStrv) found = vmctl_devcontainers_find (project);

  return *found != NULL || agent->spec.recorded.image != NULL
         || agent->spec.recorded.devcontainer != NULL;
}

gboolean
vmctl_project_file_add_layer (VmctlStore *store, const VmctlOverlay *file, VmctlDefinition *agent,
                              GError **error)
{
  const VmctlSpec *spec = &file->spec;

  if (spec->packages[0] == NULL && spec->npm[0] == NULL && spec->tools[0] == NULL
      && spec->cloud_init == NULL)
    return spec->build_allow[0] == NULL || may_have_container (file, agent)
           || vmctl_fail (error, INVALID_DATA,
                          "%s: this file can't set 'build-allow'\nMove it to a file that has "
                          "'cloud-init'.",
                          vmctl_settings_get (file->settings, &spec->build_allow)->source);

  VmctlDefinition *layer = agent->layer = g_new0 (VmctlDefinition, 1);

  layer->project = g_path_get_dirname (file->path);
  layer->name = vmctl_project_name_for (agent->name, layer->project);
  layer->path = g_strdup (file->path);
  /* The base is loaded anew, so that nothing of the project's goes into the agent's own disk. */
  if ((layer->base = vmctl_definition_load (store, agent->name, error)) == NULL
      || (layer->user_data = make_user_data (file, error)) == NULL)
    return FALSE;
  vmctl_definition_inherit (layer);

  /* The layer's build may reach only what was shown for approval. */
  vmctl_settings_unset (layer->settings, "build-allow");
  if (spec->packages[0] != NULL)
    vmctl_settings_set (layer->settings, "build-allow", "@apt", file->path, NULL);
  vmctl_npm_allow_registry (layer, spec->npm);
  return vmctl_tools_add_to_layer (store, spec, layer, error)
         && vmctl_settings_set_all (layer->settings, "build-allow",
                                    (const char *const *) spec->build_allow, file->path, error);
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
      g_autoptr (VmctlBuilt) built = vmctl_store_load_built (store, "project", *name, NULL);
      const char *file = built != NULL ? built->file : NULL;

      if (prefix != NULL ? g_str_has_prefix (*name, prefix)
                         : file != NULL && !g_file_test (file, G_FILE_TEST_EXISTS))
        vmctl_remove_file (path, NULL);
    }
}
