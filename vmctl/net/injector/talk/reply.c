/* Puts a model's reply together, and logs each part as soon as it is whole. An agent may run a tool
 * while the rest of the reply still comes, and the call must be in the log before that. */
#include "base/text.h"
#include "net/injector/talk/talk.h"

/* Enough for a path that comes after the content of a file. */
#define MAX_ARGUMENTS (256u << 10)
#define MAX_OPEN 16

#define COMMANDS "command|cmd|commands"
#define PATHS "file_path|filePath|absolute_path|notebook_path|target_file|path"

typedef struct
{
  PieceKind kind;
  gint64 index; /* By which a stream names it, or -1. */
  char *id, *name;
  GString *text;
} Part;

struct Reply
{
  Tap *tap;
  GPtrArray *open; /* Of Part: those that may go on. */
  guint logged;
  gboolean has_items;
  gboolean is_known; /* Something in it has the shape of a model's reply. */
  const char *problem;
  char *model;
  VmctlMaybe input, output, cached, cache_written, thoughts;
};

static void
free_part (gpointer data)
{
  Part *part = data;

  g_free (part->id);
  g_free (part->name);
  g_string_free (part->text, TRUE);
  g_free (part);
}

Reply *
reply_new (Tap *tap)
{
  return g_memdup2 (&(Reply){ tap, g_ptr_array_new_with_free_func (free_part) }, sizeof (Reply));
}

/* A command is a line for a shell, or a list of words. */
static void
append_command (GString *text, Slice command)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (slice_kind (command) != '[')
    {
      slice_append (command, text, MAX_COMMAND + SLACK);
      return;
    }
  SLICE_FOREACH (word, command)
  g_ptr_array_add (words, slice_dup (word, MAX_ARGUMENTS));

  g_autofree char *line = vmctl_text_join_words ((const char *const *) words->pdata);

  g_string_append (text, words->len == 1 ? words->pdata[0] : line);
}

static void
log_call (const Tap *tap, const Part *part)
{
  Slice input = slice_of (part->text->str, part->text->len);
  Slice command = slice_get (input, COMMANDS);
  g_autofree char *path = slice_dup (slice_get (input, PATHS), MAX_COMMAND + SLACK);
  g_autoptr (GString) text = g_string_new (NULL);

  /* An editor's "command" is a word such as "create". A subagent's is its prompt. */
  if (slice_size (slice_get (input, "subagent_type")) > 0)
    command = slice_get (input, "prompt");
  if (slice_size (command) > 0 && *path == '\0')
    append_command (text, command);
  else
    g_string_append_len (text, part->text->str,
                         (gssize) MIN (part->text->len, MAX_COMMAND + SLACK));
  entry_log (
      tap,
      (VmctlEvent){ .role = VMCTL_ROLE_CALL, .tool = part->name, .call = part->id, .path = path },
      text, *path != '\0' ? MAX_START : MAX_COMMAND);
  if (part->kind == PIECE_SERVER_CALL)
    entry_log (tap, (VmctlEvent){ .role = VMCTL_ROLE_RESULT, .call = part->id },
               g_string_assign (text, "(The API's own server ran this tool.)"), MAX_START);
  else if (*part->id != '\0')
    entry_remember (tap->talk->awaited, g_strdup (part->id));
}

/* The answer to an errand is left out, but a call counts whatever it answers. */
static void
log_open_parts (Reply *reply)
{
  VMCTL_FOREACH (Part, part, reply->open)
    {
      if (part->kind == PIECE_TEXT
          && (reply->tap->request.is_side || part->text->str[strspn (part->text->str, " \n")] == 0))
        continue;
      if (++reply->logged > MAX_ENTRIES)
        reply_note_problem (reply, "it has too many parts");
      else if (part->kind == PIECE_TEXT)
        entry_log (reply->tap, (VmctlEvent){ .role = VMCTL_ROLE_MODEL }, part->text, MAX_WORDS);
      else
        log_call (reply->tap, part);
    }
  g_ptr_array_set_size (reply->open, 0);
}

/* The open part that @piece adds to. Some servers repeat a call's name and id in each piece, and
 * others give every call the index 0. */
static Part *
find_part (const Reply *reply, const Piece *piece, const char *id, const char *name)
{
  gint64 index = slice_count (piece->index);

  for (guint i = reply->open->len; i-- > 0;)
    {
      Part *part = reply->open->pdata[i];

      if (piece->kind == PIECE_TEXT)
        return part->kind == PIECE_TEXT ? part : NULL;
      if (part->kind != PIECE_TEXT && part->index == index)
        return *name == '\0' || (index >= 0 && (*id == '\0' || g_str_equal (id, part->id))) ? part
                                                                                            : NULL;
    }
  return NULL;
}

static void
add_piece (Reply *reply, const Piece *piece)
{
  g_autofree char *id = slice_dup (piece->id, MAX_NAME);
  g_autofree char *name = slice_dup (piece->name, MAX_NAME + SLACK);
  Part *part = find_part (reply, piece, id, name);

  if (part == NULL)
    {
      if (reply->open->len == MAX_OPEN)
        log_open_parts (reply);
      part = g_new (Part, 1);
      *part = (Part){ piece->kind, slice_count (piece->index), g_steal_pointer (&id),
                      g_steal_pointer (&name), g_string_new (NULL) };
      g_ptr_array_add (reply->open, part);
    }
  /* A streamed call begins with an empty input. */
  if (part->kind != PIECE_TEXT && g_str_equal (part->text->str, "{}")
      && slice_size (piece->value) > 2)
    g_string_truncate (part->text, 0);
  slice_append (piece->value, part->text,
                part->kind == PIECE_TEXT ? MAX_WORDS + SLACK : MAX_ARGUMENTS);
}

