/* Runs one agent's session. A start and the wait for the end both block, so they have a thread,
 * which tells the loop everything through a queue. */
#include "acp/vm.h"

#include "acp/lines.h"
#include "acp/message.h"
#include "acp/news.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "history/record.h"
#include "session/launch.h"

#include <sys/eventfd.h>

#define GREETING_SECONDS 600
#define GRACE_SECONDS 3
/* An agent that asks and never reads must not fill the host's memory with answers. */
#define MAX_UNREAD (2 * (gsize) VMCTL_ACP_MAX_LINE)
#define MAX_ERROR_LINES 2000

typedef struct
{
  enum
  {
    REPORTED,
    STARTED,
    ENDED,
  } what;
  VmctlProgressKind kind;
  char *text;
  double fraction;
} Tiding;

struct VmctlAcpVm
{
  VmctlStore *store;
  const VmctlRequest *request;
  char *folder;
  VmctlAcpAgent *agent;
  int wake;
  GThread *thread;
  GAsyncQueue *tidings;
  GCancellable *cancellable; /* Of the start. */

  /* The thread's, until it has sent STARTED. */
  VmctlStore threads_store; /* Its progress goes into the queue. */
  VmctlLink *link;
  VmctlRecord *record;
  /* The thread's, until it has sent ENDED. */
  GError *failure;
  int status;

  gboolean has_started, has_ended, was_stopped;
  int streams[VMCTL_ACP_VM_FDS];
  VmctlAcpWriter writer;
  VmctlAcpReader reader;
  VmctlTranscript errors;
  guint error_lines;
  GHashTable *told;
  gboolean is_stopping;
  char *reason;    /* Why vmctl has stopped the agent, or NULL. */
  gint64 deadline; /* For the greeting, or for the end once it is stopping. */
};

static gboolean
gives_command (const VmctlRequest *request)
{
  return request->command != NULL && request->command[0] != NULL && request->command[0][0] != '-';
}

static gboolean
check_agent (const VmctlDefinition *agent, const VmctlRequest *request, GError **error)
{
  return gives_command (request)
         || (agent->spec.acp_command != NULL && agent->spec.acp_command[0] != NULL)
         || vmctl_fail (error, NOT_SUPPORTED,
                        "the agent '%s' doesn't speak the Agent Client Protocol\nName one that "
                        "does, as in `vmctl acp claude`, or add 'acp-command' to its definition.",
                        agent->name);
}

gboolean
vmctl_acp_check_request (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  for (const char *const *name = VMCTL_ARGV ("detach", "prompt"); *name != NULL; name++)
    if (vmctl_request_find_option (request, *name) != NULL)
      return vmctl_fail (error, INVALID_ARGUMENT,
                         "--%s is not for an editor's agent\nLeave it out.", *name);

  g_autoptr (VmctlDefinition) agent = vmctl_request_resolve_sizes (store, request, error);

  /* If the caller names no agent, a project's file may. */
  return agent != NULL && (request->agent == NULL || check_agent (agent, request, error));
}

static void
post (VmctlAcpVm *vm, Tiding tiding)
{
  g_async_queue_push (vm->tidings, g_memdup2 (&tiding, sizeof tiding));
  eventfd_write (vm->wake, 1);
}

static void
post_report (VmctlProgressKind kind, const char *text, double fraction, gpointer vm)
{
  post (vm, (Tiding){ REPORTED, kind, g_strdup (text), fraction });
}

static VmctlLink *
launch (VmctlAcpVm *vm, GError **error)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  VmctlRequest request = { vm->request->agent, options };
  VmctlStore quiet = *vm->store;

  g_ptr_array_extend (options, vm->request->options, NULL, NULL);
  g_ptr_array_add (options, (gpointer) "project");
  g_ptr_array_add (options, vm->folder);
  /* The start works the settings out again, and gives their notices then. */
  quiet.progress = (VmctlProgress){ 0 };

  g_autoptr (VmctlDefinition) agent = vmctl_request_gather (&quiet, &request, error);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (agent == NULL || !check_agent (agent, vm->request, error))
    return NULL;
  if (!gives_command (vm->request))
    g_strv_builder_addv (builder, (const char **) agent->spec.acp_command);
  if (vm->request->command != NULL)
    g_strv_builder_addv (builder, (const char **) vm->request->command);

  g_auto (GStrv) command = g_strv_builder_end (builder);

  request.command = command;
  return vmctl_launch (&vm->threads_store, &request, vm->cancellable, error);
}

