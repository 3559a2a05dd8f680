/* A session's settings. Each member is an option, which has a row in model/options.def. */
#pragma once
/* clang-format off */

#include "model/credential.h"
#include "model/options.h"

VMCTL_ENUM (VmctlShareMode, vmctl_share_modes,
  (VMCTL_SHARE_UNKNOWN, "") /* Only where a damaged record doesn't say. */
  (VMCTL_SHARE_LIVE, "live")
  (VMCTL_SHARE_REVIEW, "review")
  (VMCTL_SHARE_RO, "ro")
  (VMCTL_SHARE_NONE, "none"))

VMCTL_ENUM (VmctlForeignKeys, vmctl_foreign_keys_choices,
  (VMCTL_FOREIGN_KEYS_REFUSE, "refuse")
  (VMCTL_FOREIGN_KEYS_ALLOW, "allow"))

/* The settings that go into a session's record, and so under its seal. Nothing that may hold a
 * password belongs here. Sizes are in bytes and times in seconds, and a limit of 0 is none. Once a
 * session starts, the project is a real path, or NULL if nothing is shared. */
typedef struct
{
#define RECORDED(presence, marks, name, member, kind, ...) VMCTL_OPTION_MEMBER (member, kind)
#include "model/options.def"
} VmctlRecorded;
VMCTL_DECLARE_TYPE (VmctlRecorded, vmctl_recorded)

/* What an agent's definition, the files laid over it and a request's options add up to. */
typedef struct
{
  VmctlRecorded recorded;
#define OPTION(name, member, kind, ...) VMCTL_OPTION_MEMBER (member, kind)
#include "model/options.def"
} VmctlSpec;
VMCTL_DECLARE_TYPE (VmctlSpec, vmctl_spec)

/* The settings of an eval. A capture has only those of the CAPTURE rows. */
typedef struct
{
#define EVAL(name, member, kind, ...) VMCTL_OPTION_MEMBER (member, kind)
#define CAPTURE EVAL
#include "model/options.def"
} VmctlEvalSpec;

/* An entry of `copy`. */
VMCTL_STRUCT (VmctlCopy, vmctl_copy,
  (const char *, from, BYTES, REQUIRED) /* What is sent: the source, or a checked copy of it. */
  (const char *, path, BYTES, REQUIRED) /* In the guest. */
  (const char *, source, BYTES, REQUIRED)) /* The user's own file or folder. */

/* One layer's `setup`. */
VMCTL_STRUCT (VmctlScript, vmctl_script,
  (const char *, source, BYTES, REQUIRED) /* As a VmctlSetting has it. */
  (const char *, text, BYTES, REQUIRED))

/* The result of vmctl_client_offer_my_settings(). */
VMCTL_STRUCT (VmctlSettingsOffer, vmctl_settings_offer,
  (const char *, agent, TEXT, REQUIRED)
  (GStrv, files, STRV, REQUIRED)) /* The user's; none if there is nothing to ask. */

/* The result of vmctl_client_plan() has a member for each option: one of these, or for a list, an
 * array of them. */
VMCTL_STRUCT (VmctlShownSetting, vmctl_shown_setting,
  (JsonNode *, value, JSON, REQUIRED)
  (const char *, text, BYTES, OPTIONAL) /* A number as it was written, like "4G". */
  (const char *, source, BYTES, REQUIRED))

VMCTL_STRUCT (VmctlFileText, vmctl_file_text,
  (const char *, path, BYTES, REQUIRED)
  (const char *, text, TEXT, REQUIRED))

VMCTL_ENUM (VmctlApprovalState, vmctl_approval_states,
  (VMCTL_APPROVAL_UNKNOWN, "") /* Only while the digest is being taken. */
  (VMCTL_APPROVAL_NO_FILE, "none")
  (VMCTL_APPROVAL_MISSING, "unapproved")
  (VMCTL_APPROVAL_OUTDATED, "changed")
  (VMCTL_APPROVAL_GIVEN, "approved"))

/* A project's .vmctl.yaml, as vmctl_client_show_project() gives it. Stored approvals hold a digest
 * of this as JSON, so a change to the rows above the digest voids them all. */
VMCTL_STRUCT (VmctlProjectFile, vmctl_project_file,
  (const char *, project, BYTES, REQUIRED)
  /* The file itself, and then those that it names. */
  (GPtrArray *, files, MAP (vmctl_file_text), REQUIRED)
  (GStrv, mounts, STRV, IF_SET) /* Real paths. NULL if there is no file, as is the digest. */
  (char *, digest, TEXT, OPTIONAL) /* Of the members above. */
  (GStrv, downloads, STRV, OPTIONAL) /* Where its tools come from. */
  (VmctlApprovalState, state, ENUM (vmctl_approval_states), OPTIONAL)

  /* Those that the project has, from its top, and whether a start should ask about them. */
  (GStrv, devcontainers, STRV, OPTIONAL)
  (gboolean, offers_devcontainer, BOOL, OPTIONAL)
  /* The one that a start would use. The files, the digest and the state then cover it too. */
  (char *, devcontainer, BYTES, OPTIONAL)
  (GStrv, build_allow, STRV, OPTIONAL) /* What its build may reach. */
  (GStrv, ports, STRV, OPTIONAL) /* What it publishes. */
  (GStrv, not_honoured, STRV, OPTIONAL))

/* What is stored when the user approves a project's file. */
VMCTL_STRUCT (VmctlApproval, vmctl_approval,
  (const char *, project, BYTES, REQUIRED)
  (const char *, digest, TEXT, REQUIRED))

/* What is stored once the user has been told of a project's dev container. */
VMCTL_STRUCT (VmctlContainerOffer, vmctl_container_offer,
  (const char *, project, BYTES, REQUIRED)
  (gboolean, is_answered, BOOL, REQUIRED, .key = "answered")
  (const char *, file, BYTES, OPTIONAL)) /* The one to use, from the project's top. */
