/* Starts a session. */
#include "session/launch.h"

#include "agent/agent.h"
#include "agent/copies.h"
#include "agent/project-file.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/units.h"
#include "history/masking.h"
#include "history/prune.h"
#include "history/signing.h"
#include "history/undo.h"
#include "init/lacking.h"
#include "ipc/message.h"
#include "net/compose.h"
#include "net/secret.h"
#include "project/ever-shared.h"
#include "project/folder.h"
#include "project/pnpm.h"
#include "project/share-settings.h"
#include "project/worktree.h"
#include "session/contained.h"
#include "session/container-choice.h"
#include "session/credentials.h"
#include "session/guest-git.h"
#include "session/login.h"
#include "session/loosened.h"
#include "session/my-settings.h"
#include "session/npm-policy.h"
#include "session/ports.h"
#include "session/registries.h"
#include "session/resume.h"
#include "session/scope.h"
#include "session/trace.h"
#include "session/warm.h"
#include "vm/host.h"

#include <sys/socket.h>

#define MEMORY_FOR_HELPERS (384 * VMCTL_MIB)

/* Something of the host's that a session needs for itself alone: a port, its name or its capture
 * file. It is taken before anything is built, so that a refusal comes at once. */
typedef struct
{
  int fd;
  VmctlOrder order; /* Hands it to the supervisor. */
} Claim;

/* What a start works out before it looks at the image. */
typedef struct
{
  VmctlStore *store;
  const VmctlRequest *request;
  GPtrArray *trace;
  GArray *claims;
  VmctlBind *bind;
  VmctlDefinition *definition;
  GPtrArray *secrets;
  VmctlSessionLogin login;
  VmctlStage *stage;
  gboolean wants_my_settings; /* They have yet to be brought. */
  gboolean has_met_containers;
} Launch;

