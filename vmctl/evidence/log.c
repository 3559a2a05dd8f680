/* A session's log: one JSON object a line, each chained to the one before. */
#include "evidence/log.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "config.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/utsname.h>

/* Room for a seal with the longest names of a user and a machine, even if they are escaped. */
#define MAX_LAST_LINE 8192

void
vmctl_log_identify (VmctlSessionStart *start)
{
  struct utsname system = { 0 };
  struct passwd entry;
  struct passwd *found = NULL;
  char texts[16384];

  getpwuid_r (getuid (), &entry, texts, sizeof texts, &found);
  uname (&system);
  /* A container may run as a number that has no name. */
  start->user = found != NULL ? g_strndup (found->pw_name, LOGIN_NAME_MAX)
                              : g_strdup_printf ("%u", getuid ());
  start->machine = g_strdup (system.nodename);
  start->version = g_strdup (VMCTL_VERSION);
}

VmctlLog *
vmctl_log_new (const char *path, GError **error)
{
  VmctlLog log = { open (path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                   .room = VMCTL_LOG_LIMIT };

  if (log.fd < 0)
    return vmctl_fail_errno_null (error, "can't write %s", path);

  int status = gnutls_hash_init (&log.so_far, GNUTLS_DIG_SHA256);

  g_assert (status == 0);
  log.origin = vmctl_session_start_new ();
  return g_memdup2 (&log, sizeof log);
}

void
vmctl_log_free (VmctlLog *log)
{
  vmctl_close (&log->fd);
  gnutls_hash_deinit (log->so_far, NULL);
  vmctl_session_start_free (log->origin);
  g_free (log->digest);
  g_free (log);
}

gboolean
vmctl_log_is_full (VmctlLog *log)
{
  return log->room <= 0;
}

/* Sets the members that every entry gets from the log, and gives the line. */
static char *
complete (VmctlLog *log, VmctlEventSource source, const char *time, VmctlEvent *event)
{
  event->source = source;
  event->time = time;
  event->session = log->origin->id;
  event->user = log->origin->user;
  event->machine = log->origin->machine;
  event->link = (VmctlChainLink){ log->digest == NULL ? VMCTL_LOG_FORMAT : 0, log->digest };
  return vmctl_value_print (&vmctl_event_type, event);
}

static gsize
store (VmctlLog *log, const VmctlEvent *event, const char *line)
{
  g_autofree char *ended = g_strconcat (line, "\n", NULL);
  gsize size = strlen (ended);

  /* Only a full disk fails this, and the session is stopped before the disk is full. */
  vmctl_write_all (log->fd, ended, size);
  gnutls_hash (log->so_far, ended, size);
  log->room -= (gint64) size;
  if (log->pass_on != NULL)
    log->pass_on (event, line, log->pass_on_data);
  g_free (log->digest);
  log->digest = vmctl_digest (line, size - 1);
  return size;
}

static gsize
append (VmctlLog *log, VmctlEventSource source, VmctlEvent event)
{
  if (event.type == VMCTL_EVENT_START)
    {
      vmctl_session_start_free (log->origin);
      log->origin = vmctl_session_start_copy (&(VmctlSessionStart){
          event.start.id, .user = event.start.user, .machine = event.start.machine });
    }

  g_autofree char *now = vmctl_timestamp_now ();
  g_autofree char *line = complete (log, source, now, &event);

  return store (log, &event, line);
}

char *
vmctl_log_draft_seal (VmctlLog *log, const VmctlSeal *seal, const char *key)
{
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (GString) before = g_string_new (NULL);
  guchar digest[VMCTL_LOG_DIGEST_LENGTH / 2];

  gnutls_hash_deinit (gnutls_hash_copy (log->so_far), digest);
  for (gsize i = 0; i < sizeof digest; i++)
    g_string_append_printf (before, "%02x", digest[i]);
  return complete (
      log, VMCTL_FROM_HOST, now,
      &(VmctlEvent){ VMCTL_EVENT_SEAL, .seal = *seal, .log = before->str, .key = key });
}

void
vmctl_log_write_seal (VmctlLog *log, const char *line)
{
  g_autoptr (VmctlEvent) event = vmctl_value_parse (&vmctl_event_type, line, strlen (line), NULL);

  store (log, event, line);
}

static gsize
append_if_room (VmctlLog *log, VmctlEventSource source, const VmctlEvent *event)
{
  /* A guest can't bring about more than a few entries of these types. */
  static const gboolean always_fits[VMCTL_N_EVENT_TYPES] = {
    [VMCTL_EVENT_START] = TRUE, [VMCTL_EVENT_POLICY] = TRUE,    [VMCTL_EVENT_FEED] = TRUE,
    [VMCTL_EVENT_LIMIT] = TRUE, [VMCTL_EVENT_CLIPBOARD] = TRUE, [VMCTL_EVENT_DRIFT] = TRUE,
    [VMCTL_EVENT_END] = TRUE,   [VMCTL_EVENT_SEAL] = TRUE,      [VMCTL_EVENT_SSH] = TRUE,
  };
  gboolean was_full = vmctl_log_is_full (log);
  gsize size = !was_full || always_fits[event->type] ? append (log, source, *event) : 0;

  if (!was_full && vmctl_log_is_full (log) && event->type != VMCTL_EVENT_SEAL)
    append (log, VMCTL_FROM_HOST,
            (VmctlEvent){ VMCTL_EVENT_LIMIT, .limit = VMCTL_LIMIT_LOG, .value = VMCTL_LOG_LIMIT });
  return size;
}

void
vmctl_log_write (VmctlLog *log, const VmctlEvent *event)
{
  append_if_room (log, VMCTL_FROM_HOST, event);
}

gsize
vmctl_log_write_from_guest (VmctlLog *log, const VmctlEvent *event)
{
  return append_if_room (log, VMCTL_FROM_GUEST, event);
}

gboolean
vmctl_log_walk (const char *path, VmctlEventFunc func, gpointer data, VmctlLogChain *chain,
                GError **error)
{
  g_autoptr (FILE) file = fopen (path, "re");
  g_autofree char *line = NULL;
  size_t capacity = 0;
  ssize_t length = 0;

  if (file == NULL)
    return vmctl_fail_errno (error, "can't read %s", path);
  while ((length = getline (&line, &capacity, file)) > 0)
    {
      gboolean whole = line[length - 1] == '\n';
      gsize size = (gsize) (length - whole);
      g_autoptr (JsonObject) entry = vmctl_json_parse (line, size, NULL);
      g_autoptr (VmctlEvent) event = vmctl_event_from_json (entry, NULL);
      g_autoptr (VmctlChainLink) bare =
          event == NULL ? vmctl_chain_link_from_json (entry, NULL) : NULL;
      const VmctlChainLink *link = event != NULL ? &event->link : bare;
      const char *before = chain->lines > 0 ? chain->digest : NULL;
      g_autofree char *digest = vmctl_digest (line, size);

      if (chain->lines++ == 0 && link != NULL && link->format > VMCTL_LOG_FORMAT)
        return vmctl_fail (error, NOT_SUPPORTED, "%s was written by a newer vmctl\nUpgrade vmctl.",
                           path);
      if (chain->first_broken == 0
          && (!whole || link == NULL || g_strcmp0 (link->prev, before) != 0))
        chain->first_broken = chain->lines;
      g_strlcpy (chain->digest, digest, sizeof chain->digest);
      line[size] = '\0';
      /* A crash cuts off the last line. That shows as a break, and is no entry. */
      if (whole || event != NULL)
        func (event != NULL ? event : &(VmctlEvent){ VMCTL_EVENT_UNREADABLE, .detail = line },
              data);
    }
  return !ferror (file) || vmctl_fail_errno (error, "can't read %s", path);
}

VmctlEvent *
vmctl_log_read_first (const char *dir, gboolean *goes_on)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_LOG_NAME);
  g_autoptr (FILE) file = fopen (path, "re");
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;
  ssize_t length = file != NULL ? getline (&first, &(size_t){ 0 }, file) : -1;
  ssize_t more = length > 0 ? getline (&second, &(size_t){ 0 }, file) : -1;
  g_autofree char *digest = more > 0 ? vmctl_digest (first, (gsize) length - 1) : NULL;
  g_autoptr (VmctlChainLink) link =
      more > 0 ? vmctl_value_parse (&vmctl_chain_link_type, second, (gsize) more, NULL) : NULL;

  if (goes_on != NULL)
    *goes_on = more > 0;
  if (length <= 0 || g_strcmp0 (link != NULL ? link->prev : NULL, digest) != 0)
    return NULL;
  return vmctl_value_parse (&vmctl_event_type, first, (gsize) length - 1, NULL);
}

VmctlEvent *
vmctl_log_read_last (const char *path)
{
  vmctl_autofd int fd = open (path, O_RDONLY | O_CLOEXEC);
  char tail[MAX_LAST_LINE];
  off_t size = fd >= 0 ? lseek (fd, 0, SEEK_END) : -1;
  ssize_t count = size > 0 ? pread (fd, tail, sizeof tail, MAX (size - MAX_LAST_LINE, 0)) : -1;

  if (count <= 0 || tail[count - 1] != '\n')
    return NULL;

  const char *before = memrchr (tail, '\n', (size_t) count - 1);
  const char *line = before != NULL ? before + 1 : tail;

  return vmctl_value_parse (&vmctl_event_type, line, (gsize) (tail + count - line), NULL);
}
