/* The report's conversation: the task, the tokens, and each turn with what followed it. */
#include "base/program.h"
#include "evidence/conversation/conversation.h"
#include "evidence/html.h"

/* For the turns. If they don't fit, the start gets two thirds of it, and the end the rest. */
#define ROOM (280u << 10)
/* A longer text is folded after this many lines. */
#define OPEN_LINES 12
#define OPEN_RESULT_LINES 4
/* An input that is no longer than its path by this much holds nothing else. */
#define PATH_WRAPPING 24
/* vmctl_html() takes no longer text. */
#define PIECE 4000u
#define MAX_TASK 8000u

/* How much is shown of one turn, in bytes or in entries. */
typedef struct
{
  gsize words, input, result, line;
  guint names, lines;
} Detail;

/* The first with which all turns fit is used. */
static const Detail details[] = {
  { 16384, 4000, 600, 300, 30, 40 },
  { 4000, 1000, 300, 120, 12, 8 },
  { 1000, 300, 0, 0, 6, 0 },
};

/* The length of at most @limit bytes of @text, which end between characters. */
static gsize
measure (const char *text, gsize limit)
{
  gsize length = strnlen (text, limit);

  for (int i = 0; i < 3 && length > 1 && (text[length] & 0xc0) == 0x80; i++)
    length--;
  return length;
}

/* Keeps the lines and tabs of the first @length bytes. */
static void
add_lines (GString *page, const char *text, gsize length)
{
  for (const char *end = text + length; text < end;)
    {
      g_autofree char *piece = g_strndup (text, measure (text, MIN (PIECE, (gsize) (end - text))));
      gsize size = strcspn (piece, "\r\n\t");

      piece[size] = '\0';
      vmctl_html (page, "%s", piece);
      text += size;
      if (text < end && text[0] == '\r' && text[1] != '\n')
        vmctl_html (page, "%s", "\r");
      if (text < end && (*text == '\n' || *text == '\t'))
        g_string_append_c (page, *text);
      text += text < end && strchr ("\r\n\t", *text) != NULL;
    }
}

static void
add_text (GString *page, const char *text, gsize limit, gboolean was_cut)
{
  gsize length = measure (text, limit);

  add_lines (page, text, length);
  if (was_cut || text[length] != '\0')
    vmctl_html (page, "<i> (cut short)</i>");
}

/* @class is "said", "typed" or "output". */
static void
add_passage (GString *page, const char *class, const char *text, gsize limit, gboolean was_cut)
{
  const char *rest = text != NULL ? text : "";
  const char *start = rest;
  int lines = g_str_equal (class, "output") ? OPEN_RESULT_LINES : OPEN_LINES;

  for (int i = 0; i < lines && rest != NULL; i++)
    rest = strchr (rest + (i > 0), '\n');
  vmctl_html (page, "<div class=%s>", class);
  if (rest != NULL && (gsize) (rest - start) + 1 < limit)
    {
      add_lines (page, start, (gsize) (rest - start));
      vmctl_html (page, "<details><summary>more</summary>");
      add_text (page, rest + 1, limit - (gsize) (rest - start) - 1, was_cut);
      vmctl_html (page, "</details>");
    }
  else
    add_text (page, start, limit, was_cut);
  vmctl_html (page, "</div>");
}

static void
add_programs (GString *page, const VmctlTurn *turn, const Detail *detail)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GString) head = g_string_new (NULL);
  g_autoptr (GString) lines = g_string_new (NULL);
  guint count = 0;

  VMCTL_FOREACH (VmctlEffect, effect, turn->effects)
    {
      if (effect->kind != VMCTL_EFFECT_PROGRAM)
        continue;
      if (effect->action != NULL && g_hash_table_add (names, (gpointer) effect->action)
          && g_hash_table_size (names) <= detail->names)
        {
          vmctl_html (head, " <code>");
          add_text (head, effect->action, 40, FALSE);
          vmctl_html (head, "</code>");
        }
      if (count++ < detail->lines)
        {
          g_autofree char *start = g_strndup (effect->name, measure (effect->name, detail->line));

          vmctl_html (lines, "<li>%s%s", g_strdelimit (start, "\n\t", ' '),
                      effect->name[strlen (start)] != '\0' ? "…" : "");
        }
    }
  if (g_hash_table_size (names) > detail->names)
    vmctl_html (head, " and %u more", g_hash_table_size (names) - detail->names);
  if (count > detail->lines && lines->len > 0)
    vmctl_html (lines, "<li><i>and %u more</i>", count - detail->lines);
  if (lines->len > 0)
    g_string_append_printf (page, "<dt>ran<dd><details><summary>%s</summary><ul>%s</ul></details>",
                            head->str, lines->str);
  else if (count > 0)
    g_string_append_printf (page, "<dt>ran<dd>%s", head->str);
}

