/* Takes the tokens out of a text of the user's, and says how to give each as a secret. */
#include "base/error.h"
#include "base/text.h"
#include "redact/prose.h"
#include "session/mine/mine.h"

/* One word, so that a script that held the token still runs. */
#define LEFT_OUT "left-out-by-vmctl"
#define SHORTEST_KNOWN 8
#define MAX_CONTEXT 100
#define MAX_NAMED 3
#define VARIABLE "[A-Z][A-Z0-9_]{2,}"

static gboolean
is_named_as_secret (const VmctlSpec *spec, const char *name)
{
  for (GStrv entry = spec->secret; *entry != NULL; entry++)
    if (strcspn (*entry, "?@") == strlen (name) && g_str_has_prefix (*entry, name))
      return TRUE;
  return FALSE;
}

/* The secret with the value @token, or else the one called @name, or NULL. */
static const char *
find_stand_in (const MineSession *session, const char *name, const char *token)
{
  const char *stand_in = session->is_dry && is_named_as_secret (session->spec, name) ? "" : NULL;

  VMCTL_FOREACH (VmctlSecret, secret, session->network->secrets)
    if (g_str_equal (secret->value, token))
      return secret->stand_in;
    else if (g_str_equal (secret->name, name))
      stand_in = secret->stand_in;
  return stand_in;
}

/* The name of the secret for the token at @start: the variable that gets it, or else one that is
 * made from the server's name or the file's. Sets *@is_made_up for the latter two. */
static char *
choose_name (const MinePlace *place, const char *text, gsize start, gboolean *is_made_up)
{
  g_autofree char *before =
      g_strndup (text + start - MIN (start, MAX_CONTEXT), MIN (start, MAX_CONTEXT));
  g_auto (GStrv) parts = g_regex_split_simple (
      "(?<![\\w-])(" VARIABLE ")[\\\\\"'`]* *[=:] *[\\\\\"'`]*\\z", before, G_REGEX_RAW, 0);

  if (g_strv_length (parts) > 1)
    return g_strdup (parts[1]);
  if (place->key != NULL && g_regex_match_simple ("^" VARIABLE "$", place->key, G_REGEX_RAW, 0))
    return g_strdup (place->key);

  const char *file = strrchr (place->file->path, '/') + 1;
  g_autofree char *stem = g_strndup (file + (*file == '.'), strcspn (file + (*file == '.'), "."));
  g_autofree char *owner = g_ascii_strup (place->server != NULL ? place->server : stem, -1);

  *is_made_up = TRUE;
  g_strcanon (owner, G_CSET_A_2_Z G_CSET_DIGITS, '_');
  return g_strconcat (g_ascii_isalpha (*owner) ? "" : "MY_", owner, "_TOKEN", NULL);
}

static char *
describe_place (const MinePlace *place)
{
  g_autofree char *file = vmctl_stage_show_path (place->file->source);

  if (place->server != NULL)
    return g_strdup_printf ("the MCP server '%.60s' in %s", place->server, file);
  return place->key != NULL ? g_strdup_printf ("'%.60s' in %s", place->key, file) : g_strdup (file);
}

static void
advise (Mine *mine, const MinePlace *place, const char *problem, const char *name)
{
  g_autofree char *where = describe_place (place);

  vmctl_stage_say (mine->stage,
                   "%s %s; to give it, run `vmctl secret set %s`, and add --secret %s@%s", where,
                   problem, name, name, place->host != NULL ? place->host : "HOST");
}

void
mine_check_variable (Mine *mine, const MinePlace *place, const char *name)
{
  const VmctlSpec *spec = mine->session->spec;
  g_autofree char *problem = g_strdup_printf ("needs $%s", name);

  if (g_environ_getenv (spec->env, name) == NULL && !is_named_as_secret (spec, name))
    advise (mine, place, problem, name);
}

static void
note_plain (Mine *mine, const char *source)
{
  g_autofree char *shown = vmctl_stage_show_path (source);

  if (mine->plain->len == 0 || !g_str_equal (mine->plain->pdata[mine->plain->len - 1], shown))
    g_ptr_array_add (mine->plain, g_steal_pointer (&shown));
}

