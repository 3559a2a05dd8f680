/* Works out a session's share from its settings. */
#include "project/share-settings.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/glob.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/risk-files.h"
#include "model/table.h"
#include "project/areas.h"
#include "project/earlier.h"
#include "project/folder.h"
#include "project/hiding.h"
#include "project/layout.h"
#include "project/mandated.h"
#include "project/memory.h"
#include "project/repository.h"
#include "project/rules.h"
#include "project/toolchains.h"
#include "settings/commas.h"
#include "settings/settings.h"
#include "store/file.h"

#include <glob.h>
#include <sys/stat.h>

#define MAX_OWN_FILES 1024

static void
add_area (VmctlShare *share, const char *name, const char *host, const char *guest)
{
  vmctl_autofd int fd = vmctl_open_real_dir (host);
  g_autofree char *identity = vmctl_folder_identity (fd);

  g_ptr_array_add (share->areas, vmctl_area_copy (&(VmctlArea){ name, host, guest, identity }));
}

static gboolean
check_key_formats (GStrv formats, const char *origin, GError **error)
{
  for (GStrv format = formats; *format != NULL; format++)
    {
      g_autoptr (GError) failure = NULL;
      g_autoptr (GRegex) compiled = vmctl_hiding_compile_format (*format, 0, &failure);

      if (compiled == NULL)
        return vmctl_fail (error, INVALID_DATA, "%s: key-formats: %s\nCorrect the pattern.", origin,
                           failure->message);
    }
  return TRUE;
}

/* Takes back the user's exceptions, and puts back the protections that they took out. */
static gboolean
restore_lists (VmctlSettings *settings, const char *built_in, GError **error)
{
  for (const char *const *name = VMCTL_ARGV (VMCTL_EXCEPTING_LISTS); *name != NULL; name++)
    vmctl_settings_unset (settings, *name);
  return vmctl_settings_load_file (settings, built_in, error);
}

static gboolean
add_rules (VmctlStore *store, const VmctlMandateFile *mandate, VmctlShare *share, GError **error)
{
  VmctlFileRules rules = { 0 };
  VmctlOption options[sizeof rules / sizeof (GStrv) + 1] = { 0 };
  VmctlOption *option = options;

  VMCTL_FOREACH_FIELD (field, &vmctl_file_rules_type)
    {
      gboolean is_regex = field->offset == offsetof (VmctlFileRules, key_formats)
                          || field->offset == offsetof (VmctlFileRules, git_settings);

      *option++ =
          (VmctlOption){ vmctl_field_key (field),
                         is_regex ? VMCTL_OPTION_LIST : VMCTL_OPTION_PATTERNS, field->offset };
    }

  g_autoptr (VmctlSettings) settings = vmctl_settings_new (options, &rules);
  g_autofree char *built_in = vmctl_data_path ("share/project.yaml");
  g_autofree char *own = vmctl_path (store->config, "project.yaml");

  if (!vmctl_settings_load_file (settings, built_in, error)
      || (g_file_test (own, G_FILE_TEST_EXISTS)
          && !(vmctl_settings_load_file (settings, own, error)
               && check_key_formats (rules.key_formats, own, error)
               && (!vmctl_mandate_fixes_file_lists (mandate)
                   || restore_lists (settings, built_in, error)))))
    return FALSE;

  /* The settings own the lists that they read, so the share swaps its empty ones for copies. */
  g_autoptr (VmctlFileRules) copy = vmctl_file_rules_copy (&rules);
  VmctlFileRules empty = share->rules;

  share->rules = *copy;
  *copy = empty;
  return TRUE;
}

gboolean
vmctl_share_load_rules (VmctlStore *store, VmctlShare *share, GError **error)
{
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (error);

  return mandate != NULL && add_rules (store, mandate, share, error);
}

/* A shell completes a name to "./x" or to a whole path. Either means one path, which is given here
 * from the top, as "/x". */
