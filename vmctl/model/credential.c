/* The tables of model/credential.h. */
#include "model/credential.h"

#include "model/table.h"

static const char *const secret_uses[] = { "all", "reading", "credentials", "none", NULL };
const char *const vmctl_secret_places[] = { "file", "keyring", NULL };
const char *const vmctl_login_places[] = { "", "host", "guest", NULL };

VMCTL_DEFINE_TYPE (VmctlSecret, vmctl_secret, FIELD (VmctlSecret, name, TEXT, REQUIRED),
                   FIELD (VmctlSecret, hosts, STRV, REQUIRED),
                   FIELD (VmctlSecret, from, BYTES, REQUIRED),
                   FIELD (VmctlSecret, value, BYTES, REQUIRED),
                   FIELD (VmctlSecret, stand_in, TEXT, REQUIRED),
                   FIELD (VmctlSecret, use, ENUM, REQUIRED, .names = secret_uses))

VMCTL_DEFINE_TYPE (VmctlStoredSecret, vmctl_stored_secret,
                   FIELD (VmctlStoredSecret, changed, TEXT, REQUIRED),
                   FIELD (VmctlStoredSecret, value, BYTES, OPTIONAL),
                   FIELD (VmctlStoredSecret, keyring, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlSecretEntry, vmctl_secret_entry,
                   FIELD (VmctlSecretEntry, name, TEXT, REQUIRED),
                   FIELD (VmctlSecretEntry, store, ENUM, REQUIRED, .names = vmctl_secret_places),
                   FIELD (VmctlSecretEntry, changed, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlNamedText, vmctl_named_text, FIELD (VmctlNamedText, name, TEXT, REQUIRED),
                   FIELD (VmctlNamedText, text, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlLogin, vmctl_login, FIELD (VmctlLogin, id, BYTES, REQUIRED),
                   FIELD (VmctlLogin, generation, INT, REQUIRED),
                   FIELD (VmctlLogin, tokens, MAP, REQUIRED, .type = &vmctl_named_text_type),
                   FIELD (VmctlLogin, reply, JSON, OPTIONAL),
                   FIELD (VmctlLogin, reply_time, INT, REQUIRED),
                   FIELD (VmctlLogin, reply_is_form, BOOL, REQUIRED),
                   FIELD (VmctlLogin, files, MAP, REQUIRED, .type = &vmctl_named_text_type),
                   FIELD (VmctlLogin, files_generation, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlAccount, vmctl_account, FIELD (VmctlAccount, agent, TEXT, REQUIRED),
                   FIELD (VmctlAccount, url, BYTES, REQUIRED),
                   FIELD (VmctlAccount, allow, STRV, REQUIRED),
                   FIELD (VmctlAccount, signs_in, BOOL, REQUIRED),
                   FIELD (VmctlAccount, dir, BYTES, OPTIONAL),
                   FIELD (VmctlAccount, id, BYTES, OPTIONAL),
                   FIELD (VmctlAccount, generation, INT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlLoginUse, vmctl_login_use,
                   FIELD (VmctlLoginUse, place, ENUM, NULLABLE, .names = vmctl_login_places),
                   FIELD (VmctlLoginUse, exists, BOOL, REQUIRED),
                   FIELD (VmctlLoginUse, sign_in_files, STRV, IF_SET))

VMCTL_DEFINE_TYPE (VmctlLoginStatus, vmctl_login_status,
                   FIELD (VmctlLoginStatus, name, TEXT, REQUIRED),
                   FIELD (VmctlLoginStatus, login, ENUM, NULLABLE, .names = vmctl_login_places),
                   FIELD (VmctlLoginStatus, needed, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlLogout, vmctl_logout, FIELD (VmctlLogout, name, TEXT, REQUIRED),
                   FIELD (VmctlLogout, logins, BOOL, REQUIRED),
                   FIELD (VmctlLogout, conversations, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlKeptRules, vmctl_kept_rules, FIELD (VmctlKeptRules, keep, STRV, REQUIRED),
                   FIELD (VmctlKeptRules, keep_project, STRV, REQUIRED),
                   FIELD (VmctlKeptRules, never, STRV, REQUIRED),
                   FIELD (VmctlKeptRules, stand_ins, STRV, REQUIRED),
                   FIELD (VmctlKeptRules, host_files, STRV, REQUIRED),
                   FIELD (VmctlKeptRules, login_files, MAP, REQUIRED,
                          .type = &vmctl_named_text_type),
                   FIELD (VmctlKeptRules, fresh, BOOL, REQUIRED),
                   FIELD (VmctlKeptRules, signs_in, BOOL, REQUIRED))
