/* Reads a devcontainer.json. */
#include "container/devcontainer.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/compose.h"
#include "container/dockerfile.h"
#include "container/document.h"
#include "container/mounts.h"
#include "container/registries.h"
#include "container/sources.h"
#include "container/variables.h"

typedef enum
{
  TEXT = 1 << 0,
  NUMBER = 1 << 1,
  FLAG = 1 << 2,
  LIST = 1 << 3,
  OBJECT = 1 << 4,
  COMMAND = TEXT | LIST | OBJECT,
  ANY = COMMAND | NUMBER | FLAG,
} Shape;

#define FOR_EDITORS "has no effect, since it is for editors"
#define ALL_PORTS_ALIKE "has no effect; each port of forwardPorts is published as it is"

/* The keys of the specification, each with why it is not honoured, if it isn't. */
static const struct
{
  const char *name;
  Shape shape;
  const char *objection;
} keys[] = {
  { "$schema", ANY },
  { "name", ANY },
  { "image", TEXT },
  { "build", OBJECT },
  { "dockerFile", TEXT },
  { "context", TEXT },
  { "dockerComposeFile", TEXT | LIST },
  { "service", TEXT },
  { "runServices", LIST },
  { "features", OBJECT },
  { "overrideFeatureInstallOrder", LIST },
  { "workspaceFolder", TEXT },
  { "workspaceMount", TEXT },
  { "mounts", LIST },
  { "runArgs", LIST },
  { "containerEnv", OBJECT },
  { "remoteEnv", OBJECT },
  { "containerUser", TEXT },
  { "remoteUser", TEXT },
  { "updateRemoteUserUID", FLAG },
  { "userEnvProbe", TEXT },
  { "overrideCommand", FLAG },
  { "init", FLAG },
  { "privileged", FLAG },
  { "capAdd", LIST },
  { "securityOpt", LIST },
  { "forwardPorts", LIST },
  { "appPort", TEXT | NUMBER | LIST },
  { "onCreateCommand", COMMAND },
  { "updateContentCommand", COMMAND },
  { "postCreateCommand", COMMAND },
  { "postStartCommand", COMMAND },
  { "postAttachCommand", COMMAND },
  { "waitFor", TEXT },
  { "shutdownAction", TEXT },
  { "initializeCommand", COMMAND, "runs once, in the build's VM, and never on your computer" },
  { "hostRequirements", ANY, "is not checked; --cpus and --memory size the VM, which has no GPU" },
  { "secrets", ANY, "is not asked for; --secret NAME@HOST gives the container one" },
  { "portsAttributes", ANY, ALL_PORTS_ALIKE },
  { "otherPortsAttributes", ANY, ALL_PORTS_ALIKE },
  { "customizations", ANY, FOR_EDITORS },
  { "extensions", ANY, FOR_EDITORS },
  { "settings", ANY, FOR_EDITORS },
  { "devPort", ANY, FOR_EDITORS },
};

static Shape
shape_of (JsonNode *node)
{
  if (!JSON_NODE_HOLDS_VALUE (node))
    return JSON_NODE_HOLDS_ARRAY (node) ? LIST : OBJECT;
  if (json_node_get_value_type (node) == G_TYPE_BOOLEAN)
    return FLAG;
  return json_node_get_value_type (node) == G_TYPE_STRING ? TEXT : NUMBER;
}

static gboolean
check_key (VmctlContainerRecipe *recipe, const char *name, GError **error)
{
  JsonNode *node = vmctl_document_get (recipe->config, name);
  const char *known[G_N_ELEMENTS (keys) + 1] = { NULL };
  gsize row = 0;

  for (; row < G_N_ELEMENTS (keys) && !g_str_equal (keys[row].name, name); row++)
    known[row] = keys[row].name;
  if (row == G_N_ELEMENTS (keys))
    {
      const char *nearest = strlen (name) < 100 ? vmctl_text_nearest (name, known) : NULL;

      vmctl_container_recipe_note (recipe, "'%s' has no effect, since vmctl knows no such key%s%s",
                                   name, nearest != NULL ? "; the nearest is " : "",
                                   nearest != NULL ? nearest : "");
    }
  if (row == G_N_ELEMENTS (keys) || node == NULL)
    {
      json_object_remove_member (recipe->config, name);
      return TRUE;
    }

  Shape shape = keys[row].shape;

  if (keys[row].objection != NULL)
    vmctl_container_recipe_note (recipe, "%s %s", name, keys[row].objection);
  if (shape == ANY)
    json_object_remove_member (recipe->config, name);
  return shape == ANY || (shape_of (node) & shape) != 0
         || vmctl_fail (error, INVALID_DATA, "%s: '%s' takes %s\nCorrect the file.", recipe->file,
                        name,
                        shape & TEXT   ? "a string"
                        : shape & LIST ? "a list"
                        : shape & FLAG ? "true or false"
                                       : "an object");
}

