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
    dependencies: [hot_code, sim_devices, sim_stream],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)
