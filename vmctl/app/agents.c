/* Finds the agents that have a desktop, and what each needs for a start. */
#include "app/agents.h"

#include "app/calls.h"

typedef struct
{
  VmctlClient *client;
  GtkWidget *widget;
  void (*done) (gpointer data, GPtrArray *agents);
  gpointer data;
  GPtrArray *secrets;
  GPtrArray *templates;
  GPtrArray *agents;
  guint next; /* The first agent whose needs are not known yet. */
} Loader;

static void load_next (Loader *loader);

static void
free_agent (gpointer data)
{
  g_autofree Agent *agent = data;

  vmctl_agent_info_free (agent->info);
  g_free (agent->key);
}

static void
free_loader (gpointer data)
{
  g_autofree Loader *loader = data;

  g_clear_pointer (&loader->secrets, g_ptr_array_unref);
  g_clear_pointer (&loader->templates, g_ptr_array_unref);
  g_ptr_array_unref (loader->agents);
}

/* A list that can't be had counts as empty. */
static GPtrArray *
read_list (const VmctlType *type, JsonNode *node)
{
  GPtrArray *list = calls_read (type, node, NULL);

  return list != NULL ? list : vmctl_list_new (type);
}

/* A dry run's result has a member for each option that is set. */
static JsonNode *
dup_option (JsonNode *settings, const char *name)
{
  return settings != NULL ? json_object_dup_member (json_node_get_object (settings), name) : NULL;
}

static void
on_settings (Loader *loader, GAsyncResult *result)
{
  Agent *agent = loader->agents->pdata[loader->next++];
  g_autoptr (JsonNode) settings = vmctl_client_plan_finish (loader->client, result, NULL);
  g_autoptr (JsonNode) prompt_command = dup_option (settings, "prompt-command");
  g_autoptr (JsonNode) sign_in = dup_option (settings, "sign-in");
  g_autoptr (GPtrArray) secrets =
      read_list (&vmctl_shown_setting_type, dup_option (settings, "secret"));

  agent->takes_task = prompt_command != NULL;
  agent->signs_in = sign_in != NULL;

  const VmctlShownSetting *first = secrets->len > 0 ? secrets->pdata[0] : NULL;
  const char *secret = first != NULL ? json_node_get_string (first->value) : NULL;

  /* An agent that names providers has no one key to ask for. */
  if (secret != NULL && *secret != '@')
    {
      agent->key = g_strndup (secret, strcspn (secret, "?@="));
      agent->has_key = g_getenv (agent->key) != NULL;
      VMCTL_FOREACH (VmctlSecretEntry, stored, loader->secrets)
        agent->has_key |= g_str_equal (stored->name, agent->key);
    }
  load_next (loader);
}

static void
load_next (Loader *loader)
{
  if (loader->next == loader->agents->len)
    {
      loader->done (loader->data, loader->agents);
      return;
    }

  g_autoptr (VmctlOptions) options = vmctl_options_new ();

  vmctl_options_set_agent (options, ((Agent *) loader->agents->pdata[loader->next])->info->name);
  vmctl_options_add (options, "share", "none");
  vmctl_client_plan_async (loader->client, options,
                           FOR_WIDGET (loader->widget, on_settings, loader));
}

static void
on_agents (Loader *loader, GAsyncResult *result)
{
  g_autoptr (GPtrArray) all = read_list (
      &vmctl_agent_info_type, vmctl_client_list_agents_finish (loader->client, result, NULL));

  VMCTL_FOREACH (VmctlAgentInfo, info, all)
    VMCTL_FOREACH (VmctlTemplateInfo, template, loader->templates)
      if (template->display && g_strcmp0 (template->name, info->template) == 0)
        g_ptr_array_add (loader->agents,
                         g_memdup2 (&(Agent){ vmctl_agent_info_copy (info) }, sizeof (Agent)));
  load_next (loader);
}

static void
on_templates (Loader *loader, GAsyncResult *result)
{
  loader->templates = read_list (&vmctl_template_info_type,
                                 vmctl_client_list_templates_finish (loader->client, result, NULL));
  vmctl_client_list_agents_async (loader->client, FOR_WIDGET (loader->widget, on_agents, loader));
}

static void
on_secrets (Loader *loader, GAsyncResult *result)
{
  loader->secrets = read_list (&vmctl_secret_entry_type,
                               vmctl_client_list_secrets_finish (loader->client, result, NULL));
  vmctl_client_list_templates_async (loader->client,
                                     FOR_WIDGET (loader->widget, on_templates, loader));
}

void
agents_load (App *app, GtkWidget *widget, void (*done) (gpointer data, GPtrArray *agents),
             gpointer data)
{
  Loader *loader = g_new (Loader, 1);

  *loader = (Loader){ app->client, widget, done, data,
                      .agents = g_ptr_array_new_with_free_func (free_agent) };
  g_object_set_data_full (G_OBJECT (widget), "agents", loader, free_loader);
  vmctl_client_list_secrets_async (app->client, FOR_WIDGET (widget, on_secrets, loader));
}
