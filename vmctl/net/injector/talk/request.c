/* Finds what is new in a request to a model: what follows the model's own last message. */
#include "net/injector/talk/talk.h"

/* How much of a system prompt tells an errand. */
#define SYSTEM_START 400

/* What agents put into the user's turns: elements, and whole texts by how they begin. */
static const char *const added_elements[] = {
  "system-reminder",
  "local-command-caveat",
  "local-command-stdout",
  "command-message",
  "ide_opened_file",
  "ide_selection",
  "task-notification",
  "total_tokens",
  "available-deferred-tools",
  "environment_context",
  "user_instructions",
  "recommended_plugins",
  "turn_aborted",
  "skill",
  "subagent_notification",
  "session_context",
  "hook_context",
  "environment_details",
  "current_datetime",
  "system_reminder",
  "system_notification",
  "reminder",
};
static const char *const added_texts[] = {
  "# AGENTS.md instructions",          "This is the Gemini CLI. We are setting up the context",
  "Here is the user's editor context", "Here is a summary of changes in the user's editor context",
  "Base directory for this skill:",
};

/* How the errands begin that come with the whole conversation, and with its tools. */
static const char *const errands[] = {
  "[SUGGESTION MODE",
  "CRITICAL: Respond with TEXT ONLY",
  "Your task is to create a detailed summary of the conversation",
  "You are performing a CONTEXT CHECKPOINT COMPACTION",
};

typedef struct
{
  Piece piece;
  guint place; /* Of its message, in the history. */
} Found;

typedef struct
{
  GArray *found;
  guint place;
  gboolean is_users;  /* The current message is. */
  gboolean has_tools; /* Codex offers them in an item of the history. */
  gboolean overflows;
} Search;

static gboolean
begins_with_any (const char *text, const char *const *starts, gsize count)
{
  for (gsize i = 0; i < count; i++)
    if (g_str_has_prefix (text, starts[i]))
      return TRUE;
  return FALSE;
}

/* The place after the added element that begins at @text, or NULL if none does. *@unclosed has a
 * bit for each element whose end has been looked for in vain, which keeps the time linear. */
static const char *
skip_element (const char *text, guint *unclosed)
{
  for (guint i = 0; *text == '<' && i < G_N_ELEMENTS (added_elements); i++)
    {
      gsize length = strlen (added_elements[i]);

      if (strncmp (text + 1, added_elements[i], length) != 0 || text[length + 1] != '>'
          || (*unclosed & 1u << i) != 0)
        continue;

      g_autofree char *closing = g_strdup_printf ("</%s>", added_elements[i]);
      const char *end = strstr (text, closing);

      if (end != NULL)
        return end + strlen (closing);
      *unclosed |= 1u << i;
    }
  return NULL;
}

/* Appends the string @value as a paragraph, without the added elements that begin a line. */
static void
append_words (GString *words, Slice value, gsize limit)
{
  g_autofree char *all = words->len < limit ? slice_dup (value, G_MAXSIZE) : g_strdup ("");
  g_autoptr (GString) own = g_string_new (NULL);
  guint unclosed = 0;

  for (const char *line = all, *end = NULL; *line != '\0' && own->len < limit; line = end)
    {
      end = skip_element (line + strspn (line, " \t"), &unclosed);
      if (end != NULL)
        continue;
      end = strchrnul (line, '\n');
      end += *end != '\0';
      if (own->len > 0 || *line != '\n')
        g_string_append_len (own, line, MIN (end - line, (gssize) limit));
    }
  if (*g_strchomp (own->str) != '\0'
      && !begins_with_any (own->str, added_texts, G_N_ELEMENTS (added_texts)))
    g_string_append_printf (words, "%s%s", words->len > 0 ? "\n\n" : "", own->str);
}

static gboolean
add_result_text (const Piece *piece, gpointer text)
{
  if (piece->kind == PIECE_TEXT)
    append_words (text, piece->value, MAX_START + SLACK);
  return FALSE;
}

static gboolean
collect (const Piece *piece, gpointer data)
{
  Search *search = data;

  if (piece->kind != PIECE_RESULT && (piece->kind != PIECE_TEXT || !search->is_users))
    return FALSE;
  search->overflows |= search->found->len == MAX_ENTRIES;
  if (!search->overflows)
    g_array_append_vals (search->found, &(Found){ *piece, search->place }, 1);
  return FALSE;
}

