kernels = declare_dependency(
  include_directories: root_include,
  dependencies: cuda_headers,
  link_with: static_library(
    'kernels',
    'common/checks.cpp',
    'common/host_floats.cpp',
    'common/tensor_view.cpp',
    'moe_reduce_fused/moe_reduce_fused.cu',
    'moe_reduce_fused/reference.cpp',
    include_directories: root_include,
    dependencies: cuda_headers,
  ),
)
