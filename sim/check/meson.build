boost_json = dependency('boost', modules: ['json'], version: '>=1.81', include_type: 'system')
toml = dependency('tomlplusplus', include_type: 'system')

sim_check = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'check',
    'finding.cpp',
    'kernel_names.cpp',
    'record.cpp',
    'report.cpp',
    'reporter.cpp',
    'settings.cpp',
    'strays.cpp',
    'toml_file.cpp',
    'waivers.cpp',
    'watches.cpp',
    dependencies: [plain_code, sim_events, boost_json, toml],
    pic: true,
  ),
)

subdir('races')
