/* Checks each thing that vmctl needs of the host, by trying it. */
#include "checks/doctor.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "checks/share-trial.h"
#include "checks/state.h"
#include "net/compose.h"
#include "project/serve.h"
#include "sandbox/apparmor.h"
#include "sandbox/jail.h"
#include "session/required.h"
#include "session/scope.h"
#include "store/scratch.h"
#include "template/bootstrap.h"
#include "template/template.h"
#include "vm/accelerator.h"
#include "vm/host.h"
#include "vm/vm.h"

#define TRIAL_SECONDS 60

typedef struct
{
  VmctlStore *store;
  char *scratch;
  GCancellable *cancellable;
  gboolean is_bearable; /* Set by a check whose failure doesn't keep sessions from starting. */
} Visit;

/* Each check gives what it found, or NULL with an error that says what to do. */

static char *
check_storage (Visit *visit, GError **error)
{
  if (!vmctl_store_check_space (visit->store, VMCTL_SPACE_RESERVE, "start a session", error))
    return NULL;

  g_autofree char *trial = vmctl_path (visit->store->data, ".doctor");
  g_autofree char *space = vmctl_format_size (vmctl_free_space (visit->store->data));

  if (vmctl_write_file (trial, "", 0, error) && vmctl_remove_file (trial, error))
    return g_strdup_printf ("%s free in %s", space, visit->store->data);
  vmctl_error_append (error, "Make the folder yours, or set VMCTL_HOME to another.");
  return NULL;
}

static char *
check_jails (Visit *visit, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("bubblewrap");

  if (vmctl_jail_start (jail, VMCTL_ARGV ("/bin/true"), error)
      && vmctl_jail_wait (jail, vmctl_deadline (TRIAL_SECONDS), visit->cancellable, error))
    return g_strdup ("bubblewrap makes namespaces");
  if (!vmctl_error_is (*error, NOT_FOUND) && !vmctl_apparmor_is_in_the_way ())
    vmctl_error_append (error, "Allow user namespaces: sudo sysctl "
                               "kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000\n"
                               "Inside a chroot or an unprivileged container they can't be had.");
  return NULL;
}

static char *
check_qemu (Visit *visit, GError **error)
{
  g_autofree char *fingerprint = vmctl_host_fingerprint (error);
  g_autofree char *libvirt = fingerprint != NULL
                                 ? vmctl_vm_probe (visit->scratch, FALSE, visit->cancellable, error)
                                 : NULL;

  if (libvirt == NULL)
    return NULL;

  g_autofree char *version =
      vmctl_run_for_output (VMCTL_ARGV (VMCTL_QEMU, "--version"), visit->cancellable);

  return g_strdup_printf ("libvirt %s runs %.*s", libvirt,
                          version != NULL ? (int) strcspn (version, "(\n") : 0,
                          version != NULL ? version : "");
}

static char *
check_sharing (Visit *visit, GError **error)
{
  g_autofree char *folder = realpath (visit->scratch, NULL);

  return vmctl_share_try (folder, visit->cancellable, error)
             ? g_strdup ("virtiofsd serves a folder through FUSE")
             : NULL;
}

static char *
check_templates (Visit *visit, GError **error)
{
  g_autoptr (VmctlLayer) template = vmctl_template_open_any (visit->store);

  if (vmctl_bootstrap_check (visit->cancellable, error))
    return g_strdup ("mmdebstrap has a namespace to build in");
  visit->is_bearable = template != NULL;
  return NULL;
}

static char *
check_scopes (Visit *visit, GError **error)
{
  visit->is_bearable = TRUE;

  g_autoptr (GSubprocess) trial =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDIN_PIPE, error, "/bin/cat", NULL);
  const char *pid = trial != NULL ? g_subprocess_get_identifier (trial) : NULL;

  if (trial == NULL)
    return NULL;

  gboolean entered = vmctl_scope_enter (pid != NULL ? pid : "0", 0, visit->cancellable, error);

  g_subprocess_force_exit (trial);
  g_subprocess_wait (trial, NULL, NULL);
  if (entered)
    return g_strdup ("each session runs in a systemd scope, with limits of memory and tasks");
  g_prefix_error (error, "the guest is limited, but QEMU and the helpers are not: ");
  vmctl_error_append (
      error, "They get limits when you log in through systemd, as on a desktop or by ssh.");
  return NULL;
}

