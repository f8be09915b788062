conformance = executable(
  'conformance',
  files('cases.cpp', 'form.cpp', 'kernels.cpp', 'main.cpp', 'value_type.cpp'),
  dependencies: [plain_code, cuda_headers],
  link_args: ['-L' + cuda_root / 'lib64', '-l:libcudart.so.13'],
  build_rpath: cuda_root / 'lib64',
)

subdir('tensor')
subdir('approximate')
subdir('programs')
