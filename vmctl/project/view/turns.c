/* Records enough of a repository to tell later which refs and index entries the guest moved. */
#include "project/view/turns.h"

#include "base/files.h"
#include "base/units.h"
#include "project/git/files.h"

#include <errno.h>
#include <sys/socket.h>

#define MAX_KEPT_AT_ONCE (256 * VMCTL_MIB)
/* Git renames a large file into place. One that is written in place would be copied for each
 * write. */
#define MAX_KEPT_IN_PLACE (64 << 10)
#define SYMREF "ref: "
/* This file says where history is cut off, so a change to it can orphan commits as one to a ref
 * can. */
#define SHALLOW "shallow"

typedef struct
{
  char *folder;
  gint64 turn;
  gint64 index_turn;
  GHashTable *checkouts; /* The folders of the main checkout and of the guest's worktrees. */
  gboolean is_pinned;    /* No new ref or index has been seen since its objects were pinned. */
} Repository;

typedef struct
{
  Repository *repository;
  char *path;
  VmctlState earlier;
} Begun;

struct VmctlTurns
{
  VmctlJournal *journal;
  VmctlRecorder *recorder;
  int root;
  int preserver;
  GHashTable *repositories;
  GArray *begun;
};

VmctlTurns *
vmctl_turns_new (VmctlJournal *journal, VmctlRecorder *recorder, int root, int preserver)
{
  VmctlTurns turns = { journal,
                       recorder,
                       root,
                       preserver,
                       g_hash_table_new (g_str_hash, g_str_equal),
                       g_array_new (FALSE, FALSE, sizeof (Begun)) };

  return g_memdup2 (&turns, sizeof turns);
}

/* A quick look, since every write comes this way. */
static gboolean
may_hold_values (const char *path)
{
  return strstr (path, "/ref") != NULL || strstr (path, "index") != NULL
         || g_str_has_suffix (path, "/HEAD") || g_str_has_suffix (path, "/packed-refs")
         || g_str_has_suffix (path, "/" SHALLOW);
}