static char *
expand_member (const VmctlContainerRecipe *recipe, JsonObject *object, const char *key)
{
  const char *text = vmctl_document_text (object, key);

  return text != NULL ? vmctl_variables_expand (recipe, text) : NULL;
}

static gboolean
read_dockerfile (VmctlContainerRecipe *recipe, const char *folder, const char *name, GError **error)
{
  JsonObject *build = vmctl_document_object (recipe->config, "build");
  JsonObject *given = vmctl_document_object (build, "args");
  g_auto (GStrv) names = vmctl_document_keys (given);
  g_autoptr (JsonObject) args = json_object_new ();
  g_autofree char *context_name = expand_member (
      recipe, json_object_has_member (recipe->config, "dockerFile") ? recipe->config : build,
      "context");
  g_autofree char *path = vmctl_sources_locate (recipe, folder, name, error);
  g_autofree char *beside = path != NULL ? g_path_get_dirname (path) : NULL;
  g_autofree char *context =
      path != NULL ? vmctl_sources_locate (recipe, folder,
                                           context_name != NULL ? context_name : beside, error)
                   : NULL;

  for (GStrv arg = names; *arg != NULL; arg++)
    {
      g_autofree char *value = expand_member (recipe, given, *arg);

      if (value != NULL)
        json_object_set_string_member (args, *arg, value);
    }
  return context != NULL && vmctl_dockerfile_load (recipe, path, context, args, error);
}

static gboolean
read_compose (VmctlContainerRecipe *recipe, const char *folder, GError **error)
{
  g_autoptr (GPtrArray) names = vmctl_document_list (recipe->config, "dockerComposeFile");
  g_autofree char *service = expand_member (recipe, recipe->config, "service");

  VMCTL_FOREACH (JsonNode, node, names)
    {
      const char *given = vmctl_document_as_text (node);
      g_autofree char *name = vmctl_variables_expand (recipe, given != NULL ? given : "");
      g_autofree char *path = vmctl_sources_locate (recipe, folder, name, error);

      if (path == NULL)
        return FALSE;
      vmctl_container_recipe_add (recipe, &recipe->compose_files, path);
    }
  if (service == NULL || *recipe->compose_files == NULL)
    return vmctl_fail (error, INVALID_DATA,
                       "%s: Compose needs a file and a 'service'\nName the service that commands "
                       "are to run in, and its file.",
                       recipe->file);
  for (const char *const *key = VMCTL_ARGV ("runArgs", "workspaceMount"); *key != NULL; key++)
    if (json_object_has_member (recipe->config, *key))
      {
        vmctl_container_recipe_note (recipe, "%s has no effect with Compose", *key);
        json_object_remove_member (recipe->config, *key);
      }
  return vmctl_compose_read (recipe, service, error);
}

/* In the order in which the dev container CLI tries them. */
static gboolean
read_origin (VmctlContainerRecipe *recipe, const char *folder, GError **error)
{
  JsonObject *config = recipe->config;
  g_autofree char *dockerfile =
      json_object_has_member (config, "dockerFile")
          ? expand_member (recipe, config, "dockerFile")
          : expand_member (recipe, vmctl_document_object (config, "build"), "dockerfile");

  if (dockerfile == NULL && !json_object_has_member (config, "image"))
    return json_object_has_member (config, "dockerComposeFile")
               ? read_compose (recipe, folder, error)
               : vmctl_fail (error, INVALID_DATA,
                             "%s says nothing of what to run\nAdd 'image', 'build.dockerfile' or "
                             "'dockerComposeFile'.",
                             recipe->file);
  if (json_object_has_member (config, "dockerComposeFile"))
    {
      vmctl_container_recipe_note (
          recipe, "dockerComposeFile has no effect beside an image or a Dockerfile");
      json_object_remove_member (config, "dockerComposeFile");
    }
  if (dockerfile != NULL)
    return read_dockerfile (recipe, folder, dockerfile, error);
  recipe->image = expand_member (recipe, config, "image");
  vmctl_registries_add_image (recipe, recipe->image);

  g_autofree char *shown = vmctl_text_printable (recipe->image);

  return *recipe->images != NULL
         || vmctl_fail (error, INVALID_DATA,
                        "%s: '%s' is not an image's name\nWrite it as for `docker pull`.",
                        recipe->file, shown);
}

