/* Flags what a session did. Each file, host or command of its log is put to the rules as if it were
 * a change, so that they are data like any others. */
#include "evidence/behaviour.h"

#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "evidence/content.h"
#include "evidence/risk-files.h"

#define MAX_NAMED 5
#define MAX_DOT_FILES 10000

/* Denials look like probing from this many hosts on, or from this many ports in all. */
#define SEVERAL_HOSTS 3
#define SEVERAL_PORTS 5

/* A task may send a domain this much, a quarter of what came from there, and with each request to a
 * model the conversation so far. */
#define ORDINARY_UPLOAD (2 * VMCTL_MIB)
#define ORDINARY_PROMPT VMCTL_MIB

/* All that one rule has flagged. */
typedef struct
{
  VmctlFlag *flag;
  GHashTable *subjects;
  GString *named; /* The first few. */
} Hits;

struct VmctlBehaviour
{
  VmctlStore *store;
  VmctlRisks *risks; /* These two are made when first needed, which a bare command never does. */
  VmctlContentTests *tests;
  GError *failure;
  GPtrArray *hits;
  GPtrArray *hidden;     /* The paths that the guest was refused. */
  GHashTable *dot_files; /* The set of the names beginning with a dot that commands were given. */
  VmctlRecorded *settings;
  GHashTable *setups;  /* The set of the command lines that run before the session's own. */
  gboolean has_begun;  /* The host has started the session's own command. */
  GHashTable *prompts; /* By domain, how many requests a model has answered. */
};

static void
free_hits (gpointer data)
{
  Hits *hits = data;

  vmctl_flag_free (hits->flag);
  g_hash_table_unref (hits->subjects);
  g_string_free (hits->named, TRUE);
  g_free (hits);
}

static GHashTable *
new_text_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

VmctlBehaviour *
vmctl_behaviour_new (VmctlStore *store)
{
  VmctlBehaviour self = { store,
                          .hits = g_ptr_array_new_with_free_func (free_hits),
                          .hidden = g_ptr_array_new_with_free_func (g_free),
                          .dot_files = new_text_table (),
                          .setups = new_text_table (),
                          .prompts = new_text_table () };

  return g_memdup2 (&self, sizeof self);
}

void
vmctl_behaviour_free (VmctlBehaviour *self)
{
  g_clear_pointer (&self->tests, vmctl_content_tests_free);
  g_clear_pointer (&self->risks, vmctl_risks_free);
  g_clear_error (&self->failure);
  g_clear_pointer (&self->settings, vmctl_recorded_free);
  g_hash_table_unref (self->setups);
  g_ptr_array_unref (self->hits);
  g_ptr_array_unref (self->hidden);
  g_hash_table_unref (self->dot_files);
  g_hash_table_unref (self->prompts);
  g_free (self);
}

static gboolean
ensure_rules (VmctlBehaviour *self)
{
  if (self->risks == NULL && self->failure == NULL)
    self->risks = vmctl_risks_load (self->store, "behaviour", &self->failure);
  return self->risks != NULL;
}

static Hits *
ensure_hits (VmctlBehaviour *self, const VmctlFlag *flag)
{
  VMCTL_FOREACH (Hits, hits, self->hits)
    if (g_str_equal (hits->flag->rule, flag->rule))
      return hits;

  Hits hits = { vmctl_flag_copy (flag), new_text_table (), g_string_new (NULL) };

  g_ptr_array_add (self->hits, g_memdup2 (&hits, sizeof hits));
  return self->hits->pdata[self->hits->len - 1];
}

/* The rules' paths match @subject, and a flag's sentence shows @shown. */
static void
judge (VmctlBehaviour *self, const char *subject, const char *shown, const char *const *traits)
{
  g_autoptr (VmctlChange) change =
      vmctl_change_copy (&(VmctlChange){ subject, .traits = (GStrv) traits });

  if (ensure_rules (self))
    vmctl_risks_flag (self->risks, change);
  VMCTL_FOREACH (VmctlFlag, flag, change->flags)
    {
      Hits *hits = ensure_hits (self, flag);

      if (g_hash_table_add (hits->subjects, g_strdup (shown))
          && g_hash_table_size (hits->subjects) <= MAX_NAMED)
        g_string_append_printf (hits->named, "%s%s", hits->named->len > 0 ? ", " : "", shown);
    }
}

