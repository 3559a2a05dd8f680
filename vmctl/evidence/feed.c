/* The host's end of the guest's feed of executed programs. */
#include "evidence/feed.h"

struct VmctlFeed
{
  VmctlLog *log;
  VmctlBuffer pending;
  gsize budget;
  guint64 left_out;
  gboolean end_expected;
  gboolean closed;
};

VmctlFeed *
vmctl_feed_new (VmctlLog *log, gsize budget)
{
  return g_memdup2 (&(VmctlFeed){ .log = log, .budget = budget }, sizeof (VmctlFeed));
}

void
vmctl_feed_free (VmctlFeed *feed)
{
  vmctl_buffer_clear (&feed->pending);
  g_free (feed);
}

gboolean
vmctl_feed_is_full (VmctlFeed *feed)
{
  return feed->budget == 0;
}

void
vmctl_feed_expect_end (VmctlFeed *feed)
{
  feed->end_expected = TRUE;
}

static void
log_state (VmctlFeed *feed, VmctlFeedState state, const char *why, guint64 count)
{
  vmctl_log_write (
      feed->log, &(VmctlEvent){ VMCTL_EVENT_FEED, .state = state, .reason = why, .count = count });
}

void
vmctl_feed_close (VmctlFeed *feed, const char *why)
{
  if (feed->closed)
    return;
  feed->closed = TRUE;
  if (feed->left_out > 0)
    log_state (feed, VMCTL_FEED_INCOMPLETE, "further programs have no room in the log",
               feed->left_out);
  if (why != NULL)
    log_state (feed, VMCTL_FEED_STOPPED, why, 0);
}

void
vmctl_feed_abandon (VmctlFeed *feed)
{
  if (!feed->closed)
    log_state (feed, VMCTL_FEED_INCOMPLETE, "vmctl stopped the VM before its last reports", 0);
  vmctl_feed_close (feed, NULL);
}

static GStrv
read_arguments (VmctlBytes fields)
{
  GPtrArray *argv = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GString) argument = NULL;
  const char *end = NULL;

  for (; (end = memchr (fields.data, '\0', fields.size)) != NULL;
       fields = (VmctlBytes){ end + 1, fields.size - (gsize) (end + 1 - fields.data) })
    if (g_str_has_prefix (fields.data, "arg="))
      {
        if (argument != NULL)
          g_ptr_array_add (argv, g_string_free (argument, FALSE));
        argument = g_string_new (fields.data + strlen ("arg="));
      }
    else if (argument != NULL && g_str_has_prefix (fields.data, "more="))
      g_string_append (argument, fields.data + strlen ("more="));
  if (argument != NULL)
    g_ptr_array_add (argv, g_strdup (argument->str));
  return (GStrv) g_ptr_array_free (argv, FALSE);
}

static void
log_program (VmctlFeed *feed, VmctlBytes fields)
{
  if (feed->budget == 0)
    {
      feed->left_out++;
      return;
    }

  g_auto (GStrv) argv = read_arguments (fields);
  VmctlEvent event = { VMCTL_EVENT_EXEC,
                       .argv = (const char *const *) argv,
                       .truncated = vmctl_fields_number (fields, "cut") != 0,
                       .program = vmctl_fields_get (fields, "exe"),
                       .folder = vmctl_fields_get (fields, "cwd"),
                       .uid = VMCTL_SOME (vmctl_fields_number (fields, "euid")),
                       .pid = VMCTL_SOME (vmctl_fields_number (fields, "pid")),
                       .ppid = VMCTL_SOME (vmctl_fields_number (fields, "ppid")) };
  gsize size = vmctl_log_write_from_guest (feed->log, &event);

  feed->budget -= MIN (size, feed->budget);
  if (feed->budget == 0)
    log_state (feed, VMCTL_FEED_INCOMPLETE, "further programs have no room in the log", 0);
}

static void
take_frame (VmctlFeed *feed, VmctlBytes fields)
{
  gint64 lost = vmctl_fields_number (fields, "lost");

  if (fields.size == 0)
    return;
  if (vmctl_fields_get (fields, "lost") == NULL)
    {
      log_program (feed, fields);
      return;
    }
  if (lost > 0)
    log_state (feed, VMCTL_FEED_INCOMPLETE, "the guest's kernel dropped records", (guint64) lost);
  vmctl_feed_close (feed,
                    feed->end_expected ? NULL : "the guest ended it before the session's end");
}

gboolean
vmctl_feed_take (VmctlFeed *feed, VmctlBytes bytes)
{
  vmctl_buffer_append (&feed->pending, bytes.data, bytes.size);
  while (!feed->closed)
    {
      VmctlFrame frame;
      long length =
          vmctl_frame_parse (vmctl_buffer_bytes (&feed->pending), VMCTL_WIRE_MAX_DATA, &frame);

      if (length == 0)
        return TRUE;
      if (length < 0)
        vmctl_feed_close (feed, "the guest sent something that is no report of a program");
      else
        {
          take_frame (feed, frame.payload);
          vmctl_buffer_consume (&feed->pending, (size_t) length);
        }
    }
  return FALSE;
}
