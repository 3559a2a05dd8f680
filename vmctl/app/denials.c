/* Tells, after a session, of what the agent could not do on the network. */
#include "app/denials.h"

#include "base/text.h"

static void
add_problem (GtkWidget *column, const char *text, const GPtrArray *denied,
             const GPtrArray *failures)
{
  g_auto (GStrv) lines = vmctl_denials_describe (denied, failures, NULL, NULL);

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_autofree char *raw = *line;

      *line = vmctl_text_printable (raw);
    }

  g_autofree char *details = g_strjoinv ("\n", lines);

  if (*lines != NULL)
    widgets_add_problem (column, text, details);
}

/* Sites that were denied altogether are left out, since the user was asked about those. */
void
denials_add_problems (GtkWidget *column, const VmctlRecord *session)
{
  g_autoptr (GPtrArray) refused = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlDenial, denial, session->denied)
    if (denial->kind != VMCTL_DENIED_HOST)
      g_ptr_array_add (refused, denial);
  add_problem (column,
               _ ("The agent tried something on a site that it isn't allowed to do there, such as "
                  "uploading. That was stopped."),
               refused, NULL);
  add_problem (column, _ ("The agent couldn't use some sites, so its work may be incomplete."),
               NULL, session->failures);
}
