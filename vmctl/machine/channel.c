/* The host's end of the control channel. */
#include "machine/channel.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "ipc/mux.h"
#include "net/segment.h"

#include <sys/socket.h>

#define STREAMS 3
/* Each stream may hold VMCTL_WIRE_WINDOW bytes of memory. */
#define MAX_STREAMS 2048

struct VmctlChannel
{
  GMainContext *context;
  VmctlMux *mux; /* NULL once the channel has ended. */
  GSource *watch;
  GHashTable *calls;
  guint32 last_id;
  guint queued;
  gboolean settled;
  GError *queue_failure;
  guint32 tapped;
  void (*tap) (VmctlBytes bytes, void *data);
  void *tap_data;
};

typedef struct
{
  VmctlReplyFunc done;
  gpointer data;
  gboolean answered;
  int status;
  GError *error;
  VmctlOutputFunc watcher;
  gpointer watcher_data;
  GDestroyNotify destroy_watcher;
} Call;

static void
free_call (Call *call)
{
  if (call->destroy_watcher != NULL)
    call->destroy_watcher (call->watcher_data);
  g_clear_error (&call->error);
  g_free (call);
}

static void
finish_if_complete (VmctlChannel *channel, guint32 id)
{
  Call *call = g_hash_table_lookup (channel->calls, GUINT_TO_POINTER (id));

  if (call == NULL || !call->answered)
    return;
  for (guint32 i = 0; channel->mux != NULL && i < STREAMS; i++)
    if (vmctl_mux_has_stream (channel->mux, id + i))
      return;
  g_hash_table_steal (channel->calls, GUINT_TO_POINTER (id));
  call->done (call->status, call->error, call->data);
  free_call (call);
}

static void
on_message (const VmctlFrame *frame, void *data)
{
  VmctlChannel *channel = data;
  Call *call = g_hash_table_lookup (channel->calls, GUINT_TO_POINTER (frame->id));

  if (frame->type != VMCTL_FRAME_REPLY || call == NULL || call->answered)
    return;

  const char *failure = vmctl_fields_get (frame->payload, "error");

  call->answered = TRUE;
  call->status = (int) (vmctl_fields_number (frame->payload, "status") & 0xff);
  if (failure != NULL)
    {
      g_autofree char *text = vmctl_text_quote_tail (failure, strlen (failure), 1);

      g_set_error (&call->error, VMCTL_PRIVATE_ERROR, VMCTL_PRIVATE_ERROR_GUEST_FAILED,
                   "the guest reported a failure\n%s", text);
    }
  vmctl_mux_abort (channel->mux, frame->id);
  for (guint32 i = 1; i < STREAMS; i++)
    vmctl_mux_drain (channel->mux, frame->id + i);
  finish_if_complete (channel, frame->id);
}

static void
on_stream_done (uint32_t id, void *channel)
{
  finish_if_complete (channel, id - id % VMCTL_WIRE_IDS_PER_CALL);
}

static void
on_received (uint32_t id, VmctlBytes bytes, void *data)
{
  VmctlChannel *channel = data;
  guint32 stream = id % VMCTL_WIRE_IDS_PER_CALL;
  const Call *call = g_hash_table_lookup (channel->calls, GUINT_TO_POINTER (id - stream));

  if (channel->tap != NULL && id - stream == channel->tapped)
    channel->tap (bytes, channel->tap_data);
  if (call != NULL && call->watcher != NULL)
    call->watcher ((int) stream, bytes, call->watcher_data);
}

void
vmctl_channel_watch (VmctlChannel *channel, guint32 process, VmctlOutputFunc func, gpointer data,
                     GDestroyNotify destroy)
{
  Call *call = g_hash_table_lookup (channel->calls, GUINT_TO_POINTER (process));

  g_return_if_fail (call != NULL && call->watcher == NULL);
  call->watcher = func;
  call->watcher_data = data;
  call->destroy_watcher = destroy;
}

void
vmctl_channel_tap (VmctlChannel *channel, guint32 process,
                   void (*func) (VmctlBytes bytes, void *data), void *data)
{
  channel->tapped = process;
  channel->tap = func;
  channel->tap_data = data;
}

static void
end_channel (VmctlChannel *channel)
{
  g_clear_pointer (&channel->mux, vmctl_mux_free);
  vmctl_clear_source (&channel->watch);

  /* Ends the calls one at a time, since a callback may remove other calls. */
  for (;;)
    {
      GHashTableIter iter;
      gpointer id = NULL;
      Call *call = NULL;

      g_hash_table_iter_init (&iter, channel->calls);
      if (!g_hash_table_iter_next (&iter, &id, (gpointer *) &call))
        return;
      g_clear_error (&call->error);
      g_set_error (&call->error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, "the VM has stopped");
      call->answered = TRUE;
      finish_if_complete (channel, GPOINTER_TO_UINT (id));
    }
}

