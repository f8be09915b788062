# The built-in profiles are compiled in, so that a program needs no files beside the libraries.
built_in_profiles = []
foreach name : ['h100', 'h200', 'npu']
  install_data(name + '.toml', install_dir: get_option('datadir') / 'tilecheck/devices')
  text = import('fs').read(name + '.toml')
  built_in_profiles += 'BuiltIn{"@0@", R"toml(@1@)toml"}'.format(name, text)
endforeach
configure_file(
  input: 'built_in.inc.in',
  output: 'built_in.inc',
  configuration: {'PROFILES': ',\n'.join(built_in_profiles)},
)

sim_devices = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'devices',
    'occupancy.cpp',
    'profile.cpp',
    'table_reader.cpp',
    'timing.cpp',
    include_directories: root_include,
    dependencies: [plain_code, dependency('tomlplusplus', include_type: 'system')],
    pic: true,
  ),
)
