/* Passes the guest's shadows on to the host: unasked where that is harmless, and else at an apply.
 * What is written on the host goes through the journal, as any change of the guest's does. */
#include "base/fd.h"
#include "base/files.h"
#include "project/mixed/token-file.h"
#include "project/view/config-lock.h"

#include <errno.h>
#include <fcntl.h>

/* One path whose shadow the guest has changed. */
typedef struct
{
  VmctlView *view;
  const char *path;
  char *place;
  VmctlPassing passing;
  VmctlHold hold;
  const VmctlMixedFormat *format;
  const VmctlState *before; /* What the guest found, in the journal. */
  VmctlState own;
  VmctlState hosts;
  gboolean pretends; /* Only the outcome is wanted, so nothing is changed. */
} Held;

static VmctlConflict pass (VmctlView *view, const char *path, VmctlPassing passing,
                           gboolean is_needed);

/* Whether @state, whose content is kept or lies at @place, is the same as @other at @other_place.
 */
static gboolean
is_same (VmctlView *view, const char *place, VmctlState state, const char *other_place,
         VmctlState other)
{
  if (state.mode != other.mode
      || !(vmctl_state_has_bytes (&state) || vmctl_state_has_bytes (&other)))
    return state.mode == other.mode;
  return state.size == other.size && vmctl_state_digest (view->root, place, &state)
         && vmctl_state_digest (view->root, other_place, &other)
         && vmctl_digest_equal (&state.digest, &other.digest);
}

/* Whether the shadow only takes back what the guest has passed to the host before. */
static gboolean
restores_users (const Held *held)
{
  VmctlView *view = held->view;
  const VmctlEntry *entry = vmctl_recorder_left (view->recorder, held->path, &held->hosts);

  /* Where a ".git" file leads may have changed meanwhile. */
  return entry != NULL
         && (entry->stored.before.mode == 0 || !g_str_has_suffix (held->path, "/.git"))
         && is_same (view, held->path, entry->stored.before, held->place, held->own);
}

static gboolean
is_harmless (const Held *held)
{
  if (held->hold == VMCTL_HOLD_TOKEN)
    return FALSE;
  return held->hold == VMCTL_HOLD_NONE || restores_users (held)
         || (held->hold == VMCTL_HOLD_GIT_STATE
             && vmctl_truth_is_packing (held->view->guard, held->path, &held->own))
         || (held->hold != VMCTL_HOLD_REQUEST
             && vmctl_view_lets_git_pass (held->view, held->path, held->place, held->own.mode))
         || vmctl_branches_let_pass (held->view->branches, held->path, held->hold, held->place,
                                     &held->own, &held->hosts);
}

/* Makes the host's path be @state, with @content. */
static VmctlConflict
write_to_host (const Held *held, const VmctlState *state, const VmctlContent *content)
{
  VmctlView *view = held->view;
  g_autofree char *folder = g_path_get_dirname (held->path);
  VmctlConflict conflict =
      held->pretends ? VMCTL_CONFLICT_NONE
                     : vmctl_view_replace (view, held->path, &held->hosts, state, content);

  return conflict == VMCTL_CONFLICT_NO_FOLDER && vmctl_shadows_find (view->shadows, folder) != NULL
                 && pass (view, folder, held->passing, TRUE) == VMCTL_CONFLICT_NONE
             ? vmctl_view_replace (view, held->path, &held->hosts, state, content)
             : conflict;
}

/* A tool that has rewritten a file as it was expects a new time there. */
static void
pass_times (const Held *held)
{
  VmctlView *view = held->view;
  const char *name = NULL;
  vmctl_autofd int dir = vmctl_open_parent (view->root, held->path, &name);

  if (dir < 0 || held->pretends || held->hosts.mode == 0
      || vmctl_time_equal (held->hosts.mtime, held->own.mtime)
      || vmctl_view_has_other_links (view, &held->hosts)
      || vmctl_truth_doubts (view->guard, held->path,
                             &(VmctlIntent){ VMCTL_CHANGE, held->own.mode, .is_vetted = TRUE }))
    return;
  vmctl_view_end (view, FALSE,
                  vmctl_view_begin_name (view, held->path)
                      && utimensat (dir, name,
                                    (struct timespec[]){ held->own.atime, held->own.mtime },
                                    AT_SYMLINK_NOFOLLOW)
                             == 0);
}

