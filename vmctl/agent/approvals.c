/* What the user has said of a project's files. */
#include "agent/approvals.h"

#include "base/crypto.h"
#include "store/file.h"

/* No file's whole path is this. */
#define OFFER "offer"

static char *
record_path (VmctlStore *store, const char *project, const char *subject)
{
  g_autofree char *name = vmctl_digest_strings (project, subject, NULL);

  return vmctl_store_record_path (store, "approval", name);
}

VmctlApprovalState
vmctl_approval_find (VmctlStore *store, const char *project, const char *subject,
                     const char *digest)
{
  g_autofree char *path = record_path (store, project, subject);
  g_autoptr (VmctlApproval) approval = vmctl_value_load (&vmctl_approval_type, path, NULL);

  return approval == NULL                         ? VMCTL_APPROVAL_MISSING
         : g_str_equal (approval->digest, digest) ? VMCTL_APPROVAL_GIVEN
                                                  : VMCTL_APPROVAL_OUTDATED;
}

gboolean
vmctl_approval_give (VmctlStore *store, const char *project, const char *subject,
                     const char *digest, GError **error)
{
  g_autofree char *path = record_path (store, project, subject);

  return vmctl_value_save (&vmctl_approval_type, &(VmctlApproval){ project, digest }, path, error);
}

VmctlContainerOffer *
vmctl_container_offer_load (VmctlStore *store, const char *project)
{
  g_autofree char *path = record_path (store, project, OFFER);

  return vmctl_value_load (&vmctl_container_offer_type, path, NULL);
}

gboolean
vmctl_container_offer_save (VmctlStore *store, const VmctlContainerOffer *offer, GError **error)
{
  g_autofree char *path = record_path (store, offer->project, OFFER);

  return vmctl_value_save (&vmctl_container_offer_type, offer, path, error);
}
