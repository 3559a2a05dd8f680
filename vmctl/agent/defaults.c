/* The settings that hold where nobody says otherwise. */
#include "agent/defaults.h"

#include "agent/cloud-config.h"
#include "base/program.h"
#include "base/units.h"
#include "ipc/wire.h"
#include "vm/domain.h"
#include "vm/host.h"

#define MOST_CPUS 4
#define ZONES "zoneinfo/"
#define FROM_HOST "host"
#define LOCALE_VARIABLES "LANG", "LANGUAGE", VMCTL_LOCALE_CATEGORIES

gint64
vmctl_default_memory (gint64 host_memory)
{
  gint64 half = host_memory / 2;

  return CLAMP (half - half % VMCTL_MEMORY_BLOCK, 512 * VMCTL_MIB, 4 * VMCTL_GIB);
}

gint64
vmctl_default_cpus (void)
{
  guint cpus = g_get_num_processors ();

  return MIN (cpus, MOST_CPUS);
}

char *
vmctl_spell_memory (gint64 bytes)
{
  return bytes % VMCTL_GIB == 0 ? vmctl_format_size (bytes)
                                : g_strdup_printf ("%" G_GINT64_FORMAT "M", bytes / VMCTL_MIB);
}

static void
pass_on (VmctlSettings *settings, const char *name, const char *value)
{
  g_autofree char *entry = g_strconcat (name, "=", value, NULL);

  if (value != NULL && *value != '\0')
    vmctl_settings_set (settings, "env", entry, FROM_HOST, NULL);
}

static void
pass_on_all (VmctlSettings *settings, const char *const *names)
{
  for (; *names != NULL; names++)
    pass_on (settings, *names, g_getenv (*names));
}

void
vmctl_defaults_apply_terminal (VmctlSettings *settings)
{
  pass_on_all (settings, VMCTL_ARGV ("TERM", "COLORTERM", "NO_COLOR"));
}

static void
pass_on_time_zone (VmctlSettings *settings)
{
  const char *variable = g_getenv ("TZ");
  g_autofree char *link = g_file_read_link ("/etc/localtime", NULL);
  const char *zone = link != NULL ? strstr (link, ZONES) : NULL;

  if (variable != NULL && strstr (variable, "/etc/localtime") == NULL)
    pass_on (settings, "TZ", variable);
  else if (zone != NULL)
    pass_on (settings, "TZ", zone + strlen (ZONES));
}

void
vmctl_defaults_apply (VmctlSettings *settings)
{
  g_autofree char *cpus = g_strdup_printf ("%" G_GINT64_FORMAT, vmctl_default_cpus ());
  g_autofree char *memory = vmctl_spell_memory (vmctl_default_memory (vmctl_host_memory ()));

  vmctl_settings_apply_fallbacks (settings);
  vmctl_settings_set (settings, "cpus", cpus, VMCTL_SOURCE_DEFAULT, NULL);
  vmctl_settings_set (settings, "memory", memory, VMCTL_SOURCE_DEFAULT, NULL);
  vmctl_defaults_apply_terminal (settings);
  /* Only known names, since some programs pass secrets in other variables that begin with LC_. */
  pass_on_all (settings, VMCTL_ARGV (LOCALE_VARIABLES));
  pass_on_time_zone (settings);
}

/* What the last cloud-config that has @key gives it, or NULL. */
static char *
find_on_disk (const VmctlDefinition *agent, const char *key)
{
  char *name =
      agent->layer != NULL ? vmctl_cloud_config_get_name (agent->layer->user_data, key) : NULL;

  for (; name == NULL && agent != NULL; agent = agent->base)
    name = vmctl_cloud_config_get_name (agent->user_data, key);
  return name;
}

static gboolean
is_set_by_user (const VmctlDefinition *agent, const char *name)
{
  for (const GList *each = vmctl_settings_get_all (agent->settings, &agent->spec.env); each != NULL;
       each = each->next)
    {
      const VmctlSetting *variable = each->data;

      if (g_str_has_prefix (variable->text, name) && variable->text[strlen (name)] == '=')
        return !g_str_equal (variable->source, FROM_HOST);
    }
  return vmctl_settings_has_dropped (agent->settings, &agent->spec.env, name);
}

/* The first of @names gets the value of @key, which reaches a dev container too, and the others go.
 * Only the guest knows what a Jinja template makes of a value, so then all of them go. */
static void
follow_key (VmctlDefinition *agent, const char *key, const char *const *names)
{
  g_autofree char *value = find_on_disk (agent, key);

  for (const char *const *name = names; value != NULL && *name != NULL; name++)
    {
      g_autofree char *entry = name == names && strchr (value, '{') == NULL
                                   ? g_strconcat (*name, "=", value, NULL)
                                   : g_strconcat ("-", *name, NULL);

      if (!is_set_by_user (agent, *name))
        vmctl_settings_set (agent->settings, "env", entry, "cloud-init", NULL);
    }
}

void
vmctl_defaults_follow_cloud_init (VmctlDefinition *agent)
{
  follow_key (agent, "timezone", VMCTL_ARGV ("TZ"));
  follow_key (agent, "locale", VMCTL_ARGV (LOCALE_VARIABLES));
}
