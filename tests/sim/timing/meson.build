test(
  'timing',
  executable(
    'timing_tests',
    'calibration_test.cpp',
    'timing_test.cpp',
    dependencies: [test_code, calibration, sim_exec, traces],
  ),
  protocol: 'gtest',
)
