driver_objects = libcuda.extract_all_objects(recursive: false)
python_package = [
  interpreter.extension_module(
    '_native',
    native_sources,
    cpp_args: native_arguments,
    objects: driver_objects,
    dependencies: [plain_code, cuda_headers, nanobind, cli],
    kwargs: extension,
  ),
  interpreter.extension_module(
    '_operators',
    operators_source,
    objects: [
      layer_libraries['cudart'].extract_all_objects(recursive: false),
      driver_objects,
      kernel_bindings.extract_all_objects(recursive: false),
    ],
    dependencies: [plain_code, kernels, nanobind],
    # The runtime and the driver each have a table of errors, under one name. The first is taken.
    kwargs: extension + {'link_args': [extension['link_args'], '-Wl,--allow-multiple-definition']},
  ),
]
alias_target('python-package', python_package[0], tilecheck)
alias_target('python-operators', python_package[1])

if get_option('wheel')
  install_subdir(
    meson.current_source_dir(),
    install_dir: interpreter.get_install_dir(),
    exclude_files: 'meson.build',
    install_tag: 'python-runtime',
  )
  installation = custom_target(
    output: home,
    command: [interpreter, copy_installation, '@BUILD_ROOT@', get_option('prefix'), '@OUTPUT@'],
    depends: [tilecheck, layout_headers, properties_archive],
    build_always_stale: true,
    install: true,
    install_dir: interpreter.get_install_dir() / 'tilecheck',
    install_tag: 'python-runtime',
  )
  alias_target('wheel', python_package, installation)
else
  configure_file(
    input: in_build,
    output: '__init__.py',
    configuration: {'SOURCE': meson.current_source_dir()},
  )
endif
