/* The first of the two boots that build an agent. snapshot.c has the second. */
#include "agent/build.h"

#include "agent/cloud-config.h"
#include "agent/copies.h"
#include "agent/defaults.h"
#include "agent/overlay.h"
#include "agent/seed.h"
#include "agent/stage/stage.h"
#include "agent/tools.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "container/build.h"
#include "machine/copy.h"
#include "machine/machine.h"
#include "net/compose.h"
#include "net/denials.h"
#include "net/secret.h"
#include "template/template.h"
#include "vm/host.h"

#define PROVISION_SECONDS (4L * 60 * 60)

/* What cloud-init/await-provisioning prints before its report, and after it. */
#define REPORT_MARK "vmctl-report\n"
#define FAILED_MARK "vmctl-failed "

static void
show_line (const char *line, gpointer progress)
{
  if (g_str_has_prefix (line, "vmctl: "))
    line += strlen ("vmctl: ");
  if (!g_str_has_prefix (line, "ci-info") && !g_str_has_prefix (line, "Cloud-init v."))
    vmctl_detail (progress, -1, line);
}

/* Turns the guest's report, if it made one, into the error. */
static void
explain_failure (VmctlTranscript *output, GError **error)
{
  const char *text = output->tail != NULL ? output->tail->str : "";
  gssize length = output->tail != NULL ? (gssize) output->tail->len : 0;
  const char *failed = g_strrstr_len (text, length, FAILED_MARK);
  const char *report = g_strrstr_len (text, length, REPORT_MARK);

  if (failed == NULL || error == NULL || !vmctl_private_error_is (*error, GUEST_FAILED))
    {
      vmctl_transcript_explain (output, error);
      return;
    }

  const char *start = report != NULL && report < failed ? report + strlen (REPORT_MARK) : text;
  g_autofree char *lines = vmctl_text_quote_tail (start, (gsize) (failed - start), 16);
  g_autofree char *raw_step = g_strndup (failed + strlen (FAILED_MARK), 200);
  g_autofree char *step = vmctl_text_printable (g_strchomp (raw_step));

  g_clear_error (error);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s failed", step);
  vmctl_error_append (error, "%s", lines);
}

/* @data is a record, of which only the two lists are used. */
static void
note_denial (const VmctlEvent *event, gpointer data)
{
  const VmctlRecord *lists = data;

  vmctl_denials_note (lists->denied, lists->failures, event);
}

static void
explain_denials (const VmctlDefinition *definition, const VmctlRecord *lists, GError **error)
{
  g_auto (GStrv) lines = vmctl_denials_describe (
      lists->denied, lists->failures, "add ",
      definition->container != NULL ? " to 'build-allow' in .vmctl.yaml, or to the start's --allow"
                                    : " to 'build-allow'");

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_autofree char *text = vmctl_text_printable (*line);

      vmctl_error_append (error, "%c%s.", g_ascii_toupper (*text), text + 1);
    }
}

static gboolean
await_cloud_init (VmctlStore *store, const VmctlDefinition *definition, VmctlMachine *machine,
                  GCancellable *cancellable, GError **error)
{
  VmctlCommand command = { .argv = VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/await-provisioning"),
                           .as_root = TRUE };
  g_auto (VmctlTranscript) output = { .on_line = show_line, .data = &store->progress };

  /* cloud-init/vendor-data holds cloud-init back until this is there. */
  vmctl_machine_write_file (machine, VMCTL_SEED_IN_GUEST "/network-ready", "", FALSE);
  vmctl_detail (&store->progress, -1, "running cloud-init");
  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (PROVISION_SECONDS), cancellable, error))
    return TRUE;
  explain_failure (&output, error);
  if (g_strcmp0 (definition->project, "") != 0)
    vmctl_error_append (error, "Correct '%s' in %s.",
                        vmctl_tools_have_failed (error) ? "tools" : "cloud-init", definition->path);
  return FALSE;
}

