/* Runs a piece of code in a session of its own. */
#include "eval/eval.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "eval/capture.h"
#include "history/inspect.h"
#include "ipc/wire.h"
#include "session/launch.h"
#include "settings/commas.h"
#include "store/scratch.h"
#include "store/table.h"

#include <sys/stat.h>

/* The guest's folder that the code sees as /work, if any file goes in or out. */
#define WORK VMCTL_GUEST_HOME "/work"
#define DISK_LIMIT "2G"

/* A sandbox inside the VM. The code arrives on standard input, and itself gets an empty input. */
#define SANDBOX                                                                                    \
  "exec bwrap --unshare-all --die-with-parent --new-session --uid 65534 --gid 65534 "              \
  "--ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib "         \
  "--symlink usr/lib64 /lib64 --proc /proc --dev /dev --dir /tmp --chdir /work --clearenv "        \
  "--setenv PATH /usr/local/bin:/usr/bin --setenv HOME /tmp --setenv LANG C.UTF-8 "                \
  "--setenv PYTHONPATH /work 3<&0 </dev/null --perms 0444 --file 3 "

GPtrArray *
vmctl_eval_load_languages (VmctlStore *store, GError **error)
{
  return vmctl_table_load (store, "languages.yaml", &vmctl_language_type, error);
}

static char *
make_script (VmctlStore *store, const char *name, const VmctlEvalSpec *spec, GError **error)
{
  g_autoptr (GPtrArray) languages = vmctl_eval_load_languages (store, error);
  g_autoptr (GString) known = g_string_new (NULL);
  gboolean has_files = *spec->in != NULL || *spec->out != NULL;

  if (languages == NULL)
    return NULL;
  VMCTL_FOREACH (VmctlLanguage, language, languages)
    {
      g_autofree char *file = g_shell_quote (language->file);

      if (g_strcmp0 (language->name, name) == 0)
        return g_strconcat (has_files ? "mkdir -p " WORK "; " : "", SANDBOX, file,
                            has_files ? " --bind " WORK " /work " : " --dir /work ",
                            language->command, NULL);
      g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", language->name);
    }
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
add_inputs (GPtrArray *options, GStrv paths, GError **error)
{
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
launch (VmctlStore *store, char *agent, const char *script, const VmctlCapture *capture,
        GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new_with_free_func (g_free);
  VmctlRequest request = { agent, options, (GStrv) VMCTL_ARGV ("sh", "-ec", script),
                           .is_bare = TRUE };

  add_option (options, "timeout",
              vmctl_settings_get (capture->settings, &capture->spec.timeout)->text);
  add_option (options, "cpus", vmctl_settings_get (capture->settings, &capture->spec.cpus)->text);
  add_option (options, "memory",
              vmctl_settings_get (capture->settings, &capture->spec.memory)->text);
  add_option (options, "share", "none");
  add_option (options, "sudo", "false");
  add_option (options, "disk", DISK_LIMIT);
  return add_inputs (options, capture->spec.in, error)
             ? vmctl_launch (store, &request, cancellable, error)
             : NULL;
}

/* Copies only a regular file, since a folder or a link would put things on the host that the user
 * didn't name. Sets *@size to -1 if there is no such file. */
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
  if (!vmctl_evidence_fetch (evidence, source, TRUE, stage->path, cancellable, &failure)
      && !vmctl_error_is (failure, NOT_FOUND))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (failure != NULL || lstat (item, &status) < 0 || !S_ISREG (status.st_mode))
    return TRUE;
  *size = status.st_size;
  return (chmod (item, status.st_mode & 0666) == 0 && rename (item, target) == 0)
         || vmctl_fail_errno (error, "can't write %s", target);
}

static gboolean
add_outputs (VmctlCaptured *result, VmctlStore *store, const VmctlEvalSpec *spec,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence = NULL;

  result->files = vmctl_list_new (&vmctl_output_file_type);
  result->missing = g_new0 (char *, 1);
  if (*spec->out != NULL
      && (evidence = vmctl_evidence_open (store, result->session, cancellable, error)) == NULL)
    return FALSE;
  for (GStrv name = spec->out; *name != NULL; name++)
    {
      g_autofree char *target = vmctl_path (spec->out_dir != NULL ? spec->out_dir : ".", *name);
      VmctlOutputFile file = { *name, target };

      if (!fetch (evidence, *name, target, &file.size, cancellable, error))
        return FALSE;
      if (file.size < 0)
        vmctl_strv_add (&result->missing, *name);
      else
        g_ptr_array_add (result->files, vmctl_output_file_copy (&file));
    }
  return TRUE;
}

/* The code's sandbox has no network card, so no gateway sees an attempt. Only the errors of the C
 * library and the usual runtimes tell of one. */
static void
explain_missing_network (VmctlCaptured *result)
{
  if (result->exit_code != 0
      && g_regex_match_simple ("failure in name resolution|not resolve host|Network is unreachable|"
                               "EAI_AGAIN|ENETUNREACH",
                               result->err, G_REGEX_RAW, 0))
    vmctl_strv_add (&result->network,
                    "the code seems to need the network, which an eval never has; "
                    "a session can, with --allow HOST");
}

VmctlCaptured *
vmctl_eval (VmctlStore *store, const VmctlRequest *request, const char *language, GBytes *code,
            GCancellable *cancellable, GError **error)
{
  g_auto (VmctlCapture) capture = { 0 };
  g_autofree char *script = vmctl_capture_init (&capture, store, request, TRUE, error)
                                ? make_script (store, language, &capture.spec, error)
                                : NULL;
  g_autoptr (VmctlLink) link =
      script != NULL ? launch (store, request->agent, script, &capture, cancellable, error) : NULL;
  int status = 0;

  if (link == NULL)
    return NULL;

  /* The supervisor enforces the timeout. However the code ends, the VM is gone on return. */
  gboolean is_wanted =
      vmctl_capture_pump (&capture, link, code, VMCTL_NO_DEADLINE, cancellable, error);

  if (!is_wanted || capture.truncated)
    vmctl_link_stop (link);
  if (!vmctl_link_wait (link, &status, NULL, is_wanted ? error : NULL) || !is_wanted)
    return NULL;

  g_autoptr (VmctlRecord) record =
      status == VMCTL_EXIT_TIMEOUT ? vmctl_session_find (store, link->session, NULL) : NULL;

  capture.timed_out = record != NULL && record->end.reason == VMCTL_END_TIMEOUT;

  g_autoptr (VmctlCaptured) result = vmctl_capture_describe (&capture, status, error);

  if (result == NULL)
    return NULL;
  explain_missing_network (result);
  result->session = g_strdup (link->session);
  return add_outputs (result, store, &capture.spec, cancellable, error) ? g_steal_pointer (&result)
                                                                        : NULL;
}
