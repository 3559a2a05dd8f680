/* Finds the tokens and passwords in a settings file. */
#include "project/mixed/tokens.h"

#include "base/text.h"
#include "project/mixed/outline.h"

/* Six bytes, so that it has one spelling in base64 too. */
#define MARK "vmctl-"
#define MARK_IN_BASE64 "dm1jdGwt"
#define STAND_IN_DIGITS 30
#define MAX_CONTEXT 256
#define NARROW_RUN 16

/* The end of a name whose value is a secret. */
#define NAME                                                                                       \
  "(?: token | secret | passw(?:or)?d | passphrase | pwd | [_.-]pa(?:ss|t) | (?-i:[a-z]Pass) |"    \
  " auth(?:orization|ident)? | credentials? | cookie | (?:api|access|secret|private|licen[sc]e|"   \
  " signing|auth|app|client|master|service|account|encryption|subscription|role) [_.-]? key )"     \
  " (?:[_-]?\\d{1,2})?"
#define SCHEME "(?: (?:Bearer|Basic|Token|ApiKey) \\ ++ )?+"
#define QUOTED                                                                                     \
  "(?: \"\"\" \\s*+ \\K [^\"]++ | \"" SCHEME "\\K (?:[^\"\\\\\\r\\n]++|\\\\.)++ |"                 \
  " '" SCHEME "\\K (?:[^'\\r\\n]++|'')++ )"
#define WORD "[^\\s\"'\\\\&;,<>)]++"
#define RANDOM                                                                                     \
  "(?<![a-z0-9]) (?=(?:[a-z]*+[0-9]){2}) (?=[0-9]*+[a-z]) [a-z0-9]{12} | "                         \
  "[0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12}"
#define REFERENCE                                                                                  \
  "(?: \\$\\{ (?!\\w++:?-[^}$]{8}) [^}]*+ \\}*+ | (?-i: \\$[A-Z_][A-Z0-9_]*+ | "                   \
  "\\$[a-z]++_[a-z_]++ "                                                                           \
  ") | \\$\\(.*+ | %\\w++% | \\{(?:env|file):[^}]*+\\} | \\$?\\{\\{[^}]*+\\}\\} )"

typedef enum
{
  BY_NAME,   /* A secret, unless it is a reference, a keyword or the like. */
  BY_LOOKS,  /* The same, but only if it looks random. */
  IN_LAUNCH, /* The same again, and only among what a server is started or called with. */
  BY_NAME_IN_LAUNCH,
} Evidence;

