/* What the parts of `my-settings` share while they rewrite the user's files for a guest. */
#pragma once

#include "agent/stage/stage.h"
#include "agent/user-files.h"
#include "guest/config/config.h"
#include "net/policy.h"
#include "redact/filter.h"

/* The session that the files are for. */
typedef struct
{
  const VmctlSpec *spec;
  const VmctlShare *share;
  const VmctlNetwork *network;
  const char *top; /* Where the guest's commands find the project, or NULL. */
  gboolean is_dry; /* The network has no secrets yet, since nothing will start. */
} MineSession;

/* Adds the files to the tree of @stage, which is also told what was left out. Gives a VmctlCopy for
 * each entry of `user-files` that was brought, and for each file that one of those names. */
GPtrArray *mine_gather (VmctlStore *store, VmctlStage *stage, const MineSession *session,
                        GError **error);

typedef struct MinePaths MinePaths;

typedef struct
{
  VmctlStore *store;
  VmctlStage *stage;
  const MineSession *session;
  GPtrArray *files; /* Of VmctlUserFile. */
  VmctlFilter *filter;
  VmctlPolicy *policy;
  MinePaths *paths;
  const VmctlUserFile *entry; /* The one that is being brought, or NULL. */
  GQueue wanted;              /* Of MineWanted, still to be brought. */
  GPtrArray *plain;           /* The files that have lost tokens which no setting names. */
} Mine;

/* A file that another one names. */
typedef struct
{
  char *source;
  char *path;
  char *referrer;
  gboolean is_imported; /* It is instructions, and may import more. */
} MineWanted;

/* Where a text stands. */
typedef struct
{
  const VmctlStagedFile *file;
  const char *key;    /* In settings: the text's own, or that of the list that holds it. */
  const char *server; /* The MCP server that it belongs to, or NULL. */
  const char *host;   /* Where that server is, or NULL. */
} MinePlace;

/* Has the file @source brought to the guest's @path later, since the file at @place names it. */
void mine_want (Mine *mine, const MinePlace *place, const char *source, const char *path,
                gboolean is_imported);

/* Whatever the case of its letters. A NULL @text matches nothing. */
gboolean mine_matches (const char *pattern, const char *text);

/* tokens.c */

/* Takes the tokens out of @text: those in @spans, which it adds to, and those that it finds. One
 * that the session has as a secret becomes its stand-in. Sets *@is_lacking if another was there. */
gboolean mine_remove_tokens (Mine *mine, const MinePlace *place, GString *text, GArray *spans,
                             gboolean *is_lacking, GError **error);
/* Names the files in mine->plain in one sentence. */
void mine_sum_up_tokens (Mine *mine);
/* Says how to give the variable @name, which the settings at @place take a key from. */
void mine_check_variable (Mine *mine, const MinePlace *place, const char *name);

/* paths.c */

MinePaths *mine_paths_new (const MineSession *session, const GPtrArray *files);
void mine_paths_free (MinePaths *paths);
/* Turns the host's paths in @text into the guest's, and wants the files that a setting runs or
 * reads. */
void mine_move_paths (Mine *mine, const MinePlace *place, GString *text);
/* Wants the files that the instructions @text import. */
void mine_find_imports (Mine *mine, const MinePlace *place, const char *text);

/* settings.c */

gboolean mine_rewrite_settings (Mine *mine, const VmctlStagedFile *file, VmctlConfig *config,
                                GError **error);