static char *
anchor (const VmctlSpec *spec, const char *pattern)
{
  const char *project = spec->recorded.project;

  if (project != NULL && vmctl_path_within (pattern, project))
    return g_strdup (pattern + strlen (project));
  if (spec->workdir == NULL)
    return g_strdup (g_str_has_prefix (pattern, "./") ? pattern + 1 : pattern);
  if (!g_str_has_prefix (pattern, "./") && !g_str_has_prefix (pattern, "../"))
    return g_strdup (pattern);

  g_autoptr (GRegex) special = g_regex_new ("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
  g_autofree char *folder = g_regex_replace (special, spec->workdir, -1, 0, "\\\\\\0", 0, NULL);
  g_autofree char *joined = vmctl_path (folder, pattern);

  return g_canonicalize_filename (joined, "/");
}

/* Below the top, "a/b" could start at either folder. A pattern that @protects is taken both ways.
 */
static void
add_patterns (GStrv *list, const VmctlSpec *spec, GStrv patterns, gboolean protects)
{
  for (; *patterns != NULL; patterns++)
    {
      g_autofree char *anchored = anchor (spec, *patterns);
      g_autofree char *here = g_strconcat ("./", *patterns, NULL);
      g_autofree char *from_here = anchor (spec, here);

      vmctl_strv_add (list, anchored);
      if (protects && spec->workdir != NULL && *anchored != '/' && strchr (anchored, '/') != NULL)
        vmctl_strv_add (list, from_here);
    }
}

/* The view shows a mount point that doesn't exist, but the folders above it must be real. */
static gboolean
check_mount_point (const char *project, const char *relative, const char *flag, GError **error)
{
  g_autofree char *path = vmctl_path (project, relative);
  g_autofree char *folder = g_path_get_dirname (path);
  vmctl_autofd int parent = vmctl_open_real_dir (folder);
  struct stat status;

  if (parent < 0)
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "%s: %s is not a real folder\nMake it first, or name the folder that it links to.", flag,
        folder);
  return lstat (path, &status) < 0 || S_ISDIR (status.st_mode)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "%s: %s is not a folder\nTo keep a file from the guest, use --hide.", flag,
                        path);
}

static gboolean
is_covered (GStrv folders, const char *path)
{
  while (*folders != NULL && !vmctl_path_within (path, *folders))
    folders++;
  return *folders != NULL;
}

static gboolean
has_wildcard (const char *pattern)
{
  return strpbrk (pattern, "*?[") != NULL;
}

/* Adds the folders that match @given to @list and to the mount points. Wildcards match only what
 * exists, while a plain last name need not exist. */
static gboolean
expand_private (VmctlShare *share, const char *given, const char *flag, GStrv *list, GError **error)
{
  g_autofree char *pattern = g_canonicalize_filename (given, "/");
  g_autofree char *last = g_path_get_basename (pattern);
  g_autofree char *searched =
      has_wildcard (last) ? g_strdup (pattern) : g_path_get_dirname (pattern);
  vmctl_autofd int top = vmctl_open_real_dir (share->project);
  g_autofree char *prefix = g_strdup_printf ("/proc/self/fd/%d/", top);
  g_autofree char *whole = vmctl_path (prefix, searched, "/");
  gboolean fine = TRUE;
  glob_t found = { 0 };

  glob (whole, has_wildcard (pattern) ? 0 : GLOB_NOCHECK, NULL, &found);
  for (size_t i = 0; fine && i < found.gl_pathc; i++)
    {
      g_autofree char *joined = vmctl_path ("/", found.gl_pathv[i] + strlen (prefix) - 1,
                                            has_wildcard (last) ? "" : last);
      g_autofree char *path = g_canonicalize_filename (joined, "/");

      if (is_covered (share->mount_points, path + 1))
        continue;
      if (check_mount_point (share->project, path + 1, flag, has_wildcard (pattern) ? NULL : error))
        {
          vmctl_strv_add (list, path + 1);
          vmctl_strv_add (&share->mount_points, path + 1);
        }
      else
        fine = has_wildcard (pattern);
    }
  globfree (&found);
  return fine;
}

static gboolean
add_private (VmctlShare *share, const VmctlSpec *spec, GStrv patterns, const char *flag,
             GStrv *list, GError **error)
{
  for (; *patterns != NULL; patterns++)
    {
      g_autofree char *anchored = anchor (spec, *patterns);

      if (!expand_private (share, anchored, flag, list, error))
        return FALSE;
    }
  return TRUE;
}

/* Whether the user has settled what becomes of @folder, by --unprivate, --hide or a --mount in it.
 */
static gboolean
is_spoken_for (const VmctlShare *share, VmctlRules *rules, GStrv unprivate, const char *folder)
{
  g_autofree char *whole = vmctl_path (share->project, folder);
  g_autofree char *in_view = vmctl_path (VMCTL_AREA_PROJECT, folder);

  for (; unprivate != NULL && *unprivate != NULL; unprivate++)
    if (vmctl_glob_match (*unprivate, folder, FALSE))
      return TRUE;
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (vmctl_path_within (area->guest, whole))
      return TRUE;
  return vmctl_rules_secrecy (rules, in_view, TRUE) == VMCTL_HIDDEN;
}

