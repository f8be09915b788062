# The interpreter that runs Meson: that of .tools/, or of pip's build environment.
interpreter = import('python').find_installation(pure: false)
nanobind_root = fs.parent(
  run_command(interpreter, '-m', 'nanobind', '--include_dir', check: true).stdout().strip(),
)
nanobind_headers = declare_dependency(
  compile_args: [
    ['-isystem', nanobind_root / 'include'],
    ['-isystem', nanobind_root / 'ext/robin_map/include'],
    '-fno-strict-aliasing',
  ],
  dependencies: interpreter.dependency(include_type: 'system'),
)
nanobind = declare_dependency(
  dependencies: nanobind_headers,
  link_with: static_library(
    'nanobind',
    nanobind_root / 'src/nb_combined.cpp',
    cpp_args: ['-O1', '-w'],
    dependencies: nanobind_headers,
    pic: true,
  ),
)

# A wheel holds a whole installation of tilecheck, in this folder of the package.
home = '_installation'
if get_option('wheel')
  parts = {
    'COMMAND': home / get_option('bindir') / 'tilecheck',
    'STAND_INS': home / get_option('libdir') / 'tilecheck',
    'REDIRECT': home / get_option('libdir') / 'tilecheck/libtilecheck_redirect.so',
  }
else
  parts = {
    'COMMAND': '../../cli/tilecheck',
    'STAND_INS': '../../sim/runtime',
    'REDIRECT': '../../cli/libtilecheck_redirect.so',
  }
endif
native_arguments = ['-DTILECHECK_VERSION="@0@"'.format(meson.project_version())]
foreach name, path : parts
  native_arguments += '-DTILECHECK_@0@="@1@"'.format(name, path)
endforeach

native_sources = files(
  'native/kernels.cpp',
  'native/memory.cpp',
  'native/module.cpp',
  'native/runs.cpp',
)
operators_source = files('native/operators.cpp')
extension = {
  'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'native/exports.map',
  'link_depends': files('native/exports.map'),
  'link_with': libdevice,
  'link_language': 'cpp',
  'install': get_option('wheel'),
  'install_rpath': '$ORIGIN' / parts['STAND_INS'],
  'install_tag': 'python-runtime',
  'subdir': 'tilecheck',
}
copy_installation = files('copy_installation.py')
in_build = files('in_build.py.in')
subdir('tilecheck')
