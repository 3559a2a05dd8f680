/* The words for what a guest could not do on the network. */
#include "model/denial.h"

#include "base/program.h"
#include "base/text.h"

/* More similar entries than this share a sentence, which names this many. */
#define MAX_NAMED 3
/* For each kind, so that no kind crowds out another. */
#define MAX_SENTENCES 12
#define MAX_SHOWN_PATH 120

/* Sets of kinds. */
#define DENIED (1 << VMCTL_DENIED_HOST | 1 << VMCTL_DENIED_REQUEST | 1 << VMCTL_DENIED_PROTOCOL)
#define FAILED (1 << VMCTL_FAILED_TO_REACH | 1 << VMCTL_FAILED_TO_ANSWER)

typedef struct
{
  const char *before, *after;
} Advice;

gboolean
vmctl_method_may_write (const char *method)
{
  static const char *const reads[] = { "GET", "HEAD", "OPTIONS", NULL };

  return method != NULL && !g_strv_contains (reads, method);
}

/* The start of the label that precedes @label in @host. */
static const char *
label_before (const char *host, const char *label)
{
  const char *dot = label > host ? memrchr (host, '.', (gsize) (label - host - 1)) : NULL;

  return dot != NULL ? dot + 1 : host;
}

const char *
vmctl_denial_domain (const char *host)
{
  const char *last = label_before (host, host + strlen (host) + 1);
  const char *domain = label_before (host, last);
  gboolean is_suffix = strlen (last) == 2 && strlen (domain) <= strlen ("com.au");

  if (g_ascii_isdigit (*last) || strchr (host, ':') != NULL)
    return host;
  return is_suffix ? label_before (host, domain) : domain;
}

/* The guest may have chosen a rule's path, and people paste the rule into a shell. */
static char *
quote (const char *rule)
{
  return vmctl_text_join_words (VMCTL_ARGV (rule));
}

/* What to do where no rule helps. Most of these reasons are GLib's or the C library's, so they are
 * told apart by their words. The first row that matches counts. */
static const char *
find_remedy (const VmctlDenial *denial)
{
  static const struct
  {
    guint kinds;
    const char *pattern, *remedy;
  } rows[] = {
    { FAILED, "client's certificate",
      "to avoid inspection, allow the host by its name alone, and give it no secret" },
    { FAILED, "trust its certificate",
      "if a CA of your own signs that server, name the CA's file in SSL_CERT_FILE" },
    { FAILED, "proxy|socks",
      "check https_proxy, http_proxy and no_proxy, and that your proxy lets that through" },
    { FAILED, "not resolve|resolver", "check the name, and this computer's network or VPN" },
    { FAILED, "connection refused", "check that the server runs, and on that port" },
    { FAILED, "timed out|unreachable|no route",
      "check this computer's network, and set https_proxy if it needs a proxy" },
    { FAILED | DENIED, "descriptors|too many (conn|req|look)|one of too many",
      "have the program do less at once" },
    { DENIED, "another host", "a client must ask for the host that it connected to" },
    { DENIED, "only TCP", "no rule allows that, so have the program use TCP" },
    { DENIED, "can't be read|too long to check", "no rule allows what vmctl can't check" },
    { DENIED, "servers differ|some servers", "only a rule for the whole host allows that" },
    { 1 << VMCTL_FAILED_TO_TRUST, "secret",
      "have the client trust the guest's /etc/ssl/certs/ca-certificates.crt" },
  };

  for (gsize i = 0; denial->reason != NULL && i < G_N_ELEMENTS (rows); i++)
    if ((rows[i].kinds & 1U << denial->kind) != 0
        && g_regex_match_simple (rows[i].pattern, denial->reason, G_REGEX_CASELESS | G_REGEX_RAW,
                                 0))
      return rows[i].remedy;
  return NULL;
}

static const char *
host_of (const VmctlDenial *denial)
{
  return denial->host != NULL ? denial->host : "?";
}

static gboolean
are_both (const char *a, const char *b)
{
  return a != NULL && g_strcmp0 (a, b) == 0;
}