static gboolean
on_ready (int fd, GIOCondition condition, gpointer data)
{
  VmctlChannel *channel = data;

  if (channel->mux == NULL || !vmctl_mux_dispatch (channel->mux))
    end_channel (channel);
  return G_SOURCE_CONTINUE;
}

VmctlChannel *
vmctl_channel_new (int fd, GMainContext *context, GError **error)
{
  g_autofree VmctlChannel *channel = g_new0 (VmctlChannel, 1);

  channel->mux =
      vmctl_mux_new (fd, VMCTL_WIRE_MAX_DATA,
                     (VmctlMuxHandlers){ on_message, on_stream_done, channel, on_received });
  if (channel->mux == NULL)
    return vmctl_fail_errno_null (error, "can't open the control channel");
  channel->context = context;
  channel->calls = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) free_call);
  channel->watch =
      vmctl_watch_fd (context, vmctl_mux_get_fd (channel->mux), G_IO_IN, on_ready, channel);
  return g_steal_pointer (&channel);
}

void
vmctl_channel_free (VmctlChannel *channel)
{
  end_channel (channel);
  g_hash_table_unref (channel->calls);
  g_clear_error (&channel->queue_failure);
  g_free (channel);
}

static gboolean
on_ended_idle (gpointer channel)
{
  end_channel (channel);
  return G_SOURCE_REMOVE;
}

guint32
vmctl_channel_ask (VmctlChannel *channel, const char *op, const VmctlBuffer *fields,
                   VmctlReplyFunc done, gpointer data)
{
  vmctl_autobuffer VmctlBuffer payload = { 0 };
  guint32 id = 0;

  if (done != NULL)
    {
      id = channel->last_id += VMCTL_WIRE_IDS_PER_CALL;
      g_hash_table_insert (channel->calls, GUINT_TO_POINTER (id),
                           g_memdup2 (&(Call){ .done = done, .data = data }, sizeof (Call)));
    }
  vmctl_fields_add (&payload, "op", op);
  if (fields != NULL)
    vmctl_buffer_append (&payload, vmctl_buffer_bytes (fields).data,
                         vmctl_buffer_bytes (fields).size);

  if (channel->mux != NULL)
    vmctl_mux_send (channel->mux, VMCTL_FRAME_CALL, id, vmctl_buffer_bytes (&payload));
  else if (channel->watch == NULL)
    {
      /* The failure comes from the context too, never from inside this call. */
      channel->watch = g_idle_source_new ();
      g_source_set_callback (channel->watch, on_ended_idle, channel, NULL);
      g_source_attach (channel->watch, channel->context);
    }
  return id;
}

void
vmctl_channel_forget (VmctlChannel *channel, guint32 process)
{
  if (!g_hash_table_remove (channel->calls, GUINT_TO_POINTER (process)))
    return;
  for (guint32 i = 0; channel->mux != NULL && i < STREAMS; i++)
    vmctl_mux_abort (channel->mux, process + i);
}

static void
keep_reply (int status, const GError *error, gpointer data)
{
  *(Call *) data = (Call){ .answered = TRUE,
                           .status = status,
                           .error = error != NULL ? g_error_copy (error) : NULL };
}

static gboolean
await_guest (VmctlChannel *channel, const gboolean *done, gint64 deadline,
             GCancellable *cancellable, GError **error)
{
  if (vmctl_run_until (channel->context, done, deadline, cancellable, error))
    return TRUE;
  if (!g_cancellable_is_cancelled (cancellable))
    g_prefix_error (error, "the guest gave ");
  return FALSE;
}

static gboolean
await_reply (VmctlChannel *channel, guint32 id, Call *reply, gint64 deadline,
             GCancellable *cancellable, GError **error)
{
  if (!await_guest (channel, &reply->answered, deadline, cancellable, error))
    {
      vmctl_channel_forget (channel, id);
      return FALSE;
    }
  if (reply->error == NULL)
    return TRUE;
  g_propagate_error (error, reply->error);
  return FALSE;
}

gboolean
vmctl_channel_call (VmctlChannel *channel, const char *op, const VmctlBuffer *fields,
                    gint64 deadline, GCancellable *cancellable, GError **error)
{
  Call reply = { 0 };

  return await_reply (channel, vmctl_channel_ask (channel, op, fields, keep_reply, &reply), &reply,
                      deadline, cancellable, error);
}

static void
on_queued_reply (int status, const GError *error, gpointer data)
{
  VmctlChannel *channel = data;

  channel->settled = --channel->queued == 0;
  if (error != NULL && channel->queue_failure == NULL)
    channel->queue_failure = g_error_copy (error);
}

void
vmctl_channel_queue (VmctlChannel *channel, const char *op, const VmctlBuffer *fields)
{
  channel->queued++;
  vmctl_channel_ask (channel, op, fields, on_queued_reply, channel);
}

