/* Reads the conversation out of a session's log. */
#include "evidence/conversation/conversation.h"

#include "base/text.h"
#include "evidence/conversation/effects.h"

/* More than the conversation's share of a log holds. */
#define MAX_TURNS 100000
#define MAX_MODELS 50
#define MAX_REASONS 10
#define OLLAMA_PORT 11434

/* The names of well-known models' APIs, by which a conversation that was not seen is noticed. */
static const char *const api_hosts[] = {
  "api.anthropic.com",
  "api.openai.com",
  "chatgpt.com",
  "*.openai.azure.com",
  "*.services.ai.azure.com",
  "generativelanguage.googleapis.com",
  "cloudcode-pa.googleapis.com",
  "*aiplatform.googleapis.com",
  "bedrock-runtime.*.amazonaws.com",
  "openrouter.ai",
  "api*.githubcopilot.com",
  "api.deepseek.com",
  "api.groq.com",
  "api.mistral.ai",
  "api.x.ai",
};

struct VmctlConversationReader
{
  VmctlConversation *conversation;
  Effects *effects;
  GHashTable *apis;  /* For each well-known API that was reached, whether it was inspected. */
  gboolean has_sent; /* Something has left the guest. */
};

VmctlConversationReader *
vmctl_conversation_reader_new (void)
{
  VmctlConversationReader reader = { vmctl_conversation_new (), effects_new (),
                                     g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                            NULL) };

  return g_memdup2 (&reader, sizeof reader);
}

void
vmctl_conversation_reader_free (VmctlConversationReader *reader)
{
  g_clear_pointer (&reader->conversation, vmctl_conversation_free);
  effects_free (reader->effects);
  g_hash_table_unref (reader->apis);
  g_free (reader);
}

/* Takes @sentence. */
static void
note_gap (VmctlConversation *conversation, char *sentence)
{
  if (g_strv_length (conversation->unexamined) < MAX_REASONS
      && !g_strv_contains ((const char *const *) conversation->unexamined, sentence))
    vmctl_strv_add (&conversation->unexamined, sentence);
  g_free (sentence);
}

static void
note_talk (VmctlConversationReader *reader, const VmctlEvent *event)
{
  VmctlConversation *conversation = reader->conversation;
  gboolean is_missing = event->role == VMCTL_ROLE_MISSING;
  VmctlTurn *call =
      event->role == VMCTL_ROLE_RESULT ? effects_close_call (reader->effects, event) : NULL;

  if (call != NULL)
    {
      call->result = g_strdup (event->text != NULL ? event->text : "");
      call->result_truncated = event->truncated;
      return;
    }
  if (event->role == VMCTL_ROLE_USER && effects_has_input (reader->effects, event->text))
    return;
  if (event->role == VMCTL_ROLE_USER || is_missing)
    effects_close_earlier (reader->effects, event);
  if (event->role == VMCTL_ROLE_USER && conversation->task == NULL)
    conversation->task = g_strdup (event->text);
  if (is_missing)
    note_gap (conversation,
              g_strdup_printf ("The conversation is incomplete: %s.",
                               event->reason != NULL ? event->reason : "a part is missing"));
  if (conversation->turns->len == MAX_TURNS)
    {
      note_gap (conversation, g_strdup ("The conversation has too many turns to read them all."));
      return;
    }

  VmctlTurn *turn = vmctl_turn_copy (&(VmctlTurn){ event->role, event->time,
                                                   is_missing ? event->reason : event->text,
                                                   event->truncated, event->tool, event->path });

  g_ptr_array_add (conversation->turns, turn);
  if (event->role == VMCTL_ROLE_CALL)
    {
      conversation->calls++;
      effects_open_call (reader->effects, event, turn);
    }
}

static VmctlModelUse *
find_model (GPtrArray *models, const char *model, const char *host)
{
  VMCTL_FOREACH (VmctlModelUse, use, models)
    if (g_strcmp0 (use->model, model) == 0 && g_str_equal (use->host, host))
      return use;
  if (models->len >= MAX_MODELS && (model != NULL || !g_str_equal (host, "*")))
    return find_model (models, NULL, "*");
  g_ptr_array_add (models, vmctl_model_use_copy (&(VmctlModelUse){ model, host }));
  return models->pdata[models->len - 1];
}

