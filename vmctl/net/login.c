/* An agent's login as the host keeps it. */
#include "net/login.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"

#define FILE_NAME "login.json"
#define ID_BYTES 16
/* The whole mark is then valid base64, as a JWT's signature must be. */
#define MARK_START "vmctllogin"
#define MARK_DIGITS 30
/* A token with less left than this, or than half its lifetime, is not handed on. */
#define SPARE_SECONDS 30

/* What a stand-in keeps of a token: a JWT's header and claims, or else a prefix like "sk-ant-",
 * from which some agents tell the kind of token. */
#define JWT_CLAIMS "^eyJ[\\w-]+\\.eyJ[\\w-]+\\.(?=[\\w-]{20,}\\z)"
#define PREFIX "^(?:[a-z]{2,4}[0-9]{0,2}[-_.]){0,3}(?=.{20})"

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

VmctlOldLogin *
vmctl_old_login_new (void)
{
  VmctlOldLogin login = { .id = vmctl_random_hex (ID_BYTES),
                       .tokens = new_table (),
                       .files = new_table () };

  return g_memdup2 (&login, sizeof login);
}

void
vmctl_old_login_free (VmctlOldLogin *login)
{
  g_free (login->id);
  g_hash_table_unref (login->tokens);
  g_hash_table_unref (login->files);
  g_clear_pointer (&login->reply, json_object_unref);
  g_free (login);
}

static gboolean
read_table (JsonObject *object, GHashTable *table)
{
  g_autoptr (GList) names = object != NULL ? json_object_get_members (object) : NULL;

  for (GList *name = names; name != NULL; name = name->next)
    {
      char *value = vmctl_json_dup_bytes (object, name->data);

      if (value == NULL)
        return FALSE;
      g_hash_table_insert (table, g_strdup (name->data), value);
    }
  return object != NULL;
}

static gboolean
read_number (JsonObject *object, const char *key, gint64 *number)
{
  JsonNode *node = json_object_get_member (object, key);

  *number = vmctl_json_int (object, key);
  return node != NULL && json_node_get_value_type (node) == G_TYPE_INT64;
}

VmctlOldLogin *
vmctl_login_load (const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, FILE_NAME);
  g_autoptr (JsonObject) stored = vmctl_json_load (path, error);
  g_autoptr (VmctlOldLogin) login = vmctl_old_login_new ();

  if (stored == NULL)
    return NULL;
  g_free (login->id);
  login->id = vmctl_json_dup_bytes (stored, "id");
  if (vmctl_json_object (stored, "reply") != NULL)
    login->reply = json_object_ref (vmctl_json_object (stored, "reply"));
  login->reply_is_form = vmctl_json_bool (stored, "reply_is_form");
  if (login->id == NULL || !read_number (stored, "generation", &login->generation)
      || !read_number (stored, "reply_time", &login->reply_time)
      || !read_number (stored, "files_generation", &login->files_generation)
      || !read_table (vmctl_json_object (stored, "tokens"), login->tokens)
      || !read_table (vmctl_json_object (stored, "files"), login->files))
    return vmctl_fail_null (error, INVALID_DATA, "%s is damaged", path);
  return g_steal_pointer (&login);
}

static void
write_entry (gpointer name, gpointer value, gpointer object)
{
  vmctl_json_set_bytes (object, name, value);
}

static void
write_table (JsonObject *stored, const char *key, GHashTable *table)
{
  JsonObject *object = json_object_new ();

  g_hash_table_foreach (table, write_entry, object);
  json_object_set_object_member (stored, key, object);
}

gboolean
vmctl_login_save (const VmctlOldLogin *login, const char *dir, GError **error)
{
  g_autofree char *path = vmctl_path (dir, FILE_NAME);
  g_autoptr (JsonObject) stored = vmctl_json_new ("id", login->id);

  json_object_set_int_member (stored, "generation", login->generation);
  write_table (stored, "tokens", login->tokens);
  if (login->reply != NULL)
    json_object_set_object_member (stored, "reply", json_object_ref (login->reply));
  json_object_set_int_member (stored, "reply_time", login->reply_time);
  json_object_set_boolean_member (stored, "reply_is_form", login->reply_is_form);
  write_table (stored, "files", login->files);
  json_object_set_int_member (stored, "files_generation", login->files_generation);
  return vmctl_json_save (stored, path, error);
}

