sim_numerics = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'numerics',
    files(
      'real.cpp',
    ),
    include_directories: root_include,
    pic: true,
  ),
)
