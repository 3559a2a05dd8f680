/* To name an outside address, an image needs one of these, and each gets a space:
 *
 *   ![words](ADDRESS)        ![words] (ADDRESS)
 *   [label]: https://host    [label]: https: //host      for an image that is ![label]
 *   <img src=https://host>   <img src=https ://host>
 *
 * Text comes in pieces, and none is held back. So it is read a byte at a time, with a bit for each
 * thing that may be under way. A bit too many costs a space, and never lets an image through. */
#include "acp/images.h"

#include "base/program.h"

enum
{
  /* An image's words are open, and the bit tells how many brackets are open inside them. */
  WORDS = 1 << 0,
  DEEP_WORDS = 1 << 7,
  ANY_WORDS = 2 * DEEP_WORDS - 1,
  UNCOUNTED = 1 << 8, /* Code, a tag or the like may hide a bracket, until the paragraph ends. */
  AFTER_WORDS = 1 << 9,
  AFTER_BANG = 1 << 10,
  AFTER_BACKSLASH = 1 << 11,
  LINE_HAS_TEXT = 1 << 12,
  MARGIN = 1 << 13, /* Only the marks of lists, quotes and footnotes have come on this line. */
  LABEL = 1 << 14,
  AFTER_LABEL = 1 << 15,
  BEFORE_ADDRESS = 1 << 16,
  SCHEME = 1 << 17,
  AFTER_SCHEME = 1 << 18,
  AFTER_SLASH = 1 << 19,
  ENCLOSED = 1 << 20,   /* The address may hold spaces. */
  TAG_LETTER = 1 << 21, /* With the next two, how much of "<im" has come. */
  TAG = 1 << 24,
  BEFORE_VALUE = 1 << 25,
  IN_QUOTES = 1 << 26,
  IN_APOSTROPHES = 1 << 27,
  ANY_TAG = TAG | IN_QUOTES | IN_APOSTROPHES,
};

#define when(condition, bits) ((condition) ? (guint) (bits) : 0)

static gboolean
is_among (char c, const char *set)
{
  return strchr (set, c) != NULL;
}

static guint
follow_words (guint state, char c)
{
  guint open = state & ANY_WORDS;
  gboolean loses_count = (open && is_among (c, "`<$\\")) || (c == '[' && (open & DEEP_WORDS));

  return (c == '['   ? (open << 1 & ANY_WORDS) | when (state & AFTER_BANG, WORDS)
          : c == ']' ? open >> 1
                     : open)
         | when (loses_count || (state & UNCOUNTED), UNCOUNTED)
         | when (c == ']' && (open || (state & UNCOUNTED)), AFTER_WORDS)
         | when (c == '!', AFTER_BANG);
}

static guint
follow_label (guint state, char c)
{
  gboolean is_mark = g_ascii_isdigit (c) || (guchar) c >= 0x80 || is_among (c, ">-+*.):~");

  return when (is_among (c, "\r\n") || ((state & MARGIN) && (is_mark || g_ascii_isspace (c)))
                   || ((state & AFTER_LABEL) && is_among (c, ": \t")),
               MARGIN)
         | when (c == '[' && (state & MARGIN), LABEL)
         | when (c != ']' || (state & AFTER_BACKSLASH), state & LABEL)
         | when (c == ']' && (state & LABEL), AFTER_LABEL) | when (c == '\\', AFTER_BACKSLASH)
         | when (c == ':' && (state & AFTER_LABEL), BEFORE_ADDRESS);
}

/* HTML takes <image> for <img>. */
static guint
follow_tag (guint state, char c)
{
  char lower = g_ascii_tolower (c);

  return when (c == '<', TAG_LETTER) | when (lower == 'i', (state & TAG_LETTER) << 1)
         | when (lower == 'm', (state & TAG_LETTER << 1) << 1)
         | when (is_among (lower, "ga") && (state & TAG_LETTER << 2), TAG)
         | when (c != '>', state & TAG)
         | when ((c == '=' && (state & TAG)) || (g_ascii_isspace (c) && (state & BEFORE_VALUE)),
                 BEFORE_VALUE)
         | when (state & BEFORE_VALUE,
                 when (c == '"', IN_QUOTES) | when (c == '\'', IN_APOSTROPHES))
         | when (state & IN_QUOTES, c == '"' ? TAG : IN_QUOTES)
         | when (state & IN_APOSTROPHES, c == '\'' ? TAG : IN_APOSTROPHES)
         | when ((state & ANY_TAG) && is_among (c, "=,"), BEFORE_ADDRESS | ENCLOSED);
}

/* A reader of addresses skips spaces before one, and tabs and line ends inside it. */
static guint
follow_address (guint state, char c)
{
  gboolean begins = (state & BEFORE_ADDRESS) != 0;
  gboolean is_lead = (guchar) c <= ' ' || (guchar) c >= 0x7f || is_among (c, "<>")
                     || ((state & ANY_TAG) && is_among (c, "\"'"));
  guint next =
      when (begins && is_lead, BEFORE_ADDRESS) | when (begins && g_ascii_isalpha (c), SCHEME)
      | when (begins && is_among (c, "/\\"), AFTER_SLASH)
      | when (g_ascii_isalnum (c) || is_among (c, "+-.\\"), state & SCHEME)
      | when (c == ':' && (state & SCHEME), AFTER_SCHEME)
      | when ((state & ENCLOSED) && is_among (c, "\t\r\n"), state & (SCHEME | AFTER_SLASH));

  return next | when (next && ((state & ENCLOSED) || c == '<'), ENCLOSED);
}

