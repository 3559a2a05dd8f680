/* Gives the agent in the guest vmctl's own settings and the note. The guest does each merge itself,
 * since its file may come from cloud-init or an image, which the host does not read. */
#include "session/supervisor/furnishing.h"

#include "agent/merges.h"
#include "base/error.h"
#include "base/files.h"
#include "guest/config/config.h"
#include "machine/grafts.h"
#include "project/rules.h"
#include "session/note.h"

/* Logs each table and list in @theirs, for evidence/reader/own-settings.c. An agent adds to those
 * that vmctl's settings are in, @ours, so those are logged part by part too. */
static void
note_tables (VmctlMachine *machine, const char *path, const VmctlConfig *theirs,
             const VmctlConfig *ours)
{
  VMCTL_CONFIG_FOREACH (member, theirs)
    if (member->first != NULL)
      {
        g_autofree char *inner = g_strconcat (path, "/", member->key, NULL);
        g_autofree char *text = vmctl_config_print (member, FALSE);

        vmctl_machine_note_write (machine, inner, text, -1, FALSE);
        if (member->kind == VMCTL_CONFIG_TABLE && vmctl_config_find (ours, member->key) != NULL)
          note_tables (machine, inner, member, vmctl_config_find (ours, member->key));
      }
}

static void
note_users_file (VmctlMachine *machine, const VmctlGuestFile *file, const char *staged)
{
  g_autoptr (GString) text = vmctl_read_file (staged, VMCTL_CONFIG_MAX_SIZE, NULL);
  bool is_toml = vmctl_config_is_toml (file->path);
  VmctlConfigProblem problem;
  vmctl_autoconfig VmctlConfig *ours =
      vmctl_config_parse (file->content, strlen (file->content), is_toml, &problem);
  vmctl_autoconfig VmctlConfig *theirs =
      text != NULL ? vmctl_config_parse (text->str, text->len, is_toml, &problem) : NULL;

  if (theirs != NULL && ours != NULL)
    {
      vmctl_config_merge (theirs, ours);
      note_tables (machine, file->path, theirs, ours);
    }
}

/* Works the merge out on the host too, for the file that was copied to that path or for none. The
 * log then has the result as vmctl's own write, and an error can name the user's original. */
static gboolean
foresee (VmctlMachine *machine, const GPtrArray *copies, const VmctlGuestFile *file, GError **error)
{
  g_autofree char *base = g_strdup ("");
  g_autofree char *original = NULL;
  g_autofree char *merged = NULL;
  VmctlConfigProblem problem;

  VMCTL_FOREACH (VmctlCopy, copy, copies)
    {
      const char *rest =
          vmctl_path_within (file->path, copy->path) ? file->path + strlen (copy->path) : NULL;
      g_autofree char *staged = rest != NULL ? g_strconcat (copy->from, rest, NULL) : NULL;
      g_autofree char *real = staged != NULL ? realpath (staged, NULL) : NULL;

      /* A link among the copies means a file of the guest's. */
      if (real != NULL && g_str_equal (real, staged) && g_file_test (real, G_FILE_TEST_IS_REGULAR))
        {
          g_free (original);
          original = g_strconcat (copy->source, rest, NULL);
          g_free (base);
          base = g_steal_pointer (&staged);
        }
    }
  if (!vmctl_config_merge_file (base, vmctl_config_is_toml (file->path), file->content, &merged,
                                &problem))
    return vmctl_fail (error, INVALID_DATA, "can't use %s: %s\nCorrect the file.", original,
                       problem.text);
  if (merged != NULL)
    vmctl_machine_note_write (machine, file->path, merged, -1, FALSE);
  if (original != NULL)
    note_users_file (machine, file, base);
  return TRUE;
}

gboolean
furnishing_apply (Ledger *ledger, const PreparedVm *vm, const VmctlBind *bind,
                  GCancellable *cancellable, GError **error)
{
  const VmctlSpec *spec = bind->spec;
  VmctlMachine *machine = vm->machine;
  g_autofree char *project =
      vmctl_grafts_find_folder (vm->containers, spec->recorded.project, NULL);
  g_autofree char *note = spec->note != NULL && *spec->note != '\0'
                              ? vmctl_note_compose (bind, ledger->record.start.id, project)
                              : NULL;
  g_autofree char *path = note != NULL ? vmctl_guest_path (spec->note) : NULL;
  g_autoptr (GPtrArray) files = vmctl_merges_list (
      spec->merge,
      &(VmctlMergeValues){ project != NULL ? project : VMCTL_GUEST_HOME, note, spec->env }, error);
  g_autoptr (GError) failure = NULL;

  if (files == NULL)
    return FALSE;
  if (note != NULL)
    vmctl_machine_write_file (machine, path, note, FALSE);
  VMCTL_FOREACH (VmctlGuestFile, file, files)
    {
      vmctl_autobuffer VmctlBuffer fields = { 0 };

      if (!foresee (machine, bind->copies, file, error))
        return FALSE;
      vmctl_fields_add (&fields, "path", file->path);
      vmctl_fields_add (&fields, "content", file->content);
      vmctl_fields_add_number (&fields, "merge", TRUE);
      vmctl_channel_queue (vmctl_machine_get_channel (machine), "write", &fields);
    }
  if (files->len == 0 || vmctl_machine_settle (machine, cancellable, &failure))
    return TRUE;
  /* Only a resume lets the user mend what the earlier session has broken. */
  if (bind->parent != NULL && vmctl_private_error_is (failure, GUEST_FAILED))
    {
      ledger_warn (ledger, "%s", failure->message);
      return TRUE;
    }
  if (vmctl_private_error_is (failure, GUEST_FAILED))
    vmctl_error_append (&failure, "Correct the file where it comes from: cloud-init, the image, "
                                  "`vmctl agent edit` or a 'setup'.");
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}
