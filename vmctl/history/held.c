/* Held changes that outlast their session. */
#include "history/held.h"

#include "base/files.h"
#include "base/text.h"
#include "project/areas.h"
#include "project/held-notes.h"
#include "project/job.h"
#include "project/layout.h"
#include "project/stored-share.h"

#define MAX_SESSIONS_NAMED 3
#define MAX_PATHS_NAMED 5

struct VmctlInheritance
{
  char *parent_dir;
  GPtrArray *taken; /* VmctlPathOutcomes. */
};

static int
newest_first (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 ((*(VmctlRecord *const *) b)->start.started,
                    (*(VmctlRecord *const *) a)->start.started);
}

GPtrArray *
vmctl_session_list_waiting (VmctlStore *store, const VmctlShare *share)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");
  GPtrArray *records = vmctl_list_new (&vmctl_record_type);

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      g_autoptr (VmctlShare) other =
          vmctl_held_waits (dir) ? vmctl_share_load_project (dir, NULL) : NULL;
      VmctlRecord *record =
          other != NULL && other->mode == VMCTL_SHARE_LIVE && vmctl_shares_overlap (share, other)
                  && vmctl_held_list (store, dir, NULL, NULL) && vmctl_held_waits (dir)
              ? vmctl_session_load (store, *id, NULL)
              : NULL;

      if (record != NULL)
        g_ptr_array_add (records, record);
    }
  g_ptr_array_sort (records, newest_first);
  return records;
}

/* A review is applied as a whole, so one that is resumed keeps its held changes with the rest. */
static gboolean
can_inherit (const char *parent_dir, const VmctlShare *share)
{
  g_autoptr (VmctlShare) parent = vmctl_share_load_project (parent_dir, NULL);
  const VmctlArea *old = vmctl_share_find_area (parent, VMCTL_AREA_PROJECT);
  const VmctlArea *new = vmctl_share_find_area (share, VMCTL_AREA_PROJECT);

  return old != NULL && new != NULL && parent->mode == VMCTL_SHARE_LIVE
         && share->mode == VMCTL_SHARE_LIVE &&g_str_equal (old->host, new->host)
         && g_str_equal (old->identity, new->identity);
}

static char *
name_waiting (const char *dir)
{
  g_autoptr (VmctlHeldNotes) notes = vmctl_held_load (dir);
  g_autoptr (GString) names = g_string_new (NULL);
  guint count = 0;

  VMCTL_FOREACH (const VmctlHeldNote, note, notes->notes)
    if (note->fate == VMCTL_HELD_WAITING && ++count <= MAX_PATHS_NAMED)
      g_string_append_printf (names, "%s%s", count > 1 ? ", " : "", note->path);
  if (count > MAX_PATHS_NAMED)
    g_string_append_printf (names, " and %u more", count - MAX_PATHS_NAMED);
  return vmctl_text_printable (names->str);
}

void
vmctl_session_announce_held (VmctlStore *store, const VmctlShare *share, const char *parent)
{
  if (share->project == NULL)
    return;

  g_autoptr (GPtrArray) records = vmctl_session_list_waiting (store, share);
  g_autoptr (GString) others = g_string_new (NULL);
  guint count = 0;

  VMCTL_FOREACH (const VmctlRecord, record, records)
    {
      const char *id = record->start.id;
      g_autofree char *names = name_waiting (record->dir);

      if (g_strcmp0 (id, parent) == 0 && can_inherit (record->dir, share))
        vmctl_notice (&store->progress, "still held, and now this session's: %s", names);
      else if (++count <= MAX_SESSIONS_NAMED)
        vmctl_notice (&store->progress,
                      "held changes of an earlier session wait: %s; take them with `vmctl session "
                      "apply %s`, or leave them with `vmctl session decline %s`",
                      names, id, id);
      else
        g_string_append_printf (others, " %s", id);
    }
  if (others->len > 0)
    vmctl_notice (&store->progress, "more held changes wait in the sessions%s", others->str);
}

static GStrv
list_left_out (const VmctlHeldNotes *notes)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  VMCTL_FOREACH (const VmctlHeldNote, note, notes->notes)
    if (note->fate != VMCTL_HELD_WAITING && note->fate != VMCTL_HELD_DECLINED)
      g_strv_builder_add (paths, note->path);
  return g_strv_builder_end (paths);
}

VmctlInheritance *
vmctl_inheritance_new (VmctlStore *store, const char *parent, const char *dir,
                       const VmctlShare *share, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlInheritance) inheritance = g_new (VmctlInheritance, 1);
  char *parent_dir = parent != NULL ? vmctl_session_dir (store, parent) : NULL;

  *inheritance = (VmctlInheritance){ parent_dir, vmctl_list_new (&vmctl_path_outcome_type) };
  /* What a damaged journal holds stays with the parent, whose diff and apply name the damage. */
  if (parent == NULL || !can_inherit (parent_dir, share)
      || !vmctl_held_list (store, parent_dir, cancellable, NULL)
      || !vmctl_session_has_file (parent_dir, VMCTL_SHARE_HELD_NOTES))
    return g_steal_pointer (&inheritance);

  g_autoptr (VmctlHeldNotes) notes = vmctl_held_load (parent_dir);
  g_auto (GStrv) left_out = list_left_out (notes);
  VmctlJob job = { dir,
                   share,
                   { VMCTL_JOB_INHERIT, .left_out = left_out },
                   VMCTL_JOB_WRITES_JOURNAL,
                   .lists[VMCTL_LINE_ARRIVED] = inheritance->taken,
                   .parent = parent_dir };
  g_autoptr (VmctlJobSummary) summary = vmctl_job_run (&job, cancellable, error);

  return summary != NULL && vmctl_held_keep_declined (dir, notes, error)
             ? g_steal_pointer (&inheritance)
             : NULL;
}

/* If this fails, the changes merely wait in both sessions. */
void
vmctl_inheritance_confirm (const VmctlInheritance *inheritance)
{
  vmctl_held_note (inheritance->parent_dir, inheritance->taken, VMCTL_HELD_INHERITED, NULL);
}

void
vmctl_inheritance_free (VmctlInheritance *inheritance)
{
  g_free (inheritance->parent_dir);
  g_ptr_array_unref (inheritance->taken);
  g_free (inheritance);
}
