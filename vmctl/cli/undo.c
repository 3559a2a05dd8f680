/* vmctl session undo, redo, apply, decline and versions. */
#include "base/text.h"
#include "cli/changes.h"
#include "cli/question.h"
#include "model/held.h"
#include "model/overview.h"

#define MAX_LISTED 40
#define MAX_IN_HINT 12

static gboolean dry_run, yes, force, held_only;
static char *folder;

static const GOptionEntry restore_flags[] = {
  { "dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only list what would be done" },
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first" },
  { "force", 0, 0, G_OPTION_ARG_NONE, &force,
    "Also replace files that you have changed, after saving them" },
  { "held", 0, 0, G_OPTION_ARG_NONE, &held_only, "Only the changes that were held when it ended" },
  { NULL },
};

static const GOptionEntry versions_flags[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
    "Write each into this new folder, as NUMBER/PATH", "DIR" },
  { NULL },
};

/* Whether @conflict reports damage to the journal as a whole, and not to one path. */
static gboolean
is_general (const VmctlPathOutcome *conflict)
{
  return conflict->conflict == VMCTL_CONFLICT_DAMAGED && g_str_equal (conflict->path, ".");
}

static const char *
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
        return format_text ("%" G_GINT64_FORMAT " %s%s ago", count, units[i].name, PLURAL (count));
    }
  return then != NULL ? "just now" : "at an unknown time";
}

/* This is printed even with --quiet, since `last` or a name may not be the session that the user
 * has in mind. */
static void
name_session (VmctlVerb verb, const VmctlRestoreResult *result)
{
  const char *label = result->name == NULL || g_str_equal (result->name, result->session)
                          ? result->session
                          : format_text ("%s (%s)", result->name, result->session);

  output_notice ("%s of session %s, started %s in %s", vmctl_verbs[verb], label,
                 describe_age (result->started), result->project);
}

static void
print_tips (const GPtrArray *tips, const char *label, const char *remark)
{
  VMCTL_FOREACH (VmctlTip, tip, tips)
    output_line ("  %-9s%s: %s %s%s", label, tip->name, tip->commit, remark,
                 changes_describe_repository (tip->repository));
}

/* Without --dry-run, git's own files are left out, and all after the first few are only counted. */
static void
print_steps (const VmctlRestoreResult *result)
{
  guint count = 0;

  VMCTL_FOREACH (VmctlPathOutcome, step, result->changed)
    if (dry_run || (!step->git && ++count <= MAX_LISTED))
      output_line ("  %-9s%s", vmctl_file_actions[step->action], step->path);
  if (count > MAX_LISTED)
    output_line ("  and %u more, which --dry-run lists", count - MAX_LISTED);
  else if (!dry_run && count == 0 && result->changed->len > 0 && result->refs->len == 0)
    output_line ("  only git's own files, which --dry-run lists");
  changes_print_refs (result->refs);
  print_tips (result->branches, "branch", "gets this new branch, since no other would have it");
  print_tips (result->dropped, "dropped", "is then on no branch");
  VMCTL_FOREACH (VmctlPathOutcome, kept, result->kept)
    output_line ("  keep     %s: as you saved it between the guest's changes; --force goes back to "
                 "the start",
                 kept->path);
  VMCTL_FOREACH (VmctlPathOutcome, conflict, result->conflicts)
    if (!is_general (conflict))
      output_line ("  conflict %s: %s", conflict->path, OR_DASH (conflict->why));
  fflush (stdout);
}

static gboolean
confirm (Cli *cli, VmctlVerb verb, const VmctlRestoreResult *plan)
{
  const char *word = vmctl_verbs[verb];

  return cli_confirm (cli,
                      format_text ("%c%s %u change%s in %s?", g_ascii_toupper (*word), word + 1,
                                   plan->changed->len, PLURAL (plan->changed->len), plan->project));
}