/* A `via:` rule in the user's config.yaml describes this computer's network, such as its VPN, which
 * is the same for a build. Such a rule allows no host. */
static gboolean
add_users_via_rules (VmctlNetwork *network, VmctlStore *store, GError **error)
{
  g_autofree char *path = vmctl_path (store->config, "config.yaml");

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;

  g_autoptr (VmctlOverlay) config = vmctl_overlay_load (path, VMCTL_IN_CONFIG, error);
  VmctlRule rule;

  if (config == NULL)
    return FALSE;
  for (GStrv text = config->spec.allow; *text != NULL; text++)
    if (vmctl_rule_parse (*text, &rule, NULL) && rule.kind == VMCTL_RULE_VIA)
      vmctl_network_add_entry (network, &(VmctlPolicyRule){ .written = *text, .source = path },
                               &rule, FALSE);
  return TRUE;
}

gboolean
vmctl_build_generation (VmctlStore *store, const VmctlDefinition *definition, VmctlLayer *layer,
                        const VmctlAccelerator *accelerator, GCancellable *cancellable,
                        GError **error)
{
  g_autofree char *disk = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
  g_autofree char *seed = vmctl_layer_file (layer, VMCTL_SNAPSHOT_SEED);
  VmctlVmFiles files = { accelerator->capabilities, accelerator->kvm, layer->parent, disk, seed };
  g_autoptr (VmctlNetwork) network = vmctl_network_from_settings (
      store, layer, definition->settings, &definition->spec, TRUE, error);
  g_autoptr (VmctlRecord) denials = vmctl_record_new ();
  g_autoptr (GPtrArray) copies =
      network != NULL ? vmctl_copies_list (&definition->spec, TRUE, NULL, error) : NULL;
  g_autoptr (VmctlStage) stage = vmctl_stage_new (store, NULL, NULL);
  g_autoptr (VmctlContainerBuild) containers = NULL;
  gboolean has_cloud_init = definition->user_data != NULL;

  if (copies == NULL || !vmctl_stage_copies (stage, copies, error)
      || !vmctl_stage_announce (stage, TRUE) || !add_users_via_rules (network, store, error)
      || !vmctl_tools_add_to_build (store, definition, network, error)
      || (definition->container != NULL
          && (containers = vmctl_container_build_new (store, definition->container, layer, network,
                                                      cancellable, error))
                 == NULL)
      || !vmctl_network_settle_secrets (network, &store->progress, error)
      || !vmctl_seed_write (seed, layer->id, definition->user_data, error))
    return FALSE;
  vmctl_cloud_config_name_overruled (definition->user_data, &store->progress);
  vmctl_detail (&store->progress, -1, "booting");

  /* A booting kernel rewrites much of its own code, and QEMU 7.2's emulation can then run a stale
   * copy on another CPU, which panics the guest. */
  gint64 cpus = accelerator->kvm ? vmctl_default_cpus () : 1;
  g_autoptr (VmctlMachine) machine =
      vmctl_machine_boot (&files, vmctl_default_memory (vmctl_host_memory ()), cpus, has_cloud_init,
                          cancellable, error);

  if (machine == NULL || !vmctl_machine_set_network (machine, network, -1, error)
      || !vmctl_machine_copy_in (machine, copies, cancellable, error))
    return FALSE;
  vmctl_machine_log_network (machine, note_denial, denials);
  if ((has_cloud_init && !await_cloud_init (store, definition, machine, cancellable, error))
      || (containers != NULL
          && !vmctl_container_build_run (containers, machine, cancellable, error)))
    {
      vmctl_machine_set_network (machine, NULL, -1, NULL);
      explain_denials (definition, denials, error);
      return FALSE;
    }
  vmctl_detail (&store->progress, -1, "powering off");
  return vmctl_machine_power_off (machine, cancellable, error) && vmctl_remove_file (seed, error);
}
