exec_tests = files(
  'device_memory_test.cpp',
  'events_test.cpp',
  'faults_test.cpp',
  'fuse_multiply_add_test.cpp',
  'hangs_test.cpp',
  'scheduling_test.cpp',
  'tensor_test.cpp',
  'undefined_test.cpp',
)
test(
  'executor',
  executable('exec_tests', exec_tests, dependencies: [test_code, sim_exec]),
  protocol: 'gtest',
)

subdir('async')
