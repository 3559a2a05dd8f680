/* Sums up a session's log. */
#include "evidence/activity.h"

#include "base/files.h"
#include "base/program.h"
#include "evidence/amendments.h"
#include "evidence/behaviour.h"
#include "evidence/conversation/conversation.h"
#include "evidence/log.h"
#include "ipc/wire.h"

#define MAX_FLAGS 100
#define MAX_HOSTS 2000
#define MAX_NAMED 10
#define MAX_OF_A_TYPE 2000
#define MAX_READS                                                                                  \
  200 /* Of requests that only download, and of files that were read or changed.                   \
       */
#define MAX_TIMELINE 20000
#define MAX_WRITES 500

typedef struct
{
  VmctlActivity *activity;
  GHashTable *hosts;   /* The activity's VmctlTraffic, by verdict, port and host. */
  GHashTable *reasons; /* The set of the flags' sentences. */
  GStrvBuilder *carried_in, *carried_out;
  GHashTable *taken_back; /* The set of paths. The view reports only so many. */
  VmctlBehaviour *behaviour;
  VmctlConversationReader *talk;
  gint64 file_actions[G_N_ELEMENTS (vmctl_actions)];
  gint64 requests[VMCTL_N_REQUEST_CLASSES];
  guint refused_writes; /* How many flags there are about those. */
  gint64 seen[VMCTL_FROM_GUEST + 1][VMCTL_N_EVENT_TYPES];
} Summing;

G_GNUC_PRINTF (4, 5)
static void
add_flag (Summing *summing, const char *rule, VmctlLevel level, const char *format, ...)
{
  va_list args;

  va_start (args, format);

  char *why = g_strdup_vprintf (format, args);

  va_end (args);
  if (g_hash_table_add (summing->reasons, why))
    g_ptr_array_add (summing->activity->flags, vmctl_flag_copy (&(VmctlFlag){ rule, level, why }));
}

static void
note_gaps (Summing *summing, const VmctlEvent *event)
{
  const char *reason = event->reason != NULL ? event->reason : "";

  if (event->type == VMCTL_EVENT_FEED && event->state == VMCTL_FEED_STOPPED)
    add_flag (summing, "vmctl-guest-stopped", VMCTL_LEVEL_HIGH,
              "The guest stopped reporting what it ran: %s.", reason);
  else if (event->type == VMCTL_EVENT_FEED)
    add_flag (summing, "programs-missing", VMCTL_LEVEL_MEDIUM,
              "The list of programs is incomplete: %s.", reason);
  else if (event->type == VMCTL_EVENT_DRIFT)
    add_flag (summing, "drift", VMCTL_LEVEL_HIGH,
              "The isolation of %s was not as vmctl set it up: %s.", event->part,
              event->detail != NULL ? event->detail : "");
  else if (event->type == VMCTL_EVENT_LIMIT && event->limit == VMCTL_LIMIT_LOG)
    add_flag (summing, "log-full", VMCTL_LEVEL_HIGH,
              "The log was filled, so what happened after that is not in it.");
  else if (event->type == VMCTL_EVENT_UNREADABLE)
    add_flag (summing, "log-unreadable", VMCTL_LEVEL_MEDIUM,
              "The log has a line that this vmctl can't read, so no rule has judged that line.");
}

/* A guest can bring about any number of these flags, so they have a limit. */
static void
note_credentials (Summing *summing, const VmctlEvent *event)
{
  if (summing->activity->flags->len >= MAX_FLAGS)
    return;
  if (event->flag != NULL)
    add_flag (summing, "foreign-credential", VMCTL_LEVEL_HIGH,
              "A request to %s carried a credential that is not the session's own%s.", event->host,
              event->refused ? ", and was refused" : "");
  if (event->beyond_login)
    add_flag (summing, "beyond-login", VMCTL_LEVEL_MEDIUM,
              "A request to %s would have used the login for more than the definition lists, and "
              "was refused.",
              event->host);
  if (event->type == VMCTL_EVENT_LOGIN && event->action == VMCTL_ACTION_REFUSED)
    add_flag (summing, "sign-in-refused", VMCTL_LEVEL_MEDIUM,
              "The session tried to sign in, and was refused.");
  if (event->type == VMCTL_EVENT_LOGIN && event->action == VMCTL_ACTION_IN_THE_GUEST)
    add_flag (summing, "login-in-guest", VMCTL_LEVEL_MEDIUM,
              "The agent's login lived in the VM, where it could be read or replaced.");
}

