/* Collects what vmctl-disk reports. Each level has room of its own, so that a flood of harmless
 * files can't push a dangerous one off the list. */
#include "evidence/findings.h"

#define ROUTINE (VMCTL_LEVEL_HIGH + 1)
#define MAX_PACKAGES 20000
/* The memory that a change takes beside its text, once the public API has made it a JSON object. */
#define CHANGE_OVERHEAD 1450

/* For unflagged, low, medium, high and routine changes. */
static const gsize room[] = { 320u << 20, 64u << 20, 64u << 20, 128u << 20, 256u << 20 };

struct VmctlFindings
{
  VmctlRisks *risks;
  GPtrArray *changes;
  GPtrArray *packages;
  VmctlDiskSummary summary;
  gsize used[G_N_ELEMENTS (room)];
};

VmctlFindings *
vmctl_findings_new (VmctlRisks *risks)
{
  VmctlFindings findings = { risks, vmctl_list_new (&vmctl_change_type),
                             vmctl_list_new (&vmctl_package_type) };

  return g_memdup2 (&findings, sizeof findings);
}

void
vmctl_findings_free (VmctlFindings *findings)
{
  g_ptr_array_unref (findings->changes);
  g_ptr_array_unref (findings->packages);
  g_free (findings);
}

static void
take_change (VmctlFindings *findings, VmctlChange **change, gsize size)
{
  vmctl_risks_flag (findings->risks, *change);
  findings->summary.changes++;

  guint kind = (*change)->routine != NULL ? ROUTINE : vmctl_change_level (*change);

  if (findings->used[kind] > room[kind])
    findings->summary.omitted++;
  else
    {
      findings->used[kind] += size + CHANGE_OVERHEAD;
      g_ptr_array_add (findings->changes, g_steal_pointer (change));
    }
}

void
vmctl_findings_take (VmctlFindings *findings, VmctlReaderReport *report, gsize size)
{
  if (report->kind == VMCTL_READER_CHANGE)
    take_change (findings, &report->change, size);
  else if (report->kind == VMCTL_READER_PACKAGE && findings->packages->len < MAX_PACKAGES)
    g_ptr_array_add (findings->packages, g_steal_pointer (&report->package));
  else if (report->kind == VMCTL_READER_DONE)
    findings->summary.unowned_blocks = report->unowned_blocks;
}

static int
by_path (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VmctlChange *const *) a)->path, (*(VmctlChange *const *) b)->path);
}

void
vmctl_findings_finish (VmctlFindings *findings, VmctlDiff *diff)
{
  g_ptr_array_sort (findings->changes, by_path);
  g_clear_pointer (&diff->disk, g_ptr_array_unref);
  diff->disk = g_ptr_array_ref (findings->changes);
  diff->packages = g_ptr_array_ref (findings->packages);
  diff->disk_summary = vmctl_disk_summary_copy (&findings->summary);
}