static void
clear_launch (Launch *launch)
{
  for (guint i = 0; i < launch->claims->len; i++)
    vmctl_close (&g_array_index (launch->claims, Claim, i).fd);
  g_array_unref (launch->claims);
  g_ptr_array_unref (launch->trace);
  g_clear_pointer (&launch->stage, vmctl_stage_free);
  vmctl_bind_free (launch->bind);
  g_clear_pointer (&launch->secrets, g_ptr_array_unref);
  vmctl_login_free (launch->login.login);
  g_clear_pointer (&launch->definition, vmctl_definition_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Launch, clear_launch)

/* Fails if @fd is -1. */
static gboolean
add_claim (Launch *launch, int fd, VmctlOrder order)
{
  g_array_append_vals (launch->claims, &(Claim){ fd, order }, fd >= 0);
  return fd >= 0;
}

static gboolean
claim_port (Launch *launch, const char *text, GError **error)
{
  guint16 port = 0;
  int listener = vmctl_ports_listen (text, &port, error);

  return add_claim (launch, listener, (VmctlOrder){ VMCTL_ORDER_PUBLISH, .port = port });
}

static gboolean
claim_name (Launch *launch, const char *name, GError **error)
{
  g_autofree char *path = vmctl_store_lock_path (launch->store, "session", name, error);

  return path != NULL
         && (add_claim (launch, vmctl_lock (path, 0, NULL, NULL),
                        (VmctlOrder){ VMCTL_ORDER_HOLD_NAME })
             || vmctl_fail (error, EXISTS,
                            "a session named '%s' is running\nChoose another name, or end it with "
                            "`vmctl session stop %s`.",
                            name, name));
}

static gboolean
claim (Launch *launch, const VmctlSpec *spec, GError **error)
{
  for (GStrv text = spec->publish; *text != NULL; text++)
    if (!claim_port (launch, *text, error))
      return FALSE;
  return (spec->recorded.name == NULL || claim_name (launch, spec->recorded.name, error))
         && (spec->pcap == NULL
             || add_claim (launch, vmctl_ports_open_capture (spec->pcap, error),
                           (VmctlOrder){ VMCTL_ORDER_CAPTURE }));
}

/* The port is claimed only when it is needed, so that any number of signed-in sessions can run. */
static void
claim_sign_in_port (Launch *launch)
{
  const char *port = launch->definition->spec.sign_in_port;
  g_autoptr (GError) error = NULL;

  if (port != NULL && vmctl_session_login_needs_port (&launch->login)
      && !claim_port (launch, port, &error))
    vmctl_notice (&launch->store->progress, "a browser can't finish a sign-in now: %.*s",
                  (int) strcspn (error->message, "\n"), error->message);
}

/* The user has not asked for a container's ports, so a taken one doesn't stop the start. */
static gboolean
meet_containers (Launch *launch, const VmctlImage *image, GError **error)
{
  g_auto (GStrv) ports = vmctl_contained_prepare (launch->store, launch->definition,
                                                  image->snapshot, launch->bind->share, error);

  for (GStrv port = ports; port != NULL && *port != NULL; port++)
    if (!claim_port (launch, *port, NULL))
      vmctl_notice (&launch->store->progress,
                    "the container's port %s is not published, since the host's is taken or "
                    "reserved; --publish 0:%s gives it a free one",
                    *port, *port);
  return launch->has_met_containers = ports != NULL;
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

/* Whoever leaves a desktop expects its programs to end. Whoever leaves ssh or a console doesn't. */
static void
warn_of_logout (VmctlStore *store)
{
  if ((g_getenv ("SSH_CONNECTION") != NULL || g_strcmp0 (g_getenv ("XDG_SESSION_TYPE"), "tty") == 0)
      && vmctl_scope_ends_at_logout ())
    vmctl_notice (&store->progress, "systemd will end this session when you log out. To keep it "
                                    "running, run `loginctl enable-linger` first.");
}

/* Sets the parts of the bind that depend on @image, in place of those for an earlier one. */
static gboolean
complete_bind (Launch *launch, const VmctlImage *image, GError **error)
{
  const VmctlDefinition *definition = launch->definition;
  VmctlBind *bind = launch->bind;

  if (!launch->has_met_containers && !meet_containers (launch, image, error))
    return FALSE;
  g_clear_pointer (&bind->kept, vmctl_kept_rules_free);
  vmctl_network_free (bind->network);
  bind->network = vmctl_network_from_settings (launch->store, image->snapshot, definition->settings,
                                               &definition->spec, FALSE, error);
  if (bind->network == NULL)
    return FALSE;
  g_strfreev (bind->loosened);
  bind->loosened =
      vmctl_loosened_at_start (launch->store, launch->request, definition, bind->network);
  vmctl_credentials_apply (launch->secrets, bind->network);
  vmctl_session_login_add_network (&launch->login, bind->network);
  vmctl_registries_apply (bind->share, bind->network);
  vmctl_npm_policy_pass_on (bind->network);
  vmctl_lacking_announce (launch->store, definition, image->snapshot);
  vmctl_registries_note_mirrors (bind->share, bind->network, image->snapshot);
  if (!vmctl_network_settle_secrets (bind->network, &launch->store->progress, error))
    return FALSE;
  if (bind->share->project != NULL)
    vmctl_pnpm_keep_store_at_home (bind->network);
  if (launch->wants_my_settings
      && !vmctl_my_settings_bring (launch->store, launch->stage, &definition->spec, image->snapshot,
                                   bind, error))
    return FALSE;
  launch->wants_my_settings = FALSE;
  /* The disk of an edit becomes the agent's, where today's git settings would stay for good. */
  return (launch->request->is_edit
          || vmctl_guest_git_prepare (launch->store, definition, bind->share, image->snapshot,
                                      bind->network, error))
         && vmctl_session_login_get_kept (&launch->login, launch->secrets, &bind->kept, error)
         && vmctl_trace_mark (launch->trace, "check the image, and work out the network");
}

/* Warm VMs hold the agent's own snapshot, so a project layer or a resume can't use one. */
static gboolean
may_be_warm (const Launch *launch)
{
  return launch->definition->layer == NULL && launch->request->parent == NULL;
}

static VmctlLink *
get_supervisor (Launch *launch, const VmctlImage *image, GCancellable *cancellable, GError **error)
{
  const VmctlRecorded *settings = &launch->definition->spec.recorded;
  VmctlPrepare prepare =
      vmctl_warm_describe_vm (launch->store, image, settings->memory, settings->cpus);
  VmctlLink *link = may_be_warm (launch)
                        ? vmctl_warm_take (launch->store, settings->agent, &prepare, cancellable)
                        : NULL;

  if (link != NULL && vmctl_trace_mark (launch->trace, "wake a warm VM"))
    return link;
  prepare.view = launch->bind->share->areas->len > 0;
  return vmctl_link_spawn (prepare, cancellable, error);
}

static gboolean
send_bind (const Launch *launch, VmctlLink *link)
{
  VmctlSpec spec = launch->definition->spec;
  VmctlBind bind = *launch->bind;
  VmctlOrder order = { VMCTL_ORDER_BIND, &bind, (const char *const *) spec.recorded.command };

  for (guint i = 0; i < launch->claims->len; i++)
    {
      const Claim *claim = &g_array_index (launch->claims, Claim, i);

      if (!vmctl_send (link->socket, &vmctl_order_type, &claim->order, &claim->fd, 1, NULL))
        return FALSE;
    }
  /* The record names the cached folders, and not the patterns that matched them. */
  spec.recorded.cache = bind.share->cache;
  bind.spec = &spec;
  return spec.detach ? vmctl_link_send (link, &order, NULL)
                     : vmctl_link_send_with_pipes (link, &order, launch->request, NULL);
}

static VmctlLink *
start_from (Launch *launch, const VmctlImage *image, GCancellable *cancellable, GError **error)
{
  VmctlStore *store = launch->store;
  g_autoptr (VmctlLink) link = image != NULL && complete_bind (launch, image, error)
                                   ? get_supervisor (launch, image, cancellable, error)
                                   : NULL;

  if (link == NULL)
    return NULL;
  link->progress = store->progress;
  g_ptr_array_extend_and_steal (link->trace, launch->trace);
  launch->trace = vmctl_list_new (&vmctl_mark_type);

  /* If the sending fails, the supervisor is gone already, and has left its reason to be read. */
  if (send_bind (launch, link))
    vmctl_prune_when_due (store);
  else
    shutdown (link->socket, SHUT_WR);

  if (!vmctl_link_await_start (link, cancellable, error))
    {
      vmctl_close (&link->socket);
      vmctl_link_await_exit (link);
      return NULL;
    }
  vmctl_trace_report (link->trace, "start", &store->progress);
  vmctl_trace_mark (link->trace, "");
  if (!link->is_warm && may_be_warm (launch))
    vmctl_warm_revive (store, launch->definition->name, image);
  return g_steal_pointer (&link);
}

/* A guest takes memory only as it uses it, so the host needs only half of that available. */
static gboolean
check_memory (const VmctlDefinition *definition, GError **error)
{
  const VmctlSetting *memory =
      vmctl_settings_get (definition->settings, &definition->spec.recorded.memory);
  gint64 needed = memory->number / 2 + MEMORY_FOR_HELPERS;
  gint64 available = vmctl_host_available_memory ();
  g_autofree char *need = vmctl_format_size (needed);
  g_autofree char *have = vmctl_format_size (available);

  return available >= needed
         || vmctl_fail (
             error, NO_SPACE,
             "not enough memory for a guest with %s: it needs %s to be available, and the host has "
             "%s\nAsk for less with --memory, or end a session that `vmctl session ls` lists.",
             memory->text, need, have);
}

/* What can be pruned must not stand in the way of a build or a start. */
static gboolean
make_room (VmctlStore *store, const VmctlDefinition *definition, GError **error)
{
  if (vmctl_agent_state (store, definition) != VMCTL_IMAGE_READY
      || !vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "", NULL))
    vmctl_prune_quietly (store);
  return vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "start a session", error);
}

