/* A session's log: one JSON object a line, only ever appended to. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct VmctlLog VmctlLog;

VmctlLog *vmctl_log_new (const char *path, GError **error);
void vmctl_log_free (VmctlLog *log);

/* Writes something that the host saw, with the time, @type and the members of @fields. */
void vmctl_log_write (VmctlLog *log, const char *type, JsonObject *fields);