static gpointer
run (gpointer data)
{
  VmctlAcpVm *vm = data;

  vm->link = launch (vm, &vm->failure);
  if (vm->link != NULL)
    {
      vm->record = vmctl_session_load (&vm->threads_store, vm->link->session, NULL);
      post (vm, (Tiding){ STARTED });
      vmctl_link_wait (vm->link, &vm->status, NULL, &vm->failure);
    }
  post (vm, (Tiding){ ENDED });
  return NULL;
}

static void
on_error_line (const char *line, gpointer data)
{
  VmctlAcpVm *vm = data;
  g_autofree char *printable = vmctl_text_printable (line);

  if (vm->error_lines < MAX_ERROR_LINES)
    vmctl_notice (&vm->store->progress, "| %s%s", printable,
                  ++vm->error_lines == MAX_ERROR_LINES ? " (and no more is shown)" : "");
}

VmctlAcpVm *
vmctl_acp_vm_new (VmctlStore *store, const VmctlRequest *request, const char *folder,
                  VmctlAcpAgent *agent, int wake)
{
  VmctlAcpVm *vm = g_new (VmctlAcpVm, 1);

  *vm = (VmctlAcpVm){ store,
                      request,
                      g_strdup (folder),
                      agent,
                      wake,
                      .tidings = g_async_queue_new (),
                      .cancellable = g_cancellable_new (),
                      .threads_store = *store,
                      .streams = { -1, -1, -1 },
                      .errors = { on_error_line, vm },
                      .told = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                      .deadline = VMCTL_NO_DEADLINE };
  vm->threads_store.progress = (VmctlProgress){ post_report, vm };
  vm->thread = g_thread_new ("acp", run, vm);
  return vm;
}

void
vmctl_acp_vm_stop (VmctlAcpVm *vm, const char *reason)
{
  if (vm->is_stopping)
    return;
  vm->is_stopping = TRUE;
  vm->reason = g_strdup (reason);
  vm->deadline = vmctl_deadline (GRACE_SECONDS);
  g_cancellable_cancel (vm->cancellable);
}

void
vmctl_acp_vm_send (VmctlAcpVm *vm, const char *line)
{
  if (vm->writer.waiting > MAX_UNREAD)
    vmctl_acp_vm_stop (vm, "the agent has stopped reading its input");
  if (!vm->is_stopping)
    vmctl_acp_writer_add (&vm->writer, line);
}

char *
vmctl_acp_vm_get_news (VmctlAcpVm *vm)
{
  return vmctl_acp_news (vm->store, vm->link->session, vm->told);
}

static void
adopt (VmctlAcpVm *vm)
{
  const VmctlRecorded *settings = vm->record != NULL ? &vm->record->start.settings : NULL;

  vm->has_started = TRUE;
  for (int i = 0; i < VMCTL_ACP_VM_FDS; i++)
    vm->streams[i] = g_steal_fd (&vm->link->streams[i]);
  if (!vm->is_stopping)
    vm->deadline = vmctl_deadline (GREETING_SECONDS);
  if (settings == NULL)
    {
      vmctl_acp_vm_stop (vm, "the session's record is gone");
      vmctl_close (&vm->streams[STDOUT_FILENO]);
      return;
    }
  vmctl_notice (&vm->store->progress, "session %s has started for %s", settings->name, vm->folder);
  vmctl_acp_agent_started (vm->agent, settings->agent, settings->project);
}

static void
take_tidings (VmctlAcpVm *vm)
{
  for (Tiding *next = NULL; (next = g_async_queue_try_pop (vm->tidings)) != NULL;)
    {
      g_autofree Tiding *tiding = next;
      g_autofree char *text = tiding->text;

      if (tiding->what == REPORTED)
        vmctl_progress_report (&vm->store->progress, tiding->kind, tiding->fraction, "%s", text);
      else if (tiding->what == STARTED)
        adopt (vm);
      else
        vm->has_ended = TRUE;
    }
}