/* Makes the worktree the session's project, and by default its name. */
static gboolean
enter_worktree (VmctlStore *store, VmctlDefinition *definition, GCancellable *cancellable,
                GError **error)
{
  const VmctlRecorded *settings = &definition->spec.recorded;

  if (settings->project == NULL)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--worktree needs a project\nLeave out --share none.");

  g_autofree char *path =
      vmctl_worktree_ensure (store, settings->project, settings->worktree, cancellable, error);
  g_autofree char *name = vmctl_worktree_name_session (settings->worktree);

  return path != NULL
         && vmctl_settings_set (definition->settings, "project", path, "--worktree", error)
         && (settings->name != NULL
             || vmctl_settings_set (definition->settings, "name", name, "--worktree", error));
}

/* A worktree's branch may lack the folder that the user is in, and a resumed guest may have removed
 * it. Commands then start at the top. */
static void
drop_missing_workdir (VmctlDefinition *definition)
{
  const VmctlSpec *spec = &definition->spec;
  g_autofree char *folder =
      spec->recorded.project != NULL ? vmctl_path (spec->recorded.project, spec->workdir) : NULL;

  if (folder == NULL || !g_file_test (folder, G_FILE_TEST_IS_DIR))
    vmctl_settings_unset (definition->settings, "workdir");
}

