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
