/* vmctl session diff, and the project's part of the closing summary. */
#include "cli/diff.h"

#include "cli/disk.h"
#include "cli/output.h"

#include <stdio.h>

#define EXIT_FLAGGED 3
#define MAX_FLAGS_IN_SUMMARY 10
#define SHORT_ID 12

static const char *const kinds[] = { "added", "modified", "deleted", "renamed" };
static const char *const levels[] = { "low", "medium", "high" };

static const char *
text_of (JsonObject *object, const char *key)
{
  return json_object_get_string_member_with_default (object, key, "");
}

static guint
length_of (JsonObject *object, const char *key)
{
  return json_object_has_member (object, key) && !json_object_get_null_member (object, key)
             ? json_array_get_length (json_object_get_array_member (object, key))
             : 0;
}

static JsonObject *
element (JsonObject *object, const char *key, guint index)
{
  return json_array_get_object_element (json_object_get_array_member (object, key), index);
}

static int
rank (const char *level)
{
  for (int i = 0; i < (int) G_N_ELEMENTS (levels); i++)
    if (g_str_equal (level, levels[i]))
      return i + 1;
  return 0;
}

/* Flags come highest first. */
static int
rank_of (JsonObject *change)
{
  return length_of (change, "flags") > 0 ? rank (text_of (element (change, "flags", 0), "level"))
                                         : 0;
}

static int
highest_rank (JsonObject *result)
{
  static const char *const parts[] = { "project", "disk" };
  int highest = 0;

  for (guint i = 0; i < length_of (result, "flags"); i++)
    highest = MAX (highest, rank (text_of (element (result, "flags", i), "level")));
  for (gsize part = 0; part < G_N_ELEMENTS (parts); part++)
    for (guint i = 0; i < length_of (result, parts[part]); i++)
      highest = MAX (highest, rank_of (element (result, parts[part], i)));
  return highest;
}

static void
add_count (GString *text, guint count, const char *one, const char *several)
{
  if (count > 0)
    g_string_append_printf (text, "%s%u %s", text->len > 0 ? ", " : "", count,
                            count == 1 ? one : several);
}

/* Counts in @text those that are not routine, and gives the number of the others. */
static guint
count_changes (JsonArray *changes, GString *text)
{
  guint counts[G_N_ELEMENTS (kinds)] = { 0 };
  guint routine = 0;
  guint both = 0;

  for (guint i = 0; i < json_array_get_length (changes); i++)
    {
      JsonObject *change = json_array_get_object_element (changes, i);

      if (json_object_has_member (change, "routine"))
        {
          routine++;
          continue;
        }
      both += json_object_has_member (change, "modified") ? 1 : 0;
      for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
        counts[kind] += g_str_equal (text_of (change, "change"), kinds[kind]) ? 1 : 0;
    }
  for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
    add_count (text, counts[kind], kinds[kind], kinds[kind]);
  if (both > 0)
    g_string_append_printf (text, " (%u also modified)", both);
  return routine;
}

static char *
count_project (JsonObject *result)
{
  GString *text = g_string_new (NULL);
  guint routine = count_changes (json_object_get_array_member (result, "project"), text);

  add_count (text, length_of (result, "refs"), "git ref moved", "git refs moved");
  add_count (text, (guint) json_object_get_int_member_with_default (result, "index_entries", 0),
             "change to git's index", "changes to git's index");
  if (text->len == 0)
    g_string_append (text, routine > 0 ? "only git's housekeeping" : "no changes");
  return g_string_free (text, FALSE);
}

static char *
count_disk (JsonArray *changes)
{
  GString *text = g_string_new (NULL);
  guint routine = count_changes (changes, text);

  if (routine > 0)
    g_string_append_printf (text, "%s%u routine", text->len > 0 ? ", and " : "", routine);
  return g_string_free (text->len > 0 ? text : g_string_append (text, "no changes"), FALSE);
}

/* One side of a ref's move: the ref that it points at, or else its commit. */
static char *
describe_side (JsonObject *ref, const char *id_key, const char *target_key)
{
  if (json_object_has_member (ref, target_key) && !json_object_get_null_member (ref, target_key))
    return output_format (ref, target_key);

  g_autofree char *id = output_format (ref, id_key);

  return json_object_get_null_member (ref, id_key) ? g_strdup ("(none)") : g_strndup (id, SHORT_ID);
}

