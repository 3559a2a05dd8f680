/* Runs a piece of code in a session of its own. */
#include "eval/eval.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "eval/capture.h"
#include "history/inspect.h"
#include "history/record.h"
#include "ipc/wire.h"
#include "session/launch.h"
#include "settings/commas.h"
#include "store/scratch.h"
#include "store/table.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* What the code has as /work, if any file goes in or out. */
#define WORK VMCTL_GUEST_HOME "/work"
#define DISK_LIMIT "2G"

/* The second layer. The code comes on standard input, and gets an empty one. */
#define SANDBOX                                                                                    \
  "exec bwrap --unshare-all --die-with-parent --new-session --uid 65534 --gid 65534 "              \
  "--ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib "         \
  "--symlink usr/lib64 /lib64 --proc /proc --dev /dev --dir /tmp --chdir /work --clearenv "        \
  "--setenv PATH /usr/local/bin:/usr/bin --setenv HOME /tmp --setenv LANG C.UTF-8 "                \
  "--setenv PYTHONPATH /work 3<&0 </dev/null --perms 0444 --file 3 "

JsonObject *
vmctl_eval_load_languages (VmctlStore *store, GError **error)
{
  return vmctl_table_load (store, "languages.yaml", VMCTL_ARGV ("file", "command"), 2, error);
}

static char *
make_script (VmctlStore *store, const char *name, VmctlSettings *settings, GError **error)
{
  g_autoptr (JsonObject) languages = vmctl_eval_load_languages (store, error);
  JsonObject *language = vmctl_json_object (languages, name);
  gboolean has_files =
      vmctl_settings_text (settings, "in") != NULL || vmctl_settings_text (settings, "out") != NULL;

  if (languages == NULL)
    return NULL;
  if (language != NULL)
    {
      g_autofree char *file = g_shell_quote (vmctl_json_string (language, "file"));

      return g_strconcat (has_files ? "mkdir -p " WORK "; " : "", SANDBOX, file,
                          has_files ? " --bind " WORK " /work " : " --dir /work ",
                          vmctl_json_string (language, "command"), NULL);
    }

  g_autoptr (GList) names = json_object_get_members (languages);
  g_autoptr (GString) known = g_string_new (NULL);

  for (GList *each = names; each != NULL; each = each->next)
    g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", (const char *) each->data);
  return vmctl_fail_null (error, INVALID_ARGUMENT, "there is no language '%s'\nChoose one of: %s.",
                          name, known->str);
}

static void
add_option (GPtrArray *options, const char *key, const char *value)
{
  if (value == NULL)
    return;
  g_ptr_array_add (options, g_strdup (key));
  g_ptr_array_add (options, g_strdup (value));
}

static gboolean
add_inputs (GPtrArray *options, VmctlSettings *settings, GError **error)
{
  g_auto (GStrv) paths = vmctl_settings_list (settings, "in");

  for (GStrv path = paths; *path != NULL; path++)
    {
      g_autofree char *whole = g_canonicalize_filename (*path, NULL);
      g_autofree char *copy = g_strconcat (whole, ":" WORK "/", NULL);

      if (access (whole, R_OK) < 0)
        {
          vmctl_set_errno_error (error, "--in: can't read %s", *path);
          vmctl_commas_explain ("--in", *path, error);
          return FALSE;
        }
      if (strchr (whole, ':') != NULL)
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "--in: %s has a colon in its path\nGive a link to it that has none.",
                           whole);
      add_option (options, "copy", copy);
    }
  return TRUE;
}

static VmctlLink *
launch (VmctlStore *store, char *agent, const char *script, VmctlSettings *settings,
        GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new_with_free_func (g_free);
  VmctlRequest request = { agent, options, (GStrv) VMCTL_ARGV ("sh", "-ec", script),
                           .is_bare = TRUE };

  for (const char *const *key = VMCTL_ARGV ("timeout", "cpus", "memory"); *key != NULL; key++)
    add_option (options, *key, vmctl_settings_text (settings, *key));
  add_option (options, "share", "none");
  add_option (options, "sudo", "false");
  add_option (options, "disk", DISK_LIMIT);
  return add_inputs (options, settings, error) ? vmctl_launch (store, &request, cancellable, error)
                                               : NULL;
}

