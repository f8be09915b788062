install_headers('include/tilecheck/control.h', subdir: 'tilecheck')
tilecheck_control = declare_dependency(
  include_directories: 'include',
  dependencies: dependency('dl'),
)
