/* vmctl session undo, redo, apply and versions. */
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

static const char *
text_of (JsonNode *result, const char *key)
{
  JsonNode *member = json_object_get_member (json_node_get_object (result), key);

  return member != NULL ? json_node_get_string (member) : NULL;
}

static gboolean
has_reason (JsonObject *conflict, const char *reason)
{
  return g_str_equal (json_object_get_string_member (conflict, "conflict"), reason);
}

/* Damage that is not that of one path. */
static gboolean
is_general (JsonObject *conflict)
{
  return has_reason (conflict, "damaged")
         && g_str_equal (json_object_get_string_member (conflict, "path"), ".");
}

static char *
describe_age (const char *started)
{
  static const struct
  {
    GTimeSpan span;
    const char *name;
  } units[] = { { G_TIME_SPAN_DAY, "day" },
                { G_TIME_SPAN_HOUR, "hour" },
                { G_TIME_SPAN_MINUTE, "minute" },
                { G_TIME_SPAN_SECOND, "second" } };
  g_autoptr (GDateTime) then =
      started != NULL ? g_date_time_new_from_iso8601 (started, NULL) : NULL;
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();

  for (gsize i = 0; then != NULL && i < G_N_ELEMENTS (units); i++)
    {
      gint64 count = g_date_time_difference (now, then) / units[i].span;

      if (count > 0)
        return g_strdup_printf ("%" G_GINT64_FORMAT " %s%s ago", count, units[i].name,
                                count > 1 ? "s" : "");
    }
  return g_strdup (then != NULL ? "just now" : "at an unknown time");
}

/* Even with --quiet, since `last` or a name may not be the session that the user has in mind. */
static void
name_session (const char *verb, JsonNode *result)
{
  g_autofree char *name = output_format (json_node_get_object (result), "name");
  g_autofree char *project = output_format (json_node_get_object (result), "project");
  g_autofree char *age = describe_age (text_of (result, "started"));
  const char *id = text_of (result, "session");
  g_autofree char *label = text_of (result, "name") == NULL || g_str_equal (name, id)
                               ? g_strdup (id)
                               : g_strdup_printf ("%s (%s)", name, id);

  output_notice ("%s of session %s, started %s in %s", verb, label, age, project);
}

static void
print_tips (JsonNode *result, const char *key, const char *label, const char *remark)
{
  for (guint i = 0; i < count_of (result, key); i++)
    {
      JsonObject *tip = json_array_get_object_element (list_of (result, key), i);
      g_autofree char *name = output_format (tip, "name");
      g_autofree char *commit = output_format (tip, "commit");
      g_autofree char *repository = output_format (tip, "repository");

      printf ("  %-9s%s: %s %s", label, name, commit, remark);
      if (json_object_has_member (tip, "repository"))
        printf (" (in %s)", repository);
      putchar ('\n');
    }
}

/* Unless @whole, git's own files are left out, and all after the first few are only counted. */
static void
print_changed (JsonNode *result, gboolean whole)
{
  guint count = 0;

  for (guint i = 0; i < count_of (result, "changed"); i++)
    {
      JsonObject *step = json_array_get_object_element (list_of (result, "changed"), i);
      g_autofree char *path = output_format (step, "path");

      if (whole || (!json_object_has_member (step, "git") && ++count <= MAX_LISTED))
        printf ("  %-9s%s\n", json_object_get_string_member (step, "action"), path);
    }
  if (count > MAX_LISTED)
    printf ("  and %u more, which --dry-run lists\n", count - MAX_LISTED);
  else if (!whole && count == 0 && count_of (result, "changed") > 0
           && count_of (result, "refs") == 0)
    printf ("  only git's own files, which --dry-run lists\n");
}

