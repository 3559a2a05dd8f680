/* Decides which of the host's links may be followed, and which of its files hold credentials. Each
 * decision is about a real path, which is then opened with no link on the way. So a link that is
 * put in after the decision makes the opening fail. */
#include "agent/stage/sentry.h"

#include "agent/definition.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "project/ever-shared.h"
#include "project/hiding.h"
#include "project/layout.h"
#include "project/mixed/tokens.h"
#include "project/share-settings.h"

#include <limits.h>

#define MAX_LINKS 40
#define MAX_SEARCHED (4 << 20)
#define CREDENTIALS "it holds credentials"

/* No link is followed into these, whatever the file there is called. */
#define KEY_PLACES                                                                                 \
  "~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.docker", "~/.oci", "~/.pki",          \
      "~/.config/gcloud", "~/.config/gh", "~/.config/op", "~/.config/sops", "~/.config/sops-nix",  \
      "~/.config/github-copilot", "~/.config/git/credentials", "~/.config/hub",                    \
      "~/.config/glab-cli", "~/.my.cnf", "~/.mylogin.cnf", "~/.local/share/keyrings",              \
      "~/.local/share/kwalletd", "~/.mozilla", "~/.thunderbird", "~/.config/chromium",             \
      "~/.config/google-chrome", "/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private",    \
      "/run/user", "/run/secrets", "/run/agenix", "/run/credentials", "/proc", "/sys", "/dev"

/* A login as agents store it, under any name: JSON with a token. */
#define LOGIN                                                                                      \
  "\\A \\s*+ [{\\[] (?s:.*?) (?<!\\\\) \" (?: refresh_?token | access_?token | primaryApiKey |"    \
  " OPENAI_API_KEY ) \" \\s*+ : \\s*+ \" [\\w./+=~-]{16}"

struct VmctlSentry
{
  VmctlStore *store;
  char *home; /* These two are real paths, as are those in the lists. */
  char *project;
  VmctlShare *lists; /* Has the lists of project.yaml, and nothing of the session's. */
  VmctlRules *rules;
  VmctlRules *project_rules; /* With --hide. NULL if no project is shared. */
  VmctlHiding *hiding;
  GStrv state;
  GStrv key_places;
  GStrv logins;
};

static void
add_real (GStrv *list, const char *const *paths)
{
  for (; *paths != NULL; paths++)
    {
      g_autofree char *whole = vmctl_definition_resolve ("/", *paths);
      g_autofree char *real = realpath (whole, NULL);

      if (real != NULL)
        vmctl_strv_add (list, real);
    }
}

/* The user may run any of the agents on the host too. */
static void
add_logins (VmctlSentry *sentry)
{
  g_auto (GStrv) names = vmctl_store_list (sentry->store, "agent");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autoptr (VmctlDefinition) agent = vmctl_definition_load (sentry->store, *name, NULL);

      if (agent != NULL)
        add_real (&sentry->logins, (const char *const *) agent->spec.login_file);
    }
}

VmctlSentry *
vmctl_sentry_new (VmctlStore *store, const VmctlShare *share, const char *project, GError **error)
{
  g_autoptr (VmctlShare) lists = vmctl_share_new ();

  if (!vmctl_share_load_rules (store, lists, error))
    return NULL;

  VmctlSentry *sentry = g_new0 (VmctlSentry, 1);

  sentry->store = store;
  sentry->home = realpath (g_get_home_dir (), NULL);
  sentry->project = project != NULL ? realpath (project, NULL) : NULL;
  sentry->lists = g_steal_pointer (&lists);
  sentry->rules = vmctl_rules_new (sentry->lists);
  sentry->project_rules = share != NULL && share->project != NULL ? vmctl_rules_new (share) : NULL;
  sentry->hiding = vmctl_hiding_new (sentry->lists, NULL);
  add_real (&sentry->state, VMCTL_ARGV (store->config, store->data, store->cache));
  add_real (&sentry->key_places, VMCTL_ARGV (KEY_PLACES));
  add_logins (sentry);
  vmctl_ever_shared_catch_up (store);
  return sentry;
}

