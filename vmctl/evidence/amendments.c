/* Says what `session allow` added while a session ran. */
#include "evidence/amendments.h"

#include "base/text.h"

void
vmctl_amendments_note (GStrv *loosened, const VmctlEvent *event)
{
  if (event->type != VMCTL_EVENT_POLICY)
    return;
  VMCTL_FOREACH (VmctlPolicyRule, rule, event->rules)
    {
      if (rule->deny || g_strcmp0 (rule->source, VMCTL_SOURCE_SESSION_ALLOW) != 0)
        continue;

      g_autofree char *sentence = g_strdup_printf (
          "While it ran, the session was also allowed '%s' (session allow).", rule->written);

      if (*loosened == NULL || !g_strv_contains ((const char *const *) *loosened, sentence))
        vmctl_strv_add (loosened, sentence);
    }
}
