/* vmctl session undo, redo and apply. */
#include "cli/diff.h"
#include "cli/output.h"

#include <stdio.h>

#define MAX_LISTED 40

typedef JsonNode *(*RestoreFunc) (VmctlClient *client, const char *session,
                                  const char *const *paths, VmctlRestoreFlags flags,
                                  GCancellable *cancellable, GError **error);

static JsonArray *
list_of (JsonNode *result, const char *key)
{
  return json_object_get_array_member (json_node_get_object (result), key);
}

static guint
count_of (JsonNode *result, const char *key)
{
  return json_array_get_length (list_of (result, key));
}

static gboolean
is_gits (const char *path)
{
  return g_str_has_prefix (path, ".git/") || strstr (path, "/.git/") != NULL;
}

/* Unless @whole, git's own files and all after the first few are only counted. */
static void
print_steps (JsonNode *result, gboolean whole)
{
  guint listed = 0;

  for (guint i = 0; i < count_of (result, "changed"); i++)
    {
      JsonObject *step = json_array_get_object_element (list_of (result, "changed"), i);
      g_autofree char *path = output_format (step, "path");

      if (whole || (!is_gits (path) && listed < MAX_LISTED))
        {
          printf ("  %-9s%s\n", json_object_get_string_member (step, "action"), path);
          listed++;
        }
    }
  if (listed < count_of (result, "changed"))
    printf ("  %s%u more, which --dry-run lists\n", listed > 0 ? "and " : "",
            count_of (result, "changed") - listed);
  for (guint i = 0; i < count_of (result, "kept"); i++)
    {
      g_autofree char *path =
          output_format (json_array_get_object_element (list_of (result, "kept"), i), "path");

      printf ("  keep     %s: as you saved it between the guest's changes; --force goes back to "
              "the start\n",
              path);
    }
  for (guint i = 0; i < count_of (result, "conflicts"); i++)
    {
      JsonObject *conflict = json_array_get_object_element (list_of (result, "conflicts"), i);
      g_autofree char *path = output_format (conflict, "path");

      printf ("  conflict %s: %s\n", path,
              json_object_get_string_member_with_default (conflict, "why", ""));
    }
  fflush (stdout);
}

static gboolean
confirm (Cli *cli, const char *verb, JsonNode *plan)
{
  g_autofree char *project = output_format (json_node_get_object (plan), "project");
  g_autofree char *question = g_strdup_printf ("%c%s %u change%s in %s?", g_ascii_toupper (*verb),
                                               verb + 1, count_of (plan, "changed"),
                                               count_of (plan, "changed") > 1 ? "s" : "", project);

  return cli_confirm (cli, question);
}

/* What is about to reach the project deserves its warnings again. */
static void
warn_of_flags (Cli *cli, const char *session)
{
  g_autoptr (JsonNode) diff = cli->quiet ? NULL
                                         : vmctl_client_diff (cli->client, session, "project", NULL,
                                                              0, cli->cancellable, NULL);

  if (diff != NULL)
    diff_list_flags (list_of (diff, "project"));
}

static int
conclude (Cli *cli, const char *verb, JsonNode *result, gboolean dry_run)
{
  guint changed = count_of (result, "changed");
  guint conflicts = count_of (result, "conflicts");
  const char *id = json_object_get_string_member (json_node_get_object (result), "session");

  if (!cli->quiet && changed == 0 && conflicts == 0)
    output_notice ("there is nothing to %s", verb);
  else if (!cli->quiet && changed > 0 && !dry_run)
    output_notice ("changed %u path%s; `vmctl session %s %s` reverses that", changed,
                   changed > 1 ? "s" : "", g_str_equal (verb, "undo") ? "redo" : "undo", id);
  if (conflicts > 0)
    output_notice (
        "%s %u path%s alone\nWith --force, your own changes are saved and then replaced.",
        dry_run ? "would leave" : "left", conflicts, conflicts > 1 ? "s" : "");
  return conflicts > 0;
}

static int
run (Cli *cli, const char *verb, RestoreFunc restore)
{
  g_autoptr (GError) error = NULL;
  gboolean dry_run = FALSE;
  gboolean yes = FALSE;
  gboolean force = FALSE;
  const GOptionEntry options[] = {
    { "dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only list what would be done", NULL },
    { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first", NULL },
    { "force", 0, 0, G_OPTION_ARG_NONE, &force,
      "Also replace files that you have changed, after saving them", NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;

  const char *const *paths = (const char *const *) cli->arguments + 1;
  VmctlRestoreFlags flags = force ? VMCTL_RESTORE_FORCE : 0;
  gboolean asks = !yes && !dry_run && isatty (STDIN_FILENO);
  g_autoptr (JsonNode) first =
      restore (cli->client, cli->arguments[0], paths,
               flags | (asks || dry_run ? VMCTL_RESTORE_DRY_RUN : 0), cli->cancellable, &error);

  if (first == NULL)
    return cli_fail (cli, error);

  /* By its id from here on, since `last` may come to mean another. */
  const char *id = json_object_get_string_member (json_node_get_object (first), "session");

  if (!cli->json)
    print_steps (first, dry_run);
  if (g_str_equal (verb, "apply"))
    warn_of_flags (cli, id);
  if (asks && count_of (first, "changed") > 0 && !confirm (cli, verb, first))
    {
      output_error ("nothing was changed");
      return 1;
    }

  g_autoptr (JsonNode) result =
      asks ? restore (cli->client, id, paths, flags, cli->cancellable, &error)
           : json_node_ref (first);

  if (result == NULL)
    return cli_fail (cli, error);
  if (cli->json)
    output_json (result);
  else if (count_of (result, "conflicts") != count_of (first, "conflicts"))
    print_steps (result, FALSE);
  return conclude (cli, verb, result, dry_run);
}

int
command_session_undo (Cli *cli)
{
  return run (cli, "undo", vmctl_client_undo);
}

int
command_session_redo (Cli *cli)
{
  return run (cli, "redo", vmctl_client_redo);
}

int
command_session_apply (Cli *cli)
{
  return run (cli, "apply", vmctl_client_apply);
}