/* The repository whose refs, index or "shallow" file @path is part of, or NULL. */
static Repository *
find_repository (VmctlTurns *turns, const char *path)
{
  for (const char *slash = strchr (path, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    {
      if (vmctl_git_kind (slash + 1) >= VMCTL_GIT_UNITS && !g_str_equal (slash + 1, SHALLOW))
        continue;

      g_autofree char *folder = g_strndup (path, (gsize) (slash - path));
      Repository *repository = g_hash_table_lookup (turns->repositories, folder);

      if (repository == NULL
          && vmctl_git_origin (turns->journal, turns->root, folder) != VMCTL_GIT_NO_REPOSITORY)
        {
          repository = g_new (Repository, 1);
          *repository =
              (Repository){ g_strdup (folder), 1, 1,
                            g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
          g_hash_table_insert (turns->repositories, repository->folder, repository);
        }
      if (repository != NULL)
        return repository;
    }
  return NULL;
}

static gboolean
host_has_touched (VmctlTurns *turns, const char *path, gint64 turn)
{
  const VmctlEntry *entry = vmctl_journal_find (turns->journal, path);
  VmctlState now;

  return entry != NULL && entry->stored.turn == turn && entry->stored.busy_since == 0
         && vmctl_state_read (turns->root, path, &now)
         && !vmctl_state_untouched (&entry->stored.after, &now);
}

/* The path of the ref that the guest left @path pointing at, or NULL. */
static char *
find_target (VmctlTurns *turns, const Repository *repository, const char *path)
{
  const VmctlEntry *entry = vmctl_journal_find (turns->journal, path);
  g_autoptr (GBytes) bytes =
      entry != NULL ? vmctl_journal_read_bytes (turns->journal, &entry->stored.after, PATH_MAX)
                    : NULL;
  g_autofree char *text = bytes != NULL ? g_strdup (g_bytes_get_data (bytes, NULL)) : NULL;

  return text != NULL && g_str_has_prefix (text, SYMREF "refs/")
                 && vmctl_path_is_plain (g_strchomp (text) + strlen (SYMREF))
             ? vmctl_path (repository->folder, text + strlen (SYMREF))
             : NULL;
}

/* The files in @folder whose names begin with @prefix, and all below them. */
static void
list_files (VmctlTurns *turns, const char *folder, const char *prefix, GPtrArray *paths)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (turns->root, folder);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *path = vmctl_path (folder, names->pdata[i]);
      VmctlState now;

      if (!g_str_has_prefix (names->pdata[i], prefix) || g_str_has_suffix (path, ".lock")
          || !vmctl_state_read (turns->root, path, &now))
        continue;
      if (S_ISDIR (now.mode))
        list_files (turns, path, "", paths);
      else if (S_ISREG (now.mode))
        g_ptr_array_add (paths, g_steal_pointer (&path));
    }
}

/* The files that the meaning of a change to @path depends on, with @path itself. */
static GPtrArray *
list_context (VmctlTurns *turns, const Repository *repository, const char *path, gboolean whole)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *packed = vmctl_path (repository->folder, "packed-refs");
  g_autofree char *loose = vmctl_path (repository->folder, "refs");

  g_ptr_array_add (paths, g_strdup (packed));
  g_ptr_array_add (paths, vmctl_path (repository->folder, "logs/refs/stash"));
  g_ptr_array_add (paths, vmctl_path (loose, "stash"));
  VMCTL_FOREACH_PAIR (checkout, unused, repository->checkouts)
    {
      g_autofree char *head = vmctl_path (checkout, "HEAD");
      g_autofree char *tables = vmctl_path (checkout, "reftable");
      char *target = find_target (turns, repository, head);

      g_ptr_array_add (paths, g_steal_pointer (&head));
      g_ptr_array_add (paths, vmctl_path (tables, "tables.list"));
      if (target != NULL)
        g_ptr_array_add (paths, target);
      if (whole)
        list_files (turns, tables, "0x", paths);
    }
  /* When refs are packed, the loose ones matter: each hides a packed one, and is about to become
   * one. */
  if (path != NULL && g_str_equal (path, packed))
    list_files (turns, loose, "", paths);
  if (path != NULL)
    g_ptr_array_add (paths, g_strdup (path));
  return paths;
}

static gboolean
observe (VmctlTurns *turns, Repository *repository, const char *path, gint64 turn)
{
  const VmctlEntry *entry = vmctl_journal_find (turns->journal, path);

  if (entry != NULL && entry->stored.turn == turn)
    return TRUE;
  if (!vmctl_recorder_observe (turns->recorder, path, turn))
    return FALSE;
  /* The host may have written the file, and the objects that it names, since the last pinning. */
  if (vmctl_journal_find (turns->journal, path)->stored.after.mode != 0)
    repository->is_pinned = FALSE;
  return TRUE;
}

static gboolean
observe_all (VmctlTurns *turns, Repository *repository, const GPtrArray *paths, gint64 turn)
{
  for (guint i = 0; i < paths->len; i++)
    if (!observe (turns, repository, paths->pdata[i], turn))
      return FALSE;
  return TRUE;
}

/* @path is NULL where the refs only give the index its meaning. */
static gboolean
begin_refs (VmctlTurns *turns, Repository *repository, const char *path, gboolean has_new_checkout)
{
  g_autoptr (GPtrArray) paths = list_context (turns, repository, path, FALSE);
  gboolean is_over = FALSE;

  for (guint i = 0; !is_over && i < paths->len; i++)
    is_over = host_has_touched (turns, paths->pdata[i], repository->turn);
  repository->turn += is_over ? 1 : 0;
  /* Twice, since only the first round shows where HEAD points now. */
  for (int round = 0; (is_over || has_new_checkout) && round < 2; round++)
    {
      g_autoptr (GPtrArray) whole = list_context (turns, repository, NULL, TRUE);

      if (!observe_all (turns, repository, whole, repository->turn))
        return FALSE;
    }
  return observe_all (turns, repository, paths, repository->turn);
}

