test(
  'check',
  executable('check_tests', 'check_test.cpp', 'races_test.cpp', dependencies: [test_code, sim_races]),
  protocol: 'gtest',
)
