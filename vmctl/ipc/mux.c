/* Carries many one-way streams over one connection, each with its own flow control. */
#include "ipc/mux.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Sources pause while more than SEND_QUEUE_PAUSE waits to be sent. A peer that lets
 * SEND_QUEUE_LIMIT pile up has stopped reading. */
#define SEND_QUEUE_PAUSE (128u << 10)
#define SEND_QUEUE_LIMIT (32u << 20)
/* The most that a pipe can hold: a drained source reads no more, however fast it is refilled. */
#define DRAIN_LIMIT (1u << 20)
#define EVENTS_AT_ONCE 64

typedef struct
{
  int fd;
  uint32_t events;
  bool ready;
} Watch;

typedef struct Stream
{
  struct Stream *next;
  uint32_t id;
  Watch watch;
  bool is_source;
  bool draining;
  bool done;
  size_t credit;     /* The bytes that may still be sent, or received. */
  size_t drain_left; /* Sources only. */
  VmctlBuffer queue; /* Sinks only. */
} Stream;

struct VmctlMux
{
  int epoll;
  Watch link;
  Watch wake; /* For work that no descriptor announces. */
  size_t limit;
  VmctlMuxHandlers handlers;
  VmctlBuffer received;
  VmctlBuffer to_send;
  Stream *streams;
  bool broken;
};

/* With no events the descriptor leaves the set, or a hang-up would be reported without end. */
static void
set_watch (VmctlMux *mux, Watch *watch, uint32_t events)
{
  if (events == watch->events)
    return;

  int change = events == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
  struct epoll_event event = { .events = events, .data.ptr = watch };

  if (epoll_ctl (mux->epoll, watch->events == 0 ? EPOLL_CTL_ADD : change, watch->fd, &event) < 0)
    mux->broken = true;
  watch->events = events;
}

static void
wake (VmctlMux *mux)
{
  eventfd_write (mux->wake.fd, 1);
}

static void
set_nonblocking (int fd)
{
  fcntl (fd, F_SETFL, fcntl (fd, F_GETFL) | O_NONBLOCK);
}

static bool
would_block (void)
{
  return errno == EAGAIN || errno == EINTR;
}

/* Writes what @fd will take, and gives the count, or -1 if it takes nothing ever again. */
static ssize_t
write_some (int fd, VmctlBuffer *queue)
{
  VmctlBytes bytes = vmctl_buffer_bytes (queue);
  ssize_t count = send (fd, bytes.data, bytes.size, MSG_NOSIGNAL);

  if (count < 0 && errno == ENOTSOCK)
    count = write (fd, bytes.data, bytes.size);
  if (count < 0)
    return would_block () ? 0 : -1;
  vmctl_buffer_consume (queue, (size_t) count);
  return count;
}

static void
queue_frame (VmctlMux *mux, VmctlFrameType type, uint32_t id, const void *data, size_t size)
{
  vmctl_frame_append (&mux->to_send, &(VmctlFrame){ type, id, { data, size } });
}

