properties = declare_dependency(
  include_directories: root_include,
  dependencies: tilecheck_control,
  link_with: static_library(
    'properties',
    'device_buffer.cpp',
    'run_checked.cpp',
    include_directories: root_include,
    dependencies: [plain_code, cuda_headers, tilecheck_control],
  ),
)

moe_cases = declare_dependency(
  dependencies: [kernels, properties, rapidcheck],
  link_with: static_library(
    'moe_cases',
    'moe_reduce_fused/case.cpp',
    'moe_reduce_fused/tensors.cpp',
    dependencies: [test_code, kernels, properties],
  ),
)

moe_properties = executable(
  'moe_reduce_fused_properties',
  'moe_reduce_fused/arguments_test.cpp',
  'moe_reduce_fused/reference_test.cpp',
  'moe_reduce_fused/results_test.cpp',
  dependencies: [test_code, moe_cases],
  link_language: 'cuda',
)
test(
  'moe_reduce_fused',
  tilecheck,
  args: ['run', '--', moe_properties],
  protocol: 'gtest',
  suite: 'properties',
  timeout: 300,
)
