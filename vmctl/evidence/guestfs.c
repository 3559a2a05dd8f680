/* Starts libguestfs's appliance inside a jail. */
#include "evidence/guestfs.h"

#include "evidence/appliance.h"

#define APPLIANCE_MIB 1024
#define CONSOLE_TAIL 2000

guestfs_h *
vmctl_guestfs_new (void)
{
  guestfs_h *appliance =
      guestfs_create_flags (GUESTFS_CREATE_NO_ENVIRONMENT | GUESTFS_CREATE_NO_CLOSE_ON_EXIT);

  g_setenv ("PATH", "/usr/sbin:/usr/bin", TRUE);
  guestfs_set_error_handler (appliance, NULL, NULL);
  guestfs_set_backend (appliance, "direct");
  guestfs_set_path (appliance, VMCTL_APPLIANCE_IN_JAIL);
  guestfs_set_cachedir (appliance, "/tmp");
  guestfs_set_memsize (appliance, APPLIANCE_MIB);
  guestfs_set_recovery_proc (appliance, 0);
  guestfs_set_autosync (appliance, 0);
  if (access ("/dev/kvm", F_OK) != 0)
    guestfs_set_backend_setting (appliance, "force_tcg", "1");
  return appliance;
}

static void
keep_console (guestfs_h *appliance, void *console, uint64_t event, int handle, int flags,
              const char *text, size_t size, const uint64_t *numbers, size_t count)
{
  g_string_append_len (console, text, (gssize) size);
  g_string_erase (console, 0, MAX ((gssize) ((GString *) console)->len - CONSOLE_TAIL, 0));
}

/* The console is kept, since nothing else says why an appliance did not start. */
void
vmctl_guestfs_launch (guestfs_h *appliance)
{
  g_autoptr (GString) console = g_string_new (NULL);
  int watch =
      guestfs_set_event_callback (appliance, keep_console, GUESTFS_EVENT_APPLIANCE, 0, console);

  if (guestfs_launch (appliance) != 0)
    {
      g_printerr ("%s\n%.*s\n", console->str, (int) strcspn (guestfs_last_error (appliance), "\n"),
                  guestfs_last_error (appliance));
      _exit (1);
    }
  guestfs_delete_event_callback (appliance, watch);
}
