/* What front ends do with the held changes of a diff. */
#include "model/held.h"

GPtrArray *
vmctl_changes_list_waiting (const GPtrArray *changes)
{
  GPtrArray *waiting = g_ptr_array_new ();

  for (int level = VMCTL_LEVEL_HIGH; level >= VMCTL_LEVEL_NONE; level--)
    VMCTL_FOREACH (VmctlChange, change, changes)
      if (change->waiting && (int) vmctl_change_level (change) == level)
        g_ptr_array_add (waiting, change);
  return waiting;
}

GStrv
vmctl_changes_locate (const GPtrArray *changes, const char *project)
{
  GPtrArray *paths = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlChange, change, changes)
    {
      g_ptr_array_add (paths, g_canonicalize_filename (change->path, project));
      if (change->from != NULL)
        g_ptr_array_add (paths, g_canonicalize_filename (change->from, project));
    }
  g_ptr_array_add (paths, NULL);
  return (GStrv) g_ptr_array_free (paths, FALSE);
}

GStrv
vmctl_changes_list_digests (const GPtrArray *changes)
{
  g_autoptr (GStrvBuilder) digests = g_strv_builder_new ();

  VMCTL_FOREACH (VmctlChange, change, changes)
    if (change->digest != NULL)
      g_strv_builder_add (digests, change->digest);
  return g_strv_builder_end (digests);
}