static void
print_steps (JsonNode *result, gboolean whole)
{
  print_changed (result, whole);
  diff_print_refs (json_node_get_object (result));
  print_tips (result, "branches", "branch", "gets this new branch, since no other would have it");
  print_tips (result, "dropped", "dropped", "is then on no branch");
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
      g_autofree char *why = output_format (conflict, "why");

      if (!is_general (conflict))
        printf ("  conflict %s: %s\n", path, why);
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

static void
report_failure (JsonObject *conflict)
{
  g_autofree char *path = output_format (conflict, "path");
  g_autofree char *message =
      g_strconcat (path, ": ", json_object_get_string_member (conflict, "why"), NULL);

  output_error (message);
}

/* --force is named only where it would help, and with what it does. */
static void
advise (const char *verb, JsonNode *result, gboolean dry_run)
{
  gboolean is_in_files = FALSE;
  gboolean is_in_git = FALSE;
  gboolean is_moved = FALSE;
  guint failures = 0;
  guint count = 0;

  for (guint i = 0; i < count_of (result, "conflicts"); i++)
    {
      JsonObject *conflict = json_array_get_object_element (list_of (result, "conflicts"), i);

      if (is_general (conflict))
        output_error (json_object_get_string_member (conflict, "why"));
      /* The first of those that the user can put right. The list has the others. */
      if ((has_reason (conflict, "not-saved") || has_reason (conflict, "not-written"))
          && failures++ == 0)
        report_failure (conflict);
      count += is_general (conflict) ? 0 : 1;
      is_in_git |= json_object_has_member (conflict, "git");
      is_moved |= has_reason (conflict, "moved") || has_reason (conflict, "committed");
      is_in_files |= has_reason (conflict, "changed") && !json_object_has_member (conflict, "git");
    }
  if (count > 0)
    output_notice ("%s %u path%s alone", dry_run ? "would leave" : "left", count,
                   count > 1 ? "s" : "");
  if (is_in_git && count_of (result, "refs") == 0)
    output_notice ("git's refs and index change all or none, so they stay as they are");
  if (is_in_git && count_of (result, "branches") > 0 && g_str_equal (verb, "apply"))
    output_notice ("to merge the review's commits, take its files out again with `vmctl session "
                   "undo %s`, and then `git merge` the new branch",
                   text_of (result, "session"));
  else if (is_moved)
    output_notice ("with --force they move all the same, and your own commits get a branch");
  else if (is_in_files)
    output_notice ("with --force, your own versions are saved and then replaced; `vmctl session "
                   "versions %s` has them",
                   text_of (result, "session"));
}

static char *
count_changed (JsonNode *result)
{
  guint paths = 0;

  for (guint i = 0; i < count_of (result, "changed"); i++)
    paths += json_object_has_member (json_array_get_object_element (list_of (result, "changed"), i),
                                     "git")
                 ? 0
                 : 1;
  if (paths == 0)
    return g_strdup ("git's own state");
  return g_strdup_printf ("%u path%s%s", paths, paths > 1 ? "s" : "",
                          paths < count_of (result, "changed") ? ", and git's own state" : "");
}

static int
conclude (Cli *cli, const char *verb, JsonNode *result, gboolean dry_run)
{
  guint changed = count_of (result, "changed");
  gboolean is_idle = changed == 0 && count_of (result, "conflicts") == 0;
  const char *earlier = text_of (result, "earlier");
  g_autofree char *counts = count_changed (result);

  if (!cli->quiet && is_idle && earlier == NULL)
    output_notice ("there is nothing to %s", verb);
  else if (!cli->quiet && changed > 0 && !dry_run)
    output_notice ("changed %s; `vmctl session %s %s` reverses that", counts,
                   g_str_equal (verb, "undo") ? "redo" : "undo", text_of (result, "session"));
  if (earlier != NULL)
    output_notice ("%s are in the earlier session %s: vmctl session %s %s",
                   is_idle ? "the changes" : "more changes", earlier, verb, earlier);
  advise (verb, result, dry_run);
  return count_of (result, "conflicts") > 0 || (is_idle && earlier != NULL);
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

  name_session (verb, first);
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
  else if (count_of (result, "conflicts") != count_of (first, "conflicts")
           || count_of (result, "branches") != count_of (first, "branches")
           || count_of (result, "dropped") != count_of (first, "dropped"))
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

int
command_session_versions (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = NULL;
  const GOptionEntry options[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
      "Write each into this new folder, as NUMBER/PATH", "DIR" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;

  g_autoptr (JsonNode) result =
      vmctl_client_list_versions (cli->client, cli->arguments[0], folder, cli->cancellable, &error);

  if (result == NULL)
    return cli_fail (cli, error);
  if (cli->json)
    output_json (result);
  else if (count_of (result, "versions") > 0)
    output_table (json_object_get_member (json_node_get_object (result), "versions"),
                  (const char *const[]){ "number", "replaced_by", "time", "size", "path", NULL });
  if (!cli->quiet && count_of (result, "versions") == 0)
    output_notice ("no undo, redo or apply of session %s has had to save a version",
                   text_of (result, "session"));
  else if (!cli->quiet && folder == NULL)
    output_notice ("--output DIR writes them into a new folder");
  return 0;
}
