/* Applies held changes while the session runs, as a client on the host asks through the view's
 * socket. The guest waits meanwhile, so what is checked here is also what is written. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "ipc/message.h"
#include "model/journal.h"
#include "project/areas.h"
#include "project/journal/pin.h"
#include "project/view/view.h"

#include <errno.h>
#include <sys/socket.h>

#define REQUEST_SECONDS 5
#define OUTCOMES_PER_MESSAGE 256

typedef struct Change Change;

struct Change
{
  char *path;
  VmctlState before;
  VmctlState after;
  Change *renamed_to;
  gboolean is_chosen;
  gboolean is_implied; /* It is a folder with other changes in it. */
  gboolean is_seen;    /* The user was shown this very change, or did not ask to be. */
  VmctlPathOutcome outcome;
};

static void
change_free (Change *change)
{
  g_free (change->path);
  g_free (change);
}

/* NULL if the guest has changed nothing at @path. */
static Change *
read_change (VmctlView *view, const char *path, GHashTable *pins)
{
  g_autofree char *place = vmctl_shadow_place (path);
  const VmctlEntry *entry = vmctl_journal_find (view->journal, place);
  Change change = { 0 };

  if (entry == NULL || !vmctl_shadows_find (view->shadows, path)->is_changed
      || entry->stored.turn == VMCTL_JOURNAL_ASTRAY
      || !vmctl_state_read (view->root, place, &change.after)
      || !vmctl_state_digest (view->root, place, &change.after))
    return NULL;
  change.before = entry->stored.before;
  change.after.origin = entry->stored.after.origin;

  g_autofree char *digest = vmctl_pin_digest (path, &change.before, &change.after);
  g_autofree char *unchanged = vmctl_pin_digest (path, &change.before, &change.before);

  if (g_str_equal (digest, unchanged))
    return NULL;
  change.path = g_strdup (path);
  change.is_seen = pins == NULL || g_hash_table_contains (pins, digest);
  change.outcome = (VmctlPathOutcome){ change.path, .held = TRUE };
  return g_memdup2 (&change, sizeof change);
}

/* Every held change, by path. */
static GPtrArray *
list_changes (VmctlView *view, const VmctlRestoreRequest *request)
{
  GPtrArray *changes = g_ptr_array_new_with_free_func ((GDestroyNotify) change_free);
  g_autoptr (GHashTable) pins = vmctl_pin_collect (request->digests);

  for (const char *const *area = vmctl_project_areas; *area != NULL; area++)
    {
      g_autoptr (GPtrArray) paths = vmctl_shadows_list (view->shadows, *area);

      VMCTL_FOREACH (const char, path, paths)
        {
          Change *change = read_change (view, path, pins);

          if (change == NULL)
            continue;
          change->is_chosen = *request->paths == NULL;
          for (GStrv asked = request->paths; *asked != NULL; asked++)
            change->is_chosen |= vmctl_path_within (path, *asked);
          g_ptr_array_add (changes, change);
        }
    }
  return changes;
}

/* A renamed file goes with its other name. As in a diff, it is the very same file or an equal one.
 */
static void
pair_renames (GPtrArray *changes)
{
  g_autoptr (GHashTable) by_origin = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) by_content = g_hash_table_new (g_int_hash, vmctl_digest_equal);

  VMCTL_FOREACH (Change, change, changes)
    {
      if (change->after.mode != 0 || S_ISDIR (change->before.mode))
        continue;
      g_hash_table_insert (by_origin, &change->before.origin, change);
      if (vmctl_state_has_bytes (&change->before))
        g_hash_table_insert (by_content, &change->before.digest, change);
    }
  VMCTL_FOREACH (Change, to, changes)
    {
      Change *from = g_hash_table_lookup (by_origin, &to->after.origin);

      if (from == NULL && vmctl_state_has_bytes (&to->after))
        from = g_hash_table_lookup (by_content, &to->after.digest);
      if (to->before.mode != 0 || from == NULL || from->renamed_to != NULL)
        continue;
      from->renamed_to = to;
      from->is_chosen = to->is_chosen = from->is_chosen || to->is_chosen;
    }
}

