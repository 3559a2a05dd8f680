/* Finds what a dev container's Compose files take from elsewhere. */
#include "container/compose.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/dockerfile.h"
#include "container/document.h"
#include "container/mounts.h"
#include "container/registries.h"
#include "container/sources.h"
#include "container/variables.h"

/* Files may include or extend each other in a circle. */
#define MAX_READS 200

typedef struct
{
  VmctlContainerRecipe *recipe;
  JsonObject *values;   /* The variables of the .env files. */
  JsonObject *services; /* Only their names count. */
  guint reads;
} Compose;

static char *
fill (const Compose *compose, const char *text)
{
  return text != NULL ? vmctl_variables_interpolate (text, compose->values, compose->recipe) : NULL;
}

/* A @node that is a string, or an object with that string as its @key. */
static char *
fill_short_form (const Compose *compose, JsonNode *node, const char *key)
{
  const char *text = vmctl_document_as_text (node);

  return fill (compose,
               text != NULL ? text : vmctl_document_text (vmctl_document_as_object (node), key));
}

static void
note_variables (const char *text, gpointer compose)
{
  g_free (fill (compose, text));
}

static gboolean
count_read (Compose *compose, GError **error)
{
  return ++compose->reads <= MAX_READS
         || vmctl_fail (error, INVALID_DATA,
                        "the Compose files name more than %d files, or go in a circle\nCheck their "
                        "'include' and 'extends'.",
                        MAX_READS);
}

static JsonObject *
load (Compose *compose, const char *path, GError **error)
{
  g_autofree char *text =
      count_read (compose, error) ? vmctl_sources_read (compose->recipe, path, error) : NULL;
  JsonObject *model = text != NULL ? vmctl_document_parse_yaml (text, path, error) : NULL;
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), model);

  if (model != NULL)
    vmctl_document_each_text (node, note_variables, compose);
  return model;
}

/* As Compose lays a later file over an earlier one: objects merge, and lists add up. */
static void
merge (JsonObject *model, JsonObject *later)
{
  g_auto (GStrv) keys = vmctl_document_keys (later);

  for (GStrv key = keys; *key != NULL; key++)
    {
      JsonNode *old = vmctl_document_get (model, *key);
      JsonNode *new = vmctl_document_get (later, *key);
      g_autoptr (GPtrArray) entries = vmctl_document_list (later, *key);

      if (g_str_equal (*key, "build") && vmctl_document_as_text (old) != NULL
          && vmctl_document_as_object (new) != NULL
          && !json_object_has_member (json_node_get_object (new), "context"))
        json_object_set_member (json_node_get_object (new), "context", json_node_copy (old));
      if (vmctl_document_as_object (old) != NULL && vmctl_document_as_object (new) != NULL)
        merge (json_node_get_object (old), json_node_get_object (new));
      else if (old != NULL && JSON_NODE_HOLDS_ARRAY (old))
        VMCTL_FOREACH (JsonNode, entry, entries)
          json_array_add_element (json_node_get_array (old), json_node_copy (entry));
      else if (new != NULL && g_str_equal (*key, "env_file") && old != NULL)
        {
          JsonArray *both = json_array_new ();

          json_array_add_element (both, json_node_copy (old));
          VMCTL_FOREACH (JsonNode, entry, entries)
            json_array_add_element (both, json_node_copy (entry));
          json_object_set_array_member (model, *key, both);
        }
      else if (new != NULL)
        json_object_set_member (model, *key, json_node_copy (new));
    }
}

/* Gives the member @key of @object, which is a mapping or a list of NAME=VALUE, as an object. A
 * name alone takes its value from the variables. */