void
vmctl_sentry_free (VmctlSentry *sentry)
{
  vmctl_hiding_free (sentry->hiding);
  g_clear_pointer (&sentry->project_rules, vmctl_rules_free);
  vmctl_rules_free (sentry->rules);
  vmctl_share_free (sentry->lists);
  g_strfreev (sentry->state);
  g_strfreev (sentry->key_places);
  g_strfreev (sentry->logins);
  g_free (sentry->home);
  g_free (sentry->project);
  g_free (sentry);
}

void
vmctl_trail_clear (VmctlTrail *trail)
{
  g_clear_pointer (&trail->real, g_free);
}

static gboolean
is_within (const char *path, const char *folder)
{
  return folder != NULL && vmctl_path_within (path, folder);
}

static gboolean
is_within_any (const char *path, GStrv folders)
{
  for (; folders != NULL && *folders != NULL; folders++)
    if (is_within (path, *folders))
      return TRUE;
  return FALSE;
}

/* Gives the rules for the real path @path, and the path as they know it. Outside the project, the
 * home folder stands for a project's top. */
static VmctlRules *
find_rules (VmctlSentry *sentry, const char *path, char **in_view)
{
  gboolean is_shared = sentry->project_rules != NULL && is_within (path, sentry->project);
  const char *top = is_shared                        ? sentry->project
                    : is_within (path, sentry->home) ? sentry->home
                                                     : "";

  *in_view = g_strconcat (VMCTL_AREA_PROJECT, path + strlen (top), NULL);
  return is_shared ? sentry->project_rules : sentry->rules;
}

static VmctlSecrecy
find_secrecy (VmctlSentry *sentry, const char *path, gboolean is_folder)
{
  g_autofree char *in_view = NULL;
  VmctlRules *rules = find_rules (sentry, path, &in_view);

  return vmctl_rules_secrecy (rules, in_view, is_folder);
}

static gboolean
is_mixed (VmctlSentry *sentry, const char *path)
{
  g_autofree char *in_view = NULL;
  VmctlRules *rules = find_rules (sentry, path, &in_view);

  return vmctl_rules_is_mixed (rules, in_view)
         || g_regex_match_simple ("(\\.git/config|gitconfig|claude\\.json)$", path, G_REGEX_RAW, 0);
}

char *
vmctl_sentry_find_shared (VmctlSentry *sentry, const char *path)
{
  char *shared = vmctl_ever_shared_find (sentry->store, path);

  return shared == NULL && is_within (path, sentry->project) ? g_strdup (sentry->project) : shared;
}

/* @link is a real path but for its last name, and @trail is at the folder that holds it. */
static gboolean
cross (VmctlSentry *sentry, VmctlTrail *trail, const char *link, gboolean is_last, GError **error)
{
  gboolean is_planted = is_within (trail->real, sentry->project);
  g_autofree char *shared = is_planted ? NULL : vmctl_sentry_find_shared (sentry, trail->real);

  if (shared != NULL)
    return vmctl_fail (error, PERMISSION_DENIED,
                       "the link %s is in %s, which a guest could have written", link, shared);
  trail->is_planted |= is_planted;
  trail->is_linked |= is_last || is_planted;
  trail->is_aliased |= is_last && (find_secrecy (sentry, link, FALSE) & VMCTL_HIDDEN_BY_NAME);
  return TRUE;
}

