# PyTorch brings CUDA libraries of its own, so it has an environment apart from the build's tools.
test_python = find_program(meson.project_source_root() / 'scripts/test_python.sh')
python_test = {
  'depends': [python_package, tilecheck],
  'env': {
    'PYTHONPATH': meson.project_build_root() / 'python',
    'PYTHONDONTWRITEBYTECODE': '1',
    'OMP_NUM_THREADS': '1',
    # Meson would overwrite freed memory, which TileLang's compiler reads in finalize_reducer.
    'MALLOC_PERTURB_': '0',
    'TRITON_CACHE_DIR': meson.current_build_dir() / 'triton_cache',
  },
  'timeout': 600,
}
pytest = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider']

foreach name : ['launching', 'manual', 'operators', 'properties_on_the_cpu', 'triton']
  test('python ' + name, test_python, args: [pytest, files(f'test_@name@.py')], kwargs: python_test)
endforeach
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

any_version = [files('test_tilelang.py'), '-k', 'not fragment']
here = meson.current_source_dir()
older_ffi = 'apache-tvm-ffi-0.1.11'
# Each has pytest's arguments, and the overlays of scripts/packages.txt that it runs with.
foreach name, run : {
  'triton 3.4': [files('test_triton.py'), ['triton-3.4.0']],
  'triton 3.6': [files('test_older_triton.py', 'test_triton.py'), ['triton-3.6.0']],
  'tilelang further': [files('test_tilelang_further.py'), []],
  'tilelang on cuda': [[plugin, files('test_tilelang_on_cuda.py')], []],
  'tilelang 0.1.9': [any_version, ['tilelang-0.1.9', older_ffi]],
  'tilelang 0.1.12': [any_version, ['tilelang-0.1.12', older_ffi]],
  'tilelang 0.1.15': [any_version, ['tilelang-0.1.15']],
  'tile-kernels 1': [[plugin, here / 'tile_kernels_1'], ['tile-kernels-1.0.0']],
  'tile-kernels 2': [[plugin, here / 'tile_kernels_2'], ['tile-kernels-2.1.0']],
}
  paths = [python_test['env']['PYTHONPATH']]
  foreach overlay : run[1]
    paths += meson.project_source_root() / '.tools/overlays' / overlay
  endforeach
  # The references of tile-kernels would be compiled for a GPU.
  variables = {'PYTHONPATH': ':'.join(paths), 'TORCHDYNAMO_DISABLE': '1'}
  test(
    'python ' + name,
    test_python,
    args: [tilelang_pytest, run[0]],
    env: tilelang_test['env'] + variables,
    depends: python_test['depends'],
    suite: 'outside',
    timeout: 1800,
  )
endforeach