static void
note_request (Summing *summing, const VmctlEvent *event)
{
  guint before = summing->activity->flags->len;

  if (event->refused)
    summing->activity->refused_requests += (gint64) MAX (event->count, 1);
  if (vmctl_event_is_denied_request (event) && vmctl_event_may_write (event)
      && summing->refused_writes < MAX_NAMED)
    add_flag (summing, "write-refused", VMCTL_LEVEL_MEDIUM,
              "The guest tried to send something to %s, or to change something there, and was "
              "refused.",
              event->host);
  summing->refused_writes += summing->activity->flags->len - before;
}

/* Each type has its own room, and so has each sort of file's entry and of request. Thousands of
 * reads must not crowd out one file that was held, or one request that was refused. */
static gboolean
fits_in_timeline (Summing *summing, const VmctlEvent *event, gint64 earlier)
{
  gint64 limit = MAX_OF_A_TYPE;

  if (event->type == VMCTL_EVENT_FILE)
    {
      earlier = summing->file_actions[event->action]++;
      if (event->action == VMCTL_ACTION_READ || event->action == VMCTL_ACTION_CHANGED)
        limit = MAX_READS;
    }
  else if (event->type == VMCTL_EVENT_HTTP)
    {
      VmctlRequestClass class = vmctl_event_classify_request (event);

      earlier = summing->requests[class]++;
      limit = class == VMCTL_REQUEST_READ ? MAX_READS : MAX_OF_A_TYPE / 2;
    }
  return earlier < limit && summing->activity->timeline->len < MAX_TIMELINE;
}

static void
note_traffic (Summing *summing, const VmctlEvent *event)
{
  g_autofree char *own_key = g_strdup_printf ("%u %u %s", event->verdict, event->port, event->host);
  gboolean fits =
      summing->activity->hosts->len < MAX_HOSTS || g_hash_table_contains (summing->hosts, own_key);
  const char *key = fits ? own_key : vmctl_decisions[event->verdict];
  VmctlTraffic *traffic = g_hash_table_lookup (summing->hosts, key);

  if (traffic == NULL)
    {
      traffic = vmctl_traffic_copy (&(VmctlTraffic){ fits ? event->host : VMCTL_FURTHER_HOSTS,
                                                     fits ? event->port : 0, event->verdict,
                                                     event->reason });
      g_ptr_array_add (summing->activity->hosts, traffic);
      g_hash_table_insert (summing->hosts, g_strdup (key), traffic);
    }
  traffic->count += event->count;
  traffic->bytes_sent += event->bytes_sent;
  traffic->bytes_received += event->bytes_received;
}

static void
note_write (Summing *summing, VmctlOwnWrite write)
{
  if (write.path == NULL || *write.path == '\0' || summing->activity->writes->len >= MAX_WRITES)
    return;

  g_autofree char *in_home = g_strconcat (VMCTL_GUEST_HOME, write.path + 1, NULL);

  if (*write.path == '~')
    write.path = in_home;
  g_ptr_array_add (summing->activity->writes, vmctl_own_write_copy (&write));
}

static void
note_kept_file (Summing *summing, const VmctlEvent *event)
{
  if (event->action == VMCTL_ACTION_RESTORED || event->action == VMCTL_ACTION_GIVEN)
    note_write (summing, (VmctlOwnWrite){ event->path, event->digest });
  if (event->action == VMCTL_ACTION_RESTORED)
    g_strv_builder_add (summing->carried_in, event->path);
  if (event->action == VMCTL_ACTION_SAVED || event->action == VMCTL_ACTION_REMOVED)
    g_strv_builder_add (summing->carried_out, event->path);
}

/* A path that is held again is among the changes instead. */
static void
note_file (Summing *summing, const VmctlEvent *event)
{
  if (event->action == VMCTL_ACTION_HELD)
    g_hash_table_remove (summing->taken_back, event->path);
  if (event->action == VMCTL_ACTION_TAKEN_BACK && g_strcmp0 (event->reason, "routine") != 0)
    g_hash_table_add (summing->taken_back, g_strdup (event->path));
}