static JsonObject *
read_pairs (const Compose *compose, JsonObject *object, const char *key)
{
  JsonObject *given = vmctl_document_object (object, key);
  g_auto (GStrv) names = vmctl_document_keys (given);
  g_autoptr (GPtrArray) list = vmctl_document_list (object, key);
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);
  JsonObject *pairs = json_object_new ();

  for (GStrv name = names; *name != NULL; name++)
    g_ptr_array_add (entries,
                     g_strjoin ("=", *name, vmctl_document_text (given, *name), (char *) NULL));
  VMCTL_FOREACH (JsonNode, node, list)
    if (vmctl_document_as_text (node) != NULL)
      g_ptr_array_add (entries, json_node_dup_string (node));
  VMCTL_FOREACH (char, entry, entries)
    {
      char *sign = strchr (entry, '=');
      g_autofree char *text = sign != NULL ? g_strdup (sign + 1) : g_strconcat ("$", entry, NULL);
      g_autofree char *value = fill (compose, text);

      *strchrnul (entry, '=') = '\0';
      if (sign != NULL || *value != '\0')
        json_object_set_string_member (pairs, entry, value);
    }
  return pairs;
}

static gboolean
read_build (Compose *compose, JsonNode *node, const char *folder, GError **error)
{
  VmctlContainerRecipe *recipe = compose->recipe;
  JsonObject *build = vmctl_document_as_object (node);
  g_autofree char *given = fill_short_form (compose, node, "context");
  g_autofree char *name = fill (compose, vmctl_document_text (build, "dockerfile"));
  g_autofree char *written = fill (compose, vmctl_document_text (build, "dockerfile_inline"));
  g_autoptr (JsonObject) args = read_pairs (compose, build, "args");
  g_autoptr (JsonObject) others = read_pairs (compose, build, "additional_contexts");
  g_auto (GStrv) other_names = vmctl_document_keys (others);

  for (GStrv other = other_names; *other != NULL; other++)
    if (g_str_has_prefix (vmctl_document_text (others, *other), "docker-image://"))
      vmctl_registries_add_image (recipe, strstr (vmctl_document_text (others, *other), "//") + 2);
  if (vmctl_document_get (build, "ssh") != NULL)
    vmctl_container_recipe_note (recipe, "a build's 'ssh' is left out, since the VM has no key");
  if (given != NULL && (strstr (given, "://") != NULL || g_str_has_prefix (given, "git@")))
    {
      vmctl_registries_add_url (recipe, given);
      vmctl_container_recipe_note (recipe, "the build from %s is fetched, and so not shown", given);
      return TRUE;
    }

  g_autofree char *context =
      vmctl_sources_locate (recipe, folder, given != NULL ? given : ".", error);
  g_autofree char *path =
      context != NULL
          ? vmctl_sources_locate (recipe, context, name != NULL ? name : "Dockerfile", error)
          : NULL;

  if (path == NULL)
    return FALSE;
  if (written != NULL)
    return vmctl_dockerfile_read (recipe, written, context, args, error);
  /* A service that is not started may well lack its Dockerfile. */
  return !g_file_test (path, G_FILE_TEST_EXISTS)
         || (count_read (compose, error)
             && vmctl_dockerfile_load (recipe, path, context, args, error));
}

static void
read_volume (const Compose *compose, JsonNode *node, const char *folder)
{
  JsonObject *volume = vmctl_document_as_object (node);
  g_autofree char *text = fill (compose, vmctl_document_as_text (node));
  g_auto (GStrv) parts = g_strsplit (text != NULL ? text : "", ":", 3);
  gboolean is_short = g_strv_length (parts) > 1;
  g_autofree char *source =
      is_short ? g_strdup (parts[0]) : fill (compose, vmctl_document_text (volume, "source"));
  g_autofree char *target =
      is_short ? g_strdup (parts[1]) : fill (compose, vmctl_document_text (volume, "target"));

  if (source == NULL || target == NULL
      || (is_short ? strchr ("./~", *source) == NULL
                   : g_strcmp0 (vmctl_document_text (volume, "type"), "bind") != 0))
    return;

  g_autofree char *path = g_canonicalize_filename (*source != '~' ? source : "/", folder);

  vmctl_mounts_judge (compose->recipe, path, target, &(const char *){ NULL });
}

