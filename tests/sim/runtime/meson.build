toolkit_library = {}
foreach name : ['cudart', 'nvrtc', 'cublas', 'cublasLt']
  toolkit_library += {
    name: meson.get_compiler('cpp').find_library(name, dirs: cuda_root / 'lib64', required: false),
  }
endforeach
runtime_test = {'include_directories': root_include, 'override_options': {'optimization': '1'}}
host_program = [cuda_headers, toolkit_library['cudart']]

# Each prints what CUDA's calls return; docs/runtime.md says how to record one.
recorded = {
  'device.cpp': {'dependencies': host_program},
  'graphs.cu': {'cuda_args': '--default-stream=per-thread'},
  'launches.cu': {},
  'memory.cu': {},
  'traps.cu': {},
}
if toolkit_library['nvrtc'].found()
  driver = declare_dependency(link_with: libcuda, link_args: '-Wl,--allow-shlib-undefined')
  recorded += {'driver.cpp': {'dependencies': [host_program, driver, toolkit_library['nvrtc']]}}
endif
if toolkit_library['cublas'].found()
  cublas = [toolkit_library['cublas'], toolkit_library['cublasLt']]
  recorded += {'gemm.cpp': {'dependencies': [host_program, cublas]}}
endif
foreach source, options : recorded
  name = source.split('.')[0]
  # Meson searches this folder for headers, where a program named `memory` would hide <memory>.
  program = executable(
    'recorded_' + name,
    'recorded' / source,
    cuda_args: options.get('cuda_args', []),
    dependencies: [tilecheck_control, options.get('dependencies', [])],
    kwargs: runtime_test,
  )
  test(
    'runtime ' + name,
    matches_gpu,
    args: [files('recorded' / name + '.h100.txt'), tilecheck, '--', program],
  )
endforeach

test(
  'stream order',
  tilecheck,
  args: ['run', '--', executable('stream_order', 'stream_order.cu', dependencies: tilecheck_control)],
)
test(
  'timelines',
  executable('timelines_test', 'timelines_test.cpp', dependencies: test_code, link_with: libdevice),
  protocol: 'gtest',
)
