/* What identifies a user to an agent's services: secrets, logins, and the files that are kept. */
#pragma once

#include "model/type.h"

/* Which requests get a secret's value. */
typedef enum
{
  VMCTL_SECRET_FOR_ALL,
  VMCTL_SECRET_FOR_READING,     /* GET and HEAD. */
  VMCTL_SECRET_FOR_CREDENTIALS, /* All, but only in a header that is for credentials. */
  VMCTL_SECRET_FOR_NONE,        /* The value is only kept out of responses. */
} VmctlSecretUse;

/* A key as a session has it. Only the name, the hosts and "from" may be shown. */
typedef struct
{
  const char *name;
  const char *value;
  const char *stand_in; /* What the guest gets in place of the value. */
  VmctlSecretUse use;
  GStrv hosts;      /* Each is a rule for one host. */
  const char *from; /* Where the value was found. */
} VmctlSecret;
VMCTL_DECLARE_TYPE (VmctlSecret, vmctl_secret)

/* secrets/NAME.json: a key's value, or else the id of its entry in the keyring. */
typedef struct
{
  const char *changed;
  const char *value;
  const char *keyring;
} VmctlStoredSecret;
VMCTL_DECLARE_TYPE (VmctlStoredSecret, vmctl_stored_secret)

typedef enum
{
  VMCTL_SECRET_IN_FILE,
  VMCTL_SECRET_IN_KEYRING,
} VmctlSecretPlace;
extern const char *const vmctl_secret_places[];

/* A stored secret as it is listed. */
typedef struct
{
  const char *name;
  VmctlSecretPlace store;
  const char *changed;
} VmctlSecretEntry;
VMCTL_DECLARE_TYPE (VmctlSecretEntry, vmctl_secret_entry)

typedef struct
{
  const char *name;
  const char *text;
} VmctlNamedText;
VMCTL_DECLARE_TYPE (VmctlNamedText, vmctl_named_text)

/* login.json: the tokens of an agent's login, and the agent's own files with stand-ins for them. */
typedef struct
{
  char *id;          /* New with each sign-in. The stand-ins depend on it. */
  gint64 generation; /* Counts the token endpoint's replies. */
  GPtrArray *tokens; /* Of VmctlNamedText; the names are in lower case, without punctuation. */
  JsonNode *reply;   /* The latest reply, with stand-ins. NULL if the tokens came from a file. */
  gint64 reply_time; /* In seconds of the wall clock. */
  gboolean reply_is_form;
  GPtrArray *files; /* Of VmctlNamedText; the names are paths that begin with "~/". */
  gint64 files_generation;
} VmctlLogin;
VMCTL_DECLARE_TYPE (VmctlLogin, vmctl_login)

/* How a session's injector may use the agent's login. */
typedef struct
{
  const char *agent;
  const char *url;   /* The token endpoint. */
  GStrv allow;       /* The endpoints that get the login. */
  gboolean signs_in; /* The session is there to make a new login. */
  const char *dir;   /* Where the login is stored, or NULL. */
  const char *id;    /* Of the login that the guest has stand-ins for, or NULL. */
  gint64 generation; /* Of the tokens that those stand for. */
} VmctlAccount;
VMCTL_DECLARE_TYPE (VmctlAccount, vmctl_account)

typedef enum
{
  VMCTL_LOGIN_UNUSED, /* The agent has no sign-in, or the session may use only a key. */
  VMCTL_LOGIN_ON_HOST,
  VMCTL_LOGIN_IN_GUEST,
} VmctlLoginPlace;
extern const char *const vmctl_login_places[];

/* What a session's supervisor is told of the login. */
typedef struct
{
  VmctlLoginPlace place;
  gboolean exists;
  GStrv sign_in_files; /* Set only for a sign-in on the host: the definition's `login-file`. */
} VmctlLoginUse;
VMCTL_DECLARE_TYPE (VmctlLoginUse, vmctl_login_use)

/* The result of vmctl_client_show_login(). */
typedef struct
{
  const char *name;
  VmctlLoginPlace login;
  gboolean needed; /* Without a sign-in, a session would be of no use. */
} VmctlLoginStatus;
VMCTL_DECLARE_TYPE (VmctlLoginStatus, vmctl_login_status)

/* The result of vmctl_client_logout_agent(): whether there was any of each to forget. */
typedef struct
{
  const char *name;
  gboolean logins;
  gboolean conversations;
} VmctlLogout;
VMCTL_DECLARE_TYPE (VmctlLogout, vmctl_logout)

/* What a session's keeper is told. */
typedef struct
{
  GStrv keep;
  GStrv keep_project;
  GStrv never;            /* Names that are not kept, although `keep-project` covers them. */
  GStrv stand_ins;        /* A login file that holds one of these is not kept. */
  GStrv host_files;       /* The entries of `login-file` that only the host may write. */
  GPtrArray *login_files; /* Of VmctlNamedText: the contents of those that exist. */
  gboolean fresh;         /* No conversation is brought back. */
  gboolean signs_in;      /* The files are kept apart, until the sign-in has succeeded. */
} VmctlKeptRules;
VMCTL_DECLARE_TYPE (VmctlKeptRules, vmctl_kept_rules)
