conformance = executable(
  'conformance',
  files('cases.cpp', 'form.cpp', 'kernels.cpp', 'main.cpp', 'value_type.cpp'),
  dependencies: [plain_code, cuda_headers],
  link_args: ['-L' + cuda_root / 'lib64', '-l:libcudart.so.13'],
  build_rpath: cuda_root / 'lib64',
)

foreach table : [
  'approximate',
  'atomic',
  'bits',
  'collective',
  'compare',
  'convert',
  'float',
  'fusion',
  'half',
  'integer',
  'memory',
  'video',
]
  test(
    'conformance ' + table,
    matches_gpu,
    args: [
      files('forms' / table + '.h100.txt'),
      [tilecheck, '--check', 'none', '--', conformance, files('forms' / table + '.forms')],
    ],
    timeout: 120,
  )
endforeach

instruction_page = executable(
  'instruction_page',
  'instruction_page.cpp',
  dependencies: [plain_code, sim_exec],
)
page = meson.project_source_root() / 'docs/instructions.md'
run_target('instruction-page', command: ['sh', '-c', '"$0" >"$1"', instruction_page, page])
test(
  'docs/instructions.md is current',
  find_program('sh'),
  args: ['-c', '"$0" | diff "$1" -', instruction_page, page],
)

subdir('async')
subdir('tensor')
subdir('approximate')
subdir('programs')