static void
name_what_is_left_out (const Compose *compose, const char *name, JsonObject *service)
{
  VmctlContainerRecipe *recipe = compose->recipe;
  JsonObject *resources =
      vmctl_document_object (vmctl_document_object (service, "deploy"), "resources");
  g_autoptr (GPtrArray) devices = vmctl_document_list (service, "devices");

  VMCTL_FOREACH (JsonNode, node, devices)
    {
      g_autofree char *device = fill_short_form (compose, node, "source");

      vmctl_mounts_judge_device (recipe, device != NULL ? device : "");
    }
  if (vmctl_document_get (vmctl_document_object (resources, "reservations"), "devices") != NULL
      || vmctl_document_get (service, "runtime") != NULL)
    vmctl_container_recipe_note (recipe, "the service %s gets no GPU, and no runtime of its own",
                                 name);
  if (vmctl_document_get (vmctl_document_object (resources, "limits"), "cpus") != NULL
      || vmctl_document_get (service, "cpus") != NULL
      || vmctl_document_get (service, "cpuset") != NULL)
    vmctl_container_recipe_note (recipe, "the service %s has all of the VM's CPUs", name);
  if (vmctl_document_get (service, "ports") != NULL)
    vmctl_container_recipe_note (
        recipe, "the service %s opens its ports only in the VM; forwardPorts brings one to you",
        name);
  if (g_strcmp0 (vmctl_document_text (service, "network_mode"), "host") == 0)
    vmctl_container_recipe_note (recipe, "the service %s is on the VM's network, and not on yours",
                                 name);
}

static gboolean read_service (Compose *compose, const char *name, JsonObject *service,
                              const char *folder, GError **error);

/* One that extends a service of the same file needs nothing more, since all of those are read. */
static gboolean
read_extended (Compose *compose, const char *name, JsonObject *extends, const char *folder,
               GError **error)
{
  g_autofree char *file = fill (compose, vmctl_document_text (extends, "file"));

  if (file == NULL)
    return TRUE;

  g_autofree char *path = vmctl_sources_locate (compose->recipe, folder, file, error);
  g_autoptr (JsonObject) model = path != NULL ? load (compose, path, error) : NULL;
  g_autofree char *its_folder = path != NULL ? g_path_get_dirname (path) : NULL;
  JsonObject *services = vmctl_document_object (model, "services");
  const char *base = vmctl_document_text (extends, "service");

  while (model != NULL && base != NULL)
    {
      JsonObject *service = vmctl_document_object (services, base);
      JsonObject *further = vmctl_document_object (service, "extends");

      if (!count_read (compose, error) || !read_service (compose, name, service, its_folder, error))
        return FALSE;
      base = further == NULL ? vmctl_document_text (service, "extends")
             : vmctl_document_get (further, "file") == NULL
                 ? vmctl_document_text (further, "service")
                 : NULL;
    }
  return model != NULL;
}

static gboolean
read_service (Compose *compose, const char *name, JsonObject *service, const char *folder,
              GError **error)
{
  g_autofree char *image = fill (compose, vmctl_document_text (service, "image"));
  g_autoptr (GPtrArray) env_files = vmctl_document_list (service, "env_file");
  g_autoptr (GPtrArray) volumes = vmctl_document_list (service, "volumes");
  JsonNode *build = vmctl_document_get (service, "build");

  json_object_unref (read_pairs (compose, service, "environment"));
  if (image != NULL && build == NULL)
    vmctl_registries_add_image (compose->recipe, image);
  VMCTL_FOREACH (JsonNode, volume, volumes)
    read_volume (compose, volume, folder);
  name_what_is_left_out (compose, name, service);
  VMCTL_FOREACH (JsonNode, node, env_files)
    {
      g_autofree char *file = fill_short_form (compose, node, "path");

      if (file != NULL && !vmctl_sources_add_env_file (compose->recipe, folder, file, NULL, error))
        return FALSE;
    }
  return (build == NULL || read_build (compose, build, folder, error))
         && read_extended (compose, name, vmctl_document_object (service, "extends"), folder,
                           error);
}

static gboolean read_project (Compose *compose, GStrv paths, const char *given_folder,
                              GError **error);

