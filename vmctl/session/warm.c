/* Warm VMs, as their users see them. */
#include "session/warm.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/units.h"
#include "ipc/message.h"
#include "session/launch.h"
#include "template/template.h"
#include "vm/host.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#define WISH_FILE "warm.json"

/* Longer than this, and a start is better off without. */
#define ANSWER_SECONDS 3
#define STOP_SECONDS 30
#define MEMORY_BESIDE_SNAPSHOT (256 * VMCTL_MIB)

static char *
pool_dir (VmctlStore *store, const char *agent)
{
  return vmctl_path (store->data, "pools", agent);
}

static JsonObject *
load_wish (VmctlStore *store, const char *agent)
{
  g_autofree char *dir = pool_dir (store, agent);
  g_autofree char *path = vmctl_path (dir, WISH_FILE);

  return vmctl_json_load (path, NULL);
}

static JsonObject *
describe_vm (VmctlStore *store, const VmctlImage *image, gint64 memory, gint64 cpus)
{
  JsonObject *message = vmctl_json_new ("op", "prepare");

  vmctl_json_set_bytes (message, "data", store->data);
  vmctl_json_set_bytes (message, "layer", image->snapshot->id);
  vmctl_json_set_bytes (message, "capabilities", image->accelerator->capabilities);
  json_object_set_boolean_member (message, "kvm", image->accelerator->kvm);
  json_object_set_int_member (message, "memory", memory);
  json_object_set_int_member (message, "cpus", cpus);
  return message;
}

JsonObject *
vmctl_warm_describe_vm (VmctlStore *store, const VmctlImage *image, VmctlSettings *settings)
{
  return describe_vm (store, image, vmctl_settings_number (settings, "memory"),
                      vmctl_settings_number (settings, "cpus"));
}

/* The connection, or -1. */
static int
send_request (VmctlStore *store, const char *agent, const char *op, JsonObject *vm, GError **error)
{
  g_autofree char *dir = pool_dir (store, agent);
  g_autoptr (JsonObject) request = vmctl_json_new ("op", op);
  vmctl_autofd int socket = vmctl_message_connect (dir, VMCTL_POOL_SOCKET, error);

  if (vm != NULL)
    json_object_set_object_member (request, "vm", json_object_ref (vm));
  return socket >= 0 && vmctl_message_send (socket, request, NULL, 0, error) ? g_steal_fd (&socket)
                                                                             : -1;
}

static VmctlMessage *
ask (VmctlStore *store, const char *agent, const char *op, JsonObject *vm,
     GCancellable *cancellable)
{
  vmctl_autofd int socket = send_request (store, agent, op, vm, NULL);

  return socket >= 0
             ? vmctl_message_receive (socket, vmctl_deadline (ANSWER_SECONDS), cancellable, NULL)
             : NULL;
}

/* Under the agent's lock. It answers as soon as this returns. */
static gboolean
start_pool (VmctlStore *store, const char *agent, const VmctlImage *image, JsonObject *wish,
            gboolean at_once, GError **error)
{
  g_autofree char *dir = pool_dir (store, agent);
  g_autofree char *path = vmctl_path (dir, VMCTL_POOL_SOCKET);
  g_autoptr (JsonObject) orders = vmctl_json_new ("agent", agent);
  vmctl_autofd int lock = vmctl_lock_dir (dir, 0, NULL, error);
  vmctl_autofd int listener = lock >= 0 && vmctl_remove_file (path, error)
                                  ? vmctl_message_listen (dir, VMCTL_POOL_SOCKET, error)
                                  : -1;
  vmctl_autofd int ours = -1;
  int theirs = -1;

  if (listener < 0 || !vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, error))
    return FALSE;
  vmctl_json_copy (orders, wish, VMCTL_ARGV ("count", "idle"));
  vmctl_json_set_bytes (orders, "config", store->config);
  json_object_set_boolean_member (orders, "at_once", at_once);
  json_object_set_object_member (
      orders, "vm",
      describe_vm (store, image, vmctl_json_int (wish, "memory"), vmctl_json_int (wish, "cpus")));

  /* That is how it finds the user's systemd. */
  const char *runtime = g_getenv ("XDG_RUNTIME_DIR");
  g_auto (GStrv) env =
      runtime != NULL ? g_environ_setenv (NULL, "XDG_RUNTIME_DIR", runtime, TRUE) : NULL;
  g_autoptr (GSubprocess) pool = vmctl_spawn_helper ("vmctl-pool", theirs, env, error);

  return pool != NULL && vmctl_message_send (ours, orders, (int[]){ lock, listener }, 2, error);
}

