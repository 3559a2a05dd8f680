/* A session's settings. Each member is an option, which has a row in model/options.def. */
#pragma once

#include "model/credential.h"

typedef enum
{
  VMCTL_SHARE_UNKNOWN, /* Only where a damaged record doesn't say. */
  VMCTL_SHARE_LIVE,
  VMCTL_SHARE_REVIEW,
  VMCTL_SHARE_RO,
  VMCTL_SHARE_NONE,
} VmctlShareMode;
extern const char *const vmctl_share_modes[];

typedef enum
{
  VMCTL_FOREIGN_KEYS_REFUSE,
  VMCTL_FOREIGN_KEYS_ALLOW,
} VmctlForeignKeys;
extern const char *const vmctl_foreign_keys_choices[];

/* The settings that go into a session's record, and so under its seal. Nothing that may hold a
 * password belongs here. Sizes are in bytes and times in seconds, and a limit of 0 is none. */
typedef struct
{
  const char *name;
  const char *agent;
  const char *project; /* A real path, or NULL if nothing is shared. */
  VmctlShareMode share;
  const char *worktree;
  GStrv cache;
  GStrv command;
  const char *prompt;
  const char *profile;
  gint64 cpus;
  gint64 memory;
  gint64 timeout;
  gint64 disk;
  gboolean sudo;
  gboolean read_only_system;
  gboolean raw_terminal;
} VmctlRecorded;
VMCTL_DECLARE_TYPE (VmctlRecorded, vmctl_recorded)

/* What an agent's definition, the files laid over it and a request's options add up to. */
typedef struct
{
  VmctlRecorded recorded;

  /* What the agent's disk is built from. */
  const char *description;
  const char *template;
  const char *extends;
  GStrv packages;
  const char *cloud_init;
  GStrv build_allow;
  GStrv copy;

  /* The command. */
  const char *setup;
  GStrv prompt_command;
  GStrv env;
  GStrv env_file;
  gboolean detach;
  gboolean no_record;

  /* The project. */
  gboolean no_project_file;
  GStrv hide;
  GStrv unhide;
  GStrv private;
  GStrv mount;
  gint64 project_quota;

  /* The network. */
  GStrv allow;
  GStrv deny;
  GStrv publish;
  const char *pcap;
  gint64 net_quota;
  GStrv secret;
  gboolean own_keys_only;
  VmctlForeignKeys foreign_keys;

  /* The login, and the files that outlast a session. */
  VmctlLoginPlace login;
  const char *sign_in;
  const char *sign_in_port;
  GStrv login_command;
  const char *login_token_url;
  GStrv login_file;
  GStrv login_allow;
  GStrv keep;
  GStrv keep_project;
  gboolean fresh;
} VmctlSpec;
VMCTL_DECLARE_TYPE (VmctlSpec, vmctl_spec)

/* The settings of an eval. A capture has only the first three. */
typedef struct
{
  gint64 timeout;
  gint64 max_output;
  gboolean raw;
  GStrv in;
  GStrv out;
  const char *out_dir;
  gint64 cpus;
  gint64 memory;
} VmctlEvalSpec;

/* An entry of `copy`: the real path on the host, and the path in the guest. */
typedef struct
{
  const char *from;
  const char *path;
} VmctlCopy;
VMCTL_DECLARE_TYPE (VmctlCopy, vmctl_copy)

/* The result of vmctl_client_plan() has a member for each option: one of these, or for a list, an
 * array of them. */
typedef struct
{
  JsonNode *value;
  const char *text; /* A number as it was written, like "4G". */
  const char *source;
} VmctlShownSetting;
VMCTL_DECLARE_TYPE (VmctlShownSetting, vmctl_shown_setting)

typedef struct
{
  const char *path;
  const char *text;
} VmctlFileText;
VMCTL_DECLARE_TYPE (VmctlFileText, vmctl_file_text)

typedef enum
{
  VMCTL_APPROVAL_UNKNOWN, /* Only while the digest is being taken. */
  VMCTL_APPROVAL_NO_FILE,
  VMCTL_APPROVAL_MISSING,
  VMCTL_APPROVAL_OUTDATED,
  VMCTL_APPROVAL_GIVEN,
} VmctlApprovalState;
extern const char *const vmctl_approval_states[];

/* A project's .vmctl.yaml, as vmctl_client_show_project() gives it. */
typedef struct
{
  const char *project;
  GPtrArray *files; /* Of VmctlFileText: the file itself, and then those that it names. */
  GStrv mounts;     /* Real paths. NULL if there is no file, as is the digest. */
  char *digest;     /* Of the members above. */
  VmctlApprovalState state;
} VmctlProjectFile;
VMCTL_DECLARE_TYPE (VmctlProjectFile, vmctl_project_file)

/* What is stored when the user approves a project's file. */
typedef struct
{
  const char *project;
  const char *digest;
} VmctlApproval;
VMCTL_DECLARE_TYPE (VmctlApproval, vmctl_approval)
