/* A repository's state as one table of names and values, however it is stored:
 *
 *   HEAD, refs/...   an object's id, or "ref: " and the name of another ref
 *   stash/ID         ID, for each entry of the stash
 *   index/PATH       "MODE ID STAGE FLAGS\n" for each of its stages
 *
 * The names that belong to a linked worktree begin with "worktrees/NAME/", which is its checkout.
 * The main checkout is "". */
#pragma once

#include "project/git/index.h"
#include "project/git/program.h"

#define VMCTL_GIT_SYMBOLIC "ref: "
#define VMCTL_GIT_STASH_REF "refs/stash"
#define VMCTL_GIT_STASH_PREFIX "stash/"
#define VMCTL_GIT_INDEX_PREFIX "index/"

GHashTable *vmctl_git_values_new (void);

/* These add to @values. @dir has the layout of a repository's own folder. */
gboolean vmctl_git_read_refs (VmctlGit *git, const char *dir, const char *checkout,
                              GHashTable *values, GError **error);
gboolean vmctl_git_read_index (VmctlGit *git, const char *dir, const char *checkout,
                               GHashTable *values, GError **error);

/* The ids of its entries, newest first. */
GPtrArray *vmctl_git_read_stash (VmctlGit *git, const char *dir);

/* The name that @value points at; NULL for an id, or no value. */
const char *vmctl_git_target (const char *value);

/* The id that the ref @name leads to, or NULL. */
const char *vmctl_git_resolve (GHashTable *values, const char *name);

/* @name without its checkout. */
const char *vmctl_git_local_name (const char *name);

/* The same, but the stash's ref for an entry of the stash. */
const char *vmctl_git_ref_name (const char *name);

/* @local in the checkout that @name belongs to, interned. With "", that checkout. */
const char *vmctl_git_beside (const char *name, const char *local);

/* The path that an index entry's @name stands for; NULL for any other name. */
const char *vmctl_git_indexed_path (const char *name);

/* The file that would hold the value of @name if each ref had one of its own, interned. */
const char *vmctl_git_file_of (const char *name);

/* Whether @name only mirrors another repository. */
gboolean vmctl_git_is_remote (const char *name);

typedef struct
{
  guint mode;
  char id[65];
  guint stage;
  guint flags;
} VmctlGitStage;

/* Reads the next stage of an index entry's value, and moves *@value on. FALSE at the end. */
gboolean vmctl_git_next_stage (const char **value, VmctlGitStage *stage);