static guint
follow (guint state, char c)
{
  if (c == '\n' && !(state & LINE_HAS_TEXT))
    state &= ~(guint) (ANY_WORDS | UNCOUNTED | LABEL);
  return follow_words (state, c) | follow_label (state, c) | follow_tag (state, c)
         | follow_address (state, c)
         | when (c != '\n' && ((state & LINE_HAS_TEXT) || !is_among (c, " \t\r")), LINE_HAS_TEXT)
         | when (c == '&' && (state & (BEFORE_ADDRESS | SCHEME | AFTER_SLASH)), AFTER_SCHEME);
}

/* An entity may stand for any character of an address, so its "&" counts as a scheme's colon. */
static gboolean
needs_space (guint state, char c)
{
  return ((state & AFTER_WORDS) && c == '(') || ((state & AFTER_SLASH) && is_among (c, "/\\"))
         || ((state & AFTER_SCHEME) && !g_ascii_isspace (c))
         || ((state & SCHEME) && (state & ENCLOSED) && c == ':');
}

/* Changes the string @node, which follows @state. Gives the state at its end. */
static guint
break_text (guint state, JsonNode *node)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const char *c = json_node_get_string (node); *c != '\0'; c++)
    {
      if (needs_space (state, *c))
        {
          g_string_append_c (text, ' ');
          state = follow (state, ' ');
        }
      g_string_append_c (text, *c);
      state = follow (state, *c);
    }
  json_node_set_string (node, text->str);
  return state;
}

/* A file's name and content are not shown as Markdown. */
static void
break_all (JsonObject *object, const char *name, JsonNode *node, gpointer data)
{
  JsonArray *array = JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  for (guint i = 0; array != NULL && i < json_array_get_length (array); i++)
    break_all (object, name, json_array_get_element (array, i), NULL);
  if (JSON_NODE_HOLDS_OBJECT (node))
    json_object_foreach_member (json_node_get_object (node), break_all, NULL);
  else if (json_node_get_value_type (node) == G_TYPE_STRING
           && !g_strv_contains (VMCTL_ARGV ("oldText", "newText", "path", "cwd", "uri"), name))
    break_text (MARGIN, node);
}

static void
copy_as_base64 (JsonObject *from, JsonObject *to, const char *name)
{
  g_autofree char *text = g_strdup (vmctl_acp_get_text (from, name));

  if (text != NULL)
    json_object_set_string_member (
        to, name, g_strcanon (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/=.-\n", '_'));
}

/* An editor may join a link or a file to the text around it, so those become text here. */
static JsonObject *
simplify_content (JsonObject *content)
{
  const char *type = vmctl_acp_get_text (content, "type");

  if (g_strcmp0 (type, "image") == 0 || g_strcmp0 (type, "audio") == 0)
    {
      JsonObject *media = json_object_new ();

      for (const char *const *name = VMCTL_ARGV ("type", "data", "mimeType"); *name != NULL; name++)
        copy_as_base64 (content, media, *name);
      return media;
    }

  JsonObject *resource = vmctl_acp_get_object (content, "resource");
  const char *uri = vmctl_acp_get_text (resource != NULL ? resource : content, "uri");
  const char *text = uri != NULL ? uri : vmctl_acp_get_text (content, "text");

  return vmctl_acp_text_new (text != NULL ? text : "");
}

/* An editor drops a piece with a member that it dislikes, and would then join what was never read
 * together here. So only what any editor takes is left. */
static void
simplify_piece (JsonObject *body, const char *kind)
{
  JsonObject *old = vmctl_acp_get_object (body, "update");
  const char *message = vmctl_acp_get_text (old, "messageId");
  JsonObject *update = json_object_new ();
  g_autoptr (GList) members = json_object_get_members (body);

  json_object_set_string_member (update, "sessionUpdate", kind);
  if (message != NULL)
    json_object_set_string_member (update, "messageId", message);
  json_object_set_object_member (update, "content",
                                 simplify_content (vmctl_acp_get_object (old, "content")));
  for (const GList *member = members; member != NULL; member = member->next)
    if (!g_str_equal (member->data, "sessionId"))
      json_object_remove_member (body, member->data);
  json_object_set_object_member (body, "update", update);
}

void
vmctl_acp_images_break (VmctlAcpImages *images, const VmctlAcpMessage *message)
{
  JsonObject *body = message->body;
  JsonObject *update = vmctl_acp_get_object (body, "update");
  g_autofree char *kind = g_strdup (vmctl_acp_get_text (update, "sessionUpdate"));
  gboolean is_piece = g_strcmp0 (message->method, "session/update") == 0 && kind != NULL
                      && g_str_has_suffix (kind, "_chunk");
  g_autofree char *stream = is_piece ? g_strjoin (" ", vmctl_acp_get_text (body, "sessionId"), kind,
                                                  vmctl_acp_get_text (update, "messageId"), NULL)
                                     : NULL;

  /* The editor may begin a text here, or go on with any earlier one, or with the user's prompt. */
  if (stream == NULL || g_strcmp0 (stream, images->stream) != 0)
    {
      images->left_off |= images->state;
      images->state = images->left_off | MARGIN
                      | when (g_strcmp0 (kind, "user_message_chunk") == 0, AFTER_BANG);
    }
  g_free (images->stream);
  images->stream = g_steal_pointer (&stream);
  if (!is_piece)
    {
      if (body != NULL)
        json_object_foreach_member (body, break_all, NULL);
      return;
    }
  simplify_piece (body, kind);

  JsonNode *text = json_object_get_member (
      vmctl_acp_get_object (vmctl_acp_get_object (body, "update"), "content"), "text");

  if (text != NULL)
    images->state = break_text (images->state, text);
  else
    g_clear_pointer (&images->stream, g_free);
}