/* Says what to do about the conflicts. --force is named only where it would help. */
static void
advise (VmctlVerb verb, const VmctlRestoreResult *result)
{
  gboolean is_in_files = FALSE;
  gboolean is_in_git = FALSE;
  gboolean is_moved = FALSE;
  guint failures = 0;
  guint count = 0;

  VMCTL_FOREACH (VmctlPathOutcome, conflict, result->conflicts)
    {
      VmctlConflict reason = conflict->conflict;
      g_autofree char *path = vmctl_text_printable (conflict->path);

      if (is_general (conflict))
        output_message ("%s", OR_DASH (conflict->why));
      /* The user can put a failure to write right, so the first one is repeated as an error. */
      if ((reason == VMCTL_CONFLICT_NOT_SAVED || reason == VMCTL_CONFLICT_NOT_WRITTEN)
          && failures++ == 0)
        output_message ("%s: %s", path, OR_DASH (conflict->why));
      count += is_general (conflict) ? 0 : 1;
      is_in_git |= conflict->git;
      is_moved |= reason == VMCTL_CONFLICT_MOVED || reason == VMCTL_CONFLICT_COMMITTED;
      is_in_files |= reason == VMCTL_CONFLICT_CHANGED && !conflict->git;
    }
  if (count > 0)
    output_notice ("%s %u path%s alone", dry_run ? "would leave" : "left", count, PLURAL (count));
  if (is_in_git && result->refs->len == 0)
    output_notice ("git's refs and index change all or none, so they stay as they are");
  if (is_in_git && result->branches->len > 0 && verb == VMCTL_VERB_APPLY)
    output_notice ("to merge the review's commits, take its files out again with `vmctl session "
                   "undo %s`, and then `git merge` the new branch",
                   result->session);
  else if (is_moved)
    output_notice ("with --force they move all the same, and your own commits get a branch");
  else if (is_in_files)
    output_notice ("with --force, your own versions are saved and then replaced; `vmctl session "
                   "versions %s` has them",
                   result->session);
}

static const char *
count_changed (const GPtrArray *changed)
{
  guint paths = 0;

  VMCTL_FOREACH (VmctlPathOutcome, step, changed)
    paths += step->git ? 0 : 1;
  if (paths == 0)
    return "git's own state";
  return format_text ("%u path%s%s", paths, PLURAL (paths),
                      paths < changed->len ? ", and git's own state" : "");
}

/* The changed paths as an undo takes them from here, or "PATH..." for too many. A folder is left
 * out if a path in it is named, since it would take the session's other changes in it along. */
static const char *
name_changed (const VmctlRestoreResult *result)
{
  g_autofree char *here = realpath (".", NULL);
  g_autoptr (GHashTable) folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) words = NULL;
  guint count = 0;

  VMCTL_FOREACH (VmctlPathOutcome, step, result->changed)
    g_hash_table_add (folders, g_path_get_dirname (step->path));
  VMCTL_FOREACH (VmctlPathOutcome, step, result->changed)
    {
      g_autofree char *whole = g_str_has_prefix (step->path, VMCTL_MEMORY_PREFIX)
                                   ? g_strdup (step->path)
                                   : g_canonicalize_filename (step->path, result->project);
      g_autofree char *printable = vmctl_text_printable (whole);
      gboolean is_plain = g_strcmp0 (here, result->project) == 0 && *step->path != '-';

      if (g_hash_table_contains (folders, step->path))
        continue;
      if (++count > MAX_IN_HINT || !g_str_equal (printable, whole))
        return "PATH...";
      vmctl_strv_add (&words, is_plain ? step->path : whole);
    }

  g_autofree char *line = vmctl_text_join_words ((const char *const *) words);

  return g_intern_string (line);
}

/* Whether a changed path lies in a repository's own folder, or is one. */
static gboolean
changes_repository (const VmctlRestoreResult *result)
{
  VMCTL_FOREACH (VmctlPathOutcome, step, result->changed)
    {
      g_autofree char *framed = g_strconcat (step->path, "/", NULL);

      if (strstr (framed, ".git/") != NULL)
        return TRUE;
    }
  return FALSE;
}

static const char *
describe_way_back (VmctlVerb verb, const VmctlRestoreResult *result)
{
  const char *opposite = verb == VMCTL_VERB_UNDO ? "redo" : "undo";

  /* What the view applies becomes one of the guest's ordinary changes. An undo of those takes a
   * repository that the guest made only as a whole. */
  if (result->running && changes_repository (result))
    return format_text ("once the session has ended, `vmctl session undo %s` takes that back with "
                        "the rest",
                        result->session);
  if (result->running)
    return format_text ("once the session has ended, `vmctl session undo %s %s` takes back its "
                        "changes there",
                        result->session, name_changed (result));
  if (!result->only_held && !held_only)
    return format_text ("`vmctl session %s %s` reverses that", opposite, result->session);
  return format_text ("`vmctl session %s %s --held %s` reverses that", opposite, result->session,
                      name_changed (result));
}

