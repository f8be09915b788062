tensor_conformance = executable(
  'tensor_conformance',
  files('form.cpp', 'main.cpp', 'warp_forms.cpp', 'warpgroup_forms.cpp'),
  matrix_values,
  dependencies: [plain_code, cuda_headers],
  link_args: ['-L' + cuda_root / 'lib64', '-l:libcudart.so.13'],
  build_rpath: cuda_root / 'lib64',
)

foreach group : ['mma', 'sparse_mma', 'wmma', 'movement', 'wgmma', 'sparse_wgmma']
  test(
    'conformance ' + group,
    matches_gpu,
    args: [files(group + '.h100.txt'), tilecheck, '--check', 'none', '--', tensor_conformance, group],
    timeout: 120,
  )
endforeach
