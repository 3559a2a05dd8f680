/* vmctl project init. */
#include "cli/cli.h"
#include "model/toolchain.h"

#define MAX_FILES 20
#define MAX_REQUESTS_LENGTH 60

/* What @file asks for, like ": node 22, pnpm 9"; "" if it names no version. */
static const char *
describe_requests (const GPtrArray *found, const char *file)
{
  GString *text = g_string_new (NULL);

  VMCTL_FOREACH (const VmctlProjectClue, clue, found)
    if (clue->version != NULL && g_str_equal (clue->file, file))
      {
        if (text->len > MAX_REQUESTS_LENGTH)
          return format_keep (g_string_free (g_string_append (text, " and more"), FALSE));
        g_string_append_printf (text, "%s %s %s", text->len > 0 ? "," : ":", clue->tool,
                                clue->version);
      }
  return format_keep (g_string_free (text, FALSE));
}

/* Of a monorepo's many files with one name, only the first and those with a version get a line. */
static void
show_found (const GPtrArray *found)
{
  g_autoptr (GHashTable) all = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) shown = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH (const VmctlProjectClue, clue, found)
    {
      gboolean is_first = g_hash_table_add (names, g_path_get_basename (clue->file));

      g_hash_table_add (all, (gpointer) clue->file);
      if ((is_first || clue->version != NULL) && g_hash_table_size (shown) < MAX_FILES
          && g_hash_table_add (shown, (gpointer) clue->file))
        output_line ("found %s%s", clue->file, describe_requests (found, clue->file));
    }

  guint rest = g_hash_table_size (all) - g_hash_table_size (shown);

  if (found->len == 0)
    output_line ("found no lockfile, version file, hook manager or dev container");
  if (rest > 0)
    output_line ("found %u more such file%s, which --json lists", rest, PLURAL (rest));
}

static void
show_draft (const VmctlProjectDraft *draft)
{
  show_found (draft->found);
  for (GStrv note = draft->notes; *note != NULL; note++)
    output_line ("left out: %s", *note);
  output_line ("%s %s:", draft->written ? "wrote" : "would write", draft->path);
  output_each_line (stdout, "| ", draft->text);
  fflush (stdout);
}

static int
project_init (Cli *cli)
{
  g_autoptr (VmctlProjectDraft) draft = vmctl_project_draft_from_json (
      cli_read (cli, vmctl_client_init_project (cli->client, cli->options, &cli->error)),
      &cli->error);

  if (draft == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (cli->result);
  else if (!cli->quiet)
    show_draft (draft);
  if (!draft->written)
    {
      output_message (
          "%s exists, and stays as it is\nAdd to it what you need, or remove it and run "
          "this again.",
          draft->path);
      return 1;
    }
  if (!cli->json)
    cli_notice (cli, "edit it as you like; `vmctl start` then asks you to approve it, as does "
                     "`vmctl project approve`");
  return 0;
}

const Command project_init_commands[] = {
  { "project init", "", "Write a .vmctl.yaml from what the project's files show", project_init, 0,
    0, NULL, VMCTL_FOR_PROJECT },
  { NULL },
};
