/* Finds the value in a line of vmctl-journal's. */
#include "model/journal.h"

#include "model/table.h"

gpointer *
vmctl_job_line_value (VmctlJobLine *line)
{
  const VmctlField *field = vmctl_job_line_type.get_fields ();

  while ((field->when & ON (line->kind)) == 0)
    field++;
  return &MEMBER (gpointer, line, field);
}
