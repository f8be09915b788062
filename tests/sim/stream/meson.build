test(
  'stream',
  executable('stream_tests', 'stream_test.cpp', dependencies: [sim_stream, gtest]),
  protocol: 'gtest',
)