static gboolean
are_similar (const VmctlDenial *a, const VmctlDenial *b)
{
  if (a->kind != b->kind || g_strcmp0 (a->method, b->method) != 0)
    return FALSE;
  if (a->rule != NULL || b->rule != NULL)
    return are_both (a->rule, b->rule);
  if (are_both (a->fix, b->fix))
    return TRUE;
  if (g_str_equal (vmctl_denial_domain (host_of (a)), vmctl_denial_domain (host_of (b)))
      && (a->fix != NULL || b->fix != NULL))
    return g_strcmp0 (a->reason, b->reason) == 0 || host_of (a)[0] == '*' || host_of (b)[0] == '*';
  return a->fix == NULL && b->fix == NULL
         && (are_both (a->reason, b->reason) || are_both (find_remedy (a), find_remedy (b)));
}

/* "*.DOMAIN[:PORT]" for the longest domain above all of @group, if that would allow them all. */
static char *
find_wildcard (const GPtrArray *group)
{
  const VmctlDenial *first = group->pdata[0];
  const char *host = host_of (first);
  const char *suffix = strchr (host, '.');

  if (first->fix == NULL || !g_str_has_prefix (first->fix, host))
    return NULL;

  const char *port = first->fix + strlen (host);

  VMCTL_FOREACH (VmctlDenial, denial, group)
    {
      g_autofree char *own_fix = g_strconcat (host_of (denial), port, NULL);

      /* The log's own entry for too many hosts has no rule, and no telling where they lay. */
      if (denial->fix == NULL)
        continue;
      if (!g_str_equal (denial->fix, own_fix))
        return NULL;
      while (suffix != NULL && !g_str_has_suffix (host_of (denial), suffix))
        suffix = strchr (suffix + 1, '.');
    }
  return suffix != NULL && suffix < vmctl_denial_domain (host)
             ? g_strconcat ("*", suffix, port, NULL)
             : NULL;
}

static void
add_destination (GString *line, const VmctlDenial *denial)
{
  const char *host = host_of (denial);
  gboolean has_port = denial->port != 0 && (denial->method == NULL || denial->port != 443);

  if (denial->method != NULL)
    g_string_append_printf (line, "%s ", denial->method);
  g_string_append_printf (line, has_port && strchr (host, ':') != NULL ? "[%s]" : "%s", host);
  if (has_port)
    g_string_append_printf (line, ":%u", denial->port);
  if (denial->path != NULL)
    g_string_append_printf (line, "%s%.*s%s", *denial->path == '/' ? "" : " ", MAX_SHOWN_PATH,
                            denial->path, strlen (denial->path) > MAX_SHOWN_PATH ? "..." : "");
}

/* Leaves out what the rest of the sentence says already. */
static void
add_reason (GString *line, const VmctlDenial *denial)
{
  g_autoptr (GRegex) needless =
      g_regex_new ("(^|, and )(no rule allows|a rule denies) it$|[. ]+$", G_REGEX_RAW, 0, NULL);
  g_autofree char *reason = g_regex_replace_literal (needless, denial->reason, -1, 0, "", 0, NULL);

  if (*reason != '\0')
    g_string_append_printf (line, denial->kind < VMCTL_FAILED_TO_REACH ? " (%s)" : ": %s", reason);
}

static void
add_subject (GString *line, const GPtrArray *group)
{
  static const char *const verbs[] = {
    [VMCTL_DENIED_HOST] = "denied",
    [VMCTL_DENIED_REQUEST] = "denied",
    [VMCTL_DENIED_PROTOCOL] = "denied",
    [VMCTL_FAILED_TO_REACH] = "could not reach",
    [VMCTL_FAILED_TO_ANSWER] = "got no full answer from",
    [VMCTL_FAILED_TO_TRUST] = "could not inspect",
    [VMCTL_FAILED_TO_SWAP] = "a key was not put into a request to",
  };
  const VmctlDenial *first = group->pdata[0];
  gboolean was_cut = first->kind == VMCTL_FAILED_TO_REACH && first->reason != NULL
                     && g_str_has_prefix (first->reason, "it was cut");

  g_string_append (line, was_cut ? "lost a connection to" : verbs[first->kind]);
  for (guint i = 0; i < MIN (group->len, MAX_NAMED); i++)
    add_destination (g_string_append (line, i > 0 ? ", " : " "), group->pdata[i]);
  if (group->len > MAX_NAMED)
    g_string_append (line, " and more");
  if (group->len == 1 && first->kind == VMCTL_DENIED_REQUEST && first->count > 1)
    g_string_append_printf (line, ", %" G_GUINT64_FORMAT " times", first->count);
}

