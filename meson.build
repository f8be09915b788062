project(
  'tilecheck',
  'cpp',
  'cuda',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.9',
  default_options: [
    'buildtype=custom',
    'debug=false',
    'libdir=lib',
    'optimization=2',
    'cpp_std=c++20',
    'cuda_std=c++20',
    'warning_level=2',
    'werror=true',
  ],
)

# The simulator rounds where the PTX says so, never where the host compiler would like to.
rounding_arguments = ['-ffp-contract=off', '-fno-math-errno']
add_project_arguments(rounding_arguments, language: 'cpp')

root_include = include_directories('.')
boost_headers = dependency('boost', version: '>=1.81', include_type: 'system')
fmt = dependency('fmt')
python = find_program('python3')
threads = dependency('threads')
gtest = [dependency('gtest', main: true), dependency('gmock')]
rapidcheck = meson.get_compiler('cpp').find_library('rapidcheck')

# nvcc is asked where its toolkit is, because the one on PATH may be a link or a wrapper.
nvcc_steps = run_command('nvcc', '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr()
cuda_root = import('fs').parent(nvcc_steps.split('#$ _HERE_=')[1].split('\n')[0])
cuda_headers = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
# What every CUDA program needs to run on both the simulator and an H100.
add_project_arguments(
  '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]',
  '-lineinfo',
  language: 'cuda',
)
add_project_link_arguments(
  '-cudart=shared',
  '-Xlinker=-rpath,' + cuda_root / 'lib64',
  language: 'cuda',
)

subdir('scripts/sanitizers')
subdir('scripts/profiles')
subdir('layouts')
subdir('sim')
subdir('traces')
subdir('calibration')
subdir('nightly')
subdir('cli')
if is_sanitized
  subdir('tests')
  subdir_done()
endif
subdir('kernels')
subdir('properties')
subdir('python')
if not get_option('wheel')
  subdir('demo')
  subdir('tutorial')
  subdir('scripts/manual')
  subdir('tests')
endif
