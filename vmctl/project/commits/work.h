/* What the files of this folder share. */
#pragma once

#include "project/commits/commits.h"
#include "project/git/trees.h"
#include "project/holding.h"

struct VmctlCommits
{
  VmctlWorker *worker;
  VmctlGitWork *work;
  gboolean keeps;        /* Blobs go into the journal, and not into memory. */
  GHashTable *blobs;     /* A VmctlKeptBlob for each id that the journal has. */
  GHashTable *loaded;    /* The GBytes of each id that is in memory. */
  gint64 blob_bytes;     /* Of all that were taken from repositories. */
  GHashTable *committed; /* A set of keys; see vmctl_marks_key(). */
  GHashTable *ignored;   /* A VmctlIgnoredFiles for each key. */
  GHashTable *touched;   /* The paths that the guest's own commits change. */
  GHashTable *fetched;   /* "ID PATH" for each fetched file, and "REF REPOSITORY" for each ref. */
};

/* The search of one repository for the session's commits. */
typedef struct
{
  VmctlCommits *commits;
  VmctlWorker *worker;
  const VmctlGitNotes *notes;
  VmctlHolding *holding;
  gint64 deadline;
  GHashTable *listed; /* The ids so far. A clone of a repository has its commits again. */
  guint listed_files; /* In all repositories so far. */

  const VmctlRepository *repository;
  const char *top;   /* Of its checkout. */
  const char *place; /* As " in lib/.git", for a sentence. */
  VmctlGit *git;
  VmctlObjectReader *reader;
  GHashTable *refs;     /* As in values.h: the repository's now, with the guest's moves on top. */
  GPtrArray *start;     /* The ids of the user's branches before the guest came. */
  GPtrArray *users;     /* Those, and every other id that a ref had by the user's doing. */
  gboolean lacks_files; /* The commit at hand has more files than were listed. */
} VmctlCommitSearch;

/* search.c */

/* Adds the commits of all repositories to the work, and fills @heads for vmctl_marks_find(). */
void vmctl_commits_search (VmctlCommits *commits, GHashTable *heads);

/* Adds a sentence to what the verdict calls unexamined. */
void vmctl_commits_note (VmctlCommits *commits, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The commits between which the guest took a checkout. Either may be NULL. */
typedef struct
{
  const VmctlRepository *repository;
  const char *from;
  const char *to;
} VmctlHeadMove;

/* listing.c */

void vmctl_commits_list (VmctlCommitSearch *search);

/* traces.c */

/* What the guest's files say of a repository's commits. All ids are interned. */
typedef struct
{
  /* These three are the guest's word, from the reflogs and FETCH_HEAD. */
  GPtrArray *fetched;     /* Tips that it got from elsewhere. */
  GHashTable *made;       /* Commits that it made. */
  GHashTable *committers; /* The addresses under which it worked. */
  GPtrArray *visited;     /* What a reflog names, and the guest wrote as a loose object. */
  GPtrArray *stashes;     /* What the guest wrote with the looks of an entry of the stash. */
  GArray *packs;
} VmctlTraces;

VmctlTraces *vmctl_traces_read (const VmctlCommitSearch *search);
void vmctl_traces_free (VmctlTraces *traces);

/* If the object @id came to the repository by the guest's writing, a number that grows with the
 * time of that; otherwise 0. No guest can forge this. */
gint64 vmctl_traces_arrival (const VmctlTraces *traces, const VmctlCommitSearch *search,
                             const char *id);

/* Whether the host wrote the object @id while the session ran. */
gboolean vmctl_traces_is_hosts (const VmctlCommitSearch *search, const char *id);

/* The content of @path as the guest left it or, failing that, as it is now. NULL for no regular
 * file, and for more than @limit bytes. */
GBytes *vmctl_traces_read_file (VmctlWorker *worker, const char *path, gint64 limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlTraces, vmctl_traces_free)

/* history.c */

typedef enum
{
  VMCTL_MAKER_USER,
  VMCTL_MAKER_GUEST,
  VMCTL_MAKER_UPSTREAM, /* The guest fetched it, by its own account. */
} VmctlMaker;

/* A commit that the user's branches lacked when the guest came. */
typedef struct
{
  const char *id;
  GPtrArray *parents; /* Their ids. */
  gint64 time;
  VmctlMaker maker;
  gint64 order;    /* Grows with the time of its arrival, and is never less than a parent's. */
  GPtrArray *refs; /* The first names of those that reach it. */
  guint reached;   /* For history.c alone. */
  gboolean is_tip; /* Of a ref that the guest moved. */
  gboolean is_stash;
} VmctlNode;

typedef struct
{
  GPtrArray *nodes; /* Each before its parents. */
  GHashTable *by_id;
  gboolean is_incomplete;
} VmctlHistory;

VmctlHistory *vmctl_history_read (VmctlCommitSearch *search);
void vmctl_history_free (VmctlHistory *history);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlHistory, vmctl_history_free)

