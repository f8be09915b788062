kernels_host = static_library(
  'kernels_host',
  'common/checks.cpp',
  'common/host_floats.cpp',
  'common/launch.cpp',
  'common/tensor_map.cpp',
  'common/tensor_view.cpp',
  'gemm/gemm.cpp',
  'hc_prenorm/hc_prenorm.cpp',
  'moe_reduce_fused/reference.cpp',
  include_directories: root_include,
  dependencies: [cuda_headers, plain_code],
)

kernels = declare_dependency(
  include_directories: root_include,
  dependencies: cuda_headers,
  link_with: static_library(
    'kernels',
    'gemm/annotated.cu',
    'gemm/hopper.cu',
    'gemm/merge.cu',
    'gemm/plain.cu',
    'hc_prenorm/kernel.cu',
    'moe_reduce_fused/moe_reduce_fused.cu',
    'rms_norm/rms_norm.cu',
    'row_reduce/row_reduce.cu',
    'softmax/softmax.cu',
    'vector_add/vector_add.cu',
    include_directories: root_include,
    link_whole: kernels_host,
  ),
)

kernel_bindings = shared_module(
  'kernel_bindings',
  'benchmark/bindings.cpp',
  dependencies: [kernels, plain_code],
  link_language: 'cuda',
)
