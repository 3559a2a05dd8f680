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

#define LOCK(server)                                                                               \
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(server)->mutex)

VmctlOptions *
sessions_new_options (const char *agent)
{
  VmctlOptions *options = flags_new_options ();

  vmctl_options_set_agent (options, agent);
  vmctl_options_set_command (options, VMCTL_ARGV ("sleep", "infinity"));
  /* A client starts its servers in any folder, so the current one is not shared unasked. */
  if (!flags_has_option ("project"))
    vmctl_options_add (options, "share", "none");
  return options;
}

gboolean
sessions_take_place (Server *server, GError **error)
{
  LOCK (server);
  guint most = (guint) given_flags.mcp.max_sessions;
  gint64 deadline = g_get_monotonic_time () + PATIENCE;

  while (server->places_taken >= most
         && g_cond_wait_until (&server->place_freed, &server->mutex, deadline))
    ;

  if (server->places_taken >= most)
    return vmctl_fail (
        error, BUSY,
        "the user allows no more VMs at once than %u\nStop a session, or wait for a call to end.",
        most);
  server->places_taken++;
  return TRUE;
}

void
sessions_give_place (Server *server)
{
  LOCK (server);

  server->places_taken--;
  g_cond_broadcast (&server->place_freed);
}

static gpointer
await_end (gpointer data)
{
  Session *session = data;
  int status = 0;

  vmctl_process_wait (session->process, &status, NULL, NULL);
  g_mutex_lock (&session->server->mutex);
  g_clear_object (&session->process);
  g_mutex_unlock (&session->server->mutex);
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
  g_hash_table_insert (use->server->sessions, g_strdup (id), session);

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
  Session *session = g_hash_table_lookup (use->server->sessions, id);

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
  Session *session = g_hash_table_lookup (server->sessions, id);

  session->users--;
  session->last_used = g_get_monotonic_time ();
}

void
sessions_end (Server *server, const char *owner, gboolean only_idle)
{
  LOCK (server);
  g_autoptr (GList) sessions = g_hash_table_get_values (server->sessions);
  gint64 idle_since = g_get_monotonic_time () - server->idle * G_USEC_PER_SEC;

  for (GList *each = sessions; each != NULL; each = each->next)
    {
      const Session *session = each->data;

      if (session->process != NULL && (owner == NULL || g_str_equal (owner, session->owner))
          && (!only_idle || (session->users == 0 && session->last_used < idle_since)))
        vmctl_process_stop_session (session->process);
    }
}

void
sessions_await (Server *server)
{
  LOCK (server);

  while (server->places_taken > 0)
    g_cond_wait (&server->place_freed, &server->mutex);
}
