test(
  'memory',
  executable('memory_tests', 'parts_test.cpp', 'profiler_test.cpp', dependencies: [test_code, sim_memory]),
  protocol: 'gtest',
)

foreach name : ['mechanisms', 'mixtures', 'mechanisms_warm', 'held_out']
  executable(name, 'probes' / name + '.cu', include_directories: root_include)
endforeach
