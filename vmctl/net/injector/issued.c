/* The cookies and tokens that watched hosts gave in return for the session's own credential. */
#include "net/injector/issued.h"

#include "base/crypto.h"
#include "base/program.h"
#include "net/injector/finder.h"

/* The oldest cookie or token is forgotten first. */
#define MAX_ISSUED 65536
/* A longer request is not looked through, and so earns nothing. */
#define MAX_REQUEST 65536
/* A shorter word is in most requests by chance. */
#define SHORTEST_ECHO 8

/* A field of a form, JSON or XML that could sign somebody in, or an escape that could hide one. */
#define SIGNING_IN                                                                                 \
  "(?:pass|secret|token|code|assertion|credential|key|otp|ticket|jwt)[\\w.%\\]-]{0,40}+"           \
  "(?:\"\\s*+:|=[^&]{6}|\"\\r\\n|>)|(?:%|\\\\u00)(?:[46][1-9a-f]|[57][0-9a])|\\x00"
/* On any other path, a body may be a document that anyone could have stored there. */
#define TOKEN_PATH "/[^/.]*(?:token|auth|login|session)[^/.]*/?\\z"
#define LFS_PATH "/objects/batch\\z"
#define CACHEABLE "public|max-?age=0*[1-9]"

struct Issued
{
  GHashTable *digests;
  GQueue order;
};

struct Receipt
{
  Issued *issued;
  char *owner;
  char *path;
  GString *head;   /* The request's target, and the values of its headers. */
  GString *fields; /* Its query and its body. */
  gboolean is_checked;
  gboolean is_void;
  gboolean is_document; /* The response is one that is stored. */
};

Issued *
issued_new (void)
{
  return g_memdup2 (&(Issued){ g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) },
                    sizeof (Issued));
}

void
issued_free (Issued *issued)
{
  g_queue_clear (&issued->order);
  g_hash_table_unref (issued->digests);
  g_free (issued);
}

static char *
digest_of (const char *owner, IssuedKind kind, const char *value)
{
  return vmctl_digest_strings (owner, (char[]){ (char) ('0' + kind), '\0' }, value, NULL);
}

gboolean
issued_has (const Issued *issued, const char *owner, IssuedKind kind, const char *value)
{
  g_autofree char *digest = digest_of (owner, kind, value);

  return g_hash_table_contains (issued->digests, digest);
}

static gboolean
matches (const char *pattern, const char *text, gssize size)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  return g_regex_match_full (regex, text, size, 0, 0, NULL, NULL);
}

Receipt *
receipt_new (Issued *issued, const char *owner, const char *path, const char *query)
{
  Receipt receipt = { issued, g_strdup (owner), g_strdup (path), g_string_new (path),
                      g_string_append_c (g_string_new (query), '&') };

  return g_memdup2 (&receipt, sizeof receipt);
}

void
receipt_free (Receipt *receipt)
{
  g_free (receipt->owner);
  g_free (receipt->path);
  g_string_free (receipt->head, TRUE);
  g_string_free (receipt->fields, TRUE);
  g_free (receipt);
}

void
receipt_note_header (const char *name, const char *value, gpointer data)
{
  Receipt *receipt = data;

  receipt->is_void |= g_ascii_strcasecmp (name, "content-encoding") == 0;
  g_string_append_printf (receipt->head, "\n%s", value);
}

void
receipt_note_body (Receipt *receipt, const void *data, gsize size)
{
  receipt->is_void |= receipt->fields->len + size > MAX_REQUEST;
  if (!receipt->is_void)
    g_string_append_len (receipt->fields, data, (gssize) size);
}

/* Most responses issue nothing, so the request is looked through only when one does. */
static gboolean
is_valid (Receipt *receipt)
{
  if (!receipt->is_checked && !receipt->is_void)
    receipt->is_void = matches (SIGNING_IN, receipt->fields->str, (gssize) receipt->fields->len);
  receipt->is_checked = TRUE;
  return !receipt->is_void;
}

/* Whether the request held the longest word of @value; its punctuation may have been escaped. */
static gboolean
is_echo (const Receipt *receipt, const char *value)
{
  const char *longest = value;
  gsize length = 0;

  for (gsize size = 0; *value != '\0'; value += MAX (size, 1))
    if ((size = strspn (value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)) > length)
      {
        longest = value;
        length = size;
      }
  return length >= SHORTEST_ECHO
         && (memmem (receipt->head->str, receipt->head->len, longest, length) != NULL
             || memmem (receipt->fields->str, receipt->fields->len, longest, length) != NULL);
}

