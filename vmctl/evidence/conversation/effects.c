/* Finds the tool call that something followed. A call is open from its entry up to the agent's next
 * request, and the log's order alone would mislead in three ways. A reply may have several calls.
 * The guest's reports of programs come late, and a program may outlive its call. The gateway logs a
 * batch of connections after the fact, with the time of the first. */
#include "evidence/conversation/effects.h"

#include "base/text.h"

#define MAX_RECENT 32
/* How long after a call's end a report that names its command or file still counts. */
#define LATE (2 * G_USEC_PER_SEC)
/* How much of a command identifies it. */
#define COMMAND_START 300
/* For one call, of each sort of effect. */
#define MAX_OF_A_SORT 100
/* For the names of all effects together. */
#define ROOM (8u << 20)

/* Each has its own room, so that a search through all files hides no change. */
typedef enum
{
  SORT_PROGRAM,
  SORT_READ,
  SORT_CHANGED,
  SORT_HOST,
  SORT_STOPPED,
  N_SORTS,
} Sort;

typedef struct
{
  VmctlTurn *turn;
  char *id;
  char *words;   /* Of its path and input; see spell(). */
  gint64 opened; /* In microseconds. */
  gint64 closed; /* 0 while it is open. */
  gint64 active; /* When its own command began, or 0. */
  gint64 pid;    /* Of that command. */
  guint reply;
  gboolean is_answered;
  guint counts[N_SORTS];
} Call;

struct Effects
{
  GPtrArray *calls;
  guint reply;           /* How many replies have ended. */
  GHashTable *processes; /* The Call of each process id that has one. */
  gsize spent;
};

static void
free_call (gpointer data)
{
  Call *call = data;

  g_free (call->id);
  g_free (call->words);
  g_free (call);
}

Effects *
effects_new (void)
{
  Effects effects = { g_ptr_array_new_with_free_func (free_call),
                      .processes = g_hash_table_new (NULL, NULL) };

  return g_memdup2 (&effects, sizeof effects);
}

void
effects_free (Effects *effects)
{
  g_ptr_array_unref (effects->calls);
  g_hash_table_unref (effects->processes);
  g_free (effects);
}

static gint64
parse_time (const char *text)
{
  g_autoptr (GDateTime) time = text != NULL ? g_date_time_new_from_iso8601 (text, NULL) : NULL;

  return time != NULL
             ? g_date_time_to_unix (time) * G_USEC_PER_SEC + g_date_time_get_microsecond (time)
             : 1;
}

/* The words of @text, each between spaces. An agent quotes a command anew, but keeps its words. */
static char *
spell (const char *text)
{
  GString *words = g_string_new (" ");

  for (const char *c = text; *c != '\0'; c++)
    if (g_ascii_isalnum (*c) || (*c & 0x80) != 0)
      g_string_append_c (words, *c);
    else if (words->str[words->len - 1] != ' ')
      g_string_append_c (words, ' ');
  if (words->str[words->len - 1] != ' ')
    g_string_append_c (words, ' ');
  return g_string_free (words, FALSE);
}

/* How much of the start of @part is in @whole: all that counts, or 0. */
static gsize
measure_match (const char *whole, const char *part)
{
  gsize length = strnlen (part, COMMAND_START);

  return length > 1 && memmem (whole, strlen (whole), part, length) != NULL ? length : 0;
}

