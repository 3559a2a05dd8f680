cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if not cmocka.found()
  subdir_done()
endif

model_lists = custom_target(
  output: ['model-headers.h', 'model-types.h'],
  command: [files('unit/list-model'), meson.project_source_root() / 'vmctl/model', '@OUTPUT@'],
  build_always_stale: true,
)

units = {
  'acp': [[], []],
  'channel': [[], []],
  'cloud-config': [[], []],
  'config': [[], []],
  'copies': [[], []],
  'credentials': [swap_sources, []],
  'env-file': [[], []],
  'evidence': [[], []],
  'filter': [[], []],
  'glob': [[], []],
  'host': [[], []],
  'input': [[], []],
  'inspector': [inspector_sources, deps['libsoup-3.0']],
  'json': [[], []],
  'keep': [shelf_sources, []],
  'login': [[], []],
  'mask': [[], []],
  'model': [model_lists, []],
  'mux': [[], []],
  'npm': [[], []],
  'patch': [patch_sources, deps['libgit2']],
  'policy': [[], []],
  'risk': [[], []],
  'registries': [[], []],
  'report': [[], []],
  'requests': [[], []],
  'seal': [[], []],
  'secrets': [swap_sources, []],
  'sessions': [[], []],
  'settings': [[], []],
  'store': [[], []],
  'terminal': [terminal_sources, []],
  'terminal-parser': [[], []],
  'text': [[], []],
  'view': [view_sources, [deps['fuse3'], deps['libgit2']]],
  'words': [words_sources, []],
}
foreach name, extra : units
  test(
    name,
    executable(
      'test-' + name,
      'unit' / name + '.c',
      extra[0],
      dependencies: [core, cmocka, extra[1]],
    ),
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'G_DEBUG': 'fatal-warnings', 'G_SLICE': 'always-malloc'},
    protocol: 'tap',
    timeout: 120,
  )
endforeach

# This one knows only the public API.
test(
  'async',
  executable(
    'test-async',
    'unit/async.c',
    c_args: '-DRELEASED_STATE="@0@"'.format(meson.current_source_dir() / 'releases/0.1.0.tar.gz'),
    include_directories: includes,
    dependencies: [public_deps, cmocka],
    link_with: libvmctl,
  ),
  env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'G_DEBUG': 'fatal-warnings', 'G_SLICE': 'always-malloc'},
  protocol: 'tap',
)

executable('peer-vm', 'support/peer-vm.c', dependencies: core)
executable(
  'filter-terminal',
  'support/filter-terminal.c',
  include_directories: includes,
  dependencies: public_deps,
  link_with: libvmctl,
)
# The tests build these two against an installed library. Here they get the warnings and the linter.
foreach source : ['../examples/hello.c', 'support/many-sessions.c']
  executable(
    import('fs').stem(source),
    source,
    include_directories: includes,
    dependencies: public_deps,
    link_with: libvmctl,
  )
endforeach
executable('list-options', 'support/list-options.c', dependencies: model)
executable('mount-view', 'support/mount-view.c', '../vmctl/guest/mirror.c', ledger_sources, dependencies: core)
executable(
  'show-summary',
  'support/show-summary.c',
  command_line_sources,
  summary_sources,
  terminal_sources,
  dependencies: model,
  link_with: libvmctl,
)
executable('lone-gateway', 'support/lone-gateway.c', dependencies: core)

# Each starts from its files in fuzz/corpus/, and adds to a folder in the build's.
if cc.get_id() == 'clang'
  fuzzers = {
    'acp': [acp_proxy_sources, []],
    'cast': [files('../vmctl/evidence/cast.c', '../vmctl/evidence/html.c'), []],
    'definition': [[], []],
    'dns': [packet_sources + records_sources, resolv],
    'feed': [files('../vmctl/evidence/feed.c'), []],
    'flags': [[], []],
    'git': [files('../vmctl/project/git/cleaning.c', '../vmctl/project/git/config.c'), []],
    'host-files': [[], []],
    'http': [http_sources + swap_sources, http_deps],
    'index': [files('../vmctl/project/git/index.c'), []],
    'input': [[], []],
    'inspector': [inspector_sources, deps['libsoup-3.0']],
    'journal': [journal_sources, deps['libgit2']],
    'kept': [[], []],
    'message': [[], []],
    'packet': [packet_sources, []],
    'reader': [reader_sources, reader_deps],
    'request': [[], []],
    'swap': [swap_sources, []],
    'talk': [talk_sources + swap_sources, talk_deps],
    'terminal': [terminal_parser_sources, []],
    'token-file': [files('../vmctl/project/mixed/token-file.c'), []],
    'trust': [files('../vmctl/guest/trust/java-store.c', '../vmctl/guest/trust/oci-config.c'), []],
    'wire': [[], []],
  }
  foreach name, extra : fuzzers
    found = meson.current_build_dir() / 'corpus' / name
    run_command('mkdir', '-p', found, check: true)
    test(
      'fuzz-' + name,
      executable(
        'fuzz-' + name,
        'fuzz' / name + '.c',
        extra[0],
        c_args: '-fsanitize=fuzzer',
        link_args: '-fsanitize=fuzzer',
        dependencies: [core, extra[1]],
      ),
      args: [
        '-seed=1',
        '-runs=100000',
        '-max_total_time=5',
        '-timeout=20',
        # Its usual status, 77, means "skipped" to Meson.
        '-error_exitcode=1',
        '-dict=' + meson.current_source_dir() / 'fuzz/words.dict',
        found,
        meson.current_source_dir() / 'fuzz/corpus' / name,
      ],
      env: {'G_DEBUG': 'fatal-warnings', 'G_SLICE': 'always-malloc'},
      timeout: 600,
    )
  endforeach
endif
