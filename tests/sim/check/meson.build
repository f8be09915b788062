test(
  'check',
  executable('check_tests', 'check_test.cpp', dependencies: [sim_check, gtest]),
  protocol: 'gtest',
)
