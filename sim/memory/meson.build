sim_memory = declare_dependency(
  dependencies: [sim_devices, sim_stream],
  link_with: static_library(
    'memory',
    'address_map.cpp',
    'banks.cpp',
    'coalescer.cpp',
    'hierarchy.cpp',
    'l2_cache.cpp',
    'metrics.cpp',
    'placement.cpp',
    'profiler.cpp',
    'replay.cpp',
    'resident_block.cpp',
    cpp_args: ['-U_GLIBCXX_ASSERTIONS', '-fvisibility=hidden'],
    dependencies: [sim_devices, sim_stream],
    pic: true,
  ),
)
