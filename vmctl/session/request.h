/* Works out a session's effective settings, and refuses bad ones before anything is built. */
#pragma once

#include "agent/definition.h"

#define VMCTL_DEFAULT_AGENT "shell"

/* What a caller asks for. */
typedef struct
{
  char *agent;        /* NULL for the default. */
  GPtrArray *options; /* Keys and values in turn. */
  GStrv command;      /* NULL for the agent's own. */
  gboolean terminal;
  gboolean merge_stderr;
  guint rows;
  guint columns;
  gboolean is_edit;    /* Its disk may become the agent's. */
  gboolean is_sign_in; /* It makes the agent's login. */
  const char *parent;  /* The id of the session whose disk it goes on from, or NULL. */
  gboolean is_bare;    /* Takes only the agent's disk and sizes, and nothing that it is granted. */
} VmctlRequest;

/* The agent's definition, with these laid over its settings in turn: the user's config.yaml, the
 * project's file, the profile, and the request's options. */
VmctlDefinition *vmctl_plan_settings (VmctlStore *store, const VmctlRequest *request,
                                      GError **error);
/* The same without any project's file, and with its memory and CPUs checked against this host. */
VmctlDefinition *vmctl_plan_sizes (VmctlStore *store, const VmctlRequest *request, GError **error);

/* The first, checked likewise and with its command. "project" is then a real path, unless
 * nothing is shared. */
VmctlDefinition *vmctl_plan_session (VmctlStore *store, const VmctlRequest *request,
                                     GError **error);

/* The settings of a further command in a session: its own variables, and nothing else. */
VmctlSettings *vmctl_plan_exec (const VmctlRequest *request, GError **error);

/* The last value of @key among a request's @options, or NULL. */
const char *vmctl_plan_find_flag (GPtrArray *options, const char *key);
/* Sets each of a request's @options, with its flag as the source. */
gboolean vmctl_plan_apply_flags (VmctlSettings *settings, GPtrArray *options, GError **error);
