test(
  'numerics',
  executable(
    'numerics_tests',
    files(
      'approximate_test.cpp',
      'rounding_test.cpp',
    ),
    # The host's own rounding modes are the reference.
    cpp_args: '-frounding-math',
    dependencies: [sim_numerics, gtest],
  ),
  protocol: 'gtest',
)

test(
  'tensor numerics',
  executable(
    'tensor_numerics_tests',
    files('dot_product_test.cpp', 'tile_product_test.cpp'),
    matrix_values,
    dependencies: [hot_code, sim_numerics, gtest],
  ),
  protocol: 'gtest',
)
