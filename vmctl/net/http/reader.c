/* Reads a row of HTTP/1 messages. */
#include "net/http/reader.h"

#define MAX_CHUNK_LINE 1024
#define MAX_CHUNK_DIGITS 15
#define VERSION " HTTP/1."
#define NOT_HTTP "it is not HTTP"

void
http_reader_clear (HttpReader *reader)
{
  g_clear_pointer (&reader->head, http_head_unref);
  g_clear_pointer (&reader->trailers, soup_message_headers_unref);
}

static HttpRead
refuse (HttpReader *reader, const char *problem)
{
  reader->problem = problem;
  return HTTP_READ_BAD;
}

/* @line has no line end, and no control character but tabs. */
static gboolean
is_request_line (const char *line, gsize size)
{
  const char *space = memchr (line, ' ', size);
  const char *version = line + size - MIN (size, strlen (VERSION) + 1);

  return space != NULL && space + 1 < version && http_is_token (line, (gsize) (space - line))
         && memchr (space + 1, ' ', (gsize) (version - space)) == version
         && memchr (line, '\t', size) == NULL && memcmp (version, VERSION, strlen (VERSION)) == 0
         && (line[size - 1] == '0' || line[size - 1] == '1');
}

static gboolean
is_field_line (const char *line, gsize size)
{
  const char *colon = memchr (line, ':', size);

  return colon != NULL && http_is_token (line, (gsize) (colon - line));
}

/* Checks the line that ends at the byte which was scanned last. A bare line feed may end the lines
 * of a head, as people type them, but then it must end all of them. */
static const char *
check_line (const HttpReader *reader, const char *data, gsize size)
{
  const char *line = data + reader->line_start;
  gboolean is_first = reader->line_start == 0;
  gboolean is_head = reader->place == HTTP_AT_HEAD;
  gboolean has_return = line[size] == '\r';

  if (is_first && is_head)
    return http_is_field_value (line, size) && is_request_line (line, size) ? NULL : NOT_HTTP;
  if (has_return != (is_first || line[-2] == '\r'))
    return "its lines end in different ways";
  return size == 0 || (http_is_field_value (line, size) && is_field_line (line, size))
             ? NULL
             : "one of its headers is malformed";
}

/* Looks for the empty line that ends a head or the trailers, and sets *@used once that is there. */
static const char *
scan_lines (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  gboolean is_strict = reader->answered_method == NULL;

  for (; reader->scanned < size; reader->scanned++)
    {
      gsize at = reader->scanned;

      if (at + reader->lines * HTTP_FIELD_OVERHEAD >= HTTP_MAX_HEAD)
        return "its headers are too long";
      /* Another protocol may wait for an answer before it sends any line end. */
      if (reader->line_start == 0 && g_ascii_iscntrl (data[at]) && !g_ascii_isspace (data[at]))
        return NOT_HTTP;
      if (data[at] != '\n')
        continue;

      gsize length = at - reader->line_start - (at > reader->line_start && data[at - 1] == '\r');
      const char *problem = is_strict ? check_line (reader, data, length) : NULL;

      if (problem != NULL)
        return problem;
      reader->line_start = at + 1;
      reader->lines++;
      if (length == 0)
        {
          *used = at + 1;
          reader->scanned = reader->line_start = reader->lines = 0;
          break;
        }
    }
  return NULL;
}

static const char *
parse_target (HttpHead *head, const char *target)
{
  const char *scheme_end = strstr (target, "://");

  if (strchr (target, '#') != NULL)
    return "its target has a fragment";
  if (g_str_equal (head->method, "CONNECT"))
    {
      head->authority = g_strdup (target);
      head->target = g_strdup ("");
    }
  else if (*target == '/' || g_str_equal (target, "*"))
    head->target = g_strdup (target);
  else if (g_ascii_strncasecmp (target, "http://", strlen ("http://")) == 0
           || g_ascii_strncasecmp (target, "https://", strlen ("https://")) == 0)
    {
      const char *authority = scheme_end + strlen ("://");
      const char *path = authority + strcspn (authority, "/?");

      head->authority = g_strndup (authority, (gsize) (path - authority));
      head->target = g_strconcat (*path == '/' ? "" : "/", path, NULL);
    }
  return head->target != NULL ? NULL : "its target is no path";
}

static const char *
parse_first_line (HttpReader *reader, const char *data, gsize size)
{
  HttpHead *head = reader->head;
  g_autofree char *line =
      g_strchomp (g_strndup (data, (gsize) ((const char *) memchr (data, '\n', size) - data)));
  SoupHTTPVersion version = SOUP_HTTP_1_1;

  if (reader->answered_method != NULL)
    {
      gboolean is_valid =
          soup_headers_parse_status_line (line, &version, &head->status, &head->phrase);

      head->is_old = version == SOUP_HTTP_1_0;
      return is_valid ? NULL : NOT_HTTP;
    }

  g_auto (GStrv) words = g_strsplit (line, " ", 3);

  head->method = g_strdup (words[0]);
  head->is_old = g_str_has_suffix (line, ".0");
  return parse_target (head, words[1]);
}

