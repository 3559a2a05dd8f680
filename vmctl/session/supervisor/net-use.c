/* Puts what the gateway and the injector report into the log and the record. */
#include "session/supervisor/net-use.h"

#include "net/denials.h"
#include "net/tally.h"
#include "session/supervisor/talk-use.h"

/* Each class of request has this much of the log, and a quarter of that for one host. Beyond it,
 * requests are only counted. All classes together leave most of VMCTL_LOG_LIMIT to other entries.
 */
#define CLASS_ROOM (20 << 20)
#define HOST_ROOM (CLASS_ROOM / 4)
/* Room comes back, so that a flood doesn't blind the log for the rest of a long session. */
#define BYTES_REGAINED_A_SECOND 50
/* The guest chooses a header's name, and so could fill the record's warnings with these. */
#define MAX_CREDENTIAL_WARNINGS 5

typedef struct
{
  gint64 spent;
  gint64 updated;
} Room;

struct NetUse
{
  Ledger *ledger;
  TalkUse *talk;
  VmctlTally *counted;
  Room classes[VMCTL_N_REQUEST_CLASSES];
  GHashTable *hosts; /* A Room for each class and host. The classes' room bounds their number. */
  GHashTable *credentials; /* The set of the warnings about those. */
};

static void
log_count (const VmctlEvent *event, gpointer ledger)
{
  vmctl_log_write (((Ledger *) ledger)->log, event);
}

NetUse *
net_use_new (Ledger *ledger)
{
  NetUse *use = g_new0 (NetUse, 1);

  use->ledger = ledger;
  use->talk = talk_use_new (ledger);
  use->counted = vmctl_tally_new (log_count, ledger, TRUE);
  use->hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  use->credentials = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  ledger->record.denied = vmctl_list_new (&vmctl_denial_type);
  ledger->record.failures = vmctl_list_new (&vmctl_denial_type);
  return use;
}

void
net_use_free (NetUse *use)
{
  talk_use_free (use->talk);
  vmctl_tally_free (use->counted);
  g_hash_table_unref (use->hosts);
  g_hash_table_unref (use->credentials);
  g_free (use);
}

void
net_use_keep_words (NetUse *use, VmctlStore *store)
{
  talk_use_keep_words (use->talk, store);
}

void
net_use_flush (NetUse *use)
{
  talk_use_flush (use->talk);
  vmctl_tally_flush (use->counted);
}

static gboolean
has_room (Room *room, gint64 limit)
{
  gint64 now = g_get_monotonic_time () / G_USEC_PER_SEC;

  *room = (Room){ MAX (0, room->spent - (now - room->updated) * BYTES_REGAINED_A_SECOND), now };
  return room->spent < limit;
}

/* Gives FALSE if there is no room for the request. */
static gboolean
log_request (NetUse *use, const VmctlEvent *event)
{
  VmctlRequestClass class = vmctl_event_classify_request (event);
  VmctlLog *log = use->ledger->log;

  if (!has_room (&use->classes[class], CLASS_ROOM))
    return FALSE;

  g_autofree char *key = g_strdup_printf ("%u %s", class, event->host);
  Room *own = g_hash_table_lookup (use->hosts, key);
  gint64 before = log->room;

  if (own == NULL)
    {
      own = g_new0 (Room, 1);
      g_hash_table_insert (use->hosts, g_steal_pointer (&key), own);
    }
  if (!has_room (own, HOST_ROOM))
    return FALSE;
  vmctl_log_write (log, event);
  own->spent += before - log->room;
  use->classes[class].spent += before - log->room;
  return TRUE;
}

static void
count_request (NetUse *use, const VmctlEvent *event)
{
  VmctlEvent counted = *event;

  counted.path = counted.fix = counted.since = NULL;
  counted.count = 1;
  /* The tally keeps the budgets of the two verdicts apart. */
  counted.verdict = event->refused ? VMCTL_DENY : VMCTL_ALLOW;
  vmctl_tally_add (use->counted, &counted);
  ledger_warn (use->ledger, "there were too many requests to log each; the log counts the rest by "
                            "host and method, without their paths");
}

static void
warn_of_credential (NetUse *use, const VmctlEvent *event)
{
  if (g_hash_table_size (use->credentials) >= MAX_CREDENTIAL_WARNINGS)
    return;

  char *text =
      g_strdup_printf ("a request to %s carried %s%s; `vmctl session log --type http` lists them",
                       event->host, event->flag, event->refused ? ", and was refused" : "");

  ledger_warn (use->ledger, "%s", text);
  g_hash_table_add (use->credentials, text);
}

void
net_use_note (NetUse *use, const VmctlEvent *event)
{
  Ledger *ledger = use->ledger;

  if (event->type == VMCTL_EVENT_TALK || event->type == VMCTL_EVENT_USAGE)
    talk_use_note (use->talk, event);
  else if (event->type != VMCTL_EVENT_HTTP)
    vmctl_log_write (ledger->log, event);
  else if (!log_request (use, event))
    count_request (use, event);
  if (vmctl_denials_note (ledger->record.denied, ledger->record.failures, event))
    ledger_save_soon (ledger);
  if (event->type == VMCTL_EVENT_LIMIT)
    ledger_warn (ledger,
                 "the session used up its --net-quota, and could reach nothing from then on");
  if (event->flag != NULL)
    warn_of_credential (use, event);
}
