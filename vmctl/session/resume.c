/* Sessions that go on from another's disk, and those whose disk becomes an agent's. */
#include "session/resume.h"

#include "agent/build.h"
#include "agent/copies.h"
#include "agent/generations.h"
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"
#include "history/record.h"
#include "history/stored.h"

/* A variable with a secret's name holds the key itself. */
static gboolean
is_key (const VmctlDefinition *plan, const char *variable)
{
  g_auto (GStrv) secrets = vmctl_settings_list (plan->settings, "secret");
  gsize length = strcspn (variable, "=");

  for (GStrv secret = secrets; *secret != NULL; secret++)
    if (strcspn (*secret, "?@") == length && strncmp (*secret, variable, length) == 0)
      return TRUE;
  return FALSE;
}

JsonObject *
vmctl_resume_describe_request (const VmctlRequest *request, const VmctlDefinition *plan,
                               const char *project)
{
  JsonObject *kept = vmctl_json_new ("agent", plan->name);
  g_autofree char *here = g_get_current_dir ();

  vmctl_json_set_strv (kept, "command", (const char *const *) request->command);
  vmctl_json_set_strv (kept, "options",
                       project != NULL ? VMCTL_ARGV ("project", project)
                                       : VMCTL_ARGV ("share", "none"));
  for (guint i = 0; i + 1 < request->options->len; i += 2)
    {
      const char *key = request->options->pdata[i];
      const char *value = request->options->pdata[i + 1];
      g_autofree char *anchored = g_strv_contains (VMCTL_ARGV ("env-file", "mount", "copy"), key)
                                      ? vmctl_copy_anchor (value, here)
                                      : g_strdup (value);

      if (g_strv_contains (VMCTL_ARGV ("project", "pcap", "detach"), key)
          || (g_str_equal (key, "env") && is_key (plan, value)))
        continue;
      vmctl_json_append_string (kept, "options", key);
      vmctl_json_append_string (kept, "options", anchored);
    }
  return kept;
}

static gboolean
check_ended (JsonObject *record, GError **error)
{
  const char *name = vmctl_json_string (record, "name");

  return !vmctl_session_is_running (record)
         || vmctl_fail (error, BUSY,
                        "session %s is still running\nOpen it with `vmctl session attach %s`, or "
                        "stop it first.",
                        name, name);
}

gboolean
vmctl_resume_load_request (VmctlStore *store, JsonObject *record, VmctlRequest *request,
                           GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) kept = vmctl_session_check_record (record, &failure)
                                    ? vmctl_session_load_request (dir, record, &failure)
                                    : NULL;
  g_auto (GStrv) options = vmctl_json_dup_strv (kept, "options");

  if (vmctl_error_is (failure, NOT_FOUND))
    return vmctl_fail (
        error, NOT_SUPPORTED,
        "session %s was an eval, an edit or a sign-in, and can't be resumed\n`vmctl session "
        "cp` gets files out of it.",
        vmctl_json_string (record, "name"));
  if (kept == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (!check_ended (record, error))
    return FALSE;
  request->agent = vmctl_json_dup_bytes (kept, "agent");
  request->command = vmctl_json_dup_strv (kept, "command");
  for (GStrv word = options; *word != NULL; word++)
    g_ptr_array_add (request->options, g_strdup (*word));
  if (g_strcmp0 (vmctl_json_string (record, "share"), "review") == 0)
    vmctl_notice (
        &store->progress,
        "a review starts from the project as it is now; what was not applied stays with session %s",
        vmctl_json_string (record, "id"));
  return TRUE;
}

/* Straight over the clean snapshot, so that the chain is no longer after many resumes. */
static VmctlLayer *
copy_disk (VmctlStore *store, JsonObject *record, GCancellable *cancellable, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  const char *clean_id = vmctl_json_string (record, "clean_layer");
  g_autoptr (VmctlLayer) image =
      vmctl_layer_open (store, vmctl_json_string (record, "layer"), error);
  g_autoptr (VmctlLayer) clean =
      image != NULL ? vmctl_layer_open (store, clean_id != NULL ? clean_id : image->id, error)
                    : NULL;
  g_autoptr (VmctlLayer) disk =
      clean != NULL ? vmctl_generation_from_disk (store, dir, image, clean, cancellable, error)
                    : NULL;

  return disk != NULL && vmctl_layer_seal (disk, error) ? g_steal_pointer (&disk) : NULL;
}

VmctlImage *
vmctl_resume_make_image (VmctlStore *store, const char *id, char **clean_layer,
                         GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_load (store, id, error);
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
  vmctl_step (&store->progress, "Booting the disk of session %s",
              vmctl_json_string (record, "name"));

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
vmctl_resume_keep_edit (VmctlStore *store, JsonObject *record, GCancellable *cancellable,
                        GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  const char *name = vmctl_json_string (record, "name");

  if (!vmctl_json_bool (record, "edit"))
    return vmctl_fail (error, NOT_SUPPORTED,
                       "session %s was no edit, so its disk may hold a project's data or a "
                       "login\nUse `vmctl agent edit`.",
                       name);
  if (!check_ended (record, error))
    return FALSE;
  if (!vmctl_json_bool (record, "disk_clean"))
    return vmctl_fail (
        error, INVALID_DATA,
        "session %s did not end cleanly, so its last writes may be missing\nEdit the agent again.",
        name);

  g_autoptr (VmctlLayer) snapshot =
      vmctl_layer_open (store, vmctl_json_string (record, "layer"), error);

  return snapshot != NULL
         && vmctl_generation_adopt (store, vmctl_json_string (record, "agent"), dir, snapshot,
                                    cancellable, error);
}
