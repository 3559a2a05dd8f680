evidence_sources = files(
  'activity.c',
  'amendments.c',
  'appliance.c',
  'behaviour.c',
  'cast.c',
  'containers.c',
  'content.c',
  'conversation/conversation.c',
  'conversation/effects.c',
  'disk.c',
  'feed.c',
  'html.c',
  'log.c',
  'replay.c',
  'report-activity.c',
  'report-changes.c',
  'report-conversation.c',
  'report-findings.c',
  'report.c',
  'risk-files.c',
  'risk-paths.c',
  'risk.c',
  'screenshots.c',
  'seal.c',
)
patch_sources = files('patch.c')
guestfs_sources = files('guestfs.c')
walk_sources = files(
  'reader/overlay.c',
  'reader/parts.c',
  'reader/samples.c',
  'reader/tree.c',
  'reader/walk.c',
)
reader_sources = walk_sources + patch_sources + files(
  'reader/accounts.c',
  'reader/apk.c',
  'reader/authorities.c',
  'reader/bundles.c',
  'reader/bytecode.c',
  'reader/describe.c',
  'reader/dpkg-runs.c',
  'reader/dpkg.c',
  'reader/ext4.c',
  'reader/judge.c',
  'reader/libraries.c',
  'reader/own-settings.c',
  'reader/packages.c',
  'reader/system.c',
  'reader/traits.c',
)
reader_deps = [deps['ext2fs'], deps['com_err'], deps['libgit2']]
evidence_helpers = {
  'disk': [
    reader_sources + guestfs_sources + files(
      'reader/ext4-engine.c',
      'reader/guestfs-engine.c',
      'reader/main.c',
      'reader/qcow2.c',
    ),
    reader_deps + [deps['libnbd'], deps['libguestfs']],
  ],
}
