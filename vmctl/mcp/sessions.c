/* The VMs that the server has started. The server owns each session's command, so the sessions end
 * with the server, even if that is killed. */
#include "mcp/mcp.h"

#include "base/error.h"
#include "base/program.h"

/* How long a start waits for a place, since another VM may be just ending. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)

typedef struct
{
  Server *server;
  char *owner;
  VmctlProcess *process; /* NULL once it has ended. */
  guint users;
  gint64 last_used;
} Session;

struct Sessions
{
  GMutex mutex;
  GCond place_freed;
  GHashTable *by_id; /* Ended ones stay, for their diffs. */
  guint places_taken;
};

#define LOCK(server)                                                                               \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(server)->sessions->mutex)

Sessions *
sessions_new (void)
{
  Sessions *sessions = g_new0 (Sessions, 1);

  sessions->by_id = g_hash_table_new (g_str_hash, g_str_equal);
  return sessions;
}

VmctlOptions *
sessions_new_options (const char *agent)
{
  VmctlOptions *options = vmctl_options_new ();
  const GPtrArray *given = vmctl_command_line.options;

  vmctl_options_set_agent (options, agent);
  vmctl_options_set_command (options, VMCTL_ARGV ("sleep", "infinity"));
  for (guint i = 0; i < given->len; i += 2)
    vmctl_options_add (options, given->pdata[i], given->pdata[i + 1]);
  /* A client starts its servers in any folder, so the current one is not shared unasked. */
  if (!vmctl_command_line_has ("project"))
    vmctl_options_add (options, "share", "none");
  return options;
}

gboolean
sessions_take_place (Server *server, GError **error)
{
  LOCK (server);
  guint most = (guint) vmctl_command_line.mcp.max_sessions;
  gint64 deadline = g_get_monotonic_time () + PATIENCE;

  while (server->sessions->places_taken >= most
         && g_cond_wait_until (&server->sessions->place_freed, &server->sessions->mutex, deadline))
    ;

  if (server->sessions->places_taken >= most)
    return vmctl_fail (
        error, BUSY,
        "the user allows no more VMs at once than %u\nStop a session, or wait for a call to end.",
        most);
  server->sessions->places_taken++;
  return TRUE;
}

void
sessions_give_place (Server *server)
{
  LOCK (server);

  server->sessions->places_taken--;
  g_cond_broadcast (&server->sessions->place_freed);
}

static gpointer
await_end (gpointer data)
{
  Session *session = data;
  int status = 0;

  vmctl_process_wait (session->process, &status, NULL, NULL);
  g_mutex_lock (&session->server->sessions->mutex);
  g_clear_object (&session->process);
  g_mutex_unlock (&session->server->sessions->mutex);
  sessions_give_place (session->server);
  return NULL;
}

char *
sessions_start (const ToolUse *use, const char *agent, GError **error)
{
  if (!sessions_take_place (use->server, error))
    return NULL;

  g_autoptr (VmctlOptions) options = sessions_new_options (agent);
  VmctlProcess *process =
      vmctl_client_start (use->server->client, options, use->cancellable, error);

  if (process == NULL)
    {
      sessions_give_place (use->server);
      return NULL;
    }

  LOCK (use->server);
  const char *id = vmctl_process_get_session (process);
  Session *session = g_new (Session, 1);

  *session = (Session){ use->server, g_strdup (use->owner), process, 0, g_get_monotonic_time () };
  g_hash_table_insert (use->server->sessions->by_id, g_strdup (id), session);

  /* A cancelled call gets no response, so nobody would learn the session's id. */
  if (g_cancellable_is_cancelled (use->cancellable))
    vmctl_process_stop_session (process);
  g_thread_unref (g_thread_new ("session", await_end, session));
  return g_strdup (id);
}

gboolean
sessions_hold (const ToolUse *use, const char *id, GError **error)
{
  LOCK (use->server);
  Session *session = g_hash_table_lookup (use->server->sessions->by_id, id);

  if (session == NULL || !g_str_equal (session->owner, use->owner))
    return vmctl_fail (error, NOT_FOUND,
                       "you have no such session\nGive an id from start_session.");
  session->users++;
  return TRUE;
}

void
sessions_let_go (Server *server, const char *id)
{
  LOCK (server);
  Session *session = g_hash_table_lookup (server->sessions->by_id, id);

  session->users--;
  session->last_used = g_get_monotonic_time ();
}

static void
end_some (Server *server, const char *owner, gint64 idle_since)
{
  LOCK (server);
  g_autoptr (GList) sessions = g_hash_table_get_values (server->sessions->by_id);

  for (GList *each = sessions; each != NULL; each = each->next)
    {
      const Session *session = each->data;

      if (session->process != NULL && (owner == NULL || g_str_equal (owner, session->owner))
          && (idle_since == G_MAXINT64 || (session->users == 0 && session->last_used < idle_since)))
        vmctl_process_stop_session (session->process);
    }
}

void
sessions_end_owned (Server *server, const char *owner)
{
  end_some (server, owner, G_MAXINT64);
}

void
sessions_end_idle (Server *server)
{
  end_some (server, NULL, g_get_monotonic_time () - server->idle * G_USEC_PER_SEC);
}

void
sessions_await (Server *server)
{
  LOCK (server);

  while (server->sessions->places_taken > 0)
    g_cond_wait (&server->sessions->place_freed, &server->sessions->mutex);
}
