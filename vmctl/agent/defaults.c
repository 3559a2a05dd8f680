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

static void
pass_on (VmctlSettings *settings, const char *name, const char *value)
{
  g_autofree char *entry =
      value != NULL && *value != '\0' ? g_strconcat (name, "=", value, NULL) : NULL;

  if (entry != NULL)
    vmctl_settings_set (settings, "env", entry, "host", NULL);
}

void
vmctl_defaults_apply_terminal (VmctlSettings *settings)
{
  for (const char *const *name = VMCTL_ARGV ("TERM", "COLORTERM", "NO_COLOR"); *name != NULL;
       name++)
    pass_on (settings, *name, g_getenv (*name));
}

/* By name: some programs smuggle other things in variables that begin with LC_. */
static void
pass_on_locale (VmctlSettings *settings)
{
  for (const char *const *name = VMCTL_ARGV ("LANG", "LANGUAGE", VMCTL_LOCALE_CATEGORIES);
       *name != NULL; name++)
    pass_on (settings, *name, g_getenv (*name));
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

gboolean
vmctl_defaults_apply (VmctlSettings *settings, GError **error)
{
  g_autofree char *text = g_strdup_printf ("template: base\n"
                                           "command: [bash, --login]\n"
                                           "share: live\n"
                                           "profile: standard\n"
                                           "sudo: true\n"
                                           "foreign-keys: refuse\n"
                                           "login: host\n"
                                           "cpus: %" G_GINT64_FORMAT "\n"
                                           "memory: %" G_GINT64_FORMAT "M\n",
                                           vmctl_default_cpus (),
                                           vmctl_default_memory (vmctl_host_memory ()) / VMCTL_MIB);

  vmctl_defaults_apply_terminal (settings);
  pass_on_locale (settings);
  pass_on_time_zone (settings);
  return vmctl_settings_load (settings, text, VMCTL_SOURCE_DEFAULT, error);
}
