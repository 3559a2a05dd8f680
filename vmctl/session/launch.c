/* Starts a session. */
#include "session/launch.h"

#include "agent/agent.h"
#include "agent/copies.h"
#include "agent/project-file.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/units.h"
#include "history/masking.h"
#include "history/prune.h"
#include "history/undo.h"
#include "ipc/message.h"
#include "keep/kept.h"
#include "net/network.h"
#include "net/secret.h"
#include "project/folder.h"
#include "project/planner.h"
#include "project/worktree.h"
#include "session/credentials.h"
#include "session/login.h"
#include "session/ports.h"
#include "session/resume.h"
#include "session/scope.h"
#include "session/trace.h"
#include "session/warm.h"
#include "vm/host.h"

#include <sys/pidfd.h>
#include <sys/socket.h>

#define MEMORY_FOR_HELPERS (384 * VMCTL_MIB)

/* What a session needs of the host for itself alone. Taken before anything is built, so that a
 * refusal comes at once, and then handed to the supervisor. */
typedef struct
{
  int name_lock;
  int capture;
  GArray *listeners;
  JsonArray *credentials;
  VmctlSessionLogin login;
  JsonObject *folders; /* The share's plan. */
  JsonArray *copies;
  JsonArray *trace;
  JsonObject *facts; /* More for the supervisor to be told. */
} Claims;

typedef struct
{
  int fd;
  guint16 port;
} Listener;