static gboolean
read_include (Compose *compose, JsonNode *node, const char *folder, GError **error)
{
  VmctlContainerRecipe *recipe = compose->recipe;
  JsonObject *include = vmctl_document_as_object (node);
  g_autoptr (GPtrArray) names = vmctl_document_list (include, "path");
  g_autoptr (GPtrArray) env_files = vmctl_document_list (include, "env_file");
  g_autofree char *given = fill (compose, vmctl_document_text (include, "project_directory"));
  g_autofree char *its_folder = NULL;
  g_auto (GStrv) paths = NULL;

  if (include == NULL)
    g_ptr_array_add (names, node);
  VMCTL_FOREACH (JsonNode, entry, names)
    {
      g_autofree char *name = fill (compose, vmctl_document_as_text (entry));
      g_autofree char *path =
          vmctl_sources_locate (recipe, folder, name != NULL ? name : "", error);

      if (path == NULL || !count_read (compose, error))
        return FALSE;
      vmctl_strv_add (&paths, path);
    }
  VMCTL_FOREACH (JsonNode, entry, env_files)
    {
      g_autofree char *name = fill (compose, vmctl_document_as_text (entry));

      if (name != NULL
          && !(vmctl_sources_add_env_file (recipe, folder, name, compose->values, error)
               && vmctl_sources_add_env_file (recipe, folder, name, NULL, error)))
        return FALSE;
    }
  if (given != NULL && (its_folder = vmctl_sources_locate (recipe, folder, given, error)) == NULL)
    return FALSE;
  return paths == NULL || read_project (compose, paths, its_folder, error);
}

static void
name_external (const Compose *compose, JsonObject *model, const char *kind)
{
  JsonObject *all = vmctl_document_object (model, kind);
  g_auto (GStrv) names = vmctl_document_keys (all);

  for (GStrv name = names; *name != NULL; name++)
    {
      JsonObject *entry = vmctl_document_object (all, *name);

      if (vmctl_document_get (entry, "external") != NULL
          && g_strcmp0 (vmctl_document_text (entry, "external"), "false") != 0)
        vmctl_container_recipe_note (
            compose->recipe, "%s of Compose's external %s is a new one in the VM", *name, kind);
    }
}

/* Relative paths in all of @paths start from @given_folder, or else from the first one's folder. */
static gboolean
read_project (Compose *compose, GStrv paths, const char *given_folder, GError **error)
{
  g_autofree char *folder =
      given_folder != NULL ? g_strdup (given_folder) : g_path_get_dirname (*paths);
  g_autoptr (JsonObject) model = json_object_new ();

  if (!vmctl_sources_add_env_file (compose->recipe, folder, ".env", compose->values, error))
    return FALSE;
  for (; *paths != NULL; paths++)
    {
      g_autoptr (JsonObject) later = load (compose, *paths, error);

      if (later == NULL)
        return FALSE;
      merge (model, later);
    }

  JsonObject *services = vmctl_document_object (model, "services");
  g_auto (GStrv) names = vmctl_document_keys (services);
  g_autoptr (GPtrArray) includes = vmctl_document_list (model, "include");

  name_external (compose, model, "networks");
  name_external (compose, model, "volumes");
  for (GStrv name = names; *name != NULL; name++)
    {
      json_object_set_boolean_member (compose->services, *name, TRUE);
      if (!read_service (compose, *name, vmctl_document_object (services, *name), folder, error))
        return FALSE;
    }
  VMCTL_FOREACH (JsonNode, include, includes)
    if (!read_include (compose, include, folder, error))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_compose_read (VmctlContainerRecipe *recipe, const char *service, GError **error)
{
  g_autoptr (JsonObject) values = json_object_new ();
  g_autoptr (JsonObject) services = json_object_new ();

  json_object_set_string_member (values, "PWD", recipe->project);
  if (!read_project (&(Compose){ recipe, values, services }, recipe->compose_files, NULL, error))
    return FALSE;

  g_auto (GStrv) names = vmctl_document_keys (services);
  g_autofree char *joined = g_strjoinv (", ", names);
  g_autofree char *list = vmctl_text_printable (joined);

  return json_object_has_member (services, service)
         || vmctl_fail (
             error, INVALID_DATA,
             "%s: the Compose files have no service '%s'\nSet 'service' to one of these: "
             "%.200s",
             recipe->file, service, list);
}
