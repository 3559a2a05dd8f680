/* Reads a session's log. */
#include "session/log-reader.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "evidence/log.h"
#include "history/masking.h"
#include "history/record.h"
#include "session/link.h"

#include <fcntl.h>
#include <sys/inotify.h>

/* Gives a line of an older log the origin that later lines have, with null for what is unknown. */
static void
add_origin (JsonObject *entry, const VmctlSessionStart *start)
{
  const char *const known[][2] = { { "session", start->id },
                                   { "user", start->user },
                                   { "machine", start->machine } };

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (!json_object_has_member (entry, known[i][0]))
      json_object_set_string_member (entry, known[i][0], known[i][1]);
}

/* Leaves in @rest a last line that isn't whole yet. */
static gboolean
read_entries (int fd, GString *rest, const VmctlRecord *record, VmctlMask *mask, VmctlLogFunc func,
              gpointer data, GCancellable *cancellable, GError **error)
{
  char block[65536];
  ssize_t count = 0;

  while ((count = read (fd, block, sizeof block)) > 0)
    {
      const char *line = g_string_append_len (rest, block, count)->str;

      for (const char *end = NULL;
           (end = memchr (line, '\n', rest->len - (gsize) (line - rest->str))) != NULL;
           line = end + 1)
        {
          g_autoptr (JsonObject) entry = vmctl_json_parse (line, (gsize) (end - line), NULL);
          g_autoptr (VmctlChainLink) link = vmctl_chain_link_from_json (entry, NULL);

          if (link != NULL && link->format > VMCTL_LOG_FORMAT)
            return vmctl_fail (error, NOT_SUPPORTED,
                               "the log was written by a newer vmctl\nUpgrade vmctl.");
          if (entry == NULL)
            continue;
          vmctl_mask_entry (mask, entry);
          add_origin (entry, &record->start);
          func (entry, data);
        }
      g_string_erase (rest, 0, line - rest->str);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
    }
  return TRUE;
}

/* Waits until the inotify descriptor @changes has news, or the supervisor closes @socket. */
static gboolean
await_news (int changes, int socket, GCancellable *cancellable, GError **error)
{
  GPollFD fds[] = { { changes, G_IO_IN },
                    { socket, G_IO_IN },
                    { g_cancellable_get_fd (cancellable), G_IO_IN } };
  char events[4096];

  g_poll (fds, G_N_ELEMENTS (fds), -1);
  g_cancellable_release_fd (cancellable);
  while (read (changes, events, sizeof events) > 0)
    ;
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

gboolean
vmctl_session_read_log (VmctlStore *store, const VmctlRecord *record, gboolean follow,
                        VmctlLogFunc func, gpointer data, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0)
    return vmctl_fail_errno (error, "can't read %s", path);

  g_autoptr (VmctlMask) mask = vmctl_masking_load (store, record, error);

  if (mask == NULL)
    return FALSE;

  /* This has the gateway hand in what it is still counting. The link stays open until the end. */
  g_autoptr (VmctlLink) link =
      vmctl_link_ask (store, record, &(VmctlOrder){ VMCTL_ORDER_SYNC }, -1, cancellable, NULL);
  vmctl_autofd int changes = follow && link != NULL ? inotify_init1 (IN_CLOEXEC | IN_NONBLOCK) : -1;
  g_autoptr (GString) rest = g_string_new (NULL);

  if (follow && link != NULL && inotify_add_watch (changes, path, IN_MODIFY) < 0)
    return vmctl_fail_errno (error, "can't follow %s", path);
  while (changes >= 0 && !vmctl_wait_readable (link->socket, 0, NULL, NULL))
    if (!read_entries (fd, rest, record, mask, func, data, cancellable, error)
        || !await_news (changes, link->socket, cancellable, error))
      return FALSE;
  return read_entries (fd, rest, record, mask, func, data, cancellable, error);
}
