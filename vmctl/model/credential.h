/* What identifies a user to an agent's services: secrets, logins, and the files that are kept. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* Which requests get a secret's value. */
VMCTL_ENUM (VmctlSecretUse, vmctl_secret_uses,
  (VMCTL_SECRET_FOR_ALL, "all")
  (VMCTL_SECRET_FOR_READING, "reading") /* GET and HEAD, and the secret's audits. */
  /* All, but only in a header that is for credentials. */
  (VMCTL_SECRET_FOR_CREDENTIALS, "credentials")
  (VMCTL_SECRET_FOR_NONE, "none")) /* The value is only kept out of responses. */

/* A key as a session has it. Only the name, the hosts and "from" may be shown. */
VMCTL_STRUCT (VmctlSecret, vmctl_secret,
  (const char *, name, TEXT, REQUIRED)
  (const char *, value, BYTES, REQUIRED)
  (const char *, stand_in, TEXT, REQUIRED) /* What the guest gets in place of the value. */
  (VmctlSecretUse, use, ENUM (vmctl_secret_uses), REQUIRED)
  (GStrv, hosts, STRV, REQUIRED) /* Each is a rule for one host. */
  (const char *, from, BYTES, REQUIRED) /* Where the value was found. */
  /* The whole paths of a registry's audits, where a POST counts as reading. */
  (GStrv, audits, STRV, OPTIONAL)
  /* As in VmctlSecretSpec. Without rules, every request to the hosts may get the value. */
  (GStrv, rules, STRV, OPTIONAL)
  (GStrv, declined, STRV, OPTIONAL))

/* A key as the user asks for it: NAME[?]@HOST[:PORT][,HOST...], or @PROVIDER. */
VMCTL_STRUCT (VmctlSecretSpec, vmctl_secret_spec,
  (char *, name, TEXT, REQUIRED)
  (gboolean, optional, BOOL, REQUIRED)
  (GStrv, hosts, STRV, REQUIRED) /* Each is a rule for one host. */
  (gboolean, is_provider, BOOL, REQUIRED) /* Without a value, it allows nothing. */
  (GStrv, rules, STRV, REQUIRED) /* What gets the key: each is a whole host, or an endpoint. */
  (GStrv, declined, STRV, OPTIONAL) /* Endpoints that vmctl answers itself, with a 404. */
  (char *, prefix, TEXT, OPTIONAL)) /* How the stand-in must begin. */

VMCTL_ENUM (VmctlPackageTool, vmctl_package_tools,
  (VMCTL_APT, "apt")
  (VMCTL_NPM, "npm")
  (VMCTL_PIP, "pip")
  (VMCTL_GO, "go"))

/* A login for a package mirror, from the user's own settings. */
VMCTL_STRUCT (VmctlMirrorLogin, vmctl_mirror_login,
  (char *, value, BYTES, REQUIRED) /* USER:PASSWORD, or a token. */
  (gboolean, is_token, BOOL, REQUIRED)
  (char *, from, BYTES, REQUIRED))

/* What the injector has found in a request or a response. */
VMCTL_STRUCT (VmctlCredential, vmctl_credential,
  (const char *, place, BYTES, REQUIRED) /* Like "the header Authorization". */
  (const char *, token, BYTES, REQUIRED) /* Without a scheme, such as "Bearer". */
  (const char *, text, BYTES, REQUIRED)) /* The whole value; for Basic credentials, decoded. */

/* secrets/NAME.json: a key's value, or else the id of its entry in the keyring. */
VMCTL_STRUCT (VmctlStoredSecret, vmctl_stored_secret,
  (const char *, changed, TEXT, REQUIRED)
  (const char *, value, BYTES, OPTIONAL)
  (const char *, keyring, TEXT, OPTIONAL))

VMCTL_ENUM (VmctlSecretPlace, vmctl_secret_places,
  (VMCTL_SECRET_IN_FILE, "file")
  (VMCTL_SECRET_IN_KEYRING, "keyring"))

/* A stored secret as it is listed. */
VMCTL_STRUCT (VmctlSecretEntry, vmctl_secret_entry,
  (const char *, name, TEXT, REQUIRED)
  (VmctlSecretPlace, store, ENUM (vmctl_secret_places), REQUIRED)
  (const char *, changed, TEXT, REQUIRED))

VMCTL_STRUCT (VmctlNamedText, vmctl_named_text,
  (const char *, name, TEXT, REQUIRED)
  (const char *, text, BYTES, REQUIRED))

