/* Rewrites a settings file of the user's: takes the keys that its entry names, removes the tokens,
 * moves the paths, and says which of its servers the guest can't reach. */
#include "base/error.h"
#include "base/text.h"
#include "net/host.h"
#include "project/mixed/tokens.h"
#include "project/repository.h"
#include "redact/prose.h"
#include "session/mine/mine.h"

#include <fnmatch.h>

#define PROJECT "{{project}}"
#define SHORTEST_TOKEN 4
#define HOSTS_NETWORK                                                                              \
  "^((https?|all)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$"

/* The keys that one level of a file is sifted by. */
typedef struct
{
  Mine *mine;
  const VmctlStagedFile *file;
  GStrv names;         /* Dotted, from this level down. */
  const char *project; /* The key that stands for this project here, or NULL. */
} Sieve;

/* What the whole file is rewritten with. */
typedef struct
{
  Mine *mine;
  const char *json; /* The file as JSON, which the offsets in its tree refer to. */
  GArray *tokens;   /* The VmctlSpans that were found in that, in order. */
  guint next;
  GError *failure;
} Rewriting;

/* One table or list of that file. */
typedef struct
{
  Rewriting *rewriting;
  const VmctlConfig *parent;
  MinePlace place;
} Level;

static void
replace_text (char **text, const char *with)
{
  char *copy = g_strdup (with);

  g_free (*text);
  *text = copy;
}

/* An agent files its entry under the folder that it was started in, or under the top of the
 * checkout, or under the main checkout of a worktree. */
static const char *
find_project_key (const Mine *mine, const VmctlConfig *table)
{
  const char *project = mine->session->share->project;
  const VmctlConfig *entry = project != NULL ? vmctl_config_find (table, project) : NULL;
  g_autofree char *top =
      project != NULL && entry == NULL ? vmctl_repository_find_top (mine->store, project) : NULL;

  if (top != NULL)
    entry = vmctl_config_find (table, top);
  VMCTL_FOREACH (VmctlArea, area, mine->session->share->areas)
    if (entry == NULL && g_str_equal (area->name, "repository"))
      {
        g_autofree char *checkout = g_path_get_dirname (area->host);

        entry = vmctl_config_find (table, checkout);
      }
  return entry != NULL ? entry->key : NULL;
}

static void sift (Mine *mine, const VmctlStagedFile *file, VmctlConfig *table, GStrv names);

static bool
passes (VmctlConfig *member, void *data)
{
  const Sieve *sieve = data;
  gboolean takes_named = sieve->mine->entry->has_only_names;
  g_auto (GStrv) below = NULL;

  for (GStrv name = sieve->names; *name != NULL; name++)
    {
      g_autofree char *first = g_strndup (*name, strcspn (*name, "."));

      if (g_str_equal (first, PROJECT) ? g_strcmp0 (member->key, sieve->project) != 0
                                       : fnmatch (first, member->key, 0) != 0)
        continue;
      if (strchr (*name, '.') != NULL)
        {
          vmctl_strv_add (&below, strchr (*name, '.') + 1);
          continue;
        }

      g_autofree char *shown = vmctl_stage_show_path (sieve->file->source);

      if (!takes_named && mine_matches ("(helper|refresh|export)$", member->key))
        vmctl_stage_say (sieve->mine->stage,
                         "'%s' in %s is left out, since it fetches a key; give the key with `vmctl "
                         "secret set` and --secret",
                         member->key, shown);
      return takes_named;
    }
  if (below == NULL || member->kind != VMCTL_CONFIG_TABLE)
    return !takes_named;
  sift (sieve->mine, sieve->file, member, below);
  if (g_strcmp0 (member->key, sieve->project) == 0)
    replace_text (&member->key, sieve->mine->session->top);
  return TRUE;
}

static void
sift (Mine *mine, const VmctlStagedFile *file, VmctlConfig *table, GStrv names)
{
  g_autofree char *project = g_strdup (find_project_key (mine, table));

  vmctl_config_filter (table, passes, &(Sieve){ mine, file, names, project });
}

/* The length of the text that the JSON from @start up to @end spells. */
static gsize
measure (const char *start, const char *end)
{
  gsize length = 0;

  for (; start < end; length++)
    {
      length += g_str_has_prefix (start, "\\u0000") ? 1 : 0;
      start += *start != '\\' ? 1 : start[1] == 'u' ? 6 : 2;
    }
  return length;
}