typedef struct
{
  GPtrArray *parents;
  char *subject;
  char *author; /* As "NAME <ADDRESS>". */
  gint64 author_time;
  char *committer; /* Only the address. */
  gint64 time;
} VmctlCommitFacts;

/* Shortens @text to at most @limit bytes, at a word's edge: no mask knows a part of a token. */
char *vmctl_commits_cut (char *text, gsize limit);

/* NULL if the commit can't be read. */
VmctlCommitFacts *vmctl_commit_facts_read (VmctlObjectReader *reader, const char *id);
void vmctl_commit_facts_free (VmctlCommitFacts *facts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlCommitFacts, vmctl_commit_facts_free)

/* fetched.c */

/* Adds to the work what the commits that the guest fetched bring to its refs. */
void vmctl_fetched_list (VmctlCommitSearch *search, const VmctlHistory *history);

/* comparing.c. Lists are of VmctlCommitFiles. */

/* What differs between two commits, by path. @old may be NULL. */
GPtrArray *vmctl_files_compare (VmctlCommitSearch *search, const char *old, const char *new);

/* Joins each deleted file with the added one that has the same content, or much the same. */
void vmctl_files_pair_renames (VmctlCommitSearch *search, GPtrArray *files);

/* NULL for no @id, and for a blob that can't be read. */
GBytes *vmctl_files_read_blob (VmctlCommitSearch *search, const char *id);

int vmctl_files_by_path (gconstpointer a, gconstpointer b);

/* files.c */

/* What the commit changes in its first parent; for a merge, only what no parent brought. */
GPtrArray *vmctl_files_of_commit (VmctlCommitSearch *search, const VmctlNode *node);

/* The same for an entry of the stash, with what its further parents hold. */
GPtrArray *vmctl_files_of_stash (VmctlCommitSearch *search, const VmctlNode *node);

/* Whether two lists make the same change, if at other lines. */
gboolean vmctl_files_are_alike (VmctlCommitSearch *search, const GPtrArray *a, const GPtrArray *b);

/* blobs.c */

/* Takes in the contents of @files, as far as there is room, and sets their "is_users". */
void vmctl_blobs_take (VmctlCommitSearch *search, GPtrArray *files);

/* Whether the checkout's file, as the guest left it, is the one that @file's commit began with. */
gboolean vmctl_blobs_is_taken_back (VmctlWorker *worker, const VmctlCommitFile *file);

/* Tells the journal of the blobs that were stored. */
void vmctl_blobs_index (VmctlCommits *commits);

/* With a 0 after it. NULL for no @id, and for a blob that was not taken in. */
GBytes *vmctl_blobs_read (VmctlCommits *commits, const char *id);

/* marks.c */

/* Adds to the work which changes are committed, and which are ignored. @heads has a VmctlHeadMove
 * for the git folder of each checkout that the guest took to another commit. */
void vmctl_marks_find (VmctlCommits *commits, GHashTable *heads);

/* A path may have both a held change and a shared one. */
char *vmctl_marks_key (const char *path, gboolean is_held);
