rapidcheck = meson.get_compiler('cpp').find_library('rapidcheck')

properties = declare_dependency(
  include_directories: root_include,
  dependencies: tilecheck_control,
  link_with: static_library(
    'properties',
    'device_buffer.cpp',
    'run_checked.cpp',
    include_directories: root_include,
    dependencies: [cuda_headers, tilecheck_control],
  ),
)

moe_cases = declare_dependency(
  dependencies: [kernels, properties, rapidcheck],
  link_with: static_library(
    'moe_cases',
    'moe_reduce_fused/case.cpp',
    'moe_reduce_fused/tensors.cpp',
    dependencies: [kernels, properties, rapidcheck],
    cpp_args: '-O0',
  ),
)

# RapidCheck's templates are slow to optimise, and the time that these
# tests take goes into the kernel and its reference.
moe_properties = executable(
  'moe_reduce_fused_properties',
  'moe_reduce_fused/arguments_test.cpp',
  'moe_reduce_fused/reference_test.cpp',
  'moe_reduce_fused/results_test.cpp',
  dependencies: [moe_cases, gtest],
  link_language: 'cuda',
  cpp_args: '-O0',
)
test(
  'moe_reduce_fused',
  tilecheck,
  args: ['run', '--', moe_properties],
  protocol: 'gtest',
  suite: 'properties',
  timeout: 300,
)
