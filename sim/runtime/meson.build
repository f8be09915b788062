install_headers(
  'include/tilecheck/control.h',
  'include/tilecheck/control_abi.h',
  'include/tilecheck/nightly.h',
  subdir: 'tilecheck',
)
tilecheck_control = declare_dependency(
  include_directories: 'include',
  dependencies: dependency('dl'),
)

# `tilecheck` gives a program every library of this folder in place of the real one of that name.
stand_in = {
  'include_directories': root_include,
  'install': true,
  'install_dir': get_option('libdir') / 'tilecheck',
  'install_rpath': '$ORIGIN',
  'build_rpath': '$ORIGIN',  # a wheel takes them from the build as they are
}
# The device outlives dlclose, and the stand-ins call their own definitions.
stand_in_link_arguments = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions']
# Deprecated calls are defined here like any other.
stand_in_arguments = ['-Wno-deprecated-declarations']
# These APIs are C's, where an enum holds any int. The calls must look at a bad one to refuse it.
stand_in_arguments += is_sanitized ? ['-fno-sanitize=enum'] : []

generate_exports = [find_program('generate_exports.py'), '--exports', '@OUTPUT0@']
generated = {}
foreach name : ['cuda', 'cudart']
  generated += {
    name: custom_target(
      name + '_exports',
      output: [name + '_exports.cpp', name + '_per_thread.cpp'],
      command: [
        generate_exports,
        [name, cuda_root],
        ['--per-thread', '@OUTPUT1@'],
        ['--compiler', meson.get_compiler('cpp').cmd_array()],
      ],
    ),
  }
endforeach

# A process's one device. The stand-ins are layers on it, and so is the Python module, which can
# therefore use it beside a real driver.
libdevice = shared_library(
  'tilecheck_device',
  'core/allocations.cpp',
  'core/copies/spare_loads.cpp',
  'core/copies/twin_stores.cpp',
  'core/definedness.cpp',
  'core/device.cpp',
  'core/entry.cpp',
  'core/error.cpp',
  'core/footprint.cpp',
  'core/graph.cpp',
  'core/images.cpp',
  'core/launch.cpp',
  'core/libraries.cpp',
  'core/machine.cpp',
  'core/ordering.cpp',
  'core/performer.cpp',
  'core/pointer_origins.cpp',
  'core/race_checks.cpp',
  'core/resources.cpp',
  'core/streams.cpp',
  'core/timelines.cpp',
  'core/tracer.cpp',
  'core/transfers.cpp',
  'core/undo_log.cpp',
  cpp_args: [stand_in_arguments, '-DTILECHECK_PTXAS="@0@"'.format(cuda_root / 'bin/ptxas')],
  dependencies: [plain_code, cuda_headers, tilecheck_control, sim_races, sim_exec, sim_instrument, sim_stream],
  link_args: [
    stand_in_link_arguments,
    '-Wl,--version-script=' + meson.current_source_dir() / 'core/exports.map',
  ],
  link_depends: 'core/exports.map',
  kwargs: stand_in,
)

libcuda = shared_library(
  'cuda',
  'core/control.cpp',
  'core/host_operators.cpp',
  'core/footprint_abi.cpp',
  'driver/contexts.cpp',
  'driver/devices.cpp',
  'driver/entry_points.cpp',
  'driver/functions.cpp',
  'driver/graph_nodes.cpp',
  'driver/graphs.cpp',
  'driver/logs.cpp',
  'driver/memory.cpp',
  'driver/modules.cpp',
  'driver/occupancy.cpp',
  'driver/old_versions.cpp',
  'driver/pools.cpp',
  'driver/streams.cpp',
  'driver/tensor_maps.cpp',
  'driver/transfers.cpp',
  generated['cuda'],
  cpp_args: stand_in_arguments,
  dependencies: [plain_code, cuda_headers, tilecheck_control],
  link_with: libdevice,
  link_args: [
    stand_in_link_arguments,
    '-Wl,--version-script=' + meson.current_source_dir() / 'driver/exports.map',
  ],
  link_depends: 'driver/exports.map',
  soversion: 1,
  kwargs: stand_in,
)

layers = {
  'cudart': {
    'sources': [
      'cuda12/changed_calls.cpp',
      'cuda12/device_properties.cpp',
      'cudart/devices.cpp',
      'cudart/errors.cpp',
      'cudart/functions.cpp',
      'cudart/graph_nodes.cpp',
      'cudart/graphs.cpp',
      'cudart/memory.cpp',
      'cudart/registration.cpp',
      'cudart/streams.cpp',
      'cudart/transfers.cpp',
    ],
  },
}

# Without these, a program gets the real cuBLAS, which is then named as unsupported.
if import('fs').exists(cuda_root / 'lib64/libcublas.so.13')
  product = static_library(
    'product',
    'cublas/product.cpp',
    dependencies: [hot_code, cuda_headers],
    include_directories: root_include,
    pic: true,
  ).extract_all_objects(recursive: false)
  foreach name, source : {
    'cublas': ['cublas/cublas.cpp', 'cublas/transfers.cpp'],
    'cublasLt': 'cublas/cublas_lt.cpp',
  }
    layers += {name: {'sources': source, 'objects': product}}
    generated += {
      name: custom_target(output: name + '_exports.cpp', command: [generate_exports, name, cuda_root]),
    }
  endforeach
endif

keep_ptx = shared_module(
  'tilecheck_keep_ptx',
  'keep_ptx/audit.cpp',
  cpp_args: ['-fno-exceptions', '-U_GLIBCXX_ASSERTIONS', unsanitized],
  link_args: unsanitized,
  dependencies: dependency('dl'),
  kwargs: stand_in,
)

generate_jumps = find_program('cuda12/generate_jumps.py')
stand_ins = [libdevice, libcuda, keep_ptx]
layer_libraries = {}
foreach name, layer : layers
  versions = {}
  foreach major : ['12', '13']
    versions += {
      major: configure_file(
        input: 'exports.map.in',
        output: name + major + '.map',
        configuration: {'NAME': name, 'MAJOR': major},
      ),
    }
  endforeach
  newer = shared_library(
    name,
    layer['sources'],
    generated[name],
    objects: layer.get('objects', []),
    cpp_args: stand_in_arguments,
    dependencies: [plain_code, cuda_headers],
    link_with: [libcuda, libdevice],
    link_args: [stand_in_link_arguments, '-Wl,--version-script=' + versions['13'].full_path()],
    link_depends: versions['13'],
    soversion: 13,
    kwargs: stand_in,
  )
  older = shared_library(
    name,
    custom_target(
      input: newer,
      output: name + '12_jumps.cpp',
      command: [generate_jumps, host_machine.cpu_family(), '@INPUT@', '@OUTPUT@'],
    ),
    link_with: newer,
    link_args: '-Wl,--version-script=' + versions['12'].full_path(),
    link_depends: versions['12'],
    name_suffix: 'so.12',
    kwargs: stand_in,
  )
  stand_ins += [newer, older]
  layer_libraries += {name: newer}
endforeach
