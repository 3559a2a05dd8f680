/* The formats that tokens come in: OAuth's bodies, and the files that agents write. */
#include "net/oauth.h"

#include "base/program.h"

/* Any other field of a refresh could ask for another account or workspace. */
#define REFRESH_FIELDS "client_id", "client_secret", "scope", "resource", "audience", "redirect_uri"
/* A token with less left than this, or than half its lifetime, is not handed on. */
#define SPARE_SECONDS 30

static void
set_field (gpointer name, gpointer value, gpointer fields)
{
  if (g_utf8_validate (name, -1, NULL) && g_utf8_validate (value, -1, NULL))
    json_object_set_string_member (fields, name, value);
}

JsonObject *
vmctl_oauth_parse (const char *text, gsize size, gboolean *is_form)
{
  JsonObject *fields = vmctl_json_parse (text, size, NULL);

  *is_form = fields == NULL;
  if (fields != NULL)
    return fields;

  g_autofree char *copy = g_strndup (text, size);
  /* JSON that the parser refuses must not pass for a form, whose names would then hold tokens. */
  gboolean may_be_form = size > 0 && !g_regex_match_simple ("^[^=]*[{\"]", copy, G_REGEX_RAW, 0);
  g_autoptr (GHashTable) form =
      may_be_form ? g_uri_parse_params (text, (gssize) size, "&", G_URI_PARAMS_WWW_FORM, NULL)
                  : NULL;

  fields = json_object_new ();
  if (form != NULL)
    g_hash_table_foreach (form, set_field, fields);
  return fields;
}

static void
append_field (JsonObject *fields, const char *name, JsonNode *node, gpointer data)
{
  GString *form = data;
  g_autofree char *value = json_node_get_value_type (node) == G_TYPE_STRING
                               ? json_node_dup_string (node)
                               : vmctl_json_print_value (node, VMCTL_JSON_LINE);

  g_string_append (form, form->len > 0 ? "&" : "");
  g_string_append_c (g_string_append_uri_escaped (form, name, NULL, FALSE), '=');
  g_string_append_uri_escaped (form, value, NULL, FALSE);
}

char *
vmctl_oauth_print (JsonObject *fields, gboolean is_form)
{
  if (!is_form)
    return vmctl_json_print (fields, VMCTL_JSON_LINE);

  GString *form = g_string_new (NULL);

  json_object_foreach_member (fields, append_field, form);
  return g_string_free (form, FALSE);
}

const char *
vmctl_oauth_text (JsonObject *fields, const char *name)
{
  JsonNode *node = json_object_get_member (fields, name);

  return node != NULL && json_node_get_value_type (node) == G_TYPE_STRING
             ? json_node_get_string (node)
             : NULL;
}

static JsonObject *
copy_fields (JsonObject *to, JsonObject *from, const char *const *names)
{
  for (; *names != NULL; names++)
    if (json_object_has_member (from, *names))
      json_object_set_member (to, *names, json_object_dup_member (from, *names));
  return to;
}

JsonObject *
vmctl_oauth_make_refresh (JsonObject *given, const char *token)
{
  JsonObject *fields = json_object_new ();

  json_object_set_string_member (fields, "grant_type", "refresh_token");
  json_object_set_string_member (fields, "refresh_token", token);
  return copy_fields (fields, given, VMCTL_ARGV (REFRESH_FIELDS));
}

JsonObject *
vmctl_oauth_make_error (const char *code, const char *description)
{
  JsonObject *fields = json_object_new ();

  json_object_set_string_member (fields, "error", code);
  json_object_set_string_member (fields, "error_description", description);
  return fields;
}

gboolean
vmctl_oauth_is_error (JsonObject *reply)
{
  return json_object_has_member (reply, "error") && !json_object_has_member (reply, "access_token");
}

JsonObject *
vmctl_oauth_copy_error (JsonObject *reply)
{
  return copy_fields (json_object_new (), reply,
                      VMCTL_ARGV ("error", "error_description", "interval"));
}

