/* Feeds a command its input, and gathers its output within limits. */
#include "eval/capture.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"

#include <glib-unix.h>
#include <signal.h>

#define MOST_OUTPUT (256 * VMCTL_MIB)
#define BLOCK_SIZE 65536

static gboolean
check_max_output (const char *text, GError **error)
{
  gint64 bytes = 0;

  return vmctl_parse_size (text, &bytes, error)
         && ((bytes > 0 && bytes <= MOST_OUTPUT)
             || vmctl_fail (error, INVALID_ARGUMENT,
                            "%s is no limit that fits in memory\nGive from 1 byte to 256M, and "
                            "have larger results written to files.",
                            text));
}

static gboolean
check_file_name (const char *name, GError **error)
{
  g_autofree char *whole = g_strconcat ("/", name, NULL);
  g_autofree char *plain = g_canonicalize_filename (whole, "/");

  return (*name != '\0' && *name != '/' && g_str_equal (whole, plain))
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "'%s' is not a file in the code's folder\nGive a name like result.csv or plots/a.png.",
             name);
}

#define ROW(...) VMCTL_OPTION (VmctlEvalSpec, __VA_ARGS__),

static const VmctlOption exec_options[] = {
#define CAPTURE ROW
#include "model/options.def"
  { NULL },
};

static const VmctlOption eval_options[] = {
#define CAPTURE ROW
#define EVAL ROW
#include "model/options.def"
  { NULL },
};

gboolean
vmctl_capture_init (VmctlCapture *capture, VmctlStore *store, const VmctlRequest *request,
                    gboolean for_eval, GError **error)
{
  capture->settings = vmctl_settings_new (for_eval ? eval_options : exec_options, &capture->spec);
  capture->output[0] = g_string_new (NULL);
  capture->output[1] = g_string_new (NULL);
  vmctl_settings_apply_fallbacks (capture->settings);
  return vmctl_settings_apply_flags (capture->settings, request->options, error)
         && (capture->spec.raw || (capture->filter = vmctl_filter_load (store, error)) != NULL);
}

void
vmctl_capture_clear (VmctlCapture *capture)
{
  g_clear_pointer (&capture->settings, vmctl_settings_free);
  g_clear_pointer (&capture->filter, vmctl_filter_free);
  for (gsize i = 0; i < G_N_ELEMENTS (capture->output); i++)
    if (capture->output[i] != NULL)
      g_string_free (g_steal_pointer (&capture->output[i]), TRUE);
}

/* If the command has closed its input, SIGPIPE must not end the program that uses the library. */
static ssize_t
write_without_signal (int fd, const char *data, gsize size)
{
  sigset_t broken_pipe;
  sigset_t before;

  sigemptyset (&broken_pipe);
  sigaddset (&broken_pipe, SIGPIPE);
  pthread_sigmask (SIG_BLOCK, &broken_pipe, &before);

  ssize_t count = write (fd, data, size);
  gboolean is_broken = count < 0 && errno == EPIPE;

  if (is_broken)
    sigtimedwait (&broken_pipe, NULL, &(struct timespec){ 0 });
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  return is_broken ? (ssize_t) size : MAX (count, 0);
}

static void
take_output (VmctlCapture *capture, GString *output, int *fd)
{
  char block[BLOCK_SIZE];
  ssize_t count = read (*fd, block, sizeof block);
  gssize room =
      capture->spec.max_output - (gssize) (capture->output[0]->len + capture->output[1]->len);

  if (count <= 0)
    vmctl_close (fd);
  else
    g_string_append_len (output, block, MIN (count, room));
  capture->truncated |= count > room;
}