/* @secret_part is the part of @value that the request must not have held. */
static void
accept_value (Receipt *receipt, IssuedKind kind, const char *value, const char *secret_part)
{
  Issued *issued = receipt->issued;

  if (!is_valid (receipt) || is_echo (receipt, secret_part)
      || issued_has (issued, receipt->owner, kind, value))
    return;
  if (issued->order.length == MAX_ISSUED)
    g_hash_table_remove (issued->digests, g_queue_pop_head (&issued->order));
  g_queue_push_tail (&issued->order, digest_of (receipt->owner, kind, value));
  g_hash_table_add (issued->digests, g_queue_peek_tail (&issued->order));
}

/* A JWT's claims may be those of the token that it replaces. */
static void
accept_token (Receipt *receipt, IssuedKind kind, const char *token)
{
  const char *signature = g_str_has_prefix (token, "eyJ") ? strrchr (token, '.') : NULL;

  accept_value (receipt, kind, token, signature != NULL ? signature : token);
}

static void
take_link (Receipt *receipt, IssuedKind kind, const char *url)
{
  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_credential_type);
  const char *query = strchr (url, '?');

  credentials_find_in_query (found, query != NULL ? query + 1 : NULL);
  VMCTL_FOREACH (VmctlCredential, credential, found)
    accept_token (receipt, kind, credential->token);
}

static void
take_credential (Receipt *receipt, const char *name, const char *value)
{
  g_autoptr (GPtrArray) found = vmctl_list_new (&vmctl_credential_type);

  credentials_find_in_header (found, name, value);
  VMCTL_FOREACH (VmctlCredential, credential, found)
    accept_token (receipt, ISSUED_TOKEN, credential->token);
}

void
receipt_take_header (Receipt *receipt, const char *name, const char *value)
{
  g_autofree char *key = g_ascii_strdown (name, -1);

  if (g_str_equal (key, "set-cookie"))
    {
      g_autofree char *pair = g_strstrip (g_strndup (value, strcspn (value, ";")));

      accept_value (receipt, ISSUED_COOKIE, pair, pair + strcspn (pair, "="));
    }
  else if (g_str_equal (key, "location"))
    take_link (receipt, ISSUED_LINK_TOKEN, value);
  else if (g_str_equal (key, "cache-control"))
    receipt->is_document |= matches (CACHEABLE, value, -1);
  else if (g_str_equal (key, "last-modified") || g_str_equal (key, "content-disposition"))
    receipt->is_document = TRUE;
  else if (!receipt->is_void)
    take_credential (receipt, name, value);
}

gboolean
receipt_wants_body (Receipt *receipt)
{
  return !receipt->is_document && matches (TOKEN_PATH "|" LFS_PATH, receipt->path, -1)
         && is_valid (receipt);
}

/* The member @name, if @object is an object and that member holds a @type. */
static JsonNode *
find_member (JsonNode *object, const char *name, GType type)
{
  JsonNode *member = object != NULL && JSON_NODE_HOLDS_OBJECT (object)
                         ? json_object_get_member (json_node_get_object (object), name)
                         : NULL;

  return member != NULL && json_node_get_value_type (member) == type ? member : NULL;
}

static void
take_lfs_header (JsonObject *headers, const char *name, JsonNode *value, gpointer receipt)
{
  if (json_node_get_value_type (value) == G_TYPE_STRING)
    take_credential (receipt, name, json_node_get_string (value));
}

static void
take_lfs_object (JsonArray *objects, guint index, JsonNode *object, gpointer receipt)
{
  JsonNode *actions = find_member (object, "actions", JSON_TYPE_OBJECT);

  for (const char *const *name = VMCTL_ARGV ("download", "upload", "verify"); *name != NULL; name++)
    {
      JsonNode *action = find_member (actions, *name, JSON_TYPE_OBJECT);
      JsonNode *link = find_member (action, "href", G_TYPE_STRING);
      JsonNode *headers = find_member (action, "header", JSON_TYPE_OBJECT);

      if (link != NULL)
        take_link (receipt, ISSUED_TOKEN, json_node_get_string (link));
      if (headers != NULL)
        json_object_foreach_member (json_node_get_object (headers), take_lfs_header, receipt);
    }
}

/* A body that doesn't parse issues nothing, so a token in it stays foreign. */
void
receipt_take_body (Receipt *receipt, const char *text, gsize size)
{
  g_autoptr (JsonNode) reply = vmctl_json_parse_value (text, size, NULL);
  JsonNode *objects = find_member (reply, "objects", JSON_TYPE_ARRAY);
  JsonNode *token = NULL;

  for (const char *const *name = VMCTL_ARGV ("token", "access_token", "accessToken", "jwt");
       *name != NULL; name++)
    if ((token = find_member (reply, *name, G_TYPE_STRING)) != NULL)
      accept_token (receipt, ISSUED_TOKEN, json_node_get_string (token));
  if (objects != NULL)
    json_array_foreach_element (json_node_get_array (objects), take_lfs_object, receipt);
}