/* One row, of the files or hosts with this @action. An empty one stands for none. */
static void
add_names (GString *page, const VmctlTurn *turn, const char *action, const Detail *detail)
{
  guint count = 0;

  VMCTL_FOREACH (VmctlEffect, effect, turn->effects)
    {
      if (effect->kind == VMCTL_EFFECT_PROGRAM
          || !g_str_equal (effect->action != NULL ? effect->action : "", action))
        continue;
      if (count == 0)
        vmctl_html (page,
                    effect->stopped ? "<dt><span class='tag medium'>%s</span><dd>" : "<dt>%s<dd>",
                    *action != '\0' ? action : "hosts");
      if (count++ < detail->names)
        {
          vmctl_html (page, " <code>");
          add_text (page, effect->name, detail->input / 2, FALSE);
          vmctl_html (page, "</code>");
        }
    }
  if (count > detail->names)
    vmctl_html (page, " and %u more", count - detail->names);
}

static void
add_call (GString *page, const VmctlTurn *turn, const Detail *detail)
{
  if (turn->path != NULL)
    add_passage (page, "typed", turn->path, detail->input, FALSE);
  else
    add_passage (page, "typed", turn->text, detail->input, turn->truncated);
  vmctl_html (page, "<dl>");
  add_programs (page, turn, detail);
  for (const char *const *action =
           VMCTL_ARGV ("refused", "denied", "held", "taken back", "changed", "read", "");
       *action != NULL; action++)
    add_names (page, turn, *action, detail);
  if (turn->omitted_effects > 0)
    vmctl_html (page, "<dt>also<dd>%ld further entries of the log", turn->omitted_effects);
  if (turn->path != NULL && turn->text != NULL && detail->result > 0
      && (turn->truncated || strlen (turn->text) > strlen (turn->path) + PATH_WRAPPING))
    {
      vmctl_html (page, "<dt>input<dd class=output>");
      add_text (page, turn->text, detail->result / 2, turn->truncated);
    }
  if (turn->result != NULL && *turn->result != '\0' && detail->result > 0)
    {
      vmctl_html (page, "<dt>result<dd>");
      add_passage (page, "output", turn->result, detail->result, turn->result_truncated);
    }
  vmctl_html (page, "</dl>");
}

static void
add_turn (GString *page, const VmctlTurn *turn, const Detail *detail)
{
  static const char *const labels[] = {
    [VMCTL_ROLE_USER] = "User",     [VMCTL_ROLE_MODEL] = "Agent",     [VMCTL_ROLE_CALL] = "Tool",
    [VMCTL_ROLE_RESULT] = "Result", [VMCTL_ROLE_MISSING] = "Missing",
  };
  const char *clock = turn->time != NULL ? strchr (turn->time, 'T') : NULL;
  g_autofree char *seconds = clock != NULL ? g_strndup (clock + 1, strlen ("00:00:00")) : NULL;
  gboolean is_call = turn->role == VMCTL_ROLE_CALL;

  vmctl_html (page, "<div class='turn by-%s'><time>%s</time><b>%s</b><div>",
              vmctl_roles[turn->role], seconds,
              is_call && turn->tool != NULL ? turn->tool : labels[turn->role]);
  if (is_call)
    add_call (page, turn, detail);
  else
    add_passage (page, turn->role == VMCTL_ROLE_RESULT ? "output" : "said", turn->text,
                 detail->words, turn->truncated);
  vmctl_html (page, "</div></div>\n");
}

/* How many turns fit in @room, counted from the first or from the last. */
static guint
count_fitting (const GPtrArray *turns, const Detail *detail, gsize room, gboolean from_end)
{
  g_autoptr (GString) trial = g_string_new (NULL);
  guint count = 0;

  for (; count < turns->len; count++)
    {
      add_turn (trial, turns->pdata[from_end ? turns->len - 1 - count : count], detail);
      if (trial->len > room)
        break;
    }
  return count;
}

static void
add_turns (GString *page, const GPtrArray *turns)
{
  const Detail *detail = details;
  guint head = 0, tail = 0;

  while ((head = count_fitting (turns, detail, ROOM, FALSE)) < turns->len
         && detail + 1 < details + G_N_ELEMENTS (details))
    detail++;
  if (head < turns->len)
    {
      head = count_fitting (turns, detail, ROOM / 3 * 2, FALSE);
      tail = count_fitting (turns, detail, ROOM / 3, TRUE);
    }
  if (detail != details)
    vmctl_html (page, "<p class=note>The conversation is long, so less is shown of each turn; "
                      "<code>vmctl session log --type talk</code> has the rest.</p>\n");
  for (guint i = 0; i < head; i++)
    add_turn (page, turns->pdata[i], detail);
  if (head < turns->len)
    vmctl_html (page, "<p class=note><b>%u turns are left out here.</b></p>\n",
                turns->len - head - tail);
  for (guint i = turns->len - tail; i < turns->len; i++)
    add_turn (page, turns->pdata[i], detail);
}