/* A diff leaves out a folder if it lists files in it, so such a folder goes with those. */
static void
mind_folders (GPtrArray *changes)
{
  g_autoptr (GHashTable) needed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) implied = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = changes->len; i-- > 0;)
    {
      Change *change = changes->pdata[i];

      if (S_ISDIR (change->before.mode | change->after.mode))
        {
          change->is_implied = g_hash_table_contains (implied, change->path);
          change->is_seen |= g_hash_table_contains (needed, change->path);
          change->is_chosen &= change->is_seen || !change->is_implied;
        }
      g_hash_table_add (implied, g_path_get_dirname (change->path));
      if (change->is_chosen && change->is_seen)
        g_hash_table_add (needed, g_path_get_dirname (change->path));
    }
}

/* Whether the change takes something away, which must come before what takes its place. */
static gboolean
clears_away (const Change *change)
{
  return change->after.mode == 0
         || (S_ISDIR (change->before.mode) && !S_ISDIR (change->after.mode));
}

/* Only a folder that the apply empties goes. If the guest removed files in it, the user hears of
 * those, and not of the folder. @planned has the changes below it, by path. */
static void
keep_full_folder (VmctlView *view, Change *change, GHashTable *planned)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (view->root, change->path);

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *path = vmctl_path (change->path, names->pdata[i]);
      const Change *inner = g_hash_table_lookup (planned, path);

      if (inner != NULL && inner->is_chosen && inner->outcome.conflict == VMCTL_CONFLICT_NONE)
        continue;
      change->outcome.conflict = VMCTL_CONFLICT_NOT_EMPTY;
      change->is_chosen = !change->is_implied || change->after.mode != 0;
    }
}

/* Works out the change's outcome, and changes nothing. */
static void
plan (VmctlView *view, Change *change, gboolean force)
{
  VmctlPathOutcome *outcome = &change->outcome;
  VmctlState hosts;

  vmctl_state_read (view->root, change->path, &hosts);
  outcome->conflict =
      change->is_seen ? vmctl_view_foresee (view, change->path, force) : VMCTL_CONFLICT_UNSEEN;
  outcome->action = change->after.mode == 0 ? VMCTL_FILE_ACTION_REMOVE
                    : hosts.mode != 0       ? VMCTL_FILE_ACTION_REPLACE
                                            : VMCTL_FILE_ACTION_CREATE;
}

/* The user's versions that one forced apply replaces. The journal has them too, for an undo, but
 * `session versions` reads the journal of replaced versions. */
typedef struct
{
  VmctlJournal *journal;
  gint64 number;
} Versions;

static gboolean
save_version (VmctlView *view, Versions *versions, const char *path)
{
  g_autofree char *name = g_strconcat (VMCTL_REPLACED_WHILE_RUNNING, path, NULL);
  VmctlState hosts;

  if (versions->journal == NULL)
    {
      if ((mkdir (VMCTL_JAIL_REPLACED, 0700) < 0 && errno != EEXIST)
          || (versions->journal = vmctl_journal_open (VMCTL_JAIL_REPLACED, TRUE, NULL)) == NULL)
        return FALSE;
      VMCTL_FOREACH (const VmctlEntry, entry, versions->journal->all)
        versions->number = MAX (versions->number, entry->stored.turn + 1);
    }
  return vmctl_state_read (view->root, path, &hosts)
         && vmctl_journal_keep (versions->journal, view->root, path, &hosts, G_MAXINT64)
         && vmctl_journal_add (versions->journal, name, &hosts, versions->number) != NULL
         && vmctl_journal_sync (versions->journal);
}

static void
carry_out (VmctlView *view, Change *change, gboolean force, Versions *versions)
{
  VmctlPathOutcome *outcome = &change->outcome;

  if (!change->is_chosen || outcome->conflict != VMCTL_CONFLICT_NONE)
    return;
  if (force && vmctl_view_foresee (view, change->path, FALSE) != VMCTL_CONFLICT_NONE
      && !save_version (view, versions, change->path))
    outcome->conflict = VMCTL_CONFLICT_NOT_SAVED;
  else
    outcome->conflict = vmctl_view_apply (view, change->path, force);
  if (outcome->conflict == VMCTL_CONFLICT_NONE)
    vmctl_view_send (VMCTL_VIEW_APPLIED, change->path);
  if (outcome->conflict == VMCTL_CONFLICT_NOT_SAVED
      || outcome->conflict == VMCTL_CONFLICT_NOT_WRITTEN)
    outcome->why = g_strerror (errno);
}

