layout_laws = executable(
  'layout_laws',
  'algebra_test.cpp',
  'tiles_test.cpp',
  dependencies: [test_code, layouts],
)
test('layout laws', layout_laws, protocol: 'gtest', timeout: 120)

tensor_cores = executable('tensor_cores', 'tensor_cores.cu', dependencies: layouts)
bank_conflicts = executable('bank_conflicts', 'bank_conflicts.cu', dependencies: layouts)
test(
  'layouts on the tensor cores',
  matches_gpu,
  args: [files('tensor_cores.h100.txt'), tilecheck, '--', tensor_cores],
)

foreach group : ['Command', 'Annotations', 'BankConflicts']
  test(
    'layouts ' + group.to_lower(),
    python,
    args: [files('layouts_test.py'), meson.project_build_root(), group],
    depends: [tilecheck, bank_conflicts],
  )
endforeach

if get_option('outside')
  cute_oracle = executable(
    'cute_oracle',
    'outside/cute_test.cpp',
    cpp_args: ['-O0', '-isystem', cutlass_source / 'include', '-isystem', cuda_root / 'include/cccl'],
    dependencies: [layouts, cuda_headers, property_library],
  )
  test('layouts against CuTe', cute_oracle, protocol: 'gtest', suite: 'outside')
endif