/* Only a plain file: a folder or a link would put things on the host that nobody named. Sets
 * *@size to -1 if there is none. */
static gboolean
fetch (VmctlEvidence *evidence, const char *name, const char *target, gint64 *size,
       GCancellable *cancellable, GError **error)
{
  g_autofree char *source = vmctl_path (WORK, name);
  g_autofree char *folder = g_path_get_dirname (target);

  if (g_mkdir_with_parents (folder, 0777) < 0)
    return vmctl_fail_errno (error, "can't write in %s", folder);

  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (evidence->store, folder, error);

  if (stage == NULL)
    return FALSE;

  g_autofree char *item = vmctl_path (stage->path, "item");
  g_autoptr (GError) failure = NULL;
  struct stat status;

  *size = -1;
  if (vmctl_evidence_fetch (evidence, source, TRUE, stage->path, cancellable, &failure)
      && lstat (item, &status) == 0 && S_ISREG (status.st_mode))
    {
      *size = status.st_size;
      if (chmod (item, status.st_mode & 0666) < 0 || rename (item, target) < 0)
        vmctl_set_errno_error (&failure, "can't write %s", target);
    }
  else if (vmctl_error_is (failure, NOT_FOUND))
    g_clear_error (&failure);
  if (failure == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
add_outputs (JsonObject *result, VmctlStore *store, const char *id, VmctlSettings *settings,
             GCancellable *cancellable, GError **error)
{
  g_auto (GStrv) names = vmctl_settings_list (settings, "out");
  const char *folder = vmctl_settings_text (settings, "out-dir");
  g_autoptr (VmctlEvidence) evidence = NULL;

  json_object_set_array_member (result, "files", json_array_new ());
  vmctl_json_set_strv (result, "missing", NULL);
  if (names[0] != NULL && (evidence = vmctl_evidence_open (store, id, cancellable, error)) == NULL)
    return FALSE;
  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *target = vmctl_path (folder != NULL ? folder : ".", *name);
      g_autoptr (JsonObject) file = vmctl_json_new ("name", *name);
      gint64 size = 0;

      if (!fetch (evidence, *name, target, &size, cancellable, error))
        return FALSE;
      vmctl_json_set_bytes (file, "path", target);
      json_object_set_int_member (file, "size", size);
      if (size < 0)
        vmctl_json_append_string (result, "missing", *name);
      else
        json_array_add_object_element (vmctl_json_array (result, "files"), g_steal_pointer (&file));
    }
  return TRUE;
}

JsonObject *
vmctl_eval (VmctlStore *store, const VmctlRequest *request, const char *language, GBytes *code,
            GCancellable *cancellable, GError **error)
{
  g_auto (VmctlCapture) capture = { 0 };
  g_autofree char *script = vmctl_capture_init (&capture, store, request, TRUE, error)
                                ? make_script (store, language, capture.settings, error)
                                : NULL;
  g_autoptr (VmctlLink) link =
      script != NULL ? launch (store, request->agent, script, capture.settings, cancellable, error)
                     : NULL;
  int status = 0;

  if (link == NULL)
    return NULL;

  /* The supervisor keeps the time. However this ends, the VM is gone on return. */
  gboolean is_wanted =
      vmctl_capture_pump (&capture, link, code, VMCTL_NO_DEADLINE, cancellable, error);

  if (!is_wanted || capture.truncated)
    vmctl_link_stop (link);
  if (!vmctl_link_wait (link, &status, NULL, is_wanted ? error : NULL) || !is_wanted)
    return NULL;

  g_autoptr (JsonObject) record =
      status == VMCTL_EXIT_TIMEOUT ? vmctl_session_find (store, link->session, NULL) : NULL;

  capture.timed_out = g_strcmp0 (vmctl_json_string (record, "reason"), "timeout") == 0;

  g_autoptr (JsonObject) result = vmctl_capture_describe (&capture, status, error);

  if (result == NULL
      || !add_outputs (result, store, link->session, capture.settings, cancellable, error))
    return NULL;
  vmctl_json_set_bytes (result, "session", link->session);
  return g_steal_pointer (&result);
}