/* The tokens that were found in the string @value, as spans of its text. */
static GArray *
take_spans (Rewriting *rewriting, const VmctlConfig *value)
{
  GArray *spans = g_array_new (FALSE, FALSE, sizeof (VmctlSpan));
  const char *json = rewriting->json;
  gsize first = value->start + 1;
  gsize last = value->end - 1;

  for (guint i = rewriting->next; i < rewriting->tokens->len; i++)
    {
      VmctlSpan token = g_array_index (rewriting->tokens, VmctlSpan, i);

      if (token.start >= last)
        break;
      if (token.end <= first)
        {
          rewriting->next = i + 1;
          continue;
        }

      VmctlSpan span = { measure (json + first, json + MAX (token.start, first)),
                         measure (json + first, json + MIN (token.end, last)) };

      if (span.end - span.start >= SHORTEST_TOKEN)
        g_array_append_val (spans, span);
    }
  return spans;
}

static char *
find_host (const char *url, guint16 *port)
{
  g_auto (GStrv) parts = g_regex_split_simple (
      "^(http|ws)(s?)://(?:[^/]*@)?([\\w.-]+|\\[::1\\])(?::(\\d{1,5}))?(?![^/?#])", url,
      G_REGEX_RAW, 0);

  if (g_strv_length (parts) < 5)
    return NULL;
  *port = (guint16) g_ascii_strtoull (parts[4], NULL, 10);
  if (*port == 0)
    *port = *parts[2] != '\0' ? VMCTL_HTTPS_PORT : VMCTL_HTTP_PORT;
  return g_ascii_strdown (parts[3], -1);
}

static void
check_url (Mine *mine, const MinePlace *place, const char *url)
{
  guint16 port = 0;
  g_autofree char *host = find_host (url, &port);
  g_autofree char *what = place->server != NULL
                              ? g_strdup_printf ("the MCP server '%.60s'", place->server)
                              : g_strdup_printf ("'%.60s'", place->key);

  if (host == NULL)
    return;

  VmctlVerdict verdict = vmctl_policy_decide (mine->policy, host, port);
  g_autofree char *rule = vmctl_policy_suggest (host, port);

  if (mine_matches ("^(localhost|127\\..*|\\[::1\\])$", host))
    vmctl_stage_say (mine->stage,
                     "%s is at %s:%u, which there means the VM; the guest reaches this computer's "
                     "port as " VMCTL_HOST_LOOPBACK ":%u, with --allow for that",
                     what, host, port, port);
  else if (verdict.is_mandated)
    vmctl_stage_say (mine->stage, "%s needs %s, which the computer's policy forbids", what, host);
  else if (!verdict.allowed)
    vmctl_stage_say (mine->stage, "%s needs --allow %s", what, rule);
}

/* A launcher like npx fetches the server at each start. */
static void
check_launcher (Mine *mine, const MinePlace *place, const char *command)
{
  const char *preset = mine_matches ("(^|/)(npx|pnpx|bunx)$", command) ? "@npm"
                       : mine_matches ("(^|/)(uvx|pipx)$", command)    ? "@pip"
                                                                       : NULL;

  if (preset != NULL && !g_strv_contains ((const char *const *) mine->session->spec->allow, preset))
    vmctl_stage_say (mine->stage, "the MCP server '%.60s' needs --allow %s", place->server, preset);
}

static void
check_variables (Mine *mine, const MinePlace *place, const char *text)
{
  g_auto (GStrv) parts = g_regex_split_simple (
      mine_matches ("(env_var|env_key|env_vars)$", place->key) ? "^(\\w+)$"
                                                               : "\\$\\{?(?:env:)?(\\w++)(?!:-)",
      text, G_REGEX_RAW, 0);

  for (guint i = 1; i < g_strv_length (parts); i += 2)
    if (vmctl_prose_names_a_secret (parts[i]))
      mine_check_variable (mine, place, parts[i]);
}

/* Only the user's own files are looked at, since a folder may hold plugins that are not in use. */
static void
check_needs (Mine *mine, const MinePlace *place, const char *text)
{
  if (!place->file->is_named
      || (place->server == NULL && !mine_matches ("base_?url$|env_key", place->key)))
    return;
  if (mine_matches ("(url|^args)$", place->key))
    check_url (mine, place, text);
  if (place->server != NULL && mine_matches ("^command$", place->key))
    check_launcher (mine, place, text);
  check_variables (mine, place, text);
}

/* Rewrites *@text, and takes @spans. Gives whether a token that was in it is now lacking. */
static gboolean
rewrite_string (Rewriting *rewriting, const MinePlace *place, char **text, GArray *spans)
{
  g_autoptr (GArray) taken = spans;
  g_autoptr (GString) string = g_string_new (*text);
  gboolean is_lacking = FALSE;

  if (rewriting->failure == NULL
      && mine_remove_tokens (rewriting->mine, place, string, taken, &is_lacking,
                             &rewriting->failure))
    mine_move_paths (rewriting->mine, place, string);
  replace_text (text, string->str);
  return is_lacking;
}

