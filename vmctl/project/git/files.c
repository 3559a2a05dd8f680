/* What each of git's own files is for, and which folders really are repositories. */
#include "project/git/files.h"

#include "base/files.h"
#include "project/layout.h"
#include "project/rules.h"

#include <fnmatch.h>

#define WORKTREES "worktrees/"

/* The first that matches counts. A "*" matches a "/" too. */
static const struct
{
  VmctlGitKind kind;
  const char *patterns[16]; /* The rest are NULL. */
} kinds[] = {
  { VMCTL_GIT_LOCK,
    { "*.lock", "packed-refs.new", "index.*", "next-index-*", "sharedindex_*", "shallow_*",
      "gc.pid", "objects/*tmp_*", "objects/pack/.tmp-*", "reftable/*.temp*", "reftable/tmp_*",
      "info/refs_*" } },
  { VMCTL_GIT_REFS,
    { "HEAD", "packed-refs", "refs", "refs/*", "reftable", "reftable/*", "logs/refs/stash" } },
  { VMCTL_GIT_INDEX, { "index", "sharedindex.*" } },
  { VMCTL_GIT_OBJECT,
    { "objects", "objects/[0-9a-f][0-9a-f]",
      "objects/[0-9a-f][0-9a-f]/[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*", "objects/pack",
      "objects/pack/pack-*", "objects/pack/loose-*", "lfs", "lfs/objects", "lfs/objects/*" } },
  { VMCTL_GIT_LOG, { "logs", "logs/*" } },
  { VMCTL_GIT_SETUP,
    { "config", "config.worktree", "description", "shallow", "commondir", "gitdir",
      "hooks/*.sample", "info/exclude", "info/sparse-checkout", "objects/info/*alternates" } },
  { VMCTL_GIT_CACHE,
    { "objects/info/*", "objects/pack/multi-pack-index*", "info/refs", "gc.log", "lfs/*" } },
  { VMCTL_GIT_PROGRESS,
    { "[A-Z]*_HEAD", "[A-Z]*MSG", "MERGE_*", "AUTO_MERGE", "BISECT_*", "NOTES_MERGE_*",
      "EDIT_DESCRIPTION", "ADD_EDIT.patch", "addp-hunk-edit.diff", "rebase-apply*", "rebase-merge*",
      "sequencer*", "rr-cache*" } },
};

gsize
vmctl_git_checkout_length (const char *inside)
{
  const char *end =
      g_str_has_prefix (inside, WORKTREES) ? strchr (inside + strlen (WORKTREES), '/') : NULL;

  return end != NULL ? (gsize) (end + 1 - inside) : 0;
}

VmctlGitKind
vmctl_git_kind (const char *inside)
{
  inside += vmctl_git_checkout_length (inside);
  /* A submodule's folder is a repository of its own. */
  for (gsize i = 0; i < G_N_ELEMENTS (kinds) && !g_str_has_prefix (inside, "modules/"); i++)
    for (const char *const *pattern = kinds[i].patterns; *pattern != NULL; pattern++)
      if (fnmatch (*pattern, inside, 0) == 0)
        return kinds[i].kind;
  return VMCTL_GIT_FOREIGN;
}

gboolean
vmctl_git_is_named_so (const char *path)
{
  return vmctl_path_within (path, VMCTL_AREA_REPOSITORY) || strstr (path, ".git/") != NULL
         || g_str_has_suffix (path, ".git");
}

static guint32
mode_of (VmctlJournal *journal, int root, const char *folder, const char *name, gboolean at_first)
{
  g_autofree char *path = vmctl_path (folder, name);
  const VmctlEntry *entry = vmctl_journal_find (journal, path);
  VmctlState now;

  if (entry != NULL)
    return at_first ? entry->first->stored.before.mode : entry->stored.after.mode;
  vmctl_state_read (root, path, &now);
  return now.mode;
}

static gboolean
has_the_parts (VmctlJournal *journal, int root, const char *folder, gboolean at_first)
{
  return S_ISREG (mode_of (journal, root, folder, "HEAD", at_first))
         && S_ISDIR (mode_of (journal, root, folder, "objects", at_first))
         && S_ISDIR (mode_of (journal, root, folder, "refs", at_first));
}

VmctlGitOrigin
vmctl_git_origin (VmctlJournal *journal, int root, const char *folder)
{
  const VmctlEntry *entry = vmctl_journal_find (journal, folder);

  if (entry != NULL && !S_ISDIR (entry->first->stored.before.mode))
    return has_the_parts (journal, root, folder, FALSE) ? VMCTL_GIT_MADE : VMCTL_GIT_NO_REPOSITORY;
  return has_the_parts (journal, root, folder, TRUE) ? VMCTL_GIT_FOUND : VMCTL_GIT_NO_REPOSITORY;
}
