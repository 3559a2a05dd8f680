/* Has ssh-keygen judge a signature, and whether a list of signers allows its key. */
#include "history/signers.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/seal.h"
#include "history/signing.h"
#include "sandbox/jail.h"

#include <fcntl.h>
#include <sys/mman.h>

#define SSH_KEYGEN "/usr/bin/ssh-keygen"
#define SECONDS 60
#define MAX_SIGNERS (64 << 20)
#define MAX_SIGNATURE 65536
#define MAX_PRINCIPALS 32

/* Inside the jail. ssh-keygen begins each complaint about the list with its path. */
#define SIGNERS "/allowed_signers"
#define SIGNATURE "/signature"

typedef struct
{
  const char *path;
  const char *signature;
  const char *signers;
  GCancellable *cancellable;
} Case;

char *
vmctl_signers_read (const char *path, GError **error)
{
  g_autoptr (GString) bytes = vmctl_read_file (path, MAX_SIGNERS, error);
  char *text = bytes != NULL ? vmctl_text_decode (bytes->str, bytes->len, error) : NULL;

  if (bytes != NULL && text == NULL)
    g_prefix_error (error, "%s: ", path);
  return text;
}

/* Runs @argv on the signed file. Sets *@printed even if that fails. */
static gboolean
ask (const Case *self, const char *const *argv, char **printed, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("checking the signature");
  vmctl_autofd int message = open (self->path, O_RDONLY | O_CLOEXEC);
  vmctl_autofd int output = memfd_create ("vmctl-judgement", MFD_CLOEXEC);

  *printed = NULL;
  if (message < 0 || output < 0)
    return vmctl_fail_errno (error, "can't read %s", self->path);
  /* ssh-keygen insists on an account, and the list's dates are in local time. */
  vmctl_jail_add_file (jail, "/etc/passwd", "user:x:" G_STRINGIFY (VMCTL_JAIL_ID) ":0::/:\n", -1);
  vmctl_jail_add (jail, "--ro-bind-try", "/etc/localtime", "/etc/localtime", NULL);
  if (g_getenv ("TZ") != NULL)
    vmctl_jail_add (jail, "--setenv", "TZ", g_getenv ("TZ"), NULL);
  vmctl_jail_add_file (jail, SIGNATURE, self->signature, -1);
  if (self->signers != NULL)
    vmctl_jail_add_file (jail, SIGNERS, self->signers, -1);
  vmctl_jail_set_stdin (jail, message);
  vmctl_jail_set_stdout (jail, output);

  gboolean agrees = vmctl_jail_start (jail, argv, error)
                    && vmctl_jail_wait (jail, vmctl_deadline (SECONDS), self->cancellable, error);
  GString *text = vmctl_read_file (vmctl_fd_path (output).text, MAX_SIGNATURE, NULL);

  if (text != NULL)
    *printed = g_string_free (text, text->len == 0);
  return agrees;
}