/* An eval's copies are its input, and go in as they are. A sign-in needs no settings. */
static gboolean
gather_copies (Launch *launch, const char *project, GError **error)
{
  VmctlBind *bind = launch->bind;
  const VmctlSpec *spec = &launch->definition->spec;

  vmctl_my_settings_settle (launch->store, launch->definition, !launch->request->is_sign_in);
  launch->wants_my_settings = spec->my_settings && !launch->request->is_sign_in;
  launch->stage = vmctl_stage_new (launch->store, bind->share, project);
  bind->copies = vmctl_copies_list (spec, FALSE, project, error);
  return bind->copies != NULL && vmctl_ever_shared_add (launch->store, bind->share, error)
         && (launch->request->is_bare || vmctl_stage_copies (launch->stage, bind->copies, error))
         && vmctl_stage_announce (launch->stage, FALSE);
}

/* Does all that needs no image, so that whatever is refused is refused before a build. */
static gboolean
work_out (Launch *launch, GCancellable *cancellable, GError **error)
{
  VmctlStore *store = launch->store;
  const VmctlRequest *request = launch->request;
  VmctlDefinition *definition = launch->definition;
  const VmctlSpec *spec = &definition->spec;
  VmctlBind *bind = launch->bind;
  /* Even a project that isn't shared may hold a link that an earlier guest made. */
  g_autofree char *named = g_strdup (spec->recorded.project);

  vmctl_request_announce_overruled (store, definition);
  if (spec->recorded.share == VMCTL_SHARE_NONE)
    vmctl_settings_unset (definition->settings, "project");

  /* All worktrees of a project have the cache of its main checkout. */
  g_autofree char *checkout = g_strdup (spec->recorded.project);

  if ((launch->secrets = vmctl_credentials_gather (store, definition, cancellable, error)) == NULL)
    return FALSE;
  vmctl_container_choice_start (store, request, definition, launch->secrets);
  if ((spec->recorded.worktree != NULL && !enter_worktree (store, definition, cancellable, error))
      || (bind->share = vmctl_share_from_spec (store, spec, error)) == NULL
      || !vmctl_signing_settle (store, definition, bind->share, &bind->ssh_agent, cancellable,
                                error)
      || !claim (launch, spec, error) || !check_memory (definition, error)
      || !make_room (store, definition, error)
      || !gather_copies (launch, checkout != NULL ? spec->recorded.project : named, error)
      || !vmctl_session_login_open (&launch->login, store, request, definition, error))
    return FALSE;
  drop_missing_workdir (definition);
  warn_if_self_is_shared (store, spec->recorded.project);
  if (spec->detach)
    warn_of_logout (store);
  claim_sign_in_port (launch);
  vmctl_session_announce_share (store, bind->share, request->parent);

  bind->setup = vmctl_definition_list_setup (definition);
  bind->edit = request->is_edit;
  bind->parent = g_strdup (request->parent);
  bind->login = vmctl_session_login_get_use (&launch->login);
  if (bind->share->cache != NULL && *bind->share->cache != NULL)
    bind->cache_name = vmctl_project_name_for (definition->name, checkout);
  if (!request->is_bare && !request->is_sign_in)
    {
      bind->request = vmctl_resume_describe_request (request, definition, checkout);
      vmctl_masking_note_secrets (bind->request, launch->secrets);
    }
  return vmctl_trace_mark (launch->trace, "work out the settings");
}

VmctlLink *
vmctl_launch (VmctlStore *store, const VmctlRequest *request, GCancellable *cancellable,
              GError **error)
{
  g_auto (Launch) launch = { store, request, vmctl_list_new (&vmctl_mark_type),
                             g_array_new (FALSE, FALSE, sizeof (Claim)), g_new0 (VmctlBind, 1) };

  vmctl_trace_mark (launch.trace, "");
  launch.definition = vmctl_request_resolve (store, request, error);
  if (launch.definition == NULL || !work_out (&launch, cancellable, error))
    return NULL;

  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlImage) image =
      request->parent != NULL
          ? vmctl_resume_make_image (store, request->parent, &launch.bind->clean_layer, cancellable,
                                     &failure)
          : vmctl_agent_ensure (store, launch.definition, FALSE, NULL, cancellable, &failure);
  VmctlLink *link = start_from (&launch, image, cancellable, &failure);

  if (image == NULL || request->parent != NULL || !vmctl_private_error_is (failure, NOT_RESTORED))
    {
      if (link == NULL)
        g_propagate_error (error, g_steal_pointer (&failure));
      return link;
    }
  vmctl_notice (&store->progress, "the snapshot of agent '%s' did not restore; rebuilding it",
                launch.definition->name);

  g_autoptr (VmctlImage) fresh =
      vmctl_agent_ensure (store, launch.definition, FALSE, image->snapshot->id, cancellable, error);

  return start_from (&launch, fresh, cancellable, error);
}
