/* Finds the lists of file rules by number. */
#include "model/share.h"

#include "model/table.h"

GStrv *
vmctl_file_rules_get (VmctlFileRules *rules, gsize index, const char **key)
{
  const VmctlField *field = &vmctl_file_rules_type.get_fields ()[index];

  *key = vmctl_field_key (field);
  return *key != NULL ? &MEMBER (GStrv, rules, field) : NULL;
}