static void
apply (VmctlView *view, GPtrArray *changes, const VmctlRestoreRequest *request)
{
  g_autoptr (GHashTable) planned = g_hash_table_new (g_str_hash, g_str_equal);
  Versions versions = { .number = 1 };

  VMCTL_FOREACH (Change, change, changes)
    if (change->is_chosen)
      plan (view, change, request->force);
  VMCTL_FOREACH (Change, change, changes)
    if (change->renamed_to != NULL && change->outcome.conflict == VMCTL_CONFLICT_NONE
        && change->renamed_to->outcome.conflict != VMCTL_CONFLICT_NONE)
      change->outcome.conflict = VMCTL_CONFLICT_RENAMED;
  for (guint i = changes->len; i-- > 0;)
    {
      Change *change = changes->pdata[i];

      if (change->is_chosen && change->outcome.conflict == VMCTL_CONFLICT_NONE
          && clears_away (change))
        keep_full_folder (view, change, planned);
      g_hash_table_insert (planned, change->path, change);
    }
  if (request->dry_run)
    return;
  for (guint i = changes->len; i-- > 0;)
    if (clears_away (changes->pdata[i]))
      carry_out (view, changes->pdata[i], request->force, &versions);
  VMCTL_FOREACH (Change, change, changes)
    if (!clears_away (change))
      carry_out (view, change, request->force, &versions);
  g_clear_pointer (&versions.journal, vmctl_journal_free);
}

static gboolean
mentions (const VmctlJournal *journal, const char *path)
{
  VMCTL_FOREACH (const VmctlEntry, entry, journal->all)
    {
      const char *held = vmctl_shadow_path (entry->path);

      if (vmctl_path_within (held != NULL ? held : entry->path, path))
        return TRUE;
    }
  return FALSE;
}

static gboolean
check_paths (VmctlView *view, GStrv paths, GError **error)
{
  for (; *paths != NULL; paths++)
    if (strchr (*paths, '/') != NULL && !mentions (view->journal, *paths))
      return vmctl_fail (error, NOT_FOUND,
                         "the session did not change %s\n`vmctl session diff` lists what it did.",
                         strchr (*paths, '/') + 1);
  return TRUE;
}

/* A message with no outcomes is the last. */
static void
answer (int client, const GPtrArray *changes)
{
  g_autoptr (GPtrArray) outcomes = g_ptr_array_new ();
  guint next = 0;

  do
    {
      g_ptr_array_set_size (outcomes, 0);
      for (; next < changes->len && outcomes->len < OUTCOMES_PER_MESSAGE; next++)
        if (((Change *) changes->pdata[next])->is_chosen)
          g_ptr_array_add (outcomes, &((Change *) changes->pdata[next])->outcome);
    }
  while (vmctl_send_patiently (client, &vmctl_applied_type, &(VmctlApplied){ outcomes })
         && outcomes->len > 0);
}

void
vmctl_view_serve_apply (VmctlView *view)
{
  vmctl_autofd int client = accept4 (VMCTL_VIEW_SOCKET_FD, NULL, NULL, SOCK_CLOEXEC);
  g_autoptr (GError) error = NULL;
  g_autoptr (VmctlRestoreRequest) request =
      client >= 0 ? vmctl_receive_value (client, &vmctl_restore_request_type,
                                         vmctl_deadline (REQUEST_SECONDS), NULL, &error)
                  : NULL;

  if (request == NULL || !check_paths (view, request->paths, &error))
    {
      if (error != NULL)
        vmctl_send_error (client, error);
      return;
    }

  g_autoptr (GPtrArray) changes = list_changes (view, request);

  vmctl_repositories_refresh (view->guard);
  pair_renames (changes);
  mind_folders (changes);
  apply (view, changes, request);
  answer (client, changes);
}
