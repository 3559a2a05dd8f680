/* The logins that the host keeps for agents. */
#include "agent/logins.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "ipc/kept-wire.h"
#include "keep/kept.h"
#include "net/oauth.h"

gboolean
vmctl_logins_on_host (const VmctlSpec *spec)
{
  return spec->login_token_url != NULL && spec->login != VMCTL_LOGIN_IN_GUEST;
}

/* NULL if the file is missing. */
static char *
read_file (VmctlStore *store, const char *agent, const char *part, const char *entry)
{
  g_autofree char *path = vmctl_kept_file_path (store, agent, part, entry);
  GString *content = vmctl_read_file (path, VMCTL_KEPT_MAX_LOGIN, NULL);

  return content != NULL ? g_string_free (content, FALSE) : NULL;
}

static int
lock_tokens (const char *dir, GError **error)
{
  return vmctl_make_dir (dir, error) ? vmctl_lock_dir (dir, VMCTL_LOCK_WAIT, NULL, error) : -1;
}

/* The login in the files that release 0.1.0 kept for the guest. NULL if those hold no tokens, or
 * have since been ceded to a guest. */
static VmctlLogin *
read_old_login (VmctlStore *store, const VmctlDefinition *agent)
{
  g_autofree char *ceded = vmctl_kept_path (store, agent->name, VMCTL_KEPT_CEDED);
  g_autoptr (VmctlLogin) login = vmctl_login_begin ();

  if (g_file_test (ceded, G_FILE_TEST_EXISTS))
    return NULL;
  for (GStrv entry = agent->spec.login_file; *entry != NULL; entry++)
    {
      g_autofree char *text = read_file (store, agent->name, VMCTL_KEPT_FILES, *entry);

      if (text != NULL)
        vmctl_login_take_file (login, *entry, text, NULL);
    }
  return vmctl_login_is_complete (login) ? g_steal_pointer (&login) : NULL;
}

/* Sets *@login to NULL if there is none. */
static gboolean
load (const char *dir, const char *agent, VmctlLogin **login, GError **error)
{
  g_autoptr (GError) failure = NULL;

  *login = vmctl_login_load (dir, &failure);
  if (failure == NULL || vmctl_error_is (failure, NOT_FOUND))
    return TRUE;
  if (vmctl_error_is (failure, INVALID_DATA))
    return vmctl_fail (error, INVALID_DATA, "%.*s\nSign in again with `vmctl agent login %s`.",
                       (int) strcspn (failure->message, "\n"), failure->message, agent);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
move_old_login (VmctlStore *store, const char *agent, const VmctlLogin *old, const char *dir,
                GError **error)
{
  if (!vmctl_login_save (old, dir, error))
    return FALSE;
  VMCTL_FOREACH (VmctlNamedText, file, old->files)
    {
      g_autofree char *path = vmctl_kept_file_path (store, agent, VMCTL_KEPT_FILES, file->name);

      if (!vmctl_remove_file (path, error))
        return FALSE;
    }
  vmctl_notice (
      &store->progress,
      "%s's login has moved out of the VM. Earlier sessions could read or replace it, and "
      "their disks hold it; `vmctl agent login %s` makes a new one",
      agent, agent);
  return TRUE;
}

gboolean
vmctl_logins_open (VmctlStore *store, const VmctlDefinition *agent, VmctlLogin **login,
                   GError **error)
{
  g_autofree char *dir = vmctl_kept_path (store, agent->name, VMCTL_KEPT_TOKENS);
  /* The old login is read first, since another start saves the new one and then removes the old. */
  g_autoptr (VmctlLogin) old = read_old_login (store, agent);

  if (!load (dir, agent->name, login, error))
    return FALSE;
  if (*login != NULL || old == NULL)
    return TRUE;

  vmctl_autofd int lock = lock_tokens (dir, error);

  if (lock < 0 || !load (dir, agent->name, login, error)
      || (*login == NULL && !move_old_login (store, agent->name, old, dir, error)))
    return FALSE;
  if (*login == NULL)
    *login = g_steal_pointer (&old);
  return TRUE;
}

gboolean
vmctl_logins_exists (VmctlStore *store, const VmctlDefinition *agent)
{
  g_autofree char *dir = vmctl_kept_path (store, agent->name, VMCTL_KEPT_TOKENS);
  g_autoptr (VmctlLogin) old = read_old_login (store, agent);
  g_autoptr (VmctlLogin) login = NULL;

  /* A login that can't be read counts, so that the start reports it. */
  return old != NULL || !load (dir, agent->name, &login, NULL) || login != NULL;
}

gboolean
vmctl_logins_cede (VmctlStore *store, const char *agent, GError **error)
{
  g_autofree char *path = vmctl_kept_path (store, agent, VMCTL_KEPT_CEDED);

  return g_file_test (path, G_FILE_TEST_EXISTS) || vmctl_write_file (path, "", 0, error);
}

gboolean
vmctl_logins_begin_sign_in (VmctlStore *store, const char *agent, GError **error)
{
  g_autofree char *dir = vmctl_kept_path (store, agent, VMCTL_KEPT_SIGN_IN);
  g_autofree char *tokens = vmctl_kept_path (store, agent, VMCTL_KEPT_NEW_TOKENS);

  return vmctl_remove_tree (dir, error) && vmctl_make_dir (tokens, error);
}

static VmctlLogin *
read_new_login (VmctlStore *store, const char *agent, const char *const *files, GError **error)
{
  g_autofree char *dir = vmctl_kept_path (store, agent, VMCTL_KEPT_NEW_TOKENS);
  g_autoptr (VmctlLogin) login = vmctl_login_load (dir, NULL);

  if (login == NULL)
    return vmctl_fail_null (error, FAILED, "no token was issued");
  for (const char *const *entry = files; *entry != NULL; entry++)
    {
      g_autofree char *text = read_file (store, agent, VMCTL_KEPT_NEW_FILES, *entry);

      if (text != NULL)
        vmctl_named_texts_add (login->files, *entry, text);
    }
  login->files_generation = login->generation;
  return vmctl_login_is_complete (login)
             ? g_steal_pointer (&login)
             : vmctl_fail_null (error, FAILED, "the agent did not write its tokens to %s", *files);
}

gboolean
vmctl_logins_end_sign_in (VmctlStore *store, const char *agent, const char *const *files,
                          GError **error)
{
  g_autofree char *pending = vmctl_kept_path (store, agent, VMCTL_KEPT_SIGN_IN);
  g_autofree char *dir = vmctl_kept_path (store, agent, VMCTL_KEPT_TOKENS);
  g_autoptr (VmctlLogin) login = read_new_login (store, agent, files, error);
  vmctl_autofd int lock = login != NULL ? lock_tokens (dir, error) : -1;
  gboolean is_saved = lock >= 0 && vmctl_login_save (login, dir, error);

  vmctl_remove_tree (pending, NULL);
  return is_saved;
}
