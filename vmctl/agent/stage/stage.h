/* A private folder in which the user's files are gathered for a guest. Links are followed on the
 * way in, and credentials are left out. What is checked is the copy, which nobody can change. */
#pragma once

#include "model/share.h"
#include "store/store.h"

typedef struct VmctlStage VmctlStage;

/* Borrows @share. It and @project, which need not be shared, may be NULL. Makes nothing yet. */
VmctlStage *vmctl_stage_new (VmctlStore *store, const VmctlShare *share, const char *project);
/* Removes the folder, so the copies must be in the guest by then. */
void vmctl_stage_free (VmctlStage *stage);

/* Has each VmctlCopy in @copies come from the stage, and removes one that is left out as a whole.
 * A file that is named and is no link always stays, whatever it holds. */
gboolean vmctl_stage_copies (VmctlStage *stage, GPtrArray *copies, GError **error);
/* A digest of the names, sizes and times of what that would copy, behind links too. Copies nothing,
 * and gives NULL if it would fail. */
char *vmctl_stage_stamp (VmctlStage *stage, GPtrArray *copies);

typedef struct
{
  const char *source; /* As the user knows it. */
  const char *real;
  const char *path;  /* In the guest. */
  gboolean is_named; /* It is the job's own source, and was not found in a folder. */
} VmctlStagedFile;

/* Changes a file's @content. To have the file left out, fails with NOT_SUPPORTED and the reason. */
typedef gboolean (*VmctlRewriteFunc) (const VmctlStagedFile *file, GString *content, gpointer data,
                                      GError **error);

typedef struct
{
  const char *source;
  const char *path;
  const char *referrer;    /* The real path of a file that names the source, or NULL. */
  GStrv names;             /* Of a folder's entries: those to leave out. May be NULL. */
  gboolean has_only_names; /* Those are the ones to take instead. */
  VmctlRewriteFunc rewrite;
  gpointer data;
} VmctlStageJob;

/* Adds a file or folder to the one tree that all jobs share. No file is exempt from the checks, and
 * a source that can't be had is left out. */
gboolean vmctl_stage_add (VmctlStage *stage, const VmctlStageJob *job, GError **error);
/* Whether that tree has the guest's @path. */
gboolean vmctl_stage_has (VmctlStage *stage, const char *path);
/* The VmctlCopy for each part of that tree. */
GPtrArray *vmctl_stage_list_tree (VmctlStage *stage);

/* Adds a sentence for the user, unless it has been added before. */
void vmctl_stage_say (VmctlStage *stage, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Gives the new sentences as notices: all of them with @in_full, and else the first few. Gives
 * TRUE. */
gboolean vmctl_stage_announce (VmctlStage *stage, gboolean in_full);

/* @path with "~" for the user's home folder. */
char *vmctl_stage_show_path (const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlStage, vmctl_stage_free)
