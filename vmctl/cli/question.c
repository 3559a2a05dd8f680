/* Shows the held changes of a session that has ended, and asks whether to apply them. */
#include "cli/question.h"

#include "base/text.h"
#include "cli/changes.h"
#include "cli/terminal.h"
#include "model/excerpt.h"
#include "model/held.h"

#define INDENT "    "
#define USUAL_WIDTH 80
#define MAX_ANSWER 64
/* In rows: for one change among others, for all of them, and for one that is shown alone. */
#define ROWS_EACH 120
#define ROWS_IN_ALL 400
#define ROWS_ALONE 2000

typedef enum
{
  ANSWER_GONE, /* Ctrl-C, or the end of the input. */
  ANSWER_LATER,
  ANSWER_NO,
  ANSWER_YES,
  ANSWER_EACH,
} Answer;

typedef struct
{
  Cli *cli;
  const VmctlRecord *session;
  struct winsize size;
  guint rows; /* How many were printed since the last question. */
} Question;

gboolean
question_is_possible (const Cli *cli)
{
  return !cli->json && !cli->quiet && terminal_can_ask ()
         && !g_cancellable_is_cancelled (cli->cancellable);
}

static void
print_row (Question *question, const char *indent, const char *text)
{
  g_autofree char *printable = vmctl_text_printable (text);

  fprintf (stderr, "%s%s\n", indent, printable);
  question->rows += 1 + (guint) (strlen (printable) / question->size.ws_col);
}

/* Gives whether all of @change was shown. */
static gboolean
show (Question *question, const VmctlChange *change, guint most)
{
  guint width = (guint) (MAX (question->size.ws_col, sizeof INDENT) - strlen (INDENT));
  g_auto (VmctlExcerpt) excerpt = vmctl_excerpt_make (change, width, most);

  print_row (question, "", "");
  print_row (question, "  ", changes_describe (change));
  VMCTL_FOREACH (VmctlFlag, flag, change->flags)
    print_row (question, "  ", format_text ("! %s: %s", vmctl_levels[flag->level], flag->why));
  VMCTL_FOREACH (const char, row, excerpt.rows)
    fprintf (stderr, INDENT "%s\n", row);
  question->rows += excerpt.rows->len;
  return excerpt.is_whole;
}

/* Only a line that is typed after the question counts, and only if it is exactly an answer. */
static Answer
ask (Question *question, const char *text)
{
  static const struct
  {
    const char *word;
    Answer answer;
  } words[] = { { "y", ANSWER_YES }, { "yes", ANSWER_YES }, { "n", ANSWER_NO },
                { "no", ANSWER_NO }, { "f", ANSWER_EACH },  { "q", ANSWER_GONE } };

  fputc ('\n', stderr);
  if (question->size.ws_row > 0 && question->rows + 3 > question->size.ws_row)
    output_notice ("that was %u lines, more than the screen holds; scroll up for the first ones",
                   question->rows);
  question->rows = 0;
  terminal_drop_input ();
  fprintf (stderr, "%s [y/N] ", format_keep (vmctl_text_printable (text)));

  g_autoptr (GString) line = cli_read_input (question->cli, STDIN_FILENO, MAX_ANSWER, TRUE, NULL);

  if (line == NULL || !g_str_has_suffix (line->str, "\n"))
    {
      fputc ('\n', stderr);
      return ANSWER_GONE;
    }
  g_strstrip (line->str);
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (line->str, words[i].word) == 0)
      return words[i].answer;
  return ANSWER_LATER;
}

static void
apply (Question *question, const GPtrArray *changes)
{
  Cli *cli = question->cli;
  const VmctlSessionStart *start = &question->session->start;
  g_auto (GStrv) paths = vmctl_changes_locate (changes, start->settings.project);
  g_auto (GStrv) digests = vmctl_changes_list_digests (changes);
  JsonNode *node = cli_call (cli, vmctl_client_apply_shown, start->id, (const char *const *) paths,
                             (const char *const *) digests, 0);
  g_autoptr (VmctlRestoreResult) result =
      vmctl_restore_result_from_json (cli_read (cli, node), &cli->error);

  if (result == NULL)
    return;
  VMCTL_FOREACH (VmctlPathOutcome, conflict, result->conflicts)
    output_notice ("left %s alone: %s", conflict->path, OR_DASH (conflict->why));
  if (result->conflicts->len == 0)
    output_notice ("applied %u held change%s; `vmctl session undo %s` takes back all that the "
                   "session did",
                   changes->len, PLURAL (changes->len), OR_DASH (start->settings.name));
}

