cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if not cmocka.found()
  subdir_done()
endif

units = {
  'channel': [[], []],
  'cloud-config': [[], []],
  'env-file': [[], []],
  'host': [[], []],
  'mux': [[], []],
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