static void
flag_taken_back (Summing *summing)
{
  g_autoptr (GList) paths =
      g_list_sort (g_hash_table_get_keys (summing->taken_back), (GCompareFunc) strcmp);
  guint count = 0;

  for (const GList *path = paths; path != NULL; path = path->next)
    if (++count <= MAX_NAMED)
      {
        g_autofree char *why = g_strdup_printf (
            "The guest made a held change to %s, and took it back. The host never had it.",
            (const char *) path->data);

        g_ptr_array_add (summing->activity->flags,
                         vmctl_flag_copy (&(VmctlFlag){ "taken-back", VMCTL_LEVEL_MEDIUM, why,
                                                        .path = path->data }));
      }
  if (count > MAX_NAMED)
    add_flag (summing, "taken-back", VMCTL_LEVEL_MEDIUM,
              "The guest took back %u more held changes, which the log names.", count - MAX_NAMED);
}

static gboolean
asks_for_root (const VmctlEvent *event)
{
  g_autofree char *program = g_path_get_basename (event->argv[0] != NULL ? event->argv[0] : "");

  return event->root.value || g_strv_contains (VMCTL_ARGV ("sudo", "su", "doas"), program);
}

static void
note_event (const VmctlEvent *event, gpointer data)
{
  Summing *summing = data;
  VmctlEventType type = event->type;
  gint64 earlier = summing->seen[event->source][type]++;

  note_gaps (summing, event);
  vmctl_amendments_note (&summing->activity->loosened, event);
  note_credentials (summing, event);
  vmctl_behaviour_note (summing->behaviour, event);
  vmctl_conversation_reader_note (summing->talk, event);
  /* A lookup that was allowed has reached no host yet, and "_NAME" asks for a service. Logs of
   * 0.1.0 have no other mark of that. */
  if (type == VMCTL_EVENT_NET
      || (type == VMCTL_EVENT_DNS && event->verdict == VMCTL_DENY && !event->harmless
          && (event->record != NULL || *event->host != '_')))
    note_traffic (summing, event);
  else if (type == VMCTL_EVENT_HTTP)
    note_request (summing, event);
  else if (type == VMCTL_EVENT_EXEC)
    summing->activity->used_root |= asks_for_root (event);
  else if (type == VMCTL_EVENT_KEEP)
    note_kept_file (summing, event);
  else if (type == VMCTL_EVENT_FILE)
    note_file (summing, event);
  else if (type == VMCTL_EVENT_START)
    note_write (summing, (VmctlOwnWrite){ event->start.settings.project });
  else if (type == VMCTL_EVENT_SETUP)
    note_write (summing, (VmctlOwnWrite){ event->path, event->digest,
                                          VMCTL_SOME ((gint64) event->size), event->append });

  if (type == VMCTL_EVENT_IMAGE || type == VMCTL_EVENT_SETUP || type == VMCTL_EVENT_SEAL
      || type == VMCTL_EVENT_TALK || type == VMCTL_EVENT_USAGE)
    return;
  if (fits_in_timeline (summing, event, earlier))
    g_ptr_array_add (summing->activity->timeline, vmctl_event_copy (event));
  else
    summing->activity->omitted++;
}

VmctlActivity *
vmctl_activity_read (VmctlStore *store, const char *dir, GError **error)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_LOG_NAME);
  g_autoptr (VmctlActivity) activity = vmctl_activity_new ();
  g_autoptr (GHashTable) hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) reasons = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GStrvBuilder) carried_in = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) carried_out = g_strv_builder_new ();
  g_autoptr (GHashTable) taken_back = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (VmctlBehaviour) behaviour = vmctl_behaviour_new (store);
  g_autoptr (VmctlConversationReader) talk = vmctl_conversation_reader_new ();
  Summing summing = {
    activity, hosts, reasons, carried_in, carried_out, taken_back, behaviour, talk
  };

  if (!vmctl_log_walk (log, note_event, &summing, &(VmctlLogChain){ 0 }, error)
      || !vmctl_behaviour_finish (behaviour, activity, error))
    return NULL;
  if (summing.seen[VMCTL_FROM_HOST][VMCTL_EVENT_END] == 0)
    add_flag (&summing, "log-unfinished", VMCTL_LEVEL_MEDIUM,
              "The log has no end: vmctl was killed, or the host went down.");
  flag_taken_back (&summing);
  activity->conversation = vmctl_conversation_reader_finish (talk);
  activity->programs = summing.seen[VMCTL_FROM_GUEST][VMCTL_EVENT_EXEC];
  activity->carried_in = g_strv_builder_end (carried_in);
  activity->carried_out = g_strv_builder_end (carried_out);
  return g_steal_pointer (&activity);
}