/* An item of Responses has no role, unless it is a message. */
static gboolean
is_models (const Members *message)
{
  g_autofree char *type = slice_dup (members_get (message, "type"), MAX_NAME);

  return slice_is (members_get (message, "role"), "assistant|model")
         || g_str_has_suffix (type, "_call");
}

/* Some clients of Responses put each result right after its call, and so before the next call. */
static gboolean
is_awaited (const Talk *talk, const Members *message)
{
  g_autofree char *id = slice_dup (members_get (message, "call_id"), MAX_NAME);

  return g_hash_table_contains (talk->awaited, id);
}

static gboolean
has_elements (Slice array)
{
  Slice rest = slice_enter (array);

  return slice_next (&rest, &array);
}

static void
search_message (Search *search, Slice message)
{
  Slice role = slice_get (message, "role|type");
  /* Codex says where each part of a message is from. */
  Slice kinds =
      slice_get (message, "internal_chat_message_metadata_passthrough.content_item_kinds");

  search->is_users = (slice_size (role) == 0 || slice_is (role, "user"))
                     && (slice_size (kinds) == 0
                         || memmem (kinds.start, slice_size (kinds), "\"user.", 6) != NULL);
  shapes_walk (message, collect, search);
}

/* FALSE if the model has not spoken yet. A last message of the model's is only the start of the
 * answer that is asked for. */
static gboolean
search_history (const Talk *talk, Slice history, Search *search)
{
  Slice rest = slice_enter (history), news = rest;
  guint place = 0, first_new = 0;
  gboolean follows_model = FALSE;
  Members members;

  for (Slice message; slice_next (&rest, &message); place++)
    {
      members_read (&members, message);

      gboolean by_model = is_models (&members);

      if (!by_model && follows_model)
        {
          news.start = message.start;
          first_new = place;
        }
      if (!by_model && is_awaited (talk, &members))
        search_message (search, message);
      follows_model = by_model;
      search->has_tools |= has_elements (members_get (&members, "tools"));
    }
  search->place = first_new;
  for (Slice message; slice_next (&news, &message); search->place++)
    {
      members_read (&members, message);
      if (!is_awaited (talk, &members))
        search_message (search, message);
    }
  return first_new > 0;
}

static gboolean
add_start (const Piece *piece, gpointer text)
{
  if (piece->kind == PIECE_TEXT)
    slice_append (piece->value, text, SYSTEM_START);
  return FALSE;
}

/* For a request that offers no tools. A plain chat offers none either, and is no errand. */
static gboolean
is_errand (const Talk *talk, const Members *request, Slice history, gboolean is_first_turn)
{
  g_autoptr (GString) system = g_string_new (NULL);
  Slice first = { 0 };

  if (slice_is (members_get (request, "max_tokens|max_completion_tokens"), "1")
      || (talk->has_had_tools && is_first_turn))
    return TRUE;
  if (slice_is (members_get (request, "output_config.format.type|output_format.type|"
                                      "response_format.type|text.format.type|"
                                      "generationConfig.responseMimeType"),
                "json_schema|json_object|application/json"))
    return TRUE;
  shapes_walk (members_get (request, "system|instructions|systemInstruction"), add_start, system);
  history = slice_enter (history);
  if (slice_next (&history, &first) && slice_is (slice_get (first, "role"), "system|developer"))
    shapes_walk (first, add_start, system);
  return g_regex_match_simple ("\\b(title|new (conversation )?topic|<state_snapshot>)\\b|"
                               "summari[sz]\\w* (this |the |internal )?(\\w+ )?(conversation|chat)",
                               system->str, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A request that got no answer is sent again, perhaps with more after it. */
static void
log_once (Tap *tap, const Found *found, VmctlEvent event, const GString *text, gsize limit)
{
  g_autofree char *sum =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, (const guchar *) text->str, text->len);
  g_autofree char *digest = event.call != NULL && *event.call != '\0'
                                ? g_strdup_printf ("%s of %s", sum, event.call)
                                : g_strdup_printf ("%s at %u", sum, found->place);

  if (entry_remember (tap->talk->unanswered, g_strdup (digest)))
    entry_log (tap, event, text, limit);
  g_ptr_array_add (tap->request.digests, g_steal_pointer (&digest));
}

static void
log_result (Tap *tap, const Found *found)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *id = slice_dup (found->piece.id, MAX_NAME);
  g_autofree char *tool = slice_dup (found->piece.name, MAX_NAME);

  shapes_walk (found->piece.value, add_result_text, text);
  if (text->len == 0 && slice_kind (found->piece.value) == '{')
    slice_append (found->piece.value, text, MAX_START + SLACK);
  g_hash_table_remove (tap->talk->awaited, id);
  log_once (tap, found, (VmctlEvent){ .role = VMCTL_ROLE_RESULT, .tool = tool, .call = id }, text,
            MAX_START);
}

