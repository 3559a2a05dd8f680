custom_target(
  output: 'vmctl.1',
  command: [find_program('make-man'), cli],
  capture: true,
  build_by_default: get_option('b_sanitize') == 'none',
  install: get_option('b_sanitize') == 'none',
  install_dir: get_option('mandir') / 'man1',
)
foreach name : ['vmctl-mcp'] + (has_app ? ['vmctl-app'] : [])
  install_symlink(name + '.1', pointing_to: 'vmctl.1', install_dir: get_option('mandir') / 'man1')
endforeach

share = get_option('datadir')
install_data(
  'completion/vmctl.bash',
  rename: 'vmctl',
  install_dir: share / 'bash-completion/completions',
)
install_data('completion/_vmctl', install_dir: share / 'zsh/site-functions')
install_data('completion/vmctl.fish', install_dir: share / 'fish/vendor_completions.d')

installed_programs = '/{@0@/vmctl{,-app,-mcp},@1@/vmctl-{supervisor,pool}}'.format(
  (get_option('prefix') / get_option('bindir')).substring(1),
  helper_dir.substring(1),
)
configure_file(
  input: 'apparmor.in',
  output: apparmor_profile,
  configuration: {'name': apparmor_profile, 'programs': installed_programs},
  install_dir: data_dir / 'apparmor',
)
configure_file(
  input: 'apparmor.in',
  output: 'vmctl-uninstalled',
  configuration: {
    'name': 'vmctl-uninstalled',
    'programs': meson.project_build_root() / 'vmctl/vmctl{,-app,-mcp,-supervisor,-pool}',
  },
)
