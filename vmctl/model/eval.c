/* The languages of an eval, as the public API lists them. */
#include "model/eval.h"

JsonObject *
vmctl_languages_to_public (const GPtrArray *languages)
{
  JsonObject *object = json_object_new ();

  VMCTL_FOREACH (VmctlLanguage, row, languages)
    json_object_set_object_member (
        object, row->name,
        vmctl_language_to_json (&(VmctlLanguage){ NULL, row->origin, row->file, row->command }));
  return object;
}