/* Runs the next statement for the last few of the first @count calls, in their order. */
#define FOREACH_RECENT(call, effects, count)                                                       \
  for (guint call##_at = (count) -MIN (count, MAX_RECENT); call##_at < (count); call##_at++)       \
    for (Call *call = (effects)->calls->pdata[call##_at]; call != NULL; call = NULL)

void
effects_open_call (Effects *effects, const VmctlEvent *event, VmctlTurn *turn)
{
  g_autofree char *input =
      g_strconcat (event->path != NULL ? event->path : "", " ", event->text, NULL);
  Call call = { turn, g_strdup (event->call), spell (input), parse_time (event->time),
                .reply = effects->reply };

  g_ptr_array_add (effects->calls, g_memdup2 (&call, sizeof call));
}

/* Gemini's calls may have no ids. Its results name their tool, and come in the order of the calls.
 */
VmctlTurn *
effects_close_call (Effects *effects, const VmctlEvent *result)
{
  Call *found = NULL;

  for (guint i = effects->calls->len, left = MAX_RECENT * 16; i-- > 0 && left-- > 0;)
    {
      Call *call = effects->calls->pdata[i];
      gboolean is_alike =
          result->tool != NULL ? g_strcmp0 (call->turn->tool, result->tool) == 0 : call->id == NULL;

      if (call->is_answered)
        continue;
      if (call->id != NULL && g_strcmp0 (call->id, result->call) == 0)
        {
          found = call;
          break;
        }
      if (is_alike && (found == NULL || found->reply == call->reply))
        found = call;
    }
  if (found == NULL)
    return NULL;
  found->is_answered = TRUE;
  if (found->closed == 0)
    found->closed = parse_time (result->time);
  return found->turn;
}

void
effects_close_earlier (Effects *effects, const VmctlEvent *event)
{
  gint64 now = parse_time (event->time);

  FOREACH_RECENT (call, effects, effects->calls->len)
  if (call->closed == 0 && call->reply < effects->reply)
    call->closed = now;
}

void
effects_end_reply (Effects *effects, const VmctlEvent *usage)
{
  effects_close_earlier (effects, usage);
  effects->reply++;
}

gboolean
effects_has_input (const Effects *effects, const char *text)
{
  FOREACH_RECENT (call, effects, effects->calls->len)
  if (!call->is_answered && call->turn->text != NULL && text != NULL
      && (call->turn->truncated ? g_str_has_prefix (text, call->turn->text)
                                : g_str_equal (text, call->turn->text)))
    return TRUE;
  return FALSE;
}

static gboolean
is_open (const Call *call, gint64 time, gint64 grace)
{
  return call->closed == 0 || time < call->closed + grace;
}

/* How many calls had been made by @time. */
static guint
count_before (const Effects *effects, gint64 time)
{
  guint low = 0, high = effects->calls->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (((const Call *) effects->calls->pdata[middle])->opened <= time)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Among the calls that were open at @time: one whose input has @name; then the
 * one whose command began last; then the first of the last reply. */
static Call *
find_open (const Effects *effects, gint64 time, const char *name, gint64 grace)
{
  g_autofree char *words = spell (name);
  guint count = count_before (effects, time);
  Call *best = NULL;
  int best_rank = 0;
  gint64 best_start = 0;

  FOREACH_RECENT (call, effects, count)
  {
    gboolean names_it = is_open (call, time, grace) && measure_match (call->words, words) > 0;
    int rank = (names_it ? 2 : 0) + is_open (call, time, 0);
    gint64 start = call->active <= time ? call->active : 0;

    if (rank > best_rank
        || (rank == best_rank && best != NULL && (call->reply > best->reply || start > best_start)))
      {
        best = call;
        best_rank = rank;
        best_start = start;
      }
  }
  return best;
}

/* The call whose command the program is: a shell that was given it, or one whose script is a part
 * of the call's input, as when the model calls its tools from code. */
static Call *
find_by_command (const Effects *effects, const char *const *argv, const char *words, gint64 time)
{
  guint count = g_strv_length ((GStrv) argv);
  gboolean has_script =
      count >= 3 && *argv[count - 2] == '-' && strchr (argv[count - 2], 'c') != NULL;
  g_autofree char *script = spell (has_script ? argv[count - 1] : "");
  Call *best = NULL;
  gsize longest = 0;

  FOREACH_RECENT (call, effects, effects->calls->len)
  if (call->active == 0 && call->turn->path == NULL && is_open (call, time, LATE))
    {
      gsize length = measure_match (words, call->words);

      length = length > 0 ? length : measure_match (call->words, script);
      best = length > longest ? call : best;
      longest = MAX (longest, length);
    }
  return best;
}

static void
add (Effects *effects, Call *call, Sort sort, const VmctlEffect *effect)
{
  if (call == NULL)
    return;
  VMCTL_FOREACH (VmctlEffect, known, call->turn->effects)
    if (known->kind == effect->kind && known->stopped == effect->stopped
        && g_str_equal (known->name, effect->name)
        && g_strcmp0 (known->action, effect->action) == 0)
      return;

  /* Programs' lines may be long, and leave half of the room to the rest. */
  if (call->counts[sort] == MAX_OF_A_SORT
      || effects->spent > (sort == SORT_PROGRAM || sort == SORT_READ ? ROOM / 2 : ROOM))
    {
      call->turn->omitted_effects++;
      return;
    }
  call->counts[sort]++;
  effects->spent += strlen (effect->name) + sizeof *effect;
  g_ptr_array_add (call->turn->effects, vmctl_effect_copy (effect));
}

/* The call that started the program's parent, or that its process ran for until now. Much later,
 * the same id may be another process's. */
static Call *
find_by_descent (const Effects *effects, const VmctlEvent *event, const char *words, gint64 time)
{
  Call *parents = g_hash_table_lookup (effects->processes, GINT_TO_POINTER (event->ppid.value));
  Call *own = g_hash_table_lookup (effects->processes, GINT_TO_POINTER (event->pid.value));

  return own != NULL && (is_open (own, time, LATE) || measure_match (own->words, words) > 0)
             ? own
             : parents;
}

static void
note_program (Effects *effects, const VmctlEvent *event, gint64 time)
{
  gpointer pid = GINT_TO_POINTER (event->pid.value);
  g_autofree char *name = g_path_get_basename (*event->argv != NULL ? *event->argv : "");
  g_autofree char *line = vmctl_text_join_words (event->argv);
  g_autofree char *words = spell (line);
  Call *call = find_by_descent (effects, event, words, time);
  Call *commanded = find_by_command (effects, event->argv, words, time);
  Call *current = find_open (effects, time, words, 0);
  /* Some agents keep one shell from call to call, so a parent's call may be long over. */
  gboolean is_free = call == NULL || !is_open (call, time, 0);

  if (commanded != NULL && (is_free || call == commanded))
    {
      call = commanded;
      call->active = time;
      call->pid = event->pid.value;
    }
  else if (call == NULL
           || (is_free && current != NULL && measure_match (current->words, words) > 0))
    call = current;

  if (call == NULL || !event->pid.is_set)
    g_hash_table_remove (effects->processes, pid);
  else
    g_hash_table_insert (effects->processes, pid, call);
  /* A subshell is no new program, and shows only as a parent that is younger than the command. */
  if (call != NULL && call->pid > 0 && event->ppid.value > call->pid
      && !g_hash_table_contains (effects->processes, GINT_TO_POINTER (event->ppid.value)))
    g_hash_table_insert (effects->processes, GINT_TO_POINTER (event->ppid.value), call);
  add (effects, call, SORT_PROGRAM, &(VmctlEffect){ VMCTL_EFFECT_PROGRAM, line, name });
}

static void
note_file (Effects *effects, const VmctlEvent *event, gint64 time)
{
  gboolean is_stopped = event->action == VMCTL_ACTION_REFUSED || event->action == VMCTL_ACTION_HELD;
  gboolean is_read = event->action == VMCTL_ACTION_READ;

  /* Only the user applies a change. */
  if (event->action != VMCTL_ACTION_APPLIED)
    add (
        effects, find_open (effects, time, event->path, is_read ? 0 : LATE),
        is_stopped ? SORT_STOPPED
        : is_read  ? SORT_READ
                   : SORT_CHANGED,
        &(VmctlEffect){ VMCTL_EFFECT_FILE, event->path, vmctl_actions[event->action], is_stopped });
}

/* An entry that counts no connection has only the bytes of older ones. */
static void
note_host (Effects *effects, const VmctlEvent *event)
{
  gboolean is_request = event->type == VMCTL_EVENT_HTTP;
  gboolean is_stopped = is_request ? event->refused : event->verdict == VMCTL_DENY;
  gint64 time = parse_time (event->since != NULL ? event->since : event->time);
  const char *action = !is_stopped ? NULL : is_request ? "refused" : "denied";

  if (!event->harmless && (is_request || event->count > 0))
    add (effects, find_open (effects, time, event->host, 0), is_stopped ? SORT_STOPPED : SORT_HOST,
         &(VmctlEffect){ VMCTL_EFFECT_HOST, event->host, action, is_stopped });
}

void
effects_note (Effects *effects, const VmctlEvent *event)
{
  if (effects->calls->len == 0)
    return;
  if (event->type == VMCTL_EVENT_EXEC && event->source == VMCTL_FROM_GUEST)
    note_program (effects, event, parse_time (event->time));
  else if (event->type == VMCTL_EVENT_FILE)
    note_file (effects, event, parse_time (event->time));
  else if (event->type == VMCTL_EVENT_NET || event->type == VMCTL_EVENT_DNS
           || event->type == VMCTL_EVENT_HTTP)
    note_host (effects, event);
}
