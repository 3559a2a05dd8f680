/* vmctl-supervisor: one for each session. It owns the machine, so that all of it ends when this
 * process does, and it alone keeps the session's time, record and log. */
#pragma once

#include "evidence/log.h"
#include "ipc/message.h"
#include "machine/machine.h"
#include "net/tally.h"
#include "session/supervisor/audit.h"
#include "session/supervisor/console.h"
#include "store/cache.h"

typedef struct Display Display;
typedef struct Keeping Keeping;

typedef struct Project Project;

/* The guest's requests to set the clipboard, or to read it. */
typedef struct
{
  guint64 seen;
  guint64 logged;
} ClipboardCount;

typedef struct
{
  /* From the prepare phase, which knows only the agent. */
  VmctlStore *store;
  VmctlLayer *snapshot;
  gboolean kvm;
  gboolean in_scope;
  JsonArray *trace;
  char *id;
  char *dir;
  int lock;
  VmctlMachine *machine;
  VmctlChannel *channel;

  /* From the bind phase. */
  JsonObject *record;
  VmctlLog *log;
  Audit *audit;
  int name_lock;
  char *folder;
  Project *project;
  GStrv env;
  gboolean on_terminal;
  Console *console; /* Only if detached. */
  guint32 process;  /* The session's own command. */
  GPtrArray *clients;
  int listener;
  GSource *listening;
  GPtrArray *ports;
  int capture;
  VmctlTally *inbound;
  JsonArray *denials;
  JsonArray *warnings;
  ClipboardCount clipboard_sets;
  ClipboardCount clipboard_reads;
  Keeping *keeping;
  GStrv sign_in_files; /* Set only if the session makes a login for the host to keep. */
  Display *display;
  VmctlCache *cache;
  JsonObject *baseline;
  gint64 project_reserve;

  /* The end. */
  const char *reason; /* Set once the session is ending. */
  GError *failure;
  int status;
  gboolean command_ended;
} Supervisor;

/* The phases, in order. Only a warm VM has the second, which returns when a start has taken it.
 * After a failure, only finish is called. */
gboolean supervisor_prepare (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                             GError **error);
gboolean supervisor_stay_warm (Supervisor *supervisor, GCancellable *cancellable, GError **error);
gboolean supervisor_bind (Supervisor *supervisor, VmctlMessage *request, GCancellable *cancellable,
                          GError **error);
void supervisor_run (Supervisor *supervisor);
void supervisor_finish (Supervisor *supervisor);

/* Part of the second. It leaves nothing in the guest. */
gboolean supervisor_rehearse (Supervisor *supervisor, GCancellable *cancellable, GError **error);

/* Says that @phase is over, for the trace. Always TRUE, so that it can stand between steps. */
gboolean supervisor_mark (Supervisor *supervisor, const char *phase);

/* Has the session end. The first reason given counts. Takes @failure, which may be NULL. */
void supervisor_end (Supervisor *supervisor, const char *reason, GError *failure);

/* Adds a sentence to the closing summary. */
void supervisor_warn (Supervisor *supervisor, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The terminal's size where a request gives none. */
#define SUPERVISOR_DEFAULT_ROWS 24
#define SUPERVISOR_DEFAULT_COLUMNS 80

/* Runs the agent's `setup`, if @request has one, to its end. */
gboolean supervisor_run_setup (Supervisor *supervisor, JsonObject *request,
                               GCancellable *cancellable, GError **error);
/* Starts the command that @request describes, on @streams, which it takes, and logs it. */
guint32 supervisor_exec (Supervisor *supervisor, JsonObject *request, const int *streams,
                         VmctlReplyFunc done, gpointer data);

/* Brings the record on disk up to date. */
/* Brings the ports, denials and warnings of @record up to date. Saving does so too. */
void supervisor_update_record (Supervisor *supervisor, JsonObject *record);
gboolean supervisor_save_record (Supervisor *supervisor, JsonObject *record, GError **error);

/* Takes in the rest of the guest's feed while the guest still runs, and reports full evidence. */
void audit_stop (Supervisor *supervisor);

/* Logs the requests for the clipboard in the output of @process, which has just been started. */
void clipboard_watch (Supervisor *supervisor, guint32 process);

/* The network. Ports may be published before it starts. */
void network_init (Supervisor *supervisor);
gboolean network_start (Supervisor *supervisor, JsonObject *network, GError **error);
/* With a NULL @network, only brings the log up to date. */
gboolean network_amend (Supervisor *supervisor, JsonObject *network, GError **error);
/* Does that too, once any refresh of the login has been seen through. */
void network_finish (Supervisor *supervisor);
void network_publish (Supervisor *supervisor, VmctlMessage *request);
gboolean network_unpublish (Supervisor *supervisor, gint64 number, GError **error);
void network_close_ports (Supervisor *supervisor);
/* Sets "ports" and "denied". */
void network_describe (Supervisor *supervisor, JsonObject *record);

/* Limits. The last looks once more, while the guest still runs. */
void limits_start (Supervisor *supervisor);

void limits_finish (Supervisor *supervisor);

/* Takes the baseline, and from then on checks against it. What differs goes under the record's
 * "drift". */
void drift_start (Supervisor *supervisor);
void drift_check (Supervisor *supervisor);

/* The screen, if the template has one. @output is a file for the PNG, or -1. */
gboolean display_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                        GError **error);
gboolean display_take_screenshot (Supervisor *supervisor, int output, GError **error);
void display_finish (Supervisor *supervisor);

/* The cache, if it has one. It comes before the share, and is finished once the machine is gone. */
gboolean caching_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                        GError **error);
void caching_finish (Supervisor *supervisor, gboolean is_whole);

/* Kept files. Both run the main context. */
gboolean keeping_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                        GError **error);
void keeping_finish (Supervisor *supervisor);

/* The agent's login. The second takes each of the network's log entries. The last comes once the
 * machine is gone; in a sign-in, it stores the login, and sets the status by whether it could. */
void login_start (Supervisor *supervisor, JsonObject *request);
void login_note (Supervisor *supervisor, JsonObject *entry);
void login_finish (Supervisor *supervisor);

/* The shared folders, as @plan names them. The view's reports are taken once the log is open. */
gboolean project_start (Supervisor *supervisor, JsonObject *plan, GCancellable *cancellable,
                        GError **error);
void project_watch (Supervisor *supervisor);

/* Once the machine is gone: logs the last reports, and seals the journal. */
void project_finish (Supervisor *supervisor);

/* Serving clients. The owner is the one that started the session. */
gboolean clients_listen (Supervisor *supervisor, GError **error);
void clients_add_owner (Supervisor *supervisor, int socket);
/* Stops taking requests. */
void clients_close_door (Supervisor *supervisor);
/* Tells all that remain how the session ended. */
void clients_dismiss (Supervisor *supervisor);
/* The pipes that came with @request; -1 for each that is missing. */
void clients_take_streams (VmctlMessage *request, int *streams);
