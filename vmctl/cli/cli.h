/* The vmctl command. A command is an entry in its file's table and a function, which calls the
 * library and prints. The entry also gives the command its help, manual page and completion. */
#pragma once

#include "cli/flags.h"
#include "cli/format.h"
#include "cli/output.h"
#include "model/record.h"

#define ANY_NUMBER G_MAXUINT

typedef struct Cli Cli;

typedef struct
{
  const char *name;
  const char *synopsis;
  const char *summary;
  int (*run) (Cli *cli); /* Gives the status to exit with. */
  guint least_arguments;
  guint most_arguments;
  const GOptionEntry *flags; /* The command's own flags, or NULL. */
  VmctlOptionUse use;        /* Which options of model/options.def are flags as well. */
  gboolean runs_command;     /* Its status is a guest command's, so its own failures are all 125. */
  int variant;               /* Tells apart the commands that share a function. */
  /* For cli_remove_each(). */
  gboolean (*remove) (VmctlClient *client, const char *name, GCancellable *cancellable,
                      GError **error);
} Command;

struct Cli
{
  const Command *command;
  GStrv words;           /* The program's name, and the flags and arguments as they were given. */
  GStrv arguments;       /* Without the flags. */
  char **guest_command;  /* With runs_command, the words after "--", or NULL. */
  VmctlOptions *options; /* From the flags that are options. */
  gboolean json;
  gboolean quiet;
  VmctlClient *client;
  GCancellable *cancellable;
  JsonNode *result; /* The last one that was passed to cli_read() or a cli_answer function. */
  GError *error;
};

/* Each table ends with a NULL name. */
extern const Command run_commands[], copy_commands[], display_commands[], network_commands[],
    log_commands[], diff_commands[], undo_commands[], replay_commands[], evidence_commands[],
    session_commands[], agent_commands[], login_commands[], secret_commands[], template_commands[],
    project_init_commands[], project_commands[], policy_commands[], eval_commands[],
    program_commands[], editor_commands[], upkeep_commands[], memory_commands[];

/* Calls a @function of the library that can be cancelled, with the arguments that are its own. */
#define cli_call(cli, function, ...)                                                               \
  function ((cli)->client, __VA_ARGS__, (cli)->cancellable, &(cli)->error)

/* These take the @result of a call to the library, which is NULL if the call set cli->error, and
 * then they give NULL too. cli_read() gives the result's object, for a type's _from_json(). */
JsonObject *cli_read (Cli *cli, JsonNode *result);
/* The same for the command's own result. With --json, this prints it and gives NULL. */
JsonObject *cli_answer (Cli *cli, JsonNode *result);
/* Likewise for an array, of which it gives a new list of values of @type. */
GPtrArray *cli_answer_list (Cli *cli, const VmctlType *type, JsonNode *result);
/* Calls vmctl_client_show_session(), and passes its result to cli_read(). */
VmctlRecord *cli_read_session (Cli *cli, const char *session, GError **error);

/* Reports and clears cli->error, and gives the status to exit with; 0 if there is no error. */
int cli_finish (Cli *cli);
/* The same for a command with no result, for which --json prints {}. */
int cli_finish_empty (Cli *cli);
/* Reports wrong usage, and gives the status to exit with. */
int cli_usage_error (Cli *cli, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* As output_notice(), unless --quiet was given. */
#define cli_notice(cli, ...) ((cli)->quiet ? (void) 0 : output_notice (__VA_ARGS__))

/* Reads @fd to its end, until there is more than @limit, or with @one_line to a line's end. */
GString *cli_read_input (Cli *cli, int fd, gsize limit, gboolean one_line, GError **error);
/* Asks on the terminal. Anything but a yes is a no. */
gboolean cli_confirm (Cli *cli, const char *question);

/* Calls the command's remove function for each argument, and goes on after a failure. */
int cli_remove_each (Cli *cli);

/* progress.c: shows the progress of @client on standard error. A terminal gets one line that
 * changes, and anything else a line for each step. --quiet leaves only a trace. */
void progress_show (VmctlClient *client);
