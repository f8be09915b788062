test(
  'tensor maps, boxes and mbarriers',
  executable(
    'async_tests',
    files('mbarrier_test.cpp', 'tensor_box_test.cpp', 'tensor_map_test.cpp'),
    dependencies: [test_code, sim_exec],
  ),
  protocol: 'gtest',
)

test(
  'forgotten waits give wrong results',
  find_program('check_forgotten_waits.sh'),
  args: [
    tilecheck,
    executable('forgotten_waits', 'forgotten_waits.cu', include_directories: root_include),
  ],
)