/* What each pattern matches after its \K may be a secret. */
static const struct
{
  Evidence evidence;
  const char *pattern;
} forms[] = {
  /* A quoted value, also in JSON that is itself in a string. */
  { BY_NAME, "(?<![*\"/]\\.)" NAME "[\"']? [\\ \\t]*+ (?: =[\\ \\t]*+ | :\\s*+ )" QUOTED },
  { BY_NAME, NAME "(?:\\\\\")? \\ ?[=:]\\ ? \\\\\"" SCHEME "\\K [^\"\\\\\\r\\n]++" },
  /* The rest of a line, but for a comment there. */
  { BY_NAME, "^ [\\ \\t]*+ (?:-\\ )? (?![\\#;]) [\"']? [^\\s=\"']{0,300}?" NAME
             "[\"']? [\\ \\t]*+ (?:=|:(?=\\s)) [\\ \\t]*+" SCHEME
             "\\K (?! [\"'] | [\\[{](?:[\\s\"'\\]}]|$) | [|>][-+]?\\s | \\#\\s )"
             "(?: \\\\\\r?\\n | [^\\s\\\\]++ | \\\\ | [\\ \\t]++(?![\\#;\\r\\n]|\\z) )++" },
  { BY_NAME, "^ [\\ \\t]*+ [\\#;!]++ [\\ \\t]*+ [^\\s=]{0,300}?" NAME
             "[\\ \\t]*+ (?:=|:\\ ) [\\ \\t]*+ \\K [^\\s\"']\\S*+ (?=[\\ \\t]*+$)" },
  { BY_NAME, "^ [\\w.]{0,100}?" NAME "(?: : | [\\ \\t]++ ) \\K [^\\s\"'=:]\\S*+ (?=[\\ \\t]*+$)" },
  /* Within a command, a URL, a header or a comment. */
  { BY_NAME, NAME "=" SCHEME "\\K" WORD },
  { BY_NAME, NAME ": \\ ?+ (?:Bearer|Basic|Token) \\ ++ \\K" WORD },
  { BY_LOOKS,
    "(?:" NAME "| key | sig ) [\"']? [\\ \\t]*+ [=:] [\\ \\t]*+ [\"']? \\K [\\w+/=.~-]++" },
  { BY_NAME, "--[\\w-]{0,40}?" NAME "(?<!auth) (?: [\"']\\s*+,\\s*+ (?![\"']-)" QUOTED
             "| \\ ++ (?!-) \\K" WORD ")" },
  { BY_NAME, ":// \\K [^\\s/\"'@:]*+ : [^\\s/\"']+ (?=@)" },
  { BY_NAME, "https?:// \\K [^\\s/\"'@:]{16,}+ (?=:?@)" },
  /* YAML's value in braces, and on the following lines. */
  { BY_NAME, "[{,] \\s*+ [\\w.-]{0,60}?" NAME ": \\ ++ \\K [^\\s\"'{\\[,}]++ (?=\\ *+[,}])" },
  { BY_NAME, NAME "[\"']?: [\\ \\t]*+ (?:[|>][-+]?)? [\\ \\t]*+ \\r?\\n [\\ \\t]++ \\K "
                  "[^\\s\"'\\#]\\S*+ (?<!:) $ (?: \\r?\\n [\\ \\t]++ [^\\s:\\#]++ $ )*+" },
  /* Yarn 1, and Bundler, which names a login after its host. */
  { BY_NAME, "(?:_authToken|_auth|_password) \"? [\\ \\t]++ (?:" QUOTED
             "| \\K [^\\s\"'=:]\\S*+ (?=[\\ \\t]*+$) )" },
  { BY_NAME,
    "\\b BUNDLE_ (?!(?:BUILD|MIRROR|LOCAL|GEM|PATH)__) \\S{1,200}?__\\S{1,200}: \\ ++ (?:" QUOTED
    "| \\K [^\\s\"']\\S*+ )" },
  /* NuGet and Maven. */
  { BY_NAME, "key\\s*+=\\s*+[\"'] (?: [^\"']{0,100}?" NAME "| https?://[^\"']*+ ) [\"'] \\s++ "
             "value\\s*+=\\s*+" QUOTED },
  { BY_NAME, "value=\" \\K [^\"]++ (?= \" \\s++ key=\" [^\"]{0,100}?" NAME "\" )" },
  { BY_NAME, "(?: <[\\w.]{0,60}?" NAME "> | " NAME "</name> \\s*+ <value> ) \\s*+" SCHEME
             "\\K (?: <!\\[CDATA\\[ .*? \\]\\]> | [^<\\r\\n]++ )" },
  /* Tokens that name their maker. */
  { BY_NAME,
    "(?<![\\w-]) (?-i: (?: gh[oprsu]_ | github_pat_ | glpat- | npm_(?![a-z]++_) | pypi-Ag | "
    "hf_ | sk- | [sr]k_(?:live|test)_ | xox[abeprs]- | AIza | dckr_pat_ ) "
    "(?=[\\w-]{0,80}[0-9A-Z]) [\\w-]{20,}+ | A[KS]IA[A-Z0-9]{16} | "
    "eyJ[\\w-]{8,}+\\.eyJ[\\w-]{8,}+\\.[\\w-]*+ )" },
  /* A variable or a header with such a word anywhere in its name, unless it only describes one. */
  { BY_NAME_IN_LAUNCH,
    "(?<![a-z]) (?:key|token|secret|pass(?:word)?|pw|pat|auth|creds?) (?![a-z])"
    "(?! [\\w-]{0,60} (?:url|path|file|dir|var|name|type|mode|method|header|host) \\b ) "
    "[\\w-]{0,60}+"
    "[\"']? \\ *+ [=:] \\ *+ (?![\"']\\d{1,6}[\"'])" QUOTED },
  { BY_NAME, "\\bcurl\\ [^\\r\\n]{0,200}? (?<=\\ ) (?:-u|--user) \\ ++ \\\\?[\"']? \\K "
             "(?=[^\\s:]*+:)" WORD },
  /* A whole string, or a word that is no host, digest or commit. */
  { IN_LAUNCH, "[\"'] \\K [\\w+/.-]{16,}+ ={0,2} (?=[\"'])" },
  { IN_LAUNCH, "(?<![\\w@\\#-]|://|sha256:) [\\w-]{20,}+" },
};