/* Ends the shadow's time as a change. A mixed file's shadow stays, as its substitute. */
static VmctlConflict
retire (const Held *held)
{
  VmctlView *view = held->view;
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, held->path);

  if (held->pretends)
    return VMCTL_CONFLICT_NONE;
  vmctl_recorder_retire (view->recorder, held->place);
  if (held->format != NULL && !S_ISDIR (held->own.mode)
      && vmctl_state_read (view->root, held->path, &shadow->hosts) && shadow->hosts.mode != 0)
    shadow->is_changed = shadow->was_reported = shadow->was_routine = FALSE;
  else
    vmctl_shadows_drop (view->shadows, held->path, TRUE);
  return VMCTL_CONFLICT_NONE;
}

/* Makes the shadow a substitute, which lasts while the host's file is as when it was made. */
static VmctlConflict
make_substitute (const Held *held)
{
  VmctlShadow *shadow = vmctl_shadows_find (held->view->shadows, held->path);

  vmctl_recorder_retire (held->view->recorder, held->place);
  *shadow = (VmctlShadow){ shadow->hosts };
  return VMCTL_CONFLICT_NONE;
}

/* What the guest found of a vetted file may have been its own version. */
static gboolean
host_has_changed (const Held *held)
{
  VmctlView *view = held->view;

  if (held->passing == VMCTL_PASS_FORCED
      || (vmctl_truth_covers (view->guard, held->path)
          && vmctl_state_untouched (&vmctl_shadows_find (view->shadows, held->path)->hosts,
                                    &held->hosts)))
    return FALSE;
  return !is_same (view, held->place, *held->before, held->path, held->hosts);
}

static VmctlConflict
pass_whole (const Held *held)
{
  VmctlView *view = held->view;
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  if (host_has_changed (held))
    return VMCTL_CONFLICT_CHANGED;
  if (!vmctl_view_allow_content (view, held->place, held->path)
      || !vmctl_content_open (view->root, held->place, &held->own, &content))
    return VMCTL_CONFLICT_NOT_WRITTEN;

  VmctlConflict conflict = write_to_host (held, &held->own, &content);

  return conflict != VMCTL_CONFLICT_NONE ? conflict : retire (held);
}

static VmctlConflict
write_merged (const Held *held, GBytes *merged)
{
  g_auto (VmctlContent) content =
      merged != NULL ? vmctl_content_of_bytes (g_bytes_ref (merged)) : VMCTL_NO_CONTENT;
  struct timespec now = { .tv_nsec = UTIME_NOW };
  guint32 mode = held->hosts.mode != 0 ? held->hosts.mode : held->own.mode;
  const VmctlEntry *entry = vmctl_recorder_left (held->view->recorder, held->path, &held->hosts);
  VmctlState earlier = entry != NULL ? entry->stored.after : (VmctlState){ 0 };
  VmctlConflict conflict =
      write_to_host (held,
                     &(VmctlState){ merged != NULL ? S_IFREG | (mode & ACCESSPERMS) : 0,
                                    .atime = now, .mtime = now },
                     &content);

  if (conflict == VMCTL_CONFLICT_NONE && merged != NULL && !held->pretends)
    vmctl_recorder_keep_merged (held->view->recorder, held->path, &content, &earlier);
  return conflict;
}

/* Merges @change into the host's file. What doesn't pass stays as a smaller change. */
static VmctlConflict
pass_merged (const Held *held, VmctlMixedChange change)
{
  const VmctlMixedFormat *format = held->format;
  g_autoptr (GBytes) merged = NULL;
  VmctlGitOwner owner = vmctl_view_find_owner (held->view, held->path, &held->hosts, change.hosts);
  G_GNUC_UNUSED g_autoptr (GBytes) users = owner.users;

  if (change.before != NULL && change.after != NULL ? format->same (change.before, change.after)
                                                    : change.before == change.after)
    return retire (held);
  /* Only git's configuration is held key by key. */
  if (change.passing == VMCTL_PASS_UNASKED && held->hold != VMCTL_HOLD_GIT_CONFIG)
    {
      if (!is_harmless (held))
        return VMCTL_CONFLICT_REFUSED;
      change.passing = VMCTL_PASS_APPLIED;
    }
  change.owner = &owner;
  if (!format->merge (&change, &merged))
    return VMCTL_CONFLICT_CHANGED;

  VmctlConflict conflict =
      vmctl_mixed_equal (merged, change.hosts) ? VMCTL_CONFLICT_NONE : write_merged (held, merged);

  if (conflict != VMCTL_CONFLICT_NONE)
    return conflict;
  if (change.passing != VMCTL_PASS_UNASKED)
    return retire (held);

  g_autoptr (GBytes) shown = merged != NULL ? format->clean (merged) : NULL;
  g_autoptr (GBytes) before = change.before != NULL ? g_bytes_ref (change.before) : NULL;
  g_autoptr (GBytes) after = change.after != NULL ? g_bytes_ref (change.after) : NULL;

  if (!vmctl_git_config_catch_up (shown, &before, &after))
    return VMCTL_CONFLICT_REFUSED;
  if (format->same (before, after))
    return retire (held);
  if (format->same (after, change.after) && !vmctl_mixed_equal (before, change.before))
    vmctl_recorder_rebase (held->view->recorder, held->place, before);
  return VMCTL_CONFLICT_REFUSED;
}

