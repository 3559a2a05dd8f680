/* Sends lines of JSON on to the journal or to syslog, with their secrets masked. A thread does the
 * masking and the sending, so a logger that stalls holds up no caller. Lines that had to be dropped
 * are counted, and the logger is told their number as soon as it takes a line again. */
#pragma once

#include "history/record.h"
#include "model/mandate.h"

typedef struct VmctlForwarder VmctlForwarder;

/* Masks the secrets of @record's session too, unless that is NULL. The user's output.yaml has no
 * say, since it could blank every line. */
VmctlForwarder *vmctl_forwarder_new (VmctlLogger logger, VmctlStore *store,
                                     const VmctlRecord *record, GError **error);
/* Drops what has not been sent. */
void vmctl_forwarder_free (VmctlForwarder *self);

/* Never waits. @line is one object, without a newline. */
void vmctl_forwarder_send (VmctlForwarder *self, const char *line);

/* Waits a moment for the lines so far, unless the logger has stalled. Gives a sentence on those
 * that the logger has not taken, or NULL if it has them all. */
char *vmctl_forwarder_flush (VmctlForwarder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlForwarder, vmctl_forwarder_free)
