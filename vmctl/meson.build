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
core_deps = public_deps + [deps['yaml-0.1'], deps['gnutls'], deps['libisofs-1'], deps['libidn2'], deps['libsecret-1'], deps['libseccomp']]
wire_sources = files('base/kept-wire.c', 'base/mux.c', 'base/wire.c')
patch_sources = files('base/patch.c')
terminal_parser_sources = files(
  'base/terminal-modes.c',
  'base/terminal-parser.c',
  'base/terminal-rules.c',
)
subdir('agent')
subdir('evidence')
subdir('net')
subdir('project')
subdir('session')

# Helpers link it statically, since a jail sees no file of vmctl's but the helper itself.
core = declare_dependency(
  link_with: static_library(
    'core',
    wire_sources,
    agent_sources,
    evidence_sources,
    net_sources,
    project_sources,
    session_sources,
    terminal_parser_sources,
    'base/apparmor.c',
    'base/commas.c',
    'base/crypto.c',
    'base/error.c',
    'base/fd.c',
    'base/files.c',
    'base/filter.c',
    'base/fingerprint.c',
    'base/glob.c',
    'base/jail.c',
    'base/json-check.c',
    'base/json-syntax.c',
    'base/json.c',
    'base/layer-digests.c',
    'base/layer.c',
    'base/lock.c',
    'base/log.c',
    'base/mask.c',
    'base/message.c',
    'base/program.c',
    'base/progress.c',
    'base/risk.c',
    'base/scratch.c',
    'base/seccomp.c',
    'base/settings.c',
    'base/store.c',
    'base/table.c',
    'base/text.c',
    'base/trace.c',
    'base/transcript.c',
    'base/units.c',
    'base/yaml.c',
    'eval/capture.c',
    'eval/eval.c',
    'keep/kept.c',
    'keep/pattern.c',
    'machine/channel.c',
    'machine/copy.c',
    'machine/machine.c',
    'template/bootstrap.c',
    'template/contents.c',
    'template/disk.c',
    'template/import.c',
    'template/mirror.c',
    'template/recipe.c',
    'template/template.c',
    'vm/accelerator.c',
    'vm/domain.c',
    'vm/host.c',
    'vm/vm.c',
    include_directories: includes,
    dependencies: core_deps,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: includes,
  dependencies: core_deps,
)

libvmctl = shared_library(
  'vmctl',
  'api/changes.c',
  'api/client.c',
  'api/display.c',
  'api/eval.c',
  'api/evidence.c',
  'api/images.c',
  'api/network.c',
  'api/options.c',
  'api/process.c',
  'api/secrets.c',
  'api/sessions.c',
  'api/terminal.c',
  'api/workflow.c',
  dependencies: core,
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'api/libvmctl.map',
  link_depends: 'api/libvmctl.map',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
headers = files(
  'include/vmctl/changes.h',
  'include/vmctl/client.h',
  'include/vmctl/display.h',
  'include/vmctl/eval.h',
  'include/vmctl/evidence-types.h',
  'include/vmctl/evidence.h',
  'include/vmctl/options.h',
  'include/vmctl/process.h',
  'include/vmctl/terminal-types.h',
  'include/vmctl/terminal.h',
  'include/vmctl/types.h',
  'include/vmctl/vmctl.h',
  'include/vmctl/workflow.h',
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
  gnome.generate_gir(
    libvmctl,
    sources: [headers, 'api/annotations.h'],
    namespace: 'Vmctl',
    nsversion: '1.0',
    includes: ['Gio-2.0', 'Json-1.0'],
    header: 'vmctl/vmctl.h',
    export_packages: 'vmctl',
    extra_args: ['--quiet', '--warn-all'],
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif

rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
terminal_sources = files('cli/terminal.c')
cli = executable(
  'vmctl',
  terminal_sources,
  'cli/agent-edit.c',
  'cli/agent.c',
  'cli/announcer.c',
  'cli/cli.c',
  'cli/complete.c',
  'cli/diff.c',
  'cli/disk.c',
  'cli/display.c',
  'cli/doctor.c',
  'cli/eval.c',
  'cli/evidence.c',
  'cli/file.c',
  'cli/image.c',
  'cli/log.c',
  'cli/login.c',
  'cli/main.c',
  'cli/network.c',
  'cli/outlet.c',
  'cli/output.c',
  'cli/programs.c',
  'cli/progress.c',
  'cli/project.c',
  'cli/prune.c',
  'cli/relay.c',
  'cli/replay.c',
  'cli/secret.c',
  'cli/session-run.c',
  'cli/session.c',
  'cli/settings.c',
  'cli/signals.c',
  'cli/template.c',
  'cli/undo.c',
  include_directories: includes,
  dependencies: public_deps,
  link_with: libvmctl,
  install: true,
  install_rpath: rpath,
)

mcp_sources = files(
  'mcp/catalog.c',
  'mcp/protocol.c',
  'mcp/schema.c',
  'mcp/sessions.c',
  'mcp/tools.c',
)
mcp = executable(
  'vmctl-mcp',
  mcp_sources,
  'mcp/http.c',
  'mcp/main.c',
  'mcp/stdio.c',
  gnome.compile_resources('mcp-resources', 'mcp/resources.xml', source_dir: 'mcp'),
  dependencies: [core, deps['libsoup-3.0']],
  link_with: libvmctl,
  install: true,
  install_rpath: rpath,
)

words_sources = files('app/words.c')
if has_app
  executable(
    'vmctl-app',
    words_sources,
    'app/conversation.c',
    'app/history.c',
    'app/job.c',
    'app/main.c',
    'app/prepare.c',
    'app/questions.c',
    'app/result.c',
    'app/running.c',
    'app/screen.c',
    'app/sign-in.c',
    'app/start.c',
    'app/viewer.c',
    'app/widgets.c',
    'app/window.c',
    gnome.compile_resources('app-resources', 'app/resources.xml', source_dir: 'app'),
    include_directories: includes,
    c_args: '-DLOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
    dependencies: [public_deps, app_deps],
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

walk_sources = files('evidence/reader/tree.c', 'evidence/reader/walk.c')
reader_sources = walk_sources + patch_sources + files(
  'evidence/reader/describe.c',
  'evidence/reader/ext4.c',
  'evidence/reader/packages.c',
  'evidence/reader/traits.c',
)
reader_deps = [deps['ext2fs'], deps['com_err'], deps['libgit2']]
shelf_sources = files('keep/shelf.c')
helpers = {
  'disk': [
    reader_sources + files(
      'evidence/guestfs.c',
      'evidence/reader/blocks.c',
      'evidence/reader/ext4-engine.c',
      'evidence/reader/guestfs-engine.c',
      'evidence/reader/main.c',
    ),
    reader_deps + [deps['libnbd'], deps['libguestfs']],
  ],
  'import': [
    files('evidence/guestfs.c', 'template/importer/main.c', 'template/importer/mounts.c'),
    deps['libguestfs'],
  ],
  'vm': [files('vm/libvirt.c', 'vm/main.c'), [deps['libvirt'], deps['libvirt-qemu']]],
  'keeper': [shelf_sources + files('keep/keeper-main.c'), []],
}
foreach name, helper : helpers + net_helpers + project_helpers + session_helpers
  executable(
    'vmctl-' + name,
    helper[0],
    dependencies: [core, helper[1]],
    install: true,
    install_dir: helper_dir,
  )
endforeach

# Static, so that it runs in any guest. Stripped, so that its digest, which snapshots depend on,
# changes only with its code.
executable(
  'vmctl-guest',
  wire_sources,
  'guest/command.c',
  'guest/confine.c',
  'guest/disks.c',
  'guest/exec-feed.c',
  'guest/files.c',
  'guest/hardware.c',
  'guest/identity.c',
  'guest/keep.c',
  'guest/limits.c',
  'guest/main.c',
  'guest/mounts.c',
  'guest/network.c',
  'guest/process.c',
  'guest/sysfs.c',
  'guest/udev.c',
  include_directories: includes,
  link_args: ['-static', '-s', '-Wl,--build-id=none'],
  build_by_default: get_option('b_sanitize') == 'none',
  install: get_option('b_sanitize') == 'none',
  install_dir: helper_dir,
)

# Static, since it runs inside libguestfs's appliance.
executable(
  'vmctl-disk-probe',
  walk_sources,
  'base/wire.c',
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