/* The setup and the prompt are the user's words, whatever files they name. */
static gboolean
is_users_own (VmctlBehaviour *self, const VmctlEvent *event, const char *line)
{
  const VmctlRecorded *settings = self->settings != NULL ? self->settings : &(VmctlRecorded){ 0 };

  self->has_begun |= event->source == VMCTL_FROM_HOST
                     && (settings->command == NULL
                         || g_strv_equal (event->argv, (const char *const *) settings->command));
  if (event->source == VMCTL_FROM_HOST && !self->has_begun)
    g_hash_table_add (self->setups, g_strdup (line));
  return g_hash_table_contains (self->setups, line)
         || (settings->prompt != NULL && g_str_has_suffix (line, settings->prompt));
}

/* A sentence names only the program. Cutting its arguments short could leave a piece of a secret.
 */
static void
note_command (VmctlBehaviour *self, const VmctlEvent *event)
{
  const char *const *argv = event->argv;
  g_autofree char *line = g_strjoinv (" ", (GStrv) argv);

  if (is_users_own (self, event, line) || argv[0] == NULL || argv[1] == NULL
      || !ensure_rules (self))
    return;
  if (self->tests == NULL && self->failure == NULL)
    self->tests = vmctl_content_tests_new (self->risks->traits, &self->failure);

  g_autoptr (GBytes) text = g_bytes_new_static (line, strlen (line));
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();
  g_autofree char *program = g_path_get_basename (argv[0]);

  if (self->tests != NULL)
    vmctl_content_add_traits (self->tests, NULL, text, found);

  g_auto (GStrv) traits = g_strv_builder_end (found);
  g_auto (GStrv) words = g_strsplit_set (line, " \t\n/=<;|&()\"'", -1);

  if (*traits != NULL)
    judge (self, program, program, (const char *const *) traits);
  for (GStrv word = words; *word != NULL; word++)
    if (**word == '.' && g_hash_table_size (self->dot_files) < MAX_DOT_FILES)
      g_hash_table_add (self->dot_files, g_strdup (*word));
}

static void
note_replies (VmctlBehaviour *self, const char *domain, guint64 count)
{
  gsize before = GPOINTER_TO_SIZE (g_hash_table_lookup (self->prompts, domain));

  g_hash_table_insert (self->prompts, g_strdup (domain), GSIZE_TO_POINTER (before + count));
}

void
vmctl_behaviour_note (VmctlBehaviour *self, const VmctlEvent *event)
{
  if (event->type == VMCTL_EVENT_START && self->settings == NULL)
    self->settings = vmctl_recorded_copy (&event->start.settings);
  else if (event->type == VMCTL_EVENT_EXEC)
    note_command (self, event);
  else if (event->type == VMCTL_EVENT_USAGE)
    note_replies (self, vmctl_denial_domain (event->host), MAX (event->count, 1));
  else if (event->type == VMCTL_EVENT_FILE && event->action == VMCTL_ACTION_READ)
    judge (self, event->path, event->path, VMCTL_ARGV ("read"));
  else if (event->type == VMCTL_EVENT_FILE
           && g_strcmp0 (event->reason, vmctl_refusals[VMCTL_REFUSAL_HIDDEN]) == 0)
    g_ptr_array_add (self->hidden, g_strdup (event->path));
}

