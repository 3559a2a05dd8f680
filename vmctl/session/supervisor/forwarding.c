/* Sends a session's log lines on to the logger that the computer's mandate names. */
#include "session/supervisor/forwarding.h"

#include "base/text.h"
#include "history/forwarder.h"

static void
on_logged (const VmctlEvent *event, const char *line, gpointer forwarder)
{
  vmctl_forwarder_send (forwarder, line);
}

gboolean
forwarding_start (Ledger *ledger, VmctlStore *store, const VmctlMandate *mandate, GError **error)
{
  if (mandate == NULL || mandate->log == VMCTL_LOGGER_NONE)
    return TRUE;

  VmctlRecord record = ledger->record;

  record.dir = (char *) ledger->dir;
  ledger->log->pass_on_data = vmctl_forwarder_new (mandate->log, store, &record, error);
  ledger->log->pass_on = ledger->log->pass_on_data != NULL ? on_logged : NULL;
  return ledger->log->pass_on != NULL;
}

static VmctlForwarder *
find_forwarder (const Ledger *ledger)
{
  return ledger->log != NULL ? ledger->log->pass_on_data : NULL;
}

void
forwarding_account (Ledger *ledger)
{
  g_autofree char *loss =
      find_forwarder (ledger) != NULL ? vmctl_forwarder_flush (find_forwarder (ledger)) : NULL;

  /* Not by ledger_warn(), since a guest can use up the room for warnings. */
  if (loss != NULL)
    vmctl_strv_add (&ledger->record.warnings, loss);
}

void
forwarding_finish (Ledger *ledger)
{
  g_autoptr (VmctlForwarder) forwarder = find_forwarder (ledger);

  if (forwarder == NULL)
    return;
  g_free (vmctl_forwarder_flush (forwarder));
  ledger->log->pass_on = NULL;
  ledger->log->pass_on_data = NULL;
}
