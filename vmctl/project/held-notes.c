/* What has become of a session's held changes. */
#include "project/held-notes.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/units.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/rules.h"
#include "store/file.h"

/* The notes while they are being changed. */
typedef struct
{
  int lock;
  char *path;
  VmctlHeldNotes *notes;
  GHashTable *by_path;
} Edit;

static void
edit_clear (Edit *edit)
{
  vmctl_close (&edit->lock);
  g_free (edit->path);
  g_clear_pointer (&edit->by_path, g_hash_table_unref);
  g_clear_pointer (&edit->notes, vmctl_held_notes_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Edit, edit_clear)

VmctlHeldNotes *
vmctl_held_load (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_HELD_NOTES);
  VmctlHeldNotes *notes = vmctl_value_load (&vmctl_held_notes_type, path, NULL);

  return notes != NULL ? notes : vmctl_held_notes_new ();
}

static GHashTable *
index_notes (const VmctlHeldNotes *notes)
{
  GHashTable *by_path = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH (VmctlHeldNote, note, notes->notes)
    g_hash_table_insert (by_path, (gpointer) note->path, note);
  return by_path;
}

static gboolean
edit_begin (Edit *edit, const char *dir, GError **error)
{
  g_autofree char *lock = vmctl_path (dir, VMCTL_SHARE_HELD_LOCK);

  if ((edit->lock = vmctl_lock (lock, VMCTL_LOCK_WAIT, NULL, error)) < 0)
    return FALSE;
  edit->path = vmctl_path (dir, VMCTL_SHARE_HELD_NOTES);
  edit->notes = vmctl_held_load (dir);
  edit->by_path = index_notes (edit->notes);
  return TRUE;
}

static void
edit_set (Edit *edit, const char *path, VmctlHeldFate fate, const char *digest)
{
  VmctlHeldNote *note = g_hash_table_lookup (edit->by_path, path);

  if (note == NULL)
    {
      note = vmctl_held_note_copy (&(VmctlHeldNote){ path });
      g_ptr_array_add (edit->notes->notes, note);
      g_hash_table_insert (edit->by_path, (gpointer) note->path, note);
    }
  note->fate = fate;
  g_free (note->digest);
  note->digest = g_strdup (digest);
}

static gboolean
edit_save (const Edit *edit, GError **error)
{
  return vmctl_value_save (&vmctl_held_notes_type, edit->notes, edit->path, error);
}

gboolean
vmctl_held_begin (const char *dir, GError **error)
{
  g_auto (Edit) edit = { -1 };

  return edit_begin (&edit, dir, error) && edit_save (&edit, error);
}

/* Whether the journal ever had an entry for a shadow. It may have passed to the host since. */
static gboolean
names_shadow (const char *dir)
{
  static const char name[] = "\0" VMCTL_AREA_HELD "/";
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, VMCTL_JOURNAL_NAMES);
  g_autoptr (GString) names = vmctl_read_file (path, VMCTL_GIB, NULL);

  return names != NULL
         && (g_str_has_prefix (names->str, name + 1)
             || memmem (names->str, names->len, name, sizeof name - 1) != NULL);
}

/* Most sessions have no notes, and a start looks at them all. */
static VmctlHeldNotes *
load_if_any (const char *dir)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_HELD_NOTES);

  return access (path, F_OK) == 0 ? vmctl_held_load (dir) : NULL;
}

static gboolean
is_unlisted (const char *dir, const VmctlHeldNotes *notes)
{
  if (notes != NULL ? notes->listed : vmctl_manifest_is_sealed (dir))
    return FALSE;
  return !vmctl_lock_dir_is_held (dir) && (notes != NULL || names_shadow (dir));
}

gboolean
vmctl_held_is_unlisted (const char *dir)
{
  g_autoptr (VmctlHeldNotes) notes = load_if_any (dir);

  return is_unlisted (dir, notes);
}

gboolean
vmctl_held_waits (const char *dir)
{
  g_autoptr (VmctlHeldNotes) notes = load_if_any (dir);

  if (notes != NULL)
    VMCTL_FOREACH (const VmctlHeldNote, note, notes->notes)
      if (note->fate == VMCTL_HELD_WAITING)
        return TRUE;
  return is_unlisted (dir, notes);
}

/* To decline a change covers only the version that the user saw. */
static gboolean
is_dealt_with (const VmctlHeldNote *note, const VmctlChange *change)
{
  return note != NULL && note->fate != VMCTL_HELD_WAITING
         && (note->fate != VMCTL_HELD_DECLINED || g_strcmp0 (note->digest, change->digest) == 0);
}

