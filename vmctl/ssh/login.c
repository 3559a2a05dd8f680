/* Checks the ssh that is connecting, and starts its sshd. cloud-init/ssh-login is the guest's part.
 */
#include "ssh/login.h"

#include "agent/seed.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "history/record.h"
#include "settings/mandate-file.h"
#include "ssh/config.h"
#include "ssh/offers.h"
#include "store/scratch.h"

#define MAX_COMMAND_LINE (4 << 20)
#define MAX_LOGGED 1024

/* Editors write a host's name in lower case, so a running session is also found by that. */
static VmctlRecord *
find_running (VmctlStore *store, const char *name, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlRecord) record = vmctl_session_find (store, name, &failure);

  if (record != NULL && record->state == VMCTL_SESSION_RUNNING)
    return g_steal_pointer (&record);

  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  const VmctlRecord *alike = NULL;
  guint count = 0;

  VMCTL_FOREACH (VmctlRecord, other, records)
    if (other->state == VMCTL_SESSION_RUNNING
        && g_ascii_strcasecmp (other->start.settings.name, name) == 0 && count++ == 0)
      alike = other;
  if (count == 1)
    return vmctl_record_copy (alike);
  if (record != NULL)
    return vmctl_fail_null (error, NOT_CONNECTED,
                            "session %s has ended\nGo on from its disk with `vmctl session resume "
                            "%s --detach`, or start one that stays with `vmctl start --detach`.",
                            record->start.settings.name, record->start.settings.name);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

/* The parent's command line if that is OpenSSH's ssh, and else NULL. Some editors have a client of
 * their own, which reads the same configuration. */
static GStrv
read_client_arguments (const char *parent)
{
  g_autofree char *link = vmctl_path (parent, "exe");
  g_autofree char *program = g_file_read_link (link, NULL);
  g_autofree char *path = vmctl_path (parent, "cmdline");
  g_autoptr (GString) line = vmctl_read_file (path, MAX_COMMAND_LINE, NULL);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  if (line == NULL || line->len == 0
      || !g_regex_match_simple ("(^|/)ssh(\\.[^/]*)?$", program != NULL ? program : line->str,
                                G_REGEX_RAW, 0))
    return NULL;
  g_strv_builder_add (words, program != NULL ? program : line->str);
  for (gsize at = strlen (line->str) + 1; at < line->len; at += strlen (line->str + at) + 1)
    g_strv_builder_add (words, line->str + at);
  return g_strv_builder_end (words);
}

/* Has ssh itself work out what its command line and all its files add up to. */
static gboolean
check_client (GStrv client, const char *name, GCancellable *cancellable, GError **error)
{
  g_autofree char *program =
      client != NULL ? g_strdup (client[0]) : vmctl_find_program ("ssh", "openssh-client", error);
  g_autofree char *host = g_strconcat (name, VMCTL_SSH_SUFFIX, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (program == NULL)
    return FALSE;
  g_strv_builder_add_many (builder, program, "-G", NULL);
  g_strv_builder_addv (builder, client != NULL ? (const char **) client + 1
                                               : (const char *[]){ "--", host, NULL });

  g_auto (GStrv) argv = g_strv_builder_end (builder);
  g_auto (GStrv) environment = g_get_environ ();
  g_autofree char *settings = vmctl_run_for_output ((const char *const *) argv, cancellable);

  return vmctl_ssh_check_offers (settings != NULL ? settings : "", environment,
                                 g_str_equal (name, "last"), error);
}

/* The connection is encrypted from the guest to ssh, so no filter can stand before ssh's terminal.
 */
static gboolean
check_mandate (const char *parent, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (error);
  const VmctlRequirement *raw =
      mandate != NULL ? vmctl_mandate_file_find (mandate, "raw-terminal") : NULL;
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);

  if (raw == NULL)
    return mandate != NULL;
  if (!vmctl_settings_set (settings, raw->name, *raw->values, raw->source, error))
    return FALSE;
  for (const char *const *fd = VMCTL_ARGV ("1", "2"); *fd != NULL && !spec.recorded.raw_terminal;
       fd++)
    {
      g_autofree char *link = vmctl_path (parent, "fd", *fd);
      g_autofree char *file = g_file_read_link (link, NULL);

      if (isatty (STDERR_FILENO)
          || (file != NULL && g_regex_match_simple ("^/dev/(pts/|tty)", file, G_REGEX_RAW, 0)))
        return vmctl_fail (error, PERMISSION_DENIED,
                           "%s requires the terminal's filter, and ssh would show the guest's "
                           "output unfiltered\nUse `vmctl session exec SESSION -- bash`.",
                           VMCTL_MANDATE_NAME);
    }
  return TRUE;
}

/* sshd must have a key, though this one proves nothing. A guest's own ssh-keygen would be slower,
 * and a container may have none. */
static char *
make_host_key (VmctlStore *store, GCancellable *cancellable, GError **error)
{
  g_autofree char *program = vmctl_find_program ("ssh-keygen", "openssh-client", error);
  g_autoptr (VmctlScratch) scratch =
      program != NULL ? vmctl_scratch_new (store, NULL, error) : NULL;
  g_autofree char *path = scratch != NULL ? vmctl_path (scratch->path, "key") : NULL;

  return path != NULL
                 && vmctl_run (
                     VMCTL_ARGV (program, "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path),
                     NULL, NULL, cancellable, error)
             ? vmctl_read_text (path, error)
             : NULL;
}

/* Cutting a command line short could leave a piece of a secret, which no mask would find. */
static char *
describe_client (GStrv client)
{
  g_autofree char *words =
      client != NULL ? vmctl_text_join_words ((const char *const *) client + 1) : NULL;

  return words != NULL && strlen (words) <= MAX_LOGGED ? g_strconcat ("ssh ", words, NULL) : NULL;
}

VmctlLink *
vmctl_ssh_open (VmctlStore *store, const char *host, GCancellable *cancellable, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (host, -1);
  g_autofree char *name = g_strndup (
      host,
      strlen (host) - (g_str_has_suffix (lower, VMCTL_SSH_SUFFIX) ? strlen (VMCTL_SSH_SUFFIX) : 0));
  g_autofree char *parent = g_strdup_printf ("/proc/%d", getppid ());
  g_auto (GStrv) client = read_client_arguments (parent);

  if (!check_client (client, name, cancellable, error) || !check_mandate (parent, error))
    return NULL;

  g_autoptr (VmctlRecord) record = find_running (store, name, error);
  g_autofree char *key = record != NULL ? make_host_key (store, cancellable, error) : NULL;

  if (key == NULL)
    return NULL;

  g_autofree char *variable = g_strconcat ("VMCTL_HOST_KEY=", key, NULL);
  g_autofree char *detail = describe_client (client);
  VmctlOrder order = { VMCTL_ORDER_EXEC, .command = VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/ssh-login"),
                       .env = VMCTL_ARGV (variable), .ssh = TRUE, .detail = detail };

  return vmctl_link_run (store, record, &order, &(VmctlRequest){ 0 }, cancellable, error);
}
