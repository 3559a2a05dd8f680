session_sources = files(
  'contained.c',
  'copy.c',
  'credentials.c',
  'dry-run.c',
  'guest-git.c',
  'input.c',
  'launch.c',
  'link.c',
  'log-reader.c',
  'login.c',
  'loosened.c',
<<<<<<< Updated upstream
  'npm-policy.c',
=======
  'note.c',
>>>>>>> Stashed changes
  'ports.c',
  'registries.c',
  'request.c',
  'required.c',
  'resume.c',
  'scope.c',
  'trace.c',
  'user-git.c',
  'warm.c',
)
ledger_sources = files(
  'supervisor/file-use.c',
  'supervisor/forwarding.c',
  'supervisor/ledger.c',
  'supervisor/net-use.c',
  'supervisor/talk-use.c',
)
session_helpers = {
  'supervisor': [
    ledger_sources + files(
      'supervisor/audit.c',
      'supervisor/caching.c',
      'supervisor/clients.c',
      'supervisor/clipboard.c',
      'supervisor/commands.c',
      'supervisor/console.c',
      'supervisor/drift.c',
      'supervisor/furnishing.c',
      'supervisor/keeping.c',
      'supervisor/login-report.c',
      'supervisor/main.c',
      'supervisor/prepared-vm.c',
      'supervisor/rehearsal.c',
      'supervisor/screen.c',
      'supervisor/sharing.c',
      'supervisor/traffic.c',
      'supervisor/watchdog.c',
    ),
    [],
  ],
  'pool': [files('pool/main.c'), []],
}
