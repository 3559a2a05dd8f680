/* Finds the credentials in a request's headers and query. */
#include "net/injector/finder.h"

#define HEADERS "authoriz|authentic|(auth|key|token|secret|password|credentials?|jwt)\\z"
/* These are named like credentials, and open no account. Copilot's session only names a model. */
#define HARMLESS_HEADERS                                                                           \
  "(idempotency|websocket|cache|partition|customer|encryption|[cx]srf|page|next|continuation|"     \
  "lock|copilot-session)"                                                                          \
  "[-_]?(key|token)\\z|-meta-"
/* A browser can set no header on a WebSocket, so servers take a key among its protocols. */
#define PROTOCOLS_HEADER "sec-websocket-protocol"
#define PROTOCOLS "key|token|bearer|auth"
/* Ordinary parameters end in "key" and "token" too, so these are listed. Google's servers take any
 * header from "$httpHeaders". */
#define PARAMETERS                                                                                 \
  "^\\s*\\$?(x[-_.])?(goog[-_.]|amz[-_.])?(key|token|auth|authorization|password|secret|jwt|"      \
  "credential|(api|access|private|personal|job|deploy|o?auth|bearer|id|refresh|session|security|"  \
  "client|subscription)[-_. +]?(key|token|secret)|httpheaders)\\s*(\\[.*)?\\z"
/* A user's name or a scheme has no word this long. */
#define ANOTHER_KEY "[\\w-]{20}"

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0);
}

static void
add (GPtrArray *found, const char *kind, const char *name, const char *token, const char *text)
{
  g_autofree char *place = g_strdup_printf ("the %s %.64s", kind, name);

  g_ptr_array_add (found, vmctl_credential_copy (&(VmctlCredential){ place, token, text }));
}

gboolean
credentials_is_header (const char *name)
{
  return matches (HEADERS, name) && !matches (HARMLESS_HEADERS, name);
}

/* NULL unless @token is base64 and nothing else, since a server may decode the rest differently. */
static char *
decode_basic (const char *token)
{
  gsize size = 0;
  g_autofree guchar *bytes = g_base64_decode (token, &size);

  return matches ("^[a-z0-9+/]+={0,2}\\z", token) && memchr (bytes, 0, size) == NULL
             ? g_strndup ((const char *) bytes, size)
             : NULL;
}

void
credentials_find_in_header (GPtrArray *found, const char *name, const char *value)
{
  if (g_ascii_strcasecmp (name, PROTOCOLS_HEADER) == 0 ? !matches (PROTOCOLS, value)
                                                       : !credentials_is_header (name))
    return;
  /* Clients send a bare scheme when their variable is empty. */
  if (matches ("^(bearer|basic|token)?\\s*\\z", value))
    return;

  const char *token = matches ("^[a-z]{1,19} ", value) ? strchr (value, ' ') + 1 : value;
  g_autofree char *basic = matches ("^basic ", value) ? decode_basic (token) : NULL;

  add (found, "header", name, token, basic != NULL ? basic : value);
}

char *
query_unescape (const char *text, gsize length)
{
  GString *plain = g_string_new (NULL);

  for (gsize i = 0; i < length; i++)
    if (text[i] == '%' && i + 2 < length && g_ascii_isxdigit (text[i + 1])
        && g_ascii_isxdigit (text[i + 2]))
      {
        int byte = g_ascii_xdigit_value (text[i + 1]) << 4 | g_ascii_xdigit_value (text[i + 2]);

        g_string_append_c (plain, byte != 0 ? (char) byte : ' ');
        i += 2;
      }
    else
      g_string_append_c (plain, text[i]);
  return g_string_free (plain, FALSE);
}

void
credentials_find_in_query (GPtrArray *found, const char *query)
{
  g_auto (GStrv) pairs = g_strsplit_set (query != NULL ? query : "", "&;", -1);
  g_autoptr (GRegex) names =
      *pairs != NULL
          ? g_regex_new (PARAMETERS, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL)
          : NULL;

  for (GStrv pair = pairs; *pair != NULL; pair++)
    {
      const char *sign = strchr (*pair, '=');

      if (sign == NULL || sign[1] == '\0')
        continue;

      g_autofree char *name = query_unescape (*pair, (gsize) (sign - *pair));
      g_autofree char *value = query_unescape (sign + 1, strlen (sign + 1));

      if (g_regex_match (names, name, 0, NULL))
        add (found, "parameter", name, value, value);
    }
}

gboolean
credential_is_stand_in (const char *text, const char *const *stand_ins)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  gboolean has_one = FALSE;

  /* A server may try each part of a list. One like "realm=x" is only a setting. */
  for (GStrv part = parts; *part != NULL; part++)
    {
      g_autoptr (GString) rest = g_string_new (*part);
      guint count = 0;

      for (const char *const *stand_in = stand_ins; *stand_in != NULL; stand_in++)
        count += g_string_replace (rest, *stand_in, " ", 0);
      if (matches (ANOTHER_KEY, rest->str) || (count == 0 && !matches ("\\w=[\\w\"]", *part)))
        return FALSE;
      has_one |= count > 0;
    }
  return has_one;
}
