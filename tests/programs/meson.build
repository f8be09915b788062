harness = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'harness',
    'harness.cpp',
    include_directories: root_include,
    dependencies: cuda_headers,
  ),
)

# Each program's source and nvcc's options.
programs = {
  'indexing': ['indexing.cu', []],
  'arithmetic': ['arithmetic.cu', ['--extended-lambda']],
  'cooperation': ['cooperation.cu', []],
  'language': ['language.cu', ['-Xptxas=--suppress-stack-size-warning']],
  'language_debug': ['language.cu', ['-G', '--disable-warnings']],
  'cub': ['cub.cu', []],
}
foreach name, recipe : programs
  program = executable(name, recipe[0], cuda_args: recipe[1], dependencies: harness)
  test(
    name,
    matches_gpu,
    args: [files(name + '.h100.txt'), tilecheck, '--', program],
    suite: 'programs',
    timeout: 120,
  )
endforeach

test(
  'colliding stores',
  matches_gpu,
  args: [
    [files('colliding_stores.h100.txt'), tilecheck, '--check=none', '--'],
    executable('colliding_stores', 'colliding_stores.cu'),
  ],
  suite: 'programs',
)

if get_option('outside')
  subdir('outside')
endif