static int
conclude (Cli *cli, VmctlVerb verb, const VmctlRestoreResult *result)
{
  gboolean is_idle = result->changed->len == 0 && result->conflicts->len == 0;

  if (cli->json)
    output_json (cli->result);
  if (is_idle && result->only_held)
    cli_notice (cli, "there is nothing to apply: the session holds back no change%s",
                cli->arguments[1] != NULL ? " there" : "");
  else if (is_idle && result->earlier == NULL)
    cli_notice (cli, "there is nothing to %s", vmctl_verbs[verb]);
  else if (result->changed->len > 0 && !dry_run)
    cli_notice (cli, "changed %s; %s", count_changed (result->changed),
                describe_way_back (verb, result));
  if (result->earlier != NULL)
    output_notice ("%s are in the earlier session %s: vmctl session %s %s",
                   result->only_held ? "held changes"
                   : is_idle         ? "the changes"
                                     : "more changes",
                   result->earlier, vmctl_verbs[verb], result->earlier);
  advise (verb, result);
  return result->conflicts->len > 0 || (is_idle && result->earlier != NULL && !result->only_held);
}

/* Unless @digests is NULL, an apply takes only those versions of held changes. */
static VmctlRestoreResult *
call (Cli *cli, VmctlVerb verb, const char *session, gboolean only_plans, GStrv digests)
{
  static __typeof__ (vmctl_client_undo) *const functions[] = {
    [VMCTL_VERB_UNDO] = vmctl_client_undo,
    [VMCTL_VERB_REDO] = vmctl_client_redo,
    [VMCTL_VERB_APPLY] = vmctl_client_apply,
  };
  const char *const *paths = (const char *const *) cli->arguments + 1;
  VmctlRestoreFlags flags = (force ? VMCTL_RESTORE_FORCE : 0) | (held_only ? VMCTL_RESTORE_HELD : 0)
                            | (only_plans ? VMCTL_RESTORE_DRY_RUN : 0);
  JsonNode *result = digests != NULL ? cli_call (cli, vmctl_client_apply_shown, session, paths,
                                                 (const char *const *) digests, flags)
                                     : cli_call (cli, functions[verb], session, paths, flags);

  return vmctl_restore_result_from_json (cli_read (cli, result), &cli->error);
}

/* Takes @diff, which may be NULL, and gives those of its changes that @result applies. Those that
 * were held are among them only @with_held. */
static GPtrArray *
list_applied (VmctlDiff *diff, const VmctlRestoreResult *result, gboolean with_held)
{
  g_autoptr (VmctlDiff) taken = diff;
  g_autoptr (GHashTable) shared = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) held = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *changes = vmctl_list_new (&vmctl_change_type);

  /* What a running session's view has applied is from then on an ordinary change of the guest's. */
  VMCTL_FOREACH (VmctlPathOutcome, step, result->changed)
    g_hash_table_add (step->held && (result->dry_run || !result->running) ? held : shared,
                      (gpointer) step->path);
  if (taken != NULL)
    VMCTL_FOREACH (VmctlChange, change, taken->project)
      if (change->digest != NULL ? with_held && g_hash_table_contains (held, change->path)
                                 : g_hash_table_contains (shared, change->path))
        g_ptr_array_add (changes, vmctl_change_copy (change));
  return changes;
}

/* Shows the held changes that @plan would apply, and gives their digests. */
static GStrv
show_held (Cli *cli, const VmctlRestoreResult *plan)
{
  g_autoptr (GPtrArray) changes =
      list_applied (changes_read_held (cli, plan->session, VMCTL_DIFF_PATCHES, NULL), plan, TRUE);

  question_show (changes);
  return vmctl_changes_list_digests (changes);
}