/* The host of a server that has a URL, or NULL. */
static char *
find_servers_host (const VmctlConfig *server)
{
  guint16 port = 0;

  VMCTL_CONFIG_FOREACH (member, server)
    if (member->kind == VMCTL_CONFIG_STRING && mine_matches ("url$", member->key))
      {
        g_autofree char *host = find_host (member->text, &port);

        return host != NULL ? vmctl_policy_suggest (host, port) : NULL;
      }
  return NULL;
}

/* The guest can't reach the host's proxy, and must go on trusting the session's own CA. A value
 * that only passes on a variable means the guest's. */
static gboolean
drop_hosts_network (Mine *mine, const MinePlace *place, const VmctlConfig *variable)
{
  if (!mine_matches (HOSTS_NETWORK, variable->key) || variable->kind != VMCTL_CONFIG_STRING
      || mine_matches ("^([${]+(env:)?\\w+\\}?)?$", variable->text))
    return FALSE;

  g_autofree char *shown = vmctl_stage_show_path (place->file->source);

  vmctl_stage_say (mine->stage,
                   "'%s' in %s is left out; vmctl takes your proxy and certificates from the "
                   "variables that it is started with",
                   variable->key, shown);
  return TRUE;
}

static bool
rewrite_child (VmctlConfig *child, void *data)
{
  const Level *level = data;
  Rewriting *rewriting = level->rewriting;
  const char *above = level->parent->key;
  MinePlace place = level->place;
  g_autofree char *host = NULL;
  gboolean is_variable = mine_matches ("^env(ironment)?$", above);

  if (is_variable && drop_hosts_network (rewriting->mine, &place, child))
    return FALSE;
  if (child->key != NULL)
    {
      rewrite_string (rewriting, &(MinePlace){ place.file }, &child->key,
                      g_array_new (FALSE, FALSE, sizeof (VmctlSpan)));
      place.key = child->key;
    }
  if (child->kind == VMCTL_CONFIG_TABLE && mine_matches ("^mcp(_?servers)?$", above))
    {
      place.server = child->key;
      place.host = host = find_servers_host (child);
    }
  vmctl_config_filter (child, rewrite_child, &(Level){ rewriting, child, place });
  if (child->kind != VMCTL_CONFIG_STRING)
    return TRUE;

  gboolean is_lacking =
      rewrite_string (rewriting, &place, &child->text, take_spans (rewriting, child));

  check_needs (rewriting->mine, &place, child->text);
  /* A worthless key would be sent in place of one that the session's variables or a sign-in give.
   */
  return !is_lacking || child->key == NULL || !(is_variable || mine_matches ("headers$", above));
}

/* Gives the tokens of @json as VmctlSpans, or NULL if the search fails. */
static GArray *
find_tokens (const char *json)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (json, strlen (json));
  g_autoptr (VmctlCleaned) cleaned = vmctl_tokens_clean (bytes);
  GArray *spans = cleaned != NULL ? g_array_new (FALSE, FALSE, sizeof (VmctlSpan)) : NULL;
  gsize written = 0;
  gsize shown = 0;

  for (guint i = 0; cleaned != NULL && i < cleaned->tokens->len; i++)
    {
      const VmctlToken *token = &g_array_index (cleaned->tokens, VmctlToken, i);
      gsize start = token->at - shown + written;

      g_array_append_vals (spans, &(VmctlSpan){ start, start + strlen (token->written) }, 1);
      written += strlen (token->written);
      shown += strlen (token->shown);
    }
  return spans;
}

gboolean
mine_rewrite_settings (Mine *mine, const VmctlStagedFile *file, VmctlConfig *config, GError **error)
{
  if (file->is_named && mine->entry != NULL && *mine->entry->names != NULL)
    sift (mine, file, config, mine->entry->names);

  g_autofree char *json = vmctl_config_print (config, FALSE);
  g_autoptr (GArray) tokens = find_tokens (json);
  Rewriting rewriting = { mine, json, tokens };

  if (tokens == NULL)
    return vmctl_fail (error, NOT_SUPPORTED, "it could not be searched for tokens");
  vmctl_config_filter (config, rewrite_child, &(Level){ &rewriting, config, { file } });
  if (rewriting.failure != NULL)
    g_propagate_error (error, rewriting.failure);
  return rewriting.failure == NULL;
}
