gallery = executable(
  'gallery',
  'gallery.cu',
  include_directories: root_include,
  dependencies: tilecheck_control,
)

test(
  'gallery',
  find_program('check.py'),
  args: [tilecheck, gallery],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  timeout: 600,
)
test('tour of common errors', find_program('tour.py'), env: {'PYTHONDONTWRITEBYTECODE': '1'})
