/* The POSTs that only read. */
#include "net/reading.h"

#include "base/program.h"

#include <gio/gio.h>
#include <jansson.h>

#define GIT_START "^(0000|[0-9a-f]{4}(command=(ls-refs|fetch|bundle-uri|object-info)|want ))"
#define GIT_START_SIZE 64
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define BLOCK_QUOTES "\"\"\""

typedef struct
{
  const char *ending; /* Of the path. */
  gboolean (*only_reads) (GBytes *body, gboolean is_gzip);
  const char *content_type;
} Kind;

/* A server that took the path for another of its own would find no fields in such a body. */
static gboolean
is_git_fetch (GBytes *body, gboolean is_gzip)
{
  g_autoptr (GInputStream) bytes = g_memory_input_stream_new_from_bytes (body);
  g_autoptr (GZlibDecompressor) gzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  g_autoptr (GInputStream) plain =
      is_gzip ? g_converter_input_stream_new (bytes, G_CONVERTER (gzip)) : g_object_ref (bytes);
  char start[GIT_START_SIZE + 1] = "";

  return g_input_stream_read_all (plain, start, GIT_START_SIZE, NULL, NULL, NULL)
         && g_regex_match_simple (GIT_START, start, G_REGEX_RAW, 0);
}

/* The text of the member @name, if @body is an object with no member but the @known ones. Parsers
 * differ on which of two members of one name counts, and some ignore a name's case. */
static char *
read_member (GBytes *body, const char *name, const char *const *known)
{
  gsize size = 0;
  const char *text = g_bytes_get_data (body, &size);
  json_t *object =
      size <= VMCTL_MAX_READING_BODY ? json_loadb (text, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
  gsize count = 0;

  for (; *known != NULL; known++)
    count += json_object_get (object, *known) != NULL;

  char *value = count == json_object_size (object)
                    ? g_strdup (json_string_value (json_object_get (object, name)))
                    : NULL;

  json_decref (object);
  return value;
}

static gboolean
is_lfs_download (GBytes *body, gboolean is_gzip)
{
  g_autofree char *operation = read_member (
      body, "operation", VMCTL_ARGV ("operation", "objects", "transfers", "ref", "hash_algo"));

  return !is_gzip && g_strcmp0 (operation, "download") == 0;
}

/* Where the string at @text ends, or NULL. Parsers differ on backslashes and further quotes at the
 * end of a block string, so neither may be there. */
static const char *
skip_string (const char *text)
{
  if (g_str_has_prefix (text, BLOCK_QUOTES))
    {
      const char *end = strstr (text + 3, BLOCK_QUOTES);

      return end != NULL && end[-1] != '\\' && end[3] != '"' ? end + 3 : NULL;
    }
  for (text++; *text != '"'; text++)
    {
      text += *text == '\\';
      if (*text == '\0' || *text == '\n' || *text == '\r')
        return NULL;
    }
  return text + 1;
}

/* Where the comment at @text ends, or NULL if parsers might differ on that. */
static const char *
skip_comment (const char *text)
{
  const char *end = text + strcspn (text, "\r\n");
  g_autofree char *comment = g_strndup (text, (gsize) (end - text));

  if (*end == '\r' && end[1] != '\n')
    return NULL;
  return strpbrk (comment, "\v\f") == NULL && strstr (comment, "\u2028") == NULL
                 && strstr (comment, "\u2029") == NULL && strstr (comment, "\xc2\x85") == NULL
             ? end
             : NULL;
}

static gboolean
is_word (const char *text, gsize length, const char *word)
{
  return length == strlen (word) && strncmp (text, word, length) == 0;
}

/* A document is a row of definitions. Each begins with a word that says what it is, or a query with
 * a brace, and ends with the brace that closes its fields. */
static gboolean
has_only_queries (const char *text)
{
  g_autoptr (GString) open = g_string_new (NULL);
  gboolean is_between = TRUE;

  while (text != NULL && *text != '\0')
    {
      gsize length = strspn (text, NAME_CHARACTERS);

      if (*text == '#' || strchr (" \t\r\n,", *text) != NULL)
        {
          text = *text == '#' ? skip_comment (text) : text + 1;
          continue;
        }
      if (is_between && *text != '{' && !is_word (text, length, "query")
          && !is_word (text, length, "fragment"))
        return FALSE;
      if (strchr ("{([", *text) != NULL)
        g_string_append_c (open, (char) (*text == '{' ? '}' : *text == '(' ? ')' : ']'));
      else if (open->len > 0 && *text == open->str[open->len - 1])
        g_string_truncate (open, open->len - 1);
      else if (length == 0 && strchr ("\"!$&.:=@|+-", *text) == NULL)
        return FALSE;
      is_between = *text == '}' && open->len == 0;
      text = *text == '"' ? skip_string (text) : text + MAX (length, 1);
    }
  return text != NULL && is_between;
}

static gboolean
is_graphql_query (GBytes *body, gboolean is_gzip)
{
  g_autofree char *query =
      read_member (body, "query", VMCTL_ARGV ("query", "variables", "operationName"));

  return !is_gzip && query != NULL && has_only_queries (query);
}

static const Kind *
find_kind (const char *path)
{
  static const Kind kinds[] = {
    { "/git-upload-pack", is_git_fetch, "application/x-git-upload-pack-request" },
    { "/objects/batch", is_lfs_download, "application/vnd.git-lfs+json" },
    { "/graphql", is_graphql_query, "application/json" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_has_suffix (path, kinds[i].ending))
      return &kinds[i];
  return NULL;
}

gboolean
vmctl_reading_is_possible (const char *path)
{
  return find_kind (path) != NULL;
}

const char *
vmctl_reading_confirm (const char *path, GBytes *body, gboolean is_gzip)
{
  const Kind *kind = find_kind (path);

  return kind != NULL && kind->only_reads (body, is_gzip) ? kind->content_type : NULL;
}
