/* What the user is told of each refusal: why, and the way out. */
#include "model/refusal.h"

#include "base/text.h"

/* Marks a text for translation. Only the app translates. */
#define N_(text) text

#define MAX_NAMED 5

static const VmctlRefusalWords sentences[VMCTL_N_REFUSALS] = {
  [VMCTL_REFUSAL_NONE] = { N_ ("refused"), N_ ("the log has more") },
  [VMCTL_REFUSAL_HIDDEN] = {
      N_ ("the guest asked for hidden files"),
      N_ ("--unhide {} shows that file"),
  },
  [VMCTL_REFUSAL_READ_ONLY] = {
      N_ ("refused changes, since the project is shared read-only"),
      N_ ("--share review lets the guest change a copy, and --share live the project"),
  },
  [VMCTL_REFUSAL_READ_ONLY_MOUNT] = {
      N_ ("refused changes, since a --mount is read-only"),
      N_ ("have the guest work on a copy, or share that folder with --project"),
  },
  [VMCTL_REFUSAL_MOUNT_POINT] = {
      N_ ("refused to move or replace a folder that is, or leads to, a private, cached or mounted "
          "one"),
      N_ ("empty it instead, or start without that --private, --cache or --mount"),
  },
  [VMCTL_REFUSAL_MOVES_HIDDEN] = {
      N_ ("refused to move a folder whole, since a hidden file would move with it"),
      N_ ("move the folder on the host, or start with --unhide {}"),
  },
  [VMCTL_REFUSAL_LINKS_SECRET] = {
      N_ ("refused a hard link to or from a secret file's name, since it would show what you later "
          "put there"),
      N_ ("copy the file instead, or --unhide the secret file's name"),
  },
  [VMCTL_REFUSAL_DEVICE] = {
      N_ ("refused to make a device node, since it would be one on the host too"),
      N_ ("make it outside the project, or in a --private folder"),
  },
  [VMCTL_REFUSAL_LISTS_HIDDEN] = {
      N_ ("refused a git index that can't be checked or lists a hidden file, since later sessions "
          "would show that file"),
      N_ ("add the file to git on the host, or --unhide it"),
  },
  [VMCTL_REFUSAL_GIT_FILE] = {
      N_ ("refused a .git file above hidden files, since its repository could expose them"),
      N_ ("use a folder with no secret in it, or --unhide those files"),
  },
  [VMCTL_REFUSAL_PACKED_REFS] = {
      N_ ("refused to rewrite git's packed refs, since other worktrees' branches are among them"),
      N_ ("delete branches and run `git gc` on the host, or start in the main checkout"),
  },
  [VMCTL_REFUSAL_SPARSE_CHECKOUT] = {
      N_ ("refused a sparse checkout, since the host's git would overlook the files that it leaves "
          "out"),
      N_ ("run `git sparse-checkout` on the host, or in a clone outside the project"),
  },
  [VMCTL_REFUSAL_MISLEADS_GIT] = {
      N_ ("refused an index or object that would make the host's git lie about your files or "
          "history"),
      N_ ("if you want that, run the git command on the host"),
  },
  [VMCTL_REFUSAL_DATABASE_BUSY] = {
      N_ ("host and guest opened a database or locked file at once, so one was kept out as long "
          "as the other had it"),
      N_ ("close it on one side, or keep the guest's in a --private folder"),
  },
  [VMCTL_REFUSAL_MOVED_BY_HOST] = {
      N_ ("refused to change an open file that the host has moved, since that could not be undone"),
      N_ ("have the guest open it again under its new name"),
  },
  [VMCTL_REFUSAL_TEMPORARY] = {
      N_ ("refused a name that vmctl keeps for its own temporary files"),
      N_ ("use another name, and if such a file was left behind, remove it on the host"),
  },
  [VMCTL_REFUSAL_UNSAVED] = {
      N_ ("refused changes that could not have been undone, since the journal lacked room or "
          "access to save the old version"),
      N_ ("free some space, as with `vmctl prune`, and check that you can read the file"),
  },
  [VMCTL_REFUSAL_QUOTA] = {
      N_ ("refused writes, since the project has grown by its quota"),
      N_ ("--project-quota raises it"),
  },
  [VMCTL_REFUSAL_NOT_A_NOTE] = {
      N_ ("refused a link, a special file, a repository or a very long path in the agent's memory"),
      N_ ("it takes only plain files and folders"),
  },
  [VMCTL_REFUSAL_MEMORY_FULL] = {
      N_ ("refused writes, since the agent's memory has reached 8M"),
      N_ ("`vmctl agent memory` shows it, and clears it with --clear"),
  },
};

VmctlRefusalWords
vmctl_refusal_words (VmctlRefusal reason)
{
  return sentences[reason];
}

char *
vmctl_refused_describe (const VmctlRefused *refused, VmctlRefusalWords words)
{
  const char *named[MAX_NAMED + 1] = { NULL };
  guint count = MIN (g_strv_length (refused->paths), MAX_NAMED);

  for (guint i = 0; i < count; i++)
    named[i] = refused->paths[i];

  g_autofree char *paths = vmctl_text_join_words (named);
  g_autofree char *first = g_shell_quote (count > 0 ? named[0] : "");
  g_autofree char *more =
      refused->count > count ? g_strdup_printf (" (+%u)", refused->count - count) : g_strdup ("");
  g_autoptr (GString) way_out = g_string_new (words.way_out);

  g_string_replace (way_out, "{}", first, 1);
  return g_strdup_printf ("%s: %s%s; %s", words.why, paths, more, way_out->str);
}
