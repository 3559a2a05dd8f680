/* Chooses the key that signs, and has ssh-keygen sign with one that the user has named. */
#include "history/signing.h"

#include "agent/overlay.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "evidence/log.h"
#include "project/folder.h"

#include <sys/mman.h>

/* Long enough to touch a security key. */
#define SIGN_SECONDS 20
#define MAX_SIGNATURE 65536

/* It is no JSON, so its signature can't pass for that of a seal or a manifest. */
#define TRIAL "vmctl tries out this key\n"

/* With no terminal and no SSH_ASKPASS, ssh-keygen has no way to ask anything. It prints its
 * complaints to @complaints, which this takes. */
static GSubprocess *
spawn_signer (const char *key, const char *agent, int message, int signature, int complaints,
              GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_autofree char *program = vmctl_find_program ("ssh-keygen", "openssh-client", error);

  g_subprocess_launcher_set_environ (launcher, (GStrv) VMCTL_ARGV ("SSH_ASKPASS_REQUIRE=never"));
  if (agent != NULL)
    g_subprocess_launcher_setenv (launcher, "SSH_AUTH_SOCK", agent, TRUE);
  g_subprocess_launcher_set_child_setup (launcher, vmctl_leave_terminal, NULL, NULL);
  g_subprocess_launcher_set_stdin_file_path (launcher, vmctl_fd_path (message).text);
  g_subprocess_launcher_take_stdout_fd (launcher, vmctl_dup (signature));
  g_subprocess_launcher_take_stderr_fd (launcher, complaints);
  return program != NULL
             ? g_subprocess_launcher_spawn (launcher, error, program, "-q", "-Y", "sign", "-n",
                                            VMCTL_SIGNATURE_NAMESPACE, "-f", key, NULL)
             : NULL;
}

static char *
sign_with (const char *key, const char *agent, const char *message, GCancellable *cancellable,
           GError **error)
{
  vmctl_autofd int input = memfd_create ("vmctl-message", MFD_CLOEXEC);
  vmctl_autofd int output = memfd_create ("vmctl-signature", MFD_CLOEXEC);
  vmctl_autofd int complaints = -1;
  int child_end = -1;

  if (access (key, R_OK) < 0 || output < 0 || !vmctl_write_all (input, message, strlen (message)))
    return vmctl_fail_errno_null (error, "can't sign with %s", key);
  if (!g_file_test (key, G_FILE_TEST_IS_REGULAR))
    return vmctl_fail_null (error, INVALID_ARGUMENT, "can't sign with %s: it is not a file", key);

  g_autoptr (GSubprocess) child = vmctl_pipe (&complaints, &child_end, error)
                                      ? spawn_signer (key, agent, input, output, child_end, error)
                                      : NULL;
  g_auto (VmctlTranscript) said = { 0 };
  gint64 deadline = vmctl_deadline (SIGN_SECONDS);
  gboolean answers = FALSE;

  if (child == NULL)
    return NULL;
  while ((answers = vmctl_wait_readable (complaints, deadline, cancellable, NULL))
         && vmctl_transcript_read (&said, complaints))
    ;
  if (!answers)
    g_subprocess_force_exit (child);
  g_subprocess_wait (child, NULL, NULL);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  if (!g_subprocess_get_successful (child))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "can't sign with %s: %s", key,
                   answers ? "ssh-keygen failed" : "ssh-agent or the security key did not answer");
      vmctl_transcript_explain (&said, error);
      return NULL;
    }

  GString *signature = vmctl_read_file (vmctl_fd_path (output).text, MAX_SIGNATURE, error);

  return signature != NULL ? g_string_free (signature, FALSE) : NULL;
}

char *
vmctl_sign (VmctlStore *store, const char *key, const char *agent, const char *message,
            GCancellable *cancellable, GError **error)
{
  char *signature = key != NULL ? sign_with (key, agent, message, cancellable, error)
                                : vmctl_own_key_sign (store, message, error);

  if (signature == NULL && key != NULL && !g_cancellable_is_cancelled (cancellable))
    vmctl_error_append (error, "signing-key must name an SSH key. If the key has a passphrase, or "
                               "only its .pub is here, give it to ssh-agent with ssh-add.");
  return signature;
}

static char *
find_own_fingerprint (VmctlStore *store)
{
  g_autofree char *signature = vmctl_own_key_sign (store, TRIAL, NULL);
  g_autofree char *key = signature != NULL ? vmctl_signature_get_key (signature) : NULL;
  guchar digest[32];
  gsize size = 0;

  if (key == NULL)
    return NULL;

  g_autofree guchar *bytes = g_base64_decode (strchr (key, ' ') + 1, &size);
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);

  g_checksum_update (sum, bytes, (gssize) size);
  g_checksum_get_digest (sum, digest, &(gsize){ sizeof digest });

  g_autofree char *encoded = g_base64_encode (digest, sizeof digest);

  return g_strconcat ("SHA256:", g_strdelimit (encoded, "=", '\0'), NULL);
}

