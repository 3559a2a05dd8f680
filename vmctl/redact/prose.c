/* Finds the tokens in instructions and scripts. */
#include "redact/prose.h"

/* What has a key that opens nothing. Only the whole word counts: STEAM_KEY is a secret. */
#define OTHER_KEYS                                                                                 \
  "SORT|ORDER|GROUP|INDEX|PRIMARY|FOREIGN|PARTITION|CACHE|CONFIG|PROJECT|ISSUE|TEAM|SPACE|PUBLIC|" \
  "HOT|LEADER|PREFIX"

/* The end of a name whose value is a secret. The second is often something else. */
#define STRONG                                                                                     \
  "(?: token | secret | passw(?:or)?d | passphrase | credentials? | authorization |"               \
  " (?:api|access|secret|private|auth|licen[sc]e|signing|master|service) [\\ _.-]? key |"          \
  " (?<=[_-]) (?:pass|pwd|pat) | (?-i: (?<![A-Z]) (?! (?:" OTHER_KEYS ") _KEY) [A-Z]*+ _KEY) )"
#define WEAK "(?: key | auth | cookie | pass | sig )"
#define VALUE "(?<value> [^\\s\"'`,;&<>(){}\\[\\]\\\\|]{3,400}+ ) (?![(\\[{])"

/* A name; then an assignment, a flag's gap, or a few words of a sentence; and then the value. */
#define NAMED                                                                                      \
  "(?: (?: (?<strong>" STRONG ") | " WEAK ") (?:_?\\d)? (?![a-z]) (?:"                             \
  " (?<assigns> [\\\\\"'`*\\]]{0,3}+ \\ {0,20}+ (?: :?= | : ) [*]{0,2}+ \\ {0,20}+ ) |"            \
  " [\"'],\\s{0,40}+ (?=[\"']) | (?:\\ [\\w.@/'-]{1,40}+){0,6}? (?:\\ is:?|:) \\ | [\\ ]++ ) |"    \
  " \\b (?<scheme> Bearer \\ | curl [^\\n]{0,200}?\\ (?:-u|--user)\\ [\"']?[\\w.@-]++: ) )"        \
  " (?<quote> \\\\?+ [\"'`] )? (?: (?<scheme2> Bearer | Basic | Token ) \\ )?+" VALUE

/* Hooks often send a message, to an address that is itself the secret. */
#define WEBHOOK                                                                                    \
  "(?: hooks\\.slack\\.com/[a-z]++/ | \\.webhook\\.office\\.com/webhookb2/ ) \\K [\\w@/-]{20,}+ |" \
  " (?: discord(?:app)?\\.com/api/(?:v\\d++/)?webhooks/\\d++/ | /open-apis/bot/v2/hook/ |"         \
  " api\\.telegram\\.org/bot ) \\K \\w[\\w:-]{30,}+"

/* What stands where a secret would, and is none: a reference, a path, or a blank to fill in. */
#define HARMLESS                                                                                   \
  "^ [$%~*.@:=\\#/-] | ^ (?:\\w++://|vmctl-) | \\$\\w | your | example | placeholder | xxx |"      \
  " \\.\\.\\. | \\*\\*\\* | change_?me | redacted | left-out | [_-]here$ |"                        \
  " (?-i: ^ [A-Z]++ (?:_[A-Z]++\\d?)++ $ ) | ^ [a-z_]++ (?:\\.[a-z_]\\w*+)++ $ |"                  \
  " ^ (?:true|false|null|none|undefined) $"

static const GRegex *
compile (GRegex **cache, const char *pattern)
{
  if (g_once_init_enter (cache))
    g_once_init_leave (
        cache,
        g_regex_new (pattern, G_REGEX_RAW | G_REGEX_EXTENDED | G_REGEX_CASELESS | G_REGEX_OPTIMIZE,
                     0, NULL));
  return *cache;
}

gboolean
vmctl_prose_names_a_secret (const char *name)
{
  static GRegex *strong;

  return g_regex_match (compile (&strong, STRONG "$"), name, 0, NULL);
}

static gboolean
has_group (const GMatchInfo *match, const char *name)
{
  int start = -1;

  return g_match_info_fetch_named_pos (match, name, &start, NULL) && start >= 0;
}

