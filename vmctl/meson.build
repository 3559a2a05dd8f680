# Every program is built in this one folder, where the library finds them before it is installed.

source_from_build = run_command(
  'realpath',
  '--relative-to',
  meson.current_build_dir(),
  meson.project_source_root(),
  check: true,
)
config = configuration_data()
config.set_quoted('VMCTL_VERSION', meson.project_version())
config.set_quoted('VMCTL_DATA_DIR', data_dir)
config.set_quoted('VMCTL_HELPER_DIR', helper_dir)
config.set_quoted('VMCTL_SOURCE_FROM_BUILD', source_from_build.stdout().strip())
config.set_quoted('VMCTL_LIBVIRT_DIR', deps['libvirt'].get_variable('libdir'))
config.set_quoted('VMCTL_APPARMOR_PROFILE', apparmor_profile)
configure_file(output: 'config.h', configuration: config)

includes = include_directories('.', 'include')
public_deps = [deps['gio-unix-2.0'], deps['json-glib-1.0']]
model_deps = public_deps + [deps['jansson'], deps['yaml-0.1'], deps['gnutls']]
core_deps = model_deps + [deps['libisofs-1'], deps['libidn2'], deps['libsecret-1'], deps['libseccomp']]
subdir('guest/config')
subdir('base')
subdir('model')
subdir('ipc')
subdir('sandbox')
subdir('terminal')
subdir('store')
subdir('settings')
subdir('redact')
subdir('evidence')
subdir('project')
subdir('net')
subdir('keep')
subdir('vm')
subdir('machine')
subdir('template')
subdir('container')
subdir('agent')
subdir('init')
subdir('history')
subdir('session')
subdir('ssh')
subdir('acp')
subdir('checks')
subdir('eval')
subdir('include/vmctl')
subdir('api')
subdir('cli')
subdir('mcp')
subdir('app')

# The command and the app link this too, to read the library's results back into their types.
model_library = static_library(
  'model',
  base_sources,
  model_sources,
  include_directories: includes,
  dependencies: model_deps,
  gnu_symbol_visibility: 'hidden',
)
model = declare_dependency(link_with: model_library, include_directories: includes, dependencies: model_deps)

