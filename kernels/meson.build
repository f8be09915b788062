kernels_host = static_library(
  'kernels_host',
  'attention/reference.cpp',
  'decoder/decoder.cpp',
  'decoder/reference.cpp',
  'gemm/gemm.cpp',
  'gemm/reference.cpp',
  'hc_prenorm/hc_prenorm.cpp',
  'hc_prenorm/reference.cpp',
  'rms_norm/reference.cpp',
  'row_reduce/reference.cpp',
  'small_model/reference.cpp',
  'small_model/small_model.cpp',
  'softmax/reference.cpp',
  'vector_add/reference.cpp',
  include_directories: root_include,
  dependencies: [cuda_headers, plain_code],
)

# On its own too, so that the demo need not wait for the others to compile.
moe_host = static_library(
  'moe_host',
  'common/checks.cpp',
  'common/host_floats.cpp',
  'common/launch.cpp',
  'common/tensor_map.cpp',
  'common/tensor_view.cpp',
  'moe_reduce_fused/reference.cpp',
  include_directories: root_include,
  dependencies: [cuda_headers, plain_code],
)
moe_archive = static_library(
  'moe_kernel',
  'moe_reduce_fused/moe_reduce_fused.cu',
  include_directories: root_include,
  link_whole: moe_host,
)
moe_kernel = declare_dependency(
  include_directories: root_include,
  dependencies: cuda_headers,
  link_with: moe_archive,
)

kernels = declare_dependency(
  include_directories: root_include,
  dependencies: cuda_headers,
  link_with: static_library(
    'kernels',
    'attention/attention.cu',
    'gemm/annotated.cu',
    'gemm/hopper.cu',
    'gemm/merge.cu',
    'gemm/plain.cu',
    'hc_prenorm/kernel.cu',
    'hc_prenorm/merge.cu',
    'rms_norm/rms_norm.cu',
    'row_reduce/row_reduce.cu',
    'softmax/softmax.cu',
    'vector_add/vector_add.cu',
    include_directories: root_include,
    link_whole: [kernels_host, moe_archive],
  ),
)

kernel_bindings = shared_module(
  'kernel_bindings',
  'benchmark/bindings.cpp',
  dependencies: [kernels, plain_code],
  link_language: 'cuda',
)
