sim_events = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'events',
    'launch.cpp',
    'observer_group.cpp',
    'stray_index.cpp',
    'tensor.cpp',
    'tensors.cpp',
    dependencies: plain_code,
    pic: true,
  ),
)
