/* What makes a session's log evidence: the image's digests, the guest's feed of programs, and the
 * recording. */
#pragma once

#include "evidence/log.h"
#include "machine/machine.h"

typedef struct Audit Audit;

/* Before the first command. Lasts as long as the process. */
Audit *audit_start (VmctlLog *log, const char *dir, VmctlLayer *snapshot, VmctlMachine *machine,
                    GError **error);
/* Records the output of @process, which @request has just started, unless that says not to. */
gboolean audit_record (Audit *audit, guint32 process, JsonObject *request, GError **error);
void audit_resize (Audit *audit, guint32 process, guint rows, guint columns);
