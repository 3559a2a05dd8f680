/* The account of a session. */
#include "session/supervisor/ledger.h"

#include "base/text.h"
#include "base/units.h"
#include "history/record.h"

#define MAX_IN_LIST 20
#define SAVE_DELAY_MS 1000

gboolean
ledger_save (Ledger *ledger, GError **error)
{
  g_clear_handle_id (&ledger->save_timer, g_source_remove);
  return vmctl_session_save (ledger->dir, &ledger->record, error);
}

static void
on_save_due (gpointer data)
{
  Ledger *ledger = data;

  ledger->save_timer = 0;
  /* The start stores the record when it opens the log, and the end when it seals the log. */
  if (ledger->log != NULL && ledger->reason == VMCTL_END_NONE)
    ledger_save (ledger, NULL);
}

void
ledger_save_soon (Ledger *ledger)
{
  if (ledger->save_timer == 0)
    ledger->save_timer = g_timeout_add_once (SAVE_DELAY_MS, on_save_due, ledger);
}

void
ledger_append (GStrv *list, const char *text)
{
  if (*list == NULL || g_strv_length (*list) < MAX_IN_LIST)
    vmctl_strv_add (list, text);
}

void
ledger_warn (Ledger *ledger, const char *format, ...)
{
  GStrv *warnings = &ledger->record.warnings;
  va_list args;

  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);

  if (*warnings != NULL && g_strv_contains ((const char *const *) *warnings, text))
    return;
  ledger_append (warnings, text);
  ledger_save_soon (ledger);
}

void
ledger_warn_of_size (Ledger *ledger, const char *before, gint64 bytes, const char *after)
{
  g_autofree char *size = vmctl_format_size (bytes);

  ledger_warn (ledger, "%s%s%s", before, size, after);
}

void
ledger_end (Ledger *ledger, VmctlEndReason reason, const GError *failure)
{
  if (ledger->reason != VMCTL_END_NONE)
    return;
  ledger->reason = reason;
  ledger->failure = failure != NULL ? g_error_copy (failure) : NULL;
}
