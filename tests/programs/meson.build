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
  'language': ['language.cu', []],
  'language_debug': ['language.cu', ['-G']],
  'cub': ['cub.cu', []],
}
foreach name, recipe : programs
  program = executable(name, recipe[0], cuda_args: recipe[1], dependencies: harness)
endforeach

if get_option('outside')
  subdir('outside')
endif
