/* vmctl session report, verify, signer and export. */
#include "cli/file.h"
#include "model/upkeep.h"

static char *path, *digest, *signers;
static gboolean full;

static const GOptionEntry report_flags[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
    "Where to write it, or - (default: vmctl-report-NAME.html)", "FILE" },
  { NULL },
};

static const GOptionEntry verify_flags[] = {
  { "digest", 0, 0, G_OPTION_ARG_FILENAME, &digest,
    "The digest that was printed when the session ended", "HEX" },
  { "signers", 0, 0, G_OPTION_ARG_FILENAME, &signers,
    "Accept only the keys in this allowed_signers file of OpenSSH's", "FILE" },
  { NULL },
};

static const GOptionEntry export_flags[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The archive to write, such as session.tar.zst",
    "FILE" },
  { "full", 0, 0, G_OPTION_ARG_NONE, &full, "Add the disks and the recording, and mask nothing" },
  { NULL },
};

static void
warn_of_private_data (Cli *cli, const char *what)
{
  if (!cli->quiet)
    output_message (
        "%s may hold private data: files, commands and host names\nRead it before you pass it on.",
        what);
}

/* The report is named after the session, even for "last". An export's is named after its file. */
static char *
default_report_path (Cli *cli)
{
  g_autoptr (VmctlRecord) session = cli_read_session (cli, cli->arguments[0], NULL);
  g_autofree char *name = g_path_get_basename (
      session != NULL ? OR_DASH (session->start.settings.name) : cli->arguments[0]);

  if (g_str_has_suffix (name, ".tar.zst"))
    name[strlen (name) - strlen (".tar.zst")] = '\0';
  return g_strconcat ("vmctl-report-", name, ".html", NULL);
}

static int
session_report (Cli *cli)
{
  if (path == NULL)
    path = default_report_path (cli);
  if (file_check (cli, path) != 0)
    return EXIT_USAGE;

  g_autofree char *page = cli_call (cli, vmctl_client_report, cli->arguments[0]);

  if (page == NULL)
    return cli_finish (cli);

  g_autoptr (GBytes) content = g_bytes_new_static (page, strlen (page));

  warn_of_private_data (cli, "the report");
  return file_write (cli, path, content);
}

static void
print_verification (const VmctlVerification *result)
{
  VMCTL_FOREACH (VmctlSealCheck, check, result->checks)
    output_line ("%-7s %-10s %s", check->ok ? "ok" : "FAILED", check->name, check->detail);
  if (result->uncovered[0] != NULL)
    puts ("\nNot covered:");
  for (GStrv part = result->uncovered; *part != NULL; part++)
    output_each_line (stdout, "  ", *part);
  putchar ('\n');
  output_line (result->redacted ? "This is a redacted copy. The original log's digest is %s"
                                : "The log's digest is %s",
               OR_DASH (result->digest));
}

static int
session_verify (Cli *cli)
{
  JsonNode *node = cli_call (cli, vmctl_client_verify_signed, cli->arguments[0], digest, signers);
  g_autoptr (VmctlVerification) result =
      vmctl_verification_from_json (cli_read (cli, node), &cli->error);

  if (result == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (node);
  else
    print_verification (result);
  if (result->ok && signers == NULL && digest == NULL && result->redacted)
    cli_notice (cli, "only --signers or --digest can show that this copy was not written anew");
  else if (result->ok && signers == NULL && digest == NULL)
    cli_notice (cli, "only %s--digest can show that the whole log was not written anew",
                result->signer != NULL ? "--signers or " : "");
  return result->ok ? 0 : 1;
}

static int
session_signer (Cli *cli)
{
  g_autoptr (VmctlOwnSigner) signer = vmctl_own_signer_from_json (
      cli_answer (cli, vmctl_client_show_signer (cli->client, cli->cancellable, &cli->error)),
      &cli->error);

  if (signer != NULL)
    output_line ("%s", signer->line);
  return cli_finish (cli);
}

static int
session_export (Cli *cli)
{
  if (path == NULL || g_str_equal (path, "-"))
    return cli_usage_error (cli, "name the file to write, with -o");
  if (!cli_call (cli, (full ? vmctl_client_export_full : vmctl_client_export), cli->arguments[0],
                 path))
    return cli_finish (cli);
  warn_of_private_data (cli, full ? "the export has the agent's whole disk, and"
                                  : "the export has known secrets masked, but");
  return file_announce (cli, path);
}

const Command evidence_commands[] = {
  { "session report", "SESSION", "Write one HTML page on what a session did", session_report, 1, 1,
    report_flags },
  { "session verify", "SESSION", "Check a session's log and disk against their signed seal",
    session_verify, 1, 1, verify_flags },
  { "session signer", "", "Print your key's line for an allowed_signers file", session_signer, 0,
    0 },
  { "session export", "SESSION -o FILE", "Write a redacted archive to examine on another machine",
    session_export, 1, 1, export_flags },
  { NULL },
};
