/* What a dev container asks of the computer that runs it. */
#include "container/mounts.h"

#include "base/files.h"
#include "base/program.h"
#include "container/document.h"
#include "container/sources.h"
#include "container/variables.h"
#include "project/rules.h"

#define is_one_of(text, ...) g_strv_contains (VMCTL_ARGV (__VA_ARGS__), text)

gboolean
vmctl_mounts_judge (VmctlContainerRecipe *recipe, const char *source, const char *target,
                    const char **below)
{
  g_autofree char *path = g_canonicalize_filename (*source != '\0' ? source : "/", recipe->project);

  *below = NULL;
  if (is_one_of (path, "/var/run/docker.sock", "/run/docker.sock"))
    return TRUE;
  if (!g_str_equal (path, recipe->project) && vmctl_path_within (recipe->project, path))
    {
      *below = recipe->project + strlen (path) + 1;
      vmctl_container_recipe_note (
          recipe, "the mount at %s shows only the project, and not the folders beside it", target);
    }
  else if (!vmctl_sources_are_inside (recipe, path))
    {
      vmctl_container_recipe_note (
          recipe, "the mount at %s is left out, since its source is outside the project", target);
      return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_mounts_judge_device (VmctlContainerRecipe *recipe, const char *text)
{
  if (g_str_has_prefix (text, "/dev/fuse") || g_str_has_prefix (text, "/dev/net/tun"))
    return TRUE;
  vmctl_container_recipe_note (recipe, "the device %s is left out, since the VM has none of yours",
                               text);
  return FALSE;
}

/* Both are as the file has them. Replaces them if the mount becomes the project's own. */
static gboolean
fit_bind (VmctlContainerRecipe *recipe, char **source, char **target)
{
  g_autofree char *path = vmctl_variables_expand (recipe, *source);
  const char *below = NULL;

  if (!vmctl_mounts_judge (recipe, path, *target, &below))
    return FALSE;
  if (below != NULL)
    {
      g_autofree char *outer = *target;

      g_free (*source);
      *source = g_strdup (recipe->project);
      *target = vmctl_path (outer, below);
    }
  return TRUE;
}

/* @text is as for docker's --mount. NULL if it is left out. */
static char *
fit_mount (VmctlContainerRecipe *recipe, const char *text)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", -1);
  g_autoptr (GString) rest = g_string_new (NULL);
  g_autofree char *source = NULL;
  g_autofree char *target = NULL;
  gboolean is_bind = FALSE;

  for (GStrv field = fields; *field != NULL; field++)
    {
      g_auto (GStrv) parts = g_strsplit (g_strstrip (*field), "=", 2);
      char **place = *parts == NULL || parts[1] == NULL                   ? NULL
                     : is_one_of (*parts, "source", "src")                ? &source
                     : is_one_of (*parts, "target", "dst", "destination") ? &target
                                                                          : NULL;

      is_bind |= g_str_equal (*field, "type=bind");
      if (place != NULL && *place == NULL)
        *place = g_strdup (parts[1]);
      else if (**field != '\0')
        g_string_append_printf (rest, ",%s", *field);
    }
  if (!is_bind || source == NULL || target == NULL)
    return g_strdup (text);
  return fit_bind (recipe, &source, &target)
             ? g_strdup_printf ("source=%s,target=%s%s", source, target, rest->str)
             : NULL;
}

/* @text is as for docker's --volume. A variable may have colons of its own. */
static char *
fit_volume (VmctlContainerRecipe *recipe, const char *text)
{
  g_auto (GStrv) parts = g_regex_split_simple ("\\$\\{[^}$]*\\}(*SKIP)(*FAIL)|:", text, 0, 0);
  g_autofree char *source = *parts != NULL ? vmctl_variables_expand (recipe, *parts) : NULL;

  if (source == NULL || parts[1] == NULL || g_ascii_isalnum (*source))
    return g_strdup (text);
  return fit_bind (recipe, &parts[0], &parts[1]) ? g_strjoinv (":", parts) : NULL;
}

static void
fit_mounts (VmctlContainerRecipe *recipe)
{
  g_autoptr (GPtrArray) given = vmctl_document_list (recipe->config, "mounts");
  JsonArray *kept = json_array_new ();

  VMCTL_FOREACH (JsonNode, node, given)
    {
      JsonObject *object = vmctl_document_as_object (node);
      g_autoptr (GString) text = g_string_new (vmctl_document_as_text (node));

      for (const char *const *key = VMCTL_ARGV ("type", "source", "target"); *key != NULL; key++)
        if (vmctl_document_text (object, *key) != NULL)
          g_string_append_printf (text, "%s%s=%s", text->len > 0 ? "," : "", *key,
                                  vmctl_document_text (object, *key));

      g_autofree char *fitted = fit_mount (recipe, text->str);

      if (fitted != NULL)
        json_array_add_string_element (kept, fitted);
    }
  json_object_set_array_member (recipe->config, "mounts", kept);
}

/* The workspace is the project, wherever the file would have it come from. */
static void
fit_workspace_mount (VmctlContainerRecipe *recipe)
{
  const char *given = vmctl_document_text (recipe->config, "workspaceMount");
  g_autofree char *fitted = given != NULL ? fit_mount (recipe, given) : NULL;

  if (given == NULL || *given == '\0')
    return;
  if (fitted == NULL || strstr (fitted, "type=bind") == NULL)
    {
      vmctl_container_recipe_note (recipe, "workspaceMount is replaced by a mount of the project");
      g_free (fitted);
      fitted = g_strdup ("type=bind,source=${localWorkspaceFolder},"
                         "target=${containerWorkspaceFolder}");
    }
  json_object_set_string_member (recipe->config, "workspaceMount", fitted);
}

#define FLAGS_TO_DROP "--gpus", "--runtime", "--userns", "--cpus", "--cpuset-cpus"
#define FLAGS_TO_READ                                                                              \
  "--mount", "-v", "--volume", "--device", "--env-file", "-e", "--env", "-p", "--publish",         \
      "--network", "--net"

/* Sets *@kept to the value that @flag is to have, or leaves it NULL if the flag is left out. */
static gboolean
fit_flag (VmctlContainerRecipe *recipe, const char *flag, const char *value, char **kept,
          GError **error)
{
  g_autofree char *filled = vmctl_variables_expand (recipe, value);

  if (is_one_of (flag, FLAGS_TO_DROP))
    vmctl_container_recipe_note (
        recipe, "runArgs: %s %s is left out, since the container runs in a VM, with no GPU", flag,
        value);
  else if (g_str_equal (flag, "--mount"))
    *kept = fit_mount (recipe, value);
  else if (is_one_of (flag, "-v", "--volume"))
    *kept = fit_volume (recipe, value);
  else if (!g_str_equal (flag, "--device") || vmctl_mounts_judge_device (recipe, filled))
    *kept = g_strdup (value);

  if (is_one_of (flag, "-p", "--publish"))
    vmctl_container_recipe_note (
        recipe, "runArgs: %s %s opens the port only in the VM; forwardPorts brings it to you", flag,
        value);
  else if (is_one_of (flag, "--network", "--net") && g_str_equal (filled, "host"))
    vmctl_container_recipe_note (recipe, "runArgs: %s host is the VM's network, and not yours",
                                 flag);
  else if (is_one_of (flag, "-e", "--env") && strchr (filled, '=') == NULL)
    vmctl_container_recipe_add (recipe, &recipe->variables, filled);
  else if (g_str_equal (flag, "--env-file"))
    {
      g_autofree char *path = g_canonicalize_filename (filled, recipe->project);

      if (vmctl_path_within (path, recipe->project))
        return vmctl_sources_add_env_file (recipe, recipe->project, path, NULL, error);
      vmctl_container_recipe_note (
          recipe, "runArgs: --env-file %s is left out, since it is outside the project", value);
      g_clear_pointer (kept, g_free);
    }
  return TRUE;
}

static gboolean
fit_run_args (VmctlContainerRecipe *recipe, GError **error)
{
  g_autoptr (GPtrArray) given = vmctl_document_list (recipe->config, "runArgs");
  g_autoptr (JsonArray) kept = json_array_new ();

  for (guint i = 0; i < given->len; i++)
    {
      const char *word = vmctl_document_as_text (given->pdata[i]);
      g_autofree char *flag = word != NULL ? g_strndup (word, strcspn (word, "=")) : g_strdup ("");
      g_autofree char *fitted = NULL;

      /* The container is stopped between its build and its start, and must outlast that. */
      if (word == NULL || g_str_equal (flag, "--rm"))
        continue;

      const char *value = !is_one_of (flag, FLAGS_TO_DROP, FLAGS_TO_READ) ? NULL
                          : word[strlen (flag)] == '='                    ? word + strlen (flag) + 1
                          : i + 1 < given->len ? vmctl_document_as_text (given->pdata[++i])
                                               : NULL;

      if (value == NULL)
        json_array_add_string_element (kept, word);
      else if (!fit_flag (recipe, flag, value, &fitted, error))
        return FALSE;
      if (fitted != NULL)
        {
          json_array_add_string_element (kept, flag);
          json_array_add_string_element (kept, fitted);
        }
    }
  json_object_set_array_member (recipe->config, "runArgs", g_steal_pointer (&kept));
  return TRUE;
}

gboolean
vmctl_mounts_fit (VmctlContainerRecipe *recipe, GError **error)
{
  fit_mounts (recipe);
  fit_workspace_mount (recipe);
  return fit_run_args (recipe, error);
}