/* Whether the guest knows all of the host's file, since its tokens are committed, and goes to what
 * another of the user's branches has. */
static gboolean
leaves_committed_tokens (const Held *held)
{
  VmctlView *view = held->view;

  return held->hold != VMCTL_HOLD_REQUEST
         && is_same (view, held->place, *held->before, held->path, held->hosts)
         && vmctl_branches_let_pass (view->branches, held->path, VMCTL_HOLD_RULE, held->place,
                                     &held->own, &held->hosts);
}

/* Sets *@conflict, unless the host's file has nothing that the guest doesn't see, and so can be
 * treated as any other. */
static gboolean
pass_mixed (const Held *held, VmctlConflict *conflict)
{
  VmctlView *view = held->view;
  const gint64 limit = VMCTL_MIXED_MAX_SIZE;
  g_autoptr (GBytes) hosts = vmctl_state_bytes (view->root, held->path, &held->hosts, limit);
  g_autoptr (GBytes) after = vmctl_state_bytes (view->root, held->place, &held->own, limit);
  g_autoptr (GBytes) before = held->before->mode != 0
                                  ? vmctl_journal_read_bytes (view->journal, held->before, limit)
                                  : NULL;
  g_autoptr (GBytes) cleaned = hosts != NULL ? held->format->clean (hosts) : NULL;
  gboolean is_readable = (hosts != NULL) == (held->hosts.mode != 0);

  /* A file that goes with its repository, or comes back as it was, needs no merge. */
  if (held->own.mode == 0
          ? restores_users (held) || (held->hold == VMCTL_HOLD_GIT_CONFIG && is_harmless (held))
          : held->hosts.mode == 0 && after != NULL && strstr (held->path, "/modules/") == NULL
                && restores_users (held))
    {
      *conflict = write_merged (held, after);
      *conflict = *conflict != VMCTL_CONFLICT_NONE ? *conflict : retire (held);
      return TRUE;
    }
  if (!S_ISREG (held->hosts.mode) && (held->hosts.mode != 0 || !S_ISREG (held->own.mode)))
    return FALSE;
  if (held->hold != VMCTL_HOLD_GIT_CONFIG && is_readable
      && (vmctl_mixed_equal (hosts, cleaned)
          || (held->format == &vmctl_mixed_token_file
              && (vmctl_view_has_only_own_tokens (view, held->path, &held->hosts)
                  || leaves_committed_tokens (held)))))
    return FALSE;
  if (!is_readable || (held->own.mode != 0 && (after == NULL || !S_ISREG (held->own.mode)))
      || (before != NULL) != (held->before->mode != 0))
    *conflict = VMCTL_CONFLICT_HIDDEN;
  else
    *conflict = pass_merged (
        held, (VmctlMixedChange){ view->share, held->path, hosts, before, after, held->passing });
  return TRUE;
}

static VmctlConflict
pass_vetted (const Held *held)
{
  VmctlView *view = held->view;
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, held->path);
  g_auto (VmctlRuling) verdict = vmctl_truth_vet (view->guard, held->place, held->path);

  if (verdict.finding == VMCTL_MISLEADING && held->passing == VMCTL_PASS_UNASKED)
    return VMCTL_CONFLICT_REFUSED;
  if (verdict.finding == VMCTL_TRUTHFUL || verdict.finding == VMCTL_MISLEADING)
    return pass_whole (held);
  if (verdict.finding == VMCTL_MENDED && host_has_changed (held))
    return VMCTL_CONFLICT_CHANGED;
  if (held->pretends)
    return VMCTL_CONFLICT_NONE;
  if (!vmctl_view_allow_content (view, held->place, held->path)
      || !vmctl_view_mend (view, held->path, held->own.mode, &verdict))
    return VMCTL_CONFLICT_NOT_WRITTEN;
  if (!verdict.keeps_own || !vmctl_state_read (view->root, held->path, &shadow->hosts))
    return retire (held);
  vmctl_truth_note_substitute (view->guard, held->path);
  return make_substitute (held);
}

