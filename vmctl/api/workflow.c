/* VmctlClient's calls about a project's file, resuming, and editing an agent. */
#include "api/objects-private.h"

#include "agent/generations.h"
#include "base/program.h"
#include "history/record.h"
#include "init/draft.h"
#include "net/compose.h"
#include "project/folder.h"
#include "session/launch.h"
#include "session/my-settings.h"
#include "session/resume.h"
#include "template/template.h"

JsonNode *
vmctl_client_init_project (VmctlClient *client, VmctlOptions *options, GError **error)
{
  const char *given = vmctl_request_find_option (&options->request, "project");
  g_autofree char *project =
      vmctl_project_resolve (client->store, given != NULL ? given : ".", error);
  VmctlProjectDraft *draft =
      project != NULL ? vmctl_draft_write (client->store, project, error) : NULL;

  return vmctl_return_value (vmctl_project_draft, draft, error);
}

JsonNode *
vmctl_client_show_project (VmctlClient *client, VmctlOptions *options, GError **error)
{
  VmctlProjectFile *file =
      vmctl_request_describe_project (client->store, &options->request, NULL, error);

  return vmctl_return_value (vmctl_project_file, file, error);
}

JsonNode *
vmctl_client_approve_project (VmctlClient *client, VmctlOptions *options, const char *digest,
                              GError **error)
{
  g_autoptr (VmctlProjectFile) approved = vmctl_request_describe_project (
      client->store, &options->request, digest != NULL ? digest : "", error);

  return vmctl_return (approved != NULL, error) ? vmctl_client_show_project (client, options, error)
                                                : NULL;
}

gboolean
vmctl_client_choose_devcontainer (VmctlClient *client, VmctlOptions *options, const char *file,
                                  GError **error)
{
  return vmctl_return (
      vmctl_request_choose_devcontainer (client->store, &options->request, file, error), error);
}

static gboolean
replaces_own_command (char *const *command)
{
  return command != NULL && command[0] != NULL && command[0][0] != '-';
}

/* A task is either a prompt or a whole command. So a new command drops the old prompt, and a new
 * prompt drops the old command. */
static void
drop_old_task (VmctlRequest *request, const VmctlRequest *given)
{
  for (guint i = request->options->len; i >= 2 && replaces_own_command (given->command); i -= 2)
    if (g_str_equal (request->options->pdata[i - 2], "prompt"))
      g_ptr_array_remove_range (request->options, i - 2, 2);
  if (vmctl_request_find_option (given, "prompt") != NULL
      && replaces_own_command (request->command))
    g_clear_pointer (&request->command, g_strfreev);
}

/* Starts @whole, with the options, the command and the streams of @given laid over it. */
static VmctlProcess *
start_with (VmctlClient *client, VmctlOptions *whole, const VmctlRequest *given,
            GCancellable *cancellable, GError **error)
{
  VmctlRequest *request = &whole->request;

  for (guint i = 0; i < given->options->len; i++)
    g_ptr_array_add (request->options, g_strdup (given->options->pdata[i]));
  if (given->command != NULL && given->command[0] != NULL)
    vmctl_options_set_command (whole, (const char *const *) given->command);
  if (given->terminal)
    vmctl_options_set_terminal (whole, given->rows, given->columns);
  request->merge_stderr = given->merge_stderr;
  return vmctl_client_start (client, whole, cancellable, error);
}

VmctlProcess *
vmctl_client_resume (VmctlClient *client, const char *session, VmctlOptions *options,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find_to_change (client->store, session, error);
  g_autoptr (VmctlOptions) whole = vmctl_options_new ();

  if (record == NULL || !vmctl_resume_load_request (client->store, record, &whole->request, error))
    return vmctl_return_process (client, NULL, error);
  drop_old_task (&whole->request, &options->request);
  whole->request.parent = record->start.id;
  return start_with (client, whole, &options->request, cancellable, error);
}

/* The user didn't ask for these presets, so one that stands for no host is left out. */
static void
allow_mirrors (VmctlClient *client, const VmctlDefinition *definition, VmctlOptions *options)
{
  g_autoptr (VmctlLayer) template =
      vmctl_template_open_current (client->store, definition->spec.template);
  g_autoptr (VmctlNetwork) trial = vmctl_network_new ();

  for (const char *const *preset = VMCTL_ARGV ("@apt", "@npm", "@pip"); *preset != NULL; preset++)
    if (vmctl_network_add_rule (trial, client->store, template, *preset, FALSE, NULL, NULL))
      vmctl_options_add (options, "allow", *preset);
}

VmctlProcess *
vmctl_client_edit_agent (VmctlClient *client, VmctlOptions *options, GCancellable *cancellable,
                         GError **error)
{
  const char *name = options->request.agent != NULL ? options->request.agent : VMCTL_DEFAULT_AGENT;
  g_autoptr (VmctlDefinition) definition = vmctl_definition_load (client->store, name, error);
  g_autoptr (VmctlOptions) whole = vmctl_options_new ();
  const GPtrArray *flags = options->request.options;

  if (definition == NULL)
    return vmctl_return_process (client, NULL, error);
  if (vmctl_definition_get_builder (definition) != definition)
    return vmctl_fail_null (error, NOT_SUPPORTED,
                            "agent '%s' runs on the disk of '%s'\nEdit that, or give this one a "
                            "'cloud-init', even \"{}\".",
                            name, vmctl_definition_get_builder (definition)->name);
  for (guint i = 0; i < flags->len; i += 2)
    if (!g_strv_contains (VMCTL_ARGV ("allow", "deny", "cpus", "memory"), flags->pdata[i]))
      return vmctl_fail_null (error, INVALID_ARGUMENT, "an edit takes no '%s'",
                              (const char *) flags->pdata[i]);
  vmctl_options_set_agent (whole, name);
  vmctl_options_set_command (whole, VMCTL_ARGV ("bash", "--login"));
  vmctl_options_add (whole, "share", "none");
  vmctl_options_add (whole, "sudo", "true");
  vmctl_options_add (whole, "env", "TERM=xterm-256color");
  allow_mirrors (client, definition, whole);
  whole->request.is_bare = whole->request.is_edit = TRUE;
  return start_with (client, whole, &options->request, cancellable, error);
}

JsonNode *
vmctl_client_keep_edit (VmctlClient *client, const char *session, GCancellable *cancellable,
                        GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  gboolean kept =
      record != NULL && vmctl_resume_keep_edit (client->store, record, cancellable, error);

  return vmctl_return (kept, error)
             ? vmctl_client_show_agent (client, record->start.settings.agent, cancellable, error)
             : NULL;
}

JsonNode *
vmctl_client_roll_back_agent (VmctlClient *client, const char *name, GCancellable *cancellable,
                              GError **error)
{
  return vmctl_return (vmctl_generation_roll_back (client->store, name, cancellable, error), error)
             ? vmctl_client_show_agent (client, name, cancellable, error)
             : NULL;
}

JsonNode *
vmctl_client_offer_my_settings (VmctlClient *client, VmctlOptions *options, GError **error)
{
  return vmctl_return_value (vmctl_settings_offer,
                             vmctl_my_settings_offer (client->store, &options->request, error),
                             error);
}

gboolean
vmctl_client_choose_my_settings (VmctlClient *client, const char *agent, gboolean wanted,
                                 GError **error)
{
  return vmctl_return (vmctl_my_settings_answer (client->store, agent, wanted, error), error);
}
