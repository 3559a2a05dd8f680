/* vmctl project approve, and what a start asks about the project's files. */
#include "cli/offers.h"
#include "cli/terminal.h"
#include "model/spec.h"

#define QUESTION                                                                                   \
  "This decides what the guest can reach, and which of your keys and folders it gets. Approve it?"

static gboolean yes;

static const GOptionEntry flags[] = {
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first" },
  { NULL },
};

static VmctlProjectFile *
read_project (Cli *cli, VmctlOptions *options, GError **error)
{
  return vmctl_project_file_from_json (
      cli_read (cli, vmctl_client_show_project (cli->client, options, error)), error);
}

static gboolean
awaits_approval (const VmctlProjectFile *project)
{
  return project->state != VMCTL_APPROVAL_GIVEN && project->state != VMCTL_APPROVAL_NO_FILE;
}

static void
show_list (const char *heading, GStrv list)
{
  if (list != NULL && *list != NULL)
    output_notice ("%s: %s", heading, format_words (list));
}

static void
show (const VmctlProjectFile *project)
{
  VMCTL_FOREACH (VmctlFileText, file, project->files)
    {
      output_notice ("%s:", file->path);
      output_each_line (stderr, "| ", file->text);
    }
  show_list ("it shows the guest these folders of yours", project->mounts);
  if (project->downloads != NULL && project->downloads[0] != NULL)
    output_notice ("to install its tools, the build may download from:");
  for (GStrv place = project->downloads; place != NULL && *place != NULL; place++)
    output_each_line (stderr, "  ", *place);
  show_list ("the dev container's build reads the project, and may reach", project->build_allow);
  show_list ("it opens these ports on your loopback", project->ports);
  for (GStrv sentence = project->not_honoured; *sentence != NULL; sentence++)
    output_notice ("%s", *sentence);
}

/* Gives whether the project is approved afterwards. */
static gboolean
ask_for_approval (Cli *cli, VmctlOptions *options, const VmctlProjectFile *project)
{
  show (project);
  return cli_confirm (cli, QUESTION)
         && cli_read (cli,
                      vmctl_client_approve_project (cli->client, options, project->digest, NULL))
                != NULL;
}

gboolean
project_offer_approval (Cli *cli)
{
  g_autoptr (VmctlProjectFile) project =
      terminal_can_ask () ? read_project (cli, cli->options, NULL) : NULL;

  return project != NULL && awaits_approval (project)
         && ask_for_approval (cli, cli->options, project);
}

/* The flags, with the dev container @file of @project's. */
static VmctlOptions *
new_options_for (const VmctlProjectFile *project, const char *file)
{
  VmctlOptions *options = flags_new_options ();

  vmctl_options_add (options, "devcontainer", format_text ("%s/%s", project->project, file));
  return options;
}

static gboolean
accepts_devcontainer (Cli *cli, const VmctlProjectFile *project, const char *file)
{
  if (!cli_confirm (cli, format_text ("This project has a dev container, %s. Run its sessions in "
                                      "that, inside the VM?",
                                      file)))
    return FALSE;

  g_autoptr (VmctlOptions) options = new_options_for (project, file);
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlProjectFile) chosen = read_project (cli, options, &error);

  if (chosen == NULL)
    output_message ("%s", error->message);
  return chosen != NULL && (!awaits_approval (chosen) || ask_for_approval (cli, options, chosen));
}

gboolean
offers_are_welcome (const Cli *cli)
{
  return terminal_can_ask () && terminal_is_ours () && !cli->quiet && !cli->json
         && !flags_has_option ("detach") && !flags_has_option ("prompt");
}

void
project_offer_devcontainer (Cli *cli)
{
  /* Any project may have a dev container, so a command, as in a Makefile, runs with no question. */
  gboolean has_command =
      cli->guest_command != NULL && *cli->guest_command != NULL && **cli->guest_command != '-';
  g_autoptr (VmctlProjectFile) project =
      offers_are_welcome (cli) && !has_command ? read_project (cli, cli->options, NULL) : NULL;

  if (project == NULL || !project->offers_devcontainer)
    return;

  GStrv file = project->devcontainers;

  while (*file != NULL && !accepts_devcontainer (cli, project, *file))
    file++;
  if (!g_cancellable_is_cancelled (cli->cancellable)
      && vmctl_client_choose_devcontainer (cli->client, cli->options, *file, NULL))
    cli_notice (cli, "your answer holds for this project; --devcontainer%s overrides it",
                *file != NULL ? "=false" : "");
}

/* Gives the library's result, or NULL. Sets cli->error, unless the user says no. */
static JsonNode *
approve (Cli *cli, VmctlOptions *options)
{
  g_autoptr (VmctlProjectFile) project = read_project (cli, options, &cli->error);

  if (project == NULL)
    return NULL;
  if (awaits_approval (project) && !(cli->quiet && yes))
    show (project);
  if (awaits_approval (project) && !yes && isatty (STDIN_FILENO) && !cli_confirm (cli, QUESTION))
    return NULL;
  return vmctl_client_approve_project (cli->client, options,
                                       project->digest != NULL ? project->digest : "", &cli->error);
}

/* Where nothing chooses a dev container, each is taken in turn. One that can't be read must not
 * keep the others, or the project's own file, from being approved. */
static JsonNode *
approve_all (Cli *cli, const VmctlProjectFile *project)
{
  JsonNode *last = NULL;

  for (GStrv file = project->devcontainers; *file != NULL; file++)
    {
      g_autoptr (VmctlOptions) options = new_options_for (project, *file);

      cli_finish (cli);

      JsonNode *result = approve (cli, options);

      if (result != NULL)
        g_clear_pointer (&last, json_node_unref);
      last = result != NULL ? result : last;
    }
  if (last == NULL && !awaits_approval (project)
      && (cli->error == NULL || project->state == VMCTL_APPROVAL_NO_FILE))
    return NULL;
  cli_finish (cli);
  return last != NULL ? last : approve (cli, cli->options);
}

static int
project_approve (Cli *cli)
{
  g_autoptr (VmctlProjectFile) project = read_project (cli, cli->options, NULL);
  JsonNode *result = project != NULL && *project->devcontainers != NULL
                             && project->devcontainer == NULL && !flags_has_option ("devcontainer")
                         ? approve_all (cli, project)
                         : approve (cli, cli->options);

  if (result == NULL && cli->error == NULL)
    {
      output_notice ("nothing was approved");
      return 1;
    }
  if (cli_answer (cli, result) != NULL)
    puts ("approved, until it or a file that it names changes");
  return cli_finish (cli);
}

const Command project_commands[] = {
  { "project approve", "",
    "Show the project's .vmctl.yaml and dev container, and let them take effect", project_approve,
    0, 0, flags, VMCTL_FOR_PROJECT },
  { NULL },
};
