install_subdir('include/tilecheck', install_dir: get_option('includedir'))
properties_archive = static_library(
  'tilecheck_properties',
  'library/case.cpp',
  'library/check.cpp',
  'library/choices.cpp',
  'library/compare.cpp',
  'library/contents.cpp',
  'library/findings.cpp',
  'library/mutation.cpp',
  'library/numbers.cpp',
  'library/ready_properties.cpp',
  'library/saved_cases.cpp',
  'library/scene.cpp',
  'library/search.cpp',
  'library/sections.cpp',
  'library/storage.cpp',
  'library/tensor.cpp',
  'library/tile_map.cpp',
  'library/trial.cpp',
  'library/worker.cpp',
  grid_picture,
  include_directories: 'include',
  dependencies: [plain_code, boost_headers, cuda_headers, tilecheck_control],
  pic: true,
  install: true,
)
property_library = declare_dependency(
  include_directories: 'include',
  dependencies: [gtest, rapidcheck, tilecheck_control],
  link_with: properties_archive,
)
subdir('package')

# Plain device buffers, for programs and tests that draw no cases.
properties = declare_dependency(
  include_directories: root_include,
  dependencies: tilecheck_control,
  link_with: static_library(
    'properties',
    'device_buffer.cpp',
    'run_checked.cpp',
    include_directories: root_include,
    dependencies: [plain_code, cuda_headers, tilecheck_control],
  ),
)

moe_properties = executable(
  'moe_reduce_fused_properties',
  'moe_reduce_fused/arguments_test.cpp',
  'moe_reduce_fused/reference_test.cpp',
  'moe_reduce_fused/results_test.cpp',
  dependencies: [test_code, moe_kernel, properties, property_library],
  link_language: 'cuda',
)
test(
  'moe_reduce_fused',
  tilecheck,
  args: ['run', '--', moe_properties],
  protocol: 'gtest',
  suite: 'properties',
  timeout: 300,
)

operator_properties = executable(
  'operator_properties',
  'operators/gemm_test.cpp',
  'operators/hc_prenorm_test.cpp',
  'operators/models_test.cpp',
  'operators/rows_test.cpp',
  dependencies: [test_code, kernels, property_library],
  link_language: 'cuda',
)
test(
  'operators',
  tilecheck,
  args: ['run', '--', operator_properties],
  protocol: 'gtest',
  suite: 'properties',
  timeout: 600,
)

far_properties = executable(
  'far_offset_properties',
  'far_offsets/far_test.cpp',
  dependencies: [test_code, kernels, properties, property_library],
  link_language: 'cuda',
)
# A persistent block cannot skip to its last tile, which takes half a minute and 7 GB.
foreach suite, filter : {'properties': '-Far.HopperGemm', 'outside': 'Far.HopperGemm'}
  test(
    'far offsets',
    tilecheck,
    args: ['run', '--', far_properties, '--gtest_filter=' + filter],
    protocol: 'gtest',
    suite: suite,
    timeout: 600,
  )
endforeach