/* Whether the guest has left the file as it found it, as an operation does that fails. */
static gboolean
is_as_found (const Held *held)
{
  return is_same (held->view, held->place, *held->before, held->place, held->own);
}

/* @is_needed says that the path is a folder, and that a file in it passes. */
static VmctlConflict
decide (const Held *held, gboolean is_needed)
{
  VmctlView *view = held->view;
  VmctlConflict conflict = VMCTL_CONFLICT_NONE;
  gboolean is_unasked = held->passing == VMCTL_PASS_UNASKED;

  /* The file's other names would no longer follow it. */
  if (is_unasked && !S_ISDIR (held->own.mode) && held->own.links > 1)
    return VMCTL_CONFLICT_REFUSED;
  if (vmctl_guard_hides_path (view->guard, held->path))
    return is_unasked
                   && vmctl_view_keep_as_committed (view, held->path, &held->own,
                                                    is_as_found (held))
               ? VMCTL_CONFLICT_NONE
               : VMCTL_CONFLICT_HIDDEN;
  if (held->format != NULL && pass_mixed (held, &conflict))
    return conflict;
  if (is_same (view, held->place, held->own, held->path, held->hosts))
    {
      pass_times (held);
      return retire (held);
    }
  /* The host has moved on. What the guest found of a vetted file may have been its own version. */
  if (is_unasked && !S_ISDIR (held->own.mode) && !vmctl_truth_covers (view->guard, held->path)
      && is_as_found (held))
    return make_substitute (held);
  if (is_unasked && !(is_needed && held->hold == VMCTL_HOLD_GIT_STATE) && !is_harmless (held))
    return VMCTL_CONFLICT_REFUSED;
  return S_ISREG (held->own.mode) && vmctl_truth_covers (view->guard, held->path)
             ? pass_vetted (held)
             : pass_whole (held);
}

static VmctlHold
find_hold (const Held *held)
{
  VmctlGuard *guard = held->view->guard;
  g_autofree char *target = vmctl_state_target (guard->root, held->place, &held->own);
  VmctlOperation operation = held->own.mode == 0 ? VMCTL_REMOVE
                             : S_ISDIR (held->own.mode) && S_ISDIR (held->hosts.mode)
                                 ? VMCTL_CHANGE
                                 : VMCTL_CREATE;
  mode_t mode = held->own.mode != 0 ? held->own.mode : held->hosts.mode;
  VmctlHold hold = vmctl_guard_hold (guard, held->path, &(VmctlIntent){ operation, mode, target });

  /* A folder that is not held may take the place of a file that is. */
  return hold == VMCTL_HOLD_NONE && held->hosts.mode != 0 ? vmctl_guard_hold (
             guard, held->path, &(VmctlIntent){ VMCTL_REMOVE, held->hosts.mode })
                                                          : hold;
}

/* What has passed may let others follow: the folder above, and all in a new folder or repository.
 */
static void
queue_dependents (const Held *held)
{
  VmctlView *view = held->view;
  char *folder = g_path_get_dirname (held->path);
  gboolean opens_repository = held->hold == VMCTL_HOLD_NEW_REPOSITORY
                              || g_str_has_suffix (held->path, "/gitdir")
                              || strstr (held->path, "/sharedindex.") != NULL;
  g_autoptr (GPtrArray) below =
      vmctl_shadows_list (view->shadows, opens_repository ? folder : held->path);

  for (guint i = 0; held->own.mode != 0 && i < below->len; i++)
    g_queue_push_tail (&view->unsettled, g_strdup (below->pdata[i]));
  g_queue_push_tail (&view->unsettled, folder);
}

