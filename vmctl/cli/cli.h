/* The vmctl command. Each command parses its options, calls the library, and prints. */
#pragma once

#include <vmctl/vmctl.h>

#define EXIT_USAGE 2

typedef struct Cli Cli;

typedef struct
{
  const char *name;
  const char *synopsis;
  const char *summary;
  int (*run) (Cli *cli);
  int least_arguments;
  int most_arguments;    /* -1 for any number. */
  gboolean runs_command; /* Its status is a command's, so its own failures are all 125. */
} Command;

struct Cli
{
  const Command *command;
  GStrv arguments; /* Before any "--". After cli_parse(), without the options. */
  char **rest;     /* After the "--", or NULL. */
  gboolean json;
  gboolean quiet;
  VmctlClient *client;
  GCancellable *cancellable;
};

/* Parses the command's @options, which may be NULL, and the common ones. Reports wrong usage. */
gboolean cli_parse (Cli *cli, const GOptionEntry *options);

typedef enum
{
  SETTING_FOR_START = 1 << 0,
  SETTING_FOR_EXEC = 1 << 1,
  SETTING_FOR_POLICY = 1 << 2,
  SETTING_FOR_WARM = 1 << 3,
  SETTING_FOR_EVAL = 1 << 4,
  SETTING_FOR_EDIT = 1 << 5,
  SETTING_FOR_PROJECT = 1 << 6,
  SETTING_FOR_LOGIN = 1 << 7,
} SettingUse;

/* As cli_parse(), with the flags that are settings too. NULL on wrong usage. */
VmctlOptions *cli_parse_settings (Cli *cli, SettingUse use, const GOptionEntry *own);

/* These report, and give the status to exit with. */
int cli_usage_error (Cli *cli, const char *format, ...) G_GNUC_PRINTF (2, 3);
int cli_fail (Cli *cli, const GError *error);
/* The status for wrong usage. */
int cli_usage_status (Cli *cli);

/* Takes @result, and prints it as JSON or with @print. If it is NULL, reports *@error. */
int cli_finish (Cli *cli, JsonNode *result, GError **error, void (*print) (JsonNode *result));

/* Asks on the terminal. Anything but a yes is a no. */
gboolean cli_confirm (Cli *cli, const char *question);

/* If the project's file awaits approval and there is a terminal, shows it and asks. Gives whether
 * it is approved now. */
gboolean project_offer_approval (Cli *cli, VmctlOptions *options);

/* Calls @remove for each argument, and goes on after a failure. */
int cli_remove_each (Cli *cli, gboolean (*remove) (VmctlClient *client, const char *name,
                                                   GCancellable *cancellable, GError **error));

int command_session_start (Cli *cli);
int command_session_exec (Cli *cli);
int command_session_attach (Cli *cli);
int command_session_ls (Cli *cli);
int command_session_show (Cli *cli);
int command_session_stop (Cli *cli);
int command_session_rm (Cli *cli);
int command_session_cp (Cli *cli);
int command_session_view (Cli *cli);
int command_session_screenshot (Cli *cli);
int command_session_input (Cli *cli);
int command_app (Cli *cli);
int command_session_log (Cli *cli);
int command_session_diff (Cli *cli);
int command_session_undo (Cli *cli);
int command_session_redo (Cli *cli);
int command_session_apply (Cli *cli);
int command_session_versions (Cli *cli);
int command_session_replay (Cli *cli);
int command_session_report (Cli *cli);
int command_session_verify (Cli *cli);
int command_session_export (Cli *cli);
int command_session_allow (Cli *cli);
int command_session_deny (Cli *cli);
int command_session_publish (Cli *cli);
int command_session_unpublish (Cli *cli);
int command_policy_check (Cli *cli);
int command_template_ls (Cli *cli);
int command_template_show (Cli *cli);
int command_template_build (Cli *cli);
int command_template_import (Cli *cli);
int command_template_rm (Cli *cli);
int command_agent_ls (Cli *cli);
int command_agent_show (Cli *cli);
int command_agent_create (Cli *cli);
int command_agent_build (Cli *cli);
int command_agent_warm (Cli *cli);
int command_agent_rm (Cli *cli);
int command_agent_login (Cli *cli);
int command_agent_logout (Cli *cli);
int command_secret_set (Cli *cli);
int command_secret_ls (Cli *cli);
int command_secret_rm (Cli *cli);
int command_eval (Cli *cli);
int command_mcp (Cli *cli);
int command_session_resume (Cli *cli);
int command_agent_edit (Cli *cli);
int command_agent_rollback (Cli *cli);
int command_project_approve (Cli *cli);
int command_doctor (Cli *cli);
int command_check (Cli *cli);
int command_df (Cli *cli);
int command_session_pin (Cli *cli);
int command_session_unpin (Cli *cli);
int command_prune (Cli *cli);
