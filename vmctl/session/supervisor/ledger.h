/* The account of a session, to which all parts of the supervisor add: the record, the log, and how
 * the session ends. */
#pragma once

#include "evidence/log.h"
#include "model/event.h"

typedef struct
{
  const char *dir;
  VmctlRecord record;
  VmctlLog *log;
  VmctlEndReason reason; /* Set once the session is ending. */
  GError *failure;
  int status;
  guint save_timer; /* Runs while the stored record is behind. */
} Ledger;

#define ledger_log(ledger, ...) vmctl_log_write ((ledger)->log, &(VmctlEvent){ __VA_ARGS__ })
#define ledger_log_limit(ledger, which, amount)                                                    \
  ledger_log (ledger, VMCTL_EVENT_LIMIT, .limit = VMCTL_LIMIT_##which, .value = (amount))

/* Stores the record, from which others learn of a session that runs or has crashed. */
gboolean ledger_save (Ledger *ledger, GError **error);
/* The same within a second, so that a flood of changes costs few writes. */
void ledger_save_soon (Ledger *ledger);
/* Adds @text to one of the record's lists, unless the list is already too long to read. */
void ledger_append (GStrv *list, const char *text);
/* Adds a sentence to the closing summary, once. */
void ledger_warn (Ledger *ledger, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The same, for a sentence with a size in its middle. */
void ledger_warn_of_size (Ledger *ledger, const char *before, gint64 bytes, const char *after);
/* Has the session end. The first reason given counts. @failure may be NULL. */
void ledger_end (Ledger *ledger, VmctlEndReason reason, const GError *failure);
