/* The files that outlive an agent's sessions. */
#include "keep/kept.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/program.h"
#include "settings/settings.h"

#include <fts.h>

GStrv
vmctl_kept_list_never (GError **error)
{
  static const VmctlOption options[] = { VMCTL_OPTION (VmctlKeptRules, "never", never, LIST, NULL),
                                         { NULL } };
  VmctlKeptRules rules;
  g_autoptr (VmctlSettings) settings = vmctl_settings_new (options, &rules);
  g_autofree char *path = vmctl_data_path ("share/never-kept.yaml");

  return vmctl_settings_load_file (settings, path, error) ? g_strdupv (rules.never) : NULL;
}

char *
vmctl_kept_path (VmctlStore *store, const char *agent, const char *part)
{
  return vmctl_path (store->data, "kept", agent, part);
}

char *
vmctl_kept_file_path (VmctlStore *store, const char *agent, const char *part, const char *entry)
{
  g_autofree char *dir = vmctl_kept_path (store, agent, part);

  return vmctl_path (dir, entry + strlen ("~/"));
}

gboolean
vmctl_kept_exists (VmctlStore *store, const char *agent)
{
  g_autofree char *dir = vmctl_kept_path (store, agent, "");

  return g_file_test (dir, G_FILE_TEST_IS_DIR);
}

gboolean
vmctl_kept_has_file (VmctlStore *store, const char *agent, const char *entry)
{
  g_autofree char *file = vmctl_kept_file_path (store, agent, VMCTL_KEPT_FILES, entry);

  return g_file_test (file, G_FILE_TEST_IS_REGULAR);
}

VmctlJail *
vmctl_kept_start (VmctlStore *store, const char *agent, const char *project, gboolean signs_in,
                  int control, int guest, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("the keeper of the agent's files");
  g_autofree char *digest = vmctl_digest_strings (project != NULL ? project : "", NULL);
  g_autofree char *login =
      vmctl_kept_path (store, agent, signs_in ? VMCTL_KEPT_NEW_FILES : VMCTL_KEPT_FILES);
  g_autofree char *projects = vmctl_kept_path (store, agent, VMCTL_KEPT_PROJECTS);
  g_autofree char *own = vmctl_path (projects, digest);

  if (!vmctl_make_dir (login, error) || !vmctl_make_dir (own, error))
    return NULL;
  vmctl_jail_add (jail, "--bind", login, VMCTL_KEPT_IN_JAIL "/login", "--bind", own,
                  VMCTL_KEPT_IN_JAIL "/project", NULL);
  vmctl_jail_pass_fd (jail, control);
  vmctl_jail_pass_fd (jail, guest);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-keeper"), error) ? g_steal_pointer (&jail)
                                                                     : NULL;
}

static gboolean
holds_a_file (char *dir)
{
  FTS *walk = fts_open ((char *[]){ dir, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  const FTSENT *entry = NULL;

  while (walk != NULL && (entry = fts_read (walk)) != NULL && entry->fts_info != FTS_F)
    ;
  g_clear_pointer (&walk, fts_close);
  return entry != NULL;
}

/* A running session's keeper and injector are left with folders that are gone, and so can't put a
 * login back. */
VmctlLogout *
vmctl_kept_forget (VmctlStore *store, const char *agent, gboolean conversations, GError **error)
{
  g_autofree char *files = vmctl_kept_path (store, agent, VMCTL_KEPT_FILES);
  g_autofree char *tokens = vmctl_kept_path (store, agent, VMCTL_KEPT_TOKENS);
  g_autofree char *sign_in = vmctl_kept_path (store, agent, VMCTL_KEPT_SIGN_IN);
  g_autofree char *ceded = vmctl_kept_path (store, agent, VMCTL_KEPT_CEDED);
  g_autofree char *projects = vmctl_kept_path (store, agent, VMCTL_KEPT_PROJECTS);
  VmctlLogout result = { agent, holds_a_file (files) || holds_a_file (tokens),
                         conversations && holds_a_file (projects) };

  return vmctl_remove_tree (files, error) && vmctl_remove_tree (tokens, error)
                 && vmctl_remove_tree (sign_in, error) && vmctl_remove_file (ceded, error)
                 && (!conversations || vmctl_remove_tree (projects, error))
             ? vmctl_logout_copy (&result)
             : NULL;
}