void
diff_print_refs (JsonObject *result)
{
  for (guint i = 0; i < length_of (result, "refs"); i++)
    {
      JsonObject *ref = element (result, "refs", i);
      g_autofree char *name = output_format (ref, "name");
      g_autofree char *old = describe_side (ref, "old", "old_target");
      g_autofree char *new = describe_side (ref, "new", "new_target");
      g_autofree char *repository = output_format (ref, "repository");

      printf ("  %-9s%s: %s -> %s", "ref", name, old, new);
      if (json_object_has_member (ref, "repository"))
        printf (" (in %s)", repository);
      putchar ('\n');
    }
}

static void
print_change (JsonObject *change)
{
  g_autofree char *path = output_format (change, "path");
  g_autofree char *from = output_format (change, "from");
  g_autofree char *target = output_format (change, "target");
  g_autofree char *what = disk_describe_change (change);

  printf ("  %-9s", text_of (change, "change"));
  if (json_object_has_member (change, "from"))
    printf ("%s -> ", from);
  printf ("%s%s", path, g_str_equal (text_of (change, "type"), "folder") ? "/" : "");
  if (*what != '\0')
    printf (" (%s)", what);
  else if (json_object_has_member (change, "target"))
    printf (" (a link to %s)", target);
  if (json_object_has_member (change, "modified"))
    printf (" (and modified)");
  puts (json_object_has_member (change, "also_by_host") ? " (the host changed it too)" : "");
  for (guint i = 0; i < length_of (change, "flags"); i++)
    {
      g_autofree char *why = output_format (element (change, "flags", i), "why");

      printf ("           ! %s: %s\n", text_of (element (change, "flags", i), "level"), why);
    }
}

static void
print_project (JsonObject *result, gboolean all)
{
  JsonArray *changes = json_object_get_array_member (result, "project");
  g_autofree char *counts = count_project (result);

  printf ("project: %s\n", counts);
  for (guint i = 0; i < json_array_get_length (changes); i++)
    if (all || !json_object_has_member (json_array_get_object_element (changes, i), "routine"))
      print_change (json_array_get_object_element (changes, i));
  diff_print_refs (result);
}

/* The riskiest come first, since there may be thousands. */
static void
print_disk (JsonObject *result, gboolean all)
{
  JsonArray *changes = json_object_get_array_member (result, "disk");
  g_autofree char *counts = count_disk (changes);

  printf ("disk: %s\n", counts);
  for (int wanted = G_N_ELEMENTS (levels); wanted >= 0; wanted--)
    for (guint i = 0; i < json_array_get_length (changes); i++)
      {
        JsonObject *change = json_array_get_object_element (changes, i);

        if (rank_of (change) == wanted && (all || !json_object_has_member (change, "routine")))
          print_change (change);
      }
  if (!all)
    disk_print_folded (changes);
  disk_print_summary (result);
}

/* A file or a pipe gets the very bytes, which JSON holds as \xNN where they are no UTF-8. A
 * terminal gets nothing that could steer it, or reorder what it shows. */
static void
print_patch (const char *patch, gboolean on_terminal)
{
  g_autoptr (GBytes) bytes = on_terminal ? NULL : vmctl_unescape (patch);

  if (bytes != NULL)
    output_bytes (bytes, stdout);
  for (const char *c = patch; on_terminal && *c != '\0';)
    {
      gunichar letter = g_utf8_get_char (c);
      const char *next = g_utf8_next_char (c);

      if (letter != '\n' && letter != '\t'
          && (g_unichar_iscntrl (letter) || g_unichar_type (letter) == G_UNICODE_FORMAT))
        printf (letter > 0xff ? "\\u%04x" : "\\x%02x", letter);
      else
        fwrite (c, 1, (size_t) (next - c), stdout);
      c = next;
    }
}

static void
print_patches (JsonObject *result, const char *part)
{
  gboolean on_terminal = isatty (STDOUT_FILENO);

  for (guint i = 0; i < length_of (result, part); i++)
    print_patch (text_of (element (result, part, i), "patch"), on_terminal);
}

void
diff_list_flags (JsonArray *changes)
{
  guint flagged = 0;

  for (int wanted = G_N_ELEMENTS (levels); wanted > 0; wanted--)
    for (guint i = 0; i < json_array_get_length (changes); i++)
      {
        JsonObject *change = json_array_get_object_element (changes, i);

        if (rank_of (change) != wanted || ++flagged > MAX_FLAGS_IN_SUMMARY)
          continue;

        g_autofree char *path = output_format (change, "path");

        output_notice ("%s risk: %s: %s", levels[wanted - 1], path,
                       text_of (element (change, "flags", 0), "why"));
      }
  if (flagged > MAX_FLAGS_IN_SUMMARY)
    output_notice ("and %u more flagged changes", flagged - MAX_FLAGS_IN_SUMMARY);
}

