property_tests = executable(
  'property_tests',
  'gather.cu',
  include_directories: root_include,
  objects: static_library(
    'property_test_cases',
    'library_test.cpp',
    'planted_test.cpp',
    dependencies: [test_code, cuda_headers, property_library],
    build_by_default: false,
  ).extract_all_objects(recursive: false),
  dependencies: property_library,
)
test(
  'property library',
  tilecheck,
  args: ['run', '--', property_tests],
  protocol: 'gtest',
  suite: 'properties',
  timeout: 300,
)
test(
  'failures of properties',
  python,
  args: [files('test_failures.py'), tilecheck, property_tests],
  suite: 'properties',
  timeout: 300,
)

test(
  'suites for irregular kernels',
  tilecheck,
  args: ['run', files('../../examples/irregular_kernels.cu')],
  depends: properties_archive,
  suite: 'outside',
  timeout: 300,
)

foreach system : ['meson', 'cmake', 'tilecheck']
  test(
    'example project with ' + system,
    find_program('build_example.sh'),
    args: [meson.project_build_root(), meson.project_source_root() / 'examples/own_kernel', system],
    depends: [tilecheck, properties_archive, manual],
    suite: 'outside',
    timeout: 300,
  )
endforeach
