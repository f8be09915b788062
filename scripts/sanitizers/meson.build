# What `-Dsanitizer=` does. Unlike Meson's b_sanitize, it leaves .cu files as they are: a program
# only links the sanitizer's runtime, which must be loaded before the stand-ins.

sanitizers_by_option = {'none': [], 'address': ['address', 'undefined'], 'thread': ['thread']}
sanitizer_names = sanitizers_by_option[get_option('sanitizer')]
is_sanitized = sanitizer_names.length() > 0

sanitizer_arguments = []
nvcc_sanitizer_arguments = []
foreach name : sanitizer_names
  sanitizer_arguments += '-fsanitize=' + name
  nvcc_sanitizer_arguments += '-Xcompiler=-fsanitize=' + name
endforeach
# For the loader's auditors, which live in a namespace that a sanitizer cannot enter.
unsanitized = is_sanitized ? ['-fno-sanitize=all'] : []
if not is_sanitized
  subdir_done()
endif

add_project_link_arguments(sanitizer_arguments, language: 'cpp')
add_project_link_arguments(nvcc_sanitizer_arguments, language: 'cuda')
sanitizer_arguments += [
  '-g1',
  '-fno-sanitize-recover=all',
  # Checks as calls compile much faster.
  '--param=asan-instrumentation-with-call-threshold=0',
  # g++ warns of the paths that it has added itself.
  '-Wno-error',
  '-Wno-maybe-uninitialized',
]
add_project_arguments(sanitizer_arguments, language: 'cpp')
