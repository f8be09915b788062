# PyTorch brings CUDA libraries of its own, so it has an environment apart from the build's tools.
test_python = find_program(meson.project_source_root() / 'scripts/test_python.sh')
python_test = {
  'depends': [python_package, tilecheck],
  'env': {
    'PYTHONPATH': meson.project_build_root() / 'python',
    'PYTHONDONTWRITEBYTECODE': '1',
    'OMP_NUM_THREADS': '1',
    'TRITON_CACHE_DIR': meson.current_build_dir() / 'triton_cache',
  },
  'timeout': 600,
}
pytest = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider']

foreach name : ['launching', 'manual', 'operators', 'properties_on_the_cpu', 'triton']
  test('python ' + name, test_python, args: [pytest, files(f'test_@name@.py')], kwargs: python_test)
endforeach
test(
  'python older triton',
  find_program('with_older_triton.sh'),
  args: [pytest, files('test_older_triton.py', 'test_triton.py')],
  kwargs: python_test + {'suite': 'outside'},
)
test('python installing', find_program('test_installing.sh'), suite: 'outside', timeout: 3600)

plugin = ['-p', 'tilecheck.pytest_plugin', '--tilecheck']
test('python on cuda', test_python, args: [pytest, plugin, meson.current_source_dir() / 'on_cuda'], kwargs: python_test)
plugin_tests = [pytest, files('test_pytest_plugin.py'), '-m']
test('pytest plugin', test_python, args: [plugin_tests, 'not outside'], kwargs: python_test)
test(
  'pytest plugin on whole suites',
  test_python,
  args: [plugin_tests, 'outside'],
  suite: 'outside',
  kwargs: python_test,
)

tilelang_test = python_test + {
  'env': python_test['env'] + {'TILELANG_CACHE_DIR': meson.current_build_dir() / 'tilelang_cache'},
}
tilelang_pytest = [pytest, '-o', 'pythonpath=' + meson.project_source_root() / 'examples/tilelang']
test(
  'python tilelang',
  test_python,
  args: [tilelang_pytest, files('test_tilelang.py')],
  kwargs: tilelang_test,
)
