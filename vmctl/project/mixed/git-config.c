/* Git's configuration as a mixed file. */
#include "project/loops.h"
#include "project/mixed/git-keys.h"

static GBytes *
clean (GBytes *hosts)
{
  g_autoptr (GPtrArray) settings = vmctl_git_parse_config (hosts);
  char *text = settings != NULL ? vmctl_git_clean_config (settings) : g_strdup ("");

  return g_bytes_new_take (text, strlen (text));
}

/* Whether the host has the guest's key already, though cleaning takes it out or alters it. */
static gboolean
is_there_unseen (const VmctlGitKeys *shown, const VmctlGitKeys *whole, const VmctlGitKeys *after,
                 const char *name)
{
  const GArray *had = vmctl_git_keys_find (whole, name);
  const GArray *wanted = vmctl_git_keys_find (after, name);

  if (had == NULL || wanted == NULL || had->len < wanted->len
      || (had->len > wanted->len && vmctl_git_keys_find (shown, name) != NULL))
    return FALSE;
  for (guint i = 0; i < wanted->len; i++)
    if (g_strcmp0 (g_array_index (had, VmctlGitValue, had->len - wanted->len + i).shown,
                   g_array_index (wanted, VmctlGitValue, i).shown)
        != 0)
      return FALSE;
  return TRUE;
}

static gboolean
merge_keys (const VmctlMixedChange *change, gboolean is_cleaned, GBytes **merged)
{
  g_autoptr (VmctlGitKeys) hosts = vmctl_git_keys_new (change->hosts, is_cleaned);
  g_autoptr (VmctlGitKeys) whole = vmctl_git_keys_new (change->hosts, FALSE);
  g_autoptr (VmctlGitKeys) before = vmctl_git_keys_new (change->before, FALSE);
  g_autoptr (VmctlGitKeys) after = vmctl_git_keys_new (change->after, FALSE);

  if (hosts == NULL || whole == NULL || before == NULL || after == NULL)
    return FALSE;

  g_autoptr (GPtrArray) changed = vmctl_git_keys_compare (before, after);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  VMCTL_FOREACH (char, name, changed)
    {
      if (vmctl_git_keys_agree (hosts, after, name)
          || (change->passing != VMCTL_PASS_UNASKED && is_there_unseen (hosts, whole, after, name)))
        continue;
      if (change->passing == VMCTL_PASS_FORCED || vmctl_git_keys_agree (hosts, before, name))
        g_ptr_array_add (names, name);
      else if (change->passing == VMCTL_PASS_APPLIED)
        return FALSE;
    }
  if (change->passing == VMCTL_PASS_UNASKED)
    vmctl_git_keys_keep_harmless (change, hosts, after, names);

  g_autoptr (GBytes) edited = vmctl_git_keys_edit (hosts, names, after);

  if (edited == NULL)
    return FALSE;
  /* A file that is left with nothing is there only if both sides have one. */
  if (g_bytes_get_size (edited) > 0
      || (change->after == NULL ? change->hosts != NULL && change->passing == VMCTL_PASS_UNASKED
                                : change->hosts != NULL || after->names->len == 0))
    *merged = g_steal_pointer (&edited);
  return TRUE;
}

static gboolean
merge (const VmctlMixedChange *change, GBytes **merged)
{
  return merge_keys (change, TRUE, merged);
}

static gboolean
merge_whole (const VmctlMixedChange *change, GBytes **merged)
{
  return merge_keys (change, FALSE, merged);
}

static gboolean
same (GBytes *a, GBytes *b)
{
  g_autoptr (VmctlGitKeys) ours = vmctl_git_keys_new (a, FALSE);
  g_autoptr (VmctlGitKeys) theirs = vmctl_git_keys_new (b, FALSE);
  g_autoptr (GPtrArray) changed =
      ours != NULL && theirs != NULL ? vmctl_git_keys_compare (ours, theirs) : NULL;

  return changed != NULL ? changed->len == 0 : g_bytes_equal (a, b);
}

const VmctlMixedFormat vmctl_mixed_git_config = { clean, merge, same, merge_whole };

gboolean
vmctl_git_config_catch_up (GBytes *shown, GBytes **before, GBytes **after)
{
  g_autoptr (VmctlGitKeys) hosts = vmctl_git_keys_new (shown, FALSE);
  g_autoptr (VmctlGitKeys) found = vmctl_git_keys_new (*before, FALSE);
  g_autoptr (VmctlGitKeys) made = vmctl_git_keys_new (*after, FALSE);

  if (shown == NULL || *after == NULL || hosts == NULL || found == NULL || made == NULL)
    return FALSE;

  g_autoptr (GPtrArray) differing = vmctl_git_keys_compare (hosts, made);
  g_autoptr (GPtrArray) hosts_own = g_ptr_array_new ();
  g_autoptr (GPtrArray) guests_own = g_ptr_array_new ();

  VMCTL_FOREACH (char, name, differing)
    g_ptr_array_add (vmctl_git_keys_agree (found, made, name) ? hosts_own : guests_own, name);

  g_autoptr (GBytes) new_before = vmctl_git_keys_edit (hosts, guests_own, found);
  g_autoptr (GBytes) new_after = vmctl_git_keys_edit (made, hosts_own, hosts);

  if (new_before == NULL || new_after == NULL)
    return FALSE;
  g_bytes_unref (*before);
  g_bytes_unref (*after);
  *before = g_steal_pointer (&new_before);
  *after = g_steal_pointer (&new_after);
  return TRUE;
}
