# The programs are built as the test runs, by the nvcc 12 that ./dev test installs.
foreach name, suite : {'Runtime': [], 'Kernels': 'outside', 'Libraries': 'outside'}
  test(
    'CUDA 12 ' + name.to_lower(),
    python,
    args: [files('test_cuda12.py'), name],
    env: cli_environment + {'PYTHONPATH': meson.project_source_root() / 'tests/cli'},
    depends: [cli_programs, properties_archive],
    suite: suite,
    timeout: 600,
  )
endforeach
