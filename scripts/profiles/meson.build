# A C++ target lists one of hot_code, plain_code and test_code among its dependencies. Each sets
# the optimisation, and brings a precompiled header that all such targets share. So a target that
# uses one must not change the optimisation itself, and must have no CUDA source.

cpp = meson.get_compiler('cpp')
profile_arguments = {
  # Handlers are loops over lanes that the compiler must vectorise.
  'hot': [is_sanitized ? '-O1' : '-O3', '-fno-trapping-math', '-U_GLIBCXX_ASSERTIONS'],
  'plain': ['-O1', '-D_GLIBCXX_ASSERTIONS=1'],
  'test': ['-O0', '-D_GLIBCXX_ASSERTIONS=1', '-DGTEST_HAS_PTHREAD=1'],
}

profiles = {}
foreach name, own_arguments : profile_arguments
  arguments = [own_arguments, '-fPIC', '-pthread']
  precompiled = []
  if cpp.get_id() == 'gcc' and get_option('b_pch')
    precompiled = custom_target(
      input: name + '.h',
      output: name + '.h.gch',
      depfile: name + '.d',
      command: [
        cpp.cmd_array(),
        ['-std=' + get_option('cpp_std'), '-D_FILE_OFFSET_BITS=64', get_option('cpp_args')],
        [rounding_arguments, sanitizer_arguments, arguments, '-I@SOURCE_ROOT@'],
        ['-MD', '-MF', '@DEPFILE@', '-x', 'c++-header', '-c', '@INPUT@', '-o', '@OUTPUT@'],
      ],
    )
    # Where the flags differ all the same, g++ reads the header's text: slower, but right.
    arguments += ['-include', 'scripts/profiles' / name + '.h', '-Wno-error=invalid-pch']
  endif
  profiles += {
    name: declare_dependency(
      compile_args: arguments,
      sources: precompiled,
      include_directories: root_include,
      dependencies: [fmt, threads],
    ),
  }
endforeach

hot_code = profiles['hot']
plain_code = profiles['plain']
test_code = declare_dependency(dependencies: [profiles['test'], gtest, rapidcheck])