void
vmctl_held_mark (const char *dir, GPtrArray *changes)
{
  g_autoptr (VmctlHeldNotes) notes = vmctl_held_load (dir);
  g_autoptr (GHashTable) by_path = index_notes (notes);

  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      const VmctlHeldNote *note = change->held ? g_hash_table_lookup (by_path, change->path) : NULL;

      change->waiting = change->held && change->routine == NULL && !is_dealt_with (note, change);
      change->held &= note == NULL || note->fate != VMCTL_HELD_APPLIED;
    }
}

static VmctlDiff *
read_changes (VmctlStore *store, const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMask) mask = vmctl_mask_load (store, error);
  g_autoptr (VmctlDiff) diff = vmctl_diff_new ();

  return mask != NULL
                 && vmctl_changes_list (store, dir, mask, VMCTL_LIST_ONLY_HELD, diff, cancellable,
                                        error)
             ? g_steal_pointer (&diff)
             : NULL;
}

gboolean
vmctl_held_list (VmctlStore *store, const char *dir, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlHeldNotes) notes = load_if_any (dir);
  g_auto (Edit) edit = { -1 };

  if (notes != NULL ? notes->listed : !is_unlisted (dir, NULL))
    return TRUE;

  g_autoptr (VmctlDiff) diff = read_changes (store, dir, cancellable, error);

  if (diff == NULL || !edit_begin (&edit, dir, error))
    return FALSE;
  VMCTL_FOREACH (const VmctlChange, change, diff->project)
    if (change->waiting
        && !is_dealt_with (g_hash_table_lookup (edit.by_path, change->path), change))
      edit_set (&edit, change->path, VMCTL_HELD_WAITING, NULL);
  edit.notes->listed = TRUE;
  return edit_save (&edit, error);
}

gboolean
vmctl_held_note (const char *dir, const GPtrArray *outcomes, VmctlHeldFate fate, GError **error)
{
  g_auto (Edit) edit = { -1 };

  if (outcomes->len == 0)
    return TRUE;
  if (!edit_begin (&edit, dir, error))
    return FALSE;
  VMCTL_FOREACH (const VmctlPathOutcome, outcome, outcomes)
    {
      const VmctlHeldNote *note = g_hash_table_lookup (edit.by_path, outcome->path);

      if (fate != VMCTL_HELD_UNDONE || (note != NULL && note->fate == VMCTL_HELD_APPLIED))
        edit_set (&edit, outcome->path, fate, NULL);
    }
  return edit_save (&edit, error);
}

gboolean
vmctl_held_keep_declined (const char *dir, const VmctlHeldNotes *parent, GError **error)
{
  g_auto (Edit) edit = { -1 };

  if (!edit_begin (&edit, dir, error))
    return FALSE;
  VMCTL_FOREACH (const VmctlHeldNote, note, parent->notes)
    if (note->fate == VMCTL_HELD_DECLINED)
      edit_set (&edit, note->path, note->fate, note->digest);
  return edit.notes->notes->len == 0 || edit_save (&edit, error);
}

static gboolean
is_asked_for (const VmctlShare *share, GStrv paths, const char *shown)
{
  g_autofree char *path = vmctl_share_read_path (share, shown, share->project);

  for (GStrv each = paths; path != NULL && *each != NULL; each++)
    if (vmctl_path_within (path, *each))
      return TRUE;
  return *paths == NULL;
}

gboolean
vmctl_held_decline (VmctlStore *store, const char *dir, const VmctlShare *share, GStrv paths,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlDiff) diff =
      vmctl_lock_dir_is_held (dir) || vmctl_held_list (store, dir, cancellable, error)
          ? read_changes (store, dir, cancellable, error)
          : NULL;
  g_auto (Edit) edit = { -1 };
  gboolean is_changed = FALSE;

  if (diff == NULL || !edit_begin (&edit, dir, error))
    return FALSE;
  VMCTL_FOREACH (const VmctlChange, change, diff->project)
    {
      const VmctlHeldNote *note = g_hash_table_lookup (edit.by_path, change->path);

      if ((note != NULL ? !is_dealt_with (note, change) : change->waiting)
          && is_asked_for (share, paths, change->path))
        {
          edit_set (&edit, change->path, VMCTL_HELD_DECLINED, change->digest);
          is_changed = TRUE;
        }
    }
  return !is_changed || edit_save (&edit, error);
}