/* The texts of one message are one turn. */
static void
log_found (Tap *tap, const GArray *all)
{
  g_autoptr (GString) words = g_string_new (NULL);

  for (guint i = 0; i < all->len; i++)
    {
      const Found *found = &g_array_index (all, Found, i);
      gsize before = words->len > 0 ? words->len + strlen ("\n\n") : 0;

      if (found->piece.kind == PIECE_RESULT)
        log_result (tap, found);
      else
        append_words (words, found->piece.value, MAX_WORDS + SLACK);
      if (words->len > before
          && begins_with_any (words->str + before, errands, G_N_ELEMENTS (errands)))
        {
          tap->request.is_side = TRUE;
          g_string_truncate (words, before);
        }
      if (words->len > 0 && (i + 1 == all->len || found[1].place != found->place))
        {
          log_once (tap, found, (VmctlEvent){ .role = VMCTL_ROLE_USER }, words, MAX_WORDS);
          g_string_truncate (words, 0);
        }
    }
}

/* Other services have "messages" and "input" too. */
static gboolean
is_for_model (const Tap *tap, const Members *request, Slice history)
{
  Slice first = { 0 };
  Slice rest = slice_kind (history) == '[' ? slice_enter (history) : (Slice){ 0 };

  if (slice_next (&rest, &first) && slice_size (slice_get (first, "role|parts")) > 0)
    return TRUE;
  return slice_size (members_get (request, "model|previous_response_id")) > 0
         && (slice_size (history) > 0 || tap->is_certain);
}

/* Gemini, Vertex and Bedrock have the model in the path. */
static char *
find_model (const Tap *tap, const Members *request)
{
  Slice named = members_get (request, "model");
  g_autofree char *path = g_uri_unescape_string (tap->target.path, NULL);
  g_auto (GStrv) parts = slice_kind (named) == '"' || path == NULL
                             ? g_new0 (char *, 1)
                             : g_regex_split_simple ("/(?:model|deployment)s?/(.+?)"
                                                     "(?::[a-zA-Z]+|/[-a-z]+|/chat/completions)$",
                                                     path, G_REGEX_RAW, 0);

  return g_strv_length (parts) > 1 ? g_strdup (parts[1]) : slice_dup (named, MAX_NAME + SLACK);
}

void
request_read (Tap *tap, Slice message)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (Found));
  Search search = { found };
  Members request;

  members_read (&request, message);
  tap->request.model = find_model (tap, &request);
  /* Code Assist wraps Gemini's request. */
  if (slice_kind (members_get (&request, "request")) == '{')
    members_read (&request, members_get (&request, "request"));

  Slice history = members_get (&request, "messages|contents|input");
  gboolean goes_on = slice_size (members_get (&request, "previous_response_id")) > 0;

  if (!is_for_model (tap, &request, history))
    return;
  if (slice_kind (history) == '[')
    goes_on |= search_history (tap->talk, history, &search);
  else
    search_message (&search, history);

  gboolean has_tools =
      search.has_tools || has_elements (members_get (&request, "tools|toolConfig.tools|functions"))
      || (found->len > 0
          && g_array_index (found, Found, found->len - 1).piece.kind == PIECE_RESULT);

  tap->request.is_read = TRUE;
  tap->request.digests = g_ptr_array_new_with_free_func (g_free);
  tap->request.is_side = g_str_has_suffix (tap->target.path, "/compact")
                         || (!has_tools && is_errand (tap->talk, &request, history, !goes_on));
  tap->talk->has_had_tools |= has_tools;
  if (!tap->request.is_side)
    log_found (tap, found);
  if (search.overflows)
    entry_log_missing (tap, "the end of a request to", "it has too many parts");
  /* A warm-up gets no answer, and the next request needn't repeat it. */
  tap->request.is_side |= slice_is (members_get (&request, "generate"), "false");
}
