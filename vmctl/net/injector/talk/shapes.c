/* The shapes of Anthropic's Messages, OpenAI's Responses and Chat Completions, Gemini, and
 * Bedrock's Converse. */
#include "net/injector/talk/shapes.h"

#define MAX_DEPTH 12

typedef struct
{
  const char *member; /* An object has the shape if it has this member, */
  const char *words;  /* and, unless this is NULL, the member is one of these. */
  PieceKind kind;
  const char *value, *id, *name;
} Shape;

/* The first that fits counts. */
static const Shape shapes[] = {
  /* Neither a model's reasoning nor a server's error is what the model said. */
  { "type", "thinking|reasoning|reasoning_text|summary_text", PIECE_NONE },
  { "thought", "true", PIECE_NONE },
  { "type", "error", PIECE_NONE },

  /* Messages. */
  { "type", "tool_use", PIECE_CALL, "input", "id", "name" },
  { "type", "server_tool_use|mcp_tool_use", PIECE_SERVER_CALL, "input", "id", "name" },
  { "type", "input_json_delta", PIECE_CALL, "partial_json" },
  { "type", "tool_result", PIECE_RESULT, "content", "tool_use_id" },
  { "tool_use_id", NULL, PIECE_NONE }, /* What one of the server's tools found. */
  { "type", "content_block_stop", PIECE_STOP },

  /* Responses. */
  { "type", "response.output_text.delta", PIECE_TEXT, "delta" },
  { "type", "response.output_item.done", PIECE_ITEM, "item" },
  { "response", NULL, PIECE_WRAPPER, "response" }, /* Code Assist has this too. */
  { "type", "response.*", PIECE_NONE },
  { "type",
    "function_call|custom_tool_call|local_shell_call|shell_call|apply_patch_call|computer_call|"
    "tool_search_call",
    PIECE_WHOLE_CALL, "arguments|input|action|operation", "call_id|id", "name|type" },
  { "type", "web_search_call|file_search_call|code_interpreter_call|mcp_call", PIECE_SERVER_CALL,
    "arguments|action|queries|code", "id", "name|type" },
  { "call_id", NULL, PIECE_RESULT, "output|tools", "call_id" },
  { "output.message", NULL, PIECE_ITEM, "output.message" }, /* Converse. */
  { "output", NULL, PIECE_ALL_ITEMS, "output" },

  /* Chat Completions. */
  { "role", "tool|function", PIECE_RESULT, "content", "tool_call_id" },
  { "function", NULL, PIECE_CALL, "function.arguments", "id", "function.name" },
  { "custom", NULL, PIECE_CALL, "custom.input", "id", "custom.name" },

  /* Gemini. */
  { "functionCall", NULL, PIECE_WHOLE_CALL, "functionCall.args", "functionCall.id",
    "functionCall.name" },
  { "functionResponse", NULL, PIECE_RESULT,
    "functionResponse.response.output|functionResponse.response", "functionResponse.id",
    "functionResponse.name" },

  /* Converse. */
  { "toolUse", NULL, PIECE_CALL, "toolUse.input", "toolUse.toolUseId", "toolUse.name" },
  { "toolResult", NULL, PIECE_RESULT, "toolResult.content", "toolResult.toolUseId" },
  { "stopReason", NULL, PIECE_STOP },

  { "text", NULL, PIECE_TEXT, "text" },
};

/* An object of no shape is searched through these members, in this order. */
static const char *const holders[] = { "choices", "candidates", "message", "content_block",
                                       "start",   "delta",      "content", "refusal",
                                       "parts",   "tool_calls" };

typedef struct
{
  PieceFunc func;
  gpointer data;
} Walk;

static const Shape *
find_shape (const Members *object)
{
  for (const Shape *shape = shapes; shape < shapes + G_N_ELEMENTS (shapes); shape++)
    {
      Slice member = members_get (object, shape->member);

      if (shape->words != NULL ? slice_is (member, shape->words) : slice_size (member) > 0)
        return shape;
    }
  return NULL;
}

static void visit (const Walk *walk, Slice value, guint depth);

static void
visit_object (const Walk *walk, const Members *object, guint depth)
{
  const Shape *shape = find_shape (object);
  const Piece stop = { PIECE_STOP };

  if (shape == NULL)
    {
      for (gsize i = 0; i < G_N_ELEMENTS (holders); i++)
        visit (walk, members_get (object, holders[i]), depth + 1);
      if (slice_size (members_get (object, "finish_reason|finishReason")) > strlen ("\"\""))
        walk->func (&stop, walk->data);
      return;
    }

  Piece piece = { shape->kind, members_get (object, shape->id), members_get (object, shape->name),
                  members_get (object, "index"), members_get (object, shape->value) };

  if (piece.kind == PIECE_NONE || (piece.kind == PIECE_TEXT && slice_kind (piece.value) != '"'))
    return;
  if (piece.kind == PIECE_WRAPPER)
    visit (walk, piece.value, depth + 1);
  else if (walk->func (&piece, walk->data)
           && (piece.kind == PIECE_ITEM || piece.kind == PIECE_ALL_ITEMS))
    {
      visit (walk, piece.value, depth + 1);
      walk->func (&stop, walk->data);
    }
}

static void
visit (const Walk *walk, Slice value, guint depth)
{
  char kind = slice_kind (value);

  if (depth > MAX_DEPTH)
    return;
  if (kind == '"')
    walk->func (&(Piece){ PIECE_TEXT, .value = value }, walk->data);
  else if (kind == '{')
    {
      Members members;

      members_read (&members, value);
      visit_object (walk, &members, depth);
    }
  else if (kind == '[')
    SLICE_FOREACH (element, value)
  visit (walk, element, depth + 1);
}

void
shapes_walk (Slice value, PieceFunc func, gpointer data)
{
  visit (&(Walk){ func, data }, value, 0);
}