static void
release_claims (Claims *claims)
{
  vmctl_close (&claims->name_lock);
  vmctl_close (&claims->capture);
  for (guint i = 0; i < claims->listeners->len; i++)
    vmctl_close (&g_array_index (claims->listeners, Listener, i).fd);
  g_array_unref (claims->listeners);
  json_array_unref (claims->trace);
  json_object_unref (claims->facts);
  g_clear_pointer (&claims->copies, json_array_unref);
  g_clear_pointer (&claims->credentials, json_array_unref);
  vmctl_session_login_clear (&claims->login);
  g_clear_pointer (&claims->folders, json_object_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Claims, release_claims)

/* The supervisor holds the lock for as long as the session runs. Leaves *@lock -1 with no name. */
static gboolean
reserve_name (VmctlStore *store, const char *name, int *lock, GError **error)
{
  if (name == NULL)
    return TRUE;

  g_autofree char *path = vmctl_store_lock_path (store, "session", name, error);

  if (path == NULL)
    return FALSE;
  *lock = vmctl_lock (path, 0, NULL, NULL);
  return *lock >= 0
         || vmctl_fail (error, EXISTS,
                        "a session named '%s' is running\nChoose another name, or end it with "
                        "`vmctl session stop %s`.",
                        name, name);
}

static gboolean
claim (VmctlStore *store, VmctlSettings *settings, Claims *claims, GError **error)
{
  g_auto (GStrv) ports = vmctl_settings_list (settings, "publish");
  const char *pcap = vmctl_settings_text (settings, "pcap");

  claims->folders = vmctl_share_plan (store, settings, error);
  if (claims->folders == NULL
      || (claims->copies =
              vmctl_copies_list (settings, FALSE, vmctl_settings_text (settings, "project"), error))
             == NULL)
    return FALSE;
  for (GStrv text = ports; *text != NULL; text++)
    {
      Listener listener = { 0 };

      listener.fd = vmctl_ports_listen (*text, &listener.port, error);
      if (listener.fd < 0)
        return FALSE;
      g_array_append_val (claims->listeners, listener);
    }
  return reserve_name (store, vmctl_settings_text (settings, "name"), &claims->name_lock, error)
         && (pcap == NULL || (claims->capture = vmctl_ports_open_capture (pcap, error)) >= 0);
}

/* Only when it is needed, so that any number of signed-in sessions can run. */
static void
open_sign_in_port (VmctlStore *store, VmctlSettings *settings, Claims *claims)
{
  const char *port = vmctl_settings_text (settings, "sign-in-port");
  g_autoptr (GError) error = NULL;
  Listener listener = { -1 };

  if (port == NULL || !vmctl_session_login_needs_port (&claims->login, store, settings))
    return;
  listener.fd = vmctl_ports_listen (port, &listener.port, &error);
  if (listener.fd >= 0)
    g_array_append_val (claims->listeners, listener);
  else
    vmctl_notice (&store->progress, "a browser can't finish a sign-in now: %.*s",
                  (int) strcspn (error->message, "\n"), error->message);
}

static gboolean
send_claims (VmctlLink *link, const Claims *claims, GError **error)
{
  g_autoptr (JsonObject) publish = vmctl_json_new ("op", "publish");
  g_autoptr (JsonObject) capture = vmctl_json_new ("op", "capture");

  for (guint i = 0; i < claims->listeners->len; i++)
    {
      const Listener *listener = &g_array_index (claims->listeners, Listener, i);

      json_object_set_int_member (publish, "port", listener->port);
      if (!vmctl_message_send (link->socket, publish, &listener->fd, 1, error))
        return FALSE;
    }
  return claims->capture < 0
         || vmctl_message_send (link->socket, capture, &claims->capture, 1, error);
}

static const char *
shared_project (VmctlSettings *settings)
{
  return g_str_equal (vmctl_settings_text (settings, "share"), "none")
             ? NULL
             : vmctl_settings_text (settings, "project");
}

static void
warn_if_self_is_shared (VmctlStore *store, const char *project)
{
  g_autofree char *helper = vmctl_helper_path ("vmctl-supervisor");

  if (project != NULL && vmctl_folder_holds (project, helper))
    vmctl_notice (&store->progress,
                  "this project holds the vmctl that you are running, so the guest can change it. "
                  "To try an agent that you don't trust, use another folder.");
}

static gboolean
add_kept (JsonObject *message, VmctlSettings *settings, const Claims *claims, GError **error)
{
  JsonArray *credentials = claims->credentials;

  if (claims->login.login == NULL && vmctl_settings_text (settings, "keep") == NULL
      && vmctl_settings_text (settings, "keep-project") == NULL)
    return TRUE;

  JsonObject *rules = vmctl_kept_rules (settings, error);

  if (rules == NULL)
    return FALSE;
  for (guint i = 0; i < json_array_get_length (credentials); i++)
    vmctl_json_append_string (
        rules, "stand_ins",
        vmctl_json_string (json_array_get_object_element (credentials, i), "stand_in"));
  vmctl_session_login_add_rules (&claims->login, settings, rules);
  json_object_set_object_member (message, "kept", rules);
  return TRUE;
}

static JsonObject *
make_bind (VmctlStore *store, const VmctlImage *image, const VmctlDefinition *plan,
           const Claims *claims, GError **error)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "bind");
  g_autoptr (JsonObject) network =
      vmctl_network_from_settings (store, image->snapshot, plan->settings, FALSE, error);

  if (network == NULL)
    return NULL;
  vmctl_credentials_apply (claims->credentials, shared_project (plan->settings), network);
  vmctl_session_login_add_network (&claims->login, store, plan, network);
  if (!vmctl_network_settle_secrets (network, &store->progress, error)
      || !add_kept (message, plan->settings, claims, error))
    return NULL;

  json_object_set_object_member (message, "network", json_object_ref (network));
  json_object_set_object_member (message, "folders", json_object_ref (claims->folders));
  json_object_set_array_member (message, "copies", json_array_ref (claims->copies));
  vmctl_json_update (message, claims->facts);
  vmctl_json_set_bytes (message, "agent", plan->name);
  vmctl_json_set_bytes (message, "project", shared_project (plan->settings));
  for (const char *const *key = VMCTL_ARGV ("name", "profile", "share", "setup", "prompt");
       *key != NULL; key++)
    vmctl_json_set_bytes (message, *key, vmctl_settings_text (plan->settings, *key));
  for (const char *const *key =
           VMCTL_ARGV ("cpus", "memory", "timeout", "disk", "sudo", "read-only-system", "detach",
                       "no-record", "raw-terminal");
       *key != NULL; key++)
    json_object_set_int_member (message, *key, vmctl_settings_number (plan->settings, *key));
  for (const char *const *key = VMCTL_ARGV ("command", "env"); *key != NULL; key++)
    {
      g_auto (GStrv) list = vmctl_settings_list (plan->settings, *key);

      vmctl_json_set_strv (message, *key, (const char *const *) list);
    }
  return g_steal_pointer (&message);
}

