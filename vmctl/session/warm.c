/* Starts, asks and stops an agent's pool of warm VMs. */
#include "session/warm.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "ipc/message.h"
#include "store/file.h"
#include "template/template.h"
#include "vm/host.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#define WISH_FILE "warm.json"

/* If a pool or a warm VM takes longer than this to answer, a cold start is better. */
#define ANSWER_SECONDS 3
#define STOP_SECONDS 30
#define MEMORY_BESIDE_SNAPSHOT (256 * VMCTL_MIB)

/* The folder of the agent's pool, or the file in it that a third argument names. */
#define pool_path(store, ...) vmctl_path ((store)->data, "pools", __VA_ARGS__)

static VmctlWarmWish *
load_wish (VmctlStore *store, const char *agent)
{
  g_autofree char *path = pool_path (store, agent, WISH_FILE);

  return vmctl_value_load (&vmctl_warm_wish_type, path, NULL);
}

VmctlPrepare
vmctl_warm_describe_vm (VmctlStore *store, const VmctlImage *image, gint64 memory, gint64 cpus)
{
  return (VmctlPrepare){ store->data,
                         image->snapshot->id,
                         image->accelerator->capabilities,
                         image->accelerator->kvm,
                         memory,
                         cpus };
}

/* Gives the connection to the pool, or -1. */
static int
send_request (VmctlStore *store, const char *agent, VmctlPoolRequest request, GError **error)
{
  g_autofree char *dir = pool_path (store, agent);
  vmctl_autofd int socket = vmctl_message_connect (dir, VMCTL_POOL_SOCKET, error);

  if (socket < 0 || !vmctl_send (socket, &vmctl_pool_request_type, &request, NULL, 0, error))
    return -1;
  return g_steal_fd (&socket);
}

/* NULL if the pool doesn't answer. Only the answer about the status has a value. */
static VmctlMessage *
ask (VmctlStore *store, const char *agent, VmctlPoolRequest request, gint64 seconds,
     GCancellable *cancellable)
{
  vmctl_autofd int socket = send_request (store, agent, request, NULL);

  return socket >= 0
             ? vmctl_receive (socket,
                              request.op == VMCTL_POOL_STATUS ? &vmctl_pool_status_type : NULL,
                              vmctl_deadline (seconds), cancellable, NULL)
             : NULL;
}

/* All 0 if the pool doesn't answer. */
static VmctlPoolStatus
get_status (VmctlStore *store, const char *agent, const VmctlPrepare *wanted)
{
  g_autoptr (VmctlMessage) answer =
      ask (store, agent, (VmctlPoolRequest){ VMCTL_POOL_STATUS, wanted }, ANSWER_SECONDS, NULL);

  return answer != NULL ? *(VmctlPoolStatus *) answer->value : (VmctlPoolStatus){ 0 };
}

/* The caller holds the agent's lock. The pool takes requests as soon as this returns. */
static gboolean
start_pool (VmctlStore *store, const char *agent, const VmctlImage *image,
            const VmctlWarmWish *wish, gboolean at_once, GError **error)
{
  g_autofree char *dir = pool_path (store, agent);
  g_autofree char *path = vmctl_path (dir, VMCTL_POOL_SOCKET);
  VmctlPrepare prepare = vmctl_warm_describe_vm (store, image, wish->memory, wish->cpus);
  VmctlPoolSetup setup = { agent, store->config, *wish, &prepare, at_once };
  vmctl_autofd int lock = vmctl_lock_dir (dir, 0, NULL, error);
  vmctl_autofd int listener = lock >= 0 && vmctl_remove_file (path, error)
                                  ? vmctl_message_listen (dir, VMCTL_POOL_SOCKET, error)
                                  : -1;
  vmctl_autofd int ours = -1;
  int theirs = -1;

  if (listener < 0 || !vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, error))
    return FALSE;
  prepare.warm = prepare.view = TRUE;

  /* The pool finds the user's systemd by this variable. */
  const char *runtime = g_getenv ("XDG_RUNTIME_DIR");
  g_auto (GStrv) env =
      runtime != NULL ? g_environ_setenv (NULL, "XDG_RUNTIME_DIR", runtime, TRUE) : NULL;
  g_autoptr (GSubprocess) pool = vmctl_spawn_helper ("vmctl-pool", theirs, env, error);

  return pool != NULL
         && vmctl_send (ours, &vmctl_pool_setup_type, &setup, (int[]){ lock, listener }, 2, error);
}

/* Ends the agent's pool with its VMs. Gives the lock under which another may be started, or -1. */
static int
clear_the_way (VmctlStore *store, const char *agent, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int lock = vmctl_store_lock_build (store, "pool", agent, cancellable, error);
  g_autofree char *dir = pool_path (store, agent);
  g_autofree char *path = vmctl_path (dir, VMCTL_LOCK_NAME);

  if (lock < 0 || !vmctl_make_dir (dir, error))
    return -1;

  g_autoptr (VmctlMessage) pidfd =
      ask (store, agent, (VmctlPoolRequest){ VMCTL_POOL_STOP }, STOP_SECONDS, NULL);

  if (pidfd != NULL && pidfd->n_fds > 0)
    vmctl_wait_readable (pidfd->fds[0], vmctl_deadline (STOP_SECONDS), NULL, NULL);

  vmctl_autofd int gone =
      vmctl_lock_patiently (path, 0, &store->progress, "ending warm VMs", cancellable, error);

  return gone >= 0 ? g_steal_fd (&lock) : -1;
}