static void
decline (Question *question, const GPtrArray *changes)
{
  const VmctlSessionStart *start = &question->session->start;
  g_auto (GStrv) paths = vmctl_changes_locate (changes, start->settings.project);

  if (cli_call (question->cli, vmctl_client_decline, start->id, (const char *const *) paths))
    output_notice ("declined %u held change%s; `vmctl session apply %s` still works until the "
                   "session is pruned",
                   changes->len, PLURAL (changes->len), OR_DASH (start->settings.name));
}

/* Each answer is carried out at once, so that a Ctrl-C later on doesn't lose it. */
static void
ask_of_each (Question *question, const GPtrArray *changes)
{
  Answer answer = ANSWER_LATER;

  for (guint i = 0; i < changes->len && answer != ANSWER_GONE; i++)
    {
      VmctlChange *change = changes->pdata[i];
      const GPtrArray one = { (gpointer *) &change, 1 };
      gboolean is_whole = show (question, change, ROWS_ALONE);

      answer = ask (question, format_text ("Apply %s%s (%u of %u; q stops)?", change->path,
                                           is_whole ? "" : ", though it is NOT shown in full",
                                           i + 1, changes->len));
      if (answer == ANSWER_YES)
        apply (question, &one);
      else if (answer == ANSWER_NO && is_whole)
        decline (question, &one);
      cli_finish (question->cli);
    }
}

/* A yes or a no to all covers only what was shown in full. */
static void
ask_of_all (Question *question, const GPtrArray *changes)
{
  g_autoptr (GPtrArray) whole = g_ptr_array_new ();
  guint shown = 0;

  for (; shown < changes->len && question->rows < ROWS_IN_ALL; shown++)
    if (show (question, changes->pdata[shown], ROWS_EACH))
      g_ptr_array_add (whole, changes->pdata[shown]);
  if (shown < changes->len)
    print_row (question, "\n  ",
               format_text ("[NOT SHOWN: %u more changes]", changes->len - shown));

  const char *which = whole->len == changes->len
                          ? format_text ("these %u held changes", whole->len)
                          : format_text ("the %u of %u held changes that %s shown in full",
                                         whole->len, changes->len, whole->len == 1 ? "is" : "are");
  Answer answer =
      ask (question, whole->len > 0 ? format_text ("Apply %s (f asks file by file)?", which)
                                    : "None is shown in full. Go through them file by file?");

  if (answer == ANSWER_EACH || (answer == ANSWER_YES && whole->len == 0))
    ask_of_each (question, changes);
  else if (answer == ANSWER_YES)
    apply (question, whole);
  else if (answer == ANSWER_NO && whole->len > 0)
    decline (question, whole);
}

static struct winsize
measure_terminal (void)
{
  struct winsize size = terminal_get_size (STDERR_FILENO);

  if (size.ws_col == 0)
    size.ws_col = USUAL_WIDTH;
  return size;
}

void
question_show (const GPtrArray *changes)
{
  Question question = { .size = measure_terminal () };

  VMCTL_FOREACH (const VmctlChange, change, changes)
    if (change->routine == NULL)
      show (&question, change, ROWS_ALONE);
  if (question.rows > 0)
    fputc ('\n', stderr);
}

void
question_ask (Cli *cli, const VmctlRecord *session)
{
  Question question = { cli, session, measure_terminal () };
  g_autoptr (VmctlDiff) diff =
      changes_read_held (cli, session->start.id, VMCTL_DIFF_PATCHES, &cli->error);
  g_autoptr (GPtrArray) changes = diff != NULL ? vmctl_changes_list_waiting (diff->project) : NULL;

  if (changes != NULL && changes->len > 0 && terminal_await_silence (cli->cancellable))
    {
      output_notice ("your project does not have %s yet, since your own tools may run or obey %s:",
                     changes->len == 1 ? "this held change" : "these held changes",
                     changes->len == 1 ? "it" : "them");
      (changes->len == 1 ? ask_of_each : ask_of_all) (&question, changes);
      /* The shell must not get what is left of an answer. */
      terminal_drop_input ();
    }
  cli_finish (cli);
}