typedef struct
{
  gsize start;
  gsize end;
} Span;

const GRegex *
vmctl_tokens_regex (GRegex **cache, const char *pattern)
{
  if (g_once_init_enter (cache))
    g_once_init_leave (cache, g_regex_new (pattern,
                                           G_REGEX_RAW | G_REGEX_EXTENDED | G_REGEX_CASELESS
                                               | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF,
                                           0, NULL));
  return *cache;
}

static gboolean
matches (GRegex **cache, const char *pattern, const char *text)
{
  return g_regex_match (vmctl_tokens_regex (cache, pattern), text, 0, NULL);
}

/* Whether a value is harmless, whatever its name. */
static gboolean
is_no_secret (const char *value)
{
  static GRegex *harmless;

  return matches (
      &harmless,
      "\\A (?: [^a-z0-9\\x80-\\xff]{0,3} \\z | (?:[\\w.%+-]*+:)? (?:" REFERENCE
      ":?)++ \\z | (?:[\\w.-]*+:)? (?:" MARK "|" MARK_IN_BASE64 ") | <[^!].*> \\z |"
      " [a-z][a-z0-9+]*+:// | \\d++\\s*+[,}] | (?: true | false | null | none | yes | no |"
      " oauth2? | basic | bearer | token | required | optional | always | never | include )"
      " \\s*+ (?:\\z|[,}\\]]) | (?:~|\\.\\.?|/[a-z]++|" REFERENCE ") / (?!.*(?:" RANDOM
      ")) [\\w./@\\ -]*+ \\z )",
      value);
}

static gboolean
is_launch_value (const VmctlOutline *outline, gsize offset)
{
  static GRegex *scopes;
  static GRegex *public_names;
  const VmctlPart *part = vmctl_outline_at (outline, offset);

  /* An outline knows nothing of the place of a comment, nor of what is past its end. */
  return outline->is_cut
         || (part->is_comment
                 ? outline->is_json && strchr (part->name, '"') != NULL
                 : vmctl_part_is_under (
                       part, vmctl_tokens_regex (&scopes,
                                                 "(?:\\b|_) (?: env | environment | headers | args "
                                                 "| (?:server|http)?url | registry ) \\b"))
                       && !matches (&public_names, "(?:[_-]id|(?-i:Id)|sha|commit|ref)$",
                                    part->name));
}

/* With NULL for @outline, any value counts as one that a server is started with. */
static gboolean
is_secret (const char *text, Span span, Evidence evidence, VmctlOutline **outline)
{
  static GRegex *random;
  g_autofree char *value = g_strndup (text + span.start, span.end - span.start);
  gboolean needs_launch =
      outline != NULL && (evidence == IN_LAUNCH || evidence == BY_NAME_IN_LAUNCH);

  if (((evidence == BY_LOOKS || evidence == IN_LAUNCH) && !matches (&random, RANDOM, value))
      || is_no_secret (value))
    return FALSE;
  if (needs_launch && *outline == NULL)
    *outline = vmctl_outline_new (text);
  return !needs_launch || is_launch_value (*outline, span.start);
}

static int
compare_spans (gconstpointer a, gconstpointer b)
{
  return (((const Span *) a)->start > ((const Span *) b)->start)
         - (((const Span *) a)->start < ((const Span *) b)->start);
}

