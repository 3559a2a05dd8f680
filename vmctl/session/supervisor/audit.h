/* What makes a session's log evidence: the image's digests, the guest's feed of programs, and the
 * recording. */
#pragma once

#include "machine/machine.h"
#include "model/control.h"
#include "session/supervisor/ledger.h"

typedef struct Audit Audit;

/* Must come before the guest's first command. */
Audit *audit_start (Ledger *ledger, VmctlLayer *snapshot, VmctlMachine *machine, GError **error);
/* Records the output of @process, which has just been started for @order. */
gboolean audit_record (Audit *audit, guint32 process, const VmctlOrder *order, GError **error);
void audit_resize (Audit *audit, guint32 process, guint rows, guint columns);
/* Takes in the rest of the feed while the guest still runs, and warns of evidence that is full. */
void audit_finish (Audit *audit);