/* login.json: the tokens of an agent's login, and the agent's own files with stand-ins for them. */
VMCTL_STRUCT (VmctlLogin, vmctl_login,
  (char *, id, BYTES, REQUIRED) /* New with each sign-in. The stand-ins depend on it. */
  (gint64, generation, INT, REQUIRED) /* Counts the token endpoint's replies. */
  /* The names are in lower case, without punctuation. */
  (GPtrArray *, tokens, MAP (vmctl_named_text), REQUIRED)
  /* The latest reply, with stand-ins. NULL if the tokens came from a file. */
  (JsonNode *, reply, JSON, OPTIONAL)
  (gint64, reply_time, INT, REQUIRED) /* In seconds of the wall clock. */
  (gboolean, reply_is_form, BOOL, REQUIRED)
  /* The names are paths that begin with "~/". */
  (GPtrArray *, files, MAP (vmctl_named_text), REQUIRED)
  (gint64, files_generation, INT, REQUIRED))

/* How a session's injector may use the agent's login. */
VMCTL_STRUCT (VmctlAccount, vmctl_account,
  (const char *, agent, TEXT, REQUIRED)
  (const char *, url, BYTES, REQUIRED) /* The token endpoint. */
  (GStrv, allow, STRV, REQUIRED) /* The endpoints that get the login. */
  (gboolean, signs_in, BOOL, REQUIRED) /* The session is there to make a new login. */
  (const char *, dir, BYTES, OPTIONAL) /* Where the login is stored, or NULL. */
  (const char *, id, BYTES, OPTIONAL) /* Of the login that the guest has stand-ins for, or NULL. */
  (gint64, generation, INT, REQUIRED)) /* Of the tokens that those stand for. */

VMCTL_ENUM (VmctlLoginPlace, vmctl_login_places,
  (VMCTL_LOGIN_UNUSED, "") /* The agent has no sign-in, or the session may use only a key. */
  (VMCTL_LOGIN_ON_HOST, "host")
  (VMCTL_LOGIN_IN_GUEST, "guest"))

/* What a session's supervisor is told of the login. */
VMCTL_STRUCT (VmctlLoginUse, vmctl_login_use,
  (VmctlLoginPlace, place, ENUM (vmctl_login_places), NULLABLE)
  (gboolean, exists, BOOL, REQUIRED)
  /* Set only for a sign-in on the host: the definition's `login-file`. */
  (GStrv, sign_in_files, STRV, IF_SET))

/* The result of vmctl_client_show_login(). */
VMCTL_STRUCT (VmctlLoginStatus, vmctl_login_status,
  (const char *, name, TEXT, REQUIRED)
  (VmctlLoginPlace, login, ENUM (vmctl_login_places), NULLABLE)
  (gboolean, needed, BOOL, REQUIRED)) /* Without a sign-in, a session would be of no use. */

/* The result of vmctl_client_logout_agent(): whether there was any of each to forget. */
VMCTL_STRUCT (VmctlLogout, vmctl_logout,
  (const char *, name, TEXT, REQUIRED)
  (gboolean, logins, BOOL, REQUIRED)
  (gboolean, conversations, BOOL, REQUIRED))

/* One file of an agent's memory. */
VMCTL_STRUCT (VmctlNote, vmctl_note,
  (const char *, path, BYTES, REQUIRED) /* As a diff names it. */
  (gint64, size, INT, REQUIRED)
  (const char *, text, TEXT, REQUIRED))

/* The result of vmctl_client_show_memory() and vmctl_client_clear_memory(). */
VMCTL_STRUCT (VmctlMemory, vmctl_memory,
  (const char *, agent, TEXT, REQUIRED)
  (const char *, project, BYTES, REQUIRED)
  (const char *, folder, BYTES, REQUIRED) /* Where the host keeps it. */
  (GPtrArray *, notes, LIST (vmctl_note), REQUIRED))

/* What a session's keeper is told. */
VMCTL_STRUCT (VmctlKeptRules, vmctl_kept_rules,
  (GStrv, keep, STRV, REQUIRED)
  (GStrv, keep_project, STRV, REQUIRED)
  /* Names that are not kept, although `keep-project` covers them. */
  (GStrv, never, STRV, REQUIRED)
  (GStrv, stand_ins, STRV, REQUIRED) /* A login file that holds one of these is not kept. */
  /* The entries of `login-file` that only the host may write. */
  (GStrv, host_files, STRV, REQUIRED)
  /* The contents of those that exist. */
  (GPtrArray *, login_files, MAP (vmctl_named_text), REQUIRED)
  (gboolean, fresh, BOOL, REQUIRED) /* No conversation is brought back. */
  /* The files are kept apart, until the sign-in has succeeded. */
  (gboolean, signs_in, BOOL, REQUIRED)
  (GStrv, keep_memory, STRV, REQUIRED)) /* The keeper takes and gives nothing in these. */