static gboolean read_features (VmctlContainerRecipe *recipe, const char *folder,
                               JsonObject *features, GError **error);

static gboolean
read_local_feature (VmctlContainerRecipe *recipe, const char *folder, const char *name,
                    GError **error)
{
  g_autofree char *path = vmctl_sources_locate (recipe, folder, name, error);
  g_autofree char *file = path != NULL ? vmctl_path (path, "devcontainer-feature.json") : NULL;

  /* Features may depend on each other in a circle. */
  if (path == NULL
      || json_object_has_member (recipe->approved, vmctl_container_recipe_shorten (recipe, file)))
    return path != NULL;

  g_autofree char *text = vmctl_sources_read (recipe, file, error);
  g_autoptr (JsonObject) about =
      text != NULL ? vmctl_document_parse_json (text, file, error) : NULL;

  return about != NULL && vmctl_sources_add (recipe, path, error)
         && read_features (recipe, folder, vmctl_document_object (about, "dependsOn"), error);
}

static gboolean
read_features (VmctlContainerRecipe *recipe, const char *folder, JsonObject *features,
               GError **error)
{
  g_auto (GStrv) names = vmctl_document_keys (features);

  for (GStrv name = names; *name != NULL; name++)
    if (**name != '.' && **name != '/')
      vmctl_registries_add_feature (recipe, *name);
    else if (!read_local_feature (recipe, folder, *name, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_lockfile (VmctlContainerRecipe *recipe, const char *folder, GError **error)
{
  gboolean is_dotted = strrchr (recipe->file, '/')[1] == '.';
  g_autofree char *path =
      g_strconcat (folder, is_dotted ? "/." : "/", "devcontainer-lock.json", NULL);

  return !g_file_test (path, G_FILE_TEST_EXISTS) || vmctl_sources_add (recipe, path, error);
}

static void
gather_text (const char *text, gpointer all)
{
  g_string_append_printf (all, "%s ", text);
}

/* The scripts that the commands name. A command starts at the project's top. */
static gboolean
read_scripts (VmctlContainerRecipe *recipe, GError **error)
{
  g_autoptr (GString) all = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    if (keys[i].shape == COMMAND)
      vmctl_document_each_text (vmctl_document_get (recipe->config, keys[i].name), gather_text,
                                all);

  g_auto (GStrv) words = g_strsplit_set (all->str, " \t\n;&|()<>'\"`", -1);

  for (GStrv word = words; *word != NULL; word++)
    {
      const char *name = strstr (*word, ".devcontainer/");
      g_autofree char *path = name != NULL ? vmctl_path (recipe->project, name) : NULL;

      if (path != NULL && g_file_test (path, G_FILE_TEST_IS_REGULAR)
          && !vmctl_sources_add_own (recipe, recipe->project, name, error))
        return FALSE;
    }
  return TRUE;
}

/* An entry of forwardPorts is [SERVICE:]PORT, and one of appPort is as for docker's --publish. */
static void
read_port (VmctlContainerRecipe *recipe, const char *key, JsonNode *node)
{
  g_autofree char *text = shape_of (node) == TEXT
                              ? vmctl_variables_expand (recipe, json_node_get_string (node))
                              : vmctl_json_print_value (node, VMCTL_JSON_LINE);
  g_auto (GStrv) parts = g_regex_split_simple (
      g_str_equal (key, "appPort") ? "^(?:[\\d.]+:){0,1}?(?:(\\d+):)?(\\d+)(?:/tcp)?\\z"
                                   : "^(?:localhost:|127\\.0\\.0\\.1:|([\\w.-]+:))?(\\d+)\\z",
      text, G_REGEX_RAW, 0);

  if (g_strv_length (parts) < 3 || !g_ascii_string_to_unsigned (parts[2], 10, 1, 65535, NULL, NULL))
    {
      vmctl_container_recipe_note (recipe, "%s: %s is not published, since it is not one TCP port",
                                   key, text);
      return;
    }

  gboolean has_service = g_str_has_suffix (parts[1], ":");
  g_autofree char *port = g_strconcat (has_service ? parts[1] : "", parts[2], NULL);

  vmctl_container_recipe_add (recipe, &recipe->ports, port);
  if (!has_service && *parts[1] != '\0' && !g_str_equal (parts[1], parts[2]))
    vmctl_container_recipe_note (recipe, "appPort: %s is published as %s; --publish %s:%s adds %s",
                                 text, port, parts[1], port, parts[1]);
}

static void
read_ports (VmctlContainerRecipe *recipe)
{
  for (const char *const *key = VMCTL_ARGV ("forwardPorts", "appPort"); *key != NULL; key++)
    {
      g_autoptr (GPtrArray) ports = vmctl_document_list (recipe->config, *key);

      VMCTL_FOREACH (JsonNode, port, ports)
        read_port (recipe, *key, port);
      json_object_remove_member (recipe->config, *key);
    }
}

static void
note_built_variables (const char *text, gpointer recipe)
{
  vmctl_variables_note (recipe, text, TRUE);
}

/* A variable for commands gets its value anew in each session, and so need not be built in. */
static void
read_variables (VmctlContainerRecipe *recipe)
{
  g_autoptr (JsonNode) config = json_node_init_object (json_node_alloc (), recipe->config);

  for (const char *const *key = VMCTL_ARGV ("containerEnv", "remoteEnv"); *key != NULL; key++)
    {
      JsonObject *env = vmctl_document_object (recipe->config, *key);
      g_auto (GStrv) names = vmctl_document_keys (env);

      for (GStrv name = names; *name != NULL; name++)
        {
          const char *value = vmctl_document_text (env, *name);
          g_autofree char *entry = g_strconcat (*name, "=", value, NULL);

          if (value == NULL || !vmctl_variables_are_local (value))
            continue;
          vmctl_variables_note (recipe, value, FALSE);
          vmctl_container_recipe_add (recipe, &recipe->late_env, entry);
          if (g_str_equal (*key, "remoteEnv"))
            json_object_remove_member (env, *name);
        }
    }
  vmctl_document_each_text (config, note_built_variables, recipe);
}

static gboolean
read_config (VmctlContainerRecipe *recipe, GError **error)
{
  JsonObject *config = recipe->config;
  g_autofree char *folder = g_path_get_dirname (recipe->file);
  g_auto (GStrv) names = vmctl_document_keys (config);

  for (GStrv name = names; *name != NULL; name++)
    if (!check_key (recipe, *name, error))
      return FALSE;
  if (g_strcmp0 (vmctl_document_text (config, "shutdownAction"), "none") == 0)
    vmctl_container_recipe_note (recipe,
                                 "shutdownAction has no effect; containers end with the session");
  if (!read_origin (recipe, folder, error) || !vmctl_mounts_fit (recipe, error)
      || !read_features (recipe, folder, vmctl_document_object (config, "features"), error)
      || !read_lockfile (recipe, folder, error) || !read_scripts (recipe, error))
    return FALSE;
  read_ports (recipe);
  read_variables (recipe);
  return !recipe->is_too_large
         || vmctl_fail (
             error, INVALID_DATA,
             "%s names %d or more things of one kind\nShorten the dev container's files.",
             recipe->file, VMCTL_CONTAINER_MAX_ENTRIES);
}

VmctlContainerRecipe *
vmctl_devcontainer_read (const VmctlSpec *session, const char *project, const char *file,
                         GError **error)
{
  g_autoptr (VmctlContainerRecipe) recipe = vmctl_container_recipe_new (session);

  recipe->project = g_strdup (project);
  recipe->file = vmctl_sources_locate (recipe, project, file, error);

  g_autofree char *text =
      recipe->file != NULL ? vmctl_sources_read (recipe, recipe->file, error) : NULL;

  recipe->config = text != NULL ? vmctl_document_parse_json (text, recipe->file, error) : NULL;
  return recipe->config != NULL && read_config (recipe, error) ? g_steal_pointer (&recipe) : NULL;
}
