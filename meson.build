project(
  'vmctl',
  'c',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DFUSE_USE_VERSION=35',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-fstack-protector-strong',
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
    # Callbacks have fixed parameters, and tables leave their optional columns out.
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

# So that the fuzzers see into the library.
if cc.get_id() == 'clang' and get_option('b_sanitize') != 'none'
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

deps = {}
foreach name : [
  'gio-unix-2.0',
  'json-glib-1.0',
  'jansson',
  'yaml-0.1',
  'gnutls',
  'libisofs-1',
  'libvirt',
  'libvirt-qemu',
  'fuse3',
  'libseccomp',
  'libidn2',
  'slirp',
  'libsecret-1',
  'libsoup-3.0',
  'libnghttp2',
  'libbrotlidec',
  'libzstd',
  'libguestfs',
  'ext2fs',
  'com_err',
  'libnbd',
  'libgit2',
]
  deps += {name: dependency(name, include_type: 'system')}
endforeach
resolv = cc.find_library('resolv', has_headers: 'resolv.h')

app_deps = []
has_app = true
foreach name : ['gtk+-3.0', 'gtk-vnc-2.0', 'vte-2.91']
  app_deps += dependency(name, required: get_option('app'), include_type: 'system')
  has_app = has_app and app_deps[-1].found()
endforeach

data_dir = get_option('prefix') / get_option('datadir') / 'vmctl'
helper_dir = get_option('prefix') / get_option('libexecdir') / 'vmctl'
# So that a package and a user's own copy can both have theirs loaded.
apparmor_profile = get_option('prefix') == '/usr' ? 'vmctl' : 'vmctl' + get_option('prefix').underscorify()

install_subdir('templates', install_dir: data_dir)
install_subdir('share', install_dir: data_dir)
install_subdir('cloud-init', install_dir: data_dir)
install_subdir('docs', install_dir: get_option('datadir') / 'doc/vmctl')
install_subdir('examples', install_dir: get_option('datadir') / 'doc/vmctl')

subdir('vmctl')
subdir('packaging')
subdir('tests')
if has_app
  subdir('po')
endif
