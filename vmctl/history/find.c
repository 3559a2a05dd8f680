/* Finds the session that a user's word means. */
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "history/last.h"
#include "history/record.h"
#include "history/removals.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/folder.h"
#include "project/layout.h"
#include "project/repository.h"
#include "project/stored-share.h"

#define LIST_ADVICE "`vmctl session ls` lists them."
#define NAME_ADVICE "Give a session's name or id in place of `last`. " LIST_ADVICE

static void *
refuse_unknown (const GPtrArray *records, const char *reference, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  g_ptr_array_add (names, (gpointer) "last");
  VMCTL_FOREACH (VmctlRecord, record, records)
    g_ptr_array_add (names, (gpointer) record->start.settings.name);

  const char *meant = vmctl_text_near_miss (reference, (const char *const *) names->pdata);

  if (meant == NULL || g_str_equal (meant, reference))
    return vmctl_fail_null (error, NOT_FOUND, "there is no session '%s'\n" LIST_ADVICE, reference);
  return vmctl_fail_null (error, NOT_FOUND,
                          "there is no session '%s'\nDid you mean '%s'? " LIST_ADVICE, reference,
                          meant);
}

VmctlRecord *
vmctl_session_choose (GPtrArray *records, const char *reference, GError **error)
{
  VmctlRecord *match = NULL;
  guint matches = 0;

  VMCTL_FOREACH (VmctlRecord, record, records)
    {
      if (g_str_equal (record->start.settings.name, reference)
          || (strchr (reference, '/') != NULL
              && g_strcmp0 (record->start.settings.worktree, reference) == 0))
        return record;
      if (*reference != '\0' && g_str_has_prefix (record->start.id, reference))
        {
          match = record;
          matches++;
        }
    }
  if (matches > 1)
    return vmctl_fail_null (
        error, INVALID_ARGUMENT,
        "the ids of %u sessions begin with '%s'\nGive more of the id. " LIST_ADVICE, matches,
        reference);
  return match != NULL ? match : refuse_unknown (records, reference, error);
}

/* A record of 0.1.0 or a stand-in may not name the repository, so then the share is read. */
static char *
find_repository (const VmctlRecord *record)
{
  const char *project = record->start.settings.project;

  if (project == NULL || record->check != NULL)
    return g_strdup (record->start.repository);

  g_autoptr (VmctlShare) share = vmctl_share_load_project (record->dir, NULL);
  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);
  const char *suffix = g_strrstr (project, ".worktrees/");

  if (share == NULL && suffix != NULL && record->start.settings.worktree != NULL)
    return g_strdup_printf ("%.*s/.git", (int) (suffix - project), project);
  return repository != NULL ? g_strdup (repository->host) : NULL;
}

static VmctlRecord *
choose_last (VmctlStore *store, GPtrArray *records, gboolean to_change, GError **error)
{
  if (records->len == 0)
    return vmctl_fail_null (error, NOT_FOUND,
                            "there are no sessions\nStart one with `vmctl session start`.");

  g_autofree char *folder = realpath (".", NULL);
  g_autofree char *git_top = folder != NULL ? vmctl_repository_find_top (store, folder) : NULL;
  g_autoptr (GPtrArray) repositories = g_ptr_array_new_with_free_func (g_free);
  g_autofree VmctlSessionPlace *sessions = g_new (VmctlSessionPlace, records->len);

  for (guint i = 0; i < records->len; i++)
    {
      const VmctlRecord *record = records->pdata[i];

      g_ptr_array_add (repositories, find_repository (record));
      sessions[i] =
          (VmctlSessionPlace){ record->start.settings.project, repositories->pdata[i],
                               record->stand_in
                                   && record->start.settings.share == VMCTL_SHARE_UNKNOWN };
    }

  int chosen =
      vmctl_last_choose (sessions, records->len, &(VmctlUserPlace){ folder, git_top, to_change });

  if (chosen < 0)
    return vmctl_fail_null (error, NOT_FOUND,
                            "`last` means the newest session of the project that you are in, and "
                            "%s is in no project that has one\n" NAME_ADVICE,
                            folder != NULL ? folder : "the current folder");
  if (sessions[chosen].is_unknown)
    return vmctl_fail_null (error, INVALID_DATA,
                            "can't tell which session is the last: session %s is damaged, and may "
                            "be this project's\n" NAME_ADVICE,
                            ((VmctlRecord *) records->pdata[chosen])->start.id);
  return records->pdata[chosen];
}

static VmctlRecord *
find (VmctlStore *store, const char *reference, gboolean to_change, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, reference);

  if (vmctl_check_name ("session", reference, NULL) && g_file_test (dir, G_FILE_TEST_IS_DIR))
    return vmctl_session_load (store, reference, error);

  g_autoptr (GPtrArray) records = vmctl_session_list (store);

  if (!g_str_equal (reference, "last") && g_file_test (reference, G_FILE_TEST_IS_REGULAR)
      && vmctl_session_choose (records, reference, NULL) == NULL)
    return vmctl_fail_null (
        error, NOT_FOUND,
        "%s is a file, and no session of this computer\nAn export can be read, "
        "with diff, report, log or verify, but never applied, undone or resumed.",
        reference);

  const VmctlRecord *chosen = g_str_equal (reference, "last")
                                  ? choose_last (store, records, to_change, error)
                                  : vmctl_session_choose (records, reference, error);

  if (chosen == NULL)
    vmctl_removals_explain (store, reference, error);
  return vmctl_record_copy (chosen);
}

VmctlRecord *
vmctl_session_find_any (VmctlStore *store, const char *reference, GError **error)
{
  return find (store, reference, FALSE, error);
}

VmctlRecord *
vmctl_session_find_to_change (VmctlStore *store, const char *reference, GError **error)
{
  return find (store, reference, TRUE, error);
}

VmctlRecord *
vmctl_session_find (VmctlStore *store, const char *reference, GError **error)
{
  g_autoptr (VmctlRecord) record = find (store, reference, FALSE, error);

  /* A running session can still be reached and stopped, and then writes its record anew. */
  return record != NULL
                 && (record->state == VMCTL_SESSION_RUNNING
                     || vmctl_session_check_record (record, error))
             ? g_steal_pointer (&record)
             : NULL;
}

VmctlRecord *
vmctl_session_find_earlier (VmctlStore *store, const VmctlRecord *record)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  const VmctlRecorded *own = &record->start.settings;
  const char *parent = record->start.parent;
  gboolean is_older = FALSE;

  VMCTL_FOREACH (VmctlRecord, other, records)
    {
      gboolean is_parent = g_strcmp0 (other->start.id, parent) == 0;
      gboolean is_namesake = is_older && g_str_equal (own->name, other->start.settings.name)
                             && g_strcmp0 (own->project, other->start.settings.project) == 0;

      if ((is_parent || is_namesake) && vmctl_changes_exist (other->dir))
        return vmctl_record_copy (other);
      if (is_parent)
        parent = other->start.parent;
      is_older |= g_str_equal (record->start.id, other->start.id);
    }
  return NULL;
}
