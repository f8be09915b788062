from_root = {'workdir': meson.project_source_root(), 'suite': 'kernels', 'timeout': 180}

test(
  'bad arguments',
  tilecheck,
  args: ['run', '--', python.full_path(), '-m', 'tests.kernels.arguments_test', kernel_bindings.full_path()],
  depends: kernel_bindings,
  kwargs: from_root,
)
test(
  'the same bits as an H100',
  matches_gpu,
  args: [files('digests.h100.txt'), tilecheck.full_path(), '--', python.full_path(), '-m', 'tests.kernels.digests', kernel_bindings.full_path()],
  depends: [tilecheck, kernel_bindings],
  kwargs: from_root,
)
test('benchmark', python, args: ['-m', 'tests.kernels.benchmark_test'], kwargs: from_root)
test(
  'tutorial',
  python,
  args: [files('tutorial_test.py'), meson.project_build_root()],
  depends: [tilecheck, tutorial_programs],
  kwargs: from_root,
)
