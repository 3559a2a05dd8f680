/* Checks a request against the rules by method and path. A request must pass as each thing that a
 * server might take it for. */
#include "net/injector/finder.h"
#include "net/injector/injector.h"
#include "net/reading.h"
#include "net/url-path.h"

/* Frameworks take the method, and Google's servers any header, from these parameters. PHP drops the
 * spaces before a name, and ends it at a zero byte, which is a space here. */
#define REROUTING_PARAMETERS                                                                       \
  "(^|[&;])[ +]*"                                                                                  \
  "([_.]method|\\$?(x[-_.])?(http[-_.]?(method|headers)|method[-_.]override)[\\w.-]*)[[ =]"
#define GIT_REFS "/info/refs"
#define GIT_PUSH "git-receive-pack"

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Decides @call as if it had this @method and @path. @because says why it is taken so. */
static char *
check_as (Call *call, const char *method, const char *path, const char *because)
{
  const Route *route = call->route;
  VmctlHttpRequest request = { route->host, route->port, method, path, call->only_reads };
  VmctlVerdict verdict = vmctl_policy_decide_request (route->injector->rules, &request);
  gboolean is_itself = *because == '\0';

  if (verdict.needs_normal_path && is_itself)
    {
      g_autofree char *normal = vmctl_url_path_normalize (path);

      g_free (call->message->target);
      call->message->target =
          g_strconcat (normal, call->query != NULL ? "?" : "", call->query, NULL);
    }
  /* Beside a body, some servers take the query's fields too. */
  call->needs_body |= verdict.needs_body && is_itself && call->query == NULL;
  if (verdict.allowed || (call->needs_body && is_itself))
    return NULL;
  call->rule = g_strdup (verdict.rule);
  call->is_mandated = verdict.is_mandated;
  if (verdict.is_mandated)
    return g_strconcat (because, VMCTL_MANDATE_FORBIDS, NULL);
  call->fix = verdict.rule == NULL ? vmctl_policy_suggest_request (&request) : NULL;
  if (verdict.rule != NULL)
    return g_strconcat (because, "a rule denies it", NULL);
  return g_strconcat (because, verdict.is_ambiguous ? VMCTL_AMBIGUOUS_PATH : "no rule allows it",
                      NULL);
}

static char *
find_rerouting (const Call *call, const char *query)
{
  const char *method = call->asked->method;
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  if (method[strspn (method, G_CSET_A_2_Z "-")] != '\0')
    return g_strdup ("servers differ on a method that is not in capitals");
  soup_message_headers_iter_init (&iter, call->asked->fields);
  while (soup_message_headers_iter_next (&iter, &name, &value))
    if (field_reroutes (name))
      return g_strdup_printf ("some servers would take it for another request, by its header %.64s",
                              name);
  return *query != '\0' && matches (REROUTING_PARAMETERS, query)
             ? g_strdup ("some servers would take it for another request, by its query")
             : NULL;
}

/* A server that ignores the body of a GET reads that as the next request. */
static const char *
explain_why_it_posts (const Call *call, const char *query)
{
  if (call->message->upgrades)
    return "a WebSocket counts as a POST too, and ";
  if (!vmctl_method_only_reads (call->asked->method))
    return NULL;
  if (call->asked->length != 0)
    return "a request with a body counts as a POST too, and ";
  if (*query == '\0' || !matches ("\\bmutation\\b", query))
    return NULL;

  g_autofree char *path = vmctl_url_path_normalize (call->path);

  return path == NULL || vmctl_url_path_may_match ("/**/graphql", path)
             ? "a GraphQL mutation counts as a POST too, and "
             : NULL;
}

/* Git shows the text of a refusal only for this first request of a push. */
static char *
check_git_push (Call *call, const char *query)
{
  if (!g_str_has_suffix (call->path, GIT_REFS) || !g_str_equal (query, "service=" GIT_PUSH))
    return NULL;

  g_autofree char *path = g_strdup_printf (
      "%.*s/" GIT_PUSH, (int) (strlen (call->path) - strlen (GIT_REFS)), call->path);

  return check_as (call, "POST", path, "it begins a push, and ");
}

/* WebDAV's COPY and MOVE write to the path in a header. */
static char *
check_destination (Call *call)
{
  const char *method = call->asked->method;
  const char *url = soup_message_headers_get_list (call->asked->fields, "Destination");
  g_autofree char *path = NULL;

  if (url == NULL || (!g_str_equal (method, "COPY") && !g_str_equal (method, "MOVE")))
    return NULL;
  /* To nginx, what begins with two slashes is a path too, and names no host. */
  if (*url == '/')
    path = g_strdup (url);
  else
    g_uri_split (url, G_URI_FLAGS_ENCODED, NULL, NULL, NULL, NULL, &path, NULL, NULL, NULL);

  g_autofree char *normal = path != NULL ? vmctl_url_path_normalize (path) : NULL;

  return check_as (call, method, g_strcmp0 (normal, path) == 0 && path != NULL ? path : "",
                   "it writes to its Destination, and ");
}

char *
rules_check (Call *call)
{
  const Route *route = call->route;
  char *objection = check_as (call, call->asked->method, call->path, "");

  if (objection != NULL
      || !vmctl_policy_decide (route->injector->rules, route->host, route->port).is_inspected)
    return objection;

  const char *raw = call->query != NULL ? call->query : "";
  g_autofree char *query = query_unescape (raw, strlen (raw));
  const char *why_it_posts = explain_why_it_posts (call, query);

  /* Then no server can read what it leaves of the body as a further request. */
  call->message->is_last = call->asked->length != 0;
  objection = find_rerouting (call, query);
  if (objection == NULL && why_it_posts != NULL)
    objection = check_as (call, "POST", call->path, why_it_posts);
  if (objection == NULL)
    objection = check_git_push (call, query);
  return objection != NULL ? objection : check_destination (call);
}

char *
rules_check_body (Call *call, GBytes *body)
{
  const char *coding = soup_message_headers_get_list (call->asked->fields, "Content-Encoding");
  g_autofree char *path = vmctl_url_path_normalize (call->path);
  const char *type = coding == NULL || g_str_equal (coding, "gzip")
                         ? vmctl_reading_confirm (path, body, coding != NULL)
                         : NULL;

  call->needs_body = FALSE;
  call->only_reads = type != NULL;
  if (type != NULL)
    soup_message_headers_replace (call->message->fields, "Content-Type", type);
  return type != NULL ? rules_check (call)
                      : check_as (call, "POST", call->path, "its body may do more than read, and ");
}
