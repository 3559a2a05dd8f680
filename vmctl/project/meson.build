project_sources = files(
  'changes.c',
  'folder.c',
  'plan.c',
  'planner.c',
  'repository.c',
  'rules.c',
  'share.c',
  'stored-plan.c',
  'worktree.c',
)

# The rest needs libgit2 or libfuse, and runs only in jails.
journal_sources = files('git.c', 'journal/journal.c', 'journal/state.c')
view_sources = journal_sources + files('view/nodes.c', 'view/recorder.c', 'view/view.c')
project_helpers = {
  'share': [files('share-main.c'), deps['libseccomp']],
  'view': [
    view_sources + files(
      'view/change.c',
      'view/files.c',
      'view/guard.c',
      'view/lookup.c',
      'view/main.c',
      'view/names.c',
      'view/repositories.c',
      'view/vacancy.c',
      'view/watcher.c',
    ),
    [deps['fuse3'], deps['libgit2']],
  ],
  'journal': [
    journal_sources + patch_sources + files(
      'journal/copy.c',
      'journal/diff.c',
      'journal/history.c',
      'journal/main.c',
      'journal/plan.c',
      'journal/restore.c',
    ),
    deps['libgit2'],
  ],
}