# Helpers link it statically, since a jail sees no file of vmctl's but the helper itself.
core = declare_dependency(
  link_with: static_library(
    'core',
    config_sources,
    ipc_sources,
    sandbox_sources,
    terminal_parser_sources,
    store_sources,
    settings_sources,
    redact_sources,
    evidence_sources,
    project_sources,
    net_sources,
    keep_sources,
    vm_sources,
    machine_sources,
    template_sources,
    container_sources,
    agent_sources,
    init_sources,
    history_sources,
    session_sources,
    ssh_sources,
    acp_sources,
    checks_sources,
    eval_sources,
    include_directories: includes,
    dependencies: core_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: includes,
  dependencies: [model, core_deps],
)

libvmctl = shared_library(
  'vmctl',
  api_sources,
  async_source,
  dependencies: core,
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'api/libvmctl.map',
  link_depends: 'api/libvmctl.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers(headers, subdir: 'vmctl')
import('pkgconfig').generate(
  name: 'vmctl',
  description: 'Runs a command in a clean virtual machine that sees one folder',
  libraries: ['-L${libdir}', '-lvmctl'],
  requires: ['gio-2.0', 'json-glib-1.0'],
)

# The scanner runs the library, which it can't with a sanitizer in it.
scanner = find_program('g-ir-scanner', required: get_option('introspection'))
if scanner.found() and get_option('b_sanitize') == 'none'
  gir = gnome.generate_gir(
    libvmctl,
    sources: headers,
    namespace: 'Vmctl',
    nsversion: '1.0',
    includes: ['Gio-2.0', 'Json-1.0'],
    header: 'vmctl/vmctl.h',
    export_packages: 'vmctl',
    extra_args: ['--quiet', '--warn-all'],
    fatal_warnings: get_option('werror'),
    install: true,
  )
  docgen = find_program('gi-docgen', required: get_option('reference'))
  if docgen.found()
    custom_target(
      input: [gir[0], 'api/reference.toml'],
      output: 'libvmctl-reference',
      command: [
        [docgen, 'generate', '--quiet', get_option('werror') ? '--fatal-warnings' : []],
        ['--no-namespace-dir', '--output-dir=@OUTPUT@', '--config=@INPUT1@', '@INPUT0@'],
      ],
      install: true,
      install_dir: get_option('datadir') / 'doc',
    )
  endif
endif

rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
cli = executable(
  'vmctl',
  terminal_sources,
  cli_sources,
  dependencies: model,
  link_with: libvmctl,
  install: true,
  install_rpath: rpath,
)

mcp = executable(
  'vmctl-mcp',
  mcp_sources,
  dependencies: [core, deps['libsoup-3.0']],
  link_with: libvmctl,
  install: true,
  install_rpath: rpath,
)

if has_app
  executable(
    'vmctl-app',
    words_sources,
    app_sources,
    gnome.compile_resources('app-resources', 'app/resources.xml', source_dir: 'app'),
    c_args: '-DLOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
    dependencies: [model, app_deps],
    link_with: libvmctl,
    install: true,
    install_rpath: rpath,
  )
  install_data('app/vmctl.svg', install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
  configure_file(
    input: 'app/vmctl-app.desktop.in',
    output: 'vmctl-app.desktop',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: get_option('datadir') / 'applications',
  )
endif

helpers = evidence_helpers + keep_helpers + template_helpers + vm_helpers
foreach name, helper : helpers + net_helpers + project_helpers + session_helpers
  executable(
    'vmctl-' + name,
    helper[0],
    dependencies: [core, helper[1]],
    install: true,
    install_dir: helper_dir,
  )
endforeach

# It is loaded into virtiofsd, which has no sanitizer's runtime.
shared_module(
  'vmctl-virtiofsd-fix',
  'project/virtiofsd-fix.c',
  name_prefix: '',
  override_options: 'b_sanitize=none',
  install: true,
  install_dir: helper_dir,
)

# Static, so that it runs in any guest. Stripped, so that its digest, which snapshots depend on,
# changes only with its code.
executable(
  'vmctl-guest',
  wire_sources,
  config_sources,
  'guest/command.c',
  'guest/confine.c',
  'guest/disks.c',
  'guest/exec-feed.c',
  'guest/files.c',
  'guest/hardware.c',
  'guest/identity.c',
  'guest/inside.c',
  'guest/keep.c',
  'guest/limits.c',
  'guest/main.c',
  'guest/mirror.c',
  'guest/mounts.c',
  'guest/network.c',
  'guest/process.c',
  'guest/sysfs.c',
  'guest/trust/container.c',
  'guest/trust/java-store.c',
  'guest/trust/oci-config.c',
  'guest/trust/runtime.c',
  'guest/trust/stores.c',
  'guest/trust/system.c',
  'guest/udev.c',
  include_directories: includes,
  link_args: ['-static', '-s', '-Wl,--build-id=none'],
  build_by_default: get_option('b_sanitize') == 'none',
  install: get_option('b_sanitize') == 'none',
  install_dir: helper_dir,
)

# It is loaded into a guest's sshd. Stripped, as vmctl-guest is.
shared_module(
  'vmctl-sshd',
  'ssh/in-guest.c',
  name_prefix: '',
  link_args: ['-s', '-Wl,--build-id=none'],
  override_options: 'b_sanitize=none',
  install: true,
  install_dir: helper_dir,
)

# Static, since it runs inside libguestfs's appliance.
executable(
  'vmctl-disk-probe',
  walk_sources,
  'ipc/wire.c',
  'evidence/reader/probe.c',
  include_directories: includes,
  link_args: ['-static', '-s'],
  build_by_default: get_option('b_sanitize') == 'none',
  install: get_option('b_sanitize') == 'none',
  install_dir: helper_dir,
)

foreach script : ['vmctl-mkroot', 'vmctl-fitroot', 'importer/vmctl-adoptroot']
  configure_file(
    input: 'template' / script,
    output: '@PLAINNAME@',
    copy: true,
    install_dir: helper_dir,
  )
endforeach