/* Warm VMs are of no other. */
static gboolean
has_agents_image (const VmctlDefinition *plan, const Claims *claims)
{
  return plan->layer == NULL && vmctl_json_string (claims->facts, "parent") == NULL;
}

static VmctlLink *
get_supervisor (VmctlStore *store, const VmctlImage *image, const VmctlDefinition *plan,
                const Claims *claims, JsonObject *bind, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) prepare = vmctl_warm_describe_vm (store, image, plan->settings);
  VmctlLink *link = has_agents_image (plan, claims)
                        ? vmctl_warm_take (store, plan->name, prepare, cancellable)
                        : NULL;

  json_object_set_boolean_member (bind, "warm", link != NULL);
  if (link != NULL)
    {
      vmctl_trace_mark (claims->trace, "wake a warm VM");
      return link;
    }
  json_object_set_boolean_member (
      prepare, "view", json_array_get_length (vmctl_json_array (claims->folders, "folders")) > 0);
  return vmctl_link_spawn (prepare, cancellable, error);
}

static VmctlLink *
start_from (VmctlStore *store, const VmctlImage *image, const VmctlDefinition *plan,
            const VmctlRequest *request, const Claims *claims, GCancellable *cancellable,
            GError **error)
{
  g_autoptr (JsonObject) bind = make_bind (store, image, plan, claims, error);

  vmctl_trace_mark (claims->trace, "check the image, and work out the network");

  g_autoptr (VmctlLink) link =
      bind != NULL ? get_supervisor (store, image, plan, claims, bind, cancellable, error) : NULL;

  if (link == NULL)
    return NULL;
  link->progress = store->progress;
  vmctl_trace_move (link->trace, claims->trace);

  /* A supervisor that is already gone has left its reason to be read. */
  if (send_claims (link, claims, NULL)
      && vmctl_link_open (link, bind,
                          vmctl_settings_number (plan->settings, "detach") ? NULL : request,
                          claims->name_lock, NULL))
    vmctl_prune_when_due (store);
  else
    shutdown (link->socket, SHUT_WR);

  if (vmctl_link_await_start (link, cancellable, error))
    {
      vmctl_trace_report (link->trace, "start", &store->progress);
      vmctl_trace_mark (link->trace, "");
      if (!vmctl_json_bool (bind, "warm") && has_agents_image (plan, claims))
        vmctl_warm_revive (store, plan->name, image);
      return g_steal_pointer (&link);
    }

  vmctl_close (&link->socket);
  vmctl_link_await_exit (link);
  return NULL;
}

/* A guest takes memory only as it uses it, so half of what it may have is asked for. */
static gboolean
check_memory (VmctlSettings *settings, GError **error)
{
  gint64 needed = vmctl_settings_number (settings, "memory") / 2 + MEMORY_FOR_HELPERS;
  gint64 available = vmctl_host_available_memory ();
  g_autofree char *need = vmctl_format_size (needed);
  g_autofree char *have = vmctl_format_size (available);

  return available >= needed
         || vmctl_fail (
             error, NO_SPACE,
             "not enough memory for a guest with %s: it needs %s to be available, and the host has "
             "%s\nAsk for less with --memory, or end a session that `vmctl session ls` lists.",
             vmctl_settings_text (settings, "memory"), need, have);
}

/* What can be pruned must not stand in the way of a build or a start. */
static gboolean
make_room (VmctlStore *store, const VmctlDefinition *plan, GError **error)
{
  if (!g_str_equal (vmctl_agent_state (store, plan), "ready")
      || !vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "", NULL))
    vmctl_prune_quietly (store);
  return vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "start a session", error);
}

static gboolean
enter_worktree (VmctlStore *store, VmctlSettings *settings, GCancellable *cancellable,
                GError **error)
{
  const char *name = vmctl_settings_text (settings, "worktree");

  if (name == NULL)
    return TRUE;
  if (shared_project (settings) == NULL)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--worktree needs a project\nLeave out --share none.");

  g_autofree char *path =
      vmctl_worktree_ensure (store, shared_project (settings), name, cancellable, error);

  return path != NULL && vmctl_settings_set (settings, "project", path, "--worktree", error)
         && (vmctl_settings_text (settings, "name") != NULL
             || vmctl_settings_set (settings, "name", name, "--worktree", error));
}