static gboolean
check_memory (const VmctlImage *image, gint64 more, GError **error)
{
  gint64 each = vmctl_template_snapshot_memory (image->snapshot) + MEMORY_BESIDE_SNAPSHOT;
  gint64 available = vmctl_host_available_memory ();
  g_autofree char *need = vmctl_format_size (each);
  g_autofree char *have = vmctl_format_size (available);

  return more * each <= available / 2
         || vmctl_fail (error, NO_SPACE,
                        "not enough memory for so many warm VMs: each takes about %s, and they may "
                        "have half of the %s that is available\nAsk for fewer with --count.",
                        need, have);
}

gboolean
vmctl_warm_keep (VmctlStore *store, const VmctlRequest *request, guint count, gint64 idle_seconds,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlDefinition) definition = vmctl_request_resolve_sizes (store, request, error);
  g_autoptr (VmctlImage) image =
      definition != NULL ? vmctl_agent_ensure (store, definition, FALSE, NULL, cancellable, error)
                         : NULL;

  if (image == NULL)
    return FALSE;

  g_autofree char *path = pool_path (store, definition->name, WISH_FILE);
  VmctlWarmWish wish = { definition->spec.recorded.memory, definition->spec.recorded.cpus, count,
                         idle_seconds };
  VmctlPrepare vm = vmctl_warm_describe_vm (store, image, wish.memory, wish.cpus);
  VmctlPoolStatus status = get_status (store, definition->name, &vm);
  g_autoptr (VmctlWarmWish) old = load_wish (store, definition->name);
  gboolean is_as_wished =
      status.fits && old != NULL && old->count == count && old->idle == idle_seconds;
  vmctl_autofd int lock = -1;

  if (!is_as_wished
      && (!check_memory (image, (gint64) count - status.ready, error)
          || !vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "warm an agent", error)
          || (lock = clear_the_way (store, definition->name, cancellable, error)) < 0
          || !vmctl_value_save (&vmctl_warm_wish_type, &wish, path, error)
          || !start_pool (store, definition->name, image, &wish, TRUE, error)))
    return FALSE;

  vmctl_autofd int socket =
      send_request (store, definition->name, (VmctlPoolRequest){ VMCTL_POOL_FILL }, error);

  vmctl_close (&lock);
  if (socket < 0)
    return FALSE;
  vmctl_step (&store->progress, "Warming agent '%s'", definition->name);

  g_autoptr (VmctlMessage) filled =
      vmctl_receive (socket, NULL, VMCTL_NO_DEADLINE, cancellable, error);

  vmctl_step_done (&store->progress);
  if (filled == NULL)
    g_prefix_error (error, "can't warm agent '%s': ", definition->name);
  return filled != NULL;
}

gboolean
vmctl_warm_turn_off (VmctlStore *store, const char *agent, GCancellable *cancellable,
                     GError **error)
{
  g_autofree char *dir = pool_path (store, agent);

  if (!vmctl_check_name ("agent", agent, error))
    return FALSE;
  if (!g_file_test (dir, G_FILE_TEST_IS_DIR))
    return TRUE;

  vmctl_autofd int lock = clear_the_way (store, agent, cancellable, error);

  return lock >= 0 && vmctl_remove_locked_dir (dir, WISH_FILE, error);
}

static void
announce_misfit (VmctlStore *store, const char *agent, const VmctlPrepare *prepare)
{
  g_autoptr (VmctlWarmWish) wish = load_wish (store, agent);
  g_autofree char *memory = wish != NULL ? vmctl_format_size (wish->memory) : NULL;

  if (wish != NULL && (wish->memory != prepare->memory || wish->cpus != prepare->cpus))
    vmctl_notice (&store->progress,
                  "the warm VMs have --memory %s and --cpus %" G_GINT64_FORMAT
                  ", so this start takes none",
                  memory, wish->cpus);
}

VmctlLink *
vmctl_warm_take (VmctlStore *store, const char *agent, const VmctlPrepare *prepare,
                 GCancellable *cancellable)
{
  g_autoptr (VmctlMessage) given = ask (
      store, agent, (VmctlPoolRequest){ VMCTL_POOL_TAKE, prepare }, ANSWER_SECONDS, cancellable);

  if (given == NULL || given->n_fds != 2)
    {
      announce_misfit (store, agent, prepare);
      return NULL;
    }

  g_autoptr (VmctlLink) link = vmctl_link_new (vmctl_message_steal_fd (given, 0));
  g_autoptr (VmctlMessage) awake =
      vmctl_receive (link->socket, NULL, vmctl_deadline (ANSWER_SECONDS), cancellable, NULL);

  link->supervisor = vmctl_message_steal_fd (given, 1);
  link->is_warm = TRUE;
  if (awake != NULL)
    return g_steal_pointer (&link);

  /* The supervisor may have been suspended, and would not notice the hang-up. */
  pidfd_send_signal (link->supervisor, SIGKILL, NULL, 0);
  return NULL;
}

void
vmctl_warm_revive (VmctlStore *store, const char *agent, const VmctlImage *image)
{
  g_autofree char *dir = pool_path (store, agent);
  g_autofree char *path = g_file_test (dir, G_FILE_TEST_IS_DIR) && !vmctl_lock_dir_is_held (dir)
                              ? vmctl_store_lock_path (store, "pool", agent, NULL)
                              : NULL;
  vmctl_autofd int lock = path != NULL ? vmctl_lock (path, 0, NULL, NULL) : -1;
  g_autoptr (VmctlWarmWish) wish = lock >= 0 ? load_wish (store, agent) : NULL;

  if (wish != NULL && check_memory (image, wish->count, NULL))
    start_pool (store, agent, image, wish, FALSE, NULL);
}

void
vmctl_warm_describe (VmctlStore *store, VmctlAgentInfo *agent)
{
  g_autoptr (VmctlWarmWish) wish = load_wish (store, agent->name);

  agent->warm = get_status (store, agent->name, NULL).ready;
  agent->warm_count = wish != NULL ? wish->count : 0;
}
