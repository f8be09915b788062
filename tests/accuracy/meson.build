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
  'held_out/operators.cpp',
  'held_out/ordinary.cu',
  'held_out/sums.cu',
  'held_out/unseen.cu',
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

# docs/accuracy.md's table, again from the committed measurements.
foreach size, suite : {'small': 'accuracy', 'large': 'outside'}
  test(
    'accuracy on the @0@ held-out launches'.format(size),
    python,
    args: [
      files('accuracy.py'),
      tilecheck,
      held_out_probes,
      files('measured/held_out.h100.csv'),
      ['--size', size, '--check', files('measured/held_out.h100.predicted.csv')],
    ],
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    suite: suite,
    timeout: 900,
  )
endforeach
test(
  'docs/accuracy.md is up to date',
  python,
  args: [files('report.py'), '--check'],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  suite: 'accuracy',
)