/* Fills in the rest of @held, which has its view, path, place and passing. */
static gboolean
read_held (Held *held, const VmctlShadow *shadow)
{
  static const VmctlState nothing;
  VmctlView *view = held->view;
  const VmctlEntry *entry = vmctl_journal_find (view->journal, held->place);

  held->format = vmctl_guard_format (view->guard, held->path);
  held->before = shadow->is_changed && entry != NULL ? &entry->stored.before : &nothing;
  if (!vmctl_state_read (view->root, held->place, &held->own)
      || !vmctl_state_read (view->root, held->path, &held->hosts))
    return FALSE;
  held->hold = find_hold (held);
  if (held->format == &vmctl_mixed_token_file && held->hold != VMCTL_HOLD_REQUEST
      && vmctl_view_steers_token (view, held->path, &held->hosts, held->before, &held->own)
      && !leaves_committed_tokens (held))
    held->hold = VMCTL_HOLD_TOKEN;
  return TRUE;
}

static VmctlConflict
pass (VmctlView *view, const char *path, VmctlPassing passing, gboolean is_needed)
{
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  g_autofree char *place = vmctl_shadow_place (path);
  Held held = { view, path, place, passing };
  g_auto (VmctlConfigLock) lock = { 0 };

  if (shadow == NULL || !(shadow->is_changed || is_needed))
    return VMCTL_CONFLICT_NONE;

  gboolean is_free = vmctl_config_lock_take (&lock, view, path);

  if (!read_held (&held, shadow))
    return VMCTL_CONFLICT_NOT_WRITTEN;
  if (is_needed && !S_ISDIR (held.own.mode))
    return VMCTL_CONFLICT_NO_FOLDER;
  if (vmctl_view_is_astray (view, path))
    {
      vmctl_recorder_mark (view->recorder, place, VMCTL_JOURNAL_ASTRAY);
      vmctl_view_queue_git (view, path, VMCTL_GIT_ASTRAY);
      return VMCTL_CONFLICT_NO_FOLDER;
    }
  /* Also if it passes: this is how vmctl-journal knows git's configuration. */
  if (held.hold == VMCTL_HOLD_GIT_CONFIG)
    vmctl_recorder_mark (view->recorder, place, held.hold);

  VmctlShadow before = *shadow;
  /* Half a file is not judged. Closing it settles it. */
  gboolean waits = passing == VMCTL_PASS_UNASKED && S_ISREG (held.own.mode)
                   && vmctl_shadows_is_being_written (view->shadows, path);
  VmctlConflict conflict = waits     ? VMCTL_CONFLICT_REFUSED
                           : is_free ? decide (&held, is_needed)
                                     : VMCTL_CONFLICT_LOCKED;

  if (conflict == VMCTL_CONFLICT_NONE)
    queue_dependents (&held);
  else if (shadow->is_changed)
    vmctl_recorder_mark (view->recorder, place,
                         held.hold == VMCTL_HOLD_NONE && vmctl_truth_covers (view->guard, path)
                             ? VMCTL_HOLD_GIT_STATE
                             : held.hold);
  if (conflict != VMCTL_CONFLICT_NONE && !waits && !S_ISDIR (held.own.mode))
    vmctl_view_tell_held (view, path, held.hold, &held.own);
  else if (conflict == VMCTL_CONFLICT_NONE && passing == VMCTL_PASS_UNASKED && before.is_changed)
    vmctl_view_tell_passed (view, path, held.hold, &held.own, &before);
  return conflict;
}

void
vmctl_view_settle (VmctlView *view)
{
  int failure = errno;

  while (!g_queue_is_empty (&view->unsettled))
    {
      g_autofree char *path = g_queue_pop_head (&view->unsettled);

      pass (view, path, VMCTL_PASS_UNASKED, FALSE);
    }
  errno = failure;
}

VmctlConflict
vmctl_view_apply (VmctlView *view, const char *path, gboolean force)
{
  VmctlConflict conflict = pass (view, path, force ? VMCTL_PASS_FORCED : VMCTL_PASS_APPLIED, FALSE);

  vmctl_view_settle (view);
  return conflict;
}

VmctlConflict
vmctl_view_foresee (VmctlView *view, const char *path, gboolean force)
{
  const VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  g_autofree char *place = vmctl_shadow_place (path);
  Held held = { view, path, place, force ? VMCTL_PASS_FORCED : VMCTL_PASS_APPLIED,
                .pretends = TRUE };

  if (shadow == NULL || !shadow->is_changed)
    return VMCTL_CONFLICT_NONE;
  return read_held (&held, shadow) ? decide (&held, FALSE) : VMCTL_CONFLICT_NOT_WRITTEN;
}