char *
vmctl_signing_find_fingerprint (VmctlStore *store, const char *key)
{
  if (key == NULL)
    return find_own_fingerprint (store);

  g_autofree char *program = vmctl_find_program ("ssh-keygen", "openssh-client", NULL);
  g_autofree char *printed = program != NULL && g_file_test (key, G_FILE_TEST_IS_REGULAR)
                                 ? vmctl_run_for_output (VMCTL_ARGV (program, "-lf", key), NULL)
                                 : NULL;
  const char *found = printed != NULL ? strstr (printed, "SHA256:") : NULL;

  return found != NULL ? g_strndup (found, strcspn (found, " \n")) : NULL;
}

gboolean
vmctl_signing_save (const char *dir, const char *name, const char *message, const char *signature,
                    GError **error)
{
  g_autofree char *path = vmctl_path (dir, name);
  g_autofree char *signature_path = g_strconcat (path, VMCTL_SIGNATURE_SUFFIX, NULL);

  return vmctl_write_file (path, message, -1, error)
         && vmctl_write_file (signature_path, signature, -1, error);
}

/* A guest that could read the key could sign any seal, and one that could write it could choose the
 * signer. */
static gboolean
check_out_of_reach (const char *key, const VmctlShare *share, GError **error)
{
  g_autofree char *real = realpath (key, NULL);
  g_autofree char *folder = g_path_get_dirname (key);

  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (real != NULL
        && (vmctl_folder_holds (area->host, real) || vmctl_folder_holds (area->host, folder)))
      return vmctl_fail (error, PERMISSION_DENIED,
                         "refusing to sign with %s: it is in %s, which the guest gets\nMove the "
                         "key out of that folder.",
                         key, area->host);
  return TRUE;
}

gboolean
vmctl_signing_settle (VmctlStore *store, VmctlDefinition *definition, const VmctlShare *share,
                      char **agent, GCancellable *cancellable, GError **error)
{
  const char *const *named = &definition->spec.recorded.signing_key;

  if (*named == NULL)
    return TRUE;

  /* A file's value is anchored already, and a flag's starts from the current folder. */
  g_autofree char *key = vmctl_definition_resolve ("flag", *named);
  g_autofree char *source = g_strdup (vmctl_settings_get (definition->settings, named)->source);
  const char *socket = g_getenv ("SSH_AUTH_SOCK");

  *agent = socket != NULL && *socket != '\0' ? g_canonicalize_filename (socket, NULL) : NULL;

  g_autofree char *signature = check_out_of_reach (key, share, error)
                                   ? vmctl_sign (store, key, *agent, TRIAL, cancellable, error)
                                   : NULL;

  if (signature == NULL)
    g_prefix_error (error, "%s: ", source);
  return signature != NULL
         && vmctl_settings_set (definition->settings, "signing-key", key, source, error);
}

char *
vmctl_sign_as_user (VmctlStore *store, const char *message, char **path, GCancellable *cancellable,
                    GError **error)
{
  g_autofree char *config_path = vmctl_path (store->config, "config.yaml");
  g_autoptr (VmctlOverlay) config = NULL;

  if (g_file_test (config_path, G_FILE_TEST_EXISTS)
      && (config = vmctl_overlay_load (config_path, VMCTL_IN_CONFIG, error)) == NULL)
    return NULL;

  const char *named = config != NULL ? config->spec.recorded.signing_key : NULL;
  g_autofree char *key = named != NULL ? vmctl_definition_resolve (config_path, named) : NULL;

  if (path != NULL)
    *path = key != NULL ? g_strdup (key) : vmctl_own_key_path (store);
  return vmctl_sign (store, key, g_getenv ("SSH_AUTH_SOCK"), message, cancellable, error);
}

VmctlOwnSigner *
vmctl_signing_describe (VmctlStore *store, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = NULL;
  g_autofree char *signature = vmctl_sign_as_user (store, TRIAL, &path, cancellable, error);

  if (signature == NULL)
    return NULL;

  g_autoptr (VmctlSessionStart) who = vmctl_session_start_new ();

  vmctl_log_identify (who);

  const char *quote = strchr (who->user, ' ') != NULL ? "\"" : "";
  g_autofree char *key = vmctl_signature_get_key (signature);
  g_autofree char *line =
      g_strdup_printf ("%s%s@%s%s namespaces=\"" VMCTL_SIGNATURE_NAMESPACE "\" %s", quote,
                       who->user, who->machine, quote, key);

  return vmctl_own_signer_copy (&(VmctlOwnSigner){ line, path });
}
