/* The two generations that put a session's commands into a container. */
#include "agent/container-layer.h"

#include "agent/cloud-config.h"
#include "agent/project-file.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/registries.h"
#include "net/rule.h"

#include <fcntl.h>
#include <sys/stat.h>

/* The ends of their names among the projects' layers. */
#define DOCKER "+docker"
#define CONTAINER ".container"

static void
free_setting (VmctlSetting *setting)
{
  g_free (setting->text);
  g_free (setting->source);
  g_free (setting);
}

static void
add_rule (GPtrArray *rules, const char *text, const char *source)
{
  VMCTL_FOREACH (VmctlSetting, rule, rules)
    if (g_str_equal (rule->text, text))
      return;
  g_ptr_array_add (rules,
                   g_memdup2 (&(VmctlSetting){ g_strdup (text), .source = g_strdup (source) },
                              sizeof (VmctlSetting)));
}

static gboolean
is_agents_own (const VmctlDefinition *agent, const VmctlSetting *setting)
{
  for (; agent != NULL; agent = agent->base)
    if (g_str_has_prefix (setting->source, agent->path))
      return TRUE;
  return FALSE;
}

/* The hosts that an agent needs for itself are no business of a project's build. */
GPtrArray *
vmctl_container_layer_list_rules (const VmctlDefinition *agent, const VmctlContainerRecipe *recipe)
{
  GPtrArray *rules = g_ptr_array_new_with_free_func ((GDestroyNotify) free_setting);
  g_auto (GStrv) implied = vmctl_registries_list_rules (recipe);
  const GStrv *lists[] = { &agent->spec.build_allow, &agent->spec.allow };
  VmctlRule rule;

  for (GStrv text = implied; *text != NULL; text++)
    add_rule (rules, *text, recipe->file != NULL ? recipe->file : "the image's name");
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const GList *link = vmctl_settings_get_all (agent->settings, lists[i]); link != NULL;
         link = link->next)
      {
        const VmctlSetting *given = link->data;

        if (!is_agents_own (agent, given)
            || (vmctl_rule_parse (given->text, &rule, NULL) && rule.kind == VMCTL_RULE_VIA))
          add_rule (rules, given->text, given->source);
      }
  return rules;
}

/* Takes @base. */
static VmctlDefinition *
new_layer (VmctlDefinition *base, const char *path)
{
  VmctlDefinition *layer = g_new0 (VmctlDefinition, 1);

  *layer = (VmctlDefinition){ .path = g_strdup (path), .base = base, .project = g_strdup ("") };
  vmctl_definition_inherit (layer);
  vmctl_settings_unset (layer->settings, "build-allow");
  return layer;
}

static VmctlDefinition *
define_docker (VmctlStore *store, const char *agent, GError **error)
{
  g_autofree char *path = vmctl_data_path ("cloud-init/container/tools.yaml");
  g_autofree char *text = vmctl_read_text (path, error);
  VmctlDefinition *base = text != NULL ? vmctl_definition_load (store, agent, error) : NULL;
  g_autoptr (VmctlDefinition) docker = base != NULL ? new_layer (base, path) : NULL;

  if (docker == NULL
      || (docker->user_data = vmctl_cloud_config_prepare (text, path, error)) == NULL)
    return NULL;
  docker->name = g_strconcat (agent, DOCKER, NULL);
  docker->label = g_strdup_printf ("Docker for agent '%s'", agent);
  vmctl_settings_set_all (docker->settings, "build-allow", VMCTL_ARGV ("@apt", "@npm"), path, NULL);
  return g_steal_pointer (&docker);
}

/* A project keeps one layer for each dev container, and one without. An image's layer is of no
 * project, unless a project's file adds to it. */
static char *
name_layer (const char *agent, const VmctlDefinition *layer, const VmctlContainerRecipe *recipe)
{
  const char *subject = recipe->file != NULL ? recipe->file : recipe->image;
  g_autofree char *shown = g_path_get_basename (recipe->file != NULL ? recipe->project : subject);
  g_autofree char *whole = g_strjoin ("/", layer->project, subject, shown, NULL);
  g_autofree char *name = vmctl_project_name_for (agent, whole);

  return g_strconcat (name, CONTAINER, NULL);
}

gboolean
vmctl_container_layer_add (VmctlStore *store, VmctlDefinition *agent, VmctlContainerRecipe *recipe,
                           GError **error)
{
  g_autoptr (VmctlContainerRecipe) taken = recipe;
  g_autoptr (GPtrArray) rules = vmctl_container_layer_list_rules (agent, recipe);
  VmctlDefinition *docker = define_docker (store, agent->name, error);

  if (docker == NULL)
    return FALSE;
  if (agent->layer == NULL)
    agent->layer = new_layer (docker, recipe->file);
  else
    vmctl_definition_free (g_steal_pointer (&agent->layer->base));

  VmctlDefinition *layer = agent->layer;
  g_autofree char *shown = vmctl_text_printable (
      recipe->file != NULL ? vmctl_container_recipe_shorten (recipe, recipe->file) : recipe->image);

  g_free (layer->name);
  layer->name = name_layer (agent->name, layer, recipe);
  layer->label = g_strdup_printf (
      recipe->file != NULL ? "the dev container %s" : "the container of %s", shown);
  layer->base = docker;
  layer->container = g_steal_pointer (&taken);
  VMCTL_FOREACH (VmctlSetting, rule, rules)
    if (!g_strv_contains ((const char *const *) layer->spec.build_allow, rule->text)
        && !vmctl_settings_set (layer->settings, "build-allow", rule->text, rule->source, error))
      return FALSE;
  return TRUE;
}

void
vmctl_container_layer_note_use (VmctlStore *store, const VmctlDefinition *agent)
{
  for (const VmctlDefinition *layer = agent->layer; layer != NULL && layer->project != NULL;
       layer = layer->base)
    {
      g_autofree char *path = vmctl_store_record_path (store, "project", layer->name);

      utimensat (AT_FDCWD, path, NULL, 0);
    }
}

/* Gives whether the record is gone. */
static gboolean
forget_if_unused (VmctlStore *store, const char *start, const char *end, gint64 seconds)
{
  g_autofree char *name = g_strconcat (start, end, NULL);
  g_autofree char *path = vmctl_store_record_path (store, "project", name);
  struct stat status;

  return stat (path, &status) == 0
         && g_get_real_time () / G_USEC_PER_SEC - status.st_mtime >= seconds
         && vmctl_remove_file (path, NULL);
}

void
vmctl_container_layer_forget_unused (VmctlStore *store, gint64 seconds)
{
  g_autofree char *dir = vmctl_path (store->data, "projects");
  g_auto (GStrv) containers = vmctl_list_dir (dir, CONTAINER ".json");
  g_auto (GStrv) agents = vmctl_list_dir (dir, DOCKER ".json");
  g_autoptr (GHashTable) needed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (GStrv name = containers; *name != NULL; name++)
    if (!forget_if_unused (store, *name, CONTAINER, seconds))
      g_hash_table_add (needed, g_strndup (*name, strcspn (*name, "+")));
  for (GStrv agent = agents; *agent != NULL; agent++)
    if (!g_hash_table_contains (needed, *agent))
      forget_if_unused (store, *agent, DOCKER, seconds);
}
