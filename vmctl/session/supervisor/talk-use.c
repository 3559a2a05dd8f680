/* Puts what the injector reports of the conversation into the log. */
#include "session/supervisor/talk-use.h"

#include "redact/mask.h"

/* With the shares of programs and requests, these stay below VMCTL_LOG_LIMIT. */
#define WORDS_ROOM (12 << 20)
#define COUNTS_ROOM (4 << 20)
/* Beyond their room, counts are added up for so many models, and for the rest together. */
#define MAX_SUMS 50

struct TalkUse
{
  Ledger *ledger;
  VmctlStore *store; /* NULL unless the words are kept. */
  VmctlMask *mask;   /* Made for the first words, since most sessions have none. */
  gboolean has_stopped;
  gint64 words_spent, counts_spent;
  GHashTable *sums; /* A VmctlEvent for each host and model. */
};

TalkUse *
talk_use_new (Ledger *ledger)
{
  TalkUse use = { ledger, .sums = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                         (GDestroyNotify) vmctl_event_free) };

  return g_memdup2 (&use, sizeof use);
}

void
talk_use_free (TalkUse *use)
{
  g_clear_pointer (&use->mask, vmctl_mask_free);
  g_hash_table_unref (use->sums);
  g_free (use);
}

void
talk_use_keep_words (TalkUse *use, VmctlStore *store)
{
  use->store = store;
}

/* A conversation holds whatever the agent has read, so its tokens are masked before they are
 * stored. Gives the number of bytes written. */
static gint64
log_masked (TalkUse *use, const VmctlEvent *event)
{
  g_autoptr (VmctlEvent) masked = vmctl_event_copy (event);
  VmctlLog *log = use->ledger->log;
  gint64 before = log->room;

  if (use->mask != NULL)
    vmctl_mask_value (use->mask, &vmctl_event_type, masked);
  if (event->type == VMCTL_EVENT_TALK && event->role != VMCTL_ROLE_MISSING)
    vmctl_log_write_from_guest (log, masked);
  else
    vmctl_log_write (log, masked);
  return before - log->room;
}

/* Why no more words can be logged, or NULL. */
static const char *
find_obstacle (TalkUse *use)
{
  if (use->store == NULL)
    return "the words were left out, since the session ran with --no-record";
  if (use->words_spent >= WORDS_ROOM)
    return "the later words have no room in the log";
  if (use->mask == NULL)
    use->mask = vmctl_mask_load (use->store, NULL);
  return use->mask == NULL ? "the words were left out, since output.yaml could not be read" : NULL;
}

static void
note_words (TalkUse *use, const VmctlEvent *event)
{
  if (use->has_stopped)
    return;

  const char *obstacle = find_obstacle (use);

  use->has_stopped = obstacle != NULL;
  if (obstacle != NULL)
    ledger_log (use->ledger, VMCTL_EVENT_TALK, .role = VMCTL_ROLE_MISSING, .reason = obstacle);
  else
    use->words_spent += log_masked (use, event);
}

static void
add_up (TalkUse *use, const VmctlEvent *event)
{
  g_autofree char *own = g_strconcat (event->host, " ", event->model, NULL);
  gboolean fits =
      g_hash_table_size (use->sums) < MAX_SUMS || g_hash_table_contains (use->sums, own);
  VmctlEvent *sum = g_hash_table_lookup (use->sums, fits ? own : "");

  if (sum == NULL)
    {
      sum = vmctl_event_copy (&(VmctlEvent){ VMCTL_EVENT_USAGE, .host = fits ? event->host : "*",
                                             .model = fits ? event->model : NULL });
      g_hash_table_insert (use->sums, g_strdup (fits ? own : ""), sum);
    }
  sum->count++;
  vmctl_tokens_add (&sum->tokens, &event->tokens);
}

void
talk_use_note (TalkUse *use, const VmctlEvent *event)
{
  if (event->type == VMCTL_EVENT_TALK)
    note_words (use, event);
  else if (use->counts_spent < COUNTS_ROOM)
    use->counts_spent += log_masked (use, event);
  else
    add_up (use, event);
}

void
talk_use_flush (TalkUse *use)
{
  g_autoptr (GList) sums = g_hash_table_get_values (use->sums);

  for (const GList *sum = sums; sum != NULL; sum = sum->next)
    log_masked (use, sum->data);
  g_hash_table_remove_all (use->sums);
}
