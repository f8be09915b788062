test(
  'memory',
  executable('memory_tests', 'parts_test.cpp', 'profiler_test.cpp', dependencies: [test_code, sim_memory]),
  protocol: 'gtest',
)