void
vmctl_share_add_bound (VmctlShare *share, const VmctlSpec *spec, const GPtrArray *folders)
{
  g_autoptr (VmctlRules) rules = folders->len > 0 ? vmctl_rules_new (share) : NULL;
  g_auto (GStrv) unprivate = NULL;

  add_patterns (&unprivate, spec, spec->unprivate, FALSE);
  VMCTL_FOREACH (const char, folder, folders)
    if (!is_covered (share->mount_points, folder)
        && !is_spoken_for (share, rules, unprivate, folder)
        && check_mount_point (share->project, folder, "", NULL))
      {
        vmctl_strv_add (&share->bound, folder);
        vmctl_strv_add (&share->mount_points, folder);
      }
}

/* Several mounts joined by commas are a likely slip. In a source it shows, since there is no such
 * folder, but a destination would simply be made. */
static gboolean
check_destination (const char *mount, const char *destination, GError **error)
{
  if (vmctl_commas_check ("--mount", destination, NULL))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               "--mount: the destination '%s' holds a comma\nIf that is meant, write the comma "
               "as '\\,'.",
               destination);
  vmctl_commas_explain ("--mount", mount, error);
  return FALSE;
}

static gboolean
add_mount (VmctlStore *store, VmctlShare *share, const char *text, GError **error)
{
  const char *project = share->project;
  const char *colon = g_file_test (text, G_FILE_TEST_IS_DIR) ? NULL : strrchr (text, ':');
  g_autofree char *given =
      colon != NULL ? g_strndup (text, (gsize) (colon - text)) : g_strdup (text);
  g_autofree char *source =
      g_str_has_prefix (given, "~/") ? vmctl_path (g_get_home_dir (), given + 1) : g_strdup (given);
  g_autoptr (GError) failure = NULL;
  g_autofree char *host = vmctl_project_resolve (store, source, &failure);

  if (host == NULL)
    {
      g_set_error (
          error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
          "--mount: %.*s\nName a folder that the guest may read, as SOURCE or SOURCE:/DESTINATION.",
          (int) strcspn (failure->message, "\n"), failure->message);
      if (!g_file_test (source, G_FILE_TEST_EXISTS))
        vmctl_commas_explain ("--mount", text, error);
      return FALSE;
    }
  if (colon != NULL && colon[1] != '/')
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--mount: '%s' is no absolute path in the guest\nWrite SOURCE:/DESTINATION. "
                       "A mount is always read-only.",
                       colon + 1);
  if (colon != NULL && !check_destination (text, colon + 1, error))
    return FALSE;

  g_autofree char *destination = colon != NULL ? vmctl_commas_unescape (colon + 1) : NULL;
  g_autofree char *guest =
      colon != NULL ? g_canonicalize_filename (destination, "/") : g_strdup (host);
  g_autofree char *name = g_strdup_printf ("mount-%u", share->areas->len);

  if (g_str_equal (guest, "/") || g_strcmp0 (guest, project) == 0
      || vmctl_path_within (VMCTL_GUEST_VIEW, guest)
      || (project != NULL && vmctl_path_within (project, guest)))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--mount: %s would cover the project or the guest's system\nGive it another "
                       "place, as SOURCE:/DESTINATION.",
                       guest);
  if (project != NULL && vmctl_path_within (guest, project))
    {
      if (!check_mount_point (project, guest + strlen (project) + 1, "--mount", error))
        return FALSE;
      vmctl_strv_add (&share->mount_points, guest + strlen (project) + 1);
    }
  add_area (share, name, host, guest);
  return TRUE;
}

/* Adds the credential files that the guests of all kept sessions on this project wrote, and the
 * held files that they committed. */
static void
add_own_files (VmctlStore *store, VmctlShare *share)
{
  g_autofree char *sessions = vmctl_path (store->data, "sessions");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_OWN_FILES);
      g_autoptr (VmctlOwnFiles) own =
          access (path, F_OK) == 0 ? vmctl_value_load (&vmctl_own_files_type, path, NULL) : NULL;

      vmctl_share_mind_earlier_commits (share, dir);
      if (own != NULL && g_str_equal (own->project, share->project))
        VMCTL_FOREACH (VmctlOwnFile, file, own->files)
          if (share->own_files->len < MAX_OWN_FILES)
            g_ptr_array_add (share->own_files, vmctl_own_file_copy (file));
    }
}

