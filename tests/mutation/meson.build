fixed_shapes = executable(
  'fixed_shapes',
  'fixed_shapes.cpp',
  dependencies: [test_code, gtest, kernels, properties],
  link_language: 'cuda',
  build_by_default: false,
)
test(
  'every mutant of our kernels is killed or explained',
  python,
  args: [files('count.py'), meson.project_build_root()],
  depends: [tilecheck, moe_properties, operator_properties, far_properties, fixed_shapes],
  suite: 'outside',
  timeout: 3600,
)