/* 2 for what a machine has made, 1 for what could be a person's password, and 0 for words. */
static int
rate (const char *value)
{
  gsize length = strlen (value);
  guint digits = 0;
  guint turns = 0; /* Between a digit and a letter, or from a small letter to a capital. */

  for (const char *at = value; *at != '\0'; at++)
    {
      digits += g_ascii_isdigit (*at);
      turns += g_ascii_isalnum (at[0]) && g_ascii_isalnum (at[1])
               && (g_ascii_isdigit (at[0]) != g_ascii_isdigit (at[1])
                   || (g_ascii_islower (at[0]) && g_ascii_isupper (at[1])));
    }
  if (length >= 16 && (digits >= 3 ? turns >= 2 : turns >= 7))
    return 2;
  return length >= 6 && digits > 0 && digits < length
         && (digits > 1 || !g_ascii_isalpha (value[length - 1]));
}

/* As in a shell's NAME=VALUE. */
static gboolean
is_variable (const GMatchInfo *match)
{
  const char *text = g_match_info_get_string (match);
  int start = 0;
  int end = 0;

  return g_match_info_fetch_named_pos (match, "assigns", &start, &end) && end == start + 1
         && text[start] == '=' && !g_ascii_islower (text[start - 1]);
}

static gboolean
is_secret (const GMatchInfo *match, const char *value, gboolean is_code)
{
  static GRegex *harmless;
  gboolean is_quoted = has_group (match, "quote");
  gboolean has_scheme = has_group (match, "scheme") || has_group (match, "scheme2");
  int rating = rate (value);

  if (g_regex_match (compile (&harmless, HARMLESS), value, 0, NULL))
    return FALSE;
  if (rating == 2 || !(has_scheme || has_group (match, "strong")))
    return rating == 2;
  if (is_code && !is_quoted && !has_scheme)
    return FALSE;
  if (rating == 1 || !has_group (match, "assigns"))
    return rating == 1;
  /* Plain words count only where nothing but the secret itself would stand. */
  return !vmctl_prose_names_a_secret (value)
         && ((is_variable (match) && strlen (value) >= 4)
             || (strlen (value) >= 12 && strchr (value, '/') == NULL
                 && (is_quoted || strchr (value, '-') != strrchr (value, '-'))));
}

static void
find_webhooks (const char *text, GArray *spans)
{
  static GRegex *webhook;
  g_autoptr (GMatchInfo) match = NULL;
  int start = 0;
  int end = 0;

  for (g_regex_match (compile (&webhook, WEBHOOK), text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    if (g_match_info_fetch_pos (match, 0, &start, &end))
      g_array_append_vals (spans, &(VmctlSpan){ (gsize) start, (gsize) end }, 1);
}

gboolean
vmctl_prose_find_tokens (VmctlFilter *filter, const char *bytes, gsize size, VmctlProseKind kind,
                         GArray *spans)
{
  static GRegex *named;
  /* Tokens are ASCII, so a copy with nothing else has them at the same offsets. */
  g_autofree char *text = g_malloc0 (size + 1);
  g_autoptr (GError) failure = NULL;

  for (gsize i = 0; i < size; i++)
    text[i] = (char) ((signed char) bytes[i] > 0 && bytes[i] != '\t' ? bytes[i] : ' ');
  if (kind != VMCTL_PROSE_OPAQUE)
    find_webhooks (text, spans);
  for (int at = 0; kind != VMCTL_PROSE_OPAQUE;)
    {
      g_autoptr (GMatchInfo) match = NULL;
      int end = 0;

      if (!g_regex_match_full (compile (&named, NAMED), text, (gssize) size, at, 0, &match,
                               &failure))
        break;
      /* A value that is no secret may be the name of the next, so the search goes on from it. */
      g_match_info_fetch_named_pos (match, "value", &at, &end);
      while (end > at + 1 && strchr (".:*", text[end - 1]) != NULL && text[end - 2] != '.'
             && !has_group (match, "quote"))
        end--;

      g_autofree char *value = g_strndup (text + at, (gsize) (end - at));

      if (is_secret (match, value, kind == VMCTL_PROSE_CODE))
        {
          g_array_append_vals (spans, &(VmctlSpan){ (gsize) at, (gsize) end }, 1);
          at = end;
        }
    }
  return failure == NULL
         && vmctl_filter_find (
             filter, kind == VMCTL_PROSE_OPAQUE ? VMCTL_FILTER_TOKENS : VMCTL_FILTER_SECRETS, text,
             size, spans);
}
