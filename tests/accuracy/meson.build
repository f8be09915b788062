probe_support = declare_dependency(
  include_directories: root_include,
  dependencies: tilecheck_control,
  link_with: static_library(
    'probe_support',
    'support/attention.cu',
    'support/gemm.cu',
    'support/groups.cpp',
    include_directories: root_include,
    dependencies: [cuda_headers, tilecheck_control],
  ),
)

held_out_probes = executable(
  'held_out_probes',
  'held_out/computation.cu',
  'held_out/irregular.cu',
  'held_out/late.cu',
  'held_out/operators.cpp',
  'held_out/ordinary.cu',
  'held_out/working_sets.cu',
  dependencies: [probe_support, kernels, properties],
)

fitted_probes = executable(
  'fitted_probes',
  'fitted/hints.cu',
  'fitted/mechanisms.cu',
  'fitted/mixtures.cu',
  'fitted/products.cu',
  'fitted/reuse.cu',
  'fitted/warm.cu',
  dependencies: probe_support,
  build_by_default: false,
)
