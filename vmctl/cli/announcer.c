/* Tells of each denied host while a guest has the screen. */
#include "cli/announcer.h"

#include "base/program.h"
#include "base/text.h"
#include "model/event.h"

/* Without a limit, a guest could ring the bell for ever. */
#define MAX_HOSTS 20

typedef struct
{
  VmctlClient *client;
  char *session;
  GCancellable *over;
  Outlet *outlet;
  GHashTable *seen;
} Announcer;

/* A denial with no fix came from a rule of the user's, and so is no news. A fix that would end a
 * host's inspection allows more than was tried, which only the summary has room to explain. */
static void
on_entry (JsonObject *entry, gpointer data)
{
  const Announcer *announcer = data;
  g_autoptr (VmctlEvent) event = vmctl_event_from_json (entry, NULL);

  if (event == NULL || event->fix == NULL || g_hash_table_size (announcer->seen) >= MAX_HOSTS
      || (event->type == VMCTL_EVENT_HTTP && (event->method == NULL || !event->refused)))
    return;

  g_autofree char *fix = vmctl_text_printable (event->fix);
  g_autofree char *word = vmctl_text_join_words (VMCTL_ARGV (fix));
  /* A fix such as via:ADDRESS does not say what was denied. */
  g_autofree char *what = vmctl_text_printable (
      event->host != NULL && strstr (fix, event->host) == NULL ? event->host : fix);
  g_autofree char *text = g_strdup_printf (
      "vmctl denied %s; to allow it: vmctl session allow %s %s", what, announcer->session, word);
  /* Of a stream of requests to one host, only the first read and the first write are news. */
  char *key = event->method != NULL
                  ? g_strdup_printf ("%d %s", vmctl_event_may_write (event), event->host)
                  : g_strdup (fix);

  if (g_hash_table_add (announcer->seen, key))
    outlet_announce (announcer->outlet, text);
}

static gpointer
follow (gpointer data)
{
  g_autofree Announcer *announcer = data;

  vmctl_client_read_log (announcer->client, announcer->session, TRUE, on_entry, announcer,
                         announcer->over, NULL);
  g_object_unref (announcer->client);
  g_free (announcer->session);
  g_hash_table_unref (announcer->seen);
  return NULL;
}

void
announcer_start (VmctlClient *client, const char *session, GCancellable *over, Outlet *outlet)
{
  Announcer announcer = { g_object_ref (client), g_strdup (session), over, outlet,
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  g_thread_unref (g_thread_new ("announcer", follow, g_memdup2 (&announcer, sizeof announcer)));
}
