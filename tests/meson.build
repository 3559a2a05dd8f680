cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if not cmocka.found()
  subdir_done()
endif

units = {
  'channel': [[], []],
  'cloud-config': [[], []],
  'env-file': [[], []],
  'glob': [[], []],
  'host': [[], []],
  'inspector': [inspector_sources, http_parser],
  'keep': [shelf_sources, []],
  'mux': [[], []],
  'policy': [[], []],
  'secrets': [swap_sources, []],
  'sessions': [[], []],
  'settings': [[], []],
  'store': [[], []],
  'terminal': [terminal_sources, []],
  'text': [[], []],
  'view': [view_sources, deps['fuse3']],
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

executable('cold-boot', 'support/cold-boot.c', dependencies: core)

# These compile their parsers anew, so that libFuzzer sees into them.
if cc.get_id() == 'clang'
  fuzzers = {
    'dns': [packet_sources, []],
    'inspector': [inspector_sources, http_parser],
    'kept': [wire_sources + files('../vmctl/keep/pattern.c'), []],
    'packet': [packet_sources, []],
    'swap': [swap_sources, []],
    'terminal': [terminal_sources, []],
    'wire': [wire_sources, []],
  }
  foreach name, extra : fuzzers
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
      args: ['-seed=1', '-runs=300000', '-dict=' + meson.current_source_dir() / 'fuzz/words.dict'],
      env: {'G_DEBUG': 'fatal-warnings', 'G_SLICE': 'always-malloc'},
      timeout: 600,
    )
  endforeach
endif
