/* Makes the guest's git behave as the user's own, and says which tools of its hooks are missing. */
#include "session/guest-git.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/layout.h"
#include "project/rules.h"
#include "session/user-git.h"

#define MAX_HOOK_SIZE (64 << 10)
#define MAX_PACKAGES_SIZE (4 << 20)

/* The lists of share/guest-git.yaml. */
typedef struct
{
  GStrv settings;
  GStrv hook_tools;
} Lists;

static const VmctlOption options[] = {
  VMCTL_OPTION (Lists, "settings", settings, LIST, NULL),
  VMCTL_OPTION (Lists, "hook-tools", hook_tools, LIST, NULL),
  { NULL },
};

/* The folder of the hooks that the guest's git will run, or NULL. */
static char *
find_hooks (const VmctlShare *share, const char *hooks_path)
{
  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);

  if (hooks_path == NULL)
    return repository != NULL ? vmctl_path (repository->host, "hooks")
                              : vmctl_path (share->project, ".git/hooks");

  g_autofree char *folder = g_canonicalize_filename (hooks_path, share->project);
  g_autofree char *in_view = vmctl_share_to_view (share, folder);

  /* Husky's hooks only call the project's scripts of the same names. */
  if (g_str_has_suffix (folder, "/.husky/_"))
    vmctl_path_go_up (folder);
  return in_view != NULL ? g_steal_pointer (&folder) : NULL;
}

/* The texts of all hooks together. */
static GString *
read_hooks (const VmctlShare *share, const char *hooks_path)
{
  g_autofree char *folder = find_hooks (share, hooks_path);
  GString *all = g_string_new (NULL);

  for (GStrv name = share->rules.git_hooks; folder != NULL && *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);
      g_autoptr (GString) text = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                                     ? vmctl_read_file (path, MAX_HOOK_SIZE, NULL)
                                     : NULL;

      if (text != NULL)
        g_string_append_printf (all, "%s\n", text->str);
    }
  return all;
}

static gboolean
mentions (const char *text, const char *program)
{
  g_autofree char *pattern = g_strdup_printf ("(?<![\\w.-])\\Q%s\\E(?![\\w-])", program);

  return text != NULL && g_regex_match_simple (pattern, text, G_REGEX_RAW, 0);
}

/* Goes by what the image was built from, since a question to the guest would delay the start. */
static gboolean
guest_has (const VmctlDefinition *definition, const VmctlShare *share, VmctlLayer *image,
           const char *program)
{
  g_autofree char *listed = vmctl_layer_file (vmctl_layer_root (image), "packages.txt");
  g_autoptr (GString) packages = vmctl_read_file (listed, MAX_PACKAGES_SIZE, NULL);
  g_autofree char *in_project = vmctl_path (share->project, "node_modules/.bin", program);

  for (const VmctlLayer *layer = image; layer != NULL; layer = layer->parent)
    if (mentions (layer->made->recipe, program) || mentions (layer->made->cloud_config, program))
      return TRUE;
  for (GStrv script = definition->spec.setup; *script != NULL; script++)
    if (mentions (*script, program))
      return TRUE;
  return (packages != NULL && mentions (packages->str, program))
         || g_file_test (in_project, G_FILE_TEST_EXISTS);
}

static void
advise (VmctlStore *store, const char *program, const char *source)
{
  const char *package = strchr (source, ':') + 1;
  g_autofree char *lines =
      g_str_has_prefix (source, "apt:")
          ? g_strdup_printf ("`packages: [%s]`", package)
          : g_strdup_printf ("`cloud-init: 'runcmd: [npm install -g %s]'` and `build-allow: "
                             "['@npm']`",
                             package);

  vmctl_notice (&store->progress,
                "this repository's hooks need %s, which the agent doesn't install; add %s to "
                ".vmctl.yaml",
                program, lines);
}

gboolean
vmctl_guest_git_prepare (VmctlStore *store, const VmctlDefinition *definition,
                         const VmctlShare *share, VmctlLayer *image, VmctlNetwork *network,
                         GError **error)
{
  Lists lists = { 0 };
  g_autoptr (VmctlSettings) settings = vmctl_settings_new (options, &lists);
  g_autofree char *path = vmctl_data_path ("share/guest-git.yaml");

  if (!vmctl_settings_load_file (settings, path, error))
    return FALSE;

  g_autofree char *hooks_path = vmctl_user_git_pass_on (share->project, lists.settings, network);
  g_autoptr (GString) hooks = share->project != NULL ? read_hooks (share, hooks_path) : NULL;

  for (GStrv entry = lists.hook_tools; hooks != NULL && hooks->len > 0 && *entry != NULL; entry++)
    {
      g_auto (GStrv) parts = g_strsplit (*entry, " | ", 3);

      if (g_strv_length (parts) != 3 || strchr (parts[2], ':') == NULL)
        return vmctl_fail (error, INVALID_DATA, "%s: '%s' lacks a part\nInstall vmctl again.", path,
                           *entry);
      if (g_regex_match_simple (parts[1], hooks->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0)
          && !guest_has (definition, share, image, parts[0]))
        advise (store, parts[0], parts[2]);
    }
  return TRUE;
}