/* So that "access_token" in a reply and "accessToken" in a file are one name. */
static char *
simplify_name (const char *key)
{
  GString *name = g_string_new (NULL);

  for (; *key != '\0'; key++)
    if (g_ascii_isalnum (*key))
      g_string_append_c (name, g_ascii_tolower (*key));
  return g_string_free (name, FALSE);
}

typedef struct
{
  VmctlLogin *login;
  /* A token below this depth is another service's, and gets a name that no request can use. */
  guint own_depth;
  guint count;
} Extraction;

static void
take_token (Extraction *extraction, const char *key, JsonNode *node, guint depth)
{
  g_autofree char *simple = simplify_name (key);
  const char *token = json_node_get_string (node);

  if (*token == '\0'
      || !(g_str_has_suffix (simple, "token") || g_str_has_suffix (simple, "apikey")))
    return;

  g_autofree char *name = depth <= extraction->own_depth
                              ? g_strdup (simple)
                              : g_strdup_printf ("%u/%s", extraction->count++, simple);
  g_autofree char *stand_in = vmctl_login_add_token (extraction->login, name, token);

  json_node_set_string (node, stand_in);
}

/* @key names @node, or the array that holds it. */
static void
take_tokens (Extraction *extraction, const char *key, JsonNode *node, guint depth)
{
  if (JSON_NODE_HOLDS_OBJECT (node))
    {
      JsonObject *object = json_node_get_object (node);
      g_autoptr (GList) keys = json_object_get_members (object);

      for (GList *each = keys; each != NULL; each = each->next)
        take_tokens (extraction, each->data, json_object_get_member (object, each->data),
                     depth + 1);
    }
  else if (JSON_NODE_HOLDS_ARRAY (node))
    for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
      take_tokens (extraction, key, json_array_get_element (json_node_get_array (node), i),
                   depth + 1);
  else if (json_node_get_value_type (node) == G_TYPE_STRING)
    take_token (extraction, key, node, depth);
}

gboolean
vmctl_login_take_reply (VmctlLogin *login, JsonObject *reply, gint64 now)
{
  const char *access = vmctl_oauth_text (reply, "access_token");
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), reply);

  if (access == NULL || *access == '\0')
    return FALSE;
  login->generation++;
  take_tokens (&(Extraction){ login, 1 }, "", node, 0);
  g_clear_pointer (&login->reply, json_node_unref);
  login->reply = g_steal_pointer (&node);
  login->reply_time = now;
  return TRUE;
}

JsonObject *
vmctl_login_repeat_reply (const VmctlLogin *login, gint64 now)
{
  if (login->reply == NULL || !JSON_NODE_HOLDS_OBJECT (login->reply))
    return NULL;

  g_autofree char *stored = vmctl_json_print_value (login->reply, VMCTL_JSON_LINE);
  g_autoptr (JsonObject) reply = vmctl_json_parse (stored, strlen (stored), NULL);
  JsonNode *number = json_object_get_member (reply, "expires_in");
  const char *text = vmctl_oauth_text (reply, "expires_in");
  gint64 lifetime = text != NULL ? g_ascii_strtoll (text, NULL, 10) : 0;

  if (number != NULL && json_node_get_value_type (number) == G_TYPE_INT64)
    lifetime = json_node_get_int (number);

  gint64 left = CLAMP (lifetime, 0, G_MAXINT32) - MAX (now - login->reply_time, 0);

  if (lifetime > 0)
    json_object_set_int_member (reply, "expires_in", left);
  return lifetime <= 0 || left > MIN (SPARE_SECONDS, lifetime / 2) ? g_steal_pointer (&reply)
                                                                   : NULL;
}

gboolean
vmctl_login_take_file (VmctlLogin *login, const char *path, const char *text, GError **error)
{
  g_autoptr (JsonNode) node = vmctl_json_parse_value (text, strlen (text), error);

  if (node == NULL)
    return FALSE;
  /* Agents put their own tokens at the top, or in one object there. */
  take_tokens (&(Extraction){ login, 2, login->tokens->len }, "", node, 0);

  g_autofree char *rest = vmctl_json_print_value (node, VMCTL_JSON_LINE);

  vmctl_named_texts_add (login->files, path, rest);
  return TRUE;
}