static gboolean
take_piece (const Piece *piece, gpointer data)
{
  Reply *reply = data;
  gboolean had_items = reply->has_items;

  reply->is_known = TRUE;
  if (piece->kind == PIECE_ITEM || piece->kind == PIECE_ALL_ITEMS)
    {
      Slice items = slice_enter (piece->value);

      if ((piece->kind == PIECE_ALL_ITEMS && had_items) || !slice_next (&items, &(Slice){ 0 }))
        return FALSE;
      reply->has_items = TRUE;
      g_ptr_array_set_size (reply->open, 0);
      return TRUE;
    }
  if (piece->kind == PIECE_TEXT ? slice_size (piece->value) > strlen ("\"\"")
                                : piece->kind != PIECE_STOP && piece->kind != PIECE_RESULT)
    add_piece (reply, piece);
  if (piece->kind == PIECE_STOP || piece->kind == PIECE_WHOLE_CALL)
    log_open_parts (reply);
  return FALSE;
}

/* A stream's counts are totals so far. */
static void
take_count (VmctlMaybe *count, Slice usage, const char *paths)
{
  gint64 value = slice_count (slice_get (usage, paths));

  if (value >= 0)
    *count = VMCTL_SOME (MAX (value, count->value));
}

static void
take_usage (Reply *reply, Slice usage)
{
  take_count (&reply->input, usage, "input_tokens|prompt_tokens|promptTokenCount|inputTokens");
  take_count (&reply->output, usage,
              "output_tokens|completion_tokens|candidatesTokenCount|outputTokens");
  take_count (&reply->cached, usage,
              "cache_read_input_tokens|input_tokens_details.cached_tokens|"
              "prompt_tokens_details.cached_tokens|cachedContentTokenCount|cacheReadInputTokens");
  take_count (&reply->cache_written, usage,
              "cache_creation_input_tokens|input_tokens_details.cache_write_tokens|"
              "prompt_tokens_details.cache_write_tokens|cacheWriteInputTokens");
  take_count (&reply->thoughts, usage, "thoughtsTokenCount");
}

void
reply_read (Reply *reply, Slice message)
{
  Members event;

  members_read (&event, message);

  Slice usage = members_get (&event, "usage|usageMetadata|message.usage|response.usage|"
                                     "response.usageMetadata|x_groq.usage");
  Slice model =
      members_get (&event, "model|modelVersion|message.model|response.model|response.modelVersion");

  if (slice_kind (usage) == '{')
    take_usage (reply, usage);
  if (reply->model == NULL && slice_kind (model) == '"' && slice_size (model) > strlen ("\"\""))
    reply->model = slice_dup (model, MAX_NAME + SLACK);
  reply->is_known |= reply->model != NULL || reply->input.is_set
                     || slice_size (members_get (&event, "response|error")) > 0;
  if (slice_kind (message) == '{' && (reply->tap->request.is_read || reply->tap->is_certain))
    shapes_walk (message, take_piece, reply);
}

void
reply_note_problem (Reply *reply, const char *problem)
{
  reply->problem = problem;
}

static void
log_usage (const Reply *reply)
{
  const Tap *tap = reply->tap;
  const char *named = reply->model != NULL ? reply->model : tap->request.model;
  g_autofree char *model = named != NULL && *named != '\0'
                               ? entry_clean (tap, named, strlen (named), MAX_NAME, NULL)
                               : NULL;
  /* Gemini alone counts reasoning apart from the output. */
  VmctlTokens tokens = { reply->input,
                         { reply->output.is_set || reply->thoughts.is_set,
                           reply->output.value + reply->thoughts.value },
                         reply->cached,
                         reply->cache_written };

  tap->talk->report (&(VmctlEvent){ VMCTL_EVENT_USAGE, .host = tap->target.host, .model = model,
                                    .tokens = tokens, .side = tap->request.is_side },
                     tap->talk->data);
}

void
reply_finish (Reply *reply)
{
  const Tap *tap = reply->tap;

  log_open_parts (reply);
  if (tap->request.is_read || tap->is_certain || reply->input.is_set)
    {
      if (tap->request.problem != NULL)
        entry_log_missing (tap, "a request to", tap->request.problem);
      if (reply->problem != NULL || !reply->is_known)
        entry_log_missing (tap, "a reply from",
                           reply->problem != NULL ? reply->problem
                                                  : "it broke off, or its form is unknown");
      log_usage (reply);
    }
  /* The same words may now come again, as a new turn. */
  if (reply->logged > 0 && tap->request.digests != NULL)
    VMCTL_FOREACH (char, digest, tap->request.digests)
      g_hash_table_remove (tap->talk->unanswered, digest);
  g_ptr_array_unref (reply->open);
  g_free (reply->model);
  g_free (reply);
}