static const char *
begin_body (HttpReader *reader)
{
  HttpHead *head = reader->head;
  const char *method = reader->answered_method;
  const char *coding = soup_message_headers_get_list (head->fields, "Transfer-Encoding");
  gboolean has_body = method == NULL || http_response_has_body (method, head->status);

  if (!http_head_read_length (head))
    return "its Content-Length is not one number";
  if (coding != NULL
      && (g_ascii_strcasecmp (coding, "chunked") != 0
          || (method == NULL && (head->length >= 0 || head->is_old))))
    return "the length of its body is ambiguous";
  if (coding != NULL || (method == NULL && head->length < 0))
    head->length = coding != NULL ? HTTP_UNKNOWN_LENGTH : 0;
  reader->left = has_body ? (guint64) MAX (head->length, 0) : 0;
  if (has_body && head->length < 0)
    reader->place = coding != NULL ? HTTP_AT_CHUNK : HTTP_IN_ENDLESS_BODY;
  else
    reader->place = HTTP_IN_BODY;
  head->is_last = head->is_old || reader->place == HTTP_IN_ENDLESS_BODY
                  || soup_message_headers_header_contains (head->fields, "Connection", "close");
  head->upgrades = soup_message_headers_get_one (head->fields, "Upgrade") != NULL
                   && soup_message_headers_header_contains (head->fields, "Connection", "upgrade");
  return NULL;
}

static HttpRead
read_head (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  /* Some clients end a body with a line end that its length doesn't count. */
  if (size > 0 && (*data == '\r' || *data == '\n'))
    {
      *used = 1;
      return HTTP_READ_FRAMING;
    }

  const char *problem = scan_lines (reader, data, size, used);

  if (problem != NULL || *used == 0)
    return problem != NULL ? refuse (reader, problem) : HTTP_READ_MORE;
  http_reader_clear (reader);
  reader->head = http_head_new ();
  problem = parse_first_line (reader, data, *used);
  if (problem == NULL && !soup_headers_parse (data, (int) *used, reader->head->fields))
    problem = "one of its headers is malformed";
  if (problem == NULL)
    problem = begin_body (reader);
  return problem != NULL ? refuse (reader, problem) : HTTP_READ_HEAD;
}

static HttpRead
read_trailers (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  const char *problem = scan_lines (reader, data, size, used);

  if (problem != NULL || *used == 0)
    return problem != NULL ? refuse (reader, problem) : HTTP_READ_MORE;
  reader->place = HTTP_AT_HEAD;
  if (*used <= strlen ("\r\n"))
    return HTTP_READ_END;

  /* libsoup passes over a first line. */
  g_autoptr (GString) lines = g_string_append_len (g_string_new ("-\r\n"), data, (gssize) *used);

  reader->trailers = http_fields_new ();
  return soup_headers_parse (lines->str, (int) lines->len, reader->trailers)
             ? HTTP_READ_END
             : refuse (reader, "one of its trailers is malformed");
}

/* A quoted line end in a chunk's extension is one of the things that servers differ on. */
static HttpRead
read_chunk_line (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  const char *end = memchr (data, '\n', MIN (size, MAX_CHUNK_LINE));

  if (end == NULL && size < MAX_CHUNK_LINE)
    return HTTP_READ_MORE;

  gsize length = end != NULL && end > data && end[-1] == '\r' ? (gsize) (end - data) - 1 : 0;
  g_autofree char *line = g_strndup (data, length);
  gsize digits = strspn (line, G_CSET_DIGITS "abcdefABCDEF");
  const char *rest = line + digits;

  if (reader->answered_method != NULL)
    {
      line[strcspn (line, ";")] = '\0';
      rest += strspn (rest, " \t");
    }
  if (digits == 0 || digits > MAX_CHUNK_DIGITS || !http_is_field_value (data, length)
      || (*rest != '\0' && (*rest != ';' || strpbrk (rest, "\"\\") != NULL)))
    return refuse (reader, "one of its chunks is malformed");
  *used = length + strlen ("\r\n");
  reader->left = g_ascii_strtoull (line, NULL, 16);
  reader->place = reader->left > 0 ? HTTP_IN_CHUNK : HTTP_AT_TRAILERS;
  return HTTP_READ_FRAMING;
}

static HttpRead
read_chunk_end (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  if (size < strlen ("\r\n"))
    return HTTP_READ_MORE;
  if (data[0] != '\r' || data[1] != '\n')
    return refuse (reader, "one of its chunks is malformed");
  *used = strlen ("\r\n");
  reader->place = HTTP_AT_CHUNK;
  return HTTP_READ_FRAMING;
}

HttpRead
http_reader_next (HttpReader *reader, const char *data, gsize size, gsize *used)
{
  *used = 0;
  switch (reader->place)
    {
    case HTTP_AT_HEAD:
      return read_head (reader, data, size, used);
    case HTTP_AT_CHUNK:
      return read_chunk_line (reader, data, size, used);
    case HTTP_AFTER_CHUNK:
      return read_chunk_end (reader, data, size, used);
    case HTTP_AT_TRAILERS:
      return read_trailers (reader, data, size, used);
    case HTTP_IN_ENDLESS_BODY:
      *used = size;
      return size > 0 ? HTTP_READ_DATA : HTTP_READ_MORE;
    default:
      break;
    }
  if (reader->left == 0)
    {
      reader->place = HTTP_AT_HEAD;
      return HTTP_READ_END;
    }
  *used = MIN (size, reader->left);
  reader->left -= *used;
  if (reader->left == 0 && reader->place == HTTP_IN_CHUNK)
    reader->place = HTTP_AFTER_CHUNK;
  return size > 0 ? HTTP_READ_DATA : HTTP_READ_MORE;
}
