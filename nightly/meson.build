# It is preloaded into every process of a run, so it must not choose their C++ library for them.
capture = shared_module(
  'tilecheck_capture',
  'capture/entry_points.cpp',
  'capture/kernels.cpp',
  'capture/launch_calls.cpp',
  'capture/memory_calls.cpp',
  'capture/mirrors.cpp',
  'capture/recorder.cpp',
  'capture/target.cpp',
  dependencies: [plain_code, cuda_headers, tilecheck_control],
  link_args: [
    '-static-libstdc++',
    '-Wl,--version-script=' + meson.current_source_dir() / 'capture/exports.map',
  ],
  link_depends: 'capture/exports.map',
  install: true,
  install_dir: get_option('libdir') / 'tilecheck',
)

nightly_dependencies = [toml, sim_check, traces]
nightly = declare_dependency(
  dependencies: nightly_dependencies,
  link_with: static_library(
    'nightly',
    'buffer_difference.cpp',
    'counters.cpp',
    'join.cpp',
    'json.cpp',
    'junit.cpp',
    'launches.cpp',
    'night.cpp',
    'outputs.cpp',
    'page.cpp',
    'suite.cpp',
    'trends.cpp',
    dependencies: [plain_code, nightly_dependencies],
  ),
)
