/* Puts what the view reports of the guest's use of files into the log and the record. */
#include "session/supervisor/file-use.h"

#include "project/areas.h"

static VmctlRefused *
find_group (VmctlRecord *record, VmctlRefusal reason)
{
  if (record->refusals == NULL)
    record->refusals = vmctl_list_new (&vmctl_refused_type);
  VMCTL_FOREACH (VmctlRefused, group, record->refusals)
    if (group->reason == reason)
      return group;

  VmctlRefused *group = vmctl_refused_new ();

  group->reason = reason;
  g_ptr_array_add (record->refusals, group);
  return group;
}

static void
note_refusal (Ledger *ledger, const VmctlShare *share, VmctlRefusal reason, const char *path)
{
  VmctlRecord *record = &ledger->record;
  VmctlRefused *group = find_group (record, reason);

  if (reason == VMCTL_REFUSAL_QUOTA && group->count == 0)
    ledger_log_limit (ledger, PROJECT_QUOTA, share->quota);
  group->count++;
  ledger_save_soon (ledger);
  ledger_append (&group->paths, path);
  if (reason == VMCTL_REFUSAL_HIDDEN)
    ledger_append (&record->hidden, path);
  else if (reason != VMCTL_REFUSAL_QUOTA && reason != VMCTL_REFUSAL_UNSAVED)
    ledger_append (&record->refused, path);
}

/* A path that is held again is among the held changes instead. */
static void
note_turn (Ledger *ledger, const char *path, gboolean is_taken_back)
{
  VmctlRecord *record = &ledger->record;
  GStrv kept = record->taken_back;

  for (GStrv each = kept; each != NULL && (*kept = *each) != NULL; each++)
    if (g_str_equal (*each, path))
      g_free (*each);
    else
      kept++;
  if (is_taken_back)
    ledger_append (&record->taken_back, path);
  if (record->taken_back != NULL)
    ledger_save_soon (ledger);
}

void
file_use_note (Ledger *ledger, const VmctlShare *share, const VmctlViewReport *report)
{
  static const VmctlAction actions[G_N_ELEMENTS (vmctl_report_kinds)] = {
    [VMCTL_VIEW_READ] = VMCTL_ACTION_READ,       [VMCTL_VIEW_CHANGED] = VMCTL_ACTION_CHANGED,
    [VMCTL_VIEW_HELD] = VMCTL_ACTION_HELD,       [VMCTL_VIEW_TAKEN_BACK] = VMCTL_ACTION_TAKEN_BACK,
    [VMCTL_VIEW_APPLIED] = VMCTL_ACTION_APPLIED, [VMCTL_VIEW_REFUSED] = VMCTL_ACTION_REFUSED,
  };
  VmctlAction action = actions[report->kind];

  if (action == VMCTL_NO_ACTION)
    return;

  gboolean is_last = *report->path == '\0';
  g_autofree char *path = is_last ? g_strdup ("...") : vmctl_share_show_path (share, report->path);
  const char *reason = is_last                          ? "too many to log; the rest are left out"
                       : action == VMCTL_ACTION_REFUSED ? vmctl_refusals[report->refusal]
                       : report->routine                ? "routine"
                                                        : NULL;

  ledger_log (ledger, VMCTL_EVENT_FILE, .path = path, .action = action, .reason = reason);
  if (action == VMCTL_ACTION_REFUSED)
    note_refusal (ledger, share, report->refusal, path);
  else if (action == VMCTL_ACTION_HELD || action == VMCTL_ACTION_TAKEN_BACK)
    note_turn (ledger, path, action == VMCTL_ACTION_TAKEN_BACK && !report->routine);
}
