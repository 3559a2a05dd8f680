/* Sends a guest the session's CA and the company's. guest/trust/ does the rest. */
#include "ipc/trust.h"
#include "net/compose.h"

#define EXTRA VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_EXTRA

/* Each file is written once, since the guest makes Java's store anew for each write. */
static void
append_to (VmctlNetwork *network, const char *path, const char *pem)
{
  g_autofree char *text = g_strconcat (VMCTL_TRUST_BEGIN, pem, VMCTL_TRUST_END, NULL);

  for (guint i = 0; i < network->files->len; i++)
    {
      const VmctlGuestFile *file = network->files->pdata[i];

      if (g_str_equal (file->path, path))
        {
          g_autofree char *added = text;

          text = g_strconcat (file->content, added, NULL);
          g_ptr_array_remove_index (network->files, i);
          break;
        }
    }
  vmctl_network_add_file (network, path, text, TRUE);
}

/* @pem is appended to the guest's bundle, since a rebuild of that would take seconds. */
void
vmctl_network_trust (VmctlNetwork *network, const char *pem)
{
  append_to (network, VMCTL_CA_BUNDLE, pem);
  append_to (network, EXTRA, pem);
}
