sim_numerics = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'numerics',
    files(
      'dot_product.cpp',
      'real.cpp',
    ),
    include_directories: root_include,
    pic: true,
  ),
)
