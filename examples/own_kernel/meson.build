project('own_kernel', 'cpp', 'cuda', default_options: ['cpp_std=c++20', 'buildtype=release'])

# The simulator needs PTX and the shared runtime, and -lineinfo for source lines.
normalize_test = executable(
  'normalize_test',
  'normalize.cu',
  'normalize_test.cpp',
  cuda_args: ['-gencode=arch=compute_90a,code=[sm_90a,compute_90a]', '-lineinfo'],
  link_args: '-cudart=shared',
  dependencies: dependency('tilecheck-properties'),
)
test('normalize', find_program('tilecheck'), args: ['run', '--', normalize_test])
