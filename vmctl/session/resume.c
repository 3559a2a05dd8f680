/* Sessions that go on from another's disk, and those whose disk becomes an agent's. */
#include "session/resume.h"

#include "agent/build.h"
#include "agent/copies.h"
#include "agent/generations.h"
#include "base/error.h"
#include "history/record.h"
#include "history/stored.h"
#include "net/secret.h"

/* A variable with a secret's name holds the key itself. */
static gboolean
is_key (const VmctlSpec *spec, const char *variable)
{
  gsize length = strcspn (variable, "=");

  for (GStrv entry = spec->secret; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) secret = vmctl_secret_spec_parse (*entry, NULL);

      if (strlen (secret->name) == length && g_str_has_prefix (variable, secret->name))
        return TRUE;
    }
  return FALSE;
}

VmctlStoredRequest *
vmctl_resume_describe_request (const VmctlRequest *request, const VmctlDefinition *agent,
                               const char *project)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *here = g_get_current_dir ();

  g_strv_builder_add_many (builder, project != NULL ? "project" : "share",
                           project != NULL ? project : "none", NULL);
  if (agent->spec.workdir != NULL)
    g_strv_builder_add_many (builder, "workdir", agent->spec.workdir, NULL);
  for (guint i = 0; i + 1 < request->options->len; i += 2)
    {
      const VmctlOption *option =
          vmctl_option_find (vmctl_session_options, request->options->pdata[i]);
      const char *value = request->options->pdata[i + 1];
      g_autofree char *anchored =
          option->is_path ? vmctl_copy_anchor (value, here) : g_strdup (value);

      /* The project and the folder above stand for "repo". */
      if (!option->is_once && !g_str_equal (option->name, "repo")
          && !(option->kind == VMCTL_OPTION_VARIABLES && is_key (&agent->spec, value)))
        g_strv_builder_add_many (builder, option->name, anchored, NULL);
    }

  g_auto (GStrv) options = g_strv_builder_end (builder);

  return vmctl_stored_request_copy (
      &(VmctlStoredRequest){ agent->name, request->command, options });
}

static gboolean
check_ended (const VmctlRecord *record, GError **error)
{
  const char *name = record->start.settings.name;

  return record->state != VMCTL_SESSION_RUNNING
         || vmctl_fail (error, BUSY,
                        "session %s is still running\nOpen it with `vmctl session attach %s`, or "
                        "stop it first.",
                        name, name);
}

gboolean
vmctl_resume_load_request (VmctlStore *store, const VmctlRecord *record, VmctlRequest *request,
                           GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlStoredRequest) stored = vmctl_session_check_record (record, &failure)
                                              ? vmctl_session_load_request (record, &failure)
                                              : NULL;

  if (vmctl_error_is (failure, NOT_FOUND))
    return vmctl_fail (
        error, NOT_SUPPORTED,
        "session %s was an eval, an edit or a sign-in, and can't be resumed\n`vmctl session "
        "cp` gets files out of it.",
        record->start.settings.name);
  if (stored == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (!check_ended (record, error))
    return FALSE;
  request->agent = g_strdup (stored->agent);
  request->command = g_steal_pointer (&stored->command);
  for (GStrv word = stored->options; *word != NULL; word++)
    g_ptr_array_add (request->options, g_strdup (*word));
  if (record->start.settings.share == VMCTL_SHARE_REVIEW)
    vmctl_notice (
        &store->progress,
        "a review starts from the project as it is now; what was not applied stays with session %s",
        record->start.id);
  return TRUE;
}

/* The copy lies straight over the clean snapshot, so that resumes don't lengthen the chain. */
static VmctlLayer *
copy_disk (VmctlStore *store, const VmctlRecord *record, GCancellable *cancellable, GError **error)
{
  const char *clean_id = record->start.clean_layer;
  g_autoptr (VmctlLayer) image = vmctl_layer_open (store, record->start.layer, error);
  g_autoptr (VmctlLayer) clean =
      image != NULL ? vmctl_layer_open (store, clean_id != NULL ? clean_id : image->id, error)
                    : NULL;
  g_autoptr (VmctlLayer) disk =
      clean != NULL
          ? vmctl_generation_from_disk (store, record->dir, image, clean, cancellable, error)
          : NULL;

  return disk != NULL && vmctl_layer_seal (disk, error) ? g_steal_pointer (&disk) : NULL;
}

VmctlImage *
vmctl_resume_make_image (VmctlStore *store, const char *id, char **clean_layer,
                         GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_load (store, id, error);
  g_autoptr (VmctlLayer) disk = record != NULL && vmctl_session_check_record (record, error)
                                    ? copy_disk (store, record, cancellable, error)
                                    : NULL;
  g_autoptr (VmctlImage) image = g_new0 (VmctlImage, 1);

  if (disk == NULL
      || (image->accelerator =
              vmctl_accelerator_choose (store, vmctl_layer_root (disk), cancellable, error))
             == NULL
      || (image->snapshot = vmctl_layer_new (store, disk, error)) == NULL)
    return NULL;
  vmctl_step (&store->progress, "Booting the disk of session %s", record->start.settings.name);

  gboolean is_saved = vmctl_build_snapshot (image->snapshot, image->accelerator, cancellable, error)
                      && vmctl_layer_seal (image->snapshot, error);

  vmctl_step_done (&store->progress);
  if (!is_saved)
    {
      vmctl_error_append (error,
                          "The session is as it was, and `vmctl session cp` gets files out of it.");
      return NULL;
    }
  *clean_layer = g_strdup (disk->parent->id);
  return g_steal_pointer (&image);
}

gboolean
vmctl_resume_keep_edit (VmctlStore *store, const VmctlRecord *record, GCancellable *cancellable,
                        GError **error)
{
  const char *name = record->start.settings.name;

  if (!record->start.edit)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "session %s was no edit, so its disk may hold a project's data or a "
                       "login\nUse `vmctl agent edit`.",
                       name);
  if (!check_ended (record, error))
    return FALSE;
  if (!record->end.disk_clean.value)
    return vmctl_fail (
        error, INVALID_DATA,
        "session %s did not end cleanly, so its last writes may be missing\nEdit the agent again.",
        name);

  g_autoptr (VmctlLayer) snapshot = vmctl_layer_open (store, record->start.layer, error);

  return snapshot != NULL
         && vmctl_generation_adopt (store, record->start.settings.agent, record->dir, snapshot,
                                    cancellable, error);
}
