test(
  'stream',
  executable('stream_tests', 'stream_test.cpp', dependencies: [test_code, sim_stream]),
  protocol: 'gtest',
)