/* Sets *@fingerprint to that of the key, unless the signature is not valid. */
static gboolean
find_fingerprint (const Case *self, char **fingerprint, GError **error)
{
  g_autofree char *program = vmctl_find_program (SSH_KEYGEN, "openssh-client", error);
  g_autofree char *printed = NULL;
  g_autoptr (GError) failure = NULL;

  if (program == NULL)
    return FALSE;

  gboolean is_valid = ask (self,
                           VMCTL_ARGV (SSH_KEYGEN, "-Y", "check-novalidate", "-n",
                                       VMCTL_SIGNATURE_NAMESPACE, "-s", SIGNATURE),
                           &printed, &failure);
  const char *found = printed != NULL ? g_strrstr (printed, "SHA256:") : NULL;

  /* ssh-keygen prints a line for a bad signature too, so with none it did not get to judge. */
  if (!is_valid && printed == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  *fingerprint = is_valid && found != NULL ? g_strndup (found, strcspn (found, " \n")) : NULL;
  return TRUE;
}

static void
add_principals (GPtrArray *principals, const char *list, const char *separators)
{
  g_auto (GStrv) names = g_strsplit_set (list, separators, MAX_PRINCIPALS);

  for (GStrv name = names; *name != NULL && principals->len < MAX_PRINCIPALS; name++)
    if (**name != '\0' && **name != '!'
        && !g_ptr_array_find_with_equal_func (principals, *name, g_str_equal, NULL))
      g_ptr_array_add (principals, g_strdup (*name));
}

/* The names that the list may have for the key. ssh-keygen tells only those of the first line that
 * has it, which may be for another namespace, so the other lines are read here. */
static void
add_listed_principals (const Case *self, GPtrArray *principals)
{
  g_autofree char *key = vmctl_signature_get_key (self->signature);
  g_auto (GStrv) lines = g_strsplit (self->signers, "\n", -1);
  g_autofree char *printed = NULL;

  for (GStrv line = lines; key != NULL && *line != NULL; line++)
    {
      char *names = g_strchug (*line);
      gboolean is_quoted = *names == '"';

      if (*names == '#' || strstr (names, strchr (key, ' ') + 1) == NULL)
        continue;
      names += is_quoted;
      names[strcspn (names, is_quoted ? "\"" : " \t")] = '\0';
      add_principals (principals, names, ",");
    }
  /* A certificate has its own names. */
  if (ask (self, VMCTL_ARGV (SSH_KEYGEN, "-Y", "find-principals", "-f", SIGNERS, "-s", SIGNATURE),
           &printed, NULL)
      && printed != NULL)
    add_principals (principals, printed, "\n");
}

/* Gives the name under which the list allows the key, or else sets *@complaint to any reason. */
static char *
find_principal (const Case *self, const char *claimed, char **complaint)
{
  g_autoptr (GPtrArray) principals = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (principals, g_strdup (claimed));
  for (guint i = 0; i < principals->len; i++)
    {
      g_autofree char *printed = NULL;
      g_autoptr (GError) failure = NULL;

      if (ask (self,
               VMCTL_ARGV (SSH_KEYGEN, "-Y", "verify", "-n", VMCTL_SIGNATURE_NAMESPACE, "-f",
                           SIGNERS, "-s", SIGNATURE, "-I", principals->pdata[i]),
               &printed, &failure))
        return g_strdup (principals->pdata[i]);

      const char *said = g_strrstr (failure->message, SIGNERS ":");

      if (said != NULL)
        {
          said += strlen (SIGNERS ":");
          g_free (*complaint);
          *complaint = g_strdup_printf (" (line %.*s)", (int) strcspn (said, "\n\\"), said);
        }
      if (i == 0)
        add_listed_principals (self, principals);
    }
  return NULL;
}

static char *
describe (const VmctlSigned *file, const VmctlSigner *signer, gboolean has_list,
          const char *complaint)
{
  if (!has_list)
    return g_strdup_printf ("%s is signed by %s, unchecked: nothing says that the key %s is theirs",
                            file->what, signer->claimed, signer->fingerprint);
  if (!signer->checked)
    return g_strdup_printf (
        "%s claims to be signed by %s, but your list does not allow the key %s%s", file->what,
        signer->claimed, signer->fingerprint, complaint != NULL ? complaint : "");

  gboolean is_as_claimed = g_str_equal (signer->principal, signer->claimed);

  return g_strdup_printf ("%s is signed by %s%s%s, with the key %s from your list", file->what,
                          signer->principal, is_as_claimed ? "" : " as ",
                          is_as_claimed ? "" : signer->claimed, signer->fingerprint);
}

gboolean
vmctl_signers_check (const VmctlSigned *file, const char *signers, VmctlVerification *result,
                     VmctlSigner **signer, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_strconcat (file->path, VMCTL_SIGNATURE_SUFFIX, NULL);
  g_autoptr (GString) signature = vmctl_read_file (path, MAX_SIGNATURE, NULL);
  Case self = { file->path, signature != NULL ? signature->str : NULL, signers, cancellable };
  g_autofree char *fingerprint = NULL;

  if (signature != NULL && !find_fingerprint (&self, &fingerprint, error))
    return FALSE;
  if (fingerprint == NULL)
    {
      g_autofree char *flaw =
          g_strdup_printf ("the signature of %s is %s", file->what,
                           signature == NULL ? "missing" : "not valid: one of the two was changed");

      vmctl_seal_add_check (result, file->check, FALSE, NULL, flaw);
      return TRUE;
    }

  g_autofree char *claimed = g_strdup_printf ("%s@%s", file->user, file->machine);
  g_autofree char *complaint = NULL;
  g_autofree char *principal = signers != NULL ? find_principal (&self, claimed, &complaint) : NULL;

  *signer =
      vmctl_signer_copy (&(VmctlSigner){ claimed, fingerprint, principal != NULL, principal });

  g_autofree char *detail = describe (file, *signer, signers != NULL, complaint);
  g_autofree char *text = g_utf8_make_valid (detail, -1);

  vmctl_seal_add_check (result, file->check, signers == NULL || principal != NULL, text, text);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}
