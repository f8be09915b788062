# Handlers are loops over lanes that the compiler must vectorise.
exec_arguments = ['-O3', '-fno-trapping-math', '-U_GLIBCXX_ASSERTIONS']
exec_dependencies = [sim_devices, sim_events, sim_numerics, sim_ptx, fmt, threads]

exec_sources = files('instructions/families.cpp')

# One family a line.
instruction_sources = files(
  'instructions/approximate.cpp',
  'instructions/bits.cpp',
  'instructions/comparison.cpp',
  'instructions/conversion.cpp',
  'instructions/float_arithmetic.cpp',
  'instructions/float_order.cpp',
  'instructions/half_arithmetic.cpp',
  'instructions/integer.cpp',
  'instructions/integer_conversion.cpp',
  'instructions/operation.cpp',
  'instructions/video.cpp',
  'passes/def_use.cpp',
  'passes/fuse_multiply_add.cpp',
  'passes/ptxas_view.cpp',
)

exec_sources += files('tensor_box.cpp', 'tensor_map.cpp')
subdir('instructions/async')

sim_exec = declare_dependency(
  link_with: [
    static_library(
      'exec',
      exec_sources,
      instruction_sources,
      cpp_args: exec_arguments,
      dependencies: exec_dependencies,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ),
  ],
  dependencies: exec_dependencies,
)