/* The spans may overlap. NULL if a pattern met one of PCRE's limits. */
static GArray *
find_spans (const char *text, gboolean is_whole)
{
  static GRegex *compiled[G_N_ELEMENTS (forms)];
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (Span));
  g_autoptr (VmctlOutline) outline = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    {
      g_autoptr (GMatchInfo) match = NULL;
      g_autoptr (GError) failure = NULL;
      int start = 0;
      int end = 0;

      for (g_regex_match_full (vmctl_tokens_regex (&compiled[i], forms[i].pattern), text, -1, 0, 0,
                               &match, &failure);
           failure == NULL && g_match_info_matches (match); g_match_info_next (match, &failure))
        if (g_match_info_fetch_pos (match, 0, &start, &end)
            && is_secret (text, (Span){ (gsize) start, (gsize) end }, forms[i].evidence,
                          is_whole ? &outline : NULL))
          g_array_append_vals (spans, &(Span){ (gsize) start, (gsize) end }, 1);
      if (failure != NULL)
        return NULL;
    }
  g_array_sort (spans, compare_spans);
  return g_steal_pointer (&spans);
}

/* Gives @token a stand-in that its tool takes for the same kind of thing. @context is what comes
 * before it on its line, and @count says how many tokens have had that context. */
static void
make_stand_in (VmctlToken *token, const char *context, guint count)
{
  static GRegex *login;
  static GRegex *password;
  gboolean is_login = matches (&login, "(?:_auth|AuthIdent) \\W*+ \\z", context);
  gboolean is_pair = strchr (token->written, ':') != NULL;
  gboolean is_encoded =
      !is_pair && (is_login || matches (&password, "(?:^|:)_password \\W*+ \\z", context));
  g_autofree char *seed = g_strdup_printf ("%u %s", count, context);
  g_autofree char *digits = g_compute_checksum_for_string (G_CHECKSUM_SHA256, seed, -1);
  gsize size = 0;
  g_autofree char *decoded = is_encoded ? (char *) g_base64_decode (token->written, &size) : NULL;

  token->stand_in = g_strdup_printf (MARK "%.*s", STAND_IN_DIGITS, digits);
  if (is_login || (is_pair && g_str_has_suffix (context, "://")))
    token->stand_in[strlen (token->stand_in) / 2] = ':';
  token->value = is_encoded ? g_strndup (decoded, size) : g_strdup (token->written);
  token->shown = is_encoded
                     ? g_base64_encode ((const guchar *) token->stand_in, strlen (token->stand_in))
                     : g_strdup (token->stand_in);
}

static void
clear_token (gpointer data)
{
  VmctlToken *token = data;

  g_free (token->written);
  g_free (token->shown);
  g_free (token->value);
  g_free (token->stand_in);
}

static char *
read_context (const GString *text)
{
  gsize start = text->len;

  while (start > 0 && text->len - start < MAX_CONTEXT && text->str[start - 1] != '\n')
    start--;
  return g_strchug (g_strdup (text->str + start));
}

VmctlCleaned *
vmctl_tokens_clean (GBytes *file)
{
  VmctlCleaned cleaned = { 0 };
  g_autofree char *whole = vmctl_tokens_decode (file, &cleaned.encoding);
  g_autoptr (GArray) spans = find_spans (whole, TRUE);

  if (spans == NULL)
    return NULL;

  g_autoptr (GHashTable) counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GString *text = g_string_new (NULL);
  gsize copied = 0;

  cleaned.tokens = g_array_new (FALSE, FALSE, sizeof (VmctlToken));
  g_array_set_clear_func (cleaned.tokens, clear_token);
  for (guint i = 0; i < spans->len;)
    {
      Span span = g_array_index (spans, Span, i);

      for (; i < spans->len && g_array_index (spans, Span, i).start <= span.end; i++)
        span.end = MAX (span.end, g_array_index (spans, Span, i).end);
      g_string_append_len (text, whole + copied, (gssize) (span.start - copied));
      copied = span.end;

      VmctlToken token = { text->len, g_strndup (whole + span.start, span.end - span.start) };
      char *context = read_context (text);
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, context));

      make_stand_in (&token, context, count);
      g_hash_table_insert (counts, context, GUINT_TO_POINTER (count + 1));
      g_string_append (text, token.shown);
      g_array_append_val (cleaned.tokens, token);
    }
  cleaned.text = g_string_free (g_string_append (text, whole + copied), FALSE);
  return g_memdup2 (&cleaned, sizeof cleaned);
}

