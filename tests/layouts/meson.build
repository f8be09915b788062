layout_laws = executable(
  'layout_laws',
  'algebra_test.cpp',
  'tiles_test.cpp',
  cpp_args: '-O0',
  dependencies: [layouts, rapidcheck, gtest],
)
test('layout laws', layout_laws, protocol: 'gtest', timeout: 120)

tensor_cores = executable('tensor_cores', 'tensor_cores.cu', dependencies: layouts)
bank_conflicts = executable('bank_conflicts', 'bank_conflicts.cu', dependencies: layouts)

foreach group : ['Command', 'Annotations']
  test(
    'layouts: ' + group,
    find_program('python3'),
    args: [files('layouts_test.py'), meson.project_build_root(), group],
    depends: [tilecheck, bank_conflicts],
  )
endforeach
