/* The tables of model/share.h. */
#include "model/share.h"

#include "model/table.h"

static const char *const report_kinds[] = { "",        "read",  "changed", "refused", "hidden",
                                            "unsaved", "quota", "saved",   "crowded", NULL };

VMCTL_DEFINE_TYPE (VmctlArea, vmctl_area, FIELD (VmctlArea, name, TEXT, REQUIRED),
                   FIELD (VmctlArea, host, BYTES, REQUIRED),
                   FIELD (VmctlArea, guest, BYTES, REQUIRED),
                   FIELD (VmctlArea, identity, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlOwnFile, vmctl_own_file, FIELD (VmctlOwnFile, size, INT, REQUIRED),
                   FIELD (VmctlOwnFile, digest, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlOwnFiles, vmctl_own_files, FIELD (VmctlOwnFiles, project, BYTES, REQUIRED),
                   FIELD (VmctlOwnFiles, files, LIST, REQUIRED, .type = &vmctl_own_file_type))

VMCTL_DEFINE_TYPE (
    VmctlFileRules, vmctl_file_rules, FIELD (VmctlFileRules, secrets, STRV, REQUIRED),
    FIELD (VmctlFileRules, keys, STRV, REQUIRED), FIELD (VmctlFileRules, credentials, STRV, ADDED),
    FIELD (VmctlFileRules, credential_folders, STRV, ADDED, .key = "credential-folders"),
    FIELD (VmctlFileRules, key_formats, STRV, ADDED, .key = "key-formats"),
    FIELD (VmctlFileRules, fixtures, STRV, ADDED),
    FIELD (VmctlFileRules, dependencies, STRV, ADDED),
    FIELD (VmctlFileRules, not_secrets, STRV, REQUIRED, .key = "not-secrets"),
    FIELD (VmctlFileRules, git_writable, STRV, REQUIRED, .key = "git-writable"),
    FIELD (VmctlFileRules, git_protected, STRV, REQUIRED, .key = "git-protected"),
    FIELD (VmctlFileRules, git_hooks, STRV, REQUIRED, .key = "git-hooks"))

VMCTL_DEFINE_TYPE (
    VmctlShare, vmctl_share, FIELD (VmctlShare, mode, ENUM, REQUIRED, .names = vmctl_share_modes),
    FIELD (VmctlShare, project, BYTES, NULLABLE),
    FIELD (VmctlShare, areas, LIST, REQUIRED, .key = "folders", .type = &vmctl_area_type),
    FIELD (VmctlShare, quota, INT, REQUIRED), FIELD (VmctlShare, hide, STRV, REQUIRED),
    FIELD (VmctlShare, unhide, STRV, REQUIRED),
    FIELD (VmctlShare, rules, INLINE, REQUIRED, .type = &vmctl_file_rules_type),
    FIELD (VmctlShare, own_files, LIST, ADDED, .type = &vmctl_own_file_type),
    FIELD (VmctlShare, private, STRV, REQUIRED), FIELD (VmctlShare, cache, STRV, REQUIRED),
    FIELD (VmctlShare, mount_points, STRV, REQUIRED), FIELD (VmctlShare, home, BYTES, REQUIRED),
    FIELD (VmctlShare, hooks_path, BYTES, NULLABLE),
    FIELD (VmctlShare, unshared_repository, BYTES, NULLABLE),
    FIELD (VmctlShare, nonce, TEXT, REQUIRED), FIELD (VmctlShare, mappable, BOOL, OPTIONAL),
    FIELD (VmctlShare, kept_in, TEXT, OPTIONAL), FIELD (VmctlShare, journal_format, INT, OPTIONAL),
    FIELD (VmctlShare, format, INT, OPTIONAL), FIELD (VmctlShare, check, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlViewReport, vmctl_view_report,
                   FIELD (VmctlViewReport, kind, ENUM, REQUIRED, .names = report_kinds),
                   FIELD (VmctlViewReport, path, BYTES, REQUIRED))

GStrv *
vmctl_file_rules_get (VmctlFileRules *rules, gsize index, const char **key)
{
  if (index >= vmctl_file_rules_type.n_fields)
    return NULL;
  *key = vmctl_field_key (&vmctl_file_rules_fields[index]);
  return &MEMBER (GStrv, rules, &vmctl_file_rules_fields[index]);
}
