/* Says what became of the agent's login. */
#include "session/supervisor/login-report.h"

#include "agent/logins.h"

void
login_report_start (Ledger *ledger, const VmctlLoginUse *use)
{
  if (use->place == VMCTL_LOGIN_IN_GUEST)
    ledger_log (ledger, VMCTL_EVENT_LOGIN, .action = VMCTL_ACTION_IN_THE_GUEST);
  else if (use->place == VMCTL_LOGIN_ON_HOST && use->exists)
    ledger_log (ledger, VMCTL_EVENT_LOGIN, .action = VMCTL_ACTION_ON_THE_HOST);
}

void
login_report_note (Ledger *ledger, const VmctlEvent *event)
{
  const char *agent = ledger->record.start.settings.agent;

  if (event->beyond_login)
    ledger_warn (ledger,
                 "a request to %s was refused, since it would use %s's login for more than "
                 "'login-allow' lists; `vmctl session log --type http` shows it",
                 event->host, agent);
  if (event->action == VMCTL_ACTION_REFUSED)
    ledger_warn (ledger,
                 "a session can't sign in or change the account; `vmctl agent login %s` does",
                 agent);
  if (event->action == VMCTL_ACTION_REJECTED)
    ledger_warn (ledger,
                 "%s no longer accepts %s's login; sign in again with `vmctl agent login %s`",
                 event->host, agent, agent);
  if (event->action == VMCTL_ACTION_FAILED)
    ledger_warn (ledger, "a request for %s's tokens failed: %s", agent, event->reason);
}

void
login_report_sign_in (Ledger *ledger, VmctlStore *store, GStrv files)
{
  const char *agent = ledger->record.start.settings.agent;
  g_autoptr (GError) error = NULL;

  if (vmctl_logins_end_sign_in (store, agent, (const char *const *) files, &error))
    {
      ledger_log (ledger, VMCTL_EVENT_LOGIN, .action = VMCTL_ACTION_SIGNED_IN);
      ledger->status = 0;
      return;
    }
  ledger_warn (
      ledger,
      "%s's sign-in did not finish: %s. If its maker has changed how signing in works, "
      "`login: guest` in its definition, or --login guest, keeps the tokens in the VM instead",
      agent, error->message);
  ledger->status = MAX (ledger->status, 1);
}