/* Its supervisors end with it, however it does. */
static void
stop_pool (VmctlStore *store, const char *agent)
{
  vmctl_autofd int socket = send_request (store, agent, "stop", NULL, NULL);
  g_autoptr (VmctlMessage) answer =
      socket >= 0 ? vmctl_message_receive (socket, vmctl_deadline (STOP_SECONDS), NULL, NULL)
                  : NULL;

  if (answer != NULL && answer->n_fds > 0)
    vmctl_wait_readable (answer->fds[0], vmctl_deadline (STOP_SECONDS), NULL, NULL);
}

/* Gives the lock of the agent's pool, once that is gone; or -1. */
static int
clear_the_way (VmctlStore *store, const char *agent, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int lock = vmctl_store_lock_build (store, "pool", agent, cancellable, error);
  g_autofree char *dir = pool_dir (store, agent);
  g_autofree char *path = vmctl_path (dir, VMCTL_LOCK_NAME);

  if (lock < 0 || !vmctl_make_dir (dir, error))
    return -1;
  stop_pool (store, agent);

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

static gboolean
await_pool (VmctlStore *store, const char *agent, int socket, GCancellable *cancellable,
            GError **error)
{
  vmctl_step (&store->progress, "Warming agent '%s'", agent);

  g_autoptr (VmctlMessage) filled =
      vmctl_message_receive (socket, VMCTL_NO_DEADLINE, cancellable, error);

  vmctl_step_done (&store->progress);
  if (filled == NULL)
    g_prefix_error (error, "can't warm agent '%s': ", agent);
  return filled != NULL;
}

static gboolean
is_as_wished (VmctlStore *store, const char *agent, JsonObject *wish, JsonObject *vm)
{
  g_autoptr (JsonObject) old = load_wish (store, agent);
  g_autoptr (VmctlMessage) status = ask (store, agent, "status", vm, NULL);

  return status != NULL && vmctl_json_bool (status->body, "fits")
         && vmctl_json_int (old, "count") == vmctl_json_int (wish, "count")
         && vmctl_json_int (old, "idle") == vmctl_json_int (wish, "idle");
}

gboolean
vmctl_warm_keep (VmctlStore *store, const VmctlRequest *request, guint count, gint64 idle_seconds,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlDefinition) plan = vmctl_plan_sizes (store, request, error);
  g_autoptr (VmctlImage) image =
      plan != NULL ? vmctl_agent_ensure (store, plan, FALSE, NULL, cancellable, error) : NULL;

  if (image == NULL)
    return FALSE;

  g_autofree char *dir = pool_dir (store, plan->name);
  g_autofree char *path = vmctl_path (dir, WISH_FILE);
  g_autoptr (JsonObject) vm = vmctl_warm_describe_vm (store, image, plan->settings);
  g_autoptr (JsonObject) wish = json_object_new ();
  g_autoptr (JsonObject) now = json_object_new ();
  vmctl_autofd int lock = -1;

  vmctl_json_copy (wish, vm, VMCTL_ARGV ("memory", "cpus"));
  json_object_set_int_member (wish, "count", count);
  json_object_set_int_member (wish, "idle", idle_seconds);
  vmctl_warm_describe (store, plan->name, now);
  if (!is_as_wished (store, plan->name, wish, vm)
      && (!check_memory (image, count - vmctl_json_int (now, "warm"), error)
          || !vmctl_store_check_space (store, VMCTL_SPACE_RESERVE, "warm an agent", error)
          || (lock = clear_the_way (store, plan->name, cancellable, error)) < 0
          || !vmctl_json_save (wish, path, error)
          || !start_pool (store, plan->name, image, wish, TRUE, error)))
    return FALSE;

  vmctl_autofd int socket = send_request (store, plan->name, "fill", NULL, error);

  vmctl_close (&lock);
  return socket >= 0 && await_pool (store, plan->name, socket, cancellable, error);
}

