test(
  'devices',
  executable(
    'devices_tests',
    'devices_test.cpp',
    cpp_args: [
      '-DH100_PROFILE="@0@"'.format(meson.project_source_root() / 'sim/devices/h100.toml'),
      '-DVERSION_1_PROFILE="@0@"'.format(meson.current_source_dir() / 'version_1.toml'),
    ],
    dependencies: [test_code, sim_devices],
  ),
  protocol: 'gtest',
)

# Each recording is what this program printed on that GPU.
device_properties = executable('properties', 'properties.cu')
foreach device : ['h100', 'h200']
  test(
    device + ' properties and occupancy',
    matches_gpu,
    args: [
      files('properties.@0@.txt'.format(device)),
      tilecheck,
      ['--device', device, '--', device_properties],
    ],
  )
endforeach
