/* The head of a request or a response. */
#include "net/http/head.h"

#include "net/host.h"
#include "net/rule.h"

#define TOKEN_MARKS "!#$%&'*+-.^_`|~"
/* Servers disagree about where an authority with anything fancier ends. */
#define AUTHORITY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "[]_.:-"

SoupMessageHeaders *
http_fields_new (void)
{
  return soup_message_headers_new (SOUP_MESSAGE_HEADERS_RESPONSE);
}

HttpHead *
http_head_new (void)
{
  HttpHead *head = g_rc_box_new0 (HttpHead);

  head->fields = http_fields_new ();
  head->length = HTTP_UNKNOWN_LENGTH;
  return head;
}

HttpHead *
http_head_ref (HttpHead *head)
{
  return g_rc_box_acquire (head);
}

static void
clear_head (gpointer data)
{
  HttpHead *head = data;

  g_free (head->method);
  g_free (head->authority);
  g_free (head->target);
  g_free (head->phrase);
  soup_message_headers_unref (head->fields);
}

void
http_head_unref (HttpHead *head)
{
  g_rc_box_release_full (head, clear_head);
}

gboolean
http_is_token (const char *text, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (!g_ascii_isalnum (text[i]) && (text[i] == '\0' || strchr (TOKEN_MARKS, text[i]) == NULL))
      return FALSE;
  return size > 0;
}

gboolean
http_is_field_value (const char *text, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (g_ascii_iscntrl (text[i]) && text[i] != '\t')
      return FALSE;
  return TRUE;
}

gboolean
http_head_read_length (HttpHead *head)
{
  const char *given = soup_message_headers_get_list (head->fields, "Content-Length");
  guint64 length = 0;

  if (given == NULL)
    return TRUE;

  g_auto (GStrv) copies = g_strsplit (given, ",", head->method != NULL ? 1 : -1);

  for (GStrv copy = copies; *copy != NULL; copy++)
    if (!g_ascii_string_to_unsigned (g_strstrip (*copy), 10, 0, G_MAXINT64, &length, NULL)
        || !g_str_equal (*copy, copies[0]))
      return FALSE;
  head->length = (gint64) length;
  return copies[0] != NULL;
}

static gboolean
names (const char *authority, const char *host, guint16 port)
{
  g_autofree char *url = g_strconcat ("http://", authority, NULL);
  g_autofree char *given = NULL;
  int given_port = -1;

  if (authority[strspn (authority, AUTHORITY_CHARACTERS)] != '\0'
      || !g_uri_split_network (url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, &given,
                               &given_port, NULL))
    return FALSE;

  g_autofree char *name = vmctl_host_normalize (given);

  return g_strcmp0 (name, host) == 0 && (port == 0 || given_port < 0 || given_port == port);
}

gboolean
http_head_is_for (const HttpHead *request, const char *host, guint16 port)
{
  const char *field = soup_message_headers_get_list (request->fields, "Host");

  return (field == NULL || names (field, host, port))
         && (request->authority == NULL || names (request->authority, host, port));
}

gboolean
http_head_states_length (const HttpHead *head, gboolean is_response)
{
  return head->length > 0
         || (head->length == 0 && (is_response || !vmctl_method_only_reads (head->method)));
}

gboolean
http_response_has_body (const char *method, guint status)
{
  return !g_str_equal (method, "HEAD") && !SOUP_STATUS_IS_INFORMATIONAL (status)
         && status != SOUP_STATUS_NO_CONTENT && status != SOUP_STATUS_NOT_MODIFIED;
}