static gboolean
has_deadline (const VmctlAcpVm *vm)
{
  return vm->has_started && !vm->was_stopped
         && (vm->is_stopping || !vmctl_acp_agent_is_ready (vm->agent));
}

gint64
vmctl_acp_vm_prepare (VmctlAcpVm *vm, struct pollfd *fds, gboolean may_read)
{
  if (vm->is_stopping && vm->writer.waiting == 0)
    vmctl_close (&vm->streams[STDIN_FILENO]);
  fds[0] = (struct pollfd){ vm->writer.waiting > 0 ? vm->streams[STDIN_FILENO] : -1, POLLOUT };
  fds[1] = (struct pollfd){ may_read ? vm->streams[STDOUT_FILENO] : -1, POLLIN };
  fds[2] = (struct pollfd){ vm->streams[STDERR_FILENO], POLLIN };
  return has_deadline (vm) ? vm->deadline : VMCTL_NO_DEADLINE;
}

static void
on_line (gpointer agent, const char *line, gsize size)
{
  vmctl_acp_agent_read (agent, line, size);
}

gboolean
vmctl_acp_vm_serve (VmctlAcpVm *vm, const struct pollfd *fds)
{
  if (fds[0].revents != 0 && !vmctl_acp_writer_write (&vm->writer, fds[0].fd))
    {
      vmctl_acp_writer_clear (&vm->writer);
      vmctl_acp_vm_stop (vm, NULL);
    }
  if (fds[1].revents != 0 && !vmctl_acp_reader_read (&vm->reader, fds[1].fd, on_line, vm->agent))
    {
      vmctl_close (&vm->streams[STDOUT_FILENO]);
      vmctl_acp_vm_stop (vm, NULL);
    }
  if (fds[2].revents != 0 && !vmctl_transcript_read (&vm->errors, fds[2].fd))
    vmctl_close (&vm->streams[STDERR_FILENO]);
  take_tidings (vm);

  if (has_deadline (vm) && g_get_monotonic_time () >= vm->deadline)
    {
      vmctl_acp_vm_stop (vm, "the agent did not answer\nCheck 'acp-command' in its definition.");
      vmctl_link_stop (vm->link);
      vm->was_stopped = TRUE;
    }
  return !vm->has_ended || vm->streams[STDOUT_FILENO] >= 0 || vm->streams[STDERR_FILENO] >= 0;
}

static char *
explain_end (VmctlAcpVm *vm)
{
  if (vm->reason != NULL || vm->failure != NULL)
    return g_strdup (vm->reason != NULL ? vm->reason : vm->failure->message);

  g_autofree char *words = vmctl_transcript_quote (&vm->errors);

  if (vm->status == VMCTL_EXIT_TIMEOUT)
    return g_strdup ("the session has reached its time limit\nBegin a new conversation, or open "
                     "this one again.");
  return g_strchomp (
      g_strdup_printf ("the agent has ended, with status %d\n%s", vm->status, words));
}

char *
vmctl_acp_vm_finish (VmctlAcpVm *vm)
{
  g_thread_join (vm->thread);

  g_autofree char *reason = explain_end (vm);
  char *session = vm->link != NULL ? g_strdup (vm->link->session) : NULL;

  if (vm->reason == NULL && vm->failure != NULL)
    vmctl_notice (&vm->store->progress, "%s", reason);
  vmctl_acp_agent_ended (vm->agent, reason);
  vmctl_close (&vm->streams[STDIN_FILENO]);
  vmctl_acp_writer_clear (&vm->writer);
  vmctl_acp_reader_clear (&vm->reader);
  vmctl_transcript_clear (&vm->errors);
  g_clear_pointer (&vm->link, vmctl_link_free);
  vmctl_record_free (vm->record);
  g_clear_error (&vm->failure);
  g_hash_table_unref (vm->told);
  g_async_queue_unref (vm->tidings);
  g_object_unref (vm->cancellable);
  g_free (vm->reason);
  g_free (vm->folder);
  g_free (vm);
  return session;
}