/* As "1,234,567", between @before and @after. */
static void
add_number (GString *page, const char *before, gint64 number, const char *after)
{
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%" G_GINT64_FORMAT, number);
  for (gssize at = (gssize) text->len - 3; at > 0; at -= 3)
    g_string_insert_c (text, at, ',');
  vmctl_html (page, "%s<data value=%ld>%s</data>%s", before, number, text->str, after);
}

static void
add_count (GString *page, VmctlMaybe count)
{
  vmctl_html (page, count.is_set ? "<td>" : "<td>–");
  if (count.is_set)
    add_number (page, "", count.value, "");
}

static void
add_models (GString *page, const GPtrArray *models)
{
  if (models->len == 0)
    return;
  vmctl_html (page, "<table class=tokens><tr><th>Model<th>Replies<th>Input tokens<th>Output tokens"
                    "<th>Read from cache<th>Written to cache");
  VMCTL_FOREACH (VmctlModelUse, use, models)
    {
      vmctl_html (page, "\n<tr><td><code>%s</code> <small>%s</small>",
                  use->model != NULL ? use->model : "(unnamed)", use->host);
      add_count (page, VMCTL_SOME (use->replies));
      if (use->uncounted > 0)
        vmctl_html (page, " <small>%ld without counts</small>", use->uncounted);
      add_count (page, use->tokens.input_tokens);
      add_count (page, use->tokens.output_tokens);
      add_count (page, use->tokens.cached_tokens);
      add_count (page, use->tokens.cache_write_tokens);
    }
  vmctl_html (page, "</table>\n");
}

gboolean
vmctl_conversation_is_shown (const VmctlConversation *conversation)
{
  return conversation != NULL
         && (conversation->task != NULL || conversation->turns->len > 0
             || conversation->models->len > 0);
}

void
vmctl_report_add_conversation (GString *page, const VmctlConversation *conversation)
{
  if (!vmctl_conversation_is_shown (conversation))
    return;
  vmctl_html (page, "<h2 id=conversation>Conversation</h2>\n");
  if (conversation->task != NULL)
    {
      vmctl_html (page, "<div class=task><b>Task</b> <small>%s</small>",
                  conversation->task_is_given ? "as given with --prompt"
                                              : "the first turn, by the guest's word");
      add_passage (page, "said", conversation->task, MAX_TASK, FALSE);
      vmctl_html (page, "</div>\n");
    }
  add_models (page, conversation->models);
  for (GStrv gap = conversation->unexamined; *gap != NULL; gap++)
    vmctl_html (page, "<p><span class='tag medium'>missing</span> %s</p>\n", *gap);
  if (conversation->turns->len == 0)
    return;
  vmctl_html (
      page,
      "<p class=note>The turns, results and programs are <b>the guest's word</b>. The host "
      "itself saw the files and hosts, and took the counts of tokens from the API's "
      "replies. What is listed under a tool call followed it, and need not be its doing.</p>\n");
  add_turns (page, conversation->turns);
}

void
vmctl_report_sum_up_conversation (GString *page, const VmctlConversation *conversation)
{
  VmctlModelUse all = { 0 };
  const VmctlTokens *tokens = &all.tokens;

  if (conversation == NULL || conversation->models->len == 0)
    return;
  VMCTL_FOREACH (VmctlModelUse, use, conversation->models)
    {
      all.replies += use->replies;
      all.uncounted += use->uncounted;
      vmctl_tokens_add (&all.tokens, &use->tokens);
    }
  vmctl_html (page, "<li>Its <a href=#conversation>conversation</a> had ");
  if (conversation->calls > 0)
    add_number (page, "", conversation->calls,
                conversation->calls == 1 ? " tool call in " : " tool calls in ");
  add_number (page, "", all.replies, all.replies == 1 ? " reply" : " replies");
  if (tokens->input_tokens.is_set || tokens->output_tokens.is_set)
    {
      add_number (page, all.uncounted > 0 ? ". Tokens, at least: " : ". Tokens: ",
                  tokens->input_tokens.value, " input");
      add_number (page, ", ", tokens->output_tokens.value, " output");
    }
  if (tokens->cached_tokens.value > 0)
    add_number (page, ", ", tokens->cached_tokens.value, " read from the cache");
  if (tokens->cache_write_tokens.value > 0)
    add_number (page, ", ", tokens->cache_write_tokens.value, " written to the cache");
  vmctl_html (page, ".");
}
