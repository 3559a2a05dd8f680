/* The files that outlive an agent's sessions. */
#include "keep/kept.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"

#include <fts.h>

static void
copy_list (JsonObject *rules, VmctlSettings *settings, const char *key)
{
  g_auto (GStrv) list = vmctl_settings_list (settings, key);

  vmctl_json_set_strv (rules, key, (const char *const *) list);
}

JsonObject *
vmctl_kept_rules (VmctlSettings *settings, GError **error)
{
  static const VmctlKey keys[] = { { "never", VMCTL_KEY_LIST }, { NULL } };
  g_autoptr (VmctlSettings) data = vmctl_settings_new (keys);
  g_autofree char *path = vmctl_data_path ("share/never-kept.yaml");
  g_autofree char *text = vmctl_read_text (path, error);

  if (text == NULL || !vmctl_settings_load (data, text, path, error))
    return NULL;

  JsonObject *rules = json_object_new ();

  copy_list (rules, data, "never");
  copy_list (rules, settings, "keep");
  copy_list (rules, settings, "keep-project");
  json_object_set_boolean_member (rules, "fresh", vmctl_settings_number (settings, "fresh") != 0);
  return rules;
}

static char *
part_of (VmctlStore *store, const char *agent, const char *part)
{
  return vmctl_path (store->data, "kept", agent, part);
}

gboolean
vmctl_kept_exists (VmctlStore *store, const char *agent)
{
  g_autofree char *dir = part_of (store, agent, "");

  return g_file_test (dir, G_FILE_TEST_IS_DIR);
}

gboolean
vmctl_kept_has_login (VmctlStore *store, const char *agent, VmctlSettings *settings)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "keep");
  g_autofree char *dir = part_of (store, agent, "login");
  g_autofree char *file = entries[0] != NULL ? vmctl_path (dir, entries[0] + strlen ("~/")) : NULL;

  return file != NULL && g_file_test (file, G_FILE_TEST_IS_REGULAR);
}

VmctlJail *
vmctl_kept_start (VmctlStore *store, const char *agent, const char *project, int control, int guest,
                  GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("the keeper of the agent's files");
  g_autofree char *digest = vmctl_digest_strings (project != NULL ? project : "", NULL);
  g_autofree char *login = part_of (store, agent, "login");
  g_autofree char *projects = part_of (store, agent, "projects");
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

/* A running session's keeper is left with a folder that is gone, and so can't put a login back. */
JsonObject *
vmctl_kept_forget (VmctlStore *store, const char *agent, gboolean conversations, GError **error)
{
  g_autoptr (JsonObject) result = vmctl_json_new ("name", agent);
  g_autofree char *login = part_of (store, agent, "login");
  g_autofree char *projects = part_of (store, agent, "projects");

  json_object_set_boolean_member (result, "logins", holds_a_file (login));
  json_object_set_boolean_member (result, "conversations",
                                  conversations && holds_a_file (projects));
  return vmctl_remove_tree (login, error) && (!conversations || vmctl_remove_tree (projects, error))
             ? g_steal_pointer (&result)
             : NULL;
}