int
command_session_diff (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *only = NULL;
  g_autofree char *engine = NULL;
  g_autofree char *fail_on = NULL;
  g_autofree char *against = NULL;
  gboolean patch = FALSE;
  gboolean all = FALSE;
  const GOptionEntry options[] = {
    { "only", 0, 0, G_OPTION_ARG_FILENAME, &only, "Only the project, or only the VM's disk",
      "project|disk" },
    { "patch", 'p', 0, G_OPTION_ARG_NONE, &patch, "Print the changes as a patch", NULL },
    { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Also list routine changes, such as git's own files",
      NULL },
    { "fail-on", 0, 0, G_OPTION_ARG_FILENAME, &fail_on,
      "Exit with 3 if anything is flagged low, medium or high, or above", "LEVEL" },
    { "against", 0, 0, G_OPTION_ARG_FILENAME, &against,
      "For a resumed session's disk: parent (default) or clean", "DISK" },
    { "engine", 0, 0, G_OPTION_ARG_FILENAME, &engine,
      "What reads the disk: ext4, guestfs or auto (default)", "NAME" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  if (fail_on != NULL && rank (fail_on) == 0)
    return cli_usage_error (cli, "--fail-on takes low, medium or high, and not '%s'", fail_on);

  if (against != NULL && !g_str_equal (against, "parent") && !g_str_equal (against, "clean"))
    return cli_usage_error (cli, "--against takes parent or clean, and not '%s'", against);

  VmctlDiffFlags flags = (patch ? VMCTL_DIFF_PATCHES : 0)
                         | (g_strcmp0 (against, "clean") == 0 ? VMCTL_DIFF_AGAINST_CLEAN : 0);
  g_autoptr (JsonNode) node = vmctl_client_diff (cli->client, cli->arguments[0], only, engine,
                                                 flags, cli->cancellable, &error);

  if (node == NULL)
    return cli_fail (cli, error);

  JsonObject *result = json_node_get_object (node);
  gboolean is_running = json_object_get_null_member (result, "disk");
  gboolean has_disk = json_object_has_member (result, "disk_summary");

  if (cli->json)
    output_json (node);
  else if (patch)
    {
      print_patches (result, "project");
      print_patches (result, "disk");
      if (!cli->quiet)
        diff_list_flags (json_object_get_array_member (result, "project"));
      if (!cli->quiet && has_disk)
        {
          diff_list_flags (json_object_get_array_member (result, "disk"));
          disk_give_notices (result);
        }
    }
  else
    {
      if (g_strcmp0 (only, "disk") != 0)
        print_project (result, all);
      if (has_disk)
        print_disk (result, all);
    }
  if (is_running && (!cli->quiet || fail_on != NULL))
    output_notice ("the session is running, so its disk was not read\nEnd it first, or ask for "
                   "--only project.");
  if (fail_on == NULL)
    return 0;
  /* What was not read can't pass. */
  return highest_rank (result) >= rank (fail_on) ? EXIT_FLAGGED : is_running;
}

static void
list_withheld (JsonObject *session)
{
  g_autofree char *hidden = output_format (session, "hidden");

  if (length_of (session, "hidden") > 0)
    {
      g_autofree char *first = g_shell_quote (
          json_array_get_string_element (json_object_get_array_member (session, "hidden"), 0));

      output_notice ("the guest asked for hidden files: %s; --unhide %s shows %s", hidden,
                     g_strdelimit (first, "\n", '?'),
                     length_of (session, "hidden") > 1 ? "the first" : "it");
    }
}

void
diff_summarize (Cli *cli, JsonObject *session)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *name = output_format (session, "name");
  g_autoptr (JsonNode) node = vmctl_client_diff (cli->client, text_of (session, "id"), "project",
                                                 NULL, 0, cli->cancellable, &error);

  list_withheld (session);
  if (node == NULL)
    output_notice ("can't list the project's changes: %s", error->message);
  if (node == NULL || length_of (json_node_get_object (node), "project") == 0)
    return;

  JsonArray *changes = json_object_get_array_member (json_node_get_object (node), "project");
  g_autofree char *counts = count_project (json_node_get_object (node));
  gboolean review = g_str_equal (text_of (session, "share"), "review");

  output_notice ("%s: %s", review ? "to review, with the project untouched" : "project", counts);
  diff_list_flags (changes);
  output_notice ("see them with `vmctl session diff %s`; %s with `vmctl session %s %s`", name,
                 review ? "take them" : "take them back", review ? "apply" : "undo", name);
}
