/* Works out a session's effective settings, and refuses bad ones before anything is built. */
#pragma once

#include "agent/definition.h"

#define VMCTL_DEFAULT_AGENT "shell"

/* What a caller asks for. */
typedef struct
{
  char *agent;        /* NULL for the default. */
  GPtrArray *options; /* Names and values in turn. */
  GStrv command;      /* NULL for the agent's own. */
  gboolean terminal;
  gboolean merge_stderr;
  guint rows;
  guint columns;
  gboolean is_edit;    /* The session's disk may become the agent's. */
  gboolean is_sign_in; /* The session makes the agent's login. */
  const char *parent;  /* The id of the session that is resumed, or NULL. */
  gboolean is_bare;    /* The session gets the agent's disk and sizes, but none of its grants. */
} VmctlRequest;

/* The agent's definition, with these laid over its settings in turn: the user's config.yaml, the
 * project's file, the profile, the request's options, and what the computer's mandate requires. */
VmctlDefinition *vmctl_request_gather (VmctlStore *store, const VmctlRequest *request,
                                       GError **error);
/* The same without any project's file, and with the memory and CPUs checked against this host. */
VmctlDefinition *vmctl_request_resolve_sizes (VmctlStore *store, const VmctlRequest *request,
                                              GError **error);
/* What a session starts with: as vmctl_request_gather(), with every value checked, the command
 * worked out, and the project as a real path. If nothing is shared, it stays as it was given. */
VmctlDefinition *vmctl_request_resolve (VmctlStore *store, const VmctlRequest *request,
                                        GError **error);
/* A further command in a running session. Only the command and its own variables are set. */
VmctlSpec *vmctl_request_resolve_exec (const VmctlRequest *request, GError **error);

/* What awaits the user's approval before a start with @request: the project's file, and the dev
 * container that the start would use. With a @digest, approves those if they have it. */
VmctlProjectFile *vmctl_request_describe_project (VmctlStore *store, const VmctlRequest *request,
                                                  const char *digest, GError **error);
/* Remembers the user's answer to the offer of the project's dev container. @file is NULL for a no.
 */
gboolean vmctl_request_choose_devcontainer (VmctlStore *store, const VmctlRequest *request,
                                            const char *file, GError **error);

/* Tells the user of each setting of @agent's that the computer's mandate has overruled. */
void vmctl_request_announce_overruled (VmctlStore *store, const VmctlDefinition *agent);

/* The last value that @request gives the option @name, or NULL. */
const char *vmctl_request_find_option (const VmctlRequest *request, const char *name);