gboolean
vmctl_channel_settle (VmctlChannel *channel, gint64 deadline, GCancellable *cancellable,
                      GError **error)
{
  channel->settled = channel->queued == 0;
  if (!await_guest (channel, &channel->settled, deadline, cancellable, error))
    return FALSE;
  if (channel->queue_failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&channel->queue_failure));
  return FALSE;
}

guint32
vmctl_channel_exec (VmctlChannel *channel, const VmctlCommand *command, const int *fds,
                    VmctlReplyFunc done, gpointer data)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "root", command->as_root);
  vmctl_fields_add_number (&fields, "in-vm", command->in_vm);
  vmctl_fields_add_number (&fields, "terminal", command->terminal);
  vmctl_fields_add_number (&fields, "no-sudo", command->no_sudo);
  vmctl_fields_add_number (&fields, "read-only-system", command->read_only_system);
  vmctl_fields_add_number (&fields, "stderr", fds[STDERR_FILENO] >= 0);
  vmctl_fields_add_number (&fields, "rows", command->rows);
  vmctl_fields_add_number (&fields, "columns", command->columns);
  if (command->folder != NULL)
    vmctl_fields_add (&fields, "folder", command->folder);
  for (const char *const *variable = command->env; variable != NULL && *variable != NULL;
       variable++)
    vmctl_fields_add (&fields, "env", *variable);
  for (const char *const *arg = command->argv; *arg != NULL; arg++)
    vmctl_fields_add (&fields, "arg", *arg);

  guint32 id = vmctl_channel_ask (channel, "exec", &fields, done, data);

  for (guint32 i = 0; i < STREAMS; i++)
    {
      int fd = fds[i];

      if (fd < 0 || channel->mux == NULL)
        vmctl_close (&fd);
      else
        (i == STDIN_FILENO ? vmctl_mux_add_source : vmctl_mux_add_sink) (channel->mux, id + i, fd);
    }
  return id;
}

void
vmctl_channel_signal (VmctlChannel *channel, guint32 process, int number)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "process", process);
  vmctl_fields_add_number (&fields, "signal", number);
  vmctl_channel_tell (channel, "signal", &fields);
}

void
vmctl_channel_resize (VmctlChannel *channel, guint32 process, guint rows, guint columns)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "process", process);
  vmctl_fields_add_number (&fields, "rows", rows);
  vmctl_fields_add_number (&fields, "columns", columns);
  vmctl_channel_tell (channel, "resize", &fields);
}

void
vmctl_channel_tell (VmctlChannel *channel, const char *op, const VmctlBuffer *fields)
{
  vmctl_channel_ask (channel, op, fields, NULL, NULL);
}

gboolean
vmctl_channel_open (VmctlChannel *channel, const char *op, guint16 port, int fd)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };
  int copy = channel->mux != NULL && vmctl_mux_count_streams (channel->mux) < MAX_STREAMS
                 ? vmctl_dup (fd)
                 : -1;

  if (copy < 0)
    {
      close (fd);
      return FALSE;
    }

  guint32 id = channel->last_id += VMCTL_WIRE_IDS_PER_CALL;

  vmctl_fields_add_number (&fields, "stream", id);
  vmctl_fields_add_number (&fields, "port", port);
  vmctl_fields_add (&fields, "address", VMCTL_GUEST_ADDRESS);
  vmctl_channel_tell (channel, op, &fields);
  vmctl_mux_add_source (channel->mux, id, fd);
  vmctl_mux_add_sink (channel->mux, id + 1, copy);
  return TRUE;
}

static gboolean
on_output (int fd, GIOCondition condition, gpointer transcript)
{
  return vmctl_transcript_read (transcript, fd);
}

gboolean
vmctl_channel_run (VmctlChannel *channel, const VmctlCommand *command, VmctlTranscript *transcript,
                   gint64 deadline, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int ours = -1;
  int theirs = -1;
  Call reply = { 0 };

  if (!vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &ours, &theirs, error))
    return FALSE;
  shutdown (ours, SHUT_WR);

  int input = command->input != NULL ? g_steal_fd (command->input) : vmctl_dup (theirs);
  guint32 id =
      vmctl_channel_exec (channel, command, (int[]){ input, theirs, -1 }, keep_reply, &reply);
  GSource *watch = vmctl_watch_fd (channel->context, ours, G_IO_IN, on_output, transcript);
  gboolean ended = await_reply (channel, id, &reply, deadline, cancellable, error);

  vmctl_clear_source (&watch);
  while (vmctl_transcript_read (transcript, ours))
    ;
  return ended
         && (reply.status == 0
             || vmctl_fail_private (error, GUEST_FAILED, "it ended with status %d", reply.status));
}
