/* vmctl project approve, and the same question at a start. */
#include "cli/offers.h"
#include "model/spec.h"

#define QUESTION                                                                                   \
  "This decides what the guest can reach, and which of your keys and folders it gets. Approve it?"

static gboolean yes;

static const GOptionEntry flags[] = {
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first" },
  { NULL },
};

static VmctlProjectFile *
read_project (Cli *cli, GError **error)
{
  return vmctl_project_file_from_json (
      cli_read (cli, vmctl_client_show_project (cli->client, cli->options, error)), error);
}

static gboolean
awaits_approval (const VmctlProjectFile *project)
{
  return project->state != VMCTL_APPROVAL_GIVEN && project->state != VMCTL_APPROVAL_NO_FILE;
}

static void
show (const VmctlProjectFile *project)
{
  VMCTL_FOREACH (VmctlFileText, file, project->files)
    {
      output_notice ("%s:", file->path);
      output_each_line (stderr, "| ", file->text);
    }
  if (project->mounts != NULL && project->mounts[0] != NULL)
    output_notice ("it shows the guest these folders of yours: %s", format_words (project->mounts));
  if (project->downloads != NULL && project->downloads[0] != NULL)
    output_notice ("to install its tools, the build may download from:");
  for (GStrv place = project->downloads; place != NULL && *place != NULL; place++)
    output_each_line (stderr, "  ", *place);
}

gboolean
project_offer_approval (Cli *cli)
{
  g_autoptr (VmctlProjectFile) project =
      isatty (STDIN_FILENO) && isatty (STDERR_FILENO) ? read_project (cli, NULL) : NULL;

  if (project == NULL || !awaits_approval (project))
    return FALSE;
  show (project);
  return cli_confirm (cli, QUESTION)
         && cli_read (cli, vmctl_client_approve_project (cli->client, cli->options, project->digest,
                                                         NULL))
                != NULL;
}

static int
project_approve (Cli *cli)
{
  g_autoptr (VmctlProjectFile) project = read_project (cli, &cli->error);

  if (project == NULL)
    return cli_finish (cli);
  if (awaits_approval (project) && !(cli->quiet && yes))
    show (project);
  if (awaits_approval (project) && !yes && isatty (STDIN_FILENO) && !cli_confirm (cli, QUESTION))
    {
      output_notice ("nothing was approved");
      return 1;
    }

  JsonNode *result = vmctl_client_approve_project (
      cli->client, cli->options, project->digest != NULL ? project->digest : "", &cli->error);

  if (cli_answer (cli, result) != NULL)
    puts ("approved, until it or a file that it names changes");
  return cli_finish (cli);
}

const Command project_commands[] = {
  { "project approve", "", "Show the project's .vmctl.yaml, and let it take effect",
    project_approve, 0, 0, flags, VMCTL_FOR_PROJECT },
  { NULL },
};