char *
vmctl_login_mark (const VmctlOldLogin *login, const char *name)
{
  g_autofree char *digest = vmctl_digest_strings (login->id, name, NULL);

  return g_strdup_printf (MARK_START "%.*s", MARK_DIGITS, digest);
}

char *
vmctl_login_find_mark (const char *text)
{
  const char *start = strstr (text, MARK_START);

  return start != NULL ? g_strndup (start, strlen (MARK_START) + MARK_DIGITS) : NULL;
}

gboolean
vmctl_login_is_bearer (const char *name)
{
  return g_regex_match_simple ("^(accesstoken|[a-z]*apikey)\\z", name, 0, 0);
}

static char *
find_start (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 0) : NULL;
}

/* Each generation has another, since an agent may compare them to see whether a refresh worked. */
static char *
make_stand_in (const VmctlOldLogin *login, const char *name, const char *token)
{
  g_autofree char *mark = vmctl_login_mark (login, name);
  g_autofree char *claims = find_start (JWT_CLAIMS, token);
  g_autofree char *prefix = find_start (PREFIX, token);

  return claims != NULL ? g_strconcat (claims, mark, NULL)
                        : g_strdup_printf ("%s%" G_GINT64_FORMAT "-%s",
                                           prefix != NULL ? prefix : "", login->generation, mark);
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
  VmctlOldLogin *login;
  /* A token below this depth is another service's. It gets a name that no request can use. */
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

  char *name = depth <= extraction->own_depth
                   ? g_strdup (simple)
                   : g_strdup_printf ("%u/%s", extraction->count++, simple);
  g_autofree char *stand_in = make_stand_in (extraction->login, name, token);

  g_hash_table_insert (extraction->login->tokens, name, g_strdup (token));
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
vmctl_login_take_reply (VmctlOldLogin *login, JsonObject *reply, gint64 now)
{
  const char *access = vmctl_json_string (reply, "access_token");
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), reply);

  if (access == NULL || *access == '\0')
    return FALSE;
  login->generation++;
  take_tokens (&(Extraction){ login, 1 }, "", node, 0);
  g_clear_pointer (&login->reply, json_object_unref);
  login->reply = json_object_ref (reply);
  login->reply_time = now;
  return TRUE;
}

JsonObject *
vmctl_login_repeat_reply (const VmctlOldLogin *login, gint64 now)
{
  const char *text = vmctl_json_string (login->reply, "expires_in");
  gint64 lifetime =
      text != NULL ? g_ascii_strtoll (text, NULL, 10) : vmctl_json_int (login->reply, "expires_in");
  gint64 left = CLAMP (lifetime, 0, G_MAXINT32) - MAX (now - login->reply_time, 0);

  if (login->reply == NULL || (lifetime > 0 && left <= MIN (SPARE_SECONDS, lifetime / 2)))
    return NULL;

  JsonObject *reply = json_object_new ();

  vmctl_json_update (reply, login->reply);
  if (lifetime > 0)
    json_object_set_int_member (reply, "expires_in", left);
  return reply;
}

gboolean
vmctl_login_take_file (VmctlOldLogin *login, const char *path, const char *text, GError **error)
{
  g_autoptr (JsonNode) node = vmctl_json_parse_value (text, strlen (text), error);

  if (node == NULL)
    return FALSE;
  /* Agents put their own tokens at the top, or in one object there. */
  take_tokens (&(Extraction){ login, 2, g_hash_table_size (login->tokens) }, "", node, 0);
  g_hash_table_insert (login->files, g_strdup (path), json_to_string (node, FALSE));
  return TRUE;
}

static gboolean
holds (gpointer path, gpointer text, gpointer mark)
{
  return strstr (text, mark) != NULL;
}

static gboolean
is_in_files (gpointer name, gpointer token, gpointer data)
{
  const VmctlOldLogin *login = data;
  g_autofree char *mark = vmctl_login_mark (login, name);

  return (vmctl_login_is_bearer (name) || g_str_equal (name, VMCTL_LOGIN_REFRESH_TOKEN))
         && g_hash_table_find (login->files, holds, mark) != NULL;
}

gboolean
vmctl_login_is_complete (const VmctlOldLogin *login)
{
  return g_hash_table_find (login->tokens, is_in_files, (gpointer) login) != NULL;
}
