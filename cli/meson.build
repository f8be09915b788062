fs = import('fs')
installed_bin = get_option('prefix') / get_option('bindir')
installed_libraries = get_option('prefix') / get_option('libdir') / 'tilecheck'

# The executable finds its other parts relative to itself, so a build or an installation can move.
cli_macros = {
  'TILECHECK_VERSION': meson.project_version(),
  'TILECHECK_CUDA_ROOT': cuda_root,
  'TILECHECK_BUILT_INCLUDE': fs.relative_to(
    meson.project_source_root() / 'sim/runtime/include',
    meson.current_build_dir(),
  ),
  'TILECHECK_BUILT_PROPERTIES_INCLUDE': fs.relative_to(
    meson.project_source_root() / 'properties/include',
    meson.current_build_dir(),
  ),
  'TILECHECK_BUILT_PROBES': fs.relative_to(
    meson.project_source_root() / 'calibration/probes',
    meson.current_build_dir(),
  ),
  'TILECHECK_INSTALLED_INCLUDE': fs.relative_to(
    get_option('prefix') / get_option('includedir'),
    installed_bin,
  ),
  'TILECHECK_INSTALLED_LIBRARIES': fs.relative_to(installed_libraries, installed_bin),
}
cli_arguments = []
foreach name, value : cli_macros
  cli_arguments += '-D@0@="@1@"'.format(name, value)
endforeach

# It is loaded into every process of a run, so it must not bring the C++ library along.
redirect = shared_module(
  'tilecheck_redirect',
  'redirect.cpp',
  include_directories: root_include,
  cpp_args: ['-fno-exceptions', unsanitized],
  link_args: unsanitized,
  install: true,
  install_dir: installed_libraries,
)

cli_dependencies = [
  dependency(
    'boost',
    modules: ['filesystem', 'json', 'program_options'],
    version: '>=1.81',
    include_type: 'system',
  ),
  dependency('dl'),
  fmt,
  threads,
  layouts,
  sim_check,
  sim_devices,
  sim_instrument,
  calibration,
  nightly,
  traces,
]
cli_library = static_library(
  'cli',
  'atomic_file.cpp',
  'campaign/campaign.cpp',
  'campaign/driver.cpp',
  'campaign/journal.cpp',
  'campaign/local.cpp',
  'campaign/problems.cpp',
  'campaign/result.cpp',
  'campaign/shard.cpp',
  'campaign/slurm.cpp',
  'campaign_command.cpp',
  'compare_command.cpp',
  'coverage.cpp',
  'calibrate_command.cpp',
  'doctor_command.cpp',
  'files.cpp',
  'finding_json.cpp',
  'finding_text.cpp',
  'installation.cpp',
  'json_report.cpp',
  'kernel_filter.cpp',
  'layout_command.cpp',
  'layout_view.cpp',
  'metric_names.cpp',
  'metrics_table.cpp',
  'mutants.cpp',
  'mutate_command.cpp',
  'nightly/bundle.cpp',
  'nightly/logs.cpp',
  'nightly/machine.cpp',
  'nightly/results.cpp',
  'nightly/runner.cpp',
  'nightly_command.cpp',
  'nvcc.cpp',
  'options.cpp',
  'probe_runner.cpp',
  'plan_case.cpp',
  'plan_command.cpp',
  'process.cpp',
  'profile_command.cpp',
  'profile_output.cpp',
  'progress.cpp',
  'record_command.cpp',
  'replay_command.cpp',
  'run_command.cpp',
  'sarif_report.cpp',
  'simulation.cpp',
  'site_text.cpp',
  'source_places.cpp',
  'text.cpp',
  'text_report.cpp',
  'trace_input.cpp',
  grid_picture,
  cpp_args: cli_arguments,
  dependencies: [plain_code, cli_dependencies],
)
cli = declare_dependency(link_with: cli_library, dependencies: cli_dependencies)

tilecheck = executable(
  'tilecheck',
  'main.cpp',
  cpp_args: cli_arguments,
  dependencies: [plain_code, cli],
  link_depends: [capture, layout_headers, redirect, stand_ins],
  install: true,
)