void
mine_sum_up_tokens (Mine *mine)
{
  guint count = mine->session->is_dry ? mine->plain->len : MIN (mine->plain->len, MAX_NAMED);
  g_autoptr (GString) files = g_string_new (NULL);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (files, "%s%s", i > 0 ? ", " : "", (char *) mine->plain->pdata[i]);
  if (count < mine->plain->len)
    g_string_append_printf (files, " and %u more", mine->plain->len - count);
  if (count > 0)
    vmctl_stage_say (mine->stage,
                     "what looks like a token is left out of %s; a --secret with that value gives "
                     "it back as a stand-in",
                     files->str);
}

/* The session's secrets are found whatever their shape. */
static void
find_known (const MineSession *session, const GString *text, GArray *spans)
{
  VMCTL_FOREACH (VmctlSecret, secret, session->network->secrets)
    {
      gsize size = strlen (secret->value);

      for (const char *at = text->str;
           size >= SHORTEST_KNOWN
           && (at = memmem (at, text->len - (gsize) (at - text->str), secret->value, size)) != NULL;
           at += size)
        g_array_append_vals (
            spans, &(VmctlSpan){ (gsize) (at - text->str), (gsize) (at - text->str) + size }, 1);
    }
}

static int
compare_spans (gconstpointer a, gconstpointer b)
{
  return (((const VmctlSpan *) a)->start > ((const VmctlSpan *) b)->start)
         - (((const VmctlSpan *) a)->start < ((const VmctlSpan *) b)->start);
}

static gboolean
is_source_code (const char *path)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL
         && g_strv_contains ((const char *const[]){ ".py", ".js", ".mjs", ".cjs", ".jsx", ".ts",
                                                    ".mts", ".cts", ".tsx", ".rb", ".go", ".rs",
                                                    ".java", ".c", ".h", ".lua", ".map", NULL },
                             dot);
}

gboolean
mine_remove_tokens (Mine *mine, const MinePlace *place, GString *text, GArray *spans,
                    gboolean *is_lacking, GError **error)
{
  const char *path = place->file->path;
  /* Published code and binary files are full of what only looks like a name with its secret. */
  gboolean is_binary = strlen (text->str) != text->len;
  gboolean is_published = strstr (path, "/node_modules/") != NULL;

  if (!vmctl_prose_find_tokens (mine->filter, text->str, text->len,
                                is_binary || is_published ? VMCTL_PROSE_OPAQUE
                                : is_source_code (path)   ? VMCTL_PROSE_CODE
                                                          : VMCTL_PROSE_WORDS,
                                spans))
    return vmctl_fail (error, NOT_SUPPORTED, "it could not be searched for tokens");
  find_known (mine->session, text, spans);
  if (spans->len == 0)
    return TRUE;
  if (is_binary)
    return vmctl_fail (error, NOT_SUPPORTED, "it holds a token, and is not text");

  g_autoptr (GString) clean = g_string_sized_new (text->len);
  gsize done = 0;

  g_array_sort (spans, compare_spans);
  for (guint i = 0; i < spans->len;)
    {
      VmctlSpan span = g_array_index (spans, VmctlSpan, i);

      for (; i < spans->len && g_array_index (spans, VmctlSpan, i).start <= span.end; i++)
        span.end = MAX (span.end, g_array_index (spans, VmctlSpan, i).end);

      g_autofree char *token = g_strndup (text->str + span.start, span.end - span.start);
      gboolean is_made_up = FALSE;
      g_autofree char *name = choose_name (place, text->str, span.start, &is_made_up);
      const char *stand_in = find_stand_in (mine->session, name, token);

      /* What skills and plugins have in their prose is mostly an example. */
      if (stand_in == NULL && !place->file->is_named && place->key == NULL
          && (is_made_up || strstr (path, "/plugins/") != NULL))
        note_plain (mine, place->file->source);
      else if (stand_in == NULL)
        advise (mine, place, "comes without its token", name);
      *is_lacking |= stand_in == NULL;
      g_string_append_len (clean, text->str + done, (gssize) (span.start - done));
      g_string_append (clean, stand_in != NULL ? stand_in : LEFT_OUT);
      done = span.end;
    }
  g_string_assign (text, g_string_append (clean, text->str + done)->str);
  return TRUE;
}
