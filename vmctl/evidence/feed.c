/* The host's end of the guest's feed of executed programs. */
#include "evidence/feed.h"

#include "base/json.h"

struct VmctlFeed
{
  VmctlLog *log;
  VmctlBuffer pending;
  gsize budget;
  gint64 left_out;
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
log_state (VmctlFeed *feed, const char *state, const char *why, gint64 count)
{
  g_autoptr (JsonObject) entry = vmctl_json_new ("state", state);

  json_object_set_string_member (entry, "reason", why);
  if (count > 0)
    json_object_set_int_member (entry, "count", count);
  vmctl_log_write (feed->log, "feed", entry);
}

/* @why is NULL for a proper end. */
void
vmctl_feed_close (VmctlFeed *feed, const char *why)
{
  if (feed->closed)
    return;
  feed->closed = TRUE;
  if (feed->left_out > 0)
    log_state (feed, "incomplete", "further programs have no room in the log", feed->left_out);
  if (why != NULL)
    log_state (feed, "stopped", why, 0);
}

void
vmctl_feed_abandon (VmctlFeed *feed)
{
  if (!feed->closed)
    log_state (feed, "incomplete", "vmctl stopped the VM before its last reports", 0);
  vmctl_feed_close (feed, NULL);
}

static void
add_arguments (JsonObject *entry, VmctlBytes fields)
{
  g_autoptr (GPtrArray) argv = g_ptr_array_new_null_terminated (1, g_free, TRUE);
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
  vmctl_json_set_strv (entry, "argv", (const char *const *) argv->pdata);
}

static void
log_program (VmctlFeed *feed, VmctlBytes fields)
{
  if (feed->budget == 0)
    {
      feed->left_out++;
      return;
    }

  g_autoptr (JsonObject) entry = json_object_new ();

  add_arguments (entry, fields);
  if (vmctl_fields_number (fields, "cut") != 0)
    json_object_set_boolean_member (entry, "truncated", TRUE);
  vmctl_json_set_bytes (entry, "program", vmctl_fields_get (fields, "exe"));
  vmctl_json_set_bytes (entry, "folder", vmctl_fields_get (fields, "cwd"));
  json_object_set_int_member (entry, "uid", vmctl_fields_number (fields, "euid"));
  json_object_set_int_member (entry, "pid", vmctl_fields_number (fields, "pid"));
  json_object_set_int_member (entry, "ppid", vmctl_fields_number (fields, "ppid"));

  gsize size = vmctl_log_write_from_guest (feed->log, "exec", entry);

  feed->budget -= MIN (size, feed->budget);
  if (feed->budget == 0)
    log_state (feed, "incomplete", "further programs have no room in the log", 0);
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
    log_state (feed, "incomplete", "the guest's kernel dropped records", lost);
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
