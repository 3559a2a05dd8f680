/* The flags of `vmctl` and `vmctl-mcp`. Only those two programs link this file, and each parses one
 * command line, so what the flags say is kept in a global. */
#pragma once

#include "model/options.h"

#define VMCTL_MCP_SUMMARY "Serve VMs to an agent, by the Model Context Protocol"
#define VMCTL_MCP_TOKEN "VMCTL_MCP_TOKEN"
#define VMCTL_MCP_HTTP_IDLE "15m"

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
} VmctlCommandLine;

extern VmctlCommandLine vmctl_command_line;
extern const GOptionEntry vmctl_common_flags[];
extern const GOptionEntry vmctl_mcp_flags[];

/* A command's flags, but for the common ones: one for each option that is for @use, and then
 * those in @own, which may be NULL. The list ends with an empty entry. */
GOptionEntry *vmctl_command_line_list_flags (VmctlOptionUse use, const GOptionEntry *own);

/* Takes those flags and the common ones out of *@argv. For --help, it prints the help and exits. */
gboolean vmctl_command_line_parse (GOptionContext *context, VmctlOptionUse use,
                                   const GOptionEntry *own, GStrv *argv, GError **error);

/* Whether the option @name was among the flags. */
gboolean vmctl_command_line_has (const char *name);
