/* vmctl doctor and check. */
#include "cli/cli.h"
#include "model/upkeep.h"

#define FIX_INDENT "                    "

static int
report (Cli *cli, JsonNode *result)
{
  int status = 0;

  cli_answer (cli, result);

  /* The status depends on the findings, so they are read even with --json. */
  g_autoptr (GPtrArray) findings =
      result != NULL
          ? vmctl_list_from_json (&vmctl_diagnosis_type, json_node_get_array (result), &cli->error)
          : NULL;

  if (findings == NULL)
    return cli_finish (cli);
  if (findings->len == 0 && !cli->json)
    puts ("nothing is built or running");
  VMCTL_FOREACH (VmctlDiagnosis, finding, findings)
    {
      status |= finding->status == VMCTL_HEALTH_FAILED;
      if (cli->json)
        continue;
      output_line ("%-8s %-10s %s", vmctl_healths[finding->status], finding->check,
                   OR_DASH (finding->detail));
      output_each_line (stdout, FIX_INDENT, finding->fix);
    }
  return status;
}

static int
doctor (Cli *cli)
{
  return report (cli, vmctl_client_doctor (cli->client, cli->cancellable, &cli->error));
}

static int
check (Cli *cli)
{
  return report (
      cli, vmctl_client_check (cli->client, cli->arguments[0], cli->cancellable, &cli->error));
}

const Command doctor_commands[] = {
  { "doctor", "", "Try everything that vmctl needs of this host", doctor, 0, 0 },
  { "check", "[AGENT]", "Check images, journals and running sessions for damage and drift", check,
    0, 1 },
  { NULL },
};