static void
add_fix (GString *line, const GPtrArray *group, const Advice *advice)
{
  const VmctlDenial *first = group->pdata[0];
  gboolean is_shared = TRUE;
  gboolean ends_inspection =
      first->kind == VMCTL_DENIED_PROTOCOL || first->kind == VMCTL_FAILED_TO_TRUST;

  VMCTL_FOREACH (VmctlDenial, denial, group)
    is_shared &= are_both (denial->fix, first->fix);

  g_autofree char *fix = is_shared ? g_strdup (first->fix) : find_wildcard (group);
  g_autofree char *word = quote (fix != NULL ? fix : first->fix);

  g_string_append_printf (line, "; to %s: %s%s%s",
                          ends_inspection  ? "avoid inspection, and so allow uploads there too"
                          : fix == NULL    ? "allow the first"
                          : group->len > 1 ? "allow them"
                                           : "allow it",
                          advice->before, word, advice->after);
}

static char *
describe_group (const GPtrArray *group, const Advice *advice)
{
  const VmctlDenial *first = group->pdata[0];
  const char *remedy = first->fix == NULL ? find_remedy (first) : NULL;
  gboolean rule_inspects =
      first->kind == VMCTL_DENIED_PROTOCOL || first->kind == VMCTL_FAILED_TO_TRUST;
  g_autofree char *rule = first->rule != NULL ? quote (first->rule) : NULL;
  GString *line = g_string_new (NULL);

  add_subject (line, group);
  if (rule != NULL && !rule_inspects)
    g_string_append_printf (line, " by the rule %s", rule);
  if (first->reason != NULL)
    add_reason (line, first);
  if (rule != NULL && rule_inspects)
    g_string_append_printf (line, "; to avoid inspection, do without --deny %s", rule);
  else if (first->fix != NULL && advice->before != NULL)
    add_fix (line, group, advice);
  else if (remedy != NULL)
    g_string_append_printf (line, "; %s", remedy);
  return g_string_free (line, FALSE);
}

/* Takes the first of @rest out of it, with those that are like the first if they are many. */
static GPtrArray *
take_group (GPtrArray *rest)
{
  GPtrArray *group = g_ptr_array_new ();

  g_ptr_array_add (group, g_ptr_array_remove_index (rest, 0));
  VMCTL_FOREACH (VmctlDenial, denial, rest)
    if (are_similar (group->pdata[0], denial))
      g_ptr_array_add (group, denial);
  if (group->len <= MAX_NAMED)
    g_ptr_array_set_size (group, 1);
  VMCTL_FOREACH (VmctlDenial, denial, group)
    g_ptr_array_remove (rest, denial);
  return group;
}

static void
describe_kind (GStrvBuilder *lines, const GPtrArray *list, VmctlDenialKind kind,
               const Advice *advice)
{
  g_autoptr (GPtrArray) rest = g_ptr_array_new ();

  /* Writes first, since they matter most. */
  for (int writes = TRUE; list != NULL && writes >= FALSE; writes--)
    VMCTL_FOREACH (VmctlDenial, denial, list)
      if (denial->kind == kind && vmctl_method_may_write (denial->method) == writes)
        g_ptr_array_add (rest, denial);
  for (guint count = 0; rest->len > 0 && count < MAX_SENTENCES; count++)
    {
      g_autoptr (GPtrArray) group = take_group (rest);
      g_autofree char *line = describe_group (group, advice);

      g_strv_builder_add (lines, line);
    }
  if (rest->len == 0)
    return;

  g_autoptr (GString) line = g_string_new (NULL);

  add_subject (line, rest);
  g_strv_builder_add (lines, g_string_append (line, "; `vmctl session log` has the details")->str);
}

GStrv
vmctl_denials_describe (const GPtrArray *denied, const GPtrArray *failures, const char *before,
                        const char *after)
{
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();

  for (VmctlDenialKind kind = 0; vmctl_denial_kinds[kind] != NULL; kind++)
    describe_kind (lines, kind < VMCTL_FAILED_TO_REACH ? denied : failures, kind,
                   &(Advice){ before, after });
  return g_strv_builder_end (lines);
}