void
vmctl_cleaned_free (VmctlCleaned *cleaned)
{
  g_array_unref (cleaned->tokens);
  g_free (cleaned->text);
  g_free (cleaned);
}

gboolean
vmctl_tokens_any (GBytes *file)
{
  g_autofree char *text = vmctl_tokens_decode (file, &(VmctlEncoding){ 0 });
  g_autoptr (GArray) spans = find_spans (text, TRUE);

  return spans == NULL || spans->len > 0;
}

char *
vmctl_tokens_mask_part (const char *text, const char *replacement)
{
  g_autoptr (GArray) spans = find_spans (text, FALSE);
  gsize done = 0;

  if (spans == NULL)
    return NULL;

  GString *masked = g_string_new (NULL);

  for (guint i = 0; i < spans->len; i++)
    {
      Span span = g_array_index (spans, Span, i);

      if (span.start >= done)
        g_string_append (g_string_append_len (masked, text + done, (gssize) (span.start - done)),
                         replacement);
      for (done = MAX (done, span.start); done < span.end; done++)
        if (text[done] == '\n')
          g_string_append_c (masked, '\n');
    }
  return g_string_free (g_string_append (masked, text + done), FALSE);
}

/* NULL unless all of @bytes are UTF-16 in that order. */
static char *
from_utf16 (const guchar *bytes, gsize size, gboolean is_big_endian)
{
  g_autofree gunichar2 *units = g_new (gunichar2, size / 2);
  gsize high = is_big_endian ? 0 : 1;
  glong count = 0;

  for (gsize i = 0; i < size / 2; i++)
    units[i] = (gunichar2) (bytes[2 * i + high] << 8 | bytes[2 * i + 1 - high]);

  g_autofree char *text = g_utf16_to_utf8 (units, (glong) (size / 2), &count, NULL, NULL);

  return (gsize) count * 2 == size ? g_steal_pointer (&text) : NULL;
}

/* Whether narrow text has been appended to UTF-16. That would decode to nonsense, in which no token
 * is found. */
static gboolean
has_narrow_run (const guchar *bytes, gsize size)
{
  gsize run = 0;

  for (gsize i = 0; i < size && run < NARROW_RUN; i++)
    run = g_ascii_isprint (bytes[i]) ? run + 1 : 0;
  return run == NARROW_RUN;
}

char *
vmctl_tokens_decode (GBytes *file, VmctlEncoding *encoding)
{
  gsize size = 0;
  const guchar *bytes = file != NULL ? g_bytes_get_data (file, &size) : NULL;
  gboolean is_wide =
      size >= 2
      && (vmctl_text_has_utf16_mark ((const char *) bytes, size) || bytes[0] == 0 || bytes[1] == 0)
      && !has_narrow_run (bytes, size);
  gboolean is_big_endian = is_wide && (bytes[0] == 0xfe || bytes[0] == 0);
  char *wide = is_wide ? from_utf16 (bytes, size, is_big_endian) : NULL;

  *encoding = wide == NULL ? VMCTL_NARROW : is_big_endian ? VMCTL_UTF16_BE : VMCTL_UTF16_LE;
  if (wide != NULL)
    return wide;

  /* Without its zero bytes, the ASCII of any wider encoding can be searched. */
  GString *narrow = g_string_sized_new (size);

  for (gsize i = 0; i < size; i++)
    if (bytes[i] != '\0')
      g_string_append_c (narrow, (char) bytes[i]);
  return g_string_free (narrow, FALSE);
}

GBytes *
vmctl_tokens_encode (const char *text, VmctlEncoding encoding)
{
  if (encoding == VMCTL_NARROW)
    return g_bytes_new_take (g_strdup (text), strlen (text));

  glong count = 0;
  gunichar2 *units = g_utf8_to_utf16 (text, -1, NULL, &count, NULL);

  for (glong i = 0; units != NULL && i < count; i++)
    units[i] = encoding == VMCTL_UTF16_BE ? GUINT16_TO_BE (units[i]) : GUINT16_TO_LE (units[i]);
  return units != NULL ? g_bytes_new_take (units, (gsize) count * 2) : NULL;
}
