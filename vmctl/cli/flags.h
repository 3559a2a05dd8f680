/* The flags of `vmctl` and `vmctl-mcp`. Each program parses one command line, so what the flags say
 * is kept in a global. */
#pragma once

#include "model/options.h"

#include <vmctl/vmctl.h>

#define EXIT_USAGE 2
#define MCP_SUMMARY "Serve VMs to an agent, by the Model Context Protocol"
#define VMCTL_MCP_TOKEN "VMCTL_MCP_TOKEN"
#define MCP_HTTP_IDLE "15m"

typedef struct
{
  GPtrArray *options; /* The options of model/options.def: names and values, in turn. */
  gboolean json;
  gboolean quiet;
  struct
  {
    char *http;
    char *tools;
    GStrv agents;
    int max_sessions;
    char *idle;
    gboolean raw;
  } mcp;
} Flags;

extern Flags given_flags;
extern const GOptionEntry common_flags[], mcp_flags[];

/* A command's flags, but for the common ones: one for each option that is for @use, and then
 * those in @own, which may be NULL. The list ends with an empty entry. */
GOptionEntry *flags_list (VmctlOptionUse use, const GOptionEntry *own);

/* Parses those flags and the common ones in @words, which begin with the program's name, and gives
 * the arguments. For --help, it prints the help of `vmctl @name`, and exits. */
GStrv flags_parse (const char *name, const char *synopsis, const char *summary, VmctlOptionUse use,
                   const GOptionEntry *own, char **words, GError **error);

/* The options that were among the flags. */
VmctlOptions *flags_new_options (void);
/* Whether the option @name was among the flags. */
gboolean flags_has_option (const char *name);