static gboolean
begin_index (VmctlTurns *turns, Repository *repository, const char *checkout, const char *path)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  char *index = vmctl_path (checkout, "index");

  if (host_has_touched (turns, index, repository->index_turn << 32 | repository->turn))
    repository->index_turn++;
  g_ptr_array_add (paths, index);
  g_ptr_array_add (paths, g_strdup (path));
  list_files (turns, checkout, "sharedindex.", paths);
  return observe_all (turns, repository, paths, repository->index_turn << 32 | repository->turn);
}

/* Waits until no gc of the host's can take away the objects that @repository has now. A repository
 * that the guest made is undone as a whole, and needs none of them. Sets errno. */
static gboolean
pin_objects (VmctlTurns *turns, Repository *repository)
{
  const char *folder = repository->folder;
  int failure = 0;

  if (repository->is_pinned || turns->preserver < 0
      || vmctl_git_origin (turns->journal, turns->root, folder) != VMCTL_GIT_FOUND)
    return TRUE;
  if (send (turns->preserver, folder, strlen (folder) + 1, 0) < 0
      || recv (turns->preserver, &failure, sizeof failure, 0) != sizeof failure)
    failure = EIO;
  repository->is_pinned = failure == 0;
  errno = failure;
  return repository->is_pinned;
}

gboolean
vmctl_turns_begin (VmctlTurns *turns, const char *path)
{
  Repository *repository = may_hold_values (path) ? find_repository (turns, path) : NULL;

  if (repository == NULL)
    return TRUE;

  const char *inside = path + strlen (repository->folder) + 1;
  g_autofree char *checkout =
      g_strndup (path, strlen (repository->folder) + vmctl_git_checkout_length (inside));
  gboolean is_index = vmctl_git_kind (inside) == VMCTL_GIT_INDEX;
  gboolean is_new = g_hash_table_add (repository->checkouts, g_strdup (checkout));

  g_hash_table_add (repository->checkouts, g_strdup (repository->folder));
  if (!begin_refs (turns, repository, is_index ? NULL : path, is_new)
      || (is_index && !begin_index (turns, repository, checkout, path)))
    {
      /* The next attempt then observes the whole checkout again. */
      g_hash_table_remove (repository->checkouts, checkout);
      return FALSE;
    }
  if (!pin_objects (turns, repository))
    return FALSE;

  Begun begun = { repository, g_strdup (path),
                  vmctl_journal_find (turns->journal, path)->stored.after };

  g_array_append_val (turns->begun, begun);
  return TRUE;
}

/* Keeps the file at once, since the host's git may rewrite it before the session ends. */
static void
keep_what_was_left (VmctlTurns *turns, const Begun *begun, gboolean wrote)
{
  VmctlPool *pool = vmctl_journal_pool (turns->journal);
  VmctlEntry *entry = vmctl_journal_find (turns->journal, begun->path);
  VmctlState after = entry->stored.after;
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  if (vmctl_state_has_bytes (&after) && after.content == 0
      && after.size <= (wrote ? MAX_KEPT_IN_PLACE : MAX_KEPT_AT_ONCE)
      && vmctl_content_open (turns->root, begun->path, &after, &content)
      && vmctl_pool_keep_draft (pool, &content, &after, MAX_KEPT_AT_ONCE))
    {
      entry->stored.after = after;
      vmctl_journal_update (turns->journal, entry);
    }
  if (entry->stored.after.content != begun->earlier.content)
    vmctl_pool_drop_draft (pool, &begun->earlier);
}

void
vmctl_turns_end (VmctlTurns *turns, gboolean wrote)
{
  int failure = errno;

  VMCTL_FOREACH_ELEMENT (Begun, begun, turns->begun)
    {
      keep_what_was_left (turns, begun, wrote);

      g_autofree char *target = find_target (turns, begun->repository, begun->path);

      if (target != NULL)
        observe (turns, begun->repository, target, begun->repository->turn);
      g_free (begun->path);
    }
  /* If the socket is full, the reader has been woken already. */
  if (turns->begun->len > 0 && turns->preserver >= 0)
    send (turns->preserver, "", 1, MSG_DONTWAIT);
  g_array_set_size (turns->begun, 0);
  errno = failure;
}
