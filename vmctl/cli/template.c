/* vmctl template ls, show, build, import and rm. */
#include "cli/cli.h"
#include "cli/image.h"

static gboolean refresh, replace;

static const GOptionEntry build_flags[] = {
  { "refresh", 0, 0, G_OPTION_ARG_NONE, &refresh, "Build it anew, with today's packages" },
  { NULL },
};

static const GOptionEntry import_flags[] = {
  { "replace", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace your template of that name" },
  { NULL },
};

static int
template_ls (Cli *cli)
{
  g_autoptr (GPtrArray) templates = cli_answer_list (
      cli, &vmctl_template_info_type, vmctl_client_list_templates (cli->client, &cli->error));

  if (templates == NULL)
    return cli_finish (cli);

  Table *table = table_new ("NAME", "STATE", "SIZE", "DESCRIPTION", NULL);

  VMCTL_FOREACH (VmctlTemplateInfo, info, templates)
    table_add (table, info->name, vmctl_image_states[info->state],
               info->top.size.is_set ? format_size (info->top.size.value) : NULL,
               info->description);
  table_print (table);
  return 0;
}

static int
template_show (Cli *cli)
{
  JsonNode *result = vmctl_client_show_template (cli->client, cli->arguments[0], &cli->error);
  g_autoptr (VmctlShownTemplate) shown =
      vmctl_shown_template_from_json (cli_answer (cli, result), &cli->error);

  if (shown != NULL)
    image_print (&vmctl_template_info_type, &shown->info, &shown->contents);
  return cli_finish (cli);
}

static int
print_state (Cli *cli, JsonNode *result)
{
  g_autoptr (VmctlTemplateInfo) info =
      vmctl_template_info_from_json (cli_answer (cli, result), &cli->error);

  if (info != NULL)
    output_line ("%s is %s", info->name, vmctl_image_states[info->state]);
  return cli_finish (cli);
}

static int
template_build (Cli *cli)
{
  return print_state (cli, cli_call (cli, vmctl_client_build_template, cli->arguments[0], refresh));
}

static int
template_import (Cli *cli)
{
  return print_state (cli, cli_call (cli, vmctl_client_import_template, cli->arguments[0],
                                     cli->arguments[1], replace));
}

const Command template_commands[] = {
  { "template ls", "", "List the templates", template_ls, 0, 0 },
  { "template show", "NAME", "Describe a template", template_show, 1, 1 },
  { "template build", "NAME|FILE", "Build a template, or add one from a recipe", template_build, 1,
    1, build_flags },
  { "template import", "NAME IMAGE", "Add a template from a cloud image, qcow2 or raw",
    template_import, 2, 2, import_flags },
  { "template rm", "NAME...", "Remove templates' disks, and your recipes for them", cli_remove_each,
    1, ANY_NUMBER, .remove = vmctl_client_remove_template },
  { NULL },
};
