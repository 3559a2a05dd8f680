/* Starts a layer's containers. The scripts in cloud-init/ do the work. */
#include "machine/containers.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/program.h"
#include "base/units.h"

#define SCRIPTS "/run/vmctl/"
#define SCRIPT_SECONDS 3600
/* What cloud-init/start-containers prints. */
#define NEEDS_MEMORY "vmctl-needs-memory"

#define MEMORY_FOR_DOCKER (128 * VMCTL_MIB)
#define MEMORY_FOR_SERVICE (128 * VMCTL_MIB)

const VmctlContainers *
vmctl_containers_find (const VmctlLayer *layer)
{
  while (layer != NULL && layer->made->containers == NULL)
    layer = layer->parent;
  return layer != NULL ? layer->made->containers : NULL;
}

gint64
vmctl_containers_guess_memory (const VmctlContainers *containers, gint64 without)
{
  return without + MEMORY_FOR_DOCKER + (gint64) (containers->all->len - 1) * MEMORY_FOR_SERVICE;
}

static void
look_for_shortage (const char *line, gpointer needs_memory)
{
  *(gboolean *) needs_memory |= g_str_equal (line, NEEDS_MEMORY);
}

/* Empties @words. */
static gboolean
run_script (VmctlMachine *machine, GStrvBuilder *words, gboolean *needs_memory,
            GCancellable *cancellable, GError **error)
{
  g_auto (GStrv) argv = g_strv_builder_end (words);
  VmctlCommand command = { (const char *const *) argv, .as_root = TRUE };
  g_auto (VmctlTranscript) output = { look_for_shortage, needs_memory };

  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (SCRIPT_SECONDS), cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't start the containers: ");
  vmctl_transcript_explain (&output, error);
  return FALSE;
}

gboolean
vmctl_containers_start (const VmctlContainers *containers, VmctlMachine *machine,
                        gboolean *needs_memory, GCancellable *cancellable, GError **error)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  *needs_memory = FALSE;
  g_strv_builder_add (words, SCRIPTS "lend-programs");
  if (!run_script (machine, words, needs_memory, cancellable, error))
    return FALSE;

  g_strv_builder_add (words, SCRIPTS "start-containers");
  if (containers->project != NULL)
    g_strv_builder_add_many (words, "--project", containers->project, NULL);
  for (GStrv port = containers->ports; *port != NULL; port++)
    g_strv_builder_add_many (words, "--port", *port, NULL);
  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    g_strv_builder_add (words, container->id);
  if (!run_script (machine, words, needs_memory, cancellable, error))
    return FALSE;

  g_strv_builder_add_many (words, SCRIPTS "furnish-container", containers->user, NULL);
  g_strv_builder_addv (words, (const char **) containers->env);
  return run_script (machine, words, needs_memory, cancellable, error);
}

gboolean
vmctl_containers_rehearse (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  VmctlCommand command = { VMCTL_ARGV ("sh", "-c", "cat /etc/hosts \"$SSL_CERT_FILE\"; true") };
  g_auto (VmctlTranscript) output = { 0 };

  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (SCRIPT_SECONDS), cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't run a command in the container: ");
  vmctl_transcript_explain (&output, error);
  return FALSE;
}

void
vmctl_containers_choose_user (VmctlMachine *machine, gboolean sudo)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add_number (&fields, "no-sudo", !sudo);
  vmctl_channel_queue (vmctl_machine_get_channel (machine), "choose-user", &fields);
}
