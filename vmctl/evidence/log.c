/* A session's log: one JSON object a line, each chained to the one before. */
#include "evidence/log.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/program.h"
#include "base/units.h"

#include <fcntl.h>
#include <stdio.h>

#define MAX_LAST_LINE 4096

struct VmctlLog
{
  int fd;
  char *digest;
  gint64 room;
};

VmctlLog *
vmctl_log_new (const char *path, GError **error)
{
  VmctlLog log = { open (path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                   .room = VMCTL_LOG_LIMIT };

  if (log.fd < 0)
    return vmctl_fail_errno_null (error, "can't write %s", path);
  return g_memdup2 (&log, sizeof log);
}

void
vmctl_log_free (VmctlLog *log)
{
  vmctl_close (&log->fd);
  g_free (log->digest);
  g_free (log);
}

const char *
vmctl_log_get_digest (VmctlLog *log)
{
  return log->digest;
}

void
vmctl_log_set_room (VmctlLog *log, gint64 bytes)
{
  log->room = bytes;
}

gboolean
vmctl_log_is_full (VmctlLog *log)
{
  return log->room <= 0;
}

static gsize
append (VmctlLog *log, const char *type, const char *source, JsonObject *fields)
{
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (JsonObject) entry = vmctl_json_new ("time", now);
  g_autoptr (GString) line = g_string_new (NULL);

  json_object_set_string_member (entry, "type", type);
  json_object_set_string_member (entry, "source", source);
  vmctl_json_update (entry, fields);
  if (log->digest == NULL)
    json_object_set_int_member (entry, "format", VMCTL_LOG_FORMAT);
  json_object_set_string_member (entry, "prev", log->digest);

  g_autofree char *text = vmctl_json_print (entry, VMCTL_JSON_LINE);

  g_string_append (line, text);
  g_free (log->digest);
  log->digest = vmctl_digest (line->str, line->len);
  g_string_append_c (line, '\n');
  /* Only a full disk fails this, and the session is stopped before that. */
  vmctl_write_all (log->fd, line->str, line->len);
  log->room -= (gint64) line->len;
  return line->len;
}

void
vmctl_log_write_limit (VmctlLog *log, const char *limit, gint64 value)
{
  g_autoptr (JsonObject) entry = vmctl_json_new ("limit", limit);

  json_object_set_int_member (entry, "value", value);
  append (log, "limit", "host", entry);
}

/* A guest can't bring about more than a few entries of the types that always get in. */
static gsize
append_if_room (VmctlLog *log, const char *type, const char *source, JsonObject *fields)
{
  gboolean was_full = vmctl_log_is_full (log);

  if (was_full
      && !g_strv_contains (
          VMCTL_ARGV ("start", "policy", "feed", "limit", "drift", "clipboard", "end", "seal"),
          type))
    return 0;

  gsize size = append (log, type, source, fields);

  if (!was_full && vmctl_log_is_full (log) && !g_str_equal (type, "seal"))
    vmctl_log_write_limit (log, "log", VMCTL_LOG_LIMIT);
  return size;
}

void
vmctl_log_write (VmctlLog *log, const char *type, JsonObject *fields)
{
  append_if_room (log, type, "host", fields);
}

gsize
vmctl_log_write_from_guest (VmctlLog *log, const char *type, JsonObject *fields)
{
  return append_if_room (log, type, "guest", fields);
}

void
vmctl_log_chain_clear (VmctlLogChain *chain)
{
  g_clear_pointer (&chain->digest, g_free);
}

gboolean
vmctl_log_walk (const char *path, void (*func) (JsonObject *entry, gpointer data), gpointer data,
                VmctlLogChain *chain, GError **error)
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

      if (chain->lines++ == 0 && vmctl_json_int (entry, "format") > VMCTL_LOG_FORMAT)
        return vmctl_fail (error, NOT_SUPPORTED, "%s was written by a newer vmctl\nUpgrade vmctl.",
                           path);
      if (chain->first_broken == 0
          && (!whole || entry == NULL
              || g_strcmp0 (vmctl_json_string (entry, "prev"), chain->digest) != 0))
        chain->first_broken = chain->lines;
      g_free (chain->digest);
      chain->digest = vmctl_digest (line, size);
      if (entry != NULL)
        func (entry, data);
    }
  return !ferror (file) || vmctl_fail_errno (error, "can't read %s", path);
}

JsonObject *
vmctl_log_read_first (const char *path, gboolean *goes_on)
{
  g_autoptr (FILE) file = fopen (path, "re");
  g_autofree char *line = NULL;
  size_t capacity = 0;
  ssize_t length = file != NULL ? getline (&line, &capacity, file) : -1;

  if (goes_on != NULL)
    *goes_on = FALSE;
  if (length <= 0)
    return NULL;

  g_autoptr (JsonObject) first = vmctl_json_parse (line, (gsize) length - 1, NULL);
  g_autofree char *digest = vmctl_digest (line, (gsize) length - 1);

  length = getline (&line, &capacity, file);
  if (length <= 0)
    return g_steal_pointer (&first);
  if (goes_on != NULL)
    *goes_on = TRUE;

  g_autoptr (JsonObject) second = vmctl_json_parse (line, (gsize) length, NULL);

  return g_strcmp0 (vmctl_json_string (second, "prev"), digest) == 0 ? g_steal_pointer (&first)
                                                                     : NULL;
}

JsonObject *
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

  return vmctl_json_parse (line, (gsize) (tail + count - line), NULL);
}

gboolean
vmctl_log_entry_agrees (JsonObject *entry, JsonObject *object)
{
  g_autoptr (GList) keys = entry != NULL ? json_object_get_members (entry) : NULL;

  for (const GList *key = keys; key != NULL; key = key->next)
    {
      JsonNode *value = json_object_get_member (object, key->data);

      if (!g_strv_contains (VMCTL_ARGV ("time", "type", "source", "format", "prev"), key->data)
          && (value == NULL || !json_node_equal (value, json_object_get_member (entry, key->data))))
        return FALSE;
    }
  return entry != NULL;
}