gboolean
vmctl_capture_pump (VmctlCapture *capture, VmctlLink *link, GBytes *input, gint64 deadline,
                    GCancellable *cancellable, GError **error)
{
  int *streams = link->streams;
  gsize size = 0;
  const char *bytes = input != NULL ? g_bytes_get_data (input, &size) : NULL;
  gsize sent = 0;
  int cancel = g_cancellable_get_fd (cancellable);

  g_unix_set_fd_nonblocking (streams[0], TRUE, NULL);
  while ((streams[1] >= 0 || streams[2] >= 0) && !capture->truncated && !capture->timed_out
         && !g_cancellable_is_cancelled (cancellable))
    {
      if (sent == size)
        vmctl_close (&streams[0]);

      GPollFD fds[] = { { streams[0], G_IO_OUT },
                        { streams[1], G_IO_IN },
                        { streams[2], G_IO_IN },
                        { cancel, G_IO_IN } };
      gint64 left = (deadline - g_get_monotonic_time ()) / G_TIME_SPAN_MILLISECOND;

      capture->timed_out = left <= 0;
      g_poll (fds, G_N_ELEMENTS (fds), (int) CLAMP (left, 0, G_MAXINT));
      if (fds[0].revents != 0)
        sent += (gsize) write_without_signal (streams[0], bytes + sent, size - sent);
      for (int i = 1; i <= 2; i++)
        if (fds[i].revents != 0)
          take_output (capture, capture->output[i - 1], &streams[i]);
    }
  g_cancellable_release_fd (cancellable);
  for (int i = 0; i <= 2; i++)
    vmctl_close (&streams[i]);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static char *
escape_raw (const GString *bytes)
{
  GString *text = g_string_sized_new (bytes->len);

  for (gsize at = 0; at <= bytes->len; at += strlen (bytes->str + at) + 1)
    {
      g_autofree char *part = vmctl_text_escape_bytes (bytes->str + at);

      g_string_append (g_string_append (text, at > 0 ? "\\x00" : ""), part);
    }
  return g_string_free (text, FALSE);
}

VmctlCaptured *
vmctl_capture_describe (VmctlCapture *capture, int status, GError **error)
{
  g_autoptr (VmctlCaptured) result = vmctl_captured_copy (
      &(VmctlCaptured){ status, .truncated = capture->truncated, .timed_out = capture->timed_out });
  char **texts[] = { &result->out, &result->err };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      const GString *bytes = capture->output[i];

      *texts[i] = capture->filter != NULL ? vmctl_filter_apply (capture->filter, bytes->str,
                                                                bytes->len, result->flags, error)
                                          : escape_raw (bytes);
      if (*texts[i] == NULL)
        return NULL;
    }
  return g_steal_pointer (&result);
}

VmctlCaptured *
vmctl_capture_exec (VmctlStore *store, const VmctlRecord *record, const VmctlRequest *request,
                    GBytes *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) no_options = g_ptr_array_new ();
  g_auto (VmctlCapture) capture = { 0 };
  g_autoptr (VmctlLink) link =
      vmctl_capture_init (&capture, store, request, FALSE, error)
          ? vmctl_link_exec (store, record,
                             &(VmctlRequest){ .options = no_options, .command = request->command },
                             FALSE, cancellable, error)
          : NULL;

  if (link == NULL)
    return NULL;

  gint64 seconds = capture.spec.timeout;
  gint64 deadline = seconds > 0 ? vmctl_deadline (seconds) : VMCTL_NO_DEADLINE;
  int status = 128 + SIGKILL;

  /* The command may close its outputs and go on running. */
  if (vmctl_capture_pump (&capture, link, input, deadline, cancellable, NULL) && !capture.truncated)
    capture.timed_out |= !vmctl_wait_readable (link->socket, deadline, cancellable, NULL);

  /* The killed command is not waited for, since only the guest could say that it has ended. */
  if (capture.truncated || capture.timed_out || g_cancellable_is_cancelled (cancellable))
    vmctl_link_signal (link, SIGKILL);
  else if (!vmctl_link_wait (link, &status, cancellable, error))
    return NULL;
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  return vmctl_capture_describe (&capture, capture.timed_out ? VMCTL_EXIT_TIMEOUT : status, error);
}