/* A warm-up often has no counts, and costs nothing. */
static void
note_usage (VmctlConversationReader *reader, const VmctlEvent *event)
{
  VmctlModelUse *use = find_model (reader->conversation->models, event->model, event->host);
  gint64 count = (gint64) CLAMP (event->count, 1, G_MAXINT);

  use->replies += count;
  if (!event->tokens.input_tokens.is_set && !event->tokens.output_tokens.is_set && !event->side)
    use->uncounted += count;
  vmctl_tokens_add (&use->tokens, &event->tokens);
  if (!event->side)
    effects_end_reply (reader->effects, event);
}

static gboolean
is_known_api (const VmctlEvent *event)
{
  for (gsize i = 0; i < G_N_ELEMENTS (api_hosts); i++)
    if (g_pattern_match_simple (api_hosts[i], event->host))
      return TRUE;
  return event->port == OLLAMA_PORT;
}

/* Each request to an inspected host has an entry of its own. */
static void
note_traffic (VmctlConversationReader *reader, const VmctlEvent *event)
{
  gboolean is_request = event->type == VMCTL_EVENT_HTTP;

  if (!is_request && (event->verdict != VMCTL_ALLOW || event->bytes_sent == 0))
    return;
  reader->has_sent = TRUE;
  if (g_hash_table_contains (reader->apis, event->host)
          ? is_request
          : g_hash_table_size (reader->apis) < MAX_MODELS && is_known_api (event))
    g_hash_table_insert (reader->apis, g_strdup (event->host), GINT_TO_POINTER (is_request));
}

void
vmctl_conversation_reader_note (VmctlConversationReader *reader, const VmctlEvent *event)
{
  VmctlConversation *conversation = reader->conversation;

  if (event->type == VMCTL_EVENT_START && conversation->task == NULL)
    {
      conversation->task = g_strdup (event->start.settings.prompt);
      conversation->task_is_given = conversation->task != NULL;
    }
  else if (event->type == VMCTL_EVENT_TALK)
    note_talk (reader, event);
  else if (event->type == VMCTL_EVENT_USAGE)
    note_usage (reader, event);
  else
    effects_note (reader->effects, event);
  if (event->type == VMCTL_EVENT_NET || event->type == VMCTL_EVENT_HTTP)
    note_traffic (reader, event);
}

static gboolean
is_api (const VmctlConversation *conversation, const char *host)
{
  VMCTL_FOREACH (VmctlModelUse, use, conversation->models)
    if (g_str_equal (use->host, host))
      return TRUE;
  return FALSE;
}

/* What was refused stays, since that may be a tool's doing. */
static void
drop_api_hosts (VmctlConversation *conversation)
{
  VMCTL_FOREACH (VmctlTurn, turn, conversation->turns)
    for (guint i = turn->effects->len; i-- > 0;)
      {
        const VmctlEffect *effect = turn->effects->pdata[i];

        if (effect->kind == VMCTL_EFFECT_HOST && !effect->stopped
            && is_api (conversation, effect->name))
          g_ptr_array_remove_index (turn->effects, i);
      }
}

static void
note_unseen (const VmctlConversationReader *reader)
{
  VmctlConversation *conversation = reader->conversation;
  g_autoptr (GList) hosts =
      g_list_sort (g_hash_table_get_keys (reader->apis), (GCompareFunc) strcmp);

  for (const GList *host = hosts; host != NULL; host = host->next)
    if (g_hash_table_lookup (reader->apis, host->data) == NULL)
      note_gap (
          conversation,
          g_strdup_printf ("Any conversation with %s was not seen, since that host was not "
                           "inspected. A --secret for it, or a rule with a path, has it inspected.",
                           (const char *) host->data));
  if (conversation->task_is_given && reader->has_sent && conversation->turns->len == 0
      && conversation->models->len == 0 && *conversation->unexamined == NULL)
    note_gap (conversation, g_strdup ("No conversation was seen. vmctl reads one only on an "
                                      "inspected host, and in the form of an API that it knows."));
}

VmctlConversation *
vmctl_conversation_reader_finish (VmctlConversationReader *reader)
{
  drop_api_hosts (reader->conversation);
  note_unseen (reader);
  return g_steal_pointer (&reader->conversation);
}