static void
flush (VmctlMux *mux)
{
  ssize_t count = 1;

  while (count > 0 && vmctl_buffer_bytes (&mux->to_send).size > 0)
    count = write_some (mux->link.fd, &mux->to_send);

  size_t left = vmctl_buffer_bytes (&mux->to_send).size;

  if (count < 0 || left > SEND_QUEUE_LIMIT)
    mux->broken = true;
  set_watch (mux, &mux->link, left > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

static Stream *
find_stream (VmctlMux *mux, uint32_t id)
{
  Stream *stream = mux->streams;

  while (stream != NULL && (stream->id != id || stream->done))
    stream = stream->next;
  return stream;
}

static void
end_stream (VmctlMux *mux, Stream *stream, bool tell_peer)
{
  if (tell_peer)
    queue_frame (mux, stream->is_source ? VMCTL_FRAME_END : VMCTL_FRAME_CLOSE, stream->id, NULL, 0);
  set_watch (mux, &stream->watch, 0);
  /* The socket's other direction may be another stream, which must stay open. */
  if (!stream->is_source)
    shutdown (stream->watch.fd, SHUT_WR);
  close (stream->watch.fd);
  vmctl_buffer_clear (&stream->queue);
  stream->done = true;
}

static bool
may_read (VmctlMux *mux, const Stream *source)
{
  return source->credit > 0 && vmctl_buffer_bytes (&mux->to_send).size < SEND_QUEUE_PAUSE;
}

static void
serve_source (VmctlMux *mux, Stream *source)
{
  char block[VMCTL_WIRE_MAX_DATA];

  if (!(source->watch.ready || source->draining) || !may_read (mux, source))
    return;

  ssize_t count =
      read (source->watch.fd, block, source->credit < sizeof block ? source->credit : sizeof block);

  if (count <= 0)
    {
      if (count == 0 || source->draining || !would_block ())
        end_stream (mux, source, true);
      return;
    }
  queue_frame (mux, VMCTL_FRAME_DATA, source->id, block, (size_t) count);
  source->credit -= (size_t) count;
  if (!source->draining)
    return;
  if (source->drain_left <= (size_t) count)
    end_stream (mux, source, true);
  else
    source->drain_left -= (size_t) count;
}

static void
serve_sink (VmctlMux *mux, Stream *sink)
{
  if (vmctl_buffer_bytes (&sink->queue).size > 0 && write_some (sink->watch.fd, &sink->queue) < 0)
    {
      end_stream (mux, sink, true);
      return;
    }

  size_t queued = vmctl_buffer_bytes (&sink->queue).size;
  size_t owed = VMCTL_WIRE_WINDOW - sink->credit - queued;

  if (sink->draining && queued == 0)
    end_stream (mux, sink, false);
  else if (!sink->draining && owed >= VMCTL_WIRE_WINDOW / 4)
    {
      uint32_t amount = htole32 ((uint32_t) owed);

      queue_frame (mux, VMCTL_FRAME_CREDIT, sink->id, &amount, sizeof amount);
      sink->credit += owed;
    }
}

/* False if the peer broke the rules. */
static bool
apply_frame (VmctlMux *mux, const VmctlFrame *frame)
{
  if (frame->type == VMCTL_FRAME_CALL || frame->type == VMCTL_FRAME_REPLY)
    {
      mux->handlers.message (frame, mux->handlers.data);
      return true;
    }

  Stream *stream = find_stream (mux, frame->id);

  /* The peer may have sent this frame before it heard that the stream is over. */
  if (stream == NULL)
    return true;
  if (stream->is_source != (frame->type == VMCTL_FRAME_CREDIT || frame->type == VMCTL_FRAME_CLOSE))
    return false;

  switch (frame->type)
    {
    case VMCTL_FRAME_DATA:
      if (frame->payload.size > stream->credit || stream->draining)
        return false;
      stream->credit -= frame->payload.size;
      vmctl_buffer_append (&stream->queue, frame->payload.data, frame->payload.size);
      if (mux->handlers.received != NULL)
        mux->handlers.received (frame->id, frame->payload, mux->handlers.data);
      return true;
    case VMCTL_FRAME_END:
      stream->draining = true;
      return true;
    case VMCTL_FRAME_CREDIT:
      stream->credit += vmctl_frame_credit (frame);
      return stream->credit <= VMCTL_WIRE_WINDOW;
    default:
      end_stream (mux, stream, false);
      return true;
    }
}

static void
receive (VmctlMux *mux)
{
  char block[2 * VMCTL_WIRE_MAX_DATA];
  ssize_t count = read (mux->link.fd, block, sizeof block);

  if (count <= 0)
    {
      mux->broken |= count == 0 || !would_block ();
      return;
    }
  vmctl_buffer_append (&mux->received, block, (size_t) count);
  while (!mux->broken)
    {
      VmctlFrame frame;
      long length = vmctl_frame_parse (vmctl_buffer_bytes (&mux->received), mux->limit, &frame);

      if (length == 0)
        return;
      if (length < 0 || !apply_frame (mux, &frame))
        mux->broken = true;
      else
        vmctl_buffer_consume (&mux->received, (size_t) length);
    }
}

static void
announce_done_streams (VmctlMux *mux)
{
  for (Stream **link = &mux->streams; *link != NULL;)
    {
      Stream *stream = *link;
      uint32_t id = stream->id;

      if (!stream->done)
        {
          link = &stream->next;
          continue;
        }
      *link = stream->next;
      free (stream);
      mux->handlers.stream_done (id, mux->handlers.data);
    }
}

static void
update_watches (VmctlMux *mux)
{
  for (Stream *stream = mux->streams; stream != NULL; stream = stream->next)
    {
      if (stream->done)
        continue;
      stream->watch.ready = false;
      if (!stream->is_source)
        set_watch (mux, &stream->watch,
                   vmctl_buffer_bytes (&stream->queue).size > 0 ? EPOLLOUT : 0);
      else if (stream->draining && may_read (mux, stream))
        wake (mux);
      else
        set_watch (mux, &stream->watch, may_read (mux, stream) ? EPOLLIN : 0);
    }
}

/* Sends the first stream to the back, so that each gets its turn at a full link. */
static void
rotate_streams (VmctlMux *mux)
{
  Stream *first = mux->streams;

  if (first == NULL || first->next == NULL)
    return;

  Stream *last = first;

  while (last->next != NULL)
    last = last->next;
  mux->streams = first->next;
  last->next = first;
  first->next = NULL;
}

bool
vmctl_mux_dispatch (VmctlMux *mux)
{
  struct epoll_event events[EVENTS_AT_ONCE];
  int count = epoll_wait (mux->epoll, events, EVENTS_AT_ONCE, 0);
  eventfd_t wakes = 0;

  mux->link.ready = mux->wake.ready = false;
  for (int i = 0; i < count; i++)
    ((Watch *) events[i].data.ptr)->ready = true;
  if (mux->wake.ready)
    eventfd_read (mux->wake.fd, &wakes);
  if (mux->link.ready)
    receive (mux);

  rotate_streams (mux);
  for (Stream *stream = mux->streams; stream != NULL; stream = stream->next)
    if (!stream->done)
      (stream->is_source ? serve_source : serve_sink) (mux, stream);
  announce_done_streams (mux);
  flush (mux);
  update_watches (mux);
  return !mux->broken;
}

void
vmctl_mux_send (VmctlMux *mux, VmctlFrameType type, uint32_t id, VmctlBytes payload)
{
  queue_frame (mux, type, id, payload.data, payload.size);
  wake (mux);
}

static void
add_stream (VmctlMux *mux, uint32_t id, int fd, bool is_source)
{
  Stream *stream = malloc (sizeof *stream);

  if (stream == NULL)
    abort ();
  *stream = (Stream){ .next = mux->streams,
                      .id = id,
                      .watch.fd = fd,
                      .is_source = is_source,
                      .credit = VMCTL_WIRE_WINDOW,
                      .drain_left = DRAIN_LIMIT };
  mux->streams = stream;
  set_nonblocking (fd);
  wake (mux);
}

void
vmctl_mux_add_source (VmctlMux *mux, uint32_t id, int fd)
{
  add_stream (mux, id, fd, true);
}

void
vmctl_mux_add_sink (VmctlMux *mux, uint32_t id, int fd)
{
  add_stream (mux, id, fd, false);
}

size_t
vmctl_mux_count_streams (VmctlMux *mux)
{
  size_t count = 0;

  for (const Stream *stream = mux->streams; stream != NULL; stream = stream->next)
    count++;
  return count;
}

bool
vmctl_mux_has_stream (VmctlMux *mux, uint32_t id)
{
  return find_stream (mux, id) != NULL;
}

void
vmctl_mux_drain (VmctlMux *mux, uint32_t id)
{
  Stream *stream = find_stream (mux, id);

  if (stream == NULL)
    return;
  stream->draining = true;
  wake (mux);
}

void
vmctl_mux_abort (VmctlMux *mux, uint32_t id)
{
  Stream *stream = find_stream (mux, id);

  if (stream == NULL)
    return;
  end_stream (mux, stream, true);
  wake (mux);
}

int
vmctl_mux_get_fd (VmctlMux *mux)
{
  return mux->epoll;
}

VmctlMux *
vmctl_mux_new (int link, size_t limit, VmctlMuxHandlers handlers)
{
  VmctlMux *mux = malloc (sizeof *mux);

  if (mux == NULL)
    abort ();
  *mux = (VmctlMux){ .epoll = epoll_create1 (EPOLL_CLOEXEC),
                     .link.fd = link,
                     .wake.fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK),
                     .limit = limit,
                     .handlers = handlers };
  set_nonblocking (link);
  set_watch (mux, &mux->link, EPOLLIN);
  set_watch (mux, &mux->wake, EPOLLIN);
  if (!mux->broken)
    return mux;
  vmctl_mux_free (mux);
  return NULL;
}

void
vmctl_mux_free (VmctlMux *mux)
{
  while (mux->streams != NULL)
    {
      Stream *stream = mux->streams;

      mux->streams = stream->next;
      if (!stream->done)
        end_stream (mux, stream, false);
      free (stream);
    }
  close (mux->epoll);
  close (mux->link.fd);
  close (mux->wake.fd);
  vmctl_buffer_clear (&mux->received);
  vmctl_buffer_clear (&mux->to_send);
  free (mux);
}
