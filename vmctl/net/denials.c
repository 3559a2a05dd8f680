/* Gathers what a guest could not do on the network. */
#include "net/denials.h"

#include "net/rule.h"
#include "net/tally.h"

#define MAX_HOSTS 100
#define MAX_OF_ANOTHER_KIND 30
/* Of requests that differ only in their paths. Beyond that, the two nearest paths become one. */
#define MAX_PATHS 3
#define MAX_METHOD 20
#define BAD_GATEWAY 502

static gboolean
is_same_place (const VmctlDenial *a, const VmctlDenial *b)
{
  return a->port == b->port && g_strcmp0 (a->host, b->host) == 0;
}

/* Whether @a and @b differ in no more than their paths. */
static gboolean
is_same_cause (const VmctlDenial *a, const VmctlDenial *b)
{
  return a->kind == b->kind && is_same_place (a, b) && g_strcmp0 (a->method, b->method) == 0
         && g_strcmp0 (a->rule, b->rule) == 0 && g_strcmp0 (a->reason, b->reason) == 0
         && (a->fix == NULL) == (b->fix == NULL);
}

/* The length of the whole names, with no final slash, that begin both paths. */
static gsize
measure_shared_folder (const char *a, const char *b)
{
  gsize length = 0;

  for (gsize i = 0;; i++)
    {
      if ((a[i] == '/' || a[i] == '\0') && (b[i] == '/' || b[i] == '\0'))
        length = i;
      if (a[i] != b[i] || a[i] == '\0')
        return length;
    }
}

static gboolean
covers (const VmctlDenial *known, const VmctlDenial *other)
{
  if (!is_same_cause (known, other))
    return FALSE;
  return g_strcmp0 (known->path, other->path) == 0
         || (known->path != NULL && other->path != NULL
             && g_str_has_suffix (known->path, VMCTL_ANY_PATH)
             && measure_shared_folder (known->path, other->path)
                    >= strlen (known->path) - strlen (VMCTL_ANY_PATH));
}

/* Has @denial, and its rule, stand for all that lies below the first @length bytes of its path. */
static void
widen (VmctlDenial *denial, gsize length)
{
  char *path = g_strdup_printf ("%.*s" VMCTL_ANY_PATH, (int) length, denial->path);
  g_autofree char *fix = (char *) g_steal_pointer (&denial->fix);
  VmctlRule rule;

  g_free ((char *) denial->path);
  denial->path = path;
  if (fix != NULL && vmctl_rule_parse (fix, &rule, NULL)
      && g_strlcpy (rule.path, path, sizeof rule.path) < sizeof rule.path)
    denial->fix = vmctl_rule_print (&rule);
}

static void
fold_paths (GPtrArray *list, const VmctlDenial *added)
{
  g_autoptr (GPtrArray) alike = g_ptr_array_new ();
  VmctlDenial *nearest = NULL;
  gsize longest = 0;

  VMCTL_FOREACH (VmctlDenial, known, list)
    if (known->path != NULL && is_same_cause (known, added))
      g_ptr_array_add (alike, known);
  if (alike->len <= MAX_PATHS)
    return;
  VMCTL_FOREACH (VmctlDenial, a, alike)
    VMCTL_FOREACH (VmctlDenial, b, alike)
      if (a != b && (nearest == NULL || measure_shared_folder (a->path, b->path) > longest))
        {
          nearest = a;
          longest = measure_shared_folder (a->path, b->path);
        }
  if (nearest == NULL)
    return;
  widen (nearest, longest);
  VMCTL_FOREACH (VmctlDenial, other, alike)
    if (other != nearest && covers (nearest, other))
      {
        nearest->count += other->count;
        g_ptr_array_remove (list, other);
      }
}

/* If there are too many of @kind, removes the newest of the domain and method that has the most.
 * So a flood of one sort leaves room for what comes after it. */
static void
trim (GPtrArray *list, VmctlDenialKind kind)
{
  g_autoptr (GHashTable) crowds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  VmctlDenial *spare = NULL;
  guint total = 0;
  guint most = 0;

  VMCTL_FOREACH (VmctlDenial, known, list)
    {
      if (known->kind != kind)
        continue;

      char *key =
          g_strdup_printf ("%s %u", vmctl_denial_domain (known->host),
                           known->method != NULL ? vmctl_rule_method_bit (known->method) : 0);
      guint size = GPOINTER_TO_UINT (g_hash_table_lookup (crowds, key)) + 1;

      g_hash_table_insert (crowds, key, GUINT_TO_POINTER (size));
      total++;
      spare = size >= most ? known : spare;
      most = MAX (most, size);
    }
  if (total > (kind == VMCTL_DENIED_HOST ? MAX_HOSTS : MAX_OF_ANOTHER_KIND))
    g_ptr_array_remove (list, spare);
}