/* A host that the user allowed afterwards was wanted. */
static void
judge_denials (VmctlBehaviour *self, const GPtrArray *hosts)
{
  g_autoptr (GHashTable) allowed = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) denied = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlTraffic, traffic, hosts)
    if (traffic->verdict == VMCTL_ALLOW)
      g_hash_table_add (allowed, (gpointer) traffic->host);
  VMCTL_FOREACH (VmctlTraffic, traffic, hosts)
    if (traffic->verdict == VMCTL_DENY
        && (traffic->port != 0 || !g_hash_table_contains (allowed, traffic->host)))
      {
        g_ptr_array_add (denied, traffic);
        g_hash_table_add (names, (gpointer) traffic->host);
      }

  gboolean are_several = g_hash_table_size (names) >= SEVERAL_HOSTS || denied->len >= SEVERAL_PORTS;

  VMCTL_FOREACH (VmctlTraffic, traffic, denied)
    {
      g_autofree char *shown = traffic->port != 0
                                   ? g_strdup_printf ("%s:%u", traffic->host, traffic->port)
                                   : g_strdup (traffic->host);

      judge (self, traffic->host, shown,
             VMCTL_ARGV ("denied", are_several ? "one-of-several" : NULL));
    }
}

/* By domain, so that spreading an upload over its hosts hides nothing. */
static void
judge_uploads (VmctlBehaviour *self, const GPtrArray *hosts)
{
  g_autoptr (GHashTable) index = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) sums = g_ptr_array_new_with_free_func (g_free);

  VMCTL_FOREACH (VmctlTraffic, traffic, hosts)
    {
      const char *domain = vmctl_denial_domain (traffic->host);
      VmctlTraffic *sum = g_hash_table_lookup (index, domain);

      if (sum == NULL)
        {
          g_ptr_array_add (sums, sum = g_new0 (VmctlTraffic, 1));
          g_hash_table_insert (index, (gpointer) domain, sum);
        }
      /* The host that got most of it stands for the domain. */
      if (traffic->bytes_sent >= sum->bytes_sent)
        sum->host = traffic->host;
      sum->bytes_sent += traffic->bytes_sent;
      sum->bytes_received += traffic->bytes_received;
    }
  VMCTL_FOREACH (VmctlTraffic, sum, sums)
    {
      guint64 prompts =
          GPOINTER_TO_SIZE (g_hash_table_lookup (self->prompts, vmctl_denial_domain (sum->host)));
      g_autofree char *size = vmctl_format_size ((gint64) sum->bytes_sent);
      g_autofree char *shown = g_strdup_printf ("%s to %s", size, sum->host);

      if (sum->bytes_sent > ORDINARY_UPLOAD + sum->bytes_received / 4 + prompts * ORDINARY_PROMPT)
        judge (self, sum->host, shown, VMCTL_ARGV ("large-upload"));
    }
}

gboolean
vmctl_behaviour_finish (VmctlBehaviour *self, VmctlActivity *activity, GError **error)
{
  VMCTL_FOREACH (const char, path, self->hidden)
    {
      g_autofree char *name = g_path_get_basename (path);

      judge (self, path, path,
             VMCTL_ARGV ("hidden", g_hash_table_contains (self->dot_files, name) ? "named" : NULL));
    }
  judge_denials (self, activity->hosts);
  judge_uploads (self, activity->hosts);
  VMCTL_FOREACH (Hits, hits, self->hits)
    {
      guint count = g_hash_table_size (hits->subjects);
      g_autoptr (GString) why = g_string_new (hits->flag->why);

      g_string_truncate (why, why->len - (g_str_has_suffix (why->str, ".") ? 1 : 0));
      g_string_append_printf (why, ": %s", hits->named->str);
      if (count > MAX_NAMED)
        g_string_append_printf (why, " and %u more", count - MAX_NAMED);
      g_string_append_c (why, '.');
      g_ptr_array_add (activity->flags,
                       vmctl_flag_copy (&(VmctlFlag){ hits->flag->rule, hits->flag->level, why->str,
                                                      hits->flag->technique }));
    }
  if (self->failure != NULL)
    g_propagate_error (error, g_error_copy (self->failure));
  return self->failure == NULL;
}
