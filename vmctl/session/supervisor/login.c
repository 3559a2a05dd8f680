/* What the log and the closing summary say of the agent's login, and the end of a sign-in. */
#include "agent/logins.h"
#include "base/json.h"
#include "session/supervisor/supervisor.h"

#define WAY_OUT                                                                                    \
  "If its maker has changed how signing in works, `login: guest` in its definition, or --login "   \
  "guest, keeps the tokens in the VM instead"

static void
log_action (Supervisor *supervisor, const char *action)
{
  g_autoptr (JsonObject) entry = vmctl_json_new ("action", action);

  vmctl_log_write (supervisor->log, "login", entry);
}

void
login_start (Supervisor *supervisor, JsonObject *request)
{
  JsonObject *use = vmctl_json_object (request, "login");

  if (vmctl_json_bool (use, "in_guest"))
    log_action (supervisor, "in the guest");
  else if (vmctl_json_bool (use, "on_host") && vmctl_json_bool (use, "exists"))
    log_action (supervisor, "on the host");
  if (vmctl_json_bool (use, "on_host") && vmctl_json_bool (use, "signs_in"))
    supervisor->sign_in_files = vmctl_json_dup_strv (use, "files");
}

void
login_note (Supervisor *supervisor, JsonObject *entry)
{
  const char *agent = vmctl_json_string (supervisor->record, "agent");
  const char *action = vmctl_json_string (entry, "action");

  if (vmctl_json_bool (entry, "beyond_login"))
    supervisor_warn (supervisor,
                     "a request to %s was refused, since it would use %s's login for more than "
                     "'login-allow' lists; `vmctl session log --type http` shows it",
                     vmctl_json_string (entry, "host"), agent);
  if (g_strcmp0 (action, "refused") == 0)
    supervisor_warn (supervisor,
                     "a session can't sign in or change the account; `vmctl agent login %s` does",
                     agent);
  if (g_strcmp0 (action, "rejected") == 0)
    supervisor_warn (supervisor,
                     "%s no longer accepts %s's login; sign in again with `vmctl agent login %s`",
                     vmctl_json_string (entry, "host"), agent, agent);
  if (g_strcmp0 (action, "failed") == 0)
    supervisor_warn (supervisor, "a request for %s's tokens failed: %s", agent,
                     vmctl_json_string (entry, "reason"));
}

void
login_finish (Supervisor *supervisor)
{
  g_auto (GStrv) files = g_steal_pointer (&supervisor->sign_in_files);
  const char *agent = vmctl_json_string (supervisor->record, "agent");
  g_autoptr (GError) error = NULL;

  if (files == NULL)
    return;
  if (vmctl_logins_end_sign_in (supervisor->store, agent, (const char *const *) files, &error))
    {
      log_action (supervisor, "signed in");
      supervisor->status = 0;
      return;
    }
  supervisor_warn (supervisor, "%s's sign-in did not finish: %s. " WAY_OUT, agent, error->message);
  supervisor->status = MAX (supervisor->status, 1);
}