/* What an apply brings into the project deserves its warnings again. */
static void
list_flags (Cli *cli, const VmctlRestoreResult *result, gboolean with_held)
{
  g_autoptr (VmctlDiff) applied = vmctl_diff_new ();

  g_ptr_array_extend_and_steal (
      applied->project,
      list_applied (changes_read_project (cli, result->session, NULL), result, with_held));
  vmctl_diff_find (applied);
  changes_list_findings (&applied->verdict);
}

static int
session_restore (Cli *cli)
{
  VmctlVerb verb = (VmctlVerb) cli->command->variant;
  gboolean asks = !yes && !dry_run && isatty (STDIN_FILENO);
  g_autoptr (VmctlRestoreResult) first = call (cli, verb, cli->arguments[0], asks || dry_run, NULL);

  if (first == NULL)
    return cli_finish (cli);
  name_session (verb, first);
  if (!cli->json)
    print_steps (first);

  /* From here on the session is named by its id, since `last` may come to mean another. */
  gboolean applies = verb == VMCTL_VERB_APPLY && first->changed->len > 0;
  g_auto (GStrv) shown = applies && asks ? show_held (cli, first) : g_new0 (char *, 1);

  if (applies && !cli->quiet && !(asks && first->only_held))
    list_flags (cli, first, !asks);
  if (!asks)
    return conclude (cli, verb, first);
  if (first->changed->len > 0 && !confirm (cli, verb, first))
    {
      output_notice ("nothing was changed");
      return 1;
    }

  /* A guest that still runs may have written more while the user was reading. */
  g_autoptr (VmctlRestoreResult) result =
      call (cli, verb, first->session, FALSE, first->running ? shown : NULL);

  if (result == NULL)
    return cli_finish (cli);
  if (!cli->json
      && (result->conflicts->len != first->conflicts->len
          || result->branches->len != first->branches->len
          || result->dropped->len != first->dropped->len))
    print_steps (result);
  return conclude (cli, verb, result);
}

static int
session_decline (Cli *cli)
{
  const char *session = cli->arguments[0];

  if (vmctl_client_decline (cli->client, session, (const char *const *) cli->arguments + 1,
                            cli->cancellable, &cli->error))
    cli_notice (cli,
                "no longer waiting; `vmctl session apply %s` works until the session is pruned",
                session);
  return cli_finish_empty (cli);
}

static void
print_versions (const GPtrArray *versions)
{
  Table *table = table_new ("NUMBER", "REPLACED BY", "TIME", "SIZE", "PATH", NULL);

  VMCTL_FOREACH (VmctlSavedVersion, version, versions)
    table_add (table, format_number (VMCTL_SOME (version->number)),
               vmctl_verbs[version->replaced_by], format_time (version->time),
               format_size (version->size), version->path);
  table_print (table);
}

static int
session_versions (Cli *cli)
{
  JsonNode *result = cli_call (cli, vmctl_client_list_versions, cli->arguments[0], folder);
  g_autoptr (VmctlVersionList) list =
      vmctl_version_list_from_json (cli_read (cli, result), &cli->error);

  if (list == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (result);
  else if (list->versions->len > 0)
    print_versions (list->versions);
  if (list->versions->len == 0)
    cli_notice (cli, "no undo, redo or apply of session %s has had to save a version",
                list->session);
  else if (folder == NULL)
    cli_notice (cli, "--output DIR writes them into a new folder");
  return 0;
}

const Command undo_commands[] = {
  { "session undo", "SESSION [PATH...]", "Take a session's changes out of the project",
    session_restore, 1, ANY_NUMBER, restore_flags, .variant = VMCTL_VERB_UNDO },
  { "session redo", "SESSION [PATH...]", "Put undone changes back", session_restore, 1, ANY_NUMBER,
    restore_flags, .variant = VMCTL_VERB_REDO },
  { "session apply", "SESSION [PATH...]", "Put held changes, or a review's, into the project",
    session_restore, 1, ANY_NUMBER, restore_flags, .variant = VMCTL_VERB_APPLY },
  { "session decline", "SESSION [PATH...]",
    "Leave held changes unapplied, and stop their reminders", session_decline, 1, ANY_NUMBER },
  { "session versions", "SESSION", "List or get back the files that undo and apply replaced",
    session_versions, 1, 1, versions_flags },
  { NULL },
};