/* The view can't follow a link from outside the project, such as one into a repository of dotfiles.
 */
static void
add_git_file (VmctlShare *share, const char *given, gboolean has_excludes)
{
  g_autofree char *path =
      g_str_has_prefix (given, "~/") ? vmctl_path (share->home, given + 1) : g_strdup (given);
  g_autofree char *real = g_path_is_absolute (path) ? realpath (path, NULL) : NULL;

  vmctl_strv_add (&share->git_files, real != NULL ? real : path);
  if (!has_excludes)
    return;
  g_free (share->excludes_file);
  share->excludes_file = g_strdup (real != NULL ? real : "");
}

/* Notes what the user's own git runs or obeys in every repository. */
static void
add_git_files (VmctlShare *share)
{
  g_autofree char *output =
      vmctl_run_for_output (VMCTL_ARGV ("git", "-C", "/", "config", "--includes", "--get-regexp",
                                        "^core\\.(hookspath|excludesfile|attributesfile)$", "."),
                            NULL);
  g_auto (GStrv) lines = g_strsplit (output != NULL ? output : "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    {
      const char *space = strchr (*line, ' ');

      if (space != NULL && g_str_has_prefix (*line, "core.hookspath "))
        {
          g_free (share->hooks_path);
          share->hooks_path = g_strdup (space + 1);
        }
      else if (space != NULL)
        add_git_file (share, space + 1, g_str_has_prefix (*line, "core.excludesfile "));
    }
  for (const char *const *name = VMCTL_ARGV ("config", "ignore", "attributes"); *name != NULL;
       name++)
    {
      g_autofree char *path = vmctl_path (g_get_user_config_dir (), "git", *name);

      add_git_file (share, path, share->excludes_file == NULL && g_str_equal (*name, "ignore"));
    }
  add_git_file (share, "~/.gitconfig", FALSE);
}

static gboolean
add_project (VmctlStore *store, VmctlShare *share, const VmctlSpec *spec, GError **error)
{
  g_autofree char *repository =
      vmctl_repository_find_outside (store, share->project, &share->unshared_repository);
  g_autoptr (VmctlRisks) risks = vmctl_risks_load (store, "project", error);

  if (risks == NULL)
    return FALSE;
  vmctl_risks_list_held (risks, share->hold_rules);
  add_area (share, VMCTL_AREA_PROJECT, share->project, share->project);
  if (repository != NULL)
    add_area (share, VMCTL_AREA_REPOSITORY, repository, repository);
  add_git_files (share);
  add_own_files (store, share);
  return add_private (share, spec, spec->recorded.cache, "--cache", &share->cache, error)
         && add_private (share, spec, spec->private, "--private", &share->private, error);
}

VmctlShare *
vmctl_share_from_spec (VmctlStore *store, const VmctlSpec *spec, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_new ();
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (error);

  share->mode = spec->recorded.share;
  share->project = share->mode != VMCTL_SHARE_NONE ? g_strdup (spec->recorded.project) : NULL;
  share->quota = spec->project_quota;
  share->home = g_strdup (g_get_home_dir ());
  share->nonce = vmctl_random_hex (8);
  add_patterns (&share->hide, spec, spec->hide, TRUE);
  add_patterns (&share->unhide, spec, spec->unhide, FALSE);
  add_patterns (&share->hold, spec, spec->hold, TRUE);
  add_patterns (&share->unhold, spec, spec->unhold, FALSE);
  share->keeps_packed_refs = spec->recorded.worktree != NULL;
  if (mandate == NULL || (share->project != NULL && !add_project (store, share, spec, error)))
    return NULL;
  for (GStrv mount = spec->mount; *mount != NULL; mount++)
    if (!add_mount (store, share, *mount, error))
      return NULL;
  if (!add_rules (store, mandate, share, error)
      || !vmctl_share_obey_mandate (share, store, mandate, error))
    return NULL;

  g_autoptr (GPtrArray) bound =
      share->project != NULL ? vmctl_toolchains_find (share, spec->workdir) : NULL;

  if (bound != NULL)
    vmctl_share_add_bound (share, spec, bound);
  vmctl_memory_add_area (store, spec, share);
  return g_steal_pointer (&share);
}