gboolean
vmctl_sentry_follow (VmctlSentry *sentry, VmctlTrail *trail, const char *path, GError **error)
{
  g_autoptr (GString) rest = g_string_new (path);

  for (guint links = 0; rest->len > 0;)
    {
      g_autofree char *name = g_strndup (rest->str, strcspn (rest->str, "/"));
      g_autofree char *next = g_canonicalize_filename (*name != '\0' ? name : "/", trail->real);
      vmctl_autofd int dir = vmctl_open_real_dir (trail->real);
      char target[PATH_MAX] = "";

      g_string_erase (rest, 0, (gssize) (strlen (name) + strspn (rest->str + strlen (name), "/")));
      if (*name != '\0'
          && (dir < 0
              || (readlinkat (dir, name, target, sizeof target - 1) < 0 && errno != EINVAL)))
        return errno == ENOENT || errno == ENOTDIR
                   ? vmctl_fail (error, NOT_FOUND, "it is a link that leads nowhere")
                   : vmctl_fail_errno (error, "%s can't be reached", next);
      if (*target == '\0')
        {
          g_free (trail->real);
          trail->real = g_steal_pointer (&next);
          continue;
        }
      if (++links > MAX_LINKS)
        return vmctl_fail (error, TOO_MANY_LINKS, "its links go in a circle");
      if (!cross (sentry, trail, next, rest->len == 0, error))
        return FALSE;
      g_string_prepend (g_string_prepend_c (rest, '/'), target);
    }
  return !trail->is_planted || is_within (trail->real, sentry->project)
         || vmctl_fail (error, PERMISSION_DENIED,
                        "it is a link out of the project, which a guest may have made");
}

const char *
vmctl_sentry_judge_place (VmctlSentry *sentry, const VmctlTrail *trail, gboolean is_folder)
{
  const char *real = trail->real;

  if (trail->is_linked
          ? is_within_any (real, sentry->state)
          : sentry->state != NULL && g_strv_contains ((const char *const *) sentry->state, real))
    return "it is part of vmctl's own state";
  if (trail->is_linked
      && (g_str_equal (real, "/") || (sentry->home != NULL && is_within (sentry->home, real))))
    return "it leads to your whole home folder";
  if (trail->is_linked && is_within_any (real, sentry->key_places))
    return "it leads to where credentials are kept";
  if (!is_folder && (trail->is_aliased || is_within_any (real, sentry->logins)))
    return CREDENTIALS;
  return find_secrecy (sentry, real, is_folder) & VMCTL_HIDDEN_BY_NAME ? CREDENTIALS : NULL;
}

/* Settings with tokens arrive under a name for such settings, which the user knows to hold them. A
 * link must not pass them off as something else, nor a file that is one token. */
static gboolean
is_disguised (VmctlSentry *sentry, const VmctlTrail *trail, const char *source, GBytes *content)
{
  gsize size = 0;
  const char *text = g_bytes_get_data (content, &size);

  return trail->is_linked
         && (strcspn (text, " \n") + 1 >= size
             || (is_mixed (sentry, trail->real)
                 && (trail->is_planted || !is_mixed (sentry, source))))
         && vmctl_tokens_any (content);
}

const char *
vmctl_sentry_judge_content (VmctlSentry *sentry, const VmctlTrail *trail, const char *source,
                            int fd)
{
  static GRegex *login;
  VmctlSecrecy secrecy = find_secrecy (sentry, trail->real, FALSE);
  struct stat status = { 0 };

  fstat (fd, &status);

  VmctlState state = vmctl_state_of (&status);

  if (vmctl_hiding_decide (sentry->hiding, secrecy, trail->real, &state, fd, NULL) != VMCTL_SHOWN)
    return "it holds a private key";

  g_autoptr (GBytes) content =
      secrecy != VMCTL_SHOWN && status.st_size > 0
          ? vmctl_content_read (&(VmctlContent){ fd, status.st_size }, MAX_SEARCHED)
          : NULL;

  return content != NULL
                 && (g_regex_match (vmctl_tokens_regex (&login, LOGIN),
                                    g_bytes_get_data (content, NULL), 0, NULL)
                     || is_disguised (sentry, trail, source, content))
             ? CREDENTIALS
             : NULL;
}
