# Debian builds SystemC as C++17, and it checks that its users agree.
systemc = declare_dependency(
  compile_args: '-DSC_CPLUSPLUS=201703L',
  dependencies: dependency('systemc', version: '>=2.3', include_type: 'system'),
)

# Its headers are slow to compile, so one source includes them.
sim_timing = declare_dependency(
  dependencies: sim_memory,
  link_with: static_library(
    'timing',
    'block.cpp',
    'chip.cpp',
    'code_costs.cpp',
    'gpu.cpp',
    'memory_port.cpp',
    'result.cpp',
    'sm.cpp',
    'sm_waits.cpp',
    dependencies: [hot_code, boost_headers, sim_memory, systemc],
  ),
)
