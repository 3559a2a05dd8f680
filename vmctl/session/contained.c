/* Readies the start of a session whose commands run in a container. */
#include "session/contained.h"

#include "agent/defaults.h"
#include "base/error.h"
#include "base/text.h"
#include "machine/containers.h"
#include "machine/grafts.h"
#include "project/share-settings.h"
#include "template/template.h"

static gboolean
is_root (const char *user)
{
  return g_regex_match_simple ("^(root|0|)(:|$)", user, G_REGEX_RAW, 0);
}

static void
announce (VmctlStore *store, const VmctlRecorded *settings, const VmctlContainers *containers)
{
  const VmctlContainer *first = containers->all->pdata[0];
  g_autoptr (GString) text = g_string_new (NULL);

  if (settings->image != NULL)
    g_string_printf (text, "a container of %s", settings->image);
  else if (first->service != NULL)
    g_string_printf (text, "the dev container's service %s", first->service);
  else
    g_string_assign (text, "the dev container");
  g_string_append_printf (text, ", as %s",
                          !is_root (containers->user) ? containers->user
                          : settings->sudo            ? "root"
                                                      : "an ordinary user since sudo is off");
  for (guint i = 1; i < containers->all->len; i++)
    {
      const VmctlContainer *other = containers->all->pdata[i];

      g_string_append_printf (text, "%s%s", i == 1 ? ", beside " : ", ",
                              other->service != NULL ? other->service : other->image);
    }

  g_autofree char *printable = vmctl_text_printable (text->str);

  vmctl_notice (&store->progress, "running in %s", printable);
}

static gboolean
check_memory (const VmctlRecorded *settings, VmctlLayer *snapshot, GError **error)
{
  gint64 least = vmctl_template_snapshot_memory (snapshot);
  g_autofree char *text = vmctl_spell_memory (least);

  return settings->memory >= least
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "the containers need more memory than the session has\nAsk for at least "
                        "%s with --memory.",
                        text);
}

static gboolean
check_rights (const VmctlDefinition *definition, const VmctlContainers *containers, GError **error)
{
  const gboolean *sudo = &definition->spec.recorded.sudo;

  VMCTL_FOREACH (VmctlContainer, container, containers->all)
    if (!*sudo && container->root_setting != NULL)
      {
        g_autofree char *text = g_strdup_printf (
            "the %s%s has %s", container->service != NULL ? "service " : "container",
            container->service != NULL ? container->service : "", container->root_setting);
        g_autofree char *printable = vmctl_text_printable (text);

        return vmctl_fail (error, NOT_SUPPORTED,
                           "%s, which gives it root's rights in the VM, and %s allows none\nTake "
                           "that out of its files, features or image, or start without it.",
                           printable, vmctl_settings_get (definition->settings, sudo)->source);
      }
  return TRUE;
}

/* Whether the user has published the guest's @port, or has dropped it from `publish`, as the strict
 * profile does with every port. */
static gboolean
is_spoken_for (const VmctlDefinition *definition, const char *port)
{
  for (GStrv text = definition->spec.publish; *text != NULL; text++)
    if (g_str_equal (strchr (*text, ':') != NULL ? strrchr (*text, ':') + 1 : *text, port))
      return TRUE;
  return vmctl_settings_has_dropped (definition->settings, &definition->spec.publish, port);
}

GStrv
vmctl_contained_prepare (VmctlStore *store, const VmctlDefinition *definition, VmctlLayer *snapshot,
                         VmctlShare *share, GError **error)
{
  const VmctlContainers *containers = vmctl_containers_find (snapshot);
  g_auto (GStrv) ports = g_new0 (char *, 1);

  if (containers == NULL)
    return g_steal_pointer (&ports);
  if (!check_rights (definition, containers, error)
      || !check_memory (&definition->spec.recorded, snapshot, error))
    return NULL;
  announce (store, &definition->spec.recorded, containers);

  g_autoptr (GPtrArray) folders = vmctl_grafts_list_own_folders (containers);

  if (share->project != NULL)
    vmctl_share_add_bound (share, &definition->spec, folders);
  for (GStrv text = containers->ports; *text != NULL; text++)
    {
      const char *port = strchr (*text, ':') != NULL ? strrchr (*text, ':') + 1 : *text;

      if (!is_spoken_for (definition, port) && !g_strv_contains ((const char *const *) ports, port))
        vmctl_strv_add (&ports, port);
    }
  return g_steal_pointer (&ports);
}
