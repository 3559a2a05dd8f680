/* The settings that hold where nobody says otherwise. */
#include "agent/defaults.h"

#include "base/program.h"
#include "base/units.h"
#include "ipc/wire.h"
#include "vm/domain.h"
#include "vm/host.h"

#define MOST_CPUS 4
#define ZONES "zoneinfo/"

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
    vmctl_settings_set (settings, "env", entry, "host", NULL);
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
  pass_on_all (settings, VMCTL_ARGV ("LANG", "LANGUAGE", VMCTL_LOCALE_CATEGORIES));
  pass_on_time_zone (settings);
}