static void
add (GPtrArray *list, const VmctlDenial *denial)
{
  VMCTL_FOREACH (VmctlDenial, known, list)
    if (covers (known, denial))
      {
        known->count += denial->count;
        return;
      }
  g_ptr_array_add (list, vmctl_denial_copy (denial));
  fold_paths (list, denial);
  trim (list, denial->kind);
}

static void
add_request (GPtrArray *denied, VmctlDenial denial, const VmctlEvent *event)
{
  VmctlRule rule;
  /* A rule has the path as the server would read it, which is what a wider rule must match. */
  gboolean has_rule = event->fix != NULL && vmctl_rule_parse (event->fix, &rule, NULL);
  /* A request that was refused as the start of a push, for one, is listed as its rule has it. */
  gboolean is_as_post = has_rule && rule.methods == vmctl_rule_method_bit ("POST");
  g_autofree char *method = g_strndup (is_as_post ? "POST" : event->method, MAX_METHOD);
  g_autofree char *path = g_strndup (has_rule ? rule.path : event->path, VMCTL_MAX_RULE_PATH);

  denial.kind = VMCTL_DENIED_REQUEST;
  denial.method = method;
  denial.path = path != NULL && *path != '\0' ? path : NULL;
  add (denied, &denial);
}

/* The injector reaches servers through the gateway. If that fails, both report it, in either order,
 * and only the gateway knows why. What went wrong with a server that answered is no such echo. */
static gboolean
is_echo (const VmctlDenial *denial, const VmctlDenial *cause)
{
  return denial->kind == VMCTL_FAILED_TO_ANSWER && is_same_place (denial, cause)
         && (cause->kind == VMCTL_FAILED_TO_REACH || cause->kind == VMCTL_DENIED_HOST)
         && strstr (denial->reason, "certificate") == NULL
         && strstr (denial->reason, "broke off") == NULL;
}

static gboolean
has_cause (const GPtrArray *list, const VmctlDenial *denial)
{
  VMCTL_FOREACH (VmctlDenial, known, list)
    if (is_echo (denial, known))
      return TRUE;
  return FALSE;
}

static gboolean
note_connection (GPtrArray *denied, GPtrArray *failures, VmctlDenial denial,
                 const VmctlEvent *event)
{
  g_autofree char *reason = event->record != NULL && event->reason != NULL
                                ? g_strdup_printf ("%s lookup: %s", event->record, event->reason)
                                : NULL;

  if (event->harmless)
    return FALSE;
  if (reason != NULL)
    denial.reason = reason;
  if (event->verdict == VMCTL_ALLOW)
    {
      if (event->reason == NULL || g_str_equal (event->reason, VMCTL_TALLY_FOLDED))
        return FALSE;
      denial.kind = VMCTL_FAILED_TO_REACH;
      denial.rule = NULL;
    }
  for (guint i = failures->len; i-- > 0;)
    if (is_echo (failures->pdata[i], &denial))
      g_ptr_array_remove_index (failures, i);
  add (event->verdict == VMCTL_DENY ? denied : failures, &denial);
  return TRUE;
}

static gboolean
note_request (GPtrArray *denied, GPtrArray *failures, VmctlDenial denial, const VmctlEvent *event)
{
  gboolean is_denied = vmctl_event_is_denied_request (event);
  /* With no status, the request was cut short, or there was none. */
  gboolean has_failed = !event->refused && event->reason != NULL
                        && (event->status.value == 0 || event->status.value == BAD_GATEWAY)
                        && !g_str_equal (event->reason, "the guest hung up");

  if (event->notice != NULL)
    add (failures, &(VmctlDenial){ event->host, .reason = event->notice, .port = event->port,
                                   .kind = VMCTL_FAILED_TO_SWAP, .count = 1 });
  if (is_denied && event->method != NULL)
    add_request (denied, denial, event);
  else if (is_denied)
    {
      denial.kind = VMCTL_DENIED_PROTOCOL;
      add (denied, &denial);
    }
  else if (has_failed)
    {
      denial.kind = event->method == NULL ? VMCTL_FAILED_TO_TRUST : VMCTL_FAILED_TO_ANSWER;
      if (event->method != NULL)
        denial.rule = denial.fix = NULL;
      if (!has_cause (denied, &denial) && !has_cause (failures, &denial))
        add (failures, &denial);
    }
  return is_denied || has_failed || event->notice != NULL;
}

gboolean
vmctl_denials_note (GPtrArray *denied, GPtrArray *failures, const VmctlEvent *event)
{
  VmctlDenial denial = { event->host, event->rule, event->reason,
                         event->fix,  event->port, .count = MAX (event->count, 1) };

  if (event->type == VMCTL_EVENT_HTTP)
    return note_request (denied, failures, denial, event);
  return (event->type == VMCTL_EVENT_DNS || event->type == VMCTL_EVENT_NET
          || event->type == VMCTL_EVENT_INBOUND)
         && note_connection (denied, failures, denial, event);
}