gboolean
vmctl_warm_turn_off (VmctlStore *store, const char *agent, GCancellable *cancellable,
                     GError **error)
{
  g_autofree char *dir = pool_dir (store, agent);

  if (!vmctl_check_name ("agent", agent, error))
    return FALSE;
  if (!g_file_test (dir, G_FILE_TEST_IS_DIR))
    return TRUE;

  vmctl_autofd int lock = clear_the_way (store, agent, cancellable, error);

  return lock >= 0 && vmctl_remove_locked_dir (dir, WISH_FILE, error);
}

static void
announce_misfit (VmctlStore *store, const char *agent, JsonObject *prepare)
{
  g_autoptr (JsonObject) wish = load_wish (store, agent);
  g_autofree char *memory = vmctl_format_size (vmctl_json_int (wish, "memory"));

  if (wish != NULL
      && (vmctl_json_int (wish, "memory") != vmctl_json_int (prepare, "memory")
          || vmctl_json_int (wish, "cpus") != vmctl_json_int (prepare, "cpus")))
    vmctl_notice (&store->progress,
                  "the warm VMs have --memory %s and --cpus %" G_GINT64_FORMAT
                  ", so this start takes none",
                  memory, vmctl_json_int (wish, "cpus"));
}

VmctlLink *
vmctl_warm_take (VmctlStore *store, const char *agent, JsonObject *prepare,
                 GCancellable *cancellable)
{
  g_autoptr (VmctlMessage) given = ask (store, agent, "take", prepare, cancellable);

  if (given == NULL || given->n_fds != 2)
    {
      announce_misfit (store, agent, prepare);
      return NULL;
    }

  g_autoptr (VmctlLink) link = vmctl_link_new (vmctl_message_steal_fd (given, 0));
  g_autoptr (VmctlMessage) awake =
      vmctl_message_receive (link->socket, vmctl_deadline (ANSWER_SECONDS), cancellable, NULL);

  link->supervisor = vmctl_message_steal_fd (given, 1);
  link->is_warm = TRUE;
  if (awake != NULL)
    return g_steal_pointer (&link);

  /* It may have been suspended, and would not notice the hang-up. */
  pidfd_send_signal (link->supervisor, SIGKILL, NULL, 0);
  return NULL;
}

void
vmctl_warm_revive (VmctlStore *store, const char *agent, const VmctlImage *image)
{
  g_autofree char *dir = pool_dir (store, agent);
  g_autofree char *path = g_file_test (dir, G_FILE_TEST_IS_DIR) && !vmctl_lock_dir_is_held (dir)
                              ? vmctl_store_lock_path (store, "pool", agent, NULL)
                              : NULL;
  vmctl_autofd int lock = path != NULL ? vmctl_lock (path, 0, NULL, NULL) : -1;
  g_autoptr (JsonObject) wish = lock >= 0 ? load_wish (store, agent) : NULL;

  if (wish != NULL && check_memory (image, vmctl_json_int (wish, "count"), NULL))
    start_pool (store, agent, image, wish, FALSE, NULL);
}

void
vmctl_warm_describe (VmctlStore *store, const char *agent, JsonObject *object)
{
  g_autoptr (JsonObject) wish = load_wish (store, agent);
  g_autoptr (VmctlMessage) status = ask (store, agent, "status", NULL, NULL);

  json_object_set_int_member (object, "warm",
                              status != NULL ? vmctl_json_int (status->body, "ready") : 0);
  json_object_set_int_member (object, "warm_count", vmctl_json_int (wish, "count"));
}