static char *
check_keys (Visit *visit, GError **error)
{
  if (g_file_test (VMCTL_CA_BUNDLE, G_FILE_TEST_EXISTS))
    return g_strdup ("the host has CAs to check servers against");
  return vmctl_fail_null (error, NOT_SUPPORTED,
                          "secrets and package presets need the system's CAs\nsudo apt-get "
                          "install ca-certificates");
}

static char *
check_seals (Visit *visit, GError **error)
{
  g_autofree char *program = vmctl_find_program ("ssh-keygen", "openssh-client", error);

  return program != NULL ? g_strdup ("ssh-keygen is there to check the signatures of seals") : NULL;
}

static char *
check_kvm (Visit *visit, GError **error)
{
  g_autoptr (VmctlLayer) template = vmctl_template_open_any (visit->store);
  const char *forced = NULL;

  visit->is_bearable = TRUE;

  if (!vmctl_accelerator_get_forced (&forced, error))
    return NULL;
  if (g_strcmp0 (forced, "tcg") == 0)
    return vmctl_fail_null (error, NOT_SUPPORTED,
                            "VMCTL_ACCEL=tcg asks for slow emulation\nUnset it to try KVM.");
  if (vmctl_accelerator_try_kvm (visit->store, template, visit->cancellable, error))
    return g_strdup (template != NULL ? "a kernel boots on it"
                                      : "/dev/kvm opens; a boot is tried once a template is built");
  g_prefix_error (error, "VMs will run under slow emulation (TCG): ");
  return NULL;
}

static char *
check_mandate (Visit *visit, GError **error)
{
  g_autoptr (VmctlMandateFile) file = vmctl_required_load (error);

  if (file == NULL || file->digest == NULL)
    return file != NULL ? g_strdup ("there is no " VMCTL_MANDATE_PATH) : NULL;

  GString *text = g_string_new (NULL);

  g_string_printf (text, VMCTL_MANDATE_PATH " (sha256:%.12s) holds: %u denied", file->digest,
                   file->deny->len);
  if (file->allow_only != NULL)
    g_string_append_printf (text, "; allow-only has %u", file->allow_only->len);
  VMCTL_FOREACH (VmctlRequirement, requirement, file->required)
    {
      g_autofree char *required = vmctl_requirement_describe (requirement);

      g_string_append_printf (text, "; %s", required);
    }
  for (gsize i = 0; i < VMCTL_N_RISK_KINDS; i++)
    if (file->risks[i].text != NULL)
      g_string_append_printf (text, "; %s rules", VMCTL_ARGV (VMCTL_RISK_KINDS)[i]);
  if (file->ignores_own_risks)
    g_string_append (text, "; your risk rules are ignored");
  if (file->log != VMCTL_LOGGER_NONE)
    g_string_append_printf (text, "; log: %s", vmctl_loggers[file->log]);
  return g_string_free (text, FALSE);
}

static const struct
{
  const char *name;
  char *(*run) (Visit *visit, GError **error);
} checks[] = {
  { "storage", check_storage }, { "jails", check_jails },         { "qemu", check_qemu },
  { "sharing", check_sharing }, { "templates", check_templates }, { "keys", check_keys },
  { "seals", check_seals },     { "limits", check_scopes },       { "kvm", check_kvm },
  { "policy", check_mandate },
};

GPtrArray *
vmctl_doctor (VmctlStore *store, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlScratch) scratch = vmctl_scratch_new (store, g_get_tmp_dir (), error);

  if (scratch == NULL)
    return NULL;

  g_autoptr (GPtrArray) results = vmctl_list_new (&vmctl_diagnosis_type);

  for (gsize i = 0; i < G_N_ELEMENTS (checks) && !g_cancellable_is_cancelled (cancellable); i++)
    {
      g_autoptr (GError) failure = NULL;
      Visit visit = { store, scratch->path, cancellable };
      g_autofree char *found = checks[i].run (&visit, &failure);
      VmctlHealth on_failure = visit.is_bearable ? VMCTL_HEALTH_WARNING : VMCTL_HEALTH_FAILED;

      vmctl_diagnosis_add (results, checks[i].name, found != NULL ? VMCTL_HEALTH_OK : on_failure,
                           found != NULL ? found : failure->message);
    }
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL
                                                                   : g_steal_pointer (&results);
}
