test(
  'check',
  executable('check_tests', 'check_test.cpp', dependencies: [test_code, sim_check]),
  protocol: 'gtest',
)
