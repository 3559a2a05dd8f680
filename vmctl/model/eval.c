/* The tables of model/eval.h. */
#include "model/eval.h"

#include "model/table.h"

VMCTL_DEFINE_TYPE (VmctlLanguage, vmctl_language, FIELD (VmctlLanguage, name, TEXT, OPTIONAL),
                   FIELD (VmctlLanguage, origin, BYTES, REQUIRED),
                   FIELD (VmctlLanguage, file, TEXT, REQUIRED),
                   FIELD (VmctlLanguage, command, TEXT, REQUIRED))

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

VMCTL_DEFINE_TYPE (VmctlOutputFile, vmctl_output_file,
                   FIELD (VmctlOutputFile, name, TEXT, REQUIRED),
                   FIELD (VmctlOutputFile, path, BYTES, REQUIRED),
                   FIELD (VmctlOutputFile, size, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlCaptured, vmctl_captured, FIELD (VmctlCaptured, exit_code, INT, REQUIRED),
                   FIELD (VmctlCaptured, out, TEXT, REQUIRED, .key = "stdout"),
                   FIELD (VmctlCaptured, err, TEXT, REQUIRED, .key = "stderr"),
                   FIELD (VmctlCaptured, truncated, BOOL, REQUIRED),
                   FIELD (VmctlCaptured, timed_out, BOOL, REQUIRED),
                   FIELD (VmctlCaptured, flags, LIST, REQUIRED, .type = &vmctl_flag_type),
                   FIELD (VmctlCaptured, files, LIST, IF_SET, .type = &vmctl_output_file_type),
                   FIELD (VmctlCaptured, missing, STRV, IF_SET),
                   FIELD (VmctlCaptured, session, TEXT, OPTIONAL))