/* @project is the main checkout, whose worktrees all have one cache. */
static void
add_facts (Claims *claims, const VmctlRequest *request, const VmctlDefinition *plan,
           const char *project)
{
  JsonObject *facts = claims->facts;

  vmctl_json_set_bytes (facts, "worktree", vmctl_settings_text (plan->settings, "worktree"));
  vmctl_json_set_bytes (facts, "parent", request->parent);
  vmctl_json_copy (facts, claims->folders, VMCTL_ARGV ("cache"));
  json_object_set_boolean_member (facts, "edit", request->is_edit);
  if (json_array_get_length (vmctl_json_array (facts, "cache")) > 0)
    {
      g_autofree char *name = vmctl_project_name_for (plan->name, project);

      json_object_set_string_member (facts, "cache_name", name);
    }
  vmctl_session_login_add_facts (&claims->login, plan->settings, facts);
  if (!request->is_bare && !request->is_sign_in)
    json_object_set_object_member (facts, "request",
                                   vmctl_resume_describe_request (request, plan, project));
  vmctl_masking_note_secrets (vmctl_json_object (facts, "request"), claims->credentials);
}

static VmctlLink *
resume (VmctlStore *store, const VmctlDefinition *plan, const VmctlRequest *request,
        const Claims *claims, GCancellable *cancellable, GError **error)
{
  g_autofree char *clean_layer = NULL;
  g_autoptr (VmctlImage) image =
      vmctl_resume_make_image (store, request->parent, &clean_layer, cancellable, error);

  json_object_set_string_member (claims->facts, "clean_layer", clean_layer);
  return image != NULL ? start_from (store, image, plan, request, claims, cancellable, error)
                       : NULL;
}

VmctlLink *
vmctl_launch (VmctlStore *store, const VmctlRequest *request, GCancellable *cancellable,
              GError **error)
{

  g_auto (Claims) claims = { -1, -1, g_array_new (FALSE, FALSE, sizeof (Listener)),
                             .trace = json_array_new (), .facts = json_object_new () };

  vmctl_trace_mark (claims.trace, "");

  g_autoptr (VmctlDefinition) plan = vmctl_plan_session (store, request, error);
  g_autofree char *project = plan != NULL ? g_strdup (shared_project (plan->settings)) : NULL;

  if (plan == NULL
      || (claims.credentials = vmctl_credentials_gather (store, plan, cancellable, error)) == NULL
      || !enter_worktree (store, plan->settings, cancellable, error)
      || !claim (store, plan->settings, &claims, error) || !check_memory (plan->settings, error)
      || !make_room (store, plan, error)
      || !vmctl_session_login_open (&claims.login, store, request, plan, error))
    return NULL;
  warn_if_self_is_shared (store, shared_project (plan->settings));
  open_sign_in_port (store, plan->settings, &claims);
  vmctl_session_announce_share (store, claims.folders);
  add_facts (&claims, request, plan, project);
  vmctl_trace_mark (claims.trace, "plan");
  if (request->parent != NULL)
    return resume (store, plan, request, &claims, cancellable, error);

  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlImage) image =
      vmctl_agent_ensure (store, plan, FALSE, NULL, cancellable, &failure);
  VmctlLink *link = image != NULL
                        ? start_from (store, image, plan, request, &claims, cancellable, &failure)
                        : NULL;

  /* This is how the supervisor says that the snapshot did not restore. */
  if (image == NULL || !vmctl_error_is (failure, NOT_INITIALIZED))
    {
      if (link == NULL)
        g_propagate_error (error, g_steal_pointer (&failure));
      return link;
    }
  vmctl_notice (&store->progress, "the snapshot of agent '%s' did not restore; rebuilding it",
                plan->name);

  g_autoptr (VmctlImage) fresh =
      vmctl_agent_ensure (store, plan, FALSE, image->snapshot->id, cancellable, error);

  return fresh != NULL ? start_from (store, fresh, plan, request, &claims, cancellable, error)
                       : NULL;
}
